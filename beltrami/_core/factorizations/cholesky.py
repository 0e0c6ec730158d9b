"""Sparse Cholesky factorisation for a sequence of matrices that share a pattern.

SciPy has only SuperLU, which on neighbour graphs is several times slower and cannot keep its analysis.
This is the multifrontal method, in which LAPACK factors dense blocks of the unknowns. It takes half the arithmetic
and half the memory of ``lu``, with which ``regress`` takes up to twice as long.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from beltrami._core.arrays import Array, Indices
from beltrami._core.factorizations.fronts import Fronts
from beltrami._core.machine import memory
from beltrami._core.machine.compiled import compiled


class SparseCholesky:
    """``SparseCholesky(pattern).factor(matrix)`` is a function that solves with that matrix."""

    def __init__(self, pattern: sparse.sparray) -> None:
        self.fronts = fronts = Fronts(pattern)
        self._offsets = np.append(0, np.cumsum(fronts.heights * fronts.widths))
        self.nbytes = 8.0 * (self._offsets[-1] + fronts.workspace)
        memory.require(self.nbytes, f"factoring a matrix of {pattern.shape[0]:,} unknowns")

    def factor(self, matrix: sparse.sparray, shift: float = 0) -> "Factor":
        """Factor a symmetric matrix within the pattern.

        Raises LinAlgError unless it is positive definite once its diagonal has grown by the fraction ``shift``.
        """
        fronts = self.fronts
        matrix = sparse.csr_array(matrix)
        entries = (matrix.indptr.astype(np.intp), fronts.place[matrix.indices], matrix.data)
        factors = np.zeros(self._offsets[-1])
        local = np.empty(len(fronts.order), np.intp)
        updates: dict[int, tuple[Array, Indices]] = {}
        for block, width in enumerate(fronts.widths.tolist()):
            front = fronts[block]
            rest = len(front) - width
            storage = factors[self._offsets[block] : self._offsets[block + 1]]
            # Transposed, these are the Fortran arrays that LAPACK overwrites in place.
            pivot = storage[: width**2].reshape(width, width)
            panel = storage[width**2 :].reshape(width, rest)
            update = np.zeros((rest, rest))
            _assemble(*entries, fronts.order, front, local, pivot, panel, 1 + shift)
            for child in fronts.children[block]:
                _extend(*updates.pop(child), local, pivot, panel, update)
            if lapack.dpotrf(pivot.T, lower=1, clean=0, overwrite_a=1)[1]:
                raise np.linalg.LinAlgError("the matrix is not positive definite")
            if rest:
                blas.dtrsm(1.0, pivot.T, panel.T, side=1, lower=1, trans_a=1, overwrite_b=1)
                blas.dsyrk(-1.0, panel.T, beta=1.0, c=update.T, lower=1, overwrite_c=1)
                updates[block] = (update, front)
        return Factor(fronts, factors, self._offsets)


@dataclass(frozen=True, eq=False)
class Factor:
    """The L of a matrix A = L Lᵀ."""

    fronts: Fronts
    entries: Array
    offsets: Indices

    def __call__(self, right_side: Array) -> Array:
        """Give A⁻¹b for one vector b."""
        return self._swept(right_side[self.fronts.order], 2)[self.fronts.place]

    def inverse_diagonal(self, row: int) -> float:
        """Give one diagonal entry of A⁻¹. It is ‖L⁻¹e‖², which takes only the blocks above that row's."""
        unit = np.zeros(len(self.fronts.order))
        unit[self.fronts.place[row]] = 1
        return float(np.sum(self._swept(unit, 1) ** 2))

    def _swept(self, x: Array, sweeps: int) -> Array:
        fronts = self.fronts
        _substitute(self.entries, self.offsets, fronts.starts, fronts.rows, fronts.row_starts, sweeps, x)
        return x


@compiled
def _assemble(
    indptr: Indices,
    places: Indices,
    data: Array,
    order: Indices,
    front: Indices,
    local: Indices,
    pivot: Array,
    panel: Array,
    growth: float,
) -> None:
    """Numbers the front's unknowns in ``local``, and enters the matrix's own rows, from the diagonal on."""
    width = len(pivot)
    for k in range(len(front)):
        local[front[k]] = k
    for a in range(width):
        row = order[front[a]]
        for entry in range(indptr[row], indptr[row + 1]):
            if places[entry] >= front[a] and data[entry] != 0:
                b = local[places[entry]]
                if b < width:
                    pivot[a, b] += data[entry]
                else:
                    panel[a, b - width] += data[entry]
        pivot[a, a] *= growth


@compiled
def _extend(passed: Array, child: Indices, local: Indices, pivot: Array, panel: Array, update: Array) -> None:
    """Adds the Schur complement that a child passed up."""
    width, size, inside = len(pivot), len(passed), 0
    # In the pivot block, or past it. Unsigned indices need no check for a sign.
    places = np.empty(size, np.uintp)
    for k in range(size):
        place = local[child[len(child) - size + k]]
        inside += place < width
        places[k] = place if place < width else place - width
    for a in range(size):
        for b in range(np.uintp(a), np.uintp(inside)):
            pivot[places[a], places[b]] += passed[a, b]
        target = panel if a < inside else update
        for b in range(np.uintp(max(a, inside)), np.uintp(size)):
            target[places[a], places[b]] += passed[a, b]


@compiled
def _substitute(
    factors: Array,
    offsets: Indices,
    starts: Indices,
    rows: Indices,
    row_starts: Indices,
    sweeps: int,
    x: Array,
) -> None:
    """Solves L Lᵀ x = b in place, in two sweeps: up the tree, then down."""
    blocks, front = len(starts) - 1, np.empty(len(x))
    for step in range(sweeps * blocks):
        upward = step < blocks
        block = step if upward else 2 * blocks - 1 - step
        members, width = rows[row_starts[block] : row_starts[block + 1]], starts[block + 1] - starts[block]
        rest = len(members) - width
        is_zero = upward
        for k in range(starts[block], starts[block + 1]):
            is_zero &= x[k] == 0
        if is_zero:
            continue
        for k in range(len(members)):
            front[k] = x[members[k]]
        later = front[width:]
        for turn in range(width):
            a = turn if upward else width - 1 - turn
            column, below = factors[offsets[block] + a * width + a :], front[a + 1 :]
            panel, value = factors[offsets[block] + width * width + a * rest :], front[a]
            if upward:
                value /= column[0]
                for k in range(width - a - 1):
                    below[k] -= column[k + 1] * value
                for k in range(rest):
                    later[k] -= panel[k] * value
            else:
                for k in range(width - a - 1):
                    value -= column[k + 1] * below[k]
                for k in range(rest):
                    value -= panel[k] * later[k]
                value /= column[0]
            front[a] = value
        for k in range(len(members)):
            x[members[k]] = front[k]
