"""The analytic functions of one variable that formulas are made of, and where each is singular."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from scipy import special


@dataclass(frozen=True)
class Elementary:
    """A function that takes complex arrays, with its singularities nearest to the real line."""

    evaluate: Callable[[Any], Any]
    singularities: tuple[complex, ...] = ()
    has_pole: bool = False  # whether it is unbounded on the real line near them
    domain: tuple[float, float] = (-np.inf, np.inf)

    def clearance(self, argument: Any) -> Any:
        """The distance from each argument to the nearest singularity."""
        distance = np.full(np.shape(argument), np.inf)
        for point in self.singularities:
            distance = np.minimum(distance, np.abs(argument - point))
        return distance


def _sech(argument: Any) -> Any:
    decay = np.exp(np.where(argument.real > 0, -argument, argument))
    return 2 * decay / (1 + decay**2)


def _logistic(argument: Any) -> Any:
    decay = np.exp(np.where(argument.real > 0, -argument, argument))
    return np.where(argument.real > 0, 1, decay) / (1 + decay)


class secant(sympy.Function):  # type: ignore[misc]
    """1/cosh, without the overflow of cosh."""

    _imp_ = staticmethod(_sech)


class logistic(sympy.Function):  # type: ignore[misc]
    """1/(1 + exp(-x)), without the overflow of exp."""

    _imp_ = staticmethod(_logistic)


_FUNCTIONS = {
    sympy.exp: Elementary(np.exp),
    sympy.sin: Elementary(np.sin),
    sympy.cos: Elementary(np.cos),
    sympy.sinh: Elementary(np.sinh),
    sympy.cosh: Elementary(np.cosh),
    sympy.erf: Elementary(special.erf),
    sympy.erfc: Elementary(special.erfc),
    sympy.sinc: Elementary(lambda argument: np.sinc(argument / np.pi)),
    sympy.tanh: Elementary(np.tanh, (0.5j * np.pi,)),
    secant: Elementary(_sech, (0.5j * np.pi,)),
    logistic: Elementary(_logistic, (1j * np.pi,)),
    sympy.atan: Elementary(np.arctan, (1j,)),
    sympy.asinh: Elementary(np.arcsinh, (1j,)),
    sympy.asin: Elementary(np.arcsin, (-1, 1), domain=(-1, 1)),
    sympy.acos: Elementary(np.arccos, (-1, 1), domain=(-1, 1)),
    sympy.acosh: Elementary(np.arccosh, (1,), domain=(1, np.inf)),
    sympy.atanh: Elementary(np.arctanh, (-1, 1), has_pole=True),
    sympy.log: Elementary(np.log, (0,), has_pole=True),
}


def elementary(node: sympy.Expr) -> tuple[Elementary, sympy.Expr] | None:
    """The outermost function of an expression and its argument, or None if it is not one of these."""
    if node.func in _FUNCTIONS:
        return _FUNCTIONS[node.func], node.args[0]
    if node.is_Pow and node.exp.is_number:
        return _power(float(node.exp)), node.base
    if isinstance(node, sympy.besselj) and node.order.is_Integer:
        return Elementary(lambda argument: special.jv(int(node.order), argument)), node.argument
    return None


def _power(exponent: float) -> Elementary:
    if exponent.is_integer():
        return Elementary(lambda base: base ** int(exponent), (0,) if exponent < 0 else (), exponent < 0)
    return Elementary(lambda base: base**exponent, (0,), exponent < 0, (0, np.inf))
