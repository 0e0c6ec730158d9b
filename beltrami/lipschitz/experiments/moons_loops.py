"""The compiled loops behind the two-moons penalties, on the probabilities p of the second class.

The softmax outputs are F = (1 - p, p), so ‖F_i - F_j‖² is 2(p_i - p_j)². Indices into a band are unsigned, which
spares a loop the test for negative ones.
"""

import math
from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled
from beltrami.lipschitz.experiments.moons_network import Singles

_LANES = 32  # entries that one turn of a vectorised loop takes
_PLACE = 511  # the low bits of a slope, given up to hold its place in a row. They must span the 402 points


class Band(NamedTuple):
    """A sparse matrix as one dense run of columns a row. Runs are short where points are sorted along an axis."""

    starts: Indices
    entries: Singles

    @classmethod
    def of(cls, matrix: Array) -> "Band":
        size = len(matrix)
        assert size <= _PLACE
        present = (matrix != 0) | np.eye(size, dtype=bool)
        first = present.argmax(axis=1)
        longest = (size - present[:, ::-1].argmax(axis=1) - first).max()
        width = min(size, _LANES * math.ceil(longest / _LANES))
        starts = np.minimum(first, size - width)
        columns = starts[:, None] + np.arange(width)
        return cls(starts, np.take_along_axis(matrix, columns, axis=1).astype(np.float32))


@compiled
def script_gradient(starts: Indices, laplacian: Singles, lam: Singles, p: Singles) -> Singles:
    """Differentiate tr((ΛF)ᵀLF)/N."""
    gradient = np.empty_like(p)
    for i in range(len(p)):
        total = np.float32(0)
        for place in range(laplacian.shape[1]):
            j = np.uint64(starts[i] + place)
            total += laplacian[i, place] * (lam[i] + lam[j]) * (p[j] - np.float32(0.5))
        gradient[i] = 2 * total / len(p)
    return gradient


@compiled
def largest_slopes(inverse_distances: Singles, p: Singles) -> Singles:
    """Find at each point the largest |p_i - p_j| / d_ij over all others."""
    slopes = np.zeros_like(p)
    for j in range(len(p)):
        other = p[j]
        for i in range(len(p)):
            slopes[i] = max(slopes[i], abs(p[i] - other) * inverse_distances[j, i])
    return slopes


@compiled
def steepest(starts: Indices, inverse_lengths: Singles, p: Singles) -> tuple[Indices, Array, Array]:
    """Find each point's steepest neighbour, the squared gradient norm of eq. 194, and its derivative in p_i.

    Slopes within 1e-4 of each other may count as equal.
    """
    neighbours = np.empty(len(p), np.intp)
    squares = np.empty(len(p))
    derivatives = np.empty(len(p))
    for i in range(len(p)):
        # Positive floats rank as their bits do, and a maximum of integers vectorises where one of floats cannot.
        largest = np.int32(0)
        for place in range(inverse_lengths.shape[1]):
            slope = np.float32(inverse_lengths[i, place] * abs(p[i] - p[np.uint64(starts[i] + place)]))
            largest = max(largest, np.int32(slope.view(np.int32) & ~_PLACE | place))
        neighbours[i] = starts[i] + (largest & _PLACE)
        rise = p[i] - p[neighbours[i]]
        derivatives[i] = 4 * rise * inverse_lengths[i, largest & _PLACE] ** 2
        squares[i] = rise * derivatives[i] / 2
    return neighbours, squares, derivatives


@compiled
def rebuilt_gradient(starts: Indices, kernel: Singles, lam: Singles, p: Singles, t: float) -> Singles:
    """Differentiate half the mean of λ_i λ_j W_ij ‖F_i - F_j‖², with λ in the degrees of Definition 2 too."""
    size = len(p)
    here = np.zeros_like(p)  # λ over the root of the degree, with the point's own weight and without it
    there = np.zeros_like(p)
    gradient = np.zeros_like(p)
    for i in range(size):
        if lam[i] > 0:
            others = np.float32(0)
            for place in range(kernel.shape[1]):
                others += kernel[i, place] * lam[np.uint64(starts[i] + place)]
            here[i] = lam[i] / math.sqrt((others + lam[i]) / size)
            there[i] = lam[i] / math.sqrt(others / (size - 1)) if others > 0 else 0
    for i in range(size):
        if lam[i] > 0:
            total = np.float32(0)
            for place in range(kernel.shape[1]):
                j = np.uint64(starts[i] + place)
                total += kernel[i, place] * (here[i] * there[j] + here[j] * there[i]) * (p[i] - p[j])
            gradient[i] = 2 * total / (t * size**2)
    return gradient


@compiled
def projected(lam: Singles, squares: Array, step: float) -> Singles:
    """Take the step of eq. 18 and 19. Michelot's iteration finds the projection's shift without a sort."""
    moved = np.empty(len(lam))
    for i in range(len(lam)):
        moved[i] = lam[i] + step * squares[i]
    shift = -math.inf
    while True:
        total = 0.0
        count = 0
        for i in range(len(lam)):
            total += moved[i] if moved[i] > shift else 0.0
            count += moved[i] > shift
        if count == 0 or not (total - len(lam)) / count > shift:
            break
        shift = (total - len(lam)) / count
    result = np.empty_like(lam)
    for i in range(len(lam)):
        result[i] = max(moved[i] - shift, 0)
    return result
