"""Does the estimate tend to the weighted Laplacian at each point?"""

from typing import NamedTuple

import numpy as np

from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, definition_2, sphere_eigenvalue
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel, Series

_SCORED = 20_000  # points are independent, so the first ones are a random subset


class Case(NamedTuple):
    name: str
    manifold: Manifold
    function: str
    density: str | None
    alpha: float
    steps: int  # sizes, from 1,000 up by factors of 4
    replicates: int = 3  # at least; the smaller sizes get up to 12

    def __str__(self) -> str:
        return f"{self.name}, f = {self.function}, p ∝ {self.density or 1}, α = {self.alpha:g}"


_CASES = (
    Case("S²", Sphere(), "x*y + z**3", None, 1, 6),
    Case("S²", Sphere(), "x*y + z", "exp(z)", 0.5, 5),
    Case("torus", Torus(2, 1), "z*sin(x) + y", None, 1, 6),
    Case("torus", Torus(2, 1), "x + z", "exp(x/2)", 2, 5),
    # Few kernels fit around a circle, so its error varies most between samples, and it takes many of them to rule
    # out a floor. At α = 1/2 its spread and its bias are both of order t; at α = 1 they cross, and the curve bends.
    Case("circle", Circle(), "x*y + x", "2 + y", 0.5, 4, replicates=160),
    Case("S³", Sphere(3), "x1 + x2*x3/2", "2 + x1", 0.5, 3),
)


def _error_curve(run: Run, case: Case) -> Curve:
    f, schedule = case.manifold.function(case.function), Schedule.from_alpha(case.alpha, case.manifold.dim)
    truth = f.apply_laplacian(Limit(drift=1), case.density)

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample, rows = case.manifold.sample(size, case.density, rng), np.arange(min(size, _SCORED))
        estimate = definition_2(schedule).fit(sample).laplacian(f(sample), at=rows)
        return errors(estimate, truth(sample[rows]))

    sizes = run.ladder(1000, case.steps)
    if run.full and case == _CASES[0]:
        sizes.append(10_000_000)
    counts = [max(min(100_000 // size, 12), case.replicates) for size in sizes]
    return run.replicate(str(case), measure, sizes, counts)["error"]


def _finite_t(run: Run) -> Evidence:
    """A falling error does not show the right limit. The exact eigenvalues at finite t do."""
    sphere, schedule = Sphere(), Schedule.from_alpha(1, 2)
    harmonics = {2: sphere.function("x*y"), 3: sphere.function("x*y*z")}

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = sphere.sample(size, rng=rng)
        values = np.column_stack([f(sample) for f in harmonics.values()])
        estimate = definition_2(schedule).fit(sample).laplacian(values)
        quotients = -np.vecdot(estimate.T, values.T) / np.vecdot(values.T, values.T)
        return dict(zip(map(str, harmonics), quotients, strict=True))

    curves = run.replicate("finite t", measure, run.ladder(2000, 4), 5)
    series, times = [], np.linspace(1e-3, schedule(2000), 60)
    for degree, curve in zip(harmonics, curves.values(), strict=True):
        exact = sphere_eigenvalue(degree, schedule(curve.x[-1]))
        case = f"S², eigenvalue of degree {degree} at N = {curve.x[-1]:,.0f}"
        yield judge.agrees(case, curve.last, exact, 0.01 * exact)
        series += [
            curve.against([schedule(size) for size in curve.x]).series(f"degree {degree}", "points"),
            Series(
                "exact" * (degree == 3), times, [sphere_eigenvalue(degree, t) for t in times], style="theory"
            ),
        ]
    yield Panel(
        "Eigenvalues on S² follow their exact path to 6 and 12", "t", "eigenvalue", series, False, False
    )


@claim(
    "On the schedule t = N^(-1/(d+2+α)), the point-cloud Laplacian tends to -(Δf + ∇log p·∇f), with an error "
    "of O(√t) in L².",
    formula=r"-L^t_N f = \Delta f + \nabla \log p \cdot \nabla f + O(t^{1/2})",
    source="After Cerviño et al., Definition 2 and Lemmas 7-8, with the limit of eq. 160",
    title="the point-cloud Laplacian's convergence on random points, at the rate √t",
    assumptions=f"{CLOSED_AND_SMOOTH} The paper gives the rate √t for the bias, and convergence alone for the "
    "sample's part. Their sum is held to that rate here, and against the corrected limit, so the statement is ours.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def laplacian_pointwise(run: Run) -> Evidence:
    """In each case the relative L2 error must fall with a slope in t of at least 0.5, with no margin, over
    the three largest sizes. To pin the limit, eigenvalues on the sphere must be within 1% of their exact
    values at the same t, which tend to those of Δ."""
    *findings, eigenvalues = _finite_t(run)
    yield from findings
    by_size, by_time = [], []
    for case in _CASES:
        curve = _error_curve(run, case)
        in_t = curve.against([Schedule.from_alpha(case.alpha, case.manifold.dim)(size) for size in curve.x])
        yield judge.rate_bound(f"{case}, N ≤ {curve.x[-1]:,.0f}", in_t, 0.5, margin=0)
        label = f"{case.name}, p ∝ {case.density or 1}, α = {case.alpha:g}"
        by_size.append(curve.series(label))
        by_time.append(in_t.series(label))
    times = np.array([0.045, 0.3])
    bound = Series("the bound's slope, 0.5", times, 1.5 * np.sqrt(times), style="guide")
    yield Panel("The error on the paper's schedule", "number of points N", "relative L2 error", by_size)
    yield Panel("The same against the heat time", "t", "relative L2 error", [*by_time, bound])
    yield eigenvalues
    yield Gist("On random points, with the paper's schedule for t, the error falls at least as fast as √t.")
