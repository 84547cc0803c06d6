"""C callbacks through which kernels call Python functions, with the same convention as compiled primitives."""

import ctypes
import functools
import math
import struct
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from semdeap.errors import MAX_QUOTED_LENGTH, InputError
from semdeap.jit.arrays import Array
from semdeap.primitives.call_frame import (
    FAILURE_NAN,
    FAILURE_NAN_BITS,
    INCONSISTENT,
    INSIGNIFICANT,
    CallFrame,
    ScalarFunction,
)
from semdeap.semantic_vector import MAX_CASE_ERROR, Domain

ARITHMETIC_ERRORS = (ArithmeticError, ValueError)  # `math` raises ValueError outside a function's domain

_FAILURE_NAN_BYTES = struct.pack("d", FAILURE_NAN)
_MAX_CACHED_GATE_OUTPUTS = 2**16  # per gate: the entire truth table up to 16 arguments


class VectorizedFunction:
    """Wraps a `function` that must be called with NumPy arrays of all cases, rather than once per case."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        """Call the function with copies of `arguments` as float arrays, ignoring floating-point warnings."""
        with np.errstate(all="ignore"):
            return self.function(*(np.array(argument, float, ndmin=1) for argument in arguments))


def evaluate_case(function: Callable[..., Any], *arguments: float) -> float:
    """Return `function(*arguments)` as a float.

    The result is `FAILURE_NAN` if an argument is, if `function` raises an arithmetic error, or if it returns a complex.
    """
    if any(argument != argument and struct.pack("d", argument) == _FAILURE_NAN_BYTES for argument in arguments):
        return FAILURE_NAN
    try:
        result = np.asarray(function(*arguments)).item()
        return FAILURE_NAN if isinstance(result, complex) else float(result)
    except ARITHMETIC_ERRORS:
        return FAILURE_NAN


class _RowView:
    """A flat memoryview of a frame's rows, which is faster than NumPy indexing on short rows."""

    def __init__(self, frame: CallFrame, domain: Domain) -> None:
        self._frame = frame
        self._case_count = domain.cases
        self._row_width = domain.row_width

    def refresh_memory(self) -> None:
        """Point `memory` at the frame's current `rows` array."""
        self.memory = self._frame.rows.reshape(-1).data

    def read_arguments(self, arity: int) -> list[Any]:
        """Return the frame's first `arity` arguments, each as a list with one float per case."""
        memory = self.memory
        width = self._row_width
        case_count = self._case_count
        argument_rows = self._frame.argument_rows.tolist()[:arity]
        return [memory[row * width : row * width + case_count].tolist() for row in argument_rows]


class CallbackRegistry:
    """Creates C callbacks for one `CallFrame`, keeps them alive, and records their exceptions.

    Every `register_*` method returns the address of a new callback. The callbacks hold no reference to the registry,
    so an engine is freed by reference counting, without waiting for the cycle collector.

    Attributes:
        exceptions: Exceptions to re-raise once the kernel has returned. While there is one, callbacks do nothing.
    """

    def __init__(self, frame: CallFrame, domain: Domain) -> None:
        self.exceptions: list[BaseException] = []
        self._frame = frame
        self._domain = domain
        self._row_view = _RowView(frame, domain)
        self._c_functions: list[Any] = []

    def refresh_row_view(self) -> None:
        """Update the callbacks after the frame's `rows` array has been replaced."""
        self._row_view.refresh_memory()

    def register_callback(self, callback: Callable[[], None]) -> int:
        """Register `callback`, which takes no arguments and communicates through the frame."""
        exceptions = self.exceptions

        # ctypes discards exceptions, and a pending KeyboardInterrupt is raised before a function enters its `try`.
        # A generator resumes inside its `try`, so it catches that too.
        def serve_calls() -> Generator[None, int]:
            while True:
                try:
                    while True:
                        yield
                        if not exceptions:
                            callback()
                except GeneratorExit:
                    return
                except BaseException as error:
                    exceptions.append(error)

        generator = serve_calls()
        next(generator)
        c_function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(generator.send)
        self._c_functions.append(c_function)
        return ctypes.cast(c_function, ctypes.c_void_p).value or 0

    def register_function(self, function: Callable[..., Any], arity: int) -> int:
        """Register a real primitive's `function`, which takes `arity` floats unless it is a `VectorizedFunction`."""
        frame = self._frame
        row_view = self._row_view
        case_count = self._domain.cases
        padding_bytes = struct.calcsize("d") * (self._domain.row_width - case_count)
        row_format = struct.Struct(f"{case_count}d{padding_bytes}x")

        def apply_by_case() -> None:
            arguments = row_view.read_arguments(arity)
            offset = frame.result_row * row_format.size
            try:  # the fast path, for when no argument is NaN and no case fails
                if not math.isnan(sum(map(sum, arguments))):
                    row_format.pack_into(row_view.memory, offset, *map(function, *arguments, strict=False))
                    return
            except (*ARITHMETIC_ERRORS, struct.error):
                pass
            # Not a generator, which would replace a StopIteration from `function` by a RuntimeError.
            outputs = [evaluate_case(function, *case) for case in zip(*arguments, strict=True)]
            row_format.pack_into(row_view.memory, offset, *outputs)

        if not isinstance(function, VectorizedFunction):
            return self.register_callback(apply_by_case)
        array_function = function.function

        def apply_to_arrays() -> None:
            arguments = frame.rows[frame.argument_rows[:arity], :case_count]  # a copy, which the function may modify
            outputs = frame.rows[frame.result_row, :case_count]
            is_failure = arguments.view(np.int64) == FAILURE_NAN_BITS
            try:
                with np.errstate(all="ignore"):
                    outputs[:] = array_function(*arguments)
            except ARITHMETIC_ERRORS:
                apply_by_case()
                return
            if is_failure.any():
                outputs[is_failure.any(axis=0)] = FAILURE_NAN

        return self.register_callback(apply_to_arrays)

    def register_wide_gate(self, function: Callable[..., Any], arity: int, bit_type: type) -> int:
        """Register a Boolean `function` of `bit_type` arguments whose `arity` exceeds `MAX_TRUTH_TABLE_ARITY`."""
        frame = self._frame
        domain = self._domain

        @functools.lru_cache(maxsize=_MAX_CACHED_GATE_OUTPUTS)
        def compute_output(*arguments: bool) -> bool:
            return bool(function(*map(bit_type, arguments)))

        def apply_gate() -> None:
            arguments = [domain.unpack_row(frame.rows[row]).tolist() for row in frame.argument_rows[:arity]]
            # Not `map`, which would end silently on a StopIteration from `function`.
            outputs = [compute_output(*case) for case in zip(*arguments, strict=True)]
            frame.rows[frame.result_row] = domain.pack_outputs(np.array(outputs))

        return self.register_callback(apply_gate)

    def register_inverse(self, inverse: ScalarFunction, arity: int) -> int:
        """Register an inverse or derivative of a primitive with `arity` arguments, to be called once per case."""
        frame = self._frame
        row_view = self._row_view
        case_count = self._domain.cases

        def invert_case(desired: float, position: int, *arguments: float) -> float:
            if not abs(desired) < INSIGNIFICANT:  # an insignificant or inconsistent case remains so
                return desired
            try:
                return inverse(desired, position, *arguments)
            except ARITHMETIC_ERRORS:
                return INCONSISTENT

        def invert_row() -> None:
            position = frame.position
            cases = zip(frame.inversion_buffer[0].tolist(), *row_view.read_arguments(arity), strict=False)
            results = [invert_case(desired, position, *arguments) for desired, *arguments in cases]
            frame.inversion_buffer[1, :case_count] = results

        return self.register_callback(invert_row)

    def register_vectorized_inverse(self, inverse: Callable[..., Any], arity: int) -> int:
        """Register an inverse or derivative of a primitive with `arity` arguments, to be called with arrays."""
        frame = self._frame
        case_count = self._domain.cases

        def invert_row() -> None:
            desired = frame.inversion_buffer[0, :case_count]
            arguments = frame.rows[frame.argument_rows[:arity], :case_count]
            with np.errstate(all="ignore"):
                frame.inversion_buffer[1, :case_count] = inverse(desired, frame.position, *arguments)

        return self.register_callback(invert_row)

    def register_loss(
        self, loss: Callable[[Any, Any], float], predictions: Array, y: Array, result_address: int
    ) -> int:
        """Register a user's loss function.

        Args:
            loss: Called as `loss(outputs, y)`, with new arrays of the shape of `y`.
            predictions: The buffer from which the outputs are read, of shape (output count, row width).
            y: The target, of shape (cases,) or (cases, output count).
            result_address: The address of the float64 that receives the loss.
        """
        domain = self._domain
        result = ctypes.c_double.from_address(result_address)

        def compute_loss() -> None:
            outputs = np.array([domain.unpack_row(row) for row in predictions], float).T.reshape(y.shape)
            with np.errstate(all="ignore"):
                try:
                    value = loss(outputs, y.copy())
                except ARITHMETIC_ERRORS:
                    if (np.abs(outputs) < MAX_CASE_ERROR).all():
                        raise
                    value = math.nan  # library losses, such as scikit-learn's, reject non-finite outputs
            if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
                raise InputError(f"the fitness must return one number, not {repr(value)[:MAX_QUOTED_LENGTH]}")
            result.value = np.asarray(value, float).item()

        return self.register_callback(compute_loss)

    def register_constant_generator(self, draw_constant: Callable[[], float]) -> int:
        """Register `draw_constant`, whose result is stored in the frame as an ephemeral constant."""
        frame = self._frame

        def store_constant() -> None:
            frame.constant = float(draw_constant())

        return self.register_callback(store_constant)
