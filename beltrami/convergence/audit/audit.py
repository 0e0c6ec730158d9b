"""How far to trust an estimator on a cloud whose truth nobody knows."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array, Seed
from beltrami.convergence.audit.preparation import BY_CHANCE, Progress, Scan, served, usable_rows
from beltrami.convergence.audit.result import Audit, AuditStatus
from beltrami.convergence.audit.tally import Tally
from beltrami.convergence.audit.yardstick import Measured, Method, MostlyUnanswered, NoEstimate, Yardstick
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.quantity import Quantity, rms
from beltrami.convergence.results.requirement import Amount, Requirement
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.estimators.survey import Survey
from beltrami.estimators.sweep import Sweep

_QUANTILES = {"median": 0.5, "90%": 0.9, "99%": 0.99}
_FEW = 0.01  # of the points


def audit(
    points: ArrayLike,
    estimator: Any = None,
    values: ArrayLike | None = None,
    *,
    form: str | None = None,
    normals: ArrayLike | None = None,
    faces: ArrayLike | None = None,
    quantity: str | Quantity = "laplacian",
    within: Amount | None = None,
    share: Amount | None = None,
    rms: Amount | None = None,
    largest: Amount | None = None,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> Audit:
    """Survey a cloud, and estimate an estimator's error on it.

    On a scanned surface the estimator also runs on a twin of the scan, whose truth is exact. On clean points, and
    on anything but a surface in R³, it is compared with a local fit two degrees higher.

    Args:
        estimator: In any form that ``check`` takes; ``LocalPolynomial()`` by default.
        values: The function, (N,) or (N, m). By default, waves about as long as the cloud is wide.
        form: "function", "matrix" or "object", where the signature does not tell.
        normals: For an estimator that has a parameter of this name. They also say which side a signed curvature
            refers to. Without them, each component's side is the one that suits the estimator.
        faces: Likewise. They also tell the survey which points are joined, and orient the twin.
        quantity: "laplacian", "gradient", "hessian", "normals", "tangents" or a curvature, such as "mean-curvature".
        within: With ``share``, ``rms`` and ``largest``, a requirement as ``validate`` takes it. The result then has a
            ``verdict``, for which a point with no answer is a miss.
        rng: Draws the signs of the twin's noise.
        progress: Is called with the name of each stage.
    """
    progress = progress or (lambda stage: None)
    adapter = Adapter.of(LocalPolynomial() if estimator is None else estimator, served(quantity), form)
    requirement = Requirement.if_stated(adapter.quantity, within, share, rms, largest)
    scan = Scan.of(adapter, points, values, normals, faces)
    try:
        yardstick = scan.yardstick(rng, progress)
        progress("running the estimator")
        result = audited(scan, adapter, yardstick, yardstick.measure(adapter))
    except MostlyUnanswered as reason:
        result = without_estimate(scan, adapter, str(reason), Tally.of(scan.survey, yardstick, reason.errors))
    except NoEstimate as reason:
        result = without_estimate(scan, adapter, str(reason))
    return replace(result, requirement=requirement)


def audited(scan: Scan, adapter: Adapter, yardstick: Yardstick, measured: Measured) -> Audit:
    """Put together the audit of one estimator."""
    survey = scan.survey
    kept = measured.errors[np.isfinite(measured.errors)]
    tally = Tally.of(survey, yardstick, measured.errors, measured.is_resolved)
    if not measured.is_resolved:
        reason = (
            f"the estimator is closer to the truth than the twin can tell, whose own error is {yardstick.doubt:.2g}. "
            f"Its {yardstick.error_name} is probably below {rms(kept):.2g}"
        )
        return without_estimate(scan, adapter, reason, tally)
    notes = _cloud_notes(scan) + _left_out(survey, yardstick, measured.errors) + measured.notes
    if _is_held_by_few(kept):
        notes.append(f"{_FEW:.0%} of the points hold most of the error, so the quantiles say more")
    has_boundary = bool(survey.boundary.mean() > BY_CHANCE)
    notes += scan.quantity.caveats(
        measured.model or adapter.estimator, survey.dim, survey.components, has_boundary
    )
    return Audit(
        **{part.name: getattr(survey, part.name) for part in fields(survey)},
        estimator=adapter.name,
        status=AuditStatus.ESTIMATED,
        estimated_error=rms(kept),
        quantiles={name: float(np.quantile(kept, at)) for name, at in _QUANTILES.items()},
        errors=measured.errors,
        sweep=sweep if isinstance(sweep := getattr(measured.model, "sweep_", None), Sweep) else None,
        notes=notes,
        points=scan.points,
        quantity=adapter.quantity.name,
        error_name=yardstick.error_name,
        method=yardstick.method,
        left_out=1 - len(kept) / len(scan.points),
        unanswered=tally.unanswered,
        tally=tally,
    )


def without_estimate(scan: Scan, adapter: Adapter, reason: str, tally: Tally | None = None) -> Audit:
    """Give the survey alone, with the reason as the first note."""
    return Audit(
        **{part.name: getattr(scan.survey, part.name) for part in fields(scan.survey)},
        estimator=adapter.name,
        status=AuditStatus.NO_ESTIMATE,
        estimated_error=math.nan,
        quantiles=dict.fromkeys(_QUANTILES, math.nan),
        errors=np.full(len(scan.points), np.nan),
        sweep=None,
        notes=[reason, *_cloud_notes(scan)],
        points=scan.points,
        quantity=adapter.quantity.name,
        method=Method.NONE,
        left_out=1,
        unanswered=0 if tally is None else tally.unanswered,
        tally=tally,
    )


def _cloud_notes(scan: Scan) -> list[str]:
    notes = scan.survey.findings()
    if scan.survey.dim == scan.points.shape[1]:
        notes.append(
            f"the points fill all {scan.survey.dim} dimensions, so they lie on no thinner manifold at this spacing, "
            "and noise on them cannot be seen"
        )
    return notes


def _left_out(survey: Survey, yardstick: Yardstick, errors: Array) -> list[str]:
    usable = usable_rows(survey)
    counts = {
        "that are not on the manifold": np.sum(~usable),
        "that no smooth patch explains": np.sum(usable & ~yardstick.judged),
        "at which the estimator has no answer": np.sum(yardstick.judged & np.isnan(errors)),
    }
    parts = [f"{count:,} {reason}" for reason, count in counts.items() if count]
    return [f"the error leaves out these points: {'; '.join(parts)}"] if parts else []


def _is_held_by_few(errors: Array) -> bool:
    squares = np.sort(errors**2)
    return bool(squares[-1 - int(_FEW * len(squares)) :].sum() > squares.sum() / 2)
