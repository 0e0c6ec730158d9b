"""With few scalar labels, only the shortest paths between them matter (McShane).

Dijkstra's method is compiled here because SciPy's keeps to one core, and these searches are most of the work.
"""

import numpy as np
from numpy.typing import NDArray

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.problem import Problem

Numbers = NDArray[np.uint32]  # half the memory traffic, and no test for a negative index


class Paths:
    def __init__(self, graph: Graph) -> None:
        self.lists = _adjacency(graph.size, graph.edges, graph.lengths)

    def search(self, sources: Indices, heights: Array) -> tuple[Array, Numbers]:
        """min_j (height_j + d(·, source_j)), and the edge by which each point is reached."""
        return _search(*self.lists, sources, heights)

    def between_envelopes(self, sources: Indices, values: Array, lipschitz: float) -> Array:
        """The mean of min_j (v_j + L d(·, j)) and max_j (v_j - L d(·, j)), which is L-Lipschitz.

        It extends the values at ``sources`` if they are L-Lipschitz, and otherwise moves them as little as can be.
        """
        slope = lipschitz or 1e-100  # a flat function is the limit
        heights = ((values - values.min()) / slope, (values.max() - values) / slope)
        up, down = map_blocks(lambda k: self.search(sources, heights[k.start])[0], 2, 1)
        return np.asarray((values.min() + values.max() + slope * (up - down)) / 2)


class BetweenLabels:
    """``problem`` is the same problem on the labelled points alone, joined by their distances in the graph."""

    @staticmethod
    def pays(problem: Problem) -> bool:
        count, outputs = map(int, problem.y.shape)
        return outputs == 1 and count <= 300 and count**2 <= len(problem.graph.edges)

    def __init__(self, problem: Problem) -> None:
        self._graph, self._labelled, count = problem.graph, problem.labelled, len(problem.y)
        self._paths = Paths(self._graph)
        distances = np.full((count, count), np.inf)

        def search(one: slice) -> Numbers:
            reach, arrivals = self._paths.search(self._labelled[one], np.zeros(1))
            distances[one, one.stop :] = reach[self._labelled[one.stop :]]
            return arrivals

        self._arrivals = map_blocks(search, count - 1, 1)
        self.problem = Problem(Graph.from_distances(distances), problem.y, problem.loss_function)

    def extend(self, values: Array) -> Array:
        """Midway between the least and the greatest extension with the same constant."""
        constant, sites, f = self.problem.graph.lipschitz(values), self._graph.sites, values[:, 0]
        at_sites = np.empty(self._graph.size)
        at_sites[sites] = self._paths.between_envelopes(self._labelled, f, constant)
        at_sites[sites[self._labelled]] = f  # as they are, to the last digit
        return at_sites[sites, None]

    def route(self, flow: Array) -> Array:
        """Sends the flow between each pair of labels along their shortest path."""
        routed = np.zeros(len(self._graph.edges))
        for (tail, head), amount in zip(self.problem.graph.edges, flow[:, 0], strict=True):
            _send(
                self._graph.edges,
                self._arrivals[tail],
                self._labelled[tail],
                self._labelled[head],
                amount,
                routed,
            )
        return routed[:, None]


@compiled
def _adjacency(size: int, edges: Indices, lengths: Array) -> tuple[Indices, Numbers, Array, Numbers]:
    """Where each point's list starts, and in the lists the other end, length and number of each edge."""
    starts = np.zeros(size + 2, np.intp)
    for end in edges.ravel():
        starts[end + 2] += 1
    starts, total = np.cumsum(starts), 2 * len(edges)
    heads, steps, numbers = np.empty(total, np.uint32), np.empty(total), np.empty(total, np.uint32)
    for edge in range(len(edges)):
        for side in range(2):
            place = starts[edges[edge, side] + 1]
            heads[place], steps[place], numbers[place] = edges[edge, 1 - side], lengths[edge], edge
            starts[edges[edge, side] + 1] += 1
    return starts[:-1], heads, steps, numbers


@compiled
def _search(
    starts: Indices, heads: Numbers, steps: Array, numbers: Numbers, sources: Indices, heights: Array
) -> tuple[Array, Numbers]:
    """The least height + distance over the sources at each point, and the edge by which it arrives there."""
    reach, arrivals = np.full(len(starts) - 1, np.inf), np.zeros(len(starts) - 1, np.uint32)
    keys, points = np.empty(len(heads) + len(sources) + 2), np.empty(len(heads) + len(sources) + 2, np.uint32)
    size = 0
    for k in np.argsort(heights):  # a sorted list is a heap
        size += 1
        keys[size], points[size], reach[sources[k]] = heights[k], sources[k], heights[k]
    while size:
        key, point, last, hole = keys[1], points[1], keys[size], 1
        size -= 1
        while 2 * hole <= size:
            child = 2 * hole + (keys[2 * hole + 1] < keys[2 * hole])
            if last <= keys[child]:
                break
            keys[hole], points[hole], hole = keys[child], points[child], child
        keys[hole], points[hole] = last, points[size + 1]
        if key > reach[point]:
            continue
        for arc in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
            further = key + steps[arc]
            if further < reach[heads[arc]]:
                reach[heads[arc]], arrivals[heads[arc]] = further, numbers[arc]
                size += 1
                hole = size
                while hole > 1 and further < keys[hole >> 1]:
                    keys[hole], points[hole], hole = keys[hole >> 1], points[hole >> 1], hole >> 1
                keys[hole], points[hole] = further, heads[arc]
    return reach, arrivals


@compiled
def _send(edges: Indices, arrivals: Numbers, source: int, point: int, amount: float, flow: Array) -> None:
    while point != source:
        edge = arrivals[point]
        flow[edge] += amount if edges[edge, 1] == point else -amount
        point = edges[edge, 0] + edges[edge, 1] - point
