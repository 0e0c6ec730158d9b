"""The bias and the variance of a Laplacian with the heat kernel, at a finite t."""

import functools
import math

import numpy as np
from scipy import interpolate

from beltrami._core.arrays import Array
from beltrami.convergence.theory import series
from beltrami.convergence.theory.kernels import Gaussian
from beltrami.convergence.theory.model import AverageModel
from beltrami.convergence.theory.population import Nodes, Population, gauss_sums, kernel_matrix
from beltrami.estimators.gauss import routes
from beltrami.estimators.targets import Targets

_PRECISION = 1e-11  # of the degrees. A narrower tolerance would send them down a slower route
_DENSE_NODES = 4500  # up to which the variance is computed. It needs all pairs of nodes, for every target
_ROUGHLY = 3e-3  # the agreement of two rules that is enough for a variance
_NEARLY_LEADING = 0.01  # within this of its leading term, the variance needs no shorter time


class GaussianModel(AverageModel):
    """Runs the estimator on the manifold's quadrature, and continues it to shorter times by a series."""

    def __init__(self, kernel: Gaussian, population: Population, truth: Array, longest: float) -> None:
        super().__init__(kernel, population)
        self._kernel = kernel
        self._nu = float(kernel.normalization)
        self._population = population
        self._targets = population.targets
        self._truth = truth
        self._estimate = functools.cache(self._estimate_afresh)
        self._series = series.fitted(self._estimate, truth, longest, kernel.order)
        self.widest = longest
        self._variance_ratio = self._fit_variance_ratio()

    def bias(self, t: float, is_rough: bool = False) -> float:
        fit = self._series.rougher if is_rough and self._series.rougher else self._series
        shares = {multiple: float(share) for multiple, share in self._kernel.shares.items()}
        if t * max(shares) > self._series.reach:
            miss = (
                sum(share * self._at(multiple * t, fit) for multiple, share in shares.items()) - self._truth
            )
        else:  # the terms that cancel are left out, or their rounding would swamp the rest
            powers = np.arange(self._kernel.order, len(fit.coefficients))
            factors = sum(share * (multiple * t) ** powers for multiple, share in shares.items())
            miss = factors @ fit.coefficients[powers]
        return float(self._targets.masses @ miss**2)

    def variance(self, t: float) -> float:
        ratio = self._exact_ratio(t) if t > self.widest else np.exp(self._variance_ratio(t))
        return float(ratio * self._leading_variance(t))

    def _at(self, t: float, fit: series.Series) -> Array:
        estimate = self._estimate(t) if t > self._series.reach else None
        return fit(t) if estimate is None else estimate

    def _estimate_afresh(self, t: float) -> Array | None:
        """Give the estimate from infinitely many points, at the targets."""
        nodes = self._population.rule(t)
        if nodes is None:
            return None
        charges = nodes.masses / self._degrees(nodes, t) ** self._nu
        columns = np.column_stack([nodes.masses, charges, charges * nodes.values])
        degree, total, weighted = gauss_sums(self._targets.points, nodes.points, t, columns).T
        divisor = np.sqrt(degree) if self._kernel.is_symmetric else total
        return np.asarray((weighted - total * self._targets.values) / (t * divisor))

    def _degrees(self, nodes: Nodes, t: float) -> Array:
        if not self._nu:
            return np.ones(len(nodes))
        nothing = np.empty((len(nodes), 0))
        summed = routes.plan(nodes.points, t, _PRECISION)[1]
        return summed(nodes.masses, nothing, Targets.samples(nodes.points, nothing)).mass + nodes.masses

    def _leading_variance(self, t: float) -> float:
        return self._variance_level / math.pow(t, 1 + self._population.manifold.dim / 2)

    @functools.cached_property
    def _variance_level(self) -> float:
        constant = float(self._kernel.variance_constant(self._population.manifold.dim))
        return constant * self._population.mean_square_gradient()

    def _fit_variance_ratio(self) -> interpolate.PchipInterpolator:
        """Interpolate the logarithm of the variance over its leading term, which is zero at t = 0."""
        logs = {0.0: 0.0}
        t = self.widest
        settled = 0
        while settled < 2 and np.isfinite(ratio := self._exact_ratio(t)):
            logs[t] = float(np.log(ratio))
            settled = settled + 1 if abs(logs[t]) < _NEARLY_LEADING else 0
            t /= 2
        logs.setdefault(self.widest, 0.0)
        times = sorted(logs)
        return interpolate.PchipInterpolator(times, [logs[time] for time in times])

    def _exact_ratio(self, t: float) -> float:
        """Give the variance of one point's influence over its leading term, or NaN if t is too short to afford."""
        nodes = self._population.rule(t, _ROUGHLY, _DENSE_NODES)
        if nodes is None:
            return np.nan
        shares = self._kernel.shares.items()
        influence = sum(float(share) * self._influence(nodes, multiple * t) for multiple, share in shares)
        variances = influence**2 @ nodes.masses - (influence @ nodes.masses) ** 2
        return float(self._targets.masses @ variances) / self._leading_variance(t)

    def _influence(self, nodes: Nodes, t: float) -> Array:
        """Give the derivative of the estimate at each target by the mass at each node, (targets, nodes)."""
        nu = self._nu
        degrees = gauss_sums(nodes.points, nodes.points, t, nodes.masses) if nu else np.ones(len(nodes))
        kernel = kernel_matrix(self._targets.points, nodes.points, t)
        weights = kernel / degrees**nu
        steps = nodes.values - self._targets.values[:, None]
        own_degree = (kernel @ nodes.masses)[:, None]
        divisor = np.sqrt(own_degree) if self._kernel.is_symmetric else (weights @ nodes.masses)[:, None]
        mean_step = ((weights * steps) @ nodes.masses)[:, None] / divisor
        if self._kernel.is_symmetric:
            direct = weights * steps / divisor
            through_the_row = mean_step * kernel / (2 * own_degree)
        else:  # the row's sum moves with the same weights
            direct = weights * (steps - mean_step) / divisor
            through_the_row = np.zeros(1)
        if not nu:
            return np.asarray(direct / t)
        through_degrees = gauss_sums(nodes.points, nodes.points, t, (direct * nodes.masses / degrees).T).T
        return np.asarray((direct - nu * through_degrees - through_the_row) / t)
