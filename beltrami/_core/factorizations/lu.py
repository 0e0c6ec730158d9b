"""A sparse LU factorisation by the multifrontal method, for a matrix whose pattern is nearly symmetric.

It is several times as fast as SuperLU, and stores no row numbers beside its entries. It pivots only within a block,
so the caller has to check a solution.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import linalg, sparse

from beltrami._core.arrays import Array, Indices
from beltrami._core.factorizations.fronts import Fronts
from beltrami._core.machine import memory
from beltrami._core.machine.compiled import compiled, inlined
from beltrami._core.machine.threads import map_blocks, thread_count

Numbers = NDArray[np.floating[Any]]  # in single or double precision

_MOST_BRANCHES = 8  # with more, most of a solve is in the trunk


def entries_of(fronts: Fronts) -> Indices:
    """Count the numbers that each block stores."""
    return np.asarray(fronts.widths * (2 * fronts.heights - fronts.widths))


class SparseLU:
    """Solves with a matrix when it is called. It raises LinAlgError if a block is singular.

    For a front [[P, U], [L, S]] it keeps the rows of P⁻¹, L and P⁻¹U, and passes S - L P⁻¹U on to its parent.
    """

    def __init__(self, matrix: sparse.csr_array, fronts: Fronts, dtype: DTypeLike) -> None:
        self._fronts = fronts
        self._tree = fronts.branches(min(thread_count(), _MOST_BRANCHES))
        self._offsets = np.append(0, np.cumsum(entries_of(fronts)))
        size = (self._offsets[-1] + fronts.workspace) * np.dtype(dtype).itemsize
        memory.require(size, f"factoring an operator on {matrix.shape[0]:,} points")
        self._entries = np.empty(self._offsets[-1], dtype)
        self._scale = float(np.abs(matrix.data).mean())  # single precision has a short range
        scaled = sparse.csr_array(
            ((matrix.data / self._scale).astype(dtype), matrix.indices, matrix.indptr), matrix.shape
        )
        halves = [
            (half.indptr.astype(np.intp), fronts.place.astype(np.int32)[half.indices], half.data)
            for half in (scaled, scaled.tocsc())
        ]
        local = np.empty(len(fronts.order), np.intp)
        updates: dict[int, Numbers] = {}
        for block, width in enumerate(fronts.widths.tolist()):
            front = fronts[block]
            local[front] = np.arange(len(front))
            rest = len(front) - width
            # S has an array of its own, which BLAS can overwrite.
            parts = tuple(
                np.zeros(shape, dtype) for shape in ((width, len(front)), (rest, width), (rest, rest))
            )
            for is_column, half in enumerate(halves):
                _assemble(*half, fronts.order, front[0], local, bool(is_column), parts[is_column])
            for child in fronts.children[block]:
                _extend(updates.pop(child), local[fronts[child][fronts.widths[child] :]], *parts)
            storage = self._entries[self._offsets[block] : self._offsets[block + 1]]
            updates[block] = _eliminate(storage, *parts)
            del parts  # the largest fronts are a good part of the memory

    def __call__(self, right_sides: Array) -> Array:
        """Solve for one vector, or for each column."""
        fronts = self._fronts
        columns = right_sides.reshape(len(right_sides), -1)[fronts.order].T
        sizes = np.maximum(np.abs(columns).max(axis=1, keepdims=True), np.finfo(float).tiny)
        x = np.ascontiguousarray(columns / sizes, self._entries.dtype)
        layout = (self._entries, self._offsets, fronts.starts, fronts.rows, fronts.row_starts)
        branches, trunk = self._tree

        def climb(part: slice) -> Numbers:
            """Solve on one branch, in a copy that gathers what it passes to the trunk."""
            blocks = branches[part.start]
            own = slice(fronts.starts[blocks[0]], fronts.starts[blocks[-1] + 1])
            local = np.zeros_like(x)
            local[:, own] = x[:, own]
            x[:, own] = 0
            _forward(*layout, blocks, local)
            return local

        for local in map_blocks(climb, len(branches), 1):
            x += local
        _forward(*layout, trunk, x)
        _backward(*layout, trunk, x)
        map_blocks(lambda part: _backward(*layout, branches[part.start], x), len(branches), 1)
        return np.asarray((x.T[fronts.place] * (sizes.T / self._scale)).reshape(right_sides.shape))


def _eliminate(storage: Numbers, top: Numbers, lower: Numbers, update: Numbers) -> Numbers:
    """Store the factors of a front with the parts [P, U], L and S. LAPACK sees every array transposed."""
    width = len(top)
    getrf, getri = linalg.get_lapack_funcs(("getrf", "getri"), (top,))
    gemm = linalg.get_blas_funcs("gemm", (top,))
    factors, pivots, is_singular = getrf(top[:, :width])
    if is_singular:
        raise np.linalg.LinAlgError("a block is singular")
    inverse = getri(factors, pivots, lwork=64 * width, overwrite_lu=1)[0]
    storage[: width**2] = inverse.ravel()
    if len(update):
        storage[width**2 : top.size] = lower.ravel()
        upper = storage[top.size :].reshape(width, len(update)).T
        gemm(1.0, top[:, width:].T, inverse, 0.0, upper, trans_b=1, overwrite_c=1)
        gemm(-1.0, upper, lower.T, 1.0, update.T, overwrite_c=1)
    return update


@compiled
def _assemble(
    starts: Indices,
    places: NDArray[np.int32],
    data: Numbers,
    order: Indices,
    first: int,
    local: Indices,
    is_column: bool,
    part: Numbers,
) -> None:
    """Enter the block's own rows, from its first unknown on, or else its own columns below it."""
    width = part.shape[1] if is_column else len(part)
    for a in range(width):
        for entry in range(starts[order[first + a]], starts[order[first + a] + 1]):
            if data[entry] == 0:  # it may lie outside the pattern
                continue
            if is_column and places[entry] >= first + width:
                part[local[places[entry]] - width, a] += data[entry]
            elif not is_column and places[entry] >= first:
                part[a, local[places[entry]]] += data[entry]


@compiled
def _extend(passed: Numbers, places: Indices, top: Numbers, lower: Numbers, update: Numbers) -> None:
    """Add the Schur complement that a child passed up. Unsigned indices need no check for a sign."""
    width = len(top)
    inside = 0
    for place in places:
        inside += place < width
    for a in range(inside):
        for b in range(len(places)):
            top[np.uintp(places[a]), np.uintp(places[b])] += passed[a, b]
    for a in range(inside, len(places)):
        row = np.uintp(places[a] - width)
        for b in range(inside):
            lower[row, np.uintp(places[b])] += passed[a, b]
        for b in range(np.uintp(inside), np.uintp(len(places))):
            update[row, np.uintp(places[b] - width)] += passed[a, b]


@compiled
def _forward(
    entries: Numbers,
    offsets: Indices,
    starts: Indices,
    rows: Indices,
    row_starts: Indices,
    blocks: Indices,
    x: Numbers,
) -> None:
    """Go up the tree through these blocks, in place for each row of x."""
    scratch = np.empty(x.shape[1], x.dtype)
    for block in blocks:
        first = starts[block]
        width = starts[block + 1] - first
        later = rows[row_starts[block] + width : row_starts[block + 1]]
        factors = entries[offsets[block] :]
        for side in range(len(x)):
            own = x[side, first : first + width]
            _multiply(factors, own, scratch[:width])
            for a in range(width):
                own[a] = scratch[a]
            _multiply(factors[width * width :], own, scratch[: len(later)])
            for k in range(len(later)):
                x[side, later[k]] -= scratch[k]


@compiled
def _backward(
    entries: Numbers,
    offsets: Indices,
    starts: Indices,
    rows: Indices,
    row_starts: Indices,
    blocks: Indices,
    x: Numbers,
) -> None:
    """Go down the tree through these blocks, in place for each row of x."""
    known = np.empty(x.shape[1], x.dtype)
    change = np.empty(x.shape[1], x.dtype)
    for block in blocks[::-1]:
        first = starts[block]
        width = starts[block + 1] - first
        later = rows[row_starts[block] + width : row_starts[block + 1]]
        for side in range(len(x)):
            for k in range(len(later)):
                known[k] = x[side, later[k]]
            upper = entries[offsets[block] + width * (width + len(later)) :]
            _multiply(upper, known[: len(later)], change[:width])
            for a in range(width):
                x[side, first + a] -= change[a]


@inlined
def _multiply(matrix: Numbers, vector: Numbers, product: Numbers) -> None:
    """Multiply by a matrix that is stored row after row. Four rows at a time keep more reads from memory in flight."""
    length, last = np.uintp(len(vector)), len(product) - 1
    for row in range(0, len(product), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        i, j = np.uintp(row) * length, np.uintp(second) * length
        k, m = np.uintp(third) * length, np.uintp(fourth) * length
        a = b = c = d = matrix.dtype.type(0)
        for column in range(length):
            a += matrix[i + column] * vector[column]
            b += matrix[j + column] * vector[column]
            c += matrix[k + column] * vector[column]
            d += matrix[m + column] * vector[column]
        product[row], product[second], product[third], product[fourth] = a, b, c, d
