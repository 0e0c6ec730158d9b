"""The compiled neighbour search.

Consecutive centres that lie close together share one walk through the tree, which lays their candidates out
in a table. Each then measures the whole table in vector instructions. The k-th distance is found by counting,
which needs no heap and no branch that the processor could guess wrongly.
"""

import math
from typing import TypeAlias

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.compiled import compiled, inlined

Nodes: TypeAlias = tuple[Array, Indices, Indices, Array, Array]  # rows, order, leaf_starts, low, high

_TIE = (1 + 1e-7) ** 2  # squares this close are equal but for rounding, even in a cloud far from the origin
_GROUP = 32


@compiled
def scan(tree: Nodes, centres: Array, count: int, radius: float) -> tuple[Indices, Indices]:
    """The starts and members of the ``count`` nearest points, or if that is 0, of all in ``radius``.

    A group's reach is a guess from the group before. A centre for which it fails is tried again alone, with a
    reach that cannot fail.
    """
    rows, order, leaf_starts, _, _ = tree
    size, width = centres.shape
    starts, members = np.zeros(size + 1, np.intp), np.empty(size * (count + 1), np.intp)
    box, stack, leaves = np.empty((2, width)), np.empty(128, np.intp), np.empty(len(leaf_starts), np.intp)
    table, squares, names, kept = np.empty((width, 0)), np.empty(0), order[:0].copy(), order[:0].copy()
    first, guess = 0, radius**2  # every reach is a square
    while first < size:
        sure = guess == 0 or count == 0
        end = _group(centres, first, guess, box)
        if guess == 0 and count > 0:
            end = first + 1
            leaf_count, total = _leaves_around(tree, box, count, leaves)
        else:
            most = len(rows) if sure else 40 * count + 1000
            leaf_count, total = _leaves_within(tree, box, guess, most, stack, leaves)
            if total > most:
                guess = 0.0
                continue
        for again in range(2):
            if total >= len(squares):
                room = 2 * total + 8
                table, squares = np.empty((width, room)), np.empty(room)
                names, kept = np.empty(room, np.intp), np.empty(room, np.intp)
            _lay_out(tree, leaves, leaf_count, table, names)
            if again or not sure or count == 0:
                break
            _measure(table, total, centres, first, squares)
            guess = _kth(squares, total, count, np.inf) * _TIE**2
            leaf_count, total = _leaves_within(tree, box, guess, len(rows), stack, leaves)
        reach, guess = guess, guess if count == 0 else 0.0
        while first < end:
            _measure(table, total, centres, first, squares)
            found = _keep(squares, names, total, reach, kept)
            if count > 0:
                kth = _kth(squares, found, count, reach) * _TIE if found >= count else np.inf
                if kth > reach and not sure:
                    guess = 0.0
                    break
                found, guess = _keep(squares, kept, found, kth, kept), max(guess, 1.7 * kth)
            if starts[first] + found > len(members):
                members = np.concatenate((members, np.empty(len(members) + found, np.intp)))
            for j in range(found):
                members[starts[first] + j] = kept[j]
            starts[first + 1] = starts[first] + found
            first += 1
    return starts, members[: starts[size]]


@inlined
def _group(centres: Array, first: int, reach: float, box: Array) -> int:
    """Where the run of centres from ``first`` on ends that fit in a box about as wide as their reach."""
    for axis in range(centres.shape[1]):
        box[0, axis] = box[1, axis] = centres[first, axis]
    for i in range(first + 1, min(first + _GROUP, len(centres))):
        diagonal = 0.0
        for axis in range(centres.shape[1]):
            diagonal += (max(box[1, axis], centres[i, axis]) - min(box[0, axis], centres[i, axis])) ** 2
        if not diagonal < 4 * reach:
            return i
        for axis in range(centres.shape[1]):
            box[0, axis] = min(box[0, axis], centres[i, axis])
            box[1, axis] = max(box[1, axis], centres[i, axis])
    return min(first + _GROUP, len(centres))


@inlined
def _gap(box: Array, low: Array, high: Array, node: int) -> float:
    total = 0.0
    for axis in range(box.shape[1]):
        total += max(low[node, axis] - box[1, axis], box[0, axis] - high[node, axis], 0.0) ** 2
    return total


@inlined
def _leaves_around(tree: Nodes, box: Array, count: int, leaves: Indices) -> tuple[int, int]:
    """Those of a small node near the box that holds ``count`` points or more: their number, and the points'."""
    _, _, leaf_starts, low, high = tree
    node, first, span = 0, 0, len(leaf_starts) - 1
    while span > 1 and leaf_starts[span // 2] >= 2 * count:
        right = _gap(box, low, high, 2 * node + 2) < _gap(box, low, high, 2 * node + 1)
        node, span = 2 * node + 1 + right, span // 2
        first += span * right
    for j in range(span):
        leaves[j] = first + j
    return span, leaf_starts[first + span] - leaf_starts[first]


@inlined
def _leaves_within(
    tree: Nodes, box: Array, reach: float, most: int, stack: Indices, leaves: Indices
) -> tuple[int, int]:
    """The number of leaves in reach of the box, and of their points. It gives up past ``most`` points."""
    _, _, leaf_starts, low, high = tree
    first_leaf, top, found, total = len(low) // 2, 0, 0, 0
    stack[0] = 0
    while top >= 0 and total <= most:
        node, top = stack[top], top - 1
        if _gap(box, low, high, node) > reach * _TIE:
            continue
        if node < first_leaf:
            stack[top + 1], stack[top + 2], top = 2 * node + 2, 2 * node + 1, top + 2
        else:
            leaves[found], found = node - first_leaf, found + 1
            total += leaf_starts[node - first_leaf + 1] - leaf_starts[node - first_leaf]
    return found, total


@inlined
def _lay_out(tree: Nodes, leaves: Indices, leaf_count: int, table: Array, names: Indices) -> None:
    rows, order, leaf_starts, _, _ = tree
    place = 0
    for j in range(leaf_count):
        for i in range(leaf_starts[leaves[j]], leaf_starts[leaves[j] + 1]):
            for axis in range(len(table)):
                table[axis, place] = rows[i, axis]
            names[place], place = order[i], place + 1


@inlined
def _measure(table: Array, size: int, centres: Array, i: int, squares: Array) -> None:
    for j in range(size):
        squares[j] = 0.0
    for axis in range(len(table)):
        centre = centres[i, axis]
        for j in range(size):
            squares[j] += (table[axis, j] - centre) ** 2


@inlined
def _keep(squares: Array, names: Indices, size: int, reach: float, kept: Indices) -> int:
    """Moves those in reach to the front, and counts them."""
    found = np.uintp(0)
    for j in range(size):
        square = squares[j]
        squares[found], kept[found] = square, names[j]
        found += np.uintp(square <= reach)
    return int(np.intp(found))


@inlined
def _kth(squares: Array, size: int, count: int, ceiling: float) -> float:
    """The ``count``-th least, by closing in on a level that just so many lie under."""
    low, high, below, within = 0.0, ceiling, 0, size
    if math.isinf(ceiling):
        high = _greatest(squares, size, ceiling)
    while within > count and high - low > 1e-12 * high:
        level = low + (high - low) * min(max((count + 0.5 - below) / (within + 1 - below), 0.1), 0.9)
        under = 0
        for j in range(size):
            under += squares[j] <= level
        if under < count:
            low, below = level, under
        else:  # among duplicates the level could fall for ever, unless it jumps to the next one down
            high, within = _greatest(squares, size, level) if under == within else level, under
    return _greatest(squares, size, high)


@inlined
def _greatest(squares: Array, size: int, ceiling: float) -> float:
    most = 0.0
    for j in range(size):
        square = squares[j] if squares[j] <= ceiling else 0.0
        most = square if square > most else most
    return most
