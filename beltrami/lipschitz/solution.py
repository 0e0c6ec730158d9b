"""What a solver returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array, Indices
from beltrami._core.saving.records import Record
from beltrami.lipschitz.exact.certificate import Certificate
from beltrami.lipschitz.problem import Problem


class Status(StrEnum):
    CONVERGED = "converged"
    STOPPED = "stopped early"
    INFEASIBLE = "infeasible"
    STALLED = "stalled"  # progress stopped, far above the certified lower bound
    FINISHED = "finished"  # a fixed number of steps was taken, and nothing tested for convergence


class Snapshot(NamedTuple):
    step: int
    loss: float
    lower_bound: float
    lipschitz: float
    mu: float
    lam: ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class History(Record):
    """The state at the steps in ``step``, one row each. ``lam`` is in single precision.

    Where the certified solver works on pairs of labels, these are the steps of its last round: ``lipschitz`` is
    the greatest slope over those pairs, and ``lam`` covers the labelled points alone.
    """

    step: Indices
    loss: Array
    lower_bound: Array
    lipschitz: Array
    mu: Array
    lam: Array

    @classmethod
    def of(cls, snapshots: Sequence[Snapshot]) -> "History":
        step, loss, lower_bound, lipschitz, mu, lam = map(np.array, zip(*snapshots, strict=True))
        return cls(step, loss, lower_bound, lipschitz, mu, lam.astype(np.float32))

    def __repr__(self) -> str:
        return f"History({len(self.step)} records over {self.step[-1]} steps)"


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Record):
    """A function on the graph, and how far from the smoothest it can be.

    Both bounds are on the least constant *on this graph*, which tends to the manifold's as points and
    neighbours grow. They hold whatever the status.
    """

    values: Array
    loss: float
    lipschitz: float  # the constant of ``values``, and so an upper bound
    lower_bound: float  # proved by the certificate
    mu: float  # the multiplier of the loss, for the objective ρ = L²
    lam: Array  # the multipliers of the gradient norm, one a point, with mean 1
    status: Status
    message: str
    history: History
    certificate: Certificate

    def __repr__(self) -> str:
        return (
            f"Solution({self.status}: {self.lower_bound:.7g} ≤ L ≤ {self.lipschitz:.7g} on this graph, "
            f"loss {self.loss:.6g}, μ = {self.mu:.5g})"
        )


def flat_solution(problem: Problem) -> Solution:
    """For a loss that constants can reach."""
    loss, lam = problem.loss(problem.flattest), np.ones(problem.graph.size)
    history = History.of([Snapshot(0, loss, 0.0, 0.0, 0.0, lam)])
    values = problem.flattest.reshape(problem.shape)
    message, proof = "a constant on each component is enough", Certificate.of(problem, None)
    return Solution(values, loss, 0.0, 0.0, 0.0, lam, Status.CONVERGED, message, history, proof)
