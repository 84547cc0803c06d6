"""Conversion of a user's function to a `Primitive`, by matching it against the built-in primitives.

Compiling a function can change its results, so only library functions that are recognized by identity are replaced by
kernels; all others run as callbacks. An inverse is inferred from sample outputs, since a wrong inverse only makes the
search less effective.
"""

import contextlib
import functools
import itertools
import math
import operator
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.jit.kernel import create_scalar_kernel
from semdeap.primitives import variants
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES, REAL_PRIMITIVES, collect_primitives
from semdeap.primitives.call_frame import get_failure_nan
from semdeap.primitives.callbacks import VectorizedFunction, evaluate_case
from semdeap.primitives.primitive import Primitive
from semdeap.primitives.probing import CallingConvention, Function

_RECOGNIZED_PRIMITIVES = [*REAL_PRIMITIVES.values(), *collect_primitives(variants).values()]
_MAX_BUILT_IN_ARITY = 3

_SAMPLE_VALUES = (0.37, 1.9, -0.81, 2.6, -1.3)  # of both signs, inside and outside [-1, 1]
_EXTREME_SAMPLE_VALUES = (40.0, -0.02)  # reveal clipping and protection near zero
_MIN_FINITE_FRACTION = 0.3  # of the sample outputs, which must be exceeded for a function to equal a built-in one

_MAX_EXHAUSTIVE_ARITY = 10  # above it, only a random sample of a truth table is checked
_TRUTH_TABLE_SAMPLE_SIZE = 1000  # rows


def _evaluate_table_rows(function: Function, arity: int, bit_type: type, rows: Iterable[int]) -> list[int] | None:
    """Return the outputs of `function` on the truth table `rows`, or None unless all are 0 or 1.

    Argument `k` is bit `k` of the row's index, converted to `bit_type`.
    """
    try:
        with np.errstate(all="ignore"):
            outputs = [function(*(bit_type(row >> position & 1) for position in range(arity))) for row in rows]
        if all(output in (0, 1) for output in outputs):
            return list(map(int, outputs))
    except Exception:  # it only shows that the function is not Boolean
        pass
    return None


def compute_truth_table(function: Function, arity: int, bit_type: type = bool) -> int | None:
    """Return the truth table of `function` on `bit_type` arguments, one bit per row, or None if it is not Boolean."""
    outputs = _evaluate_table_rows(function, arity, bit_type, range(1 << arity))
    if outputs is None:
        return None
    return sum(output << row for row, output in enumerate(outputs))


def is_boolean_function(function: Function, arity: int, bit_type: type) -> bool:
    """Return whether `function` returns 0 or 1 whenever its `arity` arguments are 0 or 1 of `bit_type`."""
    row_count = 1 << arity
    rows: Iterable[int] = range(row_count)
    if arity > _MAX_EXHAUSTIVE_ARITY:
        generator = random.Random(0)
        rows = [0, row_count - 1, *(generator.getrandbits(arity) for _ in range(_TRUTH_TABLE_SAMPLE_SIZE))]
    return _evaluate_table_rows(function, arity, bit_type, rows) is not None


def _copy_inverses(built_in: Primitive, function: Function, has_same_protection: bool) -> Primitive:
    """Return a primitive for `function` with the inverses and the derivative of `built_in`.

    The second inverse may lie outside the unprotected domain, so it is copied only if `has_same_protection`.
    """
    other_inverse = built_in.other_inverse if has_same_protection else None
    return Primitive(function, built_in.arity, built_in.inverse, other_inverse, built_in.slope)


@functools.cache
def _compile_python_version(built_in: Primitive) -> Primitive:
    """Return a compiled primitive that equals `built_in.python[0]` bit for bit, and fails where that raises."""
    function = built_in.python[0]

    def evaluate_unary(a: float) -> float:
        value = function(a)
        is_domain_error = math.isnan(value) and not math.isnan(a)
        is_range_error = math.isinf(value) and math.isfinite(a)
        return get_failure_nan() if is_domain_error or is_range_error else value

    def evaluate_binary(a: float, b: float) -> float:
        value = function(a, b)
        is_domain_error = math.isnan(value) and not (math.isnan(a) or math.isnan(b))
        is_range_error = math.isinf(value) and math.isfinite(a) and math.isfinite(b)
        return get_failure_nan() if is_domain_error or is_range_error else value

    kernel = create_scalar_kernel(evaluate_unary if built_in.arity == 1 else evaluate_binary, f"python_{built_in.name}")
    return _copy_inverses(built_in, kernel, has_same_protection=built_in.protection.low == -math.inf)


def _filter_by_arity(primitives: Iterable[Primitive], arity: int) -> list[Primitive]:
    """Return the `primitives` that take `arity` arguments."""
    return [primitive for primitive in primitives if primitive.arity == arity]


def _is_one_of(function: Function, candidates: Iterable[Function]) -> bool:
    """Return whether `function` is identical to one of `candidates`, without calling a user's `__eq__`."""
    return any(function is candidate for candidate in candidates)


def resolve_primitive(function: Function, convention: CallingConvention, is_vectorized: bool) -> Primitive:
    """Return the primitive that computes the same outputs as `function` does in a user's script.

    Args:
        function: The user's function, or a `Primitive`.
        convention: The result of probing `function`.
        is_vectorized: Whether the script calls its programs with arrays rather than once per case.
    """
    argument_types = convention.argument_types
    arity = len(argument_types)
    if convention.has_cross_case_dependency:
        return Primitive(function, arity)
    if isinstance(function, Primitive):
        if convention.accepts_scalars:
            return function
        return replace(function, function=VectorizedFunction(function.function))
    if is_vectorized and function is operator.truediv:
        function = np.divide  # on arrays, a division by zero does not raise

    for built_in in _filter_by_arity(_RECOGNIZED_PRIMITIVES, arity):
        if _is_one_of(function, built_in.equals):
            return built_in
        if _is_one_of(function, built_in.python) and not is_vectorized:
            return _compile_python_version(built_in)

    is_faster_on_arrays = convention.returns_numpy_values and convention.has_identical_results
    if convention.accepts_arrays and (is_vectorized or is_faster_on_arrays) and set(argument_types) == {float}:
        return _infer_inverses(VectorizedFunction(function), argument_types)
    return _infer_inverses(_cast_arguments(function, argument_types), argument_types)


def has_inverse(primitive: Primitive) -> bool:
    """Return whether `primitive` needs no inverse, declares one, or matches a built-in primitive that has one."""
    if primitive.arity == 0 or primitive.inverse:
        return True
    convention = CallingConvention((float,) * primitive.arity)
    return bool(resolve_primitive(primitive.function, convention, is_vectorized=False).inverse)


def _cast_arguments(function: Function, argument_types: Sequence[type]) -> Function:
    """Return a function that converts its float arguments to `argument_types` and calls `function`."""
    if all(argument_type is float for argument_type in argument_types):
        return function
    return lambda *values: function(*(cast(value) for cast, value in zip(argument_types, values, strict=True)))


def _sample_function(function: Function, arity: int, values: Sequence[float]) -> tuple[Array, Array]:
    """Evaluate `function` on every combination of `values`.

    Returns:
        The cases, of shape (len(values) ** arity, arity), and the outputs, which are NaN where `function` raises.
    """
    cases = np.array(list(itertools.product(values, repeat=arity)))
    outputs = np.full(len(cases), math.nan)
    for index, case in enumerate(cases.tolist()):
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            outputs[index] = evaluate_case(function, *case)
    return cases, outputs


def _compare_outputs(built_in: Primitive, cases: Array, outputs: Array, rtol: float, atol: float) -> Array:
    """Return, for each of `cases`, whether `outputs` is close to the output of `built_in`, as in `np.isclose`."""
    with np.errstate(all="ignore"):
        return np.isclose(outputs, built_in.on_arrays(*cases.T), rtol=rtol, atol=atol)


def _is_in_unprotected_domain(built_in: Primitive, cases: Array) -> Array:
    """Return, for each of `cases`, whether the last argument is nonzero and within the domain of `built_in`."""
    last_argument = cases[:, -1]
    protection = built_in.protection
    return (protection.low <= last_argument) & (last_argument <= protection.high) & (last_argument != 0)


def _invert_by_enumeration(function: Function, desired: float, position: int, *arguments: float) -> float:
    """Invert a `function` of Booleans by trying both values of the argument at `position`."""
    is_false_valid, is_true_valid = [
        evaluate_case(function, *arguments[:position], bit, *arguments[position + 1 :]) == desired for bit in (0, 1)
    ]
    return variants.select_desired_truth_value(is_false_valid, is_true_valid)


def _infer_inverses(function: Function, argument_types: Sequence[type]) -> Primitive:
    """Return a primitive for `function`, with the inverses and derivative of the built-in one that it matches, if any.

    A match must agree within the unprotected domain only, since users protect their functions in different ways.
    """
    arity = len(argument_types)
    if all(argument_type is bool for argument_type in argument_types):
        return Primitive(function, arity, functools.partial(_invert_by_enumeration, function))
    if arity > _MAX_BUILT_IN_ARITY:
        return Primitive(function, arity)

    cases, outputs = _sample_function(function, arity, (*_SAMPLE_VALUES, 0.0))
    agreements = {}
    for built_in in _filter_by_arity(_RECOGNIZED_PRIMITIVES, arity):
        if built_in.numpy:
            is_close = _compare_outputs(built_in, cases, outputs, rtol=1e-4, atol=1e-12)  # allows `log(a + 1e-9)`
            if is_close[_is_in_unprotected_domain(built_in, cases)].all():
                agreements[built_in] = is_close
    if not agreements:
        return Primitive(function, arity)

    # Prefer a match that has the same protection. Otherwise take the last, since unprotected variants come last.
    exact_matches = [built_in for built_in, is_close in agreements.items() if is_close.all()]
    best_match = exact_matches[0] if exact_matches else list(agreements)[-1]
    has_nonzero_arguments = cases.all(axis=1)
    return _copy_inverses(best_match, function, bool(agreements[best_match][has_nonzero_arguments].all()))


def find_equivalent_built_in(function: Function, arity: int) -> Primitive | None:
    """Return the built-in primitive that equals `function` on all sample cases where it is not NaN, or None."""
    for built_in in _filter_by_arity(BUILT_IN_PRIMITIVES.values(), arity):
        if _is_one_of(function, (*built_in.equals, *built_in.python)):
            return built_in
    candidates = _filter_by_arity(REAL_PRIMITIVES.values(), arity)
    if not candidates:
        return None
    cases, outputs = _sample_function(function, arity, (*_SAMPLE_VALUES, *_EXTREME_SAMPLE_VALUES))
    if np.isfinite(outputs).mean() <= _MIN_FINITE_FRACTION:
        return None
    for built_in in candidates:
        if (_compare_outputs(built_in, cases, outputs, rtol=1e-12, atol=0) | np.isnan(outputs)).all():
            return built_in
    return None
