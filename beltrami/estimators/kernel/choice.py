"""Which heat time a kernel Laplacian takes when it is not told."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array
from beltrami._core.errors import silenced
from beltrami.estimators.body import Body
from beltrami.estimators.estimator import Laplacian
from beltrami.estimators.sweep import Sweep, unsettled, walk

_ORDINARY = 0.27  # the change on a large clean cloud is below 0.15, and that of pure noise is 0.47
_ACROSS = 0.6  # times stretch × spacing², it is a fifth of the lines' gap squared, which blurs them to 1%
_REMEDY = "Use more points or LocalPolynomial, or pass t= to choose it yourself"


def sweep_heat_time(
    trial: Callable[[float], Laplacian],
    body: Body,
    values: ArrayLike | None,
    shares: Sequence[float] = (1.0,),
) -> Sweep:
    """Choose t for the sum of ``trial(t)``, ``trial(2t)``, ... with these shares, and warn if none is good."""
    points = body.tree.points
    shape = body.shape
    rows = body.probes
    known = body.trial_functions(values)
    start = 0.075 * shape.radius**2 * shape.size ** (-2 / (shape.dim + 6))  # suits low harmonics and no noise
    least = shape.spacing**2
    if shape.lined:  # within one scan line the estimate is steady, and blind to the direction across them
        least *= max(1, _ACROSS * shape.stretch)
        start = max(start, least)

    @cache
    def single(step: int) -> Array:
        with silenced():
            return trial(start * 2.0**step).fit(points).laplacian(known, at=rows)

    def combined(step: int) -> Array:
        return np.asarray(sum(share * single(step + k) for k, share in enumerate(shares)))

    lowest, highest = (math.log2(t / start) for t in (least, shape.radius**2 / 20))
    changes = walk(combined, math.ceil(lowest), math.floor(highest))
    sweep = Sweep.least("t", {start * 2.0**step: change for step, change in changes.items()})
    sweep = replace(sweep, caveat=unsettled(combined, changes, math.floor(highest), _ORDINARY, shape.size))
    sweep.report(_REMEDY)
    return sweep
