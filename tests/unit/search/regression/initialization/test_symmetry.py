import numpy as np
import pytest

from semdeap.search.regression.config.initialization import SymmetryConfig
from semdeap.search.regression.expression.nodes import to_formula
from semdeap.search.regression.initialization.symmetry import detect_symmetry
from semdeap.search.regression.optimization.evaluator import predict_formula
from unit.search.regression.formula_helpers import FUNCTION_SET, X, evaluate_with_python


def detect_symmetry_in_text(text):
    return detect_symmetry(lambda points: evaluate_with_python(text, points), X, range(3), 0.01, SymmetryConfig())


@pytest.mark.parametrize(
    ("text", "variable", "scale"), [("c**2*exp(-(a - b)**2)", "a - b", "c**2"), ("c*(1 + a*b)", "a*b", "c")]
)
def test_detect_symmetry_finds_variable_and_scale(text, variable, scale):
    reduction = detect_symmetry_in_text(text)
    for nodes, expected in zip([*reduction.variables, reduction.scale], [variable, scale], strict=True):
        np.testing.assert_allclose(predict_formula(FUNCTION_SET, to_formula(nodes), X), evaluate_with_python(expected))


def test_detect_symmetry_returns_none_without_symmetry():
    text = "sin(a) + exp(b)*cos(c) + 9"
    assert detect_symmetry_in_text(text) is None
