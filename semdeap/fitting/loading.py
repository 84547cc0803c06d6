"""Loading the training and test files of `semdeap fit`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from semdeap.errors import InputError
from semdeap.fitting.solver import MAX_CLASSES, FitOptions
from semdeap.jit.arrays import Array
from semdeap.problems.arrays import is_binary
from semdeap.programs.encoding import Encoding, encode_columns
from semdeap.programs.model import Model
from semdeap.programs.program import Program
from semdeap.search.boolean.search import is_dense_table, is_truth_table
from semdeap.tables.cases import find_complete_rows, select_cases
from semdeap.tables.dont_care import MAX_TRUTH_TABLE_INPUTS, find_contradiction
from semdeap.tables.labels import read_known_labels, read_labels
from semdeap.tables.model_inputs import check_same_units, list_categorical_columns, read_model_inputs
from semdeap.tables.options import TableOptions
from semdeap.tables.reading import read_table
from semdeap.tables.table import Table

# The bounds of a stated standard deviation, so that its square is finite and not 0.
_MIN_SIGMA = 1e-150
_MAX_SIGMA = 1e150
_MIN_BINARY_CLASSIFICATION_ROWS = 4  # with fewer rows, two distinct numbers are no evidence of labels


class LabelledRows(NamedTuple):
    """Labelled rows of a file.

    Attributes:
        inputs: The model's columns, with the line numbers as the index.
        y: A column for each target, with its numbers or its labels.
        sigma: Each row's stated standard deviation, or None.
    """

    inputs: pd.DataFrame
    y: Array
    sigma: Array | None = None

    def select_rows(self, mask: Array) -> LabelledRows:
        """Return the rows where `mask` is true."""
        return LabelledRows(self.inputs[mask], self.y[mask], None if self.sigma is None else self.sigma[mask])


@dataclass(frozen=True)
class ColumnRoles:
    """The roles of a file's columns. All others are inputs.

    Attributes:
        targets: The columns to predict.
        ignore: The columns that are excluded.
        sigma: The column with each row's standard deviation.
        as_labels: Whether a numeric target holds class labels.
    """

    targets: Sequence[str]
    ignore: Sequence[str] = ()
    sigma: str | None = None
    as_labels: bool = False


def _read_uncertainties(table: Table, name: str | None, lines: pd.Index) -> Array | None:
    """Return the column `name` on the rows at `lines`, or None if `name` is None."""
    if name is None:
        return None
    name = table.find_column(name)
    sigma = table.get_numbers(name)
    is_invalid = np.isin(table.lines, lines) & ~((sigma > _MIN_SIGMA) & (sigma < _MAX_SIGMA))
    table.check_cells(name, is_invalid, "is not an uncertainty, which must be a positive number")
    table.report_conversions([name])
    return sigma[np.searchsorted(table.lines, lines)]


def _list_classes(labels: Array) -> tuple[object, ...]:
    """Return the distinct `labels` in order, with integral floats converted to `int`."""
    classes = sorted(set(labels.tolist()))
    return tuple(int(label) if isinstance(label, float) and label.is_integer() else label for label in classes)


def _report_contradiction(table: Table, X: Array, targets: pd.DataFrame) -> None:
    """Print a notice if two rows of `table` have the same binary inputs `X` and different `targets`."""
    row_indices = find_contradiction(X, targets.to_numpy())
    if row_indices:
        first_line, second_line = targets.index[list(row_indices)]
        table.print_notice(
            f"lines {first_line} and {second_line} contradict each other, so the rows are fitted as noisy data"
        )


class FitInput:
    """The files of `semdeap fit`, read and validated before any search starts.

    Args:
        path: The training file.
        columns: The roles of its columns.
        options: The solver's options. An explicit noise model rules out classification.
        test: The test file, if there is one.
        table_options: How to read both files.

    Attributes:
        X: The encoded inputs of `data`, of shape (rows, inputs).
        model_template: A model with the columns, targets and classes, and a placeholder program.
        data: The rows of the training file.
        test: The rows of the test file, if there is one.
    """

    def __init__(
        self,
        path: Path,
        columns: ColumnRoles,
        options: FitOptions,
        test: Path | None,
        table_options: TableOptions | None = None,
    ) -> None:
        self._columns = columns
        table_options = table_options or TableOptions()
        table = read_table(path, columns.targets, table_options)
        for name in table_options.categorical:
            table.find_column(name)  # raises if it is unknown
        ignored = [*columns.ignore, *filter(None, [columns.sigma])]
        inputs, targets, encodings = select_cases(table, columns.targets, ignored)
        is_all_numeric = encodings == tuple(map(Encoding, inputs))
        self.X = inputs.to_numpy() if is_all_numeric else encode_columns(inputs, encodings)
        target = targets.columns[0] if targets.shape[1] == 1 else tuple(targets)
        self.model_template = Model(
            Program.parse("0"), tuple(inputs), target, encodings=() if is_all_numeric else encodings
        )
        y = targets.to_numpy()
        if self._is_classification(table, targets, options):
            target_name = targets.columns[0]
            if not table.holds_text(target_name):  # yes and no were read as numbers
                y = read_labels(table, target_name)[np.searchsorted(table.lines, targets.index), np.newaxis]
            classes = _list_classes(y[:, 0])
            if len(classes) > min(MAX_CLASSES, max(2, len(y) / 2)):
                raise InputError(
                    f"{path}: '{target}' has {len(classes):,} labels in {len(y):,} rows, too many to be classes"
                )
            self.model_template = replace(self.model_template, classes=classes)
        self.data = LabelledRows(inputs, y, _read_uncertainties(table, columns.sigma, inputs.index))
        self.test = self._read_test_rows(test, table) if test else None

    def _is_classification(self, table: Table, targets: pd.DataFrame, options: FitOptions) -> bool:
        """Return whether `targets` are labels: text, or two numbers without a stated noise or a full truth table."""
        if self._columns.as_labels or any(map(table.holds_text, targets)):
            if targets.shape[1] > 1 or self._columns.sigma:
                raise InputError(f"{table.path}: a target of labels must be the only one, and has no uncertainties")
            return True
        X = self.X
        y = targets.to_numpy()
        if self._columns.sigma or options.noise != "auto" or (is_truth_table(X, y) and is_dense_table(X)):
            return False
        if is_binary(X, y) and X.shape[1] <= MAX_TRUTH_TABLE_INPUTS:
            _report_contradiction(table, X, targets)
        return y.shape[1] == 1 and len(np.unique(y)) == 2 and len(y) >= _MIN_BINARY_CLASSIFICATION_ROWS

    def _read_test_rows(self, path: Path, training_table: Table) -> LabelledRows:
        """Read the complete rows at `path`, with the options, encodings and classes of `training_table`."""
        model = self.model_template
        encodings = list(model.inputs.values())
        categorical = (*training_table.options.categorical, *list_categorical_columns(encodings))
        table = read_table(path, model.targets, replace(training_table.options, categorical=categorical))
        inputs = read_model_inputs(table, encodings)
        names = list(map(table.find_column, model.targets))
        if model.classes:
            targets = {names[0]: read_known_labels(table, names[0], model.classes)}
        else:
            targets = {name: table.get_numbers(name) for name in names}
            table.report_conversions(names)
        input_columns = {table.find_column(name): values.to_numpy() for name, values in inputs.items()}
        check_same_units(training_table, table, [*model.columns, *model.targets])
        is_complete = find_complete_rows(table, input_columns | targets)
        if not is_complete.any():
            raise InputError(f"{path}: every row has a missing value")
        inputs = inputs[is_complete]
        with table.report_warnings():
            encode_columns(inputs, encodings)  # for its warnings about unknown categories
        y = np.column_stack(list(targets.values()))[is_complete]
        return LabelledRows(inputs, y, _read_uncertainties(table, self._columns.sigma, inputs.index))
