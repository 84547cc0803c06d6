"""The `Search` protocol, shared by genetic programming, the solvers and third-party estimators, and its records."""

import math
import numbers
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.jit.clock import get_wall_time
from semdeap.objectives.score import Score
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program


@dataclass
class Budget:
    """The termination criteria of a search, which stops at the first limit that it reaches. None is no limit.

    Attributes:
        generations: Maximum number of generations.
        seconds: Time limit, excluding compilation. Without it, the result does not depend on the clock.
        progress_callback: Called after each generation with the spent fraction of the budget and the size of the
            best program.
        interruption: An event that, once set, stops the search as if the budget were exhausted.
        evaluations: Maximum number of program evaluations. Only genetic programming uses it.
    """

    generations: int | None = None
    seconds: float | None = None
    progress_callback: Callable[[float, int], None] | None = None
    interruption: threading.Event = field(default_factory=threading.Event)
    evaluations: int | None = None

    def __post_init__(self) -> None:
        seconds = self.seconds
        if seconds is not None and not (isinstance(seconds, numbers.Real) and 0 < seconds < math.inf):
            raise InputError(f"the time limit in seconds must be a positive number, not {seconds!r}")
        generations = self.generations
        if generations is not None and not (isinstance(generations, numbers.Integral) and generations > 0):
            raise InputError(f"the number of generations must be a positive integer, not {generations!r}")

    def get_subbudget(self, index: int, count: int) -> Budget:
        """Return the budget of search `index` out of `count` consecutive searches.

        The time limit is divided equally among them, and each has the full generation limit.
        """

        def report_progress(spent_fraction: float, best_size: int) -> None:
            if self.progress_callback:
                self.progress_callback((index + spent_fraction) / count, best_size)

        seconds = None if self.seconds is None else self.seconds / count
        return Budget(self.generations, seconds, report_progress, self.interruption)


class BudgetTracker:
    """Tracks the generations and the wall-clock time that one search has spent.

    Args:
        budget: The limits of the search. Time is measured from the creation of the tracker.
        reports_progress: Whether `record_generation` calls `budget.progress_callback`.

    Attributes:
        generation: The number of completed generations.
    """

    def __init__(self, budget: Budget, *, reports_progress: bool = True) -> None:
        self.budget = budget
        self.generation = 0
        self._start_time = get_wall_time()
        self._reports_progress = reports_progress

    @property
    def spent_fraction(self) -> float:
        """The fraction of the budget that is spent: 0 at the start, and at least 1 when the search must stop."""
        budget = self.budget
        generation_fraction = self.generation / budget.generations if budget.generations else 0.0
        time_fraction = (get_wall_time() - self._start_time) / budget.seconds if budget.seconds else 0.0
        return max(generation_fraction, time_fraction, float(budget.interruption.is_set()))

    def record_generation(self, best_size: int) -> None:
        """Count a completed generation, whose best program has `best_size` nodes, and report the progress."""
        self.generation += 1
        if self.budget.progress_callback and self._reports_progress:
            self.budget.progress_callback(min(self.spent_fraction, 1.0), best_size)


class History(NamedTuple):
    """Per-generation statistics of a run.

    Attributes:
        columns: The names of the statistics.
        rows: Their values, with shape (generations, columns).
    """

    columns: tuple[str, ...] = ()
    rows: Array = np.empty((0, 0))


@dataclass(frozen=True)
class Result:
    """The outcome of one search.

    Attributes:
        best: The best-of-run program, or None for an estimator.
        size: Its node count, if known.
        train: Its score on the training set.
        test: Its score on the test set, if the problem has one.
        history: The statistics of each generation.
        success_generation: The first generation that contained a successful program, if any.
        initial_trees: The number of trees generated for the initial population, including rejected duplicates.
        cpu_seconds: The CPU time of the search, excluding compilation.
        evaluations: The number of program evaluations. One on a fraction of the cases counts as that fraction.
        unshrunk_size: The size of the first exact program, if `success.shrink` then minimized it.
    """

    best: Program | None
    size: int | None
    train: Score
    test: Score | None = None
    history: History = field(default_factory=History)
    success_generation: int | None = None
    initial_trees: int | None = None
    cpu_seconds: float = 0.0
    evaluations: int | None = None
    unshrunk_size: int | None = None


class Search(Protocol):
    """An algorithm that searches for a program. An instance may own an engine, and so is not thread-safe."""

    def run(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Search for a solution to `problem`. The result depends only on `seed`, unless `budget` has a time limit."""
