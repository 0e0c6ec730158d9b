"""The number of points at which a case is judged."""

import math

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.machine import memory
from beltrami.convergence.measure.case import Case

FEWEST_POINTS = 20
# For the cloud, its copies, the truth and the errors, without the estimator's own needs.
_BYTES_A_COORDINATE = 100
_COUNTLESS = 1e15  # points, beyond which a size is not worked out, lest it overflow
_UNITS = "Is the spacing in the units of the shape?"


def size_at(case: Case, spacing: float) -> int:
    """Give the number of points that have this spacing."""
    logarithm = math.log(case.volume) - case.manifold.dim * math.log(spacing)
    return round(math.exp(min(logarithm, math.log(2 * _COUNTLESS))))


def operating_size(case: Case, spacing: float | None, size: int | None) -> int:
    """Give the size that a spacing or a size asks for, or refuse one that is too small or too large to draw."""
    checks.at_most_one(spacing=spacing, size=size)
    bytes_a_point = _BYTES_A_COORDINATE * case.manifold.ambient_dim
    if size is not None:
        size = checks.integer(size, "size", at_least=FEWEST_POINTS)
        memory.require(bytes_a_point * size, f"a cloud of {size:,} points")
        return size
    if spacing is None:
        raise InputError("give the spacing of your points as spacing=, or their number as size=")
    size = size_at(case, checks.positive(spacing, "spacing"))
    count = f"{size:,}" if size < _COUNTLESS else f"over {_COUNTLESS:.0e}"
    cloud = f"a spacing of {spacing:g} puts {count} points on {case}, whose radius is about {case.length:.2g}"
    if size < FEWEST_POINTS:
        raise InputError(f"{cloud}, and it takes at least {FEWEST_POINTS}. {_UNITS}")
    memory.require(bytes_a_point * size, f"{cloud}. That", _UNITS)
    return size
