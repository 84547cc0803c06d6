"""Standard errors of a formula's constants."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.expression.complexity import (
    EXPONENT_PRIOR_STD,
    TRAINABLE_EXPONENT_COST,
    compute_exponent_cost,
)
from semdeap.search.regression.expression.nodes import FACTOR, SUM, TERM, find_parent, iter_children
from semdeap.search.regression.optimization.derivatives import compute_jacobian, index_parameters
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator
from semdeap.search.regression.optimization.tape import (
    Tape,
    compute_loss,
    get_adjoint,
    get_node_values,
    get_term_sensitivity,
)
from semdeap.search.regression.selection.estimation import RANK_TOLERANCE, normalize_columns, replace_zero_coefficients

_DEPENDENCE_TOLERANCE = 1e-9  # norm of a unit column outside the other columns, below which it adds no parameter
_NULL_SPACE_TOLERANCE = 1e-6  # a constant's component in the null space, above which it is not identifiable
_MAX_PHASE_PRIOR_STD = 1.0  # radians; a periodic function is not linear in a larger change of its phase


class Covariance:
    """The covariance of least-squares estimates, which may be singular.

    Args:
        jacobian: The derivatives of the weighted residuals, of shape (rows, constants).
        std: The standard deviation of a weighted residual.

    Attributes:
        rank: The rank of `jacobian`.
        null_space: A row for each direction in which the constants can change without changing any prediction.
        is_identifiable: For each constant, whether no such direction changes it.
    """

    def __init__(self, jacobian: Array, std: float) -> None:
        constant_count = jacobian.shape[1]
        unit_jacobian, norms = normalize_columns(jacobian)
        # The padding gives a singular value for every constant, even on fewer rows.
        padded = np.vstack([unit_jacobian, np.zeros((constant_count, constant_count))])
        _, singular_values, directions = np.linalg.svd(padded, full_matrices=False)
        is_null = singular_values < RANK_TOLERANCE
        self.rank = int(np.count_nonzero(~is_null))
        self.is_identifiable = np.linalg.norm(directions[is_null], axis=0) < _NULL_SPACE_TOLERANCE
        self.null_space = directions[is_null] * ~self.is_identifiable / norms
        self._factor = directions[~is_null] / singular_values[~is_null, np.newaxis] * (std / norms)

    def propagate_error(self, gradient: Array) -> float:
        """Return the standard error of an identifiable function of the constants, from its `gradient`."""
        return math.hypot(*(self._factor @ gradient))

    def compute_standard_errors(self) -> Array:
        """Return each constant's standard error, which is infinite if it is not identifiable."""
        errors = [self.propagate_error(gradient) for gradient in np.eye(len(self.is_identifiable))]
        return np.where(self.is_identifiable, errors, math.inf)


class _FixedConstant(NamedTuple):
    """A constant that a formula has at a fixed value, or omits as 0.

    Attributes:
        derivative: The change of the weighted predictions for one prior standard deviation, of shape (rows,).
        log_prior_odds: The prior log-odds that the constant differs from its fixed value.
    """

    derivative: Array
    log_prior_odds: float = 0.0


def _compute_offset_prior_std(tape: Tape, formula: Array, sum_node: int) -> float:
    """Return the prior standard deviation of an offset in `sum_node`: that of the sum, but bounded for a phase."""
    std = float(np.std(get_node_values(tape, sum_node)))
    if sum_node == 0:
        return std
    symbol = formula[sum_node - 1]["symbol"]  # a function directly precedes its first argument
    is_phase = symbol >= 0 and tape.functions[symbol]["period"] > 0
    return min(std, _MAX_PHASE_PRIOR_STD) if is_phase else std


def _has_constant_term(formula: Array, sum_node: int) -> bool:
    return any(formula[term]["subtree_size"] == 1 for term in iter_children(formula, sum_node))


def _list_fixed_constants(tape: Tape, formula: Array) -> Iterator[_FixedConstant]:
    """Yield the fixed coefficients and exponents and omitted offsets of `formula`, which `tape` has differentiated."""
    for node, record in enumerate(formula):
        if record["is_trainable"] or record["is_fixed_by_form"]:
            continue
        if record["node_type"] == TERM:
            yield _FixedConstant(get_term_sensitivity(tape, node))
        elif record["node_type"] == SUM and not _has_constant_term(formula, node):
            yield _FixedConstant(get_adjoint(tape, node) * _compute_offset_prior_std(tape, formula, node))
        elif record["node_type"] == FACTOR and get_node_values(tape, node).min() >= 0:
            bases = get_node_values(tape, node)
            logarithms = np.log(np.where(bases > 0, bases, 1.0))
            derivative = get_term_sensitivity(tape, find_parent(formula, node)) * logarithms * EXPONENT_PRIOR_STD
            yield _FixedConstant(derivative, compute_exponent_cost(record["value"]) - TRAINABLE_EXPONENT_COST)


def _orthogonalize_columns(columns: Array, basis: Array) -> Array:
    """Return the components of `columns` that are orthogonal to the orthonormal columns of `basis`."""
    for _ in range(2):  # one Gram–Schmidt pass leaves too much rounding error
        columns = columns - basis @ (basis.T @ columns)
    return columns


def _compute_log_odds(constant: _FixedConstant, basis: Array, residuals: Array, std: float) -> float:
    """Return the posterior log-odds that `constant` differs from its fixed value, by the Savage–Dickey ratio."""
    direction = _orthogonalize_columns(constant.derivative, basis) / std
    precision = float(direction @ direction)
    score = float(direction @ residuals) / std
    return constant.log_prior_odds - math.log1p(precision) / 2 + score * score / (1 + precision) / 2


def compute_error_inflation(evaluator: FormulaEvaluator, formula: Array, std: float, confirming_odds: float) -> Array:
    """Return the factor by which each constant's standard error grows once the fixed constants may vary too.

    The search selected the fixed values on the same data. So each is a nuisance parameter, unless the data confirms it.

    Args:
        evaluator: An evaluator on the rows, with the weights of the fit.
        formula: A formula whose constants are fitted.
        std: The standard deviation of a weighted residual.
        confirming_odds: The posterior odds at which a fixed value counts as confirmed.
    """
    tape = evaluator.tape
    formula = replace_zero_coefficients(formula)
    index_parameters(tape, formula)
    compute_loss(tape, formula)
    compute_jacobian(tape, formula, True)
    jacobian, _ = normalize_columns(evaluator.get_jacobian(formula))
    basis, _ = np.linalg.qr(jacobian)

    nuisance_columns: list[Array] = []
    extended_basis = basis
    for constant in _list_fixed_constants(tape, formula):
        if not np.isfinite(constant.derivative).all():
            continue
        if _compute_log_odds(constant, basis, tape.residuals, std) < -math.log(confirming_odds):
            continue
        column, _ = normalize_columns(constant.derivative[:, np.newaxis])
        new_direction = _orthogonalize_columns(column, extended_basis)
        has_spare_rows = extended_basis.shape[1] + 1 < tape.sample_count
        if np.linalg.norm(new_direction) > _DEPENDENCE_TOLERANCE and has_spare_rows:
            nuisance_columns.append(column)
            extended_basis = np.hstack([extended_basis, normalize_columns(new_direction)[0]])

    constant_count = jacobian.shape[1]
    conditional_errors = Covariance(jacobian, 1.0).compute_standard_errors()
    marginal_errors = Covariance(np.hstack([jacobian, *nuisance_columns]), 1.0).compute_standard_errors()
    return np.divide(
        marginal_errors[:constant_count],
        conditional_errors,
        out=np.ones(constant_count),
        where=np.isfinite(conditional_errors),
    )
