import math

import numpy as np
import pytest
from scipy import stats

from semdeap.objectives.noise import GaussianNoise, list_noise_models

EXPONENTS = {"absolute": 0, "relative": 1, "counts": 0.5}
OUTLIER_ROWS = [7, 150]


def select_noise_model(exponent):
    """Return the model and the fit with the minimum description length, for noise with `exponent` and outliers."""
    true_values = np.geomspace(100, 10_000, 200)
    y = true_values + 10 * (true_values / 100) ** exponent * np.random.default_rng(0).normal(size=200)
    y[OUTLIER_ROWS] *= 10
    fits = {model: model.fit_residuals(y, np.ones(200), true_values, 0) for model in list_noise_models("auto", y)}
    best_model = min(fits, key=lambda model: fits[model].description_length)
    return best_model, fits[best_model]


@pytest.mark.parametrize("name", EXPONENTS)
def test_true_noise_model_has_minimum_description_length(name):
    model, _ = select_noise_model(EXPONENTS[name])
    assert model.name == name


@pytest.mark.parametrize("name", EXPONENTS)
def test_selected_noise_model_gives_outliers_zero_weight(name):
    _, fit = select_noise_model(EXPONENTS[name])
    assert np.flatnonzero(fit.weights == 0).tolist() == OUTLIER_ROWS


def test_residual_description_length_is_gaussian_negative_log_likelihood():
    y = np.random.default_rng(0).normal(size=50)
    description_length = GaussianNoise().fit_residuals(y, np.ones(50), np.zeros(50), 0).description_length
    expected = -stats.norm(0, np.sqrt(np.mean(y**2))).logpdf(y).sum()
    assert description_length + 25 * math.log(2 * math.pi) == pytest.approx(expected)
