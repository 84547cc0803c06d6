"""The commands that take a saved model: predict and export."""

import csv
import sys
from argparse import Namespace
from pathlib import Path
from typing import Literal

lazy from sympy import srepr

from semdeap.errors import InputError
from semdeap.files import escape_csv_formula
from semdeap.plugins import Plugin
from semdeap.primitives.primitive import Primitive
from semdeap.programs.model import Model
from semdeap.tables.options import TableOptions, parse_decimal_mark, parse_separator
lazy from semdeap.fitting.prediction import predict_file


def parse_primitives(text: str | None) -> list[str | Primitive] | None:
    """Split `text`, the value of `--primitives`, at its commas, and import each entry that is a `module:attribute`."""
    if text is None:
        return None
    primitives = []
    for entry in text.split(","):
        primitive = Plugin.from_target("primitive", entry, Path.cwd()).load_object() if ":" in entry else entry
        if not isinstance(primitive, str | Primitive):
            raise InputError(
                f"in --primitives {text}, each module:attribute must be a semdeap.Primitive(function, arity)"
            )
        primitives.append(primitive)
    return primitives


def get_table_options(arguments: Namespace, command: Literal["fit", "predict"]) -> TableOptions:
    """Return the table reader's options among the `arguments` of `command`."""
    return TableOptions(
        separator=parse_separator(arguments.separator),
        decimal=parse_decimal_mark(arguments.decimal),
        header_row=arguments.header_row,
        keep_rows=arguments.keep_rows,
        categorical=tuple(arguments.categorical) if command == "fit" else (),
        interface=command,
    )


def _load_model(arguments: Namespace) -> Model:
    """Load the model that `arguments` names, and apply `--size` to it."""
    primitives = parse_primitives(arguments.primitives) or []
    user_primitives = [primitive for primitive in primitives if isinstance(primitive, Primitive)]
    model = Model.load(arguments.model, user_primitives)
    return model.at_most(arguments.size) if arguments.size else model


def _format_prediction(value: object, model: Model) -> str:
    """Return `value`, a label, truth value or number that `model` predicted, as a CSV cell."""
    if value is None:
        return "nan"
    if isinstance(value, str):
        return value if value in ("+", "-") else escape_csv_formula(value)  # a lone sign is not a formula
    return f"{value:g}" if model.boolean else repr(value)


def run_predict_command(arguments: Namespace) -> None:
    """Print a model's predictions as CSV, with a column for each target and a line for each row of the table."""
    model = _load_model(arguments)
    predictions = predict_file(model, arguments.data, get_table_options(arguments, "predict"))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(escape_csv_formula, model.targets))
    writer.writerows([_format_prediction(value, model) for value in row] for row in predictions.tolist())


def run_export_command(arguments: Namespace) -> None:
    """Print a model's formula as LaTeX, as a SymPy expression or as a Python module."""
    model = _load_model(arguments)
    match arguments.form:
        case "latex":
            print(model.to_latex())
        case "sympy":
            print(srepr(model.to_sympy()))  # unlike `str`, it quotes the column names
        case "python":
            print(model.to_python().rstrip())
