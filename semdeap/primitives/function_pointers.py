"""Function pointers for a primitive's function, inverses and derivative: compiled loops or Python callbacks."""

import functools
from typing import Any

import numpy as np

from semdeap.jit.kernel import create_scalar_kernel, is_compilable
from semdeap.primitives.call_frame import compile_forward_loop, compile_inverse_loop
from semdeap.primitives.callbacks import CallbackRegistry, VectorizedFunction
from semdeap.primitives.primitive import Primitive

_MAX_COMPILED_ARITY = 2  # there are only unary and binary loops
_RELATIVE_STEP = 6e-6  # of a central difference: the cube root of float64's epsilon minimizes the total error


def is_compiled(function: Any, arity: int) -> bool:
    """Return whether kernels can call `function`, of a primitive with `arity` arguments, without a Python callback."""
    return is_compilable(function) and arity <= _MAX_COMPILED_ARITY


def get_forward_pointer(primitive: Primitive, callbacks: CallbackRegistry) -> int:
    """Return the address of a C function that evaluates `primitive`, using `callbacks` unless it is compiled."""
    if is_compiled(primitive.function, primitive.arity):
        return compile_forward_loop(primitive.function, primitive.arity, primitive.for_small_angles).address
    return callbacks.register_function(primitive.function, primitive.arity)


def get_trial_pointer(primitive: Primitive, callbacks: CallbackRegistry) -> int:
    """Return a forward pointer for numerical inversion, for which any exception of `primitive` only fails the case.

    The trial arguments come from no program, so the function need not accept them.
    """
    function = primitive.function
    if is_compiled(function, primitive.arity):
        return get_forward_pointer(primitive, callbacks)

    def evaluate_trial(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            raise ArithmeticError from error

    if isinstance(function, VectorizedFunction):
        return callbacks.register_function(VectorizedFunction(evaluate_trial), primitive.arity)
    return callbacks.register_function(evaluate_trial, primitive.arity)


@functools.cache
def _create_central_difference_kernel(function: Any, arity: int) -> Any:
    """Return a kernel with the signature of `Primitive.slope` that differentiates `function` numerically."""

    def differentiate_unary(output: float, position: int, a: float) -> float:
        step = _RELATIVE_STEP * (abs(a) or 1.0)
        return (function(a + step) - function(a - step)) / (2 * step)

    def differentiate_binary(output: float, position: int, a: float, b: float) -> float:
        step = _RELATIVE_STEP * (abs(b if position else a) or 1.0)
        a_step = 0.0 if position else step
        b_step = step if position else 0.0
        return (function(a + a_step, b + b_step) - function(a - a_step, b - b_step)) / (2 * step)

    derivative = differentiate_unary if arity == 1 else differentiate_binary
    derivative.__module__ = function.__module__  # so that it is cached only if `function` can be
    return create_scalar_kernel(derivative, f"{function.__name__}_difference")


def _compute_central_difference(primitive: Primitive, output: Any, position: int, *arguments: Any) -> Any:
    """Return the numerical derivative of `primitive` with respect to the array `arguments[position]`."""
    function = primitive.function if isinstance(primitive.function, VectorizedFunction) else primitive.on_arrays
    argument = arguments[position]
    step = _RELATIVE_STEP * np.where(argument == 0, 1.0, np.abs(argument))

    def evaluate_at(value: Any) -> Any:
        return function(*arguments[:position], value, *arguments[position + 1 :])

    return (evaluate_at(argument + step) - evaluate_at(argument - step)) / (2 * step)


def get_role_pointer(primitive: Primitive, role: str, callbacks: CallbackRegistry) -> int:
    """Return the address of a C function for an inverse or the derivative of `primitive`, or 0 if it has none.

    Args:
        primitive: A real primitive.
        role: "inverse", "other_inverse" or "slope". A missing "slope" is approximated by central differences.
        callbacks: The registry for functions that are not compiled.
    """
    function = getattr(primitive, role)
    arity = primitive.arity
    if function is None and role == "slope":
        if not is_compiled(primitive.function, arity):
            derivative = functools.partial(_compute_central_difference, primitive)
            return callbacks.register_vectorized_inverse(derivative, arity)
        function = _create_central_difference_kernel(primitive.function, arity)
    if function is None:
        return 0
    if is_compiled(function, arity):
        return compile_inverse_loop(function, arity).address
    return callbacks.register_inverse(function, arity)
