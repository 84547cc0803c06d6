import numpy as np
import pytest
from deap import base
from helpers import EngineFixture, compute_semantic_distance, create_arithmetic_pset
from sklearn import metrics

import semdeap
from semdeap import SemanticTree

INPUT_NODE = 1
X = np.linspace(0.2, 2, 12)


def mutate_input(y, library, *, scaled=False, **register_options):
    """Return a toolbox for the target `y` with the subtrees of `library`, and RDO's child of the program `x`."""
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, y, **register_options)
    toolbox.setLibrary([SemanticTree.from_string(text, pset) for text in library])
    (child,) = toolbox.mutRDO(SemanticTree.from_string("x", pset), scaled=scaled)
    return toolbox, child


def test_approximate_search_is_exact_with_all_candidates_and_worse_with_one(fixture):
    fixture.workspace.random.state = 0
    parents = np.full(20, INPUT_NODE)
    exact, all_candidates, one_candidate = (
        fixture.decode_trees(fixture.apply_operator("RDO", parents, library_candidates=count))
        for count in (0, 10**6, 1)
    )
    assert all_candidates == exact != one_candidate
    assert min(map(fixture.semanticError, one_candidate)) >= max(map(fixture.semanticError, exact))


def test_library_constants_inserts_median_of_target():
    fixture = EngineFixture("F05")
    fixture.engine.build_library(np.array([INPUT_NODE], np.int32))
    ((constant,),) = fixture.decode_trees(fixture.apply_operator("RDO", [INPUT_NODE], library_constants=True))
    expected = compute_semantic_distance(fixture.target, np.median(fixture.target))
    assert compute_semantic_distance(fixture.target, constant.value) == pytest.approx(expected)


@pytest.mark.parametrize("use_fitness_function", [False, True])
def test_case_weights_affect_error_and_search(use_fitness_function):
    has_low_weight = np.arange(len(X)) < 8
    y = np.where(has_low_weight, X * X, X + X)
    weights = np.where(has_low_weight, 0.01, 1)
    library = ["mul(x, x)", "add(x, x)"]

    def compute_weighted_mse(outputs, y):
        return metrics.mean_squared_error(y, outputs, sample_weight=weights)

    options = {"fitness": compute_weighted_mse} if use_fitness_function else {"fitness": "mse", "weights": weights}
    toolbox, weighted_child = mutate_input(y, library, **options)
    _, unweighted_child = mutate_input(y, library)
    assert str(weighted_child) == "add(x, x)"
    assert str(unweighted_child) == "mul(x, x)"
    assert toolbox.semanticError(weighted_child)[0] == pytest.approx(compute_weighted_mse(X + X, y))


def test_scaled_search_returns_least_squares_fit():
    y = 40 - 7 * X**3 + np.random.default_rng(0).normal(0, 0.1, len(X))
    toolbox, child = mutate_input(y, ["mul(x, mul(x, mul(x, x)))"], scaled=True)
    np.testing.assert_allclose(toolbox.semantics(child), np.polyval(np.polyfit(X**3, y, 1), X**3))
