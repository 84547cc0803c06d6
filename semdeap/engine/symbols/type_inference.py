"""Validation of a primitive set's leaves, and inference of the numeric types that its declared types stand for."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import gp

from semdeap.errors import InputError
from semdeap.numerics.rng import seed_global_generators
from semdeap.primitives.probing import ParameterSpec

_MAX_EPHEMERAL_SAMPLES = 500  # draws that must all be 0 or 1 for an ephemeral constant to count as binary
_DETERMINISM_SAMPLES = 20  # calls of a primitive without arguments that must all return the same value


def is_binary(values: Any) -> bool:
    """Return whether the scalar or array `values` contains only 0 and 1."""
    return bool(np.isin(values, (0, 1)).all())


def _validate_leaf_value(name: str, value: Any, case_count: int) -> Any:
    """Return the `value` of the leaf `name`. Raise `InputError` unless it is a real scalar or a column of cases."""
    if callable(value) or value is None:
        raise InputError(f"'{name}' has no value; programs that are run for their side effects have no semantics")
    is_scalar = isinstance(value, numbers.Real | np.bool_)
    is_valid_array = isinstance(value, np.ndarray) and value.shape in ((), (case_count,))
    if not (is_scalar or is_valid_array):
        raise InputError(f"'{name}' is a {type(value).__name__}, not a number or truth value")
    return value


def get_constant_value(node: Any, pset: gp.PrimitiveSetTyped, case_count: int) -> Any:
    """Return the value of `node`, which is a terminal of `pset` or a deterministic primitive without arguments."""
    if isinstance(node, gp.Terminal):
        is_named = node.conv_fct is str
        value = pset.context.get(node.value, node.value) if is_named else node.value
        return _validate_leaf_value(node.name, value, case_count)
    function = pset.context[node.name]
    with seed_global_generators(0):  # probing must not advance the user's generators
        values = [_validate_leaf_value(node.name, function(), case_count) for _ in range(_DETERMINISM_SAMPLES)]
    if not all(np.array_equal(value, values[0], equal_nan=True) for value in values):
        raise InputError(f"primitive '{node.name}' returns different values; make it an ephemeral constant")
    return values[0]


def sample_ephemeral(ephemeral: Any) -> list[Any]:
    """Return values of the class `ephemeral`, drawn until one is neither 0 nor 1, or up to a fixed count."""
    samples = []
    with seed_global_generators(0):
        for _ in range(_MAX_EPHEMERAL_SAMPLES):
            samples.append(_validate_leaf_value(ephemeral.name, ephemeral.func(), case_count=0))
            if samples[-1] not in (0, 1):
                break
    return samples


def get_numeric_type(declared_type: type) -> type | None:
    """Return bool, int or float according to the base class of `declared_type`, or None if it is not numeric."""
    if issubclass(declared_type, bool | np.bool_):
        return bool
    if issubclass(declared_type, numbers.Integral):
        return int
    if issubclass(declared_type, numbers.Real):
        return float
    return None


def infer_parameter_specs(
    varying_leaves: Sequence[Any], constants: Sequence[tuple[Any, Any]], functions: Sequence[gp.Primitive]
) -> dict[type, ParameterSpec]:
    """Return the values that each argument type of `functions` can take.

    Args:
        varying_leaves: The leaves whose value differs between cases.
        constants: Each constant leaf, paired with a value of it.
        functions: The primitives with arguments.
    """
    varying_types = {leaf.ret for leaf in varying_leaves}

    def can_vary(required_type: type) -> bool:
        return any(issubclass(varying_type, required_type) for varying_type in varying_types)

    for _ in functions:  # enough iterations to reach the fixed point
        varying_types |= {node.ret for node in functions if any(map(can_vary, node.args))}

    specs = {}
    for required_type in {argument_type for node in functions for argument_type in node.args}:
        accepts_inputs = any(issubclass(leaf.ret, required_type) for leaf in varying_leaves)
        value_type = get_numeric_type(required_type)
        if value_type is None and not accepts_inputs:  # a user-defined class, such as one for window lengths
            constant_types = {
                get_numeric_type(type(value)) for node, value in constants if issubclass(node.ret, required_type)
            }
            if len(constant_types) == 1:
                value_type = constant_types.pop()
        specs[required_type] = ParameterSpec(value_type or float, can_vary(required_type), accepts_inputs)
    return specs
