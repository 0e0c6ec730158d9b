"""What one number does as the clouds grow, from many small clouds and a few large ones.

The large clouds have no replicates. Their scatter is taken from the small ones', which is on the safe side.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.curve import Estimate

_LEAST_SCATTER = 0.02  # of a logarithm; a few replicates can agree by luck


@dataclass(frozen=True, eq=False)
class Trend:
    """An entry for each cell, by ascending size."""

    sizes: Array
    values: Array

    @property
    def steps(self) -> Array:
        return np.unique(self.sizes)

    @property
    def means(self) -> Array:
        return np.array([self.values[self.sizes == size].mean() for size in self.steps])

    @property
    def last(self) -> float:
        return float(self.means[-1])

    def slope(self, span: float = math.inf) -> Estimate:
        """Of log |value| on log N, over the sizes within this factor of the largest, and at least two."""
        logs = replace(self, values=np.log(np.maximum(np.abs(self.values), 1e-300)))
        scatter, freedom = logs._scatter(np.ones(len(self.sizes)))
        kept = self.sizes >= min(self.sizes[-1] / span, self.steps[-2])
        x = np.log(self.sizes[kept]) - np.log(self.sizes[kept]).mean()
        error = max(scatter, _LEAST_SCATTER) / math.sqrt(x @ x)
        return Estimate(float(x @ logs.values[kept] / (x @ x)), error, freedom)

    def level(self, least: float = 0, most: float = math.inf) -> Estimate:
        """The mean over the sizes from ``least`` to ``most``."""
        (scatter, freedom), kept = self._scatter(self.sizes), (least <= self.sizes) & (self.sizes <= most)
        mean = np.average(self.values[kept], weights=self.sizes[kept])
        return Estimate(float(mean), scatter / math.sqrt(self.sizes[kept].sum()), freedom)

    def limit(self, smoothing: Array, sensitivity: float) -> Estimate:
        """The value at no smoothing, by a line through the cells.

        A black box does not say its bandwidth, but how much more it shrinks a fast function than a slow one is
        proportional to it. ``sensitivity`` is how steep the line may plausibly be. It decides the interval where
        the smoothing varies too little to show that, and the size of the terms of second order.
        """
        scatter, freedom = self._scatter(self.sizes)
        errors = (
            np.sqrt(scatter**2 / self.sizes + (0.3 * sensitivity * smoothing**2) ** 2) + 1e-5 * sensitivity
        )
        design = np.column_stack([np.ones(len(errors)), smoothing]) / errors[:, None]
        covariance = np.linalg.inv(design.T @ design + np.diag([0, sensitivity**-2]))
        line = covariance @ design.T @ (self.values / errors)
        misfit = np.sum((design @ line - self.values / errors) ** 2) / max(len(errors) - 2, 1)
        unseen = 0.3 * line[1] * smoothing[-1] ** 2
        return Estimate(
            float(line[0]), math.hypot(math.sqrt(covariance[0, 0] * max(misfit, 1)), unseen), 2 * freedom
        )

    def _scatter(self, weights: Array) -> tuple[float, int]:
        """Among replicates, pooled, for a variance that is one over the weight."""
        deviations = self.values - self.means[np.searchsorted(self.steps, self.sizes)]
        freedom = len(self.sizes) - len(self.steps)
        return (math.sqrt(weights @ deviations**2 / freedom), freedom) if freedom else (math.inf, 1)
