"""An estimator under repairs, and the measures of its error by which a repair is judged."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import POINTWISE
from beltrami.convergence.inference.trend import USEFUL
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fields import projection
from beltrami.convergence.measure.loop import curves
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric, Trial, lengths, rms
from beltrami.convergence.measure.scoring import where_known

FITTING, JUDGING = 0, 1  # the numbers of the clouds on which a repair is fitted, and on which it is judged
_APART = 8  # the ratio of the two sizes that are examined, if the ladder is that long


class Errors(NamedTuple):
    """The signed errors on one cloud, with a row for each point."""

    trial: Trial
    signed: Array
    modes: Array  # the smooth ones at those points


ErrorsOf: TypeAlias = Callable[[Case, int, int], Errors]  # of a case, at a size, on the cloud of a number


class Symptom(StrEnum):
    """The ways in which an error fails to go, in the order in which they are looked into."""

    ERROR = "error"
    BIAS = "bias in the limit"
    LARGEST = "largest error"


@dataclass(frozen=True, eq=False)
class Repaired:
    """An estimator on each case, with repairs of its input in the probes, and of its answer and errors after them."""

    probes: Mapping[Case, EstimatorProbe]
    run: Callable[[EstimatorProbe, int, int], tuple[Trial, Array]]  # remembers each cloud
    of_answer: tuple[Callable[[Trial], Array], ...] = ()
    of_errors: tuple[Callable[[Errors], Array], ...] = ()

    @classmethod
    def of(cls, probes: Mapping[Case, EstimatorProbe]) -> Self:
        """Start with no repair."""

        @functools.cache
        def run(probe: EstimatorProbe, size: int, number: int) -> tuple[Trial, Array]:
            trial = where_known(probe.trial(size, number)[0])
            return trial, probe.field.basis(trial.sample)

        return cls(probes, run)

    def then(self, undo: Callable[[Trial], Array]) -> Self:
        """Add a repair of the answer."""
        return replace(self, of_answer=(*self.of_answer, undo))

    def errors(self, case: Case, size: int, number: int) -> Errors:
        """Give the errors that the repairs leave on one cloud."""
        probe = self.probes[case]
        trial, modes = self.run(probe, size, number)
        for undo in self.of_answer:
            with np.errstate(all="ignore"):
                trial = trial._replace(answer=np.clip(np.nan_to_num(undo(trial)), -1e50, 1e50))
        errors = Errors(
            trial, probe.scoring.deviations(probe.adapter.quantity, trial, probe.is_absolute)[1], modes
        )
        for step in self.of_errors:
            errors = errors._replace(signed=step(errors))
        return errors


class Examination:
    """Measures the symptoms on two sizes of each case."""

    def __init__(self, evidence: Evidence, cases: list[Case]) -> None:
        self.evidence = evidence
        self._biases = {case: bias for case in cases if (bias := POINTWISE.bias(evidence, case))}
        self.cases = list(self._biases)

    def sizes(self, case: Case) -> tuple[int, int]:
        """Give a smaller size at which the case was measured, and the largest."""
        sizes = list(self.evidence.answered(case))
        return max((size for size in sizes if size * _APART <= sizes[-1]), default=sizes[0]), sizes[-1]

    def leading_symptom(self, case: Case) -> Symptom:
        """Give the symptom that all of the check's clouds point to: the error if it stays, and otherwise the bias."""
        error = curves(self.evidence.usable(case))[Metric.ERROR]
        return Symptom.BIAS if error.slope().value < USEFUL else Symptom.ERROR

    def size_of(self, symptom: Symptom, errors: ErrorsOf, case: Case, step: int = -1) -> float:
        """Measure a symptom on the clouds that judge. Step 0 is the smaller size."""
        if symptom is Symptom.BIAS:
            # What two clouds share is free of their noise. A quarter of that noise allows for its chance error.
            first, second = (self._limit(errors, case, number) for number in (FITTING, JUDGING))
            return math.sqrt(max(float(first @ second), 0) + np.sum((first - second) ** 2) / 8)
        misses = lengths(errors(case, self.sizes(case)[step], JUDGING).signed)
        return rms(misses) if symptom is Symptom.ERROR else float(misses.max())

    def shows(
        self, symptom: Symptom, errors: ErrorsOf, case: Case, least: float, slope: float = USEFUL
    ) -> bool:
        """Tell whether a symptom is above ``least``, and neither falls with this slope nor is mere chance."""
        size = self.size_of(symptom, errors, case)
        if symptom is Symptom.BIAS:
            shared = self._limit(errors, case, FITTING) @ self._limit(errors, case, JUDGING)
            return bool(shared > max(least**2, 0.75 * size**2))
        small, large = self.sizes(case)
        return size > max(least, self.size_of(symptom, errors, case, 0) * (large / small) ** slope)

    def is_noise(self, errors: ErrorsOf, case: Case) -> bool:
        """Tell whether two clouds share under half of the error's square, at whatever frequency."""
        field = self.evidence.probes[case].field
        both = [errors(case, self.sizes(case)[1], number) for number in (FITTING, JUDGING)]
        first, second = (np.concatenate(field.split(each.trial.sample, each.signed)) for each in both)
        return bool(first @ second < np.linalg.norm(first) * np.linalg.norm(second) / 2)

    def residuals(self, symptom: Symptom, errors: ErrorsOf, case: Case) -> Array:
        """Give what the amounts of a repair are fitted to. It is smooth, so that noise cannot be fitted away."""
        if symptom is Symptom.BIAS:
            return self._limit(errors, case, FITTING)
        return np.concatenate([self._smooth(errors(case, size, FITTING), case) for size in self.sizes(case)])

    def _limit(self, errors: ErrorsOf, case: Case, number: int) -> Array:
        """Extrapolate the smooth part of the error from two clouds, by the exponent that the check found."""
        small, large = self.sizes(case)
        before, last = (self._smooth(errors(case, size, number), case) for size in (small, large))
        if not self._biases[case].moves:
            return last
        exponent = self._biases[case].extrapolations[0].exponent
        return np.asarray(last + (last - before) / max(math.pow(large / small, exponent) - 1, 1 / 2))

    def _smooth(self, errors: Errors, case: Case) -> Array:
        """Give the error's lowest modes, or all the smooth ones if the bias lies in finer parts too."""
        coarse = self.evidence.probes[case].field.coarse if self._biases[case].is_coarse else None
        return projection(errors.modes[:, :coarse], errors.signed).ravel()
