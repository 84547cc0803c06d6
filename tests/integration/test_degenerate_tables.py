"""The solver returns a formula for degenerate and extreme tables, and `semdeap fit` reports correctly on it."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import run_cli
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from semdeap import Model, SemanticRegressor

COLUMN_GENERATORS = {
    "normal": lambda generator, row_count: generator.normal(size=row_count),
    "constant": lambda generator, row_count: np.full(row_count, generator.choice([0, 1, -2.5])),
    "binary": lambda generator, row_count: generator.integers(0, 2, row_count),
    "duplicated": lambda generator, row_count: np.resize(np.arange(3.0), row_count),
    "tiny": lambda generator, row_count: generator.random(row_count) * 1e-170,
    "huge": lambda generator, row_count: generator.normal(size=row_count) * 1e90,
    "wide": lambda generator, row_count: 10 ** generator.uniform(-30, 30, row_count),
    "nearly zero": lambda generator, row_count: np.eye(row_count)[0],
}


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 8, 60, 250]),
    st.lists(st.sampled_from(list(COLUMN_GENERATORS)), min_size=2, max_size=4),
)
def test_any_table_gives_finite_predictions(seed, row_count, column_types):
    generator = np.random.default_rng(seed)
    y, *columns = (COLUMN_GENERATORS[name](generator, row_count).astype(float) for name in column_types)
    X = np.column_stack(columns)
    model = SemanticRegressor(max_generations=2, random_state=seed).fit(X, y)
    assert np.isfinite(model.predict(X)).all()
    assert "nan" not in model.formula_


@pytest.mark.parametrize(("coefficient", "expected_formula"), [(3e-170, "3e-170*x0**2"), (0.0, "0")])
def test_tiny_or_zero_target_is_fitted_exactly(coefficient, expected_formula):
    X = np.linspace(1, 2, 30)[:, np.newaxis]
    assert SemanticRegressor(max_generations=2).fit(X, coefficient * X[:, 0] ** 2).formula_ == expected_formula


def run_fit_command(directory, **columns):
    """Return the output of `semdeap fit` for the target `y` among `columns`, and the saved model."""
    pd.DataFrame(columns).to_csv(directory / "data.csv", index=False)
    process = run_cli("fit", "data.csv", "--target", "y", "--generations", 8, "-o", "model.json", cwd=directory)
    return process.stdout, Model.load(directory / "model.json")


def test_reported_r2_is_that_of_saved_model_on_all_rows(tmp_path):
    x = np.linspace(0, 1, 60)
    y = 8 * x - 3 + np.random.default_rng(0).normal(size=60)
    output, model = run_fit_command(tmp_path, x=x, y=y)
    predictions = model.predict(x[:, np.newaxis])
    assert (predictions - y).mean() == pytest.approx(0, abs=0.05)
    reported_r2 = float(re.search(r"all 60 rows.*R² (\S+)", output)[1])
    assert reported_r2 == pytest.approx(r2_score(y, predictions), abs=1e-4)
    constant_r2 = float(re.search(r"1 node,.*R² (\S+):", output)[1])
    assert constant_r2 <= 0


def test_small_table_has_no_holdout(tmp_path):
    x = np.arange(1.0, 9)
    output, _ = run_fit_command(tmp_path, x=x, y=x**1.5)
    assert "too few" in output
    assert "held-out" not in output


def test_binary_target_is_fitted_as_labels(tmp_path):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    y = (a + 2 * b > 0).astype(int)
    _, model = run_fit_command(tmp_path, a=a, b=b, y=y)
    assert ((model.predict(np.column_stack([a, b])) > 0.5) == y).mean() > 0.95


def test_random_binary_table_is_evaluated_on_holdout(tmp_path):
    y, *columns = np.random.default_rng(0).integers(0, 2, (15, 60))
    output, _ = run_fit_command(tmp_path, **{f"q{index}": column for index, column in enumerate(columns)}, y=y)
    assert "held-out" in output
    assert "60 of 60" not in output
