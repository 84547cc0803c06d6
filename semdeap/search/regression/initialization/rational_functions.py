"""Exact polynomials and rational functions, from linear dependencies among monomials and the target."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.stepwise import find_linear_dependency
from semdeap.search.regression.config.initialization import SparseFitConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.nodes import GROUP, NodeList, make_factor, make_sum, make_trainable_term
from semdeap.search.regression.initialization.basis_families import evaluate_monomial
from semdeap.search.regression.initialization.basis_library import generate_monomials
from semdeap.search.regression.initialization.target_transforms import TargetTransform


def _fit_polynomial(monomials: Sequence[NodeList], values: Array, target: Array) -> list[NodeList] | None:
    """Return the terms of a polynomial that equals `target`, or None. `values` has a row for each of `monomials`."""
    dependency = find_linear_dependency(np.vstack([values, target]))
    if dependency is None or dependency.indices[-1] != len(monomials):
        return None
    *coefficients, target_coefficient = dependency.coefficients
    return [
        make_trainable_term(-coefficient / target_coefficient, monomials[index])
        for index, coefficient in zip(dependency.indices[:-1], coefficients, strict=True)
    ]


def _fit_ratio(monomials: Sequence[NodeList], values: Array, target: Array) -> list[NodeList] | None:
    """Return the single term p/q for polynomials with `p - target * q = 0`, or None. See `_fit_polynomial`."""
    values = values[: max(1, len(values) // 2)]  # each monomial has two unknown coefficients
    interleaved = np.stack([values, -values * target], axis=1).reshape(-1, len(target))
    dependency = find_linear_dependency(interleaved)
    if dependency is None:
        return None
    numerator: list[NodeList] = []
    denominator: list[NodeList] = []
    for index, coefficient in zip(dependency.indices, dependency.coefficients, strict=True):
        monomial_index, is_denominator = divmod(index, 2)
        polynomial = denominator if is_denominator else numerator
        polynomial.append(make_trainable_term(coefficient, monomials[monomial_index]))
    if not (numerator and denominator):
        return None
    factors = make_factor(GROUP, make_sum(*numerator)), make_factor(GROUP, make_sum(*denominator), exponent=-1)
    return [make_trainable_term(1.0, *factors)]


def fit_rational_functions(
    data: Dataset, ranked_inputs: Sequence[int], transforms: Sequence[TargetTransform], config: SparseFitConfig
) -> Iterator[NodeList]:
    """Yield a formula for each of `transforms` whose target is exactly a polynomial or a ratio of two."""
    X = data.X[: config.rational_row_count]
    inputs = ranked_inputs[: config.rational_input_count]
    monomials_by_degree = itertools.chain.from_iterable(
        generate_monomials(inputs, degree, False) for degree in range(config.max_rational_degree + 1)
    )
    monomials = list(itertools.islice(monomials_by_degree, max(1, len(X) - config.rational_surplus_rows)))
    values = np.array([evaluate_monomial(monomial, X) for monomial in monomials])
    for transform in transforms:
        target = transform.target[: len(X)]
        terms = _fit_polynomial(monomials, values, target)
        if terms is None:
            terms = _fit_ratio(monomials, values, target)
        if terms is not None:
            yield transform.build_inverse(*terms)
