"""What all sections of the benchmark share: its options, the record of a figure, and timers."""

import resource
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from semdeap.jit.clock import get_cpu_time
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.problem import Problem
from semdeap.sweep.run_group import RunGroup

PROJECT_ROOT = Path(__file__).resolve().parent.parent


class MissingInputError(Exception):
    """A section needs a data file or an interpreter that the options do not provide."""


class BenchmarkOptions(NamedTuple):
    """The benchmark's command-line options.

    Attributes:
        is_full: Whether to use the documented sizes instead of a sample.
        data_directory: Holds the external data files, at any depth.
        operon_python: An interpreter that has pyoperon.
    """

    is_full: bool = False
    data_directory: Path | None = None
    operon_python: str | None = None

    def select[Size](self, sample: Size, full: Size) -> Size:
        """Return the size that applies."""
        return full if self.is_full else sample

    def find_data(self, name: str) -> Path:
        """Return the file or directory called `name` under `data_directory`."""
        paths = sorted(self.data_directory.rglob(name)) if self.data_directory else []
        if not paths:
            raise MissingInputError(f"pass --data with a directory that holds {name}")
        return paths[0]


class Figure(NamedTuple):
    """One measured value."""

    label: str
    value: float
    unit: str = ""

    def __str__(self) -> str:
        number = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return f"{self.label:68}{number:>10} {self.unit}".rstrip()


type Section = Callable[[BenchmarkOptions], Iterator[Figure]]


def create_run_group(problem: str | Problem, setup: str, **keys: Any) -> RunGroup:
    """Return the runs of `setup` on `problem`, with the parameter file's `keys`."""
    experiment = create_experiment({"problems": [problem], "setups": setup, **keys})
    ((problem_name, problem_data),) = experiment.problems.items()
    return RunGroup(problem_name, problem_data, experiment.setups[0], experiment.seed, experiment.memory_mb)


def time_runs(problem: str | Problem, setup: str, run_count: int, warm_up: bool = True, **keys: Any) -> float:
    """Return the mean CPU seconds of a run as a sweep does it, with statistics, the test set and the program's text.

    With `warm_up`, an untimed run first allocates the engine's memory, as a worker's first run on a problem does.
    """
    run_group = create_run_group(problem, setup, **keys)
    if warm_up:
        run_group.run_search(run_count)
    start = get_cpu_time()
    for run_number in range(run_count):
        failure = run_group.execute_run(run_number).failure_details
        if failure:
            raise RuntimeError(failure)
    return (get_cpu_time() - start) / run_count


def get_peak_megabytes(scope: int = resource.RUSAGE_SELF) -> float:
    """Return the peak resident memory of this process or, with `RUSAGE_CHILDREN`, of its largest descendant."""
    return resource.getrusage(scope).ru_maxrss / 1024
