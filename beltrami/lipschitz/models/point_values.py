"""One value a point, under primal steps."""

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.factorizations.cholesky import SparseCholesky
from beltrami.lipschitz.models.learner import MOMENTA, Learner, Model, Rows
from beltrami.lipschitz.problem import Problem


class PointValues(Model):
    def learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return _ValueLearner(problem)

    def plain_learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return _PlainValueLearner(problem)


class _PlainValueLearner:
    """Steps in the values themselves, which start at 0. Duplicate points share one."""

    rate = 0.05

    def __init__(self, problem: Problem) -> None:
        self._sites = problem.graph.sites
        self._values = np.zeros((problem.spread.shape[1], problem.y.shape[1]))

    def forward(self, rows: Rows) -> Array:
        self._rows = rows
        return np.asarray(self._values[self._sites[rows]])

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        np.subtract.at(self._values, self._sites[self._rows], rate * gradient)

    def size(self) -> float:
        raise InputError("ambient regularisation shrinks a model's weights, and one value a point has none")

    def freeze(self) -> None:
        return None


class _ValueLearner(_PlainValueLearner):
    """Smooths each gradient by the inverse of the graph's Laplacian. A plain step would move a label's news
    by one edge, and a large graph would never hear it."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        graph = problem.graph
        lengths = np.maximum(graph.lengths / np.median(graph.lengths[graph.lengths > 0]), 1e-4)
        slope = sparse.diags_array(1 / lengths) @ graph.incidence @ problem.spread
        observe = problem.spread[problem.labelled]
        metric = slope.T @ slope + 30 * observe.T @ observe / len(problem.y)
        self._solve = SparseCholesky(metric).factor(metric)
        self._mean = np.zeros_like(self._values)
        self._square = 0.0
        self._count = 0

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        at_sites = (np.bincount(self._sites[self._rows], column, len(self._values)) for column in gradient.T)
        smoothed = np.column_stack([self._solve(np.asarray(column, float)) for column in at_sites])
        self._count += 1
        self._mean += (1 - MOMENTA[0]) * (smoothed - self._mean)
        self._square += (1 - MOMENTA[1]) * (float(np.mean(smoothed**2)) - self._square)
        self._values -= rate * self._mean / (np.sqrt(self._square / (1 - MOMENTA[1] ** self._count)) + 1e-12)
