"""The complexity of a formula: the cost of its structure under the prior, and its printed size.

A cost is a code length in nats, that is, the negative logarithm of a prior probability. The costs below define the
prior. They were fitted to the benchmark's development formulas, and rounded.
"""

import math

from semdeap.jit.kernel import inline, kernel
from semdeap.search.regression.expression.function_set import FormulaGrammar
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    GROUP,
    INPUT,
    NAMED_CONSTANT,
    SUM,
    TERM,
    Formula,
    find_parent,
    get_exponent,
    get_subtree_end,
    has_one_child,
)

_TERM_COST = 2.4  # for each term of a sum after the first
_CONSTANT_TERM_COST = 1.4  # replaces `_TERM_COST` for a term without factors
_TERM_COST_DECAY = 1.5  # decrease of `_TERM_COST` per unit of the logarithm of the term count
_MIN_TERM_COST = -1.0  # lower bound on that decreasing cost
_GROUP_COST = 0.7  # for a pair of parentheses
_NESTING_COST = 1.2  # for a function inside a function

TRAINABLE_EXPONENT_COST = 4.0  # for a real exponent, apart from the precision of its value
_EXPONENT_COST_SCALE = 2.0  # cost of a square
_EXPONENT_COST_POWER = 0.6  # the cost of higher powers grows sublinearly
_FRACTIONAL_EXPONENT_COST = 4.3  # for a fixed exponent that is not an integer
_DIVISION_COST = 0.9  # for a negative exponent
_SHARED_EXPONENT_DISCOUNT = 0.25  # multiplies the cost of an exponent that another factor of the term also has
_NESTED_POWER_COST = 2.0  # for a single power inside a function: exp(c/x) or exp(c*x**3) mimics many simpler formulas
_NEGLIGIBLE_EXPONENT = 0.25  # a smaller trainable exponent is expected to be pruned along with its factor

# Measurements have units, so a coefficient of exactly 1 is improbable. Further ones are less so than the first.
_FIRST_UNIT_COEFFICIENT_COST = 4.2
_NEXT_UNIT_COEFFICIENT_COST = 1.2

COEFFICIENT_PRIOR_STD = 2.0  # of the natural logarithm of a coefficient
EXPONENT_PRIOR_STD = 1.0  # of an exponent itself
PARAMETER_COST = 3.5  # typical cost of a parameter's value, for use where it is not computed from the data


@inline
def compute_exponent_cost(exponent: float) -> float:
    """Return the cost of the magnitude of a fixed `exponent`. Small integers are the cheapest."""
    magnitude = abs(exponent)
    cost = _EXPONENT_COST_SCALE * (magnitude - 1) ** _EXPONENT_COST_POWER if magnitude >= 1 else 0.0
    return cost + _FRACTIONAL_EXPONENT_COST * (magnitude != math.floor(magnitude))


@inline
def _has_shared_exponent(formula: Formula, factor: int) -> bool:
    """Return whether a later sibling of `factor` has an exponent of the same magnitude."""
    term_end = get_subtree_end(formula, find_parent(formula, factor))
    sibling = get_subtree_end(formula, factor)
    while sibling < term_end and abs(formula[sibling].value) != abs(formula[factor].value):
        sibling = get_subtree_end(formula, sibling)
    return sibling < term_end


@inline
def _compute_power_cost(formula: Formula, factor: int, assume_rounded_exponents: bool) -> float:
    """Return the cost of the exponent of `factor`, including its sign."""
    exponent = formula[factor].value
    if formula[factor].is_trainable:
        if not assume_rounded_exponents:
            return TRAINABLE_EXPONENT_COST
        exponent = float(round(exponent)) or 1.0
    discount = _SHARED_EXPONENT_DISCOUNT if _has_shared_exponent(formula, factor) else 1.0
    return _DIVISION_COST * (exponent < 0) + compute_exponent_cost(exponent) * discount


@inline
def _compute_sum_cost(formula: Formula, sum_node: int) -> float:
    """Return the cost of the terms of `sum_node` after the first, excluding their factors."""
    cost = 0.0
    term_count = 0
    has_constant_term = False
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        if not formula[term].is_fixed_by_form:
            if term_count > 0:
                cost += max(_TERM_COST - _TERM_COST_DECAY * math.log(max(term_count, 2) / 2), _MIN_TERM_COST)
            term_count += 1
            has_constant_term |= formula[term].subtree_size == 1
        term = get_subtree_end(formula, term)
    if has_constant_term and term_count > 1:
        cost -= _TERM_COST - _CONSTANT_TERM_COST
    return cost


@kernel
def _count_unit_coefficients(formula: Formula, sum_node: int, is_scale_invariant: bool) -> int:
    """Count the coefficients of `sum_node` that are fixed at ±1, although they could have any value.

    If `is_scale_invariant`, a constant outside the sum absorbs its scale. One unit coefficient is then only a
    normalization, and none counts if those terms consist of function values, which are dimensionless.
    """
    count = 0
    has_dimension = False
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        if not (formula[term].is_trainable or formula[term].is_fixed_by_form):
            count += 1
            factor = term + 1
            while factor < get_subtree_end(formula, term):
                has_dimension |= formula[factor].symbol < 0
                factor = get_subtree_end(formula, factor)
        term = get_subtree_end(formula, term)
    if not is_scale_invariant:
        return count
    return max(count - 1, 0) if has_dimension else 0


@inline
def _compute_unit_coefficient_cost(grammar: FormulaGrammar, formula: Formula) -> float:
    """Return the cost of all unit coefficients of `formula`."""
    count = _count_unit_coefficients(formula, 0, False)
    for node in range(formula[0].subtree_size):
        record = formula[node]
        if record.node_type == FACTOR and record.subtree_size > 1:
            count += _count_unit_coefficients(formula, node + 1, record.symbol in (GROUP, grammar.log))
    return _FIRST_UNIT_COEFFICIENT_COST + _NEXT_UNIT_COEFFICIENT_COST * (count - 1) if count else 0.0


@inline
def _is_scaled_logarithm(grammar: FormulaGrammar, formula: Formula, factor: int) -> bool:
    """Return whether `factor` is log(c*x) with a trainable c."""
    argument = factor + 1
    if formula[factor].symbol != grammar.log or not has_one_child(formula, argument):
        return False
    return formula[argument + 1].is_trainable != 0


@kernel
def compute_structure_cost(grammar: FormulaGrammar, formula: Formula, assume_rounded_exponents: bool) -> float:
    """Return the cost in nats of `formula`, excluding the values of its parameters and the nodes of a form.

    With `assume_rounded_exponents`, return the optimistic cost that it would have once pruning had rounded its
    trainable exponents to integers.
    """
    cost = 0.0
    function_end = 0  # nodes before this index are inside a function call
    for node in range(formula[0].subtree_size):
        record = formula[node]
        if record.is_fixed_by_form or record.node_type == TERM:
            continue
        if record.node_type == SUM:
            cost += _compute_sum_cost(formula, node)
            continue
        if assume_rounded_exponents and record.is_trainable and abs(record.value) < _NEGLIGIBLE_EXPONENT:
            continue
        cost += _compute_power_cost(formula, node, assume_rounded_exponents)
        is_nested = node < function_end
        if is_nested and record.value != 1 and has_one_child(formula, find_parent(formula, node)):
            cost += _NESTED_POWER_COST
        if record.symbol >= 0:
            cost += grammar.functions[record.symbol].cost + _NESTING_COST * is_nested
            if _is_scaled_logarithm(grammar, formula, node):
                cost += _GROUP_COST + _CONSTANT_TERM_COST  # it is equivalent to (log(x) + c)
            function_end = max(function_end, get_subtree_end(formula, node))
        elif record.symbol == INPUT:
            cost += grammar.input_cost
        else:
            cost += _GROUP_COST
    return cost + _compute_unit_coefficient_cost(grammar, formula)


@inline
def _count_term_nodes(formula: Formula, term: int) -> int:
    """Count the printed coefficient of `term`, the operators between its factors, and the + or - before it."""
    operand_count = 0
    has_numerator = False
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        operand_count += 1
        has_numerator |= get_exponent(formula, factor) > 0
        factor = get_subtree_end(formula, factor)
    prints_coefficient = formula[term].is_trainable != 0 or abs(formula[term].value) != 1 or not has_numerator
    operand_count += prints_coefficient
    previous = formula[term - 1]
    is_first_term = previous.node_type == SUM and previous.subtree_size > 1
    return prints_coefficient + (operand_count - 1) + (0 if is_first_term else 1)


@inline
def _count_factor_nodes(formula: Formula, factor: int) -> int:
    """Count the printed name and exponent of `factor`, excluding its arguments."""
    symbol = formula[factor].symbol
    name_count = 1 if symbol >= 0 or symbol in (INPUT, NAMED_CONSTANT) else 0
    magnitude = abs(get_exponent(formula, factor))
    if magnitude == 1:
        return name_count
    if magnitude == 0.5:
        return name_count + 1  # sqrt
    return name_count + 2  # ** and the exponent


@kernel
def count_printed_nodes(formula: Formula) -> int:
    """Count the operators, inputs and numbers of `formula` in infix notation. Its `Program` may have slightly fewer."""
    count = 0
    for node in range(formula[0].subtree_size):
        if formula[node].node_type == TERM:
            count += _count_term_nodes(formula, node)
        elif formula[node].node_type == FACTOR:
            count += _count_factor_nodes(formula, node)
    return count
