"""Dual ascent with one value a point and exact primal steps (Cerviño et al., section 3.3)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami._core.threads import serial_blas
from beltrami.lipschitz.certificate import Certificate, Forest
from beltrami.lipschitz.cholesky import SparseCholesky
from beltrami.lipschitz.envelopes import between_envelopes
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Solution, Status

_CHECK_EVERY = 5
_MOMENTUM = 0.8
_FLOOR = 1e-9  # of the mean weight: keeps the systems solvable, and lets a slack edge come back


def dual_ascent(
    graph: Graph, labels: ArrayLike, epsilon: float, *, tolerance: float = 5e-3, max_steps: int = 500
) -> Solution:
    """The least Lipschitz constant L at which the mean squared error on the labels is at most ``epsilon``.

    With a multiplier w on each edge, Σw = 1, each step minimises μ·loss(f) + Σ w·slope(f)² exactly, and then
    multiplies μ by √(loss/ε) and each w by its slope, with momentum. A point's λ is N/2 times the sum of w
    over its edges. The steps have no units, so nothing needs tuning.

    Args:
        graph: From ``Graph.from_points`` or ``Graph.from_distances``.
        labels: One number a point, and NaN where there is none.
        tolerance: Stop when the bounds on L are within this fraction of each other.
    """
    problem = Problem(graph, labels)
    epsilon, tolerance = problem.reachable(epsilon), checks.positive(tolerance, "tolerance")
    if problem.y.shape[1] != 1:
        raise InputError(f"dual ascent takes one number a point; got labels of shape {problem.shape}")
    with serial_blas():
        solution = _ascend(problem, epsilon, tolerance, checks.integer(max_steps, "max_steps"))
    if solution.status is not Status.CONVERGED:
        warn(solution.message)
    return solution


def _ascend(problem: Problem, epsilon: float, tolerance: float, max_steps: int) -> Solution:
    graph, spread, count = problem.graph, problem.spread, len(problem.y)
    best, proof = problem.flattest, Certificate.of(problem, None)
    if problem.loss(best) <= epsilon:
        return Solution.flat(problem)

    active = graph.lengths > 0
    slope = sparse.csr_array(sparse.diags_array(1 / graph.lengths[active]) @ graph.incidence[active] @ spread)
    observe = spread[problem.labelled]
    fit = observe.T @ observe / count
    cholesky, forest = SparseCholesky(slope.T @ slope), Forest.spanning(graph, problem.roots)
    least = problem.least_loss
    budget = max(epsilon - least, 1e-12 * problem.loss(best))  # what smoothing may add to the loss
    centred = (problem.closest - problem.flattest)[problem.labelled, 0]

    best = problem.closest
    upper, lower, history = graph.lipschitz(best), 0.0, []
    log_weights, velocity = np.zeros((2, slope.shape[0]))
    mu = 1 / (graph.size * np.median(graph.lengths[active]) ** 2) * math.sqrt(np.mean(centred**2) / budget)
    for step in range(1, max_steps + 1):
        weights = np.exp(log_weights) / np.exp(log_weights).sum()
        solve = cholesky.factor(slope.T @ (sparse.diags_array(weights) @ slope) + mu * fit)
        f = solve(mu / count * (observe.T @ centred))
        slopes, miss = slope @ f, centred - observe @ f
        excess = np.mean(miss**2)
        level = math.sqrt(weights @ slopes**2)

        if step % _CHECK_EVERY == 0 or step == max_steps:
            flow = np.zeros((len(graph.edges), 1))
            flow[active, 0] = 2 / mu * math.sqrt(budget / excess) * weights * slopes / graph.lengths[active]
            wanted = -problem.loss_function.gradient(problem.closest[problem.labelled], problem.y)
            wanted += 2 / count * math.sqrt(budget / excess) * miss[:, None]
            forest.carry(problem.on_labelled(wanted) - graph.incidence.T @ flow, flow)
            proof = max(proof, Certificate.of(problem, flow), key=lambda c: c.least_lipschitz(epsilon))
            lower = proof.least_lipschitz(epsilon)

            values = (spread @ f + problem.flattest[:, 0])[problem.labelled]
            tamed = between_envelopes(graph, problem.labelled, values, lower)[:, None]
            smooth = spread @ solve(observe.T @ (problem.closest - tamed)[problem.labelled, 0])
            for direction in (smooth[:, None], tamed - problem.flattest, problem.closest - tamed):
                candidate = _onto_target(problem, tamed, direction, epsilon)
                if candidate is not None and (constant := graph.lipschitz(candidate)) < upper:
                    best, upper = candidate, constant
            on_edges = np.zeros(len(active))
            on_edges[active] = weights
            history.append(Snapshot(step, least + excess, lower, upper, mu, graph.at_points(on_edges)))
            if upper - lower <= tolerance * upper:
                break

        mu *= np.clip(math.sqrt(excess / budget), 0.1, 10)
        push = np.log(np.clip(np.abs(slopes) / level, 0.1, 10))
        velocity = push + _MOMENTUM * velocity * (
            velocity * push > 0
        )  # an edge that overshoots starts afresh
        log_weights = np.log(np.maximum(weights * np.exp(velocity), _FLOOR / len(weights)))
    return _solution(problem, best, proof, history, tolerance)


def _onto_target(problem: Problem, values: Array, direction: Array, epsilon: float) -> Array | None:
    """The first point along ``direction`` whose loss is at most ε, if there is one."""
    miss, move = (problem.y - values[problem.labelled]).ravel(), direction[problem.labelled].ravel()
    over = miss @ miss - len(miss) * epsilon * (1 - 1e-12)
    if over <= 0:
        return values
    discriminant = (miss @ move) ** 2 - (move @ move) * over
    if discriminant < 0 or miss @ move <= 0:
        return None
    return values + over / (miss @ move + math.sqrt(discriminant)) * direction


def _solution(
    problem: Problem, values: Array, proof: Certificate, history: list[Snapshot], tolerance: float
) -> Solution:
    step, _, lower, upper, mu, lam = history[-1]
    converged = upper - lower <= tolerance * upper
    gap = f"the bounds differ by {(upper - lower) / (upper or 1):.2g} of L after {step} steps"
    return Solution(
        values.reshape(problem.shape),
        problem.loss(values),
        upper,
        lower,
        mu,
        np.asarray(lam),
        Status.CONVERGED if converged else Status.STOPPED,
        gap if converged else f"dual ascent stopped early: {gap}. Both still hold; raise max_steps to go on",
        History.of(history),
        proof,
    )
