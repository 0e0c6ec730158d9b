"""Does our dual ascent, ``beltrami.dual_ascent``, find the constants that are known in closed form?

Where every point is labelled with a distance y that the manifold's symmetry respects, the optimum shrinks y
towards its mean. With V the variance of y, L = 1 - √(ε/V) and μ = L / ((1 - L) V).

That solver is not the paper's Algorithm 1 or 2, which have claims of their own. It has one value a point and a
multiplier on each edge, minimises the Lagrangian exactly, and takes multiplicative dual steps with momentum.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.lipschitz.exact.dual_ascent import dual_ascent
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel, Series


@dataclass(frozen=True)
class Case:
    name: str
    manifold: Manifold
    labels: Callable[[Array], Array]
    variance: float
    epsilon: float
    multiplier: Callable[[Array], Array] | None = None  # λ, as a function of the label
    kink: Callable[[Array], Array] | None = None  # has a kink where the labels do, and is smooth elsewhere

    @property
    def lipschitz(self) -> float:
        return 1 - math.sqrt(self.epsilon / self.variance)

    @property
    def mu(self) -> float:
        return self.lipschitz / ((1 - self.lipschitz) * self.variance)

    def on_sample(self, labels: Array) -> "Case":
        """Put a sample's own variance in the closed forms, so that most of the sampling noise cancels."""
        return replace(self, variance=float(labels.var()))


def _on_the_sphere(angle: Array) -> Array:
    flux = np.pi / 2 - (np.pi / 2 - angle) * np.cos(angle) - np.sin(angle)
    return np.asarray(flux / ((np.pi**2 / 4 - 2) * np.sin(angle)))


_BANDS = 5
_SETTING = (
    "Independent uniform samples of a closed manifold, all labelled, with the squared loss. The labels are a "
    "distance that the manifold's symmetry respects, so the optimum shrinks them towards their mean."
)
CIRCLE = Case(
    "circle, y = |angle|",
    Circle(),
    lambda x: np.abs(np.arctan2(x[:, 1], x[:, 0])),
    math.pi**2 / 12,
    0.05,
    lambda y: 6 * y / np.pi * (1 - y / np.pi),
)
SPHERE = Case(
    "S², y = polar angle",
    Sphere(),
    lambda x: np.arccos(x[:, 2]),
    math.pi**2 / 4 - 2,
    0.02,
    _on_the_sphere,
    kink=lambda x: np.hypot(x[:, 0], x[:, 1]),
)
TORUS = Case(
    "torus, y = |tube angle|",
    Torus(2, 1),
    lambda x: np.abs(np.arctan2(x[:, 2], np.hypot(x[:, 0], x[:, 1]) - 2)),
    math.pi**2 / 12 - 1 / math.pi**2,
    0.05,
    kink=lambda x: np.abs(x[:, 2]),
)


def _bands(case: Case) -> Array:
    """The labels of a fine grid, sorted into rows that hold equal shares of the manifold."""
    grid = case.manifold.sample(200_000 * _BANDS, sampling="grid").points
    return np.sort(case.labels(grid)).reshape(_BANDS, -1)


def solutions(run: Run, case: Case) -> dict[str, Curve]:
    edges = _bands(case)[1:, 0]
    # Chords raise the constant, and a graph's few directions lower it. On the sphere the two cancel at some
    # 300 points, after which the error would grow. With arcs it keeps one sign.
    distance = case.manifold.distance if case is SPHERE else None

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points = case.manifold.sample(size, rng=rng).points
        labels = case.labels(points)
        found = dual_ascent(Graph.from_points(points, distance=distance), labels, case.epsilon)
        middle = (found.lower_bound + found.lipschitz) / 2
        # Dividing by a band's expected count, not its own, keeps the count's noise out of λ's mean there.
        shares = np.bincount(np.searchsorted(edges, labels), found.lam, _BANDS) / size
        return {f"λ {band}": _BANDS * share for band, share in enumerate(shares)} | {
            "mu": found.mu,
            "lower": found.lower_bound,
            "upper": found.lipschitz,
            "error": abs(middle / case.on_sample(labels).lipschitz - 1),
        }

    sizes = run.ladder(55, 3, factor=6)
    return run.replicate(case.name, measure, sizes, [max(6, 2500 // size) for size in sizes])


@claim(
    "As the points grow in number, our dual ascent on edge multipliers reaches the least Lipschitz constant of "
    "the manifold: 0.79314 on the sphere at ε = 0.02, and 0.73669 on the torus at ε = 0.05.",
    formula=r"L = 1 - \sqrt{\epsilon / \mathrm{Var}\, y}",
    title="the convergence of our own dual ascent to the optimum of eq. 3",
    source="After Cerviño et al., eq. 3 and 7; the solver and the closed forms are ours",
    origin="ours",
    tests="code",
    assumptions=_SETTING,
    group="lipschitz",
    expected="confirmed",
)
def lipschitz_closed_form(run: Run) -> Evidence:
    """The solver has one value a point, exact primal steps, and multiplicative steps on a multiplier for each
    edge: it is neither Algorithm 1 nor Algorithm 2. Each point has 4.5 ln N neighbours, at geodesic
    distances on the sphere and Euclidean ones on the torus. Both the lower and the upper bound must be
    within 2% of the closed form at the largest size, and the error of their midpoint must fall as N grows.
    That error takes each sample's own variance in the closed form, which removes most of the noise. On small
    samples with noisy labels, the two bounds must come within 0.1% of each other."""
    rng = run.rng("duality gap")
    gaps = []
    for case in (SPHERE, CIRCLE, TORUS) * 2:
        points = case.manifold.sample(60, rng=rng).points
        labels = case.labels(points) + 0.1 * rng.standard_normal(60)
        found = dual_ascent(Graph.from_points(points), labels, case.epsilon, tolerance=5e-4, max_steps=20_000)
        gaps.append(1 - found.lower_bound / found.lipschitz)
    yield judge.agrees("the largest duality gap on 60 points", max(gaps), 0, 1e-3)
    for case in (SPHERE, TORUS):
        curves = run.shared(solutions, case)
        for side in ("lower", "upper"):
            name = f"{case.name}: {side} bound at N = {curves[side].x[-1]:,.0f}"
            yield judge.agrees(name, curves[side].last, case.lipschitz, 0.02 * case.lipschitz)
        yield judge.falls(f"{case.name}: relative error", curves["error"])
        series = [curves[side].series(f"{side} bound") for side in ("upper", "lower")]
        exact = Series("closed form", curves["error"].x[[0, -1]], [case.lipschitz] * 2, style="guide")
        yield Panel(case.name, "N", "Lipschitz constant", [*series, exact], log_y=False)


@claim(
    "On the circle and the sphere the multipliers are μ = L/((1 - L)V), and the flux λ that carries the "
    "misfit across each level of y. On the circle λ = 6s(1 - s), with s = y/π.",
    formula=r"\lambda_{S^2} = \frac{\pi/2 - (\pi/2 - \theta) \cos\theta - \sin\theta}{V \sin\theta}",
    proof=duality.multipliers,
    title="our closed forms for the multipliers of eq. 6",
    source="After Cerviño et al., eq. 6; the solver and the closed forms are ours",
    origin="ours",
    tests="both",
    assumptions=f"{_SETTING} A point's λ is half the sum of the multipliers on its edges, scaled to mean 1.",
    group="lipschitz",
    expected="confirmed",
)
def lipschitz_multipliers(run: Run) -> Evidence:
    """At the largest size, the μ of our dual ascent must be within 5% of the closed form. Its λ, which has
    mean 1, must be within 0.1 of it on average in each of five bands of y that hold equally many points."""
    for case in (SPHERE, CIRCLE, TORUS):
        curves = run.shared(solutions, case)
        yield judge.agrees(f"{case.name}: μ", curves["mu"].last, case.mu, 0.05 * case.mu)
        if case.multiplier is not None:
            bands = _bands(case)
            found = [curves[f"λ {band}"].last for band in range(_BANDS)]
            for band, exact in enumerate(case.multiplier(bands).mean(axis=1)):
                yield judge.agrees(f"{case.name}: λ in band {band + 1}", found[band], exact, 0.1)
            fine = np.linspace(0.01, np.pi - 0.01, 60)
            series = [
                Series("band means", bands.mean(axis=1), [mean.value for mean in found], style="points"),
                Series("closed form", fine, case.multiplier(fine), style="theory"),
            ]
            yield Panel(case.name, "y", "λ", series, False, False)
