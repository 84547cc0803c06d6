"""Parsing a column of numbers, whose decimal mark and unit must be the same in all cells."""

import collections
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from semdeap.jit.arrays import Array
from semdeap.tables.cell_syntax import CURRENCY, TRUTH_VALUES, Amount, is_missing, parse_amount, parse_duration

DURATION_UNIT = "duration"
TRUTH_UNIT = "truth value"  # of a column with words such as yes and no

_AMBIGUOUS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_POINT_CURRENCIES = ("$", "us$", "£")
_SCALING_UNITS = ("%", "‰", "k", "m", "M", "g", DURATION_UNIT)  # beside these, a bare number has no evident scale
_MAX_MAGNITUDE_RATIO = 10  # between the cells with and without a unit
_MARK_NAMES = {".": "point", ",": "comma"}


class NumberFormat(NamedTuple):
    """What is known about the numbers of a table, apart from the column that is parsed.

    Attributes:
        decimal: The decimal mark that the user stated.
        separator: As in `Grid`.
        get_table_marks: Returns the decimal marks of the unambiguous numbers in all columns.
    """

    decimal: str | None
    separator: str | None
    get_table_marks: Callable[[], set[str]]


class InvalidCell(NamedTuple):
    """The first cell that prevents a column from being read as numbers.

    Attributes:
        row_index: The cell's index in the column.
        reason: The end of a sentence whose subject is the cell.
        option: The field of `TableOptions` that resolves the error.
    """

    row_index: int
    reason: str
    option: str


class ParsedNumbers(NamedTuple):
    """A column as numbers.

    Attributes:
        values: NaN where a cell is missing or is text. They are provisional if there is an `invalid_cell`.
        is_text: A mask of the cells that are neither numbers nor missing.
        invalid_cell: The first number with an ambiguous or inconsistent decimal mark or unit, if there is one.
        unit: The unit of the cells that have one.
        example_index: A cell whose value differs from what `float` would give, to show in a notice.
    """

    values: Array
    is_text: Array
    invalid_cell: InvalidCell | None = None
    unit: str = ""
    example_index: int | None = None


def list_decimal_marks(amounts: Iterable[Amount]) -> list[str]:
    """Return the decimal mark of each of `amounts` that allows only one, as `1.5` does and `1,234` does not."""
    return [next(iter(amount.values)) for amount in amounts if len(amount.values) == 1]


def _is_ambiguous(amount: Amount) -> bool:
    """Return whether the value of `amount` depends on the decimal mark."""
    return len(set(amount.values.values())) > 1


def _suggests_thousands_separator(texts: list[str]) -> bool:
    """Return whether `texts` has both `950` and `1.200`, which neither fixed nor shortest formatting writes."""
    has_bare_integer = any(text.lstrip("+-").isdecimal() for text in texts)
    return has_bare_integer and any("." in text and text.endswith("0") for text in texts)


def _infer_decimal_mark(texts: list[str], amounts: list[Amount], number_format: NumberFormat) -> str | None:
    """Return the decimal mark of a column that has `amounts`, spelled as `texts`, or None if it is ambiguous."""
    if number_format.decimal:
        return number_format.decimal
    mark_counts = collections.Counter(list_decimal_marks(amounts))
    if mark_counts:
        return mark_counts.most_common(1)[0][0]
    ambiguous_texts = [text for text, amount in zip(texts, amounts, strict=True) if _is_ambiguous(amount)]
    if not ambiguous_texts:
        return "."
    has_comma = any("," in text for text in ambiguous_texts)
    has_point = any("." in text for text in ambiguous_texts)
    separator = number_format.separator
    table_marks = number_format.get_table_marks()
    if has_comma and has_point:
        return None
    if table_marks == {","}:
        # In a sheet or a comma-separated file, 1.125 may have a decimal point even if other columns have commas.
        return None if has_point and separator in (None, ",") else ","
    if table_marks == {"."}:
        return "."
    if not table_marks and all(amount.unit in _DECIMAL_POINT_CURRENCIES for amount in amounts):
        return "."
    if has_comma:
        return "," if separator == ";" and not table_marks else None
    if separator == ",":
        return "."
    return None if table_marks or separator == ";" or _suggests_thousands_separator(texts) else "."


def _convert_plain_cells(cells: Array, number_format: NumberFormat) -> Array | None:
    """Return `cells` as floats if `float` reads each of them, and does so correctly. This is the fast path."""
    try:
        values = cells.astype(float)
    except ValueError, TypeError, OverflowError:
        return None
    texts = cells.tolist() if number_format.separator is not None else [cell for cell in cells if isinstance(cell, str)]
    joined = "".join(texts)
    if "_" in joined:  # float("1_2") is 12
        return None
    if "." not in joined or number_format.decimal == ".":
        return values
    has_decimal_point = any("." in text and not _AMBIGUOUS_POINT.fullmatch(text) for text in texts)
    return values if has_decimal_point and number_format.decimal is None else None


def _find_unit_mismatch(units: Array, values: Array) -> tuple[str, Array]:
    """Return the most frequent of `units`, and where a number has another unit or lacks one that it needs."""
    has_unit = units != ""
    if not has_unit.any():
        return "", has_unit
    unit = collections.Counter(units[has_unit]).most_common(1)[0][0]
    is_mismatch = has_unit & (units != unit)
    is_bare = ~has_unit & (np.abs(values) > 0)
    if is_bare.any() and not re.fullmatch(CURRENCY, unit):
        ratio = np.median(np.abs(values[has_unit])) / np.median(np.abs(values[is_bare]))
        if unit in _SCALING_UNITS or not 1 / _MAX_MAGNITUDE_RATIO < ratio < _MAX_MAGNITUDE_RATIO:
            is_mismatch |= is_bare if is_bare.sum() <= has_unit.sum() else has_unit
    return unit, is_mismatch


def _parse_truth_values(cells: Array) -> Array | None:
    """Return `cells` as 0, 1 and NaN if they are truth words, perhaps beside 0, 1 and missing values."""
    words = TRUTH_VALUES | {"0": 0.0, "1": 1.0}
    values = []
    for cell in cells:
        text = str(cell).lower()
        if text not in words and (text == "none" or not is_missing(cell)):  # "none" is a third category
            return None
        values.append(words.get(text, np.nan))
    return np.array(values)


def _parse_distinct_cells(cells: Array, codes: Array, number_format: NumberFormat) -> ParsedNumbers:
    """Parse the column `cells[codes]`, where `cells` are distinct and in order of first occurrence."""

    def find_first_row(mask: Array) -> int:
        """Return the index of the first row whose distinct cell `mask` selects."""
        return int(mask[codes].argmax())

    values = np.full(len(cells), np.nan)
    units = np.full(len(cells), "", object)
    amounts = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, int | float):
            values[index] = cell
        elif isinstance(cell, str) and (amount := parse_amount(cell)):
            amounts[index] = amount
        elif (seconds := parse_duration(cell)) is not None:
            values[index] = seconds
            units[index] = DURATION_UNIT
    mark = _infer_decimal_mark([cells[index] for index in amounts], list(amounts.values()), number_format)
    is_ambiguous = np.zeros(len(cells), bool)
    has_other_mark = np.zeros(len(cells), bool)
    is_converted = np.zeros(len(cells), bool)
    for index, amount in amounts.items():
        values[index] = amount.values.get(mark or ".", next(iter(amount.values.values())))
        units[index] = amount.unit
        is_ambiguous[index] = _is_ambiguous(amount)
        has_other_mark[index] = (mark or ".") not in amount.values
    values[np.isinf(values)] = np.nan
    is_text = np.isnan(values)
    is_text[is_text] = [not is_missing(cell) for cell in cells[is_text]]
    plain_values = pd.to_numeric(np.where([isinstance(cell, str) for cell in cells], cells, ""), errors="coerce")
    is_converted[list(amounts)] = ~np.isclose(values, plain_values, atol=0)[list(amounts)]
    is_converted |= units == DURATION_UNIT
    unit, is_mismatch = _find_unit_mismatch(units, values)
    invalid_cell = None
    if mark is None:
        row_index = find_first_row(is_ambiguous)
        name = _MARK_NAMES["," if "," in cells[codes[row_index]] else "."]
        reason = f"is ambiguous: the {name} may be a decimal mark or mark thousands"
        invalid_cell = InvalidCell(row_index, reason, "decimal")
    elif has_other_mark.any():
        reason = f"is not a number with a decimal {_MARK_NAMES[mark]}"
        invalid_cell = InvalidCell(find_first_row(has_other_mark), reason, "decimal")
    elif is_mismatch.any():
        reason = "is not in the unit of the column's other cells"
        invalid_cell = InvalidCell(find_first_row(is_mismatch), reason, "categorical")
    is_example = is_converted & is_ambiguous
    if not is_example.any():
        is_example = is_converted
    example_index = find_first_row(is_example) if is_example.any() else None
    return ParsedNumbers(values[codes], is_text[codes], invalid_cell, unit, example_index)


def parse_numbers(cells: Array, number_format: NumberFormat) -> ParsedNumbers:
    """Parse the column `cells`. Typed numbers keep their values, whatever the text cells look like."""
    values = _convert_plain_cells(cells, number_format)
    if values is not None:
        return ParsedNumbers(np.where(np.isinf(values), np.nan, values), np.isinf(values))
    codes, distinct_cells = pd.factorize(cells)
    values = _parse_truth_values(distinct_cells)
    if values is not None:
        is_word = np.array([isinstance(cell, str) and cell.lower() in TRUTH_VALUES for cell in distinct_cells], bool)
        is_text = np.zeros(len(cells), bool)
        if not is_word.any():
            return ParsedNumbers(values[codes], is_text)
        return ParsedNumbers(values[codes], is_text, unit=TRUTH_UNIT, example_index=int(is_word[codes].argmax()))
    is_present = np.array([not is_missing(cell) for cell in distinct_cells], bool)
    values = _convert_plain_cells(distinct_cells[is_present], number_format)
    if values is not None:
        all_values = np.full(len(distinct_cells), np.nan)
        all_values[is_present] = np.where(np.isinf(values), np.nan, values)
        return ParsedNumbers(all_values[codes], (np.isnan(all_values) & is_present)[codes])
    return _parse_distinct_cells(distinct_cells, codes, number_format)
