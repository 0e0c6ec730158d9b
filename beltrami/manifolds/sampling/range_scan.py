"""One view of a range scanner: where each ray of a pinhole camera first meets a set of triangles."""

import math
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami.manifolds.curvature import unit

_GRAZING = 1e-9  # the cosine below which a triangle is seen edge-on, and no ray can be said to meet it


class View(NamedTuple):
    """The points that a scanner sees, row by row, and the triangle that each lies on."""

    points: Array
    faces: Indices
    area: float  # of the surface that is seen, as the sum of the pixels' footprints


def range_scan(
    triangles: Array, normals: Array, viewpoint: Array, size: int, rng: np.random.Generator
) -> View:
    """Give about ``size`` points. The camera looks at the middle of the shape, with a random roll and phase."""
    corners = triangles - viewpoint
    middle = (corners.min(axis=(0, 1)) + corners.max(axis=(0, 1))) / 2
    if not (corners @ middle > 0).all():
        raise InputError(
            f"the viewpoint {viewpoint.tolist()} is inside the shape or too near it: all of it must lie in front"
        )
    forward = middle / np.linalg.norm(middle)
    right = unit(np.cross(forward, rng.standard_normal((1, 3))))[0]
    axes = np.array([right, np.cross(forward, right), forward])
    camera = _Camera(corners @ axes.T, normals @ axes.T, rng.random(2))
    pitch = float(np.ptp(camera.image, axis=(0, 1)).max()) / math.sqrt(size)
    count = len(camera.view(pitch).points)  # which shows how much of the image the shape fills
    if not count:
        raise InputError(
            f"from the viewpoint {viewpoint.tolist()} the shape is seen edge-on, and no ray meets it"
        )
    view = camera.view(pitch * math.sqrt(count / size))
    return view._replace(points=viewpoint + view.points @ axes)


class _Camera(NamedTuple):
    """Triangles as seen from the origin along the third axis. Pixel (i, j) lies at pitch · ((i, j) + phase)."""

    corners: Array
    normals: Array
    phase: Array

    @property
    def image(self) -> Array:
        return np.asarray(self.corners[..., :2] / self.corners[..., 2:])

    def view(self, pitch: float) -> View:
        """Find the pixels that each triangle covers, and keep the nearest triangle at each."""
        offsets = np.vecdot(self.normals, self.corners[:, 0])
        facing = np.flatnonzero(np.abs(offsets) > _GRAZING * self.corners[:, 0, 2])
        covering, pixels = _covered(self.image[facing] / pitch - self.phase)
        faces = facing[covering]
        rays = np.column_stack([pitch * (pixels + self.phase), np.ones(len(pixels))])
        depths = offsets[faces] / np.vecdot(self.normals[faces], rays)
        order = np.lexsort([depths, *pixels.T])
        is_nearest = np.ones(len(order), bool)
        is_nearest[1:] = np.diff(pixels[order], axis=0).any(axis=1)
        seen = order[is_nearest]
        footprints = pitch**2 * depths[seen] ** 3 / np.abs(offsets[faces[seen]])
        return View(depths[seen, None] * rays[seen], faces[seen], float(footprints.sum()))


def _covered(triangles: Array) -> tuple[Indices, Array]:
    """Give each pair of a triangle in the plane and a point of the integer lattice within it."""
    faces, rows = _integers_between(triangles[..., 1].min(axis=1), triangles[..., 1].max(axis=1))
    starts = triangles[faces]
    steps = np.roll(starts, -1, axis=1) - starts
    with np.errstate(divide="ignore", invalid="ignore"):  # an edge along a row crosses it nowhere
        along = (rows[:, None] - starts[..., 1]) / steps[..., 1]
        crossings = starts[..., 0] + along * steps[..., 0]
    crosses = (along >= 0) & (along <= 1)
    first = crossings.min(axis=1, where=crosses, initial=np.inf)
    last = crossings.max(axis=1, where=crosses, initial=-np.inf)
    spans, columns = _integers_between(first, last)
    return faces[spans], np.column_stack([columns, rows[spans]])


def _integers_between(lows: Array, highs: Array) -> tuple[Indices, Array]:
    """Give each pair of an interval and a whole number within it."""
    firsts = np.ceil(lows)
    counts = np.maximum(np.floor(highs) - firsts + 1, 0).astype(np.intp)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, firsts[owners] + np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
