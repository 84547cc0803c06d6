"""Reading the sheets of an .xlsx workbook, whose cells keep their types."""

import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import openpyxl

# The public read-only interface pads each row to the sheet's width, and reports neither merged cells nor formulas.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.tables.cell_syntax import UNCOMPUTED_FORMULA, has_comment_marker
from semdeap.tables.grid import MAX_BYTES, Grid, check_names, check_size, format_name, normalize_name
from semdeap.tables.layout_detection import SAMPLE_ROW_COUNT, Candidate, find_header, remove_comment_marker
from semdeap.tables.options import TableOptions

_MAX_SHEET_ROWS = 1 << 20
_RECALCULATION_FLAG = re.compile(rb'fullCalcOnLoad="(1|true)"')


class _Sheet(NamedTuple):
    """The non-empty rows and columns of a sheet.

    Attributes:
        cells: As in `Grid`, but with the header and any rows above it.
        lines: The sheet's number of each row.
    """

    cells: Array
    lines: Array


class _FormulaAwareParser(WorkSheetParser):
    """A parser whose cells say whether they hold a formula."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        """Parse the XML `element` as openpyxl does, and add the key `is_formula`."""
        cell = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        if cell["is_formula"] and cell["value"] is None and cell["data_type"] != "str":  # "str" is a computed ""
            cell["value"] = UNCOMPUTED_FORMULA
        return cell


def _fill_merged_cells(sheet: _Sheet, columns: Array, ranges: list[Any]) -> None:
    """Copy the value of each of the merged `ranges` to its other cells in `sheet`. Text fills only the first column.

    `columns` has the worksheet's number of each column of `sheet`.
    """
    total_area = 0
    for cell_range in ranges:
        top, bottom = np.searchsorted(sheet.lines, [cell_range.min_row, cell_range.max_row + 1])
        left, right = np.searchsorted(columns, [cell_range.min_col, cell_range.max_col + 1])
        if top == bottom or left == right:
            continue
        if (sheet.lines[top], columns[left]) != (cell_range.min_row, cell_range.min_col):  # its first cell is empty
            continue
        total_area += (bottom - top) * (right - left)
        if total_area > sheet.cells.size:
            raise InputError("its merged ranges overlap")
        value = sheet.cells[top, left]
        fill_end = left + 1 if isinstance(value, str) else right
        sheet.cells[top:bottom, left:fill_end] = value


def _read_sheet(worksheet: Any, *, needs_recalculation: bool) -> _Sheet:
    """Read the read-only `worksheet`, at a cost that depends on its stored cells and not on its extent."""
    workbook = worksheet.parent
    row_numbers = []
    column_numbers = []
    values: list[Any] = []
    formula_indices = []
    with worksheet._get_source() as source:
        parser = _FormulaAwareParser(
            source, worksheet._shared_strings, True, workbook.epoch, workbook._date_formats, workbook._timedelta_formats
        )
        for _, row in parser.parse():
            for cell in row:
                value = cell["value"]
                value = unicodedata.normalize("NFC", value).strip() if isinstance(value, str) else value
                if value is None or value == "":
                    continue
                if cell["is_formula"]:
                    formula_indices.append(len(values))
                row_numbers.append(cell["row"])
                column_numbers.append(cell["column"])
                values.append(value)
            check_size(len(values))
    if max(row_numbers, default=0) > _MAX_SHEET_ROWS:
        raise InputError(f"a sheet may have at most {_MAX_SHEET_ROWS:,} rows")
    # Some libraries store 0 for every formula, and leave its computation to the spreadsheet program.
    if needs_recalculation and all(values[index] in (0, UNCOMPUTED_FORMULA) for index in formula_indices):
        for index in formula_indices:
            values[index] = UNCOMPUTED_FORMULA
    lines, row_indices = np.unique(np.array(row_numbers, int), return_inverse=True)
    columns, column_indices = np.unique(np.array(column_numbers, int), return_inverse=True)
    cell_count = len(lines) * len(columns)
    check_size(cell_count, padding_count=cell_count - len(values))
    sheet = _Sheet(np.full((len(lines), len(columns)), "", object), lines)
    sheet.cells[row_indices, column_indices] = np.fromiter(values, object, len(values))
    _fill_merged_cells(sheet, columns, parser.merged_cells.mergeCell if parser.merged_cells else [])
    return sheet


def _read_sheets(content: bytes) -> dict[str, _Sheet]:
    """Return the visible, non-empty sheets of the workbook `content` by name."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"a workbook may unpack to at most {MAX_BYTES:,} bytes")
        workbook_xml = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
        needs_recalculation = bool(_RECALCULATION_FLAG.search(workbook_xml))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                worksheet.title: _read_sheet(worksheet, needs_recalculation=needs_recalculation)
                for worksheet in workbook.worksheets
                if worksheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # a damaged archive can raise anything
        raise InputError(f"it is not an .xlsx workbook that can be read ({error})") from None
    return {name: sheet for name, sheet in sheets.items() if sheet.cells.size}


def _split_header(sheet: _Sheet, expected_names: Collection[str], header_row: int | None) -> Grid | None:
    """Return `sheet` as a grid, or None if its row `header_row` is empty."""
    start = int(np.searchsorted(sheet.lines, header_row or 0))
    if header_row and header_row not in sheet.lines:
        return None
    candidates = []
    is_leading = True
    for line, cells in zip(sheet.lines[start:], sheet.cells[start : start + SAMPLE_ROW_COUNT].tolist(), strict=False):
        is_leading = is_leading and has_comment_marker(cells[0])
        forms = [remove_comment_marker(cells), cells] if is_leading else [cells]
        candidates += [Candidate(int(line), form, is_leading) for form in forms]
    header = find_header(candidates, expected_names, is_first=bool(header_row)).row
    is_body = sheet.lines > header.line
    empty_lines = np.setdiff1d(np.arange(header.line + 1, sheet.lines[-1]), sheet.lines, assume_unique=True)
    preamble_lines = sheet.lines[sheet.lines < header.line].tolist()
    names = list(map(format_name, header.cells))
    return Grid(names, sheet.cells[is_body], sheet.lines[is_body], empty_lines, [], preamble_lines, None)


def read_workbook(content: bytes, expected_names: Collection[str], options: TableOptions) -> Grid:
    """Return the table of the only sheet of the workbook `content`, or of the only one with `expected_names`."""
    sheets = _read_sheets(content)
    if not sheets:
        raise InputError("it is empty")
    all_grids = {name: _split_header(sheet, expected_names, options.header_row) for name, sheet in sheets.items()}
    grids = {name: grid for name, grid in all_grids.items() if grid is not None}
    if not grids:
        raise InputError(f"line {options.header_row}, the header, is empty")
    if len(sheets) > 1:
        expected_keys = set(map(normalize_name, expected_names))
        grids = {
            name: grid
            for name, grid in grids.items()
            if len(grid.cells) and expected_keys <= set(map(normalize_name, grid.names))
        }
    if len(grids) != 1:
        subject = f"the sheets {', '.join(grids)} all have" if grids else f"none of the sheets {', '.join(sheets)} has"
        columns = ", ".join(expected_names) or "a header"
        raise InputError(f"{subject} a table with {columns}; save one sheet as a separate file")
    (grid,) = grids.values()
    check_names(grid.names)
    return grid
