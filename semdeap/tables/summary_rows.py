"""Finding totals and other rows that summarize the data.

A label such as "Total" or "average" may be a category, so the numbers must confirm it. The evidence is measured in
digits: a match of `d` digits arises at random with a probability of about 10 ** -d.
"""

import collections
import functools
import math
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from semdeap.jit.arrays import Array
from semdeap.tables.table import Table

_LABEL_PATTERNS = {
    "total": r"(grand |sub-? ?)?tota(ls?|le|lt|al)|sum|overall|all|gesamt\w*|summ[ae]|somme|suma|razem|σ|yhteensä"
    r"|i alt|toplam|celkem|összesen|итого|всего|合计|合計|总计|小计|小計|합계",
    "mean": r"mean|average|avg|mittelwert|moyenne|promedio|平均",
    "std": r"st(d|dev|d\.? dev\w*|andard deviation)|sd",
    "median": r"median",
    "min": r"min(imum)?",
    "max": r"max(imum)?",
    "count": r"count",
}
_LABELS = {
    statistic_name: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)
    for statistic_name, pattern in _LABEL_PATTERNS.items()
}
_ANY_LABEL = re.compile(rf"\b(?:{'|'.join(_LABEL_PATTERNS.values())})\b", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"\W*(?:{'|'.join(_LABEL_PATTERNS.values())})\W*", re.IGNORECASE)
_STATISTICS: dict[str, list[Callable[[Array], Any]]] = {
    "total": [np.sum, np.mean],  # a total has the mean of a rate
    "mean": [np.mean],
    "std": [np.std, functools.partial(np.std, ddof=1)],
    "median": [np.median],
    "min": [np.min],
    "max": [np.max],
    "count": [len],
}

_CONCLUSIVE_DIGITS = 3.5  # with this much evidence, the rows are summaries
_AMBIGUOUS_DIGITS = 2.5  # with less evidence, the rows are data
_EDGE_DIGITS = 2.0  # for being first or last in the table
_BARE_TOTAL_DIGITS = 1.0  # for the label "Total" without other words
_WEAK_DIGITS = 0.9  # for a match at the edge that ties could explain, such as a maximum
_MIN_UNLABELLED_TERMS = 4  # rows that a total without a known label must sum
_MIN_RELATIVE_RESIDUAL = 0.01  # of a column against a multiple of another, for their sums to be separate evidence
_MAX_LABEL_FAILURES = 2  # in excess of its matches, after which a label is a category without further checks
_MAX_COMPOUND_FAILURES = 50  # the same, for all labels with other words together
_MIN_TOTAL_FRACTION = 0.9  # of a column's sum, from which a value resembles its total

# The tolerance of a match.
_ROUNDING_TOLERANCE = 0.501  # in units of the value's last decimal place
_MIN_RELATIVE_RESOLUTION = 1e-12  # finer digits are floating-point error
_MIN_RESOLUTION = 1e-300  # keeps the resolution positive
_MIN_SUM_TOLERANCE = 1e-6  # relative to the sum
_MAX_SUM_TOLERANCE = 0.005  # relative to the sum, for the rounding of its terms


class _Label(NamedTuple):
    """A cell that has a word such as "total".

    Attributes:
        column: The name of its column.
        text: Its content.
        is_bare: Whether it has no other word.
        is_total: Whether the word means a sum.
    """

    column: str
    text: str
    is_bare: bool
    is_total: bool


def _find_labels(table: Table) -> dict[int, _Label]:
    """Return the label of each row that has one, by row index in ascending order."""
    labels: dict[int, _Label] = {}
    for name, cells in table.columns.items():
        row_indices = np.flatnonzero(table.parse_column(name).is_text)
        codes, texts = pd.factorize(cells[row_indices])
        label_by_code = {
            code: _Label(name, text, bool(_BARE_LABEL.fullmatch(text)), bool(_LABELS["total"].search(text)))
            for code, text in enumerate(texts)
            if isinstance(text, str) and _ANY_LABEL.search(text)
        }
        has_label = np.isin(codes, list(label_by_code))
        counts = np.bincount(codes, minlength=len(texts))
        for row_index, code in zip(row_indices[has_label].tolist(), codes[has_label].tolist(), strict=True):
            label = label_by_code[code]
            # A single "Total" outranks a category beside it.
            if row_index not in labels or (counts[code] == 1 and label.is_bare and label.is_total):
                labels[row_index] = label
    return dict(sorted(labels.items()))


def find_misplaced_labels(table: Table) -> Array:
    """Return a mask of the rows that have a word such as "Total" or "Mean" in a column of numbers or dates."""
    is_misplaced = np.zeros(len(table), bool)
    labels = _find_labels(table)
    columns = {name for name in {label.column for label in labels.values()} if table.holds_numbers_or_dates(name)}
    is_misplaced[[row_index for row_index, label in labels.items() if label.column in columns]] = True
    return is_misplaced


def _count_matching_digits(value: float, column: Array, statistic: Callable[[Array], Any]) -> float | None:
    """Return the evidence, in digits, that `value` is the rounded `statistic` of `column`, or None if it is not."""
    column = column[~np.isnan(column)]
    if len(column) < (1 if statistic is np.sum else 2):
        return None
    with np.errstate(all="ignore"):
        error = abs(value - statistic(column))
    decimals = len(np.format_float_positional(value, trim="-").partition(".")[2])
    resolution = max(10.0**-decimals, _MIN_RELATIVE_RESOLUTION * abs(value), _MIN_RESOLUTION)
    tolerance = _ROUNDING_TOLERANCE * resolution
    if statistic is np.sum:  # the terms may be rounded too
        accumulated_tolerance = min(tolerance * math.sqrt(len(column)), _MAX_SUM_TOLERANCE * abs(value))
        tolerance = max(tolerance, accumulated_tolerance, _MIN_SUM_TOLERANCE * abs(value))
    if not error <= tolerance:
        return None
    if statistic is np.sum:
        scale = abs(value) if np.count_nonzero(column) > 1 else 0
    elif len(column) > 2 and statistic not in (np.median, np.min, np.max, len):
        scale = np.ptp(column)
    else:
        scale = 0  # a data row often has such a value too, so the match is no evidence
    return math.log10(max(1, scale / max(resolution, 2 * error)))


def _match_columns(row: Array, block: Array, statistic: Callable[[Array], Any]) -> list[float | None]:
    """Return `_count_matching_digits` for each number in `row`, against `statistic` of its column in `block`."""
    column_indices = np.flatnonzero(~np.isnan(row))
    return [_count_matching_digits(row[index], block[:, index], statistic) for index in column_indices]


def _measure_evidence(row: Array, block: Array, label: _Label) -> float | None:
    """Return the evidence, in digits, that `row` is the statistic of `block` that `label` names, or None."""
    names = [name for name, pattern in _LABELS.items() if pattern.search(label.text)]
    results = []
    for statistic in (function for name in names for function in _STATISTICS[name]):
        matches = _match_columns(row, block, statistic)
        digits = [match for match in matches if match is not None]
        is_confirmed = 2 * len(digits) > len(matches)
        if statistic is np.sum and sum(digits) > 0 and not is_confirmed:
            # The other cells of a total may be ratios or weighted means, which lie within their column's range.
            is_inside = (np.fmin.reduce(block) <= row) & (row <= np.fmax.reduce(block))
            is_confirmed = 2 * len(digits) == len(matches) or len(digits) + is_inside.sum() >= len(matches)
        if is_confirmed:
            results.append(sum(digits))
    return max(results, default=None)


def _resembles_total(row: Array, block: Array) -> bool:
    """Return whether `row` exceeds all of `block`, and nearly reaches its sum, in at least half of the columns."""
    if len(block) < 2:
        return False
    is_large = (row > np.fmax.reduce(block)) & (row >= _MIN_TOTAL_FRACTION * np.nansum(np.abs(block), axis=0))
    return bool(is_large.any() and 2 * is_large.sum() >= np.count_nonzero(~np.isnan(row)))


class _SummaryChecker:
    """Checks the rows with `labels` against the other rows of `numbers`, assuming that all of them are summaries.

    Attributes:
        label_counts: The number of rows with each label.
        evidence: The digits of each confirmed row, by row index.
    """

    def __init__(self, numbers: Array, labels: dict[int, _Label]) -> None:
        self._numbers = numbers
        self._labels = labels
        self.label_counts = collections.Counter(labels.values())
        self._data_indices = np.setdiff1d(np.arange(len(numbers)), list(labels), assume_unique=True)
        self._data = numbers[self._data_indices]
        # A block is a run of data rows between labelled rows. These are its bounds in `_data`.
        self._bounds = np.unique([0, *np.searchsorted(self._data_indices, list(labels)), len(self._data)])
        self._is_complete = ~np.isnan(self._data).any(axis=0)
        self.evidence: dict[int, float] = {}
        self._check_rows()

    def is_at_edge(self, row_index: int) -> bool:
        """Return whether all data rows lie on one side of the row `row_index`."""
        return np.searchsorted(self._data_indices, row_index) in (0, len(self._data))

    def list_blocks(self, row_index: int) -> list[Array]:
        """Return the sets of data rows that the row `row_index` could summarize."""
        label = self._labels[row_index]
        position = np.searchsorted(self._data_indices, row_index)
        bound_index = int(np.searchsorted(self._bounds, position))
        blocks = [self._data[self._bounds[bound_index - 1] : position]] if bound_index else []
        if label.is_total and position < len(self._data):
            blocks.append(self._data[position : self._bounds[bound_index + 1]])
        if self.is_at_edge(row_index) and self.label_counts[label] == 1 and len(self._data):
            blocks.append(self._data)
        return blocks

    def _check_row(self, row_index: int) -> float | None:
        """Return the evidence that the row `row_index` is a summary, or None if its numbers contradict that."""
        label = self._labels[row_index]
        row = self._numbers[row_index]
        is_at_edge = self.is_at_edge(row_index)
        has_missing_value = (np.isnan(row) & self._is_complete).any()
        is_single = is_at_edge and self.label_counts[label] == 1 and len(self._data) > 1
        if is_single and has_missing_value and label.is_bare and (label.is_total or np.isnan(row).all()):
            return math.inf  # the row is incomplete, so it would not be a fitness case anyway
        results = [_measure_evidence(row, block, label) for block in self.list_blocks(row_index)]
        digits = max((result for result in results if result is not None), default=None)
        if digits is None:
            return None
        if is_at_edge and not label.is_total:
            digits = max(digits, _WEAK_DIGITS)
        return digits + _EDGE_DIGITS if has_missing_value else digits

    def _check_rows(self) -> None:
        """Fill `evidence`, skipping the labels that have failed too often to mark summaries."""
        excess_failures = collections.Counter[_Label]()
        compound_excess = 0
        for row_index, label in self._labels.items():
            is_over_limit = not label.is_bare and compound_excess > _MAX_COMPOUND_FAILURES
            if is_over_limit or excess_failures[label] > _MAX_LABEL_FAILURES:
                continue
            digits = self._check_row(row_index)
            change = 1 if digits is None else -1
            excess_failures[label] += change
            if not label.is_bare:
                compound_excess += change
            if digits is not None:
                self.evidence[row_index] = digits


def _raise_ambiguous_row(table: Table, row_index: int, label: _Label) -> NoReturn:
    """Raise an `InputError` for the row `row_index` with `label`, which may be either data or a summary."""
    hint = table.options.format_hint("keep_rows", "keeps it as data")
    reason = f"is ambiguous: the row may be data or a summary of other rows; delete it if it is a summary{hint}"
    table.raise_cell_error(label.column, row_index, reason)


def _find_labelled_summaries(table: Table, numbers: Array) -> list[int]:
    """Return the indices of the summaries with a known label, and raise an `InputError` for an ambiguous row."""
    labels = _find_labels(table)
    inexact_totals = {}  # labelled rows that are about as large as a total, but do not equal it
    while labels:
        checker = _SummaryChecker(numbers, labels)
        evidence_by_label = collections.defaultdict(list)
        for row_index, digits in checker.evidence.items():
            evidence_by_label[labels[row_index]].append(digits)
        failed_labels = {
            label for label, count in checker.label_counts.items() if len(evidence_by_label[label]) < count
        }
        if not failed_labels:
            break
        # A true total fails while a category such as "Total knee" is missing from its terms. So the labels that are
        # most likely to be categories become data first, and the others are checked again.
        last_rows = {label: row_index for row_index, label in labels.items()}
        priorities = {
            label: (checker.label_counts[label] == 1, label.is_bare, checker.is_at_edge(last_rows[label]))
            for label in failed_labels
        }
        lowest_priority = min(priorities.values())
        categories = {label for label in failed_labels if priorities[label] == lowest_priority}
        for label in categories:
            evidence = evidence_by_label[label]
            if 2 * len(evidence) >= checker.label_counts[label] and sum(evidence) >= _CONCLUSIVE_DIGITS:
                unconfirmed = (index for index in labels if labels[index] == label and index not in checker.evidence)
                _raise_ambiguous_row(table, next(unconfirmed), label)
        totals = [label for label in categories if label.is_total and checker.label_counts[label] == 1]
        for label in sorted(totals, key=last_rows.__getitem__)[-_MAX_COMPOUND_FAILURES:]:
            row_index = last_rows[label]
            if any(_resembles_total(numbers[row_index], block) for block in checker.list_blocks(row_index)):
                if label.is_bare and checker.is_at_edge(row_index):
                    _raise_ambiguous_row(table, row_index, label)
                inexact_totals[row_index] = label
        labels = {row_index: label for row_index, label in labels.items() if label not in categories}
    if not labels:
        return []
    digits = sum(checker.evidence.values())
    if any(map(checker.is_at_edge, labels)):
        digits += _EDGE_DIGITS
    if any(label.is_bare and label.is_total for label in labels.values()):
        digits += _BARE_TOTAL_DIGITS
    if digits < _AMBIGUOUS_DIGITS:
        return []
    if digits < _CONCLUSIVE_DIGITS:
        _raise_ambiguous_row(table, *labels.popitem())
    if inexact_totals and not all(map(checker.is_at_edge, labels)):  # the table has subtotals, and one is out of date
        _raise_ambiguous_row(table, *min(inexact_totals.items()))
    return list(labels)


def _are_proportional(columns: Array) -> bool:
    """Return whether all `columns` are multiples of one, so that if one sums to its last row, all do."""
    columns = np.nan_to_num(columns)
    singular_values = np.linalg.svdvals(columns / np.abs(columns).max(axis=0))
    return len(singular_values) < 2 or singular_values[1] < _MIN_RELATIVE_RESIDUAL * singular_values[0]


def _is_unlabelled_total(table: Table, numbers: Array, row_index: int, other_indices: Array) -> bool:
    """Return whether the row `row_index` sums the rows `other_indices`, and has a missing value or a unique label."""
    row = numbers[row_index]
    text_columns = [cells for name, cells in table.columns.items() if not table.holds_numbers_or_dates(name)]
    if len(other_indices) < _MIN_UNLABELLED_TERMS or not (text_columns or np.isnan(row).any()):
        return False
    other_rows = numbers[other_indices]
    sums = _match_columns(row, other_rows, np.sum)
    means = _match_columns(row, other_rows, np.mean)
    if any(total is None and mean is None for total, mean in zip(sums, means, strict=True)):
        return False
    if sum(filter(None, sums)) + _EDGE_DIGITS < _CONCLUSIVE_DIGITS:
        return False
    if (np.isnan(row) & ~np.isnan(other_rows).any(axis=0)).any():
        return True
    if any(cells[row_index] == "" and (cells[other_indices] != "").all() for cells in table.columns.values()):
        return True
    has_label = any(cells[row_index] != "" and (cells == cells[row_index]).sum() == 1 for cells in text_columns)
    summed_columns = np.flatnonzero(~np.isnan(row))[list(map(bool, sums))]
    return has_label and not _are_proportional(other_rows[:, summed_columns])


def find_summaries(table: Table, excluded_names: Collection[str]) -> Array:
    """Return a mask of the rows that summarize other rows. The columns `excluded_names` hold no measurements."""
    is_summary = np.zeros(len(table), bool)
    names = [name for name in table.columns if name not in excluded_names and table.holds_numbers(name)]
    if not names:
        return is_summary
    numbers = np.column_stack([table.parse_column(name).values for name in names])
    is_summary[_find_labelled_summaries(table, numbers)] = True
    data_indices = np.flatnonzero(~is_summary)
    if len(data_indices) > _MIN_UNLABELLED_TERMS:
        is_summary[data_indices[-1]] = _is_unlabelled_total(table, numbers, data_indices[-1], data_indices[:-1])
        is_summary[data_indices[0]] = _is_unlabelled_total(table, numbers, data_indices[0], data_indices[1:])
    return is_summary
