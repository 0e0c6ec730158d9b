"""Does dual ascent find the constants that are known in closed form?

Where every point is labelled with a distance y that the manifold's symmetry respects, the optimum shrinks y
towards its mean. With V the variance of y, L = 1 - √(ε/V) and μ = L / ((1 - L) V).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.curve import Curve
from beltrami.lipschitz.dual_ascent import dual_ascent
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Circle, Sphere
from beltrami.manifolds.torus import Torus
from beltrami.plotting.panel import Panel, Series


@dataclass(frozen=True)
class Case:
    name: str
    manifold: Manifold
    labels: Callable[[Array], Array]
    variance: float
    epsilon: float
    multiplier: Callable[[Array], Array] | None = None  # λ, as a function of the label

    @property
    def lipschitz(self) -> float:
        return 1 - math.sqrt(self.epsilon / self.variance)

    @property
    def mu(self) -> float:
        return self.lipschitz / ((1 - self.lipschitz) * self.variance)


def _on_the_sphere(angle: Array) -> Array:
    flux = np.pi / 2 - (np.pi / 2 - angle) * np.cos(angle) - np.sin(angle)
    return np.asarray(flux / ((np.pi**2 / 4 - 2) * np.sin(angle)))


_BANDS = 5
CIRCLE = Case(
    "circle, y = |angle|",
    Circle(),
    lambda x: np.abs(np.arctan2(x[:, 1], x[:, 0])),
    math.pi**2 / 12,
    0.05,
    lambda y: 6 * y / np.pi * (1 - y / np.pi),
)
SPHERE = Case(
    "S², y = polar angle", Sphere(), lambda x: np.arccos(x[:, 2]), math.pi**2 / 4 - 2, 0.02, _on_the_sphere
)
TORUS = Case(
    "torus, y = |tube angle|",
    Torus(2, 1),
    lambda x: np.abs(np.arctan2(x[:, 2], np.hypot(x[:, 0], x[:, 1]) - 2)),
    math.pi**2 / 12 - 1 / math.pi**2,
    0.05,
)


def _bands(case: Case) -> Array:
    """The labels of a fine grid, sorted into rows that hold equal shares of the manifold."""
    grid = case.manifold.sample(200_000 * _BANDS, sampling="grid").points
    return np.sort(case.labels(grid)).reshape(_BANDS, -1)


def solutions(run: Run, case: Case) -> dict[str, Curve]:
    edges = _bands(case)[1:, 0]

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points = case.manifold.sample(size, rng=rng).points
        found = dual_ascent(Graph.from_points(points), case.labels(points), case.epsilon)
        middle = (found.lower_bound + found.lipschitz) / 2
        # Dividing by a band's expected count, not its own, keeps the count's noise out of λ's mean there.
        shares = np.bincount(np.searchsorted(edges, case.labels(points)), found.lam, _BANDS) / size
        return {f"λ {band}": _BANDS * share for band, share in enumerate(shares)} | {
            "mu": found.mu,
            "dual value": found.lower_bound**2,
            "lower": found.lower_bound,
            "upper": found.lipschitz,
            "error": abs(middle / case.lipschitz - 1),
        }

    sizes = run.ladder(55, 3, factor=6)
    return run.replicate(case.name, measure, sizes, [max(6, 2500 // size) for size in sizes])


@claim(
    "As the points grow in number, dual ascent reaches the least Lipschitz constant of the manifold: "
    "0.79314 on the sphere at ε = 0.02, and 0.73669 on the torus at ε = 0.05.",
    formula=r"L = 1 - \sqrt{\epsilon / \mathrm{Var}\, y}",
    source="Cerviño et al., Algorithms 1-2; the closed forms are ours",
    group="lipschitz",
    expected="confirmed",
)
def lipschitz_closed_form(run: Run) -> Evidence:
    """With one value a point and 4.5 ln N neighbours, both the lower and the upper bound must be within 2% of
    the closed form at the largest size, and the error of their midpoint must fall as N grows."""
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
    "The multipliers reach their closed forms too: μ = L/((1 - L)V), and λ is the flux that carries the "
    "misfit across each level of y. On the circle λ = 6s(1 - s), with s = y/π.",
    formula=r"\lambda_{S^2} = \frac{\pi/2 - (\pi/2 - \theta) \cos\theta - \sin\theta}{V \sin\theta}",
    source="Cerviño et al., eq. 6; the closed forms are ours",
    group="lipschitz",
    expected="confirmed",
)
def lipschitz_multipliers(run: Run) -> Evidence:
    """At the largest size, dual ascent's μ must be within 5% of the closed form. Its λ, which has mean 1,
    must be within 0.1 of it on average in each of five bands of y that hold equally many points."""
    for case in (SPHERE, CIRCLE, TORUS):
        curves = run.shared(solutions, case)
        yield judge.agrees(f"{case.name}: μ", curves["mu"].last, case.mu, 0.05 * case.mu)
        if case.multiplier is not None:
            bands, found = _bands(case), [curves[f"λ {band}"].last for band in range(_BANDS)]
            for band, exact in enumerate(case.multiplier(bands).mean(axis=1)):
                yield judge.agrees(f"{case.name}: λ in band {band + 1}", found[band], exact, 0.1)
            x, y = bands.mean(axis=1), [mean.value for mean in found]
            fine = np.linspace(0.01, np.pi - 0.01, 60)
            series = [
                Series("band means", x, y, style="points"),
                Series("closed form", fine, case.multiplier(fine), style="theory"),
            ]
            yield Panel(case.name, "y", "λ", series, False, False)


@claim(
    "For a convex model the empirical problem has no duality gap, and its dual value tends to the optimum "
    "P* = L² of the problem on the manifold.",
    formula=r"\hat D^* = \hat P^* \to P^*",
    source="Cerviño et al., Proposition 1, Lemma 1 and Proposition 4",
    group="lipschitz",
    expected="confirmed",
)
def dual_consistency(run: Run) -> Evidence:
    """With one value a point, on small samples with noisy labels, dual ascent must bring a dual bound and a
    feasible function within 0.1% of each other. On large samples the dual value must be within 4% of P*,
    which is 2% in L."""
    rng, gaps = run.rng("duality gap"), []
    for case in (SPHERE, CIRCLE, TORUS) * 2:
        points = case.manifold.sample(60, rng=rng).points
        labels = case.labels(points) + 0.1 * rng.standard_normal(60)
        found = dual_ascent(Graph.from_points(points), labels, case.epsilon, tolerance=5e-4, max_steps=20_000)
        gaps.append(1 - found.lower_bound / found.lipschitz)
    yield judge.never_exceeds("relative gap on 60 points", gaps, 1e-3)
    series = []
    for case in (SPHERE, CIRCLE, TORUS):
        curve, optimum = run.shared(solutions, case)["dual value"], case.lipschitz**2
        yield judge.agrees(
            f"{case.name}: dual value at N = {curve.x[-1]:,.0f}", curve.last, optimum, 0.04 * optimum
        )
        series += [curve.series(case.name), Series("", curve.x[[0, -1]], [optimum] * 2, style="theory")]
    yield Panel("The dual value, and P* dashed", "N", "dual value", series, log_y=False)
