"""The creases and the boundary of a triangle mesh, and the distance to them."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices

_PIECES = 1000  # into which an edge as long as the shape is cut for the search
_MOST_PIECES = 1_000_000


class Segments:
    """Straight segments, (m, 2, 3), to the nearest of which a distance is found."""

    def __init__(self, ends: Array, extent: float) -> None:
        self._starts = ends[:, 0]
        self._steps = ends[:, 1] - ends[:, 0]
        lengths = np.linalg.norm(self._steps, axis=1)
        self._piece = max(extent / _PIECES, lengths.sum() / _MOST_PIECES)
        counts = np.ceil(lengths / self._piece).astype(np.intp)
        self._owners = np.repeat(np.arange(len(ends)), counts)
        numbers = np.arange(counts.sum()) - (counts.cumsum() - counts)[self._owners]
        along = (numbers + 0.5) / counts[self._owners]
        self._middles = KDTree(self._starts[self._owners] + along[:, None] * self._steps[self._owners])

    def distance(self, points: Array, reach: float = math.inf) -> Array:
        """Give the distance to the segment that has the nearest piece, which is too long by half a piece at most.

        A distance beyond the ``reach`` may be given as infinite, which saves most of the search.
        """
        gaps, pieces = self._middles.query(points, distance_upper_bound=reach + self._piece)
        is_near = np.isfinite(gaps)
        nearest = self._owners[pieces[is_near]]
        offsets = points[is_near] - self._starts[nearest]
        steps = self._steps[nearest]
        along = np.clip(np.vecdot(offsets, steps) / np.vecdot(steps, steps), 0, 1)
        gaps[is_near] = np.linalg.norm(offsets - along[:, None] * steps, axis=1)
        return np.asarray(gaps)


class Edges(NamedTuple):
    """What the joints between a mesh's triangles show."""

    creases: Segments
    boundary: Segments
    is_wound_consistently: bool  # any two neighbours run through their common edge in opposite directions

    @classmethod
    def of(cls, vertices: Array, faces: Indices, normals: Array, crease_angle: float) -> Self:
        """Find the edges at which the surface turns by over so many degrees or branches, and those at which it ends."""
        from trimesh import geometry, grouping  # slow to import

        edges, owners = geometry.faces_to_edges(faces, return_index=True)
        unique, numbers = grouping.unique_rows(np.sort(edges, axis=1))
        counts = np.bincount(numbers)
        order = np.argsort(numbers, kind="stable")
        one, other = order[counts[numbers[order]] == 2].reshape(-1, 2).T
        is_opposite = edges[one, 0] == edges[other, 1]
        cosines = np.where(is_opposite, 1, -1) * np.vecdot(normals[owners[one]], normals[owners[other]])
        creases = np.append(one[cosines < math.cos(math.radians(crease_angle))], unique[counts > 2])
        extent = float(np.ptp(vertices, axis=0).max())
        return cls(
            Segments(vertices[edges[creases]], extent),
            Segments(vertices[edges[unique[counts == 1]]], extent),
            bool(is_opposite.all()),
        )
