"""`semdeap fit`, and `semdeap predict` on the model that it saves."""

import json
import signal
import subprocess

import pytest
from helpers import ROOT, SEMDEAP, run_cli

from semdeap import Model

PENDULUM = ROOT / "examples/pendulum.csv"
FIT_COMMAND = ("fit", PENDULUM, "--target", "Period", "--generations", 5, "--seed", 3)
CONTRADICTORY_TABLE = "a,b,y\n0,1,1\n1,1,0\n0,1,0\n"


@pytest.fixture(scope="module")
def fit_directory(tmp_path_factory):
    """A directory with the model, the plot and the standard output of `FIT_COMMAND`."""
    directory = tmp_path_factory.mktemp("fit")
    process = run_cli(*FIT_COMMAND, "-o", directory / "model.json", "--plot", directory / "fit.png")
    (directory / "stdout.txt").write_text(process.stdout)
    return directory


def test_fit_with_a_generation_limit_is_reproducible(fit_directory):
    assert run_cli(*FIT_COMMAND).stdout == (fit_directory / "stdout.txt").read_text()


def test_fit_prints_the_saved_formula_with_holdout_error_and_alternatives(fit_directory):
    output = (fit_directory / "stdout.txt").read_text()
    model = json.loads((fit_directory / "model.json").read_text())
    assert output.startswith(f"period = {model['formula']}\n\n{model['size']} nodes")
    assert "held-out" in output
    assert "Simpler" in output


def test_plot_format_follows_its_suffix(fit_directory):
    assert (fit_directory / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_predict_matches_columns_by_name_and_reports_incomplete_rows(fit_directory, write_file):
    table = write_file("note;Gravity;length\na;9,81;1\nb;;1\n", "new.csv")
    process = run_cli("predict", fit_directory / "model.json", table)
    header, complete_row, incomplete_row = process.stdout.split()
    assert header == "period"
    assert float(complete_row) == pytest.approx(2.006, abs=0.01)
    assert incomplete_row == "nan"
    assert "line 3" in process.stderr


def test_predict_rejects_a_missing_column(fit_directory, write_file):
    process = run_cli("predict", fit_directory / "model.json", write_file("length\n1\n", "new.csv"), status=2)
    assert "unknown column 'gravity'" in process.stderr


def test_sigint_prints_and_saves_the_best_formula_so_far(tmp_path):
    command = [*SEMDEAP, "fit", PENDULUM, "--target", "period", "--seconds", "600", "-o", tmp_path / "model.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any("best so far" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert Model.load(tmp_path / "model.json").formula in output


def test_contradictory_truth_table_is_rejected_with_its_lines(write_file):
    table = write_file(CONTRADICTORY_TABLE, "t.csv")
    assert "lines 2 and 4" in run_cli("fit", table, "--target", "y", "--primitives", "and,not", status=2).stderr


def test_output_file_that_is_not_a_model_is_not_overwritten(write_file):
    table = write_file(CONTRADICTORY_TABLE, "t.csv")
    assert "not a model" in run_cli("fit", PENDULUM, "--target", "period", "-o", table, status=2).stderr
    assert table.read_text() == CONTRADICTORY_TABLE


def test_zero_time_limit_is_rejected():
    assert "positive" in run_cli("fit", PENDULUM, "--target", "period", "--seconds", 0, status=2).stderr
