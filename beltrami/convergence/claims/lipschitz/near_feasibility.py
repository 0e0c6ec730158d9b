"""How the function learnt from a sample does on the whole manifold (Proposition 2)."""

import functools
import math

import numpy as np
from numpy.polynomial import Legendre, legendre
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.inference import judge
from beltrami.lipschitz.models.linear import LinearBasis
from beltrami.lipschitz.regressor import LipschitzRegressor
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel

_EPSILON = 0.03
_DELTA = 0.1  # the proposition may fail with probability 5δ; a smaller δ would take many more fits to test
_LARGEST_LOSS = 2 * _EPSILON  # defines the compact set Θ, with the optimum well inside
_SAMPLES = 400  # behind each ζ, which leaves forty above it
_DEGREES = [0, 1, 3]  # of the Legendre polynomials in z that span the class
_NORMS = np.sqrt(2 * np.array(_DEGREES) + 1)
_HEIGHTS = np.linspace(-1, 1, 2001)


def _orthonormal(z: Array) -> Array:
    """Evaluate a basis of the class, orthonormal under the sphere's measure, for which z is uniform."""
    return np.asarray(legendre.legvander(z, max(_DEGREES))[..., _DEGREES] * _NORMS)


def _features(points: Array) -> Array:
    return _orthonormal(points[:, 2])[:, 1:]  # the model brings its own constant


def _steepest(f: Legendre) -> float:
    """Give the largest ‖∇f‖² on the sphere, for a function of z."""
    return float(np.max(f.deriv()(_HEIGHTS) ** 2 * (1 - _HEIGHTS**2)))


def _true_loss(f: Legendre) -> float:
    return float(((f - Legendre.identity()) ** 2).integ(lbnd=-1)(1) / 2)


@functools.cache
def _optimum(epsilon: float) -> float:
    """Find P*. The odd functions with a loss of ε form a circle about z, and the optimum lies on its inner half."""

    def at(angle: float) -> float:
        linear = 1 - math.sqrt(epsilon) * _NORMS[1] * math.cos(angle)
        cubic = math.sqrt(epsilon) * _NORMS[2] * math.sin(angle)
        return _steepest(Legendre([0, linear, 0, cubic]))

    return float(optimize.minimize_scalar(at, bounds=(-math.pi / 2, math.pi / 2), method="bounded").fun)


def _optimal_mu() -> float:
    """Give μ*, which is the rate at which P* falls as ε grows."""
    step = _EPSILON / 100
    return (_optimum(_EPSILON - step) - _optimum(_EPSILON + step)) / (2 * step)


def _zeta(size: int, rng: np.random.Generator) -> float:
    """Measure the least ζ(N, δ) of Assumption 4. Θ is a ball, so the supremum over it is a matrix norm."""
    basis = _orthonormal(rng.uniform(-1, 1, (_SAMPLES, size)))
    deviations = np.linalg.norm(basis.mT @ basis / size - np.eye(len(_DEGREES)), 2, axis=(1, 2))
    return _LARGEST_LOSS * float(np.quantile(deviations, 1 - _DELTA))


def _learnt(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = Sphere().sample(size, rng=rng).points
    # The certified bound is over all functions, and P* over this class.
    model = LipschitzRegressor(
        _EPSILON,
        model=LinearBasis(_features),
        solver="gradient",
        primal_steps=3,
        certify=False,
        random_state=rng,
    )
    model.fit(points, points[:, 2])
    f = Legendre.fit(points[:, 2], model.predict(points), max(_DEGREES), domain=[-1, 1])
    steepest = _steepest(f)
    loss = _true_loss(f)
    return {
        "steepest": steepest,
        "eq. 10": steepest - _optimum(_EPSILON) - model.mu_ * abs(model.loss_ - _EPSILON),
        "eq. 11": loss - _EPSILON,
        "miss": math.hypot(loss / _EPSILON - 1, steepest / _optimum(_EPSILON) - 1),
    }


@claim(
    "On the whole manifold, the learnt function's largest squared gradient is at most P*, and its loss at most "
    "ε, up to terms that vanish as N grows.",
    title="near-optimality and near-feasibility (Proposition 2)",
    formula=r"\max_M \Vert \nabla f \Vert^2 \leq P^* + \hat\mu\, |\hat\ell - \epsilon| + O(\hat\zeta), \qquad "
    r"\mathbb{E}\, \ell \leq \epsilon + \zeta",
    source="Cerviño et al., Proposition 2, eq. 10 and 11",
    group="lipschitz",
    expected="confirmed",
    origin="paper",
    tests="both",
    assumptions="Assumptions 1-5. Θ is the ball of functions with a true loss of at most 2ε: compact and convex "
    "(ν = 0), with the squared loss bounded and Lipschitz on it, and y itself strictly feasible. Assumption 3 "
    "holds with the supremum of |f₁ - f₂| on its right; point by point it fails wherever two functions cross. "
    "The constant in O(ζ̂) is open, and eq. 83's μ*ζ stands for that term. On a surface the fill distance falls "
    "about as fast as ζ; for higher dimensions see dual-rate.",
)
def near_feasibility(run: Run) -> Evidence:
    """Algorithm 1, with Adam and multiplicative dual steps, fits a + bz + cz³ to y = z on S² at ε = 0.03. The
    optimum has a cubic term: P* = 0.395, where the shrunken least-squares fit gives 0.49. With the least ζ for
    δ = 0.1, the probability that a fit breaks eq. 10 or 11 must be at most 5δ. At the largest size the largest
    squared gradient must be within 5% of P*."""
    sizes = run.ladder(50, 3, factor=6)
    curves = run.replicate("fresh", _learnt, sizes, [10, 8, 6, 6][: len(sizes)])
    optimum = _optimum(_EPSILON)
    yield judge.agrees("largest squared gradient", curves["steepest"].last, optimum, 0.05 * optimum)

    zetas = np.repeat([_zeta(size, run.rng(f"zeta {size}")) for size in sizes], curves["miss"].counts)
    too_steep = np.concatenate(curves["eq. 10"].replicates) > _optimal_mu() * zetas
    infeasible = np.concatenate(curves["eq. 11"].replicates) > zetas
    broken = too_steep | infeasible
    case = f"{too_steep.sum()} of {len(broken)} fits break eq. 10, and {infeasible.sum()} eq. 11"
    yield judge.never_exceeds(case, broken.mean(), 5 * _DELTA, trivial=1, trials=len(broken))
    yield Panel("Distance from (ε, P*)", "N", "relative distance", [curves["miss"].series("")])
