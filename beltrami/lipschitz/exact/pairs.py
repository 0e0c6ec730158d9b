"""Pairs of labelled points, joined by paths in the graph.

Scalar values at the labels extend to an L-Lipschitz function if and only if no path between two of them is steeper
than L (McShane). Few paths ever come near that slope, so the certified solver collects them as it meets them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.threads import map_blocks
from beltrami.lipschitz.exact.shortest_paths import Paths
from beltrami.lipschitz.exact.voronoi import Voronoi, shortest_of_each
from beltrami.lipschitz.graph import Graph

_AT_A_TIME = 6  # pairs that one search may add at each label


@dataclass(frozen=True, eq=False)
class Pairs:
    """Some pairs of labels, each with the shortest path that has been found between them."""

    paths: Paths
    labelled: Indices
    ends: Indices  # (P, 2): places in ``labelled``, sorted as a graph's edges are
    routes: sparse.csr_array  # (P, E): a unit flow along the path, from the first end to the second

    @classmethod
    def nearest(cls, paths: Paths, labelled: Indices) -> "Pairs":
        """Join each label to its nearest ones, and add a minimum spanning forest to keep components whole."""
        cells = Voronoi(paths, labelled)
        chosen = cells.least_at_each(cells.lengths, _AT_A_TIME)
        by_length = np.argsort(cells.lengths)
        ranks = np.arange(1.0, len(by_length) + 1)  # SciPy would take a length of 0 for no edge
        links = sparse.coo_array((ranks, cells.ends[by_length].T.astype(np.int32)), (len(labelled),) * 2)
        chosen[by_length[csgraph.minimum_spanning_tree(links).data.astype(np.intp) - 1]] = True
        return cls(paths, labelled, cells.ends[chosen], cells.routes(chosen))

    @cached_property
    def graph(self) -> Graph:
        """The graph on the labels that has these pairs for its edges."""
        lengths = abs(self.routes) @ self.paths.graph.lengths
        return Graph(len(self.labelled), self.ends, lengths, np.ones(self.ends.shape, bool))

    def with_steeper(self, values: Array, lipschitz: float) -> "Pairs":
        """Add paths along which the values are steeper than ``lipschitz``. If there are any, some are found.

        A search starts at every label j from the height v_j / L, and so reaches a label below its own height only
        along such a path. That finds the steep ways up to each label, and a search with -v finds the ways down.
        """

        def search(which: slice) -> tuple[Indices, sparse.csr_array]:
            signed = -values if which.start else values
            cells = Voronoi(self.paths, self.labelled, (signed - signed.min()) / lipschitz, self.labelled)
            rises = np.abs(values[cells.ends[:, 0]] - values[cells.ends[:, 1]])
            steep = rises > lipschitz * cells.lengths
            flatness = np.divide(cells.lengths, rises, out=np.full(len(rises), np.inf), where=steep)
            chosen = steep & cells.least_at_each(flatness, _AT_A_TIME)
            return cells.ends[chosen], cells.routes(chosen)

        found = [(self.ends, self.routes), *map_blocks(search, 2, 1)]
        ends = np.vstack([ends for ends, _ in found])
        routes = sparse.vstack([routes for _, routes in found], "csr")
        kept = shortest_of_each(ends, abs(routes) @ self.paths.graph.lengths)
        return Pairs(self.paths, self.labelled, ends[kept], routes[kept])

    def extend(self, values: Array) -> Array:
        """Give the function midway between the least and the greatest extension with the values' own constant."""
        sites, f = self.paths.graph.sites, values[:, 0]
        at_sites = np.empty(len(sites))
        at_sites[sites] = self.paths.between_envelopes(self.labelled, f, self.graph.lipschitz(f))
        at_sites[sites[self.labelled]] = f  # as they are, to the last digit
        return at_sites[sites, None]
