"""Locks a results directory, and writes the results of a sweep to its files."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from semdeap.config.experiment import Experiment
from semdeap.errors import InputError
from semdeap.files import open_atomic
from semdeap.sweep.results.dataset_store import get_dataset_path, write_dataset
from semdeap.sweep.results.history import HISTORY_FILE, HistoryDatabase
from semdeap.sweep.results.locking import LOCK_FILE, acquire_directory_lock
from semdeap.sweep.results.manifest import (
    MANIFEST_FILE,
    GroupKey,
    Manifest,
    create_manifest,
    get_planned_run_counts,
    get_setup_parameters,
    read_manifest,
    write_manifest,
)
from semdeap.sweep.results.resumption import check_resumption, merge_manifests
from semdeap.sweep.results.runs_csv import RUNS_FILE, RunTable
from semdeap.sweep.results.versions import ResultsChange
from semdeap.sweep.run_group import RunGroup, RunRecord

_PROGRAMS_DIRECTORY = "programs"  # for programs of several lines, which `runs.csv` cannot hold


@contextlib.contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` if it is missing, and hold its exclusive lock inside the block."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = acquire_directory_lock(directory)
    except filelock.Timeout:
        raise InputError(f"{directory} is in use by another sweep") from None
    except OSError as error:
        raise InputError(f"{directory} cannot be the results directory: {error.strerror}") from None
    try:
        lock_path = Path(lock.lock_file)
        has_foreign_content = lock_path.name == LOCK_FILE and lock_path.stat().st_size > 0
        if has_foreign_content and not (directory / MANIFEST_FILE).exists():
            raise InputError(f"{lock_path} belongs to another program; choose another directory")
        yield
    finally:
        lock.release()


class ResultsDirectory:
    """The single writer of a results directory. The caller must hold `lock_directory`.

    Attributes:
        path: The path of the directory.
        run_table: Its `runs.csv`.
        refused_groups: The experiment's groups that lack runs but cannot be resumed, with the change that prevents it.
    """

    def __init__(self, path: Path, experiment: Experiment) -> None:
        """Read the directory `path`, and raise `InputError` unless `experiment` may add runs. Nothing is written."""
        self.path = path
        self.refused_groups: dict[GroupKey, ResultsChange] = {}
        self._experiment = experiment
        self._manifest = create_manifest(experiment)
        self._stored_manifest: Manifest | None = None
        if not any((path / name).exists() for name in (MANIFEST_FILE, RUNS_FILE, HISTORY_FILE)):
            self.run_table = RunTable(path, self._manifest)
            return

        self._stored_manifest = read_manifest(path)
        self.run_table = RunTable(path, merge_manifests(self._stored_manifest, self._manifest))
        self._manifest, outdated_groups = check_resumption(
            path, self._stored_manifest, self._manifest, experiment, self.run_table.list_completed_groups()
        )
        self.refused_groups = {key: change for key, change in outdated_groups.items() if self._has_missing_runs(key)}
        if (path / HISTORY_FILE).exists():
            with contextlib.closing(HistoryDatabase(path)) as database:
                database.check_readable()

    def _has_missing_runs(self, key: GroupKey) -> bool:
        return len(self.run_table.list_missing_runs(key, self._experiment.run_count)) > 0

    def has_runnable_groups(self) -> bool:
        """Return whether a group of the experiment lacks runs and is not refused."""
        keys = itertools.product(self._experiment.problems, (setup.name for setup in self._experiment.setups))
        return any(key not in self.refused_groups and self._has_missing_runs(key) for key in keys)

    def list_stale_subgoals(self) -> set[str]:
        """Return the problems whose stored subgoal no completed run has used, if any definition has since changed."""
        stored = self._stored_manifest
        if stored is None or all(stored.get(key) == value for key, value in self._manifest.items() if key != "sweeps"):
            return set()
        subgoal_setups = {name for name in stored["setups"] if get_setup_parameters(stored, name)["subgoal.weight"]}
        analyzed_problems = {problem for problem, setup in get_planned_run_counts(stored) if setup in subgoal_setups}
        completed_groups = self.run_table.list_completed_groups()
        return analyzed_problems - {problem for problem, setup in completed_groups if setup in subgoal_setups}

    @contextlib.contextmanager
    def open_for_writing(self) -> Iterator[None]:
        """Update the manifest and the datasets, allow `add_runs` inside the block, and sort `runs.csv` after it."""
        if repr(self._manifest) != repr(self._stored_manifest):  # unlike `==`, this also compares the order of keys
            write_manifest(self.path, self._manifest)
        for problem in self._experiment.problems.values():
            if problem:
                write_dataset(get_dataset_path(self.path, problem.digest), problem)
        self.run_table.prepare_for_appending()
        try:
            with contextlib.closing(HistoryDatabase(self.path, writable=True)) as self._history_database:
                yield
        except sqlite3.Error as error:
            raise OSError(f"{self.path / HISTORY_FILE}: {error}") from None
        self.run_table.sort_rows()

    def add_runs(self, records: list[tuple[RunGroup, RunRecord]]) -> None:
        """Store `records`. Their rows are written last, so that a run with a row is complete even after a crash."""
        rows = []
        for group, record in records:
            row: dict[str, Any] = record.row | {"run": record.run}
            if "\n" in row.get("program", ""):
                row["program"] = self._write_program(f"{row['seed']}-{record.run}.txt", row["program"])
            rows.append((group.key, row))
        self._history_database.insert_histories(
            (*group.key, record.run, record.history) for group, record in records if record.history
        )
        self.run_table.append_rows(rows)

    def _write_program(self, file_name: str, program: str) -> str:
        """Write the text `program` to the file `file_name`, and return its path relative to the directory."""
        (self.path / _PROGRAMS_DIRECTORY).mkdir(exist_ok=True)
        relative_path = f"{_PROGRAMS_DIRECTORY}/{file_name}"
        with open_atomic(self.path / relative_path) as file:
            file.write(program.encode())
        return relative_path
