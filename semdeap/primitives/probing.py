"""Detection of a user's function's calling convention: once per case with scalars, or once with arrays of all cases.

A DEAP script does not declare which it uses, so each function is called on sample arguments of its declared types. An
exception from such a probe is not an error, since the samples may be outside the function's domain.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.jit.kernel import is_compilable
from semdeap.numerics.rng import seed_global_generators

Function = Callable[..., Any]

_MIN_SAMPLE_LENGTH = 16  # cases; enough for a permutation to reveal a dependency between cases
_MAX_SAMPLE_LENGTH = 256  # cases; only a function that rejects scalars is also probed at the problem's length
_SPECIAL_VALUES = (0.0, 1.0, -1.0, 1e-9, 1e300, np.inf, np.nan, 0.0)
_SCALAR_ARGUMENT = 2  # for a parameter that is the same in all cases, such as a window length
_RELATIVE_TOLERANCE = 1e-9  # between results that may differ only by rounding


class ParameterSpec(NamedTuple):
    """The values that a primitive's parameter can receive in a program.

    Attributes:
        value_type: `bool`, `int` or `float`.
        varies_by_case: Whether its value can differ between fitness cases.
        accepts_inputs: Whether an input variable can be passed to it directly.
    """

    value_type: type
    varies_by_case: bool
    accepts_inputs: bool


@dataclass(frozen=True)
class CallingConvention:
    """The results of probing a function.

    Attributes:
        argument_types: The types of the arguments that it accepts.
        accepts_scalars: Whether it can be called once per case.
        accepts_arrays: Whether it can be called with arrays of all cases.
        has_cross_case_dependency: Whether its output on a case depends on other cases or on the case's index, as a
            rolling mean's does.
        returns_numpy_values: Whether it returns NumPy values for Python scalars.
        has_identical_results: Whether scalar and array calls give identical results, also on zeros and infinities.
        has_scalar_protection: Whether it handles errors that only scalars raise, which shows that it expects scalars.
        returns_float_arrays: Whether it returns float64 for arrays.
    """

    argument_types: tuple[type, ...]
    accepts_scalars: bool = True
    accepts_arrays: bool = False
    has_cross_case_dependency: bool = False
    returns_numpy_values: bool = False
    has_identical_results: bool = False
    has_scalar_protection: bool = False
    returns_float_arrays: bool = True


def _try_call(function: Function, arguments: Sequence[Any]) -> Any:
    """Call `function` with copies of `arguments`, and return its result or the exception that it raises."""
    try:
        return function(*(argument.copy() if isinstance(argument, np.ndarray) else argument for argument in arguments))
    except Exception as error:
        return error


def to_case_outputs(result: Any, case_count: int) -> Array | None:
    """Return `result` as float64 of shape (case_count,), or None unless it is real and broadcasts to that shape."""
    try:
        array = np.asarray(result)
        return np.broadcast_to(array, case_count).astype(float) if array.dtype.kind in "biuf" else None
    except ValueError, TypeError:
        return None


def _are_close(first: Array | None, second: Array | None, relative_tolerance: float = 0.0) -> bool:
    """Return whether `first` and `second` are both arrays, and equal within `relative_tolerance`."""
    if first is None or second is None:
        return False
    return np.allclose(first, second, rtol=relative_tolerance, atol=0, equal_nan=True)


_Distribution = Literal["positive", "signed", "special"]


def _draw_column(generator: np.random.Generator, value_type: type, length: int, distribution: _Distribution) -> Array:
    """Return `length` random values of `value_type`. The "special" distribution includes zeros, NaN and infinity."""
    if value_type is bool:
        true_probability = 1 if distribution == "positive" else 0.5
        return generator.random(length) < true_probability
    if value_type is int:
        return generator.integers(-3 if distribution == "special" else 1, 6, length)
    if distribution == "special":
        return generator.permutation(np.resize([*_SPECIAL_VALUES, *generator.normal(size=4)], length))
    return generator.uniform(0.1 if distribution == "positive" else -3, 3, length)


class _Probe:
    """Calls a function on random samples. A sample is a list with one column of `case_count` values per parameter.

    Args:
        function: The function to probe.
        argument_types: The type of each parameter.
        case_count: The length of the columns.
        is_array: For each parameter, whether an array call passes it an array or a scalar.
    """

    def __init__(
        self, function: Function, argument_types: Sequence[type], case_count: int, is_array: Sequence[bool]
    ) -> None:
        self._function = function
        self._argument_types = argument_types
        self._case_count = case_count
        self._is_array = is_array
        self._generator = np.random.default_rng(0)
        self.positive_sample = self._draw_sample("positive")
        self.signed_sample = self._draw_sample("signed")
        self.special_sample = self._draw_sample("special")

    def _draw_sample(self, distribution: _Distribution) -> list[Array]:
        """Return a sample from `distribution`, with constant columns for the scalar parameters."""
        sample = []
        for value_type, is_array in zip(self._argument_types, self._is_array, strict=True):
            column = _draw_column(self._generator, value_type, self._case_count, distribution)
            sample.append(column if is_array else np.full(self._case_count, value_type(_SCALAR_ARGUMENT)))
        return sample

    def call_with_arrays(self, sample: Sequence[Array]) -> Any:
        """Return the result or exception of one call with all cases of `sample`."""
        pairs = zip(sample, self._is_array, strict=True)
        return _try_call(self._function, [column if is_array else column[0].item() for column, is_array in pairs])

    def call_with_scalars(self, sample: Sequence[Array]) -> list[Any]:
        """Return the result or exception of one call for each case of `sample`."""
        cases = zip(*(column.tolist() for column in sample), strict=True)
        return [_try_call(self._function, case) for case in cases]

    def compute_array_outputs(self, sample: Sequence[Array]) -> Array | None:
        """Return the outputs of an array call on `sample`, or None if the call fails."""
        return to_case_outputs(self.call_with_arrays(sample), self._case_count)

    def compute_scalar_outputs(self, sample: Sequence[Array]) -> Array:
        """Return the outputs of scalar calls on `sample`, with NaN for the cases that fail."""
        outputs = [to_case_outputs(result, 1) for result in self.call_with_scalars(sample)]
        return np.array([np.nan if output is None else output[0] for output in outputs])

    def returns_float_arrays(self) -> bool:
        """Return whether an array call returns float64."""
        return np.asarray(self.call_with_arrays(self.positive_sample)).dtype == float

    def has_cross_case_dependency(self) -> bool:
        """Return whether the output on a case changes when the cases are permuted and mixed with another sample's."""
        for other_sample in (self.signed_sample, self.special_sample):
            positive_outputs = self.compute_array_outputs(self.positive_sample)
            other_outputs = self.compute_array_outputs(other_sample)
            indices = self._generator.permutation(2 * self._case_count)[: self._case_count]
            column_pairs = zip(self.positive_sample, other_sample, strict=True)
            mixed_outputs = self.compute_array_outputs([np.concatenate(pair)[indices] for pair in column_pairs])
            if positive_outputs is None or other_outputs is None or mixed_outputs is None:
                continue
            expected_outputs = np.concatenate([positive_outputs, other_outputs])[indices]
            if not _are_close(mixed_outputs, expected_outputs, _RELATIVE_TOLERANCE):
                return True
        return False

    def is_reduction_over_arguments(self) -> bool:
        """Return whether the function is like `np.mean([a, b])`: meant for scalars, and reducing arrays by accident."""
        sample = self.positive_sample
        if len(sample) < 2 or np.ndim(self.call_with_arrays(sample)) > 0:
            return False
        return bool(np.ptp(self.compute_scalar_outputs(sample)) > 0)


def _compare_conventions(probe: _Probe, argument_types: tuple[type, ...], returns_numpy: bool) -> CallingConvention:
    """Return the convention of a function that accepts both scalars and arrays, by comparing the two results."""

    def are_outputs_close(sample: Sequence[Array], relative_tolerance: float = 0.0) -> bool:
        return _are_close(probe.compute_array_outputs(sample), probe.compute_scalar_outputs(sample), relative_tolerance)

    if not are_outputs_close(probe.positive_sample, _RELATIVE_TOLERANCE):
        return CallingConvention(argument_types)
    array_outputs = probe.compute_array_outputs(probe.special_sample)
    scalar_outputs = probe.compute_scalar_outputs(probe.special_sample)
    fails_only_on_arrays = array_outputs is None or any(np.isfinite(scalar_outputs) & ~np.isfinite(array_outputs))
    return CallingConvention(
        argument_types,
        accepts_arrays=True,
        returns_numpy_values=returns_numpy,
        has_identical_results=_are_close(array_outputs, scalar_outputs) and are_outputs_close(probe.signed_sample),
        has_scalar_protection=not returns_numpy and fails_only_on_arrays,
        returns_float_arrays=not returns_numpy or probe.returns_float_arrays(),
    )


def _probe_with_types(
    function: Function, parameters: Sequence[ParameterSpec], argument_types: tuple[type, ...], case_count: int
) -> CallingConvention:
    """Return the convention of `function` for `argument_types`. It accepts nothing if every probe fails."""
    sample_length = min(max(case_count, _MIN_SAMPLE_LENGTH), _MAX_SAMPLE_LENGTH)
    varies_by_case = [parameter.varies_by_case for parameter in parameters]
    accepts_inputs = [parameter.accepts_inputs for parameter in parameters]

    probe = _Probe(function, argument_types, sample_length, varies_by_case)
    results = probe.call_with_scalars(probe.positive_sample) + probe.call_with_scalars(probe.signed_sample)
    scalar_results = [result for result in results if to_case_outputs(result, 1) is not None]
    accepts_scalars = bool(scalar_results)
    if accepts_scalars and (is_compilable(function) or not any(varies_by_case)):
        return CallingConvention(argument_types, accepts_arrays=not any(varies_by_case))

    # A function that combines its argument with a global array accepts only the problem's length.
    lengths = [sample_length]
    if case_count < sample_length or (case_count > sample_length and not accepts_scalars):
        lengths.append(case_count)
    for is_array in (varies_by_case, accepts_inputs):
        for length in lengths:
            probe = _Probe(function, argument_types, length, is_array)
            if not any(is_array) or probe.compute_array_outputs(probe.positive_sample) is None:
                continue
            if probe.has_cross_case_dependency() and not (accepts_scalars and probe.is_reduction_over_arguments()):
                return CallingConvention(
                    argument_types, accepts_scalars=False, accepts_arrays=True, has_cross_case_dependency=True
                )
            if not accepts_scalars:
                returns_floats = probe.returns_float_arrays()
                return CallingConvention(
                    argument_types, accepts_scalars=False, accepts_arrays=True, returns_float_arrays=returns_floats
                )
            if is_array is varies_by_case:
                returns_numpy = isinstance(scalar_results[0], np.ndarray | np.generic)
                return _compare_conventions(probe, argument_types, returns_numpy)
    return CallingConvention(argument_types, accepts_scalars=accepts_scalars)


def _check_numeric_result(name: str, function: Function, signatures: Sequence[tuple[type, ...]]) -> None:
    """Raise `InputError` if the primitive `name` returns a non-numeric value, or rejects all of `signatures`."""
    results = [_try_call(function, [value_type(1) for value_type in signature]) for signature in signatures]
    for result in results:
        if result is None or callable(result):
            raise InputError(
                f"primitive '{name}' returns no value; programs that are run for their side effects have no semantics"
            )
        if not isinstance(result, Exception | complex | np.ndarray):
            raise InputError(f"primitive '{name}' returns a {type(result).__name__}, not a number or a Boolean")
    if all(isinstance(result, TypeError | AttributeError) for result in results):
        raise InputError(
            f"primitive '{name}' accepts neither numbers nor NumPy arrays ({results[0]}); "
            "if it needs a pandas Series or another object, construct that from the array argument"
        )


def _check_deterministic(
    name: str, function: Function, convention: CallingConvention, parameters: Sequence[ParameterSpec]
) -> None:
    """Raise `InputError` if the primitive `name` gives different outputs in two calls with the same arguments."""
    varies_by_case = [parameter.varies_by_case for parameter in parameters]
    probe = _Probe(function, convention.argument_types, _MIN_SAMPLE_LENGTH, varies_by_case)
    compute_outputs = probe.compute_scalar_outputs if convention.accepts_scalars else probe.compute_array_outputs
    first_outputs = compute_outputs(probe.positive_sample)
    second_outputs = compute_outputs(probe.positive_sample)
    if first_outputs is not None and not _are_close(first_outputs, second_outputs):
        raise InputError(f"primitive '{name}' gives different outputs for the same arguments, so it has no semantics")


def detect_calling_convention(
    name: str, function: Function, parameters: Sequence[ParameterSpec], case_count: int
) -> CallingConvention:
    """Probe `function` with its declared types and, if that fails, with integers instead of floats.

    Args:
        name: The primitive's name, for error messages.
        function: The user's function.
        parameters: The specification of each of its parameters.
        case_count: The number of fitness cases of the problem.

    Raises:
        InputError: If `function` is nondeterministic or not numeric.
    """
    declared_types = tuple(parameter.value_type for parameter in parameters)
    signatures = [declared_types]
    if float in declared_types:
        signatures.append(tuple(int if value_type is float else value_type for value_type in declared_types))
    with seed_global_generators(0), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for argument_types in signatures:
            convention = _probe_with_types(function, parameters, argument_types, case_count)
            if convention.accepts_scalars or convention.accepts_arrays:
                _check_deterministic(name, function, convention, parameters)
                return convention
        _check_numeric_result(name, function, signatures)
    return CallingConvention(declared_types)


def is_vectorized_script(conventions: Sequence[CallingConvention]) -> bool:
    """Return whether a script whose primitives have `conventions` calls its programs with arrays of all cases."""
    if not all(convention.accepts_scalars for convention in conventions):
        return True
    if any(not convention.accepts_arrays or convention.has_scalar_protection for convention in conventions):
        return False
    return any(convention.returns_numpy_values for convention in conventions)
