"""Pruning of parameters by Optimal Brain Surgeon (Hassibi and Stork, 1993).

Pruning fixes a coefficient at 0 or ±1, or an exponent at an integer or half-integer. A quadratic model of the loss
predicts the increase that this causes, and the change of the other parameters that best compensates for it.
"""

import math
from typing import NamedTuple

from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.linalg import invert_in_place
from semdeap.search.regression.expression.nodes import TERM, Formula, holds_exponent
from semdeap.search.regression.expression.simple_constants import round_exponent
from semdeap.search.regression.optimization.constants import (
    ConstantOptimizer,
    apply_step,
    build_normal_equations,
    has_log_scale,
)

NO_PARAMETER = -1

# Added to the diagonal of JᵀJ, which is singular if a parameter is redundant.
_RELATIVE_RIDGE = 1e-13
_ABSOLUTE_RIDGE = 1e-280


class _Candidate(NamedTuple):
    """A proposal to fix one parameter.

    Attributes:
        parameter: Index of the parameter.
        value: The simple value for it.
        change: The step that remains to reach `value`, in the unit of `ConstantOptimizer.step`.
        loss_increase: The predicted increase of the loss.
        saliency: `loss_increase` divided by the benefit of the simplification.
    """

    parameter: int
    value: float
    change: float
    loss_increase: float
    saliency: float


@kernel
def _compute_covariance(optimizer: ConstantOptimizer) -> None:
    """Set `optimizer.covariance` to the inverse of JᵀJ: the parameters' covariance for residuals of variance 1."""
    count = optimizer.tape.parameter_count
    covariance = optimizer.covariance
    for i in range(count):
        for j in range(i, count):
            covariance[i, j] = covariance[j, i] = optimizer.normal_equations[i, j]
        covariance[i, i] += _RELATIVE_RIDGE * covariance[i, i] + _ABSOLUTE_RIDGE
    invert_in_place(covariance, count)


@inline
def _propose_value(optimizer: ConstantOptimizer, formula: Formula, parameter: int, is_alternative: bool) -> _Candidate:
    """Propose the nearest integer for an exponent, and 0 for a coefficient.

    If `is_alternative`, propose the nearest half-integer or ±1 instead.
    """
    tape = optimizer.tape
    config = optimizer.config.pruning
    node = tape.parameter_nodes[parameter]
    start_value = optimizer.start_values[parameter]
    if holds_exponent(formula, node):
        value = round_exponent(start_value + optimizer.step[parameter], is_alternative and tape.grammar.allows_roots)
        total_change = value - start_value
    elif is_alternative:
        value = math.copysign(1.0, start_value)
        total_change = -math.log(abs(start_value)) if has_log_scale(tape, formula, node) else 1 / abs(start_value) - 1
    else:
        value = 0.0
        total_change = -1.0
    if value == 0:
        benefit = config.removal_benefit
    elif value % 1 == 0:
        benefit = config.integer_benefit
    else:
        benefit = config.half_integer_benefit
    change = total_change - optimizer.step[parameter]
    loss_increase = change * change / abs(optimizer.covariance[parameter, parameter])
    return _Candidate(parameter, value, change, loss_increase, loss_increase / benefit)


@inline
def _find_least_salient(optimizer: ConstantOptimizer, formula: Formula, excluded_parameter: int) -> _Candidate:
    """Return the best proposal for a parameter that is not yet fixed, or one with `NO_PARAMETER`."""
    tape = optimizer.tape
    best = _Candidate(NO_PARAMETER, 0.0, 0.0, 0.0, math.inf)
    for parameter in range(tape.parameter_count):
        if parameter == excluded_parameter or not math.isnan(optimizer.pruned_values[parameter]):
            continue
        if formula[tape.parameter_nodes[parameter]].is_fixed_by_form:
            continue
        for is_alternative in (False, True):
            candidate = _propose_value(optimizer, formula, parameter, is_alternative)
            if candidate.saliency < best.saliency:
                best = candidate
    return best


@inline
def _is_negligible(optimizer: ConstantOptimizer, formula: Formula, candidate: _Candidate, loss: float) -> bool:
    """Return whether `candidate` is safe to apply without optimizing the formula again first."""
    tape = optimizer.tape
    config = optimizer.config.pruning
    if candidate.loss_increase < config.negligible_loss_increase * loss / tape.sample_count:
        return True
    is_exponent = formula[tape.parameter_nodes[candidate.parameter]].node_type != TERM
    return is_exponent and abs(candidate.change) < config.negligible_exponent_change and candidate.loss_increase < loss


@inline
def _condition_on_candidate(optimizer: ConstantOptimizer, candidate: _Candidate) -> None:
    """Update the step and the covariance of the other parameters for the fixed value of `candidate`."""
    count = optimizer.tape.parameter_count
    covariance = optimizer.covariance
    fixed = candidate.parameter
    optimizer.pruned_values[fixed] = candidate.value
    variance = covariance[fixed, fixed]
    for i in range(count):
        optimizer.step[i] += covariance[i, fixed] / variance * candidate.change
        for j in range(count):
            if i != fixed and j != fixed:
                covariance[i, j] -= covariance[i, fixed] * covariance[fixed, j] / variance


@kernel
def prune_parameters(
    optimizer: ConstantOptimizer, formula: Formula, loss: float, max_loss: float, excluded_parameter: int
) -> tuple[float, int]:
    """Fix the least salient parameter of `formula`, and then any others whose effect is negligible.

    Args:
        optimizer: Its tape must hold the evaluation of `formula`.
        formula: Is changed in place.
        loss: The current loss.
        max_loss: Limit on the predicted loss.
        excluded_parameter: Index of a parameter that must stay trainable, or `NO_PARAMETER`.

    Returns:
        The predicted loss, and the index of the first parameter that was fixed, or `NO_PARAMETER`.
    """
    tape = optimizer.tape
    build_normal_equations(optimizer, formula)
    _compute_covariance(optimizer)
    for parameter in range(tape.parameter_count):
        optimizer.step[parameter] = 0.0
        optimizer.pruned_values[parameter] = math.nan
    first_parameter = NO_PARAMETER
    while True:
        candidate = _find_least_salient(optimizer, formula, excluded_parameter)
        if candidate.parameter == NO_PARAMETER or loss + candidate.loss_increase > max_loss:
            break
        if first_parameter == NO_PARAMETER:
            first_parameter = candidate.parameter
        elif not _is_negligible(optimizer, formula, candidate, loss):
            break
        loss += candidate.loss_increase
        _condition_on_candidate(optimizer, candidate)
    if first_parameter != NO_PARAMETER:
        apply_step(optimizer, formula, 1.0)
        for parameter in range(tape.parameter_count):
            if not math.isnan(optimizer.pruned_values[parameter]):
                record = formula[tape.parameter_nodes[parameter]]
                record.value = optimizer.pruned_values[parameter]
                record.is_trainable = False
    return loss, first_parameter
