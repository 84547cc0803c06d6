"""Formatting of a DataFrame as a table of text cells, and rendering of that table as HTML."""

import math
from html import escape
from typing import Any, NamedTuple

import pandas as pd

MIN_PRINTED_P = 1e-4  # smaller p-values are printed as "< 0.0001"


class TableCell(NamedTuple):
    """The formatted content of one cell.

    Attributes:
        text: The value.
        spread: A measure of dispersion, which is shown in parentheses, or "".
        is_bold: Whether the value is emphasized.
        has_dagger: Whether a dagger follows the value.
    """

    text: str
    spread: str = ""
    is_bold: bool = False
    has_dagger: bool = False

    @property
    def plain_text(self) -> str:
        """The value, dagger and spread, without markup."""
        dagger = "†" if self.has_dagger else ""
        spread = f" ({self.spread})" if self.spread else ""
        return f"{self.text}{dagger}{spread}"

    def to_html(self) -> str:
        """Return the escaped content of the cell's HTML element."""
        content = escape(self.plain_text)
        return f"<strong>{content}</strong>" if self.is_bold else content


def format_number(value: Any) -> str:
    """Return a float `value` with three significant digits, or as an integer from 1,000 to a million. NaN is ""."""
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.3g}"


def _is_p_value_column(name: str) -> bool:
    """Return whether `name` is "p", or a variant such as "p (Holm)" or "p without ineffective"."""
    return name == "p" or name.startswith(("p (", "p without"))


def _create_cell(value: Any, *, is_p_value: bool) -> TableCell:
    """Return `value` as a cell, formatting it unless it is one already."""
    if isinstance(value, TableCell):
        return value
    if is_p_value and isinstance(value, float) and value < MIN_PRINTED_P:
        return TableCell(f"< {MIN_PRINTED_P}")
    return TableCell(format_number(value))


class TextTable(NamedTuple):
    """A table whose values have been formatted.

    Attributes:
        rows: The cells of the header, and then those of each row.
        is_text_column: For each column, whether it is left-aligned text and not right-aligned numbers.
    """

    rows: list[list[TableCell]]
    is_text_column: list[bool]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> TextTable:
        """Format `frame` without its index. Values that are `TableCell` objects are kept, and count as numbers."""
        columns = []
        is_text_column = []
        for label, values in frame.items():
            name = str(label)
            is_p_value = _is_p_value_column(name)
            columns.append([TableCell(name), *(_create_cell(value, is_p_value=is_p_value) for value in values)])
            is_preformatted = not values.empty and isinstance(values.iloc[0], TableCell)
            is_text_column.append(not (is_preformatted or pd.api.types.is_numeric_dtype(values)))
        return cls([list(row) for row in zip(*columns, strict=True)], is_text_column)

    def _format_html_row(self, row: list[TableCell], tag: str) -> str:
        """Return `row` as a `tr` element whose cells are `tag` elements."""
        elements = []
        for cell, is_text in zip(row, self.is_text_column, strict=True):
            attributes = ' class="text"' if is_text else ""
            elements.append(f"<{tag}{attributes}>{cell.to_html()}</{tag}>")
        return f"<tr>{''.join(elements)}</tr>"

    def to_html(self) -> str:
        """Return the table as HTML, in a container that scrolls horizontally."""
        header, *body = self.rows
        rows = [self._format_html_row(header, "th"), *(self._format_html_row(row, "td") for row in body)]
        return f'<div class="scroll"><table>{"".join(rows)}</table></div>'
