"""Sweeps with plugins of every type, from a module or from entry points."""

import os
import shutil

import pytest
from helpers import ROOT, build_scoop_command, read_run_rows, run_cli, run_process

import semdeap

PLUGIN_MODULE = """
import random
import numba
import numpy as np
import semdeap

def swap_parents(first, second):
    return (second, first) if random.random() < np.random.random() else (first, second)

def raise_key_error(individual):
    return {}["missing"]

def return_bare_individual(individual):
    return individual

def generate_leaf(pset):
    return [random.choice(pset.terminals[pset.ret])]

def measure_sizes(population):
    return {"max": max(map(len, population))}

def create_line_problem():
    return semdeap.Problem([1, 2, 3], [5, 7, 9], inputs=("t",), constants=(1.0,))

@numba.njit
def double(x):
    return 2 * x

DOUBLE = semdeap.Primitive(double, 1, lambda desired, position, x: desired / 2)
"""
ALL_PLUGIN_TYPES = """
problems: [custom:create_line_problem, F01]
operators:
  SWAP: custom:swap_parents
  UNIFORM: deap.gp:mutUniform
  NODE: deap.gp:mutNodeReplacement
  ERC: {function: deap.gp:mutEphemeral, mode: one}
primitives.real: [add, mul, custom:DOUBLE, math:atan]
constants.ephemeral: true
statistics: custom:measure_sizes
setups:
  - {name: all, mix: {SWAP: 0.2, UNIFORM: 0.2, NODE: 0.2, ERC: 0.2, RDO: 0.2}, selection: deap.tools:selTournament}
  - {name: full, mix: {X: 1}, initialization: deap.gp:genFull}
  - {name: leaves, mix: {REP: 1}, initialization: custom:generate_leaf}
runs: 3
population: 20
generations: 4
"""
ENTRY_POINTS = """
[semdeap.operators]
SWAP = custom:swap_parents
[semdeap.problems]
line = custom:create_line_problem
[semdeap.selections]
best = deap.tools:selBest
"""


@pytest.fixture(scope="module")
def sweep_directory(tmp_path_factory):
    """A directory with `custom.py`, `sweep.yaml`, and the `results` of that sweep from one process."""
    directory = tmp_path_factory.mktemp("plugins")
    (directory / "custom.py").write_text(PLUGIN_MODULE)
    (directory / "sweep.yaml").write_text(ALL_PLUGIN_TYPES)
    run_cli("sweep", directory / "sweep.yaml", "-j", 1, "-o", directory / "results")
    return directory


def test_plugin_runs_are_reproduced_under_scoop(sweep_directory, tmp_path):
    run_process(*build_scoop_command(2), sweep_directory / "sweep.yaml", "-o", tmp_path / "results")
    assert read_run_rows(tmp_path / "results") == read_run_rows(sweep_directory / "results")


def test_plugin_primitive_appears_in_programs(sweep_directory):
    assert any("DOUBLE(" in row["program"] for row in read_run_rows(sweep_directory / "results"))


def test_plugin_statistic_reflects_plugin_initialization(sweep_directory):
    generations = semdeap.load(sweep_directory / "results", generations=True)
    max_sizes = generations.groupby("setup")["measure_sizes.max"].max()
    assert max_sizes["leaves"] == 1 < max_sizes["full"]


def test_sweep_does_not_resume_after_plugin_source_changes(sweep_directory, tmp_path):
    directory = shutil.copytree(sweep_directory, tmp_path / "copy")
    arguments = "sweep", directory / "sweep.yaml", "-o", directory / "results"
    run_cli(*arguments)
    (directory / "custom.py").write_text(PLUGIN_MODULE + "\n# edited")
    assert "source" in run_cli(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("function", "message"),
    [("raise_key_error", 'return {}["missing"]'), ("return_bare_individual", "must return a tuple")],
)
def test_plugin_error_is_attributed_and_other_runs_continue(write_file, tmp_path, function, message):
    write_file(PLUGIN_MODULE, "custom.py")
    path = write_file(f"problems: R1\noperators.BAD: custom:{function}\nsetups: [BAD, X]\nruns: 2\ngenerations: 3")
    stderr = run_cli("sweep", path, "-o", tmp_path / "results", status=1).stderr
    assert f"plugin BAD (custom:{function})" in stderr
    assert message in stderr
    rows = read_run_rows(tmp_path / "results")
    assert [row["failure"].startswith("plugin BAD") for row in rows] == [True, True, False, False]
    assert [row["success"] for row in rows] == ["", "", "0", "0"]


def test_plugin_may_use_lazy_imports_and_undefined_annotations(write_file, tmp_path):
    body = "return np.abs(outputs - y).max()"
    write_file(f"lazy import numpy as np\ndef max_error(outputs: Array, y: Array): {body}", "deferred.py")
    write_file(f"import numpy as np\ndef max_error(outputs, y): {body}", "eager.py")
    for module in ("deferred", "eager"):
        path = write_file(f"problems: R1\nsetups: X\nruns: 2\ngenerations: 3\nfitness: {module}:max_error")
        run_cli("sweep", path, "-j", 1, "-o", tmp_path / f"{module}-results")
    assert read_run_rows(tmp_path / "deferred-results") == read_run_rows(tmp_path / "eager-results")


@pytest.fixture
def entry_point_environment(write_file, tmp_path):
    """Environment variables under which a package with `ENTRY_POINTS` is installed."""
    write_file(PLUGIN_MODULE, "site/custom.py")
    write_file("Metadata-Version: 2.1\nName: custom\nVersion: 1", "site/custom-1.dist-info/METADATA")
    write_file(ENTRY_POINTS, "site/custom-1.dist-info/entry_points.txt")
    search_paths = filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": os.pathsep.join(search_paths)}


def test_entry_point_names_are_resolved_in_any_letter_case(entry_point_environment, write_file, tmp_path):
    path = write_file("problems: LINE\nsetups: M+swap 0.5\nselection: best\nruns: 1\npopulation: 21\ngenerations: 3")
    run_cli("sweep", path, "-o", tmp_path / "results", env=entry_point_environment)
    (row,) = read_run_rows(tmp_path / "results")
    assert (row["problem"], row["setup"]) == ("line", "M+SWAP 0.5")


def test_entry_points_are_listed(entry_point_environment):
    assert "custom:swap_parents" in run_cli("list", env=entry_point_environment).stdout


def test_example_operator_works_in_a_sweep(tmp_path):
    run_cli("sweep", ROOT / "examples/extended.yaml", "-o", tmp_path)
    mean_errors = semdeap.load(tmp_path).groupby("setup")["train_error"].mean()
    assert mean_errors["X+BEST3 0.3"] < mean_errors["X+SHRINK 0.2"]
