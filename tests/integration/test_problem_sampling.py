"""The cases that each run receives from a formula or a table in a parameter file."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import semdeap
from semdeap import InputError
from semdeap.config.seeds import get_run_problem
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.run_group import RunGroup

FORMULA = {"name": "law", "formula": "a*sin(b)", "inputs": {"a": [1, 5], "b": [0, 3]}, "rows": 4000, "noise": 0.1}
ROW_COUNT = 23


def list_run_problems(specification, run_count, **keys):
    """Return the `Problem` of each of the first `run_count` runs on the problem that `specification` describes."""
    experiment = create_experiment({"problems": [specification], **keys})
    ((name, problem),) = experiment.problems.items()
    settings = experiment.setups[0].settings
    return [get_run_problem(name, problem, settings, 7, run_number) for run_number in range(run_count)]


def evaluate_program(program, problem, X):
    return semdeap.evaluate(program, dict(zip(problem.inputs, X.T, strict=True)))


def evaluate_formula(X):
    return X[:, 0] * np.sin(X[:, 1])


@pytest.fixture
def table(tmp_path):
    """The specification of a table whose target values are distinct, and so identify the rows."""
    x = np.arange(float(ROW_COUNT))
    pd.DataFrame({"x": 1000 + 10 * x, "w": x % 2, "y": x**2}).to_csv(tmp_path / "table.csv", index=False)
    return {"data": str(tmp_path / "table.csv"), "target": "y"}


def test_formula_noise_is_relative_to_target_rms():
    (problem,) = list_run_problems(FORMULA, 1, cases__each_run=True)
    exact_y = evaluate_formula(problem.X)
    assert np.std(problem.y - exact_y) == pytest.approx(0.1 * np.sqrt(np.mean(exact_y**2)), rel=0.05)


def test_formula_test_set_has_no_noise():
    (problem,) = list_run_problems(FORMULA, 1, cases__each_run=True)
    test_X, test_y = problem.test
    np.testing.assert_array_equal(test_y, evaluate_formula(test_X))


def test_formula_inputs_are_resampled_for_each_run():
    first, second = list_run_problems(FORMULA, 2, cases__each_run=True)
    assert (first.X != second.X).all()


@pytest.mark.parametrize(
    ("formula", "message"), [("__import__('os').sep", "only numbers"), ("a*c", "'c'"), ("log(b - 1)", "not a finite")]
)
def test_invalid_formula_is_rejected(formula, message):
    with pytest.raises(InputError, match=message):
        list_run_problems(FORMULA | {"formula": formula}, 1)


def test_folds_partition_rows_differently_in_each_repetition(table):
    test_sets = [set(problem.test[1]) for problem in list_run_problems(table | {"folds": 4}, 8)]
    for repetition in (test_sets[:4], test_sets[4:]):
        assert sum(map(len, repetition)) == len(set().union(*repetition)) == ROW_COUNT
    assert test_sets[:4] != test_sets[4:]


def test_fold_trains_on_complement_of_its_test_set(table):
    for problem in list_run_problems(table | {"folds": 4}, 8):
        _, test_y = problem.test
        assert len({*problem.y, *test_y}) == len(problem.y) + len(test_y) == ROW_COUNT


@pytest.mark.parametrize(("each_run", "expected_distinct_count"), [(False, 1), (True, 5)])
def test_holdout_is_resampled_only_with_each_run_key(table, each_run, expected_distinct_count):
    problems = list_run_problems(table | {"holdout": 0.25, "weights": "w"}, 5, cases__each_run=each_run)
    assert len({frozenset(problem.test[1]) for problem in problems}) == expected_distinct_count
    for problem in problems:
        assert len(problem.test[1]) == 6
        np.testing.assert_array_equal(problem.weights, problem.y % 2)


def test_program_includes_standardization_fitted_on_training_rows(table):
    specification = table | {"folds": 4, "standardize": True}
    best, logbook = semdeap.run(specification, "X", split=2, primitives__real=["add", "mul"], generations=2)
    problem = list_run_problems(specification, 3)[2]
    assert f"div(sub(x0, {problem.X[:, 0].mean()}), {problem.X[:, 0].std()})" in str(best)
    outputs = evaluate_program(semdeap.Program.parse(str(best)), problem, problem.X)
    assert np.abs(outputs - problem.y).sum() == pytest.approx(min(logbook.select("best_error")))


@pytest.mark.parametrize("fitness", ["log-loss", "error-rate"])
@pytest.mark.parametrize("class_count", [2, 3])
def test_classification_loss_on_stratified_fold_agrees_with_scikit_learn(tmp_path, fitness, class_count):
    iris = datasets.load_iris(as_frame=True)
    frame = iris.data.assign(species=iris.target_names[iris.target])[iris.target >= 3 - class_count]
    frame.to_csv(tmp_path / "iris.csv", index=False)
    specification = {"data": str(tmp_path / "iris.csv"), "target": "species", "folds": 5}
    keys = {"setups": "M+RDO 0.5", "fitness": fitness, "population": 60, "generations": 10, "scaling": True}
    experiment = create_experiment({"problems": specification, **keys})
    result = RunGroup("iris", experiment.problems["iris"], experiment.setups[0], 1, 100).run_search(0)

    (problem,) = list_run_problems(specification, 1, **keys)
    test_X, test_y = problem.test
    assert np.bincount(test_y.astype(int)).tolist() == [10] * class_count
    logits = evaluate_program(result.best, problem, test_X)
    if class_count == 2:
        logits = np.column_stack([np.zeros_like(logits), logits])
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    accuracy = metrics.accuracy_score(test_y, probabilities.argmax(axis=1))
    expected_error = metrics.log_loss(test_y, probabilities) if fitness == "log-loss" else 1 - accuracy
    assert result.test.error == pytest.approx(expected_error)
    assert result.test.hits == pytest.approx(accuracy * len(test_y))
    assert accuracy > 0.8
