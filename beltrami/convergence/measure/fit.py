"""An estimator on one cloud, as a quantity sees it: something to call, or a matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami.convergence.measure.failures import Failure, Trouble, guard
from beltrami.estimators.equations.system import Pencil

Inputs: TypeAlias = dict[str, Any]  # what an estimator may be given, by name: points, values, source, ...
# Of the points. A mesh that misses more is not one of this shape, as a torus's convex hull is not.
_LEFT_OUT = 0.25


@dataclass(frozen=True)
class Fit:
    """Holds either ``call``, which takes the quantity's arguments by name, or a ``matrix``."""

    size: int  # the rows that an answer has
    time_limit: float | None
    call: Callable[..., Any]
    method: str = ""  # of the object, where the estimator is one
    model: Any = None  # that object, fitted
    batches: bool = False  # it takes several functions at once
    is_tabular: bool = False  # it writes each point's numbers in one row, whatever their axes
    matrix: Any = None
    mass: Array | None = None  # each point's share of the volume, from a pair (S, M)

    def array(self, shape: tuple[int, ...], **arguments: Any) -> Array:
        """Call the estimator, and give its answer if it has this shape."""
        return self.shaped(self.numbers(**arguments), shape)

    def numbers(self, **arguments: Any) -> Array:
        """Call the estimator, and give its answer as it comes."""
        with guard(self.time_limit):
            return checks.as_real(self.call(**arguments), "the estimator's answer")

    def shaped(self, answer: Array, shape: tuple[int, ...]) -> Array:
        """Give an answer this shape, or refuse it if it has another meaning."""
        accepted = [shape, (*shape, 1)]
        if self.is_tabular:
            accepted.append((shape[0], math.prod(shape[1:])) if shape else (1, 1))
        if answer.shape not in accepted:
            raise Failure(Trouble.WRONG_SHAPE, f"returned shape {answer.shape}, and not {shape}")
        return answer.reshape(shape)


def as_matrix(
    result: Any, size: int, rows_a_point: int, columns_a_point: int = 1
) -> tuple[Any, Array | None]:
    """Give a matrix, an operator or a pair (S, M) as one operator, and the masses if it has any."""
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    matrix = result[0] if is_pair else result
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
    elif not isinstance(matrix, LinearOperator):
        matrix = checks.as_real(matrix, "the estimator's matrix")
    _require_shape(matrix, "a matrix", (size * rows_a_point, size * columns_a_point))
    if not is_pair:
        return matrix, None
    weights = sparse.diags_array(result[1], dtype=float) if np.ndim(result[1]) == 1 else result[1]
    _require_shape(weights, "a mass matrix", (matrix.shape[0],) * 2)
    weights = sparse.csc_array(weights, dtype=float)
    sums = weights.sum(axis=1)
    mass = sums.reshape(size, -1).mean(axis=1)
    if np.mean(mass == 0) > _LEFT_OUT:
        raise Failure(Trouble.DECLINED, f"left {np.mean(mass == 0):.0%} of the points out of its mass matrix")
    if weights.count_nonzero() > np.count_nonzero(weights.diagonal()):
        return Pencil(-matrix, weights), mass
    inverse = sparse.diags_array(-1 / sums)
    return (aslinearoperator(inverse) if isinstance(matrix, LinearOperator) else inverse) @ matrix, mass


def _require_shape(matrix: Any, name: str, shape: tuple[int, int]) -> None:
    if np.shape(matrix) != shape:
        raise Failure(Trouble.WRONG_SHAPE, f"returned {name} of shape {np.shape(matrix)}, and not {shape}")
