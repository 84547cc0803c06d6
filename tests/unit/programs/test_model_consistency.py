"""A model's exports, its saved file and its column matching agree with `Model.predict`."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from semdeap import InputError, Model, Program

NUMPY_FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "abs")}
CODE_INJECTION_COLUMNS = ("a'\n\"b", "import os")
X = np.array(list(itertools.product([-2.0, 0, 0.5], repeat=2)))
SUBTREES = st.recursive(
    st.sampled_from(["x0", "x1", "2.0", "-0.3"]),
    lambda child: (
        st.builds("{}({}, {})".format, st.sampled_from(["add", "sub", "mul", "div", "div"]), child, child)
        | st.builds("{}({})".format, st.sampled_from(["log", "log", "sqrt", "sin", "neg", "square"]), child)
    ),
    max_leaves=6,
)
# Each of these programs is undefined on some rows of `X`.
PROGRAMS = SUBTREES.map("div(log(div(x0, x1)), {})".format).map(Program.parse)


def predict_with_undefined_rows(model):
    with pytest.warns(RuntimeWarning, match="undefined"):
        return model.predict(X)


def execute_python_export(model):
    """Return the global variables of the exported module."""
    namespace = {}
    exec(model.to_python(), namespace)
    return namespace


@given(PROGRAMS)
def test_python_export_matches_predict(program):
    model = Model(program, CODE_INJECTION_COLUMNS)
    module = execute_python_export(model)
    np.testing.assert_array_equal(module["formula"](*X.T), predict_with_undefined_rows(model))
    assert module["COLUMNS"] == list(model.columns)


@given(PROGRAMS)
def test_formula_text_matches_predict(program):
    model = Model(program, ("a", "b"))
    with np.errstate(all="ignore"):
        values = eval(model.formula, NUMPY_FUNCTIONS | {"a": X[:, 0], "b": X[:, 1]})
    np.testing.assert_array_equal(np.where(np.isfinite(values), values, np.nan), predict_with_undefined_rows(model))


@given(PROGRAMS)
def test_sympy_export_matches_predict(program):
    model = Model(program, CODE_INJECTION_COLUMNS)
    expression = model.to_sympy()
    symbols = [sympy.Symbol(name, real=True) for name in model.columns]
    for row, prediction in zip(X, predict_with_undefined_rows(model), strict=True):
        if np.isfinite(prediction) and prediction and row.all():
            assert float(expression.subs(zip(symbols, row, strict=True))) == pytest.approx(prediction)


def test_latex_export_escapes_column_names():
    latex = Model(Program.parse("div(x0, sqrt(x1))"), (r"\input{a}_%", "t")).to_latex()
    assert latex == r"\frac{\text{\textbackslash{}input\{a\}\_\%}}{\sqrt{t}}"


def test_python_export_names_its_parameters_after_the_columns():
    module = execute_python_export(Model(Program.parse("div(x0, log(x1))"), ("x1", "log", "np", "class", "x0")))
    assert module["formula"](log=np.e**2, x1=6, _x2=0, _x3=0, x0=0) == 3


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("template", ["log({})", "div(x0, {})"])
def test_sympy_export_grows_linearly_with_nesting_depth(template):
    texts = ["sub(x0, 1.0)"]
    for _ in range(30):
        texts.append(template.format(texts[-1]))
    shallow_model = Model(Program.parse(texts[10]), ("u0",))
    deep_model = Model(Program.parse(texts[30]), ("u0",))
    deep_source = sympy.srepr(deep_model.to_sympy())
    assert len(deep_source) < 3.5 * len(sympy.srepr(shallow_model.to_sympy()))
    function = sympy.lambdify(sympy.Symbol("u0"), sympy.sympify(deep_source), "numpy")
    inputs = np.array([[2.5], [1], [-3]])
    np.testing.assert_allclose(function(inputs[:, 0]), deep_model.predict(inputs), rtol=1e-6)


@pytest.mark.parametrize("inputs", [pd.DataFrame({"B": [1], "a": [2]}), {"b": [1], "a": [2]}, [[2, 1, 0]]])
def test_predict_matches_columns_by_name_or_position(inputs):
    assert Model(Program.parse("div(x0, x1)"), ("a", "b", "unused")).predict(inputs) == 2


@pytest.mark.parametrize(
    ("inputs", "message"), [(pd.DataFrame({"a": [2]}), "unknown column 'b'"), ([[2, 1]], "3 columns")]
)
def test_predict_rejects_missing_columns(inputs, message):
    with pytest.raises(InputError, match=message):
        Model(Program.parse("div(x0, x1)"), ("a", "b", "unused")).predict(inputs)


@pytest.mark.parametrize(
    "invalid_fields",
    [{"format": 3}, {"program": "exec(x0)"}, {"program": "add(x0)"}, {"program": "x7"}, {"columns": 1}],
)
def test_invalid_model_file_is_rejected(write_file, invalid_fields):
    content = {"format": 1, "program": "x0", "columns": ["a"], "target": "y", "boolean": False}
    assert Model.load(write_file(json.dumps(content), "m.json")).formula == "a"
    with pytest.raises(InputError, match="not a model"):
        Model.load(write_file(json.dumps(content | invalid_fields), "m.json"))
