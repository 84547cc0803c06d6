"""The solver's throughput, and its time and memory on large tables."""

import time
from collections.abc import Iterator

import numpy as np
from measurement import BenchmarkOptions, Figure, get_peak_megabytes
from sklearn import datasets
from solver_accuracy import get_fit_seconds

from semdeap import SemanticRegressor
from semdeap.search.interface import Budget
from semdeap.search.regression.dataset import TrainingData
from semdeap.search.regression.search import FormulaSearch

TEST_ROW_COUNT = 2000


def measure_throughput(options: BenchmarkOptions) -> Iterator[Figure]:
    """Count the formulas optimized per second on 50 noisy rows, which no formula fits exactly."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 4, (50, 2))
    training_data = TrainingData(X, 3 * X[:, 0] / (1 + X[:, 0]) * np.exp(-X[:, 1] / 3) * rng.normal(1, 0.02, 50))
    FormulaSearch(["a", "b"]).fit_target(training_data, Budget(generations=2), 0)  # loads the kernels
    for job_count in (1, 2):
        search = FormulaSearch(["a", "b"], jobs=job_count)
        start = time.perf_counter()
        result = search.fit_target(training_data, Budget(seconds=options.select(4, 10)), 0)
        yield Figure(f"n_jobs={job_count}", result.evaluation_count / (time.perf_counter() - start), "formulas/s")


def measure_large_tables(options: BenchmarkOptions) -> Iterator[Figure]:
    """Fit Friedman's first function on a wide table and two long ones."""
    SemanticRegressor(max_generations=1).fit([[1], [2], [3], [4], [5]], [1, 4, 8, 17, 24])  # loads the kernels
    for row_count, input_count in ((300, 200), (100_000, 20), (1_000_000, 5)):
        X, y = datasets.make_friedman1(row_count + TEST_ROW_COUNT, input_count, noise=1.0, random_state=0)
        label = f"{row_count:,} rows × {input_count}"
        start = time.perf_counter()
        model = SemanticRegressor(get_fit_seconds(options), random_state=0).fit(X[:row_count], y[:row_count])
        yield Figure(label, time.perf_counter() - start, "s")
        yield Figure(f"{label}: peak memory so far", get_peak_megabytes(), "MB")
        yield Figure(f"{label}: test R²", model.score(X[row_count:], y[row_count:]))
