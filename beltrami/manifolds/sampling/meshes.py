"""Triangle meshes whose vertices lie on a surface.

Each patch is meshed as the shape that it is a picture of: a sphere, a disk or a rectangle. The vertices on its
sides are evenly spaced, so that seams and neighbouring patches meet, and are then welded.
"""

import math
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami.manifolds.curvature import unit
from beltrami.manifolds.density import Density
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling import triangles
from beltrami.manifolds.sampling.surface_patches import Patch, patches_of, side
from beltrami.manifolds.unit_cube.grids import apportion, lattice

KINDS = ("irregular", "regular", "stretched")
FEWEST_VERTICES = 20
_FEWEST_STEPS = 3  # along a side, which may close up
_TIE = 1e-6  # of a step, so that two measurements of one side round alike
_CLEARANCE = 0.5  # steps between a side and a random vertex. A closer one makes a sliver that no flip mends


class Piece(NamedTuple):
    """The mesh of one patch, with its vertices in the unit square."""

    square: Array
    faces: Indices


def mesh(size: int, kind: str, density: Density, stretch: float, rng: np.random.Generator) -> Sample:
    """Mesh the density's manifold with about ``size`` vertices."""
    manifold = density.manifold
    patches = patches_of(manifold, "meshes")
    if kind == "irregular":
        counts = apportion(size, np.array([patch.mass(density) for patch in patches]))
        step = math.sqrt(manifold.volume / size)
        pieces = [_irregular(*each, step, density, rng) for each in zip(patches, counts, strict=True)]
    elif not density.is_uniform:
        raise InputError(
            f"a {kind} mesh places its own vertices, so it takes no density; use an irregular one"
        )
    elif kind == "regular" and _is_round(patches[0]):
        pieces = [_icosahedron(size) if patches[0].poles == 2 else _rings(size)]
    else:
        pieces = _lattices(patches, size, stretch if kind == "stretched" else 1)
    coordinates: list[Array] = []
    faces = []
    for patch, piece in zip(patches, pieces, strict=True):
        own = patch.coordinates(piece.square)
        faces.append(_outward(patch, own, piece.faces) + sum(map(len, coordinates)))
        coordinates.append(own)
    points = manifold._embed(np.vstack(coordinates))
    rows, joined = triangles.welded(points, np.vstack(faces))
    is_drawn = kind == "irregular"
    return Sample(
        points[rows], density, np.vstack(coordinates)[rows], faces=joined, has_known_density=is_drawn
    )


def _is_round(patch: Patch) -> bool:
    return patch.poles > 0 and patch.closes_along


def _steps(length: float, step: float) -> Array:
    return np.linspace(0, 1, max(round(length / step + _TIE), _FEWEST_STEPS) + 1)


def _outward(patch: Patch, coordinates: Array, faces: Indices) -> Indices:
    manifold = patch.manifold
    if manifold.ambient_dim > 3:
        return faces
    points = manifold._embed(coordinates)
    if manifold.ambient_dim == 2:  # the plane is seen from above
        return triangles.turned_outward(np.insert(points, 2, 0, axis=1), faces, np.eye(3)[[2] * len(points)])
    return triangles.turned_outward(points, faces, np.nan_to_num(manifold._curvature.normals(coordinates)))


def _lattices(patches: list[Patch], size: int, stretch: float) -> list[Piece]:
    stretches = [stretch if patch.stretches else 1 for patch in patches]
    step = math.sqrt(sum(p.lengths.prod() / each for p, each in zip(patches, stretches, strict=True)) / size)
    pieces = []
    for patch, each in zip(patches, stretches, strict=True):
        along = _steps(patch.lengths[0], step)
        across = _steps(patch.lengths[1], each * step)
        pieces.append(Piece(lattice(along, across), triangles.of_lattice(len(along), len(across))))
    return pieces


def _icosahedron(size: int) -> Piece:
    """Cut each face of an icosahedron into n² triangles, which gives 10n² + 2 vertices."""
    parts = max(round(math.sqrt((size - 2) / 10)), 1)
    tilts = np.where(np.arange(10) % 2, math.atan(2), math.pi - math.atan(2)) / math.pi
    corners = _to_sphere(np.vstack([[0, 0], [0, 1], np.column_stack([np.arange(10) / 10, tilts])]))
    weights = [(i, j, parts - i - j) for i in range(parts + 1) for j in range(parts + 1 - i)]
    points = unit(np.array(weights) @ corners[triangles.on_sphere(corners)]).reshape(-1, 3)
    points = points[triangles.welded(points, np.empty((0, 3), np.intp))[0]]
    x, y, z = points.T
    square = np.column_stack([np.arctan2(y, x) / (2 * np.pi) % 1, np.arctan2(np.hypot(x, y), z) / np.pi])
    return Piece(square, triangles.on_sphere(points))


def _rings(size: int) -> Piece:
    """Put 6k vertices on the k-th of n rings, which gives 3n(n + 1) + 1 with the centre."""
    count = max(round(math.sqrt(size / 3) - 0.5), 1)
    rings = [side(1, ring / count, np.arange(6 * ring) / (6 * ring)) for ring in range(1, count + 1)]
    square = np.vstack([[0, 0], *rings])
    return Piece(square, triangles.in_plane(_to_disk(square)))


def _irregular(patch: Patch, count: int, step: float, density: Density, rng: np.random.Generator) -> Piece:
    """Give the Delaunay triangles of independent points."""
    square = patch.draw(max(count - patch.poles, 1), density, rng)
    side_lengths = patch.side_lengths()
    clearances = _CLEARANCE * step / patch.lengths
    if _is_round(patch) and patch.poles == 2:
        square = np.vstack([[0, 0], [0, 1], square])
        faces = triangles.on_sphere(_to_sphere(square))
    elif _is_round(patch):
        rim = side(1, 1, _steps(side_lengths[1, 1], step)[1:])
        square = np.vstack([[0, 0], rim, square[square[:, 1] < 1 - clearances[1]]])
        faces = triangles.in_plane(_to_disk(square))
    else:
        sides = [side(axis, end, _steps(side_lengths[axis, end], step)) for axis in (0, 1) for end in (0, 1)]
        is_clear = (np.minimum(square, 1 - square) > clearances).all(axis=1)
        square = np.vstack([np.unique(np.vstack(sides), axis=0), square[is_clear]])
        faces = triangles.in_plane(square * patch.lengths)
        if patch.poles:  # the vertices of a side that collapses have no angles between them
            return Piece(square, faces)
    return Piece(square, triangles.flipped_to_delaunay(patch.points(square), faces))


def _to_disk(square: Array) -> Array:
    turns = 2 * np.pi * square[:, 0]
    return np.asarray(square[:, 1:] * np.column_stack([np.cos(turns), np.sin(turns)]))


def _to_sphere(square: Array) -> Array:
    tilts = np.pi * square[:, 1]
    return np.column_stack([_to_disk(np.column_stack([square[:, 0], np.sin(tilts)])), np.cos(tilts)])
