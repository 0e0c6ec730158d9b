"""Linear algebra on one neighbourhood, for the compiled fits. Its arrays have a row for each coordinate."""

import math

from beltrami._core.arrays import Array
from beltrami._core.machine.compiled import inlined
from beltrami._core.machine.lanes import add, add_square, copy, dot, fill, padded, rescale, root

# A monomial whose independent part is smaller than this would multiply errors in the values by its inverse.
LEAST_PIVOT = 1e-6
_MOST_STEPS = 500  # of orthogonal iteration
_STILL = 1e-22  # the square of a step that is rounding


@inlined
def load_patch(offsets: Array, start: int, count: int, patch: Array, radii: Array) -> float:
    """Copy a neighbourhood, shrunk into the unit ball, and return its radius.

    The first row of ``radii`` gets the points' distances from the centre, and the second is 1 but in the padding.
    """
    for j in range(padded(count)):
        radii[1, j] = j < count
        for axis in range(len(patch)):
            patch[axis, j] = offsets[start + j, axis] if j < count else 0.0
    fill(radii, 0, 0.0, count)
    for axis in range(len(patch)):
        add_square(radii, 0, patch, axis, 1.0, count)
    root(radii, 0, count)
    reach = radii[0, greatest(radii, count)]
    shrinkage = 1 / reach if reach > 0 else 0.0
    rescale(radii, 0, shrinkage, count)
    for axis in range(len(patch)):
        rescale(patch, axis, shrinkage, count)
    return float(reach)


@inlined
def principal_frame(patch: Array, size: int, frame: Array, local: Array, work: Array, tilt: float) -> bool:
    """Find the leading principal directions about the centre, by orthogonal iteration: O(kDd) a step in any D.

    ``local`` ends up as the coordinates in that frame. ``work`` has d + 1 rows, each with room for D or k numbers.
    """
    dim = len(frame)
    width = len(patch)
    fill(work, 0, 0.0, size)
    for axis in range(width):
        add_square(work, 0, patch, axis, 1.0, size)
    for a in range(dim):  # start from the neighbours that stick out furthest from the directions so far
        best = greatest(work, size)
        for axis in range(width):
            frame[a, axis] = patch[axis, best]
        if not _orthonormalise(frame, a, width) > LEAST_PIVOT:
            return False
        project(frame, a, patch, size, local)
        add_square(work, 0, local, a, -1.0, size)
    moved = 0.0
    for _ in range(_MOST_STEPS):
        before = moved
        moved = 0.0
        for a in range(dim):
            fill(work, a, 0.0, width)
            for axis in range(width):
                work[a, axis] = dot(local, a, patch, axis, size)
            _orthonormalise(work, a, width)
            copy(work, dim, work, a, width)
            for b in range(dim):
                add(work, dim, frame, b, -dot(work, dim, frame, b, width), width)
            moved += dot(work, dim, work, dim, width)
        for a in range(dim):
            copy(frame, a, work, a, width)
            project(frame, a, patch, size, local)
        # The next move would be smaller again by as much.
        if moved < _STILL or moved * moved < before * tilt * tilt:
            return True
    return False  # no gap in the spectrum: there is no tangent plane to speak of


@inlined
def project(frame: Array, a: int, patch: Array, size: int, local: Array) -> None:
    """Put the points' coordinates along direction a of the frame in row a of ``local``."""
    fill(local, a, 0.0, size)
    for axis in range(len(patch)):
        add(local, a, patch, axis, frame[a, axis], size)


@inlined
def greatest(rows: Array, size: int) -> int:
    """Find the place of the greatest entry in the first row."""
    best = 0
    most = -math.inf
    for j in range(size):
        if rows[0, j] > most:
            best = j
            most = rows[0, j]
    return best


@inlined
def _orthonormalise(rows: Array, a: int, size: int) -> float:
    """Make row a a unit vector orthogonal to those before it, and return the length that was left."""
    for b in range(a):
        add(rows, a, rows, b, -dot(rows, a, rows, b, size), size)
    length = math.sqrt(dot(rows, a, rows, a, size))
    rescale(rows, a, 1 / length if length > 0 else 0.0, size)
    return length
