"""How the faces of a parametrisation's box are glued in space.

A face is a seam if it meets another smoothly, straight or with a twist. It is a pole if it collapses to a lower
dimension, and otherwise it is boundary.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Mask
from beltrami.manifolds.curvature import unit
from beltrami.manifolds.unit_cube import quadrature

OnCube = Callable[[Array], tuple[Array, Array]]  # to the images, (n, D), and their derivatives, (n, D, d)

# The search for seams.
SEAM_POINTS = 512  # on each face
_STEPS = 8  # of Gauss and Newton's method, from the nearest of those points
_SAME_POINT = 1e-12  # of the shape's size
_DISTINCT = 1e-3  # of the box's side
_RANK = 1e-9  # a derivative below this part of the shape's size is that of a collapsed face

# How far inside the cube a pole's values are taken. Truncation grows with it, and rounding as it shrinks.
POLE_OFFSET = 1e-8
_PROBES = 16  # points on each face
_CHORD = 1e-3  # the step along a face by which its extent is measured
_COLLAPSED = 1e-8  # of the shape's size: a face that is narrower has no area
_SAME_DIRECTION = 1e-3  # between unit vectors that are taken an offset apart
_MOST = 0.9  # of a face's points must find their partners, for it to be a seam
_PATH_ORDER = 5  # of Gauss's rule for the length of a path


def seams(chart: OnCube, dim: int) -> Array:
    """Pairs of distinct points on the faces of the unit cube that have the same image, (n, 2, dim)."""
    rng = np.random.default_rng(0)
    faces = []
    for axis, side in itertools.product(range(dim), (0, 1)):
        cube = rng.random((SEAM_POINTS if dim > 1 else 1, dim))
        cube[:, axis] = side
        images = chart(cube)[0]
        if np.isfinite(images).all():
            faces.append((axis, cube, images))
    size = np.nanmax(np.ptp(chart(rng.random((SEAM_POINTS, dim)))[0], axis=0))

    pairs = [np.empty((0, 2, dim))]
    for (_, cube, images), (axis, known, known_images) in itertools.combinations_with_replacement(faces, 2):
        # On its own face, a point's nearest neighbour is itself.
        partners = known[
            KDTree(known_images).query(images, k=[2 if known is cube else 1])[1][:, 0] % len(known)
        ]
        for _ in range(_STEPS if dim > 1 else 0):
            here, derivatives = chart(partners)
            along_face = np.nan_to_num(derivatives, posinf=0, neginf=0) * (np.arange(dim) != axis)
            metric = along_face.mT @ along_face
            damping = (_RANK * size) ** 2 + _SAME_POINT * np.trace(metric, axis1=1, axis2=2)
            pull = along_face.mT @ (images - here)[:, :, None]
            steps = np.linalg.solve(metric + damping[:, None, None] * np.eye(dim), pull)
            partners = np.clip(partners + steps[:, :, 0], 0, 1)
        meet = np.linalg.norm(chart(partners)[0] - images, axis=1) <= _SAME_POINT * (
            size + np.abs(images).max()
        )
        distinct = np.abs(partners - cube).max(axis=1) > _DISTINCT
        pairs.append(np.stack([cube, partners], axis=1)[meet & distinct])
    return np.concatenate(pairs)


@dataclass(frozen=True, eq=False)
class BoxFaces:
    """What each face of the box is on the manifold. A mask is (d, 2): the low and the high face of each axis."""

    boundary: Mask
    poles: Mask  # the faces that collapse to a lower dimension
    apexes: Mask  # the poles of a surface at which it has no tangent plane, as on a cone
    is_orientable: bool

    @classmethod
    def of(cls, chart: OnCube, glued: Mask, pairs: Array) -> "BoxFaces":
        """Classifies the faces, given the axes that are glued straight and the ``seams``."""
        dim = len(glued)
        probes = np.random.default_rng(0).uniform(0.05, 0.95, (_PROBES, dim))
        size = np.ptp(chart(probes)[0], axis=0).max()
        joined, reverses = _smooth_seams(chart, pairs)
        boundary = np.zeros((dim, 2), bool)
        poles = np.zeros((dim, 2), bool)
        apexes = np.zeros((dim, 2), bool)
        is_orientable = True
        for axis, side in itertools.product(range(dim), (0, 1)):
            face = probes.copy()
            face[:, axis] = side
            if dim > 1 and _width(chart, face, axis) < _COLLAPSED * size:
                poles[axis, side] = True
                apexes[axis, side] = dim == 2 and _tangents_differ(chart, face)
                continue
            on_face = joined[:, :, axis] == side
            is_seam = on_face.sum() >= _MOST * (SEAM_POINTS if dim > 1 else 1)
            boundary[axis, side] = not (glued[axis] or is_seam)
            if is_seam and reverses[on_face.any(axis=1)].mean() > 0.5:
                is_orientable = False
        return cls(boundary, poles, apexes, is_orientable)


def distance_to_faces(chart: OnCube, cube: Array, inverse_metric: Array, faces: Mask, glued: Mask) -> Array:
    """The least length of the paths to these faces that are straight in the cube and start down the gradient.

    ``inverse_metric`` is that of the cube's coordinates at the points, (n, d, d).
    """
    fractions, weights = quadrature.interval(_PATH_ORDER, 0, 1)
    nearest = np.full(len(cube), np.inf)
    for axis, side in np.argwhere(faces):
        direction = np.nan_to_num(inverse_metric[:, axis] / inverse_metric[:, axis, axis, None])
        direction[:, axis] = 1
        ends = cube + direction * (side - cube[:, axis, None])
        steps = np.where(glued, ends, np.clip(ends, 0, 1)) - cube
        length = np.zeros(len(cube))
        for fraction, weight in zip(fractions, weights, strict=True):
            places = cube + fraction * steps
            places[:, glued] %= 1
            velocities = np.vecdot(chart(places)[1], steps[:, None])
            length += weight * np.sqrt(np.vecdot(velocities, velocities))
        nearest = np.fmin(nearest, np.where(cube[:, axis] == side, 0, length))
    return nearest


def _width(chart: OnCube, face: Array, axis: int) -> float:
    """The extent of a face's image in its narrowest direction. It uses no derivative, which may be infinite."""
    along = np.delete(np.eye(face.shape[1]), axis, axis=0)
    chords = np.stack([chart(face + _CHORD * step)[0] - chart(face)[0] for step in along], axis=1)
    if not np.isfinite(chords).all():
        return np.inf
    return float(np.linalg.svd(chords, compute_uv=False)[:, -1].max() / _CHORD)


def _inside(chart: OnCube, cube: Array) -> Array:
    """The derivatives just inside the faces, where they have full rank."""
    return np.nan_to_num(chart(np.clip(cube, POLE_OFFSET, 1 - POLE_OFFSET))[1])


def _projectors(derivatives: Array) -> Array:
    frames = np.linalg.qr(derivatives)[0]
    return np.asarray(frames @ frames.mT)


def _tangents_differ(chart: OnCube, face: Array) -> bool:
    return bool(np.ptp(_projectors(_inside(chart, face)), axis=0).max() > _SAME_DIRECTION)


def _smooth_seams(chart: OnCube, pairs: Array) -> tuple[Array, Mask]:
    """The pairs across which the manifold goes straight on, and whether each reverses the orientation."""
    derivatives = [_inside(chart, pairs[:, end]) for end in (0, 1)]
    inward = (pairs == 0).astype(float) - (pairs == 1)
    with np.errstate(invalid="ignore"):
        conormals = [unit((inward[:, end, None] @ np.linalg.pinv(derivatives[end]))[:, 0]) for end in (0, 1)]
    smooth = np.linalg.norm(conormals[0] + conormals[1], axis=1) < _SAME_DIRECTION
    reverses = np.linalg.slogdet(derivatives[0].mT @ derivatives[1])[0] < 0
    return pairs[smooth], reverses[smooth]
