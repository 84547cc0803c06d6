"""Stepwise linear regression. On many inputs, its formulas are longer than any that mutation creates."""

from collections.abc import Iterator

import numpy as np

from semdeap.numerics.stepwise import select_forward
from semdeap.search.regression.config.initialization import InitialFormulaConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.nodes import NodeList, make_input_factor, make_sum, make_trainable_term


def fit_stepwise_linear(data: Dataset, config: InitialFormulaConfig) -> Iterator[NodeList]:
    """Yield weighted least-squares fits to `data` with an intercept, on subsets of the inputs of every size."""
    row_fractions = data.weights**2 / np.square(data.weights).sum()
    input_means = row_fractions @ data.X
    target_mean = row_fractions @ data.y
    regressors = (data.X - input_means).T * data.weights
    target = (data.y - target_mean) * data.weights
    max_terms = min(config.max_linear_terms, data.row_count // 2)
    for indices, coefficients in select_forward(regressors, target, np.zeros(len(regressors)), max_terms, max_terms):
        terms = [
            make_trainable_term(coefficient, make_input_factor(index))
            for index, coefficient in zip(indices, coefficients, strict=True)
        ]
        intercept = target_mean - input_means[indices] @ coefficients
        yield make_sum(*terms, make_trainable_term(intercept))
