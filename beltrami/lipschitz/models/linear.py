"""Linear combinations of fixed features."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.local.stencils import monomials
from beltrami.lipschitz.models.learner import Adam, Learner, Model, Predictor, Rows
from beltrami.lipschitz.problem import Problem

MAX_FEATURES = 5000


class Basis(Model):
    """A constant is always among the features."""

    @abstractmethod
    def _features(self, points: Array) -> Predictor: ...

    def learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return LinearLearner(self._features(points), points, problem)

    def plain_learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return PlainLinearLearner(self._features(points), points, problem)


@dataclass
class LinearBasis(Basis):
    """Your own ``features``: a function from points as you gave them, (n, D), to an array (n, K)."""

    features: Callable[[Array], ArrayLike]

    def _features(self, points: Array) -> Predictor:
        if not callable(self.features):
            raise InputError(f"features must be a function of the points; got {self.features!r:.80}")
        return functools.partial(_checked, self.features)


@dataclass
class PolynomialBasis(Basis):
    degree: int = 5

    def _features(self, points: Array) -> Predictor:
        degree, width = checks.integer(self.degree, "degree"), points.shape[1]
        if (count := math.comb(degree + width, width)) > MAX_FEATURES:
            raise InputError(
                f"degree {degree} in {width} variables has {count:,} terms; the limit is {MAX_FEATURES:,}"
            )
        return functools.partial(monomials, degree=degree)


@dataclass
class RadialBasis(Basis):
    """Gaussians about ``centers`` well-spread points, with a deviation of ``width`` times their spacing."""

    centers: int = 200
    width: float = 1.5

    def _features(self, points: Array) -> Predictor:
        chosen, gaps = list[Array](), np.linalg.norm(points, axis=1) + 1e9
        while len(chosen) < checks.integer(self.centers, "centers", at_most=MAX_FEATURES) and gaps.max() > 0:
            chosen.append(points[np.argmax(gaps)])  # each is the point farthest from those before it
            spacing, gaps = gaps.max(), np.minimum(gaps, np.linalg.norm(points - chosen[-1], axis=1))
        deviation = checks.positive(self.width, "width") * (spacing if len(chosen) > 1 else 1.0)
        return functools.partial(_gaussians, np.array(chosen), deviation)


class LinearLearner:
    """Steps in a basis that makes both the values and their slopes orthogonal, where Adam's scaling is exact."""

    rate = 0.02

    def __init__(self, features: Predictor, points: Array, problem: Problem) -> None:
        self._features, raw, graph = features, features(points), problem.graph
        self._mean, sizes = raw.mean(axis=0), np.linalg.norm(raw, axis=0) + 1e-300
        left, singular, right = np.linalg.svd((raw - self._mean) / sizes, full_matrices=False)
        kept = singular > 1e-9
        if not kept.any():
            raise InputError("the features are all constant on these points")
        slope = sparse.diags_array(1 / np.where(graph.lengths > 0, graph.lengths, np.inf)) @ graph.incidence
        roughness, modes = np.linalg.eigh(left[:, kept].T @ (slope.T @ slope @ left[:, kept]))
        smoothest = max(roughness[0], 1e-4 * np.median(roughness), 1e-300)
        modes *= np.sqrt(len(points) / np.maximum(roughness / smoothest, 1))
        self._to_raw = right[kept].T / singular[kept] / sizes[:, None] @ modes
        self.design = np.column_stack([(raw - self._mean) @ self._to_raw, np.ones(len(points))])
        self._coefficients = np.zeros((self.design.shape[1], problem.y.shape[1]))
        self._stepper = Adam(self._coefficients)

    def forward(self, rows: Rows) -> Array:
        self._rows = self.design[rows]
        return self._rows @ self._coefficients

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        slope = self._rows.T @ gradient
        if decay:
            slope[:-1] += 2 * decay * self._to_raw.T @ self._weights()
        self._stepper.step(slope, rate)

    def size(self) -> float:
        return float(np.sum(self._weights() ** 2))

    def freeze(self) -> Predictor:
        return functools.partial(
            _combine, self._features, self._mean, self._weights(), self._coefficients[-1].copy()
        )

    def _weights(self) -> Array:
        return np.asarray(self._to_raw @ self._coefficients[:-1])


class PlainLinearLearner(LinearLearner):
    """Steps in the coefficients of the features as they are, and of one constant more. All start at 0."""

    def __init__(self, features: Predictor, points: Array, problem: Problem) -> None:
        self._features = features
        self.design = np.column_stack([features(points), np.ones(len(points))])
        self._mean = np.zeros(self.design.shape[1] - 1)
        self._coefficients = np.zeros((self.design.shape[1], problem.y.shape[1]))

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        slope = self._rows.T @ gradient
        slope[:-1] += 2 * decay * self._coefficients[:-1]
        self._coefficients -= rate * slope

    def _weights(self) -> Array:
        return self._coefficients[:-1].copy()


def _combine(features: Predictor, mean: Array, weights: Array, constant: Array, points: Array) -> Array:
    return (features(points) - mean) @ weights + constant


def _checked(features: Callable[[Array], ArrayLike], points: Array) -> Array:
    return checks.as_values(features(points), len(points), "the features").reshape(len(points), -1)


def _gaussians(centers: Array, deviation: float, points: Array) -> Array:
    return np.asarray(np.exp(cdist(points, centers, "sqeuclidean") / (-2 * deviation**2)))
