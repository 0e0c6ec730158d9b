"""The Gauss transform in Fourier space, where the kernel is diagonal.

The charges are spread onto a grid through a window, filtered by a real FFT, and read back through the same window,
which is the "exponential of a semicircle" of Barnett, Magland and af Klinteberg (2019). A general non-uniform FFT
needs a grid twice as fine as its modes, to keep the highest from aliasing. Here the kernel damps those, so the grid
is no finer than the modes, and in space it is an eighth of the size.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.lanes import LANES, padded
from beltrami._core.machine.threads import map_blocks, thread_count
from beltrami.estimators.gauss.box import Box, Sorted
from beltrami.estimators.gauss.terms import decay
from beltrami.estimators.targets import Targets

_MAX_NODES = 25_000_000  # the grid and its transform then take 400 MB
_AXES = 3  # a cloud with fewer gets leading axes of one node
_CELL = 4  # steps of the grid. Points are taken cell by cell, so that their nodes are in the cache
_BANDS = 32  # of cells, which the threads share out
_MARGIN = (
    30  # times as accurate as asked is each window, since a sum has six and they are bounded only roughly
)
_COARSEST = 0.01  # accuracy, at which a window is as narrow as it can be
_REFINEMENTS = (1, 1.5, 2.5)
_OVERHEAD = 2e6  # nanoseconds a sum,
_POINT = 300  # and for each point, before its window
_SHARED = 20_000  # points and nodes, from which threads pay


class FourierTransform:
    @staticmethod
    def cost(points: Array, box: Box, t: float, accuracy: float, budget: float = math.inf) -> float:
        if len(box.low) > _AXES or budget < _OVERHEAD + _POINT * len(points):
            return math.inf
        return _Grid.cheapest(len(points), box, t, accuracy).cost

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None:
        self.accuracy = accuracy
        self.excludes = box.excludes
        self.outside = box.excludes(points)
        self._box = box
        step, self._width, self._shape, nodes, _ = _Grid.cheapest(len(points), box, t, accuracy)
        self._step = step
        self._nodes = tuple(fft.next_fast_len(int(count), real=True) for count in nodes)
        self._cells = np.ceil(box.extent / (_CELL * step)).astype(np.intp)
        self._sources = self._sorted(points)
        frequencies = [*map(fft.fftfreq, self._nodes[:-1]), fft.rfftfreq(self._nodes[-1])]
        symbols = [self._symbol(2 * math.pi * each, t / step**2) for each in frequencies]
        # The first axis is kept apart, since the whole product would take as much memory as the grid.
        across = functools.reduce(np.multiply.outer, symbols[1:], np.ones(()))
        self._symbols = (symbols[0].reshape(-1, *[1] * across.ndim), across)

    def __call__(self, columns: Array, targets: Targets) -> tuple[Array, float]:
        everywhere = targets.rows is not None and 2 * len(targets) > len(columns)
        places = self._sources if everywhere else self._sorted(targets.points)
        sums = np.empty((columns.shape[1], len(places.order)))
        largest = 0.0
        for number, column in enumerate(columns.T):
            grid = np.zeros(self._nodes)
            self._transfer(self._sources, np.ascontiguousarray(column), grid, spread=True)
            workers = thread_count() if grid.size > _SHARED else 1
            spectrum = fft.rfftn(grid, workers=workers)
            del grid
            for symbol in self._symbols:
                spectrum *= symbol
            grid = fft.irfftn(spectrum, self._nodes, workers=workers, overwrite_x=True)
            del spectrum
            self._transfer(places, sums[number], grid, spread=False)
            if number == 0:  # the window is nowhere negative, and its integral is its transform at zero
                largest = float(grid.max() * self._window_transform(np.zeros(1))[0] ** grid.ndim)
        if everywhere and not targets.everywhere:
            sums = sums[:, targets.rows]
        return np.ascontiguousarray(sums.T), largest

    def _sorted(self, points: Array) -> Sorted:
        """Give the points by cell, at positions in steps of the grid."""
        found = self._box.sort(points, self._cells)
        return found._replace(positions=found.positions * (self._box.extent / (self._cells * self._step)))

    def _symbol(self, angles: Array, t: float) -> Array:
        """Give the kernel's transform along one axis, over that of the two windows. Lengths are in steps."""
        return np.asarray(
            math.sqrt(4 * math.pi * t) * np.exp(-t * angles**2) / self._window_transform(angles) ** 2
        )

    def _window_transform(self, angles: Array) -> Array:
        """Give that of 2 exp(-β) sinh(β√(1 - z²)), which differs from the window by exp(-β) at most."""
        root = np.sqrt(self._shape**2 - (angles * self._width / 2) ** 2)
        return np.asarray(
            math.pi * self._width * self._shape * special.i1e(root) * np.exp(root - self._shape) / root
        )

    def _transfer(self, places: Sorted, data: Array, grid: Array, spread: bool) -> None:
        """Spread or read on all cores. Every other band is taken at a time, so that no two write to one node."""
        layers = int(self._cells[0])
        thickness = max(math.ceil(layers / _BANDS), math.ceil(2 * (self._width + LANES) / _CELL))
        cuts = places.starts[np.append(np.arange(0, layers, thickness), layers) * self._cells[1:].prod()]
        bands = list(itertools.pairwise(cuts))
        nodes = (1, 1, *grid.shape)[-_AXES:]
        window = (self._width, self._shape)

        def work(some: list[tuple[int, int]], part: slice) -> None:
            for start, end in some[part]:
                rows = places.order[start:end]
                _transfer(rows, places.positions[start:end], data, grid.reshape(-1), nodes, window, spread)

        for some in (bands[::2], bands[1::2]):
            map_blocks(functools.partial(work, some), len(some), 1 if len(data) > _SHARED else _BANDS)


class _Grid(NamedTuple):
    step: float
    width: int  # of the window, in steps
    shape: float  # its β
    nodes: Array  # along each axis
    cost: float

    @classmethod
    def cheapest(cls, count: int, box: Box, t: float, accuracy: float) -> "_Grid":
        """Choose how fine it is. A finer one buys a narrower window, which pays while points outnumber nodes."""
        # The errors of the periodic images and of the lost modes reach across the whole box, so they add up over
        # the kernel-sized cells in it.
        exponent = np.log1p(box.extent / math.sqrt(4 * math.pi * t)).sum() - math.log(
            min(accuracy, _COARSEST)
        )
        grids = []
        for refinement in _REFINEMENTS:
            step = math.pi * math.sqrt(t / exponent) / refinement
            width, shape = _window(step, t, min(accuracy, _COARSEST))
            nodes = np.ceil(box.extent / step + max(math.sqrt(4 * t * exponent) / step, width + LANES + 1))
            size = math.exp(np.log(nodes).sum()) if np.log(nodes).sum() < math.log(_MAX_NODES) else math.inf
            cost = _OVERHEAD + count * (_POINT + 1.5 * math.pow(width, len(nodes))) + 35 * size
            grids.append(cls(step, width, shape, nodes, cost))
        return min(grids, key=lambda grid: grid.cost)


def _window(step: float, t: float, accuracy: float) -> tuple[int, float]:
    """Give the window's width in steps and its β: the narrowest whose aliases the kernel damps enough."""
    shape = math.log(_MARGIN / accuracy)
    angles = np.linspace(0, math.pi, 33)

    widths = np.arange(2, int(2 * shape / math.pi))

    def level(angles: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(shape**2 - np.outer(widths / 2, angles) ** 2, 0)))

    aliases = level(2 * math.pi - angles) - level(angles) - t * (angles / step) ** 2
    return int(widths[aliases.max(axis=1) <= 1 - shape].min(initial=widths[-1])), shape


@compiled
def _transfer(
    rows: Indices,
    positions: Array,
    data: Array,
    grid: Array,
    nodes: tuple[int, ...],
    window: tuple[int, float],
    spread: bool,
) -> None:
    """Spread these rows of the data onto the flattened grid, or read them off it."""
    width, shape = window
    missing = _AXES - positions.shape[1]
    room = padded(width)
    weights = np.zeros((_AXES, room))
    weights[:missing, 0] = 1.0
    planes = width if missing == 0 else 1
    lines = width if missing < 2 else 1
    for i in range(len(rows)):
        corner = 0
        for axis in range(missing, _AXES):
            node = int(positions[i, axis - missing])
            corner = corner * nodes[axis] + node
            fraction = positions[i, axis - missing] - node
            for k in range(room):
                z = (k + 1 - fraction) * (2 / width) - 1
                weight = decay(shape * z * z / (1 + math.sqrt(abs(1 - z * z))))
                weights[axis, k] = weight if k < width else 0.0
        value = data[rows[i]] if spread else 0.0
        for a in range(planes):
            for b in range(lines):
                start = np.uintp(
                    corner + (a * nodes[1] + b) * nodes[2]
                )  # unsigned, so that the loops vectorise
                across = weights[0, a] * weights[1, b]
                if spread:
                    for k in range(room):
                        grid[start + np.uintp(k)] += value * across * weights[2, k]
                else:
                    along = 0.0
                    for k in range(room):
                        along += grid[start + np.uintp(k)] * weights[2, k]
                    value += across * along
        if not spread:
            data[rows[i]] = value
