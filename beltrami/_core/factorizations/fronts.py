"""The symbolic part of the multifrontal method: which unknowns are eliminated together, and what they touch."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from beltrami._core.arrays import Indices
from beltrami._core.factorizations.ordering import SMALL, dissection_order
from beltrami._core.machine.compiled import compiled

_UNEVEN = 1.2  # times its share, that a branch may be


class Fronts:
    """Blocks of unknowns, children first. A block's front is its own unknowns and the later ones that they couple.

    ``order`` lists the unknowns as they are eliminated, and ``place`` is its inverse. In that numbering, block b
    begins at ``starts[b]``, and its front is ``rows[row_starts[b] : row_starts[b + 1]]``, ascending.
    """

    def __init__(self, pattern: sparse.sparray) -> None:
        graph = sparse.csr_array(pattern, dtype=bool)
        graph = graph + graph.T + sparse.eye_array(graph.shape[0], dtype=bool)
        order = dissection_order(graph)
        graph = graph[order][:, order]
        postorder, self.starts = _blocks(graph.indptr.astype(np.intp), graph.indices.astype(np.int32))
        self.order = order[postorder]
        self.place = np.argsort(self.order)
        graph = graph[postorder][:, postorder]
        self.widths = np.diff(self.starts)
        self.children: list[list[int]] = [[] for _ in self.widths]
        fronts: list[Indices] = []
        for block, (start, end) in enumerate(zip(self.starts[:-1], self.starts[1:], strict=True)):
            own = graph.indices[graph.indptr[start] : graph.indptr[end]]
            touched = np.concatenate([own, *(fronts[child] for child in self.children[block])])
            later = np.unique(touched[touched >= end])
            fronts.append(np.concatenate([np.arange(start, end), later]))
            if len(later):
                self.children[np.searchsorted(self.starts, later[0], "right") - 1].append(block)
        self.heights = np.array([len(front) for front in fronts])
        self.rows = np.concatenate(fronts)
        self.row_starts = np.append(0, np.cumsum(self.heights))

    def __len__(self) -> int:
        return len(self.widths)

    def __getitem__(self, block: int) -> Indices:
        return self.rows[self.row_starts[block] : self.row_starts[block + 1]]

    def branches(self, count: int) -> tuple[list[Indices], Indices]:
        """Split the blocks into about ``count`` whole subtrees, which touch only the trunk, and that trunk."""
        sizes = np.ones(len(self), np.intp)
        for block, children in enumerate(self.children):
            sizes[block] += sizes[children].sum()
        roots = [len(self) - 1]
        trunk = list(range(len(self) - sizes[-1]))  # of the other components
        while roots and sizes[largest := max(roots, key=sizes.__getitem__)] > _UNEVEN * len(self) / count:
            roots.remove(largest)
            roots += self.children[largest]
            trunk.append(largest)
        return [np.arange(root + 1 - sizes[root], root + 1) for root in roots], np.sort(
            np.array(trunk, np.intp)
        )

    @property
    def multiplications(self) -> float:
        """About how many a Cholesky factorisation takes."""
        return float(np.sum(self.heights.astype(float) ** 3 - (self.heights - self.widths) ** 3.0) / 6)

    @property
    def workspace(self) -> int:
        """About how many numbers the updates take that wait for their parents."""
        return 3 * int(self.heights.max()) ** 2


@compiled
def _blocks(indptr: Indices, indices: NDArray[np.int32]) -> tuple[Indices, Indices]:
    """A postorder of the elimination tree, and its cuts into small subtrees and the chains above them."""
    size = len(indptr) - 1
    parent, ancestor = np.full(size, size), np.full(size, size)
    for i in range(size):
        for j in indices[indptr[i] : indptr[i + 1]]:
            while j < i:
                above, ancestor[j] = ancestor[j], i
                if above == size:
                    parent[j] = i
                j = above
    weight = np.ones(size + 1, np.intp)
    for i in range(size):
        weight[parent[i]] += weight[i]
    free, postorder = np.zeros(size + 1, np.intp), np.zeros(size, np.intp)
    for i in range(size - 1, -1, -1):  # each subtree takes the next free stretch of its parent's range
        free[i] = free[parent[i]]
        free[parent[i]] += weight[i]
        postorder[free[i] + weight[i] - 1] = i
    starts, count = np.zeros(size + 1, np.intp), 1
    for place in range(size):
        i = postorder[place]
        if parent[i] == size or (weight[parent[i]] > SMALL and weight[parent[i]] > weight[i] + 1):
            starts[count] = place + 1
            count += 1
    return postorder, starts[:count]
