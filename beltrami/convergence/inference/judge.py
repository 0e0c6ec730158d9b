"""The rules that turn measurements into verdicts. None of them knows what is expected.

To confirm, a 95% interval must lie within the margin (99% where there is no margin). To refute, a 99.9% interval
must lie beyond it. A verdict on a curve's limit also needs the data to rule out the rival shapes under which it
would be the opposite one. Whatever is left is inconclusive, and says why.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.convergence.inference.exact import identity as identity
from beltrami.convergence.inference.exact import inequality as inequality
from beltrami.convergence.inference.finding import Fault, Role
from beltrami.convergence.inference.finding import Finding as Finding
from beltrami.convergence.inference.finding import Verdict as Verdict
from beltrami.convergence.inference.intervals import (
    NOT_ASYMPTOTIC,
    WITH_MARGIN,
    WITHOUT_MARGIN,
    between,
    probability_bounds,
    unscored,
)
from beltrami.convergence.inference.rivals.limits import other_limit
from beltrami.convergence.inference.rivals.rates import rescues_rate, undermines_rate
from beltrami.convergence.inference.trend import falling

ROUNDING_FLOOR = 1e-11
_ROUNDING = 1e-9  # by which a computed value may exceed a bound that it attains
_MOST_TRIALS = 10**9
_LEVELLING_OFF = "the curve is levelling off; larger sizes would show whether it stops"


def sharp_rate(
    case: str, curve: Curve, slope: float, margin: float = 0.1, next_order: float | None = None
) -> Finding:
    """The curve follows x**slope in the limit, no faster and no slower. A logarithmic factor is no other slope.

    The slope is extrapolated with a second-order term. How far that moves it from the slope at the curve's end is
    the bend. Give that term's relative order as ``next_order`` only if theory knows it: no rival shape is then tried.
    """
    required = f"slope {slope:.3g} ± {margin:g}"
    if trouble := _no_slope(curve):
        return Finding(case, Verdict.INCONCLUSIVE, "no slope", required, trouble)
    low = slope - margin
    high = slope + margin
    limit = curve.slope(next_order or abs(slope) or 1)
    last_step = curve[-2:].slope()
    bend = abs(limit.value - last_step.value)
    finding = between(case, limit, low, high, doubt=bend)
    if finding.verdict is not Verdict.REFUTED and bend > max(margin, 3 * last_step.standard_error):
        finding = _undecided(finding, NOT_ASYMPTOTIC)
    if next_order is None:
        finding = _against_rivals(finding, curve, slope, low, high)
        # Extrapolating costs precision. The slope at the end can refute too, if no rival brings it back.
        end = between(case, curve[-3:].slope(), low, high)
        open_question = finding.verdict is Verdict.INCONCLUSIVE and end.verdict is Verdict.REFUTED
        if open_question and not rescues_rate(curve, slope, low, high):
            finding = replace(finding, verdict=Verdict.REFUTED, reason="")
    finding = _noticing(finding, Fault.RATE, _room(finding, low, high), slope)
    numbers = finding.numbers | {"plain_slope": curve.slope().value}
    return replace(finding, measured=f"slope {limit}, bend {bend:.2g}", required=required, numbers=numbers)


def rate_bound(case: str, curve: Curve, slope: float, margin: float = 0.1) -> Finding:
    """The curve is O(x**slope): at its last three points it falls at least that fast, less the margin."""
    rising = curve.direction > 0
    low, high = (-math.inf, slope + margin) if rising else (slope - margin, math.inf)
    required = f"slope ≤ {high:.3g}" if rising else f"slope ≥ {low:.3g}"
    if trouble := _no_slope(curve):
        return Finding(case, Verdict.INCONCLUSIVE, "no slope", required, trouble)
    tail = curve[-3:].slope()
    finding = between(case, tail, low, high, level=WITH_MARGIN if margin else WITHOUT_MARGIN)
    # An error that levels off spoils the last step long before it spoils the last three points.
    last_step = between(case, curve[-2:].slope(), low, high)
    if finding.verdict is Verdict.CONFIRMED and last_step.verdict is Verdict.REFUTED:
        finding = _undecided(finding, _LEVELLING_OFF)
    finding = _against_rivals(finding, curve, slope, low, high)
    finding = _noticing(finding, Fault.RATE, margin, slope)
    return replace(finding, measured=f"slope {tail}", required=required)


def falls(case: str, curve: Curve) -> Finding:
    """The curve falls over the sizes tried, with a slope below -0.04, and its last step does not go the other way."""
    if trouble := _no_slope(curve):
        return Finding(case, Verdict.INCONCLUSIVE, "no slope", "it falls", trouble)
    finding = falling(case, curve, level=WITHOUT_MARGIN)
    last_step = falling(case, curve[-2:], useful=0, level=WITHOUT_MARGIN)
    if {finding.verdict, last_step.verdict} == {Verdict.CONFIRMED, Verdict.REFUTED}:
        return _undecided(finding, "the curve turns at its end; larger sizes would show where it goes")
    return finding


def tends_to(case: str, curve: Curve, target: float, margin: float, order: float | None = None) -> Finding:
    """As x falls to 0 the curve tends to ``target``, to within the absolute ``margin``.

    The limit is that of a parabola. Its distance from the limit of a line through the last two points stands for
    the terms left out, and counts against the margin. Give ``order`` only if theory says that the curve is a series
    in x**order: the parabola is then in that variable, and no other power is tried.
    """
    if curve.direction > 0:
        raise InputError("tends_to needs a curve whose x falls towards 0: use curve.against(...)")
    if order is not None:
        curve = curve.against(curve.x ** checks.positive(order, "order"))
    low = target - margin
    high = target + margin
    limit = curve.limit(2)
    doubt = abs(limit.value - curve[-2:].limit(1).value)
    finding = between(case, limit, low, high, doubt)
    least, most = limit.interval()
    if finding.verdict is Verdict.CONFIRMED and (least - doubt < low or most + doubt > high):
        finding = _undecided(finding, NOT_ASYMPTOTIC)
    if order is None and finding.verdict is not Verdict.INCONCLUSIVE:
        rival = other_limit(curve, low, high, within=finding.verdict is Verdict.REFUTED)
        finding = _unless(rival, finding, "Smaller x, or order= if theory knows it, would settle it")
    finding = _noticing(finding, Fault.VALUE, _room(finding, low + doubt, high - doubt), target)
    measured = f"{curve.means[-1]:.4g} at the end, tending to {limit}"
    return replace(finding, measured=measured, required=f"{target:.5g} ± {margin:.2g}")


def agrees(
    case: str, measured: Estimate | float, target: float, margin: float, kind: str = "value"
) -> Finding:
    """A mean over replicates, or a number with no noise, is ``target`` to within the absolute ``margin``.

    The ``kind`` says what the target is: a "value", a "rate", or a "bound" if the margin is part of the statement.
    """
    low = target - margin
    high = target + margin
    finding = between(case, _as_estimate(measured), low, high)
    fault = Fault(checks.choice(kind, "kind", list(Fault)))
    return replace(
        _noticing(finding, fault, _room(finding, low, high), target), required=f"{target:.6g} ± {margin:.2g}"
    )


def at_least(case: str, measured: Estimate | float, bound: float) -> Finding:
    """A mean over replicates, or a number with no noise, is no less than ``bound``."""
    finding = between(case, _as_estimate(measured), bound, math.inf, level=WITHOUT_MARGIN)
    return replace(finding, required=f"at least {bound:.6g}")


def never_exceeds(
    case: str, values: ArrayLike, bounds: ArrayLike, trivial: float = math.inf, trials: float | None = None
) -> Finding:
    """values ≤ bounds in every instance, but for rounding.

    Args:
        trivial: A size that the values could not reach anyway. Bounds that are all above it cannot fail.
        trials: The values are frequencies in so many independent trials each, and the bounds are on their
            probabilities. Values with ``trivial=1`` are shares, so without ``trials`` an excess is judged as if it
            came from the fewest trials that could give it. ``trials=math.inf`` says that they are exact.
    """
    left, right = np.broadcast_arrays(checks.as_real(values, "values"), checks.as_real(bounds, "bounds"))
    required = "no instance above its bound"
    if left.size == 0 or not (np.isfinite(left).all() and (right > 0).all()):
        return Finding(
            case, Verdict.INCONCLUSIVE, "nothing", required, "it needs finite values and positive bounds"
        )
    least, most = _what_values_allow(left, trivial, trials)
    reach = right * (1 + _ROUNDING)
    over = int(np.count_nonzero(left > reach))
    verdict = Verdict.INCONCLUSIVE
    reason = ""
    if (least > reach).any():
        verdict = Verdict.REFUTED
    elif right.min() >= trivial:
        reason = f"too weak to fail: the least bound is {right.min():.3g}, and it must be below {trivial:.3g}"
    elif (most <= reach).all():
        verdict = Verdict.CONFIRMED
    elif trials is None:
        reason = "a frequency may exceed its probability by chance: say in how many trials, with trials="
    else:
        reason = f"{trials:,} trials cannot tell whether the probability is within its bound. More would"
    largest = float(np.max(left / right))
    measured = f"{over:,} of {left.size:,} above; largest ratio {largest:.3g}"
    numbers = {"above": over, "instances": left.size, "largest_ratio": largest}
    finding = Finding(case, verdict, measured, required, reason, numbers)
    return _noticing(finding, Fault.BOUND, max(1 - float(np.max(most / right)), 0), 1)


def control(finding: Finding) -> Finding:
    """For a case that is wrong on purpose. Unless the rule refutes it, the rule's other verdicts are void."""
    caught = finding.verdict is Verdict.REFUTED
    return replace(
        finding,
        case=f"control: {finding.case}",
        verdict=Verdict.CONFIRMED if caught else Verdict.INCONCLUSIVE,
        required=f"must miss {finding.required}",
        reason="" if caught else "the measurement cannot tell this control from the claim; sharpen it",
        role=Role.CONTROL,
    )


def reading(name: str, finding: Finding) -> Finding:
    """File a finding under one reading of an ambiguous statement, which is refuted only if all readings are."""
    return replace(finding, reading=name)


def aside(finding: Finding) -> Finding:
    """Show a finding beside a claim's own, for comparison. It has no say in the verdict."""
    return replace(finding, role=Role.ASIDE)


def _noticing(finding: Finding, fault: Fault, size: float, scale: float) -> Finding:
    """Record how small a fault a confirmation would have noticed."""
    if finding.verdict is not Verdict.CONFIRMED:
        return finding
    return replace(finding, numbers=finding.numbers | {fault.key: float(size / (abs(scale) or 1))})


def _room(finding: Finding, low: float, high: float) -> float:
    """Give the least shift that takes a finding's interval out of the range, whichever way it goes."""
    return max(high - finding.numbers["high"], finding.numbers["low"] - low)


def _what_values_allow(values: Array, trivial: float, trials: float | None) -> tuple[Array, Array]:
    """Give the least and the most that each instance can be."""
    shares = bool(((values >= 0) & (values <= 1)).all())
    if trials == math.inf or (trials is None and not (shares and trivial == 1)):
        return values, values
    if not shares:
        raise InputError("with trials=, the values must be frequencies from 0 to 1")
    if trials is not None:
        return probability_bounds(values, checks.integer(trials, "trials"))
    fewest = math.lcm(*(Fraction(value).limit_denominator(_MOST_TRIALS).denominator for value in values.flat))
    return probability_bounds(values, min(fewest, _MOST_TRIALS))[0], values


def _against_rivals(finding: Finding, curve: Curve, slope: float, low: float, high: float) -> Finding:
    if finding.verdict is Verdict.INCONCLUSIVE:
        return finding
    if finding.verdict is Verdict.CONFIRMED and curve.missing.any():
        return _undecided(finding, unscored(curve.missing.max()))
    find = rescues_rate if finding.verdict is Verdict.REFUTED else undermines_rate
    return _unless(find(curve, slope, low, high), finding, "More sizes or replicates would settle it")


def _unless(rival: str, finding: Finding, remedy: str) -> Finding:
    if not rival:
        return finding
    outcome = "hold" if finding.verdict is Verdict.REFUTED else "fail"
    return _undecided(finding, f"{rival} fits the curve too, and then the claim would {outcome}. {remedy}")


def _undecided(finding: Finding, reason: str) -> Finding:
    return replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason)


def _as_estimate(measured: Estimate | float) -> Estimate:
    return measured if isinstance(measured, Estimate) else Estimate(float(measured))


def _no_slope(curve: Curve) -> str:
    if not np.isfinite(curve.means).all():
        return "some measurements are not finite"
    if np.abs(curve.means).min() < ROUNDING_FLOOR:
        return "at the rounding floor: a harder function or smaller sizes would show the rate"
    if curve.means.min() < 0:
        return "the curve is not positive throughout, so it has no slope on logarithmic axes"
    if curve.counts.min() < 2:
        return "no interval: that takes at least two replicates at each size"
    return "" if len(curve) >= 3 else "it takes three sizes to see whether a curve bends"
