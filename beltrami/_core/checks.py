"""Input checks. Each returns the value in the form that the numerics want, or names what is wrong."""

import math
import numbers
import sys
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array, Indices, Seed
from beltrami._core.errors import InputError, unknown_name

_LARGEST = 1e145  # coordinate, whose square leaves room for sums and for the inverse of a small spacing


def name_rows(mask: ArrayLike) -> str:
    """Name the rows that a mask selects, as 'row 3' or 'rows 3, 7, 9 and 12 more'."""
    rows = np.flatnonzero(mask)
    more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:3]))}{more}"


def plain(data: Any, name: str) -> Any:
    """Take the numbers out of a tensor, and refuse a mask, which NumPy would drop without a word."""
    rows = data if isinstance(data, list | tuple) else [data]
    if any(np.ma.is_masked(row) for row in rows):
        raise InputError(f"{name} has masked entries; remove or fill them first")
    if "torch" in sys.modules and isinstance(data, sys.modules["torch"].Tensor):
        tensor = data.detach().cpu()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    return data


def as_real(data: ArrayLike, name: str) -> Array:
    """Give a contiguous array of doubles."""
    data = plain(data, name)
    try:
        array = np.asarray(data)
        if array.dtype.kind != "c":
            return np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    raise InputError(f"{name} must be real, not complex")


def finite(array: Array, name: str) -> Array:
    """Refuse NaN and infinity, and name their rows."""
    good = np.isfinite(array)
    if not good.all():
        bad = ~good.reshape(len(array), -1).all(axis=1)
        raise InputError(f"{name}: NaN or infinity in {name_rows(bad)}")
    return array


def as_points(data: ArrayLike, name: str = "points", *, at_least: int = 1, width: int | None = None) -> Array:
    """Give a cloud of shape (n, D), with n ``at_least`` so many and D equal to any ``width``."""
    points = as_real(data, name)
    if points.ndim != 2 or points.shape[1] == 0:
        raise InputError(f"{name} must have shape (n, D), one point a row; got shape {points.shape}")
    if width is not None and points.shape[1] != width:
        raise InputError(f"{name} must have {width} columns; got {points.shape[1]}")
    if len(points) < at_least:
        raise InputError(f"too few {name}: got {len(points)}, need at least {at_least}")
    return in_range(points, name, _LARGEST)


def in_range(array: Array, name: str, limit: float) -> Array:
    """Refuse what is not finite, a number beyond the ``limit``, and an array that is all below its inverse."""
    largest = max(array.max(initial=0), -array.min(initial=0))
    if not largest <= limit:
        beyond = np.abs(finite(array, name)).reshape(len(array), -1).max(axis=1) > limit
        raise InputError(
            f"{name}: numbers beyond {limit:g} in {name_rows(beyond)} would overflow. Remove them, or change the units"
        )
    if 0 < largest < 1 / limit:
        raise InputError(
            f"{name}: numbers that are all below {1 / limit:g} would underflow. Change the units"
        )
    return array


def as_values(data: ArrayLike, count: int, name: str = "values") -> Array:
    """Give one number a point, shape (n,), or several functions at once, shape (n, m)."""
    values = as_real(data, name)
    if values.ndim not in (1, 2) or len(values) != count or values.size == 0:
        raise InputError(f"{name} must have one row for each of the {count} points; got shape {values.shape}")
    return finite(values, name)


def as_labels(data: Array, count: int) -> tuple[Array, Indices]:
    """Give the labels, (n, m), and their rows, from an array that has NaN in the rows with none."""
    as_values(np.where(np.isnan(data), 0, data), count, "labels")
    missing = np.isnan(data.reshape(count, -1))
    if (partly := missing.any(axis=1) & ~missing.all(axis=1)).any():
        raise InputError(f"labels: a row must be all NaN or all numbers; see {name_rows(partly)}")
    if missing.all():
        raise InputError("no point has a label: every row is marked as unlabelled")
    return data.reshape(count, -1)[~missing[:, 0]], np.flatnonzero(~missing[:, 0])


def as_weights(data: ArrayLike, count: int) -> Array:
    """Give one non-negative weight a point, of which at least two are positive."""
    weights = as_values(data, count, "weights")
    if weights.ndim != 1:
        raise InputError(f"weights must be one number a point; got shape {weights.shape}")
    if (weights < 0).any():
        raise InputError(f"weights must not be negative; see {name_rows(weights < 0)}")
    if np.count_nonzero(weights) < 2:
        raise InputError("at least two weights must be positive")
    return weights


def as_rows(data: ArrayLike, count: int, name: str) -> Indices:
    """Give row numbers, from integers (negative ones count from the end) or from a boolean mask."""
    rows = np.atleast_1d(plain(data, name))
    if rows.dtype == bool and rows.shape == (count,):
        rows = np.flatnonzero(rows)
    if rows.size == 0:
        raise InputError(f"{name} selects no point")
    if rows.dtype.kind not in "iu":
        raise InputError(f"{name} must be integer row numbers, a mask of length {count}, or an (m, D) array")
    if rows.min() < -count or rows.max() >= count:
        raise InputError(f"{name} has row numbers outside the cloud of {count} points")
    return rows.astype(np.intp) % count


def positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    """Give a finite, positive number."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_number or value < 0 or (value == 0 and not or_zero):
        kind = "zero or a positive number" if or_zero else "a positive number"
        raise InputError(f"{name} must be {kind}; got {value!r}")
    return float(value)


def integer(value: Any, name: str, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """Give a whole number within the bounds."""
    whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and float(value).is_integer()
    if not whole or not at_least <= value <= at_most:
        span = f"of at least {at_least}" if at_most == math.inf else f"from {at_least} to {at_most}"
        raise InputError(f"{name} must be an integer {span}; got {value!r}")
    return int(value)


def number(text: str, name: str) -> float:
    """Read a number or a fraction. A whole one becomes an integer."""
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{name} must be a number; got {text!r}") from None
    return int(value) if value.is_integer() else value


def choice(value: str, kind: str, known: Collection[str]) -> str:
    """Give one of the ``known`` names, or refuse with the nearest."""
    if not isinstance(value, str) or value not in known:
        raise unknown_name(kind, value, known)
    return value


def at_most_one(**settings: object) -> None:
    """Refuse settings that exclude each other, if more than one is given."""
    given = [name for name, value in settings.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"give {' or '.join(given)}, not both")


def as_generator(rng: Seed) -> np.random.Generator:
    """Give the random generator that a seed stands for."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"the seed must be a non-negative integer or a Generator; got {rng!r}") from None
