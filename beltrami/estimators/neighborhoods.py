"""Who is near whom, and what that says about a cloud's dimension and spacing."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError

_PROBES = 400
_TIE = (
    1 + 1e-7
)  # distances this close are equal but for rounding, even in a cloud that lies far from the origin


@dataclass(frozen=True)
class Neighborhoods:
    """Lists of different lengths: that of centre i is ``members[starts[i]:starts[i + 1]]``."""

    starts: Indices
    members: Indices

    @classmethod
    def of_sizes(cls, sizes: Indices, members: Indices) -> "Neighborhoods":
        return cls(np.concatenate([[0], np.cumsum(sizes)]), members)

    @property
    def sizes(self) -> Indices:
        return np.diff(self.starts)

    @property
    def owners(self) -> Indices:
        """The centre that each member belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), self.sizes)

    def keep(self, chosen: Mask) -> "Neighborhoods":
        return Neighborhoods(np.concatenate([[0], np.cumsum(chosen)])[self.starts], self.members[chosen])


def search_tree(points: Array) -> KDTree:
    return KDTree(points, leafsize=24, balanced_tree=False, compact_nodes=False)


def within(tree: KDTree, centres: Array, radius: float | Array) -> Neighborhoods:
    lists = tree.query_ball_point(centres, radius)
    sizes = np.fromiter(map(len, lists), np.intp, len(lists))
    return Neighborhoods.of_sizes(
        sizes, np.fromiter(itertools.chain.from_iterable(lists), np.intp, sizes.sum())
    )


def nearest(tree: KDTree, centres: Array, count: int) -> Neighborhoods:
    """The ``count`` nearest points and all that tie with the last, so that row order cannot matter on a grid."""
    distances, members = tree.query(centres, count + 1)
    radii = distances[:, -2] * _TIE
    tied = distances[:, -1] <= radii
    sizes = np.full(len(centres), count)
    if not tied.any():
        return Neighborhoods.of_sizes(sizes, members[:, :-1].ravel())
    balls = within(tree, centres[tied], radii[tied])
    sizes[tied] = balls.sizes
    merged, from_ball = np.empty(sizes.sum(), np.intp), np.repeat(tied, sizes)
    merged[from_ball], merged[~from_ball] = balls.members, members[~tied, :-1].ravel()
    return Neighborhoods.of_sizes(sizes, merged)


@dataclass(frozen=True)
class LocalShape:
    """What a few hundred neighbourhoods say about a cloud. Duplicates count once."""

    dim: int
    size: int  # distinct points
    spacing: float  # the radius of a typical ball that holds one point


def local_shape(tree: KDTree, dim: int | None = None) -> LocalShape:
    """The dimension is where the typical local singular value first drops sharply; no drop means D."""
    points = tree.data
    count = min(int(np.clip(len(points) // 12, 12, max(32, min(8 * tree.m, 120)))), len(points))
    # Evenly spaced ranks of the distance from the centroid pick the same points after any motion or shuffle.
    from_centroid = points - points.mean(axis=0)
    ranked = np.argsort(np.vecdot(from_centroid, from_centroid))
    probes = points[ranked[np.linspace(0, len(points) - 1, min(_PROBES, len(points))).astype(int)]]
    distances, members = tree.query(probes, max(count, 2))
    if np.mean(distances[:, 1] == 0) > 0.02:
        distinct = np.unique(points, axis=0)
        if len(distinct) == 1:
            raise InputError(f"all {len(points)} points coincide")
        if len(distinct) < len(points):
            return local_shape(search_tree(distinct), dim)
    if dim is None:
        patches = points[members] - points[members].mean(axis=1, keepdims=True)
        singular = np.linalg.svd(patches[distances[:, -1] > 0], compute_uv=False)
        profile = np.median(singular / singular[:, :1], axis=0)
        dim = 1 + int(np.argmax(np.append(profile[1:] < 0.45 * profile[:-1], True)))
    return LocalShape(dim, len(points), float(np.median(distances[:, -1])) / (count - 1) ** (1 / dim))
