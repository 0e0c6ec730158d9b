"""A quadric through each neighbourhood, and how well the points keep to it."""

import math
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import add, add_square, copy, dot, fill, multiply, padded, rescale, root
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.local.rows import LEAST_PIVOT, greatest, load_patch, principal_frame, project
from beltrami.estimators.local.stencils import monomial_table
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree

_BLOCK = 600_000  # numbers that one thread works on at a time
_TILT = 1e-4  # the quadric's linear terms take up what is left of the error in the frame
_LEVERAGE = 0.9  # a point with more has bent the quadric to itself, and is not confirmed by it
_REFITS = 3
_CUT = 2.5  # mean misses that a refit keeps. For normal noise they are 2 deviations
_LAST_CUT = 4.0  # and these are 3
_HARMLESS = 0.4  # spacings. Where no point misses by more, nothing is trimmed
_REACH, _SPACING, _DEVIATION, _WIDTH, _TRIMMED, _TRIMMED_WIDTH, _LEAN, _DEPTH = range(8)
_REAL, _KEPT = 1, 2  # rows of the marks, which are 1 at the points that are not padding, and not trimmed


@dataclass(frozen=True)
class Patches:
    """Figures for each of some neighbourhoods. All but the last two are lengths."""

    reach: Array  # the distance from the centre to the farthest point
    spacing: Array  # the radius of a ball that holds one point
    deviation: Array  # the root mean square distance from the quadric
    width: Array  # the standard deviation along the shortest tangent
    trimmed: Array  # the deviation without the points that stand out
    trimmed_width: Array
    lean: Array  # how far along the manifold the centroid lies, over the reach
    depth: Array  # how far the points reach the other way, over the reach

    @property
    def thickness(self) -> Array:
        return np.asarray(self.deviation / np.maximum(self.width, LEAST_PIVOT * self.reach))

    @property
    def trimmed_thickness(self) -> Array:
        return np.asarray(self.trimmed / np.maximum(self.trimmed_width, LEAST_PIVOT * self.reach))


def fit_patches(
    points: Array, centres: Array, near: Neighborhoods, dim: int, *, trim: bool = True
) -> tuple[Patches, Array]:
    """Fit the patches, and give each member's distance from the trimmed quadric of the other members."""
    offsets = near.offsets(points, centres)
    figures = np.zeros((_DEPTH + 1, len(centres)))
    misses = np.zeros(len(offsets))
    _fit_all(offsets, near.starts, near.most, monomial_table(dim, 2), dim, _REFITS * trim, figures, misses)
    return Patches(*figures), misses


def patches_at(tree: Tree, centres: Array, count: int, dim: int, *, trim: bool = False) -> Patches:
    """Fit a patch to the ``count`` points nearest to each centre, on all cores."""

    def work(part: slice) -> Array:
        found, _ = fit_patches(tree.points, centres[part], tree.nearest(centres[part], count), dim, trim=trim)
        return np.array([*vars(found).values()])

    blocks = map_blocks(work, len(centres), block_size(tree, count))
    return Patches(*np.hstack([np.empty((_DEPTH + 1, 0)), *blocks]))


def block_size(tree: Tree, count: int) -> int:
    """Give the number of neighbourhoods that one thread should hold at a time."""
    return 1 + _BLOCK // (count * len(tree.points[0]))


@compiled
def _fit_all(
    offsets: Array,
    starts: Indices,
    most: int,
    table: Indices,
    dim: int,
    refits: int,
    figures: Array,
    misses: Array,
) -> None:
    width = offsets.shape[1]
    terms = len(table) + 1
    room = padded(most + width)
    patch = np.zeros((width, room))
    rest = np.zeros((width, room))
    local = np.zeros((dim, room))
    basis = np.zeros((terms, room))
    masked = np.zeros((terms, room))
    frame = np.zeros((dim, padded(width)))
    centroid = np.zeros((1, padded(width)))
    work = np.zeros((dim + 1, room))
    marks = np.zeros((3, room))
    miss = np.zeros((2, room))
    for i in range(len(starts) - 1):
        start = starts[i]
        size = starts[i + 1] - start
        reach = load_patch(offsets, start, size, patch, marks)
        copy(marks, _KEPT, marks, _REAL, size)
        figures[_REACH, i] = reach
        total = float(size)
        for refit in range(refits + 1):
            for axis in range(width):
                centroid[0, axis] = dot(patch, axis, marks, _KEPT, size) / total
                multiply(rest, axis, patch, axis, marks, _KEPT, size)
                add(rest, axis, marks, _KEPT, -centroid[0, axis], size)
            least = deviation = 0.0
            spread = principal_frame(rest, size, frame, local, work, _TILT)
            if spread:
                for axis in range(width):
                    copy(rest, axis, patch, axis, size)
                    add(rest, axis, marks, _REAL, -centroid[0, axis], size)
                for a in range(dim):
                    project(frame, a, rest, size, local)
                least = _span(local, marks, size, table, basis, masked) / math.sqrt(total)
                squares = _subtract(basis, masked, marks, size, rest, miss)
                deviation = math.sqrt(squares / (total - terms if total > terms else 1.0))
            spacing = math.sqrt(dim + 2) * least / total ** (1 / dim)
            figures[_TRIMMED, i] = deviation * reach
            figures[_TRIMMED_WIDTH, i] = least * reach
            figures[_SPACING, i] = spacing * reach
            if refit == 0:
                figures[_DEVIATION, i] = deviation * reach
                figures[_WIDTH, i] = least * reach
            if not spread:
                break
            if refit == 0:
                figures[_LEAN, i], figures[_DEPTH, i] = _lean(frame, centroid, local, size, work)
            cut = (_LAST_CUT if refit == _REFITS - 1 else _CUT) * dot(miss, 0, marks, _KEPT, size) / total
            cut += LEAST_PIVOT * least
            is_harmless = True
            total = 0.0
            for j in range(size):
                is_confirmed = miss[1, j] < _LEVERAGE
                apart = miss[0, j] / (1 - miss[1, j]) if is_confirmed else math.inf
                misses[start + j] = apart * reach
                is_harmless &= apart < _HARMLESS * spacing
                # A centre far off the others may have turned the frame, so the first refit goes without it.
                marks[_KEPT, j] = (miss[0, j] <= cut) & is_confirmed & ((marks[0, j] > 0) | (refit > 0))
                total += marks[_KEPT, j]
            if is_harmless or total < terms + 2:
                break


@inlined
def _span(local: Array, marks: Array, size: int, table: Indices, basis: Array, masked: Array) -> float:
    """Make the monomials orthonormal over the kept points, and return the least norm of a linear one."""
    copy(basis, 0, marks, _REAL, size)
    for term in range(len(table)):
        multiply(basis, term + 1, local, table[term, 1], basis, table[term, 0] + 1, size)
    least = math.inf
    for a in range(len(basis)):
        multiply(masked, a, basis, a, marks, _KEPT, size)
        length = math.sqrt(dot(masked, a, masked, a, size))
        if 0 < a <= len(local) and length < least:
            least = length
        factor = 1 / length if length > LEAST_PIVOT * LEAST_PIVOT else 0.0
        rescale(basis, a, factor, size)
        rescale(masked, a, factor, size)
        for b in range(a + 1, len(basis)):
            add(basis, b, basis, a, -dot(masked, a, basis, b, size), size)
    return least


@inlined
def _subtract(basis: Array, masked: Array, marks: Array, size: int, rest: Array, miss: Array) -> float:
    """Take the quadric off ``rest``, and return the kept points' sum of squares.

    The rows of ``miss`` get each point's distance from the quadric, and its leverage.
    """
    fill(miss, 0, 0.0, size)
    fill(miss, 1, 0.0, size)
    for a in range(len(basis)):
        add_square(miss, 1, masked, a, 1.0, size)
        for axis in range(len(rest)):
            add(rest, axis, basis, a, -dot(masked, a, rest, axis, size), size)
    for axis in range(len(rest)):
        add_square(miss, 0, rest, axis, 1.0, size)
    squares = dot(miss, 0, marks, _KEPT, size)
    root(miss, 0, size)
    return float(squares)


@inlined
def _lean(frame: Array, centroid: Array, local: Array, size: int, work: Array) -> tuple[float, float]:
    """Measure how far along the manifold the centroid lies, and how far the points reach the other way."""
    square = 0.0
    fill(work, 0, 0.0, size)
    for a in range(len(frame)):
        along = dot(frame, a, centroid, 0, frame.shape[1])
        square += along * along
        add(work, 0, local, a, -along, size)
    back = work[0, greatest(work, size)] - square
    return math.sqrt(square), back / math.sqrt(square) if back > 0 else 0.0
