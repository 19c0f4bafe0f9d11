"""A short vector that kernels treat as a number, with one lane for each resample.

Numba vectorises a loop over lanes only through memory. A value of this type stays in SIMD
registers from row to row, and LLVM splits it to fit whatever processor it runs on.
Arithmetic keeps the lanes' own type, and a scalar operand is spread over them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 64
# How many steps before it is needed a scattered entry is fetched.
AHEAD = 32

Lanes: TypeAlias = Any
_Typed: TypeAlias = tuple[Any, Callable[..., Any]] | None


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"lanes({count} x {dtype})")


class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


extending.register_model(_LanesType)(_LanesModel)


def _intrinsic(definition: Callable[..., _Typed]) -> Callable[..., Any]:
    return cast(Callable[..., Any], extending.intrinsic(prefer_literal=True)(definition))


def _as_lanes(context: Any, builder: Any, value: Any, source: Any, target: _LanesType) -> Any:
    vector = context.get_value_type(target)
    if not isinstance(source, _LanesType):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(ir.Undefined), scalar, cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, target.count)(None)
        return builder.shuffle_vector(first, first, everywhere)
    if source == target:
        return value
    if isinstance(source.dtype, types.Float):
        narrowing = source.dtype.bitwidth > target.dtype.bitwidth
        return (builder.fptrunc if narrowing else builder.fpext)(value, vector)
    if isinstance(target.dtype, types.Float):
        signed = getattr(source.dtype, "signed", False)
        return (builder.sitofp if signed else builder.uitofp)(value, vector)
    widening = value.type.element.width < vector.element.width
    return (builder.zext if widening else builder.trunc)(value, vector)


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any, lanes: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    offset = builder.mul(row, row.type(lanes.count))
    if context.enable_boundscheck:
        for entry in offset, builder.add(offset, row.type(lanes.count - 1)):
            cgutils.do_boundscheck(context, builder, entry, table.nitems)
    first = builder.gep(table.data, [offset])
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


@_intrinsic
def load(_: Any, table: Any, row: Any, count: Any) -> _Typed:
    """Row `row` of a contiguous table with a constant `count` of columns."""
    lanes = _LanesType(table.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, args, lanes), align=1)

    return lanes(table, row, count), emit


@_intrinsic
def prefetch(_: Any, table: Any, row: Any) -> _Typed:
    """Start fetching a row of an array. One past its end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(table)(context, builder, args[0])
        offset = context.cast(builder, args[1], row, types.intp)
        offset = builder.mul(offset, builder.extract_value(array.strides, 0))
        pointer = cgutils.pointer_add(builder, array.data, offset)
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, keep_close, data = word(0), word(3), word(1)
        builder.call(
            fetch, [builder.bitcast(pointer, cgutils.voidptr_t), reading, keep_close, data]
        )
        return context.get_dummy_value()

    return types.none(table, row), emit


@_intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> _Typed:
    """Write lanes to a row of a contiguous table, in the table's type."""
    stored = _LanesType(table.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = _as_lanes(context, builder, args[2], lanes, stored)
        builder.store(value, _row_pointer(context, builder, signature, args, stored), align=1)
        return context.get_dummy_value()

    return types.none(table, row, lanes), emit


@_intrinsic
def convert(_: Any, value: Any, like: Any) -> _Typed:
    """`value`, a scalar or lanes, as `LANES` lanes of the type of the scalar `like`."""
    lanes = _LanesType(like, LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[0], value, lanes)

    return lanes(value, like), emit


@_intrinsic
def split_bits(_: Any, value: Any) -> _Typed:
    """The bits of `value`, a 64-bit word or lanes of words, dealt out to `LANES` lanes."""
    dtype = types.uint16 if isinstance(value, _LanesType) else types.boolean
    lanes = _LanesType(dtype, LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(lanes))

    return lanes(value), emit


@_intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> _Typed:
    """Like `numpy.where`. The condition is one boolean, or lanes of them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], args[2])

    return chosen(condition, chosen, otherwise), emit


@_intrinsic
def any_lane(_: Any, condition: Any) -> _Typed:
    """Whether any of the boolean lanes is true."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(condition.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(condition), emit


def _define(operators: list[Any], for_integers: str, for_floats: str = "") -> None:
    comparing = "cmp" in for_integers

    def result(left: Any, right: Any) -> Any:
        if not isinstance(left, _LanesType):
            return None
        return _LanesType(types.boolean, left.count) if comparing else left

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        instruction = for_floats if isinstance(left.dtype, types.Float) else for_integers
        operands = args[0], _as_lanes(context, builder, args[1], right, left)
        return getattr(builder, instruction)(*([">"] if comparing else []), *operands)

    for python_operator in operators:
        extending.type_callable(python_operator)(lambda _: result)
        extending.lower_builtin(python_operator, _LanesType, types.Any)(emit)


_define([operator.add, operator.iadd], "add", "fadd")
_define([operator.sub, operator.isub], "sub", "fsub")
_define([operator.mul], "mul", "fmul")
_define([operator.truediv], "udiv", "fdiv")
_define([operator.gt], "icmp_unsigned", "fcmp_ordered")
_define([operator.xor], "xor")
_define([operator.or_], "or_")
_define([operator.lshift], "shl")
_define([operator.rshift], "lshr")
