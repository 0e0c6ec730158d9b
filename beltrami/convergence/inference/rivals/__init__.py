"""Other shapes that a measured curve could have, under which a verdict on it would be the opposite one.

A few sizes never prove a limit. So before a verdict stands, each family of rivals is fitted to the means, and its
χ² is compared with that of the shapes that support the verdict. The thresholds here are gaps in χ².
"""

import math

import numpy as np
from scipy import special

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Curve

# Chance opens these gaps, in one direction, 0.5%, 1% and 2.5% of the time.
DISTINCT = 6.6  # rules a shape out
VISIBLE = 5.4  # shows a bend clearly enough to hold back the confirmation of a rate
SUGGESTIVE = 3.8  # is enough to hold back a refutation, or an extrapolation

RESOLUTION = 1e-3  # no real curve follows a two-term shape more closely than this, relative to its size


def steadied(errors: Array, curve: Curve) -> Array:
    """Pull standard errors halfway towards their trend over the sizes, lest one be tiny by luck."""
    if not (errors > 0).all():
        return np.full(len(errors), errors.max())
    freedom = curve.counts - 1
    trend = curve.pooled_errors() * errors / curve.standard_errors
    return np.asarray(np.sqrt((freedom * errors**2 + freedom.mean() * trend**2) / (freedom + freedom.mean())))


def first_logarithm(curve: Curve) -> float:
    """Give log N, or log 1/x, at the first size. An x on the wrong side of 1 has other units, and counts as 1/e."""
    logarithm = curve.direction * math.log(curve.x[0])
    return logarithm if logarithm > 0 else 1.0


def ruled_out_above(best: float, curve: Curve) -> float:
    """Give the χ² above which a shape is ruled out. It is higher with few replicates, and if no shape fits well."""
    student = (special.stdtrit(np.sum(curve.counts - 1), 0.995) / special.ndtri(0.995)) ** 2
    return float(best + DISTINCT * student * max(1, best / len(curve)))
