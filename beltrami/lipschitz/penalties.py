"""The smoothness terms of the Lagrangian, made of sums of weight · ‖f_i - f_j‖² over pairs of points."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices, thinned
from beltrami._core.errors import InputError
from beltrami._core.machine.compiled import compiled
from beltrami.lipschitz.graph import Graph

_CUTOFF = 1e-4  # dropping the kernel below this loses a thousandth of the energy
_MAX_PAIRS = 40_000_000
_LEAST_DEGREE = 1e-300  # keeps 0/0 from a point that has no weight within reach


class Pairs(NamedTuple):
    ends: Indices  # (P, 2)
    weights: Array

    def add_gradient(self, values: Array, gradient: Array) -> float:
        """Add the sum's gradient in the values to ``gradient``, and return the sum."""
        return _add_gradient(self.ends, self.weights, values, gradient)


NO_PAIRS = Pairs(np.empty((0, 2), np.intp), np.empty(0))


class PrintedPenalty(NamedTuple):
    """A pair sum plus Σ diagonal · ‖f_i‖². It changes when a constant is added to f, and can be negative."""

    pairs: Pairs
    diagonal: Array

    def add_gradient(self, values: Array, gradient: Array) -> float:
        """Add the penalty's gradient in the values to ``gradient``, and return the penalty."""
        weighted = self.diagonal[:, None] * values
        gradient += 2 * weighted
        return self.pairs.add_gradient(values, gradient) + float(np.vdot(weighted, values))


def steepest_pairs(graph: Graph, lam: Array, values: Array) -> Pairs:
    """Algorithm 1: the mean of λ times the squared gradient norm of eq. 194."""
    numbers = graph.steepest(values)[1]
    points = np.flatnonzero(numbers >= 0)
    chosen = numbers[points]
    ends = graph.edges.take(chosen, axis=0)  # several times faster than indexing, and run at every step
    return Pairs(ends, lam[points] / (graph.size * graph.lengths[chosen] ** 2))


class HeatKernel:
    """Algorithm 2: the energy of Definition 2, over a graph's edges."""

    def __init__(self, graph: Graph, t: float) -> None:
        self._graph = graph
        self._t = t
        self._kernel = np.exp(-(graph.lengths**2) / (4 * t))
        self._matrix = graph.matrix(self._kernel)
        self._transpose = self._matrix.T
        self._plain = self.rebuilt(np.ones(graph.size)).weights
        if not self._plain.any():
            raise InputError(f"at t = {t:g} no point is in the kernel's reach of another; use a larger t")

    @classmethod
    def on_points(cls, points: Array, t: float) -> "HeatKernel":
        """Over every pair that the kernel reaches."""
        reach = math.sqrt(-4 * t * math.log(_CUTOFF))
        probes = thinned(points, 200)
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
        return cls(Graph(len(points), edges, lengths, np.ones(edges.shape, bool)), t)

    def rebuilt(self, lam: Array) -> Pairs:
        """Rebuild the Laplacian with λ weighing each point in every sum of Definition 2, and give its pair sum.

        That is half the sum of A_ij ‖f_i - f_j‖², with A_ij = λ_i λ_j W(x_i, x_j) / N². See also ``printed``.
        """
        here, there = self._factors(lam)
        return Pairs(self._graph.edges, _symmetric_part(self._graph.edges, self._kernel, here, there))

    def printed(self, lam: Array) -> PrintedPenalty:
        """Give the penalty of Algorithm 2 to the letter: the mean of f · λ · Lf, or Σ A_ij f_i (f_i - f_j).

        It would be the pair sum of ``rebuilt`` if A were symmetric. But eq. 14 counts a point in its own
        degree ŵ and leaves it out of Ŵ, so the rows and columns of A have different sums.
        """
        here, there = self._factors(lam)
        excess = here * self._spread(there) - there * self._spread(here)
        return PrintedPenalty(self.rebuilt(lam), excess / 2)

    def averaged(self, lam: Array) -> Pairs:
        """Multiply the plain weights by (λ_i + λ_j)/2. That has the same limit, is linear in λ, and is steadier."""
        edges = self._graph.edges
        return Pairs(edges, _symmetric_part(edges, self._plain, lam, np.ones(len(lam))))

    def _factors(self, lam: Array) -> tuple[Array, Array]:
        """Split A_ij into here_i · kernel_ij · there_j."""
        size = self._graph.size
        others = self._spread(lam)
        here = lam / np.sqrt(np.maximum((others + lam) / size, _LEAST_DEGREE))
        there = lam / np.sqrt(np.maximum(others / (size - 1), _LEAST_DEGREE))
        return here / (self._t * size**2), there

    def _spread(self, masses: Array) -> Array:
        """Sum kernel · mass over the other points, at each point."""
        return np.asarray(self._matrix @ masses + self._transpose @ masses)


@compiled
def _symmetric_part(ends: Indices, kernel: Array, here: Array, there: Array) -> Array:
    weights = np.empty(len(kernel))
    for pair in range(len(kernel)):
        i = ends[pair, 0]
        j = ends[pair, 1]
        weights[pair] = kernel[pair] * (here[i] * there[j] + here[j] * there[i]) / 2
    return weights


@compiled
def _add_gradient(ends: Indices, weights: Array, values: Array, gradient: Array) -> float:
    total = 0.0
    for column in range(values.shape[1]):
        for pair in range(len(weights)):
            i = ends[pair, 0]
            j = ends[pair, 1]
            rise = values[i, column] - values[j, column]
            total += weights[pair] * rise * rise
            gradient[i, column] += 2 * weights[pair] * rise
            gradient[j, column] -= 2 * weights[pair] * rise
    return total
