"""Criteria for whether the solver has recovered a known formula: a law behind a noisy table, or a Feynman equation.

Each `check_*` function samples data from a specification, which is a row of a CSV file, and calls `fit(X, y)` on it.
"""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from semdeap.jit.arrays import Array
from semdeap.programs.formula_parser import evaluate_formula_text

type Specification = dict[str, str]
type FitFunction = Callable[..., Any]

MAX_EXTRA_NODES = 6  # by which a recovered formula may exceed the true one
EXACT_TOLERANCE = 1e-6  # relative error that counts as equality
_ROWS_PER_OUTLIER = 25


def count_nodes(formula: str) -> int:
    """Return the number of operators, calls, names and numbers in `formula`."""
    node_types = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant)  # a call is counted by its name
    return sum(isinstance(node, node_types) for node in ast.walk(ast.parse(formula)))


def _sample_law_inputs(law: Specification, row_count: int, rng: np.random.Generator, margin: float = 0.0) -> Array:
    """Sample each range: `1:5` uniformly, `1~5` log-uniformly. `margin` widens it, but never across zero."""
    columns = []
    for input_range in law["ranges"].split():
        low, high = map(float, re.split("[:~]", input_range))
        if "~" in input_range:
            columns.append(low * (high / low) ** rng.uniform(-margin, 1 + margin, row_count))
        else:
            padding = margin * (high - low)
            padded_low = max(low - padding, low / 2) if low >= 0 else low - padding
            columns.append(rng.uniform(padded_low, high + padding, row_count))
    return np.column_stack(columns)


def _evaluate_law(law: Specification, X: Array, constants: Array) -> Array:
    variables = dict(zip(law["inputs"].split(), X.T, strict=True))
    variables |= {f"c{index}": value for index, value in enumerate(constants)}
    return evaluate_formula_text(law["formula"], variables)


def _compute_noise_std(law: Specification, y: Array) -> Array:
    if law["noise"] == "counts":
        return np.sqrt(np.abs(y))
    if law["noise"] == "relative":
        return float(law["level"]) * np.abs(y)
    return np.full(len(y), float(law["level"]))


def check_law(law: Specification, seed: int, fit: FitFunction) -> bool:
    """Return whether the fitted formula is short, and extrapolates nearly as well as the true form refitted."""
    rng = np.random.default_rng([seed, *law["name"].encode()])
    row_count = int(law["rows"])
    true_constants = np.array(law["constants"].split(), float)
    X = _sample_law_inputs(law, row_count, rng)
    y = _evaluate_law(law, X, true_constants)
    noise_std = _compute_noise_std(law, y)
    y = y + noise_std * rng.normal(size=row_count)
    is_inlier = np.ones(row_count, bool)
    if law["noise"] == "outliers":
        outlier_count = max(1, row_count // _ROWS_PER_OUTLIER)
        is_inlier[rng.choice(row_count, outlier_count, replace=False)] = False
        y[~is_inlier] += rng.choice([-1, 1], outlier_count) * rng.uniform(1, 5, outlier_count) * np.ptp(y)

    def compute_residuals(factors: Array) -> Array:
        return ((_evaluate_law(law, X, true_constants * factors) - y) / noise_std)[is_inlier]

    refitted_constants = true_constants * least_squares(compute_residuals, np.ones(len(true_constants))).x
    X_test = _sample_law_inputs(law, 2000, np.random.default_rng(0), margin=0.2)
    y_test = _evaluate_law(law, X_test, true_constants)

    def compute_test_error(predictions: Array) -> float:
        errors = np.abs(predictions - y_test) / _compute_noise_std(law, y_test)
        return float(np.quantile(np.nan_to_num(errors, nan=1e300, posinf=1e300), 0.95))

    model = fit(X, y)
    max_error = max(2 * compute_test_error(_evaluate_law(law, X_test, refitted_constants)), 1)
    is_short = model.size_ <= count_nodes(law["formula"]) + MAX_EXTRA_NODES
    return bool(is_short and compute_test_error(model.predict(X_test)) <= max_error)


def check_feynman_equation(equation: Specification, noise: float, fit: FitFunction, row_count: int = 10_000) -> bool:
    """Return whether the fitted formula equals `equation` up to a factor or an offset, in at most 60 nodes.

    `noise` is the noise's standard deviation as a fraction of the target's root mean square.
    """
    rng = np.random.default_rng(1)
    lows = np.array(equation["lows"].split(), float)
    highs = np.array(equation["highs"].split(), float)
    X = rng.uniform(lows, highs, (row_count + 2000, len(lows)))
    y = evaluate_formula_text(equation["formula"], dict(zip(equation["variables"].split(), X.T, strict=True)))
    model = fit(X[:row_count], y[:row_count] + noise * np.sqrt(np.mean(y**2)) * rng.normal(size=row_count))
    predictions = model.predict(X[row_count:])
    y_test = y[row_count:]
    scaled_predictions = predictions * (predictions @ y_test) / (predictions @ predictions)
    error = min(np.std(predictions - y_test), np.std(scaled_predictions - y_test)) / np.std(y_test)
    return bool(error < EXACT_TOLERANCE and model.size_ <= 60)


def _sample_srsd_input(input_range: str, row_count: int, rng: np.random.Generator) -> Array:
    """Sample `input_range`, which has the form `distribution:sign:low:high`."""
    distribution, sign, *bounds = input_range.split(":")
    low, high = (abs(float(bound)) for bound in bounds)
    if distribution == "log":
        magnitudes = np.exp(rng.uniform(np.log(low), np.log(high), row_count))
    elif distribution == "uniform":
        magnitudes = rng.uniform(low, high, row_count)
    else:
        magnitudes = rng.integers(int(low), int(high), row_count).astype(float)
    if sign == "both":
        return magnitudes * rng.choice([-1, 1], row_count)
    return magnitudes if sign == "positive" else -magnitudes


def check_srsd_equation(equation: Specification, noise: float, fit: FitFunction) -> bool:
    """Return whether the fitted formula is short, and within the relative `noise` on 90% of new rows."""
    rng = np.random.default_rng(1)
    row_count = 100 if noise else 1000
    X = np.column_stack([_sample_srsd_input(input_range, 60_000, rng) for input_range in equation["ranges"].split()])
    y = evaluate_formula_text(equation["formula"], {f"x{index}": column for index, column in enumerate(X.T)})
    is_representable = (np.abs(y) > 1.2e-38) & (np.abs(y) < 3e38)  # the published tables are in single precision
    X = X[is_representable][: row_count + 1000]
    y = y[is_representable][: row_count + 1000]
    model = fit(X[:row_count], y[:row_count] * (1 + noise * rng.normal(size=row_count)))
    error = np.quantile(np.abs(model.predict(X[row_count:]) / y[row_count:] - 1), 0.9)
    is_short = model.size_ <= count_nodes(equation["formula"]) + MAX_EXTRA_NODES
    return bool(is_short and error < (noise or EXACT_TOLERANCE))
