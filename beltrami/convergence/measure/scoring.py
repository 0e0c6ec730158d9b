"""Which points of a cloud count, and how their errors become one number."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.portrait import Portrait
from beltrami.convergence.measure.quantity import Metric, Quantity, Trial, lengths, rms
from beltrami.manifolds.sample import Sample

_NORMS: dict[str, Callable[[Array], Any]] = {"l2": rms, "max": np.max, "median": np.median}
_REGIONS = {"all": "at all points", "interior": "in the interior", "boundary": "in the boundary layer"}
_LAYER = 2  # spacings. Within them, even the narrowest neighbourhood in use is one-sided
_FEWEST_IN_LAYER = 10  # points; two spacings of a curve's ends may hold none
_ZERO = 1e-11  # a truth below this, in units of the shape and of the values, is rounding
_INFINITE = 1e100  # its square would be near overflow


@dataclass(frozen=True)
class Scoring:
    """The arguments ``norm``, ``where``, ``scored`` and ``absolute`` of a study. A check asks for more."""

    norm: str = "l2"
    where: str | Callable[[Sample], Any] = "all"
    most: int | None = None
    is_signed: bool = False  # each cloud's signed error is kept, from which the bias is found
    diagnostics: bool = False  # the quantity's own are measured
    draws_portraits: bool = False
    absolute: bool = False  # the error is in the quantity's own units, and is divided by nothing

    def __post_init__(self) -> None:
        checks.choice(self.norm, "norm", _NORMS)
        if not callable(self.where):
            checks.choice(self.where, "region", _REGIONS)

    def is_absolute(self, quantity: Quantity, case: Case) -> bool:
        """Tell whether the truth is zero wherever it is scored. This refuses what cannot be scored at all."""
        if not quantity.is_pointwise and (self.norm, self.where) != ("l2", "all"):
            raise InputError(
                f"the {quantity.title} has no value at a point, so norm= and where= do not apply"
            )
        if self.where == "boundary" and np.isinf(case.manifold.boundary_distance(case.probe)).all():
            raise InputError(f"{case.manifold} has no boundary, so where='boundary' does not apply")
        quantity.tested_on(case)
        rng = np.random.default_rng(0)
        rows = self.rows(quantity, case, case.probe, rng)
        truth = quantity.truth_at(case.probe, case, slice(None) if rows is None else rows)
        name = "vectors" if quantity.takes_fields else "values"
        magnitude = float(np.abs(quantity.inputs(case.probe, case, rng).get(name, 1)).max())
        return rms(lengths(truth)) <= _ZERO * magnitude * quantity.unit(case.length, case.manifold.dim)

    def rows(
        self, quantity: Quantity, case: Case, sample: Sample, rng: np.random.Generator
    ) -> Indices | None:
        """Choose the rows to score. None stands for all of them."""
        if not quantity.is_pointwise:
            return None
        inside = self.region(case, sample)
        rows = np.flatnonzero(inside if sample.outliers is None else inside & ~sample.outliers)
        if not len(rows):
            raise InputError(f"where= selects none of {len(sample):,} points of {case.manifold}")
        if self.most is not None and len(rows) > self.most:
            return rows[rng.choice(len(rows), self.most, replace=False)]
        return rows if len(rows) < len(sample) else None

    def metrics(self, quantity: Quantity, trial: Trial, is_absolute: bool) -> dict[str, float]:
        """Give the numbers of one cell. Points that have no estimate are counted, and left out."""
        if trial.answer.shape != trial.truth.shape and not quantity.is_a_span:
            raise InputError(
                f"the truth has shape {trial.truth.shape}, and its axes say {trial.answer.shape}"
            )
        known = is_known(trial.answer)
        trial = where_known(trial)
        misses = self.misses(quantity, trial, is_absolute)
        metrics: dict[str, float] = {Metric.ERROR: _NORMS[self.norm](misses), Metric.LARGEST: misses.max()}
        metrics[Metric.TYPICAL] = float(np.median(misses))
        metrics[Metric.FLAGGED] = 1 - known.mean()
        diagnostics = quantity.diagnostics(trial) if self.diagnostics and not is_absolute else {}
        return metrics | quantity.details(trial) | diagnostics

    def misses(self, quantity: Quantity, trial: Trial, is_absolute: bool) -> Array:
        """Give the error at each point, in the units that ``error_name`` says."""
        return quantity.misses(trial.answer, trial.truth) / self._unit(quantity, trial, is_absolute)

    def _unit(self, quantity: Quantity, trial: Trial, is_absolute: bool) -> float:
        if self.absolute:
            return 1
        if is_absolute:
            return quantity.unit(trial.case.length, trial.case.manifold.dim)
        return 1 if quantity.error_name else rms(lengths(trial.truth))

    def deviations(self, quantity: Quantity, trial: Trial, is_absolute: bool) -> tuple[Sample, Array]:
        """Give the points that have an estimate, and a row of signed errors for each, in the units of the error."""
        trial = where_known(trial)
        deviations = quantity.deviations(trial.answer, trial.truth) / self._unit(quantity, trial, is_absolute)
        return trial.sample, deviations.reshape(len(deviations), -1)

    def places(self, case: Case, count: int) -> Sample:
        """Give fixed points of the region that is scored, at most ``count`` of them."""
        if self.where == "boundary":  # the layer narrows with N, so these are the nearest of many
            many = case.manifold.sample(8 * count, case.density, rng=1)
            return many[np.argsort(case.manifold.boundary_distance(many))[: count // 8]]
        places = case.manifold.sample(count, case.density, rng=1)
        return places[self.region(case, places)]

    def portrait(self, quantity: Quantity, trial: Trial, is_absolute: bool) -> Portrait:
        """Give the error at some of the points."""
        errors = np.full(len(trial.answer), np.nan)
        errors[is_known(trial.answer)] = self.misses(quantity, where_known(trial), is_absolute)
        return Portrait.of(trial.sample.points, errors)

    def error_name(self, quantity: Quantity, is_absolute: bool) -> str:
        """Say what the error is."""
        norm = {"l2": "RMS" if quantity.error_name else "L2", "max": "largest"}.get(self.norm, self.norm)
        if quantity.error_name:
            return f"{norm} {quantity.error_name}"
        if self.absolute:
            return f"absolute {norm} error"
        return (
            f"absolute {norm} error, in units of the shape's size"
            if is_absolute
            else f"relative {norm} error"
        )

    def region_name(self, case: Case) -> str:
        """Say where the error is taken."""
        words = ["where the given function selects" if callable(self.where) else _REGIONS[self.where]]
        if not callable(self.where) and np.isfinite(case.manifold.crease_distance(case.probe)).any():
            words.append("away from the creases")
        return ", ".join([*words, "without the outliers"] if case.outliers else words)

    def region(self, case: Case, sample: Sample) -> Mask:
        """Select the points that ``where`` asks for."""
        manifold = case.manifold
        if callable(self.where):
            mask = np.asarray(self.where(sample))
            if mask.dtype != bool or mask.shape != (len(sample),):
                raise InputError(
                    f"where= must give True or False for each point; got {mask.dtype} {mask.shape}"
                )
            return mask
        inside = _far_half(manifold.crease_distance, case, sample)
        if self.where == "interior":
            inside &= _far_half(manifold.boundary_distance, case, sample)
        if self.where == "boundary":
            depths = manifold.boundary_distance(sample)
            spacing = case.spacing(len(sample))
            inside &= depths <= max(_LAYER * spacing, np.sort(depths[inside])[:_FEWEST_IN_LAYER][-1])
        return inside


def is_known(answer: Array) -> Mask:
    """Tell which points have an estimate."""
    return np.asarray((np.abs(answer) < _INFINITE).reshape(len(answer), -1).all(axis=1))


def where_known(trial: Trial) -> Trial:
    """Leave out the points that have no estimate."""
    known = is_known(trial.answer)
    if known.all():
        return trial
    if not known.any():
        raise Failure(Trouble.NOT_FINITE, "returned NaN at every point, as when the sample is too small")
    mass = None if trial.mass is None else trial.mass[known]
    return Trial(trial.case, trial.sample[known], trial.answer[known], trial.truth[known], mass)


def _far_half(distance: Callable[[Sample], Array], case: Case, sample: Sample) -> Mask:
    """Select the half of the manifold that is farthest from an edge. It is the same at every size."""
    return distance(sample) >= np.quantile(distance(case.probe), 0.5, method="lower")
