"""The part of space that a transform covers, and the cells that it is cut into."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask, thinned
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.threads import map_blocks, serial_blas

_SOME = 2000  # points, from which the cloud's span is found


class Sorted(NamedTuple):
    order: Indices  # the rows, cell by cell
    starts: Indices  # where each cell begins in that order; cells are numbered as in a C array
    positions: Array  # (n, D), in that order, in cell widths from the box's low corner


@dataclass(frozen=True)
class Box:
    """Where a cloud spans fewer dimensions than it has, the box lies along ``axes`` through ``origin``."""

    low: Array
    high: Array
    origin: Array
    axes: Array | None  # (D, k), orthonormal
    thickness: float  # how far off the axes' span a point may be
    notes: dict[Any, Any] = field(default_factory=dict)  # what a route has found out about this cloud

    @staticmethod
    def cost(points: Array) -> float:
        """Give the nanoseconds of a sum that is too quick to repay the search for a box, by two SVDs."""
        some, width = min(len(points), _SOME), points.shape[1]
        return float(3e6 + 5 * some * width * min(some, width))

    @classmethod
    def around(cls, points: Array, t: float, accuracy: float) -> "Box":
        """The bounding box, short of a few far outliers, which would cost more cells than they are worth."""
        # Ignoring heights up to h changes the kernel by a factor of at most 1 - h²/t.
        thickness = math.sqrt(t * accuracy / 10)
        origin, axes = _span(thinned(points, _SOME), thickness)
        inner = points if axes is None else (points - origin) @ axes
        low, high = np.quantile(thinned(inner, 4000), [0.005, 0.995], axis=0)
        slack = (high - low) / 2 + 4 * math.sqrt(t)
        low, high = _bounds_within(inner, low - slack, high + slack)
        padding = np.maximum(1e-3 * math.sqrt(t), np.spacing(np.abs(high)))  # a flat cloud needs a thickness
        return cls(low - padding, high + padding, origin, axes, thickness)

    @property
    def extent(self) -> Array:
        return self.high - self.low

    def excludes(self, points: Array) -> Mask:
        if (axes := self.axes) is None:
            return _outside(points, self.low, self.high)

        def work(part: slice) -> Mask:
            offsets = points[part] - self.origin
            offsets -= (inner := offsets @ axes) @ axes.T
            off: Mask = np.vecdot(offsets, offsets) > self.thickness**2
            return off | _outside(inner, self.low, self.high)

        with serial_blas():
            return np.concatenate(map_blocks(work, len(points), 4096))

    def sort(self, points: Array, cells: Indices) -> Sorted:
        """Points outside the box are moved onto it; their sums must come from elsewhere."""
        points = points if self.axes is None else (points - self.origin) @ self.axes
        found = Sorted(
            np.empty(len(points), np.intp), np.zeros(cells.prod() + 2, np.intp), np.empty_like(points)
        )
        _counting_sort(points, self.low, cells / self.extent, cells, *found)
        return found._replace(starts=found.starts[:-1])


def _span(some: Array, thickness: float) -> tuple[Array, Array | None]:
    """A point and the axes of the flat that holds nearly all the points, if it is not the whole space."""
    origin = np.median(some, axis=0)
    for _ in range(2):  # the first pass finds the outliers, each of which has a direction to itself
        origin = some[np.argmin(np.linalg.norm(some - origin, axis=1))]
        with serial_blas():
            left, spreads, axes = np.linalg.svd(some - origin, full_matrices=False)
        rank = max(1, np.count_nonzero(spreads > thickness * math.sqrt(len(some)) / 4))
        leverage = np.sum(left[:, :rank] ** 2, axis=1)
        some = some[leverage <= np.quantile(leverage, 0.97)]
    return origin, np.ascontiguousarray(axes[:rank].T) if rank < some.shape[1] else None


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
