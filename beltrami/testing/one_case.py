"""A test on a single case, with as few points as decide it."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.jobs.runner import Runner
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.modes import POINTWISE
from beltrami.convergence.inference.bias import Bias
from beltrami.convergence.inference.consistency import Decision
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import curves
from beltrami.convergence.measure.quantity import Metric, Quantity
from beltrami.convergence.measure.scoring import Scoring

_CLOUDS = {1000: 5, 4000: 4, 16_000: 3, 64_000: 3, 256_000: 2, 1_024_000: 2}  # by size
FEWEST_POINTS = 16_000  # the third size, since it takes three to see where an error is going
_SCORED = 64_000  # points of a cloud
POINTS_DRAWN = "points drawn"  # in all clouds together; one of a finding's numbers

# Judges a case's error and bias. Its last argument is the error that rounding may cause at each size.
Rule: TypeAlias = Callable[[str, Curve, Bias, Array], Decision]


def judged(
    adapter: Adapter, rule: Rule, most_points: int, seed: int, may_repeat: bool, case: Case, budget: float
) -> Finding:
    """Judge a case on three sizes. While it is undecided, go on to larger ones, and then to more clouds.

    Unless it ``may_repeat``, it gets more clouds only if the largest size was out of the estimator's reach.
    Once the clouds have ``budget`` points in all, no more are drawn.
    """
    scoring = Scoring(most=_SCORED, is_signed=True, diagnostics=case.has_slow_and_fast_functions)
    evidence = Evidence(adapter, {case: seed}, scoring, Runner())

    def drawn() -> int:
        return sum(size * count for size, count in evidence.counts[case].items())

    def decisions(case: Case) -> list[Decision]:
        if (bias := POINTWISE.bias(evidence, case)) is None:
            return []
        error = curves(evidence.usable(case))[Metric.ERROR]
        return [rule(str(case), error, bias, _rounding(case, adapter.quantity, error.x))]

    def within_budget(case: Case) -> list[Decision]:
        return [each._replace(is_open=each.is_open and drawn() < budget) for each in decisions(case)]

    sizes = [size for size in _CLOUDS if size <= most_points]
    for size in sizes:
        evidence.climb({size: _CLOUDS[size]})
        if any(not decision.is_open for decision in within_budget(case)):
            break
    if may_repeat or sizes[-1] not in evidence.answered(case):
        evidence.settle([case], within_budget)
    finding = Finding(str(case), Verdict.INCONCLUSIVE, "", "", "it takes three sizes with an answer")
    for decision in decisions(case):
        finding = decision.finding
        if (
            decision.is_open and drawn() >= budget and len(evidence.counts[case]) < len(sizes)
        ):  # more points might have changed the verdict
            finding = replace(finding, verdict=Verdict.INCONCLUSIVE)
    if problem := evidence.problem(case):
        words = f"at N = {problem.size:,} {problem.failure}"
        if problem.is_a_fault:
            finding = replace(problem.finding(case), measured=words, reason=problem.failure.traceback)
        elif finding.verdict is Verdict.INCONCLUSIVE:
            finding = replace(finding, reason=words)
    return replace(finding, numbers=finding.numbers | {POINTS_DRAWN: drawn()})


def _rounding(case: Case, quantity: Quantity, sizes: Array) -> Array:
    """Give the error that rounding may cause at each size, which is 10 ε κ (length / spacing)^k for k derivatives.

    κ is the factor by which a shift of the points or of the values has magnified their rounding errors.
    """
    shifts = [np.abs(case.probe.points.mean(axis=0)).max() / case.length]
    for function in case.functions:
        values = function(case.probe)
        shifts.append(abs(values.mean()) / (np.ptp(values) or np.inf))
    spacings = np.array([case.spacing(size) for size in sizes]) / case.length
    derivatives = max(-quantity.length_power, 1)
    return np.asarray(10 * np.finfo(float).eps * max(1, *shifts) / spacings**derivatives)
