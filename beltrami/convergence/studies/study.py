"""How an estimator's error falls as the points grow in number."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami._core.machine import memory
from beltrami._core.schedule import OfSize
from beltrami.convergence import quantities
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.inference.judge import ROUNDING_FLOOR
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter, as_limit, declared_limit
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import Cell, curves, measure
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import WIDTHS, Metric, Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.studies import disagreement
from beltrami.convergence.studies.result import Study, StudyStatus
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.vector_field import VectorField

_BYTES_A_COORDINATE = 60  # for the sample, its copies and the truth, before the estimator takes any


def study(
    estimator: Any,
    function: Function | VectorField | Manifold | Case,
    quantity: str | Quantity = "laplacian",
    sizes: Sequence[int] = (1000, 4000, 16000),
    *,
    replicates: int | Sequence[int] = 5,
    density: Formula = None,
    sampling: str = "independent",
    noise: float | OfSize = 0,
    value_noise: float | OfSize = 0,
    expected: Limit | None = None,
    scored: int | None = 50_000,
    rng: Seed = None,
    runner: Runner | None = None,
    norm: str = "l2",
    where: str | Callable[[Sample], Any] = "all",
    absolute: bool = False,
    form: str | None = None,
) -> Study:
    """Measure an estimator against the truth on clouds of each size, and fit a rate to its errors.

    Args:
        estimator: A function, a matrix, a pair, an object or a ``Program``, as for ``check``.
        function: What ``manifold.function`` or ``manifold.field`` gave, a manifold, or a ``Case``.
        quantity: A name, such as "laplacian", "normals" or "mean-curvature", or your own ``Quantity``.
        replicates: Independent clouds at each size: one count, or one a size.
        density: With ``sampling``, ``noise`` and ``value_noise``, as in a ``Case``, where none is given.
        expected: What a Laplacian or an energy should tend to. By default the estimator's ``limit``, or else Δ.
        scored: Larger clouds are scored on this many random points. None scores all, as the norm "max" does.
        runner: Spreads the cells over processes or a cluster, and saves them.
        norm: "l2", "max" or "median".
        where: "all", "interior", "boundary", or a function of the sample that gives True at the points to score.
        absolute: Give the error in the quantity's own units, and not relative to the truth.
        form: "function", "matrix" or "object", where the signature does not tell.
    """
    asked = quantities.named(quantity)
    case = case_for(function, asked, density=density, sampling=sampling, noise=noise, value_noise=value_noise)
    adapter = adapter_for(estimator, asked, case, expected, form, runner)
    case = adapter.suited(case)
    most = None if scored is None or norm == "max" else checks.integer(scored, "scored")
    scoring = Scoring(norm, where, most, absolute=absolute)
    slope = _expected_slope(adapter, case, scoring)
    by_metric, setting = measured(adapter, case, scoring, sizes, replicates, rng, runner)
    notes = list(adapter.quantity.remarks(by_metric))
    if isinstance(function, Function) and not asked.reads_functions:
        notes.append(f"the function {function} plays no part in the {asked.title}; only its manifold does")
    if scoring.most is not None and asked.is_pointwise and max(sizes) > scoring.most:
        notes.append(f"at most {scoring.most:,} random points of a cloud are scored")
    words = asked.tested_on(case)
    details = {name: curve.means for name, curve in by_metric.items() if name not in list(Metric)}
    setting |= {"function": words, "quantity": asked.name, "expected_slope": slope, "details": details}
    return summarised(by_metric[Metric.ERROR], by_metric[Metric.LARGEST], notes, setting, asked.is_pointwise)


def case_for(function: Function | VectorField | Manifold | Case, quantity: Quantity, **settings: Any) -> Case:
    """Make the case that a study's second argument and its settings describe."""
    if isinstance(function, VectorField):
        return Case(function.manifold, fields=[function], **settings)
    is_passed_on = quantity.reads_functions or quantity.takes_fields  # the latter, to be refused
    functions = [function] if isinstance(function, Function) and is_passed_on else []
    source = function.manifold if isinstance(function, Function) else function
    return as_case(source, functions=functions, **settings)


def adapter_for(
    estimator: Any,
    quantity: Quantity,
    case: Case,
    expected: Limit | None,
    form: str | None,
    runner: Runner | None,
) -> Adapter:
    """Adapt an estimator to the quantity with the ``expected`` limit, or else with its own."""
    limit = as_limit(expected, _declared(estimator, quantity, case))
    return Adapter.of(estimator, quantity.tending_to(limit), form, runner=runner)


def _declared(estimator: Any, quantity: Quantity, case: Case) -> Limit:
    return declared_limit(estimator, case.manifold.dim) if quantity.limit else Limit()


def as_case(source: Manifold | Case, **settings: Any) -> Case:
    """Make a case from a manifold and a study's settings. Beside a case, those must be left alone."""
    source = as_manifold(source)
    if isinstance(source, Manifold):
        return Case(source, **settings)
    if not isinstance(source, Case):
        raise InputError(
            f"what is studied must come from a manifold, as in Sphere().function('x*y'), or be a manifold or a "
            f"Case; got {source!r:.80}"
        )
    for name, value in settings.items():
        if value not in (None, 0, [], "independent"):
            raise InputError(f"{name}= does not apply beside a Case: give it to the Case")
    return source


def measured(
    adapter: Adapter,
    case: Case,
    scoring: Scoring,
    sizes: Sequence[int],
    replicates: int | Sequence[int],
    rng: Seed,
    runner: Runner | None,
) -> tuple[dict[str, Curve], dict[str, Any]]:
    """Measure one case. Give each metric's curve, and the fields of a ``Study`` that say how."""
    require_two(sizes)
    runner = runner or Runner()
    seed = seeds.root_seed(rng)
    plan = planned(case, sizes, replicates, runner)
    probe = EstimatorProbe.of(adapter, case, scoring, seed, runner)
    cells = measure({case: probe}, plan, runner)[case]
    by_metric = curves(cells)
    points = by_metric[Metric.POINTS].means.round()
    if not (np.diff(points) > 0).all():
        raise InputError(f"the sizes are too close: their meshes have {points.astype(int).tolist()} vertices")
    # A size at which no cloud has a solution lacks all but the errors.
    by_metric = {
        name: curve.against(points) for name, curve in by_metric.items() if len(curve) == len(points)
    }
    widths = {str(name): by_metric[name].means for name in WIDTHS if name in by_metric}
    setting = described(adapter, case, scoring, seed) | {"notes": list(_unsolved(cells))}
    setting["widths"] = {name: means for name, means in widths.items() if means.all()}
    return by_metric, setting


def require_two(sizes: Sequence[int]) -> None:
    """Refuse sizes that are too few to give a rate."""
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise InputError(f"a rate needs at least two sizes; got {sizes!r}")


def _unsolved(cells: Sequence[Cell]) -> Iterator[str]:
    """Say at which sizes an equation had no solution, and why."""
    for size, group in itertools.groupby(cells, lambda cell: cell.size):
        failures = [cell.failure for cell in group]
        if found := list(filter(None, failures)):
            yield f"at N = {size:,}, {len(found)} of {len(failures)} clouds have no solution: {found[0]}"


def planned(
    case: Case, sizes: Sequence[int], replicates: int | Sequence[int], runner: Runner
) -> list[tuple[int, int]]:
    """Give each cell's size and number, once it is known that the largest cloud fits in memory."""
    if np.ndim(sizes) != 1 or not len(sizes):
        raise InputError(f"sizes must be a list of numbers of points; got {sizes!r:.80}")
    plan = [place for place in seeds.plan(sizes, replicates) if case.is_random or place[1] == 0]
    largest = plan[-1][0]
    need = largest * _BYTES_A_COORDINATE * case.manifold.ambient_dim * runner.jobs
    memory.require(0 if runner.scheduler else need, f"a study of {largest:,} points")
    return plan


def described(adapter: Adapter, case: Case, scoring: Scoring, seed: int) -> dict[str, Any]:
    """Give the fields in which a result says what was measured, and against what."""
    quantity = adapter.quantity
    return {
        "estimator": adapter.name,
        "subject": Subject.of(adapter.estimator, adapter.name, case.manifold, case.volume),
        "manifold": str(case.manifold),
        "density": str(case.probe.density),
        "sampling": case.sampling,
        "noise": case.conditions["noise"] if callable(case.noise) else case.noise,
        "value_noise": case.conditions["value_noise"] if callable(case.value_noise) else case.value_noise,
        "seed": seed,
        "target": quantity.target(case),
        "expected": quantity.limit,
        "error_name": scoring.error_name(quantity, scoring.is_absolute(quantity, case)),
        "region": scoring.region_name(case),
        "conditions": case.conditions
        | {name: "given" for name in ("normals", "faces") if name in adapter.extras},
    }


def summarised(
    error: Curve, largest: Curve, notes: list[str], setting: Mapping[str, Any], is_pointwise: bool = False
) -> Study:
    """Make the result from the curve of its errors, which are norms over the points if it ``is_pointwise``."""
    by_size = dict(zip(map(int, error.x), error.replicates, strict=True))
    disagreeing = [size for size, errors in by_size.items() if disagreement.disagree(errors, is_pointwise)]
    notes = [*(disagreement.in_words(f"N = {size:,}", by_size[size]) for size in disagreeing), *notes]
    status = StudyStatus.AT_FLOOR if error.means.min() < ROUNDING_FLOOR else StudyStatus.COMPLETE
    status = StudyStatus.ERRATIC if disagreeing else status
    status = StudyStatus.INCOMPLETE if error.missing.any() else status
    status = StudyStatus.UNSOLVED if np.isnan(error.means).any() else status
    notes = [*setting.get("notes", []), *notes]
    return Study(
        sizes=[int(size) for size in error.x],
        errors=error.means,
        largest_errors=largest.means,
        flagged=error.missing,
        replicate_errors=error.replicates,
        rate=Rate.of(error),
        status=status,
        disagreeing=disagreeing,
        **{**setting, "notes": notes if status is StudyStatus.COMPLETE else [str(status), *notes]},
    )


def _expected_slope(adapter: Adapter, case: Case, scoring: Scoring) -> float | None:
    """Give the slope that the estimator declares, on the clean, closed and smooth cases that theory speaks of."""
    theory = getattr(adapter.estimator, "expected_slope", None)
    is_plain = (
        not case.conditions.keys() - {"units"} and case.manifold.boundary is None and scoring.norm != "max"
    )
    declared = _declared(adapter.estimator, adapter.quantity, case)
    limit = adapter.quantity.limit or declared
    is_its_limit = limit == declared or (not case.is_uneven and limit.scale == declared.scale)
    if theory is None or not (is_plain and is_its_limit) or scoring.is_absolute(adapter.quantity, case):
        return None
    slope = float(theory(adapter.quantity.name, case.manifold.dim) if callable(theory) else theory)
    return None if math.isnan(slope) else slope
