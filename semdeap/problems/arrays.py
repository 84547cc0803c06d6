"""Validation of user-supplied fitness cases and weights, and their conversion to NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdeap.errors import InputError
from semdeap.programs.durations import convert_durations

Array = NDArray[Any]


def is_binary(*arrays: Array) -> bool:
    """Return whether all `arrays` contain only 0 and 1."""
    return all(((array == 0) | (array == 1)).all() for array in arrays)


def select_columns(X: Any, names: Sequence[str]) -> Any:
    """Return the columns `names` of the DataFrame `X`, in that order. Names match exactly, or else ignoring case.

    `X` is returned unchanged if it is not a DataFrame, or if its columns can only be matched by position.

    Raises:
        InputError: If one of `names` is missing and another is at a different position.
    """
    columns = getattr(X, "columns", ())
    if set(names) <= set(columns):
        return X[list(names)]
    columns_by_name = {str(column).strip().casefold(): column for column in columns}
    missing_names = [name for name in names if name.casefold() not in columns_by_name]
    if not missing_names:
        return X[[columns_by_name[name.casefold()] for name in names]]

    positions = {name: position for position, name in enumerate(columns_by_name)}
    for position, name in enumerate(names):
        if positions.get(name.casefold(), position) != position:
            raise InputError(
                f"X has a column '{name}' but none named '{missing_names[0]}', so its columns cannot be matched"
            )
    return X


def _convert_to_floats(values: Any) -> Array:
    """Return `values` as a new float64 array. Raise `TypeError` for complex values, which NumPy would truncate."""
    values = convert_durations(values)
    array = np.asarray(values)
    element_types = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if any(issubclass(element_type, complex | np.complexfloating) for element_type in element_types):
        raise TypeError("it has complex values; pass their real and imaginary parts as separate columns")
    return np.array(values, np.float64, ndmin=1)


def _validate_finite_array(values: Any, name: str) -> Array:
    """Return `values` as a new float64 array. Raise `InputError`, naming the argument `name`, unless all are finite."""
    try:
        array = _convert_to_floats(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers or Booleans, in rows of equal length: {error}") from None
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise InputError(f"{name} has a missing or infinite value in row {row}")
    return array


def validate_cases(X: Any, y: Any) -> tuple[Array, Array]:
    """Return float64 copies of the inputs `X` and the targets `y`, which may be lists, arrays or pandas objects.

    Returns:
        The inputs, of shape (case_count, input_count), and the targets, of shape (case_count,) for one output or
        (case_count, output_count) for several.

    Raises:
        InputError: If a value is not a finite number, or the shapes are inconsistent.
    """
    inputs = _validate_finite_array(X, "X")
    targets = _validate_finite_array(y, "y")
    if inputs.ndim > 2 or targets.ndim > 2 or not targets.size:
        raise InputError(
            f"X and y must be non-empty and have 1 or 2 dimensions, but their shapes are {inputs.shape} "
            f"and {targets.shape}"
        )
    if len(inputs) != len(targets):
        raise InputError(f"X has {len(inputs)} rows and y has {len(targets)}; expected one row of both per case")
    if targets.size == len(targets):
        targets = targets.ravel()
    return inputs.reshape(len(inputs), -1), targets


def validate_weights(weights: Any, case_count: int) -> Array | None:
    """Return `weights` as a float64 array of shape (case_count,), or None if it is None.

    Raises:
        InputError: Unless the weights are finite, non-negative and not all 0.
    """
    if weights is None:
        return None
    message = f"the weights must be {case_count:,} finite numbers, none below 0 and not all 0"
    try:
        array = _convert_to_floats(weights)
    except TypeError, ValueError:
        raise InputError(message) from None
    if array.shape != (case_count,) or not np.isfinite(array).all() or array.min() < 0 or not array.any():
        raise InputError(message)
    return array
