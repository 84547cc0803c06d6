"""A table whose columns can be read as numbers, dates or text, with errors that name the cell."""

import contextlib
import functools
import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from semdeap.errors import InputError, print_notice, quote_token, resolve_name
from semdeap.jit.arrays import Array
from semdeap.programs.categories import format_categories
from semdeap.programs.dates import DateError, ParsedDates, parse_dates, resembles_date
from semdeap.tables.cell_syntax import UNCOMPUTED_FORMULA, is_missing, parse_amount
from semdeap.tables.grid import normalize_name
from semdeap.tables.number_parsing import NumberFormat, ParsedNumbers, list_decimal_marks, parse_numbers
from semdeap.tables.options import TableOptions

_SAMPLE_SIZE = 1000  # cells of a column that are tested for their decimal mark, or for being dates
_MAX_LISTED_ITEMS = 5  # lines or columns in a notice


def format_lines(lines: Iterable[int]) -> str:
    """Return the subject and verb of a notice about `lines`, such as "lines 3, 7 are"."""
    numbers = [str(line) for line in itertools.islice(lines, _MAX_LISTED_ITEMS + 1)]
    if len(numbers) == 1:
        return f"line {numbers[0]} is"
    return f"lines {', '.join(numbers[:_MAX_LISTED_ITEMS])}{', …' if numbers[_MAX_LISTED_ITEMS:] else ''} are"


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a user's file.

    Attributes:
        path: The file, for messages.
        columns: Each column's cells, as in `Grid.cells`, by name.
        lines: The line number of each row.
        separator: As in `Grid`.
        options: The reader's options, whose `categorical` names are spelled as in `columns`.
    """

    path: Path
    columns: dict[str, Array]
    lines: Array
    separator: str | None
    options: TableOptions
    _parsed: dict[str, ParsedNumbers] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def select_rows(self, mask: Array) -> Table:
        """Return the rows where `mask` is true."""
        if mask.all():
            return self
        columns = {name: cells[mask] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[mask], _parsed={})

    def find_column(self, name: str) -> str:
        """Return the table's spelling of the column `name`."""
        if name in self.columns:
            return name
        matches = [column for column in self.columns if normalize_name(column) == normalize_name(name)]
        if len(matches) > 1:
            raise InputError(f"{self.path}: '{name}' could be any of the columns {', '.join(matches)}")
        try:
            return matches[0] if matches else resolve_name(name, self.columns, "column")
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None

    def print_notice(self, message: str) -> None:
        """Print `message` about this table to stderr."""
        print_notice(f"{self.path}: {message}")

    @contextlib.contextmanager
    def report_warnings(self) -> Iterator[None]:
        """Print each distinct warning of the `with` block as a notice about this table."""
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            yield
        for message in dict.fromkeys(str(warning.message) for warning in caught_warnings):
            self.print_notice(message)

    def describe_cell(self, name: str, row_index: int) -> str:
        """Return the line, the column `name` and the content of a cell, for a message."""
        return f"line {self.lines[row_index]}, column '{name}': {quote_token(self.columns[name][row_index])}"

    def raise_cell_error(self, name: str, row_index: int, reason: str) -> NoReturn:
        """Raise an `InputError` that names a cell of the column `name`, followed by `reason`."""
        raise InputError(f"{self.path}: {self.describe_cell(name, row_index)} {reason}")

    def check_cells(self, name: str, is_invalid: Array, reason: str) -> None:
        """Raise an `InputError` for the first cell of the column `name` where `is_invalid` is true, if there is one."""
        if is_invalid.any():
            self.raise_cell_error(name, int(is_invalid.argmax()), reason)

    def check_computed(self, name: str) -> None:
        """Raise an `InputError` if the column `name` has a workbook's formula without a value."""
        if self.separator is not None:  # a text file has no formulas
            return
        is_uncomputed = self.columns[name] == UNCOMPUTED_FORMULA
        if is_uncomputed.any():
            raise InputError(
                f"{self.path}: line {self.lines[is_uncomputed.argmax()]}, column '{name}' holds a formula without "
                "a cached value; open the workbook in a spreadsheet program and save it, which computes its formulas"
            )

    @functools.cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks of the unambiguous text cells in the numeric columns."""
        marks: set[str] = set()
        for name, cells in self.columns.items():
            texts = [cell for cell in cells[:_SAMPLE_SIZE] if isinstance(cell, str) and not is_missing(cell)]
            amounts = list(filter(None, map(parse_amount, texts)))
            if 2 * len(amounts) > len(texts) and name not in self.options.categorical:
                marks.update(list_decimal_marks(amounts))
        return marks

    def parse_column(self, name: str) -> ParsedNumbers:
        """Return the column `name` as numbers, without raising an error for an invalid cell. It is cached."""
        if name not in self._parsed:
            number_format = NumberFormat(self.options.decimal, self.separator, lambda: self._decimal_marks)
            self._parsed[name] = parse_numbers(self.columns[name], number_format)
        return self._parsed[name]

    def holds_text(self, name: str) -> bool:
        """Return whether the column `name` is declared categorical, or more of its cells are text than numbers."""
        if name in self.options.categorical:
            return True
        parsed = self.parse_column(name)
        number_count = np.count_nonzero(~np.isnan(parsed.values))
        if number_count:
            return bool(parsed.is_text.sum() > number_count)
        return bool(parsed.is_text.any()) or len(set(self.columns[name]) - {""}) > 1

    def holds_numbers(self, name: str) -> bool:
        """Return whether the column `name` has numbers, and no more text than numbers."""
        return not self.holds_text(name) and not np.isnan(self.parse_column(name).values).all()

    def holds_numbers_or_dates(self, name: str) -> bool:
        """Return whether the column `name` has mostly numbers or dates, and is not declared categorical."""
        if name in self.options.categorical:
            return False
        if self.holds_numbers(name):
            return True
        cells = [cell for cell in self.columns[name][:_SAMPLE_SIZE] if not is_missing(cell)]
        return 2 * sum(map(resembles_date, cells)) > len(cells)

    def get_numbers(self, name: str) -> Array:
        """Return the column `name` with NaN for each missing value. Text or an ambiguous number is an error."""
        self.check_computed(name)
        parsed = self.parse_column(name)
        hints = {
            "categorical": self.options.format_hint("categorical", "reads the column as categories"),
            "decimal": self.options.format_hint("decimal", "names the decimal mark"),
        }
        self.check_cells(name, parsed.is_text, f"is not a finite number{hints['categorical']}")
        if parsed.invalid_cell:
            row_index, reason, option = parsed.invalid_cell
            self.raise_cell_error(name, row_index, reason + hints[option])
        return parsed.values

    def get_dates(self, name: str, known_format: str | None = None, *, required: bool = False) -> ParsedDates | None:
        """Return the column `name` as dates. See `parse_dates` for the arguments and the result."""
        self.check_computed(name)
        parsed = self.parse_column(name)
        cells = np.where(parsed.is_text | ~np.isnan(parsed.values), self.columns[name], "")
        try:
            dates = parse_dates(cells, known_format, required=required)
        except DateError as error:
            hint = self.options.format_hint("ignore", "leaves it out")
            self.raise_cell_error(name, error.row_index, error.reason + hint)
        if dates and dates.date_format:
            row_index = next(index for index, cell in enumerate(cells) if isinstance(cell, str) and cell)
            date = str(pd.Timestamp(dates.values[row_index])).removesuffix(" 00:00:00")
            self.print_notice(f"{self.describe_cell(name, row_index)} is read as the date {date}")
        return dates

    def get_texts(self, name: str) -> Array:
        """Return the column `name` as text, with "" for each empty cell."""
        self.check_computed(name)
        cells = self.columns[name]
        if self.separator is not None:
            return cells
        # Booleans become text first, since factorization would merge True with 1.
        cells = np.array([str(cell) if isinstance(cell, bool) else cell for cell in cells], object)
        texts = np.where(cells == "", "", format_categories(cells))
        return np.array([text.removesuffix(" 00:00:00") for text in texts], object)

    def report_conversions(self, names: Collection[str]) -> None:
        """Show how a cell was read in each of the numeric columns `names` that are not plain numbers."""
        example_indices = {name: self.parse_column(name).example_index for name in names}
        examples = {name: index for name, index in example_indices.items() if index is not None}
        for name, row_index in itertools.islice(examples.items(), _MAX_LISTED_ITEMS):
            value = self.parse_column(name).values[row_index]
            self.print_notice(f"{self.describe_cell(name, row_index)} is read as {value:.15g}")
        other_names = list(examples)[_MAX_LISTED_ITEMS:]
        if other_names:
            self.print_notice(f"numbers are converted likewise in the columns {', '.join(other_names)[:300]}")
