"""The function, inverse, derivative and exports of each built-in primitive are consistent."""

import itertools
import math
import re

import numpy as np
import pytest
import sympy
from helpers import ROOT

from semdeap import INSIGNIFICANT, Model, Program
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES, BUILT_IN_PRIMITIVES, FORMULA_FUNCTIONS, REAL_PRIMITIVES

SPECIAL_VALUES = [0.0, -0.0, 1.0, -2.5, 709.9, -745.0, -800.0, 1e300, math.inf, -math.inf, math.nan]
ORDINARY_VALUES = [-2.5, -0.4, 0.0, 0.3, 1.0, 3.0]
COLUMNS = ("p", "q", "r")
A = np.array([-2.0, 0.5, 3])
B = np.array([3, -1.5, 0.5])


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_special_values_agree_with_numpy(name):
    primitive = FORMULA_FUNCTIONS[name]
    arguments = np.transpose(list(itertools.product(SPECIAL_VALUES, repeat=primitive.arity)))
    with np.errstate(all="ignore"):
        expected = primitive.on_arrays(*arguments)
    np.testing.assert_allclose(primitive(*arguments), expected, rtol=1e-12 if name == "pow" else 1e-15)


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_derivative_agrees_with_central_difference(name):
    primitive = FORMULA_FUNCTIONS[name]
    point = np.array([0.7, -1.3][: primitive.arity])
    for position, step in enumerate(1e-6 * np.eye(primitive.arity)):
        expected = (primitive(*point + step) - primitive(*point - step)) / 2e-6
        assert primitive.slope(primitive(*point), position, *point) == pytest.approx(expected, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("name", FORMULA_FUNCTIONS)
def test_inverse_gives_desired_output(name):
    primitive = FORMULA_FUNCTIONS[name]
    for arguments in itertools.product([-2.5, -0.4, 0.3, 3.0], repeat=primitive.arity):
        if name == "pow" and arguments[0] < 0:  # discontinuous in the exponent for a negative base
            continue
        desired = primitive(*arguments)
        for position in range(primitive.arity):
            solution = list(arguments)
            solution[position] = 0.9
            solution[position] = primitive.inverse(desired, position, *solution)
            assert solution[position] == INSIGNIFICANT or primitive(*solution) == pytest.approx(desired, rel=1e-9)


def create_model(name):
    """Return a model that applies the primitive `name` to its columns, and a grid of inputs for it."""
    arity = BUILT_IN_PRIMITIVES[name].arity
    is_boolean = name in BOOLEAN_PRIMITIVES
    inputs = ", ".join(f"x{index}" for index in range(arity))
    model = Model(Program.parse(f"{name}({inputs})"), COLUMNS[:arity], boolean=is_boolean)
    X = np.array(list(itertools.product([0.0, 1.0] if is_boolean else ORDINARY_VALUES, repeat=arity)))
    return model, X


def assert_matches_defined_predictions(outputs, predictions):
    is_defined = ~np.isnan(predictions)
    assert is_defined.mean() > 0.4
    np.testing.assert_allclose(outputs[is_defined], predictions[is_defined], rtol=1e-12)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", BUILT_IN_PRIMITIVES)
def test_kernel_agrees_with_numpy_expression_and_model_predictions(name):
    primitive = BUILT_IN_PRIMITIVES[name]
    model, X = create_model(name)
    outputs = np.asarray(primitive(*X.T), float)
    np.testing.assert_allclose(outputs, primitive.on_arrays(*X.T), rtol=1e-12)
    assert_matches_defined_predictions(outputs, model.predict(X))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", BUILT_IN_PRIMITIVES)
def test_python_export_equals_model_predictions(name):
    model, X = create_model(name)
    namespace = {}
    exec(model.to_python(), namespace)
    np.testing.assert_array_equal(namespace["formula"](*X.T), model.predict(X))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", BUILT_IN_PRIMITIVES)
def test_sympy_export_agrees_with_model_predictions(name):
    model, X = create_model(name)
    function = sympy.lambdify(sympy.symbols(COLUMNS[: X.shape[1]]), model.to_sympy(), ["scipy", "numpy"])
    outputs = np.asarray(function(*X.T.astype(bool if name in BOOLEAN_PRIMITIVES else float)), float)
    assert_matches_defined_predictions(outputs, model.predict(X))


@pytest.mark.parametrize("name", BUILT_IN_PRIMITIVES)
def test_primitive_prints_as_formula_and_latex(name):
    model, _ = create_model(name)
    assert re.search(r"\bp\b", model.formula)
    assert model.to_latex()


def test_pow_keeps_sign_of_base_for_odd_exponent():
    assert REAL_PRIMITIVES["pow"](A, B) == pytest.approx([-8, 0.5**-1.5, 3**0.5])


def test_aq_is_analytic_quotient():
    assert REAL_PRIMITIVES["aq"](A, B) == pytest.approx(A / np.hypot(1, B))


def test_step_is_one_for_positive_arguments_only():
    assert REAL_PRIMITIVES["step"](A * B).tolist() == [0, 0, 1]


def test_min_is_elementwise():
    assert REAL_PRIMITIVES["min"](A, B).tolist() == [-2, -1.5, 0.5]


@pytest.mark.parametrize("name", ["tan", "asin", "acos", "atan", "erf"])
def test_function_agrees_with_math_module(name):
    expected = [getattr(math, name)(argument) for argument in A / 4]
    assert REAL_PRIMITIVES[name](A / 4) == pytest.approx(expected, rel=1e-15)


def test_primitive_name_occurs_in_one_source_file():
    """Code that depends on a primitive must read its record, not compare its name."""
    sources = [path.read_text() for path in (ROOT / "semdeap").rglob("*.py")]
    for name in ("sqrt", "tanh", "erf", "aq"):
        assert sum(f'"{name}"' in source for source in sources) == 1, name
