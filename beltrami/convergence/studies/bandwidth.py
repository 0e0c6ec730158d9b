"""How an estimator's error depends on its width, and which width is best at each size."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import interpolate

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError, warn
from beltrami._core.formulas.parsing import Formula
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize
from beltrami.convergence import quantities
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Trouble
from beltrami.convergence.measure.loop import Cell, measure
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import WIDTHS, Metric, Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.spectrum import Spectrum
from beltrami.convergence.studies import disagreement
from beltrami.convergence.studies.bandwidth_result import BandwidthStudy
from beltrami.convergence.studies.spectral import spectral_adapter
from beltrami.convergence.studies.study import adapter_for, case_for, described, planned
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.vector_field import VectorField

_FEWEST_WIDTHS = 3  # that can show a U
# Of the points. A width that leaves out more cannot be the best, since it skips the hard ones.
_MOST_UNSCORED = 0.01
_FINE = 400  # steps between the neighbours of the best width that was tried
_NO_RATE = Rate(math.nan, math.nan, math.nan)


def bandwidth_study(
    estimator: Callable[[Any], Any],
    function: Function | VectorField | Manifold | Case,
    widths: Sequence[float],
    sizes: Sequence[int] = (1000, 4000, 16000),
    *,
    quantity: str | Quantity = "laplacian",
    replicates: int | Sequence[int] = 5,
    density: Formula = None,
    sampling: str = "independent",
    noise: float | OfSize = 0,
    value_noise: float | OfSize = 0,
    expected: Limit | None = None,
    scored: int | None = 50_000,
    rng: Seed = None,
    runner: Runner | None = None,
    where: str | Callable[[Sample], Any] = "all",
    form: str | None = None,
) -> BandwidthStudy:
    """Measure the error at every width and size, split it into bias and spread, and find the best widths.

    Every width meets the same clouds, which are those of a ``study`` with the same ``rng``. A width at which the
    estimator fails gets NaN and a note.

    Args:
        estimator: Makes an estimator, in any form, from a width.
        widths: Heat times, radii, numbers of neighbours or whatever it takes, in ascending order.
        quantity: As for ``study``, or "spectrum" for the lowest eigenvalues.

    The other arguments are those of ``study``.
    """
    tried = _as_widths(widths)
    if not callable(estimator):
        raise InputError(
            f"pass a function that makes the estimator from a width, as in lambda t: DiffusionLaplacian(t); "
            f"got {estimator!r:.80}"
        )
    is_spectral = quantity == "spectrum"
    asked = Spectrum() if is_spectral else quantities.named(quantity)
    case = case_for(function, asked, density=density, sampling=sampling, noise=noise, value_noise=value_noise)
    runner = runner or Runner()
    adapt: Callable[..., Adapter] = spectral_adapter if is_spectral else adapter_for
    # With a time limit, though an endless one, a failure is recorded and does not end the study.
    adapters = [
        replace(adapt(estimator(width), asked, case, expected, form, runner), time_limit=math.inf)
        for width in tried
    ]
    case = adapters[0].suited(case)
    scoring = Scoring(
        "l2", where, None if scored is None else checks.integer(scored, "scored"), is_signed=True
    )
    plan = planned(case, sizes, replicates, runner)
    seed = seeds.root_seed(rng)
    steps = [case.count(size) for size in dict.fromkeys(size for size, _ in plan)]
    probes = {
        width: EstimatorProbe.of(each, case, scoring, seed, runner)
        for width, each in zip(tried, adapters, strict=True)
    }
    by_width = measure(probes, plan, runner).values()
    grid = [[[cell for cell in held if cell.size == size] for held in by_width] for size in steps]
    return BandwidthStudy(
        **_summary(grid, steps, tried, case.is_random, asked.is_pointwise),
        width_name=_width_name(estimator, adapters[0], tried[0]),
        **described(replace(adapters[0], estimator=_named(estimator, adapters[0])), case, scoring, seed),
        function="" if is_spectral else asked.tested_on(case),
        quantity="spectrum" if is_spectral else asked.name,
    )


def _as_widths(widths: Sequence[float]) -> list[Any]:
    """Keep whole numbers whole, since they may count neighbours."""
    if np.ndim(widths) != 1 or len(widths) < _FEWEST_WIDTHS:
        raise InputError(f"widths must be a list of at least {_FEWEST_WIDTHS} numbers; got {widths!r:.80}")
    if not (np.diff([checks.positive(width, "a width") for width in widths]) > 0).all():
        raise InputError(f"the widths must ascend, as the columns of the result do; got {list(widths)}")
    return list(np.asarray(widths).tolist())


def _named(maker: Any, adapter: Adapter) -> Any:
    """Give what names the estimator without naming one width."""
    return type(adapter.estimator) if adapter.method else maker


def _width_name(maker: Any, adapter: Adapter, width: float) -> str:
    """Tell what the widths are, by the setting that holds one, or else by the name of the maker's parameter."""
    settings = [name for name in WIDTHS if np.array_equal(getattr(adapter.estimator, name, None), width)]  # type: ignore[arg-type]
    parameters = list(inspect.signature(maker).parameters)[:1] if inspect.isfunction(maker) else []
    return next((str(name) for name in [*settings, *parameters] if name in WIDTHS), "width")


def _summary(
    grid: list[list[list[Cell]]], sizes: list[int], widths: list[Any], is_random: bool, is_pointwise: bool
) -> dict[str, Any]:
    """Give the numbers of the result, from the cells of each size and width."""
    failures = [
        (size, width, cell.failure)
        for size, row in zip(sizes, grid, strict=True)
        for width, held in zip(widths, row, strict=True)
        for cell in held
        if cell.failure and not cell.metrics
    ]
    replicates = [_replicates(row, Metric.ERROR) for row in grid]
    errors = np.array([each.mean(axis=1) for each in replicates])
    if np.isnan(errors).all() or (failures[:1] and failures[0][2].trouble is Trouble.WRONG_SHAPE):
        raise failures[0][2]
    flagged = np.array([_replicates(row, Metric.FLAGGED).mean(axis=1) for row in grid])
    share = np.array([[_share_of_bias(held) if is_random else 1 for held in row] for row in grid])
    fair = [
        np.where(left[:, None] <= _MOST_UNSCORED, each, np.nan)
        for left, each in zip(flagged, replicates, strict=True)
    ]
    best, least, is_inside = np.transpose([_least(widths, each.mean(axis=1)) for each in fair])
    notes = [
        f"at N = {size:,} the least error is at an end of the widths that work, so the best one may lie beyond it"
        for size in np.array(sizes)[is_inside == 0]
    ]
    if failures:
        size, width, failure = failures[0]
        count = np.isnan(errors).sum()
        notes.append(f"{count} of the errors are NaN. At N = {size:,} and the width {width:g}, {failure}")
    if (flagged > _MOST_UNSCORED).any():
        notes.append(
            f"widths that leave over {_MOST_UNSCORED:.0%} of the points with no estimate cannot be the best"
        )
    for note in notes:
        warn(note)
    if np.isnan(share[np.isfinite(errors)]).any():
        notes.append("bias and spread are told apart only with two replicates, and where errors have a sign")
    disagreeing = {
        (size, width): clouds
        for size, row in zip(sizes, replicates, strict=True)
        for width, clouds in zip(widths, row, strict=True)
        if disagreement.disagree(clouds, is_pointwise)
    }
    for (size, width), clouds in disagreeing.items():
        notes.append(disagreement.in_words(f"N = {size:,} and the width {width:g}", clouds))
    inside = np.flatnonzero(is_inside)
    scatter = [best[row] * (1 + _jackknife(widths, fair[row])) for row in range(len(sizes))]
    return {
        "sizes": sizes,
        "widths": np.array(widths, float),
        "errors": errors,
        "bias": errors * np.sqrt(share),
        "spread": errors * np.sqrt(1 - share),
        "flagged": flagged,
        "replicate_errors": replicates,
        "best": best,
        "best_errors": least,
        "best_replicates": scatter,
        "is_inside": [bool(each) for each in is_inside],
        "exponent": Rate.of(Curve(np.array(sizes)[inside], [scatter[row] for row in inside]))
        if len(inside) > 1
        else _NO_RATE,
        "notes": notes,
        "disagreeing": [list(place) for place in disagreeing],
    }


def _replicates(row: list[list[Cell]], metric: Metric) -> Array:
    """Give one size's numbers, (widths, replicates)."""
    return np.array([[cell.metrics.get(metric, np.nan) for cell in held] for held in row])


def _share_of_bias(held: list[Cell]) -> float:
    """Give the share of the squared error that independent clouds have in common."""
    fields = np.array([np.concatenate(cell.parts) for cell in held if cell.parts])
    if len(fields) < 2 or not fields.any():
        return math.nan
    return float(np.clip(1 - fields.var(axis=0, ddof=1).sum() / np.mean(fields**2, axis=0).sum(), 0, 1))


def _least(widths: Sequence[float], errors: Array) -> tuple[float, float, bool]:
    """Give the best width and its error, by a spline on logarithmic axes, and whether it lies between two others."""
    known = np.flatnonzero(np.isfinite(errors))
    if not len(known):
        return math.nan, math.nan, False
    column = int(np.nanargmin(errors))
    if not {column - 1, column + 1} <= set(known) or not errors[column]:
        return widths[column], errors[column], False
    near = known[np.abs(known - column) <= 2]
    spline = interpolate.CubicSpline(np.log(widths)[near], np.log(errors[near]), bc_type="natural")
    fine = np.geomspace(widths[column - 1], widths[column + 1], _FINE)
    logs = spline(np.log(fine))
    return float(fine[np.argmin(logs)]), float(np.exp(logs.min())), True


def _jackknife(widths: Sequence[float], errors: Array) -> Array:
    """Give each replicate's relative pull on the best width. They have mean zero, and scatter as replicates do."""
    count = errors.shape[1]
    if count == 1:
        return np.zeros(1)
    logs = np.log([_least(widths, np.delete(errors, left, axis=1).mean(axis=1))[0] for left in range(count)])
    return np.asarray((count - 1) * (logs.mean() - logs))
