"""Rivals to a verdict on a rate. Each function names one that the data do not rule out, or gives ""."""

import math

import numpy as np

from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.rivals import DISTINCT, SUGGESTIVE, VISIBLE, ruled_out_above
from beltrami.convergence.inference.rivals.shapes import LogCurve, Shapes
from beltrami.convergence.inference.trend import falling

# A curve that lands on the very slope claimed would otherwise be a coincidence, so any other slope pays 3σ.
_OTHER_SLOPE = 9.0
_NEAR_TIE = 4.0  # a floor whose χ² is within this of a sound shape's is not ruled out
_CLEAR_WIN = 1.0  # more χ² than the coarseness of the grids can account for

_SLOW_FACTOR = "a logarithmic factor"
_LOG_POWERS = np.arange(2, 25) / 8
_GAPS = 2.0 ** (np.arange(-13, 9) / 4)
_SHARES = 2.0 ** (np.arange(-12, 40) / 3)  # a later term under 1/16 looks like the bend of most real curves
_CROSSED = 3.0  # the share from which a crossing lies behind, and the curve bends less at each step
_SUMS = (1.0, 0.5)
_BLENDS = (*_SUMS, -0.5, -1.0)


def rescues_rate(curve: Curve, slope: float, low: float, high: float) -> str:
    """Name a shape with a limiting slope from ``low`` to ``high`` that fits a curve which seems to have another.

    Any curve could turn beyond its last size. So a rival counts if the curve visibly bends its way, or else if it
    has the claimed ``slope``, has begun its turn, and falls at least half that fast over the last step. A power of
    a logarithm has no turn to begin, so with one the curve need only fall.
    """
    data = LogCurve(curve)
    slope = curve.direction * slope
    low, high = sorted((curve.direction * low, curve.direction * high))
    begun = {
        _SLOW_FACTOR: data.logarithmic(np.arange(-24, 33) / 8, origins=(2, 1, 2 / 3, 1 / 3)),
        "a second-order term": data.settling(slope),
        "a change of regime": data.turning(_GAPS, _SHARES[_SHARES >= 1], _BLENDS),
    }
    families = begun | {"a later change of regime": data.turning(_GAPS, _SHARES[_SHARES < 1], _BLENDS)}
    straight = data.fit(data.straight())[0]
    best = min(straight, *(data.fit(shapes).min() for shapes in families.values()))
    plausible = ruled_out_above(best, curve)
    for name, shapes in families.items():
        if data.fit(shapes, low, high).min() < min(plausible, straight - SUGGESTIVE):
            return name
    for name, shapes in begun.items():
        is_halfway = data.slopes(shapes, slope)[:, -2] * slope >= slope**2 / 2
        is_under_way = is_halfway | (name == _SLOW_FACTOR and falling("", curve).verdict is Verdict.CONFIRMED)
        if (data.fit(shapes, slope, slope)[is_under_way] < plausible).any():
            return name
    return ""


def undermines_rate(curve: Curve, slope: float, low: float, high: float) -> str:
    """Name a shape with a limiting slope outside ``low`` to ``high`` that explains the curve as well."""
    low, high = sorted((curve.direction * low, curve.direction * high))
    claim = _Claim(LogCurve(curve), curve.direction * slope, low, high)
    is_bound = not math.isfinite(claim.low)
    if not is_bound and claim.shows_logarithm():
        return "a logarithmic factor on a faster rate"
    # A bound is judged by the slope at the end, with no extrapolation that would notice a turn under way.
    if claim.shows_slower_term() or (is_bound and claim.may_be_turning()):
        return "a floor, or a slower term,"
    return ""


class _Claim:
    """A claimed slope, and how well the shapes that bear it out fit the curve."""

    def __init__(self, data: LogCurve, slope: float, low: float, high: float) -> None:
        self.data = data
        self.slope = slope
        self.low = low
        self.high = high
        self._margin = high - slope
        # A rival must lose a third of the rate. A term only a little slower looks like any real curve.
        self._slower = max(high + self._margin, 2 * slope / 3)
        self._gaps = np.append(_GAPS, np.abs([slope, data.steps[0]]).clip(_GAPS[0]))
        self._line = data.fit(data.straight())[0]
        self._straight = self._misfit(data.straight())
        self._sound = min(self._straight, self._misfit(data.settling(slope)))

    def shows_logarithm(self) -> bool:
        """Whether the curve visibly bends as a logarithm would, on a rate that is clearly faster."""
        misfit = self.data.fit(self.data.logarithmic(_LOG_POWERS), high=self.low - self._margin / 2).min()
        return bool(misfit < min(self._line - VISIBLE, self._sound + DISTINCT))

    def shows_slower_term(self) -> bool:
        """Whether the curve visibly bends as it would on its way to a floor, or to a slower rate."""
        misfit = self._misfit(self.data.turning(self._gaps, _SHARES, _SUMS), self._slower)
        to_beat = self._sound + _NEAR_TIE
        before, last = self.data.steps[-2:]
        if before < 0 and last * (last / before) ** 2 < self.slope:
            # It would still be steep enough after bending twice more as it just did, so the rival must fit better.
            crossed = self.data.turning(_GAPS, _SHARES[_SHARES >= _CROSSED], _SUMS)
            crossed_misfit = self.data.fit(crossed, self.low, self.high).min() + _OTHER_SLOPE
            to_beat = min(self._sound, crossed_misfit) - _CLEAR_WIN
        return misfit < min(self._straight - VISIBLE, to_beat)

    def may_be_turning(self) -> bool:
        """Whether a turn that is half done, and would lose the slope by the next size, fits nearly as well.

        A straight line at the very slope that is claimed outweighs a slower term, though not a floor.
        """
        begun = self.data.turning(self._gaps, _SHARES[_SHARES >= 1], _SUMS)
        slower_term = (self._slower, min(self._sound, self._straight - _OTHER_SLOPE))
        floor = (max(self._slower, 0), min(self._sound, self._line))
        for least, to_beat in (slower_term, floor):
            limits = self.data.limits(begun, least)
            slows = self.data.slopes(begun, limits)[:, -1] > self.slope
            if (self.data.fit(begun, limits, limits)[slows] < to_beat + SUGGESTIVE).any():
                return True
        return False

    def _misfit(self, shapes: Shapes, least: float = -math.inf) -> float:
        """Give the least χ² of these shapes, where one that starts at another slope than the claimed pays for it."""
        as_claimed = np.maximum(self.slope + shapes.turns, least)
        exact = self.data.fit(shapes, as_claimed, as_claimed).min()
        return float(min(exact, self.data.fit(shapes, least).min() + _OTHER_SLOPE))
