"""The least and greatest value of a function on the unit cube."""

from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array

_SCAN, _STARTS, _TRIALS, _ROUNDS = 16_384, 6, 48, 110


def extremes(function: Callable[[Array], Array], dim: int) -> tuple[float, float]:
    """A scan, then a shrinking random search about its best points, which needs no derivative.

    A feature that covers less than about 1/16,000 of the cube, and has no slope leading to it, can be missed.
    """
    rng = np.random.default_rng(0)  # fixed, so that the answer is a property of the function alone
    scan = rng.random((_SCAN, dim))
    order = np.argsort(function(scan))
    best = scan[np.concatenate([order[:_STARTS], order[-_STARTS:]])]
    signs = np.repeat([[1.0], [-1.0]], _STARTS, axis=0)
    for radius in np.geomspace(0.5, 1e-15, _ROUNDS):
        steps = radius * rng.uniform(-1, 1, (len(best), _TRIALS, dim))
        steps[:, 0] = 0
        trials = np.clip(best[:, None] + steps, 0, 1)
        values = function(trials.reshape(-1, dim)).reshape(len(best), _TRIALS)
        best = trials[np.arange(len(best)), np.argmin(signs * values, axis=1)]
    values = function(best)
    return float(values.min()), float(values.max())
