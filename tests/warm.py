"""Runs commands in processes forked from one that has loaded semdeap, since loading takes longer than most commands."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

lazy from matplotlib.figure import Figure

from semdeap.cli.entry_point import main

STUB_SAVEFIG_VARIABLE = "TESTS_STUB_SAVEFIG"

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["warm_imports"])


def write_placeholder_figure(_figure, file, **_options):
    """Replace `Figure.savefig`, which takes most of a report's time."""
    file.write(b"a figure")


def _run_in_child(arguments, cwd, environment, output_paths):
    if STUB_SAVEFIG_VARIABLE in environment:
        Figure.savefig = write_placeholder_figure
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(output_paths, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    sys.exit(main(arguments))


def run_command(arguments, cwd=None, environment=None):
    with tempfile.TemporaryDirectory() as directory:
        output_paths = Path(directory, "stdout"), Path(directory, "stderr")
        child_arguments = arguments, cwd or Path.cwd(), dict(environment or os.environ), output_paths
        process = _CONTEXT.Process(target=_run_in_child, args=child_arguments)
        process.start()
        process.join(400)
        process.kill()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in output_paths))
