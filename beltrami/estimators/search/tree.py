"""A k-d tree that is quickest when asked about many points that lie side by side.

That is what an estimator asks, and the libraries' trees answer one point at a time. docs/benchmarks.md compares them.
"""

import copy
import math

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.scan import scan

_BLOCK = 32_768  # centres that one thread takes at a time
_FEW_AXES = 8  # in more, a search may have to read the whole cloud
_NUMBERS = 30_000_000  # that one thread then reads at a time
_LEAST_BLOCK = 32


class Tree:
    """A balanced tree, stored as a heap: node i has the children 2i + 1 and 2i + 2.

    ``order`` lists the rows leaf by leaf, and ``rows`` holds the points in that order. Leaf j starts at
    ``leaf_starts[j]``, and ``low`` and ``high`` are the corners of each node's box.
    """

    def __init__(self, points: Array, leaf_size: int = 24) -> None:
        size = len(points)
        depth = max(0, math.ceil(math.log2(size / leaf_size)))
        self.points, self.rows, self.order = points, np.array(points, order="C"), np.arange(size)
        self.leaf_starts = np.arange(2**depth + 1) * size >> depth
        for level in range(depth):
            self._split(self.leaf_starts[:: 2 ** (depth - level - 1)].copy())
        self.low, self.high = self.heap(np.minimum, self.rows), self.heap(np.maximum, self.rows)

    def _split(self, bounds: Indices) -> None:
        nodes = len(bounds) // 2
        block = 1 + nodes // 8 if len(self) > 50_000 else nodes
        map_blocks(lambda part: _halve(self.rows, self.order, bounds, part.start, part.stop), nodes, block)

    def __len__(self) -> int:
        return len(self.points)

    def sorted(self) -> "Tree":
        """Give the tree of ``rows``. Neighbours lie side by side in it, so their data are quicker to gather."""
        tree = copy.copy(self)
        tree.points, tree.order = self.rows, np.arange(len(self))
        return tree

    def heap(self, combine: np.ufunc, data: Array) -> Array:
        """``combine`` over each node's rows of ``data``, which is in the tree's order."""
        levels = [combine.reduceat(data, self.leaf_starts[:-1])]
        while len(levels[0]) > 1:
            levels.insert(0, combine(levels[0][::2], levels[0][1::2]))
        return np.concatenate(levels)

    def nearest(self, centres: Array, count: int) -> Neighborhoods:
        """The ``count`` nearest points and all that tie with the last, so that row order cannot matter."""
        return self._scan(centres, min(count, len(self)), 0.0)

    def nearest_rows(self, centres: Array) -> Indices:
        """Give the row of the point that is nearest to each centre, or of one of them where several tie."""
        near = self.nearest(centres, 1)
        return near.members[near.starts[:-1]]

    def within(self, centres: Array, radius: float) -> Neighborhoods:
        return self._scan(centres, 0, radius)

    def _scan(self, centres: Array, count: int, radius: float) -> Neighborhoods:
        tree = (self.rows, self.order, self.leaf_starts, self.low, self.high)

        def work(part: slice) -> Neighborhoods:
            return Neighborhoods(*scan(tree, np.ascontiguousarray(centres[part]), count, float(radius)))

        block = _BLOCK if centres.shape[1] <= _FEW_AXES else max(_LEAST_BLOCK, _NUMBERS // self.rows.size)
        if len(centres) <= block:
            return work(slice(None))
        return Neighborhoods.joined(map_blocks(work, len(centres), block))


@compiled
def _halve(rows: Array, order: Indices, bounds: Indices, first: int, last: int) -> None:
    """Splits each of these nodes at its median along its longest side, by Hoare's selection."""
    for node in range(first, last):
        left, middle, right = bounds[2 * node], bounds[2 * node + 1], bounds[2 * node + 2] - 1
        axis, state = _longest_side(rows, left, right), node
        while left < right:
            state = (state * 1103515245 + 12345) % 2**31  # a fixed pivot would be quadratic on some grids
            pivot, i, j = rows[left + ((right - left) * state >> 31), axis], left, right
            while i <= j:
                while rows[i, axis] < pivot:
                    i += 1
                while rows[j, axis] > pivot:
                    j -= 1
                if i <= j:
                    order[i], order[j] = order[j], order[i]
                    for k in range(rows.shape[1]):
                        rows[i, k], rows[j, k] = rows[j, k], rows[i, k]
                    i, j = i + 1, j - 1
            left, right = (i if j < middle else left), (j if middle < i else right)


@inlined
def _longest_side(rows: Array, left: int, right: int) -> int:
    """By the spread of a few rows, which one outlier does not decide."""
    best, widest, step = 0, -1.0, 1 + (right - left) // 24
    for axis in range(rows.shape[1]):
        total = squares = count = 0.0
        for i in range(left, right + 1, step):
            x = rows[i, axis] - rows[left, axis]
            total, squares, count = total + x, squares + x * x, count + 1
        if squares - total**2 / count > widest:
            best, widest = axis, squares - total**2 / count
    return best
