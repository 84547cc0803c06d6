"""Additive models for many weak effects: a long sum of products that grows term by term, as in MARS (Friedman, 1991).

Such effects show only on all rows, which no restart has. The sums are kept out of the main population, where they
would displace the formulas that mutation can improve.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.stepwise import IncrementalLeastSquares, eliminate_backward
from semdeap.search.regression.config.initialization import AdditiveModelConfig
from semdeap.search.regression.config.solver import SolverConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.evolution.subpopulation import SearchSpace
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    TERM,
    NodeList,
    get_subtree_nodes,
    is_input,
    make_sum,
    make_term,
    make_trainable_term,
    to_formula,
)
from semdeap.search.regression.expression.simplification import simplify_copy
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator
from semdeap.search.regression.selection.extrapolation_penalty import ExtrapolationPenalty

_MAX_MAGNITUDE = 1e30  # of a basis function and of its inverse, so that the squares of products stay finite
_DEPENDENCE_TOLERANCE = 1e-9  # fraction of a product's squared norm that must lie outside the selected terms


class Product(NamedTuple):
    """A product of factors, and its value on each row."""

    factors: NodeList
    values: Array


def _count_added_nodes(factors: NodeList) -> int:
    """Return the printed nodes that a term with `factors` and a coefficient adds to a sum."""
    return count_printed_nodes(to_formula(make_sum(make_trainable_term(1.0, factors)))) + 1


def _list_subexpressions(formulas: Sequence[Array]) -> Iterator[NodeList]:
    """Yield each factor in `formulas`, and all factors of each term together."""
    for formula in formulas:
        for node, node_type in enumerate(formula["node_type"].tolist()):
            if node_type == TERM:
                _, *factors = get_subtree_nodes(formula, node)
                yield factors
            elif node_type == FACTOR:
                yield get_subtree_nodes(formula, node)


def _list_univariate_functions(space: SearchSpace, X: Array, config: AdditiveModelConfig) -> Iterator[NodeList]:
    """Yield the univariate functions of the basis library, except those with a constant on a discrete input of `X`."""
    is_discrete = [len(np.unique(column)) <= config.max_discrete_values for column in X.T]
    for factors in space.basis_library.list_univariate_functions(config.max_library_functions):
        nodes = to_formula(factors)
        if not (nodes["is_trainable"].any() and is_discrete[nodes["symbol_index"][is_input(nodes)][0]]):
            yield factors


def _evaluate_basis_functions(
    space: SearchSpace, data: Dataset, formulas: Sequence[Array], config: SolverConfig
) -> Iterator[Product]:
    """Yield the products from which terms are built, starting with the constant.

    None has a singularity near the rows of `data`, since any sum would inherit it.
    """
    evaluator = FormulaEvaluator.create_for_predictions(space.function_set, data.X)
    penalty = ExtrapolationPenalty(space.function_set, data, config.extrapolation)
    univariate_functions = map(tuple, _list_univariate_functions(space, data.X, config.additive_model))
    subexpressions = list(dict.fromkeys(map(tuple, _list_subexpressions(formulas))))
    subexpressions = subexpressions[: config.additive_model.max_subexpressions]
    for factors in map(list, dict.fromkeys([(), *univariate_functions, *subexpressions])):
        formula = to_formula(make_sum(make_term(factors)))
        if penalty.has_no_singularity(formula):
            values, is_singular = evaluator.evaluate_formula(formula)
            if not is_singular and 1 / _MAX_MAGNITUDE < np.abs(values).max() < _MAX_MAGNITUDE:
                yield Product(factors, values)


class ForwardSelector:
    """Orthogonal least squares over the products of a parent term and one of `basis_functions`.

    The parents are the first `max_parent_count` selected terms. The products are never formed: the selector updates
    statistics of shape (parents, basis functions).
    """

    def __init__(self, basis_functions: Sequence[Product], data: Dataset, max_parent_count: int) -> None:
        self._basis_functions = basis_functions
        self._basis_values = np.array([function.values for function in basis_functions])
        self._basis_sizes = np.array([_count_added_nodes(function.factors) for function in basis_functions])
        self._weights = data.weights
        self._fit = IncrementalLeastSquares(data.weights * data.y)
        self._parents: list[Product] = []
        self._max_parent_count = max_parent_count

        shape = (0, len(basis_functions))
        self._squared_norms = np.empty(shape)
        self._orthogonal_squared_norms = np.empty(shape)  # of the components orthogonal to the selected terms
        self._residual_products = np.empty(shape)  # dot products with the residuals
        self._sizes = np.empty(shape)  # printed nodes

    def _add_parent(self, parent: Product) -> None:
        """Append the statistics of the products of `parent` with every basis function."""
        weighted_values = self._weights * parent.values
        squared_norms = np.einsum("ij,ij,j->i", self._basis_values, self._basis_values, weighted_values**2)
        vectors = np.vstack([self._fit.residuals, self._fit.basis])
        residual_products, *projections = (vectors * weighted_values) @ self._basis_values.T
        orthogonal_squared_norms = squared_norms - np.square(projections).sum(axis=0)
        sizes = self._basis_sizes + _count_added_nodes(parent.factors) - _count_added_nodes([])

        self._parents.append(parent)
        self._squared_norms = np.vstack([self._squared_norms, squared_norms])
        self._orthogonal_squared_norms = np.vstack([self._orthogonal_squared_norms, orthogonal_squared_norms])
        self._residual_products = np.vstack([self._residual_products, residual_products])
        self._sizes = np.vstack([self._sizes, sizes])

    def add_term(self, term: Product) -> None:
        """Add `term` to the sum, and update the statistics of all products."""
        direction, target_projection = self._fit.add_regressor(self._weights * term.values)
        if self._parents:
            parent_vectors = np.array([parent.values * self._weights * direction for parent in self._parents])
            projections = parent_vectors @ self._basis_values.T
            self._orthogonal_squared_norms -= projections**2
            self._residual_products -= target_projection * projections
        if len(self._parents) < self._max_parent_count:
            self._add_parent(term)

    def find_best_term(self) -> Product | None:
        """Return the product that reduces the squared error most for its size, or None if none reduces it."""
        is_independent = self._orthogonal_squared_norms > _DEPENDENCE_TOLERANCE * self._squared_norms
        scores = np.divide(
            self._residual_products**2,
            self._orthogonal_squared_norms * self._sizes,
            out=np.zeros(is_independent.shape),
            where=is_independent,
        )
        if not scores.max() > 0:
            return None
        parent_index, function_index = divmod(int(scores.argmax()), len(self._basis_functions))
        parent = self._parents[parent_index]
        function = self._basis_functions[function_index]
        return Product(parent.factors + function.factors, parent.values * function.values)


def _select_terms(basis_functions: Sequence[Product], data: Dataset, config: AdditiveModelConfig) -> list[Product]:
    """Run the forward pass, which starts with the first of `basis_functions`, and return its terms."""
    selector = ForwardSelector(basis_functions, data, config.max_parent_terms)
    terms: list[Product] = []
    term: Product | None = basis_functions[0]
    while term is not None and len(terms) < config.max_terms:
        terms.append(term)
        selector.add_term(term)
        term = selector.find_best_term()
    return terms


def fit_additive_models(
    space: SearchSpace, data: Dataset, formulas: Sequence[Array], config: SolverConfig
) -> Iterator[Array]:
    """Yield the sums of the backward pass that are within the size limit of `space`.

    Args:
        data: The rows, with the weights of a noise model.
        formulas: The formulas of the search, whose subexpressions are basis functions too.
    """
    basis_functions = list(_evaluate_basis_functions(space, data, formulas, config))
    target_scale = np.abs(data.y).max() or 1.0
    data = data._replace(y=data.y / target_scale, weights=data.weights / data.weights.max())
    terms = _select_terms(basis_functions, data, config.additive_model)

    regressors = np.array([term.values * data.weights for term in terms])
    norms = np.linalg.norm(regressors, axis=1)
    sizes = np.array([_count_added_nodes(term.factors) for term in terms])
    for fit in eliminate_backward(regressors / norms[:, np.newaxis], data.weights * data.y, sizes, len(terms)):
        coefficients = target_scale * fit.coefficients / norms[fit.indices]
        fitted_terms = [
            make_trainable_term(coefficient, terms[index].factors)
            for index, coefficient in zip(fit.indices, coefficients, strict=True)
        ]
        formula = simplify_copy(space.function_set.grammar, space.is_nonnegative, make_sum(*fitted_terms))
        if formula is not None and count_printed_nodes(formula) <= space.max_size:
            yield formula
