"""What a user requires of an estimator's errors, in the user's own units."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self, TypeAlias

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record
from beltrami.convergence.measure.quantity import Quantity, rms
from beltrami.convergence.quantities.direction import Direction

Amount: TypeAlias = float | str  # a number, or text that gives one with its unit, such as "3 deg" or "5%"

DEGREES = "°"
PERCENT = "%"
_DEGREES_IN = dict.fromkeys(["°", "º", "deg", "degree", "degrees"], 1.0)
_DEGREES_IN |= dict.fromkeys(["rad", "radian", "radians"], math.degrees(1))
_SHARE = 0.95  # that is required by default


class Statistic(StrEnum):
    SHARE = "share"
    RMS = "rms"
    LARGEST = "largest"


@dataclass(frozen=True)
class Requirement(Record):
    """A ``share`` of the errors is within the ``tolerance``, or their root mean square is, or the largest.

    The ``unit`` is "°" for an angle, "%" for a part of the truth's root mean square, and "" for the quantity's own.
    A point that has no answer has an infinite error.
    """

    statistic: Statistic
    tolerance: float
    unit: str
    share: float = 1.0

    @classmethod
    def of(
        cls,
        quantity: Quantity,
        within: Amount | None = None,
        share: Amount | None = None,
        rms: Amount | None = None,
        largest: Amount | None = None,
    ) -> Self:
        """Read the arguments of ``validate`` that state the requirement."""
        checks.at_most_one(within=within, rms=rms, largest=largest)
        if within is not None:
            fraction = _as_share(_SHARE if share is None else share)
            statistic = Statistic.SHARE if fraction < 1 else Statistic.LARGEST
            return cls(statistic, *_as_tolerance(within, "within", quantity), fraction)
        if share is not None:
            raise InputError("share= goes with within=, which says how near that share of the points must be")
        if rms is not None:
            return cls(Statistic.RMS, *_as_tolerance(rms, "rms", quantity))
        if largest is not None:
            return cls(Statistic.LARGEST, *_as_tolerance(largest, "largest", quantity))
        raise InputError("state a requirement: within= with share=, or rms=, or largest=")

    @classmethod
    def if_stated(cls, quantity: Quantity, *amounts: Amount | None) -> Self | None:
        """Read the arguments of ``of``, or give None if there are none."""
        return None if all(amount is None for amount in amounts) else cls.of(quantity, *amounts)

    def errors(self, misses: Array, size_of_truth: float) -> Array:
        """Convert a quantity's misses, which are NaN where there is no answer, to this unit."""
        errors = np.where(np.isnan(misses), np.inf, misses)
        if self.unit == PERCENT:
            return np.asarray(100 * errors / size_of_truth)
        return np.degrees(errors) if self.unit == DEGREES else errors

    def error(self, errors: Array) -> float:
        """Give the least tolerance with which these errors would meet the requirement."""
        if self.statistic is Statistic.RMS:
            return rms(errors)
        return float(np.quantile(errors, self.share, method="inverted_cdf"))

    @property
    def error_name(self) -> str:
        """The name of what ``error`` gives."""
        if self.statistic is Statistic.SHARE:
            return f"{100 * self.share:g}% quantile of the error"
        return "RMS error" if self.statistic is Statistic.RMS else "largest error"

    def in_words(self, error: float) -> str:
        """Write an error with its unit."""
        return f"{float(f'{error:.3g}'):g}{self.unit}" if math.isfinite(error) else "unbounded"

    def __str__(self) -> str:
        tolerance = f"{self.tolerance:.6g}{self.unit}"
        if self.statistic is Statistic.SHARE:
            return f"{100 * self.share:g}% of the points within {tolerance}"
        return f"{'an' if self.statistic is Statistic.RMS else 'a'} {self.error_name} of at most {tolerance}"


def percentage(share: float) -> str:
    """Write a share with as many decimals as tell it from all the points."""
    decimals = max(1, -math.floor(math.log10(1 - share)) - 1) if 0 < share < 1 else 0
    return f"{share:.{decimals}%}"


def unanswered_in_words(share: float) -> str:
    """Say how many points have no answer."""
    return f"{float(f'{100 * share:.2g}'):g}% of the points have no answer, and count as misses"


def _split(amount: Amount, name: str) -> tuple[float, str]:
    """Give the number and the unit."""
    if not isinstance(amount, str):
        return checks.positive(amount, name), ""
    found = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\d\s.,].*)?", amount.strip().lower())
    if not found:
        raise InputError(
            f"{name} must be a number with a decimal point and any unit, as in '2.5%'; got {amount!r:.80}"
        )
    return checks.positive(float(found[1]), name), found[2] or ""


def _as_share(amount: Amount) -> float:
    number, unit = _split(amount, "share")
    share = number / 100 if unit == PERCENT else number
    if share > 1 or unit not in ("", PERCENT):
        raise InputError(f"share is a fraction of the points, such as 0.95 or '95%'; got {amount!r}")
    return share


def _as_tolerance(amount: Amount, name: str, quantity: Quantity) -> tuple[float, str]:
    number, unit = _split(amount, name)
    subject = f"the error of the {quantity.title}"
    if isinstance(quantity, Direction):
        if unit not in _DEGREES_IN:
            raise InputError(
                f"{subject} is an angle, so give {name} as in '3 deg' or '0.05 rad'; got {amount!r}"
            )
        if number * _DEGREES_IN[unit] >= 90:
            raise InputError(
                f"{subject} is never above 90°, so every answer is within {amount!r}. Is the unit right?"
            )
        return number * _DEGREES_IN[unit], DEGREES
    if quantity.error_name and unit:
        raise InputError(
            f"{subject} is the {quantity.error_name}, so give {name} as a plain number; got {amount!r}"
        )
    if unit not in ("", PERCENT):
        raise InputError(
            f"{subject} is not given in {unit!r}. Give {name} as a percentage of the exact values, such as '5%', "
            "or as a plain number in the units of the points"
        )
    return number, unit
