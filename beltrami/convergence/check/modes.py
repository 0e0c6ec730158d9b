"""The modes of convergence. Each applies the one test of consistency to its own error, on every case."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from beltrami._core.saving.records import Record
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.inference.bias import Bias, SignedErrors
from beltrami.convergence.inference.consistency import FEWEST_SIZES, Decision, Standard, consistency, follows
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import Cell, curves, signed_errors
from beltrami.convergence.measure.quantity import WEAK_OF_FUNCTION, Metric, Watch

_STANDS_OUT = 20  # times the median error. A largest error below that falls with the median


class Mode(NamedTuple):
    """A mode of convergence, which is named after the metric that holds its error."""

    error: Metric
    width: Metric  # is proportional to the bandwidth, where it is measured
    watches: tuple[Watch, ...] = ()

    def bias(self, evidence: Evidence, case: Case) -> Bias | None:
        """Estimate the bias, if enough sizes have independent clouds."""
        cells = [cell for cell in evidence.usable(case) if self.error in cell.metrics]
        parts = _signed_energies(cells) if self.error is Metric.WEAK else signed_errors(cells)
        if not parts or len(parts[0].sizes) < FEWEST_SIZES:
            return None
        if not case.is_random:
            # All of the error is bias. But a grid's pattern changes with N, so only its length is followed.
            parts = [
                SignedErrors([cell.size for cell in cells], [[cell.metrics[self.error]] for cell in cells])
            ]
        return Bias(parts, curves(cells).get(self.width))

    def consistent(self, evidence: Evidence, case: Case, standard: Standard) -> Decision | None:
        """Judge the error and its bias on a case, if they were measured."""
        if (bias := self.bias(evidence, case)) is None:
            return None
        return consistency(str(case), curves(evidence.usable(case))[self.error], bias, standard)

    def decisions(self, evidence: Evidence, case: Case, standard: Standard) -> Iterator[Decision]:
        """Judge a case's error, and then the errors that a norm hides. Each of those is filed under its name."""
        if not (decision := self.consistent(evidence, case, standard)):
            return
        yield decision
        own = curves(evidence.usable(case))
        watches = list(self.watches)
        if self.error in (Metric.ERROR, Metric.SOLUTIONS):
            allowance = max(standard.tolerance, _STANDS_OUT * own[Metric.TYPICAL].means[-1])
            watches += [Watch(Metric.LARGEST, allowance), *evidence.adapter.quantity.watches]
        for watch in (watch for watch in watches if watch.metric in own):
            yield follows(watch.metric, own[watch.metric], watch.allowance, own[Metric.TYPICAL], standard)


POINTWISE = Mode(Metric.ERROR, Metric.SMOOTHING)
WEAK = Mode(Metric.WEAK, Metric.SMOOTHING)
# Below a sine of 0.1, the sample's own chance turns the eigenspaces as much as a method does.
SPECTRAL = Mode(Metric.EIGENVALUES, Metric.SPECTRAL_SMOOTHING, (Watch(Metric.EIGENSPACES, 0.1),))
SOLUTIONS = Mode(Metric.SOLUTIONS, Metric.SMOOTHING)
MODES = {mode.error.value: mode for mode in (POINTWISE, WEAK, SPECTRAL, SOLUTIONS)}
_TITLES: Mapping[str, str] = {Metric.LARGEST: "largest error", Metric.EIGENSPACES: "error of the eigenspaces"}


@dataclass(frozen=True, repr=False)
class Sense(Record):
    """The verdict on one mode of convergence, with a finding for each case."""

    verdict: Verdict
    rate: Rate | None = (
        None  # on the case where the error falls slowest, of those where it is more than rounding
    )
    error: float = math.nan  # the largest over the cases, at the largest size
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, findings: list[Finding], errors: Sequence[Curve] = (), negligible: float = 0) -> Self:
        """Sum up the findings, and the ``errors`` that they were made from."""
        verdict = Verdict.of_all(finding.verdict for finding in findings)
        if not errors:
            return cls(verdict, findings=findings)
        rates = [Rate.of(curve) for curve in errors if curve.means[-1] > negligible]
        slowest = max(rates, key=lambda rate: rate.slope, default=None)
        return cls(verdict, slowest, max(float(curve.means[-1]) for curve in errors), findings)

    @property
    def deciding(self) -> str:
        """The finding that has the verdict and the largest error, in words."""
        alike = [finding for finding in self.findings if finding.verdict is self.verdict]
        worst = max(alike, key=lambda finding: finding.numbers.get("last", math.inf))
        return f"{worst.case}: {worst.words}"

    @property
    def headline(self) -> str:
        """The verdict, the slowest rate and the largest error."""
        figures = "" if self.rate is None else f", slope {self.rate}, error at most {self.error:.2g}"
        return f"{self.verdict}{figures}"

    def __repr__(self) -> str:
        return self.headline + ("" if self.verdict is Verdict.CONFIRMED else f" ({self.deciding})")


def judged(mode: Mode, evidence: Evidence, cases: Sequence[Case], standard: Standard) -> Sense:
    """Judge one mode on some cases, with one finding for each case and one for each failure to answer."""
    rows = {case: list(mode.decisions(evidence, case, standard)) for case in cases}
    findings = [problem.finding(case) for case in cases if (problem := evidence.problem(case))]
    findings += [_row(decisions) for decisions in rows.values() if decisions]
    errors = [curves(evidence.usable(case))[mode.error] for case in cases if rows[case]]
    if not findings:
        return unmeasured("it takes three sizes, with two clouds of each")
    return Sense.of(findings, errors, standard.negligible)


def unmeasured(reason: str) -> Sense:
    """Give the verdict on a mode that has no numbers."""
    return Sense.of([Finding("not measured", Verdict.INCONCLUSIVE, "", "", reason)])


def _row(decisions: list[Decision]) -> Finding:
    """Join what was found on one case."""
    first, *watched = (decision.finding for decision in decisions)
    verdict = Verdict.of_all(decision.finding.verdict for decision in decisions)
    measured = [
        first.measured,
        *(f"the {_TITLES.get(each.case, each.case)} is {each.measured}" for each in watched),
    ]
    reason = next(each.reason for each in (first, *watched) if each.verdict is verdict)
    numbers = first.numbers | {each.case: each.numbers["last"] for each in watched}
    return replace(first, verdict=verdict, measured="; ".join(measured), reason=reason, numbers=numbers)


def _signed_energies(cells: Sequence[Cell]) -> list[SignedErrors]:
    errors = [
        [value for name, value in cell.metrics.items() if name.startswith(WEAK_OF_FUNCTION)] for cell in cells
    ]
    scaled = [[value / math.sqrt(len(own)) for value in own] for own in errors]
    return [SignedErrors([cell.size for cell in cells], scaled)] if cells else []
