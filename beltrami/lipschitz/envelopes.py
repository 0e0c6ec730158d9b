"""Lipschitz envelopes of scalar values on a graph (McShane and Whitney)."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from beltrami._core.arrays import Array, Indices
from beltrami.lipschitz.graph import Graph


def between_envelopes(graph: Graph, sources: Indices, values: Array, lipschitz: float) -> Array:
    """The mean of min_j (v_j + L d(·, j)) and max_j (v_j - L d(·, j)), which is L-Lipschitz.

    It extends the values at ``sources`` if they are L-Lipschitz, and otherwise moves them as little as can
    be. Each envelope is a shortest-path problem from one extra point, joined to every source.
    """
    inner = graph.matrix(lipschitz * graph.lengths)
    starts = np.append(inner.indptr, inner.nnz + len(sources)).astype(np.int32)
    heads = np.concatenate([inner.indices, sources]).astype(np.int32)

    def envelope(heights: Array) -> Array:
        base = heights.min()
        matrix = sparse.csr_array(
            (np.concatenate([inner.data, heights - base]), heads, starts), (graph.size + 1,) * 2
        )
        return np.asarray(base + csgraph.dijkstra(matrix, directed=False, indices=graph.size)[:-1])

    return (envelope(values) - envelope(-values)) / 2
