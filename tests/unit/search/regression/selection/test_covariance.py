import numpy as np
import pytest
from scipy import optimize

from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.selection.covariance import Covariance
from semdeap.search.regression.selection.estimation import ConstantEstimator
from semdeap.search.regression.selection.rounding import round_constants
from unit.search.regression.formula_helpers import FUNCTION_SET, X
from unit.search.regression.scoring_helpers import create_scorer, fit_text


@pytest.fixture(scope="module")
def scorer():
    noise = np.random.default_rng(1).normal(0, 0.02, len(X))
    return create_scorer(3 * np.exp(-0.8 * X[:, 0]) + 0.5 * X[:, 1] + noise)


@pytest.fixture(scope="module")
def scored(scorer):
    return fit_text(scorer, "2*exp(-0.5*a) + 0.3*b")


@pytest.fixture(scope="module")
def reference_fit(scorer):
    """Return the constants and their standard errors from SciPy's `curve_fit`."""

    def predict(X, p, q, r):
        return p * np.exp(q * X[:, 0]) + r * X[:, 1]

    values, covariance = optimize.curve_fit(predict, X, scorer.data.y, [3, -1, 1])
    return values, np.sqrt(np.diag(covariance))


def test_constants_match_curve_fit(scored, reference_fit):
    expected_values, _ = reference_fit
    np.testing.assert_allclose(scored.formula["value"][scored.parameter_nodes], expected_values, rtol=1e-3)


def test_standard_errors_match_curve_fit(scorer, scored, reference_fit):
    _, expected_errors = reference_fit
    estimator = ConstantEstimator(FUNCTION_SET, scorer.data, GaussianNoise())
    jacobian = estimator.linearize(scored.formula, np.ones(len(X))).jacobian
    std = np.std(scorer.data.y - scored.predictions, ddof=3, mean=0)
    np.testing.assert_allclose(Covariance(jacobian, std).compute_standard_errors(), expected_errors, rtol=0.01)


def test_rounded_constants_have_few_digits_within_one_standard_error(scorer, scored, reference_fit):
    expected_values, expected_errors = reference_fit
    rounded_values = round_constants(scored, scorer)["value"][scored.parameter_nodes]
    assert (np.abs(rounded_values - expected_values) < expected_errors).all()
    assert all(len(f"{abs(value)}") <= 5 for value in rounded_values)
