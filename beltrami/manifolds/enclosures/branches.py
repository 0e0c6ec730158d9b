"""Rewrites a formula so that it is analytic but for explicit branches, floors and singularities.

A *switch* is an expression at whose zeros a formula passes from one branch to another.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from beltrami._core.formulas import kinks
from beltrami.manifolds.enclosures.elementary import logistic, secant

_MAX_LIFTED = 4  # branches inside a switch that are moved out of it. Each one triples the formula


class branch(sympy.Function):  # type: ignore[misc]
    """``branch(switch, below, at, above)`` chooses by the sign of ``switch``."""

    @classmethod
    def eval(cls, switch: sympy.Expr, below: sympy.Expr, at: sympy.Expr, above: sympy.Expr) -> Any:
        if switch.is_comparable:
            return (below, at, above)[1 + int(sympy.sign(switch))]
        return None

    @staticmethod
    def _imp_(switch: Any, below: Any, at: Any, above: Any) -> Any:
        return np.where(switch < 0, below, np.where(switch > 0, above, at))


@lru_cache(maxsize=4096)
def in_branches(expression: sympy.Expr) -> sympy.Expr:
    """The same function in sums, products, elementary functions, ``branch`` and ``floor``, where it can be."""
    if not expression.args:
        return expression
    if isinstance(expression, sympy.Piecewise):
        result = sympy.nan
        for value, condition in reversed(expression.args):
            result = _where(condition, in_branches(value), result)
        return result
    arguments = tuple(map(in_branches, expression.args))
    if expression.func in _REWRITES:
        return _REWRITES[expression.func](*arguments)
    if expression.is_Pow and (power := _power(*arguments)) is not None:
        return power
    return expression if arguments == expression.args else expression.func(*arguments)


def parts(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """Each distinct subexpression once, in a fixed order."""
    seen = set()
    waiting = [expression]
    while waiting:
        part = waiting.pop()
        if part not in seen:
            seen.add(part)
            waiting += part.args
            yield part


def switches(expression: sympy.Expr) -> list[sympy.Expr]:
    """The distinct switches of a formula that is ``in_branches``, split into their factors."""
    found = []
    for part in parts(expression):
        if isinstance(part, branch | sympy.floor):
            found += factors(switch_of(part))
    return list(dict.fromkeys(found))


def switch_of(node: sympy.Expr) -> sympy.Expr:
    """The switch of a ``branch`` or a ``floor``."""
    return node.args[0] if isinstance(node, branch) else sympy.sin(sympy.pi * node.args[0])


def factors(expression: sympy.Expr) -> list[sympy.Expr]:
    """Expressions that vanish where this one does, without constant factors and powers."""
    found = []
    for factor in sympy.Mul.make_args(sympy.factor_terms(expression)):
        if factor.is_number:
            continue
        if factor.is_Pow and factor.exp.is_number:
            found += factors(factor.base)
        else:
            found.append(-factor if factor.could_extract_minus_sign() else factor)
    return found


def _branch(switch: sympy.Expr, *values: Any) -> sympy.Expr:
    """A branch whose switch is smooth: any branch inside the switch is decided first."""
    inner = [part for part in parts(switch) if isinstance(part, branch)]
    if not 0 < len(inner) <= _MAX_LIFTED:
        return branch(switch, *values)
    decider, *choices = inner[0].args
    return branch(decider, *(_branch(switch.xreplace({inner[0]: choice}), *values) for choice in choices))


def _where(condition: Any, yes: sympy.Expr, no: sympy.Expr) -> sympy.Expr:
    if condition in (sympy.true, sympy.false):
        return yes if condition else no
    if condition.is_Relational:
        outcomes = [yes if condition.func(sign, 0) else no for sign in (-1, 0, 1)]
        return _branch(in_branches(condition.lhs - condition.rhs), *outcomes)
    first, *others = condition.args
    if isinstance(condition, sympy.And):
        return _where(first, _where(sympy.And(*others), yes, no), no)
    if isinstance(condition, sympy.Or):
        return _where(first, yes, _where(sympy.Or(*others), yes, no))
    if isinstance(condition, sympy.Not):
        return _where(first, no, yes)
    return _where(condition.to_nnf(), yes, no)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr | None:
    if not exponent.is_number:
        return sympy.exp(exponent * sympy.log(base), evaluate=False)
    if not exponent.is_negative:
        return None
    if isinstance(base, sympy.cosh):
        return secant(base.args[0]) ** -exponent
    constant, growing = base.as_coeff_Add()
    factor, wave = growing.as_coeff_Mul()
    if isinstance(wave, sympy.exp) and constant > 0 and factor > 0:
        return (logistic(sympy.log(constant / factor) - wave.args[0]) / constant) ** -exponent
    return None


def _sign(argument: sympy.Expr) -> sympy.Expr:
    return _branch(argument, -1, 0, 1)


def _absolute(argument: sympy.Expr) -> sympy.Expr:
    return _branch(argument, -argument, 0, argument)


def _maximum(first: sympy.Expr, *others: sympy.Expr) -> sympy.Expr:
    for other in others:
        first = _branch(first - other, other, other, first)
    return first


def _atan2(y: sympy.Expr, x: sympy.Expr) -> sympy.Expr:
    """atan2 in branches, by the tangent of half the angle, which is analytic on each half plane and beyond."""
    radius = sympy.sqrt(x**2 + y**2)
    right = 2 * sympy.atan(y / (radius + x))
    left = sympy.pi * _branch(y, -1, 1, 1) - 2 * sympy.atan(y / (radius - x))
    return _branch(x, left, right, right)


_REWRITES: dict[Any, Callable[..., sympy.Expr]] = {
    sympy.sign: _sign,
    kinks.signum: _sign,
    sympy.Abs: _absolute,
    kinks.absolute: _absolute,
    sympy.Max: _maximum,
    kinks.maximum: _maximum,
    sympy.Min: lambda *arguments: -_maximum(*(-each for each in arguments)),
    sympy.Heaviside: lambda x, at=sympy.S.Half: _branch(x, 0, at, 1),
    sympy.atan2: _atan2,
    kinks.stairs: sympy.floor,
    sympy.ceiling: lambda x: -sympy.floor(-x),
    sympy.frac: lambda x: x - sympy.floor(x),
    sympy.Mod: lambda x, period: x - period * sympy.floor(x / period),
    sympy.tan: lambda x: sympy.sin(x) / sympy.cos(x),
    sympy.cot: lambda x: sympy.cos(x) / sympy.sin(x),
    sympy.sec: lambda x: 1 / sympy.cos(x),
    sympy.csc: lambda x: 1 / sympy.sin(x),
    sympy.coth: lambda x: 1 / sympy.tanh(x),
    sympy.sech: secant,
    sympy.csch: lambda x: 1 / sympy.sinh(x),
    sympy.acot: lambda x: sympy.atan(1 / x),
}
