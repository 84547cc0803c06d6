"""`SemanticRegressor` recovers known formulas and noise models from measurements."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from integration.regressor_helpers import draw_columns, draw_noise, fit_regressor


def mask_numbers(formula):
    return re.sub(r"\d[\d.]*(e[+-]?\d+)?", "#", formula)


def test_recovers_keplers_law_from_eight_planets():
    semi_major_axes = [0.387, 0.723, 1, 1.524, 5.203, 9.537, 19.19, 30.07]
    periods = [0.241, 0.615, 1, 1.881, 11.86, 29.46, 84.01, 164.8]
    assert fit_regressor({"a": semi_major_axes}, periods).formula_ == "a**1.5"


@pytest.mark.parametrize(("seed", "generations"), [(0, 1), (1, 3), (2, 12)])
def test_recovers_pendulum_law_under_relative_noise(seed, generations):
    table = pd.read_csv(ROOT / "examples/pendulum.csv")
    model = fit_regressor(table[["length", "gravity"]], table.period, generations, random_state=seed)
    assert mask_numbers(model.formula_) == "#*sqrt(length/gravity)"
    assert model.noise_ == "relative"
    value, error = model.constants_.iloc[0]
    assert abs(value - 2 * np.pi) < 3 * error < 0.03


def test_recovers_gravitation_at_physical_magnitudes():
    m, n, r = 10 ** draw_columns(30, 3) * [[1e22], [1e20], [1e7]]
    model = fit_regressor({"m": m, "n": n, "r": r}, 6.674e-11 * m * n / r**2 * (1 + 0.02 * draw_noise(30)))
    assert re.fullmatch(r"6\.[67]\d?e-11\*m\*n/r\*\*2", model.formula_)


def test_recovers_real_exponent():
    x = np.geomspace(0.1, 100, 25)
    assert fit_regressor({"x": x}, 2.5 * x**0.37).formula_ == "2.5*x**0.37"


def test_recovers_gaussian_peak_despite_outlier():
    def compute_peak(x):
        return 4 * np.exp(-((x - 1) ** 2) / 1.5)

    x = np.linspace(-3, 5, 50)
    y = compute_peak(x) + 0.05 * draw_noise(50)
    y[12] = 30
    model = fit_regressor({"x": x}, y, 15)
    assert model.noise_ == "robust"
    assert model.mistakes_.tolist() == [12]
    wider_x = np.linspace(-5, 7, 200)
    assert np.abs(model.predict(pd.DataFrame({"x": wider_x})) - compute_peak(wider_x)).max() < 0.1


def test_recovers_exponential_decay_under_count_noise():
    t = np.linspace(0, 10, 80)
    model = fit_regressor({"t": t}, np.random.default_rng(0).poisson(5000 * np.exp(-0.55 * t)))
    assert model.noise_ == "counts"
    assert mask_numbers(model.formula_) == "#*exp(-#*t)"


def test_pure_noise_gives_constant():
    assert fit_regressor(draw_columns(60, 3).T, 5 + draw_noise(60)).size_ == 1


def test_recovers_plancks_law():
    def compute_radiance(x):
        return 2 * x**3 / (np.exp(1.7 * x) - 1)

    x = np.geomspace(0.2, 5, 40)
    model = fit_regressor({"x": x}, compute_radiance(x) * (1 + 0.01 * draw_noise(40)))
    wider_x = np.geomspace(0.02, 10, 50)
    assert model.predict(pd.DataFrame({"x": wider_x})) == pytest.approx(compute_radiance(wider_x), rel=0.1)


def test_recovers_many_weak_additive_effects():
    columns = draw_columns(4000, 8, -2, 2)
    y = np.cos(columns[:4]).sum(axis=0) + np.square(columns[4:]).sum(axis=0) / 2.5
    model = fit_regressor(columns.T, y + 1.5 * y.std() * draw_noise(4000), 1)
    assert model.score(columns.T, y) > 0.95


def test_recovers_weak_interactions():
    columns = draw_columns(6000, 8, -2, 2)
    y = (np.cos(2 * columns[:4]) * np.tanh(2 * columns[4:])).sum(axis=0) + np.cos(2 * columns[:4]).sum(axis=0)
    model = fit_regressor(columns.T, y + y.std() * draw_noise(6000), 1)
    assert model.score(columns.T, y) > 0.9


def test_recovers_cubed_determinant_from_30_rows():
    X = draw_columns(130, 4, -2, 2).T
    a, b, c, d = X.T
    y = (a * b - c * d) ** 3
    model = fit_regressor(X[:30], y[:30], 40)
    assert model.size_ == 9
    assert model.predict(X) == pytest.approx(y)
