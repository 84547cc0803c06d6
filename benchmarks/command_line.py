"""The wall time of the commands that users type."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measurement import PROJECT_ROOT, BenchmarkOptions, Figure, get_peak_megabytes

import semdeap

SEMDEAP = ("-m", "semdeap")
ONE_WORKER = (*SEMDEAP, "sweep", "-j", 1)
TWO_WORKERS = (*SEMDEAP, "sweep", "-j", 2)
TWO_SCOOP_WORKERS = ("-m", "scoop", "--hosts", "127.0.0.1", "-n", 2, PROJECT_ROOT / "experiments/sweep.py")
RDO_PARAMETERS = PROJECT_ROOT / "params/rdo.yaml"
THESIS_RUN_COUNT = 200


def _time_python(*arguments: object, **environment: str) -> float:
    """Return the wall seconds of the interpreter with `arguments`, and `environment` added to this process's."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def _time_sweep(launcher: tuple[object, ...], *overrides: str, **environment: str) -> float:
    """Return the wall seconds of a sweep of params/rdo.yaml with the `KEY=VALUE` texts in `overrides`."""
    flags = [word for override in overrides for word in ("-p", override)]
    with tempfile.TemporaryDirectory() as directory:
        return _time_python(*launcher, RDO_PARAMETERS, *flags, "-o", Path(directory, "results"), **environment)


def _measure_start_up() -> Iterator[Figure]:
    yield Figure("import semdeap", _time_python("-c", "import semdeap"), "s")
    yield Figure("semdeap --help", _time_python(*SEMDEAP, "--help"), "s")
    with tempfile.TemporaryDirectory() as cache_directory:
        for label in ("first sweep of one run, which compiles", "later sweep of one run"):
            yield Figure(label, _time_sweep(TWO_WORKERS, "problems=R1", "runs=1", XDG_CACHE_HOME=cache_directory), "s")


def _measure_workers(options: BenchmarkOptions) -> Iterator[Figure]:
    _time_sweep(TWO_WORKERS, "problems=R1", "runs=1")  # fills the user's kernel cache
    overrides = "problems=[R1, P2, NPAR6]", f"runs={options.select(15, 100)}"
    serial_seconds = _time_sweep(ONE_WORKER, *overrides)
    yield Figure("two workers: speedup", serial_seconds / _time_sweep(TWO_WORKERS, *overrides))
    yield Figure("two SCOOP workers: speedup", serial_seconds / _time_sweep(TWO_SCOOP_WORKERS, *overrides))
    yield Figure("largest process of those sweeps", get_peak_megabytes(resource.RUSAGE_CHILDREN), "MB")
    run_count = options.select(20_000, 100_000)
    trivial_overrides = "problems=NPAR4", "setups=X", f"runs={run_count}", "population=2", "generations=1"
    yield Figure("trivial runs", run_count / _time_sweep(TWO_WORKERS, *trivial_overrides), "runs/s")


def _measure_fit_and_predict(options: BenchmarkOptions) -> Iterator[Figure]:
    X = np.random.default_rng(0).random((100_000, 20))
    header = ",".join([*(f"x{index}" for index in range(X.shape[1])), "y"])
    # Compiles the solver's kernels, if needed.
    _time_python(*SEMDEAP, "fit", PROJECT_ROOT / "examples/pendulum.csv", "--target", "period", "--generations", 1)
    with tempfile.TemporaryDirectory() as directory:
        table_path = Path(directory, "table.csv")
        model_path = Path(directory, "model.json")
        np.savetxt(table_path, np.column_stack([X, np.sin(X).sum(axis=1)]), "%.6f", ",", header=header, comments="")
        fit_flags = "--target", "y", "--seconds", options.select(2, 10), "-o", model_path
        yield Figure("fit on 100,000 rows × 20", _time_python(*SEMDEAP, "fit", table_path, *fit_flags), "s")
        yield Figure("predict on 100,000 rows × 20", _time_python(*SEMDEAP, "predict", model_path, table_path), "s")


def measure_commands(options: BenchmarkOptions) -> Iterator[Figure]:
    """Time start-up, sweeps with several workers, and `fit` and `predict` on a large file."""
    yield from _measure_start_up()
    yield from _measure_workers(options)
    yield from _measure_fit_and_predict(options)


def measure_rdo_experiment(options: BenchmarkOptions) -> Iterator[Figure]:
    """Measure the CPU time of params/rdo.yaml. A sample is scaled up to the thesis's number of runs."""
    run_count = options.select(2, THESIS_RUN_COUNT)
    with tempfile.TemporaryDirectory() as directory:
        output_directory = Path(directory, "results")
        _time_python(*ONE_WORKER, RDO_PARAMETERS, "-p", f"runs={run_count}", "-o", output_directory)
        cpu_seconds = semdeap.load(output_directory)["cpu_seconds"].sum()
    yield Figure("params/rdo.yaml", cpu_seconds * THESIS_RUN_COUNT / run_count / 60, "CPU min")
