"""The answer to a neighbour search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled


@dataclass(frozen=True)
class Neighborhoods:
    """Lists of different lengths, in no order: that of centre i is ``members[starts[i]:starts[i + 1]]``."""

    starts: Indices
    members: Indices

    @classmethod
    def joined(cls, parts: Sequence["Neighborhoods"]) -> "Neighborhoods":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.append(0, np.cumsum(sizes)), np.concatenate([part.members for part in parts]))

    @property
    def sizes(self) -> Indices:
        return np.diff(self.starts)

    @property
    def owners(self) -> Indices:
        """The centre that each member belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), self.sizes)

    @property
    def most(self) -> int:
        """The size of the largest."""
        return int(self.sizes.max(initial=0))

    def offsets(self, points: Array, centres: Array) -> Array:
        """Give the vector from its centre to each member."""
        offsets = np.empty((len(self.members), points.shape[1]))
        _subtract(points, np.ascontiguousarray(centres), self.starts, self.members, offsets)
        return offsets

    def keep(self, chosen: Mask) -> "Neighborhoods":
        return Neighborhoods(np.concatenate([[0], np.cumsum(chosen)])[self.starts], self.members[chosen])

    def take(self, rows: Indices) -> "Neighborhoods":
        """Give the lists of these centres, in their order."""
        starts = np.append(0, np.cumsum(self.sizes[rows]))
        places = np.repeat(self.starts[rows] - starts[:-1], self.sizes[rows])
        places += np.arange(len(places))
        return Neighborhoods(starts, self.members[places])

    def padded(self) -> tuple[Indices, Mask]:
        """The members as a table with a row for each centre, and which of its entries are not padding."""
        places = self.starts[:-1, None] + np.arange(self.sizes.max())
        real = places < self.starts[1:, None]
        return self.members[np.where(real, places, self.starts[:-1, None])], real


@compiled
def _subtract(points: Array, centres: Array, starts: Indices, members: Indices, offsets: Array) -> None:
    for i in range(len(centres)):
        for j in range(starts[i], starts[i + 1]):
            for axis in range(points.shape[1]):
                offsets[j, axis] = points[members[j], axis] - centres[i, axis]
