"""The choice between the truth-table solver and symbolic regression, and the setup FIT that makes it for a problem."""

import dataclasses
import enum
from collections.abc import Sequence

from semdeap.config.settings import Settings
from semdeap.config.setup import load_plugin_primitive
from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.jit.clock import get_cpu_time
from semdeap.objectives.losses import Loss
from semdeap.plugins import Plugin
from semdeap.primitives.arithmetic import STEP
from semdeap.primitives.primitive import Primitive
from semdeap.problems.problem import Problem
from semdeap.programs.program import Program
from semdeap.search.boolean.search import PrimitiveSpec, TruthTableSearch, is_truth_table
from semdeap.search.interface import Budget, Result
from semdeap.search.scoring import build_result
lazy from semdeap.objectives.noise import LabelNoise  # a truth table needs none of these, which are slow to import
lazy from semdeap.search.regression.dataset import TrainingData
lazy from semdeap.search.regression.multi_output import MultiOutputSearch
lazy from semdeap.search.regression.search import FormulaSearch


class TruthTablePolicy(enum.Enum):
    """When data gets an exact Boolean formula in place of symbolic regression.

    Attributes:
        NEVER: In no case.
        IF_COMPRESSIBLE: If it is a truth table, unless it is a sparse one whose formula is no shorter than a list of
            its labels. Such data is a sample of noisy labels.
        IF_POSSIBLE: If it is a truth table.
        ALWAYS: In every case. Other data is an error.
    """

    NEVER = enum.auto()
    IF_COMPRESSIBLE = enum.auto()
    IF_POSSIBLE = enum.auto()
    ALWAYS = enum.auto()


def solve_truth_table(
    X: Array, y: Array, policy: TruthTablePolicy, gates: PrimitiveSpec, budget: Budget, seed: int
) -> list[Program] | None:
    """Return an exact program of `gates` for each column of `y`, or None if `policy` selects symbolic regression.

    Raises:
        InputError: If `policy` is `ALWAYS` and the rows are not a truth table.
    """
    if policy is TruthTablePolicy.NEVER:
        return None
    if policy is TruthTablePolicy.IF_COMPRESSIBLE:
        return TruthTableSearch(gates).find_programs_for_labels(X, y, budget, seed)
    if is_truth_table(X, y):
        return TruthTableSearch(gates).find_programs(X, y, budget, seed)
    if policy is TruthTablePolicy.ALWAYS:
        raise InputError("Boolean primitives need a truth table: only 0 and 1, and no rows that contradict each other")
    return None


def _load_primitives(primitives: Sequence[str | Primitive | Plugin]) -> list[str | Primitive]:
    """Return `primitives` with each plugin loaded."""
    return [load_plugin_primitive(entry) if isinstance(entry, Plugin) else entry for entry in primitives]


class SolverSearch:
    """The setup FIT, as a `Search`: the solver that suits the problem, with the primitives and size of `settings`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def _run_regression(self, problem: Problem, budget: Budget, seed: int, loss: Loss, start_time: float) -> Result:
        """Solve `problem` by symbolic regression. `loss` determines whether it has labels, and scores the result."""
        # Gates cannot give log-odds, so a Boolean problem gets the solver's default primitives.
        primitives = [] if problem.boolean else _load_primitives(self._settings.real_primitives)
        has_labels = loss.is_classification or problem.boolean
        max_size = self._settings.max_size // problem.outputs or None
        search = FormulaSearch(problem.inputs, primitives or None, LabelNoise.name if has_labels else "auto", max_size)

        y = problem.values.searchsorted(problem.y).astype(float) if has_labels else problem.y
        class_count = max(2, len(problem.values)) if has_labels and problem.outputs == 1 else 0
        training_data = TrainingData(problem.X, y, problem.weights)
        target_results = MultiOutputSearch(search, class_count).fit_outputs(training_data, budget, seed)
        programs = [target_result.program for target_result in target_results]
        if problem.boolean:  # an output is 1 where its log-odds are positive
            programs = [Program.of([*program.steps, (STEP.name, program.outputs)]) for program in programs]
        result = build_result(programs, problem, loss, start_time, search.function_set.functions)
        evaluation_count = sum(target_result.evaluation_count for target_result in target_results)
        return dataclasses.replace(result, evaluations=evaluation_count)

    def run(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Solve `problem` within `budget`. A Boolean problem that is not a truth table is fitted as noisy labels."""
        loss = self._settings.get_loss()
        start_time = get_cpu_time()
        if problem.boolean:
            gates = _load_primitives(self._settings.boolean_primitives) or problem.functions
            programs = solve_truth_table(problem.X, problem.y, TruthTablePolicy.IF_COMPRESSIBLE, gates, budget, seed)
            if programs:
                return build_result(programs, problem, loss, start_time)
        return self._run_regression(problem, budget, seed, loss, start_time)
