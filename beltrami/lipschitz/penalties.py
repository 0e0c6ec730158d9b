"""The smoothness terms of the Lagrangian. Each is a sum of weight · ‖f_i - f_j‖² over some pairs of points."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices, thinned
from beltrami._core.compiled import compiled
from beltrami._core.errors import InputError
from beltrami.lipschitz.graph import Graph

_CUTOFF = 1e-4  # dropping the kernel below this loses a thousandth of the energy
_MAX_PAIRS = 40_000_000


class Pairs(NamedTuple):
    ends: Indices  # (P, 2)
    weights: Array

    def add_gradient(self, values: Array, gradient: Array) -> float:
        """Returns the sum itself."""
        return _add_gradient(self.ends, self.weights, values, gradient)


NO_PAIRS = Pairs(np.empty((0, 2), np.intp), np.empty(0))


def steepest_pairs(graph: Graph, lam: Array, values: Array) -> Pairs:
    """Algorithm 1: the mean of λ times the squared gradient norm of eq. 194."""
    numbers = graph.steepest(values)[1]
    points = np.flatnonzero(numbers >= 0)
    return Pairs(
        graph.edges[numbers[points]], lam[points] / (graph.size * graph.lengths[numbers[points]] ** 2)
    )


class HeatKernel:
    """Algorithm 2: the energy of Definition 2, over a graph's edges."""

    def __init__(self, graph: Graph, t: float) -> None:
        self._graph, self._t, self._kernel = graph, t, np.exp(-(graph.lengths**2) / (4 * t))
        self._matrix = graph.matrix(self._kernel)
        self._plain = self.rebuilt(np.ones(graph.size)).weights
        if not self._plain.any():
            raise InputError(f"at t = {t:g} no point is in the kernel's reach of another; use a larger t")

    @classmethod
    def on_points(cls, points: Array, t: float) -> "HeatKernel":
        """Over every pair that the kernel reaches."""
        reach, probes = math.sqrt(-4 * t * math.log(_CUTOFF)), thinned(points, 200)
        tree = KDTree(points)
        near = tree.query_ball_point(probes, reach, return_length=True).mean()
        if near * len(points) > _MAX_PAIRS:
            raise InputError(
                f"at t = {t:g} the kernel joins some {near * len(points):.1e} pairs; the limit is {_MAX_PAIRS:.0e}. "
                "Use a smaller t, or pass graph= to keep the kernel to its edges"
            )
        edges = tree.query_pairs(reach, output_type="ndarray")
        edges = edges[np.lexsort(edges.T[::-1])]
        lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
        return cls(Graph(len(points), edges, lengths, np.empty((0, 2), np.intp)), t)

    def rebuilt(self, lam: Array) -> Pairs:
        """The paper's: λ weighs each point in every sum of the definition."""
        size, (i, j) = self._graph.size, self._graph.edges.T
        others = self._matrix @ lam + self._matrix.T @ lam
        here, there = (
            lam / np.sqrt(np.maximum(d, 1e-300)) for d in ((others + lam) / size, others / (size - 1))
        )
        return Pairs(
            self._graph.edges,
            self._kernel * (here[i] * there[j] + here[j] * there[i]) / (2 * self._t * size**2),
        )

    def averaged(self, lam: Array) -> Pairs:
        """Steadier: the plain weights times (λ_i + λ_j)/2. It has the same limit and is linear in λ."""
        return Pairs(
            self._graph.edges, self._plain * (lam[self._graph.edges[:, 0]] + lam[self._graph.edges[:, 1]]) / 2
        )


@compiled
def _add_gradient(ends: Indices, weights: Array, values: Array, gradient: Array) -> float:
    total = 0.0
    for column in range(values.shape[1]):
        for pair in range(len(weights)):
            i, j = ends[pair, 0], ends[pair, 1]
            rise = values[i, column] - values[j, column]
            total += weights[pair] * rise * rise
            gradient[i, column] += 2 * weights[pair] * rise
            gradient[j, column] -= 2 * weights[pair] * rise
    return total
