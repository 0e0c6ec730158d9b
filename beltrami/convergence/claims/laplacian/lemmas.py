"""The steps in the proof of Proposition 3."""

import functools
import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import silenced
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.laplacian import (
    CLOSED_AND_SMOOTH,
    WHOLE_POWERS,
    definition_2,
    extrapolation,
    sphere_eigenvalue,
)
from beltrami.convergence.claims.proofs import fluctuations, limits
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.density import Density
from beltrami.manifolds.shapes.flat import Disk
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus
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
    proof=limits.kernel_tail,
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


def _degrees_at_the_rim(run: Run) -> Curve:
    shares = run.replicate("rim", _degree_at_the_rim, [1, 3, 9], 4)["share"]
    return shares.against(0.02 / shares.x)


@misprint(
    corrected={
        "title": "the limit of the degree, with its half on a boundary",
        "statement": "On a closed manifold the degree is λ + O(t). On a smooth boundary it tends to λ/2, so for "
        "small t the proof can use any lower bound under a/2.",
        "formula": r"d_t = \lambda + O(t), \qquad d_t \to \lambda / 2 \ \ \mathrm{on}\ \partial M",
        "proof": limits.degree,
    },
    printed={
        "title": "the degree's lower bound on a manifold with a boundary (Lemma 5)",
        "statement": "At every point the degree tends to λ, and so to no less than the least density a.",
        "formula": r"\min_{p \in M} \lim_{t \to 0} d_t(p) = a",
        "proof": functools.partial(limits.degree_at_an_end, share=1),
        "severity": "gap",
    },
    source="Cerviño et al., Lemma 5 and eq. 124",
    assumptions="Smooth densities. The lemma is for the setting of Proposition 3, which speaks of the boundary ∂M. On "
    "a closed manifold it holds as printed.",
    tests="both",
    group="laplacian",
)
def degree_limit(run: Run, printed: bool) -> Evidence:
    """On the rim of the disk, the degree over λ is extrapolated in √t, and must be the claimed share ± 0.02. For the
    corrected form, the degrees' relative L2 error on 65,536 quasi-random points of closed shapes must also have a
    slope in t of at least 1, less a margin of 0.1."""
    rim = run.shared(_degrees_at_the_rim)
    yield judge.tends_to("on the rim of the disk", rim, 1 if printed else 0.5, 0.02, order=0.5)
    if printed:
        return
    series = []
    for name, law in (("S²", Sphere().density("exp(z)")), ("torus", Torus().density("exp(z)"))):
        measured = run.replicate(f"degree {name}", functools.partial(_degree_error, law), [1, 2, 4, 8], 4)
        curve = measured["error"].against(_LONGEST / measured["error"].x)
        yield judge.rate_bound(f"{name}, λ ∝ {law}", curve, 1)
        series.append(curve.series(name))
    yield Panel("The degree against λ", "t", "relative L2 error", [*series, curve.guide("slope 1", 1)])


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
    "On the paper's schedule and for a fixed ε, the bound holds from some N on, on a closed manifold. That is how "
    "Proposition 3 uses it.",
    formula=r"\mathrm{the\ same,\ for}\ t = N^{-1/(d + 2 + \alpha)}\ \mathrm{and}\ N \geq N_0(\epsilon)",
    proof=fluctuations.fixed_deviation,
    source="Cerviño et al., Lemma 7, corrected",
    title="the deviation bound for a fixed ε on the paper's schedule",
    assumptions=CLOSED_AND_SMOOTH,
    origin="ours",
    tests="both",
    amends="deviation-bound-any-t",
    group="laplacian",
    expected="confirmed",
)
def deviation_bound(run: Run) -> Evidence:
    """No measurement has a say. On S² with α = 1 and ε = 1, the bound falls below 1 only past five million points, so
    the frequencies of a miss in 30 samples are only shown beside it."""
    thresholds = np.array([0.03, 0.1, 0.3, 1])
    for size in run.ladder(1000, 2):
        frequencies, bounds = _deviations(run, size, _SCHEDULE(size), thresholds, 30)
        yield judge.aside(judge.never_exceeds(f"N = {size:,}", frequencies, bounds, trivial=1, trials=30))


@claim(
    "The chance that the estimate misses its value for infinitely many points by ε obeys the exponential bound, "
    "with no condition on ε, t or N.",
    proof=fluctuations.lone_point,
    severity="gap",
    title="the deviation bound for every ε, t and N (Lemma 7)",
    assumptions=f"{CLOSED_AND_SMOOTH} The lemma puts no condition on ε, t or N. Its step from eq. 110 to 113 takes the "
    "sampled degrees to be bounded below, but the leave-one-out degree of eq. 14 can be nearly zero when t is small. "
    "The paper uses the lemma only on its schedule and for a fixed ε, where it holds.",
    origin="paper",
    tests="both",
    formula=_LEMMA_7,
    source="Cerviño et al., Lemma 7, as printed",
    group="laplacian",
    expected="refuted",
)
def deviation_bound_any_t(run: Run) -> Evidence:
    """With N = 200 and t = 2e-5, ε is taken so large that the bound is 0.1. The probability of such a miss, judged
    from 200 samples, must not exceed that."""
    threshold = 2 / 2e-5**2 * math.sqrt(8 * math.log(2 / 0.1) / 200)  # the bound's second term is negligible
    # Isolated points are the point.
    with silenced():
        frequencies, bounds = _deviations(run, 200, 2e-5, np.array([threshold]), 200)
    yield judge.never_exceeds(
        f"a miss by {threshold:.2g} in {frequencies[0]:.0%} of the samples",
        frequencies,
        bounds,
        trivial=1,
        trials=200,
    )


def _largest_estimates(run: Run) -> Curve:
    def measure(shrink: int, rng: np.random.Generator) -> dict[str, float]:
        points = Circle().sample(2**16, rng=rng, sampling="quasi-random").points
        y = points[:, 1]
        return {"": np.abs(definition_2(0.02 / shrink).fit(points, np.exp(3 * y)).laplacian(y)).max()}

    curve = run.replicate("largest estimate", measure, [1, 2, 3, 4], 4)[""]
    return curve.against(0.02 / curve.x)


@misprint(
    corrected={
        "title": "a bound on the estimate by the size of its limit",
        "statement": "For infinitely many points on a closed manifold, the estimate stays within the size of its "
        "limit, but for a vanishing error. The proof needs such a constant for the sampled estimate, which Lemma "
        "7 gives at a fixed point. A bound at all the sample's points at once is not shown.",
        "formula": r"|\tilde L f| \leq \sup |\Delta f + \nabla \log \lambda \cdot \nabla f| + o(1)",
        "proof": limits.operator_bound,
    },
    printed={
        "title": "the bound 2F in the proof of Proposition 3 (eq. 170)",
        "statement": "For |f| ≤ F, the estimate is at most 2F.",
        "formula": r"|L f| \leq 2F",
        "proof": limits.printed_operator_bound,
        "severity": "gap",
    },
    source="Cerviño et al., eq. 170",
    group="laplacian",
    tests="both",
    assumptions=f"{CLOSED_AND_SMOOTH} L has the factor 1/t of Definition 2, without which it would not tend to Δ.",
)
def operator_bound(run: Run, printed: bool) -> Evidence:
    """Take 65,536 quasi-random points of the circle, weighted by λ ∝ exp(3y), and f = y, for which F = 1. As
    printed, the largest estimate must not exceed 2. As corrected, it must tend to the supremum 37/12 ± 2%, and must
    miss the supremum of |Δf|, which is 1."""
    largest = run.shared(_largest_estimates)
    if printed:
        yield judge.never_exceeds("the largest estimate", largest.means, 2)
    else:
        yield judge.tends_to("the largest estimate", largest, 37 / 12, 0.02 * 37 / 12, WHOLE_POWERS)
        yield judge.control(judge.tends_to("without the drift", largest, 1, 0.02, WHOLE_POWERS))
    yield extrapolation("f = y, λ ∝ exp(3y)", "largest |Lf|", {"circle": largest}, 2 if printed else 37 / 12)
