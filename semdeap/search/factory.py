"""Creating the search of a setup, and running it once on a problem."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from semdeap.config.settings import Settings
from semdeap.config.setup import Setup
from semdeap.jit.arrays import Array
from semdeap.primitives.arithmetic import DIV, SUB
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program, Step
from semdeap.search.estimator import EstimatorSearch
from semdeap.search.gp.run import GeneticProgramming
from semdeap.search.interface import Budget, Result, Search
lazy from semdeap.search.solver_choice import SolverSearch  # it needs SciPy, which is slow to import


def create_search(setup: Setup, memory_mb: float, subgoal: Array | None = None, thread_count: int = 1) -> Search:
    """Return the search of `setup`: an estimator, genetic programming, or the solver.

    `memory_mb`, `subgoal` and `thread_count` apply only to genetic programming; see `GeneticProgramming`.
    """
    if setup.estimator:
        return EstimatorSearch(setup.estimator, setup.size_attribute, setup.settings.get_loss())
    if setup.mix:
        return GeneticProgramming(setup, memory_mb, subgoal, thread_count)
    return SolverSearch(setup.settings)


def _embed_standardization(program: Program, input_names: Sequence[str], means: Array, stds: Array) -> Program:
    """Return `program` with each input `x` of `input_names` replaced by `(x - mean)/std`."""
    steps: list[Step] = []

    def append_step(name: str, arguments: Sequence[int] = ()) -> int:
        steps.append(Step(name, tuple(arguments)))
        return len(steps) - 1

    standardized_inputs = {}
    for name, mean, std in zip(input_names, means.tolist(), stds.tolist(), strict=True):
        centered = append_step(SUB.name, [append_step(name), append_step(repr(mean))])
        standardized_inputs[name] = append_step(DIV.name, [centered, append_step(repr(std))])

    def copy_step(name: str, arguments: list[int]) -> int:
        if not arguments and name in standardized_inputs:
            return standardized_inputs[name]
        return append_step(name, arguments)

    outputs = program.fold(copy_step)
    return Program.of(steps, outputs)


def _run_standardized(search: Search, problem: Problem, budget: Budget, seed: int) -> Result:
    """Run `search` on standardized inputs, and return a result whose program takes the original inputs."""
    X = problem.X
    included_X = X if problem.weights is None or problem.weights.all() else X[problem.weights > 0]
    means = included_X.mean(axis=0)
    stds = np.where(np.ptp(included_X, axis=0) > 0, included_X.std(axis=0), 1.0)
    test = problem.test
    if test:
        test_X, test_y = test
        test = (test_X - means) / stds, test_y
    result = search.run(dataclasses.replace(problem, X=(X - means) / stds, test=test), budget, seed)
    if result.best is None:
        return result
    return dataclasses.replace(result, best=_embed_standardization(result.best, problem.inputs, means, stds))


def run_search(search: Search, problem: Problem, settings: Settings, seed: int) -> Result:
    """Run `search` once on `problem`, within the budget of `settings`.

    If the problem is standardized, the program includes the standardization, which does not count in its size.
    """
    budget = Budget(settings.generations, settings.max_seconds or None, evaluations=settings.max_evaluations or None)
    if problem.standardize:
        return _run_standardized(search, problem, budget, seed)
    return search.run(problem, budget, seed)
