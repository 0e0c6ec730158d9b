"""The whole curve of the least Lipschitz constant against the loss."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.saving.records import Record
from beltrami.lipschitz import losses
from beltrami.lipschitz.exact import certified
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.solution import Status
from beltrami.plotting.panel import Drawable, Panel, Series


@dataclass(frozen=True, eq=False, repr=False)
class Tradeoff(Record, Drawable):
    """Certified points of a convex curve. Between them it lies below the chords and above the certificates."""

    epsilon: Array
    lipschitz: Array
    lower_bound: Array
    certificates: Array  # rows (cost, value): every function has loss + cost · L ≥ value
    status: Status

    def bounds(self, epsilon: ArrayLike) -> tuple[Array, Array]:
        """A lower and an upper bound on the least constant at any loss."""
        at = checks.as_real(epsilon, "epsilon")
        lines = [(value - at) / cost for cost, value in self.certificates if cost > 0]
        return np.max([0 * at, *lines], axis=0), np.interp(at, self.epsilon, self.lipschitz, left=np.inf)

    def panel(self) -> Panel:
        fine = np.union1d(np.linspace(self.epsilon[0], self.epsilon[-1], 400), self.epsilon)
        low, high = self.bounds(fine)
        series = [Series("certified", self.epsilon, self.lipschitz, style="points")]
        series.append(Series("", fine, (low + high) / 2, low, high, "fit"))
        return Panel("", "loss ε", "least Lipschitz constant", series, False, False)

    def __repr__(self) -> str:
        return f"Tradeoff({len(self.epsilon)} points, {self.status}; L from {self.lipschitz[0]:.5g} at the least loss)"


def tradeoff(
    graph: Graph,
    labels: ArrayLike,
    epsilons: int | ArrayLike = 12,
    *,
    loss: str = "squared",
    tolerance: float = 1e-6,
) -> Tradeoff:
    """At the given losses, or at so many from the least that can be had up to that of the best constant."""
    problem = Problem(graph, labels, losses.named(loss))
    if np.ndim(epsilons) == 0:
        count, least = checks.integer(epsilons, "epsilons", at_least=2), problem.least_loss
        open_end = loss == "logistic"  # its least loss takes infinite logits
        fractions = np.linspace(0, 1, count + open_end)[open_end:] ** 2  # the curve is steepest at the start
        epsilons = least * (1 - fractions) + fractions * problem.loss(problem.flattest)
    grid = np.unique(checks.as_values(epsilons, np.size(epsilons), "epsilons"))
    rows, status = [], Status.CONVERGED
    for epsilon in grid:
        found = certified.solve(problem, problem.reachable(epsilon), None, tolerance, 200)
        rows.append((found.lipschitz, found.lower_bound, found.certificate.cost, found.certificate.value))
        status = status if found.status is Status.CONVERGED else found.status
    table = np.array(rows)
    return Tradeoff(grid, table[:, 0], table[:, 1], table[:, 2:], status)
