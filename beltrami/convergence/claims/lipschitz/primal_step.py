"""The sign of the gradient step on the Lagrangian."""

import functools
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, misprint
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge

_ANGLES = 2 * np.pi * np.arange(40) / 40
_Y = 2 + np.sin(_ANGLES)
_STEPS = 500
_MU = 2.0
_HEAT_TIME = 0.1


class _Quadratic(NamedTuple):
    """The function ½ θᵀ·hessian·θ - pull·θ of the parameters."""

    hessian: Array
    pull: Array

    def gradient(self, theta: Array) -> Array:
        return np.asarray(self.hessian @ theta - self.pull)


def _lagrangians() -> dict[str, _Quadratic]:
    """Build the functions that eq. 187 and 192 step on, with λ ≡ 1, for a + b cos + c sin on the circle."""
    size = len(_ANGLES)
    points = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    basis = np.column_stack([np.ones(size), points])
    slopes = np.column_stack([np.zeros(size), -points[:, 1], points[:, 0]])
    kernel = np.exp(-cdist(points, points, "sqeuclidean") / (4 * _HEAT_TIME))
    own_included = kernel.mean(axis=1)
    own_left_out = (kernel.sum(axis=1) - 1) / (size - 1)
    weights = kernel / np.sqrt(np.outer(own_included, own_left_out)) / (size * _HEAT_TIME)
    laplacian = np.diag(weights.sum(axis=1)) - weights
    fit = 2 * basis.T @ basis / size
    pull = 2 * basis.T @ _Y / size
    return {
        "eq. 187": _Quadratic(_MU * fit + 2 * slopes.T @ slopes / size, _MU * pull),
        "eq. 192": _Quadratic(fit + 2 * basis.T @ laplacian @ basis / (size * _MU), pull),
    }


def _distance_left(lagrangian: _Quadratic, step: float) -> float:
    """Add step times the gradient again and again, and give the share of the distance to the minimiser left."""
    minimiser = np.linalg.solve(lagrangian.hessian, lagrangian.pull)
    theta = np.zeros_like(minimiser)
    for _ in range(_STEPS):
        theta = theta + step * lagrangian.gradient(theta)
    return float(np.linalg.norm(theta - minimiser) / np.linalg.norm(minimiser))


@misprint(
    corrected={
        "title": "the primal step with the minus sign of eq. 16",
        "statement": "Short steps against the gradient minimise a convex quadratic Lagrangian, as eq. 16 and both "
        "algorithms have it. The plus sign of eq. 187 and 192 climbs it.",
        "formula": r"\theta \leftarrow \theta - \eta \nabla_\theta L",
        "proof": duality.primal_step,
    },
    printed={
        "title": "the sign of the primal step in eq. 187 and 192",
        "statement": "The steps of eq. 187 and 192 minimise the Lagrangian.",
        "formula": r"\theta \leftarrow \theta + \eta \nabla_\theta L",
        "proof": functools.partial(duality.primal_step, sign=1),
        "severity": "misprint",
    },
    source="Cerviño et al., eq. 187 and 192",
    group="lipschitz",
    tests="mathematics",
    assumptions="η > 0, as the text says after eq. 16 and after eq. 192, so the sign cannot be read into η. The "
    "multipliers are fixed, and both functions are strictly convex quadratics.",
)
def primal_step(run: Run, printed: bool) -> Evidence:
    """For the class a + b cos + c sin on 40 points of a circle, with μ = 2 and λ ≡ 1, take 500 steps from zero
    with η = 0.02 and with η = 0.1. At most 1% of the distance to the minimiser must be left."""
    for name, lagrangian in _lagrangians().items():
        for eta in (0.02, 0.1):
            left = _distance_left(lagrangian, eta if printed else -eta)
            yield judge.agrees(f"{name}, η = {eta}: share of the distance left", left, 0, 0.01)
