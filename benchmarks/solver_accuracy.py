"""The accuracy of the estimators with their defaults, on one core."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import recovery
from measurement import PROJECT_ROOT, BenchmarkOptions, Figure
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from semdeap import SemanticClassifier, SemanticRegressor
from semdeap.jit.arrays import Array
from semdeap.problems.benchmarks import BENCHMARK_GROUPS, load_benchmark

R2_MARGIN = 0.01  # a test R² this far below a published one counts as level with it


def get_fit_seconds(options: BenchmarkOptions) -> float:
    """Return the time budget of one fit."""
    return options.select(1.0, 10.0)


def _create_fit_function(options: BenchmarkOptions) -> recovery.FitFunction:
    return SemanticRegressor(get_fit_seconds(options), random_state=0).fit


def _read_specifications(path: Path) -> list[recovery.Specification]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _count_successes(label: str, successes: list[bool]) -> Figure:
    return Figure(label, sum(successes), f"of {len(successes)}")


def _count_recovered_laws(path: Path, seed_count: int, options: BenchmarkOptions) -> Figure:
    laws = _read_specifications(path)[:: options.select(2, 1)]
    fit = _create_fit_function(options)
    successes = [recovery.check_law(law, seed, fit) for law in laws for seed in range(seed_count)]
    return _count_successes(path.name, successes)


def measure_law_recovery(options: BenchmarkOptions) -> Iterator[Figure]:
    """Count the laws recovered from small noisy tables."""
    yield _count_recovered_laws(PROJECT_ROOT / "benchmarks/laws/report.csv", 1, options)
    yield _count_recovered_laws(options.find_data("laws.csv"), options.select(1, 3), options)


def measure_feynman_recovery(options: BenchmarkOptions) -> Iterator[Figure]:
    """Count the Feynman equations recovered from inputs of order 1."""
    equations = _read_specifications(options.find_data("feynman.csv"))
    fit = _create_fit_function(options)
    for noise, full_stride in ((0.0, 1), (0.01, 1), (0.1, 2)):
        sample = equations[:: options.select(15, full_stride)]
        successes = [recovery.check_feynman_equation(equation, noise, fit) for equation in sample]
        yield _count_successes(f"{noise:.0%} noise", successes)


def measure_srsd_recovery(options: BenchmarkOptions) -> Iterator[Figure]:
    """Count the Feynman equations recovered from inputs of their physical magnitudes."""
    equations = _read_specifications(options.find_data("srsd.csv"))
    fit = _create_fit_function(options)
    for noise, full_stride in ((0.0, 1), (0.02, 2)):
        sample = equations[:: options.select(15, full_stride)]
        successes = [recovery.check_srsd_equation(equation, noise, fit) for equation in sample]
        yield _count_successes(f"{noise:.0%} noise", successes)


def compare_with_srbench(options: BenchmarkOptions) -> Iterator[Figure]:
    """Compare the median test R² over 75/25 splits with SRBench's. Each table's target is its last column."""
    published = pd.read_csv(options.find_data("srbench-blackbox.csv"), index_col="dataset")
    fit = _create_fit_function(options)
    medians = {}
    for path in sorted(options.find_data("pmlb").glob("*.csv*"))[:: options.select(5, 1)]:
        table = pd.read_csv(path).to_numpy(float)
        scores = []
        for seed in range(options.select(1, 3)):
            X, X_test, y, y_test = train_test_split(table[:, :-1], table[:, -1], test_size=0.25, random_state=seed)
            model = fit(X, y)
            scores.append((model.score(X_test, y_test), model.size_))
        medians[path.name.partition(".")[0]] = np.median(scores, axis=0)
    results = pd.DataFrame(medians, index=["r2", "size"]).T.join(published)
    for label, column in (("level with Operon", "operon_r2"), ("level with the best method", "best_r2")):
        yield _count_successes(label, list(results["r2"] >= results[column] - R2_MARGIN))
    yield Figure("median size", results["size"].median(), "nodes")


def measure_thesis_recovery(options: BenchmarkOptions) -> Iterator[Figure]:
    """Count the thesis's problems solved to 1e-6 of the target's standard deviation, in 60 nodes (100 if Boolean)."""
    names = [
        name for name in BENCHMARK_GROUPS["thesis"] if not name.startswith("N")
    ]  # NPAR4 has the table of IPAR4, and so on
    fit = _create_fit_function(options)
    successes = []
    for name in names[:: options.select(3, 1)]:
        problem = load_benchmark(name)
        model = fit(problem.X, problem.y)
        X_test, y_test = problem.test or (problem.X, problem.y)
        is_accurate = np.abs(model.predict(X_test) - y_test).max() <= 1e-6 * y_test.std()
        successes.append(is_accurate and model.size_ <= (100 if problem.boolean else 60))
    yield _count_successes("solved", successes)


def _load_classification_datasets() -> Iterator[tuple[str, tuple[Array, Array]]]:
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, getattr(datasets, f"load_{name}")(return_X_y=True)
    yield "circles", datasets.make_circles(400, noise=0.1, factor=0.5, random_state=0)
    X = np.random.default_rng(0).normal(size=(400, 2))
    yield "XOR", (X, X[:, 0] * X[:, 1] > 0)


def compare_with_logistic_regression(options: BenchmarkOptions) -> Iterator[Figure]:
    """Compare the mean accuracy over 75/25 splits with that of logistic regression on standardized inputs."""
    for name, (inputs, labels) in _load_classification_datasets():
        accuracies = []
        baseline_accuracies = []
        formula_sizes: list[int] = []
        for seed in range(options.select(1, 3)):
            X, X_test, y, y_test = train_test_split(inputs, labels, test_size=0.25, random_state=seed, stratify=labels)
            classifier = SemanticClassifier(get_fit_seconds(options), random_state=seed).fit(X, y)
            baseline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X, y)
            accuracies.append(classifier.score(X_test, y_test))
            baseline_accuracies.append(baseline.score(X_test, y_test))
            formula_sizes += (formula.size for formula in classifier.model_.program.split())
        yield Figure(f"{name}: accuracy", float(np.mean(accuracies)))
        yield Figure(f"{name}: accuracy of logistic regression", float(np.mean(baseline_accuracies)))
        yield Figure(f"{name}: largest formula", max(formula_sizes), "nodes")
