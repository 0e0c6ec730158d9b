"""The verdict on one case: clouds are drawn in stages until the requirement is settled."""

import math
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.jobs.runner import Runner
from beltrami._core.saving.records import Record
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.sequential import Stages
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.loop import Cell, measure
from beltrami.convergence.measure.portrait import Portrait
from beltrami.convergence.measure.quantity import Metric
from beltrami.convergence.results.requirement import Requirement, Statistic, percentage, unanswered_in_words
from beltrami.convergence.validation.headroom import Headroom
from beltrami.convergence.validation.probe import REGIONS, RequirementProbe


@dataclass(frozen=True)
class Region(Record):
    """The points on the faces, beside the creases or at the boundary."""

    points: float  # their share of all the points
    share: float  # of them, which is within the tolerance

    def __str__(self) -> str:
        return f"{percentage(self.points)} of the points, of which {percentage(self.share)} are within the tolerance"


@dataclass(frozen=True, kw_only=True, repr=False)
class CaseResult(Record):
    """An estimator on one case. Errors are in the requirement's unit, and NaN if unbounded or not measured."""

    name: str
    description: str  # the shape and its sampling, whatever the name is
    size: int
    spacing: float
    verdict: Verdict
    words: str  # what was measured, or how the estimator failed
    value: float = math.nan  # what the requirement bounds: the share, the RMS error or the largest error
    low: float = math.nan
    high: float = math.nan
    margin: float = math.nan  # by which the value is better than required
    share: float = math.nan  # of the points that count, which is within the tolerance
    unanswered: float = math.nan  # the share of them that has no answer
    error: float = math.nan  # the tolerance that would just be met
    seconds: float = math.nan  # of CPU time, for one cloud
    errors: list[float]  # the ``error`` of each cloud
    regions: dict[str, Region]  # those that hold any points
    distribution: list[float]  # the share within 2^(j/4) tolerances, for j from -40 to 40
    headroom: dict[str, Headroom]  # for "noise" and "spacing"
    portrait: Portrait | None = None
    traceback: str = ""

    @property
    def passed(self) -> bool:
        """Whether the requirement is confirmed."""
        return self.verdict is Verdict.CONFIRMED

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the ``value``."""
        return self.low, self.high

    @property
    def clouds(self) -> int:
        """The number of clouds that were measured."""
        return len(self.errors)

    def __repr__(self) -> str:
        return f"{self.name}: {self.verdict}: {self.words}"


def decided(probe: RequirementProbe, size: int, stages: Stages, runner: Runner) -> CaseResult:
    """Measure a case until the requirement is confirmed or refuted, or the stages are used up."""
    cells: list[Cell] = []
    for count in stages.counts:
        cells += measure({"": probe}, [(size, number) for number in range(len(cells), count)], runner)[""]
        if failures := [cell.failure for cell in cells if cell.failure]:
            return _failed(probe, size, failures[0])
        finding = _judged(cells, probe.requirement, stages)
        if finding.verdict is not Verdict.INCONCLUSIVE:
            break
    return _summary(probe, size, cells, finding)


def _judged(cells: list[Cell], requirement: Requirement, stages: Stages) -> Finding:
    if requirement.statistic is Statistic.RMS:
        return stages.root_mean_square(_column(cells, "error"), requirement.tolerance)
    if requirement.statistic is Statistic.LARGEST:
        return stages.largest(_column(cells, "error"), requirement.tolerance)
    finding = stages.frequency(_missed(cells), _column(cells, "trials").sum(), 1 - requirement.share)
    missed = finding.numbers
    return replace(
        finding, numbers={"value": 1 - missed["value"], "low": 1 - missed["high"], "high": 1 - missed["low"]}
    )


def _unmeasured(probe: RequirementProbe, size: int, verdict: Verdict, words: str) -> CaseResult:
    case = probe.case
    return CaseResult(
        name=str(case),
        description=probe.description,
        size=size,
        spacing=case.spacing(size),
        verdict=verdict,
        words=words,
        errors=[],
        regions={},
        distribution=[],
        headroom={},
    )


def _failed(probe: RequirementProbe, size: int, failure: Failure) -> CaseResult:
    verdict = Verdict.INCONCLUSIVE if failure.trouble is Trouble.OUT_OF_REACH else Verdict.REFUTED
    return replace(_unmeasured(probe, size, verdict, str(failure)), traceback=failure.traceback)


def _summary(probe: RequirementProbe, size: int, cells: list[Cell], finding: Finding) -> CaseResult:
    requirement = probe.requirement
    value, low, high = (_finite(finding.numbers[name]) for name in ("value", "low", "high"))
    is_share = requirement.statistic is Statistic.SHARE
    errors = _column(cells, "error")
    result = replace(
        _unmeasured(probe, size, finding.verdict, ""),
        value=value,
        low=low,
        high=high,
        margin=value - requirement.share if is_share else requirement.tolerance - value,
        share=float(1 - _missed(cells).mean()),
        unanswered=float(np.mean(_column(cells, "unanswered") / _column(cells, "scored"))),
        error=_finite(errors.mean()) if is_share else value,
        seconds=float(np.median(_column(cells, Metric.CPU_SECONDS))),  # the first call may compile
        errors=[_finite(error) for error in errors],
        regions=_regions(cells),
        distribution=np.mean([cell.distribution for cell in cells], axis=0).tolist(),
        portrait=cells[0].portrait,
    )
    return replace(result, words=_in_words(result, requirement))


def _regions(cells: list[Cell]) -> dict[str, Region]:
    scored = {name: _column(cells, f"{name} scored").sum() for name in REGIONS}
    missed = {name: _column(cells, f"{name} missed").sum() for name in REGIONS}
    return {
        name: Region(float(count / sum(scored.values())), float(1 - missed[name] / count))
        for name, count in scored.items()
        if count
    }


def _in_words(result: CaseResult, requirement: Requirement) -> str:
    if requirement.statistic is Statistic.SHARE:
        value, low, high = map(percentage, (result.value, *result.interval))
        words = f"{value} of the points are within {requirement.in_words(requirement.tolerance)}"
    else:
        value, low, high = map(requirement.in_words, (result.value, *result.interval))
        words = f"the {requirement.error_name} is {value}"
    if math.isfinite(result.value):
        words += f" (95% interval {low} to {high}, from {result.clouds} clouds)"
    if result.unanswered:
        words += f"; {unanswered_in_words(result.unanswered)}"
    if result.verdict is Verdict.INCONCLUSIVE:
        words += "; that is too near the requirement to decide, and a larger max_clouds may settle it"
    return words


def _missed(cells: list[Cell]) -> Array:
    return _column(cells, "missed") / _column(cells, "scored")


def _column(cells: list[Cell], name: str) -> Array:
    return np.array([cell.metrics.get(name, 0) for cell in cells])


def _finite(number: float) -> float:
    """Give NaN for infinity, as a saved file does."""
    return float(number) if math.isfinite(number) else math.nan
