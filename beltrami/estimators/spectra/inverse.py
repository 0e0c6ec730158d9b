"""The inverse of a sparse operator, by the cheapest factorisation that proves accurate on it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from beltrami._core.arrays import Array
from beltrami._core.factorizations.fronts import Fronts
from beltrami._core.factorizations.lu import SparseLU, entries_of
from beltrami._core.machine import cost, memory
from beltrami._core.machine.threads import serial_blas

_FEW = 3000  # unknowns, which SuperLU factors in less time than an analysis would take
_LARGE = 4e7  # entries. From here single precision is tried, which halves the memory and the time of a solve
# The relative error of a solve that each precision may have. It is nearly all in the constant mode, whose shifted
# eigenvalue is about a hundredth of the next.
_ALLOWED = {np.float32: 0.05, np.float64: 1e-7}
_WIDE = 130  # entries a row. Wider stencils fill a factorisation, and have a short spectrum that needs none
_SOLVES = 100  # about how many a spectrum takes
_ENTRIES_A_SECOND = 2e9  # that a solve reads


class Inverse(NamedTuple):
    solve: Callable[[Array], Array]  # for a vector or for columns
    is_rough: bool  # it is good to a few digits only


def is_worth_factoring(operator: Any) -> bool:
    """Tell whether an operator is a sparse matrix whose stencils are narrow."""
    return bool(sparse.issparse(operator) and operator.nnz <= _WIDE * operator.shape[0])


def inverse_of(matrix: sparse.csr_array) -> Inverse:
    size = matrix.shape[0]
    task = f"solving with an operator on {size:,} points"
    if size > _FEW:
        fronts = Fronts(matrix)
        entries = entries_of(fronts).sum()
        seconds = 2 * fronts.multiplications / cost.MULTIPLICATIONS_A_SECOND
        cost.foretell(task, seconds + _SOLVES * entries / _ENTRIES_A_SECOND)
        for dtype in (np.float32, np.float64) if entries > _LARGE else (np.float64,):
            with suppress(np.linalg.LinAlgError):
                if solve := _if_accurate(SparseLU(matrix, fronts, dtype), matrix, _ALLOWED[dtype]):
                    return Inverse(solve, dtype is np.float32)
        memory.require(40 * entries, task)  # SuperLU pivots freely, and fills in several times as much
    with serial_blas():
        return Inverse(splu(matrix.tocsc()).solve, is_rough=False)


def _if_accurate(solve: SparseLU, matrix: sparse.csr_array, allowed: float) -> SparseLU | None:
    """Try a smooth vector, since the low modes are those that matter."""
    with np.errstate(all="ignore"):
        smooth = solve(np.random.default_rng(0).standard_normal(matrix.shape[0]))
        error = np.abs(solve(matrix @ smooth) - smooth).max() / np.abs(smooth).max()
    return solve if error < allowed else None
