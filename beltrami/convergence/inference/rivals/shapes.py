"""Grids of shapes for a curve on logarithmic axes, and how well each fits it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.rivals import RESOLUTION, first_logarithm, steadied

# A real curve may miss any shape by this share of its own departure from a straight line.
_BEND_RESOLUTION = 0.1


class Shapes(NamedTuple):
    """Rows of log y less a straight line, at each size and at one step beyond the last."""

    bends: Array
    turns: Array  # what each row adds to the line's slope in the limit


class LogCurve:
    """A curve on logarithmic axes, with x turned so that the limit lies to the right and the last size at 0."""

    def __init__(self, curve: Curve) -> None:
        self._first_logarithm = first_logarithm(curve)
        self.u = curve.direction * np.log(curve.x / curve.x[-1])
        self._ahead = np.append(self.u, -self.u[-2])
        self._logs = np.log(curve.means)
        errors = steadied(curve.standard_errors / curve.means, curve)
        bend = np.std(self._logs - np.polyval(np.polyfit(self.u, self._logs, 1), self.u))
        self._weights = 1 / (errors**2 + RESOLUTION**2 + (_BEND_RESOLUTION * bend) ** 2)
        self.steps = np.diff(self._logs) / np.diff(self.u)  # the slope from each size to the next

    def limits(self, shapes: Shapes, low: ArrayLike = -math.inf, high: ArrayLike = math.inf) -> Array:
        """Give each shape's best limiting slope from ``low`` to ``high``."""
        u = self._centred(self.u)
        free = (self._logs - shapes.bends[:, :-1]) @ (self._weights * u) / (self._weights @ u**2)
        return np.asarray(np.clip(free + shapes.turns, low, high))

    def fit(self, shapes: Shapes, low: ArrayLike = -math.inf, high: ArrayLike = math.inf) -> Array:
        """Give each shape's χ², at its best height and its best limiting slope from ``low`` to ``high``."""
        lines = np.outer(self.limits(shapes, low, high) - shapes.turns, self.u)
        return np.asarray(self._centred(self._logs - shapes.bends[:, :-1] - lines) ** 2 @ self._weights)

    def slopes(self, shapes: Shapes, limits: Array | float) -> Array:
        """Give each shape's slope over every step, the one beyond the last size included."""
        return np.asarray((limits - shapes.turns)[:, None] + np.diff(shapes.bends) / np.diff(self._ahead))

    def straight(self) -> Shapes:
        return Shapes(np.zeros((1, len(self._ahead))), np.zeros(1))

    def settling(self, slope: float) -> Shapes:
        """A power law times 1 + c·h, where h vanishes at half to twice the claimed rate."""
        orders = (abs(slope) or 1) * np.array([0.5, 0.75, 1, 1.25, 1.5, 2])
        terms = np.exp(-orders[:, None] * (self._ahead - self.u[0]))
        bends = np.log1p(np.linspace(-0.6, 1, 161)[:, None, None] * terms).reshape(-1, len(self._ahead))
        return Shapes(bends, np.zeros(len(bends)))

    def logarithmic(self, powers: Array, origins: tuple[float, ...] = (1,)) -> Shapes:
        """A power law times a power of log N or log 1/t, which other units multiply by one of the ``origins``."""
        logs = self._first_logarithm * np.array(origins)[:, None] + self._ahead - self.u[0]
        bends = (powers[:, None, None] * np.log(logs)).reshape(-1, len(self._ahead))
        return Shapes(bends, np.zeros(len(bends)))

    def turning(self, gaps: ArrayLike, shares: Array, blends: tuple[float, ...]) -> Shapes:
        """One power law that gives way to another: a slower term, a floor, or the fall after a knee.

        Args:
            gaps: Between the two exponents.
            shares: The later term over the earlier one, at the last size.
            blends: 1 if the terms add, and 1/2 if their squares do. If negative, their reciprocals do: a knee.
        """
        gap, share, blend = (grid.reshape(-1, 1) for grid in np.meshgrid(gaps, shares, blends))
        bends = blend * np.logaddexp(0, np.log(share) + gap / abs(blend) * self._ahead)
        return Shapes(bends, (np.sign(blend) * gap)[:, 0])

    def _centred(self, values: Array) -> Array:
        return np.asarray(values - (values @ self._weights / self._weights.sum())[..., None])
