"""The order in which a sparse factorisation eliminates its unknowns: nested dissection.

A part of the graph is cut half-way between two vertices that lie far apart. The separator is then thinned by
matchings, after Ashcraft and Liu (1998), and is numbered after both sides.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.threads import map_blocks

Links: TypeAlias = tuple[Indices, NDArray[np.uint32]]  # a CSR matrix's row starts and columns

SMALL = 64  # unknowns that are quicker as one dense block
_SMOOTHINGS = 2  # sweeps that turn whole numbers of steps into a smooth coordinate
_THINNINGS = 4  # towards each side in turn
_LEAST_SIDE = 0.15  # of a part. Thinning must leave so much, or a side could vanish
_FIRST, _SECOND, _SEPARATOR = range(3)
_UNSEEN = -1


def dissection_order(graph: sparse.csr_array) -> Indices:
    """Order a symmetric pattern, with the rows that touch nearly everything left to the end."""
    dense = np.diff(graph.indptr) > max(graph.shape[0] // 2, SMALL)
    kept = np.flatnonzero(~dense)
    if len(kept) > SMALL:
        graph = graph[kept][:, kept] if dense.any() else graph
        # This order spares every later sweep its cache misses.
        nearby = reverse_cuthill_mckee(graph, symmetric_mode=True)
        kept = kept[nearby][_dissect(graph[nearby][:, nearby])]
    return np.concatenate([kept, np.flatnonzero(dense)])


def _dissect(graph: sparse.csr_array) -> Indices:
    """Halve all the parts of one level at a time, on all cores."""
    size = graph.shape[0]
    links = (graph.indptr.astype(np.intp), graph.indices.astype(np.uint32))
    order = np.arange(size)
    sides = np.zeros(size, np.int8)
    marks = np.zeros((4, size), np.intp)
    keys = np.zeros(size)

    def halve(start: int, end: int) -> list[tuple[int, int]]:
        members = order[start:end]
        ranked = np.empty_like(members)
        if split := _coordinate(links, members, sides, marks[0], keys, ranked):
            members[:] = ranked
            return [(start, start + split), (start + split, end)]
        sides[members] = _SECOND
        sides[members[np.argpartition(keys[members], len(members) // 2)[: len(members) // 2]]] = _FIRST
        _separate(links, members, sides, marks[1], marks[2], marks[3], ranked)
        first, second, _ = np.bincount(sides[members], minlength=3)
        members[:] = members[np.argsort(sides[members], kind="stable")]
        return [(start, start + first), (start + first, start + first + second)]

    def level(parts: list[tuple[int, int]]) -> list[tuple[int, int]]:
        blocks = map_blocks(
            lambda some: [halve(*part) for part in parts[some]], len(parts), 1 + len(parts) // 16
        )
        return [half for block in blocks for pair in block for half in pair if half[1] - half[0] > SMALL]

    parts = [(0, size)]
    while parts:
        parts = level(parts)
    return order


@compiled
def _coordinate(
    links: Links, members: Indices, sides: NDArray[np.int8], steps: Indices, keys: Array, queue: Indices
) -> int:
    """Fill ``keys`` with a coordinate that runs along the part, and return 0.

    If the part is in pieces, list those in ``queue`` instead, and return the gap that is nearest to its middle.
    """
    starts, columns = links
    size = len(members)
    source = members[0]
    for _ in range(3):  # the first only finds an end of the part
        for vertex in members:
            keys[vertex] = steps[vertex]
            steps[vertex] = _UNSEEN
        split = end = rest = 0
        while end < size:
            split = end if abs(2 * end - size) < abs(2 * split - size) else split
            while steps[source] != _UNSEEN:
                source = members[rest]
                rest += 1
            end = _search(links, source, steps, queue, end)
        if split > 0:
            return split
        source = queue[size - 1]
    for vertex in members:
        keys[vertex] -= steps[vertex]
    for _ in range(_SMOOTHINGS):
        for vertex in members:
            total = keys[vertex]
            count = 1
            for link in range(starts[vertex], starts[vertex + 1]):
                if sides[columns[link]] != _SEPARATOR:
                    total += keys[columns[link]]
                    count += 1
            keys[vertex] = total / count
    return 0


@inlined
def _search(links: Links, source: int, steps: Indices, queue: Indices, end: int) -> int:
    """Append the source's piece to the queue, breadth first, and return the queue's new length."""
    starts, columns = links
    steps[source] = 0
    queue[end] = source
    head = end
    end += 1
    while head < end:
        vertex = queue[head]
        head += 1
        for link in range(starts[vertex], starts[vertex + 1]):
            if steps[columns[link]] == _UNSEEN:  # no separator is: each was seen before it became one
                steps[columns[link]] = steps[vertex] + 1
                queue[end] = columns[link]
                end += 1
    return end


@compiled
def _separate(
    links: Links,
    members: Indices,
    sides: NDArray[np.int8],
    mates: Indices,
    parents: Indices,
    seen: Indices,
    queue: Indices,
) -> None:
    """Make a separator of the second side's rim, and thin it.

    A set of its vertices that has fewer neighbours on one side than members can trade places with them. A greatest
    matching finds the best such set: what the searches from the unmatched vertices reach (König's theorem).
    """
    starts, columns = links
    for vertex in members:
        if sides[vertex] == _SECOND:
            for link in range(starts[vertex], starts[vertex + 1]):
                if sides[columns[link]] == _FIRST:
                    sides[vertex] = _SEPARATOR
                    break
    for turn in range(_THINNINGS):
        side = turn % 2
        left = 0
        for vertex in members:
            mates[vertex] = seen[vertex] = _UNSEEN
            left += sides[vertex] == side
        failed = 0
        for vertex in members:
            if sides[vertex] == _SEPARATOR:
                failed = _augment(links, vertex, side, sides, mates, parents, seen, queue, failed)
        for place in range(failed if left - failed > _LEAST_SIDE * len(members) else 0):
            sides[queue[place]] = 1 - side
            if mates[queue[place]] != _UNSEEN:
                sides[mates[queue[place]]] = _SEPARATOR


@inlined
def _augment(
    links: Links,
    source: int,
    side: int,
    sides: NDArray[np.int8],
    mates: Indices,
    parents: Indices,
    seen: Indices,
    queue: Indices,
    failed: int,
) -> int:
    """Match the source along an alternating path. If there is none, what was searched stays in the queue."""
    starts, columns = links
    queue[failed] = source
    head = failed
    end = failed + 1
    while head < end:
        vertex = queue[head]
        head += 1
        for link in range(starts[vertex], starts[vertex + 1]):
            other = np.intp(columns[link])
            if sides[other] != side or seen[other] != _UNSEEN:
                continue
            parents[other] = vertex
            if mates[other] == _UNSEEN:
                for place in range(failed + 1, end):
                    seen[mates[queue[place]]] = _UNSEEN
                while other != _UNSEEN:
                    freed = mates[parents[other]]
                    mates[other] = parents[other]
                    mates[parents[other]] = other
                    other = freed
                return failed
            seen[other] = source
            queue[end] = mates[other]
            end += 1
    return end
