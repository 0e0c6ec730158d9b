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
from beltrami._core.machine.compiled import compiled
from beltrami._core.machine.threads import map_blocks, thread_count

Numbers = NDArray[np.floating[Any]]  # in single or double precision

_MOST_BRANCHES = 8  # with more, most of a solve is in the trunk


def entries_of(fronts: Fronts) -> Indices:
    """Count the numbers that each block stores."""
    return np.asarray(fronts.widths * (2 * fronts.heights - fronts.widths))


class SparseLU:
    """Solves with a matrix when it is called. It raises LinAlgError if a block is singular.

    For a front [[P, U], [L, S]] it keeps the rows of P⁻ᵀ, Lᵀ and P⁻¹U, and passes S - L P⁻¹U on to its parent.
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
            dense = np.zeros((len(front), len(front)), dtype)
            for is_column, half in enumerate(halves):
                _assemble(*half, fronts.order, front[0], width, local, bool(is_column), dense)
            for child in fronts.children[block]:
                _extend(updates.pop(child), local[fronts[child][fronts.widths[child] :]], dense)
            storage = self._entries[self._offsets[block] : self._offsets[block + 1]]
            updates[block] = _eliminate(dense, width, storage)
            del dense  # the largest fronts are a good part of the memory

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


def _eliminate(dense: Numbers, width: int, storage: Numbers) -> Numbers:
    """Store a front's factors and return its update. LAPACK sees every array transposed."""
    getrf, getri = linalg.get_lapack_funcs(("getrf", "getri"), (dense,))
    gemm = linalg.get_blas_funcs("gemm", (dense,))
    factors, pivots, is_singular = getrf(dense[:width, :width])
    if is_singular:
        raise np.linalg.LinAlgError("a block is singular")
    inverse = getri(factors, pivots, lwork=64 * width, overwrite_lu=1)[0]
    forward = storage[: width * len(dense)].reshape(width, len(dense))
    forward[:, :width] = inverse.T
    if width == len(dense):
        return np.empty((0, 0), dense.dtype)
    lower = np.ascontiguousarray(dense[width:, :width])
    forward[:, width:] = lower.T
    upper = gemm(1.0, dense[:width, width:].T, inverse, trans_b=1)
    storage[forward.size :] = upper.T.ravel()
    return np.asarray(gemm(-1.0, upper, lower.T, 1.0, dense[width:, width:].T).T)


@compiled
def _assemble(
    starts: Indices,
    places: NDArray[np.int32],
    data: Numbers,
    order: Indices,
    first: int,
    width: int,
    local: Indices,
    is_column: bool,
    dense: Numbers,
) -> None:
    """Enter the block's own rows, from its first unknown on, or else its own columns below it."""
    for a in range(width):
        for entry in range(starts[order[first + a]], starts[order[first + a] + 1]):
            if data[entry] == 0:  # it may lie outside the pattern
                continue
            if is_column and places[entry] >= first + width:
                dense[local[places[entry]], a] += data[entry]
            elif not is_column and places[entry] >= first:
                dense[a, local[places[entry]]] += data[entry]


@compiled
def _extend(update: Numbers, places: Indices, dense: Numbers) -> None:
    """Add the Schur complement that a child passed up."""
    for a in range(len(places)):
        row = np.uintp(places[a])
        for b in range(len(places)):
            dense[row, np.uintp(places[b])] += update[a, b]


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
    scratch = np.empty((len(x), x.shape[1]), x.dtype)
    for block in blocks:
        first = starts[block]
        width = starts[block + 1] - first
        later = rows[row_starts[block] + width : row_starts[block + 1]]
        height = width + len(later)
        for side in range(len(x)):
            own = x[side, first : first + width]
            solved = scratch[side, :width]
            change = scratch[side, width:height]
            scratch[side, :height] = 0
            for a in range(width):
                line = entries[offsets[block] + a * height :]
                for k in range(width):
                    solved[k] += line[k] * own[a]
            for a in range(width):
                line = entries[offsets[block] + a * height + width :]
                own[a] = value = solved[a]
                for k in range(len(later)):
                    change[k] += line[k] * value
            for k in range(len(later)):
                x[side, later[k]] -= change[k]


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
    for block in blocks[::-1]:
        first = starts[block]
        width = starts[block + 1] - first
        later = rows[row_starts[block] + width : row_starts[block + 1]]
        for side in range(len(x)):
            for k in range(len(later)):
                known[k] = x[side, later[k]]
            for a in range(width):
                line = entries[offsets[block] + width * (width + len(later)) + a * len(later) :]
                total = x[side, first + a]
                for k in range(len(later)):
                    total -= line[k] * known[k]
                x[side, first + a] = total
