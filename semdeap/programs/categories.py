"""Detection of the distinct categories of a column."""

import collections
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from semdeap.programs.cell_conversion import format_category, normalize_category

MISSING_LEVEL = format_category(None)
MAX_LEVELS = 200  # of one column

_DOUBLED_LETTERS = re.compile(r"((.)\2)+")  # a genotype, such as aabbcc


def factorize_cells(cells: Any) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
    """Return each cell's index among the distinct values of `cells`, and those values. NaN is one of them."""
    return pd.factorize(np.asarray(cells, object).ravel(), use_na_sentinel=False)


def format_categories(cells: Any) -> NDArray[np.object_]:
    """Return the category name of each of `cells`."""
    codes, distinct_cells = factorize_cells(cells)
    return np.array([format_category(cell) for cell in distinct_cells], object)[codes]


def _are_same_word(key: str, spellings: list[str]) -> bool:
    """Return whether `spellings`, whose normalized form is `key`, are one word in several letter cases.

    Codes such as AA and Aa, or mPa and MPa, are not.
    """
    if not any(map(str.isalpha, key)):
        return True
    irregular_spellings = [
        name for name in spellings if name not in (name.lower(), name.upper(), name.title(), key.capitalize())
    ]
    is_word = key == "no" or (len(set(filter(str.isalpha, key))) >= 3 and not _DOUBLED_LETTERS.fullmatch(key))
    return is_word and len(irregular_spellings) <= 1


def find_spelling_variants(names: Iterable[str]) -> dict[str, str]:
    """Map each rarer spelling of a word among `names` to its most frequent spelling.

    If letter case distinguishes any two codes, it is significant in the whole column, and the result is empty.
    """
    groups = collections.defaultdict(list)
    for name, _ in collections.Counter(names).most_common():
        groups[normalize_category(name, ignore_case=True)].append(name)
    collisions = {key: spellings for key, spellings in groups.items() if len(spellings) > 1}
    if not all(_are_same_word(key, spellings) for key, spellings in collisions.items()):
        return {}
    return {variant: spellings[0] for spellings in collisions.values() for variant in spellings[1:]}


def explain_unusable_levels(level_count: int, row_count: int) -> str | None:
    """Return why `level_count` categories in `row_count` rows cannot generalize to new rows, or None if they can."""
    if level_count < 2:
        return "it has only one category"
    if level_count > min(MAX_LEVELS, max(2, row_count / 2)):
        return f"it has {level_count:,} distinct texts in {row_count:,} rows, too many to be categories"
    return None
