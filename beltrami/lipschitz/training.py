"""Runs the primal and dual steps, keeps the best function met, and decides when to stop."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami._core.saving.records import Record, optional
from beltrami.lipschitz import gap
from beltrami.lipschitz.lagrangian import Fitted, Lagrangian
from beltrami.lipschitz.losses import Squared
from beltrami.lipschitz.models.linear import LinearLearner
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.settings import CONSTRAINED
from beltrami.lipschitz.solution import History, Snapshot, Status

_PATIENCE = 30  # rounds without progress, after which the steps are halved
_HALVINGS = 4
_MAX_STEPS = 20_000
_RECORDS = 500  # of plain steps, whose rounds can be single steps: each record holds all of λ
_OVERSHOOT = 1.1  # times ε. A last iterate circles the constraint, and beyond this it has missed it


@dataclass(frozen=True, eq=False, repr=False)
class Training(Record):
    """A trained model. Its constant is sampled on the graph's edges, and bounds nothing between them.

    ``gap`` is the fraction by which it is above the certified ``lower_bound``, where that was computed.
    """

    values: Array
    loss: float
    lipschitz: float
    mu: float
    lam: Array
    status: Status
    message: str
    history: History
    function: Fitted = field(metadata={"plain": False})
    steps: int = optional(0)
    lower_bound: float | None = optional(None)
    gap: float | None = optional(None)

    def __repr__(self) -> str:
        above = "" if self.gap is None else f", {self.gap:.1%} above its bound"
        return f"Training({self.status}: L = {self.lipschitz:.5g} on this graph{above}, loss {self.loss:.5g})"


class _Standing(NamedTuple):
    """Less is better, and to meet the constraint comes first."""

    infeasible: bool
    score: float


def train(lagrangian: Lagrangian, epsilon: float | None, limit: float | None) -> Training:
    """Train to a loss of ``epsilon``, or to a constant of ``limit``, or with neither at a fixed μ."""
    settings = lagrangian.settings
    if epsilon is not None:
        _refuse_unreachable(lagrangian, epsilon)
    max_steps = settings.max_steps or _MAX_STEPS
    if not settings._plain:
        training = _best_iterate(lagrangian, epsilon, limit, max_steps)
    elif limit is None:
        training = _last_iterate(lagrangian, epsilon, max_steps)
    else:
        raise InputError("optimizer='plain' does not take lipschitz=: the printed steps aim at epsilon")
    far = False
    if lagrangian.method in CONSTRAINED:
        training, far = _with_gap(training, lagrangian, epsilon, limit)
    if far or training.status in (Status.STOPPED, Status.INFEASIBLE):
        warn(training.message)
    return training


def _with_gap(
    training: Training, lagrangian: Lagrangian, epsilon: float | None, limit: float | None
) -> tuple[Training, bool]:
    """Add the gap to the certified lower bound, and tell whether it is far."""
    problem = lagrangian.problem
    wanted = lagrangian.settings.certify
    if wanted is None:
        wanted = gap.affordable(problem, training.steps * min(lagrangian.batch, problem.graph.size))
    if not wanted:
        return replace(training, message=f"{training.message}. {gap.NOT_COMPUTED}"), False
    loss = max(epsilon or 0, training.loss)
    measured = gap.measure(problem, training.lipschitz, loss, lagrangian.typical_roughness)
    # Under a limit that does not bind, nothing asked for a smaller constant.
    far = measured.far and (limit is None or training.lipschitz * (1 + gap.FAR) > limit)
    return replace(
        training,
        status=Status.STALLED if far and training.status is Status.CONVERGED else training.status,
        message=f"{training.message}. {measured.message}",
        lower_bound=measured.lower_bound,
        gap=measured.fraction,
    ), far


def _best_iterate(
    lagrangian: Lagrangian, epsilon: float | None, limit: float | None, max_steps: int
) -> Training:
    """Take Adam's steps until progress stops.

    After each round the function is stretched about its mean until it meets the constraint exactly. The best
    of those is the answer, so the multipliers' last wobble does not reach it.
    """
    problem = lagrangian.problem
    settings = lagrangian.settings
    tolerance = settings.tolerance or 2e-3
    rate, history = settings.learning_rate or lagrangian.learner.rate, list[Snapshot]()
    # A score that is on its way to zero would otherwise improve by some fraction for ever.
    negligible = (0.03 * (epsilon or lagrangian.flat_loss), 0.3 * lagrangian.typical_roughness)
    best = mark = _Standing(True, math.inf)
    step = rounds = idle = halvings = 0
    while step < max_steps and halvings <= _HALVINGS:
        count = min(settings.primal_steps, max_steps - step)
        lagrangian.primal_steps(rate / 2**halvings, count)
        step, rounds, values = step + count, rounds + 1, lagrangian.values
        loss, squares = problem.loss(values), problem.graph.steepest(values)[0]
        constant = math.sqrt(squares.max())
        pivot = values[problem.labelled].mean(axis=0)
        factor, standing = _assess(lagrangian, pivot, loss, constant, epsilon, limit)
        if standing <= best:
            best, function = standing, lagrangian.freeze(pivot, factor)
            kept = pivot + factor * (values - pivot), factor * constant
        gain = tolerance * (standing.score + negligible[epsilon is not None and not standing.infeasible])
        # While the loss is well inside its target and μ has further to fall, nothing has settled.
        slack = epsilon is not None and loss < 0.9 * epsilon and lagrangian.mu > 1e-3 * lagrangian.first_mu
        idle += not slack
        if (standing.infeasible, standing.score + gain) < mark:
            mark, idle = standing, 0
        if idle >= max(_PATIENCE, rounds / 8 / 2**halvings):
            idle, halvings = 0, halvings + 1
        if (rounds - 1) % (1 + problem.graph.size // 20_000) == 0:
            history.append(
                Snapshot(step, loss, 0.0, constant, lagrangian.mu, lagrangian.lam.astype(np.float32))
            )
        figure, target = (loss, epsilon or 1.0) if limit is None else (limit, max(constant, 1e-3 * limit))
        lagrangian.dual_step(figure, target, squares, pace=2 ** (-halvings / 2))
    loss = problem.loss(kept[0])
    status, message = Status.CONVERGED, f"no gain of {tolerance:g} at any step size after {step:,} steps"
    if best.infeasible:
        status, remedy = Status.INFEASIBLE, "Raise epsilon, or use a larger model or more steps"
        message = f"the model did not reach epsilon = {epsilon:g}; its least loss was {loss:.4g}. {remedy}"
    elif halvings <= _HALVINGS:
        status = Status.STOPPED
        message = f"training stopped early, still improving after {step:,} steps; raise max_steps"
    values, multipliers = kept[0].reshape(problem.shape), (lagrangian.mu, lagrangian.lam)
    return Training(values, loss, kept[1], *multipliers, status, message, History.of(history), function, step)


def _last_iterate(lagrangian: Lagrangian, epsilon: float | None, steps: int) -> Training:
    """Run Algorithm 1 or 2, or a baseline, as printed: so many primal steps, and a dual step after each round."""
    problem = lagrangian.problem
    settings = lagrangian.settings
    assert settings.learning_rate is not None
    starts = range(0, steps, settings.primal_steps)
    history = []
    for number, start in enumerate(starts):
        step = min(start + settings.primal_steps, steps)
        lagrangian.primal_steps(settings.learning_rate, step - start)
        loss = problem.loss(lagrangian.values)
        squares = problem.graph.steepest(lagrangian.values)[0]
        constant = math.sqrt(squares.max())
        if number % math.ceil(len(starts) / _RECORDS) == 0 or step == steps:
            lam = lagrangian.lam.astype(np.float32)
            history.append(Snapshot(step, loss, 0.0, constant, lagrangian.mu, lam))
        lagrangian.dual_step(loss, epsilon or 1.0, squares, pace=1.0)
    status = Status.FINISHED
    message = f"the last iterate of {steps:,} plain steps, with a loss of {loss:.4g}"
    if epsilon is not None and loss > _OVERSHOOT * epsilon:
        status = Status.INFEASIBLE
        message = f"the model did not reach epsilon = {epsilon:g}: this is {message}"
    return Training(
        values=lagrangian.values.reshape(problem.shape),
        loss=loss,
        lipschitz=constant,
        mu=lagrangian.mu,
        lam=lagrangian.lam,
        status=status,
        message=message,
        history=History.of(history),
        function=lagrangian.freeze(np.zeros(1), 1.0),
        steps=steps,
    )


def _assess(
    lagrangian: Lagrangian,
    pivot: Array,
    loss: float,
    constant: float,
    epsilon: float | None,
    limit: float | None,
) -> tuple[float, _Standing]:
    """By how much to stretch the present function, and how good it then is."""
    problem, values = lagrangian.problem, lagrangian.values
    if limit is not None:
        factor = limit / max(constant, limit)
        return factor, _Standing(False, problem.loss(pivot + factor * (values - pivot)))
    if epsilon is None:
        return 1.0, _Standing(False, loss + lagrangian.penalty() / lagrangian.mu)
    stretch = _least_stretch(problem, values, pivot, epsilon)
    if stretch is None:
        return 1.0, _Standing(True, loss)
    roughness = constant if lagrangian.method in CONSTRAINED else math.sqrt(lagrangian.penalty())
    return stretch, _Standing(False, stretch * roughness)


def _least_stretch(problem: Problem, values: Array, pivot: Array, epsilon: float) -> float | None:
    away = values[problem.labelled] - pivot

    def excess(factor: float) -> float:
        return problem.loss_function(pivot + factor * away, problem.y) - epsilon * (1 - 1e-9)

    if excess(0) <= 0:
        return 0.0
    enough = next((factor for factor in (1, 1.003, 1.01, 1.03, 1.1) if excess(factor) <= 0), None)
    return None if enough is None else float(optimize.brentq(excess, 0, enough))


def least_loss_of_model(lagrangian: Lagrangian) -> float:
    """Give the least squared loss of a model that is linear in its parameters, and 0 where it is not known."""
    problem, learner = lagrangian.problem, lagrangian.learner
    if not (isinstance(learner, LinearLearner) and isinstance(problem.loss_function, Squared)):
        return 0.0
    design = learner.design[problem.labelled]
    return problem.loss_function(design @ np.linalg.lstsq(design, problem.y)[0], problem.y)


def _refuse_unreachable(lagrangian: Lagrangian, epsilon: float) -> None:
    if epsilon == 0:
        raise InputError("primal steps cannot reach epsilon = 0; use a positive one, or the certified solver")
    least = least_loss_of_model(lagrangian)
    if least > epsilon:
        raise InputError(
            f"epsilon = {epsilon:g} cannot be reached: the least loss that this basis can have is {least:.6g}"
        )
