"""Lower bounds from flows along the edges."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami._core.saving.records import Record
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Record):
    """A flow which proves that every function f on the graph has loss(f) + cost · Lip(f) ≥ value.

    Let s be the net flow out of each point, which vanishes where there is no label. Then
    Σ s·f = Σ flow·(f_i - f_j) ≤ Lip(f) Σ length ‖flow‖, and the last sum is the ``cost``. The ``value`` is
    the least that loss(f) + Σ s·f can be, which has a closed form.
    """

    edges: Indices  # (E, 2)
    lengths: Array  # (E,)
    flow: Array  # (E, m), from the first point of each edge to the second
    cost: float
    value: float

    @classmethod
    def of(cls, problem: Problem, flow: Array | None) -> "Certificate":
        graph = problem.graph
        flow = np.zeros((len(graph.edges), problem.y.shape[1])) if flow is None else flow
        sources = graph.outflow(flow)[problem.labelled]
        cost = float(graph.lengths @ np.linalg.norm(flow, axis=1))
        return cls(graph.edges, graph.lengths, flow, cost, problem.loss_function.dual(sources, problem.y))

    def least_lipschitz(self, epsilon: float) -> float:
        """No function with a loss of at most ε has a smaller constant on this graph."""
        return max(0.0, (self.value - epsilon) / self.cost) if self.cost > 0 else 0.0

    def least_loss(self, lipschitz: float) -> float:
        """No function with at most this constant on this graph has a smaller loss."""
        return max(0.0, self.value - self.cost * lipschitz)

    def __repr__(self) -> str:
        return f"Certificate(loss + {self.cost:.6g} · Lipschitz constant ≥ {self.value:.6g})"


@dataclass(frozen=True, eq=False, repr=False)
class NormCertificate(Certificate):
    """For the other formulations: every f has cost · steepness(f) + price · loss(f)^(1/power) ≥ value.

    With the net flow s, the ``value`` is Σ s·y. By Hölder's inequality Σ s·f is at most the first term, and
    Σ s·(y - f) at most the second.
    """

    price: float
    power: int  # of an error's norm that is its loss

    def least_lipschitz(self, epsilon: float) -> float:
        return super().least_lipschitz(self.price * epsilon ** (1 / self.power))

    def least_loss(self, lipschitz: float) -> float:
        return (super().least_loss(lipschitz) / self.price) ** self.power if self.price > 0 else 0.0

    def __repr__(self) -> str:
        loss = "√loss" if self.power == 2 else "loss"
        return f"Certificate({self.price:.6g} · {loss} + {self.cost:.6g} · steepness ≥ {self.value:.6g})"


class Forest:
    """Trees in a graph, along which supplies travel to the roots. A root has a negative parent."""

    def __init__(self, graph: Graph, parents: Indices) -> None:
        self._graph, self._parents = graph, np.maximum(parents, -1).astype(np.intp)

    @classmethod
    def spanning(cls, graph: Graph, roots: Indices) -> "Forest":
        """Along shortest paths, so that duplicates trade for free."""
        return cls(graph, csgraph.dijkstra(graph.matrix(), False, roots, True, min_only=True)[1])

    def carry(self, supplies: Array, flow: Array) -> None:
        """Adds to ``flow`` what raises the net flow out of every point but the roots by ``supplies``."""
        loads = _subtree_sums(self._parents, supplies)
        tails = np.flatnonzero((self._parents >= 0) & loads.any(axis=1))
        heads = self._parents[tails]
        flow[self._graph.edge_numbers(tails, heads)] += np.sign(heads - tails)[:, None] * loads[tails]


@compiled
def _subtree_sums(parents: Indices, supplies: Array) -> Array:
    loads, waiting = supplies.copy(), np.zeros(len(parents), np.intp)
    for parent in parents:
        if parent >= 0:
            waiting[parent] += 1
    for point in range(len(parents)):
        while waiting[point] == 0 and parents[point] >= 0:  # climb for as long as every child has reported
            waiting[point] = -1
            for column in range(loads.shape[1]):
                loads[parents[point], column] += loads[point, column]
            point = parents[point]
            waiting[point] -= 1
    return loads
