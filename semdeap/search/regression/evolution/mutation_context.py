"""The state that all mutations share, and the steps that begin and end each of them."""

import numpy as np

from semdeap.jit.arrays import Array, Floats, Longs, allocate_aligned
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.rng import RandomState, draw_index, uniform
from semdeap.search.regression.config.mutation import MutationConfig
from semdeap.search.regression.evolution.basis_search import NO_NODE, BasisSearch
from semdeap.search.regression.evolution.offspring import OffspringEvaluator, evaluate_offspring
from semdeap.search.regression.expression.builder import FormulaBuilder, append_input, reset_builder, splice_nodes
from semdeap.search.regression.expression.nodes import (
    ALL_INPUTS,
    FORM_PART,
    INPUT,
    NODE_CAPACITY,
    NODE_DTYPE,
    TERM,
    Formula,
    copy_formula,
    find_parent,
    get_input_bit,
    get_subtree_end,
)
from semdeap.search.regression.initialization.basis_library import MAX_COMBINED_INPUTS, BasisMatrix
from semdeap.search.regression.optimization.domain_check import find_min_max
from semdeap.search.regression.optimization.tape import Tape, get_input_row

_MAX_INPUT_DRAWS = 500  # rejected draws after which `draw_input` takes the first input of the mask
_INITIAL_EXPONENT = 1e-9  # of an inserted input: no effect yet, but simplification would delete an exponent of 0


class MutationContext(Struct):
    """A differentiated parent, from which mutations build offspring in `evaluator.formula`.

    Attributes:
        config: Probabilities of the mutations' variants.
        parent: The formula to mutate.
        tape: The values, adjoints and Jacobian of `parent`. The offspring are evaluated on another tape.
        evaluator: Evaluates the offspring.
        basis_search: Selects basis functions for the residual-guided mutations.
        random: The random generator.
        ranked_inputs: Indices of the inputs that may be drawn, the most relevant first.
        part_input_masks: For each part of a form, the mask of the inputs that it may contain.
        builder: Scratch buffer for the subtrees that a mutation inserts.
        offspring_sensitivity: Scratch buffer for rescaling a mutated term, of shape (samples,).
    """

    config: MutationConfig
    parent: Formula
    tape: Tape
    evaluator: OffspringEvaluator
    basis_search: BasisSearch
    random: RandomState
    ranked_inputs: Longs
    part_input_masks: Longs
    builder: FormulaBuilder
    offspring_sensitivity: Floats

    @classmethod
    def create(
        cls,
        *,
        tape: Tape,
        evaluator: OffspringEvaluator,
        basis_matrix: BasisMatrix,
        random: RandomState,
        ranked_inputs: Array,
        part_input_masks: Array,
        config: MutationConfig,
    ) -> MutationContext:
        """Return a context without a parent. `tape` must be distinct from that of `evaluator`, on the same data."""
        return cls(
            config=config.to_struct(),
            parent=np.zeros(NODE_CAPACITY, NODE_DTYPE),
            tape=tape,
            evaluator=evaluator,
            basis_search=BasisSearch.create(basis_matrix, tape, random, len(ranked_inputs), config.basis_search),
            random=random,
            ranked_inputs=ranked_inputs,
            part_input_masks=part_input_masks,
            builder=FormulaBuilder.create(),
            offspring_sensitivity=allocate_aligned((tape.sample_count,)),
        )


@inline
def draw_bernoulli(context: MutationContext, probability: float) -> bool:
    """Return True with this `probability`."""
    return uniform(context.random) < probability


@kernel
def draw_node(context: MutationContext, node_type: int) -> int:
    """Draw one of the parent's nodes of `node_type` outside a form, by reservoir sampling, or return `NO_NODE`."""
    parent = context.parent
    selected = NO_NODE
    count = 0
    for node in range(parent[0].subtree_size):
        if parent[node].node_type == node_type and not parent[node].is_fixed_by_form:
            count += 1
            if draw_index(context.random, count) == 0:
                selected = node
    return selected


@kernel
def get_input_mask(context: MutationContext, formula: Formula, node: int) -> int:
    """Return the mask of the inputs that may occur at `node`. Only an enclosing form part restricts them."""
    while node > 0 and formula[node].symbol != FORM_PART:
        node = find_parent(formula, node)
    return context.part_input_masks[formula[node].symbol_index] if node > 0 else ALL_INPUTS


@kernel
def draw_input(context: MutationContext, input_mask: int) -> int:
    """Draw the index of an input in `input_mask`, with a preference for the highest ranked."""
    for _ in range(_MAX_INPUT_DRAWS):
        candidate_count = len(context.ranked_inputs)
        if not draw_bernoulli(context, context.config.any_input_probability):
            candidate_count = min(candidate_count, MAX_COMBINED_INPUTS)
        index = context.ranked_inputs[draw_index(context.random, candidate_count)]
        if input_mask & get_input_bit(index):
            return index
    index = 0  # `ranked_inputs` excludes constant inputs, which may be all that a form part allows
    while not input_mask & get_input_bit(index):
        index += 1
    return index


@kernel
def start_offspring(context: MutationContext) -> Formula:
    """Empty the builder, reset the offspring to a copy of the parent, and return it."""
    reset_builder(context.builder)
    copy_formula(context.parent, context.evaluator.formula)
    return context.evaluator.formula


@kernel
def _is_positive_input(context: MutationContext, index: int) -> bool:
    """Return whether input number `index` is nonnegative in all data, and positive on the tape's samples."""
    if not context.evaluator.simplifier.is_nonnegative[index]:
        return False
    minimum, _ = find_min_max(get_input_row(context.tape, index))
    return minimum > 0


@kernel
def _unfreeze_monomial(context: MutationContext, term: int) -> None:
    """Give the offspring's `term` a trainable power of each positive input. Pruning removes the unneeded ones."""
    offspring = context.evaluator.formula
    if offspring[term].is_fixed_by_form:
        return
    missing_inputs = get_input_mask(context, offspring, term)
    term_end = get_subtree_end(offspring, term)
    factor = term + 1
    while factor < term_end:
        record = offspring[factor]
        if record.symbol == INPUT:
            index = record.symbol_index
            is_nonnegative = context.evaluator.simplifier.is_nonnegative[index] != 0
            if (is_nonnegative and record.value > 0) or _is_positive_input(context, index):
                record.is_trainable = True
            missing_inputs &= ~get_input_bit(index)
        factor = get_subtree_end(offspring, factor)
    for index in context.ranked_inputs[:MAX_COMBINED_INPUTS]:
        if missing_inputs & get_input_bit(index) and _is_positive_input(context, index):
            append_input(context.builder, index, _INITIAL_EXPONENT, True)
    offspring[term].is_trainable = True
    splice_nodes(offspring, term, term_end, term_end, context.builder)


@inline
def _has_input_factor(formula: Formula, term: int) -> bool:
    factor = term + 1
    while factor < get_subtree_end(formula, term):
        if formula[factor].symbol == INPUT:
            return True
        factor = get_subtree_end(formula, factor)
    return False


@kernel
def _unfreeze_all_monomials(context: MutationContext) -> None:
    """Apply `_unfreeze_monomial` to each nonconstant term that has an input as a factor or is in the root sum."""
    offspring = context.evaluator.formula
    for node in range(offspring[0].subtree_size - 1, 0, -1):  # backward, since insertions move the later nodes
        is_nonconstant_term = offspring[node].node_type == TERM and offspring[node].subtree_size > 1
        if is_nonconstant_term and (_has_input_factor(offspring, node) or find_parent(offspring, node) == 0):
            _unfreeze_monomial(context, node)


@inline
def _unfreeze_coefficients(formula: Formula) -> None:
    """Make every nonzero coefficient outside a form trainable."""
    for node in range(formula[0].subtree_size):
        record = formula[node]
        if record.node_type == TERM and not record.is_fixed_by_form and record.value != 0:
            record.is_trainable = True


@kernel
def submit_offspring(context: MutationContext, mutated_term: int) -> None:
    """Evaluate the offspring. With some probability, first make more of it, or of `mutated_term`, trainable."""
    config = context.config
    offspring = context.evaluator.formula
    draw = uniform(context.random)
    is_small = offspring[0].subtree_size < config.unfreeze_all_terms_node_limit
    if draw < config.unfreeze_coefficients_probability:
        _unfreeze_coefficients(offspring)
    elif draw < config.unfreeze_coefficients_probability + config.unfreeze_term_probability:
        _unfreeze_monomial(context, mutated_term)
    elif draw > 1 - config.unfreeze_all_terms_probability and is_small:
        _unfreeze_all_monomials(context)
    evaluate_offspring(context.evaluator, force=False)
