"""Sweeps from the command line: their rows, their executors, and the extension of a results directory."""

import csv
import os
import shutil
import sys

import numpy as np
import oracle
import pytest
import yaml
from helpers import (
    ROOT,
    SEMDEAP,
    build_scoop_command,
    read_run_rows,
    run_cli,
    run_process,
    snapshot_directory,
)

import semdeap
from semdeap.problems.benchmarks import load_benchmark
from semdeap.sweep.results.manifest import FORMAT_VERSION
from semdeap.sweep.results.versions import RESULTS_VERSION

SWEEP = "problems: [F09, R1, NPAR4, IMUX11]\nsetups: [M+RDO 0.3, X]\nruns: 3\npopulation: 60\ngenerations: 8\n"
SPAWN_SCRIPT = """
import sys
from semdeap.cli import entry_point
from semdeap.sweep.executors import process_pool

process_pool._START_METHOD = "spawn"
sys.exit(entry_point.main())
"""
SWEEP_COMMANDS = [
    pytest.param([*SEMDEAP, "sweep", "-j", "2"], id="pool"),
    pytest.param([sys.executable, "-c", SPAWN_SCRIPT, "sweep", "-j", "2"], id="spawn"),
    pytest.param(build_scoop_command(3), id="scoop"),
    pytest.param([sys.executable, ROOT / "experiments/sweep.py"], id="script", marks=pytest.mark.slow),
    pytest.param(build_scoop_command(1), id="scoop with one worker", marks=pytest.mark.slow),
    pytest.param(
        [*SEMDEAP, "cluster", "-n", "2", "--hosts", "127.0.0.1", "sweep"], id="cluster", marks=pytest.mark.slow
    ),
]


@pytest.fixture(scope="module")
def reference_directory(tmp_path_factory):
    """The results of `SWEEP` with one worker."""
    directory = tmp_path_factory.mktemp("reference")
    (directory / "sweep.yaml").write_text(SWEEP)
    assert "successes/hour" in run_cli("sweep", "sweep.yaml", "-j", 1, cwd=directory).stdout
    return directory / "results/sweep"


@pytest.fixture(scope="module")
def reference_rows(reference_directory):
    return read_run_rows(reference_directory)


@pytest.fixture
def directory_copy(reference_directory, tmp_path):
    return shutil.copytree(reference_directory, tmp_path / "copy")


def test_rows_are_sorted_by_problem_setup_and_run(reference_rows):
    expected = [
        (problem, setup, str(run))
        for problem in ("F09", "R1", "NPAR4", "IMUX11")
        for setup in ("M+RDO 0.3", "X 1.0")
        for run in range(3)
    ]
    assert [(row["problem"], row["setup"], row["run"]) for row in reference_rows] == expected


def test_runs_have_distinct_seeds(reference_rows):
    assert len({row["seed"] for row in reference_rows}) == len(reference_rows)


def test_training_error_matches_oracle(reference_rows):
    for row in reference_rows:
        expected = oracle.compute_error(row["program"], row["problem"])
        assert expected == pytest.approx(float(row["train_error"]), rel=1e-6, abs=1e-12)


def test_test_error_and_hits_match_oracle(reference_rows):
    for row in reference_rows:
        inputs, targets = oracle.generate_cases(row["problem"], test=True)
        case_errors = np.abs(np.asarray(oracle.evaluate_program(row["program"], inputs), float) - targets)
        if row["problem"] in oracle.REGRESSION:
            assert int(row["test_hits"]) == (case_errors <= 0.001).sum()
            assert float(row["test_error"]) == pytest.approx(np.fmin(case_errors, 1e15).sum(), rel=1e-6, abs=1e-9)
        else:
            assert row["test_error"] == ""
            assert int(row["train_hits"]) == (case_errors == 0).sum()


def test_best_size_is_node_count_of_program(reference_rows):
    for row in reference_rows:
        assert int(row["best_size"]) == row["program"].count("(") + row["program"].count(",") + 1


def test_only_successful_run_stops_early(reference_rows):
    for row in reference_rows:
        is_success = row["success"] == "1"
        assert is_success == (row["train_error"] == "0.0")
        assert is_success or row["last_generation"] == "7"


@pytest.mark.parametrize("command", SWEEP_COMMANDS)
def test_results_do_not_depend_on_executor(reference_rows, write_file, tmp_path, command):
    run_process(*command, write_file(SWEEP), "-o", tmp_path / "out")
    assert read_run_rows(tmp_path / "out") == reference_rows


def test_python_api_reproduces_stored_program_and_history(reference_directory, reference_rows):
    row = reference_rows[7]
    best, logbook = semdeap.run(row["problem"], row["setup"], int(row["seed"]), population=60, generations=8)
    assert isinstance(best, semdeap.SemanticTree)
    assert str(best) == row["program"]
    generations = semdeap.load(reference_directory, generations=True)
    history = generations.query("problem == 'R1' and setup == 'M+RDO 0.3' and run == 1")
    for column in ("best_error", "mean_size", "mean_depth", "semantic_diversity", "fitness_diversity"):
        assert history[column].tolist() == pytest.approx(logbook.select(column), rel=1e-6)


def test_extended_sweep_executes_only_new_runs(reference_rows, write_file, tmp_path):
    output_directory = tmp_path / "out"
    run_cli("sweep", write_file(SWEEP), "-p", "runs=2", "-p", "setups=X", "-p", "problems=R1", "-o", output_directory)
    first_lines = (output_directory / "runs.csv").read_text().splitlines()
    assert "22 runs by" in run_cli("sweep", write_file(SWEEP), "-o", output_directory).stderr
    assert read_run_rows(output_directory) == reference_rows
    assert set(first_lines) <= set((output_directory / "runs.csv").read_text().splitlines())


def test_new_varied_key_adds_column_that_is_empty_in_old_rows(directory_copy, write_file):
    path = write_file(SWEEP + "vary: {elitism: [1]}")
    run_cli("sweep", path, "-p", "problems=R1", "-p", "runs=1", "-o", directory_copy)
    assert sorted(row["elitism"] for row in read_run_rows(directory_copy)) == [""] * 24 + ["1"] * 2


@pytest.mark.parametrize("end", [-1, -40, -2000, 20])
def test_truncated_runs_file_is_completed(reference_rows, directory_copy, write_file, end):
    runs_path = directory_copy / "runs.csv"
    runs_path.write_bytes(runs_path.read_bytes()[:end])
    run_cli("sweep", write_file(SWEEP), "-o", directory_copy)
    assert read_run_rows(directory_copy) == reference_rows


def assert_refused_without_writing(directory, parameter_path, override, message):
    snapshot = snapshot_directory(directory)
    assert message in run_cli("sweep", parameter_path, "-p", override, "-o", directory, status=2).stderr
    assert snapshot_directory(directory) == snapshot


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=2", "seed was 1 and is now 2"),
        ("tournament.size=4", "tournament.size was 3 and is now 4"),
        ("X.tries=2", "setup 'X 1.0': X.tries was 1"),
    ],
)
def test_changed_parameter_is_refused(directory_copy, write_file, override, message):
    assert_refused_without_writing(directory_copy, write_file(SWEEP), override, message)


@pytest.mark.parametrize(
    ("file_name", "old_text", "new_text", "message"),
    [
        ("parameters.yaml", f"results: {RESULTS_VERSION}", "results: 99", "results differ"),
        ("parameters.yaml", f"format: {FORMAT_VERSION}", "format: 99", "later semdeap"),
        ("parameters.yaml", f"format: {FORMAT_VERSION}", "", "not written by a sweep"),
        ("runs.csv", "F09,X 1.0,0,", "F09;X 1.0,0,", "line 5 is damaged"),
    ],
)
def test_incompatible_or_corrupt_directory_is_refused(
    directory_copy, write_file, file_name, old_text, new_text, message
):
    path = directory_copy / file_name
    path.write_text(path.read_text().replace(old_text, new_text))
    assert_refused_without_writing(directory_copy, write_file(SWEEP), "runs=4", message)


@pytest.fixture
def table_sweep_path(write_file):
    """A parameter file with a table whose name starts like a spreadsheet formula."""
    write_file("Title\n\nt;v (m/s)\n" + "".join(f"{t};{t * t + 1},5\n" for t in range(10)), "data/fall.csv")
    problem = "{name: =fall, data: fall.csv, target: V (M/S), holdout: 0.3}"
    return write_file(f"problems: {problem}\nruns: 2\ngenerations: 3", "data/sweep.yaml")


def test_table_is_sent_to_scoop_workers(table_sweep_path, tmp_path):
    run_process(*build_scoop_command(2), table_sweep_path, "-o", tmp_path / "out")
    for row in read_run_rows(tmp_path / "out"):
        assert row["problem"] == "'=fall"
        assert row["test_error"]
        assert "x0" in row["program"]
    manifest = yaml.safe_load((tmp_path / "out/parameters.yaml").read_text())
    assert manifest["problems"]["=fall"]["columns"] == {"x0": "t"}


def test_changed_table_is_refused(table_sweep_path, write_file, tmp_path):
    run_cli("sweep", table_sweep_path, "-j", 1, "-o", tmp_path / "out")
    write_file("t,v (m/s)\n1,2\n3,4\n5,7\n", "data/fall.csv")
    assert "problem '=fall': data was" in run_cli("sweep", table_sweep_path, "-o", tmp_path / "out", status=2).stderr


def test_large_program_is_stored_in_separate_file(write_file, tmp_path):
    path = write_file("problems: [R2, NPAR6]\nsetups: [SGX+SGM 0.1, SGM]\nruns: 1\npopulation: 80\ngenerations: 300")
    run_cli("sweep", path, "-o", tmp_path)
    csv.field_size_limit(10**6)
    rows = read_run_rows(tmp_path)
    assert rows[0]["program"].startswith("programs/")
    assert int(rows[0]["best_size"]) > 2**64
    for row in rows:
        expected = oracle.compute_error(row["program"], row["problem"], tmp_path)
        assert expected == pytest.approx(float(row["train_error"]), rel=1e-6)


def test_resumed_sweep_uses_stored_targets(write_file, tmp_path):
    path = write_file("problems: R1\nruns: 1\npopulation: 20\ngenerations: 1")
    run_cli("sweep", path, "-o", tmp_path / "out")
    problem = load_benchmark("R1")
    np.savez(tmp_path / "out/data/R1.npz", X=problem.X, y=problem.y + 1000, inputs=problem.inputs)
    run_cli("sweep", path, "-p", "runs=2", "-o", tmp_path / "out")
    assert [float(row["train_error"]) > 1000 for row in read_run_rows(tmp_path / "out")] == [False, True]


def test_dry_run_prints_estimate_and_writes_nothing(write_file, tmp_path):
    stdout = run_cli("sweep", write_file(SWEEP), "-p", "runs=125000", "--dry-run", cwd=tmp_path).stdout
    assert stdout.startswith("1,000,000 runs")
    assert " CPU " in stdout
    assert os.listdir(tmp_path) == ["sweep.yaml"]
