"""What a bandwidth that follows the density does to the drift and to the spread."""

import functools

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.proofs import limits
from beltrami.manifolds.shapes.sphere import Circle, Sphere

_BETA = -0.5
_TIMES = (0.016, 0.008, 0.004, 0.002)
_TILT = 2.0  # the spread is measured under p ∝ exp(2x), which falls 55-fold round the circle
_LEVELS = np.exp(-np.linspace(0.5, 3.5, 5))  # of p, over its greatest
_NARROW = 5e-4  # a heat time at which even the widest kernel sees little change in p


def _estimate(
    at: Array, points: Array, weights: Array | float, rises: Array, tilt: float, beta: float, t: float
) -> Array:
    """Average the ``rises`` of f from each of ``at`` to the points, under the bandwidth exp(tilt·x)^β."""
    own, others = (np.exp(tilt * beta * each[:, 0]) for each in (at, points))
    kernel = weights * np.exp(-cdist(at, points, "sqeuclidean") / (4 * t * np.outer(own, others)))
    return np.asarray(np.vecdot(kernel, rises) / (kernel.sum(axis=1) * t * own**2))


def _bias(sphere: Sphere, t: float, _: np.random.Generator) -> dict[str, float]:
    f = sphere.function("x*y + x")
    nodes, weights = sphere.quadrature(240)
    at = sphere.sample(128, sampling="grid")
    masses = weights * np.exp(nodes.points[:, 0])
    estimate = _estimate(at.points, nodes.points, masses, f(nodes) - f(at)[:, None], 1, _BETA, t)
    along = f.dot_gradient(sphere.function("x"))(at)
    drifts = {"with (d + 2)β": 2 + (sphere.dim + 2) * _BETA, "with dβ": 2 + sphere.dim * _BETA}
    return {
        name: errors(estimate, f.laplacian(at) + drift * along)["error"] for name, drift in drifts.items()
    }


def _spread(level: float, rng: np.random.Generator) -> dict[str, float]:
    """Measure the deviation over samples where p has this level, for a function with a unit gradient there."""
    angle = np.arccos(1 + np.log(level) / _TILT)
    at = np.array([[np.cos(angle), np.sin(angle)]])
    estimates: dict[float, list[Array]] = {_BETA: [], 0: []}
    for _ in range(12):
        angles = rng.vonmises(0, _TILT, 8000)
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        for beta, found in estimates.items():
            found.append(_estimate(at, points, 1.0, np.sin(angles - angle), _TILT, beta, _NARROW))
    return {f"β = {beta:g}": float(np.std(found, ddof=1)) for beta, found in estimates.items()}


@entry(
    "A bandwidth p^β adds (d + 2)β to the drift, with a bias of order t. The spread goes as p^(-(1 + (d + 2)β)/2), "
    "so for β = -1/2 it stays bounded where p is small.",
    title="the drift and the spread of a variable bandwidth",
    formula=r"L f = \Delta f + (2 + (d + 2)\beta)\, \nabla \log p \cdot \nabla f + O(t)",
    proof=limits.variable_bandwidth,
    source="After Berry and Harlim",
    assumptions="The kernel is exp(-r²/4tρ(z)ρ(x)) with ρ ∝ p^β for the true p, and is normalised by rows alone.",
    tests="mathematics",
)
def variable_bandwidth(run: Run) -> Evidence:
    """With β = -1/2, p ∝ exp(x) and quadrature for the sample, the relative error must have a slope in t of at least 1,
    less a margin of 0.15; with dβ in the drift it must not. On the circle with p ∝ exp(2x), the spread must have a
    slope in p of at least 1/4, less a margin of 0.06; at a fixed bandwidth it must not."""
    for name, sphere in (("circle", Circle()), ("S²", Sphere())):
        curves = run.replicate(f"variable {name}", functools.partial(_bias, sphere), _TIMES, 2)
        yield from rate(f"{name}, bias", curves["with (d + 2)β"], 1, 0.15, "t")
        yield must_miss(f"{name}, with dβ", curves["with dβ"], 1, 0.15)
        yield rates(name, "t", "relative error", curves, 1)
    curves = run.replicate("variable spread", _spread, _LEVELS.tolist(), 150)
    yield from rate("circle, spread", curves["β = -0.5"], 0.25, 0.06, "p")
    yield must_miss("the spread at a fixed bandwidth", curves["β = 0"], 0.25, 0.06)
    yield rates("Where the density is small", "p over its greatest", "spread", curves, 0.25)
