"""Gauss sums in Fourier space, where the kernel is diagonal."""

import functools
import math
from dataclasses import dataclass

import finufft
import numpy as np

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.compiled import compiled
from beltrami._core.threads import thread_count
from beltrami.estimators.gauss.sums import Sums
from beltrami.estimators.gauss.tree import TreeSum
from beltrami.estimators.targets import Targets

FINEST = 3e-14  # rounding stops FINUFFT about here
MAX_MODES = 3_000_000  # the upsampled grid then takes 400 MB
HEADROOM = 3  # masses may differ by this factor before the lightest need a finer transform
_FEW = 200  # direct sums at this many points cost about one transform


@dataclass(frozen=True)
class Box:
    """The part of space that the transform covers."""

    low: Array
    high: Array

    @classmethod
    def around(cls, points: Array, t: float) -> "Box":
        """The bounding box, short of a few far outliers, which would cost more modes than they are worth."""
        thinned = points[:: max(1, len(points) // 4000)]
        low, high = np.quantile(thinned, [0.005, 0.995], axis=0)
        slack = (high - low) / 2 + 4 * math.sqrt(t)
        return cls(*_bounds_within(points, low - slack, high + slack))

    def excludes(self, points: Array) -> Mask:
        outside = ((x < a) | (x > b) for x, a, b in zip(points.T, self.low, self.high, strict=True))
        return functools.reduce(np.logical_or, outside)

    def periods_and_modes(self, t: float, accuracy: float) -> tuple[Array, Array]:
        """Padding that hides the periodic images, and the modes at which the kernel's transform has died."""
        extent = self.high - self.low
        # Both errors reach across the whole box, so they add up over the kernel-sized cells in it.
        exponent = np.log1p(extent / math.sqrt(4 * math.pi * t)).sum() - math.log(accuracy)
        periods = extent + math.sqrt(4 * t * exponent)
        return periods, 2 * np.ceil(math.sqrt(exponent / t) * periods / (2 * math.pi)) + 1


class _Transform:
    """Σ_j c_j G(z, x_j) for complex c: a type-1 FINUFFT, a multiplication, and the adjoint."""

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None:
        self.accuracy, self._box = accuracy, box
        self._periods, modes = box.periods_and_modes(t, accuracy)
        self._modes = tuple(int(count) for count in modes)
        factors = [
            math.sqrt(4 * math.pi * t)
            / period
            * np.exp(-t * (2 * math.pi / period * (np.arange(m) - m // 2)) ** 2)
            for period, m in zip(self._periods, self._modes, strict=True)
        ]
        self._symbol = functools.reduce(np.multiply.outer, factors)
        self._plan, self._place = self._plan_at(points)

    def _plan_at(self, points: Array) -> tuple[finufft.Plan, Indices]:
        """A plan over the points sorted into cells, which spares FINUFFT its cache misses, and their places."""
        # A finer grid buys a narrower spreading stencil, which pays while points far outnumber modes.
        upsampling = 3.0 if 50 * self._symbol.size < len(points) else 2.0
        threads = thread_count() if len(points) + self._symbol.size > 20_000 else 1
        plan = finufft.Plan(
            1, self._modes, eps=self.accuracy, upsampfac=upsampling, nthreads=threads, spread_sort=0
        )
        angles, place = np.empty(points.shape[::-1]), np.empty(len(points), np.intp)
        cells = np.array(self._modes) // 2 + 1
        _sort_into_cells(
            points, self._box.low, self._box.high, 2 * math.pi / self._periods, cells, angles, place
        )
        plan.setpts(*angles)
        return plan, place

    def __call__(self, columns: list[Array], targets: Targets) -> tuple[list[Array], float]:
        """The sums for real columns, and the first column's largest sum at any sample.

        Columns travel in pairs, as real and imaginary parts.
        """
        reader, place = (
            self._plan_at(targets.points) if targets.rows is None else (None, self._place[targets.rows])
        )
        packed, sums = np.zeros((2, len(self._place)), np.complex128)
        results, largest = [], 0.0
        for first in range(0, len(columns), 2):
            pair = columns[first : first + 2]
            for part, column in zip((packed.real, packed.imag), pair, strict=False):
                part[self._place] = column
            spectrum = self._symbol * self._plan.execute(packed)
            self._plan.execute_adjoint(spectrum, out=sums)
            if first == 0:
                largest = sums.real.max()
            sums -= packed  # leaves each sample out of its own sum
            answer = sums if reader is None else reader.execute_adjoint(spectrum)
            results += [part[place] for part in (answer.real, answer.imag)[: len(pair)]]
        return results, largest


@compiled
def _bounds_within(points: Array, floor: Array, ceiling: Array) -> tuple[Array, Array]:
    low, high = ceiling.copy(), floor.copy()
    for i in range(len(points)):
        for axis in range(len(low)):
            if floor[axis] <= points[i, axis] <= ceiling[axis]:
                low[axis], high[axis] = min(low[axis], points[i, axis]), max(high[axis], points[i, axis])
    return low, high


@compiled
def _sort_into_cells(
    points: Array, low: Array, high: Array, frequency: Array, cells: Indices, angles: Array, place: Indices
) -> None:
    """A counting sort. Points outside the box are moved onto it; their sums come from elsewhere."""
    starts = np.zeros(cells.prod() + 1, np.intp)
    for i in range(len(points)):
        cell = 0
        for axis in range(len(cells)):
            turn = (
                (min(max(points[i, axis], low[axis]), high[axis]) - low[axis])
                * frequency[axis]
                / (2 * math.pi)
            )
            cell = cell * cells[axis] + int(turn * cells[axis])
        place[i] = cell
        starts[cell + 1] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(points)):
        cell = place[i]
        place[i] = starts[cell]
        starts[cell] += 1
        for axis in range(len(cells)):
            inside = min(max(points[i, axis], low[axis]), high[axis])
            angles[axis, place[i]] = (inside - (low[axis] + high[axis]) / 2) * frequency[axis]


class FourierSum:
    """Near-linear time for any t, in up to three ambient dimensions.

    A transform's error is a fraction of the *largest* mass, so it can swamp the mass at a lonely point, and
    one huge charge can swamp all the others. Such targets and sources are found and summed pair by pair.
    """

    def __init__(self, points: Array, t: float, precision: float, box: Box) -> None:
        self._points, self._t, self._precision, self._box = points, t, precision, box
        self._outside = box.excludes(points)
        self._transform = _Transform(points, box, t, max(precision / HEADROOM, FINEST))

    def __call__(self, charges: Array, values: Array, targets: Targets, power: int = 1) -> Sums:
        thinned = charges[:: max(1, len(charges) // 4000)]
        typical = np.quantile(thinned[thinned > 0], 0.9) if thinned.any() else np.inf
        apart = self._outside | (charges > 100 * typical)
        outside = self._box.excludes(targets.points) if targets.rows is None else self._outside[targets.rows]
        while True:
            result, largest = self._transformed(
                charges * ~apart if apart.any() else charges, values, targets, power
            )
            if apart.any():
                self._add_sources(result, apart, charges, values, targets, power)
            doubtful = outside | (self._precision * result.mass < self._transform.accuracy * largest)
            if np.count_nonzero(doubtful & ~outside) <= _FEW or self._transform.accuracy == FINEST:
                break
            lightest = np.partition(result.mass[~outside], _FEW)[_FEW]
            finer = max(self._precision * lightest / largest / 2, FINEST)
            self._transform = _Transform(self._points, self._box, self._t, finer)
        if doubtful.any():
            pairwise = TreeSum(self._points, self._t, self._precision, direct=doubtful.sum() <= 2 * _FEW)
            result.mass[doubtful], result.differences[doubtful] = pairwise(
                charges, values, targets[doubtful], power
            )
        return result

    def _transformed(self, charges: Array, values: Array, targets: Targets, power: int) -> tuple[Sums, float]:
        """The sums by the binomial theorem, and the largest mass, which sets the size of their error."""
        assert targets.values is not None
        # Centring keeps the expansion from cancelling. Scaling keeps one part of a pair from swamping the other.
        low, high = values.min(axis=0), values.max(axis=0)
        middle, half = (low + high) / 2, np.where(high > low, high - low, 2) / 2
        sources, here = ((values - middle) / half).T, ((targets.values - middle) / half).T
        columns = [charges, *(charges * f**k for f in sources for k in range(1, power + 1))]
        (mass, *moments), largest = self._transform(columns, targets)
        differences = np.empty(targets.values.shape)
        for column, f in enumerate(here):
            if power == 1:
                differences[:, column] = f * mass - moments[column]
            else:
                differences[:, column] = f * (f * mass - 2 * moments[2 * column]) + moments[2 * column + 1]
        differences *= half**power
        return Sums(mass, differences), largest

    def _add_sources(
        self, result: Sums, chosen: Mask, charges: Array, values: Array, targets: Targets, power: int
    ) -> None:
        pairwise = TreeSum(self._points[chosen], self._t, self._precision)
        rows = None if targets.rows is None else np.where(chosen, np.cumsum(chosen) - 1, -1)[targets.rows]
        extra = pairwise(
            charges[chosen], values[chosen], Targets(targets.points, rows, targets.values), power
        )
        for total, part in zip(result, extra, strict=True):
            total += part
