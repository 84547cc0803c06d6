import numpy as np
import pytest

from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.selection.description_length import select_best_model
from unit.search.regression.formula_helpers import X, parse_text
from unit.search.regression.scoring_helpers import create_scorer, fit_text

ROBUST_NOISE = GaussianNoise(max_outlier_fraction=1 / 8)


@pytest.mark.parametrize("coefficient", [0, 1])
def test_term_reduces_description_length_only_if_data_contains_it(coefficient):
    scorer = create_scorer(2 * X[:, 0] + coefficient * X[:, 1] ** 2 + np.random.default_rng(3).normal(0, 0.05, len(X)))
    without_term = fit_text(scorer, "3*a").description_length
    with_term = fit_text(scorer, "3*a + 0.5*b**2").description_length
    assert (with_term < without_term) == bool(coefficient)


def test_saturation_curve_is_preferred_to_exponential_with_equal_fit():
    scorer = create_scorer(5 * X[:, 0] / (X[:, 0] + 0.1) + np.random.default_rng(3).normal(0, 0.03, len(X)))
    saturation = fit_text(scorer, "4/(1 + 0.2/a)")
    exponential = fit_text(scorer, "4*exp(-0.2/a)")
    assert saturation.noise_fit.description_length == pytest.approx(exponential.noise_fit.description_length, abs=0.5)
    assert saturation.description_length < exponential.description_length


def test_select_best_model_prefers_least_squares_with_lower_loo_error():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.arange(300) < 20, np.arange(300) == 50, np.zeros(300)]).astype(float)
    y = 1000 * inputs[:, 0] * rng.uniform(0.5, 1.5, 300) + 1500 * inputs[:, 1] + rng.normal(5, 1, 300)
    scorer = create_scorer(y, inputs)
    least_squares = scorer.score_without_fitting(parse_text("1000*a + 1400*b + 5"))
    robust = scorer.fit_and_score(parse_text("5"), ROBUST_NOISE)
    assert robust.noise_fit.weights.all()
    assert least_squares.high_leverage_rows.sum() == 1
    assert select_best_model([least_squares, robust], scorer) is least_squares


def test_select_best_model_does_not_credit_interpolated_outlier():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.uniform(1, 5, 90), np.arange(90) == 7, np.zeros(90)])
    y = np.where(inputs[:, 1], -999, 4 * inputs[:, 0] + rng.normal(0, 0.1, 90))
    scorer = create_scorer(y, inputs)
    scored = fit_text(scorer, "4*a - 900*b")
    interpolating = scored._replace(
        description_length=scored.description_length + 20, predictions=np.where(inputs[:, 1], y, scored.predictions)
    )
    robust = scorer.fit_and_score(parse_text("4*a"), ROBUST_NOISE)
    assert select_best_model([interpolating, robust], scorer) is robust
