"""`SemanticRegressor` on benchmarks, noisy data and truth tables, and under scikit-learn's own checks."""

import ast
import itertools

import numpy as np
import pandas as pd
import pytest
import sympy
from helpers import mark_slow
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from semdeap import InputError, SemanticRegressor
from semdeap.problems.benchmarks import load_benchmark

EXPECTED_FAILED_CHECKS = {
    f"check_sample_weight_equivalence_on_{layout}_data": "a weight is a precision, and not a number of repetitions"
    for layout in ("dense", "sparse")
}
NUMPY_FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "abs")}


def fit_regressor(X, y, generations, **options):
    return SemanticRegressor(max_generations=generations, random_state=0, **options).fit(X, y)


def count_nodes(formula):
    """Return the size of the infix `formula`. A function call and a negative number are one node each."""
    nodes = list(ast.walk(ast.parse(formula)))
    # A call is counted through the name of its function.
    node_count = sum(isinstance(node, ast.BinOp | ast.Constant | ast.Name | ast.UnaryOp) for node in nodes)
    negative_count = sum(isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant) for node in nodes)
    return node_count - negative_count


@pytest.mark.parametrize("name", ["F11", "F12", "R1", "R2", *mark_slow("F06", "P2", "P3", "R3")])
def test_hard_thesis_benchmark_is_solved(name):
    problem = load_benchmark(name)
    regressor = fit_regressor(problem.X, problem.y, generations=150)  # an exact formula ends the search early
    X_test, y_test = problem.test
    assert np.abs(regressor.predict(X_test) - y_test).max() <= 1e-6 * y_test.std()
    assert count_nodes(regressor.formula_) == regressor.size_ <= 60


def test_inner_constants_are_fitted_and_snapped():
    t = np.linspace(-3, 3, 60)
    regressor = fit_regressor(pd.DataFrame({"t": t}), 1.7 * np.sin(2.3 * t + 0.4), generations=40)
    assert regressor.formula_ == "1.7*sin(2.3*t + 0.4)"


@pytest.fixture(scope="module", params=[1, 1e-20, 1e20])
def friedman_fit(request):
    """A regressor that is fitted to the first 300 rows of rescaled, noisy data, and all rows of that data."""
    X, y = datasets.make_friedman1(1300, noise=1.0, random_state=0)
    X = X / request.param
    y = y * request.param
    return fit_regressor(X[:300], y[:300], generations=8), X, y


def test_noisy_data_gets_a_short_accurate_formula_at_any_scale(friedman_fit):
    regressor, X, y = friedman_fit
    assert regressor.score(X[300:], y[300:]) > 0.88
    assert regressor.size_ <= 44


def test_printed_formulas_match_their_predictions_and_sizes(friedman_fit):
    regressor, X, _ = friedman_fit
    inputs = {f"x{index}": column for index, column in enumerate(X[:300].T)}
    for model in (*regressor.simpler_, regressor.model_):
        np.testing.assert_allclose(eval(model.formula, NUMPY_FUNCTIONS | inputs), model.predict(X[:300]), rtol=1e-9)
        assert count_nodes(model.formula) == model.size


def test_all_informative_linear_inputs_are_used():
    X, y = datasets.make_regression(400, 25, n_informative=25, noise=5, random_state=0)
    assert fit_regressor(X[:300], y[:300], generations=1).score(X[300:], y[300:]) > 0.99


def test_pure_noise_is_not_fitted():
    X, _ = datasets.make_regression(400, 25, n_informative=25, noise=5, random_state=0)
    assert fit_regressor(X, np.random.default_rng(0).normal(size=400), generations=3).size_ <= 5


def test_formula_uses_only_the_requested_primitives():
    x = np.linspace(0.1, 3, 40)
    y = np.sin(x) / x + np.tanh(2 * x)
    formula = fit_regressor(x[:, np.newaxis], y, generations=3, primitives=["+", "*", "TANH"]).formula_
    assert not any(name in formula for name in ("sin", "cos", "exp", "log", "sqrt", "/"))


def test_unknown_primitive_gets_a_suggestion():
    x = np.linspace(0.1, 3, 40)
    with pytest.raises(InputError, match="did you mean 'sqrt'"):
        fit_regressor(x[:, np.newaxis], x, generations=1, primitives=["sqr"])


@pytest.mark.parametrize(
    ("name", "training_fraction", "generations", "max_size"),
    [
        ("IMAJ7", 1, 10, 100),
        ("IMUX11", 0.3, 10, 22),
        pytest.param("boolean/ICMP16", 1, 3, 50, marks=pytest.mark.slow),
        pytest.param("boolean/IPAR16", 0.005, 3, 32, marks=pytest.mark.slow),
    ],
)
def test_truth_table_gets_a_short_exact_formula(name, training_fraction, generations, max_size):
    problem = load_benchmark(name)
    is_training = np.random.default_rng(0).random(len(problem.y)) < training_fraction
    regressor = fit_regressor(problem.X[is_training], problem.y[is_training], generations)
    assert (regressor.predict(problem.X) == problem.y).all()
    assert regressor.size_ <= max_size


@given(
    st.lists(st.sampled_from([0, 1, None]), min_size=16, max_size=16).filter(any),
    st.sampled_from([None, ["nor"], ["and", "or", "not"]]),
)
def test_partial_truth_table_is_fitted_exactly(outputs, primitives):
    rows = zip(itertools.product((0, 1), repeat=4), outputs, strict=True)
    table = np.array([(*bits, output) for bits, output in rows if output is not None])
    regressor = fit_regressor(table[:, :4], table[:, 4], generations=1, primitives=primitives)
    expression = sympy.sympify(regressor.to_sympy())
    for *bits, expected in table.tolist():
        assert regressor.predict([bits])[0] == expected
        assert bool(expression.subs({f"x{index}": bool(bit) for index, bit in enumerate(bits)})) == expected


def test_regressor_passes_scikit_learn_estimator_checks(short_generations):
    check_estimator(SemanticRegressor(max_generations=1), expected_failed_checks=EXPECTED_FAILED_CHECKS)


def test_regressor_works_in_a_grid_search_over_a_pipeline(short_generations):
    X, y = datasets.make_friedman2(60, random_state=0)
    pipeline = make_pipeline(StandardScaler(), SemanticRegressor(random_state=0))
    assert GridSearchCV(pipeline, {"semanticregressor__max_generations": [1, 2]}, cv=2).fit(X, y).best_score_ > 0.9
