"""What a mesh's faces add to its vertices: which of them are neighbours, and which way the surface faces."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError
from beltrami._core.machine.compiled import compiled
from beltrami.estimators.flaws.repeats import originals
from beltrami.estimators.orientation.signs import Groups
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree

_SAME_SIDE = 0.3  # the cosine of 73°, beyond which a neighbour is no graph over the centre's plane
_SLACK = np.radians(5)  # by which a fitted normal may differ even from coplanar faces


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in R³. Rows that repeat a position, as those of an STL file do, are one *vertex*."""

    points: Array
    vertices: Indices  # each row's vertex, which is named by its first row
    faces: Indices  # of vertices, wound alike within each connected piece

    @classmethod
    def of(cls, points: Array, faces: ArrayLike) -> "Mesh | None":
        """Give the mesh, or None if most of the points have no face, as with the skin of a solid."""
        given = np.asarray(checks.plain(faces, "faces"))
        if given.ndim != 2 or given.shape[1] != 3 or points.shape[1] != 3:
            raise InputError(
                f"faces must be triangles, (F, 3), of points in three dimensions; got faces of shape {given.shape} "
                f"and points of shape {points.shape}"
            )
        if given.dtype.kind not in "iu" or given.min(initial=0) < 0 or given.max(initial=0) >= len(points):
            raise InputError(f"faces must hold integer row numbers from 0 to {len(points) - 1}")
        vertices = originals(points)
        welded = vertices[given]
        mesh = cls(points, vertices, _wound_alike(welded[(welded != np.roll(welded, 1, axis=1)).all(axis=1)]))
        return mesh if mesh.covered.mean() >= 0.5 else None

    def among(self, kept: Mask) -> "Mesh":
        """Give the mesh on these rows."""
        if kept.all():
            return self
        places = np.cumsum(kept) - 1
        return Mesh(
            self.points[kept], places[self.vertices[kept]], places[self.faces[kept[self.faces].all(axis=1)]]
        )

    @cached_property
    def edges(self) -> sparse.csr_array:
        """The adjacency matrix of the vertices."""
        ends = (self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel())
        one_way = sparse.csr_array((np.ones(self.faces.size, bool), ends), (len(self.points),) * 2)
        return one_way + one_way.T

    @cached_property
    def pieces(self) -> Indices:
        """A label for each row's connected piece."""
        return np.asarray(
            sparse.csgraph.connected_components(self.edges)[1][self.vertices[self.anchors]], np.intp
        )

    @cached_property
    def normals(self) -> Array:
        """Each row's mean of its faces' normals, weighted by their angles there. It is NaN at a row with no face."""
        corners = self.points[self.faces]
        ahead = _unit(np.roll(corners, -1, axis=1) - corners)
        angles = np.arccos(np.clip(-np.vecdot(ahead, np.roll(ahead, 1, axis=1)), -1, 1))
        totals = np.zeros_like(self.points)
        np.add.at(totals, self.faces, angles[..., None] * np.nan_to_num(self._face_normals)[:, None])
        return _unit(totals)[self.vertices]

    @cached_property
    def covered(self) -> Mask:
        """The rows that have a face."""
        return np.asarray(np.isfinite(self.normals[:, 0]))

    @cached_property
    def anchors(self) -> Indices:
        """Each row that has a face, and for any other the nearest that has."""
        anchors = np.arange(len(self.points))
        if not self.covered.all():
            nearest = Tree(self.points[self.covered]).nearest_rows(self.points[~self.covered])
            anchors[~self.covered] = anchors[self.covered][nearest]
        return anchors

    def contradicts(self, rows: Indices, frames: Array) -> Mask:
        """Mark the tangent planes that lean from the mean of the faces by over half as much as any face does."""
        sines = np.linalg.norm(np.einsum("nai,ni->na", frames, self.normals[rows]), axis=1)
        return np.asarray(sines > np.sin(self._spread[rows] / 2 + _SLACK))

    def joined(self, rows: Indices, near: Neighborhoods) -> Mask:
        """Mark the members that face as their centre does, and that edges among such members join to it."""
        with np.errstate(invalid="ignore"):
            facing = np.vecdot(self.normals[near.members], self.normals[rows[near.owners]]) > _SAME_SIDE
        members = np.where(facing, self.vertices[near.members], -1)
        reached = _flooded(self.vertices[rows], near.starts, members, *self._adjacent)
        return reached | ~self.covered[rows[near.owners]]

    def curvature(self, rows: Indices) -> tuple[Array, Array]:
        """Give tangent frames, (n, 2, 3), and shape operators in them, (n, 2, 2), from the faces alone.

        The operator S is the least-squares solution of S Δx = Δn over the edges at a vertex, each of unit length.
        """
        normals = self.normals[rows]
        frames = np.linalg.qr(normals[..., None], mode="complete").Q[..., 1:].mT
        owners, ends = self.edges[self.vertices[rows]].nonzero()
        steps = self.points[ends] - self.points[rows[owners]]
        turns = np.nan_to_num(self.normals[ends] - normals[owners])
        both = (
            frames[owners] @ np.stack([steps, turns], axis=2) / np.linalg.norm(steps, axis=1)[:, None, None]
        )
        sums = np.zeros((2, len(rows), 2, 2))
        for side in range(2):
            np.add.at(sums[side], owners, both[:, :, 0, None] * both[:, None, :, side])
        shapes = np.linalg.pinv(sums[0]) @ sums[1]
        return frames, (shapes + shapes.mT) / 2

    @cached_property
    def _adjacent(self) -> tuple[Indices, Indices]:
        """Where each vertex's list of neighbours starts, and those lists."""
        return self.edges.indptr.astype(np.intp), self.edges.indices.astype(np.intp)

    @cached_property
    def _face_normals(self) -> Array:
        first, second, third = np.moveaxis(self.points[self.faces], 1, 0)
        return _unit(np.asarray(np.cross(_unit(second - first), _unit(third - first)), float))

    @cached_property
    def _spread(self) -> Array:
        """The largest angle between each row's normal and that of one of its faces."""
        least = np.ones(len(self.points))
        np.fmin.at(least, self.faces, np.vecdot(self.normals[self.faces], self._face_normals[:, None]))
        return np.asarray(np.arccos(np.maximum(least, -1))[self.vertices])


def _unit(vectors: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _wound_alike(faces: Indices) -> Indices:
    """Turn faces over until any two run along their common edge in opposite senses. In a piece, most stay."""
    tails = faces.ravel()
    heads = np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(tails, heads) * (faces.max(initial=0) + 1) + np.maximum(tails, heads)
    order = np.argsort(keys)
    _, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[firsts[counts == 2]], order[firsts[counts == 2] + 1]
    groups = Groups.linked(len(faces), one // 3, other // 3, np.where(tails[one] == heads[other], 1.0, -1.0))
    majority = np.where(np.bincount(groups.labels, groups.signs) < 0, -1, 1)[groups.labels]
    return np.where((groups.signs == majority)[:, None], faces, faces[:, ::-1])


@compiled
def _flooded(seeds: Indices, starts: Indices, members: Indices, firsts: Indices, ends: Indices) -> Mask:
    """Mark the members that a path of members leads to from their seed. A member of -1 is none."""
    joined = np.zeros(len(members), np.bool_)
    # 1 for a member, and 2 once it is reached. The last entry takes the members of -1.
    state = np.zeros(len(firsts), np.int8)
    stack = np.empty(len(firsts), np.intp)
    for i in range(len(seeds)):
        for j in range(starts[i], starts[i + 1]):
            state[members[j]] = 1
        state[seeds[i]] = 2
        stack[0] = seeds[i]
        top = 1
        while top:
            top -= 1
            for end in ends[firsts[stack[top]] : firsts[stack[top] + 1]]:
                if state[end] == 1:
                    state[end] = 2
                    stack[top] = end
                    top += 1
        for j in range(starts[i], starts[i + 1]):
            joined[j] = state[members[j]] == 2
        for j in range(starts[i], starts[i + 1]):
            state[members[j]] = 0
        state[seeds[i]] = 0
    return joined
