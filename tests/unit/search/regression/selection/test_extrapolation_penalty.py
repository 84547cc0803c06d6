import numpy as np

from semdeap.search.regression.config.scoring import ExtrapolationConfig
from semdeap.search.regression.dataset import TrainingData, prepare_data
from semdeap.search.regression.selection.extrapolation_penalty import ExtrapolationPenalty
from unit.search.regression.formula_helpers import FUNCTION_SET, evaluate_with_python, parse_text


def test_extrapolation_penalty_is_positive_for_diverging_term():
    inputs = np.linspace(1, 5, 40)[:, np.newaxis].repeat(3, axis=1)
    data = prepare_data(TrainingData(inputs, 2 + 0.05 * (-1) ** np.arange(40)), 0).data

    def compute_penalty(text):
        penalty = ExtrapolationPenalty(FUNCTION_SET, data, ExtrapolationConfig())
        return penalty.compute_penalty(parse_text(text), evaluate_with_python(text, data.X))

    assert compute_penalty("2 + a/99") == 0
    assert compute_penalty("2 + exp(4*a)/5e9") > 1


def test_extrapolation_penalty_is_positive_for_pole_or_sign_change_between_rows():
    inputs = np.array([1.0, 1.2, 1.5, 3.5, 4, 5])[:, np.newaxis].repeat(3, axis=1)

    def compute_penalty(text):
        data = prepare_data(TrainingData(inputs, evaluate_with_python(text, inputs)), 0).data  # shuffles the rows
        return ExtrapolationPenalty(FUNCTION_SET, data, ExtrapolationConfig()).compute_penalty(parse_text(text), data.y)

    assert compute_penalty("2/a") == 0
    assert compute_penalty("2/(a - 2.5)") > 0
    assert compute_penalty("(a - 2)*(a - 3)") > 0
