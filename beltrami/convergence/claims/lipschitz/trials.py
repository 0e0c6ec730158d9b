"""One training run on a case with a closed form, and the choices that Algorithms 1 and 2 leave open."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import DivergedError, InputError, silenced
from beltrami.convergence.claims.lipschitz.closed_form import Case
from beltrami.estimators.local.stencils import monomials
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.models.linear import LinearBasis

PRIMAL_STEPS = 2  # in an epoch: the basis is so well conditioned that θ keeps up with the multipliers
FIRST_MU = 5.0  # one start for both cases, whose optima are 8.2 and 3.9
MU_STEP = 0.2  # over ε: a loss of 2ε raises μ by this much
LAMBDA_STEP = 0.8  # large enough to settle the constant in about 100 epochs
# These step sizes are the regressor's defaults, and have no units.
MULTIPLICATIVE: dict[str, Any] = {"dual_steps": "multiplicative", "mu_step": 0.2, "lambda_step": 0.25}

_RANK_CUTOFF = 1e-12  # of the largest eigenvalue: below it, polynomials that vanish on the manifold


@dataclass(frozen=True, eq=False)
class Task:
    """All that an algorithm is given. The closed forms are not among it."""

    points: Array
    labels: Array
    epsilon: float
    area: float
    neighbors: int
    graph: Graph
    features: Callable[[Array], Array]


class Iterate(NamedTuple):
    values: Array
    mu: float
    lam: Array


Trainer: TypeAlias = Callable[[Task], Iterate]


def trial(case: Case, train: Trainer, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Train on a fresh sample, and measure the last iterate. After a divergence every figure is NaN."""
    task = draw_task(case, size, rng)
    try:
        last = train(task)
    except DivergedError:
        return dict.fromkeys(("constant", "error", "loss", "mu", "least lambda", "slack"), math.nan)
    exact = case.on_sample(task.labels)
    constant = task.graph.lipschitz(last.values) / exact.lipschitz
    return {
        "constant": constant,
        "error": abs(constant - 1),
        "loss": float(np.mean((last.values - task.labels) ** 2)) / case.epsilon,
        "mu": last.mu / exact.mu,
        "least lambda": float(last.lam.min()),
        "slack": float(np.mean(last.lam == 0)),
    }


def draw_task(case: Case, size: int, rng: np.random.Generator) -> Task:
    """Label a uniform sample, centre the labels, and choose its neighbourhoods and model class.

    The model is a polynomial in the coordinates and the case's kink. Without the kink, polynomials of degree 10
    stay about 5% above the torus's constant.
    """
    kink = case.kink
    if kink is None:
        raise InputError(f"the case {case.name!r} does not say where its labels have a kink")
    points = case.manifold.sample(size, rng=rng).points
    # With more neighbours the steepest one changes more often, and plain steps jitter.
    neighbors = math.ceil(1.5 * math.log(size))
    graph = Graph.from_points(points, neighbors)
    degree = max(1, math.floor(math.log(size, 3)) - 2)  # 2 at 120 points, and one more for thrice as many
    features = orthonormal(lambda x: monomials(np.column_stack([x, kink(x)]), degree), points, graph)
    labels = case.labels(points)
    return Task(
        points, labels - labels.mean(), case.epsilon, case.manifold.volume, neighbors, graph, features
    )


def orthonormal(features: Callable[[Array], Array], points: Array, graph: Graph) -> Callable[[Array], Array]:
    """Mix the features so that one step size suits every coefficient.

    They become orthonormal for the mean square of the centred values plus that of the slopes on the edges.
    """
    raw = features(points)
    mean = raw.mean(axis=0)
    slopes = graph.incidence @ raw / graph.lengths[:, None]
    gram = (raw - mean).T @ (raw - mean) / len(raw) + slopes.T @ slopes / len(slopes)
    scales = np.diag(gram) ** -0.5
    squares, modes = np.linalg.eigh(scales[:, None] * gram * scales)
    kept = squares > _RANK_CUTOFF * squares[-1]
    mixture = scales[:, None] * modes[:, kept] / np.sqrt(squares[kept])
    return lambda x: (features(x) - mean) @ mixture


def regress(task: Task, epochs: int, **settings: Any) -> Iterate:
    """Fit ``LipschitzRegressor`` by eq. 16 to 19, but for what the settings change."""
    from beltrami.lipschitz.regressor import LipschitzRegressor  # scikit-learn is slow to import

    printed: dict[str, Any] = {
        "optimizer": "plain",
        "dual_steps": "additive",
        "model": LinearBasis(task.features),
        "neighbors": task.neighbors,
        "certify": False,  # the closed form is the yardstick here
        "mu_start": FIRST_MU,
        "mu_step": MU_STEP / task.epsilon,
        "lambda_step": LAMBDA_STEP,
        "primal_steps": PRIMAL_STEPS,
        "max_steps": PRIMAL_STEPS * epochs,
    }
    regressor = LipschitzRegressor(task.epsilon, **(printed | settings))
    with silenced():  # a missed loss is judged
        regressor.fit(task.points, task.labels)
    return Iterate(regressor.values_, regressor.mu_, regressor.lambda_)
