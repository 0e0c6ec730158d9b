"""Which heat time a kernel Laplacian takes when it is not told."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array
from beltrami._core.errors import ReliabilityWarning
from beltrami.estimators.estimator import Laplacian
from beltrami.estimators.shape import Shape, trial_functions
from beltrami.estimators.sweep import Sweep, walk


def sweep_heat_time(
    trial: Callable[[float], Laplacian],
    points: Array,
    shape: Shape,
    values: ArrayLike | None,
    shares: Sequence[float] = (1.0,),
) -> Sweep:
    """For the sum of ``trial(t)``, ``trial(2t)``, ... with these shares."""
    rows, known = shape.probes, trial_functions(points, shape.probes, shape.dim, values)
    start = 0.075 * shape.radius**2 * shape.size ** (-2 / (shape.dim + 6))  # suits low harmonics and no noise

    @cache
    def single(step: int) -> Array:
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            return trial(start * 2.0**step).fit(points).laplacian(known, at=rows)

    def combined(step: int) -> Array:
        return np.asarray(sum(share * single(step + k) for k, share in enumerate(shares)))

    lowest, highest = (math.log2(t / start) for t in (shape.spacing**2, shape.radius**2 / 20))
    changes = walk(combined, math.ceil(lowest), math.floor(highest))
    return Sweep.least("t", {start * 2.0**step: change for step, change in changes.items()})
