"""The body of a script that runs a command either directly or under `python -m scoop`."""

import functools
import sys

from semdeap.cli.entry_point import is_under_scoop, limit_blas_threads, main
lazy from semdeap.sweep.executors.cluster.lifecycle import initialize_worker, run_origin


def script(module: str, *command: str) -> None:
    """Run a command from a script. SCOOP imports the script in every worker, where this only sets up the worker.

    Args:
        module: The script's `__name__`.
        command: The arguments that precede the script's own, such as "sweep".
    """
    if module == "SCOOP_WORKER":
        limit_blas_threads()
        initialize_worker()
    elif module == "__main__":
        run_command = functools.partial(main, [*command, *sys.argv[1:]])
        if is_under_scoop():
            run_origin(run_command)
        else:
            sys.exit(run_command())
