"""Gauss sums pair by pair: over every pair, or over those that a k-d tree cannot rule out."""

import math
from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import padded
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.gauss.terms import UNDERFLOW, decay
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

LEAF_SIZE = 128
_STALE = 1.5  # the growth of a mass at which its logarithm is taken again
_BLOCK = 2e9  # numbers that one thread may have to read before an interrupt is heard


class _Unsorted(Tree):
    """Its leaves are runs of rows as they come, which will do where every leaf is visited."""

    def _split(self, bounds: Indices) -> None:
        pass


class TreeSum:
    """Skips a box of points only when all that it could add is negligible beside the mass found so far.

    That rule needs no cut-off radius, so it holds at isolated points and beside huge charges. With
    ``direct`` only terms that underflow are skipped, and the sum is exact. ``stretch`` gives each point a ρ, and puts
    t ρ(z) ρ(x) for t.
    """

    def __init__(
        self,
        points: Array,
        t: float,
        precision: float,
        direct: bool = False,
        stretch: Callable[[Targets], Array] | None = None,
    ) -> None:
        count = len(points)
        self._tree = tree = (_Unsorted if direct else Tree)(points, LEAF_SIZE)
        self._rate = 1 / (4 * t)
        self._stretch = stretch
        self.precision = 0.0 if direct else precision
        sizes = np.diff(tree.leaf_starts)
        self._room = padded(sizes.max())
        self._is_real = np.arange(self._room) < sizes[:, None]
        self._position = np.full(count + 1, -1)  # the spare entry serves row -1, a target that is no source
        self._position[tree.order] = np.flatnonzero(self._is_real)
        narrowing = np.ones(count) if stretch is None else 1 / stretch(Targets.samples(points))[tree.order]
        self._widest = tree.heap(np.minimum, narrowing)
        self._sources = self._by_leaf(tree.rows, narrowing[:, None])

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        assert targets.values is not None
        tree = self._tree
        # Each leaf's worth of points may lose an equal share of the allowed error.
        with np.errstate(divide="ignore", invalid="ignore"):
            levels = np.log(tree.heap(np.add, charges[tree.order])) - np.log(
                self.precision / len(self._is_real)
            )
        nodes = (tree.low, tree.high, levels, self._widest)
        cloud = (self._sources, self._by_leaf(charges[tree.order, None], values[tree.order]))
        own = np.full(len(targets), -1) if targets.rows is None else self._position[targets.rows]
        rates = self._rate / (np.ones(len(targets)) if self._stretch is None else self._stretch(targets))
        result = Sums(np.zeros(len(targets)), np.zeros(targets.values.shape))
        queue = np.argsort(own)  # neighbouring targets read the same leaves
        asked = (np.ascontiguousarray(targets.points), np.ascontiguousarray(targets.values), own, rates)

        def work(part: slice) -> None:
            scratch = (np.empty(self._room), np.empty(64, np.intp), np.empty(64))
            _walk(nodes, cloud, asked, queue[part], power, scratch, *result)

        block = max(min(len(targets) // 16, 4096), 1 + 2_000_000 // len(charges))
        map_blocks(work, len(targets), min(block, math.ceil(_BLOCK / (cloud[0].size + cloud[1].size))))
        return result

    def _by_leaf(self, first: Array, second: Array) -> Array:
        """Give each leaf a row for each column of two arrays, which are in the tree's order. The padding is zero."""
        table = np.zeros((len(self._is_real), first.shape[1] + second.shape[1], self._room))
        for data, row in ((first, 0), (second, first.shape[1])):
            _transpose(np.ascontiguousarray(data), self._tree.leaf_starts, row, table)
        return table.reshape(-1, self._room)


@compiled
def _walk(
    tree: tuple[Array, Array, Array, Array],
    cloud: tuple[Array, Array],
    targets: tuple[Array, Array, Indices, Array],
    queue: Indices,
    power: int,
    scratch: tuple[Array, Indices, Array],
    masses: Array,
    differences: Array,
) -> None:
    """A node is skipped if its ``level``, the log of its charge over its share, decays below the log of the mass."""
    low, high, levels, widest = tree
    sources, columns = cloud
    points, at_values, own, rates = targets
    terms, nodes, gaps = scratch
    first_leaf = len(levels) // 2
    width = points.shape[1]
    count = at_values.shape[1]
    room = len(terms)
    for i in queue:
        mass = known = 0.0
        floor = -math.inf
        nodes[0] = top = 0
        gaps[0] = 0.0
        while top >= 0:
            node = nodes[top]
            exponent = rates[i] * widest[node] * gaps[top]
            top -= 1
            if exponent >= UNDERFLOW or levels[node] - exponent <= floor:
                continue
            if node < first_leaf:
                to_left = _gap(points, i, low, high, 2 * node + 1)
                to_right = _gap(points, i, low, high, 2 * node + 2)
                is_right_nearer = to_right < to_left
                nodes[top + 1] = 2 * node + 2 - is_right_nearer
                nodes[top + 2] = 2 * node + 1 + is_right_nearer
                gaps[top + 1] = to_left if is_right_nearer else to_right
                gaps[top + 2] = to_right if is_right_nearer else to_left
                top += 2
                continue
            leaf = node - first_leaf
            place = leaf * (width + 1)
            row = leaf * (count + 1)
            for axis in range(width):  # the terms hold the squared distances at first
                centre = points[i, axis]
                for j in range(room):
                    step = sources[place + axis, j] - centre
                    terms[j] = step * step + (terms[j] if axis else 0.0)
            if leaf * room <= own[i] < (leaf + 1) * room:
                terms[own[i] - leaf * room] = math.inf
            rate = rates[i]
            for j in range(room):
                term = columns[row, j] * decay(rate * sources[place + width, j] * terms[j])
                terms[j] = term
                mass += term
            if mass > _STALE * known:
                known = mass
                floor = math.log(mass)
            for c in range(count):
                value = at_values[i, c]
                total = 0.0
                for j in range(room):
                    step = value - columns[row + 1 + c, j]
                    total += terms[j] * (step if power == 1 else step * step)
                differences[i, c] += total
        masses[i] = mass


@inlined
def _gap(points: Array, i: int, low: Array, high: Array, node: int) -> float:
    """Give the squared distance from a point to a node's box."""
    square = 0.0
    for axis in range(points.shape[1]):
        step = max(max(low[node, axis] - points[i, axis], points[i, axis] - high[node, axis]), 0.0)
        square += step * step
    return square


@compiled
def _transpose(data: Array, leaf_starts: Indices, row: int, table: Array) -> None:
    for leaf in range(len(table)):
        for i in range(leaf_starts[leaf], leaf_starts[leaf + 1]):
            for column in range(data.shape[1]):
                table[leaf, row + column, i - leaf_starts[leaf]] = data[i, column]
