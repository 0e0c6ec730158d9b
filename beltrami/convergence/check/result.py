"""The result of a check: to read, to plan with, to save, and to hold a later one against."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from beltrami._core import checks
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.saving import saved
from beltrami._core.saving.records import optional
from beltrami.convergence import quantities
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.conditions import Condition
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.laws import Law
from beltrami.convergence.check.limits import FittedLimit
from beltrami.convergence.check.modes import MODES, Sense
from beltrami.convergence.check.plan import Plan, Trend, plan_for
from beltrami.convergence.check.stability import STABILITY, Stability
from beltrami.convergence.inference.consistency import FEWEST_SIZES
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.portrait import Portrait
from beltrami.convergence.measure.quantity import Metric, Quantity
from beltrami.convergence.results.gated import Gated, rise
from beltrami.plotting.panel import Drawable, Panel, Series

FORMAT = 1
_OF_USES = (
    Metric.EIGENVALUES,
    Metric.EIGENSPACES,
    Metric.SPECTRAL_SCALE,
    Metric.SPECTRAL_SMOOTHING,
    Metric.SOLUTIONS,
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Gated, Drawable):
    """``passed`` means that the verdict is "confirmed": all that is required is, and every law that counts holds."""

    format: int = FORMAT
    estimator: str
    quantity: str
    target: str = optional("")  # what it was measured against, in words
    error_name: str = optional("relative L2 error")  # absolute where the truth is zero
    expected: Limit
    require: list[str]
    tolerance: float
    sizes: list[int]
    seed: int
    passed: bool
    verdict: Verdict
    scope: str = optional(
        ""
    )  # the shapes that the verdict speaks of, unless it holds for all that were tried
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
    solutions: Sense | None = optional(None)  # of Poisson's equation, with a Laplacian that gives a matrix
    stability: Stability | None = optional(None)  # of that matrix
    orientation: Sense | None = optional(None)  # of normals
    dimensions: Sense | None = optional(None)  # the verdict on the circle and the flat torus
    conditions: dict[str, Condition] = optional({})
    notes: list[str] = optional([])  # what is worth knowing, and does not change the verdict
    traceback: str = optional("")  # of the estimator's first crash
    portraits: dict[str, Portrait] = optional({})  # of each case's largest cloud
    worse: list[str] = optional([])  # where it fell below its baseline
    settings: dict[str, Any] = optional({})  # the arguments of ``check`` that no other field holds
    versions: dict[str, str] = optional({})  # of Python, beltrami, its libraries and the estimator's

    def trend(self, case: str, name: str = "pointwise") -> Trend:
        """Give one number of a case at every size. ``name`` is a sense, "largest" or "seconds"."""
        held = [
            cell for cell in self.cells[checks.choice(case, "case", self.cells)] if cell.get(name) is not None
        ]
        return Trend(
            np.array([cell["size"] for cell in held], float), np.array([cell[name] for cell in held], float)
        )

    def plan(self, error: float, case: str | None = None) -> Plan:
        """Estimate how many points an error takes, on shapes and functions like the battery's."""
        target = checks.positive(error, "the target error")
        if self.pointwise.verdict is Verdict.REFUTED or math.isnan(self.pointwise.error):
            raise InputError(
                f"no number of points will do, since it does not converge: {self.pointwise.deciding}"
            )
        trends = {name: self.trend(name) for name in ([case] if case else self._cases_in_scope)}
        plans = [
            plan_for(name, trend, target)
            for name, trend in trends.items()
            if len(trend.steps) >= FEWEST_SIZES
        ]
        plan = max(plans, key=lambda plan: plan.points)
        if plan.extrapolated:
            warn(f"{plan.points:,.0f} points lie outside the sizes tried, so the plan extrapolates the rate")
        return plan

    def regressions(self, baseline: "Check | str | Path") -> list[str]:
        """Say where this result falls below an earlier one on the same clouds."""
        before = Check.of(baseline)
        before.require_same(quantity=self.quantity, expected=self.expected, sizes=self.sizes, seed=self.seed)
        worse = [
            f"{name}{' convergence' * (name != STABILITY)} was confirmed, and is now {self.senses[name]}"
            for name, sense in before.senses.items()
            if sense.verdict is Verdict.CONFIRMED
            and name in self.senses
            and self.senses[name].verdict is Verdict.REFUTED
        ]
        worse += [
            f"the condition {name} held, and now {self.conditions.get(name, 'is not tried')}"
            for name, condition in before.conditions.items()
            if condition.verdict is Verdict.CONFIRMED
            and getattr(self.conditions.get(name), "verdict", None) is not Verdict.CONFIRMED
        ]
        held = {law.name for law in before.laws if law.holds}
        worse += [
            f"a law that held is now broken: {law}" for law in self.laws if law.name in held and not law.holds
        ]
        worse += [f"the {case} is no longer measured" for case in before.cells if case not in self.cells]
        for case, sense in ((case, sense) for case in before.cells if case in self.cells for sense in MODES):
            if words := _rise(before.trend(case, sense), self.trend(case, sense)):
                worse.append(f"on the {case} the {sense} error {words}")
        return worse

    @property
    def senses(self) -> dict[str, Sense]:
        """The verdicts on the quantity's modes of convergence, and on the other dimensions, by name."""
        names = [*self._kind.convergence_modes, "solutions", STABILITY, "orientation", "dimensions"]
        return {name: sense for name in names if (sense := getattr(self, name))}

    @property
    def _kind(self) -> type[Quantity]:
        return quantities.catalogue().get(self.quantity, Quantity)

    @property
    def _cases_in_scope(self) -> list[str]:
        beyond = [] if self.dimensions is None else self.dimensions.findings
        lost = {finding.case for finding in beyond if finding.verdict is not Verdict.CONFIRMED}
        return [case for case in self.cells if case not in lost]

    @property
    def headline(self) -> str:
        """The outcome, the estimator and the scope of a pass."""
        return f"{self.outcome}: {self.estimator}" + (
            f", for {self.scope}" if self.scope and self.passed else ""
        )

    def panel(self, sense: str = "pointwise") -> Panel:
        """Give a mode's error against N, or for "stability" the spectrum in the complex plane."""
        checks.choice(sense, "mode", dict.fromkeys([*MODES, *self.senses]))
        if sense == STABILITY and self.stability:
            return self.stability.panel()
        trends = {case: self.trend(case, sense) for case in self.cells}
        series = [
            Series(case, trend.steps, trend.means) for case, trend in trends.items() if len(trend.sizes)
        ]
        verdict = getattr(getattr(self, sense), "verdict", "not measured")
        title = f"{self.estimator}: {sense} convergence {verdict}"
        return Panel(title, "number of points N", axis_label(self, sense), series)

    def save(self, path: str | Path) -> None:
        saved.save(self, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return saved.load(cls, path, FORMAT, "`check`")

    def __repr__(self) -> str:
        rows: list[tuple[str, object]] = [("against", _target(self))]
        for name, sense in self.senses.items():
            is_shown = name in ("pointwise", "dimensions", *self.require)
            rows.append((name + "*" * (name in self.require), sense.headline if is_shown else sense))
            rows += [
                (f"  {each.case}", f"{each.verdict}: {each.words}") for each in sense.findings if is_shown
            ]
        rows += [(f"limit, d={dim}", limit) for dim, limit in self.limits.items() if limit.intervals]
        broken = [law for law in self.laws if not law.holds]
        rows += [("law" if law.counts else "law (advice)", law) for law in broken]
        rows += [(name + "*" * (name in self.require), each) for name, each in self.conditions.items()]
        rows += [("skipped", words) for words in self.skipped]
        said = [self.diagnosis, *(law.message for law in broken)]
        rows += [("note", words) for words in self.notes if not any(words in each for each in said)]
        lines = [self.headline, self.diagnosis]
        lines += [f"  {name:<16} {text}" for name, text in rows]
        return "\n".join([*lines, self.traceback]).rstrip()


def axis_label(result: Check, sense: str) -> str:
    """Say what the error of a sense is, and against what."""
    if sense == Metric.SOLUTIONS:
        return "relative L2 error\nof the solution of u - Δu = g"
    error = result.error_name if sense == Metric.ERROR else f"relative {sense} error"
    return f"{error}\nagainst {_target(result)}"


def _target(result: Check) -> str:
    """The first release saved no words for it."""
    return result.target or (
        str(result.expected) if result.expected != Limit() else f"the exact {result.quantity}"
    )


def saved_cells(case: Case, evidence: Evidence, uses: Mapping[str, Evidence]) -> list[dict[str, Any]]:
    """Give a case's numbers by cloud. Those of another mode join the first cloud of their size that has none."""
    cells = [cell.metrics | {"size": cell.size} for cell in evidence.usable(case)]
    for mode, other in uses.items():
        for found in (
            cell for posed in other.cells if posed.name == case.name for cell in other.usable(posed)
        ):
            free = [cell for cell in cells if cell["size"] == found.size and mode not in cell]
            if not free:
                cells.append({"size": found.size})
            kept = {metric.value: found.metrics[metric] for metric in _OF_USES if metric in found.metrics}
            (free[0] if free else cells[-1]).update(kept)
    return sorted(cells, key=lambda cell: cell["size"])


def _rise(old: Trend, new: Trend) -> str:
    """Say how an error at a baseline's largest size has got worse, on the clouds that both runs drew."""
    if not len(old.sizes):
        return ""
    size = old.sizes[-1]
    if size not in new.sizes:
        return f"is no longer measured at {size:,.0f} points"
    return rise(old.values[old.sizes == size], new.values[new.sizes == size])
