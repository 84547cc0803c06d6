"""Library searches under case weights, or up to scale and offset (Virgolin, Alderliesten and Bosman, 2019).

The sketch's bounds hold for neither, so these searches scan every entry.
"""

import math

import numpy as np

from semdeap.engine.inversion.desired_semantics import VALUE_ROW, is_in_range
from semdeap.engine.library.exact_search import search_exact
from semdeap.engine.library.matching import (
    MAX_RANK,
    Match,
    SubtreeConstraints,
    create_empty_match,
    create_match,
    is_better_match,
    is_eligible,
)
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import (
    NOTHING,
    NodeStore,
    add_function_node,
    add_literal_node,
    get_node_type,
    get_outputs,
)
from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.kernel import inline, kernel
from semdeap.objectives.linear_scaling import (
    compute_explained_variance,
    compute_shifted_moments,
    solve_linear_scaling,
)
from semdeap.semantic_vector import compute_case_error

_TIE_TOLERANCE = 1e-13  # relative; explained variances this close differ only by rounding
_SCALING_DEPTH = 2  # levels that `add(mul(scale, entry), offset)` adds above an entry


@inline
def compute_weighted_distance(desired: Floats2, weights: Floats, outputs: Floats, limit: float) -> float:
    """Return the weighted Manhattan distance from `outputs` to the in-range values in the first row of `desired`.

    A sum that exceeds `limit` may be returned incomplete.
    """
    distance = 0.0
    for case in range(len(weights)):
        value = desired[VALUE_ROW, case]
        distance += weights[case] * compute_case_error(value, outputs[case]) if is_in_range(value) else 0.0
        if distance > limit:
            break
    return distance


@kernel
def _scan_entries(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    weights: Floats,
    constraints: SubtreeConstraints,
    limit: float,
) -> Match:
    """Return the eligible entry with the least weighted distance from `desired`, up to `limit`."""
    best = create_empty_match(limit)
    for entry in range(library.entry_count):
        if is_eligible(library, store, entry, constraints):
            outputs = get_outputs(store, library.nodes[entry])
            distance = compute_weighted_distance(desired, weights, outputs, best.distance)
            if is_better_match(library, entry, distance, best):
                best = create_match(library, entry, distance)
    return best


@inline
def search_weighted(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, weights: Floats, constraints: SubtreeConstraints
) -> tuple[int, float]:
    """Return the eligible subtree nearest to `desired` under the case `weights`, and its distance."""
    match = _scan_entries(library, store, desired, weights, constraints, math.inf)
    return match.node, match.distance


@inline
def find_nearest_entry(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, constraints: SubtreeConstraints, limit: float
) -> Match:
    """Return the eligible entry nearest to `desired`, up to `limit`, under the domain's case weights if it has any."""
    if len(store.domain.case_weights):
        return _scan_entries(library, store, desired, store.domain.case_weights, constraints, limit)
    return search_exact(library, store, desired, constraints, limit)


@kernel
def search_scaled(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, weights: Floats, constraints: SubtreeConstraints
) -> tuple[int, float]:
    """Add the subtree `scale * entry + offset` with the least weighted squared error from `desired`.

    If no entry explains any variance, the subtree is the constant `offset`.

    Returns:
        The root of the subtree, and its weighted Manhattan distance from `desired`.
    """
    values = desired[VALUE_ROW]
    fit_weights = np.empty(len(weights))
    weight_sum = 0.0
    weighted_value_sum = 0.0
    reference_case = 0
    for case in range(len(weights)):
        fit_weights[case] = weights[case] if is_in_range(values[case]) else 0.0
        if fit_weights[case]:
            weight_sum += fit_weights[case]
            weighted_value_sum += fit_weights[case] * values[case]
            reference_case = case
    if weight_sum == 0:
        return search_weighted(library, store, desired, weights, constraints)

    desired_mean = weighted_value_sum / weight_sum
    centered_values = np.empty(len(weights))
    for case in range(len(weights)):
        centered_values[case] = values[case] - desired_mean if fit_weights[case] else 0.0
        fit_weights[case] /= weight_sum

    entry_constraints = SubtreeConstraints(constraints.type, constraints.max_depth - _SCALING_DEPTH, NOTHING)
    best_node = NOTHING
    best_rank = MAX_RANK
    best_variance = 0.0
    scale = 0.0
    offset = desired_mean
    for entry in range(library.entry_count):
        node = library.nodes[entry]
        if not is_eligible(library, store, entry, entry_constraints):
            continue
        if get_node_type(store, node) != store.grammar.root_type:
            continue
        moments = compute_shifted_moments(get_outputs(store, node), centered_values, fit_weights, reference_case)
        explained_variance = compute_explained_variance(moments)
        wins_tie = explained_variance > best_variance * (1 - _TIE_TOLERANCE) and library.ranks[entry] < best_rank
        if explained_variance > best_variance * (1 + _TIE_TOLERANCE) or wins_tie:
            best_node = node
            best_rank = library.ranks[entry]
            best_variance = explained_variance
            scale, offset = solve_linear_scaling(moments, desired_mean)

    root = add_literal_node(store, offset)
    if best_node != NOTHING:
        arithmetic = store.grammar.arithmetic
        product = add_function_node(store, arithmetic.mul, add_literal_node(store, scale), best_node)
        root = add_function_node(store, arithmetic.add, product, root)
    return root, compute_weighted_distance(desired, weights, get_outputs(store, root), math.inf)
