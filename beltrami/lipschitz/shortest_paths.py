"""With few scalar labels, only the shortest paths between them matter (McShane)."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from beltrami._core.arrays import Array
from beltrami.lipschitz.certificate import Forest
from beltrami.lipschitz.envelopes import between_envelopes
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem


class BetweenLabels:
    """``problem`` is the same problem on the labelled points alone, joined by their distances in the graph."""

    @staticmethod
    def pays(problem: Problem) -> bool:
        count, outputs = map(int, problem.y.shape)
        return outputs == 1 and count <= 300 and count**2 <= len(problem.graph.edges)

    def __init__(self, problem: Problem) -> None:
        self._graph, self._labelled = problem.graph, problem.labelled
        upper = sparse.coo_array(self._graph.matrix())  # adding its transpose would drop the zero lengths
        ends = np.concatenate([upper.coords, upper.coords[::-1]], axis=1)
        both_ways = sparse.csr_array((np.tile(upper.data, 2), tuple(ends)), upper.shape)
        distances, self._parents = np.full((len(problem.y),) * 2, np.inf), []
        for number, source in enumerate(self._labelled[:-1]):
            reach, parents = csgraph.dijkstra(both_ways, indices=source, return_predecessors=True)
            distances[number, number + 1 :] = reach[self._labelled[number + 1 :]]
            self._parents.append(parents)
        self.problem = Problem(Graph.from_distances(distances), problem.y, problem.loss_function)

    def extend(self, values: Array) -> Array:
        constant = self.problem.graph.lipschitz(values)
        extended = between_envelopes(self._graph, self._labelled, values[:, 0], constant)
        at_sites = np.empty(self._graph.size)
        at_sites[self._graph.sites] = extended
        at_sites[self._graph.sites[self._labelled]] = values[:, 0]  # as they are, to the last digit
        return at_sites[self._graph.sites, None]

    def route(self, flow: Array) -> Array:
        """Sends the flow between each pair of labels along their shortest path."""
        routed, (tails, heads) = np.zeros((len(self._graph.edges), 1)), self.problem.graph.edges.T
        for number, parents in enumerate(self._parents):
            supplies = np.zeros((self._graph.size, 1))
            supplies[self._labelled[heads[tails == number]]] = -flow[tails == number]
            Forest(self._graph, parents).carry(supplies, routed)
        return routed
