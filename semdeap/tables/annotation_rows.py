"""Finding the rows that annotate a table: comments, horizontal rules, units, repeated headers and notes.

The evidence is always that a row cannot be data, such as a word in a column of numbers.
"""

import re

import numpy as np
import pandas as pd

from semdeap.jit.arrays import Array
from semdeap.programs.dates import resembles_date
from semdeap.tables.cell_syntax import has_comment_marker, is_missing, is_number, is_rule, is_unit_label
from semdeap.tables.grid import format_name
from semdeap.tables.table import Table

_PROSE_COMMENT = re.compile(r"(#|//)([\s#/]|$)")  # unlike the name #2 or the colour #ff0000


def _get_row(table: Table, row_index: int) -> dict[str, object]:
    """Return the cells of the row `row_index` of `table`, by column name."""
    return {name: cells[row_index] for name, cells in table.columns.items()}


def _is_word(cell: object) -> bool:
    """Return whether `cell` is text other than a missing value, a number or a date."""
    return isinstance(cell, str) and not (is_missing(cell) or is_number(cell) or resembles_date(cell))


def _has_text_cell(table: Table, name: str) -> bool:
    """Return whether the column `name` has a cell that is neither a number nor missing."""
    return bool(table.parse_column(name).is_text.any())


def _count_filled(table: Table, row_indices: Array) -> Array:
    """Return the number of non-empty cells in each of the rows `row_indices` of `table`."""
    return np.sum([cells[row_indices] != "" for cells in table.columns.values()], axis=0)


def find_comments(table: Table) -> Array:
    """Return a mask of the rows of `table` that start with `#` or `//` and do not fit the columns."""
    first_name, *other_names = table.columns
    if not _has_text_cell(table, first_name):
        return np.zeros(len(table), bool)
    codes, first_cells = pd.factorize(table.columns[first_name])
    is_marked = np.array(list(map(has_comment_marker, first_cells)), bool)[codes]
    if not is_marked.any():
        return is_marked
    is_prose = np.array([bool(_PROSE_COMMENT.match(str(cell))) for cell in first_cells], bool)[codes]
    unmarked_rows = table if is_marked.all() else table.select_rows(~is_marked)
    numeric_names = [name for name in other_names if unmarked_rows.holds_numbers(name)]
    has_text = np.zeros(len(table), bool)
    has_number = np.zeros(len(table), bool)
    for name in numeric_names:
        has_text |= table.parse_column(name).is_text
        has_number |= ~np.isnan(table.parse_column(name).values)
    is_full = _count_filled(table, np.arange(len(table))) == len(table.columns)
    is_comment = (has_text & (is_prose | ~has_number)) | (is_prose & ~has_number & ~is_full)
    if unmarked_rows.holds_numbers_or_dates(first_name):  # a commented-out row, unless most names start with #
        is_commented_out = is_prose | (np.count_nonzero(is_marked & ~is_prose) <= len(unmarked_rows))
        is_kept = table.options.keep_rows & (has_number | is_full)
        is_comment |= is_commented_out & ~is_kept
    return is_comment & is_marked


def find_horizontal_rules(table: Table) -> Array:
    """Return a mask of the rows such as `---`. If `table` has no numeric column, only its first row can be one."""
    is_rule_row = np.ones(len(table), bool)
    filled_columns = [cells for cells in table.columns.values() if any(cell != "" for cell in cells)]
    for cells in filled_columns:
        row_indices = np.flatnonzero(is_rule_row)
        codes, distinct_cells = pd.factorize(cells[row_indices])
        is_rule_row[row_indices] = np.array(list(map(is_rule, distinct_cells)), bool)[codes]
    if is_rule_row.any() and not any(map(table.holds_numbers, table.columns)):
        is_rule_row[1:] = False
        is_rule_row[0] &= len(filled_columns) > 1
    return is_rule_row


def find_repeated_headers(table: Table, header: list[str]) -> Array:
    """Return a mask of the rows that equal `header`, provided that one of its names cannot be a value of its column."""
    is_header = np.zeros(len(table), bool)
    names = [name for name in table.columns if name in header and not is_number(name)]
    if not names or not all(_has_text_cell(table, name) for name in names if not is_missing(name)):
        return is_header
    for row_index in np.flatnonzero(table.columns[names[0]] == names[0]).tolist():
        is_header[row_index] = list(map(format_name, _get_row(table, row_index).values())) == header
    if is_header.all() or not is_header.any():
        return is_header
    data_rows = table.select_rows(~is_header)
    if len(table.columns) == 1:
        return is_header & data_rows.holds_numbers_or_dates(names[0])
    return is_header & any(not (data_rows.columns[name] == name).any() for name in names)


def find_unit_row(table: Table) -> Array:
    """Return a mask that selects the first row of `table` if it has mostly units, and no number, in numeric columns."""
    is_unit_row = np.zeros(len(table), bool)
    if len(table) > 1:
        row = _get_row(table, 0)
        cells = [cell for name, cell in row.items() if cell != name and table.holds_numbers_or_dates(name)]
        cells = [cell for cell in cells if not is_missing(cell) and cell != "1"]  # 1 is the unit of a ratio
        unit_count = sum(map(is_unit_label, cells))
        is_unit_row[0] = bool(cells) and all(map(_is_word, cells)) and 2 * unit_count >= len(cells)
    return is_unit_row


def find_notes(table: Table) -> Array:
    """Return a mask of the rows of `table` whose only non-empty cell is a word in a column of numbers or dates."""
    is_note = np.zeros(len(table), bool)
    if len(table.columns) == 1:
        return is_note
    for name, cells in table.columns.items():
        row_indices = np.flatnonzero(table.parse_column(name).is_text)
        if not len(row_indices):
            continue
        is_only_cell = np.zeros(len(table), bool)
        is_only_cell[row_indices] = _count_filled(table, row_indices) == 1
        is_only_cell[is_only_cell] = list(map(_is_word, cells[is_only_cell]))
        if (
            is_only_cell.any()
            and not is_only_cell.all()
            and table.select_rows(~is_only_cell).holds_numbers_or_dates(name)
        ):
            is_note |= is_only_cell
    return is_note
