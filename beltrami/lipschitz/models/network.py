"""The paper's model: one hidden layer of tanh units."""

import functools
from dataclasses import dataclass

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami.lipschitz.models.learner import Adam, Learner, Model, PlainStep, Predictor, Rows
from beltrami.lipschitz.problem import Problem


@dataclass
class TanhNetwork(Model):
    """f(x) = tanh(x W + b) V + c, with ``width`` units."""

    width: int = 64

    def learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return _NetworkLearner(points, checks.integer(self.width, "width"), problem.y.shape[1], rng)

    def plain_learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        width = checks.integer(self.width, "width")
        return _NetworkLearner(points, width, problem.y.shape[1], rng, plain=True)


class _NetworkLearner:
    rate = 0.02

    def __init__(
        self, points: Array, width: int, outputs: int, rng: np.random.Generator, plain: bool = False
    ) -> None:
        self._points = _with_ones(points)  # each layer's bias is its last row
        self._first = rng.standard_normal((points.shape[1] + 1, width)) * np.sqrt(2 / (points.shape[1] + 1))
        self._second = 0.1 * rng.standard_normal((width + 1, outputs)) / np.sqrt(width)
        stepper = PlainStep if plain else Adam
        self._steppers = stepper(self._first), stepper(self._second)
        # Adam's steps are all of one size, and those of the units add up in the output.
        self._second_pace = 1.0 if plain else 2 / np.sqrt(width + 1)

    def forward(self, rows: Rows) -> Array:
        self._inputs = self._points[rows]
        self._hidden = self._inputs @ self._first
        np.tanh(self._hidden, out=self._hidden)
        return np.asarray(self._hidden @ self._second[:-1] + self._second[-1])

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        second = np.vstack([self._hidden.T @ gradient, gradient.sum(axis=0)])
        # Summing over the points before going back through the second layer spares two large arrays.
        pairs = (self._inputs[:, :, None] * gradient[:, None]).reshape(len(gradient), -1)
        sums = pairs.sum(axis=0)[:, None] - pairs.T @ np.square(self._hidden, out=self._hidden)
        first = np.einsum(
            "dmh,hm->dh", sums.reshape(len(self._first), gradient.shape[1], -1), self._second[:-1]
        )
        first[:-1] += 2 * decay * self._first[:-1]
        second[:-1] += 2 * decay * self._second[:-1]
        self._steppers[0].step(first, rate)
        self._steppers[1].step(second, rate * self._second_pace)

    def size(self) -> float:
        return float(np.sum(self._first[:-1] ** 2) + np.sum(self._second[:-1] ** 2))

    def freeze(self) -> Predictor:
        return functools.partial(_evaluate, self._first.copy(), self._second.copy())


def _with_ones(array: Array) -> Array:
    return np.column_stack([array, np.ones(len(array))])


def _evaluate(first: Array, second: Array, points: Array) -> Array:
    return _with_ones(np.tanh(_with_ones(points) @ first)) @ second
