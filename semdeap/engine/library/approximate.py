"""Alternatives to the exact search: the thesis's approximate search (§6.5), and the review's nearest constant."""

import math

from semdeap.engine.inversion.desired_semantics import DEFINED_ROW, VALUE_ROW, compute_distance, is_in_range
from semdeap.engine.library.linear_scan import compute_weighted_distance
from semdeap.engine.library.matching import (
    Match,
    SubtreeConstraints,
    create_empty_match,
    is_eligible,
    update_best_match,
)
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import NodeStore, get_outputs
from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.intrinsics import view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.quickselect import select_kth_smallest
from semdeap.numerics.rng import RandomState, draw_index
from semdeap.semantic_vector import MAX_CASE_ERROR, clamp_magnitude, get_case_bit

_NO_CASE = -1


@inline
def _draw_defined_case(store: NodeStore, desired: Floats2, random: RandomState) -> int:
    """Return a uniformly random case on which `desired` has a value, by reservoir sampling, or else `_NO_CASE`."""
    selected_case = _NO_CASE
    defined_count = 0
    for case in range(store.domain.cases):
        if store.domain.is_boolean:
            has_value = get_case_bit(view_as_int64(desired[DEFINED_ROW]), case) == 1
        else:
            has_value = is_in_range(desired[VALUE_ROW, case])
        if has_value:
            defined_count += 1
            if draw_index(random, defined_count) == 0:
                selected_case = case
    return selected_case


@kernel
def _compute_entry_error(library: SubtreeLibrary, store: NodeStore, desired: Floats2, entry: int, case: int) -> float:
    """Return the absolute difference between `entry` and `desired` on `case`, or 0 for `_NO_CASE`."""
    if case == _NO_CASE:
        return 0.0
    outputs = get_outputs(store, library.nodes[entry])
    if store.domain.is_boolean:
        desired_bit = get_case_bit(view_as_int64(desired[VALUE_ROW]), case)
        return float(desired_bit ^ get_case_bit(view_as_int64(outputs), case))
    return abs(desired[VALUE_ROW, case] - clamp_magnitude(outputs[case], MAX_CASE_ERROR / 2))


@kernel
def search_approximate(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    constraints: SubtreeConstraints,
    random: RandomState,
    candidate_count: int,
) -> Match:
    """Return the match nearest to `desired` among the `candidate_count` entries that are nearest on one random case."""
    case = _draw_defined_case(store, desired, random)
    best = create_empty_match(math.inf)
    scores = library.scores

    # Find the largest error of any candidate.
    eligible_count = 0
    for entry in range(library.entry_count):
        if is_eligible(library, store, entry, constraints):
            scores[eligible_count] = _compute_entry_error(library, store, desired, entry, case)
            eligible_count += 1
    if eligible_count == 0:
        return best
    candidate_count = min(candidate_count, eligible_count)
    max_error = select_kth_smallest(scores[:eligible_count], candidate_count - 1)

    # Among the entries with exactly that error, those of lowest rank are the candidates.
    tied_candidate_count = 0
    for index in range(candidate_count):
        tied_candidate_count += scores[index] == max_error
    tied_entry_count = 0
    for entry in range(library.entry_count):
        error = _compute_entry_error(library, store, desired, entry, case)
        if error == max_error and is_eligible(library, store, entry, constraints):
            scores[tied_entry_count] = library.ranks[entry]
            tied_entry_count += 1
    max_tied_rank = select_kth_smallest(scores[:tied_entry_count], tied_candidate_count - 1)

    for entry in range(library.entry_count):
        error = _compute_entry_error(library, store, desired, entry, case)
        is_candidate = error < max_error or (error == max_error and library.ranks[entry] <= max_tied_rank)
        if is_candidate and is_eligible(library, store, entry, constraints):
            best = update_best_match(library, store, desired, entry, best, False)
    return best


@kernel
def _find_weighted_median(values: Floats, weights: Floats, candidates: Floats) -> float:
    """Return the weighted median of the in-range `values`, by bisection on its rank.

    `candidates` holds those same values, and is reordered.
    """
    low = 0
    high = len(candidates) - 1
    while low < high:
        middle = (low + high) // 2
        pivot = select_kth_smallest(candidates, middle)
        weight_balance = 0.0
        for case in range(len(weights)):
            if is_in_range(values[case]):
                weight_balance += weights[case] if values[case] <= pivot else -weights[case]
        if weight_balance > 0:
            high = middle
        else:
            low = middle + 1
    return select_kth_smallest(candidates, low)


@kernel
def find_nearest_constant(library: SubtreeLibrary, store: NodeStore, desired: Floats2) -> tuple[float, float]:
    """Return the weighted median of the real `desired` values, and its distance from them.

    If `desired` has several rows, the result is the nearest of their medians. Without values, the distance is infinite.
    """
    weights = store.domain.case_weights
    candidates = library.median_candidates
    outputs = library.constant_outputs
    best_constant = 0.0
    best_distance = math.inf
    for row in range(len(desired)):
        values = desired[row]
        value_count = 0
        for case in range(store.domain.cases):
            candidates[value_count] = values[case]
            value_count += is_in_range(values[case])
        if value_count == 0:
            continue
        if len(weights):
            median = _find_weighted_median(values, weights, candidates[:value_count])
            outputs[:] = median
            distance = compute_weighted_distance(desired, weights, outputs, best_distance)
        else:
            median = select_kth_smallest(candidates[:value_count], value_count // 2)
            outputs[:] = median
            distance = compute_distance(store.domain, desired, outputs, best_distance)
        if distance < best_distance:
            best_constant = median
            best_distance = distance
    return best_constant, best_distance
