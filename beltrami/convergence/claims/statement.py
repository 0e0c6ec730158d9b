"""What a claim says, and what became of it. Both are saved in results.json."""

import re
from dataclasses import dataclass
from enum import StrEnum

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record, optional
from beltrami.convergence.inference.finding import Finding, Role, Verdict, verdicts_by_reading
from beltrami.plotting.panel import Panel


class ClaimStatus(StrEnum):
    MEASURED = "measured"
    ERROR = "error"
    SKIPPED = "skipped"


class Origin(StrEnum):
    """Whose statement a claim is. Only a paper's own can count for or against that paper."""

    PAPER = "paper"
    OURS = "ours"


class Subject(StrEnum):
    """What a claim's measurement puts to the test."""

    MATHEMATICS = "mathematics"  # computed apart from the shipped estimators and solvers
    CODE = "code"  # the shipped code, against mathematics that is not in doubt
    BOTH = "both"  # the mathematics, by running the shipped code


class Severity(StrEnum):
    """What it means for its paper that a statement is refuted."""

    RESULT = "result"  # a main statement must change
    GAP = "gap"  # a step fails, and the result stands
    MISPRINT = "misprint"


class Basis(StrEnum):
    """What a verdict rests on."""

    PROVED = "proved"
    MEASURED = "measured"


class Reproduction(StrEnum):
    """The verdict on an experiment. Running it again with our own choices can neither confirm nor refute it."""

    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"


@dataclass(frozen=True, kw_only=True)
class Statement(Record):
    id: str
    statement: str
    rule: str
    source: str = ""
    formula: str = ""  # in the part of LaTeX that Matplotlib's mathtext reads
    group: str = "own"
    expected: Verdict | Reproduction | None = None  # no rule reads this
    title: str = optional("")  # a noun phrase
    origin: Origin | None = optional(None)
    tests: Subject | None = optional(None)
    assumptions: str = optional("")  # the source's, and how the cases meet them
    amends: str = optional("")  # the id of the printed claim that this one repairs or makes precise
    argument: str = optional("")  # of its proof: what the machine checks, and what is assumed
    severity: Severity | None = optional(None)  # if it is refuted
    experiment: bool = optional(False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", self.id):  # it names files and anchors
            raise InputError(f"a claim's id is lower-case letters, digits, - and _; got {self.id!r}")
        verdicts = [*Reproduction, Verdict.INCONCLUSIVE] if self.experiment else list(Verdict)
        for name, word, members in (
            ("expected", "verdict", verdicts),
            ("origin", "origin", list(Origin)),
            ("tests", "subject", list(Subject)),
            ("severity", "severity", list(Severity)),
        ):
            if (given := getattr(self, name)) is not None:
                by_name = {str(member): member for member in members}
                object.__setattr__(self, name, by_name[checks.choice(given, word, list(by_name))])


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome(Statement):
    """A claim once it has been run. After an error, ``findings`` holds the cases that came before it."""

    verdict: Verdict | Reproduction
    status: ClaimStatus
    message: str
    findings: list[Finding]
    panels: list[Panel]
    seconds: float
    evidence: Basis | None = optional(None)
    notices: dict[str, float] = optional(
        {}
    )  # the smallest fault of each kind that all its cases would have noticed
    gist: str = optional("")

    @property
    def label(self) -> str:
        return self.verdict if self.status is ClaimStatus.MEASURED else self.status

    @property
    def exit_status(self) -> int:
        """0 as expected, 1 an error or a contradiction, 3 inconclusive where an answer was expected."""
        if self.status is ClaimStatus.ERROR:
            return 1
        if self.status is ClaimStatus.SKIPPED or self.expected in (None, self.verdict):
            return 0
        return 3 if self.verdict is Verdict.INCONCLUSIVE else 1

    @property
    def readings(self) -> dict[str, Verdict]:
        """The verdict on each reading, where the statement has several."""
        return verdicts_by_reading(self.findings)

    @property
    def summary(self) -> str:
        """The case that decided the verdict, or else the first."""
        if self.message:
            return self.message
        verdict = next((own for own, word in AS_EXPERIMENT.items() if word is self.verdict), self.verdict)
        deciding = [
            finding
            for finding in self.findings
            if finding.role is not Role.ASIDE
            and finding.verdict is verdict
            and self.readings.get(finding.reading, verdict) is verdict
        ]
        case = (deciding or self.findings)[0]
        name = f"{case.reading}: {case.case}" if case.reading else case.case
        return f"{name}: {case.reason or f'{case.measured} (required: {case.required})'}"

    def __repr__(self) -> str:
        return f"Outcome({self.id}: {self.label}; {self.summary})"


AS_EXPERIMENT = {Verdict.CONFIRMED: Reproduction.REPRODUCED, Verdict.REFUTED: Reproduction.NOT_REPRODUCED}
