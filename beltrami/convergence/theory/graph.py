"""The bias and the variance of the ε-graph's Laplacian, at a finite radius.

Quadrature is poor on a ball's sharp edge. So the heat kernel's series is found instead, and reweighted.
"""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.theory import series
from beltrami.convergence.theory.kernels import Ball, gaussian_moment, unit_ball
from beltrami.convergence.theory.model import TOO_WIDE, AverageModel
from beltrami.convergence.theory.population import Population, gauss_sums
from beltrami.estimators.profile import Profile

_LEADING = 2  # the term of the series that gives the bias
_LAST_TERM = 4  # the fit's further terms stand for all that it leaves out, and mean little alone
_WIDEST = 1.6  # radii of curvature. Towards 2 a ball swallows a whole sphere, which no series foresees


class GraphModel(AverageModel):
    """Holds the heat kernel's series at each target."""

    def __init__(self, kernel: Ball, population: Population, truth: Array, longest: float) -> None:
        super().__init__(kernel, population)
        self._kernel = kernel
        self._population = population
        self._targets = population.targets
        self._truth = truth
        self._dim = population.manifold.dim
        self._unit_volume = float(unit_ball(self._dim))
        at_zero = np.zeros((3, len(self._targets)))
        at_zero[0] = population.density(self._targets.sample)
        self._series = series.fitted(self._smoothed, at_zero, longest, _LEADING)
        self.widest = _WIDEST * population.least_radius

    def bias(self, radius: float, is_rough: bool = False) -> float:
        fit = self._series.rougher if is_rough and self._series.rougher else self._series
        mass, step, _ = np.moveaxis(fit.coefficients[: _LAST_TERM + 1 - is_rough], 1, 0)
        profile = self._kernel.profile
        # The first terms give the truth exactly, and are left out so that their rounding does not swamp the rest.
        miss = 2 * self._dim * self._means(profile, step, 0, radius, first=2) / radius**2
        if not self._kernel.is_normalized:
            return float(self._targets.masses @ (miss / profile.mean(2, self._dim)) ** 2)
        miss -= self._truth * self._means(profile, mass, 1, radius, first=1)
        return float(self._targets.masses @ (miss / self._means(profile, mass, 1, radius)) ** 2)

    def variance(self, radius: float) -> float:
        mass, step, square = np.moveaxis(self._series.coefficients[: _LAST_TERM + 1], 1, 0)
        profile = self._kernel.profile
        volume = self._unit_volume * radius**self._dim
        mean_step = self._means(profile, step, 0, radius)
        squares = self._means(profile.squared, square, 0, radius)
        if not self._kernel.is_normalized:
            variances = (squares / volume - mean_step**2) / profile.mean(2, self._dim) ** 2
        else:  # a point moves the estimate by its step, less the estimate's own share of its squared distance
            moment = self._means(profile, mass, 1, radius)
            slope = mean_step / moment
            squares -= 2 * slope * self._means(profile.squared, step, 1, radius)
            squares += slope**2 * self._means(profile.squared, mass, 2, radius)
            variances = squares / (volume * moment**2)
        return (2 * self._dim / radius**2) ** 2 * abs(float(self._targets.masses @ variances))

    def objection(self, width: float, size: float) -> str:
        return TOO_WIDE if width >= self.widest else super().objection(width, size)

    def _means(self, profile: Profile, terms: Array, power: int, radius: float, first: int = 0) -> Array:
        """Give the mean of K (r/ε)^(2·power) g over each target's ball, from the terms of g's series."""
        factors = [
            profile.mean(2 * (term + power), self._dim)
            / gaussian_moment(term, self._dim)
            * radius ** (2 * term)
            for term in range(first, len(terms))
        ]
        return np.asarray(factors @ terms[first:])

    def _smoothed(self, t: float) -> Array | None:
        """Give the heat kernel's smoothing of p, p (f - f₀) and p (f - f₀)², where f₀ is the target's value."""
        nodes = self._population.rule(t)
        if nodes is None:
            return None
        charges = nodes.masses[:, None] * nodes.values[:, None] ** np.arange(3)
        mass, first, second = gauss_sums(self._targets.points, nodes.points, t, charges).T
        own = self._targets.values
        sums = [mass, first - own * mass, second - 2 * own * first + own**2 * mass]
        return np.asarray(np.array(sums, float) / math.pow(4 * math.pi * t, self._dim / 2))
