"""The runs of one setup on one problem, and the conversion of their results to rows of `runs.csv`."""

import decimal
import math
import threading
import traceback
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from semdeap.config.seeds import derive_seed, get_run_problem
from semdeap.config.setup import Setup
from semdeap.errors import InputError
from semdeap.objectives.score import Score
from semdeap.plugins import PluginError
from semdeap.problems.arrays import Array
from semdeap.problems.benchmarks import BENCHMARKS
from semdeap.problems.formula_problems import FormulaProblem
from semdeap.problems.problem import Problem
from semdeap.search.factory import create_search, run_search
from semdeap.search.interface import Result, Search
from semdeap.sweep.results.history import pack_history
from semdeap.sweep.results.manifest import GroupKey

type TrainingCases = tuple[Array, Array]  # inputs and targets

_MAX_FAILURE_LENGTH = 500  # characters in the `failure` column

_search_cache = threading.local()


class RunRecord(NamedTuple):
    """The outcome of one run, as a worker returns it.

    Attributes:
        run: The number of the run.
        row: Its values in `runs.csv`, by column name.
        history: Its statistics by generation, from `pack_history`. It is empty if the search has no generations.
        failure_details: The complete error message or traceback of a failed run.
    """

    run: int
    row: dict[str, Any]
    history: bytes = b""
    failure_details: str = ""


@dataclass(frozen=True, eq=False)
class RunGroup:
    """One setup on one problem, with everything that a worker needs to execute its runs.

    Attributes:
        problem_name: The name of the problem.
        problem_data: The problem, or None to build the benchmark `problem_name` in the worker.
        setup: The setup.
        sweep_seed: The seed from which those of the runs are derived.
        memory_mb: The size of the output cache, in megabytes.
        subgoal: The subgoal of a setup with the prefix B, of shape (case_count,).
        training_cases: Replaces the problem's training cases in every run.
    """

    problem_name: str
    problem_data: Problem | None
    setup: Setup
    sweep_seed: int
    memory_mb: float
    subgoal: Array | None = None
    training_cases: TrainingCases | None = None

    @property
    def key(self) -> GroupKey:
        """The names of the problem and the setup."""
        return self.problem_name, self.setup.name

    @property
    def resamples_cases(self) -> bool:
        """Whether every run samples new training cases from a formula."""
        if not self.setup.settings.resample_each_run:
            return False
        if self.problem_name in BENCHMARKS:
            return BENCHMARKS[self.problem_name].is_resamplable
        return self.problem_data is not None and isinstance(self.problem_data.source, FormulaProblem)

    def get_run_seed(self, run: int) -> int:
        """Return the seed of run number `run`."""
        return derive_seed(self.sweep_seed, self.problem_name, self.setup.name, run)

    def sample_training_cases(self, run: int) -> TrainingCases:
        """Return the training cases of run number `run`, for a group that `resamples_cases`."""
        # For a benchmark, `problem_data` holds the fixed cases that the results directory stores.
        user_problem = None if self.problem_name in BENCHMARKS else self.problem_data
        problem = get_run_problem(self.problem_name, user_problem, self.setup.settings, self.get_run_seed(run), run)
        return problem.X, problem.y

    def run_search(self, run: int, training_cases: TrainingCases | None = None) -> Result:
        """Execute run number `run` and return its result. `training_cases` overrides those of the group."""
        seed = self.get_run_seed(run)
        settings = self.setup.settings
        problem = get_run_problem(self.problem_name, self.problem_data, settings, seed, run)
        training_cases = training_cases or self.training_cases
        if training_cases:
            X, y = training_cases
            problem = replace(problem, X=X, y=y)
        return run_search(self._get_search(), problem, settings, seed)

    def execute_run(self, run: int, training_cases: TrainingCases | None = None) -> RunRecord:
        """Call `run_search`, and return its result or its exception as a record."""
        try:
            result = self.run_search(run, training_cases)
        except (PluginError, InputError) as error:  # their messages name the cause, so no traceback is added
            return self.create_failure_record(run, str(error).partition("\nTraceback")[0], str(error))
        except (Exception, SystemExit) as error:
            return self.create_failure_record(run, f"{type(error).__name__}: {error}", traceback.format_exc())
        return self._create_result_record(run, result)

    def create_failure_record(self, run: int, cause: str, details: str) -> RunRecord:
        """Return the record of the failed run number `run`, with `cause` as its `failure` column."""
        failure = " ".join(cause.split())[:_MAX_FAILURE_LENGTH]
        return RunRecord(run, {"seed": self.get_run_seed(run), "failure": failure}, failure_details=details)

    def _create_result_record(self, run: int, result: Result) -> RunRecord:
        """Return the record of run number `run`, which completed with `result`."""
        row: dict[str, Any] = {
            "seed": self.get_run_seed(run),
            "success": int(self.setup.settings.is_success(result.train.error)),
            # The size of an SGX program can exceed Python's limit of 4,300 digits for converting an int to text.
            "best_size": None if result.size is None else decimal.Decimal(result.size),
            "cpu_seconds": f"{result.cpu_seconds:.6f}",
            "program": result.best.text() if result.best else "",
            "success_generation": result.success_generation,
            "evaluations": result.evaluations,
            "unshrunk_size": result.unshrunk_size,
            "initial_trees": result.initial_trees,
        }
        row |= _get_score_columns("train", result.train)
        if result.test:
            row |= _get_score_columns("test", result.test)

        column_names, history = result.history
        if not column_names:
            return RunRecord(run, row)
        row["last_generation"] = len(history) - 1
        row["mean_size"] = float(history[:, column_names.index("mean_size")].mean())
        return RunRecord(run, row, pack_history(column_names, history))

    def _get_search(self) -> Search:
        """Return a search for the setup, and reuse this thread's previous one if it is equivalent.

        The cache is not an attribute, since every batch unpickles a new copy of the group.
        """
        cache_key = (self.setup, self.memory_mb, None if self.subgoal is None else self.subgoal.tobytes())
        if getattr(_search_cache, "key", None) != cache_key:
            _search_cache.search = create_search(self.setup, self.memory_mb, self.subgoal)
            _search_cache.key = cache_key
        return _search_cache.search


def _get_score_columns(prefix: str, score: Score) -> dict[str, float]:
    """Return the fields of `score` that are not NaN, by their column names, which start with `prefix`."""
    return {f"{prefix}_{name}": value for name, value in score._asdict().items() if not math.isnan(value)}
