"""Gauss sums over every pair, a tile of the kernel matrix at a time, for clouds in many dimensions.

A tile's exponents are one matrix product, as ‖z‖² + ‖x‖² - 2 z·x. Among the samples, it also serves its mirror image.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array, Indices, thinned
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks, serial_blas, sum_blocks
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.gauss.terms import decay
from beltrami.estimators.targets import Targets

SIDE = 256  # a tile then takes half a megabyte, and stays in the cache
_ROUNDING = 1e-15  # of the largest squared norm: the error in a squared distance


class TileSum:
    """``precision`` is what cancellation leaves. It is poor on a cloud that is very wide beside its kernel."""

    def __init__(self, points: Array, t: float) -> None:
        self._centre = middle(points)
        self._t = t
        self._sources = lifted(points, self._centre, t)
        self.precision = precision_of(points, t)

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        assert targets.values is not None
        level = (values.min(axis=0) + values.max(axis=0)) / 2  # keeps the binomial expansion from cancelling
        powers = [(values - level) ** k for k in range(1, power + 1)]
        columns = charges[:, None] * np.hstack([np.ones((len(charges), 1)), *powers])
        with serial_blas():
            moments = self._among_samples(columns) if targets.everywhere else self._at(targets, columns)
        mass = moments[:, :1]
        first, second = np.hsplit(moments[:, 1:], [len(level)])
        f = targets.values - level
        return Sums(mass[:, 0], f * mass - first if power == 1 else f * (f * mass - 2 * first) + second)

    def _among_samples(self, columns: Array) -> Array:
        """Take only the tiles on and above the diagonal."""

        def strip(rows: slice) -> Array:
            left = mirrored(self._sources[rows])
            own = np.arange(rows.start, rows.stop)
            sums = np.zeros_like(columns)
            for start in range(rows.start, len(columns), SIDE):
                tile = self._tile(left, own, start)
                sums[rows] += tile @ columns[start : start + SIDE]
                if start > rows.start:
                    sums[start : start + SIDE] = tile.T @ columns[rows]
            return sums

        return sum_blocks(strip, len(columns), SIDE)

    def _at(self, targets: Targets, columns: Array) -> Array:
        own = np.full(len(targets), -1) if targets.rows is None else targets.rows

        def strip(part: slice) -> Array:
            left = mirrored(lifted(targets.points[part], self._centre, self._t))
            tiles = range(0, len(self._sources), SIDE)
            return np.asarray(sum(self._tile(left, own[part], k) @ columns[k : k + SIDE] for k in tiles))

        return np.concatenate(map_blocks(strip, len(targets), SIDE // 2))

    def _tile(self, left: Array, own: Indices, start: int) -> Array:
        tile: Array = left @ self._sources[start : start + SIDE].T
        _exponentiate(tile, own - start)
        return tile


def lifted(points: Array, centre: Array, t: float) -> Array:
    """Give the rows (x, ‖x‖²/2, 1) in units of √(2t)."""
    rows = np.empty((len(points), points.shape[1] + 2))
    offsets = rows[:, :-2]
    np.subtract(points, centre, out=offsets)
    offsets *= 1 / math.sqrt(2 * t)
    rows[:, -2] = np.vecdot(offsets, offsets) / 2
    rows[:, -1] = 1
    return rows


def precision_of(points: Array, t: float) -> float:
    """Give the relative error of a term."""
    return _ROUNDING * (1 + float(cdist(middle(points)[None], points, "sqeuclidean").max()) / t)


def middle(points: Array) -> Array:
    """Give a point about which the norms are small."""
    return np.asarray(np.median(thinned(points, 64), axis=0))


def mirrored(rows: NDArray[Any]) -> NDArray[Any]:
    """Give the rows (-z, 1, ‖z‖²/2), whose product with a lifted x is ‖z - x‖²/2."""
    return np.hstack([-rows[:, :-2], rows[:, :-3:-1]])


@compiled
def _exponentiate(tile: Array, own: Indices) -> None:
    """Turn exponents into the kernel, without each row's ``own`` column."""
    for i in range(len(tile)):
        for j in range(tile.shape[1]):
            tile[i, j] = decay(tile[i, j])
        if 0 <= own[i] < tile.shape[1]:
            tile[i, own[i]] = 0.0
