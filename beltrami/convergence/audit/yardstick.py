"""What stands in for the truth on a real cloud, and an estimator's error by it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import silenced
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.quantity import Quantity, rms
from beltrami.convergence.measure.scoring import is_known

RELATIVE = "relative L2 error"
ABSOLUTE = "absolute L2 error, in units of the shape's size"
_GROSS = 6  # times the upper quartile. An error beyond it dwarfs the twin's own, and so is taken from the scan itself
_BLUNTEST = 1.25  # times the estimated error. With more doubt, that error is mostly the twin's own
_MOST = 0.95  # of the points
_ROUNDING = 1e-6  # an error that is zero for every purpose
_ALIKE = 1.5  # the most by which the scan's typical error may exceed the twin's without a remark
# Signs are to blame when, with the better one at each point, this share of the error is left.
_SIGNS_EXPLAIN = 0.5


class Method(StrEnum):
    TWIN = "twin"
    REFERENCE = "reference"
    NONE = "none"


class NoEstimate(Exception):
    """The cloud allows no reliable estimate. The message says why."""


class MostlyUnanswered(NoEstimate):
    """The estimator has no answer at most points. The ``errors`` are those of a ``Measured``."""

    def __init__(self, errors: Array) -> None:
        super().__init__("the estimator has no answer at most points")
        self.errors = errors


class Measured(NamedTuple):
    errors: Array  # at each point; NaN where it is not judged, or the estimator has no answer
    notes: list[str]
    model: Any  # the estimator, fitted to the scan, if it is an object
    is_resolved: (
        bool  # or else the yardstick's own error is the larger, and the errors only bound the true ones
    )


@dataclass(frozen=True, eq=False)
class Yardstick:
    """The ``truth`` holds at the ``judged`` points, nearly for the ``scan`` and exactly for its ``twin``.

    A signed curvature may refer to either side of each of the ``pieces``, unless that is None.
    """

    method: Method
    quantity: Quantity
    dim: int
    scan: Inputs
    truth: Array
    judged: Mask
    unit: float  # that errors are divided by
    error_name: str
    twin: Inputs | None = None
    second: Array | None = (
        None  # the truth by the twin's own twin. An answer is held to the nearer of the two
    )
    has_own_values: bool = False  # they are the user's, and an estimator may tune itself to them
    pieces: Indices | None = None

    def measure(self, adapter: Adapter) -> Measured:
        """Run an estimator on the scan and on the twin, and join what the two show."""
        notes: list[str] = []
        direct, model = self._misses(adapter, self.scan, notes)
        errors = (
            direct if self.twin is None else _joined(direct, self._misses(adapter, self.twin, [])[0], notes)
        )
        if np.mean(np.isnan(errors[self.judged])) > 0.5:
            raise MostlyUnanswered(errors)
        is_resolved = self.doubt <= _BLUNTEST * rms(errors[np.isfinite(errors)]) + _ROUNDING
        return Measured(errors, notes, model, is_resolved)

    @cached_property
    def doubt(self) -> float:
        """The yardstick's own error, without the few points at which the two twins are far apart."""
        if self.second is None:
            return 0.0
        gaps = self.quantity.misses(self.second[self.judged], self.truth[self.judged]) / self.unit
        return rms(np.minimum(gaps, np.quantile(gaps, _MOST)))

    def _nearer(self, answer: Array, rows: Indices) -> Array:
        truths = [self.truth] if self.second is None else [self.truth, self.second]
        return np.asarray(np.min([self.quantity.misses(answer, truth[rows]) for truth in truths], axis=0))

    def _misses(self, adapter: Adapter, inputs: Inputs, notes: list[str]) -> tuple[Array, Any]:
        tuning = inputs["values"].squeeze() if self.has_own_values else None
        with silenced():
            answer, fit = adapter.run(inputs, self.dim, tuning=tuning)
        rows = np.flatnonzero(self.judged & is_known(answer))
        misses = np.full(len(answer), np.nan)
        if len(rows):
            misses[rows] = self._on_the_better_side(answer[rows], rows, notes) / self.unit
        return misses, fit.model

    def _on_the_better_side(self, answer: Array, rows: Indices, notes: list[str]) -> Array:
        misses = self._nearer(answer, rows)
        turned = self.quantity.seen_from_behind(answer, self.dim)
        if turned is None:
            return misses
        others = self._nearer(turned, rows)
        if self.pieces is not None:
            is_turned = np.bincount(self.pieces[rows], others**2 - misses**2) < 0
            misses, others = np.where(is_turned[self.pieces[rows]], [others, misses], [misses, others])
        if (left := rms(np.minimum(misses, others))) < _SIGNS_EXPLAIN * rms(misses):
            notes.append(
                f"but for each point's sign, the error would be {left / self.unit:.2g}. If the estimator orients "
                "its normals well, pass normals= to say which side is the outer one"
            )
        return misses


def _joined(direct: Array, on_twin: Array, notes: list[str]) -> Array:
    """Give errors that lie where those on the scan do, and have the size of those on the twin.

    The twin was fitted to the scan's noise, so an estimator on the scan agrees with it too well. Only gross
    errors, which are few and would differ by chance between the two, are kept as they are.
    """
    on_twin = np.where(np.isnan(on_twin), direct, on_twin)
    if np.isnan(direct).all():
        return direct
    is_typical = np.maximum(direct, on_twin) <= _GROSS * np.nanquantile(on_twin, 0.75)
    if not on_twin[is_typical].any():
        return direct
    ratio = rms(direct[is_typical]) / rms(on_twin[is_typical])
    if ratio > _ALIKE and np.sum(direct[is_typical] ** 2) > np.nansum(direct**2) / 2:
        notes.append(
            f"it does {ratio:.1f} times worse on the scan than on the twin, and that is the error given. The scan's "
            "noise is correlated, or it has detail near its spacing, for which the error is overstated"
        )
    return np.where(is_typical, np.sqrt(direct**2 + max(1 - ratio**2, 0) * on_twin**2), direct)
