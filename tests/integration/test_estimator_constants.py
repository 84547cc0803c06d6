"""The fitted constants and standard errors of `SemanticRegressor`, against least squares and known forms."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import mark_slow
from scipy import optimize

from semdeap import InputError, SemanticRegressor

FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "log10", "log2", "sqrt", "sinh", "cosh")}
BASIS = ["1", "u", "v", "u*v", "u**2", "sin(v)", "log(u)", "1/v"]


def fit_regressor(columns, y, generations=1, sample_weight=None, random_state=0, **options):
    regressor = SemanticRegressor(max_generations=generations, random_state=random_state, **options)
    return regressor.fit(pd.DataFrame(columns), y, sample_weight)


def draw_noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def solve_least_squares(design, y, weights):
    """Return the weighted least-squares coefficients of `design` for `y`, and their standard errors."""
    design = design * np.sqrt(weights)[:, np.newaxis]
    y = y * np.sqrt(weights)
    values, (loss,), *_ = np.linalg.lstsq(design, y)
    return values, np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * loss / (len(y) - len(values)))


@pytest.mark.parametrize("seed", [*range(6), *mark_slow(*range(6, 12))])
def test_linear_form_equals_least_squares_at_any_scale_of_weights_and_offset(short_generations, seed):
    generator = np.random.default_rng(seed)
    row_count = int(generator.integers(12, 90))
    columns = dict(zip("uv", generator.uniform(1, 10, (2, row_count)).round(seed % 3), strict=True))
    terms = ["1", *generator.choice(BASIS[1:], generator.integers(1, 4), replace=False)]
    design = np.column_stack([eval(term, FUNCTIONS | columns) + np.zeros(row_count) for term in terms])
    weights = generator.uniform(0.5, 2, row_count) if seed % 2 else np.ones(row_count)
    coefficients = generator.normal(size=len(terms)) * generator.integers(2, size=len(terms))
    y = (design @ coefficients + generator.normal(size=row_count) / np.sqrt(weights)).round(seed % 4)
    form = " + ".join(f"k{index}*{term}" for index, term in enumerate(terms))
    values, errors = solve_least_squares(design, y, weights)

    for scale, offset in ((1, 0), (100, 0), (1e-3, 1e7)):
        constants = fit_regressor(columns, y + offset, sample_weight=scale * weights, form=form).constants_.sort_index()
        shifted_values = constants["value"] - offset * (constants.index == "k0")
        assert (np.abs(shifted_values - values) < 1e-4 * errors).all()
        assert constants["error"].tolist() == pytest.approx(errors, rel=1e-4)


@pytest.mark.parametrize("scale", [100, 0.37])
def test_scaling_the_weights_does_not_change_the_search(scale):
    x = np.linspace(1, 10, 60)
    y = np.round(3 * x + draw_noise(60))
    for weights in (np.ones(60), np.resize([1.0, 2.0, 3.0], 60)):
        unscaled, scaled = (fit_regressor({"x": x}, y, 2, factor * weights) for factor in (1, scale))
        assert scaled.formula_ == unscaled.formula_
        assert scaled.size_ <= 5
        pd.testing.assert_frame_equal(scaled.constants_, unscaled.constants_)


@pytest.mark.parametrize("offset", [1e4, 1.7e9])
def test_offset_of_the_target_changes_only_the_intercept(offset):
    x = np.linspace(1, 5, 50)
    y = 3 * np.exp(-0.8 * x) + 0.01 * draw_noise(50) + 2
    unshifted, shifted = (fit_regressor({"x": x}, y + shift, 3).constants_ for shift in (0, offset))
    np.testing.assert_allclose(shifted.to_numpy() - [[0, 0], [0, 0], [offset, 0]], unshifted, rtol=1e-3)


def test_intercept_near_zero_has_the_error_of_least_squares():
    x = np.linspace(1, 10, 20)
    y = 2 * x + 0.3 * draw_noise(20)
    errors = fit_regressor({"x0": x}, y, form="b + a*x0").constants_["error"]
    assert errors[["a", "b"]].tolist() == pytest.approx(np.sqrt(np.diag(np.polyfit(x, y, 1, cov=True)[1])))


def test_replicates_that_are_equal_by_rounding_are_not_deduplicated():
    x = np.repeat([1.0, 2.0, 3.0], 30)
    y = np.round(5 * x + 10 + 1.4 * draw_noise(90))
    errors = fit_regressor({"x": x}, y, 2, primitives=["add", "mul"], noise="absolute").constants_["error"]
    assert errors.tolist() == pytest.approx(np.sqrt(np.diag(np.polyfit(x, y, 1, cov=True)[1])), rel=1e-4)


def test_duplicated_rows_do_not_justify_a_longer_formula():
    x = np.linspace(1, 5, 15)
    y = 2 * x + 4 + 0.3 * draw_noise(15)
    assert fit_regressor({"x": np.tile(x, 10)}, np.tile(y, 10), 2).size_ == 5


def test_nonlinear_form_has_the_constants_of_scipy_at_full_precision():
    x = np.linspace(77, 760, 14)
    y = 238.94212918 * (1 - np.exp(-5.5015643e-4 * x)) + 0.1 * draw_noise(14)
    constants = fit_regressor({"x": x}, y, form="b1*(1 - exp(-b2*x))").constants_
    values, covariance = optimize.curve_fit(lambda x, a, b: a * (1 - np.exp(-b * x)), x, y, [240, 5e-4], xtol=1e-14)
    assert constants["value"].tolist() == pytest.approx(values, rel=1e-6)
    assert constants["error"].tolist() == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


def test_constants_are_fitted_to_all_rows_of_a_large_table():
    x = np.linspace(1, 10, 45_000)
    y = 2 * x + 1 + draw_noise(len(x))
    constants = fit_regressor({"x": x}, y, form="a*x + b").constants_
    values, covariance = np.polyfit(x, y, 1, cov=True)
    np.testing.assert_allclose(constants, np.column_stack([values, np.sqrt(np.diag(covariance))]), rtol=1e-6)


def test_pruned_phase_increases_the_standard_error_of_the_frequency():
    t = 1920 + np.arange(240) / 12
    y = 49 - 11.5 * np.cos(2 * np.pi * t - 0.12) + 2.5 * draw_noise(240)
    regressor = fit_regressor({"t": t}, y, start="49 - 11.5*cos(6.283123*t)", max_size=8)
    _, covariance = optimize.curve_fit(
        lambda t, a, b, c, d: a * np.cos(b * (t - 1930) + c) + d, t, y, [-11.5, 2 * np.pi, -0.12, 49]
    )
    value, error = regressor.constants_.loc[(regressor.constants_["value"] - 6.28).abs().idxmin()]
    assert error == pytest.approx(np.sqrt(covariance[1, 1]), rel=0.1)
    assert abs(value - 2 * np.pi) < 3 * error


def test_pruned_intercept_increases_the_standard_error_of_the_coefficient():
    x = np.linspace(100, 110, 30)
    y = 2 * x + 3 + 0.3 * draw_noise(30)
    regressor = fit_regressor({"x": x}, y, max_size=3)
    assert regressor.constants_["error"]["c0"] == pytest.approx(np.polyfit(x, y, 1, cov=True)[1][0, 0] ** 0.5, rel=0.1)


@pytest.mark.parametrize(
    ("form", "expected"),
    [("(a + b)*x", {"a + b": 3}), ("a*x/b + c", {"a/b": 3}), ("a*b**2*x + c - d", {"a*b**2": 3, "c - d": 0})],
)
def test_undetermined_constants_give_their_combinations(form, expected):
    x = np.linspace(1, 10, 30)
    with pytest.warns(UserWarning, match="does not determine a, b"):
        constants = fit_regressor({"x": x}, 3 * x + 0.1 * draw_noise(30), form=form).constants_
    assert np.isinf(constants["error"][["a", "b"]]).all()
    for name, expected_value in expected.items():
        value, error = constants.loc[name]
        assert abs(value - expected_value) < 3 * error < 0.2


@pytest.mark.parametrize(
    "form",
    [
        "a*sqrt((x - b)**2)",
        "a*(x**2)**1.5 + b",
        "a*((x - b)**4)**0.25",
        "a*log10(x + 4) + sinh(x/b)",
        "a*log2(x + 4) + cosh(x/b)",
        "a*e**(-x/b)",
        "a*(x/5)**100 + b",
    ],
)
def test_form_is_fitted_as_written(short_generations, form):
    x = np.linspace(-3, 5, 40)
    y = eval(form, FUNCTIONS | {"x": x, "a": 2.0, "b": 1.3, "e": np.e})
    regressor = fit_regressor({"x": x}, y, 2, form=form)
    assert regressor.constants_["value"].to_dict() == pytest.approx({"a": 2.0, "b": 1.3})
    assert eval(regressor.formula_, FUNCTIONS | {"x": x}) == pytest.approx(y)


@pytest.mark.parametrize("seed", range(3))
def test_form_never_raises_a_negative_base_to_a_real_power(seed):
    t = np.linspace(0, 200, 60)
    y = 22 + (70**-0.25 + 0.25 * t / 150) ** -4 + 0.1 * draw_noise(60)
    regressor = fit_regressor({"t": t}, y, 3, random_state=seed, form="Ta+(d+(n-1)*t/f)**(1/(1-n))")
    formula_values = np.array([eval(regressor.formula_, {"t": value}) for value in t.tolist()])
    np.testing.assert_allclose(formula_values, regressor.predict(pd.DataFrame({"t": t})), rtol=1e-12)
    assert np.std(formula_values - y) < 0.12


@pytest.mark.parametrize("seed", range(7))
def test_sinusoid_gets_its_lowest_alias_frequency_and_smallest_phase(seed):
    t = np.linspace(0, 50, 100)
    y = 2 * np.cos(3.7 * t + 1) + 0.05 * draw_noise(100)
    constants = fit_regressor({"t": t}, y, 4, random_state=seed, form="a*cos(b*t+c)").constants_
    assert constants["value"].to_dict() == pytest.approx({"a": 2, "b": 3.7, "c": 1}, abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_gaussian_width_is_positive(seed):
    t = np.linspace(0, 50, 100)
    y = -5 / 3 * np.exp(-0.5 * ((t - 20) / 3) ** 2)
    constants = fit_regressor({"t": t}, y, 2, random_state=seed, form="a/w*exp(-0.5*((t - m)/w)**2)").constants_
    assert constants["value"].to_dict() == pytest.approx({"a": -5, "w": 3, "m": 20})


@pytest.mark.parametrize("name", ["height", "Heigth"])
def test_misspelled_column_in_a_form_is_rejected(name):
    columns = {"Girth": [1.0, 2, 3], "Height": [3.0, 5, 4]}
    with pytest.raises(InputError, match=f"'{name}', which is not a column; write 'Height'"):
        fit_regressor(columns, [3.0, 20, 36], form=f"k*Girth**2*{name}")


def test_column_of_categories_in_a_form_is_rejected():
    columns = {"x": np.arange(8.0), "kind": ["oak", "ash"] * 4}
    with pytest.raises(InputError, match=r"write \[kind = ash\] or \[kind = oak\]"):
        fit_regressor(columns, np.arange(8.0), form="a*x + b*kind")


def test_special_function_as_a_part_gets_a_warning():
    x = np.linspace(1, 5, 10)
    with pytest.warns(UserWarning, match="'j0' is not a primitive"):
        fit_regressor({"x": x}, 2 * x, form="j0(x)")
    with warnings.catch_warnings(action="error"):
        fit_regressor({"x": x}, 2 * x, form="f(x)")


def test_search_terminates_for_a_part_of_a_constant_column():
    p = np.linspace(1, 5, 30)
    columns = {"T": np.full(30, 3.0), "p": p}
    y = np.sin(p) + 0.01 * draw_noise(30)
    regressor = fit_regressor(columns, y, 2, form="f(T) + g(p)", primitives=["add", "mul", "min"])
    assert regressor.score(pd.DataFrame(columns), y) > 0.8


def test_form_is_fitted_beside_a_column_whose_square_underflows():
    x = np.linspace(1, 5, 20)
    regressor = fit_regressor({"x": x, "tiny": 1e-170 * x}, 2 * x + 0.1 * draw_noise(20), form="a*x")
    assert regressor.constants_["value"]["a"] == pytest.approx(2, abs=0.03)


def test_exact_formula_is_selected_when_most_targets_are_equal():
    is_large = np.resize([0.0, 1.0, 0.0], 13)
    assert fit_regressor({"x": is_large}, 1000 + 4000 * is_large).formula_ == "4000*x + 1000"
