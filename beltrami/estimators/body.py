"""The rows of a cloud that an estimator works on: all that its shape finds to lie on the manifold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.shape import Shape, trial_functions


@dataclass(frozen=True)
class Body:
    """``tree`` holds the rows that are kept, in order. Unlike the shape's own, it keeps their duplicates."""

    tree: Tree
    shape: Shape
    whole: Tree  # of all the rows
    strays: Mask  # outliers, placeholders and any part of another dimension

    @classmethod
    def of(cls, points: Array, dim: int | None, mesh: Mesh | None = None) -> "Body":
        whole = Tree(points)
        shape = Shape.of(whole, dim, mesh)
        strays = shape.left_out | shape.other_dimension
        return cls(Tree(points[~strays]) if strays.any() else whole, shape, whole, strays)

    @property
    def probes(self) -> Indices:
        """The shape's probes, as rows of the tree."""
        return np.asarray(np.cumsum(~self.strays)[self.shape.probes] - 1)

    def trial_functions(self, values: ArrayLike | None) -> Array:
        """Give the user's values, or else waves, at the tree's points."""
        if values is not None:
            values = checks.as_values(values, len(self.strays))[~self.strays]
        return trial_functions(self.tree.points, self.probes, self.shape.dim, values)

    def report(self, consequence: str) -> None:
        """Warn if there are strays."""
        kinds = {
            "outliers": self.shape.outliers,
            "piled up, as placeholders are": self.shape.placeholders,
            f"in a part of another dimension than {self.shape.dim}": self.shape.other_dimension,
        }
        found = [
            f"{marked.sum():,} of {len(marked):,} points are {kind} ({checks.name_rows(marked)})"
            for kind, marked in kinds.items()
            if marked.any()
        ]
        if found:
            warn(f"{', and '.join(found)}. {consequence}")
