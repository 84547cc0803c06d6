"""Reads and writes `runs.csv`, the only record of which runs are done.

Rows are appended as runs finish, and sorted when the sweep ends. Every row is one line.
"""

import csv
import functools
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from semdeap.config.seeds import derive_seed
from semdeap.errors import InputError
from semdeap.files import escape_csv_formula, open_atomic
from semdeap.sweep.results.manifest import GroupKey, Manifest, get_planned_run_counts, list_varied_keys

RUNS_FILE = "runs.csv"

# The columns that a directory of format 1 lacks.
FORMAT_2_COLUMNS = ("evaluations", "train_rmse", "test_rmse", "train_r2", "test_r2", "unshrunk_size")
COLUMNS = (
    "problem",
    "setup",
    "run",
    "seed",
    "success",
    "last_generation",
    "train_error",
    "test_error",
    "train_hits",
    "test_hits",
    "best_size",
    "mean_size",
    "cpu_seconds",
    "program",
    "failure",
    "success_generation",
    *FORMAT_2_COLUMNS,
    "initial_trees",
)

# The in-memory index of one row: the position of its line, and the values that the sweep's summary needs.
_ENTRY_TYPE = np.dtype(
    [
        ("offset", np.int64),  # in bytes
        ("length", np.int32),  # in bytes; 0 if the run is missing
        ("failed", bool),
        ("success", bool),
        ("train_error", float),
        ("cpu_seconds", float),
        ("test_error", float),  # NaN without a test set
    ]
)

_MAX_ROUNDING_ERROR = 1e-4  # relative, of a seed that a spreadsheet has saved in scientific notation


def _format_line(values: Iterable[Any]) -> bytes:
    """Return `values` as one line of CSV. None becomes an empty cell."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow(values)
    return buffer.getvalue().encode()


def _parse_line(line: bytes, columns: list[str]) -> dict[str, str]:
    """Return the cells of `line` by the names `columns`. Raise `ValueError` or `csv.Error` if it is malformed."""
    if not line.endswith(b"\n"):
        raise ValueError("the line is truncated")
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))  # the size of an SGX program can have that many digits
    cells = next(csv.reader([line.decode("utf-8-sig")], strict=True), [])
    return dict(zip(columns, cells, strict=True))


def _get_completed_mask(entries: np.ndarray) -> np.ndarray:
    """Return a Boolean mask of the `entries` whose runs are recorded and did not fail."""
    return (entries["length"] > 0) & ~entries["failed"]


def check_seed(path: Path, line_number: int, seed: str, get_expected_seed: Callable[[], int]) -> None:
    """Raise `InputError` if the text `seed` at `line_number` of `path` shows that a spreadsheet has rounded the file.

    The errors are then rounded too, and cannot be recovered. `get_expected_seed` is called only if `seed` looks round.
    """
    if seed.isdecimal():
        if not seed.endswith("000"):
            return
        if not 0 < abs(int(seed) - get_expected_seed()) < _MAX_ROUNDING_ERROR * int(seed):
            return
    raise InputError(
        f"{path}: line {line_number} has the seed '{seed[:30]}', so a spreadsheet has probably rounded its numbers; "
        "restore the file, or delete those lines and run the sweep again"
    )


class RunTable:
    """The `runs.csv` of a results directory, with an index of its rows.

    Attributes:
        path: The path of the file.
        entries: For every run group, in sorted file order, an array of `_ENTRY_TYPE` that is indexed by run number.
    """

    def __init__(self, directory: Path, manifest: Manifest) -> None:
        """Index the file in `directory`, if it exists, for the runs that `manifest` plans. Nothing is written."""
        self.path = directory / RUNS_FILE
        self._setups = manifest["setups"]
        self._sweep_seed = manifest["settings"]["seed"]
        self._columns = [*COLUMNS, *list_varied_keys(manifest)]
        self._file_columns = self._columns  # an existing file may have fewer
        self._needs_rewrite = True  # the header is missing or outdated, or the file has lines that are not indexed

        run_counts = get_planned_run_counts(manifest)
        all_keys = ((problem, setup) for problem in manifest["problems"] for setup in manifest["setups"])
        self.entries = {key: np.zeros(run_counts[key], _ENTRY_TYPE) for key in all_keys if key in run_counts}
        if self.path.exists():
            self._index_file()

    def list_completed_groups(self) -> list[GroupKey]:
        """Return the groups that have a run that did not fail."""
        return [key for key, entries in self.entries.items() if _get_completed_mask(entries).any()]

    def list_missing_runs(self, key: GroupKey, run_count: int) -> np.ndarray:
        """Return the run numbers below `run_count` that are absent from the group `key`, or have failed."""
        return np.flatnonzero(~_get_completed_mask(self.entries[key][:run_count])).astype(np.int32)

    def prepare_for_appending(self) -> None:
        """Create or update the header, and remove a truncated last line and the failed runs, which are retried."""
        for entries in self.entries.values():
            if entries["failed"].any():
                entries[entries["failed"]] = 0
                self._needs_rewrite = True
        if self._needs_rewrite:
            self._rewrite_file()

    def append_rows(self, rows: list[tuple[GroupKey, dict[str, Any]]]) -> None:
        """Append `rows`, each a group and one run's values by column. If writing fails, none is appended."""
        lines = []
        for (problem, setup), row in rows:
            names = {"problem": escape_csv_formula(problem), "setup": escape_csv_formula(setup)}
            lines.append(self._format_row(row | names | self._setups[setup].get("varied", {})))

        with self.path.open("ab", buffering=0) as file:
            offset = file.tell()
            unwritten = memoryview(b"".join(lines))
            try:
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
            except BaseException:
                file.truncate(offset)
                raise
        for (key, row), line in zip(rows, lines, strict=True):
            self._index_row(key, row, offset, len(line))
            offset += len(line)

    def sort_rows(self) -> None:
        """Sort the file by problem, setup and run, unless it is already sorted."""
        offsets = np.concatenate([entries["offset"][entries["length"] > 0] for entries in self.entries.values()])
        if self._needs_rewrite or (np.diff(offsets) <= 0).any():
            self._rewrite_file()

    def _format_row(self, row: dict[str, Any]) -> bytes:
        """Return the line for `row`, with an empty cell for every column that it lacks."""
        return _format_line(row.get(column) for column in self._columns)

    def _index_row(self, key: GroupKey, row: dict[str, Any], offset: int, length: int) -> None:
        """Set the entry for `row` of the group `key`, whose line has `length` bytes and starts at `offset`."""
        has_failed = bool(row.get("failure"))
        measures = [0.0 if has_failed else float(row[column]) for column in ("success", "train_error", "cpu_seconds")]
        test_error = np.nan if row.get("test_error", "") == "" else float(row["test_error"])
        self.entries[key][int(row["run"])] = (offset, length, has_failed, *measures, test_error)

    def _read_header(self, header: bytes) -> None:
        """Take the file's columns from its first line `header`. Raise `InputError` if a sweep did not write them."""
        self._file_columns = header.decode("utf-8-sig", "replace").rstrip().split(",")
        required_columns = set(COLUMNS) - set(FORMAT_2_COLUMNS)
        if not required_columns <= set(self._file_columns) <= set(self._columns):
            raise InputError(f"{self.path}: its columns are not the ones that the sweep wrote; was it edited?")
        self._needs_rewrite = header != _format_line(self._columns)

    def _index_line(self, line: bytes, line_number: int, offset: int, keys_by_cells: dict[GroupKey, GroupKey]) -> None:
        """Index `line`, which starts at `offset`. `keys_by_cells` maps the escaped names in the file to group keys."""
        row = _parse_line(line, self._file_columns)
        key = keys_by_cells[row["problem"], row["setup"]]
        run = int(row["run"])
        check_seed(self.path, line_number, row["seed"], functools.partial(derive_seed, self._sweep_seed, *key, run))
        if self.entries[key]["length"][run]:  # a duplicate, which replaces the earlier line
            self._needs_rewrite = True
        self._index_row(key, row, offset, len(line))

    def _index_file(self) -> None:
        """Index every line of the file. A malformed line is an error, unless it is blank or the last."""
        keys_by_cells = {
            (escape_csv_formula(problem), escape_csv_formula(setup)): (problem, setup)
            for problem, setup in self.entries
        }
        file_size = self.path.stat().st_size
        with self.path.open("rb") as file:
            header = file.readline()
            if len(header) == file_size and _format_line(self._columns).startswith(header):
                return  # there is no row, and the header may be truncated
            self._read_header(header)

            offset = len(header)
            for line_number, line in enumerate(file, start=2):
                try:
                    self._index_line(line, line_number, offset, keys_by_cells)
                except InputError:  # a subclass of ValueError
                    raise
                except ValueError, LookupError, csv.Error:
                    is_last_line = offset + len(line) >= file_size
                    if not is_last_line and line.strip(b", \r\n"):
                        message = f"{self.path}: line {line_number} is damaged; delete it to repeat its run"
                        raise InputError(message) from None
                    self._needs_rewrite = True
                offset += len(line)

    def _rewrite_file(self) -> None:
        """Atomically replace the file with its indexed rows in sorted order, under the current columns."""
        self.path.touch()
        with open_atomic(self.path) as new_file, self.path.open("rb") as old_file:
            offset = new_file.write(_format_line(self._columns))
            for entries in self.entries.values():
                for run in np.flatnonzero(entries["length"]).tolist():
                    old_file.seek(entries["offset"][run])
                    line = old_file.read(entries["length"][run])
                    if self._file_columns != self._columns or line.endswith(b"\r\n"):
                        line = self._format_row(_parse_line(line, self._file_columns))
                    entries["offset"][run] = offset
                    entries["length"][run] = len(line)
                    offset += new_file.write(line)
        self._file_columns = self._columns
        self._needs_rewrite = False
