"""The Gauss transform in Fourier space, where the kernel is diagonal."""

import functools
import math

import finufft
import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.threads import thread_count
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.targets import Targets

_MAX_MODES = 3_000_000  # the upsampled grid then takes 400 MB


class FourierTransform:
    """A type-1 FINUFFT, a multiplication, and the adjoint."""

    @staticmethod
    def cost(points: Array, box: Box, t: float, accuracy: float, budget: float = math.inf) -> float:
        modes = _periods_and_modes(box, t, accuracy)[1]
        if len(modes) > 3 or np.log(modes).sum() > math.log(_MAX_MODES):
            return math.inf
        stencil = math.pow(1 - math.log10(accuracy), len(modes))
        return 2e6 + len(points) * (100 + 1.2 * stencil) + 50 * float(np.prod(2 * modes))

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None:
        self.accuracy, self._box = accuracy, box
        self.excludes, self.outside = box.excludes, box.excludes(points)
        self._periods, modes = _periods_and_modes(box, t, accuracy)
        self._modes = tuple(int(count) for count in modes)
        factors = []
        for period, count in zip(self._periods, self._modes, strict=True):
            frequencies = 2 * math.pi / period * (np.arange(count) - count // 2)
            factors.append(math.sqrt(4 * math.pi * t) / period * np.exp(-t * frequencies**2))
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
        cells = np.array(self._modes) // 2 + 1
        order, _, positions = self._box.sort(points, cells)
        steps = 2 * math.pi * self._box.extent / (self._periods * cells)
        plan.setpts(*((x - n / 2) * step for x, n, step in zip(positions.T, cells, steps, strict=True)))
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return plan, place

    def __call__(self, columns: Array, targets: Targets) -> tuple[Array, float]:
        """Columns travel in pairs, as real and imaginary parts."""
        reader, place = (
            self._plan_at(targets.points) if targets.rows is None else (None, self._place[targets.rows])
        )
        packed, sums = np.zeros((2, len(self._place)), np.complex128)
        results, largest = np.empty((len(targets), columns.shape[1])), 0.0
        for first in range(0, columns.shape[1], 2):
            pair = range(first, min(first + 2, columns.shape[1]))
            for part, column in zip((packed.real, packed.imag), pair, strict=False):
                part[self._place] = columns[:, column]
            spectrum = self._symbol * self._plan.execute(packed)
            self._plan.execute_adjoint(spectrum, out=sums)
            if first == 0:
                largest = sums.real.max()
            answer = sums if reader is None else reader.execute_adjoint(spectrum)
            for part, column in zip((answer.real, answer.imag), pair, strict=False):
                results[:, column] = part[place]
        return results, largest


def _periods_and_modes(box: Box, t: float, accuracy: float) -> tuple[Array, Array]:
    """Padding that hides the periodic images, and the modes at which the kernel's transform has died."""
    # Both errors reach across the whole box, so they add up over the kernel-sized cells in it.
    exponent = np.log1p(box.extent / math.sqrt(4 * math.pi * t)).sum() - math.log(accuracy)
    periods = box.extent + math.sqrt(4 * t * exponent)
    return periods, 2 * np.ceil(math.sqrt(exponent / t) * periods / (2 * math.pi)) + 1
