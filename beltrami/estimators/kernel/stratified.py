"""A Laplacian with a heat time, which by default is longer where the sample is sparse."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, silenced
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import Laplacian, as_operator
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.strata import Strata, report_unresolved
from beltrami.estimators.targets import Targets


@dataclass(eq=False, repr=False)
class Stratified(Laplacian):
    """Takes each point's estimate from the estimator at t, 2t, 4t, ... that suits its stratum of density.

    A subclass gives the estimate at one heat time, and its ``fit`` ends with ``_stratify``.
    """

    @abstractmethod
    def _apply(self, values: Array, targets: Targets, power: int) -> Array:
        """Give a(z) Σ_n q_n G(z, x_n) (f(z) - f(x_n))^power at this estimator's own t."""

    @abstractmethod
    def _density(self) -> Array:
        """Estimate the weighted density λp at the samples, up to a factor."""

    @abstractmethod
    def _doubled(self) -> Self:
        """Fit an estimator with the same limit at twice the heat time."""

    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The estimate for values of shape (N,) or (N, m), at every sample or ``at`` some row numbers.

        ``at`` may also be new points, (k, D). The formula then needs f there too, as ``at_values``.
        """
        columns, targets, shape = self._question(values, at, at_values)
        if targets.values is None:
            raise InputError("the Laplacian at new points needs the function's values there: pass at_values=")
        if self._tree is None:
            result = self._apply(columns, targets, power=1)
        elif targets.rows is None:
            nearest = self._strata.nearest(self._tree, targets.points)
            report_unresolved(nearest.unresolved)
            result = self._by_step(columns, targets, nearest.steps, power=1)
            result[nearest.unresolved] = np.nan
        else:
            result = self._by_step(columns, targets, targets.take(self._steps), power=1)
            result[targets.take(self._unanswered)] = np.nan
        return np.negative(result, out=result)[:, shape]

    def operator(self) -> LinearOperator:
        """Give ``laplacian`` at the samples as an N × N operator, which has no NaN.

        The rows that are too sparse for a pointwise answer still serve to solve equations.
        """
        return as_operator(lambda columns: -self._at_samples(columns, power=1), len(self._cloud()))

    def spectrum(self, k: int) -> Spectrum:
        """Give the k lowest eigenvalues of minus the estimate, ascending, and their eigenvectors.

        It unpacks as ``values, vectors``. Points that were left out take no part, and their rows of the vectors
        are NaN. Modes that belong to the method and not to the manifold are marked in ``spurious``, with a warning.
        """
        points = self._cloud()
        operator = as_operator(
            lambda columns: -self._at_samples(self._padded(columns), power=1)[self._kept],
            int(self._kept.sum()),
        )
        return Spectrum.of(operator, points[self._kept], k).among(self._kept).reported()

    def _stratify(self, body: Body | None, values: ArrayLike | None, t: float) -> None:
        """Choose the strata's heat times on the body that ``t`` was chosen on, or on none if it was given."""
        size = len(self._cloud())
        self._tree = None if body is None else body.tree
        self._kept = np.ones(size, bool) if body is None else ~body.strays
        self._steps = np.zeros(size, np.int8)
        self._unanswered = np.zeros(size, bool)
        self._wider: list[Stratified] = []
        if body is None:
            return
        kept = np.flatnonzero(self._kept)

        def estimate(columns: Array, rows: Indices, step: int) -> Array:
            while len(self._wider) < step:
                with silenced():
                    self._wider.append(self._at_step(len(self._wider))._doubled())
            padded = self._padded(columns)
            return self._at_step(step)._apply(padded, Targets.resolve(self._cloud(), padded, kept[rows]), 1)

        # The cloud's own sweep ends at about the same t, on an even sphere.
        highest = max(0, math.floor(math.log2(_diameter(body.tree.points) ** 2 / (20 * t))))
        density = np.maximum(self._density()[kept], np.finfo(float).eps * self._density().max())
        self._strata = Strata.sweep(estimate, density, body, values, (0, highest))
        del self._wider[self._strata.steps.max() :]
        self._steps[kept] = self._strata.steps
        self._unanswered[kept] = self._strata.unresolved
        report_unresolved(self._unanswered)
        self._unanswered |= body.strays

    def _at_step(self, step: int) -> "Stratified":
        return self._wider[step - 1] if step else self

    def _padded(self, columns: Array) -> Array:
        """Give the points that were left out a value too, which has no weight."""
        if self._kept.all():
            return columns
        padded = np.repeat(columns[:1], len(self._kept), axis=0)
        padded[self._kept] = columns
        return padded

    def _at_samples(self, values: ArrayLike, power: int) -> Any:
        columns, targets, shape = self._question(values)
        return self._by_step(columns, targets, self._steps, power)[:, shape]

    def _by_step(self, values: Array, targets: Targets, steps: Any, power: int) -> Array:
        if not steps.any():
            return self._apply(values, targets, power)
        result = np.empty((len(targets), values.shape[1]))
        for step in np.unique(steps).tolist():
            result[steps == step] = self._at_step(step)._apply(values, targets[steps == step], power)
        return result


def _diameter(points: Array) -> float:
    """Give the greatest distance from the point that is farthest from the centroid, which is about the diameter."""
    end = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    return float(np.linalg.norm(points - end, axis=1).max())
