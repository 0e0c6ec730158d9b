"""Symbolic calculus on a submanifold of Euclidean space.

Everything follows from one operation, the gradient along the manifold as an ambient vector. The Hessian
is the tangential part of the gradient's gradient, and the Laplacian is its trace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from sympy.codegen.rewriting import create_expand_pow_optimization

from beltrami._core.arrays import Array

_BLOCK = 16_384  # rows evaluated at once, so that the temporaries of a long expression stay in cache
_multiply_out_powers = create_expand_pow_optimization(8)  # NumPy's x**3 is some 20 times slower than x*x*x


@dataclass(frozen=True)
class Calculus:
    """A manifold as SymPy sees it.

    ``coordinates`` are the symbols that locate a point and ``position`` is that point in space. ``lift``
    turns partial derivatives with respect to the coordinates into the gradient along the manifold.
    """

    coordinates: tuple[sympy.Symbol, ...]
    position: sympy.Matrix
    lift: sympy.Matrix

    @classmethod
    def on_level_set(cls, symbols: Sequence[sympy.Symbol], equations: Sequence[sympy.Expr]) -> "Calculus":
        """Where all ``equations`` vanish. Their gradients must be orthonormal there."""
        normals = sympy.Matrix(equations).jacobian(symbols)
        return cls(tuple(symbols), sympy.Matrix(symbols), sympy.eye(len(symbols)) - normals.T * normals)

    @cached_property
    def projector(self) -> sympy.Matrix:
        """The orthogonal projector onto the tangent space."""
        return self.jacobian(self.position)

    def jacobian(self, field: sympy.Matrix) -> sympy.Matrix:
        """Row i is the gradient of component i."""
        partials = field.jacobian(self.coordinates)
        # A kink's delta function vanishes everywhere off the kink.
        return partials.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero) * self.lift.T

    def gradient(self, scalar: sympy.Expr) -> sympy.Matrix:
        return self.jacobian(sympy.Matrix([scalar])).T

    def divergence(self, field: sympy.Matrix) -> sympy.Expr:
        return self.jacobian(field).trace()

    def evaluator(self, expressions: Sequence[sympy.Expr]) -> Callable[[Array], Array]:
        """A NumPy function from coordinates, (n, m), to the values of the expressions, (n, len)."""
        function = sympy.lambdify(self.coordinates, list(expressions), ["scipy", "numpy"], cse=_shared_terms)

        def evaluate(coordinates: Array) -> Array:
            values = np.empty((len(coordinates), len(expressions)))
            with np.errstate(all="ignore"):  # callers say what a NaN means
                for start in range(0, len(coordinates), _BLOCK):
                    rows = slice(start, start + _BLOCK)
                    for column, value in enumerate(function(*coordinates[rows].T.copy())):
                        values[rows, column] = np.where(np.imag(value) == 0, np.real(value), np.nan)
            return values

        return evaluate


def _shared_terms(
    expressions: list[sympy.Expr],
) -> tuple[list[tuple[sympy.Symbol, sympy.Expr]], list[sympy.Expr]]:
    terms, reduced = sympy.cse(expressions, symbols=sympy.numbered_symbols("_term"), order="none")
    return (
        [(name, _multiply_out_powers(term)) for name, term in terms],
        [_multiply_out_powers(expression) for expression in reduced],
    )
