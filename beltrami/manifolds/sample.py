"""Points together with the law that they were drawn from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from beltrami._core.arrays import Array

if TYPE_CHECKING:
    from beltrami.manifolds.density import Density
    from beltrami.manifolds.manifold import Manifold


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Points of a manifold, (n, D). It can stand wherever an array of points can."""

    points: Array
    density: Density

    @property
    def manifold(self) -> Manifold:
        return self.density.manifold

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> Sample:
        return Sample(np.atleast_2d(self.points[rows, :]), self.density)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Sample({len(self):,} points of {self.manifold}, density {self.density})"
