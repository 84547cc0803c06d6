import numpy as np

from semdeap.search.regression.selection.rounding import round_constants, shrink_saturated_scales
from unit.search.regression.formula_helpers import X, format_formula, parse_text
from unit.search.regression.scoring_helpers import create_scorer


def test_round_constants_keeps_zero_coefficient():
    scorer = create_scorer(2.5 * X[:, 0])
    formula = parse_text("2.5*a + 3*b")
    formula["value"][formula["value"] == 3] = 0
    scored = scorer.score_without_fitting(formula)
    assert sorted(round_constants(scored, scorer)["value"][scored.parameter_nodes]) == [0, 2.5]


def test_saturated_scale_is_shrunk_without_changing_predictions():
    rng = np.random.default_rng(0)
    inputs = rng.integers(0, 4, (200, 3)).astype(float)
    scorer = create_scorer(3 * (inputs[:, 0] == 0) + np.sin(2.5 * inputs[:, 1]) + rng.normal(0, 0.1, 200), inputs)
    scored = scorer.score_without_fitting(parse_text("3*exp(-4e29*a) + sin(2.5*b)"))
    shrunk = shrink_saturated_scales(scored, scorer)
    assert np.abs(shrunk.formula["value"]).max() < 20
    assert "sin(2.5*b)" in format_formula(shrunk.formula)
    np.testing.assert_allclose(shrunk.predictions, scored.predictions, atol=0.01)
