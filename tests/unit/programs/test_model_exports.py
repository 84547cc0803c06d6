import numpy as np
import pytest
import sympy
from helpers import ROOT

from semdeap import Model, Program


def create_model(text, **fields):
    return Model(Program.parse(text), ("x",), **fields)


@pytest.mark.parametrize(("text", "x"), [("log(x0)", -2), ("div(1.0, x0)", 0), ("sqrt(x0)", -4), ("pow(x0, 1.5)", -1)])
def test_undefined_row_predicts_nan_with_warning(text, x):
    with pytest.warns(RuntimeWarning, match="undefined on 1 row"):
        predictions = create_model(text).predict([[x], [1.0]])
    assert np.isnan(predictions).tolist() == [True, False]


def test_undefined_row_has_no_class():
    model = create_model("log(x0)", classes=("no", "yes"))
    namespace = {}
    exec(model.to_python(), namespace)
    with pytest.warns(RuntimeWarning, match="undefined"):
        assert model.predict([[-1], [0.5], [2]]).tolist() == [None, "no", "yes"]
    assert namespace["predict"](np.array([-1, 0.5, 2])).tolist() == [None, "no", "yes"]


def test_exports_use_unprotected_functions():
    model = create_model("div(log(x0), sqrt(x0))")
    x = sympy.Symbol("x", real=True)
    assert model.to_sympy() == sympy.log(x) / sympy.sqrt(x)
    assert "abs" not in model.to_python()
    assert "|" not in model.to_latex()


def test_sympy_export_is_differentiable():
    expression = create_model("abs(x0)").to_sympy()
    (x,) = expression.free_symbols
    assert expression.diff(x) == sympy.sign(x)


def test_overflowing_power_tower_is_exported_as_infinity():
    assert Model.load(ROOT / "tests/data/tower.json").to_latex() == r"\infty \cdot x"


@pytest.mark.parametrize(
    "text",
    [
        "square(" * 60 + "mul(9.0, x0)" + ")" * 60,
        "pow(" * 6 + "mul(9.0, x0)" + ", 99999.0)" * 6,
        "mul(x0, " + "exp(" * 6 + "9.0" + ")" * 7,
    ],
)
def test_export_does_not_compute_huge_exact_numbers(text):
    assert len(create_model(text).to_latex()) < 100


def test_large_constant_is_exported_in_scientific_notation():
    assert create_model("mul(7e+35, x0)").to_latex() == r"7.0 \cdot 10^{35} \cdot x"
