"""The error of one array against another, for the claims that call their estimators themselves."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.convergence.measure.quantity import lengths, rms


def errors(estimate: Array, truth: Array) -> dict[str, float]:
    """Give the relative L2 error, the largest error, and the share of points that are NaN and left out."""
    if estimate.shape != truth.shape:
        raise InputError(f"the estimate has shape {estimate.shape}, but the truth has shape {truth.shape}")
    misses = lengths(estimate - truth)
    kept = ~np.isnan(misses)
    if not kept.any() or not (scale := rms(lengths(truth[kept]))):
        raise InputError("there is no relative error: the estimate is NaN everywhere, or the truth is zero")
    return {
        "error": rms(misses[kept]) / scale,
        "largest": misses[kept].max() / scale,
        "flagged": 1 - kept.mean(),
    }
