"""Does the measured error fall on the curve that theory predicts, constant and all?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, definition_2
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure import seeds
from beltrami.convergence.results.tables import SIZE_LABEL
from beltrami.convergence.studies.bandwidth import bandwidth_study
from beltrami.convergence.studies.study import study
from beltrami.convergence.theory.predict import MOST_POINTS, theory
from beltrami.estimators.graph.laplacian import GraphLaplacian
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.estimators.kernel.richardson import Richardson
from beltrami.manifolds.function import Function
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel, Series

_MARGIN = 0.1  # on the measured error over the predicted one
_FACTOR = 1.3  # on the best t, over which the error changes by only a few percent
_SCORED = 20_000
_ERROR = "relative L2 error"
_OURS = {"group": "laplacian", "origin": "ours", "tests": "both", "expected": "confirmed"}
_SOURCE = "Ours, after Singer, From graph to manifold Laplacian: the convergence rate (2006)"


def _measured(run: Run, name: str, estimator: Any, f: Function, sizes: list[int], **settings: Any) -> Curve:
    seed = seeds.root_seed(run.rng(name))
    return study(estimator, f, sizes=sizes, scored=_SCORED, rng=seed, **settings).curve


def _ratio(case: str, curve: Curve, predicted: float) -> judge.Finding:
    """Judge the error at the curve's last size, over its prediction."""
    return judge.agrees(
        case, Curve(curve.x[-1:], [curve.replicates[-1] / predicted]).last, 1, _MARGIN, "bound"
    )


@claim(
    "From a thousand points to a million, the error of Definition 2 is within 10% of √(bias² + variance), as "
    "computed without sampling. That holds on the paper's schedule and on the best one.",
    formula=r"\mathrm{error}^2 = \mathrm{bias}(t)^2 + \mathrm{Var}(t) / N",
    source=_SOURCE,
    title="the error along the paper's schedule, with its constant",
    assumptions=CLOSED_AND_SMOOTH,
    **_OURS,
)
def theory_schedule(run: Run) -> Evidence:
    """On S² the measured error over the predicted one must be 1 ± 0.1 at every size, on both schedules. The same
    rule must refute a prediction from the bias alone, on the best schedule."""
    f = Sphere().function("x*y + z**3")
    sizes = run.ladder(1000, 6)
    far = [round(size) for size in np.geomspace(sizes[0], MOST_POINTS, 49)]
    paper = Schedule.from_alpha(1, 2)
    best = Schedule(theory(definition_2(paper), f, [MOST_POINTS]).best_t[0] * MOST_POINTS**0.25, -0.25)
    series = []
    schedules = {"the paper's t = N^(-1/5)": paper, f"the best t = {best.coefficient:.2f} N^(-1/4)": best}
    for name, schedule in schedules.items():
        # On the paper's schedule the error is nearly all bias, and hardly varies from sample to sample.
        counts = [3 if schedule is paper else min(max(1_000_000 // size, 5), 24) for size in sizes]
        curve = _measured(run, name, definition_2(schedule), f, sizes, replicates=counts)
        predicted = theory(definition_2(schedule), f, sizes)
        for row, size in enumerate(sizes):
            yield _ratio(f"{name}, N = {size:,}", curve[: row + 1], predicted.errors[row])
        line = theory(definition_2(schedule), f, far)
        slopes = f"slope {line.slopes[0]:.2f} at first, {line.slopes[-1]:.3f} at 10¹⁵"
        series += [
            curve.series(f"measured with {name}", "points"),
            Series(f"theory: {slopes}", far, line.errors, style="fit"),
        ]
    yield judge.control(_ratio(f"the best t, N = {sizes[2]:,}, the bias alone", curve[:3], predicted.bias[2]))
    yield Panel("The point-cloud Laplacian on the sphere", SIZE_LABEL, _ERROR, series)


@claim(
    "Theory gives the error to 10% for diffusion maps, Richardson's combinations and the ε-graph, in one to three "
    "dimensions and under uneven densities.",
    formula=r"\mathrm{Var} \sim \frac{\|\nabla f\|^2}{N p\, t^{1 + d/2}} \left[ (8\pi)^{-d/2} - \frac{4\nu}{3} "
    r"(12\pi)^{-d/2} + \frac{\nu^2}{2} (16\pi)^{-d/2} \right]",
    source=_SOURCE,
    title="the error of other kernels, with its constant",
    assumptions=CLOSED_AND_SMOOTH,
    **_OURS,
)
def theory_error(run: Run) -> Evidence:
    """In each case the measured error over the predicted one must be 1 ± 0.1. The widths are narrow, so that the
    variance counts. The same rule must refute a variance that ignores a point's effect on its neighbours' degrees."""
    sphere = Sphere().function("x*y + z")
    quick: dict[str, Any] = {"tolerance": 1e-2}  # as for Definition 2
    cases: tuple[tuple[str, Any, Function, str | None, int], ...] = (
        ("circle, ν = 1", DiffusionLaplacian(0.002, 1, **quick), Circle().function("x*y + x"), "2 + y", 400),
        ("S², ν = 1", DiffusionLaplacian(0.015, 1, **quick), sphere, None, 32),
        ("S², ν = 0", DiffusionLaplacian(0.02, 0, **quick), sphere, "exp(z)", 60),
        ("S², Richardson", Richardson(DiffusionLaplacian(0.03, 1, **quick)), sphere, "2 + z", 40),
        ("torus, ε-graph", GraphLaplacian(radius=0.8), Torus(1.5, 0.75).function("x + z"), "4 + x", 40),
        ("S³, ν = 1", DiffusionLaplacian(0.03, 1, **quick), Sphere(3).function("x1 + x2*x3"), "2 + x1", 16),
    )
    sizes = [3000, 6000]
    series = []
    for name, estimator, f, density, count in cases:
        case = f"{name}, f = {f}, p ∝ {density or 1}, N = {sizes[-1]:,}"
        curve = _measured(run, case, estimator, f, sizes, density=density, replicates=[3, count])
        predicted = theory(estimator, f, sizes, density)
        yield _ratio(case, curve, predicted.errors[-1])
        series += [curve.series(name, "points"), Series("", sizes, predicted.errors, style="fit")]
        if density is None:
            direct = theory(replace(estimator, normalization=0), f, sizes).spread[-1]
            yield judge.control(_ratio(f"{name}, no degrees", curve, math.hypot(predicted.bias[-1], direct)))
    yield Panel("Measurements, and theory's lines", SIZE_LABEL, _ERROR, series)


@claim(
    "The t with the least predicted error is within a factor 1.3 of the t with the least measured error.",
    source=_SOURCE,
    title="the best t, with its constant",
    assumptions=CLOSED_AND_SMOOTH,
    **_OURS,
)
def theory_best_t(run: Run) -> Evidence:
    """At each size, the logarithm of the measured best t over the predicted one must be within log 1.3 of zero.
    The same rule must refute the paper's t."""
    f = Sphere().function("x*y + z**3")
    sizes = [2000, 16_000]
    widths = 0.0105 * 1.5 ** np.arange(6)
    seed = seeds.root_seed(run.rng("best t"))
    sweep = bandwidth_study(
        definition_2, f, widths.tolist(), sizes, density="2 + z", replicates=[8, 5], rng=seed
    )
    rivals = theory(definition_2(Schedule.from_alpha(1, 2)), f, sizes, "2 + z")
    fine = np.geomspace(widths[0], widths[-1], 21)
    lines = np.transpose([theory(definition_2(t), f, sizes, "2 + z").errors for t in fine])
    series = []
    for row, size in enumerate(sizes):
        logs = sweep.best_curve.replicates[row] / sweep.best[row] - 1 + math.log(sweep.best[row])
        for t, is_control in ((rivals.best_t[row], False), (rivals.t[row], True)):
            case = f"S², p ∝ 2 + z, N = {size:,}, t = {t:.3g}"
            finding = judge.agrees(
                case, Curve([size], [logs - math.log(t)]).last, 0, math.log(_FACTOR), "bound"
            )
            yield judge.control(finding) if is_control else finding
        measured = Curve(widths, sweep.replicate_errors[row]).series(f"N = {size:,}", "points")
        series += [measured, Series("", fine, lines[row], style="fit")]
    yield Panel("Measurements, and theory's U-shaped curves", "t", _ERROR, series)
