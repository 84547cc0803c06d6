"""Initial formulas from sparse regression: a transform of the target as a short sum or product of basis functions."""

from collections.abc import Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.stepwise import select_forward
from semdeap.search.regression.config.initialization import SparseFitConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    INPUT,
    NodeList,
    make_factor,
    make_sum,
    make_trainable_term,
)
from semdeap.search.regression.initialization.basis_library import FIRST_FACTOR_OFFSET, BasisMatrix, get_basis_factors
from semdeap.search.regression.initialization.rational_functions import fit_rational_functions
from semdeap.search.regression.initialization.target_transforms import TargetTransform, list_target_transforms

_MIN_PRODUCT_ROWS = 3  # a product has a coefficient and an exponent, so it fits any two rows exactly


class _SparseFitter:
    """Fits sparse sums and products to `data`, from the basis functions that `basis` has evaluated on its rows.

    A parameter called `indices` is an array of indices of basis functions.
    """

    def __init__(self, data: Dataset, basis: BasisMatrix, function_set: FunctionSet, config: SparseFitConfig) -> None:
        self._data = data
        self._basis = basis
        self._grammar = function_set.grammar
        self._config = config

    def _get_factors(self, index: int) -> NodeList:
        return get_basis_factors(self._basis.nodes, self._basis.offsets[index])

    def _make_term(self, index: int, coefficient: float) -> NodeList:
        """Return the term for basis function `index`, whose normalized values have `coefficient`."""
        return make_trainable_term(coefficient / self._basis.norms[index], self._get_factors(index))

    def select_monomials(self, indices: Array) -> Array:
        """Return those `indices` whose basis functions have only inputs as factors."""
        nodes = self._basis.nodes
        is_function = (nodes["node_type"] == FACTOR) & (nodes["symbol"] != INPUT)
        preceding_function_counts = np.cumsum(np.append(0, is_function))
        starts = self._basis.offsets[indices]
        ends = starts + nodes["subtree_size"][starts]
        return indices[preceding_function_counts[ends] == preceding_function_counts[starts]]

    def fit_sums(self, indices: Array, transform: TargetTransform) -> Iterator[NodeList]:
        """Yield formulas in which the target of `transform` is a sum of a few of the basis functions."""
        weights = self._data.weights * transform.derivative
        weights = weights / weights.max()
        regressors = self._basis.values[indices] * weights
        max_terms = min(self._config.max_forward_terms, self._data.row_count // 2)
        costs = self._basis.costs[indices]
        for fit in select_forward(regressors, transform.target * weights, costs, max_terms, self._config.max_sum_terms):
            yield transform.build_inverse(*map(self._make_term, indices[fit.indices], fit.coefficients, strict=True))

    def _find_power_bases(self, indices: Array, values: Array) -> Array:
        """Return the positions in `indices` of single factors that are not exponentials, and whose `values` lack 0."""
        nodes = self._basis.nodes
        starts = self._basis.offsets[indices]
        factor_node_counts = nodes["subtree_size"][starts] - FIRST_FACTOR_OFFSET
        first_factors = nodes[np.minimum(starts + FIRST_FACTOR_OFFSET, len(nodes) - 1)]
        has_one_factor = (factor_node_counts > 0) & (first_factors["subtree_size"] == factor_node_counts)
        return np.flatnonzero(has_one_factor & values.all(axis=1) & (first_factors["symbol"] != self._grammar.exp))

    def _make_power(self, index: int, exponent: float, *, is_positive: bool) -> NodeList:
        """Return basis function `index`, a single factor, raised to `exponent`.

        The exponent stays real and trainable only if the factor's base cannot be negative. Otherwise it is rounded.

        Args:
            is_positive: Whether the basis function is positive on every row. Its base then is too, unless it has an
                even exponent.
        """
        factor, *descendants = self._get_factors(index)
        is_positive_input = factor.symbol == INPUT and self._data.X[:, factor.symbol_index].min() > 0
        has_positive_base = is_positive and (factor.value % 2 != 0 or is_positive_input)
        is_trainable = bool(self._grammar.allows_real_exponents and has_positive_base)
        exponent *= factor.value
        if not is_trainable:
            exponent = round(exponent)
        return [factor._replace(value=exponent, is_trainable=is_trainable, is_fixed_by_form=False), *descendants]

    def fit_products(self, indices: Array) -> Iterator[NodeList]:
        """Yield products of powers and one exponential, by fitting log|y| with basis functions and their logarithms."""
        config = self._config
        y = self._data.y
        rows = np.flatnonzero(y)
        values = self._basis.values[np.ix_(indices, rows)]
        # The regressors are the logarithms of the power bases, followed by the terms of the exponential's argument.
        base_positions = self._find_power_bases(indices, values)
        term_positions = np.arange(len(indices) if self._grammar.exp >= 0 else 0)
        positions = np.append(base_positions, term_positions)
        if len(rows) < _MIN_PRODUCT_ROWS or not len(positions):
            return
        is_in_exponential = np.arange(len(positions)) >= len(base_positions)
        costs = self._basis.costs[indices[positions]] + config.exponential_cost * is_in_exponential

        weights = (self._data.weights * np.abs(y))[rows]
        weights = np.minimum(weights / np.quantile(weights, config.max_weight_quantile), 1)
        row_fractions = weights**2 / (weights @ weights)
        regressors = np.vstack([np.log(np.abs(values[base_positions])), values[term_positions]])
        regressors = (regressors - (regressors @ row_fractions)[:, np.newaxis]) * weights
        target = np.log(np.abs(y[rows]))
        target = (target - target @ row_fractions) * weights

        max_terms = min(config.max_forward_terms, len(rows) // 2)
        for fit in select_forward(regressors, target, costs, max_terms, config.max_product_factors):
            factors = []
            exponential_terms = []
            for regressor, coefficient in zip(fit.indices, fit.coefficients.tolist(), strict=True):
                position = positions[regressor]
                if is_in_exponential[regressor]:
                    exponential_terms.append(self._make_term(indices[position], coefficient))
                else:
                    factors.append(
                        self._make_power(indices[position], coefficient, is_positive=values[position].min() > 0)
                    )
            if exponential_terms:
                factors.append(make_factor(self._grammar.exp, make_sum(*exponential_terms)))
            yield make_sum(make_trainable_term(1.0, *factors))


def generate_initial_formulas(
    data: Dataset, basis: BasisMatrix, function_set: FunctionSet, ranked_inputs: Sequence[int], config: SparseFitConfig
) -> Iterator[NodeList]:
    """Yield formulas whose constants are worth optimizing, starting with the cheapest fits.

    Args:
        data: The rows, with the weights of a noise model.
        basis: The basis library on those rows. It starts with the constant and the inputs.
    """
    fitter = _SparseFitter(data, basis, function_set, config)
    transforms = list_target_transforms(data.y, function_set)
    all_indices = np.arange(basis.count)
    first_pass_count = max(config.min_first_pass_functions, basis.count // config.first_pass_divisor)

    def fit_sums(indices: Array) -> Iterator[NodeList]:
        for transform in transforms:
            yield from fitter.fit_sums(indices, transform)

    yield from fitter.fit_products(all_indices[: len(ranked_inputs) + 1])
    if function_set.grammar.allows_division:
        yield from fit_rational_functions(data, ranked_inputs, transforms, config)
    yield from fitter.fit_products(all_indices[:first_pass_count])
    yield from fit_sums(all_indices[:first_pass_count])
    yield from fit_sums(fitter.select_monomials(all_indices))
    yield from fitter.fit_products(all_indices)
    yield from fit_sums(all_indices)
