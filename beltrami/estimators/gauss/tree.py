"""Gauss sums pair by pair: over every pair, or over those that a k-d tree cannot rule out."""

import math
from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.compiled import compiled, inlined
from beltrami._core.threads import map_blocks
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

LEAF_SIZE = 128
_CHUNK = 256
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))


class TreeSum:
    """Skips a box of points only when all that it could add is negligible beside the mass found so far.

    That rule needs no cut-off radius, so it holds at isolated points and beside huge charges. With
    ``direct`` the tree is a single leaf, and the sum is exact. ``stretch`` gives each point a ρ, and puts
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
        self._tree = tree = Tree(points, count if direct else LEAF_SIZE)
        self._rate, self._precision, self._stretch = 1 / (4 * t), precision, stretch
        self._position = np.full(count + 1, -1)  # the spare entry serves row -1, a target that is no source
        self._position[tree.order] = np.arange(count)
        self._sources = np.ascontiguousarray(tree.rows.T)
        self._narrowing = (
            np.ones(count) if stretch is None else 1 / stretch(Targets.samples(points))[tree.order]
        )

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        assert targets.values is not None
        tree = self._tree
        charges, columns = charges[tree.order], np.ascontiguousarray(values[tree.order].T)
        widest = tree.heap(np.minimum, self._narrowing)
        nodes = (tree.low, tree.high, tree.heap(np.add, charges), widest, tree.leaf_starts)
        own = np.full(len(targets), -1) if targets.rows is None else self._position[targets.rows]
        rates = self._rate / (np.ones(len(targets)) if self._stretch is None else self._stretch(targets))
        result = Sums(np.zeros(len(targets)), np.zeros(targets.values.shape))
        queue = np.argsort(own)  # neighbouring targets read the same leaves
        cloud = (self._sources, charges, self._narrowing, columns)
        asked = (np.ascontiguousarray(targets.points), np.ascontiguousarray(targets.values), own, rates)

        def work(part: slice) -> None:
            _walk(nodes, cloud, asked, queue[part], self._precision, power, *result)

        map_blocks(work, len(targets), max(min(len(targets) // 16, 4096), 1 + 2_000_000 // len(charges)))
        return result


@compiled
def _walk(
    tree: tuple[Array, Array, Array, Array, Indices],
    cloud: tuple[Array, Array, Array, Array],
    targets: tuple[Array, Array, Indices, Array],
    queue: Indices,
    precision: float,
    power: int,
    masses: Array,
    differences: Array,
) -> None:
    low, high, node_charges, widest, leaf_starts = tree
    sources, charges, narrowing, columns = cloud
    points, at_values, own, rates = targets
    first_leaf = len(node_charges) // 2
    terms, nodes, gaps = np.empty(_CHUNK), np.empty(64, np.intp), np.empty(64)
    for i in queue:
        point, rate, mass = points[i], rates[i], 0.0
        # Each leaf's worth of points may lose an equal share of the allowed error.
        share = precision / (first_leaf + 1)
        nodes[0], gaps[0], top = 0, 0.0, 0
        while top >= 0:
            node, gap = nodes[top], gaps[top]
            top -= 1
            if gap > 0 and node_charges[node] * _decay(rate * widest[node] * gap) <= share * mass:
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
                _squares(point, sources, start, size, terms)
                _kernel_terms(charges[start:], narrowing[start:], size, rate, terms)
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
def _squares(point: Array, sources: Array, start: int, size: int, terms: Array) -> None:
    for j in range(size):
        terms[j] = 0.0
    for axis in range(len(point)):
        centre, coordinates = point[axis], sources[axis, start:]
        for j in range(size):
            terms[j] += (coordinates[j] - centre) ** 2


@inlined
def _kernel_terms(charges: Array, narrowing: Array, size: int, rate: float, terms: Array) -> None:
    for j in range(size):
        terms[j] = charges[j] * _decay(rate * narrowing[j] * terms[j])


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
