"""Shortest paths from many sources at once, each starting at a height of its own.

Dijkstra's method is compiled here because SciPy's has no such heights, and keeps to one core.
"""

import numpy as np
from numpy.typing import NDArray

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks
from beltrami.lipschitz.graph import Graph

Numbers = NDArray[np.uint32]  # half the memory traffic, and no test for a negative index


class Paths:
    """Searches in one graph, in which every component must hold a source."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.lists = _adjacency(graph.size, graph.edges, graph.lengths)

    def search(
        self, sources: Indices, heights: Array, through_sources: bool = True
    ) -> tuple[Array, Numbers, Numbers]:
        """Give at each point min_j (height_j + d(·, source_j)), that j, and the last edge of its path.

        Without ``through_sources``, no path enters a source, and so each keeps its own height.
        """
        return _search(*self.lists, sources, heights, through_sources)

    def between_envelopes(self, sources: Indices, values: Array, lipschitz: float) -> Array:
        """The mean of min_j (v_j + L d(·, j)) and max_j (v_j - L d(·, j)), which is L-Lipschitz.

        It extends the values at ``sources`` if they are L-Lipschitz, and otherwise moves them as little as can be.
        """
        slope = lipschitz or 1e-100  # a flat function is the limit
        heights = ((values - values.min()) / slope, (values.max() - values) / slope)
        up, down = map_blocks(lambda k: self.search(sources, heights[k.start])[0], 2, 1)
        return np.asarray((values.min() + values.max() + slope * (up - down)) / 2)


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
    starts: Indices,
    heads: Numbers,
    steps: Array,
    numbers: Numbers,
    sources: Indices,
    heights: Array,
    through_sources: bool,
) -> tuple[Array, Numbers, Numbers]:
    owners, is_open = np.zeros(len(starts) - 1, np.uint32), np.ones(len(starts) - 1, np.bool_)
    reach, arrivals = np.full(len(starts) - 1, np.inf), np.zeros(len(starts) - 1, np.uint32)
    keys, points = np.empty(len(heads) + len(sources) + 2), np.empty(len(heads) + len(sources) + 2, np.uint32)
    size = 0
    for k in np.argsort(heights):  # a sorted list is a heap
        size += 1
        keys[size], points[size], reach[sources[k]] = heights[k], sources[k], heights[k]
        owners[sources[k]], is_open[sources[k]] = k, through_sources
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
            if further < reach[heads[arc]] and is_open[heads[arc]]:
                reach[heads[arc]], arrivals[heads[arc]] = further, numbers[arc]
                owners[heads[arc]] = owners[point]
                size += 1
                hole = size
                while hole > 1 and further < keys[hole >> 1]:
                    keys[hole], points[hole], hole = keys[hole >> 1], points[hole >> 1], hole >> 1
                keys[hole], points[hole] = further, heads[arc]
    return reach, owners, arrivals
