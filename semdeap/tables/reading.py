"""Reading a user's file as a `Table`, and reporting each row that is not data."""

import functools
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.tables import annotation_rows, summary_rows
from semdeap.tables.cell_syntax import is_number
from semdeap.tables.decoding import decode_text, read_content
from semdeap.tables.delimited import read_delimited
from semdeap.tables.grid import Grid, normalize_name
from semdeap.tables.options import TableOptions
from semdeap.tables.row_numbers import has_row_number_name
from semdeap.tables.table import Table, format_lines
lazy from semdeap.tables.workbook import read_workbook  # openpyxl takes a while to import

_ZIP_SIGNATURE = b"PK\x03\x04"


class AlignedTable(NamedTuple):
    """A table with the line numbers that are needed to print one result beside each row of its file.

    Attributes:
        table: The data rows.
        empty_lines: The empty rows, which `table` lacks.
        all_lines: Every row below the header in ascending order, whether or not it is data.
    """

    table: Table
    empty_lines: Array
    all_lines: Array


def _read_grid(path: Path, expected_names: Collection[str], options: TableOptions) -> Grid:
    """Read the text file or workbook at `path`, whose header should have `expected_names`."""
    try:
        content = read_content(path)
        if content.startswith(_ZIP_SIGNATURE):
            grid = read_workbook(content, expected_names, options)
        else:
            grid = read_delimited(decode_text(content), expected_names, options)
        if not options.header_row and all(is_number(name) for name in grid.names if name):
            hint = options.format_hint("header_row", "takes numbers as names")
            raise InputError(f"the first row holds numbers; the table needs a header with the columns' names{hint}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grid


def _create_table(path: Path, grid: Grid, options: TableOptions) -> tuple[Table, list[str]]:
    """Return the non-empty columns of `grid`, and their header. Unnamed ones stay, since they may label a total."""
    indices = [index for index, name in enumerate(grid.names) if name or (grid.cells[:, index] != "").any()]
    # The key of an unnamed column starts with NUL, so that it cannot equal a name.
    columns = {grid.names[index] or f"\0{index}": grid.cells[:, index] for index in indices}
    # A name without an exact match selects the columns that differ from it only in case or spacing.
    exactly_matched_keys = set(map(normalize_name, columns.keys() & options.categorical))
    inexact_keys = set(map(normalize_name, options.categorical)) - exactly_matched_keys
    categorical = tuple(name for name in columns if name in options.categorical or normalize_name(name) in inexact_keys)
    table = Table(path, columns, grid.lines, grid.separator, replace(options, categorical=categorical))
    return table, [grid.names[index] for index in indices]


def _check_has_rows(table: Table) -> None:
    """Raise an `InputError` if `table` has no rows."""
    if not len(table):
        raise InputError(f"{table.path}: it has no rows below its header")


def _read_rows(
    path: Path, expected_names: Collection[str], options: TableOptions, *, detect_summaries: bool
) -> tuple[Table, Grid]:
    """Return the data rows and the named columns of the file at `path`, and the grid that they come from.

    Without `detect_summaries`, a summary row is recognized only by a label in a column of numbers or dates.
    """
    grid = _read_grid(path, expected_names, options)
    table, header = _create_table(path, grid, options)
    if grid.preamble_lines:
        hint = options.format_hint("header_row", "names another header") if not options.header_row else ""
        table.print_notice(f"{format_lines(grid.preamble_lines)} skipped, above the header{hint}")
    if grid.comment_lines:
        table.print_notice(f"{format_lines(grid.comment_lines)} not data, but a comment")
    detectors: list[tuple[Callable[[Table], Array], str]] = [
        (annotation_rows.find_comments, "a comment"),
        (annotation_rows.find_horizontal_rules, "a horizontal line"),
        (functools.partial(annotation_rows.find_repeated_headers, header=header), "a repeated header"),
        (annotation_rows.find_unit_row, "the columns' units"),
    ]
    unnamed_columns = [name for name in table.columns if name not in header]
    if not options.keep_rows:
        hint = options.format_hint("keep_rows", "keeps such rows")
        detectors.append((annotation_rows.find_notes, f"a note{hint}"))
        if detect_summaries:
            excluded_names = [*unnamed_columns, *filter(has_row_number_name, table.columns)]
            find_summaries = functools.partial(summary_rows.find_summaries, excluded_names=excluded_names)
            detectors.append((find_summaries, f"a total or another summary of other rows{hint}"))
        else:
            detectors.append((summary_rows.find_misplaced_labels, "a label in a column of numbers or dates"))
    _check_has_rows(table)
    for find_rows, description in detectors:
        is_dropped = find_rows(table)
        if is_dropped.any():
            table.print_notice(f"{format_lines(table.lines[is_dropped])} not data, but {description}")
            table = table.select_rows(~is_dropped)
            _check_has_rows(table)
    if any((table.columns[name] != "").any() for name in unnamed_columns):
        table.print_notice("a column without a name is left out")
    return replace(table, columns={name: table.columns[name] for name in header if name}), grid


def read_table(path: Path, expected_names: Collection[str] = (), options: TableOptions | None = None) -> Table:
    """Read the training or test rows at `path`, without its annotations and summaries.

    Args:
        path: A delimited text file, which may be compressed, or an .xlsx workbook.
        expected_names: Columns that the table should have, which help to identify its header and its sheet.
        options: The settings that override the reader's inference.
    """
    return _read_rows(path, expected_names, options or TableOptions(), detect_summaries=True)[0]


def read_aligned_table(path: Path, expected_names: Collection[str], options: TableOptions) -> AlignedTable:
    """Read the rows at `path` for prediction. No row is tested for being a summary of others."""
    table, grid = _read_rows(path, expected_names, options, detect_summaries=False)
    all_lines = np.sort(np.concatenate([grid.lines, grid.empty_lines, np.array(grid.comment_lines, int)]))
    return AlignedTable(table, grid.empty_lines, all_lines)
