"""The exponential in the terms of a Gauss sum."""

import math

import numpy as np

from beltrami._core.machine.compiled import inlined

UNDERFLOW = 700.0  # an exponent beyond which a term is zero
_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))  # exact to rounding, up to ln 2 / 2
_EXPONENT_BIAS = 1023  # of a double
_MANTISSA_BITS = 52


@inlined
def decay(x: float) -> float:
    """Give exp(-x), as 2ⁿ times a Taylor series.

    A loop that calls ``math.exp`` takes one number at a time, whereas one that calls this is vectorised.
    """
    is_normal = x < UNDERFLOW
    x = x if is_normal else 0.0
    doublings = np.rint(x * (-1 / math.log(2)))
    rest = -x - doublings * math.log(2)
    series = 0.0
    for coefficient in _SERIES:
        series = series * rest + coefficient
    bits = np.int64((np.int32(doublings) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * float(bits.view(np.float64)) if is_normal else 0.0
