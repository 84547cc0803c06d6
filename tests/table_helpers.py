"""In-process shortcuts for tests of the table reader."""

import contextlib
import csv
import io
import pkgutil
from pathlib import Path

import openpyxl
import pandas as pd

from semdeap.cli.parser import parse_arguments
from semdeap.tables.cases import select_cases
from semdeap.tables.options import TableOptions
from semdeap.tables.reading import read_table

DATA = Path(__file__).parent / "data"


def load_cases(path, target="y", **options):
    """Read the table at `path` under the `TableOptions` `options`, and return its cases for `target`."""
    return select_cases(read_table(path, [target], TableOptions(**options)), [target])


def list_rows(cases):
    """Return each row of `cases` as a list of its inputs and then its targets."""
    return pd.concat([cases.inputs, cases.targets], axis=1).to_numpy().tolist()


def list_levels(cases):
    """Return the categories of all categorical inputs of `cases`."""
    return [encoding.level for encoding in cases.encodings if encoding.level is not None]


def save_workbook(merged=(), **sheets):
    """Return the bytes of a workbook with the rows of `sheets`, in each of which the ranges `merged` are merged."""
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell_range in merged:
            sheet.merged_cells.add(cell_range)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def run_command(*argv):
    """Return the stdout of a command that runs in this process, without the signal handlers of `main`."""
    arguments = parse_arguments(list(map(str, argv)))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        pkgutil.resolve_name(arguments.handler)(arguments)
    return output.getvalue()


def run_predict(model, path, *options):
    """Return the first cell of each line that `semdeap predict` prints below its header."""
    model_path = path.with_name("model.json")
    model.save(model_path)
    return [row[0] for row in csv.reader(io.StringIO(run_command("predict", model_path, path, *options)))][1:]
