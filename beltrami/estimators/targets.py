"""The points that an estimate is asked for: the meaning of ``at=``."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask, T
from beltrami._core.errors import InputError
from beltrami.estimators.search.tree import Tree


@dataclass(frozen=True)
class Targets:
    """``rows`` are the points' row numbers in the cloud, or None for new points. ``values`` is (k, m)."""

    points: Array
    rows: Indices | None
    values: Array | None
    everywhere: bool = False  # the rows are all the samples, in order

    @classmethod
    def samples(cls, points: Array, values: Array | None = None) -> "Targets":
        return cls(points, np.arange(len(points)), values, everywhere=True)

    @classmethod
    def resolve(
        cls, points: Array, values: Array, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> "Targets":
        """``at`` is None for every sample, row numbers or a mask for some, or a (k, D) array of new points."""
        at = checks.plain(at, "at")
        if at is None or np.ndim(at) < 2:
            if at_values is not None:
                raise InputError("at_values goes with new points, an (m, D) array; samples have their values")
            if at is None:
                return cls.samples(points, values)
            rows = checks.as_rows(at, len(points), "at")
            return cls(points[rows], rows, values[rows])
        new = checks.as_points(at, "points in at", width=points.shape[1])
        if at_values is None:
            return cls(new, None, None)
        known = checks.as_values(at_values, len(new), "at_values").reshape(len(new), -1)
        if known.shape[1] != values.shape[1]:
            raise InputError(f"values has {values.shape[1]} columns but at_values has {known.shape[1]}")
        return cls(new, None, known)

    def take(self, data: T) -> T:
        """The targets' rows of an array over the samples."""
        return data if self.everywhere else cast(T, data[self.rows])

    def nearest_rows(self, tree: Tree) -> Indices:
        """Give the targets' own rows, or for new points those of the nearest samples."""
        return tree.nearest_rows(self.points) if self.rows is None else self.rows

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Indices | Mask) -> "Targets":
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Targets(
            self.points.take(places, axis=0),
            None if self.rows is None else self.rows.take(places),
            None if self.values is None else self.values.take(places, axis=0),
        )
