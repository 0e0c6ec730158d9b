"""Scan lines on a set of triangles: evenly spaced points on its sections by parallel planes."""

import math

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami.manifolds.curvature import unit


def on_sections(
    vertices: Array, faces: Indices, size: int, stretch: float, rng: np.random.Generator
) -> tuple[Array, Indices]:
    """Give ``size`` points, and the triangle that each lies on. The planes have a random direction and phase.

    On average the lines are ``stretch`` times as far apart as their points. They are farther apart on a face that
    is nearly parallel to the planes.
    """
    import trimesh  # slow to import

    extent = np.ptp(vertices, axis=0).max()
    mesh = trimesh.Trimesh(
        (vertices - vertices[0]) / extent, faces, process=False
    )  # its tolerances are absolute
    across = unit(rng.standard_normal((1, 3)))[0]
    directions = np.cross(across, mesh.face_normals)
    mean_sine = np.average(np.linalg.norm(directions, axis=1), weights=mesh.area_faces)
    heights = mesh.vertices @ across
    gap = min(mean_sine * math.sqrt(mesh.area * stretch / size), np.ptp(heights) / 2)
    sections = []
    for level in np.arange(heights.min() + gap * rng.random(), heights.max(), gap):
        lines, cut = trimesh.intersections.mesh_plane(mesh, across, level * across, return_faces=True)
        if len(cut):
            sections.append(_in_order(vertices[0] + extent * lines, cut, directions[cut]))
    if not sections:
        raise InputError(f"{size:,} points are too few for scan lines: every line misses the shape")
    starts, ends, owners = map(np.concatenate, zip(*sections, strict=True))
    lengths = np.linalg.norm(ends - starts, axis=1)
    reached = lengths.cumsum()
    places = (np.arange(size) + rng.random()) * reached[-1] / size
    segments = np.searchsorted(reached[:-1], places, side="right")
    left = (reached[segments] - places) / lengths[segments]
    return ends[segments] + left[:, None] * (starts - ends)[segments], owners[segments]


def _in_order(lines: Array, faces: Indices, directions: Array) -> tuple[Array, Array, Indices]:
    """Give the starts, the ends and the faces of a section's segments, so that each begins where the last ended."""
    one, other = np.moveaxis(lines, 1, 0)
    is_forward = np.vecdot(other - one, directions)[:, None] > 0
    starts, ends = np.where(is_forward, [one, other], [other, one])
    successors = KDTree(starts).query(ends)[1].tolist()
    heads = set(range(len(starts))) - set(successors)  # of the lines that begin at a boundary
    visited: dict[int, None] = {}
    for segment in [*sorted(heads), *range(len(starts))]:
        while segment not in visited:
            visited[segment] = None
            segment = successors[segment]
    order = list(visited)
    return starts[order], ends[order], faces[order]
