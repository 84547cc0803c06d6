"""Rewriting of a formula into a canonical form, in which no parameter is redundant.

Each rule changes the formula in place, and returns whether it did. The rules preserve the family of functions that a
formula represents, but not always its current values: the parameters must be optimized again afterwards.
"""

import math

import numpy as np

from semdeap.jit.arrays import Array, Longs
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.search.regression.expression.builder import (
    FormulaBuilder,
    append_constant,
    append_nodes,
    splice_nodes,
    splice_subtree,
)
from semdeap.search.regression.expression.function_set import FormulaGrammar
from semdeap.search.regression.expression.hashing import hash_subtrees
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    GROUP,
    INPUT,
    NEARLY_ZERO,
    NODE_CAPACITY,
    NODE_DTYPE,
    SUM,
    TERM,
    Formula,
    NodeList,
    find_parent,
    get_subtree_end,
    has_one_child,
    trim_formula,
)
from semdeap.search.regression.expression.simple_constants import is_multiple_of_half

_MAX_REWRITES = 200  # per formula; guards against a cycle of rules
_MAX_QUARTER_TURNS = 1e9  # a larger phase has too few significant digits left to be reduced
_NO_TERM = -1


class Simplifier(Struct):
    """The inputs and scratch buffers of `simplify_formula`.

    Attributes:
        grammar: The functions and exponents that the result may contain.
        is_nonnegative: For each input, 1 if it has no negative value.
        builder: Scratch buffer for replacement subtrees. It is empty between rules.
        subtree_hashes: Scratch buffer for the hash of each node.
    """

    grammar: FormulaGrammar
    is_nonnegative: Longs
    builder: FormulaBuilder
    subtree_hashes: Longs

    @classmethod
    def create(cls, grammar: FormulaGrammar, is_nonnegative: Array) -> Simplifier:
        """Return a simplifier for inputs with the Boolean mask `is_nonnegative`."""
        return cls(
            grammar=grammar,
            is_nonnegative=is_nonnegative.astype(np.int64),
            builder=FormulaBuilder.create(),
            subtree_hashes=np.zeros(NODE_CAPACITY, np.int64),
        )


@kernel
def _scale_coefficient(formula: Formula, term: int, scale: float) -> None:
    """Multiply the coefficient of `term` by `scale`. It becomes trainable unless the result is ±1."""
    formula[term].value *= scale
    formula[term].is_trainable |= abs(formula[term].value) != 1


@kernel
def _scale_sum(formula: Formula, sum_node: int, scale: float, make_trainable: bool) -> None:
    """Multiply each coefficient of `sum_node` by `scale`."""
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        _scale_coefficient(formula, term, scale)
        formula[term].is_trainable |= make_trainable
        term = get_subtree_end(formula, term)


@kernel
def _count_fixed_coefficients(formula: Formula, sum_node: int) -> int:
    count = 0
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        count += not formula[term].is_trainable
        term = get_subtree_end(formula, term)
    return count


@kernel
def _find_constant_term(formula: Formula, sum_node: int) -> int:
    """Return the first term of `sum_node` that has no factors, or `_NO_TERM`."""
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        if formula[term].subtree_size == 1:
            return term
        term = get_subtree_end(formula, term)
    return _NO_TERM


@inline
def _contains_input(formula: Formula, root: int) -> bool:
    for node in range(root, get_subtree_end(formula, root)):  # noqa: SIM110
        if formula[node].symbol == INPUT:
            return True
    return False


@kernel
def _reduce_phase(grammar: FormulaGrammar, formula: Formula, term: int, factor: int, phase_term: int) -> bool:
    """Rewrite sin(x + c) or cos(x + c) so that c is nearest to 0, by changing the function and the sign of `term`."""
    record = formula[factor]
    phase = formula[phase_term]
    if record.is_trainable or record.value != math.floor(record.value):
        step = 4  # quarter turns; the base of a real exponent must keep its sign
    elif grammar.sin < 0 or grammar.cos < 0:
        step = 2  # only one of the two functions is available
    else:
        step = 1
    quarter_turns = step * np.rint(phase.value / (step * math.pi / 2))
    if quarter_turns == 0 or abs(quarter_turns) > _MAX_QUARTER_TURNS:
        return False
    phase.value -= quarter_turns * math.pi / 2
    phase.is_trainable = True
    quadrant = (int(quarter_turns) + (record.symbol == grammar.cos)) % 4
    record.symbol = grammar.cos if quadrant % 2 else grammar.sin
    if quadrant >= 2:
        formula[term].value *= (-1.0) ** record.value
    return True


@kernel
def _can_distribute_exponent(simplifier: Simplifier, formula: Formula, group: int) -> bool:
    """Return whether `(c*a*b)**p` at `group` equals `c**p * a**p * b**p`, with exponents that the grammar allows."""
    grammar = simplifier.grammar
    exponent = formula[group].value
    if exponent == math.floor(exponent) and not formula[group].is_trainable:
        return True
    inner_sum = group + 1
    inner_term = inner_sum + 1
    factor_count = 0
    factor = inner_term + 1
    while factor < get_subtree_end(formula, inner_term):
        record = formula[factor]
        is_nonnegative_input = record.symbol == INPUT and simplifier.is_nonnegative[record.symbol_index] != 0
        if not (is_nonnegative_input or record.symbol == grammar.exp):
            return False
        if not (grammar.allows_real_exponents or is_multiple_of_half(exponent * record.value)):
            return False
        factor_count += 1
        factor = get_subtree_end(formula, factor)
    adds_parameters = formula[group].is_trainable != 0 and factor_count > 1
    return formula[inner_term].value > 0 and not adds_parameters


@kernel
def _distribute_exponent(simplifier: Simplifier, formula: Formula, term: int, group: int) -> bool:
    """Rewrite `(c*a*b)**p` at `group` as `a**p * b**p`, and multiply the coefficient of `term` by `c**p`."""
    exponent = formula[group].value
    inner_sum = group + 1
    inner_term = inner_sum + 1
    _scale_coefficient(formula, term, formula[inner_term].value ** exponent)
    formula[term].is_trainable |= formula[inner_term].is_trainable
    factor = inner_term + 1
    while factor < get_subtree_end(formula, inner_term):
        formula[factor].value *= exponent
        formula[factor].is_trainable |= formula[group].is_trainable
        factor = get_subtree_end(formula, factor)
    append_nodes(simplifier.builder, formula, inner_term + 1, get_subtree_end(formula, inner_term))
    return splice_subtree(formula, term, group, simplifier.builder)


@kernel
def _normalize_group(formula: Formula, term: int, group: int) -> bool:
    """Rewrite `c*(a*x + b)**p`, where a, b and c are trainable, as `c'*(±x + b')**p`.

    The coefficient that becomes ±1 is that of the largest term in `group`.
    """
    inner_sum = group + 1
    if not formula[term].is_trainable or _count_fixed_coefficients(formula, inner_sum):
        return False
    largest_term = inner_sum + 1
    inner_term = inner_sum + 1
    while inner_term < get_subtree_end(formula, inner_sum):
        if formula[inner_term].subtree_size > formula[largest_term].subtree_size:
            largest_term = inner_term
        inner_term = get_subtree_end(formula, inner_term)
    divisor = abs(formula[largest_term].value)
    _scale_sum(formula, inner_sum, 1 / divisor, True)
    formula[largest_term].value = math.copysign(1.0, formula[largest_term].value)
    formula[largest_term].is_trainable = False
    _scale_coefficient(formula, term, divisor ** formula[group].value)
    return True


@kernel
def _rewrite_factor(simplifier: Simplifier, formula: Formula, term: int, factor: int) -> bool:
    """Apply the first rule that matches `factor`, a child of `term`."""
    grammar = simplifier.grammar
    record = formula[factor]
    argument = factor + 1
    if record.value == 0:  # x**0 = 1
        return splice_subtree(formula, term, factor, simplifier.builder)
    is_grouped_product = record.symbol == GROUP and has_one_child(formula, argument)
    if is_grouped_product and _can_distribute_exponent(simplifier, formula, factor):
        return _distribute_exponent(simplifier, formula, term, factor)
    if not _contains_input(formula, factor):  # the coefficient absorbs a constant factor once it is optimized
        formula[term].is_trainable = True
        return splice_subtree(formula, term, factor, simplifier.builder)
    if record.symbol == GROUP:
        return not is_grouped_product and _normalize_group(formula, term, factor)
    if record.symbol == grammar.exp and (record.value != 1 or record.is_trainable):  # exp(x)**p = exp(p*x)
        _scale_sum(formula, argument, record.value, record.is_trainable != 0)
        record.value = 1.0
        record.is_trainable = False
        return True
    constant_term = _find_constant_term(formula, argument) if record.subtree_size > 1 else _NO_TERM
    if constant_term == _NO_TERM:
        return False
    if record.symbol == grammar.exp:  # exp(x + c) = exp(c)*exp(x)
        _scale_coefficient(formula, term, math.exp(formula[constant_term].value))
        return splice_subtree(formula, argument, constant_term, simplifier.builder)
    if record.symbol in (grammar.sin, grammar.cos):
        return _reduce_phase(grammar, formula, term, factor, constant_term)
    return False


@kernel
def _rewrite_term(simplifier: Simplifier, formula: Formula, sum_node: int, term: int) -> bool:
    """Delete `term` from `sum_node` if its coefficient is 0, or expand it if it has the form `c*(a + b)`."""
    record = formula[term]
    is_only_term = has_one_child(formula, sum_node)
    if abs(record.value) <= NEARLY_ZERO and not (is_only_term and record.subtree_size == 1):
        if is_only_term:
            append_constant(simplifier.builder, 0.0, False)
        return splice_subtree(formula, sum_node, term, simplifier.builder)
    group = term + 1
    inner_sum = group + 1
    if not has_one_child(formula, term) or formula[group].symbol != GROUP:
        return False
    if formula[group].value != 1 or formula[group].is_trainable:
        return False
    if record.is_trainable and _count_fixed_coefficients(formula, inner_sum) > 1:
        return False  # expanding would add parameters
    if record.is_trainable and is_only_term and sum_node > 0 and formula[sum_node - 1].symbol == GROUP:
        return False  # `_distribute_exponent` will move the coefficient out of the enclosing group
    _scale_sum(formula, inner_sum, record.value, record.is_trainable != 0)
    append_nodes(simplifier.builder, formula, inner_sum + 1, get_subtree_end(formula, inner_sum))
    return splice_subtree(formula, sum_node, term, simplifier.builder)


@kernel
def _merge_siblings(simplifier: Simplifier, formula: Formula, parent: int, node: int) -> bool:
    """Merge `node` with a later sibling: `a*x + b*x`, `x**a * x**b` or `exp(a)*exp(b)`."""
    record = formula[node]
    exp = simplifier.grammar.exp
    is_exponential = record.node_type == FACTOR and record.symbol == exp and record.value == 1
    sibling = get_subtree_end(formula, node)
    while sibling < get_subtree_end(formula, parent):
        sibling_record = formula[sibling]
        if simplifier.subtree_hashes[sibling] == simplifier.subtree_hashes[node]:
            record.value += sibling_record.value
            record.is_trainable |= sibling_record.is_trainable or (record.node_type == TERM and abs(record.value) != 1)
            return splice_subtree(formula, parent, sibling, simplifier.builder)
        if is_exponential and sibling_record.symbol == exp and sibling_record.value == 1:
            argument = node + 1
            sibling_argument = sibling + 1
            append_nodes(simplifier.builder, formula, argument + 1, get_subtree_end(formula, argument))
            splice_nodes(formula, sibling_argument, sibling_argument + 1, sibling_argument + 1, simplifier.builder)
            return splice_subtree(formula, parent, node, simplifier.builder)
        sibling = get_subtree_end(formula, sibling)
    return False


@inline
def _must_be_trainable(formula: Formula, node: int) -> bool:
    """Return whether the value of `node` is a parameter. Only 0, ±1 and exponents in halves can be fixed."""
    record = formula[node]
    if record.node_type == TERM:
        # Coefficients are optimized by relative updates, which cannot change 0.
        return record.value != 0 and (record.is_trainable != 0 or abs(record.value) != 1)
    return record.is_trainable != 0 or not is_multiple_of_half(record.value)


@inline
def _rewrite_node(simplifier: Simplifier, formula: Formula, node: int) -> bool:
    """Apply the first rule that matches the term or factor `node`."""
    formula[node].is_trainable = _must_be_trainable(formula, node)
    parent = find_parent(formula, node)
    if formula[node].node_type == TERM:
        has_changed = _rewrite_term(simplifier, formula, parent, node)
    else:
        has_changed = _rewrite_factor(simplifier, formula, parent, node)
    return has_changed or _merge_siblings(simplifier, formula, parent, node)


@kernel
def simplify_formula(simplifier: Simplifier, formula: Formula) -> bool:
    """Rewrite `formula` in place, bottom-up, until no rule applies. The nodes of a form are left unchanged.

    Return False if a value is not finite, or if the rules do not terminate.
    """
    for _ in range(_MAX_REWRITES):
        hash_subtrees(formula, simplifier.subtree_hashes, include_parameters=True)
        has_changed = False
        node = formula[0].subtree_size - 1
        while node > 0 and not has_changed:
            record = formula[node]
            if not math.isfinite(record.value):
                return False
            if record.node_type != SUM and not record.is_fixed_by_form:
                has_changed = _rewrite_node(simplifier, formula, node)
            node -= 1
        if not has_changed:
            return True
    return False


def simplify_copy(grammar: FormulaGrammar, is_nonnegative: Array, nodes: NodeList) -> Array | None:
    """Return `nodes` as a simplified formula, or None if they exceed the capacity or `simplify_formula` fails."""
    if len(nodes) >= NODE_CAPACITY:
        return None
    formula = np.zeros(NODE_CAPACITY, NODE_DTYPE)
    formula[: len(nodes)] = nodes
    if not simplify_formula(Simplifier.create(grammar, is_nonnegative), formula):
        return None
    return trim_formula(formula)
