"""Linear scaling (Keijzer, 2003): the weighted least-squares fit of `scale * outputs + offset` to a target.

`solve_linear_scaling` computes the fit from `Moments`. The objective accumulates them in two passes, for accuracy. A
scan of the library, which fits many subtrees to one target, accumulates them in one.
"""

import math
from typing import NamedTuple

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import inline, kernel
from semdeap.objectives.objective import Objective, is_classification
from semdeap.semantic_vector import MAX_CASE_ERROR, copy_row

_MIN_TWO_PASS_VARIANCE = 1e-24  # relative to the mean square of the outputs; less is rounding error
_MIN_SHIFTED_VARIANCE = 1e-13**2  # relative to the squared shift; less is rounding error


class Moments(NamedTuple):
    """The weighted moments of some outputs.

    Attributes:
        mean: Their mean.
        variance: Their variance, or 0 if they are constant to within rounding.
        covariance: Their covariance with the target. It may have a positive factor in common with `variance`.
    """

    mean: float
    variance: float
    covariance: float


@inline
def solve_linear_scaling(moments: Moments, target_mean: float) -> tuple[float, float]:
    """Return the least-squares scale and offset. The scale of constant outputs is 0."""
    scale = moments.covariance / moments.variance if moments.variance > 0 else 0.0
    return scale, target_mean - scale * moments.mean


@inline
def compute_explained_variance(moments: Moments) -> float:
    """Return the variance of the target that the fit explains."""
    return moments.covariance * moments.covariance / moments.variance if moments.variance > 0 else 0.0


@inline
def mask_zero_weight(value: float, weight: float) -> float:
    """Return `value`, or 0 if `weight` is 0. Multiplying by the weight would not remove a NaN or an infinity."""
    return value if weight != 0 else 0.0


@inline
def compute_shifted_moments(outputs: Floats, centered_target: Floats, weights: Floats, reference_case: int) -> Moments:
    """Return the moments of `outputs` in one pass. Huge or non-finite outputs count as constant.

    Args:
        outputs: One value per case.
        centered_target: The target minus its weighted mean.
        weights: The case weights, which sum to 1.
        reference_case: A case of positive weight. Its output is subtracted from all, to avoid cancellation.
    """
    shift = outputs[reference_case]
    mean = 0.0
    mean_square = 0.0
    covariance = 0.0
    for case in range(len(weights)):
        value = mask_zero_weight(outputs[case] - shift, weights[case])
        weighted_value = weights[case] * value
        mean += weighted_value
        mean_square += weighted_value * value
        covariance += weighted_value * centered_target[case]
    variance = mean_square - mean * mean
    is_usable = _MIN_SHIFTED_VARIANCE * shift**2 < variance < MAX_CASE_ERROR
    return Moments(mean + shift, variance if is_usable else 0.0, covariance)


@kernel
def fit_linear_scaling(objective: Objective, outputs: Floats, output_index: int) -> tuple[float, float]:
    """Return the scale and offset that fit `outputs` to the target `output_index`, or to ±1 for classification.

    The result is (1, 0) if `objective` is not scale invariant, or if `outputs` is not finite and must keep its error.
    """
    if not objective.is_scale_invariant:
        return 1.0, 0.0
    case_count = objective.domain.cases
    target = objective.targets[output_index]
    weights = objective.case_weights

    mean = 0.0
    target_mean = 0.0
    for case in range(case_count):
        mean += weights[case] * mask_zero_weight(outputs[case], weights[case]) / case_count
        target_mean += weights[case] * target[case] / case_count

    variance = 0.0
    covariance = 0.0
    square_sum = 0.0
    for case in range(case_count):
        value = mask_zero_weight(outputs[case], weights[case])
        centered_value = value - mean
        variance += weights[case] * centered_value * centered_value
        covariance += weights[case] * centered_value * (target[case] - target_mean)
        square_sum += weights[case] * value * value
    if not square_sum < math.inf:
        return 1.0, 0.0

    is_usable = variance > _MIN_TWO_PASS_VARIANCE * square_sum
    scale, offset = solve_linear_scaling(Moments(mean, variance if is_usable else 0.0, covariance), target_mean)
    if is_classification(objective):
        return 2 * scale, 2 * offset - 1  # from targets of 0 and 1 to -1 and 1
    return scale, offset


@kernel
def compute_predictions(objective: Objective, outputs: Floats, output_index: int) -> Floats:
    """Return `outputs`, scaled if `objective.uses_scaling`, as the row `output_index` of `objective.predictions`."""
    predictions = objective.predictions[output_index]
    copy_row(outputs, predictions)
    if objective.uses_scaling:
        scale, offset = fit_linear_scaling(objective, outputs, output_index)
        for case in range(len(predictions)):
            predictions[case] = scale * outputs[case] + offset
    return predictions
