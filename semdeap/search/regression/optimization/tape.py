"""The buffers in which a formula is evaluated and differentiated, and the forward pass.

A row is a vector with one element per sample. Its length is padded to the frame's width.
"""

import math

from semdeap.jit.arrays import Floats, Floats2, Longs
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.vector_math import compute_exp, compute_log
from semdeap.objectives.residuals import ResidualLoss, compute_residuals
from semdeap.primitives.call_frame import CallFrame
from semdeap.search.regression.expression.function_set import FormulaGrammar, FunctionTable
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    INPUT,
    NAMED_CONSTANT,
    TERM,
    Formula,
    get_exponent,
    get_subtree_end,
    has_one_child,
)
from semdeap.search.regression.expression.simple_constants import is_multiple_of_half

MAX_PARAMETERS = 160  # of one formula; sets the size of the Jacobian and of the normal equations
LOG_OF_ZERO = -1e30  # finite, so that it can be multiplied by an exponent of 0
NODE_OVERHEAD_SAMPLES = 40  # fixed cost of evaluating a node, as an equivalent number of samples

_HALF_INTEGER_LIMIT = 9  # from this exponent on, a half-integer power is faster through the logarithm
_MAX_MULTIPLICATIONS = 99  # for one integer power, which bounds the time for a huge exponent

# Offsets of the rows that belong to a node.
ROWS_PER_NODE = 3
_VALUE_ROW = 0
_LOG_ROW = 1  # factors only
_SENSITIVITY_ROW = 1  # terms only
_ADJOINT_ROW = 2  # sums only


class Tape(Struct):
    """The intermediate values of one formula at a time on one dataset, for reverse-mode differentiation.

    Attributes:
        grammar: The functions and exponents that formulas may contain.
        functions: A copy of `grammar.functions`, with the addresses for `frame`.
        residual_loss: The targets, their weights and the loss function.
        frame: The call frame of the primitives. Its rows are the inputs, the logarithms of their magnitudes, and
            `ROWS_PER_NODE` rows for each node.
        input_count: Number of inputs.
        sample_count: Number of samples.
        value_rows: For each node, the index of the row with its values. For a factor, they are those of its base.
        residuals: Weighted residuals, of shape (samples,).
        output_adjoint: Negative derivative of each residual with respect to its prediction, of shape (samples,).
        jacobian: Negative derivatives of the residuals, of shape (MAX_PARAMETERS, samples). They are with respect to
            the value of an exponent, and to the relative change of any other parameter.
        parameter_nodes: For each parameter, the first node that holds it.
        parameter_indices: For each trainable node, the index of its parameter.
        parameter_count: Number of parameters.
        work_units: Nodes times samples processed so far: a deterministic substitute for elapsed time.
    """

    grammar: FormulaGrammar
    functions: FunctionTable
    residual_loss: ResidualLoss
    frame: CallFrame
    input_count: int
    sample_count: int
    value_rows: Longs
    residuals: Floats
    output_adjoint: Floats
    jacobian: Floats2
    parameter_nodes: Longs
    parameter_indices: Longs
    parameter_count: int
    work_units: int


@inline
def _get_row_index(tape: Tape, node: int, offset: int) -> int:
    return 2 * tape.input_count + ROWS_PER_NODE * node + offset


@inline
def get_input_row(tape: Tape, index: int) -> Floats:
    """Return the values of input number `index`, padded with copies of the first one."""
    return tape.frame.rows[index]


@inline
def get_node_values(tape: Tape, node: int) -> Floats:
    """Return the values of a sum or a term, or of the base of a factor, after `evaluate_nodes`."""
    return tape.frame.rows[tape.value_rows[node]][: tape.sample_count]


@inline
def get_log_values(tape: Tape, formula: Formula, factor: int) -> Floats:
    """Return the padded row of log|base| for a `factor` with a real exponent, after `evaluate_nodes`."""
    if formula[factor].symbol == INPUT:
        return tape.frame.rows[tape.input_count + formula[factor].symbol_index]
    return tape.frame.rows[_get_row_index(tape, factor, _LOG_ROW)]


@inline
def get_adjoint(tape: Tape, sum_node: int) -> Floats:
    """Return the negative derivatives of the residuals with respect to `sum_node`, after `compute_jacobian`."""
    return tape.frame.rows[_get_row_index(tape, sum_node, _ADJOINT_ROW)][: tape.sample_count]


@inline
def get_term_sensitivity(tape: Tape, term: int) -> Floats:
    """Return the values of `term` times the adjoint of its sum, after `compute_jacobian`.

    To first order, this is the increase of the residuals if the term were removed.
    """
    return tape.frame.rows[_get_row_index(tape, term, _SENSITIVITY_ROW)][: tape.sample_count]


@inline
def set_frame_arguments(tape: Tape, formula: Formula, factor: int) -> None:
    """Set the frame's arguments to the value rows of the arguments of the function at `factor`."""
    argument = factor + 1
    for position in range(tape.functions[formula[factor].symbol].arity):
        tape.frame.argument_rows[position] = tape.value_rows[argument]
        argument = get_subtree_end(formula, argument)


@inline
def _has_real_exponent(formula: Formula, factor: int) -> bool:
    """Return whether `factor` is evaluated as exp(exponent * log|base|), rather than by `multiply_by_power`."""
    if formula[factor].symbol == NAMED_CONSTANT:
        return False
    if formula[factor].is_trainable:
        return True
    magnitude = abs(formula[factor].value)
    if magnitude == math.floor(magnitude):
        return False
    return not (magnitude < _HALF_INTEGER_LIMIT and is_multiple_of_half(magnitude))


@kernel
def multiply_by_power(product: Floats, base: Floats, exponent: float) -> None:
    """Multiply `product` in place by `base**exponent`, for an integer or half-integer `exponent`."""
    integer_part = int(min(abs(exponent), _MAX_MULTIPLICATIONS))
    for _ in range(integer_part):
        if exponent > 0:
            for i in range(len(product)):
                product[i] *= base[i]
        else:
            for i in range(len(product)):
                product[i] /= base[i]
    if abs(exponent) > integer_part:
        if exponent > 0:
            for i in range(len(product)):
                product[i] *= math.sqrt(abs(base[i]))
        else:
            for i in range(len(product)):
                product[i] /= math.sqrt(abs(base[i]))


@inline
def _fill_row(row: Floats, value: float) -> None:
    for i in range(len(row)):
        row[i] = value


@inline
def _evaluate_real_powers(tape: Tape, formula: Formula, term: int, product: Floats) -> None:
    """Set `product` to the coefficient of `term` times its factors with real exponents.

    Their logarithms are summed, so that one exponential serves all of them.
    """
    coefficient = formula[term].value
    is_logarithmic = False
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        if _has_real_exponent(formula, factor):
            log_base = get_log_values(tape, formula, factor)
            if formula[factor].symbol != INPUT:  # the inputs' logarithms are precomputed
                base = tape.frame.rows[tape.value_rows[factor]]
                for i in range(len(base)):
                    log_value = compute_log(abs(base[i]))
                    log_base[i] = log_value if base[i] != 0 else LOG_OF_ZERO
            if not is_logarithmic:
                _fill_row(product, math.log(abs(coefficient)))
                is_logarithmic = True
            exponent = formula[factor].value
            for i in range(len(product)):
                product[i] += exponent * log_base[i]
        factor = get_subtree_end(formula, factor)
    if is_logarithmic:
        for i in range(len(product)):
            product[i] = math.copysign(compute_exp(product[i]), coefficient)
    else:
        _fill_row(product, coefficient)


@kernel
def _evaluate_term(tape: Tape, formula: Formula, term: int, product: Floats) -> None:
    """Set `product` to the values of `term`, whose factors' bases are evaluated."""
    _evaluate_real_powers(tape, formula, term, product)
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        if not _has_real_exponent(formula, factor):
            multiply_by_power(product, tape.frame.rows[tape.value_rows[factor]], get_exponent(formula, factor))
        factor = get_subtree_end(formula, factor)


@inline
def _evaluate_sum(tape: Tape, formula: Formula, sum_node: int, total: Floats) -> None:
    """Set `total` to the values of `sum_node`, whose terms are evaluated."""
    _fill_row(total, 0.0)
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        term_values = tape.frame.rows[tape.value_rows[term]]
        for i in range(len(total)):
            total[i] += term_values[i]
        term = get_subtree_end(formula, term)


@kernel
def evaluate_nodes(tape: Tape, formula: Formula) -> None:
    """Compute the values of all nodes of `formula`, children first."""
    rows = tape.frame.rows
    tape.work_units += formula[0].subtree_size * (tape.sample_count + NODE_OVERHEAD_SAMPLES)
    for node in range(formula[0].subtree_size - 1, -1, -1):
        record = formula[node]
        row_index = _get_row_index(tape, node, _VALUE_ROW)
        if record.node_type == TERM:
            _evaluate_term(tape, formula, node, rows[row_index])
        elif record.symbol == INPUT:
            row_index = record.symbol_index
        elif record.symbol == NAMED_CONSTANT:
            _fill_row(rows[row_index], record.value)
        elif record.node_type == FACTOR and record.symbol >= 0:
            set_frame_arguments(tape, formula, node)
            tape.frame.result_row = row_index
            call_function_pointer(tape.functions[record.symbol].forward, tape.frame)
        elif has_one_child(formula, node):  # a group, a form part or a sum of one term shares its child's row
            row_index = tape.value_rows[node + 1]
        else:
            _evaluate_sum(tape, formula, node, rows[row_index])
        tape.value_rows[node] = row_index


@kernel
def compute_loss(tape: Tape, formula: Formula) -> float:
    """Evaluate `formula`, fill `tape.residuals` and `tape.output_adjoint`, and return the loss or infinity."""
    evaluate_nodes(tape, formula)
    return compute_residuals(tape.residual_loss, get_node_values(tape, 0), tape.residuals, tape.output_adjoint)
