"""Recognizing a column that only numbers the rows."""

import re

import numpy as np

from semdeap.tables.table import Table

# R and pandas write these names for their row labels, which keep their values when rows are filtered or shuffled.
_GENERATED_NAME = re.compile(r"row[._ ]?names?|unnamed: \d+(\.\d+)?|\.\.\.1|level_0|__index_level_0__", re.IGNORECASE)
_INDEX_NAME = re.compile(
    r"#|№|index|idx|id|no\.?|nr\.?|obs\.?|row|(row|record|serial|s|sl|sr)[._ ]*(id|index|no\.?|nr\.?|num|number|#)",
    re.IGNORECASE,
)


def has_row_number_name(name: str) -> bool:
    """Return whether `name` is a usual name of row numbers. Names of quantities, such as `day` and `n`, are not."""
    return bool(_GENERATED_NAME.fullmatch(name) or _INDEX_NAME.fullmatch(name))


def holds_row_numbers(table: Table, name: str) -> bool:
    """Return whether both the `name` and the values of a column show that it only numbers the rows."""
    if not has_row_number_name(name) or not table.holds_numbers(name):
        return False
    values = table.parse_column(name).values
    values = values[~np.isnan(values)]
    if (values != np.round(values)).any() or values.min() < 0:
        return False
    if _GENERATED_NAME.fullmatch(name):
        return True
    is_distinct = len(np.unique(values)) == len(values)
    return is_distinct and bool(np.ptp(values) < len(values) or values.max() <= 2 * len(values))
