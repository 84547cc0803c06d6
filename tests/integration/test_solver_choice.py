"""The choice between the truth-table solver and symbolic regression."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

import semdeap
from semdeap.config.settings import Settings
from semdeap.problems.benchmarks import load_benchmark
from semdeap.search.interface import Budget
from semdeap.search.solver_choice import SolverSearch


def evaluate_on_problem(program, problem):
    return semdeap.evaluate(program, dict(zip(problem.inputs, problem.X.T, strict=True)))


@pytest.mark.parametrize(("name", "min_accuracy"), [("noisy_bool", 0.85), ("wide_bool", 1.0)])
def test_fit_setup_treats_boolean_data_that_is_no_truth_table_as_labels(name, min_accuracy):
    table = pd.read_csv(ROOT / f"tests/data/{name}.csv")
    problem = semdeap.Problem(table.drop(columns="y"), table["y"])
    program, *_ = semdeap.run(problem, "FIT", generations=1)
    assert np.mean(evaluate_on_problem(program, problem) == problem.y) >= min_accuracy
    assert program.size < 20


@pytest.mark.parametrize("name", ["F03", "IMUX6"])
def test_solver_implements_search_protocol(name):
    problem = load_benchmark(name)
    result = SolverSearch(Settings()).run(problem, Budget(generations=5), 1)
    assert result.train.hits == len(problem.y)
    assert evaluate_on_problem(result.best, problem) == pytest.approx(problem.y)


@pytest.mark.parametrize(("y", "options"), [([0, 1, 1, 2], {}), ([0, 1, 1, 0], {"noise": "absolute"})])
def test_boolean_primitives_are_rejected_where_regression_is_needed(y, options):
    regressor = semdeap.SemanticRegressor(max_generations=1, primitives=["and", "not"], **options)
    with pytest.raises(semdeap.InputError, match="Boolean primitives need a truth table"):
        regressor.fit([[0, 0], [0, 1], [1, 0], [1, 1]], y)
