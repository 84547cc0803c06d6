"""Finding the header among the first rows of a table, which may include titles, comments and export details."""

import collections
import statistics
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from semdeap.tables.cell_syntax import has_comment_marker, is_missing, is_number, is_rule, is_unit_label
from semdeap.tables.grid import normalize_name

SAMPLE_ROW_COUNT = 200  # non-empty rows, apart from leading comments, that determine the layout

type Row = Sequence[Any]


class Candidate(NamedTuple):
    """A non-empty row that could be the header.

    Attributes:
        line: Its line number.
        cells: Its stripped cells.
        is_comment: Whether it is one of the comments at the top, where `numpy.savetxt` writes the header.
    """

    line: int
    cells: Row
    is_comment: bool = False


class Header(NamedTuple):
    """The most likely header.

    Attributes:
        row: The header's row.
        score: A sort key that is greatest for the most likely of several separators.
    """

    row: Candidate
    score: tuple[int, ...]


class _BodyProfile(NamedTuple):
    """The typical structure of the data rows.

    Attributes:
        width: Their most frequent number of cells.
        filled_count: Their median number of non-empty cells.
        numeric_columns: The indices of the columns in which most values are numbers.
    """

    width: int
    filled_count: int
    numeric_columns: list[int]


def _count_filled(row: Row) -> int:
    """Return the number of non-empty cells in `row`."""
    return sum(cell != "" for cell in row)


def _profile_body(rows: list[Row]) -> _BodyProfile:
    """Profile the second half of `rows`, which has no preamble. Rows without a number are skipped if any has one."""
    rows = [row for row in rows if any(map(is_number, row))] or rows
    rows = rows[len(rows) // 2 :]
    width = collections.Counter(map(len, rows)).most_common(1)[0][0]
    number_surplus = collections.Counter[int]()  # numbers minus texts, by column index
    for row in rows:
        for index, cell in enumerate(row):
            if not is_missing(cell):
                number_surplus[index] += 1 if is_number(cell) else -1
    numeric_columns = [index for index, count in number_surplus.items() if count > 0]
    return _BodyProfile(width, statistics.median_high(map(_count_filled, rows)), numeric_columns)


def _select_numeric_cells(row: Row, body: _BodyProfile) -> list[Any]:
    """Return the cells of `row` in the numeric columns of `body`."""
    return [row[index] for index in body.numeric_columns if index < len(row)]


def _is_data(row: Row, body: _BodyProfile) -> bool:
    """Return whether `row` has numbers in most of the numeric columns, and about as many cells as the body's rows."""
    number_count = sum(map(is_number, _select_numeric_cells(row, body)))
    return 2 * number_count > len(body.numeric_columns) and 2 * _count_filled(row) > body.filled_count


def _count_names(row: Row, body: _BodyProfile) -> int:
    """Return how many numeric columns have text in `row`, which a data row would not."""
    return sum(not (is_missing(cell) or is_number(cell) or is_rule(cell)) for cell in _select_numeric_cells(row, body))


def remove_comment_marker(row: Row) -> Row:
    """Return the header that the comment `row` contains. In `#` and `# of cars`, the sign is part of the name."""
    first_cell = row[0]
    if not has_comment_marker(first_cell) or first_cell == "#" or first_cell.lower().startswith("# of "):
        return row
    return [first_cell.lstrip("#/ "), *row[1:]]


def find_header(
    candidates: list[Candidate], expected_names: Collection[str], *, is_first: bool = False, is_aligned: bool = False
) -> Header:
    """Return the most likely header among `candidates`, the first rows of a table.

    Args:
        candidates: A comment may occur twice, with and without its marker. The earlier form wins a tie.
        expected_names: Columns that the table should have. The first row with one of them starts the search.
        is_first: Whether the header is known to be on the first candidate's line.
        is_aligned: Whether spaces separate the cells. Every title then has several cells, so widths must be exact.
    """
    body = _profile_body([row.cells for row in candidates if not row.is_comment] or [candidates[-1].cells])
    expected_keys = set(map(normalize_name, expected_names))

    def fits_body(row: Candidate) -> bool:
        """Return whether `row` has about as many cells as the data rows."""
        if is_aligned:
            return len(row.cells) == body.width
        filled_count = _count_filled(row.cells)
        return 2 * filled_count > body.filled_count and filled_count <= body.width <= len(row.cells) + 1

    text_lines = (
        row.line for row in candidates if not row.is_comment and fits_body(row) and _count_names(row.cells, body)
    )
    first_text_line = next(text_lines, candidates[-1].line)

    def count_expected(row: Candidate) -> int:
        """Return how many of `expected_names` occur in `row` as column names."""
        if row.line > first_text_line and _is_data(row.cells, body) and not _count_names(row.cells, body):
            return 0  # a category that happens to equal an expected name
        return len(expected_keys.intersection(map(normalize_name, row.cells)))

    def rank_candidate(row: Candidate) -> tuple[int, ...]:
        """Return a sort key that is greatest for the most likely header."""
        name_count = _count_names(row.cells, body)
        rank = (count_expected(row) > 0, fits_body(row), name_count, not row.is_comment, count_expected(row))
        if not name_count:  # it is indistinguishable from a data row, so the earliest wins
            return (*rank, -row.line)
        # Above numbers, the header is the last full row of text, unless that gives the units.
        other_cells = [cell for cell in row.cells if normalize_name(cell) not in expected_keys]
        is_unit_row = all(is_missing(cell) or cell == "1" or is_unit_label(cell) for cell in other_cells)
        filled_count = min(_count_filled(row.cells), body.filled_count)
        return (*rank, filled_count, -row.line if is_unit_row else row.line)

    # The header lies between the first row with an expected name and the first data row.
    matching_indices = [index for index, row in enumerate(candidates) if count_expected(row)]
    full_width_indices = [index for index in matching_indices if fits_body(candidates[index])]
    start_index = (full_width_indices or matching_indices or [0])[0]
    window = []
    for row in candidates[start_index:]:
        window.append(row)
        if not row.is_comment and _is_data(row.cells, body) and not count_expected(row):
            break
    if is_first:
        window = [row for row in candidates if row.line == candidates[0].line]
    header = max(window, key=rank_candidate)
    header_keys = list(map(normalize_name, header.cells))
    # If the header is repeated, the rows between its copies are data.
    header = next(
        row
        for row in window
        if row.is_comment == header.is_comment and list(map(normalize_name, row.cells)) == header_keys
    )
    row_widths = [len(row.cells) for row in candidates if row.line > header.line]
    regular_row_count = row_widths.count(body.width)
    irregular_row_count = len(row_widths) - regular_row_count
    has_names = _count_names(header.cells, body) > 0 or not body.numeric_columns
    score = (count_expected(header) > 0, fits_body(header) * (1 + has_names), body.width > 1, regular_row_count)
    return Header(header, (*score, -irregular_row_count))
