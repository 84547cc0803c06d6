"""The calling convention of primitives: a function pointer that takes a `CallFrame` and processes entire rows.

Compiled loops and Python callbacks have the same signature, so no kernel depends on the primitive set.
"""

import functools
import math
import struct
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from semdeap.jit.arrays import Array, Floats2, Ints
from semdeap.jit.intrinsics import bits_to_float, call_function_pointer, float_to_bits, view_as_int64
from semdeap.jit.kernel import compile_c_function, inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.vector_math import MAX_REDUCIBLE_ANGLE

INSIGNIFICANT = sys.float_info.max  # the desired value of a case on which any value gives the desired output
INCONSISTENT = math.nan  # the desired value of a case on which no value does

# The NaN that represents a Python exception. Every primitive propagates it, as a caller would the exception.
FAILURE_NAN_BITS = 0x7FF8_0000_0000_FA11
(FAILURE_NAN,) = struct.unpack("d", struct.pack("q", FAILURE_NAN_BITS))

MAX_TRUTH_TABLE_ARITY = 6  # its 2**6 entries fill one int64
_BINARY_TABLE_BITS = 4  # the entries in the truth table of a binary gate

ScalarFunction = Callable[..., float]


class CallFrame(Struct):
    """The arguments and results of a call to a primitive's function pointer.

    Attributes:
        rows: All semantics in memory, of shape (row count, row width).
        argument_rows: The index in `rows` of each argument.
        result_row: The index in `rows` to which the function writes.
        node: The node being evaluated.
        truth_table: For a Boolean primitive, bit `i` is its output when argument `k` is bit `k` of `i`. Above
            `MAX_TRUTH_TABLE_ARITY` it is a function pointer instead.
        arity: The number of arguments of that Boolean primitive.
        inversion_buffer: Of shape (2, row width). An inverse reads the desired outputs from row 0, and a derivative
            the actual outputs. Both write to row 1.
        position: The index of the argument that an inverse solves for, or that a derivative is taken with respect to.
        constant: The result of a generator of ephemeral constants.
    """

    rows: Floats2
    argument_rows: Ints
    result_row: int
    node: int
    truth_table: int
    arity: int
    inversion_buffer: Floats2
    position: int
    constant: float


@inline
def is_failure_nan(x: float) -> bool:
    """Return whether `x` is `FAILURE_NAN`, rather than a number or another NaN."""
    return float_to_bits(x) == FAILURE_NAN_BITS


@inline
def get_failure_nan() -> float:
    """Return `FAILURE_NAN`, built from its bits so that the payload is exact."""
    return bits_to_float(FAILURE_NAN_BITS)


@functools.cache
def compile_forward_loop(function: ScalarFunction, arity: int, for_small_angles: ScalarFunction | None = None) -> Any:
    """Return a C function that applies `function` to every case of a `CallFrame`'s argument rows.

    Args:
        function: A kernel or Numba function of floats.
        arity: 1 or 2.
        for_small_angles: A vectorizable equivalent of a periodic `function` for angles up to `MAX_REDUCIBLE_ANGLE`.
    """
    fast_function = for_small_angles or function

    # The loops call `function` unconditionally and then select the result, so that they are vectorized.
    def apply_unary(frame: CallFrame) -> None:
        outputs = frame.rows[frame.result_row]
        a = frame.rows[frame.argument_rows[0]]
        for case in range(len(outputs)):
            value = function(a[case])
            outputs[case] = get_failure_nan() if is_failure_nan(a[case]) else value

    def apply_periodic(frame: CallFrame) -> None:
        outputs = frame.rows[frame.result_row]
        a = frame.rows[frame.argument_rows[0]]
        large_angle_count = 0
        for case in range(len(outputs)):
            value = fast_function(a[case])
            outputs[case] = get_failure_nan() if is_failure_nan(a[case]) else value
            large_angle_count += abs(a[case]) > MAX_REDUCIBLE_ANGLE
        if large_angle_count:
            for case in range(len(outputs)):
                if abs(a[case]) > MAX_REDUCIBLE_ANGLE:
                    outputs[case] = function(a[case])

    def apply_binary(frame: CallFrame) -> None:
        outputs = frame.rows[frame.result_row]
        a = frame.rows[frame.argument_rows[0]]
        b = frame.rows[frame.argument_rows[1]]
        for case in range(len(outputs)):
            value = function(a[case], b[case])
            outputs[case] = get_failure_nan() if is_failure_nan(a[case]) | is_failure_nan(b[case]) else value

    if for_small_angles:
        return compile_c_function(apply_periodic, function)
    return compile_c_function(apply_unary if arity == 1 else apply_binary, function)


@functools.cache
def compile_inverse_loop(inverse: ScalarFunction, arity: int) -> Any:
    """Return a C function that applies `inverse(desired, position, *arguments)` to every case of a `CallFrame`.

    `arity` is 1 or 2. A derivative has the same signature, and is compiled the same way.
    """

    def invert_unary(frame: CallFrame) -> None:
        desired = frame.inversion_buffer[0]
        results = frame.inversion_buffer[1]
        a = frame.rows[frame.argument_rows[0]]
        for case in range(len(results)):
            results[case] = inverse(desired[case], 0, a[case])

    def invert_binary(frame: CallFrame) -> None:
        desired = frame.inversion_buffer[0]
        results = frame.inversion_buffer[1]
        position = frame.position
        a = frame.rows[frame.argument_rows[0]]
        b = frame.rows[frame.argument_rows[1]]
        for case in range(len(results)):
            results[case] = inverse(desired[case], position, a[case], b[case])

    return compile_c_function(invert_unary if arity == 1 else invert_binary, inverse)


@kernel
def call_with_frame(address: int, frame: CallFrame) -> None:
    """Call the function pointer `address` with `frame`, from Python."""
    call_function_pointer(address, frame)


def apply_forward_loop(loop: Any, *arguments: Any) -> Array:
    """Apply `loop`, a result of `compile_forward_loop`, to the broadcast `arguments`, and return the outputs."""
    arrays = np.broadcast_arrays(*arguments)
    rows = np.empty((1 + len(arrays), arrays[0].size))
    rows[1:] = [array.ravel() for array in arrays]
    frame = CallFrame(rows=rows, result_row=0, argument_rows=np.arange(1, len(rows), dtype=np.int32))
    call_with_frame(loop.address, frame)
    return rows[0].reshape(arrays[0].shape)


@inline
def _select_bits(condition: int, if_false: int, if_true: int) -> int:
    """Return the bits of `if_true` where `condition` has a 1, and those of `if_false` elsewhere."""
    return if_false ^ (condition & (if_false ^ if_true))


@inline
def _apply_binary_gate(truth_table: int, a: int, b: int) -> int:
    """Apply the gate in the four lowest bits of `truth_table` to the words `a` and `b`, bit by bit."""
    # Negating a bit broadcasts it to all 64 positions.
    if_b_false = _select_bits(a, -(truth_table & 1), -(truth_table >> 1 & 1))
    if_b_true = _select_bits(a, -(truth_table >> 2 & 1), -(truth_table >> 3 & 1))
    return _select_bits(b, if_b_false, if_b_true)


@inline
def apply_truth_table(frame: CallFrame) -> None:
    """Evaluate the Boolean primitive `frame.truth_table` on the frame's argument rows.

    All gates share this code, which avoids the branch mispredictions of dispatching by gate. A gate with more than two
    arguments is evaluated by Shannon expansion: one binary gate for each assignment of the remaining arguments.
    """
    rows = view_as_int64(frame.rows)
    argument_rows = frame.argument_rows
    truth_table = frame.truth_table
    outputs = rows[frame.result_row]
    a = rows[argument_rows[0]]
    b = rows[argument_rows[1]]
    if len(outputs) == 1 and len(argument_rows) == 2:  # the common case: binary gates on at most 64 cases
        outputs[0] = _apply_binary_gate(truth_table, a[0], b[0])
        return
    if frame.arity > MAX_TRUTH_TABLE_ARITY:
        call_function_pointer(truth_table, frame)
        return
    for word in range(len(outputs)):
        outputs[word] = _apply_binary_gate(truth_table, a[word], b[word])
    for assignment in range(1, 1 << max(frame.arity - 2, 0)):
        cofactor_table = truth_table >> _BINARY_TABLE_BITS * assignment
        for word in range(len(outputs)):
            matching_cases = -1  # all bits set
            for position in range(2, frame.arity):
                required_bit = assignment >> (position - 2) & 1
                matching_cases &= rows[argument_rows[position], word] ^ (required_bit - 1)  # inverted if 0 is required
            cofactor = _apply_binary_gate(cofactor_table, a[word], b[word])
            outputs[word] = _select_bits(matching_cases, outputs[word], cofactor)
