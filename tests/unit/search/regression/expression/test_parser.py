import numpy as np
import pytest

from semdeap import InputError
from semdeap.programs.formula_parser import evaluate_formula_text
from semdeap.search.regression.expression.nodes import is_named_constant
from semdeap.search.regression.optimization.evaluator import predict_formula
from unit.search.regression.formula_helpers import FUNCTION_SET, X, create_parser, evaluate_with_python, parse_text


def evaluate_text(text):
    return evaluate_formula_text(text, dict(zip("abc", X.T, strict=True)))


def evaluate_with_solver(text):
    return predict_formula(FUNCTION_SET, parse_text(text), X)


@pytest.mark.parametrize("read_text", [parse_text, evaluate_text])
@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "a.real",
        "a if b else c",
        "2 a",
        "[d] + a",
        "floor(a)",
        "sin(a, b)",
        pytest.param("a" + "+a" * 2000, id="too long"),
    ],
)
def test_invalid_text_raises_input_error(read_text, text):
    with pytest.raises(InputError):
        read_text(text)


@pytest.mark.parametrize("evaluate", [evaluate_with_solver, evaluate_text])
@pytest.mark.parametrize(
    ("text", "python_text"),
    [
        ("e**(-a*b)", "exp(-a*b)"),
        ("y = ln(a) × b²", "log(a)*b**2"),
        ("[a]^3 − π/`c`", f"a**3 - {np.pi}/c"),
    ],
)
def test_solver_and_evaluator_accept_same_notation(evaluate, text, python_text):
    np.testing.assert_allclose(evaluate(text), evaluate_with_python(python_text), rtol=1e-12)


@pytest.mark.parametrize("text", ["a/0", "a/1e-320", "1e999*a"])
def test_infinite_coefficient_raises_input_error(text):
    with pytest.raises(InputError, match="not finite"):
        parse_text(text)


def test_form_names_are_classified_as_inputs_constants_and_parts():
    parser = create_parser()
    form = parser.parse_form("k*a/(k + m) + pi**1*f(a, c)")
    assert parser.form_input_names == ["a", "c"]
    assert parser.constant_names == ["k", "m"]
    assert parser.part_input_masks == {"f": 0b101}
    assert form["symbol_index"][is_named_constant(form)].tolist() == [0, 0, 1]
