"""Reverse-mode differentiation of a formula's residuals with respect to its parameters."""

import math

from semdeap.jit.arrays import Floats
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import inline, kernel
from semdeap.search.regression.expression.nodes import (
    NAMED_CONSTANT,
    SUM,
    Formula,
    find_parent,
    get_subtree_end,
    is_same_named_constant,
)
from semdeap.search.regression.optimization.tape import (
    MAX_PARAMETERS,
    NODE_OVERHEAD_SAMPLES,
    Tape,
    get_adjoint,
    get_log_values,
    get_node_values,
    get_term_sensitivity,
    set_frame_arguments,
)
from semdeap.semantic_vector import copy_row

_PRODUCTS_PER_WORK_UNIT = 8  # multiplications for the normal equations that take as long as one node on one sample


@kernel
def index_parameters(tape: Tape, formula: Formula) -> bool:
    """Assign a parameter index to each trainable node, and return False if there are more than `MAX_PARAMETERS`.

    All occurrences of a named constant share one index.
    """
    count = 0
    for node in range(formula[0].subtree_size):
        if not formula[node].is_trainable:
            continue
        parameter = count
        if formula[node].symbol == NAMED_CONSTANT:
            for earlier_parameter in range(count):
                if is_same_named_constant(formula, node, tape.parameter_nodes[earlier_parameter]):
                    parameter = earlier_parameter
        tape.parameter_indices[node] = parameter
        if parameter == count:
            tape.parameter_nodes[parameter] = node
            count += 1
    tape.parameter_count = min(count, MAX_PARAMETERS)
    return count <= MAX_PARAMETERS


@inline
def _has_trainable_descendant(formula: Formula, root: int) -> bool:
    for node in range(root + 1, get_subtree_end(formula, root)):  # noqa: SIM110
        if formula[node].is_trainable:
            return True
    return False


@kernel
def _backpropagate_factor(tape: Tape, formula: Formula, factor: int, sensitivity: Floats) -> None:
    """Compute the adjoint of each argument of `factor` from the `sensitivity` of its term."""
    frame = tape.frame
    symbol = formula[factor].symbol
    exponent = formula[factor].value
    base = get_node_values(tape, factor)
    derivative = frame.inversion_buffer[1]
    if symbol >= 0:
        copy_row(frame.rows[tape.value_rows[factor]], frame.inversion_buffer[0])
        set_frame_arguments(tape, formula, factor)
    position = 0
    argument = factor + 1
    while argument < get_subtree_end(formula, factor):
        adjoint = get_adjoint(tape, argument)
        for i in range(len(adjoint)):
            adjoint[i] = exponent * sensitivity[i] / base[i]
        if symbol >= 0:
            frame.position = position
            call_function_pointer(tape.functions[symbol].derivative, frame)
            for i in range(len(adjoint)):
                adjoint[i] *= derivative[i]
        for i in range(len(adjoint)):
            adjoint[i] = adjoint[i] if abs(adjoint[i]) < math.inf else 0.0
        position += 1
        argument = get_subtree_end(formula, argument)


@inline
def _backpropagate_term(tape: Tape, formula: Formula, term: int, adjoint: Floats, all_nodes: bool) -> None:
    """From the `adjoint` of its sum, compute the sensitivity of `term` and the Jacobian rows of its parameters."""
    sensitivity = get_term_sensitivity(tape, term)
    term_values = get_node_values(tape, term)
    for i in range(len(sensitivity)):
        sensitivity[i] = adjoint[i] * term_values[i]
    if formula[term].is_trainable:
        copy_row(sensitivity, tape.jacobian[tape.parameter_indices[term]])
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        if formula[factor].is_trainable and formula[factor].symbol != NAMED_CONSTANT:
            jacobian_row = tape.jacobian[tape.parameter_indices[factor]]
            log_base = get_log_values(tape, formula, factor)
            for i in range(len(jacobian_row)):
                jacobian_row[i] = sensitivity[i] * log_base[i]
        if formula[factor].subtree_size > 1 and (all_nodes or _has_trainable_descendant(formula, factor)):
            _backpropagate_factor(tape, formula, factor, sensitivity)
        factor = get_subtree_end(formula, factor)


@kernel
def _accumulate_named_constants(tape: Tape, formula: Formula) -> None:
    """Set the Jacobian row of each named constant to the sum of the sensitivities of the terms that contain it."""
    for node in range(formula[0].subtree_size):
        if formula[node].is_trainable and formula[node].symbol == NAMED_CONSTANT:
            parameter = tape.parameter_indices[node]
            jacobian_row = tape.jacobian[parameter]
            sensitivity = get_term_sensitivity(tape, find_parent(formula, node))
            if tape.parameter_nodes[parameter] == node:
                copy_row(sensitivity, jacobian_row)
            else:
                for i in range(len(jacobian_row)):
                    jacobian_row[i] += sensitivity[i]


@kernel
def compute_jacobian(tape: Tape, formula: Formula, all_nodes: bool) -> None:
    """Fill `tape.jacobian` for `formula`, after `compute_loss` and `index_parameters`.

    The adjoints and sensitivities of subtrees without parameters are computed only if `all_nodes` is true.
    """
    tape.work_units += formula[0].subtree_size * (tape.sample_count + NODE_OVERHEAD_SAMPLES)
    tape.work_units += tape.parameter_count**2 * tape.sample_count // _PRODUCTS_PER_WORK_UNIT
    copy_row(tape.output_adjoint, get_adjoint(tape, 0))
    node = 0
    while node < formula[0].subtree_size:
        if formula[node].node_type != SUM:
            node += 1
        elif all_nodes or _has_trainable_descendant(formula, node):
            adjoint = get_adjoint(tape, node)
            term = node + 1
            while term < get_subtree_end(formula, node):
                _backpropagate_term(tape, formula, term, adjoint, all_nodes)
                term = get_subtree_end(formula, term)
            node += 1
        else:
            node = get_subtree_end(formula, node)
    if formula[0].is_fixed_by_form:
        _accumulate_named_constants(tape, formula)
