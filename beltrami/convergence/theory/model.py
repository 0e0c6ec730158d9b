"""What a prediction needs to know of an estimator on one problem."""

import functools
import math
from abc import ABC, abstractmethod

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.theory import series
from beltrami.convergence.theory.kernels import Ball, Gaussian
from beltrami.convergence.theory.population import Population

TOO_WIDE = "the ball is too wide for the shape's curvature"
_FEWEST_IN_KERNEL = 10  # points. What theory leaves out is of relative size one over their number
_DOUBT = 0.03  # of the error. If a rougher series moves it by more, the series cannot be trusted
_WIDTHS = 90  # tried for the best one. They span 13 decades, which holds that of a curve at the largest N


class Model(ABC):
    """An estimator's error as a function of its width and of N."""

    @abstractmethod
    def squares(self, width: float, size: float) -> Array:
        """Give the mean squares of the bias and of the spread, over the manifold."""

    @abstractmethod
    def widths(self, size: float) -> Array:
        """Give ascending widths, between whose ends the best one is sought."""

    @abstractmethod
    def kernel_points(self, width: float, size: float) -> float:
        """Give the number of points in the kernel, where they are fewest."""

    @abstractmethod
    def objection(self, width: float, size: float) -> str:
        """Say why the prediction cannot be trusted, if it cannot."""


class AverageModel(Model):
    """The model of a kernel average, whose bias does not depend on N and whose variance goes as 1/N."""

    widest: float

    def __init__(self, kernel: Gaussian | Ball, population: Population) -> None:
        self._volume = functools.partial(kernel.volume, dim=population.manifold.dim)
        self._least_density = float(population.density(population.targets.sample).min())
        self._at_one_point = functools.cache(lambda width: np.array([self.bias(width), self.variance(width)]))

    @abstractmethod
    def bias(self, width: float, /, is_rough: bool = False) -> float:
        """Give the mean square of the bias. A rough one differs from it by about its error."""

    @abstractmethod
    def variance(self, width: float, /) -> float:
        """Give N times the mean variance."""

    def squares(self, width: float, size: float) -> Array:
        return np.asarray(self._at_one_point(width) / [1, size])

    def widths(self, size: float) -> Array:
        return np.asarray(self.widest / series.STEP ** np.arange(_WIDTHS)[::-1])

    def kernel_points(self, width: float, size: float) -> float:
        return size * min(self._least_density * self._volume(width), 1)

    def objection(self, width: float, size: float) -> str:
        if self.kernel_points(width, size) < _FEWEST_IN_KERNEL:
            return f"there are too few points in the kernel, under {_FEWEST_IN_KERNEL} where the density is least"
        bias, variance = self.squares(width, size)
        change = math.sqrt((self.bias(width, is_rough=True) + variance) / (bias + variance)) - 1
        return "" if abs(change) <= _DOUBT else "the series in the width is not accurate enough there"
