"""Provides the subgoals of setups with the prefix B, from a user's file or from modularity analyses."""

import collections
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from semdeap.config.experiment import Experiment
from semdeap.config.seeds import derive_seed, get_run_problem
from semdeap.config.settings import Settings
from semdeap.errors import InputError
from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem
from semdeap.problems.splits import Folds
from semdeap.sweep.executors.dispatch import Executor, TaskResult, dispatch_tasks
from semdeap.sweep.results.subgoal_file import read_subgoals
lazy from semdeap.modularity.monotonicity import Modularity, analyze_modularity  # SciPy is slow to import

_MAX_MEMORY_MB = 256  # for the output cache of an analysis

type ResultCallback = Callable[[ModularityTask, Modularity], None]


def _select_analysis_settings(experiment: Experiment) -> Settings:
    """Return the settings of the first setup with a subgoal weight, or of the first setup if none has one.

    Raises:
        InputError: Unless all setups with a subgoal weight use the same, fixed fitness cases.
    """
    weighted_settings = [setup.settings for setup in experiment.setups if setup.settings.subgoal_weight]
    if not weighted_settings:
        return experiment.setups[0].settings
    case_sets = {(settings.case_count, settings.case_set) for settings in weighted_settings}
    if len(case_sets) > 1 or any(settings.resample_each_run for settings in weighted_settings):
        raise InputError("a subgoal requires fixed fitness cases, so setups with the prefix B cannot vary the cases")
    return weighted_settings[0]


@dataclass(frozen=True)
class ModularityTask:
    """A task that measures the modularity of one problem, and finds its best subgoal.

    Attributes:
        problem_name: The name of the problem.
        problem: The problem, with the cases of the setups that use its subgoal.
        settings: Supplies the primitives and the initialization.
        seed: The seed of the random programs and subgoals.
        program_count: The number of random programs.
        subgoal_count: The number of random subgoals.
        memory_mb: The size of the output cache, in megabytes.
    """

    problem_name: str
    problem: Problem
    settings: Settings
    seed: int
    program_count: int
    subgoal_count: int
    memory_mb: float

    @classmethod
    def from_experiment(cls, experiment: Experiment, name: str) -> ModularityTask:
        """Return the task for the problem `name` of `experiment`. Raise `InputError` if it cannot have a subgoal."""
        settings = _select_analysis_settings(experiment)
        user_problem = experiment.problems[name]
        if user_problem and (user_problem.standardize or isinstance(user_problem.source, Folds)):
            raise InputError(f"a subgoal requires fixed fitness cases, but {name} has folds or is standardized")
        seed = derive_seed(experiment.seed, name, "modularity")
        problem = get_run_problem(name, user_problem, settings, seed, run=0)
        if problem.outputs > 1:
            raise InputError(f"problem {name} has several outputs, and a subgoal requires a single output")
        return cls(
            name,
            problem,
            settings,
            seed,
            program_count=experiment.modularity_program_count,
            subgoal_count=experiment.modularity_subgoal_count,
            memory_mb=min(experiment.memory_mb, _MAX_MEMORY_MB),
        )

    def __call__(self) -> Modularity:
        """Run the analysis."""
        return analyze_modularity(
            self.problem, self.settings, self.seed, self.program_count, self.subgoal_count, self.memory_mb
        )


class _ModularityTaskQueue:
    """A `TaskSource` of analyses, which retries a failed one once."""

    def __init__(self, tasks: Iterable[ModularityTask], on_result: ResultCallback) -> None:
        self._pending_tasks = collections.deque(tasks)
        self._on_result = on_result
        self._retried_problems: set[str] = set()

    def get_next_task(self) -> ModularityTask | None:
        return self._pending_tasks.popleft() if self._pending_tasks else None

    def handle_results(self, results: list[tuple[ModularityTask, TaskResult]]) -> None:
        for task, result in results:
            if not result.failure:
                self._on_result(task, result.value)
            elif task.problem_name in self._retried_problems:
                raise ChildProcessError(f"the analysis of {task.problem_name} failed twice: {result.failure}")
            else:
                self._retried_problems.add(task.problem_name)
                self._pending_tasks.append(task)


def run_modularity_tasks(tasks: Iterable[ModularityTask], executor: Executor, on_result: ResultCallback) -> str:
    """Run `tasks` on `executor`, and call `on_result` for each. Return the summary from `dispatch_tasks`."""
    return dispatch_tasks(_ModularityTaskQueue(tasks, on_result), executor)


def load_user_subgoals(experiment: Experiment) -> dict[str, Array]:
    """Return the subgoal of every problem of `experiment` from its `subgoal.file`, or nothing if that key is not set.

    Raises:
        InputError: If the file lacks a problem's subgoal, or has one of the wrong length.
    """
    if not experiment.subgoal_file:
        return {}
    subgoals = read_subgoals(Path(experiment.subgoal_file))
    for name in experiment.problems:
        targets = ModularityTask.from_experiment(experiment, name).problem.y
        if name not in subgoals or subgoals[name].shape != targets.shape:
            raise InputError(f"{experiment.subgoal_file} has no subgoal of {len(targets)} values for problem {name}")
    return {name: subgoals[name] for name in experiment.problems}
