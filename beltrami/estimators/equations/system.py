"""A discrete Laplacian with its boundary conditions, and the linear systems that are solved with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, gcrotmk, splu

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import UnsolvedError
from beltrami.estimators.spectra.inverse import inverse_of, is_worth_factoring

_CYCLES = 5  # of about twenty products each, after which an iteration starts afresh from its true residual
_RESTARTS = 100
_STALLED = 0.9  # of the residual, which is left after a restart that has failed
_REFINEMENTS = 8  # of a solve in single precision, each of which gains a digit or more


class Pencil(LinearOperator):  # type: ignore[misc]
    """The operator M⁻¹A, which keeps its two matrices, so that a solver needs neither M⁻¹ nor the product."""

    def __init__(self, matrix: Any, mass: sparse.csc_array) -> None:
        super().__init__(float, matrix.shape)
        self.matrix = matrix
        self.mass = mass
        self._divide = splu(mass).solve

    def _matmat(self, columns: Array) -> Any:
        return self._divide(self.matrix @ columns)


@dataclass(frozen=True, eq=False)
class System:
    """The Laplacian M⁻¹A, acting on functions that vanish at the ``fixed`` points, where Dirichlet data stand.

    To leave those points out is the same as to replace their rows by those of the identity.
    """

    matrix: Any  # A: sparse, dense or a LinearOperator
    mass: Any  # M: sparse
    fixed: Mask

    @classmethod
    def of(cls, operator: Any, fixed: Mask | None = None) -> Self:
        """Take a matrix, a ``LinearOperator`` or a ``Pencil``. One that has no numbers in some rows is refused."""
        size = operator.shape[0]
        fixed = np.zeros(size, bool) if fixed is None else fixed
        with np.errstate(invalid="ignore"):
            is_broken = ~np.isfinite(operator @ np.ones(size)) & ~fixed
        if is_broken.any():
            raise UnsolvedError(f"has NaN or infinity in {checks.name_rows(is_broken)} of its matrix")
        if isinstance(operator, Pencil):
            return cls(operator.matrix, operator.mass, fixed)
        return cls(operator, sparse.eye_array(size, format="csr"), fixed)

    @cached_property
    def operator(self) -> Pencil:
        """M⁻¹A on the free points."""
        return Pencil(self._among_free(self.matrix), sparse.csc_array(self._among_free(self.mass)))

    @property
    def can_be_factored(self) -> bool:
        """Whether systems are solved directly, and not by an iteration."""
        return isinstance(self.matrix, np.ndarray) or is_worth_factoring(self.matrix)

    def resolvent(self, shift: float, residual: float = 1e-10) -> Callable[[Array], Array]:
        """Give the map from b to the solution of (shift·M - A) u = b on the free points.

        b may have columns. An iteration stops at this relative ``residual``.
        """
        matrix, mass = self.operator.matrix, self.operator.mass
        if not self.can_be_factored:
            return _iterated(aslinearoperator(shift * mass) - aslinearoperator(matrix), residual)
        try:
            return _factored(shift * mass - matrix)
        except (RuntimeError, np.linalg.LinAlgError):
            raise UnsolvedError("gives a singular system") from None

    def load(self, values: Array, source: Array) -> Array:
        """Give A·values + M·source at the free points."""
        return np.asarray(self.matrix @ values + self.mass @ source)[~self.fixed]

    def _among_free(self, matrix: Any) -> Any:
        if not self.fixed.any():
            return matrix
        free = ~self.fixed
        if isinstance(matrix, LinearOperator):
            select = aslinearoperator(sparse.eye_array(len(free), format="csr")[free])
            return select @ matrix @ select.T
        return matrix[free][:, free]


def _factored(matrix: Any) -> Callable[[Array], Array]:
    if not sparse.issparse(matrix):
        return linalg.inv(matrix).__matmul__  # type: ignore[no-any-return]
    solve, is_rough = inverse_of(sparse.csr_array(matrix))

    def refined(right_side: Array) -> Array:
        solution = solve(right_side)
        for _ in range(_REFINEMENTS):
            solution += solve(right_side - matrix @ solution)
        return solution

    return refined if is_rough else solve


def _iterated(operator: LinearOperator, residual: float) -> Callable[[Array], Array]:
    """Solve for all columns as one vector, since an operator takes several for little more than the cost of one."""

    def solve(right_side: Array) -> Array:
        shape = right_side.shape
        sizes = np.linalg.norm(right_side, axis=0) + np.finfo(float).tiny
        stacked = LinearOperator((right_side.size,) * 2, lambda x: operator @ x.reshape(shape), dtype=float)
        return np.asarray(sizes * _restarted(stacked, (right_side / sizes).ravel(), residual).reshape(shape))

    return solve


def _restarted(operator: LinearOperator, right_side: Array, residual: float) -> Array:
    """Solve by GCROT. It is restarted, because a fast sum may raise its own precision on the way."""
    solution = np.zeros_like(right_side)
    before = math.inf
    for _ in range(_RESTARTS):
        solution, has_failed = gcrotmk(operator, right_side, solution, rtol=residual, maxiter=_CYCLES)
        if not has_failed:
            return np.asarray(solution)
        left = float(np.linalg.norm(right_side - operator @ solution))
        if not left < _STALLED * before:
            break
        before = left
    raise UnsolvedError(
        "gives a system that an iteration does not solve: it is singular, ill-conditioned or in single "
        "precision. A sparse matrix in double precision would settle it",
        is_proved=False,
    )
