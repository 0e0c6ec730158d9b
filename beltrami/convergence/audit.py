"""How far to trust an estimator on a cloud whose truth nobody knows."""

import math
import warnings
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, ReliabilityWarning
from beltrami._core.limit import Limit
from beltrami.convergence.study import fresh
from beltrami.estimators.estimator import Laplacian
from beltrami.estimators.local import choice
from beltrami.estimators.local.fitter import Fitter, Stencils
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.estimators.probes import probe_rows
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import PROBES, trial_functions
from beltrami.estimators.survey import Survey, survey_of
from beltrami.estimators.sweep import Sweep
from beltrami.estimators.targets import Targets

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Its own relative change from one neighbourhood to the next. Pure noise gives about 0.5.
_GOOD_REFERENCE, _NO_REFERENCE = 0.25, 0.4
_FEWEST = 100  # points, which a sweep of the reference needs
_MOST_TERMS = 130  # of a reference, which is fitted at every point


class AuditStatus(StrEnum):
    ESTIMATED = "estimated"
    NO_ESTIMATE = "no reliable estimate"


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Survey):
    """The result of ``audit``: a ``Survey`` of the cloud, and the error of one estimator on it.

    Errors are relative to the root mean square of Δf. They are NaN where the status says there is no estimate.
    """

    estimator: str
    status: AuditStatus
    estimated_error: float  # relative L2
    quantiles: dict[str, float]  # of ``errors``
    errors: Array  # at each point; NaN where the estimator or the reference has no fit
    sweep: Sweep | None  # by which the estimator chose its width
    notes: list[str]
    points: Array = field(metadata={"plain": False})

    def plot(self, path: str | Path | None = None) -> "Figure":
        """The cloud coloured by error, its edges and flaws, and the sweep. ``path`` is a .png, .pdf or .svg."""
        from beltrami.plotting import cloud  # Matplotlib is slow to import

        known = self.status is AuditStatus.ESTIMATED
        colour = ("estimated relative error", self.errors) if known else ("thickness", self.thickness)
        marks = {"boundary": self.boundary, "no manifold": self.singular}
        return cloud.show(self.points, *colour, marks, self.sweep.panel() if self.sweep else None, path)

    def __repr__(self) -> str:
        size, width = self.points.shape
        quantiles = ", ".join(f"{name} {value:.2g}" for name, value in self.quantiles.items())
        known = self.status is AuditStatus.ESTIMATED
        rows = {
            "points": f"{size:,}, of which {self.duplicates:,} are duplicates",
            "dimension": f"{self.dim} in {width}",
            "components": f"{self.components:,}",
            "spacing": f"{self.spacing:.3g}",
            "noise": f"{self.noise:.2g}",
            "density spread": f"{self.density_spread:.3g} times",
            "boundary": f"{self.boundary.sum():,} points ({self.boundary.mean():.1%})",
            "no manifold": f"{self.singular.sum():,} points ({self.singular.mean():.1%})",
            "estimator": self.estimator + (f", {self.sweep}" if self.sweep else ""),
            "error of Δf": f"{self.estimated_error:.2g} (by point: {quantiles})" if known else self.status,
        }
        lines = [f"{name:<15} {text}" for name, text in rows.items()]
        return "\n".join(lines + [f"note: {note}" for note in self.notes])


def audit(points: ArrayLike, estimator: Any = None, values: ArrayLike | None = None) -> Audit:
    """Surveys a cloud, and estimates how far an estimator's Laplacian is from Δf on it.

    The estimator is compared with a local fit two degrees higher, whose neighbourhood is tuned to the noise. That
    reference counts only if it agrees with itself from one neighbourhood to the next.

    Args:
        estimator: Anything with ``fit(points)`` and ``laplacian(values)``; ``LocalPolynomial()`` by default.
        values: The function, (N,) or (N, m). By default, waves about as long as the cloud is wide.
    """
    cloud = checks.as_points(points, at_least=3)
    estimator = LocalPolynomial() if estimator is None else estimator
    fitted, ours = fresh(estimator, "laplacian"), isinstance(estimator, Laplacian)
    survey = survey_of(cloud, getattr(estimator, "dim", None))
    tree, probes = Tree(cloud), probe_rows(cloud, PROBES)
    known, notes = trial_functions(cloud, probes, survey.dim, values), _notes(survey, cloud.shape[1])
    errors, why_not = np.full(len(cloud), np.nan), ""
    if len(cloud) < _FEWEST:
        why_not = f"it takes at least {_FEWEST} points, and the figures above are rough"
    elif (survey.singular | survey.boundary).mean() > 0.5:
        why_not = (
            f"most points are not inside a manifold of dimension {survey.dim}: they are at edges, or on none"
        )
    else:
        degree = estimator.degree if isinstance(estimator, LocalPolynomial) else 0
        reference, change = _reference(tree, survey.dim, degree, probes, known)
        if reference is None or change > _NO_REFERENCE:
            why_not = (
                "no local fit settles as its neighbourhood grows: the points are too few or too noisy for Δf"
            ) + f" (the steadiest changes by {change:.0%} a step)" * (reference is not None)
        else:
            with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
                fitted.fit(cloud.copy(), **({"values": values} if ours else {}))
                answers = (
                    fitted.laplacian(known) if ours else np.transpose([fitted.laplacian(f) for f in known.T])
                )
            errors, why_not = _errors(checks.as_real(answers, "the estimate"), reference, known, survey)
            notes += _estimator_notes(fitted, errors, survey)
    kept = errors[np.isfinite(errors)]
    levels = np.quantile(kept, [0.5, 0.9, 0.99]) if len(kept) else [math.nan] * 3
    return Audit(
        **{part.name: getattr(survey, part.name) for part in fields(survey)},
        estimator=repr(estimator),
        status=AuditStatus.NO_ESTIMATE if why_not else AuditStatus.ESTIMATED,
        estimated_error=math.nan if why_not else float(np.sqrt(np.mean(kept**2))),
        quantiles=dict(zip(("median", "90%", "99%"), map(float, levels), strict=True)),
        errors=errors,
        sweep=getattr(fitted, "sweep_", None),
        notes=[why_not] * bool(why_not) + notes,
        points=cloud,
    )


def _reference(
    tree: Tree, dim: int, degree: int, probes: Indices, known: Array
) -> tuple[Fitter | None, float]:
    """The highest degree, up to two above the estimator's, that the cloud can bear, and its own change."""
    best: tuple[Fitter | None, float] = None, math.inf
    for trial in range(max(degree, 2) + 2, 1, -2):
        if choice.terms(dim, trial) > _MOST_TERMS:
            continue
        start = Fitter(tree, dim, trial, choice.neighbors_without_noise(dim, trial))
        fitter, sweep = choice.choose(start, probes, known, None)
        if sweep is not None and sweep.change < best[1]:
            # The estimator's own degree says something about it only on another neighbourhood.
            best = replace(fitter, neighbors=fitter.neighbors * (1 if trial > degree else 2)), sweep.change
        if best[1] < _GOOD_REFERENCE:
            break
    return best


def _errors(answers: Array, reference: Fitter, known: Array, survey: Survey) -> tuple[Array, str]:
    if answers.shape != known.shape:
        raise InputError(f"the estimator must give one number a point; got shape {answers.shape[:-1]}")
    better = np.empty(known.shape)

    def use(chosen: Indices, found: Stencils) -> None:
        better[chosen] = found.derivatives(known).laplacian

    reference.visit(Targets.samples(reference.tree.points, known), use)
    squares = np.sum(better**2, axis=1)
    # Where the reference itself blows up, it must not make every other error look small.
    size = math.sqrt(np.nanmean(np.minimum(squares, np.nanquantile(squares, 0.99))))
    errors = np.linalg.norm(answers - better, axis=1) / (size or math.nan)
    if not size > 1e-11 * np.ptp(known) / survey.spacing**2:
        return np.full(len(known), np.nan), "Δf is zero but for rounding, so there is no relative error"
    if np.isnan(errors).mean() > 0.5:
        return np.full(len(known), np.nan), "the estimator has no answer at most points"
    return errors, ""


def _notes(survey: Survey, width: int) -> list[str]:
    solid = (
        f"the points fill all {width} dimensions, so they lie on no thinner manifold at this spacing, and noise "
        "on them cannot be seen"
    )
    said = {
        solid: survey.dim == width,
        "derivatives mean nothing where the cloud is no manifold": survey.singular.mean() > 0.002,
        "each component adds a zero to the spectrum": survey.components > 1,
    }
    return [note for note, applies in said.items() if applies]


def _estimator_notes(fitted: Any, errors: Array, survey: Survey) -> list[str]:
    limit, missing, squares = getattr(fitted, "limit", Limit()), np.isnan(errors), np.nan_to_num(errors) ** 2
    worst = np.sort(squares)[-1 - len(squares) // 100 :].sum()
    said = {
        f"{missing.sum():,} points have no fit, and the error leaves them out": 0 < missing.mean() < 1,
        "1% of the points hold most of the error, so the quantiles say more": worst > squares.sum() / 2,
        f"this estimator tends to {limit}, and the error is against Δ": limit != Limit(),
        "only a local fit converges at a boundary": survey.boundary.mean() > 0.002
        and not isinstance(fitted, LocalPolynomial),
    }
    return [note for note, applies in said.items() if applies]
