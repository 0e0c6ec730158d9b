"""The exact optimum with one value a point, and its proof."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.machine.threads import serial_blas
from beltrami.lipschitz import losses
from beltrami.lipschitz.exact import alternatives, interior_point
from beltrami.lipschitz.exact.certificate import Certificate
from beltrami.lipschitz.exact.flows import FlowMender
from beltrami.lipschitz.exact.program import Program
from beltrami.lipschitz.exact.shortest_paths import BetweenLabels
from beltrami.lipschitz.exact.stopping import Goal, Progress, ending
from beltrami.lipschitz.formulation import MEAN, POINTWISE, Formulation
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Solution, flat_solution


def least_lipschitz(
    graph: Graph,
    labels: ArrayLike,
    epsilon: float,
    *,
    loss: str = "squared",
    tolerance: float = 1e-6,
    max_steps: int = 200,
    loss_bound: str = MEAN,
    gradient_bound: str = POINTWISE,
) -> Solution:
    """The function with the least Lipschitz constant among those whose mean loss is at most ``epsilon``.

    Args:
        graph: From ``Graph.from_points`` or ``Graph.from_distances``.
        labels: (N,) or (N, m), and NaN where there is none.
        epsilon: May be 0, which asks for an interpolant.
        loss: "squared", "absolute" or "logistic".
        tolerance: Stop when the function's constant and the certificate's bound agree to this fraction.
        loss_bound: "pointwise" holds the loss at every label to ``epsilon``, and not their mean.
        gradient_bound: "mean" takes the root mean square of the gradient norms for the constant, and not the largest.
    """
    problem = Problem(graph, labels, losses.named(loss))
    kind = Formulation(loss_bound, gradient_bound)
    return solve(problem, problem.reachable(epsilon), None, tolerance, max_steps, kind)


def least_loss(
    graph: Graph,
    labels: ArrayLike,
    lipschitz: float,
    *,
    loss: str = "squared",
    tolerance: float = 1e-6,
    max_steps: int = 200,
    loss_bound: str = MEAN,
    gradient_bound: str = POINTWISE,
) -> Solution:
    """The function with the least loss among those whose constant is at most ``lipschitz``.

    ``tolerance`` applies to the loss, which counts as no less than a millionth of the best constant's. The
    other arguments are those of ``least_lipschitz``.
    """
    problem = Problem(graph, labels, losses.named(loss))
    return solve(
        problem,
        None,
        checks.positive(lipschitz, "lipschitz"),
        tolerance,
        max_steps,
        Formulation(loss_bound, gradient_bound),
    )


def solve(
    problem: Problem,
    epsilon: float | None,
    lipschitz: float | None,
    tolerance: float,
    max_steps: int,
    kind: Formulation | None = None,
) -> Solution:
    """One of ``epsilon`` and ``lipschitz`` is None."""
    tolerance, max_steps = checks.positive(tolerance, "tolerance"), checks.integer(max_steps, "max_steps")
    if kind is not None and not kind.is_default:
        return alternatives.solve(problem, kind, epsilon, lipschitz, tolerance, max_steps)
    if problem.loss(problem.flattest) <= max(epsilon or 0, problem.least_loss * (1 + 1e-14)):
        return flat_solution(problem)
    reduction = BetweenLabels(problem) if BetweenLabels.pays(problem) else None
    smaller = _without_tiny_edges(problem if reduction is None else reduction.problem, epsilon)
    with serial_blas():
        values, flow, history = _descend(
            Program(smaller, epsilon, lipschitz), epsilon, lipschitz, tolerance, max_steps
        )
    lam = np.asarray(history[-1].lam)
    if reduction is not None:
        values, flow = reduction.extend(values), reduction.route(flow)
        lam = problem.graph.at_points(problem.graph.lengths * np.linalg.norm(flow, axis=1))
    proof = Certificate.of(problem, flow)
    loss = problem.loss(values)
    constant = problem.graph.lipschitz(values)
    gap = Goal(epsilon, lipschitz, problem.loss(problem.flattest)).gap(proof, loss, constant)
    status, message = ending(gap, tolerance, history[-1].step, max_steps)
    return Solution(
        values=values.reshape(problem.shape),
        loss=loss,
        lipschitz=constant,
        lower_bound=min(proof.least_lipschitz(loss if epsilon is None else epsilon), constant),
        mu=history[-1].mu,
        lam=lam,
        status=status,
        message=message,
        history=History.of(history),
        certificate=proof,
    )


def _without_tiny_edges(problem: Problem, epsilon: float | None) -> Problem:
    """Treats near-duplicates as duplicates, since their 1/d² would drown every other entry of a matrix.

    The answer is feasible for the true lengths, and its certificate is reckoned with them.
    """
    lengths = problem.graph.lengths
    tiny = (lengths > 0) & (lengths < 1e-5 * np.quantile(lengths, 0.9))
    if not tiny.any():
        return problem
    graph = replace(problem.graph, lengths=np.where(tiny, 0, lengths))
    merged = Problem(graph, problem.labels, problem.loss_function)
    allowed = (problem.least_loss + (problem.loss(problem.flattest) if epsilon is None else epsilon)) / 2
    return merged if merged.least_loss <= allowed else problem


def _descend(
    program: Program, epsilon: float | None, limit: float | None, tolerance: float, max_steps: int
) -> tuple[Array, Array, list[Snapshot]]:
    """Give the values and the flow with the least gap between them, and the history."""
    problem = program.problem
    graph = problem.graph
    goal = Goal(epsilon, limit, problem.loss(problem.flattest))
    mend = FlowMender(program)
    values = program.values(program.start)
    proof = Certificate.of(problem, None)
    loss = problem.loss(values)
    constant = graph.lipschitz(values)
    history = [Snapshot(0, loss, 0.0, constant, 0.0, np.ones(graph.size))]
    progress = Progress(tolerance)
    for step, state in enumerate(itertools.islice(interior_point.iterates(program), max_steps), start=1):
        new = program.values(state.x)
        new_loss = problem.loss(new)
        new_constant = graph.lipschitz(new)
        is_better = new_constant <= constant if limit is None else new_loss <= loss
        if is_better:
            values, loss, constant = new, new_loss, new_constant
        offer = Certificate.of(problem, mend(state))
        gaps = [(goal.gap(candidate, loss, constant), candidate) for candidate in (offer, proof)]
        gap, proof = min(gaps, key=lambda found: found[0])
        weights = np.zeros(len(graph.edges))
        weights[program.active] = state.z[0, : np.count_nonzero(program.active)]
        mu = np.inf if program.pinned else 2 * constant * state.mu / weights.sum()  # for ρ = L²
        lower = proof.least_lipschitz(loss if epsilon is None else epsilon)
        history.append(Snapshot(step, loss, lower, constant, mu, graph.at_points(weights)))
        if progress.ends_at(gap):
            break
    return values, proof.flow, history
