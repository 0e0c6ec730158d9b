"""The compiled core of the local fit: from each neighbourhood, the weights that differentiate on it.

Arrays are laid out with the neighbours along the last axis, which is the one that vectorises.
"""

import functools
import itertools
import math

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.lanes import add, add_square, copy, dot, fill, multiply, padded, rescale
from beltrami.estimators.local.rows import LEAST_PIVOT, load_patch, principal_frame, project

TAPER = 1.05  # times the farthest neighbour's distance: where the weight reaches zero
STEEPEST = math.sin(math.radians(40))  # of a chord of a surface that counts as a graph over its tangent plane
CONDITION, REACH, MISFIT, GAIN, DOMINANCE = range(
    5
)  # the rows of a fit's figures, which ``Stencils`` describes


@functools.cache
def monomial_table(dim: int, degree: int) -> Indices:
    """Rows (parent, variable): each monomial is an earlier one times a variable. Parent -1 stands for 1.

    They run by degree, so the linear ones come first and then x_r x_s for r ≤ s.
    """
    terms = [c for k in range(1, degree + 1) for c in itertools.combinations_with_replacement(range(dim), k)]
    number = {term: i for i, term in enumerate(terms)}
    return np.array([(number.get(term[:-1], -1), term[-1]) for term in terms], dtype=np.intp)


def monomials(coordinates: Array, degree: int) -> Array:
    """Those of degree 1 and up in the last axis, along the last axis."""
    table = monomial_table(coordinates.shape[-1], degree)
    columns = np.empty((*coordinates.shape[:-1], len(table)))
    for term, (parent, variable) in enumerate(table):
        columns[..., term] = coordinates[..., variable] * (1 if parent < 0 else columns[..., parent])
    return columns


@compiled
def build_stencils(
    offsets: Array,
    masses: Array,
    starts: Indices,
    most: int,
    table: Indices,
    frames: Array,
    options: tuple[bool, bool, bool, bool],
    weights: Array,
    figures: Array,
) -> None:
    """Fill ``weights``: a row for each of the d gradient components, each Hessian entry r ≤ s, and the value.

    ``offsets``, (total, D), lead from the centres to their neighbours, of which none has more than ``most``.
    ``masses`` weigh the neighbours, unless it is empty. ``frames``, (n d, D) and padded, end up as the orthonormal
    frames that the components refer to. ``figures``, (5, n), are left as they are where no fit is determined.
    """
    find_frames, taper, intercept, correct = options
    dim = len(frames) // figures.shape[1]
    width = offsets.shape[1]
    tilt = 1e-7 if correct else 1e-12  # the correction takes out what is left of it
    terms = len(table) + intercept
    value = len(weights) - 1
    room = padded(most + width)
    patch = np.zeros((width, room))
    local = np.zeros((dim, room))
    radii = np.zeros((2, room))
    basis = np.zeros((terms + 1, room))
    stencil = np.zeros((len(weights), room))
    work = np.zeros((dim + 2, room))
    frame = np.zeros((dim, padded(width)))
    triangle = np.zeros((terms, terms))
    inverse = np.zeros((value + intercept, terms))
    for i in range(figures.shape[1]):
        start = starts[i]
        size = starts[i + 1] - start
        reach = load_patch(offsets, start, size, patch, radii) if size >= terms else 0.0
        if reach == 0:
            continue
        if not find_frames:
            for a in range(dim):
                copy(frame, a, frames, i * dim + a, width)
                project(frame, a, patch, size, local)
        elif not principal_frame(patch, size, frame, local, work, tilt):
            continue
        copy(basis, terms, radii, 1, size)  # the last row holds the square roots of the weights
        add(basis, terms, radii, 0, -taper / TAPER, size)
        if len(masses):
            for j in range(size):
                basis[terms, j] *= math.sqrt(masses[start + j])
        pivot = _factor(local, size, table, basis, triangle)
        if not pivot > LEAST_PIVOT:
            continue
        _pseudo_inverse(basis, triangle, size, intercept, inverse, stencil)
        for a in range(dim):  # the second derivative of x² is 2
            rescale(stencil, _entry(a, a, dim), 2.0, size)
        gain = _gain(
            stencil, size, dim
        )  # before the correction, which would shrink it on a surface that noise has made steep
        if correct and not _correct_for_metric(patch, size, stencil, frame, work):
            continue
        for row in range(value + intercept):
            unit = 1 / reach if row < dim else 1 / (reach * reach) if row < value else 1.0
            for j in range(size):
                weights[row, start + j] = stencil[row, j] * unit
        for a in range(dim):
            copy(frames, i * dim + a, frame, a, width)
        figures[CONDITION, i] = 1 / pivot
        figures[REACH, i] = reach
        misfit = _misfit(patch, size, basis, work)
        if intercept:  # the centre may be noisy, so chords are drawn from the fitted surface
            for axis in range(width):
                add(patch, axis, radii, 1, -dot(stencil, value, patch, axis, size), size)
        figures[MISFIT, i] = reach * max(misfit, _overhang(patch, size, frame, work))
        figures[GAIN, i] = gain
        figures[DOMINANCE, i] = _dominance(stencil, radii, size, dim, work)


@compiled
def apply_stencils(
    weights: Array, starts: Indices, members: Indices, values: Array, centres: Array, result: Array
) -> None:
    """Fill ``result``, (n, m, rows), with Σ_j weights_j (f_j - f(centre)), so that a large mean does not cancel."""
    steps = np.zeros((1, len(members)))
    for column in range(values.shape[1]):
        for i in range(len(centres)):
            for j in range(starts[i], starts[i + 1]):
                steps[0, j] = values[members[j], column] - centres[i, column]
        for i in range(len(centres)):
            for row in range(len(weights)):
                total = 0.0
                for j in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                    total += weights[row, j] * steps[0, j]
                result[i, column, row] = total


@inlined
def _factor(local: Array, size: int, table: Indices, basis: Array, triangle: Array) -> float:
    """Make a QR of the weighted design matrix by modified Gram-Schmidt. Return the least pivot, relative to 1."""
    terms = len(triangle)
    first = terms - len(table)
    copy(basis, 0, basis, terms, size)
    for term in range(len(table)):
        parent = table[term, 0]
        multiply(
            basis, first + term, local, table[term, 1], basis, terms if parent < 0 else first + parent, size
        )
    least = math.inf
    for a in range(terms):
        length = math.sqrt(dot(basis, a, basis, a, size))
        if not length > 0:
            return 0.0
        least = length if length < least else least
        triangle[a, a] = length
        rescale(basis, a, 1 / length, size)
        for b in range(a + 1, terms):
            overlap = dot(basis, a, basis, b, size)
            triangle[a, b] = overlap
            add(basis, b, basis, a, -overlap, size)
    return least / math.sqrt(dot(basis, terms, basis, terms, size))


@inlined
def _pseudo_inverse(
    basis: Array, triangle: Array, size: int, intercept: bool, inverse: Array, stencil: Array
) -> None:
    """Compute the first rows of R⁻¹Qᵀ, for unweighted values. The intercept's goes last."""
    rows, terms = inverse.shape
    for row in range(rows):
        a = row + intercept if row + intercept < rows else 0
        for b in range(terms):
            total = 1.0 if b == a else 0.0
            for c in range(a, b):
                total -= inverse[row, c] * triangle[c, b]
            inverse[row, b] = total / triangle[b, b]
        fill(stencil, row, 0.0, size)
    # Backwards and re-projecting at each step, which makes up for Q's loss of orthogonality (Björck). The rows
    # take turns, so that the processor need not wait for one sum before it starts the next.
    for b in range(terms - 1, -1, -1):
        for row in range(rows):
            add(stencil, row, basis, b, inverse[row, b] - dot(stencil, row, basis, b, size), size)
    for row in range(rows):
        multiply(stencil, row, stencil, row, basis, terms, size)


@inlined
def _correct_for_metric(patch: Array, size: int, stencil: Array, frame: Array, work: Array) -> bool:
    """Turns derivatives over the tangent plane into covariant ones on the fitted surface X(u).

    The same stencils differentiate X. Orthonormalising ∂X changes the basis of the gradient, and of both
    indices of the Hessian, from which the Christoffel term ∂_r∂_s X · ∇f is then subtracted.
    """
    dim = len(frame)
    width = len(patch)
    for a in range(dim):
        for axis in range(width):
            frame[a, axis] = dot(stencil, a, patch, axis, size)
    for a in range(dim):
        for b in range(a):  # e_a ← e_a - c e_b
            c = dot(frame, a, frame, b, width)
            add(frame, a, frame, b, -c, width)
            add(stencil, a, stencil, b, -c, size)
            add(stencil, _entry(a, a, dim), stencil, _entry(a, b, dim), -c, size)
            for s in range(dim):
                if s != a:
                    add(stencil, _entry(a, s, dim), stencil, _entry(b, s, dim), -c, size)
            add(stencil, _entry(a, a, dim), stencil, _entry(a, b, dim), -c, size)
        length = math.sqrt(dot(frame, a, frame, a, width))
        if not length > LEAST_PIVOT:
            return False
        rescale(frame, a, 1 / length, width)
        rescale(stencil, a, 1 / length, size)
        for s in range(dim):
            rescale(stencil, _entry(a, s, dim), 1 / (length * length if s == a else length), size)
    fill(work, 0, 0.0, width)
    for row in range(dim, len(stencil) - 1):
        for axis in range(width):
            work[0, axis] = dot(stencil, row, patch, axis, size)
        for a in range(dim):
            add(stencil, row, stencil, a, -dot(work, 0, frame, a, width), size)
    return True


@inlined
def _misfit(patch: Array, size: int, basis: Array, work: Array) -> float:
    """Give the weighted root mean square of the distances by which the fit misses each point that it has not seen.

    That is the point's residual, over 1 minus its leverage.
    """
    terms = len(basis) - 1
    fill(work, 0, 0.0, size)
    for axis in range(len(patch)):
        multiply(work, 1, patch, axis, basis, terms, size)
        for term in range(terms):
            add(work, 1, basis, term, -dot(work, 1, basis, term, size), size)
        add_square(work, 0, work, 1, 1.0, size)
    fill(work, 1, 1.0, size)
    for term in range(terms):
        add_square(work, 1, basis, term, -1.0, size)
    squares = 0.0
    for j in range(size):
        squares += work[0, j] / (work[1, j] * work[1, j] + LEAST_PIVOT**3)
    return math.sqrt(squares / dot(basis, terms, basis, terms, size))


@inlined
def _overhang(patch: Array, size: int, frame: Array, work: Array) -> float:
    """Give half the greatest height by which a point rises above the steepest chord from the centre.

    The misfit cannot show this. A steep quadric passes through one curved scan line and any few points of the next.
    """
    fill(work, 0, 0.0, size)
    for axis in range(len(patch)):
        add_square(work, 0, patch, axis, 1.0, size)
    copy(work, 1, work, 0, size)
    for a in range(len(frame)):
        fill(work, 2, 0.0, size)
        for axis in range(len(patch)):
            add(work, 2, patch, axis, frame[a, axis], size)
        add_square(work, 1, work, 2, -1.0, size)
    most = 0.0
    for j in range(size):  # the rows hold the squares of the chords and of the heights
        if work[1, j] > STEEPEST**2 * work[0, j]:
            most = max(most, math.sqrt(work[1, j]) - STEEPEST * math.sqrt(work[0, j]))
    return most / 2


@inlined
def _gain(stencil: Array, size: int, dim: int) -> float:
    """Give the Frobenius norm of the Hessian's weights, times the root of their number."""
    squares = 0.0
    for r in range(dim):
        for s in range(dim):
            squares += dot(stencil, _entry(r, s, dim), stencil, _entry(r, s, dim), size)
    return math.sqrt(squares * size)


@inlined
def _dominance(stencil: Array, radii: Array, size: int, dim: int, work: Array) -> float:
    """Give minus the centre's own weight in the Laplacian, over the largest size of any other."""
    fill(work, 0, 0.0, size)
    for a in range(dim):
        add(work, 0, stencil, _entry(a, a, dim), 1.0, size)
    largest = 0.0
    for j in range(size):
        largest = max(largest, abs(work[0, j]))
    return float(dot(work, 0, radii, 1, size) / largest)


@inlined
def _entry(r: int, s: int, dim: int) -> int:
    """The stencil row of Hessian entry (r, s)."""
    first = r if r < s else s
    return dim + first * dim - first * (first + 3) // 2 + r + s
