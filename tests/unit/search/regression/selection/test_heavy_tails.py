import numpy as np
import pytest

from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.config.selection import HeavyTailConfig
from semdeap.search.regression.dataset import TrainingData, prepare_data
from semdeap.search.regression.expression.function_set import DEFAULT_PRIMITIVES, FunctionSet
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer
from semdeap.search.regression.selection.heavy_tails import select_robust_model
from unit.search.regression.scoring_helpers import fit_text


@pytest.mark.parametrize(("peak_row_count", "is_selected"), [(20, True), (2, False)])
def test_complex_formula_for_large_targets_is_selected_only_if_many_rows_support_it(peak_row_count, is_selected):
    generator = np.random.default_rng(0)
    X = generator.integers(0, 4, (360, 2)).astype(float)
    X[:peak_row_count] = 4
    y = generator.exponential(500, 360) * (generator.random(360) < 0.35)
    y[:peak_row_count] = generator.gamma(8, 1500, peak_row_count)
    data = prepare_data(TrainingData(X, y), 0).data
    scorer = DescriptionLengthScorer(FunctionSet(DEFAULT_PRIMITIVES, 2), data, [GaussianNoise()])
    constant = fit_text(scorer, "500")
    peak = fit_text(scorer, "1e-13*a**14*b**14*cos(a - b)**2*tanh(a*b) + 170")
    assert peak.description_length < constant.description_length
    assert select_robust_model([constant, peak], data.y, HeavyTailConfig()) is (peak if is_selected else constant)
