"""Mutations that change a formula at random, and rely on the optimizer to fit the new constants."""

import math

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.linalg import compute_dot_product, compute_rms
from semdeap.numerics.rng import draw_index, uniform
from semdeap.search.regression.evolution.basis_search import NO_NODE
from semdeap.search.regression.evolution.mutation_context import (
    MutationContext,
    draw_bernoulli,
    draw_input,
    draw_node,
    get_input_mask,
    start_offspring,
    submit_offspring,
)
from semdeap.search.regression.evolution.offspring import evaluate_offspring
from semdeap.search.regression.expression.builder import (
    append_constant,
    append_input,
    append_nodes,
    close_nodes,
    open_function,
    open_sum,
    open_term,
    splice_nodes,
)
from semdeap.search.regression.expression.nodes import (
    ALL_INPUTS,
    FACTOR,
    GROUP,
    NAMED_CONSTANT,
    find_parent,
    get_subtree_end,
    is_same_named_constant,
)
from semdeap.search.regression.optimization.tape import (
    evaluate_nodes,
    get_adjoint,
    get_input_row,
    get_node_values,
    get_term_sensitivity,
)

# Exponents are drawn uniformly from these tables, so a repeated one is more probable.
_GROUP_EXPONENTS = (-1.0, -1.0, 2.0, 0.5, -0.5, -2.0, 0.5, 3.0)
_SATURATION_EXPONENTS = (-1.0, -1.0, -1.0, 1.0, -0.5, 0.5)
_UNIT_EXPONENTS = (-2.0, -1.0, 0.0, 1.0, 2.0)  # of an input's unit, in the unit of a named constant

_SCALE_RANGE = 30.0  # ratio of the largest to the smallest value of a log-uniform scale
_MIN_ARGUMENT_SCALE = 0.2  # root mean square of a new function's argument; below it, most functions are linear
_MIN_PERTURBATION_WIDTH = 0.3  # smallest range of the change of a parameter's natural logarithm
_MAX_SHIFT = 3.0  # magnitude of the constant term of a new function's argument: about half a period of sin
_SATURATION_OFFSET = 0.2  # initial c in (g + c)**q, as a fraction of the minimum of g
_MIN_SQUARED_COSINE = 0.3  # from which a mutated term is similar enough to the original to be fitted to it


@inline
def _draw_sign(context: MutationContext) -> float:
    return 1.0 if draw_bernoulli(context, 0.5) else -1.0


@inline
def _draw_scale(context: MutationContext, minimum: float) -> float:
    """Draw log-uniformly between `minimum` and `_SCALE_RANGE` times `minimum`."""
    return minimum * _SCALE_RANGE ** uniform(context.random)


@inline
def _draw_symbol(context: MutationContext) -> int:
    """Draw the symbol of a function, or `GROUP`."""
    table = context.tape.grammar.sampling_table
    if len(table) > 0 and draw_bernoulli(context, context.config.structural.function_probability):
        return table[draw_index(context.random, len(table))]
    return GROUP


@kernel
def _append_random_argument(context: MutationContext, scale: float, input_mask: int) -> None:
    """Append a sum of one term: a constant of about `scale`, or a multiple of an input in `input_mask`."""
    builder = context.builder
    open_sum(builder)
    if draw_bernoulli(context, 0.5):
        append_constant(builder, scale * (2 * uniform(context.random) - 0.5), True)
    else:
        index = draw_input(context, input_mask)
        coefficient = 1.0 if draw_bernoulli(context, 0.5) else scale / compute_rms(get_input_row(context.tape, index))
        open_term(builder, coefficient, True)
        append_input(builder, index, 1.0, False)
        close_nodes(builder, 1)
    close_nodes(builder, 1)


@kernel
def _match_term_scale(context: MutationContext, term: int) -> None:
    """Rescale the offspring's mutated `term`, so that its effect on the residuals resembles that of the original."""
    offspring = context.evaluator.formula
    offspring_tape = context.evaluator.optimizer.tape
    evaluate_nodes(offspring_tape, offspring)
    term_values = get_node_values(offspring_tape, term)
    adjoint = get_adjoint(context.tape, find_parent(offspring, term))
    old_sensitivity = get_term_sensitivity(context.tape, term)
    new_sensitivity = context.offspring_sensitivity
    for i in range(len(new_sensitivity)):
        new_sensitivity[i] = adjoint[i] * term_values[i]
    overlap = compute_dot_product(new_sensitivity, old_sensitivity)
    new_squared_norm = compute_dot_product(new_sensitivity, new_sensitivity)
    old_squared_norm = compute_dot_product(old_sensitivity, old_sensitivity)
    if overlap * overlap > _MIN_SQUARED_COSINE * new_squared_norm * old_squared_norm:
        scale = overlap / new_squared_norm
    else:  # the least-squares scale would be near 0, so match the norms
        scale = math.copysign(math.sqrt(old_squared_norm / new_squared_norm), overlap)
    coefficient = offspring[term].value * scale
    if 0 < abs(coefficient) < math.inf:
        offspring[term].value = coefficient
        offspring[term].is_trainable = True


@inline
def _draw_shift(context: MutationContext, has_unit_scale: bool) -> float:
    """Draw the constant term of a new function's argument."""
    if has_unit_scale or draw_bernoulli(context, 0.5):
        return 1.0
    return _MAX_SHIFT * _draw_sign(context) * uniform(context.random)


@kernel
def wrap_factors(context: MutationContext) -> None:
    """Replace x, which is one or all factors of a random term, by `f(a*x + b)` or `(a*x + b)**p`, or multiply by that.

    This is the only source of functions with more than two arguments, which the basis library lacks.
    """
    config = context.config.structural
    parent = context.parent
    builder = context.builder
    symbol = _draw_symbol(context)
    factor = draw_node(context, FACTOR)
    if factor == NO_NODE:
        return
    term = find_parent(parent, factor)

    exponent = 1.0
    wraps_exponent = True
    if draw_bernoulli(context, config.all_factors_probability):
        start = term + 1
        stop = get_subtree_end(parent, term)
        argument_rms = compute_rms(get_node_values(context.tape, term)) / abs(parent[term].value)
    else:
        start = factor
        stop = get_subtree_end(parent, factor)
        argument_rms = compute_rms(get_node_values(context.tape, factor))
        wraps_exponent = draw_bernoulli(context, config.inner_exponent_probability)
        if wraps_exponent:
            argument_rms **= parent[factor].value
        else:
            exponent = parent[factor].value
    has_unit_scale = draw_bernoulli(context, config.unit_scale_probability)
    coefficient = _draw_sign(context)
    if not has_unit_scale:
        coefficient *= _draw_scale(context, _MIN_ARGUMENT_SCALE) / argument_rms
    keeps_original = draw_bernoulli(context, config.keep_original_probability)
    if symbol == GROUP and wraps_exponent:
        exponent = _GROUP_EXPONENTS[draw_index(context.random, len(_GROUP_EXPONENTS))]

    offspring = start_offspring(context)
    open_function(builder, symbol, exponent, False)
    open_term(builder, coefficient, not has_unit_scale)
    wrapped_factor = builder.node_count
    append_nodes(builder, parent, start, stop)
    if not wraps_exponent:
        builder.nodes[wrapped_factor].value = 1.0
    close_nodes(builder, 1)
    if symbol == GROUP or draw_bernoulli(context, config.shift_probability):
        append_constant(builder, _draw_shift(context, has_unit_scale), True)
    close_nodes(builder, 1)
    if symbol != GROUP:
        for _ in range(context.tape.functions[symbol].arity - 1):
            _append_random_argument(context, abs(coefficient) * argument_rms, get_input_mask(context, parent, term))
    close_nodes(builder, 1)

    if splice_nodes(offspring, term, start, start if keeps_original else stop, builder):
        _match_term_scale(context, term)
        submit_offspring(context, term)


@kernel
def _find_min_power(values: Floats, divisor: float, exponent: float) -> float:
    """Return the minimum of `|values / divisor| ** exponent` over the nonzero `values`."""
    min_magnitude = math.inf
    max_magnitude = 0.0
    for value in values:
        if value != 0:
            min_magnitude = min(min_magnitude, abs(value))
            max_magnitude = max(max_magnitude, abs(value))
    magnitude = min_magnitude if exponent > 0 else max_magnitude
    return (magnitude / abs(divisor)) ** exponent


@kernel
def add_saturation(context: MutationContext) -> None:
    """Replace x, which is one or all factors of a random term, by `(x**(1/q) + c)**q` with a small c.

    The result is initially near x, but has an asymptote. With q = -1, a line becomes a Michaelis-Menten curve, and an
    exponential becomes a logistic curve.
    """
    parent = context.parent
    builder = context.builder
    factor = draw_node(context, FACTOR)
    if factor == NO_NODE:
        return
    term = find_parent(parent, factor)
    exponent = _SATURATION_EXPONENTS[draw_index(context.random, len(_SATURATION_EXPONENTS))]
    if draw_bernoulli(context, context.config.structural.all_factors_probability):
        start = term + 1
        stop = get_subtree_end(parent, term)
        inner_minimum = _find_min_power(get_node_values(context.tape, term), parent[term].value, 1 / exponent)
    else:
        start = factor
        stop = get_subtree_end(parent, factor)
        inner_minimum = _find_min_power(get_node_values(context.tape, factor), 1.0, parent[factor].value / exponent)

    offspring = start_offspring(context)
    open_function(builder, GROUP, exponent, False)
    open_term(builder, 1.0, False)
    inner_factor = builder.node_count
    append_nodes(builder, parent, start, stop)
    while inner_factor < builder.node_count:
        builder.nodes[inner_factor].value /= exponent
        inner_factor = get_subtree_end(builder.nodes, inner_factor)
    close_nodes(builder, 1)
    append_constant(builder, _SATURATION_OFFSET * inner_minimum, True)
    close_nodes(builder, 2)  # the sum and the group

    if splice_nodes(offspring, term, start, stop, builder):
        offspring[term].is_trainable = True
        submit_offspring(context, term)


@inline
def _draw_constant_from_data(context: MutationContext) -> float:
    """Draw a signed small power of the value of a random input on a random sample."""
    input_values = get_input_row(context.tape, draw_input(context, ALL_INPUTS))
    sign = _draw_sign(context)
    magnitude = abs(input_values[draw_index(context.random, context.tape.sample_count)]) or 1.0
    return sign * magnitude ** _UNIT_EXPONENTS[draw_index(context.random, len(_UNIT_EXPONENTS))]


@kernel
def perturb_constants(context: MutationContext) -> None:
    """Restart the optimizer from randomly changed parameters. This is the only mutation of a form without parts."""
    config = context.config.structural
    offspring = start_offspring(context)
    width = _draw_scale(context, _MIN_PERTURBATION_WIDTH)
    for node in range(offspring[0].subtree_size):
        record = offspring[node]
        if not (record.is_trainable and draw_bernoulli(context, config.perturbation_probability)):
            continue
        if record.symbol == NAMED_CONSTANT and draw_bernoulli(context, config.reinitialization_probability):
            record.value = _draw_constant_from_data(context)
        record.value *= math.exp(width * (uniform(context.random) - 0.5))
        if draw_bernoulli(context, config.sign_flip_probability):
            record.value = -record.value
        for other in range(offspring[0].subtree_size):
            if is_same_named_constant(offspring, node, other):
                offspring[other].value = record.value
    evaluate_offspring(context.evaluator, force=True)
