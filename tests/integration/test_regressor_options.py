"""Forms, warm starts, size limits, encoded columns, stated uncertainties and custom primitives, in full fits."""

import json

import numpy as np
import pandas as pd
import pytest
import sympy
from helpers import run_cli
from scipy import optimize

from integration.regressor_helpers import draw_columns, draw_noise, fit_regressor
from semdeap import InputError, Model, Primitive

PRIMITIVE_MODULE = """
import math
import semdeap

def softplus(a):
    return math.log1p(math.exp(min(a, 500)))

SOFTPLUS = semdeap.Primitive(softplus, 1, numpy="np.log1p(np.exp(a))", sympy="log(1 + exp(a))")
"""


def test_form_constants_match_weighted_curve_fit():
    s = np.geomspace(0.2, 20, 20)
    sigma = np.linspace(0.02, 0.2, 20)
    y = 7 * s / (1.8 + s) + sigma * draw_noise(20)
    model = fit_regressor({"s": s}, y, 2, 1 / sigma**2, form="V*s/(K + s)", noise="absolute")
    expected_values, covariance = optimize.curve_fit(lambda s, V, K: V * s / (K + s), s, y, sigma=sigma)
    expected_errors = np.sqrt(np.diag(covariance))
    assert model.constants_.error[["V", "K"]].tolist() == pytest.approx(expected_errors, rel=0.05)
    assert (np.abs(model.constants_.value[["V", "K"]] - expected_values) < expected_errors / 2).all()


@pytest.fixture
def separable_data():
    X = pd.DataFrame(draw_columns(80, 3).T, columns=["T", "p", "q"])
    return X, (3 * np.exp(-2 / X["T"]) + X["p"] / X["q"]).to_numpy()


def test_form_parts_are_searched_for(separable_data):
    X, y = separable_data
    assert fit_regressor(X, y, 30, form="a*f(T) + g(p, q)").predict(X) == pytest.approx(y)


def test_form_parts_use_only_their_arguments(separable_data):
    assert "q" not in fit_regressor(*separable_data, 2, form="f(T) + g(p)").formula_.replace("sqrt", "")


def test_warm_start_keeps_formula_found_from_initial_formula():
    (x,) = draw_columns(60, 1)
    X = pd.DataFrame({"x": x})
    y = np.sin(7.3 * x + np.exp(0.9 * x) / 11) * np.log(x + 0.3)
    model = fit_regressor(X, y, 1, start="sin(7.25*x + 0.1*exp(0.88*x))*log(x + 0.5)", warm_start=True)
    assert model.predict(X) == pytest.approx(y, abs=1e-6)
    model.set_params(start=None).fit(X, y)
    assert model.predict(X) == pytest.approx(y, abs=1e-6)


@pytest.fixture(scope="module")
def size_limited_regressor():
    X = draw_columns(100, 3).T
    a, b, c = X.T
    return fit_regressor(X, 5 * a * b + c**2 + np.sin(3 * a) + 0.1 * draw_noise(100), 4, max_size=11)


def test_front_is_monotonic_and_within_size_limit(size_limited_regressor):
    front = size_limited_regressor.front_
    assert front["size"].max() <= 11
    assert front["size"].is_monotonic_increasing
    assert front.error.is_monotonic_decreasing


def test_saved_model_keeps_front(size_limited_regressor, tmp_path):
    front = size_limited_regressor.front_
    path = tmp_path / "model.json"
    size_limited_regressor.model_.save(path)
    model = Model.load(path)
    assert [model.at_most(size).formula for size in front["size"]] == front.formula.tolist()
    assert run_cli("export", path, "latex", "--size", 1).stdout.strip() == front.formula[0]


def test_categorical_and_date_columns_are_inputs():
    days = np.arange(60)
    species = np.resize(["oak", "ash", "elm"], 60)
    X = pd.DataFrame({"tree": species, "day": pd.Timestamp("2020-03-01") + pd.to_timedelta(days, "D")})
    model = fit_regressor(X, 0.5 * days + 4 * (species == "ash"))
    assert model.predict(pd.DataFrame({"tree": ["Ash", "elm"], "day": ["2020-06-09"] * 2})).tolist() == [54, 50]


def test_parallel_fit_of_two_targets_uses_named_primitives():
    x, z = draw_columns(80, 2, 0, 10)
    X = pd.DataFrame({"x": x, "z": z})
    targets = pd.DataFrame({"capped": np.minimum(2 * x, 9), "ratio": x / z})
    model = fit_regressor(X, targets, 15, primitives=["add", "mul", "div", "min"], n_jobs=2)
    assert model.formula_.splitlines() in (["min(2*x, 9)", "x/z"], ["min(9, 2*x)", "x/z"])
    assert model.predict(X) == pytest.approx(targets.to_numpy())


def test_fit_command_uses_sigma_column_and_test_file_and_writes_plot(tmp_path):
    x = np.linspace(1, 9, 40) ** 3
    sigma = np.resize([0.01, 2.0], 40)
    for seed, name in enumerate(["train.csv", "test.csv"]):
        table = pd.DataFrame({"x": x, "y": 1.37 * x + sigma * draw_noise(40, seed), "dy": sigma})
        table.to_csv(tmp_path / name, index=False)
    options = "--sigma", "dy", "--test", "test.csv", "--generations", 2, "--plot", "fit.svg"
    output = run_cli("fit", "train.csv", "--target", "y", *options, cwd=tmp_path).stdout
    assert float(output.partition("*")[0].removeprefix("y = ")) == pytest.approx(1.37, abs=1e-4)
    assert "noise: as stated" in output
    assert "40 test rows" in output
    svg = (tmp_path / "fit.svg").read_text()
    assert "Residuals" in svg
    assert "Pareto front" in svg
    assert "mathdefault" not in svg


def test_custom_primitive_is_fitted_saved_by_name_and_exported(tmp_path, write_file):
    x = np.linspace(-4, 4, 30)
    y = 3 * np.log1p(np.exp(1.7 * x))
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "data.csv", index=False)
    write_file(PRIMITIVE_MODULE, "custom.py")
    model_path = tmp_path / "model.json"
    options = "--primitives", "add,mul,custom:SOFTPLUS", "--generations", 5, "-o", model_path
    output = run_cli("fit", "data.csv", "--target", "y", *options, cwd=tmp_path).stdout
    assert output.startswith("y = 3*softplus(1.7*x)\n")

    assert json.loads(model_path.read_text())["primitives"] == {"softplus": 1}
    with pytest.raises(InputError, match="needs the primitive 'softplus'"):
        Model.load(model_path)
    module_namespace = {}
    exec(PRIMITIVE_MODULE, module_namespace)
    model = Model.load(model_path, [module_namespace["SOFTPLUS"]])
    assert model.predict(x[:, np.newaxis]) == pytest.approx(y)

    export_namespace = {}
    exec(model.to_python(), export_namespace)
    assert export_namespace["formula"](x) == pytest.approx(y)
    assert sympy.lambdify(sympy.Symbol("x"), model.to_sympy())(x) == pytest.approx(y)
    assert r"e^{1.7 \cdot x}" in model.to_latex()


def test_exception_in_custom_primitive_propagates():
    def raise_key_error(argument):
        raise KeyError("no such table")

    with pytest.raises(KeyError, match="no such table"):
        fit_regressor(draw_columns(20, 1).T, draw_noise(20), primitives=[Primitive(raise_key_error, 1)])
