"""The entry points of `semdeap sweep`: running a sweep, and estimating its cost."""

import sys
from pathlib import Path

import numpy as np

from semdeap.config.experiment import Experiment
from semdeap.errors import InputError, pluralize, print_notice
from semdeap.problems.arrays import Array
from semdeap.sweep.estimation import estimate_cpu_seconds, format_cpu_time
from semdeap.sweep.executors.dispatch import Executor, dispatch_tasks
from semdeap.sweep.planning import check_engines, create_run_groups
from semdeap.sweep.progress import create_progress_bar
from semdeap.sweep.results.directory import ResultsDirectory, lock_directory
from semdeap.sweep.results.resumption import describe_refusal
from semdeap.sweep.results.subgoal_file import SUBGOALS_FILE, read_subgoals, write_subgoals
from semdeap.sweep.run_group import RunGroup, RunRecord
from semdeap.sweep.scheduler import BatchScheduler
from semdeap.sweep.subgoals import ModularityTask, load_user_subgoals, run_modularity_tasks
from semdeap.sweep.summary import print_summary
lazy from semdeap.modularity.monotonicity import Modularity

_MAX_PRINTED_FAILURES = 3  # distinct tracebacks


def _load_subgoals(directory: ResultsDirectory, user_subgoals: dict[str, Array]) -> dict[str, Array]:
    """Return the subgoals in `directory` merged with `user_subgoals`, and delete the stale ones from its file.

    Raises:
        InputError: If both have a subgoal for one problem, and they differ.
    """
    path = directory.path / SUBGOALS_FILE
    stale_problems = directory.list_stale_subgoals()
    stored_subgoals = read_subgoals(path) if path.exists() else {}
    subgoals = {name: subgoal for name, subgoal in stored_subgoals.items() if name not in stale_problems}
    for name, subgoal in user_subgoals.items():
        if not np.array_equal(subgoals.setdefault(name, subgoal), subgoal):
            raise InputError(
                f"{directory.path} holds a different sweep: the subgoal of {name} differs from subgoal.file's"
            )
    if stale_problems:
        write_subgoals(path, subgoals)
    return subgoals


def _add_missing_subgoals(experiment: Experiment, subgoals: dict[str, Array], path: Path, executor: Executor) -> None:
    """Add to `subgoals` the best subgoal of every problem that it lacks, and keep the file `path` up to date."""

    def store_subgoal(task: ModularityTask, modularity: Modularity) -> None:
        subgoals[task.problem_name] = modularity.best_subgoal
        write_subgoals(path, subgoals)

    write_subgoals(path, subgoals)
    tasks = [ModularityTask.from_experiment(experiment, name) for name in experiment.problems if name not in subgoals]
    if tasks:
        print_notice(f"finding the best subgoal of {pluralize(len(tasks), 'problem')}")
        run_modularity_tasks(tasks, executor, store_subgoal)


def _execute_missing_runs(
    directory: ResultsDirectory, groups: list[RunGroup], runs_per_group: int, executor: Executor
) -> str:
    """Execute the runs of `groups` that `directory` lacks, and store them. Return a description of the work done."""
    missing_runs = {group: directory.run_table.list_missing_runs(group.key, runs_per_group) for group in groups}
    missing_count = sum(map(len, missing_runs.values()))
    total_count = len(groups) * runs_per_group
    printed_failures: set[str] = set()

    with create_progress_bar(total_count, "run", total_count - missing_count) as progress_bar:

        def store_records(records: list[tuple[RunGroup, RunRecord]]) -> None:
            directory.add_runs(records)
            progress_bar.update(len(records))
            for group, record in records:
                details = record.failure_details
                if details and details not in printed_failures and len(printed_failures) < _MAX_PRINTED_FAILURES:
                    printed_failures.add(details)
                    message = f"run {record.run} of {group.setup.name} on {group.problem_name}: {details}"
                    progress_bar.write(message, sys.stderr)

        worker_summary = dispatch_tasks(BatchScheduler(missing_runs, executor.worker_count, store_records), executor)
    return f"{pluralize(missing_count, 'run')} by {worker_summary}" if missing_count else "no run was missing"


def run_sweep(experiment: Experiment, path: Path, executor: Executor) -> int:
    """Execute the runs of `experiment` that the results directory `path` lacks, and print a summary.

    Returns:
        The number of failed runs.

    Raises:
        InputError: If the directory holds a different sweep. Also if some groups cannot be resumed because their
            results version has changed, but only after all other runs are done.
    """
    check_engines(experiment)
    user_subgoals = load_user_subgoals(experiment)
    with lock_directory(path):
        directory = ResultsDirectory(path, experiment)
        if directory.refused_groups:
            refusal = describe_refusal(path, directory.refused_groups)
            if not directory.has_runnable_groups():
                raise InputError(refusal)
            print_notice(refusal)
        subgoals = _load_subgoals(directory, user_subgoals)

        with directory.open_for_writing():
            if any(setup.settings.subgoal_weight for setup in experiment.setups):
                _add_missing_subgoals(experiment, subgoals, path / SUBGOALS_FILE, executor)
            all_groups = create_run_groups(experiment, subgoals, path)
            groups = [group for group in all_groups if group.key not in directory.refused_groups]
            work_summary = _execute_missing_runs(directory, groups, experiment.run_count, executor)

    entries_by_group = {group: directory.run_table.entries[group.key][: experiment.run_count] for group in groups}
    print_summary(entries_by_group)
    print_notice(f"{work_summary}; the results are in {path}")
    if directory.refused_groups:
        raise InputError(refusal)
    return sum(int(entries["failed"].sum()) for entries in entries_by_group.values())


def print_estimate(experiment: Experiment) -> None:
    """Print the number of runs of `experiment` and their estimated CPU time. No file is written."""
    check_engines(experiment)
    groups = create_run_groups(experiment, subgoals={})
    setups = pluralize(len(experiment.setups), "setup")
    problems = pluralize(len(experiment.problems), "problem")
    print(f"{len(groups) * experiment.run_count:,} runs, of {setups} on {problems}", flush=True)
    seconds, sample_size = estimate_cpu_seconds(groups, experiment.run_count)
    print(f"about {format_cpu_time(seconds)}, estimated from {pluralize(sample_size, 'run')}")
