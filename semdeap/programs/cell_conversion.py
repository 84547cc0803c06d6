"""Conversion of categories, dates and durations to numbers.

`Model.to_python` copies these functions into its output, so that it agrees with `predict`. They may therefore use
only each other, NumPy and the two standard modules below, and no syntax that older Python versions lack.
"""

import datetime
import unicodedata

import numpy as np


def is_null(cell: object) -> bool:
    """Return whether `cell` is None, NaN, NaT or pandas.NA."""
    return not isinstance(cell, str) and str(cell) in ("None", "nan", "NaT", "<NA>")


def format_category(cell: object) -> str:
    """Return the category name of `cell`. The float 6.0 is "6", and a null or empty cell is "(missing)"."""
    if is_null(cell):
        return "(missing)"
    if isinstance(cell, (float, np.floating)) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip() or "(missing)"


def normalize_category(name: str, ignore_case: bool) -> str:
    """Return a key that is equal for spellings of `name` that differ in Unicode form or in number format."""
    key = unicodedata.normalize("NFKC", name)
    is_number = key.removeprefix("-").replace(".", "", 1).isdecimal()
    if is_number and len(key) <= 15:  # a float preserves 15 significant digits
        return repr(float(key))
    return key.lower() if ignore_case else key


def match_categories(cells: object, levels: list[str]) -> np.ndarray:
    """Return the index in `levels` of each of `cells`, or -1 for an unknown category.

    A cell without an exact match takes the only level with the same normalized spelling. Letter case is ignored
    unless it distinguishes two levels.
    """
    indices = {level: index for index, level in enumerate(levels)}
    ignore_case = len({level.lower() for level in levels}) == len(levels)
    keys = [normalize_category(level, ignore_case) for level in levels]
    null_levels = [level for level in levels if level in ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")]

    def find_index(cell: object) -> int:
        name = format_category(cell)
        if name in indices:
            return indices[name]
        if is_null(cell) and len(null_levels) == 1:  # pandas.read_csv turns these texts into NaN
            return indices[null_levels[0]]
        key = normalize_category(name, ignore_case)
        return keys.index(key) if keys.count(key) == 1 else -1

    array = np.asarray(cells, object)
    return np.array([find_index(cell) for cell in array.flat], int).reshape(array.shape)


def count_days(cells: object, origin: str, date_format: str | None) -> np.ndarray:
    """Return the days from `origin` to each of `cells`, which are dates, or text in `date_format` or ISO 8601."""

    def convert_date(cell: object) -> np.datetime64:
        if isinstance(cell, datetime.datetime) and cell.tzinfo:
            cell = cell.replace(tzinfo=None) - (cell.utcoffset() or datetime.timedelta())
        text = str(cell).strip()
        if is_null(cell) or not text:
            return np.datetime64("NaT", "us")
        parsers = [datetime.datetime.fromisoformat]
        if date_format and isinstance(cell, str):
            parsers.insert(0, lambda text: datetime.datetime.strptime(text, date_format))
        for parse in parsers:
            try:
                date = parse(text)
            except ValueError:
                continue
            return convert_date(date) if date.tzinfo else np.datetime64(date, "us")
        return np.datetime64(text, "us")  # a month, as in 2024-03

    array = np.asarray(cells)
    if array.dtype.kind != "M":
        array = np.array([convert_date(cell) for cell in array.flat], "datetime64[us]").reshape(array.shape)
    return (array.astype("datetime64[us]") - np.datetime64(origin)) / np.timedelta64(1, "D")


def count_seconds(cells: object) -> np.ndarray:
    """Return `cells` as floats, with each duration or time of day in seconds."""

    def convert_duration(cell: object) -> object:
        if is_null(cell):
            return np.nan
        if isinstance(cell, datetime.time):
            return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
        if isinstance(cell, datetime.timedelta):
            return cell / datetime.timedelta(seconds=1)
        return cell / np.timedelta64(1, "s") if isinstance(cell, np.timedelta64) else cell

    array = np.asarray(cells)
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s")
    if array.dtype.kind in "OM":  # a date becomes text, which raises; a cast would give its internal integer
        values = array.astype(str) if array.dtype.kind == "M" else array
        return np.array([convert_duration(cell) for cell in values.flat], float).reshape(array.shape)
    return np.asarray(array, float)
