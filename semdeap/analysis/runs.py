"""Reading and validating the `runs.csv` of a finished or unfinished sweep, and `semdeap.load`."""

import contextlib
import csv
import functools
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from semdeap.config.seeds import derive_seed
from semdeap.errors import InputError
from semdeap.files import escape_csv_formula
from semdeap.sweep.results.history import HISTORY_FILE, HistoryDatabase
from semdeap.sweep.results.manifest import Manifest, get_setup_parameters, read_manifest
from semdeap.sweep.results.runs_csv import COLUMNS, FORMAT_2_COLUMNS, RUNS_FILE, check_seed

_CHUNK_ROW_COUNT = 10_000
_FIRST_DATA_LINE = 2  # the line number of the row with index 0
# Seeds and sizes are read as text, since they can exceed the precision of a float.
_TEXT_COLUMNS = ("problem", "setup", "program", "failure", "seed", "best_size")
_REQUIRED_COLUMNS = ["success", "train_error"]  # of every run that did not fail
_REQUIRED_GP_COLUMNS = ["best_size", "program"]  # of such a run if it has generations


def _is_complete_row(line: bytes, header: bytes, manifest: Manifest) -> bool:
    """Return whether `line`, a last line without a newline, holds a complete row.

    A spreadsheet saves a complete row in this form, whereas a killed sweep leaves a truncated one.
    """
    setups = {escape_csv_formula(setup): setup for setup in manifest["setups"]}
    try:
        csv.field_size_limit(max(csv.field_size_limit(), len(line)))
        columns, values = csv.reader(io.StringIO((header + line).decode("utf-8-sig")), strict=True)
        row = dict(zip(columns, values, strict=True))
        parameters = get_setup_parameters(manifest, setups[row["setup"]])
    except ValueError, LookupError, csv.Error:
        return False
    if columns[-1] == "initial_trees":
        # The true value is at least the population size, and a truncated one is smaller.
        return not row["last_generation"] or int(values[-1] or 0) >= parameters["population"]
    expected_value = parameters.get("varied", {}).get(columns[-1], "")
    return values[-1].lower() == str(expected_value).lower()


def _count_complete_rows(path: Path, manifest: Manifest) -> int:
    """Return the number of lines below the header of `path`, excluding a truncated last line."""
    row_count = 0
    with path.open("rb") as file:
        header = file.readline()
        if b"\r" in header.rstrip():
            raise ValueError("its lines end in a carriage return without a line feed")
        for line in file:
            if line.endswith(b"\n") or _is_complete_row(line, header, manifest):
                row_count += 1
    return row_count


def _unescape_names(chunk: pd.DataFrame, column: str, path: Path, manifest: Manifest) -> pd.Series:
    """Return `column` of `chunk`, which is "problem" or "setup", with the names spelled as in `manifest`."""
    names = chunk[column].map({escape_csv_formula(name): name for name in manifest[f"{column}s"]})
    if names.isna().any():
        index = names.isna().idxmax()
        location = f"{path}: line {index + _FIRST_DATA_LINE}"
        raise InputError(f"{location} has the {column} '{chunk[column][index]}', which is not in the sweep")
    return names


def _check_required_values(chunk: pd.DataFrame, path: Path) -> None:
    """Raise an `InputError` if a run in `chunk` that did not fail lacks a required value."""
    is_incomplete = chunk[_REQUIRED_COLUMNS].isna().any(axis=1)
    is_incomplete |= chunk["last_generation"].notna() & chunk[_REQUIRED_GP_COLUMNS].isna().any(axis=1)
    is_damaged = is_incomplete & chunk["failure"].isna()
    if is_damaged.any():
        line = is_damaged.idxmax() + _FIRST_DATA_LINE
        raise InputError(f"{path}: line {line} is damaged; delete it to redo its run")


def _parse_seeds(chunk: pd.DataFrame, path: Path, manifest: Manifest) -> pd.Series:
    """Return the seeds of `chunk` as integers. Raise an `InputError` if a spreadsheet has rounded one."""
    seeds = chunk["seed"].fillna("").astype(str)
    may_be_rounded = ~seeds.str.isdecimal() | seeds.str.endswith("000")
    for run in chunk[may_be_rounded].itertuples():
        get_expected_seed = functools.partial(
            derive_seed, manifest["settings"]["seed"], run.problem, run.setup, run.run
        )
        check_seed(path, run.Index + _FIRST_DATA_LINE, seeds[run.Index], get_expected_seed)
    return seeds.astype("int64")


def _parse_chunk(chunk: pd.DataFrame, path: Path, manifest: Manifest) -> pd.DataFrame:
    """Validate `chunk`, and return it with the current format's columns, unescaped names and numeric types."""
    missing_columns = set(COLUMNS) - set(chunk.columns) - set(FORMAT_2_COLUMNS)
    if missing_columns:
        raise ValueError(f"it lacks the column {min(missing_columns)}; was it saved with another separator?")
    varied_columns = chunk.columns.difference(COLUMNS, sort=False)
    chunk = chunk.dropna(how="all").reindex(columns=[*COLUMNS, *varied_columns])
    for column in ("problem", "setup"):
        chunk[column] = _unescape_names(chunk, column, path, manifest)
    _check_required_values(chunk, path)
    chunk["run"] = chunk["run"].astype("int64")
    chunk["seed"] = _parse_seeds(chunk, path, manifest)
    chunk["best_size"] = chunk["best_size"].astype(float)
    return chunk


def read_run_chunks(directory: Path, manifest: Manifest) -> Iterator[pd.DataFrame]:
    """Yield the rows of `runs.csv` in `directory` in chunks, since all its programs may not fit in memory.

    Raises:
        InputError: If the file is unreadable, damaged, or inconsistent with `manifest`.
    """
    path = directory / RUNS_FILE
    dtypes: dict[str, Any] = dict.fromkeys(COLUMNS, float) | dict.fromkeys(_TEXT_COLUMNS, object)
    try:
        row_count = _count_complete_rows(path, manifest)
        if row_count == 0:
            return
        chunks = pd.read_csv(
            path,
            dtype=dtypes,
            nrows=row_count,
            chunksize=_CHUNK_ROW_COUNT,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
        )
        for chunk in chunks:
            yield _parse_chunk(chunk, path, manifest)
    except InputError:
        raise
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def check_unique_runs(runs: pd.DataFrame, source: str) -> None:
    """Raise an `InputError` that names `source` if `runs` lists a run twice, which would bias every statistic."""
    key_columns = ["problem", "setup", "run"]
    is_duplicate = runs.duplicated(key_columns)
    if is_duplicate.any():
        problem, setup, run = runs[is_duplicate].iloc[0][key_columns]
        raise InputError(
            f"{source}: run {run} of {setup} on {problem} is listed twice; run the sweep again to remove the duplicate"
        )


def _read_generations(directory: Path, runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each generation of each of `runs`, from the history database in `directory`."""
    groups = runs.dropna(subset="last_generation").groupby(["problem", "setup"], sort=False)
    frames: dict[tuple[str, str, int], pd.DataFrame] = {}
    with contextlib.closing(HistoryDatabase(directory)) as database:
        for (problem, setup), run_numbers in groups["run"]:
            histories = {
                run: pd.DataFrame(rows, columns=columns)
                for run, columns, rows in database.read_histories(problem, setup)
            }
            for run in sorted(run_numbers):
                if run not in histories:
                    raise InputError(f"{directory / HISTORY_FILE} lacks run {run} of {setup} on {problem}")
                frames[problem, setup, run] = histories[run]
    index_columns = ["problem", "setup", "run", "generation"]
    if not frames:
        return pd.DataFrame(columns=index_columns)
    return pd.concat(frames).rename_axis(index_columns).reset_index()


def load(folder: str | os.PathLike[str], generations: bool = False) -> pd.DataFrame:
    """Read the results of a finished or unfinished sweep.

    Args:
        folder: The sweep's results directory.
        generations: Whether to return the statistics of each generation instead of each run's result.

    Returns:
        A row for each run, with the columns of `runs.csv`; or a row for each generation of each run.

    Raises:
        InputError: If `folder` is not a results directory, or its files are damaged.
    """
    directory = Path(folder)
    chunks = list(read_run_chunks(directory, read_manifest(directory)))
    runs = pd.concat(chunks, ignore_index=True) if chunks else pd.DataFrame(columns=COLUMNS)
    check_unique_runs(runs, str(directory))
    return _read_generations(directory, runs) if generations else runs
