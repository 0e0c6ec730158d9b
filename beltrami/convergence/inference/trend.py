"""What it means that a curve falls, and that it stays."""

import math
from dataclasses import replace

from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import WITH_MARGIN, between

FALLING = -0.04  # the slowest slope that counts. At it, halving an error takes 30 million times the points
USEFUL = -0.1  # a curve that may be falling this fast is never said to stay


def falling(case: str, curve: Curve, useful: float = USEFUL, level: float = WITH_MARGIN) -> Finding:
    """Judge whether a curve falls towards its limit, by its slope on logarithmic axes.

    It falls if the slope is shown to be below ``FALLING``. It stays if the slope is estimated above that, and is
    shown to be above ``useful``.
    """
    slope = towards_the_limit(curve)
    finding = between(case, slope, -math.inf, FALLING, level=level)
    if finding.verdict is Verdict.INCONCLUSIVE and slope.value > FALLING:
        slower = between(case, slope, -math.inf, useful)
        finding = slower if slower.verdict is Verdict.REFUTED else finding
    measured = f"from {curve.means[0]:.3g} to {curve.means[-1]:.3g}, slope {curve.slope()}"
    return replace(finding, measured=measured, required="it falls")


def towards_the_limit(curve: Curve) -> Estimate:
    """Give a curve's slope, with the sign that it has on the way to the limit."""
    slope = curve.slope()
    return replace(slope, value=curve.direction * slope.value)


def end_of(curve: Curve) -> Curve:
    """Give the sizes from a quarter of the largest on, and at least two."""
    return curve[min(int((curve.x < curve.x[-1] / 4.1).sum()), len(curve) - 2) :]
