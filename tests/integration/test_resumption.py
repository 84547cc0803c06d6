"""A sweep resumes if and only if the completed runs and the new ones come from the same algorithm."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import read_run_rows, run_cli, snapshot_directory

from semdeap import InputError, Problem
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.results import manifest
from semdeap.sweep.results.resumption import check_resumption

SMALL_SWEEP = "problems: R1\nruns: 1\npopulation: 10\ngenerations: 2\n"
RIDGE = "{name: ridge, estimator: 'sklearn.linear_model:Ridge'}"
PLUGINS = """
def mutate(individual):
    return (indivdual,)

def select(individuals, k):
    return [indivduals[0]] * k
"""


def run_sweep(path, *options, status=0):
    return run_cli("sweep", path, "-j", 1, "-o", path.parent / "out", *options, status=status).stderr


def test_edit_of_imported_module_is_refused(write_file, tmp_path):
    write_file("import rates\ndef mutate(individual):\n    return (individual,)", "custom.py")
    write_file("RATE = 0.1", "rates.py")
    path = write_file(SMALL_SWEEP + "operators.CUSTOM: custom:mutate\nsetups: CUSTOM")
    run_sweep(path)
    snapshot = snapshot_directory(tmp_path / "out")
    write_file("RATE = 0.25", "rates.py")
    assert "setup 'CUSTOM 1.0': the source of the module rates has changed" in run_sweep(path, "-p", "runs=2", status=2)
    assert snapshot_directory(tmp_path / "out") == snapshot
    write_file("RATE = 0.1", "rates.py")
    assert "1 run by" in run_sweep(path, "-p", "runs=2")


@pytest.mark.parametrize(
    ("keys", "failed_count"),
    [
        ("operators.CUSTOM: custom:mutate\nsetups: [CUSTOM, X]", 1),
        ("selection: custom:select\nsetups: [M, X]", 2),
        (f"selection: custom:select\nsetups: [X, {RIDGE}]", 1),
    ],
)
def test_sweep_resumes_after_typo_in_plugin_is_fixed(write_file, tmp_path, keys, failed_count):
    write_file(PLUGINS, "custom.py")
    path = write_file(SMALL_SWEEP + keys)
    assert "NameError" in run_sweep(path, status=1)
    write_file(PLUGINS.replace("indivdual", "individual"), "custom.py")
    assert f"semdeap: {failed_count} run" in run_sweep(path)
    assert [row["failure"] for row in read_run_rows(tmp_path / "out")] == ["", ""]
    write_file(PLUGINS, "custom.py")  # the fixed source is now the recorded one
    assert "different sweep" in run_sweep(path, status=2)


def test_subgoal_of_replaced_definition_is_not_reused(write_file, tmp_path):
    write_file(PLUGINS, "custom.py")
    keys = "setups: B0.10|X\nmodularity.programs: 50\nmodularity.subgoals: 3\n"
    run_sweep(write_file(SMALL_SWEEP + keys + "selection: custom:select"), status=1)
    run_sweep(write_file(SMALL_SWEEP + keys + "cases.count: 7"))
    assert len(json.loads((tmp_path / "out/subgoals.json").read_text())["subgoals"]["R1"]) == 7


def test_format_1_directory_resumes_all_setups_but_ldo(write_file, tmp_path):
    path = write_file(SMALL_SWEEP + "setups: [X+LDO 0.5, X]")
    run_sweep(path)
    manifest_path = tmp_path / "out" / manifest.MANIFEST_FILE
    manifest_path.write_text(yaml.safe_dump(yaml.safe_load(manifest_path.read_text()) | {"format": 1, "results": 1}))
    for run_count in (2, 3):
        assert "'X+LDO 0.5' on R1: LDO" in run_sweep(path, "-p", f"runs={run_count}", status=2)
    assert [row["setup"] for row in read_run_rows(tmp_path / "out")] == ["X+LDO 0.5"] + ["X 1.0"] * 3
    shutil.move(tmp_path / "out/runs.csv", tmp_path / "old-runs.csv")  # without its old runs, the setup restarts
    assert "2 runs by" in run_sweep(path)
    assert "2 runs by" in run_sweep(path, "-p", "runs=2")


def set_age(individual):
    individual.age = 0
    return (individual,)


def list_outdated_groups(keys, format_number, python="3.15.1"):
    experiment = create_experiment({"problems": "R1"} | keys)
    new = manifest.create_manifest(experiment)
    old = {section: new[section] for section in ("settings", "problems", "setups")}
    old |= {"format": format_number, "results": 1, "sweeps": [new["sweeps"][0] | {"software": {"python": python}}]}
    return list(
        check_resumption(Path("old"), old, new, experiment, list(manifest.get_planned_run_counts(old))).outdated
    )


@pytest.mark.parametrize(
    ("keys", "last_outdated_format"),
    [
        ({"setups": "X+RDO 0.5"}, 0),
        ({"setups": "SSC"}, 0),
        ({"setups": "LGX"}, 0),
        ({"setups": "SASES", "max_evaluations": 5000}, 0),
        ({"setups": "X", "primitives.real": ["add", "math:gamma"]}, 0),
        ({"setups": "X", "selection": "deap.tools:selTournament"}, 0),
        ({"setups": "SHRINK", "operators.SHRINK": "deap.gp:mutShrink"}, 0),
        ({"setups": "X", "problems": "feynman/I.14.4"}, 0),
        ({"setups": "X", "problems": "keijzer/7", "primitives.real": ["add", "log"]}, 0),
        ({"setups": "X+LDO 0.5"}, 1),
        ({"setups": "RDO", "primitives.real": ["add", "math:gamma"]}, 1),
        ({"setups": "X", "selection": "deap.tools:selRoulette"}, 1),
        ({"setups": "FIT"}, 2),
        ({"setups": "RDO", "problems": Problem([1, 2], [3, 4], weights=[2, 1])}, 0),
        ({"setups": "RDO", "problems": Problem([1, 2], [3, 4], weights=[0, 1])}, 2),
        ({"setups": "LGX", "library.scaled": True}, 2),
        ({"setups": "SLIM"}, 2),
        ({"setups": "SSC", "max_evaluations": 5000}, 2),
        ({"setups": "AGE", "operators.AGE": f"{__name__}:set_age"}, 2),
        ({"setups": "X", "problems": "keijzer/7"}, 2),
    ],
)
def test_setup_is_outdated_only_in_formats_before_its_change(keys, last_outdated_format):
    for format_number in (1, 2):
        assert len(list_outdated_groups(keys, format_number)) == (format_number <= last_outdated_format)


def test_format_1_directory_relabelled_by_later_release_keeps_its_version():
    assert list_outdated_groups({"setups": "LDO"}, 2, python="3.11.7") == [("R1", "LDO 1.0")]


def test_common_setting_of_completed_runs_is_binding_for_new_setup():
    old = manifest.create_manifest(create_experiment({"problems": "R1", "setups": "X"}))
    experiment = create_experiment({"problems": "R1", "setups": "M", "population": 20})
    with pytest.raises(InputError, match="population was 500 and is now 20"):
        check_resumption(Path("old"), old, manifest.create_manifest(experiment), experiment, [("R1", "X 1.0")])
