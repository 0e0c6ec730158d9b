"""A local fit of a higher degree in place of the truth. It serves any dimension, and is best on clean points."""

import math
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import silenced
from beltrami.convergence.audit.scale import unit_of_error
from beltrami.convergence.audit.yardstick import Method, NoEstimate, Yardstick
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.scoring import is_known
from beltrami.convergence.quantities.auditable import Auditable
from beltrami.estimators.local.fitter import terms
from beltrami.estimators.local.polynomial import MAX_DEGREE, LocalPolynomial
from beltrami.estimators.survey import Survey

_GOOD = 0.25  # a reference's own relative change from one neighbourhood to the next
_USELESS = 0.4  # pure noise gives about 0.5
_MOST_TERMS = 130  # of a reference, which is fitted at every point


def steadiest_fit(points: Array, values: Array | None, dim: int, degree: int) -> LocalPolynomial:
    """Fit the highest degree, up to two above the estimator's, that the cloud can bear."""
    best = None
    change = math.inf
    for trial in range(min(max(degree, 2) + 2, MAX_DEGREE), 1, -2):
        if change < _GOOD or terms(dim, trial) > min(_MOST_TERMS, len(points) // 4):
            continue
        with silenced():
            fit = LocalPolynomial(trial, dim=dim).fit(points, values=values)
            if fit.sweep_ is None or not fit.sweep_.change < change:
                continue
            change = fit.sweep_.change
            # The estimator's own degree says something about it only on another neighbourhood.
            wider = replace(
                fit, neighbors=min(2 * (fit.neighbors_ or 0), len(points) - 1), intercept=fit.intercept_
            )
            best = fit if trial > degree else wider.fit(points)
    if best is None or change > _USELESS:
        steadiest = f" (the steadiest changes by {change:.0%} a step)" if best else ""
        raise NoEstimate(
            f"no local fit settles as its neighbourhood grows: the points are too few or too noisy{steadiest}"
        )
    return best


def by_reference(
    fit: LocalPolynomial, quantity: Auditable, scan: Inputs, survey: Survey, usable: Mask
) -> Yardstick:
    """Take the fit's answer for the truth. It was fitted to the ``usable`` points."""
    arguments = [scan[name][usable] for name in quantity.arguments]
    with silenced():
        better = quantity.of_fit(fit, arguments, scan["normals"][usable] if "normals" in scan else None)
    truth = np.full((len(usable), *better.shape[1:]), np.nan)
    truth[usable] = better
    judged = is_known(truth)
    if judged.mean() < 0.5:
        raise NoEstimate("the reference has no fit at most points")
    values = scan["values" if quantity.takes_functions else "points"][judged]
    unit, name = unit_of_error(
        quantity, truth[judged], scan["points"][judged], values, survey.dim, survey.ball_radius
    )
    pieces = None if "normals" in scan else survey.component
    return Yardstick(Method.REFERENCE, quantity, survey.dim, scan, truth, judged, unit, name, pieces=pieces)
