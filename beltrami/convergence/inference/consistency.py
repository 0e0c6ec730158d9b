"""Whether an error tends to zero on one case: the test that checks and assertions share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from beltrami.convergence.inference.bias import Bias, own_limit
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import between, is_at_most, is_shown_above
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
    if is_at_most(last, standard.negligible):
        numbers = {"last": last, "low": 0, "high": standard.negligible}
        return Decision(replace(finding, measured=f"{seen}, which is negligible", numbers=numbers), False)
    outcome = _Test(error, bias, standard).outcome()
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


class _Test:
    """The test of consistency on an error that is more than rounding."""

    def __init__(self, error: Curve, bias: Bias, standard: Standard) -> None:
        self.error = error
        self.bias = bias
        self.standard = standard
        self.low, self.high = bias.limit.interval()
        self.pinned = between("", bias.limit, -math.inf, standard.tolerance).verdict
        self.last = float(error.replicates[-1].max())
        self.is_small = is_at_most(self.last, standard.tolerance)
        self.has_bias = is_shown_above(bias.last, standard.negligible**2)
        # A small bias that has crossed zero may be at the top of a hump, from which a slower term takes it down.
        self.bias_may_stay = self.has_bias and not (
            self.pinned is Verdict.CONFIRMED and bias.has_crossed_zero
        )

    def outcome(self) -> _Outcome:
        """Look for a refutation first, and then for whatever stands in the way of a pass."""
        words = self.standard.in_words
        tolerance = self.standard.tolerance
        unpinned = f"that does not pin it to {words(tolerance)}"
        if self.has_bias and self.pinned is not Verdict.CONFIRMED and _is_on_its_way(self.error, self.bias):
            return self._undecided(f"it is still falling, and {unpinned}")
        level = self._level()
        if level and not (self.standard.allows_a_floor and is_at_most(level.numbers["low"], tolerance)):
            is_slight = is_at_most(max(self.high, level.numbers["high"]), tolerance)
            return level._replace(reason="an explicit tolerance= would allow that" if is_slight else "")
        if self.pinned is Verdict.REFUTED:
            return self._of_the_limit(Verdict.REFUTED)
        if self.pinned is Verdict.INCONCLUSIVE:
            return self._undecided(unpinned)
        if not self.is_small and not _falls(self.error):
            return self._undecided("the error is not shown to fall")
        if not self.is_small and not is_at_most(floor := _floor_under(self.error), tolerance):
            return self._undecided(f"the error bends as if towards a floor of {words(floor)} or more")
        if level is None:
            return self._vanishing()
        most = max(self.high, level.numbers["high"])
        if "level" not in level.numbers or not is_at_most(most, tolerance):
            return self._undecided(unpinned)._replace(words=level.words)
        return level._replace(verdict=Verdict.CONFIRMED, numbers=level.numbers | {"high": most})

    def _level(self) -> _Outcome | None:
        """Report the error if it stays, or else the bias if that does."""
        if _stays(self.error, self.is_small):
            return _at_its_level("it", self.error, self.standard.in_words)
        if self.bias_may_stay and _stays(self.bias.curve, self.is_small):
            return _at_its_level("its bias", self.bias.curve, self.standard.in_words)
        return None

    def _vanishing(self) -> _Outcome:
        """Pass the case. Noise that is not seen to fall counts in its bound."""
        bound = self.high if _falls(self.error) else max(self.high, self.last)
        words = f"in the limit it is below {self.standard.in_words(bound)}"
        # More clouds may yet show a floor under a bias that is not slight and does not seem to fall.
        is_slight = is_at_most(self.bias.last.value, (self.standard.tolerance / 10) ** 2)
        is_open = self.bias_may_stay and not is_slight and not end_of(self.bias.curve).slope().value < USEFUL
        numbers = {"value": self.bias.limit.value, "low": self.low, "high": bound}
        return _Outcome(Verdict.CONFIRMED, words, numbers, is_open=is_open)

    def _of_the_limit(self, verdict: Verdict) -> _Outcome:
        numbers = {"value": self.bias.limit.value, "low": self.low, "high": self.high}
        value, low, high = map(self.standard.in_words, numbers.values())
        return _Outcome(verdict, f"its bias tends to {value} (from {low} to {high})", numbers)

    def _undecided(self, reason: str) -> _Outcome:
        return self._of_the_limit(Verdict.INCONCLUSIVE)._replace(reason=f"{reason}. {_LARGER}", is_open=True)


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
    if is_at_most(last, allowance):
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


def _floor_under(error: Curve) -> float:
    """Give the least floor that an error's last sizes show, if that would be a quarter of its square or more."""
    tail = error[min(int((error.x < error.x[-1] / 16.5).sum()), len(error) - FEWEST_SIZES) :]
    least = own_limit(Curve(tail.x, [values**2 for values in tail.replicates])).interval()[0]
    return math.sqrt(least) if least > error.means[-1] ** 2 / 4 else 0


def _at_its_level(name: str, curve: Curve, words: Callable[[float], str]) -> _Outcome:
    """Report the level at which a curve stays, or to which it has grown, as a refutation."""
    last = float(curve.means[-1])
    end = end_of(curve)
    logarithm = end.combine(np.eye(len(end))[-1], log=True)
    low, high = (math.exp(each) for each in logarithm.interval())
    grows = is_shown_above(curve.slope(), -FALLING) and end.slope().value > -FALLING
    said = f"{name} {'grows to' if grows else 'levels off at'} {words(last)} (from {words(low)} to {words(high)})"
    return _Outcome(Verdict.REFUTED, said, {"low": low, "high": high} | ({} if grows else {"level": last}))
