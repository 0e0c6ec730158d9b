"""Groups of points whose normals have been turned to agree, and how votes merge them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled, inlined

_MAJORITY = 0.3  # the net vote over all that were cast; below it, about a third of them were against


@dataclass(frozen=True)
class Groups:
    """Within a group, the normals times ``signs`` agree. A group is named by one of its points."""

    labels: Indices
    signs: Array
    unsure: Mask

    @classmethod
    def linked(cls, size: int, tails: Indices, heads: Indices, votes: Array) -> "Groups":
        """Join the ends of each link in turn. A negative vote opposes them, and zero leaves them apart."""
        return cls(*_join(size, tails, heads, votes), unsure=np.zeros(size, bool))

    @property
    def sizes(self) -> Indices:
        """The size of each point's group."""
        return np.bincount(self.labels)[self.labels]

    def merged(self, tails: Indices, heads: Indices, votes: Array) -> "Groups":
        """Merge all groups that links join, by the sum of the votes between them and not by any one.

        A vote is positive if the two normals agree before ``signs`` turn them.
        """
        groups = self
        while (between := (groups.labels[tails] != groups.labels[heads]) & (votes != 0)).any():
            tails = tails[between]
            heads = heads[between]
            votes = votes[between]
            groups = groups._with_partners(tails, heads, votes)
        return groups

    def _with_partners(self, tails: Indices, heads: Indices, votes: Array) -> "Groups":
        """Join each group to the one with the greatest net vote: a round of Borůvka's algorithm."""
        size = len(self.labels)
        turned = votes * self.signs[tails] * self.signs[heads]
        # The real part sums to the net vote, and the imaginary part to all that were cast.
        ends = (self.labels[tails], self.labels[heads])
        one_way = sparse.csr_array((turned + 1j * np.abs(turned), ends), (size, size))
        tally = (one_way + one_way.T).tocoo()
        ranked = np.argsort(-np.abs(tally.data.real), kind="stable")
        best = ranked[np.sort(np.unique(tally.row[ranked], return_index=True)[1])]
        own = tally.row[best].astype(np.intp)
        partner = tally.col[best].astype(np.intp)
        net = tally.data.real[best]
        labels, signs = _join(size, own, partner, np.where(net < 0, -1.0, 1.0))
        sizes = np.bincount(self.labels)
        smaller = np.where(sizes[own] <= sizes[partner], own, partner)
        disputed = np.isin(self.labels, smaller[np.abs(net) < _MAJORITY * tally.data.imag[best]])
        return Groups(labels[self.labels], self.signs * signs[self.labels], self.unsure | disputed)


@compiled
def _join(size: int, tails: Indices, heads: Indices, votes: Array) -> tuple[Indices, Array]:
    """Union-find, in which each point also has a sign relative to its parent."""
    parents = np.arange(size)
    signs = np.ones(size)
    for link in range(len(votes)):
        if votes[link] != 0:
            tail, tail_sign = _root(parents, signs, tails[link])
            head, head_sign = _root(parents, signs, heads[link])
            if tail != head:
                parents[max(tail, head)] = min(tail, head)
                signs[max(tail, head)] = tail_sign * head_sign * np.sign(votes[link])
    for point in range(size):  # a parent comes before its children, and so already points to its root
        signs[point] *= signs[parents[point]]
        parents[point] = parents[parents[point]]
    return parents, signs


@inlined
def _root(parents: Indices, signs: Array, point: int) -> tuple[int, float]:
    """Find the root and the sign relative to it, and halve the path on the way."""
    sign = 1.0
    while parents[point] != point:
        signs[point] *= signs[parents[point]]
        parents[point] = parents[parents[point]]
        sign *= signs[point]
        point = parents[point]
    return point, sign
