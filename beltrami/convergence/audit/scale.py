"""What an error on a real cloud is relative to."""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.audit.yardstick import ABSOLUTE, RELATIVE, NoEstimate
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.auditable import typical_size

_ROUNDING = 1e-11  # of the largest difference quotient that the values allow


def unit_of_error(
    quantity: Quantity,
    truth: Array,
    points: Array,
    values: Array,
    dim: int,
    ball_radius: float,
    is_zero: bool = False,
) -> tuple[float, str]:
    """Give what misses are divided by, and the error's name. The arrays are those of the judged points."""
    if quantity.error_name:
        return 1, Scoring().error_name(quantity, is_absolute=False)
    size = typical_size(truth)
    if quantity.takes_functions:
        if not size > _ROUNDING * max(np.ptp(values), np.abs(values).max() * 1e-3) * quantity.unit(
            ball_radius, dim
        ):
            raise NoEstimate(f"the {quantity.title} is zero but for rounding, so there is no relative error")
        return size, RELATIVE
    natural = quantity.unit(math.sqrt(points.var(axis=0).sum()), dim)
    return (natural, ABSOLUTE) if is_zero or size < math.sqrt(_ROUNDING) * natural else (size, RELATIVE)
