"""Conversion of durations to seconds, in arrays and DataFrames that are otherwise numeric."""

from typing import Any

from semdeap.programs.cell_conversion import count_seconds


def convert_durations(values: Any) -> Any:
    """Return `values` with every timedelta array or column in seconds. A cast would keep the dtype's unit."""
    has_timedelta_dtype = getattr(getattr(values, "dtype", None), "kind", "") == "m"
    if has_timedelta_dtype:
        return count_seconds(values)
    if not hasattr(values, "isetitem"):  # not a pandas DataFrame
        return values
    indices = [index for index, dtype in enumerate(values.dtypes) if dtype.kind == "m"]
    converted = values.copy(deep=False) if indices else values
    for index in indices:
        converted.isetitem(index, count_seconds(values.iloc[:, index]))
    return converted
