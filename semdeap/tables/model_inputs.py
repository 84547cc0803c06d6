"""Reading the columns of new rows as the training columns were read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.programs.encoding import Encoding, group_by_column
from semdeap.tables.labels import read_known_categories
from semdeap.tables.table import Table


def list_categorical_columns(encodings: Sequence[Encoding]) -> tuple[str, ...]:
    """Return the columns that `encodings` read as categories."""
    return tuple(dict.fromkeys(encoding.column for encoding in encodings if encoding.level is not None))


def _read_column(table: Table, name: str, encodings: list[Encoding], *, is_boolean: bool) -> Array:
    """Return the column `name` as its `encodings` expect it."""
    first_encoding = encodings[0]
    if first_encoding.level is not None:
        return read_known_categories(table, name, [str(encoding.level) for encoding in encodings])
    if first_encoding.origin is not None:
        dates = table.get_dates(name, first_encoding.date_format, required=True)
        assert dates is not None
        return dates.values
    numbers = table.get_numbers(name)
    if is_boolean:
        table.check_cells(name, ~np.isin(numbers, (0, 1)) & ~np.isnan(numbers), "is not a truth value")
    return numbers


def read_model_inputs(table: Table, encodings: Sequence[Encoding], *, is_boolean: bool = False) -> pd.DataFrame:
    """Return the columns that `encodings` need, under their names, with the line numbers as the index.

    A missing number or date is NaN or NaT. If `is_boolean`, a number other than 0 or 1 is an error.
    """
    groups = group_by_column(encodings)
    names = {column: table.find_column(column) for column in groups}
    columns = {
        column: _read_column(table, names[column], group, is_boolean=is_boolean) for column, group in groups.items()
    }
    table.report_conversions([names[column] for column, values in columns.items() if values.dtype == float])
    return pd.DataFrame(columns, table.lines)


def check_same_units(training_table: Table, table: Table, names: Sequence[str]) -> None:
    """Raise an `InputError` if one of the numeric columns `names` has different units in the two tables."""
    for name in filter(training_table.holds_numbers, names):
        training_unit = training_table.parse_column(name).unit
        unit = table.parse_column(table.find_column(name)).unit
        if unit and training_unit and unit != training_unit:
            raise InputError(f"{table.path}: column '{name}' is in {unit}, but in {training_unit} in the training rows")
