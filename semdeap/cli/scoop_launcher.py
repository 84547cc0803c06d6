"""`python -m scoop` on one of semdeap's scripts. The start-up file `semdeap_scoop.py` redirects it here."""

from argparse import Namespace

from scoop.launcher import makeParser

from semdeap.cli.exit_codes import EXIT_BAD_INPUT, EXIT_INTERRUPTED
from semdeap.errors import InputError, print_notice
from semdeap.sweep.executors.cluster.launcher import launch_script

_UNSUPPORTED_OPTIONS = ("-b", "--backend", "--debug", "--nice", "--profile", "--prolog", "--rsh")


def _check_options(options: Namespace) -> None:
    """Raise `InputError` if `options` has a value that semdeap's launcher would ignore or cannot use."""
    parser = makeParser()
    for option in _UNSUPPORTED_OPTIONS:
        name = option.lstrip("-")
        if getattr(options, name) != parser.get_default(name):
            raise InputError(f"SCOOP's option {option} is not supported with {options.executable}")
    if options.n is not None and options.n < 0:
        raise InputError(f"-n is {options.n}; expected a positive number of workers")


def run_script(options: Namespace) -> int:
    """Run a script as `semdeap cluster` would, and return the exit code. `options` come from SCOOP's parser."""
    # SCOOP's parser wraps these two values in lists.
    options.python_interpreter = options.python_interpreter[0]
    options.pythonpath = options.pythonpath[0]
    try:
        _check_options(options)
        return launch_script(options, options.executable, options.args, options.path)
    except InputError as error:
        print_notice(f"error: {error}")
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
