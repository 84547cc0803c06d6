"""Encoding of categorical, date and duration columns as the numeric inputs of a formula."""

import inspect
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdeap.errors import InputError, quote_token
from semdeap.programs import cell_conversion
from semdeap.programs.categories import factorize_cells
from semdeap.programs.dates import DateError, ParsedDates, parse_dates

SECONDS = "seconds"


class Encoding(NamedTuple):
    """How one input is computed from a column. The field names are keys of the model file.

    Attributes:
        column: The name of the column.
        level: If set, the input is 1 where the column has this category, and 0 elsewhere.
        origin: If set, the input is the number of days since this date.
        date_format: The `strptime` format of the training dates, unless they were typed or ISO 8601.
        unit: `SECONDS` if the training column held durations.
    """

    column: str
    level: str | None = None
    origin: str | None = None
    date_format: str | None = None
    unit: str | None = None

    @classmethod
    def from_dates(cls, column: str, dates: ParsedDates) -> Encoding:
        """Create the encoding that counts days from the earliest of `dates`."""
        origin = np.nanmin(dates.values).astype("datetime64[D]")
        return cls(column, origin=str(origin), date_format=dates.date_format)

    @property
    def name(self) -> str:
        """The input's name in a formula."""
        if self.level is not None:
            return f"{self.column} = {self.level}"
        return self.column if self.origin is None else f"days from {self.origin} to {self.column}"

    def generate_source(self, argument: str, encodings: Collection[Encoding]) -> str:
        """Return a Python expression for this input, which needs `generate_conversion_source(encodings)`.

        Args:
            argument: The variable that holds the column.
            encodings: All of the model's encodings, since the match of a category depends on the other levels.
        """
        if self.level is not None:
            levels = _list_levels(encodings, self.column)
            return f"_match_categories({argument}, _LEVELS[{self.column!a}]) == {levels.index(self.level)}"
        if self.origin is not None:
            return f"_count_days({argument}, {self.origin!a}, {self.date_format!a})"
        return f"_count_seconds({argument})" if self.unit == SECONDS else argument


def group_by_column(encodings: Iterable[Encoding]) -> dict[str, list[Encoding]]:
    """Return `encodings` by the name of their column, in order of first occurrence."""
    groups: dict[str, list[Encoding]] = {}
    for encoding in encodings:
        groups.setdefault(encoding.column, []).append(encoding)
    return groups


def _list_levels(encodings: Collection[Encoding], column: str) -> list[str]:
    """Return the categories of `column` that have an indicator among `encodings`."""
    return [encoding.level for encoding in encodings if encoding.column == column and encoding.level is not None]


def generate_conversion_source(encodings: Collection[Encoding]) -> list[str]:
    """Return the top-level statements that the expressions from `Encoding.generate_source` need for `encodings`."""
    columns = dict.fromkeys(encoding.column for encoding in encodings if encoding.level is not None)
    levels = {column: _list_levels(encodings, column) for column in columns}
    functions: list[Callable[..., Any]] = []
    if levels:
        functions += [
            cell_conversion.format_category,
            cell_conversion.normalize_category,
            cell_conversion.match_categories,
        ]
    if any(encoding.origin is not None for encoding in encodings):
        functions.append(cell_conversion.count_days)
    if any(encoding.unit == SECONDS for encoding in encodings):
        functions.append(cell_conversion.count_seconds)
    if not functions:
        return []
    functions.insert(0, cell_conversion.is_null)
    # No argument of the exported formula starts with an underscore, so none can shadow these names.
    call_pattern = re.compile(rf"\b(?={'|'.join(rf'{function.__name__}\(' for function in functions)})")
    definitions = [call_pattern.sub("_", inspect.getsource(function)) for function in functions]
    imports = [f"import {module}\n" for module in ("datetime", "unicodedata") if f"{module}." in "".join(definitions)]
    level_table = f"\n_LEVELS = {levels!a}\n" if levels else ""
    return ["".join(imports) + level_table, *definitions]


def parse_date_column(
    column: Any, name: str, known_format: str | None = None, *, required: bool = False
) -> ParsedDates | None:
    """Call `parse_dates`, and name the column `name` and the cell in any error."""
    try:
        return parse_dates(column, known_format, required=required)
    except DateError as error:
        cell = np.asarray(column, object).ravel()[error.row_index]
        raise InputError(f"column '{name}': {quote_token(cell)} {error.reason}") from None


def _encode_categories(name: str, levels: list[str], column: Any) -> list[NDArray[np.float64]]:
    """Return an indicator for each of `levels`, and warn of cells of `column` that match none exactly."""
    codes, cells = factorize_cells(column)
    indices = cell_conversion.match_categories(cells, levels)
    matches = list(zip(map(cell_conversion.format_category, cells), indices.tolist(), strict=True))
    unknown_categories = [category for category, index in matches if index < 0]
    inexact_matches = [
        (category, levels[index]) for category, index in matches if index >= 0 and category != levels[index]
    ]
    if unknown_categories:
        warnings.warn(
            f"column '{name}' has categories that the model does not know, "
            f"such as {quote_token(unknown_categories[0])}; all of its indicators are 0 for them",
            stacklevel=3,
        )
    if inexact_matches:
        category, level = inexact_matches[0]
        warnings.warn(
            f"column '{name}': {quote_token(category)} is read as the category {quote_token(level)}",
            stacklevel=3,
        )
    row_indices = indices[codes]
    return [(row_indices == index).astype(float) for index in range(len(levels))]


def encode_column(encodings: Sequence[Encoding], column: Any) -> list[NDArray[np.float64]]:
    """Return the values of each input that is computed from `column`. `encodings` must be all of that column's."""
    first_encoding = encodings[0]
    if first_encoding.level is not None:
        return _encode_categories(first_encoding.column, _list_levels(encodings, first_encoding.column), column)
    if first_encoding.origin is not None:
        dates = parse_date_column(column, first_encoding.column, first_encoding.date_format, required=True)
        assert dates is not None
        return [cell_conversion.count_days(dates.values, first_encoding.origin, None)]
    try:
        return [cell_conversion.count_seconds(column)]
    except (TypeError, ValueError) as error:
        raise InputError(f"column '{first_encoding.column}' must hold numbers or durations: {error}") from None


def encode_columns(columns: Any, encodings: Sequence[Encoding]) -> NDArray[np.float64]:
    """Return the matrix of shape (rows, inputs) that `encodings` compute from the DataFrame `columns`."""
    groups = group_by_column(encodings)
    return np.column_stack([values for name, group in groups.items() for values in encode_column(group, columns[name])])
