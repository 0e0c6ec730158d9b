"""Least squares on the labelled points, plus a quadratic penalty on all of them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse
from scipy.sparse import csgraph

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask, thinned
from beltrami._core.errors import InputError, warn
from beltrami._core.factorizations.cholesky import SparseCholesky
from beltrami._core.machine import cost
from beltrami._core.machine.threads import serial_blas
from beltrami._core.saving.records import Record

_WEIGHTS = range(-3, 5)  # powers of ten, over the penalty's typical diagonal, that are always tried
_MOST_WEIGHT = 9  # the power that the search goes on to while the error falls; rounding spoils a higher one
_FALLING = 0.9  # an error this much below the one before is still falling
_USELESS = 0.9  # of the labels' deviation: their plain mean predicts about as well
_EXACT = 1e-4  # of the labels' deviation: an error below it is rounding, whichever way it moves
_SHIFT = 1e-15  # at the rounding level. It turns a free direction into a huge response, which can be seen
_UNEVEN = 1e8  # a diagonal this many times the typical one takes half the digits of a solution


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Record):
    values: Array
    weight: float
    leave_one_out: float  # the root mean square error at a label that was left out

    def __repr__(self) -> str:
        return f"Regression(weight {self.weight:.3g}, leave-one-out error {self.leave_one_out:.3g})"


def regress(
    penalty: sparse.sparray, spread: sparse.sparray, labels: ArrayLike, weight: float | None
) -> Regression:
    """Fit the labels. ``penalty`` is over the distinct points, and ``spread`` copies their values to all points.

    A point whose row of ``spread`` is empty is left out: its label is ignored, and its value is NaN.
    """
    given = checks.as_real(labels, "labels")
    y, known = checks.as_labels(given, spread.shape[0])
    inside = spread.sum(axis=1) > 0
    y = y[inside[known]]
    known = np.arange(len(inside))[known][inside[known]]
    components = spread @ csgraph.connected_components(penalty, directed=False)[1]
    if (unreached := inside & ~np.isin(components, components[known])).any():
        raise InputError(
            f"no label reaches {checks.name_rows(unreached)}: label one of them, or use more neighbours"
        )
    problem = _Problem(penalty, spread[known], y, SparseCholesky(penalty))
    seconds = problem.cholesky.fronts.multiplications / cost.MULTIPLICATIONS_A_SECOND
    task = f"regression on {len(inside):,} points"
    cost.foretell(task, seconds * (len(_WEIGHTS) if weight is None else 1), "A given weight= takes one solve")
    with serial_blas():
        best = problem.search() if weight is None else problem.solve(checks.positive(weight, "weight"))
    if best is None:
        raise InputError(_undetermined(spread @ penalty.diagonal() > _UNEVEN * np.median(penalty.diagonal())))
    values = np.where(inside[:, None], spread @ best.values, np.nan)
    return replace(best, values=values.reshape(given.shape))


@dataclass(frozen=True)
class _Problem:
    """On the distinct points. ``observe`` picks those that have the ``labels``."""

    penalty: sparse.sparray
    observe: sparse.sparray
    labels: Array
    cholesky: SparseCholesky

    def solve(self, weight: float) -> Regression | None:
        """Give the fit at one weight, or None if it is not determined."""
        observe = self.observe
        system = sparse.csr_array(observe.T @ observe + weight * self.penalty)
        try:
            solve = self.cholesky.factor(system, _SHIFT)
        except np.linalg.LinAlgError:
            return None
        probe = np.random.default_rng(0).standard_normal(system.shape[0])
        response = np.linalg.norm(solve(system.diagonal() * probe))
        if not response < 1e12 * np.linalg.norm(probe) / np.sqrt(len(probe)):
            return None
        mean = self.labels.mean(axis=0)
        values = np.column_stack([solve(column) for column in (observe.T @ (self.labels - mean)).T]) + mean
        left_out = np.unique(thinned(np.arange(len(self.labels)), 100))
        leverage = np.array([solve.inverse_diagonal(row) for row in observe[left_out].indices])
        with np.errstate(over="ignore"):
            misses = (self.labels - observe @ values)[left_out] / np.maximum(1 - leverage, 1e-300)[:, None]
        return Regression(values, float(weight), _root_mean_square(misses))

    def search(self) -> Regression | None:
        """Give the fit with the least leave-one-out error, and warn if that is no good or still falling."""
        typical = np.median(self.penalty.diagonal())
        deviation = _root_mean_square(self.labels - self.labels.mean(axis=0))
        weights = [10.0**power / typical for power in _WEIGHTS]
        fits = [fit for weight in weights if (fit := self.solve(weight))]
        if not fits:
            return None

        def falling() -> bool:
            before = min((fit.leave_one_out for fit in fits[:-1]), default=0)
            return _EXACT * deviation < fits[-1].leave_one_out < _FALLING * before

        for power in range(_WEIGHTS.stop, _MOST_WEIGHT + 1):
            if not falling() or not (fit := self.solve(10.0**power / typical)):
                break
            fits.append(fit)
        best = min(fits, key=lambda fit: fit.leave_one_out)
        if deviation > 1e-12 * np.abs(self.labels).max() and best.leave_one_out > _USELESS * deviation:
            warn(
                f"the sweep found no good weight: a label that is left out is missed by {best.leave_one_out:.3g}, "
                f"and the labels themselves vary by only {deviation:.3g}. They are too few or too noisy: "
                "label more points"
            )
        elif deviation > 0 and falling():
            warn(
                f"the sweep ended at the largest weight that rounding allows, {best.weight:.3g}, with the error "
                "still falling. More neighbours smooth more at the same weight"
            )
        return best


def _root_mean_square(numbers: Array) -> float:
    """Take the root mean square through BLAS, which scales as it sums, so that labels may have any units."""
    return float(linalg.norm(numbers.ravel(), check_finite=False) / np.sqrt(numbers.size))


def _undetermined(crowded: Mask) -> str:
    if crowded.any():
        return (
            f"rounding hides the solution, since {checks.name_rows(crowded)} lie far closer together than the "
            "other points. Thin that cluster, or use more neighbours than it has points"
        )
    return (
        "the labels do not determine the function: some function that the regulariser leaves free "
        "vanishes at all of them. Label more points, not on one line, or lower the degree"
    )
