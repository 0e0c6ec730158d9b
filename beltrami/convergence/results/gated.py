"""What results that gate a release share: their outcome, and how one is held against a baseline."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.intervals import is_at_most

BASELINE = "baseline"  # the key in a result's settings that names what it was held against
_SLACK = 1.1  # by which an error may exceed its baseline's, on the same clouds
_ROUNDING = 1e-12  # and by which it may where both are next to zero


class Gated(Record):
    """The base of a check and a validation. Each has these fields, and ``passed`` and ``worse``."""

    estimator: str
    verdict: Verdict
    diagnosis: str
    settings: dict[str, Any]

    @classmethod
    @abstractmethod
    def load(cls, path: str | Path) -> Self:
        """Read what ``save`` wrote."""

    @abstractmethod
    def regressions(self, baseline: Self | str | Path) -> list[str]:
        """Say where this result falls below an earlier one on the same clouds."""

    @classmethod
    def of(cls, baseline: Self | str | Path) -> Self:
        """Give a result as it is, or from its file."""
        if isinstance(baseline, str | Path):
            return cls.load(baseline)
        if not isinstance(baseline, cls):
            raise InputError(f"a baseline is a {cls.__name__} or its file; got {type(baseline).__name__}")
        return baseline

    @property
    def outcome(self) -> str:
        """The verdict as a gate says it: PASSED, FAILED or INCONCLUSIVE."""
        return outcome_of(self.verdict)

    def require_same(self, **settings: object) -> None:
        """Refuse to serve as the baseline of a run that has other settings."""
        for name, value in settings.items():
            if getattr(self, name) != value:
                kind = type(self).__name__.lower()
                raise InputError(f"the baseline has {name} {getattr(self, name)}, and this {kind} {value}")

    def held_against(self, baseline: Self | str | Path) -> Self:
        """Give this result as a failure if it falls below the baseline, and otherwise as it is."""
        name = baseline.estimator if isinstance(baseline, Gated) else str(baseline)
        changes: dict[str, Any] = {"settings": self.settings | {BASELINE: name}}
        if worse := self.regressions(baseline):
            diagnosis = f"Worse than its baseline: {'; '.join(worse)}. {self.diagnosis}"
            changes |= {"passed": False, "verdict": Verdict.REFUTED, "worse": worse, "diagnosis": diagnosis}
        return replace(self, **changes)  # type: ignore[type-var]


def outcome_of(verdict: Verdict) -> str:
    """Give a verdict as a gate says it."""
    return {Verdict.CONFIRMED: "PASSED", Verdict.REFUTED: "FAILED"}.get(verdict, "INCONCLUSIVE")


def rise(old: ArrayLike, new: ArrayLike, rounding: float = _ROUNDING) -> str:
    """Say how an error has grown over the clouds that both runs drew, or give "" if it has hardly done so."""
    before, after = np.mean(list(zip(np.ravel(old), np.ravel(new), strict=False)), axis=0)
    return "" if is_at_most(after, _SLACK * before + rounding) else f"rose from {before:.3g} to {after:.3g}"
