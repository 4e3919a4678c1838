"""Sixteen float32 values handled as one: a cache line, and one or two vector instructions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 16
Lanes = NDArray[np.float32]  # of shape (n, LANES), in C order
# Numba drops the first parameter, which its type hints do not say.
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic
_VECTOR, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(cgutils.int32_t, LANES)
# Read as an integer, a float32 is about 2**23 times its base-2 logarithm, plus the bits of 1.0.
_BITS_OF_ONE, _LOG_PER_BIT = 0x3F800000, np.log(2) / 2**23


def _row(context: Any, builder: Any, signature: Any, arguments: Any, place: int) -> Any:
    """Point to the row of the array at `place` whose number is the next argument."""
    array = context.make_array(signature.args[place])(context, builder, arguments[place])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[place + 1]])


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


@_intrinsic
def add_product(_: Any, out: Any, row: Any, a: Any, a_row: Any, b: Any, b_row: Any, factor: Any) -> Any:
    """``out[row] += a[a_row] * b[b_row] * factor`` as vector instructions, which Numba does not find unaided."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = [_row(context, builder, signature, arguments, place) for place in (0, 2, 4)]
        target, left, right = (builder.load(row, align=4) for row in rows)
        spread = _spread(builder, arguments[6])
        builder.store(builder.fadd(target, builder.fmul(builder.fmul(left, right), spread)), rows[0], align=4)

    return types.void(out, types.intp, a, types.intp, b, types.intp, types.float32), generate


@_intrinsic
def add_rows(_: Any, out: Any, row: Any, table: Any, values: Any, rows: Any, start: Any, end: Any, power: Any) -> Any:
    """``out[row] += values[start:end] ** power @ table[rows[start:end]]``, summed in a register. `power` is 1 or 2."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _row(context, builder, signature, arguments, 0)
        starts = (context.make_array(signature.args[own])(context, builder, arguments[own]).data for own in (2, 3, 4))
        first_row, first_value, first_index = starts
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        is_squared = builder.icmp_signed("==", arguments[7], arguments[7].type(2))
        with cgutils.for_range(builder, arguments[6], start=arguments[5]) as loop:
            value, index = (builder.load(builder.gep(own, [loop.index])) for own in (first_value, first_index))
            value = context.cast(builder, value, values.dtype, types.float32)
            factor = _spread(builder, builder.select(is_squared, builder.fmul(value, value), value))
            added = builder.load(builder.gep(builder.bitcast(first_row, _VECTOR.as_pointer()), [index]), align=4)
            builder.store(builder.fadd(builder.load(total), builder.fmul(added, factor)), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(out, types.intp, table, values, rows, types.intp, types.intp, types.intp), generate


@_intrinsic
def add_log_of_rest(_: Any, out: Any, row: Any, a: Any, a_row: Any, b: Any, b_row: Any, x: Any, floor: Any) -> Any:
    """``out[row] += x * log(max(a[a_row] - x * b[b_row], floor))``, with a logarithm that is up to 0.06 too low."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = [_row(context, builder, signature, arguments, place) for place in (0, 2, 4)]
        target, whole, part = (builder.load(row, align=4) for row in rows)
        x, floor = (_spread(builder, value) for value in arguments[6:])
        rest = builder.fsub(whole, builder.fmul(x, part))
        rest = builder.select(builder.fcmp_ordered(">", rest, floor), rest, floor)
        bits = builder.sitofp(builder.sub(builder.bitcast(rest, _INTEGERS), _INTEGERS([_BITS_OF_ONE] * LANES)), _VECTOR)
        factor = builder.fmul(x, _VECTOR([float(_LOG_PER_BIT)] * LANES))
        builder.store(builder.fadd(target, builder.fmul(bits, factor)), rows[0], align=4)

    return types.void(out, types.intp, a, types.intp, b, types.intp, types.float32, types.float32), generate


@_intrinsic
def any_greater(_: Any, a: Any, a_row: Any, b: Any, b_row: Any) -> Any:
    """``(a[a_row] > b[b_row]).any()``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (builder.load(_row(context, builder, signature, arguments, place), align=4) for place in (0, 2))
        bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, types.intp, b, types.intp), generate


@_intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Ask for the start of ``array[row]``, of any type, without waiting for it. `row` need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        made = context.make_array(signature.args[0])(context, builder, arguments[0])
        step = builder.mul(arguments[1], builder.extract_value(made.strides, 0))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, to be kept in every cache, and data rather than code.
        builder.call(
            function,
            [cgutils.pointer_add(builder, made.data, step, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))],
        )

    return types.void(array, types.intp), generate


def lanes(n_rows: int, fill: float = 0.0) -> Lanes:
    """Make an array whose rows each lie in one cache line."""
    memory = np.zeros((n_rows + 1) * LANES, np.float32)
    first = -memory.ctypes.data % 64 // 4
    array = memory[first : first + n_rows * LANES].reshape(n_rows, LANES)
    if fill:
        array += np.float32(fill)
    return array
