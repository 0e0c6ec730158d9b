"""A cloud in cells of a few points each, so that a wide fit can take one centroid for every cell."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami.estimators.search.tree import Tree

_POWER_STEPS = 2  # from the direction of the farthest point, which noise tilts, towards the principal axis
_SPRAWLING = 8  # times the variance of the cells before and after it, from which a cell is left out


@dataclass(frozen=True)
class Cells:
    """A partition of a cloud. ``averaging`` takes values at the points to their means in the cells."""

    centroids: Tree
    masses: Array  # the number of points in each cell
    averaging: sparse.csr_array


class Partitions:
    """The nested partitions that come from halving a cloud again and again.

    A cell is cut through its centroid, across its principal axis. Unlike the cuts of a k-d tree, these move with the
    cloud and ignore the order of its rows.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._made: dict[int, Cells] = {}

    def cells(self, most: int) -> Cells:
        """Give the largest cells that hold at most this many points.

        A few cells hold the corners that cuts have left of two distant places, with a centroid in mid-air between them.
        """
        if most not in self._made:
            rows, order, cut = self._cuts
            starts = np.append(np.flatnonzero(cut > most), len(order))
            counts = np.diff(starts)
            centroids = np.add.reduceat(rows, starts[:-1]) / counts[:, None]
            offsets = rows - np.repeat(centroids, counts, axis=0)
            variances = np.add.reduceat(np.einsum("ij,ij->i", offsets, offsets), starts[:-1]) / counts
            around = np.maximum(np.roll(variances, 1), np.roll(variances, -1))
            kept = (variances <= _SPRAWLING * around) | (around == 0)
            averaging = sparse.csr_array((np.repeat(1 / counts, counts), order, starts))[kept]
            self._made[most] = Cells(Tree(centroids[kept]), counts[kept].astype(float), averaging)
        return self._made[most]

    @cached_property
    def _cuts(self) -> tuple[Array, Indices, Indices]:
        """The points cell by cell, their row numbers, and the size of any cell that was cut just before each."""
        rows = self._tree.rows.copy()
        order = self._tree.order.copy()
        cut = np.zeros(len(order), np.intp)
        _halve_all(rows, order, cut)
        cut[0] = np.iinfo(np.intp).max
        return rows, order, cut


@compiled
def _halve_all(rows: Array, order: Indices, cut: Indices) -> None:
    plane = np.empty((3, rows.shape[1]))
    pending = np.empty(len(rows), np.intp)  # the ends of the cells that lie ahead
    pending[0] = len(rows)
    top = start = 0
    while top >= 0:
        end = pending[top]
        middle = _halve(rows, order, start, end, plane) if end - start > 2 else end
        if start < middle < end:
            cut[middle] = end - start
            top += 1
            pending[top] = middle
        else:
            start = end
            top -= 1


@inlined
def _halve(rows: Array, order: Indices, start: int, end: int, plane: Array) -> int:
    """Sort a cell's rows into its two halves, and give the start of the second. ``plane`` is room to work in."""
    width = rows.shape[1]
    for axis in range(width):
        total = 0.0
        for i in range(start, end):
            total += rows[i, axis]
        plane[0, axis] = total / (end - start)
    farthest = start
    most = 0.0
    for i in range(start, end):
        square = 0.0
        for axis in range(width):
            square += (rows[i, axis] - plane[0, axis]) ** 2
        if square > most:
            farthest = i
            most = square
    for axis in range(width):
        plane[1, axis] = (rows[farthest, axis] - plane[0, axis]) / math.sqrt(most)
    for _ in range(_POWER_STEPS):
        _towards_principal_axis(rows, start, end, plane)
    middle = start
    for i in range(
        start, end
    ):  # every row is swapped, since a branch here would be guessed wrongly half the time
        height = 0.0
        for axis in range(width):
            own = rows[i, axis]
            height += (own - plane[0, axis]) * plane[1, axis]
            rows[i, axis] = rows[middle, axis]
            rows[middle, axis] = own
        order[i], order[middle] = order[middle], order[i]
        middle += height > 0
    return middle


@inlined
def _towards_principal_axis(rows: Array, start: int, end: int, plane: Array) -> None:
    """Take a step of the power method. The rows of ``plane`` are the centroid, the axis and room to work in."""
    width = rows.shape[1]
    for axis in range(width):
        plane[2, axis] = 0.0
    for i in range(start, end):
        height = 0.0
        for axis in range(width):
            height += (rows[i, axis] - plane[0, axis]) * plane[1, axis]
        for axis in range(width):
            plane[2, axis] += height * (rows[i, axis] - plane[0, axis])
    length = 0.0
    for axis in range(width):
        length += abs(plane[2, axis])
    for axis in range(width):
        plane[1, axis] = plane[2, axis] / length
