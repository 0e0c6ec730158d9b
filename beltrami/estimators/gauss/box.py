"""The part of space that a transform covers, and the cells that it is cut into."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask, thinned
from beltrami._core.compiled import compiled, inlined


class Sorted(NamedTuple):
    order: Indices  # the rows, cell by cell
    starts: Indices  # where each cell begins in that order; cells are numbered as in a C array
    positions: Array  # (n, D), in that order, in cell widths from the box's low corner


@dataclass(frozen=True)
class Box:
    low: Array
    high: Array

    @classmethod
    def around(cls, points: Array, t: float) -> "Box":
        """The bounding box, short of a few far outliers, which would cost more cells than they are worth."""
        low, high = np.quantile(thinned(points, 4000), [0.005, 0.995], axis=0)
        slack = (high - low) / 2 + 4 * math.sqrt(t)
        low, high = _bounds_within(points, low - slack, high + slack)
        padding = np.maximum(1e-3 * math.sqrt(t), np.spacing(np.abs(high)))  # a flat cloud needs a thickness
        return cls(low - padding, high + padding)

    @property
    def extent(self) -> Array:
        return self.high - self.low

    def excludes(self, points: Array) -> Mask:
        return _outside(points, self.low, self.high)

    def sort(self, points: Array, cells: Indices) -> Sorted:
        """Points outside the box are moved onto it; their sums must come from elsewhere."""
        found = Sorted(
            np.empty(len(points), np.intp), np.zeros(cells.prod() + 2, np.intp), np.empty_like(points)
        )
        _counting_sort(points, self.low, cells / self.extent, cells, *found)
        return found._replace(starts=found.starts[:-1])


@compiled
def _bounds_within(points: Array, floor: Array, ceiling: Array) -> tuple[Array, Array]:
    low, high = ceiling.copy(), floor.copy()
    for i in range(len(points)):
        for axis in range(len(low)):
            if floor[axis] <= points[i, axis] <= ceiling[axis]:
                low[axis], high[axis] = min(low[axis], points[i, axis]), max(high[axis], points[i, axis])
    return low, high


@compiled
def _outside(points: Array, low: Array, high: Array) -> Mask:
    outside = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        for axis in range(len(low)):
            outside[i] |= not low[axis] <= points[i, axis] <= high[axis]
    return outside


@compiled
def _counting_sort(
    points: Array, low: Array, scale: Array, cells: Indices, order: Indices, starts: Indices, positions: Array
) -> None:
    for i in range(len(points)):
        starts[_cell(points, i, low, scale, cells) + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(points)):
        cell = _cell(points, i, low, scale, cells) + 1
        place = starts[cell]
        order[place], starts[cell] = i, place + 1
        for axis in range(len(cells)):
            positions[place, axis] = min(max((points[i, axis] - low[axis]) * scale[axis], 0), cells[axis])


@inlined
def _cell(points: Array, i: int, low: Array, scale: Array, cells: Indices) -> int:
    cell = 0
    for axis in range(len(cells)):
        position = (points[i, axis] - low[axis]) * scale[axis]
        cell = cell * cells[axis] + int(min(max(position, 0), cells[axis] - 1))
    return cell
