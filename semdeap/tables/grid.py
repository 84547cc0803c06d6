"""The header and cells of a text file or a sheet, before any cell is interpreted."""

import collections
import unicodedata
from typing import NamedTuple

from semdeap.errors import InputError
from semdeap.jit.arrays import Array

MAX_BYTES = 1 << 30
MAX_COLUMNS = 10_000
MAX_LINES = 50_000_000
MAX_EMPTY_LINES = 2_000_000  # beyond one for each row of data
MAX_CELLS = 100_000_000
MAX_PADDING_CELLS = 10_000_000  # empty cells that the file does not store, so that a small file stays cheap to read


class Grid(NamedTuple):
    """A rectangular table.

    Attributes:
        names: The header, with "" for a column without a name.
        cells: Objects of shape (rows, columns), without empty rows. Text is stripped, and an empty cell is "".
            A workbook's numbers, Booleans, dates and durations keep their types.
        lines: The line number of each row of `cells`.
        empty_lines: The line numbers of the empty rows below the header.
        comment_lines: The line numbers of the comments below the header that do not fit the columns.
        preamble_lines: The line numbers of the non-empty rows above the header.
        separator: The delimiter of a text file, "" if it has one column, or None for a sheet.
    """

    names: list[str]
    cells: Array
    lines: Array
    empty_lines: Array
    comment_lines: list[int]
    preamble_lines: list[int]
    separator: str | None


def format_name(cell: object) -> str:
    """Return the column name that the header's `cell` gives, with single spaces."""
    return " ".join(str(cell).split())


def normalize_name(name: object) -> str:
    """Return a key that is equal for column names that differ only in spacing, letter case or Unicode form."""
    return unicodedata.normalize("NFC", format_name(name)).casefold()


def check_width(column_count: int) -> None:
    """Raise an `InputError` if `column_count` exceeds `MAX_COLUMNS`."""
    if column_count > MAX_COLUMNS:
        raise InputError(f"a table may have at most {MAX_COLUMNS:,} columns")


def check_names(names: list[str]) -> None:
    """Raise an `InputError` if the header `names` is too long or has a duplicate."""
    check_width(len(names))
    for name, count in collections.Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"two columns are named '{name}'")


def check_size(cell_count: int, padding_count: int = 0) -> None:
    """Raise an `InputError` if `cell_count` or `padding_count`, the cells that short rows lack, exceeds its limit."""
    if cell_count > MAX_CELLS:
        raise InputError(f"a table may have at most {MAX_CELLS:,} cells")
    if padding_count > MAX_PADDING_CELLS:
        raise InputError(f"the rows of a table may lack at most {MAX_PADDING_CELLS:,} cells in all")
