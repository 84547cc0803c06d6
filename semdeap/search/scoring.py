"""Scoring of fitted models, for searches that do not evaluate their programs in an engine."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.jit.clock import get_cpu_time
from semdeap.objectives.losses import Loss
from semdeap.objectives.objective import ObjectiveConfig
from semdeap.objectives.score import Score, score_predictions
from semdeap.primitives.primitive import Primitive
from semdeap.problems.problem import Problem
from semdeap.programs.numeric import evaluate, name_inputs
from semdeap.programs.program import Program
from semdeap.search.interface import Result


def score_predictor(predict: Callable[[Array], Array], problem: Problem, loss: Loss) -> tuple[Score, Score | None]:
    """Return the scores of `predict` under `loss` on the training set and, if `problem` has one, the test set."""

    def score_cases(X: Array, y: Array, weights: Array | None) -> Score:
        config = ObjectiveConfig(loss, scaling=False, weights=weights, labels=problem.values)
        return score_predictions(predict(X), y, config, boolean=problem.boolean)

    train_score = score_cases(problem.X, problem.y, problem.weights)
    test_score = score_cases(*problem.test, problem.test_weights) if problem.test else None
    return train_score, test_score


def build_result(
    programs: Sequence[Program], problem: Problem, loss: Loss, start_time: float, primitives: Sequence[Primitive] = ()
) -> Result:
    """Join and score `programs`, and return them as a `Result` that uses the input names of `problem`.

    Args:
        programs: One program per output, with the inputs `x0`, `x1`, ….
        problem: The problem that was solved.
        loss: The loss by which the programs are scored.
        start_time: The value of `get_cpu_time()` at the start of the search.
        primitives: The primitives that `programs` call, other than built-in ones.
    """
    program = Program.joined(programs)
    train_score, test_score = score_predictor(
        lambda X: evaluate(program, name_inputs(np.asarray(X)), primitives), problem, loss
    )
    input_names = {f"x{index}": name for index, name in enumerate(problem.inputs)}
    renamed_steps = tuple(step._replace(name=input_names.get(step.name, step.name)) for step in program.steps)
    renamed_program = dataclasses.replace(program, steps=renamed_steps)
    return Result(renamed_program, program.size, train_score, test_score, cpu_seconds=get_cpu_time() - start_time)
