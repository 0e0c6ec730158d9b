"""Points together with the law that they were drawn from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import ManifoldT


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Generic[ManifoldT]):
    """Points of a manifold, (n, D). It can stand wherever an array of points can.

    Under noise, ``points`` are what an estimator sees, and exact values still refer to the points before it.
    """

    points: Array
    density: Density[ManifoldT]
    coordinates: Array  # of the true points, as the manifold's calculus wants them
    seed: int | None = None  # where that, the size and the density are all it takes to draw it again
    outliers: Mask | None = None  # the rows that lie anywhere, and whose exact values mean nothing
    faces: Indices | None = None  # of a mesh, (m, 3), anticlockwise from outside
    has_known_density: bool = True  # false for a lattice, whose vertices follow no formula
    conormals: Array | None = (
        None  # (n, D): outward unit vectors at the points on the boundary, and zero at the others
    )

    @property
    def manifold(self) -> ManifoldT:
        return self.density.manifold

    @property
    def boundary(self) -> Mask:
        """The points that lie on the boundary, in a sample that was drawn with ``boundary=True``."""
        return np.zeros(len(self), bool) if self.conormals is None else np.asarray(self.conormals.any(axis=1))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> Sample[ManifoldT]:
        """Select some rows. The faces are left behind."""
        return Sample(
            np.atleast_2d(self.points[rows, :]),
            self.density,
            np.atleast_2d(self.coordinates[rows, :]),
            outliers=None if self.outliers is None else np.atleast_1d(self.outliers[rows]),
            has_known_density=self.has_known_density,
            conormals=None if self.conormals is None else np.atleast_2d(self.conormals[rows, :]),
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        if self.seed is not None:
            density = "" if self.density.is_uniform else f", {str(self.density)!r}"
            return f"{self.manifold}.sample({len(self)}{density}, rng={self.seed})"
        if self.faces is not None:
            return f"Sample({len(self):,} vertices and {len(self.faces):,} faces of {self.manifold})"
        return f"Sample({len(self):,} points of {self.manifold}, density {self.density})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Print the ``repr`` for Hypothesis and IPython, which would otherwise list every field."""
        printer.text(repr(self))
