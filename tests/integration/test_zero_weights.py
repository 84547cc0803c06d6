"""A fitness case of weight 0 counts in no search, distance or duplicate test."""

import random

import numpy as np
import pytest
from deap import base
from helpers import create_arithmetic_pset

import semdeap
from semdeap import DesiredSemantics, SemanticTree
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.objectives.score import Score, score_predictions
from semdeap.operators.registry import OPERATORS
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.run_group import RunGroup

X = np.random.default_rng(0).uniform(1, 2, 60)
Y = np.append(0, X[:-1])
WEIGHTS = np.append(0, np.ones(59))
NO_CASES = np.zeros(60, bool)


def lag(x):
    return np.append(np.nan, x[:-1]) if np.ndim(x) else x


def compute_error_after_first_row(outputs, y):
    return np.abs(outputs - y)[1:].sum()


PSET = create_arithmetic_pset((lag, 1))


def parse_tree(text):
    return SemanticTree.from_string(text, PSET)


def create_toolbox(library, y=Y, **options):
    toolbox = base.Toolbox()
    semdeap.register(toolbox, PSET, X, y, **options or {"weights": WEIGHTS})
    toolbox.setLibrary(map(parse_tree, library))
    random.seed(0)
    return toolbox


@pytest.mark.parametrize("options", [{"weights": WEIGHTS}, {"fitness": compute_error_after_first_row}])
def test_search_library_finds_lag_that_starts_with_nan(options):
    toolbox = create_toolbox(["lag(x)", "add(x, x)"], **options)
    assert toolbox.searchLibrary(DesiredSemantics(Y, NO_CASES, NO_CASES)) == (parse_tree("lag(x)"), 0)
    assert toolbox.searchLibrary(toolbox.desiredSemantics(parse_tree("x"), 0)) == (parse_tree("lag(x)"), 0)


def test_search_library_equals_weighted_brute_force():
    generator = np.random.default_rng(1)
    weights = generator.exponential(size=60) ** 4 * WEIGHTS
    toolbox = create_toolbox([], weights=weights)
    toolbox.setLibrary(toolbox.initSemantic(SemanticTree, 30, 1, 3))
    outputs = np.array([toolbox.semantics(tree) for tree in toolbox.library()])
    for values in generator.uniform(0, 5, (10, 60)):
        distances = np.nan_to_num(np.abs(outputs - values), nan=1e15) @ (weights / weights.mean())
        tree, distance = toolbox.searchLibrary(DesiredSemantics(values, NO_CASES, NO_CASES))
        assert (tree, distance) == (toolbox.library()[distances.argmin()], pytest.approx(distances.min()))


def test_zero_weight_case_is_insignificant_and_never_inconsistent():
    desired = create_toolbox([]).desiredSemantics(parse_tree("add(x, lag(x))"), 1)
    assert (desired.insignificant == (WEIGHTS == 0)).all()
    assert not desired.inconsistent.any()


@pytest.mark.parametrize("name", ["mutSDO", "mutCSDO"])
def test_steepest_operators_consider_contexts_with_nan_on_zero_weight_case(name):
    toolbox = create_toolbox(["mul(x, x)"], Y + X * X)
    assert str(getattr(toolbox, name)(parse_tree("add(x, lag(x))"))[0]) == "add(mul(x, x), lag(x))"


def test_library_merges_subtrees_that_differ_only_on_zero_weight_case():
    toolbox = create_toolbox(["sub(lag(x), lag(x))", "sub(x, x)"])
    assert list(map(str, toolbox.library())) == ["x", "lag(x)", "sub(x, x)"]


def test_best_constant_is_the_weighted_median():
    weights = WEIGHTS * np.arange(60) ** 3
    y = np.arange(60.0) + 100
    (child,) = create_toolbox(["x"], y, weights=weights).mutRDO(parse_tree("x"), constants=True)
    assert child[0].value == np.quantile(y, 0.5, weights=weights, method="inverted_cdf")


def run_with_ignored_rows(setup, inputs, targets, case_count=36, **keys):
    """Return the best program, history and scores of a run whose first rows, of weight 0, have these values."""
    x = np.append(inputs, X[:case_count])
    y = np.append(targets, np.exp(X[:case_count]) * X[:case_count])
    if keys.get("fitness") in ("log-loss", "error-rate"):
        y = np.floor(y) % keys.pop("label_count", 2)
    if keys.pop("has_two_outputs", False):
        y = np.column_stack([y, y + x])
    weights = np.arange(len(x)) >= len(inputs)
    problem = semdeap.Problem(x, y, test=(x, y), weights=weights, test_weights=weights)
    defaults = {"population": 20, "generations": 4, "constants.ephemeral": True}
    experiment = create_experiment({"problems": problem, "setups": setup} | defaults | keys)
    (name,) = experiment.problems
    subgoal = x if "B" in setup else None
    result = RunGroup(name, problem, experiment.setups[0], 1, 100, subgoal).run_search(0)
    return {
        "program": result.best.text(),
        "history": result.history.rows[:, 1:],  # without the CPU time
        "scores": [*result.train._replace(hits=0), *result.test._replace(hits=0), result.evaluations],
    }


LOSS_KEYS = [
    {"scaling": True},
    {"fitness": "nrmse"},
    {"fitness": "log-loss"},
    {"fitness": "error-rate", "scaling": True},
    {"fitness": "log-loss", "label_count": 3},
    {"has_two_outputs": True},
    {"case_count": 12},  # few enough for the library to be in Morton order
    {"cases.sample": 0.5, "fitness": "nrmse", "scaling": True},
]


@pytest.mark.parametrize(
    ("setup", "keys"),
    [
        *((name, {}) for name in OPERATORS),
        *((name, keys) for name in ("RDO", "TUNE", "LDO") for keys in LOSS_KEYS),
        ("SEM|RDO", {"library.constants": True}),
        ("RDO", {"library.scaled": True}),
        ("RDO", {"library.fit": True, "library.smallest": True}),
        ("LGX", {"LGX.novel": True, "LGX.neighbours": 3}),
        ("KLX", {"fitness": "mse"}),
        ("B0.50|X", {"fitness": "mse"}),
        ("X+M 0.5", {"statistics": ["outcomes", "quartiles", "test_error"]}),
        ("X", {"selection": "lexicase"}),
        ("X", {"selection": "epsilon-lexicase", "survival": "nsga2"}),
        ("INFLATE", {"INFLATE.absolute": True, "INFLATE.product": True}),
    ],
    ids=str,
)
def test_values_on_zero_weight_rows_do_not_change_a_run(setup, keys):
    expected = run_with_ignored_rows(setup, [1.1, 1.4, 1.7], [3, 5, 9], **keys)
    np.testing.assert_equal(run_with_ignored_rows(setup, [0, 1e200, -700], [1e200, 0, -5], **keys), expected)


@pytest.mark.parametrize(("setup", "keys"), [("SSC", {}), ("SSM", {}), ("X", {"cases.sample": 0.25})], ids=str)
def test_zero_weight_rows_count_in_no_mean_or_sample(setup, keys):
    expected = run_with_ignored_rows(setup, [], [], fitness="mae", **keys)
    result = run_with_ignored_rows(setup, [1.5] * 252, [1] * 252, fitness="mae", **keys)
    assert result["program"] == expected["program"]
    np.testing.assert_allclose(result["history"][:, :3], expected["history"][:, :3])
    np.testing.assert_allclose(result["scores"], expected["scores"])


def test_modularity_ignores_zero_weight_rows():
    results = []
    for ignored_input in (1.5, 1e200):
        problem = semdeap.Problem(np.append(ignored_input, X[1:]), Y, weights=WEIGHTS)
        results.append(semdeap.measure_modularity(problem, modularity__programs=30, modularity__subgoals=3))
    np.testing.assert_equal(results[0].monotonicity, results[1].monotonicity)


def test_scores_omit_zero_weight_rows():
    config = ObjectiveConfig(weights=np.array([0, 1, 1, 2.0]))
    score = score_predictions(np.array([np.nan, 1, 2, 6]), np.array([1e200, 1, 2, 3]), config, boolean=False)
    assert score == pytest.approx(Score(error=6, hits=2, rmse=3**0.5, r2=-3.5))
    assert score_predictions(np.arange(4.0), np.arange(4.0), config, boolean=False).hits == 4


def test_scaling_fits_program_with_nan_on_zero_weight_case():
    toolbox = create_toolbox([], 3 * Y + 2, weights=WEIGHTS, scaling=True)
    assert toolbox.semanticError(parse_tree("lag(x)")) == (0,)


@pytest.mark.parametrize("options", [{"weights": WEIGHTS}, {"fitness": compute_error_after_first_row}])
def test_tune_fits_program_with_nan_on_zero_weight_case(options):
    (child,) = create_toolbox([], 3 * Y, **options).mutTUNE(parse_tree("mul(0.5, lag(x))"))
    assert child[1].value == pytest.approx(3)
