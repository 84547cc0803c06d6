"""The effective target: the semantics from which backpropagation starts, under linear scaling or classification."""

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import inline, kernel
from semdeap.objectives.linear_scaling import fit_linear_scaling
from semdeap.objectives.objective import Objective, is_classification
from semdeap.semantic_vector import MAX_CASE_ERROR, compute_case_error, count_included_cases


@inline
def uses_raw_target(objective: Objective) -> bool:
    """Return whether the effective target is the target itself, whatever a program's current outputs."""
    return objective.domain.is_boolean or not (objective.is_scale_invariant or is_classification(objective))


@inline
def _compute_margin(objective: Objective, outputs: Floats, scale: float, offset: float) -> float:
    """Return the mean magnitude of the scaled `outputs`, or 1 if that is 0 or dominated by a non-finite output."""
    case_count = count_included_cases(objective.domain)
    margin = 0.0
    for case in objective.domain.included_cases:
        margin += compute_case_error(scale * outputs[case] + offset, 0.0) / case_count
    return margin if 0 < margin < MAX_CASE_ERROR / case_count else 1.0


@kernel
def compute_effective_target(objective: Objective, outputs: Floats) -> Floats:
    """Return the semantics that should replace `outputs` as the active output, in `objective.effective_target`.

    Under scaling, the scale and offset fitted to `outputs` are inverted. Under classification, a case that is correct
    by more than the margin keeps its output, and any other case gets the margin with the correct sign.
    """
    target = objective.targets[objective.active_output]
    result = objective.effective_target
    scale, offset = fit_linear_scaling(objective, outputs, objective.active_output)
    if scale == 0:
        scale = 1.0
        offset = 0.0
    if not is_classification(objective):
        for case in range(len(result)):
            result[case] = (target[case] - offset) / scale
        return result

    margin = _compute_margin(objective, outputs, scale, offset)
    for case in range(len(result)):
        sign = 2 * target[case] - 1
        log_odds = scale * outputs[case] + offset
        desired_log_odds = log_odds if margin < sign * log_odds < MAX_CASE_ERROR else sign * margin
        result[case] = (desired_log_odds - offset) / scale
    return result
