"""Additive models, compared with exhaustive search and NumPy's least squares."""

import numpy as np
import pytest

from semdeap.numerics.stepwise import eliminate_backward
from semdeap.search.regression.expression.nodes import make_input_factor
from semdeap.search.regression.expression.to_program import convert_to_program
from semdeap.search.regression.initialization.mars import ForwardSelector, Product, fit_additive_models
from semdeap.search.regression.optimization.evaluator import predict_formula
from semdeap.search.regression.search import FormulaSearch
from unit.search.regression.formula_helpers import FUNCTION_SET, parse_text
from unit.search.regression.scoring_helpers import create_dataset


@pytest.mark.parametrize("seed", range(5))
def test_forward_selector_finds_product_with_largest_error_reduction_per_node(seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(60, 5))
    y = generator.normal(size=60)
    weights = generator.uniform(0.2, 1, 60)
    constant = Product([], np.ones(60))
    basis_functions = [constant, *(Product(make_input_factor(index), X[:, index]) for index in range(5))]
    selector = ForwardSelector(basis_functions, create_dataset(X, y, weights), max_parent_count=12)
    terms = [constant]

    def compute_squared_error(products):
        columns = np.array([product.values * weights for product in products]).T
        return np.square(y * weights - columns @ np.linalg.lstsq(columns, y * weights)[0]).sum()

    def compute_reduction_per_node(product):
        reduction = compute_squared_error(terms) - compute_squared_error([*terms, product])
        return reduction / (2 + 2 * len(product.factors))

    for _ in range(8):
        selector.add_term(terms[-1])
        products = [Product(a.factors + b.factors, a.values * b.values) for a in terms for b in basis_functions]
        expected = max(products, key=compute_reduction_per_node)
        terms.append(selector.find_best_term())
        assert terms[-1].values == pytest.approx(expected.values)


@pytest.mark.parametrize(("sizes", "kept_index"), [([4, 9], 0), ([9, 4], 1)])
def test_backward_pass_drops_longer_of_two_equally_useful_terms_first(sizes, kept_index):
    fits = eliminate_backward(np.eye(2, 3), np.ones(3), np.array(sizes), max_yielded_terms=2)
    assert [fit.indices for fit in fits] == [[0, 1], [kept_index]]


def fit_models(X, y, searched_formula, max_size=None):
    search = FormulaSearch("abc", max_size=max_size)
    data = create_dataset(X, y)
    with np.errstate(all="ignore"):
        space = search.create_search_space(X, data)
        return list(fit_additive_models(space, data, [parse_text(searched_formula)], search.config))


def test_additive_model_reuses_subexpression_within_size_limit():
    generator = np.random.default_rng(0)
    X = generator.uniform(-2, 2, (3, 500)).T
    a, b, c = X.T
    y = np.sin(3.7 * a * b + 0.4) * (2 + c)
    models = fit_models(X, y + generator.normal(0, 0.1, 500), "2*sin(3.7*a*b + 0.4)", max_size=30)
    assert max(convert_to_program(model, FUNCTION_SET).size for model in models) <= 30
    assert min(np.abs(predict_formula(FUNCTION_SET, model, X) - y).max() for model in models) < 0.05


def test_additive_model_excludes_subexpression_with_pole_between_rows():
    generator = np.random.default_rng(0)
    X = generator.integers(0, 4, (500, 3)).astype(float)
    models = fit_models(X, 1 / (X[:, 0] - 1.4) + generator.normal(0, 0.1, 500), "1/(a - 1.4)")
    assert models
    for model in models:
        assert abs(predict_formula(FUNCTION_SET, model, np.array([[1.4001, 1, 1]]))[0]) < 100
