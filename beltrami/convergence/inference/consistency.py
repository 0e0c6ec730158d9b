"""Whether an error tends to zero on one case: the test that checks and assertions share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from beltrami.convergence.inference.bias import Bias, own_limit
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import at_most, between, is_shown_above
from beltrami.convergence.inference.trend import FALLING, USEFUL, end_of, falling

FEWEST_SIZES = 3  # which show where a curve is going
_FEWEST_POINTS = (
    2000  # on fewer, a neighbourhood can be as wide as the shape, and a sound error may not yet fall
)
_LARGER = "Larger sizes would settle it"


@dataclass(frozen=True)
class Standard:
    """What an error is held to."""

    tolerance: float  # the most that may be left of it in the limit
    allows_a_floor: bool  # within the tolerance. Otherwise any error that is shown to level off is refuted
    negligible: float  # an error this small need not fall: it may be rounding
    in_words: Callable[[float], str]  # writes an error with its unit


class Decision(NamedTuple):
    """A finding, and whether more clouds could change it."""

    finding: Finding
    is_open: bool


def consistency(case: str, error: Curve, bias: Bias, standard: Standard) -> Decision:
    """Judge one case. Its error must fall, and its bias in the limit must be within the tolerance."""
    words = standard.in_words
    last = float(error.means[-1])
    seen = f"the error is {words(last)} at N = {error.x[-1]:,.0f}"
    finding = Finding(
        case, Verdict.CONFIRMED, seen, f"an error below {words(standard.tolerance)} in the limit"
    )
    if _is_within(last, standard.negligible):
        numbers = {"last": last, "low": 0, "high": standard.negligible}
        return Decision(replace(finding, measured=f"{seen}, which is negligible", numbers=numbers), False)
    outcome = _outcome(error, bias, standard)
    if outcome.verdict is Verdict.REFUTED and error.x[-1] < _FEWEST_POINTS:
        outcome = outcome._replace(
            verdict=Verdict.INCONCLUSIVE, reason=f"so few points cannot show a limit. {_LARGER}"
        )
    return Decision(
        replace(
            finding,
            verdict=outcome.verdict,
            measured=f"{seen}, with slope {error.slope():z.2f}, and {outcome.words}",
            reason=outcome.reason,
            numbers={"last": last, "slope": error.slope().value, **outcome.numbers},
        ),
        outcome.is_open,
    )


class _Outcome(NamedTuple):
    verdict: Verdict
    words: str
    numbers: dict[str, float]  # ``low`` and ``high`` bound what is left in the limit
    reason: str = ""
    is_open: bool = False


def _outcome(error: Curve, bias: Bias, standard: Standard) -> _Outcome:
    words = standard.in_words
    low, high = bias.limit.interval()
    limit = {"value": bias.limit.value, "low": low, "high": high}
    tends_to = f"its bias tends to {words(bias.limit.value)} (from {words(low)} to {words(high)})"
    pinned = between("", bias.limit, -math.inf, standard.tolerance).verdict
    is_small = _is_within(error.replicates[-1].max(), standard.tolerance)
    has_bias = is_shown_above(bias.last, standard.negligible**2)

    def undecided(what: str, reason: str) -> _Outcome:
        return _Outcome(Verdict.INCONCLUSIVE, what, limit, f"{reason}. {_LARGER}", is_open=True)

    if has_bias and pinned is not Verdict.CONFIRMED and _is_on_its_way(error, bias):
        return undecided(
            tends_to, f"it is still falling, and that does not pin it to {words(standard.tolerance)}"
        )
    # A small bias that has crossed zero may be at the top of a hump, from which a slower term takes it down again.
    may_stay = has_bias and not (pinned is Verdict.CONFIRMED and bias.has_crossed_zero)
    bias_level = _level("its bias", bias.curve, words) if may_stay and _stays(bias.curve, is_small) else None
    error_level = _level("it", error, words) if _stays(error, is_small) else None
    if level := error_level or bias_level:
        most = max(high, level.numbers["high"])
        if not standard.allows_a_floor:
            is_slight = _is_within(most, standard.tolerance)
            return level._replace(reason="an explicit tolerance= would allow that" if is_slight else "")
        if not _is_within(level.numbers["low"], standard.tolerance):
            return level
    if pinned is Verdict.REFUTED:
        return _Outcome(Verdict.REFUTED, tends_to, limit)
    if pinned is Verdict.INCONCLUSIVE:
        return undecided(tends_to, f"that does not pin it to {words(standard.tolerance)}")
    if not is_small and not _falls(error):
        return undecided(tends_to, "the error is not shown to fall")
    if not is_small and not _is_within(floor := _floor_under(error), standard.tolerance):
        return undecided(tends_to, f"the error bends as if towards a floor of {words(floor)} or more")
    if level:
        if not _is_within(most, standard.tolerance) or "level" not in level.numbers:
            return undecided(level.words, f"that does not pin it to {words(standard.tolerance)}")
        return level._replace(verdict=Verdict.CONFIRMED, numbers=level.numbers | {"high": most})
    # Noise that is not seen to fall is part of the limit. A bias that is not seen to fall is worth a closer look.
    high = high if _falls(error) else max(high, float(error.replicates[-1].max()))
    is_open = may_stay and not standard.allows_a_floor and not end_of(bias.curve).slope().value < USEFUL
    return _Outcome(
        Verdict.CONFIRMED, f"in the limit it is below {words(high)}", limit | {"high": high}, is_open=is_open
    )


def follows(case: str, curve: Curve, allowance: float, typical: Curve, standard: Standard) -> Decision:
    """Judge an error at special places, such as the largest. Above its ``allowance`` it must fall too.

    It scatters widely, so it stays once it is shown to fall under half as fast as the ``typical`` error.
    """
    words = standard.in_words
    last = float(curve.means[-1])
    measured = words(last)
    finding = Finding(
        case, Verdict.CONFIRMED, measured, f"below {words(allowance)}, or falling", "", {"last": last}
    )
    if _is_within(last, allowance):
        return Decision(finding, False)
    finding = replace(finding, measured=f"{measured}, with slope {curve.slope():z.2f}")
    if (
        _stays(curve, False, min(USEFUL, np.nan_to_num(typical.slope().value) / 2))
        and curve.x[-1] >= _FEWEST_POINTS
    ):
        return Decision(replace(finding, verdict=Verdict.REFUTED, reason="it does not fall"), False)
    if _falls(curve):
        return Decision(finding, False)
    reason = f"that does not show it to fall. {_LARGER}"
    return Decision(replace(finding, verdict=Verdict.INCONCLUSIVE, reason=reason), True)


def _falls(curve: Curve) -> bool:
    """Tell whether a curve falls as a whole, and still seems to at its end."""
    return falling("", curve).verdict is Verdict.CONFIRMED and end_of(curve).slope().value < FALLING


def _stays(curve: Curve, is_small: bool, useful: float = USEFUL) -> bool:
    """Tell whether a curve has stopped falling. A small one that fell and now rises may have passed through zero."""
    whole = falling("", curve, useful).verdict
    end = falling("", end_of(curve), USEFUL if whole is Verdict.CONFIRMED else useful).verdict
    if whole is Verdict.REFUTED:
        return end is not Verdict.CONFIRMED
    has_turned = is_small and is_shown_above(end_of(curve).slope(), -FALLING)
    return end is Verdict.REFUTED and not has_turned


def _is_on_its_way(error: Curve, bias: Bias) -> bool:
    """Tell whether a bias may be far from its limit, as that of a kernel is while it is too wide for the function.

    That shows in the width, or in an error that is mostly bias and falls ever faster.
    """
    end = end_of(error).slope()
    gathers_pace = end.interval()[1] < 0 and end.value < error.slope().value
    return bias.goes_with_the_width or (gathers_pace and bias.last.value > error.means[-1] ** 2 / 2)


def _is_within(value: float, bound: float) -> bool:
    return at_most("", value, bound).verdict is Verdict.CONFIRMED


def _floor_under(error: Curve) -> float:
    """Give the least floor that an error's last sizes show, if that would be a quarter of its square or more."""
    tail = error[min(int((error.x < error.x[-1] / 16.5).sum()), len(error) - FEWEST_SIZES) :]
    least = own_limit(Curve(tail.x, [values**2 for values in tail.replicates])).interval()[0]
    return math.sqrt(least) if least > error.means[-1] ** 2 / 4 else 0


def _level(name: str, curve: Curve, words: Callable[[float], str]) -> _Outcome:
    """Report the level at which a curve stays, or to which it has grown, as a refutation."""
    last = float(curve.means[-1])
    end = end_of(curve)
    logarithm = end.combine(np.eye(len(end))[-1], log=True)
    low, high = (math.exp(each) for each in logarithm.interval())
    grows = is_shown_above(curve.slope(), -FALLING) and end.slope().value > -FALLING
    said = f"{name} {'grows to' if grows else 'levels off at'} {words(last)} (from {words(low)} to {words(high)})"
    return _Outcome(Verdict.REFUTED, said, {"low": low, "high": high} | ({} if grows else {"level": last}))
