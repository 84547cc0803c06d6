"""Problems that are defined by a formula and input ranges: users' formulas, and the symbolic regression suites.

`suites.csv` defines the suites of Nguyen (Uy et al., 2011), Keijzer (2003), Korns (2011), Vladislavleva et al. (2009),
Pagie and Hogeweg (1997) and Feynman (Udrescu and Tegmark, 2020). A range is `low:high`, or `low:high:step` for a grid.
"""

import csv
import functools
import math
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from semdeap.errors import MAX_QUOTED_LENGTH, InputError
from semdeap.primitives.built_in import FORMULA_FUNCTIONS
from semdeap.primitives.primitive import Primitive
from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem
from semdeap.programs.formula_parser import evaluate_formula_text

_MAX_HARMONIC_TERMS = 1e6
_GRID_DECIMALS = 10  # grid points are rounded, to remove the error that accumulates over the steps

# Part of the seed, so that the training and test cases of a formula are independent.
_TRAINING_STREAM = 0
_TEST_STREAM = 1


def _compute_harmonic_number(term_count: float) -> float:
    """Return 1 + 1/2 + … + 1/term_count, the target of Keijzer's problem 6."""
    last_term = int(min(term_count, _MAX_HARMONIC_TERMS))
    return math.fsum(1 / denominator for denominator in range(1, last_term + 1))


_FUNCTIONS = FORMULA_FUNCTIONS | {"harmonic": Primitive(_compute_harmonic_number, 1, name="harmonic")}


class Sampling(NamedTuple):
    """The distribution of a formula's inputs: uniformly random, or a grid.

    Attributes:
        ranges: For every input, (low, high) for random sampling or (low, high, step) for a grid.
        row_count: The number of random rows, or 0 for a grid.
    """

    ranges: tuple[tuple[float, ...], ...]
    row_count: int = 0

    def sample_inputs(self, generator: np.random.Generator) -> Array:
        """Return inputs of shape (case_count, input_count). A grid does not use `generator`."""
        if self.row_count:
            low, high = np.transpose(self.ranges)
            return generator.uniform(low, high, (self.row_count, len(self.ranges)))
        axes = []
        for low, high, step in self.ranges:
            axis = np.arange(low, high + step / 1e6, step)  # the margin includes `high`
            axes.append(axis.round(_GRID_DECIMALS) + 0.0)  # adding 0.0 converts -0.0 to 0.0
        return np.column_stack([coordinates.ravel() for coordinates in np.meshgrid(*axes, indexing="ij")])


@dataclass(frozen=True)
class FormulaProblem:
    """A target formula, and the distributions of its training and test inputs.

    Attributes:
        formula: The formula's text.
        inputs: The names of its variables.
        training: The distribution of the training inputs.
        test: The distribution of the test inputs.
        noise: The standard deviation of Gaussian noise on the training targets, relative to their root mean square.
        is_partial: Whether a case on which the formula is undefined is resampled. Otherwise it is an error.
    """

    formula: str
    inputs: tuple[str, ...]
    training: Sampling
    test: Sampling
    noise: float = 0.0
    is_partial: bool = False
    is_boolean: ClassVar[bool] = False

    @property
    def is_resamplable(self) -> bool:
        """Whether the training inputs are random rather than a grid."""
        return self.training.row_count > 0

    @property
    def summary(self) -> str:
        """The description that `semdeap list` prints."""
        return self.formula

    def _create_generator(self, *stream: int) -> np.random.Generator:
        """Return a random generator that is seeded by the formula and `stream`."""
        return np.random.default_rng([zlib.crc32(self.formula.encode()), *stream])

    def _sample_cases(self, sampling: Sampling, generator: np.random.Generator) -> tuple[Array, Array]:
        """Return inputs from `sampling` and their noise-free targets, which are all finite."""
        X = sampling.sample_inputs(generator)
        while True:
            y = evaluate_formula_text(self.formula, dict(zip(self.inputs, X.T, strict=True)), _FUNCTIONS)
            is_undefined = ~np.isfinite(y)
            if not is_undefined.any():
                return X, y
            if not self.is_partial:
                values = zip(self.inputs, X[is_undefined.argmax()], strict=True)
                point = ", ".join(f"{name} = {value:.4g}" for name, value in values)
                raise InputError(f"the formula '{self.formula[:MAX_QUOTED_LENGTH]}' is not a finite number at {point}")
            X[is_undefined] = sampling._replace(row_count=int(is_undefined.sum())).sample_inputs(generator)

    def _sample_training_cases(self, case_count: int, case_seed: int) -> tuple[Array, Array]:
        """Return the training inputs and their noisy targets. The parameters are those of `build_problem`."""
        sampling = self.training
        if case_count and self.is_resamplable:
            sampling = sampling._replace(row_count=case_count)
        generator = self._create_generator(_TRAINING_STREAM, case_seed)
        X, y = self._sample_cases(sampling, generator)
        noise_std = self.noise * math.hypot(*y) / math.sqrt(len(y))
        return X, y + noise_std * generator.normal(size=len(y))

    def build_problem(self, name: str, case_count: int, case_seed: int) -> Problem:
        """Return the problem with its training and test cases.

        Args:
            name: Ignored.
            case_count: The number of random training cases, or 0 for the number in `training`. A grid ignores it.
            case_seed: The seed of the training inputs and the noise.
        """
        X, y = self._sample_training_cases(case_count, case_seed)
        return Problem(X, y, _sample_test_cases(self), self.inputs, constants=(1.0,))

    def create_run_problem(self, problem: Problem, run: int, *, each_run: bool) -> Problem:
        """Return `problem` with new training cases for run number `run`; unchanged unless `each_run`."""
        if not each_run:
            return problem
        X, y = self._sample_training_cases(case_count=0, case_seed=run + 1)  # seed 0 gave the cases of `problem`
        return replace(problem, X=X, y=y)

    def get_digest_text(self) -> str:
        """Return the text for `Problem.digest`. It is a stored format, independent of the names in this module."""
        training, test = (
            f"Sampling(ranges={sampling.ranges!r}, rows={sampling.row_count!r})"
            for sampling in (self.training, self.test)
        )
        return (
            f"Law(formula={self.formula!r}, inputs={self.inputs!r}, training={training}, test={test}, "
            f"noise={self.noise!r}, partial={self.is_partial!r})"
        )


@functools.lru_cache(maxsize=4)
def _sample_test_cases(problem: FormulaProblem) -> tuple[Array, Array]:
    """Return the test inputs and targets of `problem`. They are cached, since they are the same in every run."""
    return problem._sample_cases(problem.test, problem._create_generator(_TEST_STREAM))


def _parse_sampling(ranges_text: str, row_count_text: str, input_count: int) -> Sampling:
    """Return the sampling that two cells of `suites.csv` define. A single range applies to all `input_count` inputs."""
    ranges = tuple(tuple(map(float, text.split(":"))) for text in ranges_text.split())
    if len(ranges) == 1:
        ranges *= input_count
    return Sampling(ranges, int(row_count_text or 0))


def read_suites() -> dict[str, dict[str, FormulaProblem]]:
    """Return the problems of `suites.csv`, by suite name and then by problem name."""
    with Path(__file__).with_name("suites.csv").open(encoding="utf-8") as file:
        _header, *rows = csv.reader(file)
    suites: dict[str, dict[str, FormulaProblem]] = {}
    for name, formula, input_names, training_ranges, training_row_count, test_ranges, test_row_count in rows:
        inputs = tuple(input_names.split())
        training = _parse_sampling(training_ranges, training_row_count, len(inputs))
        test = _parse_sampling(test_ranges, test_row_count, len(inputs))
        suite = suites.setdefault(name.partition("/")[0], {})
        suite[name] = FormulaProblem(formula, inputs, training, test, is_partial=True)
    return suites
