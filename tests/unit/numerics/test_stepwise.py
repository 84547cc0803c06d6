import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdeap.numerics.stepwise import IncrementalLeastSquares, find_linear_dependency, select_forward


def create_sparse_problem(seed):
    """Return 300 regressors, and the indices and coefficients of a combination of four of the first 20."""
    rng = np.random.default_rng(seed)
    regressors = rng.normal(size=(300, 60))
    indices = sorted(rng.choice(20, 4, replace=False))
    return regressors, indices, rng.uniform(1, 2, 4)


@given(st.integers(0, 999))
def test_select_forward_recovers_sparse_combination(seed):
    regressors, indices, coefficients = create_sparse_problem(seed)
    fits = select_forward(regressors, coefficients @ regressors[indices], np.ones(300), 10, 6)
    expected = dict(zip(indices, coefficients, strict=True))
    assert pytest.approx(expected) in [dict(zip(fit.indices, fit.coefficients, strict=True)) for fit in fits]


@given(st.integers(0, 999))
def test_find_linear_dependency_recovers_exact_combination(seed):
    regressors, indices, coefficients = create_sparse_problem(seed)
    dependency = find_linear_dependency(np.vstack([regressors[:20], coefficients @ regressors[indices]]))
    assert dependency.indices == [*indices, 20]
    assert -dependency.coefficients[:-1] / dependency.coefficients[-1] == pytest.approx(coefficients)


def test_incremental_residuals_match_least_squares():
    target, *regressors = np.random.default_rng(0).normal(size=(5, 20))
    fit = IncrementalLeastSquares(target)
    for regressor in regressors:
        fit.add_regressor(regressor)
    design_matrix = np.transpose(regressors)
    expected = target - design_matrix @ np.linalg.lstsq(design_matrix, target)[0]
    np.testing.assert_allclose(fit.residuals, expected, atol=1e-12)
