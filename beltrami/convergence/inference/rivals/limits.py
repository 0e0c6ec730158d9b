"""Rivals to a verdict on the value at x = 0."""

from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.rivals import (
    RESOLUTION,
    SUGGESTIVE,
    first_logarithm,
    ruled_out_above,
    steadied,
)

_FRACTIONS = np.geomspace(0.25, 4, 65)  # the powers of x by which a curve may approach its limit
_ROUNDING = 1e-12


def other_limit(curve: Curve, low: float, high: float, within: bool) -> str:
    """Name an approach to x = 0 that fits the curve, with a limit ``within`` the range or else outside it.

    Against a refutation, any single term counts. Otherwise the curve must visibly bend the rival's way.
    """
    x = curve.x / curve.x[0]
    errors = steadied(curve.standard_errors, curve)
    rounding = _ROUNDING * (np.abs(curve.means).max() or 1)
    errors = np.hypot(errors, RESOLUTION * np.ptp(curve.means) + rounding)
    single = {f"a term in x^{power:.2g}": [x**power] for power in _FRACTIONS}
    single["a term in x log x"] = [x * (np.log(1 / x) + first_logarithm(curve))]
    double = {
        "terms in x and x log x": [x, x * np.log(x)],
        "a series in √x": [np.sqrt(x), x],
        "a series in x": [x, x**2],
    }
    fits = {name: _limit_fit(curve.means, errors, terms) for name, terms in (single | double).items()}
    straight = _limit_fit(curve.means, errors, [x]).misfit
    plausible = ruled_out_above(min(fit.misfit for fit in fits.values()), curve)
    misfits = {}
    for name in single | double if within else single:
        fit = fits[name]
        on_its_side = (low <= fit.limit <= high) == within
        gap = 0 if on_its_side else min(abs(fit.limit - low), abs(fit.limit - high))
        misfit = fit.misfit + (gap / fit.standard_error) ** 2
        if misfit < plausible and ((within and name in single) or misfit < straight - SUGGESTIVE):
            misfits[name] = misfit
    return min(misfits, key=misfits.__getitem__, default="")


class _LimitFit(NamedTuple):
    limit: float
    standard_error: float
    misfit: float


def _limit_fit(means: Array, errors: Array, terms: list[Array]) -> _LimitFit:
    """Fit a constant and the terms by weighted least squares."""
    design = np.column_stack([np.ones(len(means)), *terms]) / errors[:, None]
    solver = np.linalg.pinv(design)
    scaled = (means - means[-1]) / errors
    residual = design @ (solver @ scaled) - scaled
    return _LimitFit(means[-1] + solver[0] @ scaled, float(np.linalg.norm(solver[0])), residual @ residual)
