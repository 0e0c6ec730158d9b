"""The order in which a sparse factorisation eliminates its unknowns."""

import numpy as np
import pymetis
from scipy import sparse

from beltrami._core.arrays import Indices

_SMALL = 64  # unknowns that are not worth ordering


def dissection_order(graph: sparse.csr_array) -> Indices:
    """Nested dissection of a symmetric pattern, with the rows that touch nearly everything left to the end."""
    size = graph.shape[0]
    dense = np.diff(graph.indptr) > max(size // 2, _SMALL)
    kept = np.flatnonzero(~dense)
    links = graph[kept][:, kept]
    links.setdiag(0)
    links.eliminate_zeros()
    if len(kept) > _SMALL and links.nnz:
        kept = kept[
            np.asarray(pymetis.nested_dissection(pymetis.CSRAdjacency(links.indptr, links.indices))[0])
        ]
    return np.concatenate([kept, np.flatnonzero(dense)])
