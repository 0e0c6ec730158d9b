"""Where an estimator stops working, as the points get worse in one way."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.saving.records import Record
from beltrami.convergence.check import battery
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.intervals import at_most, is_at_most
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import rms
from beltrami.convergence.measure.scoring import Scoring, is_known, where_known
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.faceted import Box, Wedge
from beltrami.manifolds.shapes.hemisphere import Hemisphere

_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24)  # spacings, at which the bands beside an edge end
_USEFUL = 0.1  # an error at which an estimator still works, however good it is on clean points
_WORSE = 2  # times its error on clean points, at which it does too
_EVERY_POINT = Scoring(where=lambda sample: np.ones(len(sample), bool))


class Sweep(NamedTuple):
    """A condition whose level rises until the estimator stops working. It must work up to the ``level``."""

    level: float
    cause: str
    unit: str
    ladder: tuple[float, ...]
    settings: Callable[
        [float, float], list[dict[str, Any]]
    ]  # of the cases to try, from a level and the spacing
    words: Callable[[float, float], str]  # for a level, from the same
    size: int = battery.SCAN_SIZE
    cause_on_a_mesh: str = ""


class Layer(NamedTuple):
    """A condition beside an edge. The layer in which the estimator fails may be ``level`` spacings wide."""

    level: float
    cause: str
    edge: str
    shapes: tuple[Manifold, ...]  # the first whose truth is known is taken
    distance: Callable[[Sample], Array]
    cause_on_a_mesh: str = ""


def _in_spacings(level: float) -> str:
    return "the point spacing" if level == 1 else f"{level:g} times the point spacing"


# Each level is that of an ordinary scan.
CONDITIONS: dict[str, Sweep | Layer] = {
    "noise": Sweep(
        0.1,
        "wrong under noise",
        "noise, in spacings",
        (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3),
        lambda level, spacing: [{"noise": level * spacing}],
        lambda level, spacing: f"σ = {level * spacing:.2g}, which is {_in_spacings(level)}",
    ),
    "boundary": Layer(
        0,
        "wrong at a boundary",
        "the boundary",
        (Hemisphere(),),
        lambda at: at.manifold.boundary_distance(at),
    ),
    "scan-lines": Sweep(
        8,
        "wrong on scan lines",
        "stretch",
        (1, 2, 4, 8, 16, 32),
        lambda level, spacing: [{"sampling": "scan-lines", "stretch": level}],
        lambda level, spacing: f"a stretch of {level:g} to 1",
        cause_on_a_mesh="wrong on thin triangles",
    ),
    "outliers": Sweep(
        0.01,
        "wrong among outliers",
        "share of outliers",
        (0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
        lambda level, spacing: [{"outliers": level}],
        lambda level, spacing: f"{level:.1%} outliers",
    ),
    "edges": Layer(
        4, "wrong beside edges", "a crease", (Box(), Wedge()), lambda at: at.manifold.crease_distance(at)
    ),
    "units": Sweep(
        1000,
        "assumes its units",
        "factor on the lengths, either way",
        (2, 10, 100, 1000, 1e6),
        lambda level, spacing: [{"units": 1 / level}, {"units": level}],
        lambda level, spacing: f"a shape that is {level:,.10g} times larger or smaller",
        size=2003,  # on a shape that has shrunk, a width in units of length takes in every pair of points
    ),
}


@dataclass(frozen=True, repr=False)
class Condition(Record):
    """The error at each level of one condition, and the ``limit`` that was found. NaN stands for no answer."""

    verdict: Verdict  # on whether it holds at the level that is ``asked``
    limit: float  # the highest level at which it works, or the width of the layer in which it fails
    asked: float
    unit: str  # of the levels, as an axis would say it
    levels: list[float]
    errors: list[float]
    bearable: float  # the largest error at which it still works
    words: str

    def __repr__(self) -> str:
        return self.words


def levels_of(
    conditions: str | Sequence[str] | Mapping[str, float | None], required: Sequence[str]
) -> dict[str, float]:
    """Give the conditions that are asked for or required, each with the level at which it must hold."""
    words = conditions.split(",") if isinstance(conditions, str) else conditions
    names = {checks.choice(word.strip(), "condition", [*CONDITIONS, "all"]) for word in words if word}
    levels = {name: row.level for name, row in CONDITIONS.items() if {name, "all"} & {*names, *required}}
    for name, level in conditions.items() if isinstance(conditions, Mapping) else ():
        if level is not None:
            levels[checks.choice(name, "condition", CONDITIONS)] = checks.positive(level, name, or_zero=True)
    if min(levels.get("scan-lines", 1), levels.get("units", 1)) < 1 or levels.get("outliers", 0) > 0.5:
        raise InputError(
            "the levels of scan-lines and units are at least 1, and that of outliers is at most 0.5"
        )
    return levels


def cause_of(name: str, adapter: Adapter) -> str:
    """Give the cause for a condition that does not hold."""
    row = CONDITIONS[name]
    return row.cause_on_a_mesh if row.cause_on_a_mesh and "faces" in adapter.extras else row.cause


class Conditions:
    """Measures one estimator under each condition, on clouds of up to ``largest`` points."""

    def __init__(self, adapter: Adapter, seed: int, largest: int) -> None:
        self._adapter = adapter
        self._seed = seed
        self._size = min(battery.SCAN_SIZE, battery.odd(largest))
        self._clean = battery.without_symmetry(adapter.quantity)

    def measured(self, name: str, asked: float) -> Condition:
        """Find the estimator's limit under a condition. One that cannot be tried is inconclusive, and says why."""
        row = CONDITIONS[name]
        try:
            return self._sweep(row, asked) if isinstance(row, Sweep) else self._layer(row, asked)
        except InputError as error:
            return Condition(
                Verdict.INCONCLUSIVE, math.nan, asked, "", [], [], math.nan, f"not tried: {error}"
            )

    def _sweep(self, row: Sweep, asked: float) -> Condition:
        """Go up the levels until the estimator stops working."""
        size = min(self._size, row.size)
        spacing = self._clean.spacing(size)
        bearable = self._bearable(size)
        limit = 0.0
        errors = {}
        for level in sorted({*row.ladder, asked} - {0}):
            cases = [replace(self._clean, **settings) for settings in row.settings(level, spacing)]
            errors[level] = float(np.max([self._error(case, size) for case in cases]))
            if not is_at_most(errors[level], bearable):
                break
            limit = level
        in_words = self._adapter.quantity.in_words
        sentences = (
            [f"the error stays below {in_words(bearable)} up to {row.words(limit, spacing)}"] if limit else []
        )
        if limit < level:
            outcome = (
                f"it is {in_words(errors[level])}"
                if math.isfinite(errors[level])
                else "some points have no answer"
            )
            sentences.append(
                f"at {row.words(level, spacing)}, {outcome if limit else outcome.replace('it is', 'the error is')}"
            )
        else:
            sentences.append("no more was tried")
        verdict = at_most("", asked, limit).verdict
        return Condition(
            verdict,
            limit,
            asked,
            row.unit,
            list(errors),
            list(errors.values()),
            bearable,
            "; ".join(sentences),
        )

    def _layer(self, row: Layer, asked: float) -> Condition:
        """Find the deepest band beside an edge in which the estimator does not work."""
        bearable = self._bearable(self._size)
        unit = f"spacings from {row.edge}"
        try:
            sample, misses = self._misses(Case(row.shapes[0]), self._size, _EVERY_POINT)
        except NotKnownError:
            if len(row.shapes) == 1:
                raise
            return self._layer(row._replace(shapes=row.shapes[1:]), asked)
        except Failure as failure:
            _raise_unless_fault(failure)
            return Condition(
                Verdict.REFUTED,
                math.inf,
                asked,
                unit,
                [],
                [],
                bearable,
                f"beside {row.edge} it {failure.words}",
            )
        bands = np.searchsorted(
            _DEPTHS, row.distance(sample) / math.sqrt(sample.manifold.volume / self._size)
        )
        errors: dict[float, float] = {
            depth: rms(misses[bands == band]) for band, depth in enumerate(_DEPTHS) if (bands == band).any()
        }
        width = max((depth for depth, error in errors.items() if not is_at_most(error, bearable)), default=0)
        nearest = next(iter(errors.values()))
        there = (
            f"its error is {self._adapter.quantity.in_words(nearest)}"
            if math.isfinite(nearest)
            else "it gives NaN"
        )
        extent = f"fails within {width:g} spacings of {row.edge}{' or more' * (width == max(errors))}"
        words = f"it {extent if width else f'works right up to {row.edge}'}; next to it {there}"
        verdict = at_most("", width, asked).verdict
        return Condition(verdict, width, asked, unit, list(errors), list(errors.values()), bearable, words)

    def _bearable(self, size: int) -> float:
        error = self._error(self._clean, size)
        if not error < 1:
            raise InputError(f"it does not work on {size:,} clean points")
        return max(_USEFUL, _WORSE * error)

    def _error(self, case: Case, size: int) -> float:
        try:
            return rms(self._misses(case, size, battery.SCORING)[1])
        except Failure as failure:
            _raise_unless_fault(failure)
            return math.nan

    def _misses(self, case: Case, size: int, scoring: Scoring) -> tuple[Sample, Array]:
        """Give the scored points of one cloud, and the error at each. It is NaN where there is no answer."""
        probe = EstimatorProbe.of(self._adapter, battery.prepared(self._adapter, case), scoring, self._seed)
        trial = probe.run(size, np.random.default_rng(self._seed))[0]
        misses = np.full(len(trial.answer), np.nan)
        misses[is_known(trial.answer)] = scoring.misses(
            self._adapter.quantity, where_known(trial), not trial.truth.any()
        )
        return trial.sample, misses


def _raise_unless_fault(failure: Failure) -> None:
    if failure.trouble in (Trouble.DECLINED, Trouble.OUT_OF_REACH):
        raise failure
