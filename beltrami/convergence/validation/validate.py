"""The validation itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError
from beltrami._core.jobs import provenance
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami.convergence import quantities
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.sequential import Stages
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter, as_limit
from beltrami.convergence.measure.case import Case, as_cases
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.results.requirement import PERCENT, Amount, Requirement
from beltrami.convergence.validation.decision import CaseResult, decided
from beltrami.convergence.validation.headroom import headroom_of
from beltrami.convergence.validation.operating_point import operating_size
from beltrami.convergence.validation.probe import REGIONS, RequirementProbe, Where, everywhere
from beltrami.convergence.validation.result import Validation, worst_of
from beltrami.convergence.validation.several import Validations
from beltrami.manifolds.manifold import Manifold

_EDGE_WIDTH = 3  # spacings, which is the radius of a neighbourhood of 28 points on a surface


def validate(
    estimator: Any,
    quantity: str | Quantity,
    cases: Sequence[Case | Manifold] | Case | Manifold,
    *,
    spacing: float | None = None,
    size: int | None = None,
    within: Amount | None = None,
    share: Amount | None = None,
    rms: Amount | None = None,
    largest: Amount | None = None,
    where: Where = "all",
    edge_width: float | None = None,
    poses: bool = True,
    min_clouds: int = 4,
    max_clouds: int = 128,
    headroom: bool = True,
    form: str | None = None,
    expected: Limit | None = None,
    time_limit: float = 60,
    rng: Seed = 0,
    runner: Runner | None = None,
    baseline: Validation | str | Path | None = None,
) -> Any:
    """Decide whether an estimator with fixed settings meets a requirement on your shapes, and give a ``Validation``.

    A point that has no answer is a miss. Whether the estimator converges plays no part.

    Args:
        estimator: In any form that ``check`` takes. A mapping from names to estimators gives ``Validations``.
        quantity: A name, such as "normals", or your own ``Quantity``.
        cases: The shapes, each with its noise and sampling. The requirement must hold on every one.
        spacing: (volume / N)^(1/d), in the units of the shapes.
        size: The number of points N, in place of a spacing.
        within: The tolerance at a point. An angle needs its unit, as in "3 deg". Any other error is a plain number in
            the quantity's own units, or a percentage of the root mean square of the exact values, as in "5%".
        share: Of the points, which must be ``within`` that; 0.95 by default.
        rms: A bound on the root mean square of the errors, in place of ``within``.
        largest: A bound on the largest error of a cloud, likewise.
        where: The points that count: "all", "faces", "creases", "boundary", or a function of the sample.
        edge_width: The distance from a crease or the boundary at which the faces begin; three spacings by default.
        poses: Whether each cloud is rotated and shifted at random before the estimator sees it.
        min_clouds: For each case. Their number is doubled until the verdict is settled.
        max_clouds: The budget for each case, after which the verdict is inconclusive.
        headroom: Whether to find, after a pass, the noise and the spacing at which the estimator would fail.
        form: "function", "matrix" or "object", where the signature does not tell.
        expected: The operator that a Laplacian is compared with; Δ by default.
        time_limit: The seconds of CPU time that one call may take.
        runner: Spreads the clouds over processes or a cluster, and saves their numbers.
        baseline: An earlier result on the same clouds, or its file. A result that falls below it has failed.
    """
    asked = quantities.named(quantity).tending_to(as_limit(expected, Limit()))
    requirement = Requirement.of(asked, within, share, rms, largest)
    if not callable(where):
        checks.choice(where, "region", ("all", *REGIONS))
    if edge_width is not None:
        edge_width = checks.positive(edge_width, "edge_width")
    first = checks.integer(min_clouds, "min_clouds", at_least=3)
    stages = Stages(
        first, checks.integer(max_clouds, "max_clouds", at_least=first, at_most=seeds.MAX_REPLICATES)
    )
    sizes = {case: operating_size(case, spacing, size) for case in as_cases(cases)}
    seed = seeds.root_seed(rng)
    runner = runner or Runner()
    region = where if isinstance(where, str) else "the points that a function selects"
    shared: dict[str, Any] = {"quantity": asked.name, "requirement": requirement, "where": region}
    shared |= {"poses": bool(poses), "edge_width": edge_width, "seed": seed}
    before = None if baseline is None else Validation.of(baseline)
    if before is not None:
        before.require_same(**shared)

    def probe_of(adapter: Adapter, given: Case) -> RequirementProbe:
        case = adapter.suited(given)
        scoring = Scoring(where=everywhere if asked.is_pointwise or where != "all" else "all")
        if scoring.is_absolute(asked, case) and requirement.unit == PERCENT:
            raise InputError(f"the {asked.title} is zero on {case}, so give the tolerance as a plain number")
        batched = adapter.batched(adapter.inputs(case.probe, case), case.manifold.dim)
        inner = replace(EstimatorProbe.of(batched, case, scoring, seed, runner), is_posed=poses)
        width = edge_width or _EDGE_WIDTH * case.spacing(sizes[given])
        key = (*inner.key, runner.snapshot(requirement, where, width, poses))
        probe = RequirementProbe(inner, requirement, where, width, key)
        probe.require_points(sizes[given])
        if before is not None:
            before.require_same_clouds({str(case): (probe.description, sizes[given])})
        return probe

    def validated(name: str, adapter: Adapter, probes: dict[RequirementProbe, int]) -> Validation:
        results = [decided(probe, count, stages, runner) for probe, count in probes.items()]
        verdict = Verdict.of_all(result.verdict for result in results)
        if headroom and verdict is Verdict.CONFIRMED:
            rooms = [headroom_of(probe, count, runner) for probe, count in probes.items()]
            results = [replace(result, headroom=room) for result, room in zip(results, rooms, strict=True)]
        settings = {"against": asked.target(next(iter(sizes))), "form": adapter.form.value}
        validation = Validation(
            estimator=name or adapter.name,
            passed=verdict is Verdict.CONFIRMED,
            verdict=verdict,
            diagnosis=_diagnosis(results, requirement, region),
            cases=results,
            worse=[],
            settings=settings
            | {"min_clouds": stages.first, "max_clouds": stages.most, "time_limit": time_limit},
            versions={"beltrami": metadata.version("beltrami")} | provenance.versions_of(adapter.estimator),
            **shared,
        )
        return validation if baseline is None else validation.held_against(baseline)

    named = estimator if isinstance(estimator, Mapping) else {"": estimator}
    limit = checks.positive(time_limit, "time_limit")
    adapters = {str(name): Adapter.of(each, asked, form, limit, runner) for name, each in named.items()}
    probes = {name: {probe_of(each, case): sizes[case] for case in sizes} for name, each in adapters.items()}
    results = {name: validated(name, adapter, probes[name]) for name, adapter in adapters.items()}
    return Validations(results) if isinstance(estimator, Mapping) else results[""]


def _diagnosis(cases: list[CaseResult], requirement: Requirement, region: str) -> str:
    worst = worst_of(cases)
    counted = "" if region == "all" else f", counting only {'the ' * (region in REGIONS)}{region}"
    place = f"On the worst of {len(cases)} cases, {worst.name}," if len(cases) > 1 else "Measured:"
    return f"Required: {requirement}{counted}. {place} {worst.words}."
