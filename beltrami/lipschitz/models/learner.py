"""What training asks of a model. Under Adam, points and values reach it centred and of unit size."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami.estimators.parameters import Parameters
from beltrami.lipschitz.problem import Problem

Rows: TypeAlias = Indices | slice
Predictor: TypeAlias = Callable[[Array], Array]
MOMENTA = (0.8, 0.99)  # shorter memories than Adam's usual ones, since the multipliers keep moving


class Learner(Protocol):
    """A model while it is trained."""

    rate: float  # a learning rate that suits it

    def forward(self, rows: Rows) -> Array:
        """The values at some of the points, (n, m)."""

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        """One step, for the objective's gradient in the last values, plus ``decay`` times the weights' size."""

    def size(self) -> float:
        """The sum of the squared weights."""

    def freeze(self) -> Predictor | None:
        """The present function, which later steps do not change. None if it has values at the points only."""


class Model(Parameters, ABC):
    """A family of functions. Its settings are checked when it is trained."""

    @abstractmethod
    def learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner: ...

    def plain_learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        """Make a learner whose step is θ ← θ - rate · gradient, in the model's own parameters (eq. 16)."""
        raise InputError(f"the model {type(self).__name__} does not take optimizer='plain'")


class PlainStep:
    """The step of eq. 16, on an array in place."""

    def __init__(self, parameters: Array) -> None:
        self._parameters = parameters

    def step(self, gradient: Array, rate: float) -> None:
        self._parameters -= rate * gradient


class Adam:
    """Kingma and Ba's step, on an array in place."""

    def __init__(self, parameters: Array) -> None:
        self._parameters, self._count = parameters, 0
        self._mean, self._square = np.zeros((2, *parameters.shape))

    def step(self, gradient: Array, rate: float) -> None:
        self._count += 1
        self._mean += (1 - MOMENTA[0]) * (gradient - self._mean)
        self._square += (1 - MOMENTA[1]) * (gradient**2 - self._square)
        size = np.sqrt(self._square / (1 - MOMENTA[1] ** self._count)) + 1e-12
        self._parameters -= rate / (1 - MOMENTA[0] ** self._count) * self._mean / size
