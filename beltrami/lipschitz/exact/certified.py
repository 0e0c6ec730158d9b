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
from beltrami.lipschitz.exact.pairs import Pairs
from beltrami.lipschitz.exact.program import Program
from beltrami.lipschitz.exact.shortest_paths import Paths
from beltrami.lipschitz.exact.stopping import Goal, Progress, ending
from beltrami.lipschitz.formulation import MEAN, POINTWISE, Formulation
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Solution, flat_solution

NEGLIGIBLE_LOSS = 1e-12  # of a constant's loss: room for near-duplicates whose labels differ by rounding
_MOST_LABELLED = 0.25  # of the points. Above it, one solve on the graph costs less than some ten on pairs
_ROUND_GAP = 0.01  # the tolerance of a round on pairs, as a share of the excess slope that the last one left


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
    with serial_blas():
        if works_on_pairs(problem, epsilon):
            values, flow, history = _descend_on_pairs(problem, epsilon, lipschitz, tolerance, max_steps)
            lam = problem.graph.at_points(problem.graph.lengths * np.abs(flow[:, 0]))
        else:
            values, flow, history = _descend(problem, epsilon, lipschitz, tolerance, max_steps)
            lam = np.asarray(history[-1].lam)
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


def works_on_pairs(problem: Problem, epsilon: float | None) -> bool:
    """Tell whether the unknowns are the values at the labels alone, which must be scalar.

    That pays if the labels are few, or if they are to be interpolated, which takes only a round or two.
    """
    count, outputs = problem.y.shape
    interpolating = problem.least_loss + 2 * NEGLIGIBLE_LOSS * problem.constant_loss
    is_quick = count <= _MOST_LABELLED * problem.graph.size or (
        epsilon is not None and epsilon <= interpolating
    )
    return bool(outputs == 1 and is_quick)


def _descend_on_pairs(
    problem: Problem, epsilon: float | None, limit: float | None, tolerance: float, max_steps: int
) -> tuple[Array, Array, list[Snapshot]]:
    """Solve by constraint generation: on some pairs of labels, and again with the paths that came out too steep.

    When no path is too steep, the values extend to the graph with the same constant, and the flow between the
    pairs is a flow along their paths with the same cost. The history is that of the last round.
    """
    problem = _without_tiny_edges(
        problem, epsilon, 1e-7
    )  # rounding in the extension would decide their slopes
    pairs = Pairs.nearest(Paths(problem.graph), problem.labelled)
    allowed = max(tolerance, _ROUND_GAP)
    while True:
        relaxed = Problem(pairs.graph, problem.y, problem.loss_function)
        values, flow, history = _descend(relaxed, epsilon, limit, allowed, max_steps)
        constant = pairs.graph.lipschitz(values) or 1e-100
        more = pairs.with_steeper(values[:, 0], constant)
        excess = more.graph.lipschitz(values) / constant - 1
        if excess < 1e-12 and allowed == tolerance:
            return pairs.extend(values), pairs.routes.T @ flow, history
        pairs, allowed = more, max(tolerance, min(allowed, _ROUND_GAP * excess))


def _without_tiny_edges(problem: Problem, epsilon: float | None, share: float) -> Problem:
    """Treat points as duplicates if they are nearer than this share of a long edge, and the loss allows it.

    The answer is feasible for the true lengths, and its certificate is reckoned with them.
    """
    lengths = problem.graph.lengths
    tiny = (lengths > 0) & (lengths < share * np.quantile(lengths, 0.9))
    if not tiny.any():
        return problem
    graph = replace(problem.graph, lengths=np.where(tiny, 0, lengths))
    merged = Problem(graph, problem.labels, problem.loss_function)
    allowed = (problem.least_loss + (problem.loss(problem.flattest) if epsilon is None else epsilon)) / 2
    return merged if merged.least_loss <= allowed else problem


def _descend(
    problem: Problem, epsilon: float | None, limit: float | None, tolerance: float, max_steps: int
) -> tuple[Array, Array, list[Snapshot]]:
    """Give the values and the flow with the least gap between them, and the history."""
    problem = _without_tiny_edges(problem, epsilon, 1e-6)  # their 1/d² would drown a matrix's other entries
    program = Program(problem, epsilon, limit)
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
