"""A formula keeps its values through every conversion, and is printed in its simplest form."""

import numpy as np
import pytest
from hypothesis import given, settings

from semdeap import evaluate
from semdeap.programs.formula_parser import evaluate_formula_text
from semdeap.search.regression.expression.rewriting import rewrite_for_display
from semdeap.search.regression.expression.to_program import convert_formula
from semdeap.search.regression.optimization.evaluator import predict_formula
from unit.search.regression.formula_helpers import (
    FORMULA_TEXTS,
    FUNCTION_SET,
    X,
    assume_well_conditioned,
    evaluate_with_python,
    format_formula,
    parse_text,
    simplify_text,
)


@settings(max_examples=300)
@given(FORMULA_TEXTS)
def test_values_match_python_after_each_conversion(text):
    expected = assume_well_conditioned(text)
    simplified = simplify_text(text)
    for formula in (parse_text(text), simplified, rewrite_for_display(simplified, FUNCTION_SET)):
        np.testing.assert_allclose(predict_formula(FUNCTION_SET, formula, X), expected, rtol=1e-8)
    program = convert_formula(simplified, FUNCTION_SET).program
    np.testing.assert_allclose(evaluate(program, {f"x{i}": X[:, i] for i in range(3)}), expected, rtol=1e-8)
    np.testing.assert_allclose(evaluate_with_python(format_formula(simplified)), expected, rtol=1e-8)
    np.testing.assert_allclose(evaluate_formula_text(text, dict(zip("abc", X.T, strict=True))), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*b/a + 2*b", "3*b"),
        ("exp(a)*exp(b + 0)", "exp(a + b)"),
        ("cos(-a)", "cos(a)"),
        ("2.5/(1/a + 0.5)", "5*a/(a + 2)"),
        ("2*a*(b + 3) + 5*b + 19", "2*(a + 2.5)*(b + 3) + 4"),
        ("4*a*(-0.5*b - 1.5) - 5*b - 19", "-2*(a + 2.5)*(b + 3) - 4"),
        ("exp(2*a*(3 - b) + 5*b + c) + 2", "exp(2*a*(3 - b) + 5*b + c) + 2"),
        ("2*a**2 + 3*a + 5", "2*a**2 + 3*a + 5"),
        ("sin(a + pi/2)", "cos(a)"),
    ],
)
def test_formula_is_printed_in_simplest_form(text, expected):
    assert format_formula(rewrite_for_display(simplify_text(text), FUNCTION_SET)) == expected
