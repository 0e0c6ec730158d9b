"""The two-moons methods with the settings of appendix G.2, and of the first author's public script.

The script is smooth/scripts/toy_example_manifold.py in the GitHub repository JuanCervino/smoothbench. It
matches G.2's network and dual steps, though nothing proves that it made Table 3. What G.2 leaves open is taken
from it: cross-entropy, a loss target of 0.01, a penalty on the softmax outputs, a kernel cut at 0.1, and a dual
step after every primal step. Neither gives the number of steps or the first μ, so those are our choice.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.machine.compiled import compiled
from beltrami.lipschitz import duals
from beltrami.lipschitz.experiments.moons_network import MoonsNetwork, Singles
from beltrami.lipschitz.experiments.moons_penalties import GradientNorms, Penalty, RebuiltEnergy, ScriptEnergy
from beltrami.lipschitz.experiments.two_moons import UNLABELLED, Moons

RATE = 0.9
EPSILON = 0.01
STEPS = 15_000
FIRST_MU = 1.0
_DIVERGED = 1e15  # a loss beyond which single precision overflows within a few steps
_CHECK_EVERY = 100  # steps between two looks at whether the outputs have saturated


@dataclass(frozen=True)
class Method:
    """Descend μ · loss + weight · penalty. A dual step of 0 keeps that multiplier as it starts."""

    penalty: type[Penalty] | None
    weight: float = 1.0
    mu_step: float = 0.0
    lambda_step: float = 0.0
    mu_max: float = math.inf
    weight_decay: float = 0.0


_SCRIPT = Method(ScriptEnergy, weight=10, mu_step=0.5, lambda_step=0.5, mu_max=1)
_ALGORITHM_1 = Method(GradientNorms, mu_step=0.5, lambda_step=0.1)
_ALGORITHM_2 = Method(RebuiltEnergy, mu_step=0.5, lambda_step=0.1)
METHODS = {
    "script": _SCRIPT,
    "script, λ frozen": replace(_SCRIPT, lambda_step=0),
    "Algorithm 1": _ALGORITHM_1,
    "Algorithm 1, μ ≤ 1": replace(_ALGORITHM_1, mu_max=1),
    "Algorithm 1, μ ≤ 1, λ frozen": replace(_ALGORITHM_1, mu_max=1, lambda_step=0),
    "Algorithm 2": _ALGORITHM_2,
    "Algorithm 2, μ ≤ 1": replace(_ALGORITHM_2, mu_max=1),
    "Algorithm 2, μ ≤ 1, λ frozen": replace(_ALGORITHM_2, mu_max=1, lambda_step=0),
    # The script's baseline is loss + γ tr(FᵀLF), which is a sum over the points where the penalty is a mean.
    "manifold, γ = 0.5": Method(ScriptEnergy, weight=0.5 * UNLABELLED),
    "manifold, γ = 0.025": Method(ScriptEnergy, weight=_SCRIPT.weight),
    "weight decay": Method(None, weight_decay=0.1),
}


@dataclass(frozen=True, eq=False)
class Trained:
    """The last iterate. Accuracies are on the unlabelled points, and ``best_accuracy`` is that of any step.

    A run that ``diverged`` has no last iterate, and scores the 50% of a guess.
    """

    network: MoonsNetwork
    accuracy: float
    best_accuracy: float
    loss: float
    mu: float
    steps: int  # fewer than were asked for if the run diverged, or its outputs saturated for good
    points: Array  # those of the penalty
    lam: Array

    @property
    def diverged(self) -> bool:
        return not self.loss < _DIVERGED


def train(moons: Moons, method: Method, t: float, steps: int = STEPS) -> Trained:
    """Train from the network that the moons' seed draws, which is thus the same for every method."""
    rows = np.argsort(moons.points[:, 0])  # so that neighbours make a band
    if method.penalty is ScriptEnergy:  # the script's graph leaves the labelled points out
        rows = rows[np.argsort(moons.labels[rows] >= 0, kind="stable")]
    size = UNLABELLED if method.penalty is ScriptEnergy else len(rows)
    points = moons.points[rows]
    first, second = (int(np.flatnonzero(moons.labels[rows] == label)[0]) for label in (0, 1))
    signs = np.where(moons.labels[rows] < 0, 2 * moons.classes[rows] - 1, 0).astype(np.float32)
    penalty = None if method.penalty is None else method.penalty(points[:size], t)
    network = MoonsNetwork(points, np.random.default_rng(moons.seed))
    mu = FIRST_MU
    most_right = 0
    for step in range(steps + 1):
        log_odds, p = network.forward()
        loss = (_softplus(log_odds.item(first)) + _softplus(-log_odds.item(second))) / 2
        if not loss < _DIVERGED:
            right = UNLABELLED // 2
            break
        right = _count_right(signs, log_odds)
        most_right = max(most_right, right)
        if step:
            mu = min(duals.additive_mu(mu, loss, EPSILON, method.mu_step), method.mu_max)
            if penalty is not None and method.lambda_step:
                penalty.ascend(p[:size], method.lambda_step)
        if step < steps:
            slopes = p[:0] if penalty is None else penalty.gradient(p[:size])
            gradient = _in_log_odds(p, slopes, float(method.weight), float(mu), first, second)
            if step % _CHECK_EVERY == 0 and _saturated(p, gradient) and not method.weight_decay:
                break
            network.descend(gradient, RATE, float(method.weight_decay))
    lam = np.ones(size) if penalty is None else penalty.lam.astype(float)
    return Trained(network, right / UNLABELLED, most_right / UNLABELLED, loss, mu, step, points[:size], lam)


@compiled
def _count_right(signs: Singles, log_odds: Singles) -> int:
    right = 0
    for i in range(len(signs)):
        right += signs[i] * log_odds[i] > 0
    return right


@compiled
def _in_log_odds(p: Singles, slopes: Singles, weight: float, mu: float, first: int, second: int) -> Singles:
    """Differentiate μ · loss + weight · penalty, given the penalty's ``slopes`` in p and the labelled rows."""
    gradient = np.zeros_like(p)
    for i in range(len(slopes)):
        gradient[i] = weight * slopes[i] * p[i] * (1 - p[i])
    gradient[first] += mu * p[first] / 2
    gradient[second] += mu * (p[second] - 1) / 2
    return gradient


def _saturated(p: Singles, gradient: Singles) -> bool:
    """Tell whether every output is 0 or 1 and fits its label, so that no μ or λ can move the network again."""
    return not gradient.any() and bool(((p == 0) | (p == 1)).all())


def _softplus(x: float) -> float:
    return max(x, 0) + math.log1p(math.exp(-abs(x)))
