"""Problems that are read from a user's table."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from semdeap.errors import InputError, pluralize
from semdeap.objectives.objective import MAX_LABEL_COUNT
from semdeap.problems.arrays import Array, is_binary
from semdeap.problems.problem import Problem
from semdeap.problems.splits import Folds, Holdout, split_problem
from semdeap.programs.categories import format_categories
from semdeap.programs.encoding import Encoding, encode_columns
from semdeap.tables.cases import select_cases
from semdeap.tables.labels import read_known_labels
from semdeap.tables.model_inputs import check_same_units, read_model_inputs
from semdeap.tables.options import TableOptions
from semdeap.tables.reading import read_table
from semdeap.tables.table import Table


def _list_labels(table: Table, targets: pd.DataFrame) -> tuple[str, ...]:
    """Return the class labels of a text target in alphabetical order, or () if `targets` are numeric."""
    if not any(map(table.holds_text, targets)):
        return ()
    if targets.shape[1] > 1:
        raise InputError(f"{table.path}: a target of labels must be the only one, but there are {targets.shape[1]}")
    name = targets.columns[0]
    labels = sorted(set(format_categories(targets[name])), key=lambda label: (label.casefold(), label))
    if len(labels) > min(MAX_LABEL_COUNT, max(2, len(table) / 2)):
        raise InputError(f"{table.path}: '{name}' has {len(labels):,} distinct values, too many to be labels")
    table.print_notice(f"the labels are numbered from 0 in this order: {', '.join(labels)[:200]}")
    return tuple(labels)


def _encode_labels(values: Array, labels: tuple[str, ...]) -> Array:
    """Return the index of each of `values` in `labels`, or -1 if it is not among them."""
    return pd.Index(labels).get_indexer(format_categories(values)).astype(float)


def _read_test_target(table: Table, name: str, labels: tuple[str, ...]) -> Array:
    """Return the test table's target `name`, as indices in `labels` if there are any. No value may be missing."""
    values = read_known_labels(table, name, labels) if labels else table.get_numbers(name)
    table.check_cells(name, pd.isna(values), "is a missing value")
    if not labels:
        table.report_conversions([name])
        return values
    indices = _encode_labels(values, labels)
    table.check_cells(name, indices < 0, "is a label that no training row has")
    return indices


@dataclass(frozen=True)
class TableProblem:
    """The definition of a table problem in a parameter file. At most one of `test`, `holdout` and `folds` may be set.

    Attributes:
        data: The path of the table.
        targets: The names of the target columns.
        test: The path of a table of test rows.
        holdout: The fraction of the rows that form the test set.
        folds: The number of cross-validation folds.
        standardize: Whether the search uses standardized inputs.
        weights: The name of the column of sample weights.
        options: The reader's options for both tables.
    """

    data: Path
    targets: list[str]
    test: Path | None = None
    holdout: float = 0.0
    folds: int = 0
    standardize: bool = False
    weights: str = ""
    options: TableOptions = field(default_factory=TableOptions)

    def _read_weights(self, table: Table, lines: Array | pd.Index) -> Array | None:
        """Return the weights of the rows of `table` at `lines`, or None if there is no such column."""
        if not self.weights:
            return None
        name = table.find_column(self.weights)
        weights = table.get_numbers(name)
        is_invalid = np.isin(table.lines, lines) & ~(weights >= 0)
        table.check_cells(name, is_invalid, "is not a weight, which must be a number of at least 0")
        table.report_conversions([name])
        return weights[np.searchsorted(table.lines, lines)]

    def _add_test_rows(self, problem: Problem, training_table: Table, encodings: tuple[Encoding, ...]) -> Problem:
        """Return `problem` with the rows of the test file, none of which may lack a value."""
        assert self.test is not None
        table = read_table(self.test, self.targets, self.options)
        inputs = read_model_inputs(table, encodings)
        for name, values in inputs.items():
            table.check_cells(table.find_column(name), values.isna().to_numpy(), "is a missing value")
        check_same_units(training_table, table, [*inputs, *map(training_table.find_column, self.targets)])
        with table.report_warnings():
            X = encode_columns(inputs, encodings)
        targets = [_read_test_target(table, table.find_column(name), problem.labels) for name in self.targets]
        return replace(problem, test=(X, np.column_stack(targets)), test_weights=self._read_weights(table, table.lines))

    def _split_rows(self, problem: Problem) -> Problem:
        """Return `problem` with its folds or its held-out rows, if it has either."""
        row_count = len(problem.y)
        if self.folds > row_count:
            raise InputError(f"folds ({self.folds:,}) must not exceed the number of rows ({row_count:,})")
        if self.folds:
            return replace(problem, source=Folds(self.folds))
        if not self.holdout:
            return problem
        test_count = round(self.holdout * row_count)
        if not test_count:
            raise InputError(f"holdout {self.holdout} of {pluralize(row_count, 'row')} leaves no row to test on")
        is_test = np.random.default_rng(0).permutation(row_count) < min(test_count, row_count - 1)
        return replace(split_problem(problem, is_test), source=Holdout())

    def read_problem(self) -> tuple[Problem, dict[str, str]]:
        """Return the problem, and the column or category name of each of its inputs."""
        if bool(self.test) + bool(self.holdout) + bool(self.folds) > 1:
            raise InputError("a table may have only one of test, holdout and folds")
        table = read_table(self.data, self.targets, self.options)
        for name in self.options.categorical:
            table.find_column(name)  # raises for an unknown name
        ignored_columns = [self.weights] if self.weights else []
        inputs, targets, encodings = select_cases(table, self.targets, ignored_columns, use_text=False)
        X = encode_columns(inputs, encodings)
        labels = _list_labels(table, targets)
        y = _encode_labels(targets.to_numpy(), labels) if labels else np.ascontiguousarray(targets, float)
        if len(self.targets) == 1:
            y = y.ravel()
        constants = () if is_binary(X, y) else (1.0,)
        weights = self._read_weights(table, inputs.index)
        problem = Problem(X, y, constants=constants, weights=weights, standardize=self.standardize, labels=labels)
        input_columns = dict(zip(problem.inputs, (encoding.name for encoding in encodings), strict=True))
        if self.test:
            return self._add_test_rows(problem, table, encodings), input_columns
        return self._split_rows(problem), input_columns
