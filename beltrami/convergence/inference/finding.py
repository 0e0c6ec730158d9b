"""The verdict on one case, and how the cases of a claim add up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from beltrami._core.saving.records import Record, optional


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"

    @classmethod
    def of_all(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """One counterexample refutes. To be confirmed, every case must be, and there must be one."""
        seen = set(verdicts)
        if cls.REFUTED in seen:
            return cls.REFUTED
        return cls.CONFIRMED if seen == {cls.CONFIRMED} else cls.INCONCLUSIVE

    @classmethod
    def of_any(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """One reading that holds confirms. To be refuted, every reading must be, and there must be one."""
        seen = set(verdicts)
        if cls.CONFIRMED in seen:
            return cls.CONFIRMED
        return cls.REFUTED if seen == {cls.REFUTED} else cls.INCONCLUSIVE


class Role(StrEnum):
    CASE = "case"
    PROOF = "proof"  # a step of a proof, checked exactly
    CONTROL = "control"  # wrong on purpose, and confirmed if the rule refuted it
    ASIDE = "aside"  # shown for comparison, with no say in the verdict


class Fault(StrEnum):
    """What may be wrong in a statement. A finding that confirms says how small a fault it would have noticed."""

    VALUE = "value"
    RATE = "rate"
    BOUND = "bound"  # an inequality, or a tolerance that the statement itself gives

    @property
    def key(self) -> str:
        """The name of that size among a finding's numbers. It is relative, or absolute if the statement says 0."""
        return f"notices_{self}"


@dataclass(frozen=True)
class Finding(Record):
    """The verdict on one case. ``measured`` and ``required`` say in words what ``numbers`` holds."""

    case: str
    verdict: Verdict
    measured: str
    required: str
    reason: str = ""
    numbers: dict[str, float] = field(default_factory=dict)
    role: Role = optional(Role.CASE)
    reading: str = optional("")  # empty where the case bears on every reading of the statement

    @property
    def words(self) -> str:
        """What was measured, and the reason for the verdict if it has one."""
        return "; ".join(filter(None, [self.measured, self.reason]))


def verdicts_by_reading(findings: Sequence[Finding]) -> dict[str, Verdict]:
    """Give each reading the verdict of its own cases."""
    counted = [finding for finding in findings if finding.reading and finding.role is not Role.ASIDE]
    names = dict.fromkeys(finding.reading for finding in counted)
    return {name: Verdict.of_all(case.verdict for case in counted if case.reading == name) for name in names}


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    """Decide a claim: all its common cases must hold, and one of its readings if it has any."""
    verdicts = [case.verdict for case in findings if not case.reading and case.role is not Role.ASIDE]
    if readings := verdicts_by_reading(findings):
        verdicts.append(Verdict.of_any(readings.values()))
    return Verdict.of_all(verdicts)
