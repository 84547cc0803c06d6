"""Results directories and models of format 1 still open, whole."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, read_run_rows, run_cli

import semdeap
from semdeap.analysis.report.sweep_report import write_report
from semdeap.config.settings import FIELD_NAMES


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(ROOT / "tests/released/40115ad", tmp_path / "stored")


def test_directory_loads_every_run(format_1):
    runs = semdeap.load(format_1 / "results")
    expected = pd.DataFrame(read_run_rows(format_1 / "results"))
    assert len(runs) == 24
    assert runs["program"].tolist() == expected["program"].tolist()
    assert runs["train_error"].tolist() == expected["train_error"].astype(float).tolist()
    assert len(semdeap.load(format_1 / "results", generations=True)) == (runs["last_generation"] + 1).sum()


def test_directory_is_reported_as_finished(format_1, stub_savefig):
    assert "unfinished" not in write_report([format_1 / "results"], format_1 / "report").read_text()


def test_directory_resumes_to_runs_of_new_sweep(format_1):
    stored_rows = read_run_rows(format_1 / "results")
    assert "12 runs by" in run_cli("sweep", "sweep.yaml", "-p", "runs=3", "-o", "results", cwd=format_1).stderr
    run_cli("sweep", "sweep.yaml", "-p", "runs=3", "-o", "new", cwd=format_1)

    def read_stored_columns(name):
        return [{column: row[column] for column in stored_rows[0]} for row in read_run_rows(format_1 / name)]

    def select_portable_rows(rows):
        # The stored runs on F02 had targets that were rounded by the processor that made them.
        return [row for row in rows if row["run"] == "2" or row["problem"] == "NPAR4"]

    resumed_rows = read_stored_columns("results")
    assert [row for row in resumed_rows if row["run"] != "2"] == stored_rows
    assert select_portable_rows(resumed_rows) == select_portable_rows(read_stored_columns("new"))
    assert len(semdeap.load(format_1 / "results", generations=True).groupby(["problem", "setup", "run"])) == 36


def test_key_missing_from_manifest_is_taken_as_default(format_1):
    manifest_path = format_1 / "results/parameters.yaml"
    manifest = yaml.safe_load(manifest_path.read_text())
    explicit_keys = {*yaml.safe_load((format_1 / "sweep.yaml").read_text()), "seed"}
    manifest["settings"] = {key: value for key, value in manifest["settings"].items() if key in explicit_keys}
    del manifest["setups"]["X 1.0"]["X.tries"]
    assert "elitism" in FIELD_NAMES.keys() - manifest["settings"].keys()
    manifest_path.write_text(yaml.safe_dump(manifest, sort_keys=False))

    command = "sweep", "sweep.yaml", "-o", "results"
    assert "elitism was 0 and is now 1" in run_cli(*command, "-p", "elitism=1", cwd=format_1, status=2).stderr
    assert "X.tries was 1 and is now 2" in run_cli(*command, "-p", "X.tries=2", cwd=format_1, status=2).stderr
    assert "no run was missing" in run_cli(*command, cwd=format_1).stderr


def test_stored_key_without_effect_does_not_block_resuming(format_1):
    manifest_path = format_1 / "results/parameters.yaml"
    manifest_path.write_text(manifest_path.read_text().replace("constants.low: -1.0", "constants.low: -5.0"))
    assert "no run was missing" in run_cli("sweep", "sweep.yaml", "-o", "results", cwd=format_1).stderr


@pytest.mark.parametrize(("model", "table"), [("real", "pendulum"), ("boolean", "votes")])
def test_model_predicts_stored_values(format_1, model, table):
    expected = np.loadtxt(format_1 / f"{model}-predictions.csv", skiprows=1)
    printed = run_cli("predict", f"{model}.json", f"{table}.csv", cwd=format_1).stdout.split()[1:]
    predictions = semdeap.Model.load(format_1 / f"{model}.json").predict(pd.read_csv(format_1 / f"{table}.csv"))
    np.testing.assert_allclose(list(map(float, printed)), expected, rtol=1e-12)
    np.testing.assert_allclose(predictions, expected, rtol=1e-12)
