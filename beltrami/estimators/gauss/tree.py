"""Gauss sums pair by pair: over every pair, or over those that a k-d tree cannot rule out."""

import math

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices
from beltrami._core.compiled import compiled, inlined
from beltrami._core.threads import map_blocks
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.targets import Targets

LEAF_SIZE = 128
_CHUNK = 256
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


class TreeSum:
    """Skips a box of points only when all that it could add is negligible beside the mass found so far.

    That rule needs no cut-off radius, so it holds at isolated points and beside huge charges. With
    ``direct`` the tree is a single leaf, and the sum is exact.
    """

    def __init__(self, points: Array, t: float, precision: float, direct: bool = False) -> None:
        count = len(points)
        depth = 0 if direct else max(0, math.ceil(math.log2(count / LEAF_SIZE)))
        self._rate, self._precision = 1 / (4 * t), precision
        self._order = KDTree(points, leafsize=LEAF_SIZE // 4).indices if depth else np.arange(count)
        self._position = np.full(count + 1, -1)  # the spare entry serves row -1, a target that is no source
        self._position[self._order] = np.arange(count)
        self._sources = np.ascontiguousarray(points[self._order].T)
        # Halving the tree's ordering again and again retraces its median splits.
        self._leaf_starts = np.arange(2**depth + 1) * count // 2**depth
        self._low = np.ascontiguousarray(self._heap(np.minimum, self._sources).T)
        self._high = np.ascontiguousarray(self._heap(np.maximum, self._sources).T)

    def _heap(self, combine: np.ufunc, data: Array) -> Array:
        """``combine`` over the points of each node, along the last axis. Node i has children 2i+1 and 2i+2."""
        levels = [combine.reduceat(data, self._leaf_starts[:-1], axis=-1)]
        while levels[0].shape[-1] > 1:
            levels.insert(0, combine(levels[0][..., ::2], levels[0][..., 1::2]))
        return np.concatenate(levels, axis=-1)

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        assert targets.values is not None
        charges, columns = charges[self._order], np.ascontiguousarray(values[self._order].T)
        tree = (self._low, self._high, self._heap(np.add, charges), self._leaf_starts)
        own = np.full(len(targets), -1) if targets.rows is None else self._position[targets.rows]
        result = Sums(np.zeros(len(targets)), np.zeros(targets.values.shape))
        queue = np.argsort(own)  # neighbouring targets read the same leaves
        points, at_values = np.ascontiguousarray(targets.points), np.ascontiguousarray(targets.values)

        def work(part: slice) -> None:
            cloud, asked = (self._sources, charges, columns), (points, at_values, own)
            _walk(tree, cloud, asked, queue[part], self._rate, self._precision, power, *result)

        map_blocks(work, len(targets), max(min(len(targets) // 16, 4096), 1 + 2_000_000 // len(charges)))
        return result


@compiled
def _walk(
    tree: tuple[Array, Array, Array, Indices],
    cloud: tuple[Array, Array, Array],
    targets: tuple[Array, Array, Indices],
    queue: Indices,
    rate: float,
    precision: float,
    power: int,
    masses: Array,
    differences: Array,
) -> None:
    low, high, node_charges, leaf_starts = tree
    sources, charges, columns = cloud
    points, at_values, own = targets
    first_leaf = len(node_charges) // 2
    terms, nodes, gaps = np.empty(_CHUNK), np.empty(64, np.intp), np.empty(64)
    for i in queue:
        point, mass = points[i], 0.0
        # Each leaf's worth of points may lose an equal share of the allowed error.
        share = precision / (first_leaf + 1)
        nodes[0], gaps[0], top = 0, 0.0, 0
        while top >= 0:
            node, gap = nodes[top], gaps[top]
            top -= 1
            if gap > 0 and node_charges[node] * _decay(rate * gap) <= share * mass:
                continue
            if node < first_leaf:
                near, far = 2 * node + 1, 2 * node + 2
                to_near, to_far = _gap(point, low, high, near), _gap(point, low, high, far)
                if to_far < to_near:
                    near, far, to_near, to_far = far, near, to_far, to_near
                nodes[top + 1], gaps[top + 1], nodes[top + 2], gaps[top + 2] = far, to_far, near, to_near
                top += 2
                continue
            end = leaf_starts[node - first_leaf + 1]
            for start in range(leaf_starts[node - first_leaf], end, _CHUNK):
                size = min(_CHUNK, end - start)
                _kernel_terms(point, sources, charges, start, size, rate, terms)
                if start <= own[i] < start + size:
                    terms[own[i] - start] = 0.0
                for j in range(size):
                    mass += terms[j]
                for c in range(len(columns)):
                    differences[i, c] += _weighted_steps(
                        terms, at_values[i, c], columns[c, start:], size, power
                    )
        masses[i] = mass


@inlined
def _gap(point: Array, low: Array, high: Array, node: int) -> float:
    """The squared distance from a point to a node's box."""
    total = 0.0
    for axis in range(len(point)):
        total += max(low[node, axis] - point[axis], point[axis] - high[node, axis], 0.0) ** 2
    return total


@inlined
def _kernel_terms(
    point: Array, sources: Array, charges: Array, start: int, size: int, rate: float, terms: Array
) -> None:
    for j in range(size):
        terms[j] = 0.0
    for axis in range(len(point)):
        centre, coordinates = point[axis], sources[axis, start:]
        for j in range(size):
            terms[j] += (coordinates[j] - centre) ** 2
    charges = charges[start:]
    for j in range(size):
        terms[j] = charges[j] * _decay(rate * terms[j])


@inlined
def _weighted_steps(terms: Array, centre: float, values: Array, size: int, power: int) -> float:
    total = 0.0
    for j in range(size):
        step = centre - values[j]
        total += terms[j] * step * (step if power == 2 else 1.0)
    return total


@inlined
def _decay(x: float) -> float:
    """exp(-x) for x ≥ 0, and 0 beyond 700. Unlike the C library's exp, this vectorises."""
    capped = x if x < 700.0 else 700.0
    halvings = np.int32(capped * 1.4426950408889634 + 0.5)
    rest, series = halvings * 0.6931471805599453 - capped, 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    scale = np.int64((1023 - np.int64(halvings)) << 52).view(np.float64)
    return float(series * scale) if x < 700.0 else 0.0
