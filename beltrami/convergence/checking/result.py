"""The result of a check: to read, to plan with, to save, and to hold a later one against."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from beltrami._core import checks, saved
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.records import Record
from beltrami.convergence.checking.diagnosis import Cause
from beltrami.convergence.checking.laws import Law
from beltrami.convergence.checking.limits import FittedLimit
from beltrami.convergence.checking.senses import FLOOR, SENSES, Sense
from beltrami.convergence.checking.trend import Trend
from beltrami.convergence.judge import Finding, Verdict
from beltrami.plotting.panel import Drawable, Panel, Series

FORMAT = 1
_SLACK = 1.1  # by which an error may exceed its baseline's, on the same clouds


@dataclass(frozen=True, repr=False)
class Plan(Record):
    """The points that a target error takes, on the case that needs most, with a 95% range."""

    points: float
    low: float
    high: float
    case: str
    extrapolated: bool

    def __repr__(self) -> str:
        beyond = ", extrapolated" * self.extrapolated
        return f"about {self.points:,.0f} points on the {self.case} ({self.low:,.0f} to {self.high:,.0f}{beyond})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Record, Drawable):
    """``passed`` means that the verdict is "confirmed": every sense required is, and every law that counts holds."""

    format: int = FORMAT
    estimator: str
    quantity: str
    expected: Limit
    require: list[str]
    tolerance: float
    sizes: list[int]
    seed: int
    passed: bool
    verdict: Verdict
    diagnosis: str
    causes: list[Cause]
    pointwise: Sense
    weak: Sense
    spectral: Sense
    limit: FittedLimit  # on surfaces
    limits: dict[int, FittedLimit]  # by dimension
    laws: list[Law]
    problems: list[Finding]  # where it raised, returned nonsense, altered its input or was too slow
    skipped: list[str]
    cells: dict[str, list[dict[str, Any]]]  # every number measured, by case

    def trend(self, case: str, name: str = "pointwise") -> Trend:
        """``name`` is a sense, "largest" or "seconds"."""
        found = self.cells[checks.choice(case, "case", self.cells)]
        return Trend(
            *np.array([(c["size"], c[name]) for c in found if c.get(name) is not None], float)
            .reshape(-1, 2)
            .T
        )

    def plan(self, error: float, case: str | None = None) -> Plan:
        """How many points a relative L2 error takes, for functions like the battery's."""
        target = checks.positive(error, "the target error")
        if self.pointwise.verdict is Verdict.REFUTED or self.pointwise.rate is None:
            raise InputError(
                f"no number of points will do, since it does not converge: {self.pointwise.deciding}"
            )
        trends = {name: self.trend(name) for name in ([case] if case else self.cells)}
        plans = [_plan(name, trend, target) for name, trend in trends.items() if len(trend.steps) >= 3]
        if (plan := max(plans, key=lambda plan: plan.points)).extrapolated:
            warn(f"{plan.points:,.0f} points lie outside the sizes tried, so the plan extrapolates the rate")
        return plan

    def regressions(self, baseline: "Check | str | Path") -> list[str]:
        """Where this result falls below an earlier one on the same clouds."""
        before = baseline if isinstance(baseline, Check) else Check.load(baseline)
        for name in ("quantity", "expected", "sizes", "seed"):
            if getattr(before, name) != getattr(self, name):
                raise InputError(
                    f"the baseline has {name} {getattr(before, name)}, and this check {getattr(self, name)}"
                )
        senses = {name: (getattr(before, name), getattr(self, name)) for name in SENSES}
        lost = [n for n, (old, new) in senses.items() if old.verdict is Verdict.CONFIRMED is not new.verdict]
        found = [f"{name} convergence was confirmed, and is now {senses[name][1]}" for name in lost]
        held = {law.name for law in before.laws if law.holds}
        found += [
            f"a law that held is now broken: {law}" for law in self.laws if law.name in held and not law.holds
        ]
        found += [f"the {case} is no longer measured" for case in before.cells if case not in self.cells]
        for case, name in ((case, name) for case in before.cells if case in self.cells for name in SENSES):
            old, new = before.trend(case, name), self.trend(case, name)
            if len(old.sizes) and old.sizes[-1] not in new.sizes:
                found.append(
                    f"on the {case} the {name} error is no longer measured at {old.sizes[-1]:,.0f} points"
                )
            elif len(old.sizes) and new.last > _SLACK * old.last + FLOOR**2:
                found.append(f"on the {case} the {name} error rose from {old.last:.3g} to {new.last:.3g}")
        return found

    def panel(self, sense: str = "pointwise") -> Panel:
        trends = {case: self.trend(case, sense) for case in self.cells}
        series = [
            Series(case, trend.steps, trend.means) for case, trend in trends.items() if len(trend.sizes)
        ]
        title = f"{self.estimator}: {sense} convergence {getattr(self, sense).verdict}"
        return Panel(title, "number of points N", f"relative {sense} error", series)

    def save(self, path: str | Path) -> None:
        saved.save(self, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return saved.load(cls, path, FORMAT, "`check`")

    def __repr__(self) -> str:
        outcome = {Verdict.CONFIRMED: "PASSED", Verdict.REFUTED: "FAILED"}.get(self.verdict, "INCONCLUSIVE")
        rows = [(name + "*" * (name in self.require), getattr(self, name)) for name in SENSES]
        rows = rows[: 3 if self.quantity == "laplacian" else 1]
        rows += [(f"limit, d={dim}", limit) for dim, limit in self.limits.items()]
        rows += [("law" if law.counts else "law (advice)", law) for law in self.laws if not law.holds]
        rows += [("skipped", text) for text in self.skipped]
        return "\n".join(
            [f"{outcome}: {self.estimator}", self.diagnosis, *(f"  {n:<13}{text}" for n, text in rows)]
        )


def _plan(case: str, trend: Trend, target: float) -> Plan:
    """From the size whose error is nearest the target, along the slopes that the cells allow."""
    nearest, slope = int(np.argmin(np.abs(np.log(np.maximum(trend.means, 1e-300) / target)))), trend.slope()
    slopes = np.minimum([slope.value, *slope.interval(), trend.slope(16).value], -1e-3)
    scatter = slope.standard_error * math.sqrt(len(trend.sizes)) * np.log(trend.sizes).std()
    gaps = math.log(target / max(trend.means[nearest], 1e-300)) + np.array(
        [[0], [-2 * scatter], [2 * scatter]]
    )
    sizes = np.ceil(trend.steps[nearest] * np.exp(np.minimum(gaps / slopes, 100)))
    inside = trend.steps[0] <= sizes[0, 0] <= trend.steps[-1]
    return Plan(float(sizes[0, 0]), float(sizes.min()), float(sizes.max()), case, not inside)
