"""A cloud's dimension and spacing, from a few hundred neighbourhoods."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami._core.threads import serial_blas
from beltrami.estimators.probes import Waves, probe_rows
from beltrami.estimators.search.tree import Tree

PROBES = 256
_GAP = 0.45  # a singular value this far below the one before it belongs to the normal space
MAX_NEIGHBORS = 4096  # that an automatic choice goes to


@dataclass(frozen=True, eq=False)
class Shape:
    """Duplicates count once."""

    dim: int
    size: int  # distinct points
    spacing: float  # the radius of a typical ball that holds one point
    neighbors: int  # how many it takes for the manifold to stand out from the noise
    probes: Indices

    @property
    def radius(self) -> float:
        """Of the flat ball that has the manifold's volume."""
        return float(self.spacing * self.size ** (1 / self.dim))

    @classmethod
    def of(cls, tree: Tree, dim: int | None = None) -> "Shape":
        """The dimension is where the typical local singular value first drops sharply.

        Noise fills the smallest neighbourhoods in every direction, so they grow until there is a drop. If there
        never is, the cloud is a solid in the subspace that it spans.
        """
        width, rows = tree.points.shape[1], probe_rows(tree.points, PROBES)
        dim = None if dim is None else checks.integer(dim, "dim", at_most=width)
        probes = tree.points[rows]
        near = tree.nearest(probes, 2)
        same = (tree.points[near.members] == probes[near.owners]).all(axis=1)
        if np.mean(np.bincount(near.owners, same) > 1) > 0.02 or len(tree) == 1:
            tree = Tree(np.unique(tree.points + 0.0, axis=0))
            if len(tree) == 1:
                raise InputError("all the points coincide")
        spans = np.linalg.svd(probes - probes.mean(axis=0), compute_uv=False)
        rank = max(1, int(np.count_nonzero(spans > 1e-5 * spans[0])))
        count = min(int(np.clip(len(tree) // 12, 12, 32)), len(tree))
        solid = None
        while True:
            profile, reach = _profile(tree, probes[:: 1 + count // 150], count)
            drops = np.append(profile[1:] < _GAP * profile[:-1], True)
            found = 1 + int(np.argmax(drops))
            shape = cls(dim or found, len(tree), reach / (count - 1) ** (1 / (dim or found)), count, rows)
            solid = solid or shape
            # The drop to nothing at the end of a small neighbourhood's profile is no sign of a manifold.
            if (
                dim == rank
                or found < min(rank, count - 1)
                or (drops[min(dim or rank, len(drops)) - 1] and dim)
            ):
                return shape
            if 3 * count > min(len(tree) // 6, MAX_NEIGHBORS):
                return solid
            count *= 3


def _profile(tree: Tree, probes: Array, count: int) -> tuple[Array, float]:
    """The median singular values of the neighbourhoods, over the first, and their median radius."""
    members, real = tree.nearest(probes, count).padded()
    offsets = (tree.points[members] - probes[:, None]) * real[..., None]
    reach = np.sqrt(np.einsum("nki,nki->nk", offsets, offsets).max(axis=1))
    offsets -= offsets.sum(axis=1, keepdims=True) / real.sum(axis=1)[:, None, None] * real[..., None]
    with serial_blas():
        singular = np.linalg.svd(offsets, compute_uv=False)
    return np.median(singular / singular[:, :1], axis=0), float(np.median(reach))


def trial_functions(points: Array, probes: Indices, dim: int, values: ArrayLike | None) -> Array:
    """What an estimator is tried on, as columns: the user's values, or else waves."""
    if values is None:
        return Waves.across(points[probes], dim)(points)
    return checks.as_values(values, len(points)).reshape(len(points), -1)
