"""How wide a local fit is, and the cells that a wide one takes in place of points."""

import math
from dataclasses import dataclass, replace

from beltrami.estimators.local.fitter import Fitter, terms
from beltrami.estimators.search.cells import Partitions

_CELLS = 13  # for each coefficient. Fewer would be too large for their centroids to lie on the surface
_FILL = 0.65  # the mean number of points in a cell, over the most that it may hold


@dataclass(frozen=True, eq=False)
class Width:
    """The fit that a part of the cloud tries first, and the misfit that is noise for it."""

    fitter: Fitter
    neighbors: int  # the number of points that it covers, which its cells may hold between them
    noise: float = 0.0
    reach: float = 0.0  # of a typical fit

    @classmethod
    def of(cls, fitter: Fitter, neighbors: int, partitions: Partitions) -> "Width":
        """Let a fit cover about so many points. A wide one with an intercept takes cells of them."""
        enough = _CELLS * terms(fitter.dim, fitter.degree)
        if not fitter.intercept or fitter.coordinates is not None or neighbors < 2 * enough:
            return cls(replace(fitter, neighbors=neighbors, cells=None), neighbors)
        cells = partitions.cells(round(neighbors / enough / _FILL))
        return cls(replace(fitter, neighbors=round(neighbors / cells.masses.mean()), cells=cells), neighbors)

    @property
    def is_for_noise(self) -> bool:
        return self.fitter.intercept and self.noise > 0

    def noise_for(self, other: Fitter) -> float:
        """Give the misfit that is noise for another fit. That of a centroid falls as the root of its mass."""
        masses = [len(each.tree) / len(each.sources) for each in (self.fitter, other)]
        return self.noise * math.sqrt(masses[0] / masses[1])
