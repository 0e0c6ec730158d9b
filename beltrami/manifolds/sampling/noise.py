"""What a scanner adds to true points: noise, and points that belong nowhere."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, NotKnownError
from beltrami.manifolds.curvature import unit
from beltrami.manifolds.sample import Sample

Direction: TypeAlias = str | Sequence[float]  # "isotropic", "normal", or a viewpoint

# Of the shape's longest side, by which outliers lie beyond it, so that a flat shape has some too.
_MARGIN = 0.1
_MOST_OUTLIERS = 0.5  # beyond it, the shape would be the outliers


def with_noise(sample: Sample, deviation: float, direction: Direction, rng: np.random.Generator) -> Sample:
    """Move the points by Gaussian noise of this deviation along each axis, each normal or the line of sight."""
    is_isotropic = isinstance(direction, str) and direction == "isotropic"
    if not checks.positive(deviation, "noise", or_zero=True):
        if not is_isotropic:
            raise InputError("noise_direction= does not apply without noise")
        return sample
    steps = rng.standard_normal(sample.points.shape) if is_isotropic else _steps(sample, direction, rng)
    return replace(sample, points=sample.points + deviation * steps, seed=None)


def with_outliers(sample: Sample, share: float, rng: np.random.Generator) -> Sample:
    """Replace this share of the points by uniform ones in a box about the shape."""
    if checks.positive(share, "outliers", or_zero=True) > _MOST_OUTLIERS:
        raise InputError(f"outliers is a share of the points, from 0 to {_MOST_OUTLIERS}; got {share}")
    if not share:
        return sample
    is_outlier = rng.permutation(len(sample)) < round(share * len(sample))
    is_outlier &= ~sample.boundary
    margin = _MARGIN * np.ptp(sample.points, axis=0).max()
    low = sample.points.min(axis=0) - margin
    high = sample.points.max(axis=0) + margin
    points = sample.points.copy()
    points[is_outlier] = rng.uniform(low, high, (is_outlier.sum(), len(low)))
    return replace(sample, points=points, outliers=is_outlier, seed=None)


def _steps(sample: Sample, direction: Direction, rng: np.random.Generator) -> Array:
    manifold = sample.manifold
    if isinstance(direction, str):
        checks.choice(direction, "noise direction", ("isotropic", "normal"))
        if manifold.ambient_dim == manifold.dim:
            raise NotKnownError(f"{manifold} fills its space, so no noise is normal to it")
        steps = rng.standard_normal(sample.points.shape)
        frames = manifold.frames(sample)
        return np.asarray(steps - np.sum(np.vecdot(frames, steps[:, None])[:, :, None] * frames, axis=1))
    viewpoint = checks.as_real(direction, "the viewpoint")
    if viewpoint.shape != (manifold.ambient_dim,) or not np.isfinite(viewpoint).all():
        raise InputError(f"a viewpoint of {manifold} is {manifold.ambient_dim} numbers; got {direction!r}")
    rays = sample.points - viewpoint
    if not rays.any(axis=1).all():
        raise InputError(
            f"the viewpoint {direction!r} is one of the points, so it has no line of sight to it"
        )
    return unit(rays) * rng.standard_normal((len(sample), 1))
