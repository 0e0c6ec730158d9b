"""The compiled neighbour search.

Consecutive centres that lie close together share one walk through the tree, which lays their candidates out
in a table. Each then measures the whole table in vector instructions. The k-th distance is found by counting,
which needs no heap and no branch that the processor could guess wrongly.
"""

import math
from typing import TypeAlias

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import padded

Nodes: TypeAlias = tuple[Array, Indices, Indices, Array, Array]  # rows, order, leaf_starts, low, high

_TIE = (1 + 1e-7) ** 2  # squares this close are equal but for rounding, even in a cloud far from the origin
_GROUP = 32
_SPARE = 1.7  # times a group's largest squared radius: the next group's reach
_FIRST_ROOM = 1024  # candidates in the table, which grows if it must


def scan(tree: Nodes, centres: Array, count: int, radius: float) -> tuple[Indices, Indices]:
    """Give the starts and members of the ``count`` nearest points, or if that is 0, of all in ``radius``."""
    starts = np.zeros(len(centres) + 1, np.intp)
    members = np.empty(len(centres) * (count + 1), np.intp)
    box = np.empty((2, centres.shape[1]))
    nodes = np.empty((2, len(tree[2]) + 1), np.intp)
    room = _FIRST_ROOM + 8 * count
    done = 0
    while done < len(centres):
        table = np.zeros((centres.shape[1] + 1, padded(room)))
        names = np.empty((2, room), np.intp)
        done, wanted = _scan(
            tree, centres, count, radius**2, done, (box, nodes, table, names), starts, members
        )
        if wanted:
            room = 2 * wanted
        elif done < len(centres):
            members = np.append(members, np.empty(len(members) + room, np.intp))
    return starts, members[: starts[-1]]


@compiled
def _scan(
    tree: Nodes,
    centres: Array,
    count: int,
    guess: float,
    first: int,
    scratch: tuple[Array, Indices, Array, Indices],
    starts: Indices,
    members: Indices,
) -> tuple[int, int]:
    """Serve the centres from ``first`` on, until the members or the table are full. Every reach is a square.

    Returns the next centre, and the candidates that did not fit. A group's reach is a ``guess`` from the group
    before. A centre for which it fails is tried again alone, with a reach that cannot fail.
    """
    box, nodes, table, names = scratch
    is_sure = False
    while first < len(centres):
        end = _group(centres, first, 0.0 if is_sure else guess, box)
        is_probe = count > 0 and guess == 0 and not is_sure
        most = len(tree[0]) if is_sure or is_probe or count == 0 else 40 * count + 1000
        leaf_count, total = _leaves(tree, box, guess, count if is_probe else 0, most, nodes)
        if total > most:
            guess = 0.0
            continue
        if total >= names.shape[1]:
            return first, total
        _lay_out(tree, nodes, leaf_count, table, names)
        reach = math.inf if is_probe else guess
        guess = guess if count == 0 else 0.0
        while first < end:
            _measure(table, total, centres, first)
            found = total
            level = reach
            for source in range(2):  # first those in reach, and then the nearest of them
                found = _keep(table, names, source, found, level)
                if source == 0 and count > 0:
                    level = _kth(table, found, count, reach) * _TIE if found >= count else math.inf
            if is_probe or (level > reach and not is_sure):
                guess = level * _TIE if is_probe else 0.0
                break
            if starts[first] + found > len(members):
                return first, 0
            for j in range(found):
                members[starts[first] + j] = names[1, j]
            starts[first + 1] = starts[first] + found
            first += 1
            if count > 0 and _SPARE * level > guess:
                guess = _SPARE * level
        is_sure = is_probe
    return first, 0


@inlined
def _group(centres: Array, first: int, reach: float, box: Array) -> int:
    """Find where the run of centres from ``first`` on ends that fit in a box about as wide as their reach."""
    for axis in range(centres.shape[1]):
        box[0, axis] = box[1, axis] = centres[first, axis]
    end = first + 1
    while end < first + _GROUP and end < len(centres):
        diagonal = 0.0
        for axis in range(centres.shape[1]):
            side = max(box[1, axis], centres[end, axis]) - min(box[0, axis], centres[end, axis])
            diagonal += side * side
        if not diagonal < 4 * reach:
            break
        for axis in range(centres.shape[1]):
            box[0, axis] = min(box[0, axis], centres[end, axis])
            box[1, axis] = max(box[1, axis], centres[end, axis])
        end += 1
    return end


@inlined
def _leaves(tree: Nodes, box: Array, reach: float, count: int, most: int, nodes: Indices) -> tuple[int, int]:
    """List leaves in the first row of ``nodes``, and give their number and that of their points.

    They are those in reach of the box, up to ``most`` points; or, given a ``count``, near ones that hold as many.
    """
    _, _, leaf_starts, low, high = tree
    first_leaf = len(low) // 2
    top = found = total = 0
    nodes[1, 0] = 0
    while top >= 0 and total <= most and not 0 < 2 * count <= total:
        node = nodes[1, top]
        top -= 1
        if node >= first_leaf:
            nodes[0, found] = node - first_leaf
            found += 1
            total += leaf_starts[node - first_leaf + 1] - leaf_starts[node - first_leaf]
            continue
        before = math.inf
        for child in range(2 * node + 2, 2 * node, -1):
            gap = 0.0
            for axis in range(box.shape[1]):
                step = max(max(low[child, axis] - box[1, axis], box[0, axis] - high[child, axis]), 0.0)
                gap += step * step
            if count > 0 or gap <= reach * _TIE:
                top += 1
                nodes[1, top] = child
            if count > 0 and gap > before:  # the nearer child comes first
                nodes[1, top] = child + 1
                nodes[1, top - 1] = child
            before = gap
    return found, total


@inlined
def _lay_out(tree: Nodes, nodes: Indices, leaf_count: int, table: Array, names: Indices) -> None:
    """Copy the leaves' points into the rows of the table after the first, and their names too."""
    rows, order, leaf_starts, _, _ = tree
    place = 0
    for j in range(leaf_count):
        for i in range(leaf_starts[nodes[0, j]], leaf_starts[nodes[0, j] + 1]):
            for axis in range(rows.shape[1]):
                table[axis + 1, place] = rows[i, axis]
            names[0, place] = order[i]
            place += 1


@inlined
def _measure(table: Array, size: int, centres: Array, i: int) -> None:
    """Put the squared distances from centre i in the table's first row."""
    for axis in range(centres.shape[1]):
        centre = centres[i, axis]
        for j in range(padded(size)):
            step = table[axis + 1, j] - centre
            table[0, j] = step * step + (table[0, j] if axis else 0.0)


@inlined
def _keep(table: Array, names: Indices, source: int, size: int, reach: float) -> int:
    """Move the squares in reach to the front, and their names to the second row, and count them."""
    found = np.uintp(0)
    for j in range(size):
        square = table[0, j]
        table[0, found] = square
        names[1, found] = names[np.uintp(source), j]
        found += np.uintp(square <= reach)
    return np.intp(found)  # type: ignore[return-value]


@inlined
def _kth(table: Array, size: int, count: int, ceiling: float) -> float:
    """Find the ``count``-th least square, by closing in on a level that just so many lie under."""
    low = 0.0
    high = ceiling
    below = 0
    within = size
    # Among duplicates the level could fall for ever, unless it jumps to the next.
    is_loose = ceiling == math.inf
    while True:
        is_found = within <= count or high - low <= 1e-12 * high
        if is_loose or is_found:
            most = 0.0
            for j in range(size):
                square = table[0, j] if table[0, j] <= high else 0.0
                most = square if square > most else most
            if is_found and (high < math.inf or most == high):
                return most
            high = most
        level = low + (high - low) * min(max((count + 0.5 - below) / (within + 1 - below), 0.1), 0.9)
        under = 0
        for j in range(size):
            under += table[0, j] <= level
        is_loose = under == within
        if under < count:
            low = level
            below = under
        else:
            high = level
            within = under
