"""Genetic programming as an implementation of the `Search` interface."""

import contextlib

from deap import gp

from semdeap.config.setup import Setup
from semdeap.engine.engine import DEFAULT_MEMORY_MB
from semdeap.jit.arrays import Array
from semdeap.numerics.rng import seed_global_generators
from semdeap.plugins import Plugin
from semdeap.problems.problem import Problem
from semdeap.search.gp.evaluator import Evaluator
from semdeap.search.gp.evolution import Evolution
from semdeap.search.interface import Budget, Result


class GeneticProgramming:
    """A `Search` that evolves programs with the operators and settings of one setup.

    Consecutive runs on the same problem reuse its engines, which avoids the page faults of newly allocated memory.

    Args:
        setup: The operator mix and the settings.
        memory_mb: The limit on cached outputs, in megabytes.
        subgoal: The semantics that selection rewards in a setup with the prefix `B`.
        thread_count: The number of threads for a large data set.
    """

    def __init__(
        self, setup: Setup, memory_mb: float = DEFAULT_MEMORY_MB, subgoal: Array | None = None, thread_count: int = 1
    ) -> None:
        self._setup = setup
        self._memory_mb = memory_mb
        self._subgoal = subgoal
        self._thread_count = thread_count
        self._evaluator: Evaluator | None = None

    @property
    def pset(self) -> gp.PrimitiveSetTyped:
        """The primitive set of the latest run."""
        assert self._evaluator is not None
        return self._evaluator.engine.symbol_table.pset

    def get_evaluator(self, problem: Problem) -> Evaluator:
        """Return the evaluator for `problem`, which is the cached one if that can be reused."""
        if not self._can_reuse_evaluator(problem):
            self._evaluator = None  # frees the old engines before the new ones are allocated
            self._evaluator = Evaluator(problem, self._setup.settings, self._memory_mb, self._thread_count)
        assert self._evaluator is not None
        return self._evaluator

    def _can_reuse_evaluator(self, problem: Problem) -> bool:
        """Return whether the cached evaluator is for `problem` and holds no state from an earlier run."""
        if self._evaluator is None:
            return False
        cached_problem = self._evaluator.problem
        if cached_problem.digest != problem.digest or cached_problem.published_set != problem.published_set:
            return False
        fitness = self._setup.settings.fitness
        return not (isinstance(fitness, Plugin) and fitness.has_state)

    def run(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Perform one run on `problem`. `budget.seconds` and `Result.cpu_seconds` are CPU time of this thread."""
        evaluator = self.get_evaluator(problem)
        evaluator.working_engine.clear_programs()
        evaluator.working_engine.workspace.random.state = seed
        plugins = self._setup.list_plugins()
        # Only plugins use the global generators of `random` and NumPy.
        with seed_global_generators(seed) if plugins else contextlib.nullcontext():
            for plugin in plugins:
                plugin.reset_module_state()
            return Evolution(self._setup, evaluator, budget, seed, self._subgoal).run()
