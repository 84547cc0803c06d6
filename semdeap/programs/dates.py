"""Parsing a column of dates, without guessing the order of day, month and year."""

import datetime
import re
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from pandas.tseries.api import guess_datetime_format

from semdeap.errors import InputError
from semdeap.programs.categories import factorize_cells
from semdeap.programs.cell_conversion import is_null

type Dates = NDArray[np.datetime64]

_ISO_FORMAT = "ISO8601"
_FORMAT_HINT = "write dates as 2024-12-31"
_SAMPLE_SIZE = 3  # texts from which the candidate formats are derived
# With dots or dashes the fields need two digits, or the version 1.2.10 would be a date.
_SHORT_YEAR_DATE = re.compile(r"(?:\d\d?(/)\d\d?/|\d\d([.-])\d\d\2|\d\d?([- /])[A-Za-z]{3}\3)\d\d(?P<time> .*)?")
_FULL_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?\b|\d\d?([-/. ]) ?(\d\d?|[A-Za-z]{3,9})\2 ?(\d\d|\d{4})\b|\d{4}-.*T")
_MIN_AMBIGUOUS_YEAR = np.datetime64("2050")  # strptime reads the years 50 to 68 as 2050 to 2068


class DateError(InputError):
    """A cell of a date column is ambiguous or is not a date.

    Attributes:
        row_index: The cell's position in the column.
        reason: The end of a sentence whose subject is the cell.
    """

    def __init__(self, row_index: int, reason: str) -> None:
        super().__init__(row_index, reason)
        self.row_index = row_index
        self.reason = reason


class ParsedDates(NamedTuple):
    """A column of dates.

    Attributes:
        values: In UTC, with NaT for a missing cell.
        date_format: The `strptime` format of the text cells, or None if they are ISO 8601 or there are none.
    """

    values: Dates
    date_format: str | None = None


def resembles_date(cell: object) -> bool:
    """Return whether `cell` is a date, or text that starts with a day, a month and a year in any order."""
    return isinstance(cell, datetime.date) or (isinstance(cell, str) and bool(_FULL_DATE.match(cell)))


def _convert_dates(cells: Any, date_format: str | None = None) -> Dates:
    """Return `cells` in UTC, with NaT where `date_format` does not match."""
    try:
        dates = pd.to_datetime(pd.Series(cells), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.PatternError) as error:
        raise InputError(f"the date format {date_format!r} is invalid: {error}") from None
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]")


def _list_short_year_formats(match: re.Match[str]) -> list[str]:
    """Return the formats with the year last that could describe a match of `_SHORT_YEAR_DATE`."""
    iso_format = guess_datetime_format(f"2000-01-13{match['time'] or ''}")
    if iso_format is None:
        return []
    separator = match[1] or match[2] or match[3]
    if match[3]:
        orders = [("%d", "%b", "%y")]
    elif separator == ".":
        orders = [("%d", "%m", "%y")]
    else:
        orders = [("%d", "%m", "%y"), ("%m", "%d", "%y")]
    return [separator.join(order) + iso_format.removeprefix("%Y-%m-%d") for order in orders]


def _list_formats(text: str) -> list[str]:
    """Return the date formats that could describe `text`."""
    if match := _SHORT_YEAR_DATE.fullmatch(text):
        return _list_short_year_formats(match)
    with warnings.catch_warnings(action="ignore"):  # pandas warns when `dayfirst` does not apply
        day_first = guess_datetime_format(text, dayfirst=True) or ""
        month_first = guess_datetime_format(text, dayfirst=False) or ""
    if month_first.startswith("%Y-%m"):
        return [_ISO_FORMAT]
    if month_first.startswith("%Y"):
        formats = [month_first]
    elif day_first.startswith("%d.") and not month_first.startswith("%b"):
        formats = [day_first]
    else:
        formats = [day_first, month_first]
    formats += [date_format.replace("%B", "%b") for date_format in formats]  # "May" is both a name and an abbreviation
    return [date_format for date_format in formats if "%Y" in date_format and date_format != "%Y"]


def _check_short_years(texts: NDArray[np.object_], dates: Dates, date_format: str) -> None:
    """Raise a `DateError` if the two-digit years of `texts` could be in another field or another century."""
    year_first = _convert_dates(texts, re.sub(r"^%[dm](.)%[dm].%y", r"%y\1%m\1%d", date_format))
    if not np.isnat(year_first).any() and np.ptp(year_first) < np.ptp(dates):
        raise DateError(0, f"is ambiguous: the year may be first or last; {_FORMAT_HINT}")
    has_ambiguous_century = dates >= _MIN_AMBIGUOUS_YEAR
    if has_ambiguous_century.any() and not has_ambiguous_century.all():
        raise DateError(int(has_ambiguous_century.argmax()), f"is ambiguous: its century is not stated; {_FORMAT_HINT}")


def _parse_texts(texts: NDArray[np.object_], known_format: str | None) -> ParsedDates:
    """Parse `texts` in the format that fits the most of them. `known_format` is used if it fits all."""
    if known_format:
        dates = _convert_dates(texts, known_format)
        if not np.isnat(dates).any():
            return ParsedDates(dates, known_format)
    formats = dict.fromkeys(date_format for text in texts[:_SAMPLE_SIZE] for date_format in _list_formats(text))
    candidates = [ParsedDates(_convert_dates(texts, date_format), date_format) for date_format in formats]
    if not candidates:
        return ParsedDates(np.full(len(texts), "NaT", "datetime64[us]"))
    best = min(candidates, key=lambda candidate: np.isnat(candidate.values).sum())
    if np.isnat(best.values).any():
        return best
    for candidate in candidates:
        differs = candidate.values != best.values
        if differs.any() and not np.isnat(candidate.values).any():
            raise DateError(int(differs.argmax()), f"is ambiguous: the day or the month may be first; {_FORMAT_HINT}")
    if best.date_format and "%y" in best.date_format:
        _check_short_years(texts, best.values, best.date_format)
    return best._replace(date_format=None) if best.date_format == _ISO_FORMAT else best


def parse_dates(column: Any, known_format: str | None = None, *, required: bool = False) -> ParsedDates | None:
    """Parse `column` as dates, or return None if it holds something else.

    Args:
        column: Dates or text. Null and empty cells are missing.
        known_format: The format of the training data, which determines the order of day and month.
        required: Whether the column must hold dates. The result is then never None.

    Raises:
        DateError: If the dates are ambiguous, or a column of mostly dates has another value.
    """
    has_datetime_dtype = getattr(getattr(column, "dtype", None), "kind", "O") == "M"
    if has_datetime_dtype:
        return ParsedDates(_convert_dates(column if np.ndim(column) == 1 else np.ravel(column)))
    codes, cells = factorize_cells(column)
    texts = np.array(["" if is_null(cell) else str(cell).strip() for cell in cells], object)
    is_typed = np.array([isinstance(cell, datetime.date | np.datetime64) for cell in cells], bool)
    # pandas would read the words "now" and "today" from the clock.
    is_text = np.array([bool(text) and not text.isalpha() for text in texts], bool) & ~is_typed
    values = np.full(len(cells), "NaT", "datetime64[us]")
    if is_typed.any():
        values[is_typed] = _convert_dates(cells[is_typed])
    try:
        values[is_text], date_format = _parse_texts(texts[is_text], known_format)
    except DateError as error:
        code = np.flatnonzero(is_text)[error.row_index]
        raise DateError(int((codes == code).argmax()), error.reason) from None
    is_date = ~np.isnat(values)[codes]
    is_invalid = (texts != "")[codes] & ~is_date
    if not is_invalid.any():
        return ParsedDates(values[codes], date_format) if required or is_date.any() else None
    # Seasons such as 2010-11 and 2012-13 are categories, although some of them parse as months.
    if required or (is_date.sum() > is_invalid.sum() and resembles_date(cells[codes[is_date.argmax()]])):
        raise DateError(int(is_invalid.argmax()), f"is not a date in the format of the other cells; {_FORMAT_HINT}")
    return None
