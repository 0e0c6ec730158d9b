"""The rules for the three verdicts. docs/check.md states them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from beltrami._core.limit import Limit
from beltrami._core.records import Record
from beltrami.convergence.checking import battery, limits
from beltrami.convergence.checking.battery import Case
from beltrami.convergence.checking.evidence import Evidence
from beltrami.convergence.checking.trend import Trend
from beltrami.convergence.curve import Estimate
from beltrami.convergence.judge import Finding, Verdict
from beltrami.convergence.study import Rate

SENSES = ("pointwise", "weak", "spectral")
FLOOR = 1e-6  # an error this small may be all rounding, or the tolerance of a fast sum
_SURE = 0.999
_SLOWEST = -0.04  # of the slopes that count as falling
_TAIL = 4  # the sizes within this factor of the largest
_CONFIRMED, _REFUTED, _OPEN = Verdict.CONFIRMED, Verdict.REFUTED, Verdict.INCONCLUSIVE


@dataclass(frozen=True, repr=False)
class Sense(Record):
    """Convergence in one sense. ``rate`` is that of the case where the error falls slowest."""

    verdict: Verdict
    rate: Rate | None = None
    error: float = math.nan  # the largest over the cases, at the largest size
    findings: list[Finding] = field(default_factory=list)

    @property
    def deciding(self) -> str:
        case = next(finding for finding in self.findings if finding.verdict is self.verdict)
        return f"{case.case}: {'; '.join(filter(None, [case.measured, case.reason]))}"

    def __repr__(self) -> str:
        figures = f", slope {self.rate}, error at most {self.error:.2g}" * (self.rate is not None)
        return f"{self.verdict}{figures}" + ("" if self.verdict is _CONFIRMED else f" ({self.deciding})")


def unmeasured(reason: str) -> Sense:
    return Sense(_OPEN, findings=[Finding("not measured", _OPEN, "", "", reason)])


def judge(name: str, found: Evidence, expected: Limit, tolerance: float) -> Sense:
    """An error in the weak or the spectral sense is partly chance, and need not fall once it is in tolerance."""
    errors, spectral = found.trends(name), name == "spectral"
    if spectral and not errors:
        return unmeasured(found.no_spectrum or "it takes three sizes of up to 16,000 points")
    findings = [
        falls(f"{case.name}, error", trend, FLOOR if name == "pointwise" else tolerance)
        for case, trend in errors.items()
    ]
    if name == "pointwise":
        largest = found.trends("largest")
        findings += [
            bounded(f"{c.name}, largest error", largest[c], errors[c].last, tolerance) for c in errors
        ]
    if spectral:
        findings += [falls(f"{c.name}, eigenspaces", t, 0.1) for c, t in found.trends("eigenspaces").items()]
    for case in errors:
        targets = {"spectral scale": 1.0}
        if not spectral:
            targets = {"scale": 1.0, "density_power": expected.density_power, "drift": expected.drift}
        findings += filter(None, (_limit(found, case, *aim, tolerance) for aim in targets.items()))
        if limits.keeps_its_bandwidth(found, case):
            findings.append(Finding(f"{case.name}, smoothing", _REFUTED, "it does not shrink", "it falls"))
    findings = found.problems + findings
    if not errors:
        return Sense(
            Verdict.of_all([_OPEN, *(p.verdict for p in findings)]),
            findings=findings + unmeasured("").findings,
        )
    slope = max((trend.slope() for trend in errors.values()), key=lambda slope: slope.value)
    verdict = Verdict.of_all(finding.verdict for finding in findings)
    return Sense(
        verdict, Rate(slope.value, *slope.interval()), max(t.last for t in errors.values()), findings
    )


def _limit(found: Evidence, case: Case, part: str, target: float, tolerance: float) -> Finding | None:
    value, trend = limits.extrapolated(found, case, part), found.trend(case, part)
    if value is None or trend is None:
        return None
    if part.endswith("scale"):
        pinned = case in (
            battery.SPHERE,
            battery.CIRCLE,
        )  # on the others, the way to the limit is less straight
        finding = settles(f"{case.name}, scale over the expected", value, target, tolerance, pinned)
    else:
        finding = settles(f"{case.name}, {part}", value, target, limits.SHAPE_TOLERANCE, True)
    if finding.verdict is _REFUTED and _on_its_way(trend, target):
        reason = f"it is still on its way to {target:g}. Larger sizes would settle it"
        return replace(finding, verdict=_OPEN, reason=reason)
    return finding


def _on_its_way(trend: Trend, target: float) -> bool:
    """The miss keeps its sign and shrinks steadily, which a wrong limit would not allow for long.

    Extrapolation takes the bias to follow the bandwidth. A kernel that holds few points has another, from each
    point's own weight.
    """
    misses = trend.means - target
    if len(set(np.sign(misses))) > 1 or not misses.all():
        return False
    shrinking = Trend(trend.steps, misses)
    return max(shrinking.slope().value, shrinking.slope(_TAIL).value) < -0.15


def falls(case: str, trend: Trend, floor: float) -> Finding:
    whole, tail = trend.slope(), trend.slope(_TAIL)
    verdict, reason = _CONFIRMED, ""
    if trend.last > floor:
        if _stalls(whole) or _stalls(tail):
            verdict = _REFUTED
            reason = "it grows" if max(whole.value, tail.value) > 0.05 else "it has stopped falling"
        elif whole.interval()[1] > _SLOWEST:
            verdict = _OPEN
            reason = "it falls too slowly, or too unevenly, to tell. Larger sizes would settle it"
        elif tail.interval(0.8)[0] > whole.value / 3:
            verdict, reason = _OPEN, "it is levelling off. Larger sizes would show whether it stops"
    measured = f"from {trend.means[0]:.2g} to {trend.last:.2g}, slope {whole}"
    return Finding(case, verdict, measured, "it falls", reason, {"slope": whole.value, "last": trend.last})


def bounded(case: str, trend: Trend, mean: float, floor: float) -> Finding:
    """A maximum scatters too much to be asked to fall for certain. It must not be seen to stall.

    While the ``mean`` error is large, neighbourhoods are still filling up, and a maximum can grow in a sound method.
    """
    whole, measured = trend.slope(), f"from {trend.means[0]:.2g} to {trend.last:.2g}"
    verdict, reason = _CONFIRMED, ""
    if trend.last > floor and whole.value > 0:
        verdict, reason = _OPEN, "it does not seem to fall"
    if trend.last > floor and mean < 0.5 and (_stalls(whole) or _stalls(trend.slope(_TAIL))):
        verdict, reason = _REFUTED, "at some points the error does not fall"
    return Finding(case, verdict, f"{measured}, slope {whole}", "it does not stall", reason)


def settles(case: str, value: Estimate, target: float, tolerance: float, pinned: bool) -> Finding:
    """Unless it has to be ``pinned`` within the tolerance, it need only agree with the target."""
    (low, high), (least, most) = value.interval(), value.interval(_SURE)
    verdict, reason = _CONFIRMED, ""
    if abs(value.value - target) > tolerance * (1 if pinned else 1.5) and not least <= target <= most:
        verdict, reason = _REFUTED, f"it should be {target:g}"
    elif pinned and not np.max(np.abs([low - target, high - target])) <= tolerance:
        verdict, reason = _OPEN, "the estimator is too slow to settle its limit at these sizes"
    return Finding(
        case, verdict, str(value), f"{target:g} ± {tolerance:g}", reason, {"low": low, "high": high}
    )


def _stalls(slope: Estimate) -> bool:
    """It looks flat or worse, and is surely too flat for any rate of practical use."""
    return slope.value > _SLOWEST / 2 and slope.interval(_SURE)[0] > -0.2
