"""`semdeap fit`: the checks of its output paths, its progress bar, and its handling of interruptions."""

import os
import signal
import sys
import warnings
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from semdeap.cli.exit_codes import EXIT_INTERRUPTED, EXIT_SUCCESS
from semdeap.cli.models import get_table_options, parse_primitives
from semdeap.errors import InputError, pluralize, print_notice
from semdeap.fitting.loading import ColumnRoles, FitInput
from semdeap.fitting.pipeline import FitPipeline, FitReport
from semdeap.fitting.solver import FitOptions
from semdeap.fitting.summary import format_summary
from semdeap.programs.model import Model
from semdeap.programs.model_file import MissingPrimitiveError
from semdeap.search.interface import Budget
lazy from semdeap.fitting.plot import is_fit_plot, plot_fit

_PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_SEED_MODULUS = 2**63  # maps any integer to a non-negative int64
_PROGRESS_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"
_TERMINAL_REFRESH_INTERVAL = 0.2  # seconds
_LOG_REFRESH_INTERVAL = 2  # seconds, when stderr is redirected


def _has_content(path: Path) -> bool:
    """Return whether `path` exists and is not empty."""
    return path.exists() and path.stat().st_size > 0


def _is_model_file(path: Path) -> bool:
    """Return whether `path` holds a saved model, even one whose primitives are not available."""
    try:
        Model.load(path)
    except MissingPrimitiveError:
        return True
    except InputError:
        return False
    return True


def _check_output_paths(model_path: Path | None, plot_path: Path | None) -> None:
    """Raise an `InputError` if `model_path` or `plot_path` is not writable, or holds a file of another type."""
    for path in (model_path, plot_path):
        if path and (path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK)):
            raise InputError(f"{path} cannot be written: it is a directory, or its directory is missing or read-only")
    if plot_path:
        if plot_path.suffix.lower() not in _PLOT_SUFFIXES:
            raise InputError(f"{plot_path}: a plot's name must end in one of {', '.join(_PLOT_SUFFIXES)}")
        if _has_content(plot_path) and not is_fit_plot(plot_path):
            raise InputError(f"{plot_path} exists and is not a plot from semdeap fit, so it will not be replaced")
    if model_path:
        if plot_path and model_path.resolve() == plot_path.resolve():
            raise InputError(f"the model and the plot cannot both be {model_path}")
        if _has_content(model_path) and not _is_model_file(model_path):
            raise InputError(f"{model_path} exists and is not a model, so it will not be replaced")


def _create_pipeline(arguments: Namespace) -> FitPipeline:
    """Read the tables that `arguments` names, and return the pipeline that fits them."""
    column_roles = ColumnRoles(arguments.target, arguments.ignore, arguments.sigma, arguments.labels)
    options = FitOptions(
        parse_primitives(arguments.primitives),
        arguments.noise,
        arguments.max_size,
        arguments.form,
        arguments.start,
        arguments.jobs,
    )
    fit_input = FitInput(arguments.data, column_roles, options, arguments.test, get_table_options(arguments, "fit"))
    # The table reader has already printed these warnings as notices.
    warnings.filterwarnings("ignore", module="semdeap.programs.model", message="column '")
    return FitPipeline(fit_input, options)


def _install_interrupt_handler(budget: Budget) -> None:
    """Make SIGINT and SIGTERM end the search of `budget` gracefully. A second SIGINT raises `KeyboardInterrupt`."""

    def handle_signal(*_: object) -> None:
        budget.interruption.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, handle_signal)


def _run_with_progress_bar(pipeline: FitPipeline, budget: Budget, seed: int) -> FitReport:
    """Run `pipeline`, showing the spent fraction of `budget` and the size of the best formula on stderr."""
    interval = _TERMINAL_REFRESH_INTERVAL if sys.stderr.isatty() else _LOG_REFRESH_INTERVAL
    with tqdm(total=1, bar_format=_PROGRESS_FORMAT, leave=False, miniters=0, mininterval=interval) as progress_bar:

        def show_progress(spent_fraction: float, best_size: int) -> None:
            progress_bar.set_description_str(f"best so far: {pluralize(best_size, 'node')}", refresh=False)
            progress_bar.update(max(0.0, spent_fraction - progress_bar.n))

        budget.progress_callback = show_progress
        return pipeline.run(budget, seed)


def run_fit_command(arguments: Namespace) -> int:
    """Fit a table, then print and save the result, and return the exit code. Ctrl-C keeps the best formula so far."""
    _check_output_paths(arguments.output, arguments.plot)
    budget = Budget(arguments.generations, None if arguments.generations else arguments.seconds)
    pipeline = _create_pipeline(arguments)
    _install_interrupt_handler(budget)
    report = _run_with_progress_bar(pipeline, budget, arguments.seed % _SEED_MODULUS)
    if arguments.output:
        report.fit.model.save(arguments.output)
    print(format_summary(report))
    if arguments.plot:
        plot_fit(report, arguments.plot)
    if budget.interruption.is_set():
        print_notice("interrupted; this is the best formula so far")
        return EXIT_INTERRUPTED
    return EXIT_SUCCESS
