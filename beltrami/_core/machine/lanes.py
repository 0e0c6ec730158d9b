"""Operations on the short rows of 2-D arrays, in vector instructions, for the compiled local fits.

A row is named by its array and its index, since a slice would cost more than the arithmetic. Every operation
runs on to the next multiple of ``LANES``, so rows are allocated ``padded``, with zeros past their ``size``.

LLVM turns a plain Numba loop into three: an unrolled one, a vector one and a scalar tail. A fit has about a hundred
such loops, and with plain ones its first call takes 1.6 times as long to compile. Here each is one short loop.
Code that has only a few loops, such as the Gauss sums and the neighbour search, uses plain ones.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

LANES = 4  # doubles in an AVX register, or in two of NEON's
_INDEX = ir.IntType(64)
_FUSED = ("contract",)
_ROW = (types.float64[:, ::1], types.intp)


@register_jitable(inline="always")  # type: ignore[untyped-decorator]
def padded(size: int) -> int:
    """Round a length up to whole vectors."""
    return (size + LANES - 1) // LANES * LANES


def _operation(
    rows: int, factors: int, formula: Callable[..., ir.Value], *, is_sum: bool = False
) -> tuple[Any, Callable[..., ir.Value | None]]:
    """Give the signature and the code of an operation on (array, index) pairs, then factors, then the size.

    ``formula`` gets the builder, a vector of each row and each factor. Its results are summed, or else stored in
    the first row.
    """
    vector = ir.VectorType(ir.DoubleType(), LANES)
    signature = (types.float64 if is_sum else types.void)(
        *_ROW * rows, *[types.float64] * factors, types.intp
    )

    def generate(
        context: Any, builder: ir.IRBuilder, _: Any, arguments: Sequence[ir.Value]
    ) -> ir.Value | None:
        starts = [_start(context, builder, *arguments[2 * row : 2 * row + 2]) for row in range(rows)]
        constants = [_broadcast(builder, factor, vector) for factor in arguments[2 * rows : -1]]
        entry = builder.block
        loop = builder.append_basic_block("lanes")
        builder.branch(loop)
        builder.position_at_end(loop)
        place = builder.phi(_INDEX)
        partial = builder.phi(vector)
        pointers = [builder.bitcast(builder.gep(start, [place]), vector.as_pointer()) for start in starts]
        result = formula(builder, *(builder.load(pointer, align=8) for pointer in pointers), *constants)
        if not is_sum:
            builder.store(result, pointers[0], align=8)
        total = builder.fadd(partial, result, flags=_FUSED) if is_sum else partial
        following = builder.add(place, _INDEX(LANES))
        for variable, first, later in ((place, _INDEX(0), following), (partial, vector(None), total)):
            variable.add_incoming(first, entry)
            variable.add_incoming(later, loop)
        after = builder.append_basic_block("after")
        again = builder.cbranch(builder.icmp_signed("<", following, arguments[-1]), loop, after)
        again.set_metadata("llvm.loop", _not_unrolled(builder.module))
        builder.position_at_end(after)
        return _sum(builder, total) if is_sum else None

    return signature, generate


def _start(context: Any, builder: ir.IRBuilder, value: ir.Value, row: ir.Value) -> ir.Value:
    array = context.make_array(_ROW[0])(context, builder, value)
    return builder.gep(array.data, [builder.mul(row, cgutils.unpack_tuple(builder, array.shape)[1])])


def _broadcast(builder: ir.IRBuilder, number: ir.Value, vector: ir.VectorType) -> ir.Value:
    zeros = vector(None)
    first_lane = ir.VectorType(ir.IntType(32), vector.count)(None)
    return builder.shuffle_vector(builder.insert_element(zeros, number, _INDEX(0)), zeros, first_lane)


def _sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), vector.type])
    reduction = cgutils.get_or_insert_function(
        builder.module, kind, f"llvm.vector.reduce.fadd.v{vector.type.count}f64"
    )
    return builder.call(reduction, [ir.DoubleType()(-0.0), vector], fastmath=("reassoc",))


def _not_unrolled(module: ir.Module) -> ir.MDValue:
    """Give the metadata of one loop, which LLVM wants to begin with a reference to itself."""
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    return loop


def _times(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    return builder.fmul(first, second, flags=_FUSED)


def _plus_product(builder: ir.IRBuilder, total: ir.Value, first: ir.Value, second: ir.Value) -> ir.Value:
    return builder.fadd(total, _times(builder, first, second), flags=_FUSED)


_operator: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@_operator
def dot(_: Any, first: Any, a: Any, second: Any, b: Any, size: Any) -> Any:
    """Give first[a] · second[b]."""
    return _operation(2, 0, _times, is_sum=True)


@_operator
def fill(_: Any, rows: Any, a: Any, value: Any, size: Any) -> Any:
    """Set rows[a] = value, in the padding too."""
    return _operation(1, 1, lambda _, old, value: value)


@_operator
def rescale(_: Any, rows: Any, a: Any, factor: Any, size: Any) -> Any:
    """Set rows[a] *= factor."""
    return _operation(1, 1, _times)


@_operator
def copy(_: Any, first: Any, a: Any, second: Any, b: Any, size: Any) -> Any:
    """Set first[a] = second[b]."""
    return _operation(2, 0, lambda _, old, new: new)


@_operator
def add(_: Any, first: Any, a: Any, second: Any, b: Any, factor: Any, size: Any) -> Any:
    """Set first[a] += factor × second[b]."""
    return _operation(2, 1, _plus_product)


@_operator
def multiply(_: Any, first: Any, a: Any, second: Any, b: Any, third: Any, c: Any, size: Any) -> Any:
    """Set first[a] = second[b] × third[c]."""
    return _operation(3, 0, lambda builder, old, x, y: _times(builder, x, y))


@_operator
def add_square(_: Any, first: Any, a: Any, second: Any, b: Any, factor: Any, size: Any) -> Any:
    """Set first[a] += factor × second[b]²."""
    return _operation(2, 1, lambda builder, old, x, c: _plus_product(builder, old, _times(builder, c, x), x))


@_operator
def root(_: Any, rows: Any, a: Any, size: Any) -> Any:
    """Set rows[a] = √rows[a]."""

    def formula(builder: ir.IRBuilder, old: ir.Value) -> ir.Value:
        kind = ir.FunctionType(old.type, [old.type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64"), [old]
        )

    return _operation(1, 0, formula)
