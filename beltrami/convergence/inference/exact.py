"""The rules for exact mathematics, which has no margin and no noise."""

import functools
import operator
from collections.abc import Iterator

import sympy
from mpmath import iv

from beltrami.convergence.inference.finding import Finding, Verdict

_UNDECIDED = "SymPy neither proves nor disproves it"


def identity(case: str, left: sympy.Expr, right: sympy.Expr) -> Finding:
    """SymPy reduces the difference to zero. To refute takes a point at which it is not zero."""
    left, right = sympy.sympify(left), sympy.sympify(right)
    required = "the sides are equal"
    if sympy.expand(left - right) == 0 or sympy.simplify(left - right) == 0:
        return Finding(case, Verdict.CONFIRMED, "the difference reduces to 0", required)
    for point in _trial_points(left.free_symbols | right.free_symbols):
        a, b = (sympy.N(side.subs(point), 30) for side in (left, right))
        if all(side.is_Number and side.is_finite for side in (a, b)) and abs(a - b) > 1e-12 * (
            abs(a) + abs(b)
        ):
            return _counterexample(case, a, b, point, required)
    return Finding(case, Verdict.INCONCLUSIVE, "no reduction", required, _UNDECIDED)


def inequality(case: str, left: sympy.Expr, right: sympy.Expr, strict: bool = False) -> Finding:
    """left ≤ right, or left < right if ``strict``, wherever the symbols meet their assumptions.

    Numbers are compared by interval arithmetic. With symbols, the difference must reduce to sums, products and
    quotients of terms whose signs are known. To refute takes a point at which the numbers go the other way.
    """
    left, right = sympy.sympify(left), sympy.sympify(right)
    required = "the left side is smaller" if strict else "the left side is no larger"
    slack = right - left
    holds, fails = (operator.gt, operator.le) if strict else (operator.ge, operator.lt)
    if slack.is_number and holds(_enclosure(slack).a, 0):
        return Finding(case, Verdict.CONFIRMED, f"{left.evalf(4)} against {right.evalf(4)}", required)
    if not slack.is_number and any(
        form.is_positive if strict else form.is_nonnegative
        for form in (sympy.expand(slack), sympy.factor(slack))
    ):
        return Finding(case, Verdict.CONFIRMED, "the difference reduces to terms of one sign", required)
    for point in _trial_points(left.free_symbols | right.free_symbols):
        if fails(_enclosure(slack.subs(point)).b, 0):
            return _counterexample(case, left.subs(point), right.subs(point), point, required)
    return Finding(case, Verdict.INCONCLUSIVE, "no reduction", required, _UNDECIDED)


def _enclosure(number: sympy.Expr) -> iv.mpf:
    """Give an interval that holds a number. It is the whole line for what interval arithmetic does not know."""
    whole_line = iv.mpf(["-inf", "inf"])
    if number.is_Rational or number.is_Float:
        fraction = sympy.Rational(number)
        return iv.mpf(fraction.p) / fraction.q
    if number in (sympy.pi, sympy.E):
        return +(iv.pi if number is sympy.pi else iv.e)
    operations = {
        sympy.Add: lambda *terms: sum(terms),
        sympy.Mul: lambda *factors: functools.reduce(operator.mul, factors),
        sympy.Pow: operator.pow,
        sympy.exp: iv.exp,
        sympy.log: iv.log,
        sympy.sin: iv.sin,
        sympy.cos: iv.cos,
    }
    if number.func not in operations or not number.is_real:
        return whole_line
    parts = [_enclosure(part) for part in number.args]
    return whole_line if whole_line in parts else operations[number.func](*parts)


def _counterexample(
    case: str, left: sympy.Expr, right: sympy.Expr, point: dict[sympy.Symbol, sympy.Rational], required: str
) -> Finding:
    where = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
    measured = f"{left.evalf(4)!s} against {right.evalf(4)!s}{' at ' * bool(where)}{where}"
    numbers = {"left": float(left), "right": float(right)}
    return Finding(case, Verdict.REFUTED, measured, required, "", numbers)


def _trial_points(free: set[sympy.Symbol]) -> Iterator[dict[sympy.Symbol, sympy.Rational]]:
    """Yield a few points at which every symbol keeps its assumptions. A plain symbol stays positive."""
    symbols = sorted(free, key=str)
    allowed = []
    for number, symbol in enumerate(symbols):
        values = [1 + sympy.Rational(shift, number + 3) for shift in range(4)]
        values += [sympy.Integer(number + shift) for shift in (2, 3)]
        if symbol.is_real:
            values += [-value for value in values]
        allowed.append([value for value in values if sympy.check_assumptions(value, against=symbol)])
    for turn in range(max(map(len, allowed), default=1) if all(allowed) else 0):
        yield {symbol: values[turn % len(values)] for symbol, values in zip(symbols, allowed, strict=True)}
