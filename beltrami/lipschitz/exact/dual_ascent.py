"""Dual ascent with one value a point and exact primal steps (Cerviño et al., section 3.3)."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami._core.factorizations.cholesky import SparseCholesky
from beltrami._core.machine.threads import serial_blas
from beltrami.lipschitz.exact.certificate import Certificate, Forest
from beltrami.lipschitz.exact.shortest_paths import Paths
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import History, Snapshot, Solution, Status, flat_solution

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
    if problem.loss(problem.flattest) <= epsilon:
        return flat_solution(problem)
    graph, spread, count = problem.graph, problem.spread, len(problem.y)
    active = graph.lengths > 0
    slope = sparse.csr_array(sparse.diags_array(1 / graph.lengths[active]) @ graph.incidence[active] @ spread)
    observe = spread[problem.labelled]
    fit = observe.T @ observe / count
    cholesky = SparseCholesky(slope.T @ slope)
    bounds = _Bounds(problem, epsilon)
    # What smoothing may add.
    budget = max(epsilon - problem.least_loss, 1e-12 * problem.loss(problem.flattest))
    centred = (problem.closest - problem.flattest)[problem.labelled, 0]

    history, (log_weights, velocity) = [], np.zeros((2, slope.shape[0]))
    mu = 1 / (graph.size * np.median(graph.lengths[active]) ** 2) * math.sqrt(np.mean(centred**2) / budget)
    for step in range(1, max_steps + 1):
        weights = np.exp(log_weights) / np.exp(log_weights).sum()
        solve = cholesky.factor(slope.T @ (sparse.diags_array(weights) @ slope) + mu * fit)
        f = solve(mu / count * (observe.T @ centred))
        slopes, miss = slope @ f, centred - observe @ f
        excess = np.mean(miss**2)

        if step % _CHECK_EVERY == 0 or step == max_steps:
            (flow, on_edges), scale = np.zeros((2, len(active))), 2 * math.sqrt(budget / excess)
            flow[active], on_edges[active] = scale / mu * weights * slopes / graph.lengths[active], weights
            bounds.offer_flow(flow[:, None], scale / count * miss[:, None])
            bounds.offer_values(spread @ f + problem.flattest[:, 0], solve)
            loss = problem.least_loss + excess
            history.append(Snapshot(step, loss, bounds.lower, bounds.upper, mu, graph.at_points(on_edges)))
            if bounds.upper - bounds.lower <= tolerance * bounds.upper:
                break

        mu *= np.clip(math.sqrt(excess / budget), 0.1, 10)
        push = np.log(np.clip(np.abs(slopes) / math.sqrt(weights @ slopes**2), 0.1, 10))
        overshot = velocity * push <= 0  # such an edge starts afresh
        velocity = push + _MOMENTUM * velocity * ~overshot
        log_weights = np.log(np.maximum(weights * np.exp(velocity), _FLOOR / len(weights)))
    return _solution(problem, bounds.best, bounds.proof, history, tolerance)


class _Bounds:
    """The best flow and the best feasible function that the iterates have led to."""

    def __init__(self, problem: Problem, epsilon: float) -> None:
        self._problem, self._epsilon = problem, epsilon
        self._forest, self._paths = Forest.spanning(problem.graph, problem.roots), Paths(problem.graph)
        self.proof, self.lower = Certificate.of(problem, None), 0.0
        self.best, self.upper = problem.closest, problem.graph.lipschitz(problem.closest)

    def offer_flow(self, flow: Array, sources: Array) -> None:
        problem = self._problem
        wanted = sources - problem.loss_function.gradient(problem.closest[problem.labelled], problem.y)
        self._forest.carry(problem.on_labelled(wanted) - problem.graph.outflow(flow), flow)
        self.proof = max(
            self.proof, Certificate.of(problem, flow), key=lambda c: c.least_lipschitz(self._epsilon)
        )
        self.lower = self.proof.least_lipschitz(self._epsilon)

    def offer_values(self, values: Array, smooth: Callable[[Array], Array]) -> None:
        """Envelopes tame the values to the lower bound, and then each of three ways restores the loss."""
        problem, graph, known = self._problem, self._problem.graph, self._problem.labelled
        tamed = self._paths.between_envelopes(known, values[known], self.lower)[:, None]
        miss = problem.closest - tamed
        smoothed = problem.spread @ smooth(problem.spread[known].T @ miss[known, 0])
        ways = (smoothed[:, None], tamed - problem.flattest)
        candidates = [_onto_target(problem, tamed, way, self._epsilon) for way in ways]
        share = math.sqrt((self._epsilon - problem.least_loss) / (np.mean(miss[known] ** 2) + 1e-300))
        at_label = np.isin(graph.sites, graph.sites[known])[:, None]
        candidates.append(np.where(at_label, problem.closest - min(share * (1 - 1e-12), 1) * miss, tamed))
        for candidate in candidates:
            # At the least loss a way only touches the target, and rounding can leave it just outside.
            if candidate is None or problem.loss(candidate) > self._epsilon:
                continue
            if (constant := graph.lipschitz(candidate)) < self.upper:
                self.best, self.upper = candidate, constant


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
