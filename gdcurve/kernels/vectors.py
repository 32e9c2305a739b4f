"""A SIMD vector type for kernels: one cache line of floats, which the processor handles at once.

The compiler vectorises plain loops too, but its checks and its scalar remainder loops cost more
than a small fit's arithmetic. An array that is read as vectors must be padded: each of its rows is
filled up with zeros to a multiple of the vector's length. Arithmetic mixes vectors and numbers, and
a comparison gives 1 or 0 in each lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

BYTES = 64
LARGEST_EXPONENT = 40.0  # beyond it, a probability is 0 or 1 to rounding
TAYLOR_DEGREE = {32: 6, 64: 11}  # by a float's bits; exact to rounding for |x| ≤ log(2) / 2
TAG_MASK = (1 << 26) - 1  # the bits of a double that `tagged` overwrites; eight digits remain
UNIT_TAG = 2.0**52  # an integer that is added to this appears in the sum's lowest bits


def padded_length(count: int, dtype: Any = float) -> int:
    """`count`, rounded up to a multiple of the number of `dtype` values in a vector."""
    return count + -count % (BYTES // np.dtype(dtype).itemsize)


def aligned(shape: tuple[int, ...], dtype: Any = float, make: Callable = np.zeros) -> np.ndarray:
    """A new array of zeros whose rows start on cache lines, with its last axis padded.

    Give `make=np.empty` to leave the memory unwritten.
    """
    shape = *shape[:-1], padded_length(shape[-1], dtype)
    memory = make(math.prod(shape) * np.dtype(dtype).itemsize + BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % BYTES)


def padded(array: np.ndarray) -> np.ndarray:
    """An array of doubles with its last axis padded. It is copied only if it has to be."""
    if array.shape[-1] == padded_length(array.shape[-1]) and array.flags.c_contiguous:
        return array
    copy = aligned(array.shape)
    copy[..., : array.shape[-1]] = array
    return copy


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Register(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _lanes_of(builder: Any, vector: Any, chosen: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(chosen)), chosen)
    return builder.shuffle_vector(vector, vector, mask)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    number = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return _lanes_of(builder, first, [0] * wanted.lanes)


def _define(function: Any, arity: int, build: Callable, *, to_number: bool = False) -> Any:
    """Let kernels call `function` on vectors, or on a mixture of vectors and numbers.

    `build` writes its LLVM instructions. The result is a vector, or a number if `to_number`.
    """

    def typed(*kinds: Any) -> Any:
        vector = next((kind for kind in kinds if isinstance(kind, Vector)), None)
        return vector.dtype if vector and to_number else vector

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair, wanted) for pair in pairs))

    typers = lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c)
    type_callable(function)(lambda _: typers[arity - 1])
    for choice in range(1, 2**arity):
        kinds = (Vector if choice >> place & 1 else types.Number for place in range(arity))
        lower_builtin(function, *kinds)(lowered)
    return function


def _named(name: str, arity: int, build: Callable, *, to_number: bool = False) -> Any:
    """A new function that exists only in kernels, defined as by `_define`."""

    def function(*_: Any) -> Any:
        raise TypeError(f"{name} works in kernels only")

    return _define(function, arity, build, to_number=to_number)


def _each(like: Any, value: float) -> Any:
    """A constant vector of the same type as `like`, with `value` in each lane."""
    return ir.Constant(like.type, [value] * like.type.count)


def _comparison(sign: str) -> Callable:
    return lambda builder, a, b: builder.select(
        builder.fcmp_ordered(sign, a, b), _each(a, 1.0), _each(a, 0.0)
    )


def _where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("!=", condition, _each(a, 0.0)), a, b)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fma(builder: Any, *terms: Any) -> Any:
    kind = terms[0].type
    name = f"llvm.fmuladd.v{kind.count}f{BYTES * 8 // kind.count}"
    prototype = ir.FunctionType(kind, [kind] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), terms)


def _folding(combine: Callable) -> Callable:
    """Instructions that reduce a vector to a number, by combining its halves again and again."""

    def fold(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            halves = (_lanes_of(builder, vector, [*range(i, i + half)]) for i in (0, half))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return fold


def _tagged(builder: Any, values: Any, tags: Any) -> Any:
    """Overwrite the lowest bits of each double with its tag, so a maximum carries its index."""
    patterns = [builder.bitcast(each, ir.VectorType(ir.IntType(64), 8)) for each in (values, tags)]
    kept = builder.and_(patterns[0], _each(patterns[0], ~TAG_MASK))
    tag = builder.and_(patterns[1], _each(patterns[1], TAG_MASK))
    return builder.bitcast(builder.or_(kept, tag), values.type)


def _exp(builder: Any, x: Any) -> Any:
    """2ⁿ · exp(x - n log 2). Adding `magic` rounds n, and leaves it in the lowest bits."""
    bits = BYTES * 8 // x.type.count
    real = np.finfo(f"float{bits}")
    x = _maximum(builder, x, _each(x, -LARGEST_EXPONENT))
    x = _minimum(builder, x, _each(x, LARGEST_EXPONENT))
    magic = _each(x, 1.5 * 2.0**real.nmant + real.maxexp - 1)
    rounded = _fma(builder, x, _each(x, 1 / math.log(2)), magic)
    rest = _fma(builder, builder.fsub(rounded, magic), _each(x, -math.log(2)), x)
    series = _each(x, 1 / math.factorial(TAYLOR_DEGREE[bits]))
    for power in reversed(range(TAYLOR_DEGREE[bits])):
        series = _fma(builder, series, rest, _each(x, 1 / math.factorial(power)))
    pattern = builder.bitcast(rounded, ir.VectorType(ir.IntType(bits), x.type.count))
    scale = builder.bitcast(builder.shl(pattern, _each(pattern, int(real.nmant))), x.type)
    return builder.fmul(series, scale)


for _name, _method in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    for _operator in getattr(operator, _name), getattr(operator, f"i{_name}"):
        _define(_operator, 2, getattr(ir.IRBuilder, _method))
for _operator, _sign in (operator.gt, ">"), (operator.ge, ">="), (operator.eq, "=="):
    _define(_operator, 2, _comparison(_sign))

fma = _named("fma", 3, _fma)  # a · b + c
where = _named("where", 3, _where)
maximum = _named("maximum", 2, _maximum)
minimum = _named("minimum", 2, _minimum)
tagged = _named("tagged", 2, _tagged)
exp = _named("exp", 1, _exp)
total = _named("total", 1, _folding(ir.IRBuilder.fadd), to_number=True)
greatest = _named("greatest", 1, _folding(_maximum), to_number=True)


# mypy would otherwise expect callers to pass the typing context, which numba supplies.
_instruction: Callable[[Any], Any] = intrinsic


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address of `array[place]`, where `place` is a (row, column) or a flat index."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    place = values[1]
    if isinstance(signature.args[1], types.BaseTuple):
        row, column = cgutils.unpack_tuple(builder, place)
        place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.gep(array.data, [place], inbounds=True)


@_instruction
def load(_: Any, array: Any, place: Any) -> Any:
    """The vector that starts at `place`. Bytes become doubles."""
    result = Vector(array.dtype if isinstance(array.dtype, types.Float) else types.float64)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), result.lanes)
        address = _address(context, builder, signature, values)
        vector = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        if array.dtype == result.dtype:
            return vector
        return builder.uitofp(vector, context.get_value_type(result))

    return result(array, place), generate


@_instruction
def broadcast(_: Any, array: Any, place: Any) -> Any:
    """The number at `place`, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.load(_address(context, builder, signature, values))
        return _as_vector(context, builder, number, array.dtype, signature.return_type)

    return Vector(array.dtype)(array, place), generate


@_instruction
def store(_: Any, array: Any, place: Any, value: Any) -> Any:
    """Write a vector at `place`. A number is written to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _as_vector(context, builder, values[2], value, Vector(array.dtype))
        address = _address(context, builder, signature, values)
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(array, place, value), generate


@_instruction
def zeros_for(_: Any, array: Any) -> Any:
    """A vector of zeros in the array's precision."""
    result = Vector(array.dtype)
    return result(array), lambda context, *_: ir.Constant(context.get_value_type(result), None)


@_instruction
def lanes(_: Any, array: Any) -> Any:
    """How many of the array's numbers fit in a vector."""
    return types.intp(array), lambda *_: cgutils.intp_t(Vector(array.dtype).lanes)


@_instruction
def shaped(_: Any, array: Any, rows: Any, columns: Any) -> Any:
    """A (rows, columns) view of the start of an array's memory. Nothing is checked or copied."""
    result = types.Array(array.dtype, 2, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        size = cgutils.intp_t(array.dtype.bitwidth // 8)
        view = context.make_array(result)(context, builder)
        strides = [builder.mul(values[2], size), size]
        populate_array(view, source.data, list(values[1:]), strides, size, meminfo=None)
        return view._getvalue()

    return result(array, types.intp, types.intp), generate
