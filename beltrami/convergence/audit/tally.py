"""The errors on a real scan, counted against a requirement."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.convergence.audit.preparation import usable_rows
from beltrami.convergence.audit.yardstick import ABSOLUTE, Yardstick
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import is_at_most
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.results.requirement import (
    PERCENT,
    Requirement,
    Statistic,
    percentage,
    unanswered_in_words,
)
from beltrami.estimators.survey import Survey


@dataclass(frozen=True, eq=False)
class Tally:
    """The ``misses`` at the judged points, in the quantity's own units. They are NaN where there is no answer."""

    quantity: Quantity
    misses: Array
    size_of_truth: float  # zero where the truth vanishes
    unjudged: int  # further points of the surface, at which the stand-in for the truth cannot be trusted
    doubt: float  # the stand-in's own error if that is larger than the estimator's, and otherwise zero

    @classmethod
    def of(cls, survey: Survey, yardstick: Yardstick, errors: Array, is_resolved: bool = True) -> Self:
        """Take the errors that a yardstick measured."""
        return cls(
            yardstick.quantity,
            yardstick.unit * errors[yardstick.judged],
            0 if yardstick.error_name == ABSOLUTE else yardstick.unit,
            int(np.sum(usable_rows(survey) & ~yardstick.judged)),
            0 if is_resolved else yardstick.unit * yardstick.doubt,
        )

    @property
    def unanswered(self) -> float:
        """The share of the judged points at which the estimator has no answer."""
        return float(np.isnan(self.misses).mean())

    def share(self, requirement: Requirement) -> float:
        """Give the share of the judged points that is within the tolerance."""
        return float(np.mean(self._errors(requirement) <= requirement.tolerance))

    def error(self, requirement: Requirement) -> float:
        """Give the least tolerance with which the judged points would meet the requirement."""
        return requirement.error(self._errors(requirement))

    def finding(self, requirement: Requirement) -> Finding:
        """Judge the requirement with the stand-in's doubt for and against the estimator.

        A share must also hold if every point that was not judged is a miss, and fails only if it would with none.
        """
        padding = self.unjudged if requirement.statistic is Statistic.SHARE else 0
        best = np.append(self._errors(requirement, -self.doubt), np.zeros(padding))
        worst = np.append(self._errors(requirement, self.doubt), np.full(padding, np.inf))
        words = self._in_words(requirement)
        if is_at_most(requirement.error(worst), requirement.tolerance):
            return Finding("", Verdict.CONFIRMED, words, str(requirement))
        if not is_at_most(requirement.error(best), requirement.tolerance):
            return Finding("", Verdict.REFUTED, words, str(requirement))
        reason = f"the verdict depends on {padding:,} points that could not be judged"
        if self.doubt:
            reason = "the twin of the scan is not accurate enough to decide"
        return Finding("", Verdict.INCONCLUSIVE, words, str(requirement), reason)

    def _errors(self, requirement: Requirement, shift: float = 0) -> Array:
        if requirement.unit == PERCENT and not self.size_of_truth:
            raise InputError(
                f"the {self.quantity.title} is zero on this scan, so give the tolerance as a plain number"
            )
        return requirement.errors(np.maximum(self.misses + shift, 0), self.size_of_truth)

    def _in_words(self, requirement: Requirement) -> str:
        words = f"the estimated {requirement.error_name} is {requirement.in_words(self.error(requirement))}"
        if requirement.statistic is Statistic.SHARE:
            tolerance = requirement.in_words(requirement.tolerance)
            words = f"an estimated {percentage(self.share(requirement))} of the points are within {tolerance}"
        return words + (f"; {unanswered_in_words(self.unanswered)}" if self.unanswered else "")
