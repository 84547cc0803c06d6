"""The metrics that are reported for a finished program or a fitted model."""

import math
from typing import NamedTuple

from semdeap.jit.arrays import Array, Floats, allocate_aligned
from semdeap.jit.kernel import kernel
from semdeap.objectives.objective import Objective, ObjectiveConfig, compute_fit_tolerances, is_classification
from semdeap.objectives.program_error import (
    compute_multiclass_loss,
    compute_total_error,
    is_label_correct,
    sum_case_losses,
)
from semdeap.primitives.call_frame import CallFrame
from semdeap.primitives.callbacks import CallbackRegistry
from semdeap.semantic_vector import Domain, compute_euclidean_distance, compute_manhattan_distance, count_included_cases

HIT_TOLERANCE = 0.001  # the largest absolute error that counts as a hit


class Score(NamedTuple):
    """The metrics of a program on a set of cases. The field names are part of the column names of runs.csv.

    `rmse` and `r2` omit the cases of weight 0 and weight the others equally. Both are NaN if the outputs are log-odds.

    Attributes:
        error: The error under the objective's loss.
        hits: The number of correct predictions among all cases, whatever their weights.
        rmse: The root mean squared error over all outputs.
        r2: The mean of the outputs' coefficients of determination.
    """

    error: float
    hits: int
    rmse: float
    r2: float


def score_predictions(predictions: Array, y: Array, config: ObjectiveConfig, *, boolean: bool) -> Score:
    """Return the score of a fitted model's `predictions` of `y`, without an engine.

    Args:
        predictions: Of shape (case count,) or (case count, output count).
        y: The target.
        config: The loss and the weights. Scaling is not applied, but residuals within its rounding error count as 0.
        boolean: Whether the predictions and the target are truth values.
    """
    domain = Domain.create(len(y), is_boolean=boolean)
    callbacks = CallbackRegistry(CallFrame(rows=allocate_aligned((1, domain.row_width))), domain)
    objective = Objective.create(domain, y, config._replace(scaling=False), callbacks)
    if not boolean:
        domain.include_cases(objective.case_weights > 0)
        objective.tolerances[:] = compute_fit_tolerances(objective.targets[:, domain.included_cases])
    objective.predictions[:] = [domain.pack_outputs(column) for column in predictions.reshape(len(y), -1).T]
    score = Score(*compute_score(objective))
    if callbacks.exceptions:
        raise callbacks.exceptions[0]
    return score


@kernel
def _count_hits(objective: Objective, predictions: Floats, output_index: int) -> int:
    """Return how many `predictions` are correct: truth values and labels exactly, numbers within `HIT_TOLERANCE`."""
    domain = objective.domain
    target = objective.targets[output_index]
    if domain.is_boolean:
        return domain.cases - int(compute_manhattan_distance(domain, predictions, target))
    hit_count = 0
    for case in range(domain.cases):
        if is_classification(objective):
            hit_count += is_label_correct(predictions[case], target[case])
        else:
            hit_count += abs(predictions[case] - target[case]) <= HIT_TOLERANCE
    return hit_count


@kernel
def compute_score(objective: Objective) -> tuple[float, int, float, float]:
    """Return the fields of the `Score` of `objective.predictions`."""
    if objective.is_multiclass:
        error, hit_count = compute_multiclass_loss(objective)
        return error, hit_count, math.nan, math.nan

    domain = objective.domain
    output_count = len(objective.targets)
    loss_sum = 0.0
    hit_count = 0
    mse_sum = 0.0
    r2_sum = 0.0
    for output_index in range(output_count):
        predictions = objective.predictions[output_index]
        target = objective.targets[output_index]
        loss_sum += sum_case_losses(objective, predictions, output_index) / objective.divisors[output_index]
        hit_count += _count_hits(objective, predictions, output_index)
        if domain.is_boolean:
            squared_error = compute_manhattan_distance(domain, predictions, target)
        else:
            squared_error = compute_euclidean_distance(domain, predictions, target) ** 2
        mse = squared_error / count_included_cases(domain)
        mse_sum += mse
        variance = objective.variances[output_index]
        if variance:
            r2_sum += 1 - mse / variance
        elif mse == 0:  # as in scikit-learn, a constant target scores 1 if it is predicted exactly, and otherwise 0
            r2_sum += 1.0

    error = compute_total_error(objective, loss_sum)
    if is_classification(objective) and not domain.is_boolean:  # log-odds are not on the target's scale
        return error, hit_count, math.nan, math.nan
    return error, hit_count, math.sqrt(mse_sum / output_count), r2_sum / output_count
