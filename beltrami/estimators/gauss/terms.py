"""The terms of a Gauss sum in vector instructions. These are row operations, like those of ``_core.lanes``."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from beltrami._core.machine.lanes import WIDE, operation, operator, plus_product, times

UNDERFLOW = 700.0  # an exponent beyond which a term is zero
_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))  # exact to rounding, up to ln 2 / 2
# A sum with this has a whole number in its low bits, with the bias of an exponent.
_SHIFTER = 1.5 * 2**52 + 1023
_ROUND = f"llvm.rint.v{WIDE}f64"
_MANTISSA = 52  # bits


@operator
def set_decay(
    _: Any, first: Any, a: Any, second: Any, b: Any, third: Any, c: Any, rate: Any, size: Any
) -> Any:
    """Set first[a] = second[b] exp(-rate × third[c] × first[a])."""

    def formula(
        builder: ir.IRBuilder, square: ir.Value, charge: ir.Value, scale: ir.Value, rate: ir.Value
    ) -> Any:
        return times(builder, charge, _decay(builder, times(builder, square, times(builder, scale, rate))))

    return operation(3, 1, formula, lanes=WIDE)


@operator
def decay(_: Any, rows: Any, a: Any, size: Any) -> Any:
    """Set rows[a] = exp(-rows[a])."""
    return operation(1, 0, _decay, lanes=WIDE)


@operator
def total(_: Any, rows: Any, a: Any, size: Any) -> Any:
    """Give the sum of rows[a]."""
    return operation(1, 0, lambda _, x: x, is_sum=True, lanes=WIDE)


@operator
def steps(_: Any, first: Any, a: Any, second: Any, b: Any, centre: Any, size: Any) -> Any:
    """Give the sum of first[a] (centre - second[b])."""

    def formula(builder: ir.IRBuilder, term: ir.Value, value: ir.Value, centre: ir.Value) -> Any:
        return times(builder, term, builder.fsub(centre, value))

    return operation(2, 1, formula, is_sum=True, lanes=WIDE)


@operator
def squared_steps(_: Any, first: Any, a: Any, second: Any, b: Any, centre: Any, size: Any) -> Any:
    """Give the sum of first[a] (centre - second[b])²."""

    def formula(builder: ir.IRBuilder, term: ir.Value, value: ir.Value, centre: ir.Value) -> Any:
        step = builder.fsub(centre, value)
        return times(builder, times(builder, term, step), step)

    return operation(2, 1, formula, is_sum=True, lanes=WIDE)


def _decay(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Give exp(-x) as 2ⁿ times a series. Unlike the C library's exp, this has no branch."""

    def constant(number: float) -> ir.Value:
        return ir.Constant(x.type, [number] * WIDE)

    is_normal = builder.fcmp_ordered("<", x, constant(UNDERFLOW))
    x = builder.select(is_normal, x, constant(0.0))
    rounding = cgutils.get_or_insert_function(builder.module, ir.FunctionType(x.type, [x.type]), _ROUND)
    doublings = builder.call(rounding, [times(builder, x, constant(-1 / math.log(2)))])
    shifted = builder.fadd(doublings, constant(_SHIFTER))
    rest = plus_product(builder, builder.fneg(x), doublings, constant(-math.log(2)))
    series = constant(_SERIES[0])
    for coefficient in _SERIES[1:]:
        series = plus_product(builder, constant(coefficient), series, rest)
    integers = ir.VectorType(ir.IntType(64), WIDE)
    bits = builder.shl(builder.bitcast(shifted, integers), ir.Constant(integers, [_MANTISSA] * WIDE))
    return builder.select(is_normal, times(builder, series, builder.bitcast(bits, x.type)), constant(0.0))
