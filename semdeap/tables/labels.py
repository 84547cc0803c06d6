"""Reading a column of text as an input's categories, or as a target's labels."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from semdeap.errors import quote_token
from semdeap.jit.arrays import Array
from semdeap.programs.categories import MISSING_LEVEL, find_spelling_variants, format_categories
from semdeap.programs.cell_conversion import format_category, match_categories
from semdeap.tables.cell_syntax import TRUTH_VALUES, is_missing
from semdeap.tables.table import Table

_REGION_CODE = re.compile(r"[A-Z]{2}")


def _replace_texts(texts: Array, replacements: dict[str, Any]) -> Array:
    """Return `texts` with each key of `replacements` replaced by its value."""
    codes, distinct_texts = pd.factorize(texts)
    return np.array([replacements.get(text, text) for text in distinct_texts], object)[codes]


def _merge_spellings(table: Table, name: str, texts: Array) -> Array:
    """Return `texts`, from the column `name`, with each word in its most frequent letter case."""
    variants = {} if name in table.options.categorical else find_spelling_variants(texts)
    if not variants:
        return texts
    variant, spelling = next(iter(variants.items()))
    hint = table.options.format_hint("categorical", "keeps spellings apart")
    table.print_notice(f"column '{name}': {quote_token(variant)} is read as {quote_token(spelling)}{hint}")
    return _replace_texts(texts, variants)


def _is_missing_label(text: str) -> bool:
    """Return whether `text` marks a missing value and is no ordinary word or name, as `none`, `Na` and `Nan` are."""
    return is_missing(text) and text.lower() not in ("none", "missing", "nat") and text not in ("Na", "Nan", "Null")


def _find_missing_labels(table: Table, name: str, texts: Array) -> set[str]:
    """Return the distinct `texts` of the target `name` that mean a missing value."""
    distinct_texts = set(texts) - {""}
    markers = set(filter(_is_missing_label, distinct_texts))
    labels = distinct_texts - markers
    if name in table.options.categorical or len(labels) < 2:
        return {""}
    if any(not any(map(str.isalnum, label)) for label in labels):  # as in +, ++ and -
        markers = {marker for marker in markers if marker == "?" or any(map(str.isalnum, marker))}
    if "NA" in markers and all(map(_REGION_CODE.fullmatch, labels)):
        hint = table.options.format_hint("categorical", "reads it as a label")
        table.check_cells(name, texts == "NA", f"is ambiguous: it may be a label or missing; empty it if missing{hint}")
    return markers | {""}


def _holds_numeric_labels(table: Table, name: str) -> bool:
    """Return whether the labels in the column `name` are numbers, and not words such as yes and no."""
    parsed = table.parse_column(name)
    is_number = ~np.isnan(parsed.values)
    if all(str(cell).lower() in TRUTH_VALUES for cell in table.columns[name][is_number]):
        return False
    if name not in table.options.categorical:
        return not table.holds_text(name)
    cells = table.columns[name]
    is_one_to_one = len(set(cells[is_number])) == len(set(parsed.values[is_number]))
    return bool((is_number | (cells == "")).all()) and is_one_to_one and parsed.example_index is None


def read_labels(table: Table, name: str) -> Array:
    """Return the target `name` as numbers or as texts, with NaN for each missing label."""
    if _holds_numeric_labels(table, name):
        return table.get_numbers(name)
    texts = table.get_texts(name)
    missing_texts = _find_missing_labels(table, name, texts) if table.holds_text(name) else filter(is_missing, texts)
    labels = _replace_texts(texts, dict.fromkeys(missing_texts, np.nan))
    is_present = pd.notna(labels)
    labels[is_present] = _merge_spellings(table, name, labels[is_present])
    return labels


def read_known_labels(table: Table, name: str, classes: Sequence[Any]) -> Array:
    """Return the target `name` of a test table in the spelling of `classes`. Other labels stay as they are."""
    if not isinstance(classes[0], str):
        return table.get_numbers(name)
    texts = table.get_texts(name)
    distinct_texts = pd.unique(texts)
    indices = match_categories(distinct_texts, list(map(format_category, classes)))
    replacements = {}
    for text, index in zip(distinct_texts, indices, strict=True):
        if index >= 0 and text:
            replacements[text] = classes[index]
        elif _is_missing_label(text):
            replacements[text] = np.nan
    return _replace_texts(texts, replacements)


def read_categories(table: Table, name: str) -> Array:
    """Return the category of each cell of the input `name`. Only an empty cell is `MISSING_LEVEL`."""
    return _merge_spellings(table, name, format_categories(table.get_texts(name)))


def read_known_categories(table: Table, name: str, levels: Collection[str]) -> Array:
    """Return the input `name` for a model with `levels`. A marker such as `NA` is missing unless it is a level."""
    categories = format_categories(table.get_texts(name))
    known_keys = {level.lower() for level in levels} | {"none"}
    markers = [text for text in pd.unique(categories) if is_missing(text) and text.lower() not in known_keys]
    if not markers or MISSING_LEVEL not in levels:
        return categories
    table.print_notice(f"column '{name}': '{markers[0]}' is read as the category {MISSING_LEVEL}")
    return _replace_texts(categories, dict.fromkeys(markers, MISSING_LEVEL))
