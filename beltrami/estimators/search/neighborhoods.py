"""The answer to a neighbour search."""

from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.compiled import compiled


@dataclass(frozen=True)
class Neighborhoods:
    """Lists of different lengths, in no order: that of centre i is ``members[starts[i]:starts[i + 1]]``."""

    starts: Indices
    members: Indices

    @property
    def sizes(self) -> Indices:
        return np.diff(self.starts)

    @property
    def owners(self) -> Indices:
        """The centre that each member belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), self.sizes)

    def keep(self, chosen: Mask) -> "Neighborhoods":
        return Neighborhoods(np.concatenate([[0], np.cumsum(chosen)])[self.starts], self.members[chosen])

    def padded(self) -> tuple[Indices, Mask]:
        """The members as a table with a row for each centre, and which of its entries are not padding."""
        places = self.starts[:-1, None] + np.arange(self.sizes.max())
        real = places < self.starts[1:, None]
        return self.members[np.where(real, places, self.starts[:-1, None])], real


@compiled
def gather_offsets(points: Array, centres: Array, starts: Indices, members: Indices) -> Array:
    offsets = np.empty((len(members), points.shape[1]))
    for i in range(len(centres)):
        for j in range(starts[i], starts[i + 1]):
            for axis in range(points.shape[1]):
                offsets[j, axis] = points[members[j], axis] - centres[i, axis]
    return offsets
