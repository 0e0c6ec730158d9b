"""The steps in the proof of Proposition 3."""

import functools
import math
import warnings

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import ReliabilityWarning
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, definition_2, sphere_eigenvalue
from beltrami.convergence.inference import judge
from beltrami.manifolds.density import Density
from beltrami.manifolds.flat import Disk
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus
from beltrami.plotting.panel import Panel, Series

_SCHEDULE = Schedule.from_alpha(1, 2)
_LONGEST = 0.2  # of the heat times at which the degree is measured


@claim(
    "The kernel's mass outside a ball of radius r is at most bVF·exp(-r²/4t), where b bounds λ, F bounds f "
    "and V is the volume.",
    formula=r"\left| \int_{M \backslash B} e^{-\Vert p - z \Vert^2 / 4t} \lambda f \, dV \right| \leq b V F "
    r"e^{-r^2/4t}",
    source="Cerviño et al., Lemma 4",
    title="the kernel's tail (Lemma 4)",
    assumptions="Bounded f and λ on a compact manifold.",
    group="laplacian",
    origin="paper",
    tests="mathematics",
    expected="confirmed",
)
def kernel_tail(run: Run) -> Evidence:
    """By quadrature, at ten random centres, three radii and four times, the integral must not exceed the bound.
    It must exceed one with twice the exponent."""
    times, radii = np.array([0.01, 0.03, 0.1, 0.3]), np.array([0.3, 0.6, 1.2])
    for name, manifold in (("S²", Sphere()), ("torus", Torus())):
        (nodes, weights), law, tails = manifold.quadrature(160), manifold.density("4 + x"), []
        charges, ceiling = weights * law(nodes) * (2 + np.cos(nodes.points[:, 2])), 3 * law(nodes).max()
        for centre in manifold.sample(10, rng=run.rng(f"tail {name}")).points:
            squares = np.sum((nodes.points - centre) ** 2, axis=1)
            tails.append(np.exp(-squares / (4 * times[:, None])) * charges @ (squares[:, None] >= radii**2))
        bounds = ceiling * manifold.volume * np.exp(-(radii**2) / (4 * times[:, None]))
        yield judge.never_exceeds(name, tails, bounds)
        tighter = bounds**2 / (ceiling * manifold.volume)
        yield judge.control(judge.never_exceeds(f"{name}, twice the exponent", tails, tighter))
        series = [
            Series(f"r = {r}", times, ratios)
            for r, ratios in zip(radii, (np.max(tails, 0) / bounds).T, strict=True)
        ]
        yield Panel(name, "t", "largest integral / bound", series)


def _degree_error(law: Density, shrink: int, rng: np.random.Generator) -> dict[str, float]:
    sample = law.manifold.sample(2**16, law, rng, sampling="quasi-random")
    cloud = definition_2(_LONGEST / shrink).fit(sample)
    # Evenly spread points leave a gap where each one stands, so its own weight belongs in the sum.
    degrees = cloud.degrees_ + 1 / len(cloud.degrees_)
    return errors(degrees / (4 * math.pi * cloud.t_), law(sample))


def _degree_at_the_rim(shrink: int, rng: np.random.Generator) -> dict[str, float]:
    t, angles = 0.02 / shrink, np.linspace(0, 2 * np.pi, 16, endpoint=False)
    inside = Disk().sample(2**14, rng=rng, sampling="quasi-random").points
    degrees = (
        definition_2(t).fit(np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), inside])).degrees_
    )
    return {"share": degrees[:16].mean() / (4 * math.pi * t) * Disk().volume}


@claim(
    "The degree tends to the density λ with an error of O(t).",
    title="the limit of the degree (Lemma 5)",
    assumptions="Smooth densities on closed shapes. On a boundary, which the lemma does not mention, the limit is λ/2.",
    origin="paper",
    tests="both",
    formula=r"d_t(p) = \lambda(p) + O(t)",
    source="Cerviño et al., Lemma 5 and eq. 124",
    group="laplacian",
    expected="confirmed",
)
def degree_limit(run: Run) -> Evidence:
    """On 65,536 quasi-random points, the degrees' relative L2 error must have a slope in t
    of at least 1, less a margin of 0.1. Beside that, the degree over λ on the rim of the disk is extrapolated
    in √t, and compared with 0.5 ± 0.02."""
    series = []
    for name, law in (
        ("S²", Sphere().density("exp(z)")),
        ("torus", Torus().density("exp(z)")),
    ):
        curve = run.replicate(f"degree {name}", functools.partial(_degree_error, law), [1, 2, 4, 8], 4)[
            "error"
        ]
        curve = curve.against(_LONGEST / curve.x)
        yield judge.rate_bound(f"{name}, λ ∝ {law}", curve, 1)
        series.append(curve.series(name))
    yield Panel("The degree against λ", "t", "relative L2 error", [*series, curve.guide("slope 1", 1)])
    rim = run.replicate("rim", _degree_at_the_rim, [1, 3, 9], 4)["share"]
    yield judge.aside(
        judge.tends_to("on the rim of the disk", rim.against(0.02 / rim.x), 0.5, 0.02, order=0.5)
    )


def _deviations(run: Run, size: int, t: float, thresholds: Array, trials: int) -> tuple[Array, Array]:
    """How often the estimate for f = z at a fixed point of S² misses its exact value at this t, and the bound."""
    at, rng, misses = np.array([[0.6, 0, 0.8]]), run.rng(f"deviation {size} {t}"), []
    for _ in range(trials):
        points = Sphere().sample(size, rng=rng).points
        estimate = definition_2(t).fit(points).laplacian(points[:, 2], at, at[:, 2])[0]
        misses.append(abs(estimate + 0.8 * sphere_eigenvalue(1, t)))
    B, a = 2 / t**2, 1 / (4 * math.pi)  # for F = 1
    bounds = 2 * np.exp(-(thresholds**2) * size / (8 * B**2)) + 2 * np.exp(
        -(thresholds**2) * (size - 1) / (4 * B * a**1.5)
    )
    return np.mean(np.array(misses)[:, None] >= thresholds, axis=0), bounds


_LEMMA_7 = (
    r"P(|\tilde L f - L_N f| \geq \epsilon) \leq 2 e^{-\epsilon^2 N / 8 B_t^2} + 2 e^{-\epsilon^2 (N-1) / 4 "
    r"B_t a^{3/2}}"
)


@claim(
    "On the paper's schedule, the chance that the estimate misses its value for infinitely many points by "
    "ε obeys the exponential bound. (On S² with α = 1 and ε = 1 the bound falls below 1 only past five "
    "million points.)",
    formula=_LEMMA_7,
    source="Cerviño et al., Lemma 7, on the schedule of Proposition 3",
    title="the deviation bound on the paper's schedule, where Proposition 3 uses it",
    assumptions=CLOSED_AND_SMOOTH,
    origin="ours",
    tests="both",
    amends="deviation-bound-any-t",
    group="laplacian",
    expected="inconclusive",
)
def deviation_bound(run: Run) -> Evidence:
    """For ε from 0.03 to 1, the frequency of such a miss in 30 samples must not exceed the bound. A bound of
    1 or more cannot fail."""
    thresholds = np.array([0.03, 0.1, 0.3, 1])
    for size in run.ladder(1000, 3):
        yield judge.never_exceeds(
            f"N = {size:,}", *_deviations(run, size, _SCHEDULE(size), thresholds, 30), trivial=1, trials=30
        )


@claim(
    "The chance that the estimate misses its value for infinitely many points by ε obeys the exponential bound, "
    "with no condition on t or N.",
    title="the deviation bound off the paper's schedule, for a kernel far narrower than the spacing (Lemma 7)",
    assumptions=f"{CLOSED_AND_SMOOTH} The lemma puts no condition on t or N. Its step from eq. 110 to 113 takes the "
    "sampled degrees to be bounded below, but the leave-one-out degree of eq. 14 can be nearly zero when t is small. "
    "The paper uses the lemma only on its schedule, where nothing here speaks against it.",
    origin="paper",
    tests="both",
    formula=_LEMMA_7,
    source="Cerviño et al., Lemma 7, off the schedule",
    group="laplacian",
    expected="refuted",
)
def deviation_bound_any_t(run: Run) -> Evidence:
    """With N = 200 and t = 2e-5, ε is taken so large that the bound is 0.1. The probability of such a miss, judged
    from 200 samples, must not exceed that."""
    threshold = 2 / 2e-5**2 * math.sqrt(8 * math.log(2 / 0.1) / 200)  # the bound's second term is negligible
    # Isolated points are the point.
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        frequencies, bounds = _deviations(run, 200, 2e-5, np.array([threshold]), 200)
    yield judge.never_exceeds(
        f"a miss by {threshold:.2g} in {frequencies[0]:.0%} of the samples",
        frequencies,
        bounds,
        trivial=1,
        trials=200,
    )


@misprint(
    corrected={
        "title": "a bound on the estimate by the size of Δf",
        "statement": "On the schedule the estimate stays within the largest |Δf|, but for a vanishing error, and a "
        "constant is all that the proof needs. In terms of F alone, the bound is of order 2F/t.",
        "formula": r"|L f| \leq \sup |\Delta f| + o(1), \qquad "
        r"|L f| \leq \frac{2F}{t} \sqrt{\max \hat w / \min \hat W}",
    },
    printed={
        "title": "the bound 2F in the proof of Proposition 3 (eq. 170)",
        "statement": "For |f| ≤ F, the estimate is at most 2F.",
        "formula": r"|L f| \leq 2F",
    },
    source="Cerviño et al., eq. 170",
    group="laplacian",
    tests="both",
    assumptions=f"{CLOSED_AND_SMOOTH} L has the factor 1/t of Definition 2, without which it would not tend to Δ.",
)
def operator_bound(run: Run, printed: bool) -> Evidence:
    """On S² and the paper's schedule, for three functions with F = 1, no point may exceed the bound. For the
    corrected form that is 1.1 sup|Δf|, and also the bound in 2F/t; and 2F must be exceeded."""
    sizes = run.ladder(1000, 3)
    functions = [Sphere().function(formula) for formula in ("2*x*y", "cos(8*z)", "2*exp(50*(z - 1)) - 1")]
    largest = []
    by_degrees = []
    for size in sizes:
        sample = Sphere().sample(size, rng=run.rng(f"operator {size}"))
        cloud = definition_2(_SCHEDULE).fit(sample)
        largest.append(np.abs(cloud.laplacian(np.column_stack([f(sample) for f in functions]))).max(axis=0))
        by_degrees.append(2 / cloud.t_ * math.sqrt((cloud.degrees_.max() + 1 / size) / cloud.degrees_.min()))
    series = []
    for f, measured in zip(functions, np.transpose(largest), strict=True):
        within_2f = judge.never_exceeds(f"f = {f}: 2F", measured, 2)
        if printed:
            yield within_2f
        else:
            # The largest value on a sample is below the supremum, which only makes the test harder.
            yield judge.never_exceeds(
                f"f = {f}: 1.1 sup|Δf|", measured, 1.1 * np.abs(f.laplacian(sample)).max()
            )
            yield judge.never_exceeds(f"f = {f}: the bound in 2F/t", measured, by_degrees)
            yield judge.control(within_2f)
        series.append(Series(f"f = {f}", sizes, measured))
    bound = Series("bound", sizes, [2] * len(sizes) if printed else by_degrees, style="guide")
    yield Panel("", "N", "largest |Lf|", [*series, bound])
