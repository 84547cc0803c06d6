"""Recognizing a truth table, and expanding its don't-care marks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from semdeap.errors import InputError, pluralize
from semdeap.jit.arrays import Array
from semdeap.tables.dont_care import DONT_CARE_MARKS, MAX_TRUTH_TABLE_INPUTS, expand_dont_cares, find_contradiction
from semdeap.tables.table import Table

_MAX_EXPANDED_ROWS = 1 << 22


class TruthTable(NamedTuple):
    """The distinct rows that a table with don't-care marks expands to.

    Attributes:
        X: The input bits, of shape (rows, inputs).
        y: The target bits, of shape (rows, targets).
        lines: The line number of each row's source.
    """

    X: Array
    y: Array
    lines: Array


def _find_dont_cares(table: Table, name: str) -> Array:
    """Return a mask of the don't-care marks in the column `name`."""
    is_marked = np.isnan(table.parse_column(name).values)
    is_marked[is_marked] = pd.Series(table.columns[name][is_marked], dtype=object).isin(DONT_CARE_MARKS)
    return is_marked


def _holds_bits(table: Table, name: str) -> bool:
    """Return whether each cell of the column `name` is 0, 1 or a don't-care mark."""
    is_bit = np.isin(table.parse_column(name).values, (0, 1))
    if name in table.options.categorical or not (is_bit | _find_dont_cares(table, name)).all():
        return False
    return bool(is_bit.any()) or len(set(table.columns[name])) == 1  # x and - alone are two categories


def _stack_values(table: Table, names: Sequence[str]) -> Array:
    """Return the numeric values of the columns `names`, of shape (rows, columns)."""
    return np.column_stack([table.parse_column(name).values for name in names])


def find_truth_inputs(table: Table, names: Sequence[str], targets: Sequence[str]) -> list[str]:
    """Return the inputs among `names` if they and `targets` are all bits, and any other column is free text."""
    if not all(_holds_bits(table, name) for name in targets):
        return []
    inputs = []
    for name in names:
        has_numbers = not np.isnan(table.parse_column(name).values).all()
        if _holds_bits(table, name):
            inputs.append(name)
        elif has_numbers or name in table.options.categorical or _find_dont_cares(table, name).any():
            return []
    return inputs


def is_consistent(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> bool:
    """Return whether the columns of bits `inputs` have no marks and determine `targets`."""
    X = _stack_values(table, inputs)
    y = _stack_values(table, targets)
    return not (np.isnan(X).any() or np.isnan(y).any() or find_contradiction(X, y))


def expand_truth_table(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> TruthTable | None:
    """Expand the columns of bits `inputs`. Return None if there are no marks, or they mean missing values."""
    X = _stack_values(table, inputs)
    y = _stack_values(table, targets)
    if len(inputs) > MAX_TRUTH_TABLE_INPUTS or not (np.isnan(X).any() or np.isnan(y).any()):
        return None
    has_output = ~np.isnan(y).any(axis=1)
    is_dont_care = np.isnan(X[has_output])
    expanded_row_count = (1 << is_dont_care.sum(axis=1)).sum()
    if expanded_row_count > _MAX_EXPANDED_ROWS:
        raise InputError(f"{table.path}: its don't-care marks may expand to at most {_MAX_EXPANDED_ROWS:,} rows")
    X, source_rows = expand_dont_cares(X[has_output], is_dont_care)
    y = y[has_output][source_rows]
    lines = table.lines[has_output][source_rows]
    conflicting_rows = find_contradiction(X, y) if len(X) else None
    if conflicting_rows:
        if not any(table.parse_column(name).is_text.any() for name in inputs):
            return None  # among contradictory rows, a dash is a missing value
        first_line, second_line = lines[list(conflicting_rows)]
        raise InputError(f"{table.path}: lines {first_line} and {second_line} have equal inputs but different targets")
    distinct_rows = np.sort(np.unique(X, axis=0, return_index=True)[1])
    table.print_notice(f"it is read as a truth table with don't-care marks, of {pluralize(len(distinct_rows), 'row')}")
    return TruthTable(X[distinct_rows], y[distinct_rows], lines[distinct_rows])
