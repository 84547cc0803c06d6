"""The regression benchmarks of the thesis (§4.2) and the review (Table 2), and Koza's polynomials as in ECJ."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt

from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem

# By the number of inputs.
_TRAINING_CASE_COUNTS = {1: 20, 2: 100}
_TEST_POINTS_PER_AXIS = {1: 200, 2: 100}  # ten times as many as the training grid has

_REVIEW_TEST_CASE_COUNT = 20


@dataclass(frozen=True)
class RegressionBenchmark:
    """A function of one or two inputs, and the interval on which it is sampled.

    Attributes:
        function: The vectorized target function.
        formula: The function in mathematical notation.
        low: The lower bound of every input.
        high: The upper bound of every input.
        constants: The constant terminals.
        random_test_count: The number of uniformly random test cases, or 0 for a test grid.
    """

    function: Callable[..., Array]
    formula: str
    low: float = -1
    high: float = 1
    constants: tuple[float, ...] = (1.0,)
    random_test_count: int = 0
    is_boolean: ClassVar[bool] = False
    is_resamplable: ClassVar[bool] = True

    @property
    def summary(self) -> str:
        """The description that `semdeap list` prints."""
        return f"{self.formula} on [{self.low}, {self.high}]"

    @property
    def input_count(self) -> int:
        """The number of arguments of `function`."""
        return self.function.__code__.co_argcount

    def _sample_grid(self, points_per_axis: int) -> tuple[Array, Array]:
        """Return the inputs and targets on a regular grid with `points_per_axis` values of every input."""
        axes = [np.linspace(self.low, self.high, points_per_axis)] * self.input_count
        columns = [coordinates.ravel() for coordinates in np.meshgrid(*axes)]
        return np.column_stack(columns), self.function(*columns)

    def _sample_uniform(self, case_count: int, seed: int) -> tuple[Array, Array]:
        """Return the inputs and targets of `case_count` uniformly random cases."""
        columns = list(np.random.default_rng(seed).uniform(self.low, self.high, (self.input_count, case_count)))
        return np.column_stack(columns), self.function(*columns)

    def build_problem(self, name: str, case_count: int, case_seed: int) -> Problem:
        """Return the problem with its training and test cases.

        Args:
            name: The benchmark's name, which seeds a random test set.
            case_count: The number of training cases, or 0 for the published number.
            case_seed: The seed of uniformly random training cases, or 0 for a grid.
        """
        case_count = case_count or _TRAINING_CASE_COUNTS[self.input_count]
        if case_seed:
            X, y = self._sample_uniform(case_count, case_seed)
        else:
            X, y = self._sample_grid(round(case_count ** (1 / self.input_count)))
        if self.random_test_count:
            test = self._sample_uniform(self.random_test_count, zlib.crc32(name.encode()))
        else:
            test = self._sample_grid(_TEST_POINTS_PER_AXIS[self.input_count])
        return Problem(X, y, test, inputs=("x", "y")[: self.input_count], constants=self.constants)


def _create_bivariate_benchmark(function: Callable[..., Array], formula: str) -> RegressionBenchmark:
    """Return a benchmark with the interval of the thesis's functions of two inputs, which have no constants."""
    return RegressionBenchmark(function, formula, 0.01, 0.99, constants=())


# The order of operations follows the thesis's table, since the success tolerance is smaller than the rounding errors.
THESIS_REGRESSION = {
    "F01": RegressionBenchmark(lambda x: x**3 + x**2 + x, "x³ + x² + x"),
    "F02": RegressionBenchmark(lambda x: x**4 + x**3 + x**2 + x, "x⁴ + x³ + x² + x"),
    "F03": RegressionBenchmark(lambda x: x**5 + x**4 + x**3 + x**2 + x, "x⁵ + x⁴ + … + x"),
    "F04": RegressionBenchmark(lambda x: x**6 + x**5 + x**4 + x**3 + x**2 + x, "x⁶ + x⁵ + … + x"),
    "F05": RegressionBenchmark(lambda x: sin(x**2) * cos(x) - 1, "sin(x²) cos(x) − 1"),
    "F06": RegressionBenchmark(lambda x: sin(x) + sin(x + x**2), "sin(x) + sin(x + x²)"),
    "F07": RegressionBenchmark(lambda x: log(x + 1) + log(x**2 + 1), "log(x + 1) + log(x² + 1)", 0, 2),
    "F08": RegressionBenchmark(lambda x: sqrt(x), "√x", 0, 4),
    "F09": _create_bivariate_benchmark(lambda x, y: sin(x) + sin(y**2), "sin(x) + sin(y²)"),
    "F10": _create_bivariate_benchmark(lambda x, y: 2 * sin(x) * cos(y), "2 sin(x) cos(y)"),
    "F11": _create_bivariate_benchmark(lambda x, y: x**y, "x^y"),
    "F12": _create_bivariate_benchmark(lambda x, y: x**4 - x**3 + y**2 / 2 - y, "x⁴ − x³ + y²/2 − y"),
    "P1": RegressionBenchmark(lambda x: x**6 - 2 * x**4 + x**2, "x⁶ − 2x⁴ + x²"),
    "P2": RegressionBenchmark(
        lambda x: x**7 - 2 * x**6 + x**5 - x**4 + x**3 - 2 * x**2 + x, "x⁷ − 2x⁶ + x⁵ − x⁴ + x³ − 2x² + x"
    ),
    "P3": RegressionBenchmark(lambda x: x**9 + x**8 + x**7 + x**6 + x**5 + x**4 + x**3 + x**2 + x, "x⁹ + x⁸ + … + x"),
    "R0": RegressionBenchmark(lambda x: (x - 1) / (x**2 + 1), "(x − 1) / (x² + 1)"),
    "R1": RegressionBenchmark(lambda x: (x + 1) ** 3 / (x**2 - x + 1), "(x + 1)³ / (x² − x + 1)"),
    "R2": RegressionBenchmark(lambda x: (x**5 - 3 * x**3 + 1) / (x**2 + 1), "(x⁵ − 3x³ + 1) / (x² + 1)"),
    "R3": RegressionBenchmark(
        lambda x: (x**6 + x**5) / (x**4 + x**3 + x**2 + x + 1), "(x⁶ + x⁵) / (x⁴ + x³ + x² + x + 1)"
    ),
}

_REVIEW_FUNCTIONS = {
    "Septic": THESIS_REGRESSION["P2"],
    "Nonic": THESIS_REGRESSION["P3"],
    "R1": THESIS_REGRESSION["R1"],
    "R2": THESIS_REGRESSION["R2"],
    "R3": THESIS_REGRESSION["R3"],
    "Nguyen6": THESIS_REGRESSION["F06"],
    "Nguyen7": THESIS_REGRESSION["F07"],
    "Keijzer1": RegressionBenchmark(lambda x: 0.3 * x * sin(2 * pi * x), "0.3 x sin(2πx)"),
    "Keijzer4": RegressionBenchmark(
        lambda x: x**3 * exp(-x) * cos(x) * sin(x) * (sin(x) ** 2 * cos(x) - 1),
        "x³ e⁻ˣ cos x sin x (sin²x cos x − 1)",
        0,
        10,
    ),
}
REVIEW_REGRESSION = {
    f"review/{name}": replace(benchmark, constants=(), random_test_count=_REVIEW_TEST_CASE_COUNT)
    for name, benchmark in _REVIEW_FUNCTIONS.items()
}

KOZA_REGRESSION = {
    "koza/Quartic": replace(THESIS_REGRESSION["F02"], constants=()),
    "koza/Quintic": RegressionBenchmark(lambda x: x**5 - 2 * x**3 + x, "x⁵ − 2x³ + x", constants=()),
    "koza/Sextic": replace(THESIS_REGRESSION["P1"], constants=()),
}
