"""Splitting delimited text into a `Grid`."""

import csv
import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from semdeap.errors import InputError
from semdeap.tables.cell_syntax import has_comment_marker, is_rule
from semdeap.tables.grid import (
    MAX_COLUMNS,
    MAX_EMPTY_LINES,
    MAX_LINES,
    Grid,
    check_names,
    check_size,
    check_width,
    format_name,
)
from semdeap.tables.layout_detection import SAMPLE_ROW_COUNT, Candidate, Header, find_header, remove_comment_marker
from semdeap.tables.options import TableOptions

# The first wins a tie. With decimal commas, a comma splits the rows as regularly as their true separator does.
_SEPARATORS = (";", "\t", "|", ",", " ")
_MAX_SAMPLE_LINES = 20_000
_MAX_SAMPLE_CHARACTERS = 1_000_000  # after the first few rows, so that a very wide table is not split five times
_MIN_SAMPLE_ROW_COUNT = 10
_MAX_HEADER_COMMENTS = 50  # at each end of the comments above the data, one of which may be the header


def _create_reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """Return a CSV reader of `lines`. A space as `separator` stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _is_comment(line: str) -> bool:
    """Return whether `line` starts with a comment marker, under any separator."""
    return has_comment_marker(re.split(r"[,;|\s]", line.lstrip(" "), maxsplit=1)[0])


def _sample_lines(lines: list[str]) -> tuple[list[str], int]:
    """Return a prefix of `lines` to infer the layout from, and its number of leading comments and blank lines."""
    sample: list[str] = []
    leading_count = 0
    row_count = 0
    character_count = 0
    for line in lines[:_MAX_SAMPLE_LINES]:
        # A quick bound before any line is split. It allows for a second separator in each cell.
        check_width(max(map(line.count, _SEPARATORS[:-1])) // 2)
        check_width(len(line.split(maxsplit=2 * MAX_COLUMNS + 2)) // 2)
        sample.append(line)
        if not row_count and (line.isspace() or _is_comment(line)):
            leading_count += 1
        elif not line.isspace():
            row_count += 1
            character_count += len(line)
        is_long = character_count > _MAX_SAMPLE_CHARACTERS and row_count >= _MIN_SAMPLE_ROW_COUNT
        if row_count == SAMPLE_ROW_COUNT or is_long:
            break
    if not row_count:  # every row starts with #, so they are data
        header_index = next((index for index, line in enumerate(sample) if not line.isspace()), 0)
        return sample[: header_index + SAMPLE_ROW_COUNT], header_index + 1
    return sample, leading_count


def _split_comment(line_number: int, line: str, separator: str) -> list[Candidate]:
    """Return the header candidates of the comment `line`: its cells without the comment marker, and with it."""
    cells = [cell.strip() for cell in next(_create_reader([line], separator), [])]
    if not any(cells):
        return []
    bare_cells = cells[1:] if separator == " " and not cells[0].strip("#/") else remove_comment_marker(cells)
    return [Candidate(line_number, form, is_comment=True) for form in (bare_cells, cells) if any(form)]


def _list_candidates(sample: list[str], leading_count: int, separator: str) -> list[Candidate]:
    """Split `sample` into rows. Its first `leading_count` lines, whose quotes may be unpaired, are split singly."""
    candidates = []
    for index, line in enumerate(sample[:leading_count]):
        if min(index, leading_count - index) <= _MAX_HEADER_COMMENTS:
            candidates += _split_comment(index + 1, line, separator)
    reader = _create_reader(sample[leading_count:], separator)
    line_number = leading_count + 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        if any(cells):
            candidates.append(Candidate(line_number, cells))
        line_number = leading_count + reader.line_num + 1
    return candidates


def _detect_layout(lines: list[str], expected_names: Collection[str], options: TableOptions) -> tuple[str, Header]:
    """Return the separator and the header of `lines`. Under `options.header_row`, they start with the header."""
    sample, leading_count = _sample_lines(lines)
    if options.header_row:
        leading_count = min(leading_count, 1)
    layouts = []
    error_message = f"line {options.header_row}, the header, is empty" if options.header_row else "it is empty"
    for separator in [options.separator] if options.separator else _SEPARATORS:
        try:
            candidates = _list_candidates(sample, leading_count, separator)
        except csv.Error as error:  # under the wrong separator, a wide row is one field over the length limit
            error_message = str(error)
            continue
        if candidates and (not options.header_row or candidates[0].line == 1):
            header = find_header(
                candidates, expected_names, is_first=bool(options.header_row), is_aligned=separator == " "
            )
            layouts.append((separator, header))
    if not layouts:
        raise InputError(error_message)
    return max(layouts, key=lambda layout: layout[1].score)


def _has_stray_quote(record: list[str], lines: list[str], separator: str) -> bool:
    """Return whether `record` spans several `lines` only because of an unpaired quote or of ditto marks."""
    unpadded_lines = lines if separator == " " else [re.sub(r'" +', '"', line) for line in lines]
    try:
        list(_create_reader(unpadded_lines, separator, strict=True))
    except csv.Error:
        return True
    starts_at_cell_end = any(cell.startswith((separator, "\n")) and "\n" in cell for cell in record)
    return starts_at_cell_end and all(line.count(separator) == len(record) - 1 for line in lines)


def _read_body(text_lines: list[str], first_line: int, names: list[str], separator: str, options: TableOptions) -> Grid:
    """Split `text_lines`, whose first has the number `first_line`, into rows below the header `names`."""
    width = len(names)
    flat_cells: list[str] = []
    lines: list[int] = []
    empty_lines = []
    comment_lines = []
    padding_count = 0
    reader = _create_reader(text_lines, separator)
    next_line = first_line
    for record in reader:
        line = next_line
        next_line = first_line + reader.line_num
        is_multiline = next_line > line + 1
        if is_multiline and _has_stray_quote(record, text_lines[line - first_line : reader.line_num], separator):
            raise InputError(f"line {line} opens a quotation that its cell does not close")
        if not record or (not record[0].strip() and not "".join(record).strip()):
            empty_lines.append(line)
            if len(empty_lines) > MAX_EMPTY_LINES + len(lines):
                raise InputError(f"a table may have at most {MAX_EMPTY_LINES:,} more empty lines than rows")
            continue
        if len(record) != width:
            is_too_long = bool("".join(record[width:]).strip())
            is_too_short = len(record) < width and separator == " "
            if (is_too_long or is_too_short) and (has_comment_marker(record[0]) or all(map(is_rule, record))):
                comment_lines.append(line)
                continue
            if is_too_long:
                hints = options.format_hint("separator", "names the separator")
                hints += options.format_hint("header_row", "names the header's line")
                raise InputError(f"line {line} has {len(record)} cells, and the header {width}{hints}")
            if is_too_short:
                raise InputError(f"line {line} has too few cells; with spaces between them, write NA for a missing one")
            padding_count += max(0, width - len(record))
            check_size(len(flat_cells), padding_count)
            record = record[:width] + [""] * (width - len(record))
        flat_cells += record
        lines.append(line)
    cells = np.fromiter(map(str.strip, flat_cells), object, len(flat_cells)).reshape(-1, width)
    return Grid(names, cells, np.array(lines, int), np.array(empty_lines, int), comment_lines, [], separator)


def read_delimited(text: str, expected_names: Collection[str], options: TableOptions) -> Grid:
    """Split `text` into its header and cells. `expected_names` are columns that it should have."""
    text = text.rstrip("\n ")
    if text.count("\n") >= MAX_LINES:
        raise InputError(f"a table may have at most {MAX_LINES:,} lines")
    lines = re.findall(r".*\n|.+", text)  # `splitlines` also splits at form feeds and other characters
    skipped_count = (options.header_row or 1) - 1
    separator, header = _detect_layout(lines[skipped_count:], expected_names, options)
    names = list(map(format_name, header.row.cells))
    check_names(names)
    max_cell_count = len(lines) * len(names) if separator == " " else len(lines) + text.count(separator)
    check_size(max_cell_count)
    header_index = skipped_count + header.row.line - 1
    header_end = header_index + 1 if header.row.is_comment else None  # a quoted name may span lines, unlike a comment
    try:
        reader = _create_reader(lines[header_index:header_end], separator)
        next(reader)
        body_index = header_index + reader.line_num
        grid = _read_body(lines[body_index:], body_index + 1, names, separator, options)
    except csv.Error as error:
        raise InputError(str(error)) from None
    preamble = enumerate(lines[:header_index], 1)
    preamble_lines = [number for number, line in preamble if line.replace(separator, "").strip()]
    return grid._replace(preamble_lines=preamble_lines, separator=separator if len(names) > 1 else "")
