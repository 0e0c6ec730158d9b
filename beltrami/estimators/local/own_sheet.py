"""Picks from a ball of points an even spread of those that lie on the same sheet as its centre.

A ball that is wide enough to reach the next scan line, or to leave a cluster, may also wrap round a tube or take in
another part. The nearest points in each direction give a first tangent plane. The others are then taken in the order
of their distance, for as long as they remain a graph over that plane.
"""

import math

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import copy, fill, padded
from beltrami.estimators.local.rows import principal_frame
from beltrami.estimators.local.stencils import STEEPEST
from beltrami.estimators.search.neighborhoods import Neighborhoods

_APART = math.cos(math.radians(50))  # between two directions in which the nearest point is sought
_TIE = (
    1 - 1e-7
)  # only a point that is nearer by this factor excludes another, so that row order cannot matter


def own_sheets(near: Neighborhoods, offsets: Array, resolution: float, frames: Array) -> Neighborhoods:
    """Keep points that are at least ``resolution`` times their ball's radius apart, and any at the centre itself.

    ``frames``, (n d, D) and padded, end up as the first tangent planes.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    radii = np.zeros(len(near.sizes))
    np.maximum.at(radii, near.owners, lengths)
    order = np.argsort(near.owners + lengths / np.repeat(np.where(radii > 0, 2 * radii, 1), near.sizes))
    kept = lengths[order] == 0
    _mark(offsets[order], lengths[order], near.starts, near.most, resolution * radii, frames, kept)
    return Neighborhoods(near.starts, near.members[order]).keep(kept)


@compiled
def _mark(
    offsets: Array, lengths: Array, starts: Indices, most: int, gaps: Array, frames: Array, kept: Mask
) -> None:
    """Mark the points to keep in each ball, whose points come in the order of their distance."""
    dim = len(frames) // len(gaps)
    width = offsets.shape[1]
    room = padded(most + width)
    chosen = np.zeros(most + 1, np.intp)
    links = np.zeros((width, room))
    local = np.zeros((dim, room))
    work = np.zeros((dim + 1, room))
    frame = np.zeros((dim, padded(width)))
    plane = np.zeros((len(offsets), dim))
    for i in range(len(gaps)):
        count = _nearest_in_each_direction(offsets, lengths, starts[i], starts[i + 1], gaps[i], chosen)
        for axis in range(width):
            fill(links, axis, 0.0, count)
            for place in range(count):  # the nearer links weigh more, since they bend less
                length = lengths[chosen[place]]
                links[axis, place] = offsets[chosen[place], axis] / length * math.sqrt(gaps[i] / length)
        if count < dim or not principal_frame(links, count, frame, local, work, 1e-7):
            continue
        for a in range(dim):
            copy(frames, i * dim + a, frame, a, width)
            for j in range(starts[i], starts[i + 1]):
                plane[j, a] = _product(offsets, j, frame, a)
        for place in range(_graph(offsets, plane, lengths, starts[i], starts[i + 1], gaps[i], chosen)):
            kept[chosen[place]] = True


@inlined
def _nearest_in_each_direction(
    offsets: Array, lengths: Array, start: int, end: int, gap: float, chosen: Indices
) -> int:
    """List the points beyond the gap that have no nearer one in about the same direction, and count them."""
    count = 0
    for j in range(start, end):
        is_free = lengths[j] > gap
        for place in range(count):
            other = chosen[place]
            if not is_free or lengths[other] > _TIE * lengths[j]:
                break
            is_free = _product(offsets, j, offsets, other) < _APART * lengths[j] * lengths[other]
        chosen[count] = j
        count += is_free
    return count


@inlined
def _graph(
    offsets: Array, plane: Array, lengths: Array, start: int, end: int, gap: float, chosen: Indices
) -> int:
    """List the points whose chords to the centre and to all nearer ones in the list are long and gentle."""
    count = 0
    for j in range(start, end):
        own = _product(plane, j, plane, j)
        is_free = _is_long_and_gentle(lengths[j] ** 2, own, gap)
        for place in range(count - 1, -1, -1):
            other = chosen[place]
            if not is_free:
                break
            if lengths[other] <= _TIE * lengths[j]:
                chord = lengths[j] ** 2 + lengths[other] ** 2 - 2 * _product(offsets, j, offsets, other)
                run = own + _product(plane, other, plane, other) - 2 * _product(plane, j, plane, other)
                is_free = _is_long_and_gentle(chord, run, gap)
        chosen[count] = j
        count += is_free
    return count


@inlined
def _is_long_and_gentle(square: float, square_along_plane: float, gap: float) -> bool:
    return square > gap**2 and square - square_along_plane < STEEPEST**2 * square


@inlined
def _product(first: Array, i: int, second: Array, j: int) -> float:
    total = 0.0
    for axis in range(first.shape[1]):
        total += first[i, axis] * second[j, axis]
    return total
