"""One cloud's errors, counted against a requirement."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError, NotKnownError
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure
from beltrami.convergence.measure.portrait import Portrait
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric, Trial, lengths, rms
from beltrami.convergence.measure.scoring import Scoring, is_known
from beltrami.convergence.results.requirement import Requirement
from beltrami.manifolds.sample import Sample

Where: TypeAlias = str | Callable[[Sample], Any]

REGIONS = ("faces", "creases", "boundary")
LEVELS = 2.0 ** (np.arange(-40, 41) / 4)  # in tolerances, at which the distribution of the error is kept
_DRAWN = 4000  # points, which show where on a part the misses lie
_DIGITS = 6  # of their coordinates, since a part may lie far from the origin


def everywhere(sample: Sample) -> Mask:
    """Select every point, even those beside a crease, which a study leaves out."""
    return np.ones(len(sample), bool)


@dataclass(frozen=True, eq=False)
class RequirementProbe:
    """Reads each cloud of an ``EstimatorProbe`` that scores every point. A failure is recorded in its cell.

    The metrics of a cell are the numbers of points "scored", "missed" and "unanswered", the requirement's "error",
    and the number of independent "trials" that the points are at most. Each region has the first two as well.
    """

    probe: EstimatorProbe
    requirement: Requirement
    where: Where
    edge_width: float
    key: tuple[object, ...] = ()
    is_detailed: bool = True  # the regions that do not count are measured too, and a portrait is drawn

    @property
    def case(self) -> Case:
        return self.probe.case

    @property
    def description(self) -> str:
        """The shape, its sampling and its functions, whatever the case's name is."""
        tested = (*self.case.functions, *self.case.fields)
        return ", ".join([str(replace(self.case, name="")), *(f"f = {each}" for each in tested)])

    def with_noise(self, noise: float) -> Self:
        """Give a probe of the requirement alone, on the same clouds with another noise."""
        return replace(self, probe=self.probe.on(noise=noise), key=(*self.key, noise), is_detailed=False)

    def read(self, size: int, number: int) -> dict[str, Any]:
        try:
            trial, costs = self.probe.trial(size, number)
        except Failure as failure:
            return {
                "size": size,
                "metrics": {},
                "failure": [failure.trouble, failure.words, failure.traceback],
            }
        errors = self._errors(trial)
        is_pointwise = self.probe.adapter.quantity.is_pointwise
        needs_regions = is_pointwise and (self.is_detailed or self.where in REGIONS)
        regions = self._regions(trial.sample) if needs_regions else {}
        counts = self._counts(trial.sample, regions) if self.where != "all" else np.ones(len(errors), bool)
        counted = np.sort(errors[counts])
        tolerance = self.requirement.tolerance
        metrics = {
            Metric.POINTS.value: costs[Metric.POINTS],
            Metric.CPU_SECONDS.value: costs[Metric.CPU_SECONDS],
            "scored": len(counted),
            "missed": np.sum(counted > tolerance),
            "unanswered": np.sum(np.isinf(counted)),
            "error": self.requirement.error(counted),
            "trials": len(counted) if is_pointwise and counted[0] < counted[-1] else 1,
        }
        for name, inside in regions.items():
            metrics |= {f"{name} scored": inside.sum(), f"{name} missed": np.sum(errors[inside] > tolerance)}
        reading = {"size": size, "metrics": {name: float(value) for name, value in metrics.items()}}
        if self.is_detailed:
            within = np.searchsorted(counted, tolerance * LEVELS, side="right")
            reading["distribution"] = (within / len(counted)).tolist()
        if self.is_detailed and is_pointwise and number == 0:
            places = self.case.manifold._embed(trial.sample.coordinates[counts])
            reading["portrait"] = Portrait.of(places, errors[counts], _DRAWN, _DIGITS).to_dict()
        return reading

    def require_points(self, size: int) -> None:
        """Refuse a ``where`` that selects nothing, before the estimator runs."""
        if self.where != "all":
            sample = self.case.draw(size, 0)
            self._counts(sample, self._regions(sample))

    def _errors(self, trial: Trial) -> Array:
        """Give the error at each point, in the requirement's unit."""
        known = is_known(trial.answer)
        misses = np.full(len(known), np.nan)
        if known.any():
            misses[known] = self.probe.adapter.quantity.misses(trial.answer[known], trial.truth[known])
        return self.requirement.errors(misses, rms(lengths(trial.truth)))

    def _regions(self, sample: Sample) -> dict[str, Mask]:
        """Divide the points among the regions. One that is near both a crease and the boundary counts as the first."""
        try:
            creases, boundary = self.case.manifold.near_edges(sample, self.edge_width)
        except NotKnownError:
            if self.where in REGIONS:
                raise
            return {}
        return dict(zip(REGIONS, (~(creases | boundary), creases, boundary & ~creases), strict=True))

    def _counts(self, sample: Sample, regions: dict[str, Mask]) -> Mask:
        """Select the points that ``where`` asks for."""
        where = self.where
        counts = Scoring(where=where).region(self.case, sample) if callable(where) else regions[where]
        if not counts.any():
            raise InputError(f"where= selects none of {len(sample):,} points of {self.case}")
        return counts
