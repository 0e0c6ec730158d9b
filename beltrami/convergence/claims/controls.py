"""The control of a rate."""

import math
from dataclasses import replace

from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding
from beltrami.convergence.inference.intervals import between


def must_miss(case: str, curve: Curve, slope: float, margin: float = 0.1) -> Finding:
    """Hold a curve that is wrong on purpose to a rate. Over its last three points it has to be clearly slower."""
    bounds = (-math.inf, slope + margin) if curve.direction > 0 else (slope - margin, math.inf)
    finding = between(case, curve[-3:].slope(), *bounds)
    return judge.control(
        replace(finding, measured=f"slope {finding.measured}", required=f"slope {slope:.3g}")
    )
