"""Machine instructions that Numba does not expose, callable from kernels only. LLVM emulates those that a CPU lacks.

The first parameter of each intrinsic is Numba's typing context, which callers omit.
"""

from collections.abc import Callable
from typing import Annotated, Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from semdeap.jit.numba_internals.lowering import (
    emit_array_view,
    emit_bounds_check,
    emit_llvm_call,
    get_data_pointer,
    get_void_result,
)

LANE_COUNT = 64  # float32 values in a SIMD vector, so that a lane mask is one int64

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_FLOAT32 = ir.FloatType()
_FLOAT64 = ir.DoubleType()
_VECTOR = ir.VectorType(_FLOAT32, LANE_COUNT)
_PREFETCH_FLAGS = (_INT32(0), _INT32(3), _INT32(1))  # a read, into all cache levels, of data rather than code

_Definition = tuple[Any, Callable[..., Any]]  # an intrinsic's signature and code generator


def _define_instruction(signature: Any, emit: Callable[..., Any]) -> _Definition:
    """Return the definition of an intrinsic with `signature` whose code is `emit(builder, *arguments)`."""
    return signature, lambda context, builder, _, arguments: emit(builder, *arguments)


# Integer and floating-point instructions


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """Return the number of set bits in the int64 `word`."""
    return _define_instruction(types.int64(types.int64), ir.IRBuilder.ctpop)


@intrinsic
def count_trailing_zeros(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit in the int64 `word`, or 64 if it is zero."""
    is_zero_undefined = ir.IntType(1)(0)
    return _define_instruction(types.int64(types.int64), lambda builder, word: builder.cttz(word, is_zero_undefined))


@intrinsic
def shift_right_logical(_: Any, word: Any, bit_count: Any) -> Any:
    """Shift the int64 `word` right by `bit_count` bits, filling with zeros regardless of its sign."""
    return _define_instruction(types.int64(types.int64, types.int64), ir.IRBuilder.lshr)


@intrinsic
def wrapping_mul(_: Any, a: Any, b: Any) -> Any:
    """Return `a * b` modulo 2**64. Numba's `*` lets LLVM assume that the product does not overflow."""
    return _define_instruction(types.int64(types.int64, types.int64), ir.IRBuilder.mul)


@intrinsic
def wrapping_add(_: Any, a: Any, b: Any) -> Any:
    """Return `a + b` modulo 2**64."""
    return _define_instruction(types.int64(types.int64, types.int64), ir.IRBuilder.add)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return the fused multiply-add `a * b + c`, which is rounded once."""

    def emit(builder: Any, *operands: Any) -> Any:
        return emit_llvm_call(builder, "llvm.fma.f64", _FLOAT64, operands)

    return _define_instruction(types.float64(types.float64, types.float64, types.float64), emit)


@intrinsic
def float_to_bits(_: Any, value: Any) -> Any:
    """Reinterpret the float64 `value` as an int64."""
    return _define_instruction(types.int64(types.float64), lambda builder, value: builder.bitcast(value, _INT64))


@intrinsic
def bits_to_float(_: Any, word: Any) -> Any:
    """Reinterpret the int64 `word` as a float64."""
    return _define_instruction(types.float64(types.int64), lambda builder, word: builder.bitcast(word, _FLOAT64))


# Memory and calls


def _define_view(array_type: Any, dtype: Any) -> _Definition:
    """Return the definition of an intrinsic that views an array of `array_type` with elements of `dtype`."""
    view_type = array_type.copy(dtype=dtype)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit_array_view(context, builder, array_type, arguments[0], view_type)

    return view_type(array_type), emit


@intrinsic
def view_as_int64(_: Any, array: Any) -> Any:
    """Return `array.view(np.int64)` for a float64 `array`, without run-time checks or reference counting."""
    return _define_view(array, types.int64)


@intrinsic
def borrow_array(_: Any, array: Any) -> Any:
    """Return a view of `array` whose slices need no reference counting. The caller must keep `array` alive."""
    return _define_view(array, array.dtype)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading the element of `array` at the flat `index` into the CPU cache. An invalid index is harmless."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array_value, index_value = arguments
        data = get_data_pointer(context, builder, array, array_value)
        address = builder.bitcast(builder.gep(data, [index_value]), ir.IntType(8).as_pointer())
        emit_llvm_call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *_PREFETCH_FLAGS])
        return get_void_result(context)

    return types.void(array, types.int64), emit


@intrinsic
def call_function_pointer(_: Any, address: Any, struct: Any) -> Any:
    """Call the void C function at `address` with the `Struct` `struct` as its only argument."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address_value, struct_value = arguments
        function_type = ir.FunctionType(ir.VoidType(), [struct_value.type])
        builder.call(builder.inttoptr(address_value, function_type.as_pointer()), [struct_value])
        return get_void_result(context)

    return types.void(types.int64, struct), emit


# SIMD vectors


class _LanesType(types.Type):
    """The Numba type of `LANE_COUNT` float32 values in vector registers."""


_LANES_TYPE = _LanesType("lanes")
Lanes = Annotated[Any, _LANES_TYPE]


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Represents `Lanes` as an LLVM vector."""

    def __init__(self, model_manager: Any, lanes_type: Any) -> None:
        super().__init__(model_manager, lanes_type, _VECTOR)


def _emit_broadcast(builder: Any, value: Any) -> Any:
    """Return a vector with the float32 `value` in every lane."""
    vector = builder.insert_element(_VECTOR(None), value, _INT32(0))
    zero_indices = ir.VectorType(_INT32, LANE_COUNT)(None)
    return builder.shuffle_vector(vector, vector, zero_indices)


def _emit_vector_load(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """Return a vector of the first `LANE_COUNT` elements of the float32 `array`."""
    emit_bounds_check(context, builder, array_type, array, LANE_COUNT - 1)
    data = get_data_pointer(context, builder, array_type, array)
    return builder.load(builder.bitcast(data, _VECTOR.as_pointer()), align=4)


@intrinsic
def broadcast_lanes(_: Any, value: Any) -> Any:
    """Return a vector with the float32 `value` in every lane."""
    return _define_instruction(_LANES_TYPE(types.float32), _emit_broadcast)


@intrinsic
def load_lanes(_: Any, array: Any) -> Any:
    """Return `array[:LANE_COUNT]` as a vector, for a contiguous float32 `array`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _emit_vector_load(context, builder, array, arguments[0])

    return _LANES_TYPE(array), emit


@intrinsic
def abs_diff_lanes(_: Any, array: Any, value: Any) -> Any:
    """Return `abs(array[:LANE_COUNT] - value)` as a vector, for a contiguous float32 `array`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array_value, scalar_value = arguments
        lanes = _emit_vector_load(context, builder, array, array_value)
        differences = builder.fsub(lanes, _emit_broadcast(builder, scalar_value))
        return emit_llvm_call(builder, f"llvm.fabs.v{LANE_COUNT}f32", _VECTOR, [differences])

    return _LANES_TYPE(array, types.float32), emit


@intrinsic
def add_lanes(_: Any, a: Any, b: Any) -> Any:
    """Return the elementwise sum of the vectors `a` and `b`."""
    return _define_instruction(_LANES_TYPE(_LANES_TYPE, _LANES_TYPE), ir.IRBuilder.fadd)


@intrinsic
def subtract_lanes(_: Any, a: Any, b: Any) -> Any:
    """Return the elementwise difference `a - b` of two vectors."""
    return _define_instruction(_LANES_TYPE(_LANES_TYPE, _LANES_TYPE), ir.IRBuilder.fsub)


@intrinsic
def min_lanes(_: Any, a: Any, b: Any) -> Any:
    """Return the elementwise minimum of the vectors `a` and `b`. Where either is NaN, the result is from `b`."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), a, b)

    return _define_instruction(_LANES_TYPE(_LANES_TYPE, _LANES_TYPE), emit)


@intrinsic
def reduce_min_lanes(_: Any, lanes: Any) -> Any:
    """Return the minimum of the vector `lanes`, which must not contain NaN."""

    def emit(builder: Any, lanes: Any) -> Any:
        name = f"llvm.vector.reduce.fmin.v{LANE_COUNT}f32"
        return emit_llvm_call(builder, name, _FLOAT32, [lanes], fastmath=("nnan",))

    return _define_instruction(types.float32(_LANES_TYPE), emit)


@intrinsic
def mask_lanes_at_most(_: Any, lanes: Any, limit: Any) -> Any:
    """Return an int64 whose bit `i` is set if `lanes[i] <= limit`."""

    def emit(builder: Any, lanes: Any, limit: Any) -> Any:
        is_within_limit = builder.fcmp_ordered("<=", lanes, _emit_broadcast(builder, limit))
        return builder.bitcast(is_within_limit, _INT64)

    return _define_instruction(types.int64(_LANES_TYPE, types.float32), emit)
