"""One number of a check against N, and the points that a target error would take."""

import math
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.saving.records import Record
from beltrami.convergence.inference.curve import Curve, Estimate

_LATE = 16  # a plan also allows for the slope over the sizes within this factor of the largest
_SLOWEST = -1e-3  # a slope, and
_FARTHEST = 100  # a logarithm of a number of points, which keep a hopeless plan finite


@dataclass(frozen=True, repr=False)
class Plan(Record):
    """The points that a target error takes, on the case that needs most, with a 95% range."""

    points: float
    low: float
    high: float
    case: str
    extrapolated: bool

    def __repr__(self) -> str:
        beyond = ", extrapolated" if self.extrapolated else ""
        return f"about {self.points:,.0f} points on the {self.case} ({self.low:,.0f} to {self.high:,.0f}{beyond})"


class Trend:
    """One number of a check, by cell in ``sizes`` and ``values``, and by size in ``steps`` and ``means``."""

    def __init__(self, sizes: Array, values: Array) -> None:
        self.sizes = sizes
        self.values = values
        self.steps = np.unique(sizes)
        self.curve = Curve(self.steps, [values[sizes == size] for size in self.steps])
        self.means = self.curve.means
        self.last = float(self.means[-1]) if len(sizes) else math.nan

    def slope(self, span: float = math.inf) -> Estimate:
        """Fit the slope of log value on log N, over the sizes within this factor of the largest."""
        return self.curve[min(int((self.steps < self.steps[-1] / span).sum()), len(self.steps) - 2) :].slope()


def plan_for(case: str, trend: Trend, target: float) -> Plan:
    """Go from the size whose error is nearest the target, along the slopes that the cells allow."""
    gaps = math.log(target) - np.log(np.maximum(trend.means, np.finfo(float).tiny))
    nearest = np.argmin(np.abs(gaps))
    slope = trend.slope()
    slopes = np.minimum([slope.value, *slope.interval(), trend.slope(_LATE).value], _SLOWEST)
    scatter = slope.standard_error * math.sqrt(len(trend.sizes)) * np.log(trend.sizes).std()
    reaches = gaps[nearest] + 2 * scatter * np.array([[0], [-1], [1]])
    sizes = np.ceil(trend.steps[nearest] * np.exp(np.minimum(reaches / slopes, _FARTHEST)))
    inside = trend.steps[0] <= sizes[0, 0] <= trend.steps[-1]
    return Plan(float(sizes[0, 0]), float(sizes.min()), float(sizes.max()), case, not inside)
