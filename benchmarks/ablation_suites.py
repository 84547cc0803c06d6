"""The trials of `ablations.py`. Each takes `fit(X, y, **parameters)` and returns a score, where higher is better."""

import csv
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from measurement import PROJECT_ROOT
from recovery import FitFunction, Specification, check_law
from sklearn import datasets
from sklearn.model_selection import train_test_split

from semdeap import Primitive
from semdeap.jit.arrays import Array
from semdeap.problems.benchmarks import BENCHMARK_GROUPS, load_benchmark

type Trial = Callable[[FitFunction], float]

_LAWS_PATH = PROJECT_ROOT / "benchmarks/laws/development.csv"
_MIN_OUTLIER_LAW_ROWS = 15
_EXACT_TRAINING_ROWS = 100

_NONLINEARITIES: list[Callable[[Array], Array]] = [
    np.sin,
    np.cos,
    lambda u: np.exp(-(u**2) / 4),
    lambda u: 1 / (1 + u**2),
    lambda u: np.sqrt(1 + u**2),
    lambda u: np.log(1 + u**2),
    lambda u: u**2,
]
_BINARY_OPERATIONS = [np.add, np.subtract, np.multiply]


@numba.njit
def _compute_hill(dose: float, half_dose: float, steepness: float) -> float:
    return 1 / (1 + np.abs(half_dose / dose) ** steepness)


_HILL = Primitive(_compute_hill, 3, name="hill")


def _count_correct_digits(X: Array, y: Array, fit: FitFunction, **parameters: Any) -> float:
    """Fit the first rows, and return the digits that are correct on 90% of the others. An exact formula scores 6."""
    model = fit(X[:_EXACT_TRAINING_ROWS], y[:_EXACT_TRAINING_ROWS], **parameters)
    errors = np.nan_to_num(model.predict(X[_EXACT_TRAINING_ROWS:]) - y[_EXACT_TRAINING_ROWS:], nan=np.inf)
    return float(-np.log10(np.clip(np.quantile(np.abs(errors), 0.9) / y.std(), 1e-6, 1)))


def _score_law(law: Specification, seed: int, fit: FitFunction) -> float:
    """Return 1 if `law` is recovered from a small noisy table."""
    return float(check_law(law, seed, fit))


def _score_thesis_problem(name: str, seed: int, fit: FitFunction) -> float:
    """Return 1 if the benchmark `name` is solved exactly, with its rows shuffled by `seed`."""
    problem = load_benchmark(name)
    order = np.random.default_rng(seed).permutation(len(problem.y))
    test_X, test_y = problem.test or (problem.X, problem.y)
    errors = fit(problem.X[order], problem.y[order]).predict(test_X) - test_y
    return float(np.abs(errors).max() <= 1e-11 * test_y.std())


def _score_symmetric(seed: int, fit: FitFunction) -> float:
    """Return the correct digits for seven inputs: a ratio of two, times nonlinear functions of groups of the others."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(1, 2, (600, 7))
    a, b, c, d, e, f, g = generator.permutation(X.T)
    first, second = (_NONLINEARITIES[index] for index in generator.integers(len(_NONLINEARITIES), size=2))
    inner, outer = (_BINARY_OPERATIONS[index] for index in generator.integers(len(_BINARY_OPERATIONS), size=2))
    return _count_correct_digits(X, a / b * outer(first(inner(c, d) / e), 2 * second(f / g)), fit)


def _score_ternary(seed: int, fit: FitFunction) -> float:
    """Return the correct digits for a custom primitive of three arguments, times an input."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(0.5, 2.5, (600, 4))
    a, b, c, d = generator.permutation(X.T)
    steepness = c if seed % 2 else generator.uniform(1, 4)
    return _count_correct_digits(X, d * _compute_hill(a, b, steepness), fit, primitives=["div", _HILL])


def _score_form(seed: int, fit: FitFunction) -> float:
    """Return the correct digits for a sum of two sinusoids whose form is given."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(0, 10, (600, 1))
    a, b, c, d = generator.uniform(0.5, 6, 4)
    y = a * np.sin(b * X[:, 0]) + c * np.cos(d * X[:, 0])
    return _count_correct_digits(X, y, fit, form="a*sin(b*x0) + c*cos(d*x0)")


def _score_extrapolation(seed: int, fit: FitFunction) -> float:
    """Return 1 if the formula for 20 rows of a positive random surface is positive and bounded around them."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(1, 10, (20, 2))
    knot_values = 1.5 * generator.normal(size=(2, 4))
    knots = (1, 4, 7, 10)
    y = np.exp(np.interp(X[:, 0], knots, knot_values[0]) + np.interp(X[:, 1], knots, knot_values[1]))
    model = fit(X, np.abs(y + generator.normal(0, 0.02 * np.median(y), 20)))
    predictions = model.predict(generator.uniform(0.8, 11, (5000, 2)))
    return float(0 < predictions.min() <= predictions.max() < 3 * y.max())


def _score_michaelis_menten(seed: int, fit: FitFunction) -> float:
    """Return 1 if a noisy Michaelis–Menten curve is printed in its textbook form, with the input in the numerator."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(0.2, 20, (30, 1))
    y = generator.uniform(2, 9) * X[:, 0] / (generator.uniform(1, 5) + X[:, 0]) * generator.normal(1, 0.02, 30)
    numerator, _, denominator = fit(X, y).formula_.partition("/")
    return float("x" in numerator and "x" in denominator and "/" not in denominator and "*" not in denominator)


def _score_integer_constant(seed: int, fit: FitFunction) -> float:
    """Return 1 if an integer frequency inside a noisy law is printed as an integer."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(0.2, 2, (40, 2))
    frequency = generator.integers(2, 5)
    y = generator.uniform(2, 9) * X[:, 1] * np.sin(frequency * X[:, 0]) + generator.normal(0, 0.1, 40)
    return float(f"sin({frequency}*x0)" in fit(X, y).formula_)


def _create_planck_law(seed: int) -> Specification:
    """Return a law shaped like Planck's: a steep power, over an exponential plus a constant."""
    generator = np.random.default_rng(seed)
    exponent = generator.choice([-4, -3, -2, 2, 3, 4])
    argument = generator.choice(["c1*x", "c1/x"])
    constants = (*generator.uniform(1, 3, 2), generator.choice([-1, 2]))
    return {
        "name": f"levelled {seed}",  # it seeds the data, so the documented figures depend on it
        "formula": f"c0*x**{exponent}/(exp({argument}) + c2)",
        "inputs": "x",
        "ranges": "0.2~5",
        "constants": " ".join(map(str, constants)),
        "rows": "40",
        "noise": "relative",
        "level": "0.01",
    }


def _score_weak_effects(seed: int, fit: FitFunction) -> float:
    """Return the noise-free R² for a sum of eight nonlinear effects, fitted under noise twice as large."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(-2, 2, (5000, 8))
    effects = [_NONLINEARITIES[generator.integers(len(_NONLINEARITIES))](column) for column in X.T]
    y = np.sum([effect / effect.std() for effect in effects], axis=0)
    return fit(X[:4000], y[:4000] + generator.normal(0, 2 * y.std(), 4000)).score(X[4000:], y[4000:])


def _score_near_zero(seed: int, fit: FitFunction) -> float:
    """Return 1 if the formula for noisy concave effects is bounded at 0, which the inputs nearly reach."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(0, 10, (500, 4))
    y = np.sum([np.interp(column, (0, 1, 4, 10), generator.uniform(0.3, 1, 4).cumsum()) for column in X.T], axis=0)
    y += generator.normal(0, 0.7 * y.std(), len(y))
    predictions = fit(X, y).predict(np.where(np.eye(4), 1e-30, 5.0))
    return float(np.abs(predictions - y.mean()).max() < np.ptp(y))


def _score_indicator(seed: int, fit: FitFunction) -> float:
    """Return 1 if all constants are below 100, where a count affects the target only by being 0."""
    generator = np.random.default_rng(seed)
    X = np.column_stack([generator.integers(0, 6, 200), generator.uniform(1, 5, 200)])
    y = X[:, 1] * (1 + generator.uniform(1, 3) * (X[:, 0] == 0)) + generator.normal(0, 0.2, 200)
    return float(fit(X, y).constants_["value"].abs().max() < 100)


def _score_table(X: Array, y: Array, training_row_count: int, seed: int, fit: FitFunction) -> float:
    """Return the test R² on a random split, but at least -1."""
    train_X, test_X, train_y, test_y = train_test_split(X, y, train_size=training_row_count, random_state=seed)
    return max(fit(train_X, train_y).score(test_X, test_y), -1.0)


def _list_table_trials() -> Iterator[Trial]:
    """Yield trials on small tables that have no short exact formula."""
    wine = datasets.load_wine().data
    X = np.random.default_rng(0).uniform(-2, 2, (1000, 6))
    y = np.abs(X[:, 0] * X[:, 1]) ** 0.7 + np.floor(2 * X[:, 2]) * np.tanh(X[:, 3]) + np.cos(X[:, 4] ** 2 + X[:, 5])
    tables: list[tuple[Any, ...]] = [
        (np.delete(wine, 6, axis=1), wine[:, 6], 25),
        (*datasets.make_friedman3(500, noise=0.05, random_state=0), 25),
        (*datasets.make_friedman1(500, noise=0.5, random_state=0), 100),
        (X, y, 300),
    ]
    for seed in range(18):
        for inputs, target, training_row_count in tables:
            yield partial(_score_table, inputs, target, training_row_count, seed)


def _create_seeded_trials(score: Callable[[int, FitFunction], float], seed_count: int) -> list[Trial]:
    return [partial(score, seed) for seed in range(seed_count)]


@cache
def create_suites() -> dict[str, list[Trial]]:
    """Return the trials of each suite, by its name."""
    laws = list(csv.DictReader(_LAWS_PATH.read_text(encoding="utf-8").splitlines()))
    laws_with_outliers = [
        law | {"noise": "outliers"}
        for law in laws
        if law["noise"] == "absolute" and int(law["rows"]) >= _MIN_OUTLIER_LAW_ROWS
    ]
    thesis_names = BENCHMARK_GROUPS["thesis-regression"]
    return {
        "laws": [partial(_score_law, law, 0) for law in laws],
        "outliers": [partial(_score_law, law, seed) for law in laws_with_outliers for seed in range(1, 11)],
        "thesis": [partial(_score_thesis_problem, name, seed) for name in thesis_names for seed in range(5)],
        "symmetric": _create_seeded_trials(_score_symmetric, 40),
        "ternary": _create_seeded_trials(_score_ternary, 20),
        "forms": _create_seeded_trials(_score_form, 20),
        "extrapolation": _create_seeded_trials(_score_extrapolation, 100),
        "michaelis-menten": _create_seeded_trials(_score_michaelis_menten, 20),
        "integer-constant": _create_seeded_trials(_score_integer_constant, 30),
        "planck": [partial(_score_law, _create_planck_law(seed), 0) for seed in range(60)],
        "weak-effects": _create_seeded_trials(_score_weak_effects, 36),
        "near-zero": _create_seeded_trials(_score_near_zero, 40),
        "indicator": _create_seeded_trials(_score_indicator, 40),
        "tables": list(_list_table_trials()),
    }
