import numpy as np
import pytest
from deap import base
from helpers import create_arithmetic_pset
from sklearn import metrics

import semdeap
from semdeap import Problem, Program, SemanticTree
from semdeap.objectives.linear_scaling import compute_shifted_moments, solve_linear_scaling

X = np.linspace(-1.1, 2, 21)
Y = 50 * np.exp(X) - 300


@pytest.mark.parametrize(
    ("text", "predictions"),
    [
        pytest.param("mul(x, x)", np.polyval(np.polyfit(X * X, Y, 1), X * X), id="varying outputs"),
        pytest.param("sub(x, x)", np.full(len(X), Y.mean()), id="constant outputs"),
    ],
)
def test_scaled_error_is_that_of_least_squares_fit(text, predictions):
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, Y, fitness="rmse", scaling=True)
    (error,) = toolbox.semanticError(SemanticTree.from_string(text, pset))
    assert error == pytest.approx(metrics.root_mean_squared_error(Y, predictions))


def test_best_program_of_run_includes_scale_and_offset():
    best, logbook = semdeap.run(Problem(X, Y), "X", scaling=True, generations=3)
    assert logbook[-1]["best_error"] == 0
    assert semdeap.evaluate(Program.parse(str(best)), {"x0": X}) == pytest.approx(Y)


def test_one_pass_moments_give_weighted_least_squares_fit():
    weights = np.random.default_rng(0).dirichlet(np.ones(len(X)))
    target_mean = weights @ Y
    moments = compute_shifted_moments(X * X, Y - target_mean, weights, 0)
    assert solve_linear_scaling(moments, target_mean) == pytest.approx(np.polyfit(X * X, Y, 1, w=np.sqrt(weights)))
