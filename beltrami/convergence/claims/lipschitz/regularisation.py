"""Manifold regularisation as the Lagrangian with uniform multipliers (Remark 3)."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian
from beltrami.lipschitz.regressor import LipschitzRegressor
from beltrami.manifolds.shapes.sphere import Sphere

_EPSILON = 0.25
_HEAT_TIME = 0.05
_MARGIN = 0.02


def _stiffness(points: Array) -> Array:
    """Build the matrix of Definition 2's energy, from the estimator and not from the solver's own weights."""
    weights = PointCloudLaplacian(_HEAT_TIME).fit(points).laplacian(np.eye(len(points)))
    np.fill_diagonal(weights, 0)
    symmetric = (weights + weights.T) / 2
    return np.asarray(np.diag(symmetric.sum(axis=1)) - symmetric)


def _differences(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = Sphere().sample(size, rng=rng).points
    y = np.sign(points[:, 2])
    stiffness = _stiffness(points)

    def from_regularised(fit: LipschitzRegressor, gamma: float) -> float:
        regularised = np.linalg.solve(np.eye(size) + gamma * stiffness, y)
        return errors(fit.values_, np.asarray(regularised, float))["error"]

    held = LipschitzRegressor(_EPSILON, solver="manifold", t=_HEAT_TIME).fit(points, y)
    # How near Algorithm 2 comes to the optimum is another claim's question.
    free = LipschitzRegressor(_EPSILON, solver="laplacian", t=_HEAT_TIME, energy="averaged", certify=False)
    free.fit(points, y)
    return {
        "held": from_regularised(held, 1 / held.mu_),
        "doubled": from_regularised(held, 2 / held.mu_),
        "free": from_regularised(free, 1 / held.mu_),
    }


@claim(
    "With λ ≡ 1 the Lagrangian's minimiser is that of manifold regularisation with the weight 1/μ.",
    proof=duality.uniform_multipliers,
    title="the link to manifold regularisation (Remark 3)",
    formula=r"\mathrm{argmin}\ \mu\, \ell(f) + E(f) = \mathrm{argmin}\ \ell(f) + \gamma E(f)",
    source="Cerviño et al., Remark 3",
    group="lipschitz",
    expected="confirmed",
    origin="paper",
    tests="code",
    assumptions="μ > 0 and a uniform λ. The remark calls that weight ρ, and eq. 5 calls it γ.",
)
def uniform_multipliers(run: Run) -> Evidence:
    """For y = sign z on 200 points of S², the solver runs with λ held at 1 and finds its own μ. Its values must
    be within 2% of the solution of manifold regularisation's linear system for γ = 1/μ, and must miss that for
    γ = 2/μ. With λ free, Algorithm 2 on the averaged energy must miss the regularised fit of the same loss."""
    curves = run.replicate("uniform", _differences, [200], 6)
    yield judge.agrees("λ ≡ 1, γ = 1/μ: relative difference", curves["held"].last, 0, _MARGIN)
    yield judge.control(judge.agrees("λ ≡ 1, γ = 2/μ", curves["doubled"].last, 0, _MARGIN))
    yield judge.control(judge.agrees("λ free", curves["free"].last, 0, _MARGIN))
