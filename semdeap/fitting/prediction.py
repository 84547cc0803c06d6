"""Applying a model to a user's file, with one result for each of its rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from semdeap.errors import pluralize
from semdeap.jit.arrays import Array
from semdeap.programs.categories import MISSING_LEVEL
from semdeap.programs.model import Model
from semdeap.tables.model_inputs import list_categorical_columns, read_model_inputs
from semdeap.tables.options import TableOptions
from semdeap.tables.reading import read_aligned_table


def predict_file(model: Model, path: Path, options: TableOptions) -> Array:
    """Return objects of shape (rows, targets), with a row for each row below the header of the file at `path`.

    A row that is not data, or lacks a number or a date that the formula needs, is NaN. Warnings become notices.
    """
    used_columns = model.used
    encodings = [encoding for encoding in model.inputs.values() if encoding.column in used_columns]
    options = replace(options, categorical=list_categorical_columns(encodings))
    table, empty_lines, all_lines = read_aligned_table(path, used_columns or model.columns, options)
    inputs = read_model_inputs(table, encodings, is_boolean=model.boolean)
    is_incomplete = inputs.isna().any(axis=1).to_numpy()
    incomplete_lines = table.lines[is_incomplete]
    inputs = inputs[~is_incomplete]
    missing_level_count = sum(encoding.level == MISSING_LEVEL for encoding in encodings)
    if used_columns and missing_level_count == len(used_columns):  # an empty row is then a valid input
        inputs = pd.concat([inputs, pd.DataFrame(MISSING_LEVEL, empty_lines, inputs.columns)]).sort_index()
    else:
        incomplete_lines = np.concatenate([incomplete_lines, empty_lines])
    if len(incomplete_lines):
        count = pluralize(len(incomplete_lines), "row")
        table.print_notice(f"nan is printed for {count} without a value; the first is line {incomplete_lines.min()}")
    predictions = np.full((len(all_lines), len(model.targets)), np.nan, object)
    if len(inputs):
        with table.report_warnings():
            values = model.predict(inputs.reindex(columns=model.columns))
        predictions[np.searchsorted(all_lines, inputs.index)] = values.reshape(len(inputs), -1)
    return predictions
