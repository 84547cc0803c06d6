"""Mutations that insert the basis functions that best explain the parent's residuals.

Each one sets up a query for `select_basis_functions`, and submits an offspring for each of the results.
"""

from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.linalg import compute_rms
from semdeap.numerics.rng import draw_index, uniform
from semdeap.search.regression.evolution.basis_search import (
    NO_NODE,
    project_out_parameters,
    project_out_vector,
    select_basis_functions,
    set_residual_query,
)
from semdeap.search.regression.evolution.mutation_context import (
    MutationContext,
    draw_bernoulli,
    draw_node,
    get_input_mask,
    start_offspring,
    submit_offspring,
)
from semdeap.search.regression.expression.builder import (
    append_constant,
    append_nodes,
    close_nodes,
    open_function,
    open_node,
    open_term,
    splice_nodes,
)
from semdeap.search.regression.expression.nodes import (
    ALL_INPUTS,
    FACTOR,
    GROUP,
    SUM,
    TERM,
    find_parent,
    get_subtree_end,
)
from semdeap.search.regression.expression.simple_constants import is_multiple_of_half, round_exponent
from semdeap.search.regression.initialization.basis_library import FIRST_FACTOR_OFFSET
from semdeap.search.regression.optimization.domain_check import find_min_max
from semdeap.search.regression.optimization.tape import (
    get_adjoint,
    get_node_values,
    get_term_sensitivity,
    multiply_by_power,
)
from semdeap.semantic_vector import copy_row

_INITIAL_INTERCEPT = 1e-6  # relative to its sum: no effect yet, but a coefficient of 0 could not be optimized

# The equally probable forms of a correction (1 + c*φ)**p, as the exponent p and whether it is trainable.
_EXPONENTIAL = 0.0  # a sentinel for exp(c*φ)
_CORRECTION_FORMS = (
    (1.0, False),
    (1.0, False),
    (-1.0, False),
    (-1.0, False),
    (-1.0, False),
    (0.5, False),
    (-0.5, False),
    (-1.0, True),
    (_EXPONENTIAL, False),
    (_EXPONENTIAL, False),
)
_FALLBACK_EXPONENT = 2.0  # replaces `_EXPONENTIAL` if the function set lacks exp
_POSITIVITY_MARGIN = 1.2  # a negative c is limited so that |c*φ| stays below 1 by this factor
_BEST_FUNCTION_ATTEMPTS = 2  # forms tried for the best basis function; the second best gets one


@kernel
def _append_basis_factors(context: MutationContext, result_index: int) -> None:
    """Append the factors of the basis function at `result_index` of the last scan to the builder."""
    matrix = context.basis_search.basis_matrix
    root = matrix.offsets[context.basis_search.selected_functions[result_index]]
    append_nodes(context.builder, matrix.nodes, root + FIRST_FACTOR_OFFSET, get_subtree_end(matrix.nodes, root))


@inline
def _draw_sum(context: MutationContext) -> int:
    """Draw one of the parent's sums outside a form, with a preference for the root."""
    is_root_mutable = not context.parent[0].is_fixed_by_form
    if is_root_mutable and draw_bernoulli(context, context.config.residual.root_sum_probability):
        return 0
    return draw_node(context, SUM)


@kernel
def _draw_multiplier(context: MutationContext, input_mask: int) -> tuple[int, int]:
    """With some probability, multiply the query's weights by one factor, or all factors of a term, of the parent.

    Return the start and stop of those factors' nodes, or an empty range.
    """
    config = context.config.residual
    parent = context.parent
    weights = context.basis_search.weights
    node = draw_node(context, FACTOR if draw_bernoulli(context, config.factor_multiplier_probability) else TERM)
    if node == NO_NODE or input_mask != ALL_INPUTS or draw_bernoulli(context, config.no_multiplier_probability):
        return 0, 0
    record = parent[node]
    node_values = get_node_values(context.tape, node)
    if record.node_type == TERM:
        for i in range(len(weights)):
            weights[i] *= node_values[i] / record.value
        return node + 1, get_subtree_end(parent, node)
    if record.is_trainable or not is_multiple_of_half(record.value):
        return 0, 0
    multiply_by_power(weights, node_values, record.value)
    return node, get_subtree_end(parent, node)


@kernel
def add_term(context: MutationContext) -> None:
    """Add the term `c*φ` to a random sum. It may include factors of the parent, and come with an intercept."""
    search = context.basis_search
    builder = context.builder
    sum_node = _draw_sum(context)
    input_mask = get_input_mask(context, context.parent, sum_node)
    has_intercept = draw_bernoulli(context, context.config.residual.intercept_probability)
    set_residual_query(search, get_adjoint(context.tape, sum_node))
    project_out_parameters(search, 0, 0, NO_NODE)
    if has_intercept:
        project_out_vector(search, search.weights)
    multiplier_start, multiplier_stop = _draw_multiplier(context, input_mask)
    for result_index in range(select_basis_functions(search, input_mask)):
        offspring = start_offspring(context)
        open_term(builder, search.selected_coefficients[result_index], True)
        _append_basis_factors(context, result_index)
        append_nodes(builder, context.parent, multiplier_start, multiplier_stop)
        close_nodes(builder, 1)
        if has_intercept:
            append_constant(builder, _INITIAL_INTERCEPT * compute_rms(get_node_values(context.tape, sum_node)), True)
        new_term = sum_node + 1
        if splice_nodes(offspring, sum_node, new_term, new_term, builder):
            submit_offspring(context, new_term)


@kernel
def replace_factors(context: MutationContext) -> None:
    """Multiply a random term by a basis function, which replaces none, one or all of its factors."""
    config = context.config.residual
    search = context.basis_search
    parent = context.parent
    tape = context.tape
    draw = uniform(context.random)
    factor = draw_node(context, FACTOR)
    if factor == NO_NODE:
        return
    term = find_parent(parent, factor)
    sensitivity = get_term_sensitivity(tape, term)
    set_residual_query(search, sensitivity)
    for i in range(len(sensitivity)):
        search.target[i] += sensitivity[i]  # the residuals without the term
    coefficient = parent[term].value
    start = stop = factor
    if draw < config.replace_all_probability:
        start = term + 1
        stop = get_subtree_end(parent, term)
        coefficient = 1.0
        copy_row(get_adjoint(tape, find_parent(parent, term)), search.weights)
    elif draw < config.replace_any_probability and not parent[factor].is_trainable:
        stop = get_subtree_end(parent, factor)
        multiply_by_power(search.weights, get_node_values(tape, factor), -round_exponent(parent[factor].value, True))
    project_out_parameters(search, start, stop, term)
    for result_index in range(select_basis_functions(search, get_input_mask(context, parent, term))):
        offspring = start_offspring(context)
        offspring[term].value = coefficient * search.selected_coefficients[result_index]
        offspring[term].is_trainable = True
        _append_basis_factors(context, result_index)
        if splice_nodes(offspring, term, start, stop, context.builder):
            submit_offspring(context, term)


@inline
def _find_max_magnitude(context: MutationContext, result_index: int) -> float:
    """Return the largest magnitude of the basis function at `result_index` of the last scan on the samples."""
    matrix = context.basis_search.basis_matrix
    function = context.basis_search.selected_functions[result_index]
    minimum, maximum = find_min_max(matrix.values[function])
    return max(-minimum, maximum) * matrix.norms[function]


@kernel
def _append_correction(context: MutationContext, result_index: int) -> int:
    """Append a factor of a random form that equals `1 + c*φ` to first order, for the function φ at `result_index`.

    Return the index in the builder of the term that contains φ.
    """
    builder = context.builder
    exp = context.tape.grammar.exp
    coefficient = context.basis_search.selected_coefficients[result_index]
    exponent, is_trainable = _CORRECTION_FORMS[draw_index(context.random, len(_CORRECTION_FORMS))]
    if exponent == _EXPONENTIAL and exp >= 0:
        open_function(builder, exp, 1.0, False)
    else:
        if exponent == _EXPONENTIAL:
            exponent = _FALLBACK_EXPONENT
        open_function(builder, GROUP, exponent, is_trainable)
        append_constant(builder, 1.0, False)
        coefficient /= exponent
        if exponent != 1 and coefficient < 0:
            max_magnitude = _find_max_magnitude(context, result_index)
            coefficient /= max(1.0, _POSITIVITY_MARGIN * max_magnitude * abs(coefficient))
    inner_term = builder.node_count
    open_term(builder, coefficient, True)
    _append_basis_factors(context, result_index)
    close_nodes(builder, 3)  # the term, the sum and the factor
    return inner_term


@inline
def _submit_corrected_term(context: MutationContext, term: int, result_index: int) -> None:
    """Submit the parent with `term` multiplied by a correction."""
    parent = context.parent
    builder = context.builder
    offspring = start_offspring(context)
    open_term(builder, parent[term].value, True)
    inner_term = _append_correction(context, result_index)
    append_nodes(builder, parent, term + 1, get_subtree_end(parent, term))
    close_nodes(builder, 1)
    if splice_nodes(offspring, find_parent(parent, term), term, get_subtree_end(parent, term), builder):
        submit_offspring(context, term + inner_term)


@inline
def _submit_corrected_sum(context: MutationContext, sum_node: int, result_index: int) -> None:
    """Submit the parent with the terms of `sum_node` grouped and multiplied by a correction."""
    builder = context.builder
    sum_end = get_subtree_end(context.parent, sum_node)
    offspring = start_offspring(context)
    open_term(builder, 1.0, True)
    inner_term = _append_correction(context, result_index)
    open_node(builder, FACTOR, GROUP, 1.0, False)
    append_nodes(builder, context.parent, sum_node, sum_end)
    close_nodes(builder, 2)  # the group and the term
    new_term = sum_node + 1
    if splice_nodes(offspring, sum_node, new_term, sum_end, builder):
        submit_offspring(context, new_term + inner_term)


@kernel
def multiply_by_correction(context: MutationContext) -> None:
    """Multiply a random term, or its whole sum, by a factor near 1: `(1 + c*φ)**p` or `exp(c*φ)`."""
    search = context.basis_search
    tape = context.tape
    corrects_sum = draw_bernoulli(context, context.config.residual.correct_sum_probability)
    term = draw_node(context, TERM)
    sum_node = find_parent(context.parent, term)
    set_residual_query(search, get_term_sensitivity(tape, term))
    if corrects_sum:
        adjoint = get_adjoint(tape, sum_node)
        sum_values = get_node_values(tape, sum_node)
        for i in range(len(adjoint)):
            search.weights[i] = adjoint[i] * sum_values[i]
    project_out_parameters(search, 0, 0, NO_NODE)
    project_out_vector(search, search.weights)
    for result_index in range(select_basis_functions(search, get_input_mask(context, context.parent, term))):
        for _ in range(_BEST_FUNCTION_ATTEMPTS if result_index == 0 else 1):
            if corrects_sum:
                _submit_corrected_sum(context, sum_node, result_index)
            else:
                _submit_corrected_term(context, term, result_index)
