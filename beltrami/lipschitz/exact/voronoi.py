"""Voronoi cells in a graph, which tell in one search which sources are neighbours."""

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled
from beltrami.lipschitz.exact.shortest_paths import Numbers, Paths


class Voronoi:
    """The pairs of sources whose cells meet, each with the shortest path through those two cells.

    A source is in its own cell, and any other point in that of the source j with the least height_j + d(·, j).

    Args:
        heights: One for each source; 0 by default.
        points: Count only the edges at these points as meetings; by default all edges count.

    Attributes:
        ends: (P, 2), places in ``sources``, sorted as a graph's edges are.
        lengths: (P,), of the paths.
    """

    def __init__(
        self, paths: Paths, sources: Indices, heights: Array | None = None, points: Indices | None = None
    ) -> None:
        graph = paths.graph
        heights = np.zeros(len(sources)) if heights is None else heights
        points = np.arange(graph.size) if points is None else points
        reach, owners, self._arrivals = paths.search(sources, heights, through_sources=False)
        distances, by_cell = reach - heights[owners], points[np.argsort(owners[points], kind="stable")]
        bridges = np.flatnonzero(_bridges(*paths.lists, owners, distances, by_cell))
        ends = np.sort(owners[graph.edges[bridges]], axis=1).astype(np.intp)
        lengths = graph.lengths[bridges] + distances[graph.edges[bridges]].sum(axis=1)
        kept = shortest_of_each(ends, lengths)
        self.ends, self.lengths, self._bridges = ends[kept], lengths[kept], bridges[kept]
        self._edges, self._sources, self._owners = graph.edges, sources, owners

    def least_at_each(self, scores: Array, count: int) -> Mask:
        """Mark the pairs whose score is among the ``count`` least at either end, or ties with the last of those."""
        ends, twice = self.ends.ravel(), np.repeat(scores, 2)
        degrees = np.bincount(ends)
        last = np.cumsum(degrees) - degrees + np.minimum(degrees, count) - 1
        ceilings = twice[np.lexsort([twice, ends])[last]]
        return np.asarray((scores[:, None] <= ceilings[self.ends]).any(axis=1))

    def routes(self, chosen: Mask) -> sparse.csr_array:
        """Give a row for each chosen pair: a unit flow along its path, from its first end to its second."""
        bridges = self._bridges[chosen]
        banks = self._edges[bridges]
        forwards = np.where(self._owners[banks[:, 0]] < self._owners[banks[:, 1]], 1.0, -1.0)
        entries = [(forwards, np.arange(len(bridges)), bridges)]
        for points, homewards in ((banks[:, 0], -forwards), (banks[:, 1], forwards)):
            pairs = np.arange(len(bridges))
            while len(pairs):
                walking = points != self._sources[self._owners[points]]
                pairs, points = pairs[walking], points[walking]
                edges = self._arrivals[points]
                following = self._edges[edges].sum(axis=1) - points
                entries.append((homewards[pairs] * np.sign(following - points), pairs, edges))
                points = following
        flows, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        return sparse.csr_array((flows, (rows, columns)), (len(bridges), len(self._edges)))


def shortest_of_each(ends: Indices, lengths: Array) -> Indices:
    """Give the row of the shortest path between each distinct pair of ends, in the order of the pairs."""
    keys = ends[:, 0] * (ends.max(initial=0) + 1) + ends[:, 1]
    order = np.lexsort([lengths, keys])
    return np.asarray(order[np.diff(keys[order], prepend=-1) > 0])


@compiled
def _bridges(
    starts: Indices,
    heads: Numbers,
    steps: Array,
    numbers: Numbers,
    owners: Numbers,
    distances: Array,
    points: Indices,
) -> Mask:
    """Mark the edge on the shortest way from each cell to each other one. ``points`` are sorted by their cells."""
    chosen, count = np.zeros(len(heads) // 2, np.bool_), np.intp(owners.max()) + 1
    shortest, best = np.full(count, np.inf), np.empty(count, np.uint32)
    met, found = np.empty(count, np.uint32), 0
    for k, point in enumerate(points):
        for arc in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
            other, length = owners[heads[arc]], distances[point] + steps[arc] + distances[heads[arc]]
            if length < shortest[other] and other != owners[point]:
                if shortest[other] == np.inf:
                    met[found], found = other, found + 1
                shortest[other], best[other] = length, numbers[arc]
        if k + 1 == len(points) or owners[points[k + 1]] != owners[point]:
            for other in met[:found]:
                chosen[best[other]], shortest[other] = True, np.inf
            found = 0
    return chosen
