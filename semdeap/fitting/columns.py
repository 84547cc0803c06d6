"""Inference of the encoding of each column of a DataFrame that is passed to an estimator."""

import warnings

import numpy as np
import pandas as pd

from semdeap.errors import InputError
from semdeap.programs.categories import explain_unusable_levels, find_spelling_variants, format_categories
from semdeap.programs.encoding import SECONDS, Encoding, parse_date_column


def _holds_durations(column: pd.Series) -> bool:
    """Return whether the values of `column` are durations or times of day."""
    return pd.api.types.infer_dtype(column.dropna()) in ("timedelta64", "timedelta", "time")


def holds_numbers(column: pd.Series) -> bool:
    """Return whether `column` is numeric, or most of its objects or texts are numbers. Durations are not."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "Mm":
        return False
    if column.dtype.kind != "O":
        return True
    cells = column.dropna().astype(object)
    if cells.empty:
        return True
    if _holds_durations(cells):
        return False
    numbers = pd.to_numeric(cells.where(cells.map(np.isscalar), "?"), errors="coerce")
    return bool(numbers.notna().mean() > 0.5)


def _list_levels(column: pd.Series) -> list[str]:
    """Return the sorted categories of `column`. Those of a categorical dtype are distinct as declared."""
    names = format_categories(column)
    variants = {} if isinstance(column.dtype, pd.CategoricalDtype) else find_spelling_variants(names)
    return sorted(set(names) - variants.keys())


def _infer_column_encodings(name: str, column: pd.Series) -> list[Encoding]:
    """Return the encodings of `column`: one for a quantity, or one for each category. Warn if it has none."""
    if holds_numbers(column):
        return [Encoding(name)]
    if _holds_durations(column):
        return [Encoding(name, unit=SECONDS)]
    dates = parse_date_column(column, name)
    if dates:
        return [Encoding.from_dates(name, dates)]
    levels = _list_levels(column)
    reason = explain_unusable_levels(len(levels), len(column))
    if reason:
        warnings.warn(f"column '{name}' is left out, since {reason}", stacklevel=3)
        return []
    return [Encoding(name, level) for level in levels]


def infer_encodings(frame: pd.DataFrame) -> tuple[Encoding, ...]:
    """Return the encodings of the columns of `frame`, and warn of each column that cannot be an input."""
    encodings = []
    for name, column in frame.items():
        encodings += _infer_column_encodings(name, column)
    if not encodings:
        raise InputError("no column holds numbers, dates, or repeated categories")
    return tuple(encodings)
