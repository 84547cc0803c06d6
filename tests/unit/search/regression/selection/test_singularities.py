import numpy as np
import pytest

from semdeap.search.regression.selection.singularities import shift_unsupported_singularities
from unit.search.regression.formula_helpers import evaluate_with_python, format_formula, parse_text
from unit.search.regression.scoring_helpers import create_scorer

parametrize_singular_terms = pytest.mark.parametrize(
    ("singular_term", "sign"),
    [("0.4*log(a)", 1), ("0.4*log(-a)", -1), ("0.02/a", -1), ("a**-0.2", 1), ("0.05*c/(a*b)", 1)],
)


def shift_singularities(text, sign, noise_std):
    """Return the formula `text` after shifting, and the inputs. The input `a` has `sign` and approaches 0."""
    rng = np.random.default_rng(0)
    inputs = np.column_stack([sign * np.linspace(0.04, 10, 400), rng.uniform(1, 2, (400, 2))])
    scorer = create_scorer(evaluate_with_python(text, inputs) + noise_std * rng.normal(size=400), inputs)
    (formula,) = shift_unsupported_singularities([parse_text(text)], scorer)
    return format_formula(formula), inputs


@parametrize_singular_terms
def test_singularity_below_noise_level_is_shifted(singular_term, sign):
    text = f"{singular_term} + 0.3*a + b"
    shifted, inputs = shift_singularities(text, sign, noise_std=1)
    assert np.abs(evaluate_with_python(shifted, np.array([[0, 1.5, 1.5]]))) < 10
    assert np.std(evaluate_with_python(shifted, inputs) - evaluate_with_python(text, inputs)) < 0.25
    assert shifted.count("(a ") + shifted.count(" - a)") == 1


@parametrize_singular_terms
def test_singularity_above_noise_level_is_unchanged(singular_term, sign):
    text = f"{singular_term} + 0.3*a + b"
    shifted, _ = shift_singularities(text, sign, noise_std=0.001)
    assert shifted == format_formula(parse_text(text))
