"""Where the faces of a parametrisation's box meet in space: glued, twisted, or collapsed to a pole."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array

POINTS = 512  # on each face
_STEPS = 8  # of Gauss and Newton's method, from the nearest of those points
_SAME_POINT = 1e-12  # of the shape's size
_DISTINCT = 1e-3  # of the box's side
_RANK = 1e-9  # a derivative below this part of the shape's size is that of a collapsed face


def seams(chart: Callable[[Array], tuple[Array, Array]], dim: int) -> Array:
    """Pairs of distinct points on the faces of the unit cube that have the same image, (n, 2, dim).

    ``chart`` gives the images of points of the cube, (n, D), and their derivatives, (n, D, dim).
    """
    rng = np.random.default_rng(0)
    faces = []
    for axis, side in itertools.product(range(dim), (0, 1)):
        cube = rng.random((POINTS if dim > 1 else 1, dim))
        cube[:, axis] = side
        images = chart(cube)[0]
        if np.isfinite(images).all():
            faces.append((axis, cube, images))
    size = np.nanmax(np.ptp(chart(rng.random((POINTS, dim)))[0], axis=0))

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
