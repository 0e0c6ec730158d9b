"""The noise in the labels, estimated from the differences between neighbouring ones.

Half the mean squared difference of two labels at distance d, the semivariogram, is σ² + c·dᵖ for small d. The
power p is 2 for a smooth function and 1 for one with jumps. The nugget σ² is the variance of the noise.
"""

from functools import cached_property

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami.lipschitz.exact.shortest_paths import Paths
from beltrami.lipschitz.exact.voronoi import Voronoi
from beltrami.lipschitz.losses import Squared
from beltrami.lipschitz.problem import Problem

_NEIGHBORS = 6  # of each label
_DEVIANCE = 2.71  # above the least, for a one-sided 95% confidence limit


class LabelNoise:
    """Compares each labelled site with its nearest ones in the graph. Duplicates count once, by their mean."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        cells = Voronoi(Paths(problem.graph), problem.roots)
        near = cells.least_at_each(cells.lengths, _NEIGHBORS)
        self._ends, self._distances = cells.ends[near], cells.lengths[near]
        groups = np.unique(problem.graph.sites[problem.labelled], return_inverse=True)[1]
        self._labels = Squared().best_constants(problem.y, groups)

    @cached_property
    def variance(self) -> float:
        """A lower confidence limit of σ², summed over the outputs."""
        differences = self._labels[self._ends[:, 0]] - self._labels[self._ends[:, 1]]
        return nugget(self._distances, np.sum(differences**2, axis=1) / 2, len(self._labels))

    @property
    def share(self) -> float:
        """The fraction of the labels' variance that is noise."""
        return min(self.variance / self._labels.var(axis=0).sum(), 1.0) if self.variance else 0.0

    def residuals(self) -> Array:
        """Give a likely sample of the noise, from which any loss can be read: (N, m), and 0 away from the labels.

        It is each label less the best constant for its neighbours, scaled so that the mean square is ``variance``.
        """
        problem, sites = self._problem, self._problem.graph.sites
        at_sites = np.zeros((len(sites), problem.y.shape[1]))
        if self.variance:
            centres, groups = np.unique(self._ends.ravel(), return_inverse=True)
            around = problem.loss_function.best_constants(self._labels[self._ends[:, ::-1].ravel()], groups)
            misses = self._labels[centres] - around
            size = np.linalg.norm(misses) / np.sqrt(len(misses)) or 1.0
            at_sites[sites[problem.roots[centres]]] = np.sqrt(self.variance) * misses / size
        return at_sites[sites]


def nugget(distances: Array, semivariances: Array, count: int) -> float:
    """Give the least σ² that the pairs of ``count`` labels do not reject, at either power.

    The likelihood is the pairwise one of Gaussian differences, weighted to count each label once.
    The lower limit is 0 where few labels cannot tell noise from signal, and an ε that is too small does less harm
    than one that is too large.
    """
    if not semivariances.any():
        return 0.0
    fits = [_Variogram((distances / distances.max()) ** power, semivariances, count) for power in (1, 2)]
    allowed = min(fit.deviance(fit.best_share) for fit in fits) + _DEVIANCE
    return min(fit.least_nugget(allowed) for fit in fits)


class _Variogram:
    """The model scale · (share + (1 - share) · growth), with the most likely scale for each share."""

    def __init__(self, growth: Array, semivariances: Array, count: int) -> None:
        self._growth = np.maximum(growth / growth.mean(), np.finfo(float).eps ** 2)
        self._unit = float(semivariances.mean())
        self._semivariances, self._count = semivariances / self._unit, count
        self.best_share = float(optimize.minimize_scalar(self.deviance, bounds=(0, 1)).x)

    def deviance(self, share: float) -> float:
        """Give -2 log likelihood, up to a constant."""
        shape = self._shape(share)
        return float(self._count * (np.log(np.mean(self._semivariances / shape)) + np.log(shape).mean()))

    def least_nugget(self, allowed: float) -> float:
        """Give the least nugget whose deviance is allowed, or infinity if there is none."""
        if self.deviance(0) <= allowed:
            return 0.0
        if self.deviance(self.best_share) > allowed:
            return np.inf
        share = optimize.brentq(lambda share: self.deviance(share) - allowed, 0, self.best_share)
        return float(share * self._unit * np.mean(self._semivariances / self._shape(share)))

    def _shape(self, share: float) -> Array:
        return np.asarray(share + (1 - share) * self._growth)
