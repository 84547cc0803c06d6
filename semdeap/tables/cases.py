"""Selecting the rows and columns of a table that are fitness cases, and reporting the rest."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.programs.categories import MAX_LEVELS, explain_unusable_levels
from semdeap.programs.dates import ParsedDates
from semdeap.programs.encoding import SECONDS, Encoding
from semdeap.tables.labels import read_categories, read_labels
from semdeap.tables.number_parsing import DURATION_UNIT, TRUTH_UNIT
from semdeap.tables.row_numbers import holds_row_numbers
from semdeap.tables.table import Table
from semdeap.tables.truth_tables import expand_truth_table, find_truth_inputs, is_consistent


class Cases(NamedTuple):
    """The complete rows of a table. The index of both DataFrames is the line number.

    Attributes:
        inputs: Columns of floats, dates and categories.
        targets: Columns of floats or labels.
        encodings: How each input of a formula is computed from `inputs`.
    """

    inputs: pd.DataFrame
    targets: pd.DataFrame
    encodings: tuple[Encoding, ...]


def _report_dropped_column(table: Table, name: str, reason: str) -> None:
    """Print a notice that the column `name` is dropped for `reason`."""
    table.print_notice(f"column '{name}' is left out, since {reason}")


def _list_input_names(table: Table, targets: list[str], ignored: Collection[str]) -> list[str]:
    """Return the columns that are neither `targets`, `ignored`, nor row numbers."""
    for name in targets:
        if name in ignored or targets.count(name) > 1:
            raise InputError(f"'{name}' is a target, so it cannot be ignored or repeated")
    names = [name for name in table.columns if name not in targets and name not in ignored]
    row_number_names = [name for name in names if holds_row_numbers(table, name)]
    if row_number_names == names:  # the target is then a sequence, whose only input is its index
        return names
    for name in row_number_names:
        _report_dropped_column(table, name, "it only numbers the rows; rename it if it is a quantity")
    return [name for name in names if name not in row_number_names]


def _is_three_valued(table: Table, name: str) -> bool:
    """Return whether the column `name` has yes or no beside a marker such as `-`, which may be a third category."""
    parsed = table.parse_column(name)
    return parsed.unit == TRUTH_UNIT and bool((table.columns[name][np.isnan(parsed.values)] != "").any())


def _read_inputs(table: Table, names: list[str], *, use_text: bool) -> dict[str, Array | ParsedDates]:
    """Read each of the columns `names` as floats, dates or categories. Without `use_text`, text is left out."""
    columns: dict[str, Array | ParsedDates] = {}
    for name in names:
        table.check_computed(name)
        if name in table.options.categorical or (use_text and _is_three_valued(table, name)):
            columns[name] = read_categories(table, name)
        elif table.holds_numbers(name):
            columns[name] = table.parse_column(name).values
        elif not table.holds_text(name):
            _report_dropped_column(table, name, "it has no values")
        elif use_text:
            columns[name] = table.get_dates(name) or read_categories(table, name)
        else:
            _report_dropped_column(table, name, "it holds text")
    return columns


def _drop_sparse_columns(table: Table, is_missing: dict[str, Array]) -> list[str]:
    """Drop the sparsest columns until at least half of the rows are complete, and return the remaining names.

    `is_missing` has a mask of the missing values of each column. The densest column is always kept.
    """
    missing_per_row = np.sum(list(is_missing.values()), axis=0)
    missing_counts = {name: np.count_nonzero(mask) for name, mask in is_missing.items()}
    names = list(is_missing)
    for name in sorted(names, key=lambda name: -missing_counts[name])[:-1]:
        if 2 * np.count_nonzero(missing_per_row) <= len(missing_per_row):
            break
        _report_dropped_column(table, name, f"{missing_counts[name]:,} of {len(missing_per_row):,} rows lack it")
        missing_per_row -= is_missing[name]
        names.remove(name)
    return names


def find_complete_rows(table: Table, columns: dict[str, Array]) -> Array:
    """Return a mask of the rows where no value of `columns` is missing, and report the other rows as dropped."""
    is_missing = np.column_stack([pd.isna(values) for values in columns.values()])
    is_complete = ~is_missing.any(axis=1)
    if not is_complete.all():
        row_index = int(is_complete.argmin())
        name = list(columns)[is_missing[row_index].argmax()]
        table.print_notice(
            f"{np.count_nonzero(~is_complete):,} of {len(table):,} rows lack a value and are left out; "
            f"the first is {table.describe_cell(name, row_index)}"
        )
    return is_complete


def _encode_categories(table: Table, name: str, categories: Array) -> list[Encoding]:
    """Return an encoding for each of the distinct `categories`, or none if they cannot generalize to new rows."""
    levels = sorted(set(categories))
    if name in table.options.categorical and len(levels) > 1:
        if len(levels) > MAX_LEVELS:
            raise InputError(f"{table.path}: column '{name}' has {len(levels):,} categories, over {MAX_LEVELS}")
    elif reason := explain_unusable_levels(len(levels), len(categories)):
        hint = table.options.format_hint("categorical", "keeps it") if 1 < len(levels) <= MAX_LEVELS else ""
        _report_dropped_column(table, name, reason + hint)
        return []
    elif table.holds_text(name):
        is_number = ~np.isnan(table.parse_column(name).values)
        if is_number.any():
            cell = table.describe_cell(name, int(is_number.argmax()))
            table.print_notice(f"{cell} is read as a category, since most of the column is text")
    return [Encoding(name, level) for level in levels]


def _infer_encodings(table: Table, name: str, column: Array | ParsedDates, is_complete: Array) -> list[Encoding]:
    """Return the encodings of the input `name`, from the values of `column` on the rows where `is_complete` is true."""
    if isinstance(column, ParsedDates):
        return [Encoding.from_dates(name, column._replace(values=column.values[is_complete]))]
    if column.dtype == float:
        is_duration = table.parse_column(name).unit == DURATION_UNIT
        return [Encoding(name, unit=SECONDS if is_duration else None)]
    return _encode_categories(table, name, column[is_complete])


def _select_complete_cases(table: Table, names: list[str], targets: list[str], *, use_text: bool) -> Cases:
    """Return the rows that have all `targets` and all usable inputs among `names`."""
    y = {name: read_labels(table, name) if table.holds_text(name) else table.get_numbers(name) for name in targets}
    for name, values in y.items():
        if pd.isna(values).all():
            raise InputError(f"{table.path}: the target '{name}' is empty")
    has_target = np.all([pd.notna(values) for values in y.values()], axis=0)
    columns = _read_inputs(table, names, use_text=use_text)
    X = {name: column.values if isinstance(column, ParsedDates) else column for name, column in columns.items()}
    names = _drop_sparse_columns(table, {name: pd.isna(values[has_target]) for name, values in X.items()})
    numeric_names = [name for name in names if X[name].dtype == float]
    for name in numeric_names:
        table.get_numbers(name)  # raises for an invalid cell, which is harmless in a dropped column
    numeric_targets = [
        name for name in targets if y[name].dtype == float and table.parse_column(name).unit != TRUTH_UNIT
    ]
    table.report_conversions([*numeric_names, *numeric_targets])
    is_complete = find_complete_rows(table, {name: X[name] for name in names} | y)
    _check_row_count(table, int(is_complete.sum()))
    encodings = []
    for name in names:
        encodings += _infer_encodings(table, name, columns[name], is_complete)
    if not encodings:
        raise InputError(f"{table.path}: no column of numbers is left to predict '{targets[0]}' from")
    lines = table.lines[is_complete]
    inputs = {name: X[name][is_complete] for name in dict.fromkeys(encoding.column for encoding in encodings)}
    outputs = {name: values[is_complete] for name, values in y.items()}
    return Cases(pd.DataFrame(inputs, lines), pd.DataFrame(outputs, lines), tuple(encodings))


def _check_row_count(table: Table, row_count: int) -> None:
    """Raise an `InputError` if `row_count`, the number of complete rows in `table`, is too small to fit."""
    if row_count < 2:
        raise InputError(f"{table.path}: at least 2 complete rows are needed, and there are {row_count}")


def select_cases(table: Table, targets: Sequence[str], ignore: Collection[str] = (), *, use_text: bool = True) -> Cases:
    """Return the fitness cases of `table`, and report each column or row that is left out.

    Args:
        table: The data rows of a file.
        targets: The columns to predict. A column of text is read as class labels.
        ignore: The columns that are not inputs.
        use_text: Whether columns of dates and text are inputs without being declared categorical.
    """
    targets = list(map(table.find_column, targets))
    names = _list_input_names(table, targets, set(map(table.find_column, ignore)))
    bit_names = find_truth_inputs(table, names, targets)
    truth_table = expand_truth_table(table, bit_names, targets) if bit_names else None
    if truth_table or (bit_names and is_consistent(table, bit_names, targets)):
        for name in names:
            if name not in bit_names:
                _report_dropped_column(table, name, "the other columns are a truth table")
        names = bit_names
    if truth_table:
        _check_row_count(table, len(truth_table.lines))
        inputs = pd.DataFrame(truth_table.X, truth_table.lines, names)
        outputs = pd.DataFrame(truth_table.y, truth_table.lines, targets)
        cases = Cases(inputs, outputs, tuple(map(Encoding, names)))
    else:
        cases = _select_complete_cases(table, names, targets, use_text=use_text)
    if (cases.targets == cases.targets.iloc[0]).all(axis=None):
        raise InputError(f"{table.path}: the target '{targets[0]}' is constant, so there is nothing to fit")
    return cases
