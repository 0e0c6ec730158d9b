"""An estimator on a case, as the measuring loop reads it."""

import functools
import math
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.jobs.runner import Runner
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.deadline import cpu_seconds
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.fields import Field
from beltrami.convergence.measure.pose import Pose
from beltrami.convergence.measure.quantity import WIDTHS, Metric, Trial
from beltrami.convergence.measure.scoring import Scoring

_MOST_FLAGGED = 0.5  # beyond this share, the points that are left say nothing about the estimator


@dataclass(frozen=True, eq=False)
class EstimatorProbe:
    """Draws a case's clouds from a seed, and scores an estimator on each.

    If the adapter has a time limit, a failure of the estimator is recorded in its cell. Otherwise it is raised.
    """

    adapter: Adapter
    case: Case
    scoring: Scoring
    seed: int
    is_absolute: bool  # the truth is zero, so the error cannot be relative to it
    key: tuple[object, ...] = ()
    is_posed: bool = False  # the estimator sees each cloud in a random pose

    @classmethod
    def of(
        cls, adapter: Adapter, case: Case, scoring: Scoring, seed: int, runner: Runner | None = None
    ) -> Self:
        """Make the probe, or refuse a case that cannot be scored. The ``runner`` may save its cells."""
        setting = runner and runner.snapshot(adapter.quantity, case, scoring)
        is_absolute = scoring.is_absolute(adapter.quantity, case)
        return cls(adapter, case, scoring, seed, is_absolute, (adapter.key, adapter.batches, setting, seed))

    @functools.cached_property
    def field(self) -> Field:
        """The places at which the signed errors of all clouds are compared."""
        return Field.on(self.case, self.scoring, self.adapter.quantity)

    def on(self, **settings: Any) -> Self:
        """Give the probe of a case with other settings, or this one if they change nothing."""
        if all(getattr(self.case, name) == value for name, value in settings.items()):
            return self
        return replace(self, case=replace(self.case, **settings), key=())

    def trial(self, size: int, number: int) -> tuple[Trial, dict[str, float]]:
        """Run the estimator on the cloud that has this number among those of a size."""
        return self.run(self.case.count(size), seeds.generator(self.seed, size, number))

    def run(self, size: int, rng: np.random.Generator) -> tuple[Trial, dict[str, float]]:
        """Draw one cloud, and give the answer beside the truth, with the numbers that need no truth."""
        case = self.case
        quantity = self.adapter.quantity
        dim = case.manifold.dim
        sample = case.draw(size, rng)
        inputs = self.adapter.inputs(sample, case, rng)
        rows = self.scoring.rows(quantity, case, sample, rng)
        noisy = "vectors" if quantity.takes_fields else "values"
        tuning = inputs[noisy].reshape(len(sample), -1).squeeze() if case.value_noise else None
        pose = None
        if self.is_posed:
            pose = Pose.random(case.manifold.ambient_dim, case.units * case.length, rng)
            inputs = pose.applied(inputs)
        start, cpu_start = time.perf_counter(), cpu_seconds()
        answer, fit = self.adapter.run(inputs, dim, rows, tuning)
        metrics: dict[str, float] = {Metric.POINTS: len(sample)}
        if self.adapter.time_limit:
            metrics[Metric.SECONDS] = time.perf_counter() - start
            metrics[Metric.CPU_SECONDS] = cpu_seconds() - cpu_start
        else:
            widths = {name: getattr(fit.model, f"{name}_", 0) for name in WIDTHS}
            metrics |= {
                name: width if isinstance(width, int | float) else 0 for name, width in widths.items()
            }
        if pose is not None:
            answer = pose.undone(quantity, answer)
        kept = slice(None) if rows is None else rows
        mass = None
        if fit.mass is not None:
            mass = fit.mass[kept] / case.units**dim
            metrics[Metric.AREA] = fit.mass.sum() / case.units**dim / case.manifold.volume
        truth = quantity.truth_at(sample, case, kept)
        scored = sample if rows is None else sample[rows]
        return Trial(case, scored, answer / quantity.unit(case.units, dim), truth, mass), metrics

    def read(self, size: int, number: int) -> dict[str, Any]:
        quantity = self.adapter.quantity
        reading: dict[str, Any] = {"size": self.case.count(size), "metrics": {}}
        try:
            trial, metrics = self.trial(size, number)
            metrics |= self.scoring.metrics(quantity, trial, self.is_absolute)
            flagged = metrics[Metric.FLAGGED] if self.adapter.time_limit and quantity.is_pointwise else 0
            if flagged <= _MOST_FLAGGED:
                reading["metrics"] = {str(name): float(value) for name, value in metrics.items()}
                if self.scoring.is_signed:
                    reading["parts"] = [part.tolist() for part in self._signed_error(trial)]
            if self.scoring.draws_portraits and number == 0:
                reading["portrait"] = self.scoring.portrait(quantity, trial, self.is_absolute).to_dict()
            if flagged:
                count = f"{flagged * len(trial.answer):,.0f} of {reading['size']:,}"
                raise Failure(Trouble.NOT_FINITE, f"returned NaN or infinity at {count} points")
        except Failure as failure:
            if not self.adapter.time_limit:
                if failure.trouble not in (Trouble.UNSOLVABLE, Trouble.UNSOLVED):
                    raise
                # A system without a solution is what a study has found, and no reason to stop it.
                unknown = dict.fromkeys([Metric.ERROR.value, Metric.LARGEST.value], math.nan)
                reading["metrics"] = unknown | {Metric.POINTS.value: reading["size"]}
            reading["failure"] = [failure.trouble, failure.words, failure.traceback]
        return reading

    def _signed_error(self, trial: Trial) -> list[Array]:
        quantity = self.adapter.quantity
        sample, deviations = self.scoring.deviations(quantity, trial, self.is_absolute)
        if not quantity.is_pointwise:  # a few numbers, which need no smoothing
            return [deviations.ravel() / np.sqrt(len(deviations))]
        return self.field.split(sample, deviations)
