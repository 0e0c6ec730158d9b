"""The Gauss transform by polynomial interpolation in cells, for clouds with many points to a cell.

The kernel is a product over the axes. Along one axis, in a basis of Chebyshev polynomials on each cell, it
is a matrix U Uᵀ of low rank. So the points are spread onto their cell's basis, each axis is multiplied by
Uᵀ and then by U, and the resulting polynomials are read at the targets. All of it is real matrix products.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.threads import T, map_blocks, serial_blas
from beltrami.estimators.gauss.box import Box, Sorted
from beltrami.estimators.targets import Targets

_TERMS = 8  # along each axis of a cell
_CHUNK = 48  # points whose basis fits in the fastest cache
_MAX_SLAB = 4_000_000  # coefficients in one layer of cells
_MAX_CELLS = 128  # along an axis


class ChebyshevTransform:
    @staticmethod
    def cost(points: Array, box: Box, t: float, accuracy: float, budget: float = math.inf) -> float:
        if len(box.low) > 4:
            return math.inf
        cells = _cells(box, t, accuracy)
        if cells.max() > _MAX_CELLS or _TERMS * np.prod(_TERMS * cells[1:]) > _MAX_SLAB:
            return math.inf
        grid = float(np.prod(_TERMS * cells) * (2 + 0.12 * cells[-1]) + 1e3 * np.sum(cells**3))
        return 2e6 + len(points) * (30 + 0.1 * math.pow(_TERMS, len(cells))) + grid

    def __init__(self, points: Array, box: Box, t: float, accuracy: float) -> None:
        self.accuracy, self._box, self._cells = accuracy, box, _cells(box, t, accuracy).astype(np.intp)
        self.excludes, self.outside = box.excludes, box.excludes(points)
        self._sources = box.sort(points, self._cells)
        widths = box.extent / self._cells / math.sqrt(4 * t)
        with serial_blas():
            self._factors = [_factor(n, h, accuracy) for n, h in zip(self._cells, widths, strict=True)]

    def __call__(self, columns: Array, targets: Targets) -> tuple[Array, float]:
        everywhere = targets.rows is not None and 2 * len(targets) > len(columns)
        places = self._sources if everywhere else self._box.sort(targets.points, self._cells)
        sums, largest = np.empty((len(places.order), columns.shape[1])), 0.0
        batch = max(1, min(8, 2 * _MAX_SLAB // int(_TERMS * np.prod(_TERMS * self._cells[1:]))))
        with serial_blas():
            for first in range(0, columns.shape[1], batch):
                core = self._compress(columns, first, min(batch, columns.shape[1] - first))
                self._expand(core, places, sums, first)
                if first == 0:  # the constant terms are the cells' mean sums
                    largest = _multiply(core[:, 0], [factor[::_TERMS].T for factor in self._factors]).max()
        return sums if targets.everywhere or not everywhere else sums[targets.rows], largest

    def _compress(self, columns: Array, first: int, count: int) -> Array:
        """(r₁, count, r₂, ...). Each thread takes a layer of cells at a time, so no whole grid is held."""

        def work(layer: int) -> Array:
            slab = np.zeros((_TERMS, count, *(_TERMS * self._cells[1:])))
            _transfer(*self._sources, self._cells, layer, columns, first, slab.reshape(-1), True)
            return _multiply(slab, self._factors[1:])

        layers = np.concatenate(self._by_layer(work, self._sources))
        return np.tensordot(self._factors[0], layers, (0, 0))

    def _expand(self, core: Array, places: Sorted, sums: Array, first: int) -> None:
        layers = np.tensordot(self._factors[0], core, 1).reshape(-1, _TERMS, *core.shape[1:])

        def work(layer: int) -> None:
            slab = _multiply(layers[layer], [factor.T for factor in self._factors[1:]], grows=True)
            _transfer(*places, self._cells, layer, sums, first, slab.reshape(-1), False)

        self._by_layer(work, places)

    def _by_layer(self, work: Callable[[int], T], places: Sorted) -> list[T]:
        """The fullest layers start first, so that the threads finish together."""
        queue = np.argsort(-np.diff(places.starts[:: self._cells[1:].prod()]))
        results = map_blocks(lambda k: work(int(queue[k.start])), len(queue), 1)
        return [results[k] for k in np.argsort(queue)]


def _cells(box: Box, t: float, accuracy: float) -> Array:
    """Interpolation on a width h is off by 2 (h/4)⁸ max|G⁽⁸⁾| / 8!, at both ends and along every axis."""
    error_at_unit_width = 2 * 105 / math.factorial(_TERMS) / (4 * math.sqrt(2)) ** _TERMS
    return np.ceil(
        box.extent / math.sqrt(t) * math.pow(2 * len(box.low) * error_at_unit_width / accuracy, 1 / _TERMS)
    )


@functools.lru_cache(maxsize=16)
def _factor(cells: int, width: float, accuracy: float) -> Array:
    """U, (8 cells, rank), for the kernel exp(-r²)."""
    nodes = chebyshev.chebpts1(_TERMS)
    x = (width * (np.arange(cells)[:, None] + nodes / 2)).ravel()
    values, vectors = np.linalg.eigh(np.exp(-((x[:, None] - x) ** 2)))
    kept = values > max(accuracy / 20, 4e-16 * values[-1])
    at_nodes = (vectors[:, kept] * np.sqrt(values[kept])).reshape(cells, _TERMS, -1)
    return np.linalg.solve(chebyshev.chebvander(nodes, _TERMS - 1), at_nodes).reshape(len(x), -1)


def _multiply(tensor: Array, matrices: list[Array], grows: bool = False) -> Array:
    """Multiplies the last axes by a matrix each. The very last is quickest, so it goes where most work is."""
    axes = list(enumerate(matrices, start=tensor.ndim - len(matrices)))
    for axis, matrix in axes if grows else reversed(axes):
        before, after = tensor.shape[:axis], tensor.shape[axis + 1 :]
        if after:
            tensor = matrix.T @ tensor.reshape(-1, len(matrix), math.prod(after))
        else:
            tensor = tensor.reshape(-1, len(matrix)) @ matrix
        tensor = tensor.reshape(*before, -1, *after)
    return tensor


@compiled
def _transfer(
    order: Indices,
    starts: Indices,
    positions: Array,
    cells: Indices,
    layer: int,
    data: Array,
    first: int,
    slab: Array,
    spread: bool,
) -> None:
    """Spreads columns of ``data`` from ``first`` on onto one layer's coefficients, or reads them off there."""
    width, in_layer = len(cells), (len(starts) - 1) // cells[0]
    terms = _TERMS ** (width - 1)
    count = len(slab) // (_TERMS * terms * in_layer)
    basis, products = np.zeros((width * _TERMS, _CHUNK)), np.ones((terms, _CHUNK))
    lines, numbers = np.empty((_TERMS * count, _CHUNK)), np.empty(_CHUNK)
    block, part = np.empty((_TERMS * count, terms)), np.empty((_TERMS * count, terms))
    corner, offsets = np.empty(width, np.intp), np.zeros(terms, np.intp)
    for cell in range(layer * in_layer, (layer + 1) * in_layer):
        if starts[cell] == starts[cell + 1]:
            continue
        _locate(cell, cells, corner, offsets)
        for row in range(len(block)):
            for term in range(terms):
                block[row, term] = slab[row * terms * in_layer + offsets[term]]
        for start in range(starts[cell], starts[cell + 1], _CHUNK):
            size = min(_CHUNK, starts[cell + 1] - start)
            _evaluate(positions[start:], size, corner, basis, products)
            if not spread:
                np.dot(block, products, lines)
            for column in range(count):
                for j in range(_CHUNK):
                    numbers[j] = data[order[start + j], first + column] if spread and j < size else 0.0
                for k in range(_TERMS):
                    for j in range(_CHUNK):
                        if spread:
                            lines[k * count + column, j] = basis[k, j] * numbers[j]
                        else:
                            numbers[j] += basis[k, j] * lines[k * count + column, j]
                for j in range(0 if spread else size):
                    data[order[start + j], first + column] = numbers[j]
            if spread:
                np.dot(lines, products.T, part)
                for row in range(len(block)):
                    for term in range(terms):
                        block[row, term] += part[row, term]
        for row in range(len(block) if spread else 0):
            for term in range(terms):
                slab[row * terms * in_layer + offsets[term]] = block[row, term]


@inlined
def _locate(cell: int, cells: Indices, corner: Indices, offsets: Indices) -> None:
    """A cell's index along each axis, and where its coefficients lie in a row of the slab."""
    offsets[0], known, stride = 0, 1, 1
    for axis in range(len(cells) - 1, 0, -1):
        cell, corner[axis] = divmod(cell, cells[axis])
        for k in range(_TERMS - 1, -1, -1):
            for term in range(known):
                offsets[k * known + term] = offsets[term] + (corner[axis] * _TERMS + k) * stride
        known, stride = known * _TERMS, stride * _TERMS * cells[axis]
    corner[0] = cell


@inlined
def _evaluate(positions: Array, size: int, corner: Indices, basis: Array, products: Array) -> None:
    """The polynomials along each axis, and their products over all axes but the first."""
    for axis in range(len(corner)):
        row = axis * _TERMS
        for j in range(size):
            basis[row, j], basis[row + 1, j] = 1.0, 2 * (positions[j, axis] - corner[axis]) - 1
        for k in range(row + 2, row + _TERMS):
            for j in range(_CHUNK):
                basis[k, j] = 2 * basis[row + 1, j] * basis[k - 1, j] - basis[k - 2, j]
    known = 1
    for axis in range(len(corner) - 1, 0, -1):
        for k in range(1, _TERMS):
            for term in range(known):
                for j in range(_CHUNK):
                    products[k * known + term, j] = basis[axis * _TERMS + k, j] * products[term, j]
        known *= _TERMS
