"""The entry point of the `semdeap` command: process set-up, dispatch, and conversion of errors to exit codes."""

import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from semdeap.cli.exit_codes import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_SUCCESS
from semdeap.cli.parser import parse_arguments
from semdeap.errors import InputError

_BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_UTF8_COMMANDS = ("convert", "predict", "export")  # their output is the content of a file


def limit_blas_threads() -> None:
    """Limit BLAS to one thread, since each worker has one core. This must precede the import of NumPy."""
    for variable in _BLAS_THREAD_VARIABLES:
        os.environ[variable] = "1"


def is_under_scoop() -> bool:
    """Return whether SCOOP launched this process."""
    return getattr(sys.modules.get("scoop"), "IS_RUNNING", False)


def _configure_stdout(command: str) -> None:
    """Prevent encoding errors in the output of `command`. On Windows, a pipe's code page lacks symbols such as β."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if command in _UTF8_COMMANDS else None, errors="backslashreplace")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, which defaults to the process's arguments, and return its exit code."""
    arguments = parse_arguments(list(sys.argv[1:] if argv is None else argv))
    limit_blas_threads()
    _configure_stdout(arguments.command)
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.default_int_handler)
    try:
        return pkgutil.resolve_name(arguments.handler)(arguments) or EXIT_SUCCESS
    except BrokenPipeError:
        # Otherwise the flush at interpreter exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILURE
    except (InputError, OSError) as error:
        print(f"semdeap: error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILURE
    except KeyboardInterrupt:
        message = "semdeap: interrupted"
        if arguments.command == "sweep":
            message += "; finished runs are kept, and the same command resumes the sweep"
        print(message, file=sys.stderr)
        return EXIT_INTERRUPTED
