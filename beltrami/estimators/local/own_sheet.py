"""Picks from a ball of points an even spread of those that lie on the same sheet as its centre.

A ball that is wide enough to reach the next scan line, or to leave a cluster, may also wrap round a tube or take in
another part. The nearest points in each direction give a first tangent plane. The others are then taken in the order
of their distance, for as long as they remain a graph over that plane.
"""

import math

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import padded
from beltrami.estimators.local.rows import principal_frame
from beltrami.estimators.local.stencils import STEEPEST

_APART = math.cos(math.radians(50))  # between two directions in which the nearest point is sought
_TIE = (
    1 - 1e-7
)  # only a point that is nearer by this factor excludes another, so that row order cannot matter


@compiled
def on_own_sheet(offsets: Array, starts: Indices, resolution: float, frames: Array) -> Mask:
    """Mark the members to keep. They are at least ``resolution`` times their ball's radius apart.

    ``frames``, (n d, D) and padded, end up as the first tangent planes.
    """
    dim = len(frames) // (len(starts) - 1)
    kept = np.zeros(len(offsets), np.bool_)
    width = offsets.shape[1]
    for i in range(len(starts) - 1):
        ball = offsets[starts[i] : starts[i + 1]]
        lengths = np.zeros(len(ball))
        for j in range(len(ball)):
            lengths[j] = math.sqrt(_product(ball, j, ball, j))
            kept[starts[i] + j] = lengths[j] == 0
        if len(ball) == 0:
            continue
        order = np.argsort(lengths)
        gap = resolution * lengths[order[-1]]
        chosen = np.empty(len(ball), np.intp)
        count = _nearest_in_each_direction(ball, lengths, order, gap, chosen)
        room = padded(count + width)
        links = np.zeros((width, room))
        for place in range(count):
            for axis in range(width):  # the nearer links weigh more, since they bend less
                links[axis, place] = ball[chosen[place], axis] * (gap / lengths[chosen[place]]) ** 1.5 / gap
        frame = frames[i * dim : (i + 1) * dim]
        if not principal_frame(links, count, frame, np.zeros((dim, room)), np.zeros((dim + 1, room)), 1e-7):
            continue
        plane = np.empty((len(ball), dim))
        for j in range(len(ball)):
            for a in range(dim):
                plane[j, a] = _product(ball, j, frame, a)
        for place in range(_graph(ball, plane, lengths, order, gap, chosen)):
            kept[starts[i] + chosen[place]] = True
    return kept


@inlined
def _nearest_in_each_direction(
    ball: Array, lengths: Array, order: Indices, gap: float, chosen: Indices
) -> int:
    """List the points beyond the gap that have no nearer one in about the same direction, and count them."""
    count = 0
    for j in order:
        is_free = lengths[j] > gap
        for other in chosen[:count]:
            if not is_free or lengths[other] > _TIE * lengths[j]:
                break
            is_free = _product(ball, j, ball, other) < _APART * lengths[j] * lengths[other]
        chosen[count] = j
        count += is_free
    return count


@inlined
def _graph(ball: Array, plane: Array, lengths: Array, order: Indices, gap: float, chosen: Indices) -> int:
    """List the points whose chords to the centre and to all nearer ones in the list are long and gentle."""
    count = 0
    for j in order:
        own = _product(plane, j, plane, j)
        is_free = _is_long_and_gentle(lengths[j] ** 2, own, gap)
        for other in chosen[:count][::-1]:
            if not is_free:
                break
            if lengths[other] <= _TIE * lengths[j]:
                chord = lengths[j] ** 2 + lengths[other] ** 2 - 2 * _product(ball, j, ball, other)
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
