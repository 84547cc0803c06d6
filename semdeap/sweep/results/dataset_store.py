"""The `data/` subdirectory of a results directory, which stores the fitness cases of its runs as NumPy archives.

NumPy's last bit depends on the processor. The first sweep therefore pins the cases of a benchmark by storing them, and
later sweeps read them instead of computing them.
"""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from semdeap.errors import InputError
from semdeap.files import open_atomic
from semdeap.problems.arrays import Array
from semdeap.problems.benchmarks import load_benchmark
from semdeap.problems.problem import Problem


def get_dataset_path(directory: Path, name: str) -> Path:
    """Return the path of the dataset `name` in the results directory `directory`."""
    return directory / "data" / f"{name}.npz"


def write_dataset(path: Path, problem: Problem) -> None:
    """Write the cases and input names of `problem` to `path`, unless that file exists."""
    if path.exists():
        return
    arrays: dict[str, Any] = {"X": problem.X, "y": problem.y, "inputs": problem.inputs}
    if problem.test:
        arrays["test_X"], arrays["test_y"] = problem.test
    path.parent.mkdir(exist_ok=True)
    with open_atomic(path) as file:
        np.savez_compressed(file, **arrays)


def read_dataset(path: Path) -> Problem:
    """Return a problem with the cases and input names that `write_dataset` wrote to `path`."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            test = (arrays["test_X"], arrays["test_y"]) if "test_y" in arrays else None
            return Problem(arrays["X"], arrays["y"], test, tuple(arrays["inputs"].tolist()))
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _pin_cases(directory: Path, name: str, problem: Problem) -> Problem:
    """Return `problem` with the cases of the dataset `name` in `directory`. Store its cases if there is none."""
    path = get_dataset_path(directory, name.replace("/", "-"))
    write_dataset(path, problem)
    stored = read_dataset(path)
    return replace(problem, X=stored.X, y=stored.y, test=stored.test)


def pin_benchmark(directory: Path, name: str) -> Problem:
    """Return the benchmark `name` with its default cases, as the first sweep in `directory` computed them."""
    return _pin_cases(directory, name, load_benchmark(name))


def pin_training_cases(directory: Path, name: str, case_count: int, case_seed: int) -> tuple[Array, Array]:
    """Return the training cases of `load_benchmark(name, case_count, case_seed)`, pinned in `directory`."""
    problem = replace(load_benchmark(name, case_count, case_seed), test=None)
    pinned = _pin_cases(directory, f"{name}-{case_count}-{case_seed}", problem)
    return pinned.X, pinned.y
