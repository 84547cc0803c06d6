"""Results directories and models of format 2, and DEAP checkpoints of that release, still open, whole."""

import io
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, read_run_rows, run_cli, run_process, snapshot_directory

import semdeap
from semdeap.analysis.report.sweep_report import write_report


@pytest.fixture
def format_2(tmp_path):
    return shutil.copytree(ROOT / "tests/released/c083af8", tmp_path / "stored")


@pytest.mark.parametrize(("name", "run_count"), [("results", 24), ("circuit-results", 2)])
def test_directory_loads_and_reports(format_2, stub_savefig, name, run_count):
    runs = semdeap.load(format_2 / name)
    expected = pd.read_csv(format_2 / name / "runs.csv")
    assert len(runs) == run_count
    pd.testing.assert_frame_equal(runs.dropna(axis=1, how="all"), expected.dropna(axis=1, how="all"), check_dtype=False)
    assert len(semdeap.load(format_2 / name, generations=True)) == (runs["last_generation"] + 1).sum()
    page = write_report([format_2 / name], format_2 / "report").read_text()
    assert "unfinished" not in page
    assert all(problem in page for problem in runs["problem"])


def test_finished_sweep_is_not_refused(format_2):
    stored_rows = read_run_rows(format_2 / "results")
    assert "no run was missing" in run_cli("sweep", "sweep.yaml", "-o", "results", cwd=format_2).stderr
    assert read_run_rows(format_2 / "results") == stored_rows


def test_directory_resumes_only_unchanged_setups(format_2):
    stored_rows = read_run_rows(format_2 / "results")
    for run_count in (3, 4):  # the second sweep reads the versions that the first has recorded
        command = "sweep", "sweep.yaml", "-j", 1, "-p", f"runs={run_count}", "-o", "results"
        message = run_cli(*command, cwd=format_2, status=2).stderr
        assert "'FIT' on nguyen/7, wave, beams" in message and "'scaled' on nguyen/7:" in message and "-o" in message
    resumed_rows = read_run_rows(format_2 / "results")
    assert [row for row in resumed_rows if int(row["run"]) < 2] == stored_rows
    continued = {(row["problem"], row["setup"]) for row in resumed_rows if row["run"] == "3"}
    expected = {(problem, setup) for problem in ("wave", "beams") for setup in ("X+RDO 0.5", "scaled", "ridge")}
    assert continued == expected | {("nguyen/7", "ridge")}


def test_setup_that_resumes_still_gives_its_stored_runs(format_2):
    parameters = yaml.safe_load((format_2 / "sweep.yaml").read_text())
    problem = parameters["problems"][2] | {"data": str(format_2 / "numbers.csv")}
    keys = {key: parameters[key] for key in ("fitness", "population", "generations", "max_size")}
    stored_runs = semdeap.load(format_2 / "results").query("problem == 'beams' and setup == 'X+RDO 0.5'")
    programs = [str(semdeap.run(problem, "X+RDO 0.5", seed, **keys)[0]) for seed in stored_runs["seed"]]
    assert programs == stored_runs["program"].tolist() and len(programs) == 2


def test_new_setup_is_refused_on_problem_whose_primitives_changed(format_2):
    before = snapshot_directory(format_2 / "results")
    command = "sweep", "sweep.yaml", "-p", "problems=nguyen/7", "-p", "setups=M", "-o", "results"
    assert "published primitives" in run_cli(*command, cwd=format_2, status=2).stderr
    assert snapshot_directory(format_2 / "results") == before


def test_circuits_resume_to_the_runs_of_a_new_sweep(format_2):
    stored_rows = read_run_rows(format_2 / "circuit-results")
    for name in ("circuit-results", "new"):
        run_cli("sweep", "circuits.yaml", "-j", 1, "-p", "runs=3", "-o", name, cwd=format_2)
    resumed_rows = read_run_rows(format_2 / "circuit-results")
    assert len(resumed_rows) == 3
    assert resumed_rows[:2] == stored_rows
    assert resumed_rows == read_run_rows(format_2 / "new")
    for row in resumed_rows:
        expected_program = (format_2 / "new" / row["program"]).read_text()
        assert (format_2 / "circuit-results" / row["program"]).read_text() == expected_program


@pytest.mark.parametrize("model", ["targets", "classes"])
def test_model_predicts_the_stored_values(format_2, model):
    expected = pd.read_csv(format_2 / f"{model}-predictions.csv")
    printed = pd.read_csv(io.StringIO(run_cli("predict", f"{model}.json", "beams.csv", cwd=format_2).stdout))
    pd.testing.assert_frame_equal(printed, expected, rtol=1e-12)
    predictions = semdeap.Model.load(format_2 / f"{model}.json").predict(pd.read_csv(format_2 / "beams.csv"))
    pd.testing.assert_frame_equal(pd.DataFrame(predictions, columns=expected.columns), expected, rtol=1e-12)


def test_deap_checkpoint_opens_whole(format_2):
    """It is loaded by a new interpreter, since unpickling defines classes in `deap.creator`."""
    script = """
import pickle
with open("checkpoint.pickle", "rb") as file:
    for individual in pickle.load(file):
        print(individual, type(individual).__mro__[1].__name__, individual.height, individual.fitness.valid, sep=";")
"""
    lines = run_process(sys.executable, "-c", script, cwd=format_2).stdout.splitlines()
    expected = []
    for text in (format_2 / "checkpoint.txt").read_text().splitlines():
        height = np.cumsum([(character == "(") - (character == ")") for character in text]).max()
        expected.append(f"{text};SemanticTree;{height};True")
    assert lines == expected and len(lines) == 8
