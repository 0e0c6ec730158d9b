"""abs, sign, min and max, for arguments that SymPy cannot prove to be real, such as log(x).

Its own would be differentiated through real and imaginary parts. Here a complex value is refused when it is met.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy


class _Kink(sympy.Function):  # type: ignore[misc]
    is_real = True


class signum(_Kink):
    _imp_ = staticmethod(np.sign)

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.S.Zero


class stairs(_Kink):
    """floor, whose derivative SymPy leaves unevaluated."""

    _imp_ = staticmethod(np.floor)

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.S.Zero


class absolute(_Kink):
    _imp_ = staticmethod(np.abs)

    def fdiff(self, argindex: int = 1) -> Any:
        return signum(self.args[0])


class maximum(_Kink):
    _imp_ = staticmethod(np.maximum)

    def fdiff(self, argindex: int = 1) -> Any:
        return (1 + signum(self.args[argindex - 1] - self.args[2 - argindex])) / 2


def Abs(argument: sympy.Expr) -> sympy.Expr:
    return sympy.Abs(argument) if argument.is_real else absolute(argument)


def sign(argument: sympy.Expr) -> sympy.Expr:
    return sympy.sign(argument) if argument.is_real else signum(argument)


def Max(*arguments: sympy.Expr) -> sympy.Expr:
    """SymPy's asks again whether they are real each time that they are rewritten."""
    return sympy.Max(*arguments) if all(each.is_number for each in arguments) else reduce(maximum, arguments)


def Min(*arguments: sympy.Expr) -> sympy.Expr:
    return -Max(*(-each for each in arguments))


_IN_STAIRS: dict[Any, Callable[..., sympy.Expr]] = {
    sympy.floor: stairs,
    sympy.ceiling: lambda x: -stairs(-x),
    sympy.frac: lambda x: x - stairs(x),
    sympy.Mod: lambda x, period: x - period * stairs(x / period),
}


def in_stairs(expression: sympy.Expr) -> sympy.Expr:
    """Rewrites floor and its kin so that they have a derivative between their steps."""
    return expression.replace(
        lambda part: part.func in _IN_STAIRS, lambda part: _IN_STAIRS[part.func](*part.args)
    )


def adopted(expression: sympy.Expr) -> sympy.Expr:
    for ours in (Abs, sign, Max, Min):
        expression = expression.replace(getattr(sympy, ours.__name__), ours)
    return expression
