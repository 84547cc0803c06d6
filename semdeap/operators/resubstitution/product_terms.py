"""Correction of a node's wrong cases by a product term, grown greedily as FOIL grows a rule (Quinlan, 1990).

The term is a conjunction of signals and negated signals that is true on a random wrong case, the *seed*. Literals are
added until the term covers no correct case, or no signal removes one.
"""

import math

import numpy as np

from semdeap.engine.inversion.desired_semantics import DEFINED_ROW, VALUE_ROW
from semdeap.engine.node_store import NOTHING, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Floats2, Ints, Longs
from semdeap.jit.intrinsics import count_trailing_zeros, popcount, view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import RandomState, draw_index
from semdeap.operators.resubstitution.gate_synthesis import (
    FIRST_ARGUMENT,
    NEGATION_MASK,
    SECOND_ARGUMENT,
    GateSynthesisTable,
    build_function,
)
from semdeap.operators.resubstitution.signals import Signals
from semdeap.semantic_vector import WORD_BITS, get_case_bit

_SIZE_PENALTY = 1e-6  # gain per gate or level; small enough that it only breaks ties


@inline
def _broadcast_complement(bit: int) -> int:
    """Return the mask whose xor with a word sets exactly those bits that equalled `bit`."""
    return bit - 1


@inline
def _draw_case(random: RandomState, case_mask: Longs) -> int:
    """Draw a case whose bit is set in `case_mask`, which must not be empty."""
    word = draw_index(random, len(case_mask))
    while case_mask[word] == 0:
        word = (word + 1) % len(case_mask)
    bits = case_mask[word]
    for _ in range(draw_index(random, popcount(bits))):
        bits &= bits - 1  # clears the lowest set bit
    return WORD_BITS * word + count_trailing_zeros(bits)


@inline
def _start_product_term(workspace: Workspace, desired: Floats2, site: int) -> int:
    """Draw and return the seed case, and set the covered cases to those of the empty term."""
    wrong = view_as_int64(workspace.gdo_wrong_cases)
    correct = view_as_int64(workspace.gdo_correct_cases)
    site_values = view_as_int64(get_outputs(workspace.store, site))
    desired_values = view_as_int64(desired)[VALUE_ROW]
    defined = view_as_int64(desired)[DEFINED_ROW]
    for word in range(len(wrong)):
        wrong[word] = defined[word] & (site_values[word] ^ desired_values[word])
    seed_case = _draw_case(workspace.random, wrong)
    # The term overrides the site, so it affects only the cases where the site has the same value as on the seed.
    polarity_mask = _broadcast_complement(get_case_bit(site_values, seed_case))
    for word in range(len(wrong)):
        affected = defined[word] & (site_values[word] ^ polarity_mask)
        correct[word] = affected & ~wrong[word]
        wrong[word] &= affected
    return seed_case


@kernel
def _select_best_literal(workspace: Workspace, signals: Signals, seed_case: int, active_words: Ints) -> int:
    """Return the signal whose literal has the highest FOIL gain, or NOTHING if none uncovers a correct case.

    Args:
        seed_case: Each signal is negated if necessary to make it true on this case.
        active_words: The indices of the words in which the term still covers a case.
    """
    store = workspace.store
    wrong = view_as_int64(workspace.gdo_wrong_cases)
    correct = view_as_int64(workspace.gdo_correct_cases)
    wrong_total = 0
    correct_total = 0
    for word in active_words:
        wrong_total += popcount(wrong[word])
        correct_total += popcount(correct[word])
    best_signal = NOTHING
    best_gain = -math.inf
    for signal in signals.nodes:
        values = view_as_int64(get_outputs(store, signal))
        polarity_mask = _broadcast_complement(get_case_bit(values, seed_case))
        wrong_count = 0
        correct_count = 0
        for word in active_words:
            literal = values[word] ^ polarity_mask
            wrong_count += popcount(literal & wrong[word])
            correct_count += popcount(literal & correct[word])
        precision_ratio = wrong_count * (wrong_total + correct_total) / ((wrong_count + correct_count) * wrong_total)
        gain = wrong_count * math.log(precision_ratio)
        gain -= _SIZE_PENALTY * (signals.costs[signal] + store.nodes[signal].depth)
        if correct_count < correct_total and gain > best_gain:
            best_signal = signal
            best_gain = gain
    return best_signal


@inline
def _restrict_covered_cases(workspace: Workspace, values: Longs, required_value: int, active_words: Ints) -> int:
    """Keep the covered cases on which `values` equal `required_value`, and compact `active_words` in place.

    Returns:
        The number of words that remain active.
    """
    wrong = view_as_int64(workspace.gdo_wrong_cases)
    correct = view_as_int64(workspace.gdo_correct_cases)
    polarity_mask = _broadcast_complement(required_value)
    active_count = 0
    for word in active_words:
        literal = values[word] ^ polarity_mask
        wrong[word] &= literal
        correct[word] &= literal
        active_words[active_count] = word
        active_count += (wrong[word] | correct[word]) != 0
    return active_count


@kernel
def patch_with_product_term(
    workspace: Workspace, table: GateSynthesisTable, desired: Floats2, signals: Signals, site: int
) -> int:
    """Return `site or term` or `site and not term`, which corrects some cases on which `site` differs from `desired`.

    At least one case must be wrong. Return NOTHING if no literal helps, or the primitive set cannot express the result.
    """
    store = workspace.store
    seed_case = _start_product_term(workspace, desired, site)
    active_words: Array = np.empty(store.domain.row_width, np.int32)
    for word in range(len(active_words)):
        active_words[word] = word
    term = NOTHING
    term_negation = 0  # `NEGATION_MASK` if the node `term` computes the negation of the product
    while True:
        signal = _select_best_literal(workspace, signals, seed_case, active_words)
        if signal == NOTHING:
            break
        values = view_as_int64(get_outputs(store, signal))
        seed_value = get_case_bit(values, seed_case)
        active_words = active_words[: _restrict_covered_cases(workspace, values, seed_value, active_words)]
        signal_negation = 0 if seed_value else NEGATION_MASK
        if term == NOTHING:
            term = signal
            term_negation = signal_negation
            continue
        conjunction = (FIRST_ARGUMENT ^ term_negation) & (SECOND_ARGUMENT ^ signal_negation)
        is_negation_smaller = table.gate_counts[conjunction ^ NEGATION_MASK] < table.gate_counts[conjunction]
        term_negation = NEGATION_MASK if is_negation_smaller else 0
        term = build_function(store, table, conjunction ^ term_negation, term, signal)
        if term == NOTHING:
            break
    product = FIRST_ARGUMENT ^ term_negation
    if get_case_bit(view_as_int64(desired)[VALUE_ROW], seed_case):
        return build_function(store, table, product | SECOND_ARGUMENT, term, site)
    return build_function(store, table, (product ^ NEGATION_MASK) & SECOND_ARGUMENT, term, site)
