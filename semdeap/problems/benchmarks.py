"""The registry of built-in problems, by name and by group."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from semdeap.problems.boolean_benchmarks import BOOLEAN_BENCHMARKS, REVIEW_BOOLEAN, THESIS_BOOLEAN, BooleanBenchmark
from semdeap.problems.circuits import CIRCUITS, CircuitBenchmark
from semdeap.problems.formula_problems import FormulaProblem, read_suites
from semdeap.problems.problem import Problem
from semdeap.problems.published_sets import get_published_set
from semdeap.problems.regression_benchmarks import (
    KOZA_REGRESSION,
    REVIEW_REGRESSION,
    THESIS_REGRESSION,
    RegressionBenchmark,
)

type Benchmark = RegressionBenchmark | BooleanBenchmark | FormulaProblem | CircuitBenchmark

_SUITES: dict[str, Mapping[str, Benchmark]] = {
    "thesis-regression": THESIS_REGRESSION,
    "thesis-boolean": THESIS_BOOLEAN,
    "review-regression": REVIEW_REGRESSION,
    "review-boolean": REVIEW_BOOLEAN,
    "koza": KOZA_REGRESSION,
    **read_suites(),
    "circuit": CIRCUITS,
}

# The names of the benchmarks in every group that `problems` accepts.
BENCHMARK_GROUPS = {group: list(suite) for group, suite in _SUITES.items()}
BENCHMARK_GROUPS["thesis"] = [*THESIS_REGRESSION, *THESIS_BOOLEAN]
BENCHMARK_GROUPS["review"] = [*REVIEW_REGRESSION, *REVIEW_BOOLEAN]

BENCHMARKS = {name: benchmark for suite in _SUITES.values() for name, benchmark in suite.items()}
BENCHMARKS |= {f"boolean/{code}": benchmark for code, benchmark in BOOLEAN_BENCHMARKS.items()}


@functools.lru_cache(maxsize=8)
def load_benchmark(name: str, case_count: int = 0, case_seed: int = 0) -> Problem:
    """Return the benchmark `name` as a problem.

    Args:
        name: A key of `BENCHMARKS`.
        case_count: The number of training cases of a resamplable benchmark, or 0 for the published number.
        case_seed: The seed of the training cases of a resamplable benchmark, or 0 for its default cases.
    """
    problem = BENCHMARKS[name].build_problem(name, case_count, case_seed)
    published_set = get_published_set(name)
    return replace(problem, published_set=published_set) if published_set else problem
