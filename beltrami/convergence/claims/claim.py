"""A claim: a statement, the rule that decides it, and the measurement that the rule is applied to."""

import functools
import re
import time
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias, TypeVar

import numpy as np

from beltrami._core import checks, saved
from beltrami._core.errors import InputError, MissingExtraError
from beltrami._core.records import Record, optional
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Role, Verdict, verdict_of, verdicts_by_reading
from beltrami.convergence.measure import loop, seeds
from beltrami.convergence.measure.loop import FunctionProbe, curves
from beltrami.plotting.panel import Panel

T = TypeVar("T")
Evidence: TypeAlias = Iterable[Finding | Panel]


@dataclass(frozen=True, eq=False)
class Run:
    """What a measurement is given. Its randomness depends on the seed and a name that it chooses, and so not
    on which other claims are run."""

    seed: int = 0
    full: bool = False
    _results: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])

    def replicate(
        self,
        name: str,
        measure: Callable[[Any, np.random.Generator], Mapping[str, float]],
        sizes: Sequence[Any],
        replicates: int | Sequence[int],
    ) -> dict[str, Curve]:
        """A curve over the sizes for each number that ``measure(size, rng)`` names.

        Unless all are whole numbers, they are taken for bandwidths, and fall along the curve.
        """
        seed = seeds.root_seed(self.rng(name))
        if all(checks.positive(size, "a size").is_integer() for size in sizes):
            return curves(
                loop.measure({name: FunctionProbe(measure, seed)}, seeds.plan(sizes, replicates))[name]
            )
        # A width's bits stand for it in the plan, and so seed its cells. They ascend as the widths do.
        widths = {int(np.float64(width).view(np.uint64)): float(width) for width in sizes}
        if len(widths) < len(sizes):
            raise InputError(f"the widths must differ from each other; got {list(sizes)}")
        probe = FunctionProbe(lambda bits, rng: measure(widths[bits], rng), seed)
        cells = loop.measure({name: probe}, seeds.plan(list(widths), replicates))[name]
        return {
            key: curve[::-1]
            for key, curve in curves(cell._replace(size=widths[cell.size]) for cell in cells).items()
        }

    def ladder(self, first: int, steps: int, factor: int = 4) -> list[int]:
        """Sizes in geometric progression, with one step more in a full run."""
        return [first * factor**step for step in range(steps + self.full)]

    def shared(self, measurement: Callable[..., T], *arguments: Any) -> T:
        """``measurement(run, *arguments)``, made once however many claims ask for it."""
        key = (measurement, *arguments)
        if key not in self._results:
            self._results[key] = measurement(self, *arguments)
        result: T = self._results[key]
        return result


class ClaimStatus(StrEnum):
    MEASURED = "measured"
    ERROR = "error"
    SKIPPED = "skipped"


class Origin(StrEnum):
    """Whose statement a claim is. Only a paper's own can count for or against that paper."""

    PAPER = "paper"
    OURS = "ours"


class Subject(StrEnum):
    """What a claim puts to the test."""

    MATHEMATICS = "mathematics"  # computed apart from the shipped estimators and solvers
    CODE = "code"  # the shipped code, against mathematics that is not in doubt
    BOTH = "both"  # the mathematics, by running the shipped code


@dataclass(frozen=True, kw_only=True)
class Statement(Record):
    id: str
    statement: str
    rule: str
    source: str = ""
    formula: str = ""  # in the part of LaTeX that Matplotlib's mathtext reads
    group: str = "own"
    expected: Verdict | None = None  # no rule reads this
    title: str = optional("")  # a noun phrase, which the report's summary puts in its sentences
    origin: Origin | None = optional(None)
    tests: Subject | None = optional(None)
    assumptions: str = optional("")  # the source's, and how the cases meet them
    amends: str = optional("")  # the id of the printed claim that this one repairs or makes precise

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", self.id):  # it names files and anchors
            raise InputError(f"a claim's id is lower-case letters, digits, - and _; got {self.id!r}")
        for name, word, kind in (
            ("expected", "verdict", Verdict),
            ("origin", "origin", Origin),
            ("tests", "subject", Subject),
        ):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, kind(checks.choice(given, word, list(kind))))


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome(Statement):
    """A claim once it has been run. After an error, ``findings`` holds the cases that came before it."""

    verdict: Verdict
    status: ClaimStatus
    message: str
    findings: list[Finding]
    panels: list[Panel]
    seconds: float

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
        deciding = [
            finding
            for finding in self.findings
            if finding.role is not Role.ASIDE
            and finding.verdict is self.verdict
            and self.readings.get(finding.reading, self.verdict) is self.verdict
        ]
        case = (deciding or self.findings)[0]
        name = f"{case.reading}: {case.case}" if case.reading else case.case
        return f"{name}: {case.reason or f'{case.measured} (required: {case.required})'}"

    def __repr__(self) -> str:
        return f"Outcome({self.id}: {self.label}; {self.summary})"


@dataclass(frozen=True, kw_only=True)
class Claim(Statement):
    measure: Callable[[Run], Evidence]
    slow: bool = False  # runs only when it is named, or in a full run
    long: bool = False  # takes about a minute, and so is started first

    def described(self) -> Statement:
        return Statement(**{name: getattr(self, name) for name in Statement.__dataclass_fields__})

    def decide(self, run: Run | None = None) -> Outcome:
        """A measurement that raises gives an outcome with the status "error", so that no other is lost."""
        start = time.perf_counter()
        evidence: list[Finding | Panel] = []
        status = ClaimStatus.MEASURED
        message = ""
        try:
            for item in self.measure(run or Run()):
                if not isinstance(item, Finding | Panel):
                    raise InputError(f"a claim yields findings from the judge, and panels; got {item!r:.80}")
                saved.require_savable(item)
                evidence.append(item)
            if not any(isinstance(item, Finding) for item in evidence):
                raise InputError("the claim yielded no finding")
        except MissingExtraError as error:
            status = ClaimStatus.SKIPPED
            message = str(error)
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            status = ClaimStatus.ERROR
            message = f"{type(error).__name__} in {place.name}: {error}"
        findings = [item for item in evidence if isinstance(item, Finding)]
        return Outcome(
            **vars(self.described()),
            verdict=Verdict.INCONCLUSIVE if message else verdict_of(findings),
            status=status,
            message=message,
            findings=findings,
            panels=[item for item in evidence if isinstance(item, Panel)],
            seconds=round(time.perf_counter() - start, 2),
        )


def claim(statement: str, *, rule: str = "", **details: Any) -> Callable[[Callable[[Run], Evidence]], Claim]:
    """Declares a claim from a function of a ``Run`` that yields findings, and panels for its figure.

    The id is the function's name, with hyphens. The rule defaults to its docstring. ``details`` are
    ``source``, ``formula``, ``group``, ``expected``, ``slow``, ``long``, ``id``, ``title``, ``origin`` ("paper" or
    "ours"), ``tests`` ("mathematics", "code" or "both"), ``assumptions`` and ``amends``.
    """

    def declare(measure: Callable[[Run], Evidence]) -> Claim:
        name = measure.__name__.lower().replace("_", "-")
        words = " ".join((rule or measure.__doc__ or "").split())
        return Claim(**{"id": name, **details}, statement=statement, rule=words, measure=measure)

    return declare


def misprint(
    *, corrected: Mapping[str, Any], printed: Mapping[str, Any], source: str, **common: Any
) -> Callable[[Callable[[Run, bool], Evidence]], tuple[Claim, Claim]]:
    """Declare a claim as corrected and as printed, so that both meet the same measurement and rule.

    The function takes a ``Run`` and ``printed``. Each mapping holds a ``statement``, and any details that
    differ from the ``common`` ones.
    """

    def declare(measure: Callable[[Run, bool], Evidence]) -> tuple[Claim, Claim]:
        def form(is_printed: bool, details: dict[str, Any]) -> Claim:
            return claim(**details)(functools.wraps(measure)(lambda run: measure(run, is_printed)))

        name = f"{measure.__name__.replace('_', '-')}-printed"
        ours = {"source": f"{source}, corrected", "expected": "confirmed", "origin": "ours", "amends": name}
        theirs = {"source": f"{source}, as printed", "expected": "refuted", "origin": "paper", "id": name}
        return form(False, {**ours, **common, **corrected}), form(True, {**theirs, **common, **printed})

    return declare
