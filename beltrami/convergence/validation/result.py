"""The result of a validation: to read, to plot, to save, and to hold a later one against."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from beltrami._core.errors import InputError
from beltrami._core.saving import saved
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.results.gated import Gated, rise
from beltrami.convergence.results.requirement import Requirement, Statistic
from beltrami.convergence.validation.decision import CaseResult
from beltrami.convergence.validation.probe import LEVELS
from beltrami.plotting.panel import Drawable, Panel, Series
from beltrami.plotting.table import Table

FORMAT = 1
_TAIL = 0.001  # of the points, at each end of a distribution, which its plot leaves out
_ROUNDING = 1e-4  # tolerances, by which an error that is next to zero may exceed its baseline's
_WORST_FIRST = (Verdict.REFUTED, Verdict.INCONCLUSIVE, Verdict.CONFIRMED)


@dataclass(frozen=True, kw_only=True, repr=False)
class Validation(Gated, Drawable):
    """``passed`` means that the requirement is confirmed on every case, and that nothing is worse than a baseline.

    ``share``, ``value``, ``interval`` and ``margin`` are those of the ``worst`` of the ``cases``.
    """

    format: int = FORMAT
    estimator: str
    quantity: str
    requirement: Requirement
    where: str
    poses: bool
    edge_width: float | None
    seed: int
    passed: bool
    verdict: Verdict
    diagnosis: str
    cases: list[CaseResult]
    worse: list[str]  # where it fell below its baseline
    settings: dict[str, Any]  # the arguments of ``validate`` that no other field holds
    versions: dict[str, str]  # of Python, beltrami, its libraries and the estimator's

    def __post_init__(self) -> None:
        if not self.cases:
            raise InputError("a validation needs at least one case")

    @property
    def worst(self) -> CaseResult:
        """The case with the worst verdict, and among those the least margin."""
        return worst_of(self.cases)

    @property
    def share(self) -> float:
        """The share of the points that is within the tolerance."""
        return self.worst.share

    @property
    def value(self) -> float:
        """What the requirement bounds: the share, or the RMS or the largest error in the requirement's unit."""
        return self.worst.value

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the ``value``."""
        return self.worst.interval

    @property
    def margin(self) -> float:
        """By how much the ``value`` is better than required."""
        return self.worst.margin

    def regressions(self, baseline: "Validation | str | Path") -> list[str]:
        """Say where this result falls below an earlier one on the same clouds."""
        before = Validation.of(baseline)
        names = ("quantity", "requirement", "where", "poses", "edge_width", "seed")
        before.require_same(**{name: getattr(self, name) for name in names})
        before.require_same_clouds({case.name: (case.description, case.size) for case in self.cases})
        now = {case.name: case for case in self.cases}
        return [words for old in before.cases for words in self._changes(old, now.get(old.name))]

    def require_same_clouds(self, cases: Mapping[str, tuple[str, int]]) -> None:
        """Refuse to serve as the baseline of cases that have the names of these, and other descriptions or sizes."""
        for case in self.cases:
            description, size = cases.get(case.name, (case.description, case.size))
            if (description, size) != (case.description, case.size):
                raise InputError(
                    f"the baseline has {case.size:,} points of {case.description}, "
                    f"and this validation {size:,} points of {description}"
                )

    def _changes(self, old: CaseResult, new: CaseResult | None) -> Iterator[str]:
        if new is None or (old.errors and not new.errors):
            yield f"{old.name} is no longer measured"
            return
        if old.passed and not new.passed:
            yield f"on {old.name} the requirement was met, and is now {new.verdict}"
        is_comparable = old.errors and np.isfinite(old.errors).all()
        if is_comparable and (words := rise(old.errors, new.errors, _ROUNDING * self.requirement.tolerance)):
            yield f"on {old.name} the {self.requirement.error_name} {words}{self.requirement.unit}"

    def table(self) -> Table:
        """Give a row for each case."""
        return table_of([(self.estimator, case) for case in self.cases], self.requirement)

    def panel(self) -> Panel:
        """Give the distribution of the error on each case, against the requirement."""
        return distributions({case.name: case for case in self.cases}, self.requirement, self.estimator)

    def save(self, path: str | Path) -> None:
        """Write the result as JSON."""
        saved.save(self, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what ``save`` wrote."""
        return saved.load(cls, path, FORMAT, "`validate`")

    def __repr__(self) -> str:
        lines = [f"{self.outcome}: {self.estimator}", self.diagnosis]
        for case in self.cases:
            lines.append(f"  {case.name}")
            facts = facts_of(case, self.requirement)
            facts = ({case.verdict.value: case.words} if len(self.cases) > 1 else {}) | facts
            lines += [f"    {name:<13} {words}" for name, words in facts.items()]
        return "\n".join([*lines, self.worst.traceback]).rstrip()


def worst_of(cases: Sequence[CaseResult]) -> CaseResult:
    """Give the case with the worst verdict, and among those the least margin."""
    return min(
        cases, key=lambda case: (_WORST_FIRST.index(case.verdict), np.nan_to_num(case.margin, nan=-np.inf))
    )


def facts_of(case: CaseResult, requirement: Requirement) -> dict[str, str]:
    """Say what is known of a case besides its verdict."""
    facts = {"points": f"{case.size:,}, at a spacing of {case.spacing:.3g}"}
    if not case.clouds:
        return facts
    if requirement.statistic is Statistic.SHARE:
        facts["error"] = f"the {100 * requirement.share:g}% quantile is {requirement.in_words(case.error)}"
    if case.regions.keys() != {"faces"}:
        facts |= {name: str(region) for name, region in case.regions.items()}
    facts["cost"] = f"{case.seconds:.2g} s of CPU time a cloud"
    return facts | {f"more {name}": str(room) for name, room in case.headroom.items()}


def table_of(rows: Sequence[tuple[str, CaseResult]], requirement: Requirement) -> Table:
    """Give a row for each pair of an estimator's name and a case."""
    columns: dict[str, Any] = {
        "estimator": [name for name, _ in rows],
        "case": [case.name for _, case in rows],
    }
    columns["verdict"] = [case.verdict.value for _, case in rows]
    for name in ("size", "spacing", "clouds", "share", "error", "low", "high", "margin", "seconds"):
        columns[name] = [getattr(case, name) for _, case in rows]
    for name in ("noise", "spacing"):
        rooms = [case.headroom.get(name) for _, case in rows]
        columns[f"fails at {name}"] = [room.level if room else math.nan for room in rooms]
    return Table(columns, notes=[f"Required: {requirement}"])


def distributions(cases: Mapping[str, CaseResult], requirement: Requirement, title: str) -> Panel:
    """Plot the share of the points within each error. A curve that meets a share passes above the guides' crossing."""
    shares = {name: np.array(case.distribution) for name, case in cases.items() if case.distribution}
    rising = [(share > _TAIL) & (share < share[-1] - _TAIL) for share in shares.values()]
    levels = LEVELS[np.any([*rising, LEVELS == 1], axis=0)]
    shown = (levels[0] / 2 <= LEVELS) & (2 * levels[-1] >= LEVELS)
    errors = requirement.tolerance * LEVELS[shown]
    series = [Series(name, errors, 100 * share[shown], style="line") for name, share in shares.items()]
    if series:
        tolerance = requirement.tolerance
        series.append(
            Series(f"tolerance: {requirement.in_words(tolerance)}", [tolerance] * 2, [0, 100], style="guide")
        )
    if series and requirement.statistic is Statistic.SHARE:
        required = 100 * requirement.share
        series.append(Series(f"required: {required:g}%", errors[[0, -1]], [required] * 2, style="guide"))
    label = f"error ({requirement.unit})" if requirement.unit else "error"
    return Panel(title, label, "points within that error (%)", series, log_y=False)
