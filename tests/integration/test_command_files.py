"""No command overwrites a file that it did not write, and none misreads a file that other software has saved."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, read_run_rows, run_cli, snapshot_directory

import semdeap
from semdeap import InputError, Model, Program
from semdeap.analysis.report.sweep_report import write_report

SWEEP = "problems: IMAJ5\nsetups: X\nruns: 4\npopulation: 30\ngenerations: 3\nmodularity: {programs: 99, subgoals: 3}"
FIT_COMMAND = ("fit", ROOT / "examples/pendulum.csv", "--target", "period", "--generations", 1)
USER_CONTENT = "written by the user"
SEED_PATTERN = re.compile(r"(?<=,)\d{12,}(?=,)")  # a complete cell, not the decimals of a float


@pytest.fixture(scope="module")
def reference_directory(tmp_path_factory):
    """A directory with `sweep.yaml`, and its results in `out`. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("reference")
    (directory / "sweep.yaml").write_text(SWEEP)
    run_cli("sweep", "sweep.yaml", "-o", "out", cwd=directory)
    return directory


@pytest.fixture
def directory(reference_directory, tmp_path):
    """A copy of `reference_directory` that a test may modify."""
    return shutil.copytree(reference_directory, tmp_path / "copy")


def edit_runs_file(directory, transform):
    """Apply `transform` to the text of `out/runs.csv` in `directory`, and return the results directory."""
    path = directory / "out/runs.csv"
    path.write_bytes(transform(path.read_text()).encode())
    return directory / "out"


@pytest.mark.parametrize(
    "command",
    [
        ("sweep", "sweep.yaml", "-o", "new"),
        ("modularity", "sweep.yaml", "-o", "new"),
        (*FIT_COMMAND, "-o", "new/model.json", "--plot", "new/fit.svg"),
    ],
    ids=lambda command: command[0],
)
def test_command_fails_if_a_user_file_has_the_name_of_any_output(directory, command):
    output_directory = directory / "new"
    output_directory.mkdir()
    run_cli(*command, cwd=directory)
    file_names = [path.name for path in output_directory.iterdir()]
    assert len(file_names) > 1
    for file_name in file_names:
        if file_name == ".lock" and command[0] != "sweep":
            continue
        shutil.rmtree(output_directory)
        output_directory.mkdir()
        (output_directory / file_name).write_text(USER_CONTENT)
        run_cli(*command, cwd=directory, status=2)
        assert (output_directory / file_name).read_text() == USER_CONTENT


def test_rewritten_report_is_identical_and_keeps_user_files(reference_directory, tmp_path):
    write_report([reference_directory / "out"], tmp_path)
    (tmp_path / "notes.txt").write_text(USER_CONTENT)
    expected = snapshot_directory(tmp_path)
    write_report([reference_directory / "out"], tmp_path)
    assert snapshot_directory(tmp_path) == expected


def test_report_does_not_replace_an_edited_file(reference_directory, tmp_path, stub_savefig):
    write_report([reference_directory / "out"], tmp_path)
    for file_name in ("index.html", "summary.csv", "fits.pdf"):
        original_content = (tmp_path / file_name).read_bytes()
        (tmp_path / file_name).write_text(USER_CONTENT)
        expected = snapshot_directory(tmp_path)
        with pytest.raises(InputError, match=f"{file_name}.* will not be replaced"):
            write_report([reference_directory / "out"], tmp_path)
        assert snapshot_directory(tmp_path) == expected
        (tmp_path / file_name).write_bytes(original_content)


@pytest.mark.parametrize("extension", ["png", "pdf"])
def test_fit_replaces_its_earlier_plot(tmp_path, extension):
    command = (*FIT_COMMAND, "--plot", tmp_path / f"fit.{extension}")
    assert run_cli(*command).stdout == run_cli(*command).stdout


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(str.rstrip, id="no final newline"),
        pytest.param(lambda text: "\ufeff" + text.rstrip().replace("\n", "\r\n"), id="BOM and CRLF"),
        pytest.param(lambda text: text + "," * 16 + "\n\n", id="empty rows"),
    ],
)
def test_runs_file_saved_by_a_spreadsheet_loads_and_resumes(reference_directory, directory, transform):
    expected = semdeap.load(reference_directory / "out")
    pd.testing.assert_frame_equal(semdeap.load(edit_runs_file(directory, transform)), expected)
    run_cli("sweep", "sweep.yaml", "-o", "out", cwd=directory)
    assert read_run_rows(directory / "out") == read_run_rows(reference_directory / "out")


def test_row_with_a_truncated_last_number_is_dropped(directory):
    assert len(semdeap.load(edit_runs_file(directory, lambda text: text[:-2]))) == 3


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda text: SEED_PATTERN.sub(lambda seed: f"{int(seed[0]):.5E}", text), "a spreadsheet has"),
        (lambda text: SEED_PATTERN.sub(lambda seed: str(round(int(seed[0]), -9)), text), "a spreadsheet has"),
        (lambda text: text.replace(",", ";"), "column"),
        (lambda text: text.replace("X 1.0", "X 1", 1), "line 2"),
    ],
    ids=["scientific seeds", "rounded seeds", "semicolons", "reformatted setup"],
)
def test_runs_file_corrupted_by_a_spreadsheet_is_rejected(directory, transform, message):
    with pytest.raises(InputError, match=message):
        semdeap.load(edit_runs_file(directory, transform))
    expected = snapshot_directory(directory)
    assert message in run_cli("sweep", "sweep.yaml", "-o", "out", cwd=directory, status=2).stderr
    assert snapshot_directory(directory) == expected


@pytest.mark.parametrize("byte_count", [None, 0, 5000], ids=["deleted", "empty", "truncated"])
def test_damaged_history_fails_only_when_generations_are_requested(directory, byte_count):
    path = directory / "out/history.sqlite"
    if byte_count is None:
        path.unlink()
    else:
        os.truncate(path, byte_count)
    with pytest.raises(InputError, match=r"history\.sqlite"):
        semdeap.load(directory / "out", generations=True)
    assert len(semdeap.load(directory / "out")) == 4


def test_size_beyond_the_int_conversion_limit_is_stored_resumed_and_reported(write_file, tmp_path, stub_savefig):
    path = write_file("problems: R2\nsetups: SGX+SGM 0.3\nruns: 1\npopulation: 4\ngenerations: 30000")
    results_directory = tmp_path / "out"
    run_cli("sweep", path, "-o", results_directory)
    assert len(read_run_rows(results_directory)[0]["best_size"]) > 4300
    assert semdeap.load(results_directory)["best_size"][0] == np.inf
    assert "no run was missing" in run_cli("sweep", path, "-o", results_directory).stderr
    assert "Too long" in write_report([results_directory], tmp_path / "report").read_text()


def run_cli_with_cp1252(*arguments):
    """Run a command whose stdout has the encoding of a pipe on Windows, and return that output."""
    return run_cli(*arguments, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, errors="replace").stdout


def test_list_does_not_fail_on_a_cp1252_pipe():
    assert "Keys" in run_cli_with_cp1252("list")


def test_export_writes_utf8_to_a_cp1252_pipe(tmp_path):
    Model(Program.parse("x0"), ("α",), "β").save(tmp_path / "model.json")
    assert "def formula(α)" in run_cli_with_cp1252("export", tmp_path / "model.json", "python")
