"""The commands and their options.

A parsed `Namespace` has the command's name in `command`, and in `handler` the `module:function` that runs it.
"""

import argparse
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import semdeap

_CLUSTER_COMMANDS = ("sweep", "modularity")


def _parse_positive_int(text: str) -> int:
    """Return `text` as an integer of at least 1."""
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected an integer of at least 1, not '{text}'")
    return int(text)


class _StoreOnce(argparse.Action):
    """Stores a value, but rejects a second, different one, where argparse would silently keep the last."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, option: str | None = None) -> None:
        stored_options = vars(namespace).setdefault("_stored_options", set())
        if self.dest in stored_options and value != getattr(namespace, self.dest):
            parser.error(f"{option} is given twice, and takes one value")
        stored_options.add(self.dest)
        setattr(namespace, self.dest, value)


def _add_parameter_file_arguments(parser: ArgumentParser) -> None:
    """Add the parameter file and its overrides to `parser`."""
    parser.add_argument("file", type=Path, metavar="FILE", help="a parameter file")
    parser.add_argument("-p", dest="overrides", action="append", default=[], metavar="KEY=VALUE", help="override a key")


def _add_experiment_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of a command that runs a parameter file to `parser`."""
    _add_parameter_file_arguments(parser)
    parser.add_argument(
        "-o", dest="output", type=Path, metavar="DIR", help="the results directory (default: results/<FILE's stem>)"
    )
    parser.add_argument(
        "-j", dest="jobs", type=_parse_positive_int, metavar="N", help="worker processes (default: one per core)"
    )


def _add_sweep_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `semdeap sweep` to `parser`."""
    _add_experiment_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="only count the runs and estimate their CPU time")


def _add_cluster_arguments(parser: ArgumentParser) -> None:
    """Add the options of `semdeap cluster` to `parser`. They have the names and destinations of SCOOP's."""
    parser.usage = "semdeap cluster [options] {sweep,modularity} FILE [-p KEY=VALUE]... [-o DIR]"
    parser.add_argument(
        "-n", type=_parse_positive_int, help="the total number of workers (default: those of all hosts)"
    )
    hosts = parser.add_mutually_exclusive_group()
    hosts.add_argument("--hosts", "--host", nargs="+", metavar="HOST", help="the hosts, starting with this machine")
    hosts.add_argument(
        "--hostfile", metavar="FILE", help="a line for each host, with its number of workers (default: its cores)"
    )
    parser.add_argument(
        "--python-interpreter",
        default=sys.executable,
        metavar="PATH",
        help="the Python executable on the hosts (default: this one)",
    )
    parser.add_argument(
        "--pythonpath",
        default=os.environ.get("PYTHONPATH", ""),
        metavar="PATH",
        help="PYTHONPATH on the hosts (default: its value here)",
    )
    parser.add_argument("--ssh-executable", default="ssh", metavar="PATH", help="the SSH client (default: ssh)")
    parser.add_argument("--tunnel", action="store_true", help="has no effect, since SSH tunnels are always used")
    parser.add_argument("-v", "--verbose", action="count", default=1, help="increase SCOOP's logging")
    parser.add_argument("-q", "--quiet", action="store_true", help="suppress SCOOP's logging")


def _add_report_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `semdeap report` to `parser`."""
    parser.add_argument("directories", type=Path, nargs="+", metavar="DIR", help="a results directory")
    parser.add_argument(
        "-o", dest="output", type=Path, metavar="OUT", help="the output directory (default: <first DIR>/report)"
    )


def _add_table_options(parser: ArgumentParser, *, with_categorical: bool) -> None:
    """Add the table reader's options to `parser`, including `--categorical` if `with_categorical`."""
    group = parser.add_argument_group("reading the table", "These options specify what the reader cannot infer.")
    group.add_argument(
        "--separator", metavar="CHARACTER", help="the delimiter between cells, such as ';', tab or space"
    )
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark, '.' or ','")
    group.add_argument(
        "--header-row", type=_parse_positive_int, metavar="N", help="the header's line in the file, from 1"
    )
    group.add_argument("--keep-rows", action="store_true", help="do not drop any row as a summary or a note")
    if with_categorical:
        group.add_argument(
            "--categorical",
            action="append",
            default=[],
            metavar="COLUMN",
            help="read a column as categories, exactly as written",
        )


def _add_fit_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `semdeap fit` to `parser`."""
    parser.add_argument("data", type=Path, metavar="DATA", help="a table with a header, as text or .xlsx")
    parser.add_argument(
        "--target",
        required=True,
        action="append",
        metavar="COLUMN",
        help="the column to predict; repeat it for several",
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--seconds", type=float, default=10.0, metavar="S", help="the time limit (default: 10)")
    budget.add_argument(
        "--generations",
        type=_parse_positive_int,
        metavar="N",
        help="a generation limit instead of the time limit, which makes the fit reproducible",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    parser.add_argument(
        "--primitives", metavar="NAMES", help="comma-separated primitives, such as add,mul,sqrt or module:attribute"
    )
    parser.add_argument(
        "--noise",
        default="auto",
        type=str.lower,
        choices=("auto", "absolute", "relative", "counts", "robust"),
        help="the noise model (default: auto)",
    )
    parser.add_argument("--sigma", metavar="COLUMN", help="the column with each row's standard deviation")
    parser.add_argument("--labels", action="store_true", help="treat a numeric target as class labels")
    parser.add_argument("--max-size", type=_parse_positive_int, metavar="N", help="the maximum node count of a formula")
    parser.add_argument("--form", metavar="TEXT", help="the formula's structure, such as 'V*s/(K + s)' or 'a*f(T) + b'")
    parser.add_argument("--start", action="append", metavar="TEXT", help="an initial formula; repeat it for several")
    parser.add_argument("--test", type=Path, metavar="FILE", help="a table of test rows, which replace held-out rows")
    parser.add_argument(
        "-j", dest="jobs", type=_parse_positive_int, default=1, metavar="N", help="the number of cores (default: 1)"
    )
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="exclude a column from the inputs"
    )
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="plot the fit, as .png, .pdf or .svg")
    parser.add_argument("-o", dest="output", type=Path, metavar="MODEL", help="save the model as JSON")
    _add_table_options(parser, with_categorical=True)


def _add_model_arguments(parser: ArgumentParser) -> None:
    """Add the arguments that load a saved model to `parser`."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model saved by semdeap fit -o")
    parser.add_argument("--size", type=_parse_positive_int, metavar="N", help="use the best formula of at most N nodes")
    parser.add_argument(
        "--primitives", metavar="NAMES", help="module:attribute for each user-defined primitive that the model needs"
    )


def _add_predict_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `semdeap predict` to `parser`."""
    _add_model_arguments(parser)
    parser.add_argument("data", type=Path, metavar="DATA", help="a table with the model's input columns")
    _add_table_options(parser, with_categorical=False)


def _add_export_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `semdeap export` to `parser`."""
    _add_model_arguments(parser)
    parser.add_argument("form", choices=("latex", "sympy", "python"), type=str.lower, help="the output format")


def _add_examples_arguments(parser: ArgumentParser) -> None:
    """Add the argument of `semdeap examples` to `parser`."""
    parser.add_argument(
        "directory",
        type=Path,
        nargs="?",
        default=Path(),
        metavar="DIR",
        help="the output directory (default: the current one)",
    )


def build_parser() -> ArgumentParser:
    """Return the parser of the `semdeap` command, with a subparser for each command."""
    parser = ArgumentParser(prog="semdeap", description=semdeap.__doc__)
    parser.add_argument("--version", action="version", version=f"semdeap {semdeap.__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, module: str, summary: str) -> ArgumentParser:
        """Add the command `name`, which `run_<name>_command` in `semdeap.cli.<module>` handles."""
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.register("action", None, _StoreOnce)
        subparser.set_defaults(command=name, handler=f"semdeap.cli.{module}:run_{name}_command")
        return subparser

    sweep = add_command("sweep", "research", "run or resume the experiment of a parameter file")
    modularity = add_command("modularity", "research", "analyse functional modularity (thesis chapter 7)")
    convert = add_command("convert", "research", "print an ECJ .params file as YAML")
    cluster = add_command("cluster", "research", "run sweep or modularity under SCOOP, with no port open to others")
    report = add_command("report", "research", "write the tables, tests and plots of one or more sweeps")
    fit = add_command("fit", "fit", "find a short formula for a column of a table")
    predict = add_command("predict", "models", "apply a saved model to a table, and print CSV")
    export = add_command("export", "models", "print a saved model as LaTeX, SymPy or a Python function")
    examples = add_command("examples", "examples", "write the papers' parameter files and the manual's examples")
    add_command("list", "listing", "list the problems, operators, presets and keys")

    _add_sweep_arguments(sweep)
    _add_experiment_arguments(modularity)
    _add_parameter_file_arguments(convert)
    _add_cluster_arguments(cluster)
    _add_report_arguments(report)
    _add_fit_arguments(fit)
    _add_predict_arguments(predict)
    _add_export_arguments(export)
    _add_examples_arguments(examples)
    return parser


def parse_arguments(argv: list[str]) -> Namespace:
    """Parse `argv`, or exit with a usage error.

    The options of `cluster` are followed by another command. The result has that command's arguments in
    `nested_argv`, and parsed in `nested_arguments`.
    """
    parser = build_parser()
    if argv[:1] != ["cluster"]:
        return parser.parse_args(argv)
    nested_start = next((index for index, argument in enumerate(argv) if argument in _CLUSTER_COMMANDS), len(argv))
    arguments = parser.parse_args(argv[:nested_start])
    arguments.nested_argv = argv[nested_start:]
    if not arguments.nested_argv:
        parser.error("after its options, name the command: semdeap cluster -n 16 sweep FILE")
    arguments.nested_arguments = parser.parse_args(arguments.nested_argv)
    return arguments
