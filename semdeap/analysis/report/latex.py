"""LaTeX output. Tables need no package, and one that exceeds a page is split into several `tabular` environments."""

import itertools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from semdeap.analysis.report.text_table import TableCell, TextTable
from semdeap.latex_escaping import escape_latex, transliterate_for_latex

# Dimensions for \footnotesize in a 10-point article, which has the narrowest page of the standard classes.
_PAGE_WIDTH = 345  # points
_CHARACTER_WIDTH = 4.3  # points
_COLUMN_PADDING = 6  # points
_MAX_PAGE_LINES = 46

_MAX_COLUMN_WIDTH = 24  # characters; longer text wraps
_MAX_UNWRAPPED_HEADING = 10  # characters; a longer heading wraps between words, and does not widen its column
_MAX_REPEATED_COLUMNS = 2  # leading text columns, which identify the rows in every part of a split table

type _Row = list[TableCell]


class _Column(NamedTuple):
    """The layout of one column.

    Attributes:
        position: The index of its cell in each row.
        width: Its width in characters.
        is_text: Whether it is left-aligned text and not right-aligned numbers.
    """

    position: int
    width: int
    is_text: bool

    @property
    def alignment(self) -> str:
        """Its specifier in a `tabular` environment."""
        return "l" if self.is_text else "r"


def _wrap_text(cell: TableCell, column: _Column) -> list[str]:
    """Return the text of `cell` as one or more lines that fit `column`."""
    return textwrap.wrap(cell.text, column.width) or [""]


def _format_cell(cell: TableCell, column: _Column) -> str:
    """Return `cell` as LaTeX. Wrapped text, or a value above its spread, is stacked in a nested `tabular`."""
    lines = []
    for text in _wrap_text(cell, column):
        line = escape_latex(text)
        if not column.is_text and line.startswith("-"):
            line = "$-$" + line.removeprefix("-")
        lines.append(rf"\textbf{{{line}}}" if cell.is_bold else line)
    if cell.has_dagger:
        lines[-1] += r"$^\dagger$"
    if cell.spread:
        lines.append(rf"{{\scriptsize ({escape_latex(cell.spread)})}}")
    if len(lines) == 1:
        return lines[0]
    # An empty group at the start of a line keeps a leading [ or * from being read as an argument.
    stacked_lines = r" \\ {}".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{column.alignment}@{{}}}}{{}}{stacked_lines}\end{{tabular}}"


def _compute_column_width(heading: str, cells: Sequence[TableCell]) -> int:
    """Return the width in characters of a column with `heading` above `cells`."""
    widths = [1, min(len(heading), _MAX_UNWRAPPED_HEADING), *map(len, heading.split())]
    for cell in cells:
        widths.append(len(cell.text) + int(cell.has_dagger) + int(cell.is_bold))
        widths.append(len(cell.spread))
    return min(max(widths), _MAX_COLUMN_WIDTH)


def _split_columns(columns: list[_Column]) -> Iterator[list[_Column]]:
    """Yield groups of `columns` that fit the page's width. Each group starts with the leading text columns."""
    leading_text_columns = list(itertools.takewhile(lambda column: column.is_text, columns[:-1]))
    repeated_columns = leading_text_columns[:_MAX_REPEATED_COLUMNS]
    group = list(repeated_columns)
    for next_column in columns[len(repeated_columns) :]:
        width = sum(_CHARACTER_WIDTH * column.width + _COLUMN_PADDING for column in (*group, next_column))
        if width > _PAGE_WIDTH:
            yield group
            group = list(repeated_columns)
        group.append(next_column)
    yield group


def _split_rows(rows: list[_Row], columns: list[_Column]) -> Iterator[list[_Row]]:
    """Yield groups of `rows` that fit the page's height."""
    group: list[_Row] = []
    group_line_count = 0
    for row in rows:
        line_count = max(
            len(_wrap_text(cell, column)) + bool(cell.spread) for cell, column in zip(row, columns, strict=True)
        )
        if group and group_line_count + line_count > _MAX_PAGE_LINES:
            yield group
            group = []
            group_line_count = 0
        group.append(row)
        group_line_count += line_count
    yield group


def _format_row(row: _Row, columns: list[_Column]) -> str:
    """Return the cells of `row` in `columns` as one line of a `tabular` environment."""
    return "{}" + " & ".join(_format_cell(row[column.position], column) for column in columns) + r" \\"


def _format_tabular(header: _Row, rows: list[_Row], columns: list[_Column]) -> str:
    """Return one `tabular` environment with `columns` of `header` and `rows`."""
    alignments = "".join(column.alignment for column in columns)
    lines = [
        rf"\noindent\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        _format_row(header, columns),
        r"\hline",
        *(_format_row(row, columns) for row in rows),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def format_latex_table(table: TextTable) -> str:
    r"""Return `table` as LaTeX source for `\input`."""
    # Transliteration can lengthen a text, so it precedes the layout.
    header, *rows = ([cell._replace(text=transliterate_for_latex(cell.text)) for cell in row] for row in table.rows)
    columns = [
        _Column(index, _compute_column_width(header[index].text, [row[index] for row in rows]), is_text)
        for index, is_text in enumerate(table.is_text_column)
    ]
    row_groups = list(_split_rows(rows, columns))
    parts = [
        _format_tabular(header, row_group, column_group)
        for column_group in _split_columns(columns)
        for row_group in row_groups
    ]
    return "{\\footnotesize\\setlength{\\tabcolsep}{3pt}%\n" + "\n\\par\\medskip\n".join(parts) + "\\par}\n"


def format_latex_document(title: str, paragraphs: Sequence[str], captions: Mapping[str, str]) -> str:
    """Return the source of an article.

    Args:
        title: Its heading, as plain text.
        paragraphs: The plain text that follows the heading.
        captions: The caption of each table (.tex) and figure (.pdf) to include, by file name.
    """
    parts = [
        r"\documentclass{article}",
        r"\usepackage{graphicx}",
        r"\begin{document}",
        r"\raggedright",
        rf"\section*{{{escape_latex(title)}}}",
        *map(escape_latex, paragraphs),
    ]
    for file_name, caption in captions.items():
        if file_name.endswith(".pdf"):
            command = r"\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]"
        else:
            command = r"\input"
        parts.append(rf"\bigskip\filbreak {escape_latex(caption)}\par\nopagebreak\smallskip {command}{{{file_name}}}")
    parts.append("\\end{document}\n")
    return "\n\n".join(parts)
