"""Operations on triangles, (m, 3), whose entries are rows of the points."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, Delaunay, KDTree

from beltrami._core.arrays import Array, Indices

_COINCIDENT = 1e-9  # of the shape's size
_CLEARLY = 1e-9  # radians by which two angles must exceed π, so that rounding flips nothing to and fro


def in_plane(points: Array) -> Indices:
    """Give the Delaunay triangles of points in the plane, anticlockwise."""
    return np.asarray(Delaunay(points).simplices, np.intp)


def on_sphere(points: Array) -> Indices:
    """Give the Delaunay triangles of points on the unit sphere, anticlockwise from outside."""
    faces = ConvexHull(points).simplices.astype(np.intp)
    is_clockwise = np.linalg.det(points[faces]) < 0
    return np.asarray(np.where(is_clockwise[:, None], faces[:, ::-1], faces))


def of_lattice(rows: int, columns: int) -> Indices:
    """Cut each cell of a lattice of so many points along the same diagonal."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.vstack([corners + np.array([0, columns, columns + 1]), corners + np.array([0, columns + 1, 1])])


def flipped_to_delaunay(points: Array, faces: Indices) -> Indices:
    """Flip edges until the two angles that face each sum to at most π.

    A flip lessens the area, so this ends. An edge stays if its replacement is already an edge elsewhere.
    """
    faces = faces.copy()
    while True:
        # Corner k of a face is at its vertex k, and looks at the edge from ``tails`` to ``heads``.
        tips, tails, heads = (np.roll(faces, -turn, axis=1).ravel() for turn in range(3))
        corner_of = sparse.csr_array((np.arange(len(tips)) + 1, (tails, heads)), (len(points),) * 2)
        twins = corner_of[heads, tails] - 1
        angles = _angles(points[tails] - points[tips], points[heads] - points[tips])
        corners = np.flatnonzero((twins > np.arange(len(tips))) & (angles + angles[twins] > np.pi + _CLEARLY))
        new_edges = np.sort([tips[corners], tips[twins[corners]]], axis=0)
        if len(corners):
            is_free = (corner_of + corner_of.T)[tuple(new_edges)] == 0
            corners = corners[is_free][np.unique(new_edges[:, is_free], axis=1, return_index=True)[1]]
        if not len(corners):
            return faces
        corners = corners[_apart(corners // 3, twins[corners] // 3, len(faces))]
        others = twins[corners]
        faces[corners // 3] = np.column_stack([tips[corners], tails[corners], tips[others]])
        faces[others // 3] = np.column_stack([tips[others], heads[corners], tips[corners]])


def welded(points: Array, faces: Indices) -> tuple[Indices, Indices]:
    """Join the points that coincide. Give the rows that stay, and the faces that keep an area."""
    pairs = KDTree(points).query_pairs(_COINCIDENT * np.ptp(points, axis=0).max(), output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(points),) * 2)
    numbers = connected_components(links, directed=False)[1].astype(np.intp)
    joined = numbers[faces]
    has_area = (joined != np.roll(joined, 1, axis=1)).all(axis=1)
    return np.unique(numbers, return_index=True)[1], joined[has_area]


def turned_outward(points: Array, faces: Indices, normals: Array) -> Indices:
    """Reverse consistently ordered faces in R³ if they are, on the whole, clockwise about the normals."""
    first, second, third = points[faces.T]
    agreement = np.vdot(np.cross(second - first, third - first), normals[faces[:, 0]])
    return faces if agreement > 0 else faces[:, ::-1]


def _angles(first: Array, second: Array) -> Array:
    cosines = np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.asarray(np.arccos(np.clip(cosines, -1, 1)))


def _apart(first_faces: Indices, second_faces: Indices, count: int) -> Indices:
    """Choose flips that share no face: those that come first at both of theirs."""
    places = np.arange(len(first_faces))
    earliest = np.full(count, len(places))
    np.minimum.at(earliest, first_faces, places)
    np.minimum.at(earliest, second_faces, places)
    return np.flatnonzero((earliest[first_faces] == places) & (earliest[second_faces] == places))
