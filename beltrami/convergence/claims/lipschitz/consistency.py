"""What the empirical problem says about the one on the manifold."""

import functools
import math
from dataclasses import replace

import numpy as np

from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim, misprint
from beltrami.convergence.curve import Curve
from beltrami.convergence.study import errors
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.models.linear import PolynomialBasis
from beltrami.lipschitz.regressor import LipschitzRegressor
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel, Series


def _dual_gap(dim: int, size: int, rng: np.random.Generator) -> dict[str, float]:
    """On the flat torus, the class θg with g = y = d + 1 + Σ sin a has the absolute loss (1 - θ)·mean g. The
    problem is convex, so its dual value is the least feasible θ², times the largest ‖∇g‖² among the
    samples."""
    sines = np.sin(2 * np.pi * rng.random((dim, size), np.float32))
    theta = 1 - (dim + 1) / 2 / (dim + 1 + sines.sum(axis=0).mean(dtype=float))
    return {"gap": abs(theta**2 * (dim - (sines**2).sum(axis=0).min()) / (dim / 4) - 1)}


def _dual_gaps(run: Run) -> dict[int, Curve]:
    sizes = run.ladder(100, 3, factor=10)
    return {
        d: run.replicate(f"gap {d}", functools.partial(_dual_gap, d), sizes, 300)["gap"] for d in (2, 8, 16)
    }


@misprint(
    corrected={
        "statement": "The empirical dual value tends to P* as fast as the uniform-convergence terms and "
        "the squared fill distance allow.",
        "formula": r"|P^* - \hat D^*| = O(N^{-1/2} + N^{-2/d})",
    },
    printed={
        "statement": "It does so as fast as the uniform-convergence terms alone. (The constraint is on a "
        "maximum, which samples approach only as they fill the manifold. Above four dimensions that is the "
        "slower part.)",
        "formula": r"|P^* - \hat D^*| = O(\zeta + \hat\zeta) = O(N^{-1/2})",
    },
    source="Cerviño et al., Proposition 1, eq. 9",
    group="lipschitz",
)
def dual_rate(run: Run, printed: bool) -> Evidence:
    """On the flat torus of dimension 2, 8 and 16, take the class θg with θ in [0, 1] and g = y = d + 1 + Σ
    sin a, the absolute loss and ε = (d + 1)/2, so that P* = d/4. The mean gap must fall with the claimed
    slope, less 0.1."""
    series = []
    for dim, curve in run.shared(_dual_gaps).items():
        slope = -1 / 2 if printed else max(-1 / 2, -2 / dim)
        yield judge.rate_bound(f"d = {dim}", curve, slope)
        series += [
            Series(f"d = {dim}", curve.x, curve.means),
            replace(curve.guide("", slope, 1), style="theory"),
        ]
    yield Panel("The gap, and the claimed slope dashed", "N", "relative gap", series)


def _on_fresh_points(size: int, rng: np.random.Generator) -> dict[str, float]:
    points, fresh = Sphere().sample(size, rng=rng).points, Sphere().sample(2000, sampling="grid").points
    model = LipschitzRegressor(
        0.03, model=PolynomialBasis(1), solver="gradient", primal_steps=3, random_state=rng
    )
    model.fit(points, points[:, 2])
    # The model is affine.
    steepest = float(np.sum((model.predict(np.eye(3)) - model.predict(np.zeros((1, 3)))) ** 2))
    loss = float(np.mean((model.predict(fresh) - fresh[:, 2]) ** 2))
    return {"loss": loss, "steepest": steepest, "miss": math.hypot(loss / 0.03 - 1, steepest / 0.49 - 1)}


@claim(
    "On fresh points, the learnt function's loss approaches ε and its largest squared gradient approaches "
    "P*. (The bound of eq. 10 also needs a term for the fill distance, as dual-rate shows.)",
    formula=r"\mathbb{E}\, \ell \to \epsilon, \qquad \max_M \Vert \nabla f \Vert^2 \to P^*",
    source="Cerviño et al., Proposition 2",
    group="lipschitz",
    expected="confirmed",
)
def near_feasibility(run: Run) -> Evidence:
    """Algorithm 1 fits affine functions to y = z on S² at ε = 0.03, where P* = 0.49. At the largest size both
    figures must be within 5%, and their joint miss must fall as N grows."""
    curves = run.replicate("fresh", _on_fresh_points, run.ladder(20, 3, factor=10), 8)
    yield judge.agrees("loss on fresh points", curves["loss"].last, 0.03, 0.05 * 0.03)
    yield judge.agrees("largest squared gradient", curves["steepest"].last, 0.49, 0.05 * 0.49)
    yield judge.falls("relative miss of both", curves["miss"])
    yield Panel("Distance from (ε, P*)", "N", "relative miss", [curves["miss"].series("")])


def _beside_regularisation(size: int, rng: np.random.Generator) -> dict[str, float]:
    points, t = Sphere().sample(size, rng=rng).points, 0.05
    y = np.sign(points[:, 2])
    fit = LipschitzRegressor(0.25, solver="manifold", t=t).fit(points, y)
    weights = PointCloudLaplacian(t).fit(points).laplacian(np.eye(size))
    np.fill_diagonal(weights, 0)
    stiffness = (np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T) / 2
    fits = {
        f"{factor}/μ": np.linalg.solve(np.eye(size) + factor / fit.mu_ * stiffness, y) for factor in (1, 2)
    }
    return {name: errors(fit.values_, regularised)["error"] for name, regularised in fits.items()}


@claim(
    "With λ ≡ 1 the Lagrangian's minimiser is that of manifold regularisation with γ = 1/μ.",
    formula=r"\mathrm{argmin}\ \mu\, \ell(f) + E(f) = \mathrm{argmin}\ \ell(f) + \gamma E(f)",
    source="Cerviño et al., Remark 3",
    group="lipschitz",
    expected="confirmed",
)
def uniform_multipliers(run: Run) -> Evidence:
    """The steps of Algorithm 2 run with λ held at 1, and find their own μ. Its values must be within 2% of
    the solution of manifold regularisation's linear system for γ = 1/μ, and must miss that for γ = 2/μ."""
    curves = run.replicate("uniform", _beside_regularisation, [200], 4)
    yield judge.agrees("γ = 1/μ: relative difference", curves["1/μ"].last, 0, 0.02)
    yield judge.control(judge.agrees("γ = 2/μ", curves["2/μ"].last, 0, 0.02))


def _quotients(dim: int, neighbors: int | None, size: int, rng: np.random.Generator) -> dict[str, float]:
    """The angle from a pole has a gradient of norm 1, so all that its quotients miss by is for want of directions."""
    f, sample = Sphere(dim).function("x1"), Sphere(dim).sample(size, rng=rng)
    graph = Graph.from_points(sample, neighbors or math.isqrt(size))
    error = errors(graph.gradient_norms(f(sample)), np.linalg.norm(f.gradient(sample), axis=1))["error"]
    return {"error": error, "shortfall": 1 - np.mean(graph.gradient_norms(np.arccos(f(sample))) ** 2)}


@claim(
    "The largest difference quotient over the neighbours tends to the gradient's norm, provided that the "
    "number of neighbours grows. At a fixed number it stays too low, the more so the higher the dimension.",
    formula=r"\max_{z \in N(x)} |f(x) - f(z)| / d(x, z) \to \Vert \nabla f(x) \Vert",
    source="Cerviño et al., eq. 194",
    group="lipschitz",
    expected="confirmed",
)
def gradient_norm(run: Run) -> Evidence:
    """On spheres with √N neighbours the relative L2 error for f = x must fall. That error includes an
    overshoot of the order of the radius, so the limit is tested on the angle from a pole, which has none: in
    two and three dimensions the mean square must end within 2% of 1. With 10 neighbours it must miss that."""
    series, sizes = [], run.ladder(400, 3)
    for dim in (2, 3, 5):
        growing, fixed = (
            run.replicate(f"norm {dim} {k}", functools.partial(_quotients, dim, k), sizes, 4)
            for k in (None, 10)
        )
        yield judge.falls(f"d = {dim}, √N neighbours: error", growing["error"])
        if dim <= 3:
            yield judge.agrees(f"d = {dim}, √N neighbours: shortfall", growing["shortfall"].last, 0, 0.02)
        yield judge.control(
            judge.agrees(f"d = {dim}, 10 neighbours: shortfall", fixed["shortfall"].last, 0, 0.02)
        )
        series += [
            growing["error"].series(f"d = {dim}"),
            Series("", sizes, fixed["error"].means, style="theory"),
        ]
    yield Panel("√N neighbours, and 10 dashed", "N", "relative L2 error", series)
