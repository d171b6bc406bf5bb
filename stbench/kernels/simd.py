"""Vectors of float32 for kernels, where LLVM would not vectorise a loop by itself.

A vector takes + - * / with another vector or a scalar. LLVM maps it to the registers of whatever
processor runs it; a vector of several times `LANES` is that many independent registers. An index
is an integer or a tuple, and the last axis must be contiguous. A vector may run on into the next
row. With NUMBA_BOUNDSCHECK=1, one that leaves its array raises IndexError.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import offset_bounds_from_strides
from numpy.typing import DTypeLike, NDArray

_FEATURES = numba.config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
LANES = 16 if "+avx512f" in _FEATURES else 8
REGISTERS = 32 if LANES == 16 else 16  # of LANES lanes; NEON's 32 narrow ones go in pairs

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array that starts on a cache line, where whole-register loads are twice as fast."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class _Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _indices(values: Any) -> Any:
    values = list(values)
    return ir.Constant(ir.VectorType(_INT, len(values)), values)


def _repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT(0))
    return builder.shuffle_vector(first, empty, _indices([0] * lanes))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _check_bounds(
    context: Any, builder: Any, kind: Any, array: Any, pointer: Any, count: Any
) -> None:
    """Raise unless `count` elements from `pointer` lie between the array's first and last."""
    shape, strides = (cgutils.unpack_tuple(builder, side) for side in (array.shape, array.strides))
    low, high = offset_bounds_from_strides(context, builder, kind, array, shape, strides)
    start = builder.sub(*(builder.ptrtoint(p, low.type) for p in (pointer, array.data)))
    stop = builder.add(start, builder.mul(count, array.itemsize))
    outside = builder.or_(
        builder.icmp_signed("<", start, low), builder.icmp_signed(">", stop, high)
    )
    with builder.if_then(builder.and_(outside, builder.icmp_signed(">", count, count.type(0)))):
        context.call_conv.return_user_exc(builder, IndexError, ("a vector is out of bounds",))


def _address(
    context: Any, builder: Any, signature: Any, arguments: Any, lanes: int, used: Any = None
) -> Any:
    """A pointer to `lanes` elements, from the first two arguments: an array and an index.

    Only the first `used` of them are touched, if that is given.
    """
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    else:
        parts = [(arguments[1], index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    array = context.make_array(array_type)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    if numba.config.BOUNDSCHECK:
        count = ir.IntType(64)(lanes)
        if used is not None:
            count = builder.select(builder.icmp_signed("<", used, count), used, count)
        _check_bounds(context, builder, array_type, array, pointer, count)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(pointer, vector.as_pointer())


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    limit = _repeat(builder, builder.trunc(count, _INT), lanes)
    return builder.icmp_signed("<", _indices(range(lanes)), limit)


def _as_floats(builder: Any, values: Any) -> Any:
    kind = ir.VectorType(_FLOAT, values.type.count)
    return values if values.type == kind else builder.uitofp(values, kind)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` (a constant) elements of a float32 or uint8 array, from `index` on."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments, lanes.literal_value)
        return _as_floats(builder, builder.load(pointer, align=1))

    return _Vector(lanes.literal_value)(array, index, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, vector.lanes)
        builder.store(arguments[2], pointer, align=1)

    return types.void(array, index, vector), emit


@intrinsic
def load_part(_: Any, array: Any, index: Any, count: Any) -> Any:
    """As `load` for one register, but only the first `count` lanes are read; the rest are 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments, LANES, arguments[2])
        kind = ir.VectorType(context.get_data_type(array.dtype), LANES)
        result = cgutils.alloca_once(builder, kind)
        whole = builder.icmp_signed(">=", arguments[2], arguments[2].type(LANES))
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(builder.load(pointer, align=1), result)
            with otherwise:
                mask = _first_lanes(builder, arguments[2], LANES)
                name = f"llvm.masked.load.v{LANES}{kind.element.intrinsic_name}.p0"
                part = _call(builder, name, kind, pointer, _INT(1), mask, kind(None))
                builder.store(part, result)
        return _as_floats(builder, builder.load(result))

    return _Vector(LANES)(array, index, types.int64), emit


@intrinsic
def store_part(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """Write the first `count` lanes only."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, vector.lanes, arguments[3])
        whole = builder.icmp_signed(">=", arguments[3], arguments[3].type(vector.lanes))
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(arguments[2], pointer, align=1)
            with otherwise:
                mask = _first_lanes(builder, arguments[3], vector.lanes)
                name = f"llvm.masked.store.v{vector.lanes}f32.p0"
                _call(builder, name, ir.VoidType(), arguments[2], pointer, _INT(1), mask)

    return types.void(array, index, vector, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line at `index` into the L2 cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, 1, ir.IntType(64)(0))
        pointer = builder.bitcast(pointer, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(2), _INT(1))

    return types.void(array, index), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """`value` in each of `lanes` (a constant) lanes."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0], lanes.literal_value)

    return _Vector(lanes.literal_value)(types.float32, lanes), emit


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """One element in all lanes of a register, with no test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments, 1)
        return _repeat(builder, builder.load(builder.bitcast(pointer, _FLOAT.as_pointer())), LANES)

    return _Vector(LANES)(array, index), emit


@intrinsic
def in_turn(_: Any, vector: Any) -> Any:
    """The same register, computed here. LLVM's own order can need more registers than AVX2 has."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+avx2" not in _FEATURES or REGISTERS > 16:
            return arguments[0]
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        nothing = ir.InlineAsm(kind, "", "=v,0", side_effect=True)
        return builder.call(nothing, arguments, attrs=("readnone",))

    return vector(vector), emit


@intrinsic
def transpose(_: Any, source: Any, start: Any, target: Any, corner: Any) -> Any:
    """Copy the LANES x LANES square at `start` to `corner`, turned; the arrays are 2-D."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def row(side: slice, step: int) -> Any:
            array, index = arguments[side]
            first = builder.extract_value(index, 0)
            index = builder.insert_value(index, builder.add(first, first.type(step)), 0)
            return _address(context, builder, types.void(*signature.args[side]), (array, index), n)

        n = LANES
        rows = [builder.load(row(slice(0, 2), step), align=1) for step in range(n)]
        zipped = [lane for i in range(n) for lane in (i, i + n)]
        halves = _indices(zipped[:n]), _indices(zipped[n:])
        for _ in range(n.bit_length() - 1):  # log2(n) perfect shuffles make a transpose
            pairs = zip(rows[: n // 2], rows[n // 2 :], strict=True)
            rows = [builder.shuffle_vector(a, b, half) for a, b in pairs for half in halves]
        for step, values in enumerate(rows):
            builder.store(values, row(slice(2, 4), step), align=1)

    pair = types.UniTuple(types.intp, 2)
    return types.void(source, pair, target, pair), emit


def _lanewise(build: Callable[..., Any], operands: tuple[Any, ...], result: Any = None) -> Any:
    """The signature and code of `build(builder, *vectors)`, with scalars spread over the lanes."""
    vector = next(operand for operand in operands if isinstance(operand, _Vector))
    kinds = [vector if isinstance(operand, _Vector) else types.float32 for operand in operands]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread = [_repeat(builder, a, vector.lanes) if a.type == _FLOAT else a for a in arguments]
        return build(builder, *spread)

    return (result or vector)(*kinds), emit


def _builtin(name: str) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        return _call(builder, f"llvm.{name}.v{kind.count}f32", kind, *values)

    return build


def _add_operator(symbols: tuple[Any, ...], instruction: str) -> None:
    """`numba.extending.overload` would compile a function for each pair of types."""

    def apply(*operands: Any) -> Any:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y), operands)

    def signature_of(a: Any, b: Any) -> Any:
        if isinstance(a, _Vector) or isinstance(b, _Vector):
            return apply(a, b)[0]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return apply(*signature.args)[1](context, builder, signature, arguments)

    for symbol in symbols:
        type_callable(symbol)(lambda _: signature_of)
        for kinds in ((_Vector, _Vector), (_Vector, types.float32), (types.float32, _Vector)):
            lower_builtin(symbol, *kinds)(emit)


_add_operator((operator.add, operator.iadd), "fadd")
_add_operator((operator.sub, operator.isub), "fsub")
_add_operator((operator.mul, operator.imul), "fmul")
_add_operator((operator.truediv, operator.itruediv), "fdiv")


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c in one instruction."""
    return _lanewise(_builtin("fmuladd"), (a, b, c))


@intrinsic
def add_pair_products(_: Any, a: Any, b: Any, sums: Any) -> Any:
    """As `fma` at twice the rate: lanes of `a` and `b` hold two int16, those of `sums` an int32."""

    def build(builder: Any, x: Any, y: Any, z: Any) -> Any:
        lanes = z.type.count
        short, wide = ir.VectorType(ir.IntType(16), 2 * lanes), ir.VectorType(_INT, 2 * lanes)
        products = builder.mul(*(builder.sext(builder.bitcast(v, short), wide) for v in (x, y)))
        halves = (_indices(range(first, 2 * lanes, 2)) for first in (0, 1))
        pairs = builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))
        return builder.bitcast(builder.add(builder.bitcast(z, pairs.type), pairs), z.type)

    return _lanewise(build, (a, b, sums))


@intrinsic
def from_integers(_: Any, a: Any) -> Any:
    """The values of lanes that hold int32."""

    def build(builder: Any, x: Any) -> Any:
        return builder.sitofp(builder.bitcast(x, ir.VectorType(_INT, x.type.count)), x.type)

    return _lanewise(build, (a,))


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(_builtin("sqrt"), (a,))


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return _lanewise(_builtin("fabs"), (a,))


def _choose(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanewise(_choose, (a, b, then, otherwise))


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, x, y: _choose(builder, x, y, x, y), (a, b))


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, x, y: _choose(builder, y, x, x, y), (a, b))


@intrinsic
def greater_bits(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a > b in lane i. At most 64 lanes."""

    def build(builder: Any, x: Any, y: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", x, y), ir.IntType(x.type.count))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(build, (a, b), types.int64)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit


def _fold(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def build(builder: Any, values: Any) -> Any:
        while (lanes := values.type.count) > 1:
            low = builder.shuffle_vector(values, values, _indices(range(lanes // 2)))
            high = builder.shuffle_vector(values, values, _indices(range(lanes // 2, lanes)))
            values = combine(builder, low, high)
        return builder.extract_element(values, _INT(0))

    return build


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes, whose number is a power of two."""
    return _lanewise(_fold(lambda builder, x, y: builder.fadd(x, y)), (a,), types.float32)


@intrinsic
def least(_: Any, a: Any) -> Any:
    """The smallest of the lanes, whose number is a power of two."""
    smaller = _fold(lambda builder, x, y: _choose(builder, y, x, x, y))
    return _lanewise(smaller, (a,), types.float32)
