"""Least-squares optimization of a formula's constants by the Levenberg-Marquardt method.

Data comes in arbitrary units, so a step changes a coefficient by a fraction of its value. It changes an exponent by
an absolute amount.
"""

import math
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Floats, Floats2, Longs
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.levenberg_marquardt import INITIAL_DAMPING, create_minimizer, solve_damped_system
from semdeap.numerics.linalg import compute_dot_product
from semdeap.objectives.residuals import LOGISTIC_LOSS, SQUARED_LOSS
from semdeap.search.regression.config.optimizer import OptimizerConfig
from semdeap.search.regression.expression.complexity import COEFFICIENT_PRIOR_STD, EXPONENT_PRIOR_STD
from semdeap.search.regression.expression.nodes import TERM, Formula, find_parent, get_subtree_end, holds_exponent
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.tape import MAX_PARAMETERS, Tape, compute_loss, get_node_values

_MIN_DAMPING = 1e-15  # near machine precision, so that exact fits converge quadratically
_PIVOT_DAMPING = 1e-14  # keeps the pivots of redundant parameters above rounding error
_MIN_DEGREES_OF_FREEDOM = 0.5  # for a formula with as many parameters as samples
_MAX_DESCRIPTION_LENGTH = 1e300  # replaces a result that is not finite


class ConstantOptimizer(Struct):
    """A tape, and the buffers for optimizing and pruning the parameters of the formula on it.

    Attributes:
        tape: The data, and the formula's values and derivatives.
        config: Stopping criteria.
        loss_floor: The loss of an exact fit, which is rounding error.
        normal_equations: Upper triangle of JᵀJ, with Jᵀr in column `tape.parameter_count`.
        factorization: Scratch buffer of `solve_damped_system`, which leaves the pivots on its diagonal.
        start_values: The parameters at the last linearization.
        step: The change of each parameter from `start_values`.
        root_terms: Scratch buffer of `fit_outer_coefficients`, for the nodes that it fits.
        covariance: Scratch buffer of pruning, for the inverse of JᵀJ.
        pruned_values: Scratch buffer of pruning, for the value at which each parameter is fixed, or NaN.
        optimization_count: Number of formulas optimized so far.
    """

    tape: Tape
    config: OptimizerConfig
    loss_floor: float
    normal_equations: Floats2
    factorization: Floats2
    start_values: Floats
    step: Floats
    root_terms: Longs
    covariance: Floats2
    pruned_values: Floats
    optimization_count: int

    @classmethod
    def create(cls, tape: Tape, loss_floor: float, config: OptimizerConfig | None = None) -> ConstantOptimizer:
        """Return an optimizer for `tape`, with buffers for `MAX_PARAMETERS` parameters."""
        return cls(
            tape=tape,
            config=(config or OptimizerConfig()).to_struct(),
            loss_floor=loss_floor,
            normal_equations=np.empty((MAX_PARAMETERS, MAX_PARAMETERS + 1)),
            factorization=np.empty((MAX_PARAMETERS, MAX_PARAMETERS + 1)),
            start_values=np.empty(MAX_PARAMETERS),
            step=np.empty(MAX_PARAMETERS),
            root_terms=np.empty(MAX_PARAMETERS, np.int64),
            covariance=np.empty((MAX_PARAMETERS, MAX_PARAMETERS + 1)),
            pruned_values=np.empty(MAX_PARAMETERS),
        )


@kernel
def has_log_scale(tape: Tape, formula: Formula, node: int) -> bool:
    """Return whether the coefficient or named constant at `node` is optimized through its logarithm.

    It is if its term has an exponential or a trainable exponent, since the term's logarithm is then linear in both.
    """
    term = node if formula[node].node_type == TERM else find_parent(formula, node)
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        has_trainable_exponent = formula[factor].is_trainable != 0 and holds_exponent(formula, factor)
        if has_trainable_exponent or formula[factor].symbol == tape.grammar.exp:
            return True
        factor = get_subtree_end(formula, factor)
    return False


@kernel
def _multiply_jacobian(optimizer: ConstantOptimizer, parameter_count: int) -> None:
    """Fill `optimizer.normal_equations` from the first `parameter_count` rows of the tape's Jacobian."""
    jacobian = optimizer.tape.jacobian
    for i in range(parameter_count):
        for j in range(i, parameter_count):
            optimizer.normal_equations[i, j] = compute_dot_product(jacobian[i], jacobian[j])
        optimizer.normal_equations[i, parameter_count] = compute_dot_product(jacobian[i], optimizer.tape.residuals)


@kernel
def build_normal_equations(optimizer: ConstantOptimizer, formula: Formula) -> None:
    """Linearize `formula` at its current parameters, after `compute_loss` and `index_parameters`."""
    tape = optimizer.tape
    compute_jacobian(tape, formula, all_nodes=False)
    for parameter in range(tape.parameter_count):
        optimizer.start_values[parameter] = formula[tape.parameter_nodes[parameter]].value
    _multiply_jacobian(optimizer, tape.parameter_count)


@kernel
def apply_step(optimizer: ConstantOptimizer, formula: Formula, step_size: float) -> None:
    """Set the parameters of `formula` to their start values, changed by `step_size` times `optimizer.step`.

    A parameter that would become 0 or not finite keeps its start value.
    """
    tape = optimizer.tape
    for node in range(formula[0].subtree_size):
        if not formula[node].is_trainable:
            continue
        start_value = optimizer.start_values[tape.parameter_indices[node]]
        change = step_size * optimizer.step[tape.parameter_indices[node]]
        if holds_exponent(formula, node):
            value = start_value + change
        elif has_log_scale(tape, formula, node):
            value = start_value * math.exp(change)
        else:
            value = start_value * (1 + change)
        formula[node].value = value if 0 < abs(value) < math.inf else start_value


@kernel
def fit_outer_coefficients(optimizer: ConstantOptimizer, formula: Formula) -> None:
    """Fit the trainable coefficients of the root sum by linear least squares, if the loss is squared error.

    This gives a mutated formula the right scale before its nonlinear parameters are changed.
    """
    tape = optimizer.tape
    if tape.residual_loss.loss_type != SQUARED_LOSS or not compute_loss(tape, formula) < math.inf:
        return
    count = 0
    term = 1
    while term < formula[0].subtree_size and count < MAX_PARAMETERS:
        if formula[term].is_trainable:
            jacobian_row = tape.jacobian[count]
            term_values = get_node_values(tape, term)
            for i in range(len(jacobian_row)):
                jacobian_row[i] = tape.output_adjoint[i] * term_values[i]
            optimizer.root_terms[count] = term
            count += 1
        term = get_subtree_end(formula, term)
    _multiply_jacobian(optimizer, count)
    solve_damped_system(optimizer.normal_equations, count, INITIAL_DAMPING, optimizer.factorization, optimizer.step)
    for i in range(count):
        record = formula[optimizer.root_terms[i]]
        value = record.value * (1 + optimizer.step[i])
        if 0 < abs(value) < math.inf:
            record.value = value


class _FormulaProblem(NamedTuple):
    """The arguments of `optimize_constants` that the minimizer passes to its callbacks."""

    optimizer: ConstantOptimizer
    formula: Formula
    loss_threshold: float


@inline
def _linearize_formula(problem: _FormulaProblem) -> Floats2:
    build_normal_equations(problem.optimizer, problem.formula)
    return problem.optimizer.normal_equations


@inline
def _compute_variance_tolerance(optimizer: ConstantOptimizer, loss: float) -> float:
    """Return the decrease of `loss` that is statistically insignificant."""
    return optimizer.config.variance_tolerance * loss / optimizer.tape.sample_count


@inline
def _propose_step(problem: _FormulaProblem, equations: Floats2, damping: float, loss: float) -> bool:
    """Solve `equations` for a step, and return whether its predicted decrease of `loss` justifies evaluating it."""
    optimizer = problem.optimizer
    count = optimizer.tape.parameter_count
    predicted_decrease = solve_damped_system(equations, count, damping, optimizer.factorization, optimizer.step)
    if loss > problem.loss_threshold:
        return predicted_decrease > optimizer.config.relative_tolerance * loss
    return predicted_decrease > optimizer.config.predicted_decrease_ratio * _compute_variance_tolerance(optimizer, loss)


@inline
def _evaluate_step(problem: _FormulaProblem) -> float:
    apply_step(problem.optimizer, problem.formula, 1.0)
    return compute_loss(problem.optimizer.tape, problem.formula)


@inline
def _revert_step(problem: _FormulaProblem, previous_loss: float, loss: float) -> float:
    """Restore the start values and their evaluation on the tape, unless the loss is unchanged. Return the loss."""
    if loss == previous_loss:
        return loss
    apply_step(problem.optimizer, problem.formula, 0.0)
    return compute_loss(problem.optimizer.tape, problem.formula)


@inline
def _has_converged(problem: _FormulaProblem, previous_loss: float, loss: float) -> bool:
    optimizer = problem.optimizer
    if loss > problem.loss_threshold:
        tolerance = optimizer.config.relative_tolerance * previous_loss
    else:
        tolerance = _compute_variance_tolerance(optimizer, previous_loss)
    return previous_loss - loss <= tolerance or loss < optimizer.config.exact_fit_ratio * optimizer.loss_floor


_minimize_loss = create_minimizer(
    _FormulaProblem,
    linearize=_linearize_formula,
    propose_step=_propose_step,
    evaluate_step=_evaluate_step,
    revert_step=_revert_step,
    has_converged=_has_converged,
    min_damping=_MIN_DAMPING,
)


@kernel
def optimize_constants(
    optimizer: ConstantOptimizer, formula: Formula, max_iterations: int, loss_threshold: float
) -> float:
    """Optimize the parameters of `formula` in place, and leave it evaluated on the tape.

    While the loss exceeds `loss_threshold`, slow progress ends the optimization early. Return the loss, which is at
    least `optimizer.loss_floor`, or infinity if there are too many parameters.
    """
    tape = optimizer.tape
    optimizer.optimization_count += 1
    if not index_parameters(tape, formula):
        return math.inf
    loss = compute_loss(tape, formula)
    if tape.parameter_count > 0:
        loss = _minimize_loss(_FormulaProblem(optimizer, formula, loss_threshold), loss, max_iterations)
    return max(loss, optimizer.loss_floor)


@kernel
def estimate_description_length(optimizer: ConstantOptimizer, formula: Formula, loss: float) -> float:
    """Estimate the cost in nats of the residuals and parameters of the evaluated `formula`, whose loss is `loss`.

    The parameters' cost is the Laplace approximation, with the pivots of JᵀJ as their conditional precisions.
    """
    tape = optimizer.tape
    if tape.residual_loss.loss_type == LOGISTIC_LOSS:
        variance = 1.0
        description_length = loss / 2
    else:
        degrees_of_freedom = max(tape.sample_count - tape.parameter_count, _MIN_DEGREES_OF_FREEDOM)
        variance = max(loss / degrees_of_freedom, optimizer.loss_floor / tape.sample_count)
        description_length = tape.sample_count / 2 * math.log(variance) + degrees_of_freedom / 2
    build_normal_equations(optimizer, formula)
    count = tape.parameter_count
    solve_damped_system(optimizer.normal_equations, count, _PIVOT_DAMPING, optimizer.factorization, optimizer.step)
    for parameter in range(count):
        is_exponent = holds_exponent(formula, tape.parameter_nodes[parameter])
        prior_std = EXPONENT_PRIOR_STD if is_exponent else COEFFICIENT_PRIOR_STD
        pivot = abs(optimizer.factorization[parameter, parameter])
        description_length += math.log(1 + prior_std * prior_std * pivot / variance) / 2
    return description_length if description_length < math.inf else _MAX_DESCRIPTION_LENGTH
