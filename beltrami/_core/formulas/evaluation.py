"""SymPy expressions as NumPy functions."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy
from sympy.codegen.rewriting import create_expand_pow_optimization

from beltrami._core.arrays import Array

_BLOCK = 16_384  # rows evaluated at once, so that the temporaries of a long expression stay in cache
_multiply_out_powers = create_expand_pow_optimization(8)  # NumPy's x**3 is some 20 times slower than x*x*x


def evaluator(symbols: Sequence[sympy.Symbol], expressions: Sequence[sympy.Expr]) -> Callable[[Array], Array]:
    """A NumPy function from coordinates, (n, m), to the values of the expressions, (n, len)."""
    function = sympy.lambdify(
        symbols, list(map(machine_sized, expressions)), ["scipy", "numpy"], cse=_shared_terms
    )

    def evaluate(coordinates: Array) -> Array:
        values = np.empty((len(coordinates), len(expressions)))
        with np.errstate(all="ignore"):  # callers say what a NaN means
            for start in range(0, len(coordinates), _BLOCK):
                rows = slice(start, start + _BLOCK)
                for column, value in enumerate(function(*coordinates[rows].T.copy())):
                    values[rows, column] = np.where(np.imag(value) == 0, np.real(value), np.nan)
        return values

    return evaluate


def machine_sized(expression: sympy.Expr) -> sympy.Expr:
    """Rounds fractions too long for a machine's integers, which NumPy refuses and SymPy would factor."""
    long = [number for number in expression.atoms(sympy.Rational) if max(abs(number.p), number.q) >= 2**63]
    return expression.xreplace({number: sympy.Float(number, 17) for number in long})


def _shared_terms(
    expressions: list[sympy.Expr],
) -> tuple[list[tuple[sympy.Symbol, sympy.Expr]], list[sympy.Expr]]:
    terms, reduced = sympy.cse(expressions, symbols=sympy.numbered_symbols("_term"), order="none")
    return (
        [(name, _multiply_out_powers(term)) for name, term in terms],
        [_multiply_out_powers(expression) for expression in reduced],
    )
