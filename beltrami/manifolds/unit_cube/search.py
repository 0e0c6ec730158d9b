"""Searches of the unit cube for the extremes and the zeros of a function."""

from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array, Mask

# The random search for extremes.
_SCAN = 16_384  # points
_STARTS = 6  # from the lowest of them, and as many from the highest
_TRIALS = 48  # about each start, at each radius
_RADII = np.geomspace(0.5, 1e-15, 110)

# The search for zeros.
# The scan's points and Newton's starts: many to spread over a zero set, and few to learn whether there is one.
# They are divided by the dimension, which the cost of a gradient grows with.
_MANY = (32_768, 2048)
_FEW = (16_384, 96)
_LEAST_STARTS = 8

_ROUNDS = 100  # a double zero gains one bit in each
_DIFFERENCES = (1e-10, 1e-6)  # the least and the usual step for the gradient
_SHARP = 1e-13  # the distance from a simple zero that counts as none
_ROUNDING = 1e-15  # of the function's greatest size: the value at a double zero that counts as none


def extremes(function: Callable[[Array], Array], dim: int) -> tuple[float, float]:
    """The least and the greatest value, by a scan and then a shrinking random search about its best points.

    It needs no derivative. A feature that covers less than about 1/16,000 of the cube, and has no slope leading
    to it, can be missed.
    """
    rng = np.random.default_rng(0)  # fixed, so that the answer is a property of the function alone
    scan = rng.random((_SCAN, dim))
    order = np.argsort(function(scan))
    best = scan[np.concatenate([order[:_STARTS], order[-_STARTS:]])]
    signs = np.repeat([[1.0], [-1.0]], _STARTS, axis=0)
    for radius in _RADII:
        steps = radius * rng.uniform(-1, 1, (len(best), _TRIALS, dim))
        steps[:, 0] = 0
        trials = np.clip(best[:, None] + steps, 0, 1)
        values = function(trials.reshape(-1, dim)).reshape(len(best), _TRIALS)
        best = trials[np.arange(len(best)), np.argmin(signs * values, axis=1)]
    values = function(best)
    return float(values.min()), float(values.max())


def zeros(function: Callable[[Array], Array], dim: int) -> tuple[Array, Mask]:
    """Points spread over the zero set, and whether each is a simple zero, which is placed to rounding."""
    points, sizes, greatest = _descend(function, dim, *_MANY)
    slope = np.linalg.norm(_gradient(function, points), axis=1)
    sharp = np.maximum(sizes, _ROUNDING * greatest) < _SHARP * slope
    found = (sizes <= _ROUNDING * greatest) | (sizes < _SHARP * slope)
    return points[found], sharp[found]


def least_size(function: Callable[[Array], Array], dim: int) -> float:
    """The least absolute value, or NaN if the function is found to have none somewhere."""
    with np.errstate(all="ignore"):
        return float(_descend(function, dim, *_FEW)[1].min())


def _descend(
    function: Callable[[Array], Array], dim: int, scanned: int, starts: int
) -> tuple[Array, Array, float]:
    """Where Newton's method ends, the absolute values there, and the greatest absolute value in a scan.

    It runs from random points and from the scan's lowest, and takes only steps that lower the absolute value.
    A zero with no slope leading to it from any of them is missed.
    """
    scan = np.random.default_rng(0).random((scanned // dim, dim))
    sizes = np.abs(function(scan))
    half = max(starts // dim, _LEAST_STARTS) // 2
    points = np.vstack([scan[:half], scan[np.argsort(sizes)[:half]]])
    values = function(points)
    reach = np.full(len(points), 0.25)
    moving = np.flatnonzero(np.isfinite(values))
    for _ in range(_ROUNDS):
        if not len(moving):
            break
        here = points[moving]
        gradient = _gradient(function, here)
        downhill = -np.sign(values[moving, None]) * gradient
        downhill[((here == 0) & (downhill < 0)) | ((here == 1) & (downhill > 0))] = 0
        slope = np.linalg.norm(downhill, axis=1)
        length = np.fmin(np.abs(values[moving]) / slope, reach[moving])
        trials = np.clip(here + np.nan_to_num(downhill * (length / slope)[:, None]), 0, 1)
        trial_values = function(trials)
        better = np.abs(trial_values) < np.abs(values[moving])
        points[moving[better]] = trials[better]
        values[moving[better]] = trial_values[better]
        reach[moving] = np.where(better, 2 * length, length / 4)
        moving = moving[(length > np.finfo(float).eps) & (slope > 0)]
    return points, np.abs(values), float(sizes[np.isfinite(sizes)].max(initial=0))


def _gradient(function: Callable[[Array], Array], points: Array) -> Array:
    dim = points.shape[1]
    # Differences stay central next to a face, or the way to a double zero on it would be lost.
    lengths = np.clip(np.minimum(points, 1 - points), *_DIFFERENCES)
    steps = lengths[:, None, None] * np.stack([np.eye(dim), -np.eye(dim)])
    ends = np.clip(points[:, None, None] + steps, 0, 1)
    values = function(ends.reshape(-1, dim)).reshape(len(points), 2, dim)
    return np.asarray((values[:, 0] - values[:, 1]) / (ends[:, 0] - ends[:, 1]).sum(axis=2))
