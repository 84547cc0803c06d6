"""Kernels that compute a program's error under an `Objective`.

Call `compute_output_loss` for each output of the program, and pass the sum to `compute_total_error`.
"""

import math

from semdeap.jit.arrays import Floats
from semdeap.jit.intrinsics import call_function_pointer, view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.objectives.cross_entropy import compute_case_softmax_cross_entropy, compute_label_cross_entropy
from semdeap.objectives.linear_scaling import compute_predictions
from semdeap.objectives.losses import CaseLoss
from semdeap.objectives.objective import Objective, is_classification
from semdeap.semantic_vector import (
    MAX_CASE_ERROR,
    compute_case_error,
    compute_euclidean_distance,
    compute_manhattan_distance,
    get_case_bit,
)

MAX_USER_LOSS = 1e100  # replaces a user-defined loss that is larger or NaN


@inline
def _compute_absolute_error(prediction: float, target: float, tolerance: float) -> float:
    """Return the case error between `prediction` and `target`, or 0 if it is at most `tolerance`."""
    error = compute_case_error(prediction, target)
    return error if error > tolerance else 0.0


@inline
def is_label_correct(log_odds: float, target: float) -> bool:
    """Return whether the sign of `log_odds` predicts the binary `target`. NaN predicts neither label."""
    return log_odds > 0 if target else log_odds <= 0


@inline
def compute_case_loss(objective: Objective, prediction: float, target: float, tolerance: float) -> float:
    """Return the unweighted loss of a real `prediction`. A regression error up to `tolerance` counts as 0."""
    if not is_classification(objective):
        error = _compute_absolute_error(prediction, target, tolerance)
        return error * error if objective.case_loss == CaseLoss.SQUARED else error
    if objective.case_loss == CaseLoss.ZERO_ONE:
        return 0.0 if is_label_correct(prediction, target) else 1.0
    loss = compute_label_cross_entropy(prediction, target != 0)
    return loss if abs(prediction) < MAX_CASE_ERROR else MAX_CASE_ERROR


@kernel
def sum_case_losses(objective: Objective, predictions: Floats, output_index: int) -> float:
    """Return the weighted sum of the case losses of `predictions` against the target `output_index`."""
    target = objective.targets[output_index]
    if objective.domain.is_boolean:
        return compute_manhattan_distance(objective.domain, predictions, target)
    tolerance = objective.tolerances[output_index]
    total = 0.0
    for case in range(objective.domain.cases):
        total += objective.case_weights[case] * compute_case_loss(objective, predictions[case], target[case], tolerance)
    return total


@inline
def needs_predictions(objective: Objective) -> bool:
    """Return whether `compute_output_loss` writes to `objective.predictions`."""
    return objective.uses_scaling or objective.user_loss_address != 0 or objective.is_multiclass


@inline
def compute_output_loss(objective: Objective, outputs: Floats, output_index: int) -> float:
    """Return the term that `outputs`, as the program's output `output_index`, contributes to its error."""
    if needs_predictions(objective):
        loss = sum_case_losses(objective, compute_predictions(objective, outputs, output_index), output_index)
    elif objective.case_loss == CaseLoss.ABSOLUTE and not objective.is_weighted:  # the default, inlined for speed
        loss = compute_manhattan_distance(objective.domain, outputs, objective.targets[output_index])
    else:
        loss = sum_case_losses(objective, outputs, output_index)
    return loss / objective.divisors[output_index]


@kernel
def compute_multiclass_loss(objective: Objective) -> tuple[float, int]:
    """Return the error rate or softmax cross-entropy of `objective.predictions`, and the number of correct cases."""
    scores = objective.predictions
    total = 0.0
    hit_count = 0
    for case in range(objective.domain.cases):
        true_class = 0
        predicted_class = 0
        has_nan = False
        for class_index in range(len(scores)):
            true_class = class_index if objective.targets[class_index, case] else true_class
            is_greater = scores[class_index, case] > scores[predicted_class, case]
            predicted_class = class_index if is_greater else predicted_class
            has_nan |= math.isnan(scores[class_index, case])
        max_score = scores[predicted_class, case]
        is_correct = predicted_class == true_class and math.isfinite(max_score) and not has_nan
        if objective.case_loss == CaseLoss.LOGISTIC:
            loss = compute_case_softmax_cross_entropy(scores, case, true_class, max_score)
            loss = loss if loss < MAX_CASE_ERROR else MAX_CASE_ERROR
        else:
            loss = 1.0 - is_correct
        total += objective.case_weights[case] * loss
        hit_count += is_correct
    return total / objective.divisors[0], hit_count


@inline
def compute_total_error(objective: Objective, loss_sum: float) -> float:
    """Return a program's error from `loss_sum`, the sum of `compute_output_loss` over its outputs."""
    if objective.user_loss_address:
        call_function_pointer(objective.user_loss_address, objective)
        return objective.user_loss_value if objective.user_loss_value < MAX_USER_LOSS else MAX_USER_LOSS
    if objective.is_multiclass:
        return compute_multiclass_loss(objective)[0]
    return math.sqrt(loss_sum) if objective.takes_square_root else loss_sum


@kernel
def compute_case_errors(objective: Objective, outputs: Floats, output_index: int, errors: Floats) -> None:
    """Fill `errors`, for lexicase selection, with each case's weighted absolute error or classification loss."""
    target = objective.targets[output_index]
    tolerance = objective.tolerances[output_index]
    predictions = compute_predictions(objective, outputs, output_index) if objective.uses_scaling else outputs
    for case in range(objective.domain.cases):
        if objective.domain.is_boolean:
            errors[case] = get_case_bit(view_as_int64(outputs), case) ^ get_case_bit(view_as_int64(target), case)
        elif is_classification(objective):
            errors[case] = compute_case_loss(objective, predictions[case], target[case], tolerance)
        else:
            errors[case] = _compute_absolute_error(predictions[case], target[case], tolerance)
        if not objective.user_loss_address:  # weights probed from a user-defined loss only guide the operators
            errors[case] *= objective.case_weights[case]


@inline
def compute_loss_distance(objective: Objective, first: Floats, second: Floats) -> float:
    """Return the distance between two semantics: Euclidean under a squared loss, and otherwise Manhattan."""
    if objective.case_loss == CaseLoss.SQUARED and not objective.domain.is_boolean:
        return compute_euclidean_distance(objective.domain, first, second)
    return compute_manhattan_distance(objective.domain, first, second)
