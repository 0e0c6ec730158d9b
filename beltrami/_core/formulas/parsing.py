"""Turns text into a SymPy expression without running it.

SymPy's own parsers call ``eval``. Here Python's parser only builds a syntax tree, and the expression is
assembled from the few kinds of node that arithmetic needs.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import sympy
from sympy.core.function import AppliedUndef

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, unknown_name
from beltrami._core.formulas import kinks
from beltrami._core.formulas.evaluation import evaluator, machine_sized

Formula: TypeAlias = Any  # text, a number or a SymPy expression

MAX_LENGTH = 4000
MAX_CHAIN = 200  # operations in a row, as in a long sum
MAX_DEPTH = 30  # levels, once sums and products are flat. A second derivative grows as their fourth power
MAX_EXPONENT = 100

_UNARY = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log sqrt"
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(sympy, name), 1) for name in _UNARY.split()},
    **{f"arc{name}": (getattr(sympy, f"a{name}"), 1) for name in ("sin", "cos", "tan")},
    "ln": (sympy.log, 1),
    "abs": (kinks.Abs, 1),
    "Abs": (kinks.Abs, 1),
    "sign": (kinks.sign, 1),
    "atan2": (sympy.atan2, 2),
    "min": (kinks.Min, 2),
    "max": (kinks.Max, 2),
}
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "E": sympy.E}


def parse(formula: Formula, symbols: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    """The real expression that ``formula`` stands for, written in ``symbols``."""
    if isinstance(formula, sympy.Expr):
        expression = _adopt(formula, symbols)
    elif isinstance(formula, str | int | float):
        expression = _read(str(formula), symbols)
    else:
        raise InputError(f"a formula must be text or a SymPy expression; got {type(formula).__name__}")
    if expression.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        raise InputError(f"the formula {str(formula)!r} is not real and finite")
    return expression


def coordinate_symbols(width: int) -> tuple[sympy.Symbol, ...]:
    """x, y, z in up to three dimensions, and x1..xD above."""
    names = "xyz"[:width] if width <= 3 else [f"x{i + 1}" for i in range(width)]
    return tuple(sympy.Symbol(name, real=True) for name in names)


def coordinate_names(symbols: Sequence[sympy.Symbol]) -> dict[str, sympy.Symbol]:
    """Either way of naming them is understood."""
    return dict(zip("xyz", symbols, strict=False)) | {f"x{i + 1}": x for i, x in enumerate(symbols)}


def evaluate(formula: Formula, points: Array) -> Array:
    """On points that belong to no known manifold."""
    symbols = coordinate_symbols(points.shape[1])
    values = evaluator(symbols, [parse(formula, coordinate_names(symbols))])(points)
    return checks.finite(values[:, 0], f"the function {formula}")


def exact(number: float) -> sympy.Rational:
    """The shortest decimal that rounds to ``number``, so that 0.1 is 1/10 in a derivation."""
    return sympy.Rational(repr(float(number)))


def _adopt(expression: sympy.Expr, symbols: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    """Match by name, since the caller's Symbol('x') is not our real one."""
    for call in expression.atoms(AppliedUndef):
        raise unknown_name("function", str(call.func), _FUNCTIONS)
    renamed = {old: new for old in expression.free_symbols if (new := _look_up(str(old), symbols)) != old}
    return kinks.adopted(expression.xreplace(renamed)) if renamed else expression


def _look_up(name: str, symbols: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    if name not in symbols:
        raise unknown_name("symbol", name, symbols)
    return symbols[name]


def _read(text: str, symbols: Mapping[str, sympy.Symbol]) -> sympy.Expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"a formula may have at most {MAX_LENGTH} characters; got {len(text)}")
    if "#" in text:  # Python would drop the rest as a comment
        raise InputError(f"'#' is not allowed in a formula: {text!r}")
    try:
        tree = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        raise InputError(f"cannot read the formula {text!r:.200}: {cause}. Write products as 2*x*y") from None
    return _checked(tree.body, {**symbols, **_CONSTANTS}, MAX_CHAIN)


def _checked(node: ast.expr, names: Mapping[str, sympy.Expr], chain: int) -> sympy.Expr:
    """Each part is held to the limits as it is made, since SymPy would set to work on a huge one at once."""
    if chain == 0:
        raise InputError(f"a formula may have at most {MAX_CHAIN} operations in a row")
    try:
        part = machine_sized(_build(node, names, chain))
        if part.is_number and not math.isfinite(float(part)):
            raise OverflowError
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError):
        raise InputError(f"{ast.unparse(node)!r:.200} is not real and finite") from None
    if _depth(part) > MAX_DEPTH:
        raise InputError(f"a formula may nest at most {MAX_DEPTH} levels")
    if any(power.exp.is_Number and abs(power.exp) > MAX_EXPONENT for power in part.atoms(sympy.Pow)):
        raise _too_large()
    return part


def _depth(expression: sympy.Expr) -> int:
    return max((1 + _depth(part) for part in expression.args), default=0)


def _build(node: ast.expr, names: Mapping[str, sympy.Expr], chain: int) -> sympy.Expr:
    def build(child: ast.expr) -> sympy.Expr:
        return _checked(child, names, chain - 1)

    match node:
        case ast.Constant(value=int() as value) if not isinstance(value, bool):
            return sympy.Integer(value)
        case ast.Constant(value=float() as value) if math.isfinite(value):
            return exact(value)
        case ast.Name(id=name):
            return _look_up(name, names)
        case ast.UnaryOp(op=ast.UAdd()):
            return build(node.operand)
        case ast.UnaryOp(op=ast.USub()):
            return -build(node.operand)
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](build(node.left), build(node.right))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            if name not in _FUNCTIONS:
                raise unknown_name("function", name, _FUNCTIONS)
            function, arity = _FUNCTIONS[name]
            if len(arguments) != arity:
                raise InputError(f"{name} takes {arity} argument{'s' * (arity > 1)}; got {len(arguments)}")
            return function(*map(build, arguments))
    raise InputError(
        f"{ast.unparse(node)!r} is not allowed in a formula: use numbers, coordinates, + - * / ** "
        "and functions such as sin and exp"
    )


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_number and abs(float(exponent)) > MAX_EXPONENT and base is not sympy.E:
        raise _too_large()
    if base.is_zero and not exponent.is_number:
        raise ValueError  # it jumps from 0 to 1 to infinity, and has no derivative
    return base**exponent


def _too_large() -> InputError:
    return InputError(f"a power in the formula is too large; exponents may reach {MAX_EXPONENT}")


_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
}
