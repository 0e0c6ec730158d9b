"""The check itself."""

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
from beltrami.convergence.check import battery, limits, request, uses
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.conditions import Conditions, levels_of
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.gate import Gate
from beltrami.convergence.check.judgement import Judgement
from beltrami.convergence.check.laws import BINDING, laws_of
from beltrami.convergence.check.modes import SOLUTIONS, SPECTRAL
from beltrami.convergence.check.orientation import ORIENTATION
from beltrami.convergence.check.request import DIMENSIONS
from beltrami.convergence.check.result import Check, saved_cells
from beltrami.convergence.check.stability import STABILITY, Eigenvalues, stability
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.measure.adapter import Adapter, as_limit
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.measure.seeds import root_seed
from beltrami.convergence.quantities.poisson import Poisson
from beltrami.manifolds.manifold import Manifold

SIZES = (1000, 4000, 16_000, 32_000, 64_000)


def check(
    estimator: Any,
    quantity: str | Quantity = "laplacian",
    *,
    form: str | None = None,
    expected: Limit | None = None,
    require: str | Sequence[str] = "pointwise",
    laws: Sequence[str] = BINDING,
    sizes: Sequence[int] = SIZES,
    tolerance: float | None = None,
    surfaces_only: bool = False,
    spectral: bool | None = None,
    time_limit: float = 60,
    rng: Seed = 0,
    runner: Runner | None = None,
    cases: Sequence[Case | Manifold] | None = None,
    conditions: str | Sequence[str] | Mapping[str, float | None] = (),
    baseline: Check | str | Path | None = None,
) -> Check:
    """Find whether an estimator converges, to what and how fast, and name the likely cause of a failure.

    Args:
        estimator: A function of the points and what else the quantity takes; for a derivative, also a function
            of points that returns a matrix, an operator or a pair (S, M) for -M⁻¹S; an object with
            ``fit(points)`` and a method named after the quantity; or a ``Program``.
        quantity: A name, such as "laplacian", "normals" or "mean-curvature", or your own ``Quantity``.
        form: "function", "matrix" or "object", where the signature does not tell.
        expected: What a Laplacian should tend to; Δ by default.
        require: All that decides ``passed``, besides the laws: any of the modes "pointwise", "weak", "spectral",
            "solutions", "stability" and "orientation", of the conditions, and "dimensions", which binds the circle and
            the flat torus too.
        laws: The laws that must hold exactly. By default, one counts if its breach is well above the error.
        sizes: Three or more. Each has a few clouds, and gets more while a verdict is open.
        tolerance: The most that may be left of the error in the limit, in radians for an angle. By default that is 3%
            or 0.3°, and an error that is shown to level off is refuted even below it.
        surfaces_only: Leaves out the circle, and the flat torus, which lies in R⁴.
        spectral: Whether to measure spectra. By default, unless that would take a call for every point.
        time_limit: The seconds of CPU time that one call may take.
        runner: Spreads the cells over processes or a cluster, and saves them.
        cases: Your own, in place of the battery.
        conditions: Those whose limits to find, among "noise", "boundary", "scan-lines", "outliers", "edges" and
            "units", or "all". A mapping gives the level at which each must hold if it is required.
        baseline: An earlier result on the same clouds, or its file. A result that falls below it has failed.
    """
    limit = as_limit(expected, Limit())
    asked = request.quantity_of(quantity, estimator).tending_to(limit)
    needed = request.required(require, asked, has_battery=cases is None and not surfaces_only)
    levels = levels_of(conditions, needed)
    ladder = request.ladder(sizes)
    sizes = list(ladder)
    standard = request.standard(asked, tolerance, asked.tolerance)
    seed = root_seed(rng)
    runner = runner or Runner()
    has_spectrum = SPECTRAL.error in asked.convergence_modes
    if spectral and not has_spectrum:
        raise InputError(f"the {asked.title} is checked pointwise, so spectral= does not apply")
    if baseline is not None:
        Check.of(baseline).require_same(quantity=asked.name, expected=limit, sizes=sizes, seed=seed)
    adapter = Adapter.of(estimator, asked, form, checks.positive(time_limit, "time_limit"), runner)
    named = request.named_laws(laws, adapter)
    seeds, skipped = battery.chosen(adapter, cases, surfaces_only, seed)

    first = next(iter(seeds))
    adapter = adapter.batched(adapter.inputs(first.draw(sizes[0], seed), first), first.manifold.dim)
    of_spectra = (
        uses.spectral_adapter(adapter, SPECTRAL.error in needed or spectral) if has_spectrum else None
    )
    of_matrix = {SOLUTIONS.error.value: Poisson(limit), STABILITY: Eigenvalues(limit)} if has_spectrum else {}
    matrix_uses = uses.of_the_matrix(adapter, of_matrix, list(seeds), needed)
    evidence = Evidence(adapter, seeds, battery.SCORING, runner)
    evidence.climb(ladder, share=(0, 0.5 if of_spectra or matrix_uses else 1))
    judgement = Judgement.of(evidence, cases is not None, needed, standard)
    further = {SPECTRAL.error.value: uses.spectra(of_spectra, evidence, runner)} if of_spectra else {}
    if use := matrix_uses.get(SOLUTIONS.error):
        further[SOLUTIONS.error.value] = uses.solutions(use.within(judgement.scope), evidence, runner)
    judgement = replace(judgement, uses=further)
    judgement.settle()
    senses = judgement.senses(seed)
    stable = None
    if use := matrix_uses.get(STABILITY):
        senses[STABILITY] = stable = stability(use.within(judgement.scope), evidence, runner)

    reached = max((cell.size for cell in evidence.usable(judgement.scope[0])), default=sizes[0])
    bench = Bench(adapter, seed, reached)
    tried = [bench.tried(name, named) for name in laws_of(adapter)]
    under = Conditions(adapter, seed, reached)
    gate = Gate(
        judgement, senses, {name: under.measured(name, level) for name, level in levels.items()}, tried, bench
    )

    taken = [case for case in seeds if case in judgement.scope + judgement.beyond]
    declined = {case.name: evidence.reason_to_skip(case) for case in seeds if case not in taken}
    fitted = limits.by_dimension(evidence, taken, limit)
    problems = {case: problem for case in taken if (problem := evidence.problem(case))}
    is_everywhere = DIMENSIONS in senses and senses[DIMENSIONS].verdict is Verdict.CONFIRMED
    result = Check(
        estimator=adapter.name,
        quantity=asked.name,
        target=asked.target(first),
        error_name=Scoring().error_name(asked, is_absolute=False),
        expected=limit,
        require=needed,
        tolerance=standard.tolerance,
        sizes=sizes,
        seed=seed,
        passed=gate.verdict is Verdict.CONFIRMED,
        verdict=gate.verdict,
        scope=request.scope_in_words(judgement.scope, is_own=cases is not None, is_everywhere=is_everywhere),
        diagnosis=gate.paragraph,
        causes=[Cause(cause) for cause in gate.causes],
        pointwise=senses["pointwise"],
        weak=senses["weak"],
        spectral=senses["spectral"],
        solutions=senses.get(SOLUTIONS.error),
        stability=stable,
        orientation=senses.get(ORIENTATION),
        dimensions=senses.get(DIMENSIONS),
        limit=fitted[judgement.scope[0].manifold.dim],
        limits=fitted,
        laws=tried,
        conditions=dict(gate.conditions),
        problems=[problem.finding(case) for case, problem in problems.items()],
        traceback=next((each.failure.traceback for each in problems.values() if each.failure.traceback), ""),
        skipped=[f"{name}: {reason}" for name, reason in (declined | skipped).items()],
        notes=gate.notes,
        cells={case.name: saved_cells(case, evidence, further) for case in taken},
        portraits={
            case.name: cell.portrait for case in taken for cell in evidence.cells[case] if cell.portrait
        },
        settings={
            "form": adapter.form.value,
            "laws": "default" if named is None else named,
            "surfaces_only": surfaces_only,
            "spectral": spectral,
            "time_limit": time_limit,
            "cases": "the battery" if cases is None else [case.name for case in seeds],
            "conditions": levels,
        },
        versions={"beltrami": metadata.version("beltrami")} | provenance.versions_of(adapter.estimator),
    )
    return result if baseline is None else result.held_against(baseline)
