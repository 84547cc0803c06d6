"""The `modularity` command, and sweeps whose setups select for its subgoals."""

import json

import pandas as pd
import pytest
from helpers import ROOT, build_scoop_command, read_run_rows, run_cli, run_process

import semdeap

PARAMETERS = """
problems: [F01, IMAJ5]
modularity: {programs: 2000, subgoals: 30}
setups: [B0.5|X]
runs: 2
population: 50
generations: 6
"""


@pytest.fixture(scope="module")
def parameter_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("parameters") / "sweep.yaml"
    path.write_text(PARAMETERS)
    return path


@pytest.fixture(scope="module")
def analysis_directory(parameter_path):
    directory = parameter_path.with_name("analysis")
    run_cli("modularity", parameter_path, "-o", directory)
    return directory


@pytest.fixture(scope="module")
def sweep_directory(parameter_path, analysis_directory):
    """The results of a sweep that reads the subgoals in `analysis_directory`."""
    directory = parameter_path.with_name("sweep")
    run_cli("sweep", parameter_path, "-p", f"subgoal.file={analysis_directory}/subgoals.json", "-o", directory)
    return directory


@pytest.fixture
def constant_subgoal_path(write_file):
    return write_file(json.dumps({"format": 1, "subgoals": {"F01": [9] * 20, "IMAJ5": [0] * 32}}), "constant.json")


def test_f01_monotonicity_matches_thesis_table_7_2():
    analysis = semdeap.measure_modularity("F01", modularity__programs=30_000, modularity__subgoals=300)
    values = analysis.monotonicity
    assert (values.min(), values.max(), values.std()) == pytest.approx((-0.0745, 0.3625, 0.0757), abs=0.05)


def test_subgoal_count_includes_the_special_subgoals(analysis_directory):
    assert pd.read_csv(analysis_directory / "monotonicity.csv")["subgoals"].tolist() == [44, 33]


def test_analysis_under_scoop_equals_local_analysis(parameter_path, analysis_directory, tmp_path):
    *launcher, _ = build_scoop_command(2)
    run_process(*launcher, ROOT / "experiments/modularity.py", parameter_path, "-o", tmp_path / "scoop")
    expected = pd.read_csv(analysis_directory / "monotonicity.csv")
    assert pd.read_csv(tmp_path / "scoop/monotonicity.csv").equals(expected)


def test_existing_analysis_is_not_overwritten(parameter_path, analysis_directory):
    assert "already holds" in run_cli("modularity", parameter_path, "-o", analysis_directory, status=2).stderr


def test_sweep_without_subgoal_file_computes_the_same_subgoals(parameter_path, sweep_directory, tmp_path):
    run_cli("sweep", parameter_path, "-o", tmp_path / "results")
    assert read_run_rows(tmp_path / "results") == read_run_rows(sweep_directory)


def test_subgoal_file_affects_the_runs(parameter_path, sweep_directory, constant_subgoal_path, tmp_path):
    run_cli("sweep", parameter_path, "-p", f"subgoal.file={constant_subgoal_path}", "-o", tmp_path / "results")
    assert read_run_rows(tmp_path / "results") != read_run_rows(sweep_directory)


def test_sweep_does_not_resume_with_other_subgoals(parameter_path, sweep_directory, constant_subgoal_path):
    arguments = "-p", f"subgoal.file={constant_subgoal_path}", "-o", sweep_directory
    assert "differs" in run_cli("sweep", parameter_path, *arguments, status=2).stderr
