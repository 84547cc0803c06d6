"""The commands that take a parameter file or its results: sweep, modularity, convert, cluster and report."""

import contextlib
import os
import sys
from argparse import Namespace
from pathlib import Path

import yaml
lazy import joblib

from semdeap.cli.entry_point import is_under_scoop
from semdeap.cli.exit_codes import EXIT_FAILURE, EXIT_SUCCESS
from semdeap.errors import InputError, pluralize
from semdeap.params.ecj import translate_ecj_file
from semdeap.params.experiment_parser import create_experiment, read_experiment
from semdeap.sweep.executors.dispatch import Executor
from semdeap.sweep.executors.process_pool import ProcessPool
lazy from semdeap.analysis.report.modularity_report import run_modularity_analysis
lazy from semdeap.analysis.report.sweep_report import write_report
lazy from semdeap.sweep.executors.cluster.executor import ScoopExecutor
lazy from semdeap.sweep.executors.cluster.hosts import MAIN_SCRIPT
lazy from semdeap.sweep.executors.cluster.launcher import launch_script
lazy from semdeap.sweep.runner import print_estimate, run_sweep


def _check_no_job_count(job_count: int | None) -> None:
    """Raise an `InputError` if a command under SCOOP has a `job_count`, the value of `-j`."""
    if job_count:
        raise InputError("-j is for a sweep on one machine; under SCOOP, -n sets the number of workers")


def _open_executor(job_count: int | None) -> contextlib.closing[Executor]:
    """Return SCOOP's executor if SCOOP launched this process, or else a pool of `job_count` processes."""
    if is_under_scoop():
        _check_no_job_count(job_count)
        return contextlib.closing(ScoopExecutor())
    return contextlib.closing(ProcessPool(job_count or joblib.cpu_count()))  # respects the CPU affinity and quota


def _get_results_directory(arguments: Namespace) -> Path:
    """Return the directory of `-o` in `arguments`, or else one that is named after the parameter file."""
    return arguments.output or Path("results", arguments.file.stem)


def run_sweep_command(arguments: Namespace) -> int:
    """Execute the missing runs of a parameter file, or estimate their CPU time, and return the exit code."""
    experiment = read_experiment(arguments.file, arguments.overrides)
    if arguments.dry_run:
        print_estimate(experiment)
        return EXIT_SUCCESS
    with _open_executor(arguments.jobs) as executor:
        failure_count = run_sweep(experiment, _get_results_directory(arguments), executor)
    if failure_count:
        failed_runs = pluralize(failure_count, "run")
        print(f"semdeap: {failed_runs} failed; runs.csv has the causes, and resuming retries them", file=sys.stderr)
        return EXIT_FAILURE
    return EXIT_SUCCESS


def run_modularity_command(arguments: Namespace) -> None:
    """Analyze the functional modularity of a parameter file's problems."""
    experiment = read_experiment(arguments.file, arguments.overrides)
    with _open_executor(arguments.jobs) as executor:
        run_modularity_analysis(experiment, _get_results_directory(arguments), executor)


def run_convert_command(arguments: Namespace) -> None:
    """Print an ECJ parameter file as YAML."""
    parameters = translate_ecj_file(arguments.file, arguments.overrides)
    create_experiment(parameters, str(arguments.file))  # validates them
    print(yaml.safe_dump(parameters, sort_keys=False, default_flow_style=None, allow_unicode=True), end="")


def run_cluster_command(arguments: Namespace) -> int:
    """Run the nested command on several hosts through SSH tunnels, and return its exit code."""
    _check_no_job_count(arguments.nested_arguments.jobs)
    return launch_script(arguments, MAIN_SCRIPT, arguments.nested_argv, os.getcwd())


def run_report_command(arguments: Namespace) -> None:
    """Write the report on one or more results directories, and print the path of its page."""
    output_directory = arguments.output or arguments.directories[0] / "report"
    print(write_report(arguments.directories, output_directory))
