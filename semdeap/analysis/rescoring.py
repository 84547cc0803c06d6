"""Conversion of errors and successes to a common metric, on problems where setups were scored differently.

A sum of errors cannot be ranked against a Euclidean norm, nor a sum over 20 cases against one over 100, nor successes
under two different thresholds.
"""

import collections
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from semdeap.analysis.catalog import SweepCatalog, is_classification_loss
from semdeap.jit.arrays import Array
from semdeap.problems.problem import Problem
from semdeap.programs.numeric import evaluate
from semdeap.programs.program import Program
from semdeap.semantic_vector import MAX_CASE_ERROR, TOLERANCE
from semdeap.sweep.results.manifest import Manifest

# The common metrics, as the report's sentences name them.
RMSE = "the RMSE"
ERROR_RATE = "the error rate"
INCOMPARABLE = ""  # regression errors beside classification errors

_SCORING_KEYS = ("fitness", "cases.count", "success.threshold")


class _Scoring(NamedTuple):
    """How one setup measured errors and successes on one problem.

    Attributes:
        loss: The name of the loss.
        case_count: The number of training cases.
        success_threshold: The largest error that is a success.
    """

    loss: str
    case_count: int
    success_threshold: float

    @classmethod
    def from_parameters(cls, parameters: Manifest, problem: Problem) -> _Scoring:
        """Return the scoring of a setup with `parameters` on `problem`."""
        loss = parameters["fitness"]
        if problem.boolean and loss == "euclidean":
            loss = "manhattan"  # both are the Hamming distance
        return cls(loss, len(problem.y), parameters["success.threshold"])


def _find_scorings(catalog: SweepCatalog) -> dict[str, set[_Scoring]]:
    """Return the scorings of each problem whose setups differ in one of `_SCORING_KEYS`."""
    variants: dict[str, dict[tuple[Any, ...], Manifest]] = collections.defaultdict(dict)
    for problem, setup in catalog.locations:
        parameters = catalog.get_parameters(problem, setup)
        variants[problem][tuple(parameters[key] for key in _SCORING_KEYS)] = parameters
    return {
        problem: {
            _Scoring.from_parameters(parameters, catalog.load_run_problem(problem, parameters))
            for parameters in problem_variants.values()
        }
        for problem, problem_variants in variants.items()
        if len(problem_variants) > 1
    }


def _has_mixed_errors(scorings: set[_Scoring]) -> bool:
    """Return whether the errors under `scorings` cannot be compared directly."""
    return len({(scoring.loss, scoring.case_count) for scoring in scorings}) > 1


def _has_mixed_successes(scorings: set[_Scoring]) -> bool:
    """Return whether `scorings` define success differently."""
    thresholds = {scoring.success_threshold for scoring in scorings}
    return len(thresholds) > 1 or (thresholds != {0} and _has_mixed_errors(scorings))


def _select_common_metric(scorings: set[_Scoring]) -> str:
    """Return the metric to which the errors under all `scorings` can be converted."""
    is_classification = [is_classification_loss(scoring.loss) for scoring in scorings]
    if all(is_classification):
        return ERROR_RATE
    return INCOMPARABLE if any(is_classification) else RMSE


def _compute_rmse(program: Program | None, input_names: tuple[str, ...], cases: tuple[Array, Array] | None) -> float:
    """Return the RMSE of `program` on `cases`, a pair of inputs and targets, or NaN if either is None."""
    if program is None or cases is None:
        return math.nan
    X, y = cases
    with np.errstate(all="ignore"):
        outputs = evaluate(program, dict(zip(input_names, X.T, strict=True)))
        errors = np.fmin(np.abs(outputs - y), MAX_CASE_ERROR)
    return float(np.sqrt(np.mean(np.where(errors < TOLERANCE, 0, errors) ** 2)))


def _compute_error_rates(run: pd.Series, problem: Problem, fold_count: int) -> tuple[float, float]:
    """Return the training and test error rates of `run` from its hits. `fold_count` is 0 without cross-validation."""
    train_count: float = len(problem.y)
    test_count: float = len(problem.test[1]) if problem.test else math.nan
    if fold_count:
        test_count = len(range(run["run"] % fold_count, len(problem.y), fold_count))
        train_count -= test_count
    train_accuracy = run["train_hits"] / (train_count * problem.outputs)
    test_accuracy = run["test_hits"] / (test_count * problem.outputs)
    return 1 - train_accuracy, 1 - test_accuracy


class Rescorer:
    """Makes the runs of the setups in a catalog comparable.

    Attributes:
        common_metrics: For each problem whose setups measured error differently, the metric that replaces the errors.
        exact_success_problems: The problems whose setups defined success differently. On these, only an error of 0
            counts as a success.
    """

    def __init__(self, catalog: SweepCatalog) -> None:
        self._catalog = catalog
        self.common_metrics: dict[str, str] = {}
        self.exact_success_problems: set[str] = set()
        for problem, scorings in _find_scorings(catalog).items():
            if _has_mixed_errors(scorings):
                self.common_metrics[problem] = _select_common_metric(scorings)
            if _has_mixed_successes(scorings):
                self.exact_success_problems.add(problem)

    def _compute_errors(self, run: pd.Series) -> tuple[float, float]:
        """Return the training and test errors of `run` in the common metric of its problem."""
        name = run["problem"]
        metric = self.common_metrics[name]
        is_exact = run["train_error"] == 0
        if metric == INCOMPARABLE:
            return math.nan, math.nan
        if metric == RMSE and not np.isnan(run["train_rmse"]):
            return 0.0 if is_exact else run["train_rmse"], run["test_rmse"]

        problem = self._catalog.load_run_problem(name, self._catalog.get_parameters(name, run["setup"]), run["seed"])
        if metric == ERROR_RATE:
            return _compute_error_rates(run, problem, self._catalog.get_problem_entry(name).get("folds", 0))
        # Format 1 did not record the RMSE, so the program is evaluated again.
        program = self._catalog.read_executable_program(run)
        train_rmse = 0.0 if is_exact else _compute_rmse(program, problem.inputs, (problem.X, problem.y))
        return train_rmse, _compute_rmse(program, problem.inputs, problem.test)

    def rescore_runs(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Return a copy of `runs` in which all setups' errors and successes on a problem are comparable."""
        runs = runs.copy()
        needs_exact_fit = runs["problem"].isin(self.exact_success_problems)
        runs.loc[needs_exact_fit, "success"] = (runs.loc[needs_exact_fit, "train_error"] == 0).astype(float)
        runs.loc[needs_exact_fit, "success_generation"] = np.nan  # it was recorded under the setup's threshold
        for index, run in runs[runs["problem"].isin(self.common_metrics)].iterrows():
            runs.loc[index, ["train_error", "test_error"]] = self._compute_errors(run)
        return runs
