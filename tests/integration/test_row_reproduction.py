"""`semdeap.run` with a row's seed reproduces that row's run."""

import pytest
from helpers import ROOT

import semdeap
from semdeap import InputError
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.run_group import RunGroup
from semdeap.sweep.subgoals import ModularityTask

SMALL_RUN = {"population": 30, "generations": 3}
EACH_RUN = {"cases.each_run": True}
TABLE = {"data": str(ROOT / "examples/pendulum.csv"), "target": "period"}
FORMULA = {"name": "wave", "formula": "a*sin(a)", "inputs": {"a": [1, 5]}, "rows": 20}


def record_row(problem, setup, keys, sweep_seed, run):
    """Return the seed, the program and the training error that a sweep records for this run."""
    experiment = create_experiment({"problems": [problem], "setups": setup, "seed": sweep_seed} | SMALL_RUN | keys)
    ((name, problem_data),) = experiment.problems.items()
    subgoal = None
    if experiment.setups[0].settings.subgoal_weight:
        subgoal = ModularityTask.from_experiment(experiment, name)().best_subgoal
    row = RunGroup(name, problem_data, experiment.setups[0], sweep_seed, 100, subgoal).execute_run(run).row
    return row["seed"], (row["program"], row["train_error"])


def reproduce_row(problem, setup, keys, seed):
    best, logbook = semdeap.run(problem, setup, seed, **SMALL_RUN, **keys)
    return str(best), min(logbook.select("best_error"))


@pytest.mark.parametrize(("sweep_seed", "run"), [(1, 2), (1, 999), (42, 3)])
@pytest.mark.parametrize(
    ("problem", "setup", "keys"),
    [
        ("nguyen/7", "M", EACH_RUN),
        ("R1", "M", EACH_RUN),
        (FORMULA, "M", EACH_RUN),
        (TABLE | {"holdout": 0.25}, "M", EACH_RUN),
        (TABLE | {"folds": 4}, "M", {}),
        ("R1", "B0.90|M", {"modularity.programs": 50, "modularity.subgoals": 20}),
    ],
)
def test_seed_of_row_reproduces_its_run(problem, setup, keys, sweep_seed, run):
    seed, expected = record_row(problem, setup, keys, sweep_seed, run)
    assert reproduce_row(problem, setup, keys, seed) == expected


def test_unidentified_seed_of_row_is_refused_without_split():
    seed, expected = record_row("nguyen/7", "M", EACH_RUN, sweep_seed=987654321, run=5)
    with pytest.raises(InputError, match=r"split=row\.run"):
        reproduce_row("nguyen/7", "M", EACH_RUN, seed)
    assert reproduce_row("nguyen/7", "M", EACH_RUN | {"split": 5}, seed) == expected


def test_ordinary_seed_uses_first_split():
    assert reproduce_row("nguyen/7", "M", EACH_RUN, 7) == reproduce_row("nguyen/7", "M", EACH_RUN | {"split": 0}, 7)
