"""A cloud's degrees at many heat times a factor 2 apart, in one pass and to a few digits, as a sweep needs them.

Halving t squares the kernel, so one exponential of each pair serves every rung.
"""

import math

import numpy as np
from numpy.typing import NDArray

from beltrami._core.arrays import Array
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import serial_blas, sum_blocks
from beltrami.estimators.gauss.tiles import SIDE, lifted, middle, mirrored, precision_of

_RUNGS = 7
_ABOVE = 4  # of them lie above the time that is asked for first, since noise sends a sweep upwards
_ROUNDING = 0.01  # the worst error in a term that single precision may bring
_SINGLE = np.finfo(np.float32).eps / np.finfo(np.float64).eps
_NOTHING = 1e-18  # a term whose square would leave the normal numbers, which is slow


class Ladder:
    def __init__(self, points: Array) -> None:
        self._points = points
        self._degrees: dict[float, Array] = {}

    @property
    def is_in_use(self) -> bool:
        return bool(self._degrees)

    def degrees(self, t: float) -> Array | None:
        """Give Σ G(x_i, x_j) over j ≠ i, or None if single precision is too coarse for it."""
        if t not in self._degrees:
            top = t * 2**_ABOVE
            if _SINGLE * precision_of(self._points, top / 2 ** (_RUNGS - 1)) > _ROUNDING:
                return None
            self._degrees = {top / 2**rung: row for rung, row in enumerate(self._climb(top))} | self._degrees
        return self._degrees[t]

    def _climb(self, top: float) -> Array:
        size = len(self._points)
        sources = lifted(self._points, middle(self._points), top).astype(np.float32)

        def strip(rows: slice) -> Array:
            left = -mirrored(sources[rows])
            sums = np.zeros((2, _RUNGS, size), np.float32)
            for start in range(rows.start, size, SIDE):
                tile = left @ sources[start : start + SIDE].T
                np.exp(np.maximum(tile, 2 * math.log(_NOTHING), out=tile), out=tile)
                if start == rows.start:
                    tile = np.triu(tile, 1)
                _add_rungs(tile, rows.start, start, sums[0], sums[1])
            return np.asarray(sums.sum(axis=0, dtype=float))

        with serial_blas():
            return sum_blocks(strip, size, SIDE)


@compiled
def _add_rungs(
    tile: NDArray[np.float32],
    row: int,
    column: int,
    by_row: NDArray[np.float32],
    by_column: NDArray[np.float32],
) -> None:
    """Add the sums of the tile's rows and columns at each rung, squaring it from one to the next."""
    for i in range(len(tile)):
        terms = tile[i]
        for rung in range(_RUNGS):
            sums = by_column[rung, column:]
            total = np.float32(0)
            for j in range(len(terms)):
                term = terms[j] if terms[j] > np.float32(_NOTHING) else np.float32(0)
                total += term
                sums[j] += term
                terms[j] = term * term
            by_row[rung, row + i] += total
