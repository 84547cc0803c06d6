"""What `semdeap fit` prints can be recomputed from the printed formulas and the file."""

import contextlib
import io
import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from semdeap.fitting.loading import ColumnRoles, FitInput
from semdeap.fitting.pipeline import FitPipeline
from semdeap.fitting.solver import FitOptions
from semdeap.fitting.summary import format_summary
from semdeap.search.interface import Budget

DATA = ROOT / "tests/data"
FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "abs", "asin", "acos")}
SCORE = re.compile(r"RMSE (\S+?)(% of the value| times the root of the value)?(?:, R² (-?[\d.]+))?(?=[:;]|$)")


def run_fit(path, target="y", generations=2, sigma=None, **options):
    options = FitOptions(**options)
    with contextlib.redirect_stderr(io.StringIO()):
        fit_input = FitInput(path, ColumnRoles([target], sigma=sigma), options, None)
    return format_summary(FitPipeline(fit_input, options).run(Budget(generations), 0))


def write_table(directory, **columns):
    pd.DataFrame(columns).to_csv(directory / "table.csv", index=False)
    return directory / "table.csv"


def find_line_numbers(pattern, text):
    match = re.search(pattern + r" lines? ([\d, ]+)$", text, re.MULTILINE)
    return [int(number) for number in match[1].split(", ")] if match else []


def find_constant(name, text):
    """Return the value and the standard error of the constant `name` in `text`."""
    return tuple(map(float, re.search(rf"^  {re.escape(name)} = (\S+) ± (\S+)$", text, re.MULTILINE).groups()))


def check_score(match, formula, rows):
    """Assert that the RMSE and R² in the `SCORE` `match` are those of `formula` on `rows`."""
    y = rows["y"].to_numpy()
    predictions = eval(formula, FUNCTIONS | {"pi": np.pi} | dict(rows.items())) + np.zeros(len(y))
    magnitudes = np.maximum(np.abs(predictions), np.abs(y[y != 0]).min() / 2)
    scales = {None: 1.0, "% of the value": magnitudes / 100, " times the root of the value": np.sqrt(magnitudes)}
    assert float(match[1]) == pytest.approx(np.sqrt(np.mean(((y - predictions) / scales[match[2]]) ** 2)), rel=0.01)
    if match[3]:
        assert float(match[3]) == pytest.approx(1 - np.mean((y - predictions) ** 2) / y.var(), abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_every_printed_error_follows_from_the_formula_beside_it(tmp_path, seed):
    generator = np.random.default_rng(seed)
    row_count = int(generator.integers(25, 120))
    a, b = generator.uniform(1, 6, (2, row_count))
    y = generator.uniform(1, 9) * a ** generator.uniform(0.5, 3) + generator.uniform(0, 3) * np.sin(b) + 5
    y += 0.05 * y ** generator.choice([0, 0.5, 1]) * generator.normal(size=row_count)
    y[: seed % 3] *= 10
    text = run_fit(write_table(tmp_path, a=a, b=b, y=y), generations=6)

    table = pd.read_csv(tmp_path / "table.csv").set_axis(range(2, row_count + 2))
    outliers = find_line_numbers("left out of the fit:", text)
    holdout = find_line_numbers("held out:", text)
    assert bool(outliers) == bool(seed % 3), "the errors without outliers must be checked too"
    assert len(holdout) == row_count // 5
    checked_count = 0
    for line in text.splitlines():
        formula = text.splitlines()[0].removeprefix("y = ")
        rows = table
        if "held-out rows" in line:
            formula = re.search("that fit is y = (.*)", text)[1]
            rows = table.loc[holdout]
        elif re.match(r" *\d+ nodes?,", line):
            formula = line.rpartition(": ")[2]
        for match, subset in zip(SCORE.finditer(line), [rows, rows.drop(outliers, errors="ignore")], strict=False):
            check_score(match, formula, subset)
            checked_count += 1
    assert checked_count == text.count("RMSE") >= 3


def test_rare_nonzero_targets_are_not_outliers():
    text = run_fit(DATA / "claims.csv", "claim", generations=5)
    mean = pd.read_csv(DATA / "claims.csv")["claim"].mean()
    assert "\n1 node\n" in text
    assert "outlier" not in text
    assert "exact" not in text
    assert find_constant("c0", text)[0] == pytest.approx(mean, abs=1)


def test_noisier_category_is_neither_dropped_nor_overfitted():
    text = run_fit(DATA / "premium.csv", generations=3)
    assert "outlier" not in text
    assert "\n7 nodes\n" in text
    assert float(re.search(r"all 200 rows: RMSE (\S+),", text)[1]) == pytest.approx(1.95, abs=0.02)


def test_identical_outliers_are_all_listed():
    text = run_fit(DATA / "repeated_outliers.csv")
    assert find_line_numbers("left out of the fit:", text) == [10, 11, 12, 42]
    assert "noise: absolute, about 0.31" in text


def test_small_coefficient_is_detected_under_a_large_offset():
    text = run_fit(DATA / "large_offset.csv", "f")
    coefficient, error = find_constant("c0", text)
    assert "exact" not in text
    assert "\n5 nodes\n" in text
    assert abs(coefficient - 0.0005) < 3 * error < 1e-5


def test_pareto_front_is_printed_on_both_sides_of_the_selected_size(tmp_path):
    x = np.linspace(9, 79, 9)
    y = 72 / (1 + np.exp(2.6 - 0.067 * x)) + 1.2 * np.random.default_rng(0).normal(size=9)
    text = run_fit(write_table(tmp_path, x=x, y=y), generations=4)
    selected_size = int(re.search(r"^(\d+) nodes", text, re.MULTILINE)[1])
    sizes = [int(size) for size in re.findall(r"^ +(\d+) nodes?,", text, re.MULTILINE)]
    assert min(sizes) < selected_size < max(sizes)


@pytest.mark.parametrize(("noise_std", "is_rejected"), [(0.02, False), (0.5, False), (2.0, True)])
def test_stated_uncertainties_give_the_errors_unless_chi_squared_rejects_them(tmp_path, noise_std, is_rejected):
    x = np.linspace(1, 10, 40)
    y = 2 * x + 1 + noise_std * np.random.default_rng(0).normal(size=40)
    text = run_fit(write_table(tmp_path, x=x, y=y, dy=np.full(40, 0.5)), sigma="dy", form="a*x + b")
    _, covariance = np.polyfit(x, y, 1, w=np.full(40, 2.0), cov=True if is_rejected else "unscaled")
    errors = [find_constant(name, text)[1] for name in "ab"]
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.04)
    assert ("scaled up" in text, "as stated" in text) == (is_rejected, not is_rejected)


def test_row_within_its_stated_uncertainty_is_not_an_outlier(tmp_path):
    x = np.linspace(1, 10, 40)
    y = 2 * x + 0.01 * np.random.default_rng(0).normal(size=40) + 0.6 * (x == 10)
    assert "outlier" not in run_fit(write_table(tmp_path, x=x, y=y, dy=np.full(40, 0.5)), sigma="dy", form="a*x")


def test_output_lists_the_role_of_each_name_in_the_form(tmp_path):
    x = np.linspace(1, 5, 15)
    text = run_fit(write_table(tmp_path, x=x, y=3 / x), form="a*j0(x)", generations=1)
    assert "the form has columns: x; constants: a; parts to search for: j0" in text


def test_output_gives_the_identifiable_combination_of_constants(tmp_path):
    T = np.linspace(300, 500, 30)
    y = 1e3 * np.exp(-2000 / T) + 0.05 * np.random.default_rng(0).normal(size=30)
    text = run_fit(write_table(tmp_path, T=T, y=y), form="A*exp(-E/(R*T))")
    value, error = find_constant("E/R", text)
    assert len(re.findall(r"^  [ER] = \S+, not determined$", text, re.MULTILINE)) == 2
    assert abs(value - 2000) < 3 * error < 30
