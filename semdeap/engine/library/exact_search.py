"""Exact nearest-neighbour search of the library, by branch and bound.

The result equals that of a linear scan. Fingerprints, bounding boxes and sketches give only lower bounds, and the
distance of every entry that they cannot prune is computed in full.
"""

import math

from semdeap.engine.inversion.desired_semantics import VALUE_ROW, is_in_range
from semdeap.engine.library.boolean_search import search_boolean
from semdeap.engine.library.lower_bounds import (
    QuerySketches,
    compute_box_bounds,
    compute_entry_bounds,
    compute_pruning_threshold,
    sketch_query,
)
from semdeap.engine.library.matching import (
    Match,
    SubtreeConstraints,
    create_empty_match,
    is_eligible,
    update_best_match,
)
from semdeap.engine.library.morton import compute_morton_code
from semdeap.engine.library.sketch import MIN_FINGERPRINT_ORDER_CASES
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import NodeStore, get_outputs
from semdeap.jit.arrays import Floats2
from semdeap.jit.intrinsics import (
    LANE_COUNT,
    Lanes,
    broadcast_lanes,
    count_trailing_zeros,
    mask_lanes_at_most,
    reduce_min_lanes,
)
from semdeap.jit.kernel import inline, kernel
from semdeap.semantic_vector import compute_fingerprint


@inline
def estimate_sort_key(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, constraints: SubtreeConstraints, in_range_count: int
) -> float:
    """Return the likely sort key of the entry nearest to `desired`.

    Unless `in_range_count` is the case count, the cases without an in-range value take the current subtree's outputs.
    """
    estimate = desired[VALUE_ROW]
    if in_range_count < store.domain.cases:
        current_outputs = get_outputs(store, constraints.current_subtree)
        estimate = library.estimated_outputs
        for case in range(len(estimate)):
            value = desired[VALUE_ROW, case]
            estimate[case] = value if is_in_range(value) else current_outputs[case]
    if store.domain.cases < MIN_FINGERPRINT_ORDER_CASES:
        return float(compute_morton_code(library.sketch, estimate))
    return compute_fingerprint(store.domain, estimate)


@inline
def count_blocks(library: SubtreeLibrary) -> int:
    """Return the number of blocks that hold the entries of `library`."""
    return (library.entry_count + LANE_COUNT - 1) // LANE_COUNT


@inline
def count_superblocks(library: SubtreeLibrary) -> int:
    """Return the number of superblocks that hold the blocks of `library`."""
    return (count_blocks(library) + LANE_COUNT - 1) // LANE_COUNT


@inline
def find_start_block(library: SubtreeLibrary, sort_key: float) -> int:
    """Return the last block that starts below `sort_key`, or else block 0, by a branch-free binary search."""
    block = 0
    range_length = count_blocks(library)
    while range_length > 1:
        half = range_length >> 1
        block += half if library.sort_keys[(block + half) * LANE_COUNT] < sort_key else 0
        range_length -= half
    return block


@inline
def compute_fingerprint_bound(library: SubtreeLibrary, block: int, fingerprint: float) -> float:
    """Return a lower bound on the distance from a semantics with `fingerprint` to the entries of `block`.

    The library must be in fingerprint order.
    """
    first_entry = block * LANE_COUNT
    last_entry = min(first_entry + LANE_COUNT, library.entry_count) - 1
    difference = max(library.sort_keys[first_entry] - fingerprint, fingerprint - library.sort_keys[last_entry])
    return difference - library.sort_tolerance


@inline
def _mask_candidate_lanes(bounds: Lanes, threshold: float, lane_count: int) -> int:
    """Return a bit mask of those of the first `lane_count` lanes whose `bounds` are at most `threshold`."""
    valid_mask = -1 if lane_count >= LANE_COUNT else ~(-1 << lane_count)
    return mask_lanes_at_most(bounds, threshold) & valid_mask


@inline
def mask_candidate_entries(library: SubtreeLibrary, block: int, bounds: Lanes, threshold: float) -> int:
    """Return a bit mask of the entries of `block` whose `bounds` are at most `threshold`."""
    return _mask_candidate_lanes(bounds, threshold, library.entry_count - block * LANE_COUNT)


@inline
def is_trivial_query(
    library: SubtreeLibrary,
    store: NodeStore,
    constraints: SubtreeConstraints,
    sketches: QuerySketches,
    query_index: int,
) -> bool:
    """Return whether the query has no defined case, and the entry that wins every tie is eligible."""
    query = sketches.records[query_index]
    has_defined_case = query.in_range_count != 0 or query.out_of_range_count != 0
    return not has_defined_case and is_eligible(library, store, library.lowest_rank_entry, constraints)


@kernel
def scan_block(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    constraints: SubtreeConstraints,
    best: Match,
    block: int,
    sketches: QuerySketches,
    query_index: int,
) -> Match:
    """Return the better of `best` and the nearest eligible entry of `block`, starting with the lowest bound."""
    query = sketches.records[query_index]
    threshold = compute_pruning_threshold(sketches, query_index, best.distance, query.group_count)
    bounds = compute_entry_bounds(library.sketch, block, sketches, query_index, len(desired), threshold)
    candidate_mask = mask_candidate_entries(library, block, bounds, threshold)
    lowest_bound_mask = mask_lanes_at_most(bounds, reduce_min_lanes(bounds)) if candidate_mask else 0
    while candidate_mask:
        lane = count_trailing_zeros((candidate_mask & lowest_bound_mask) or candidate_mask)
        candidate_mask &= ~(1 << lane)
        entry = block * LANE_COUNT + lane
        # Without an in-range case, all entries that have no excess are equally far, and only the rank decides.
        can_be_nearer = query.in_range_count or (query.out_of_range_count and library.sketch.blocks[block, -1, lane])
        if (can_be_nearer or library.ranks[entry] < best.rank) and is_eligible(library, store, entry, constraints):
            best = update_best_match(library, store, desired, entry, best, not query.out_of_range_count)
            threshold = compute_pruning_threshold(sketches, query_index, best.distance, query.group_count)
            candidate_mask &= mask_lanes_at_most(bounds, threshold)
    return best


@kernel
def scan_superblock(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    constraints: SubtreeConstraints,
    best: Match,
    superblock: int,
    skipped_block: int,
    sketches: QuerySketches,
    query_index: int,
) -> Match:
    """Apply `scan_block` to the blocks of `superblock` that bounding boxes do not prune, except `skipped_block`."""
    group_count = sketches.records[query_index].group_count
    has_one_row = len(desired) == 1
    threshold = compute_pruning_threshold(sketches, query_index, best.distance, group_count)
    if has_one_row:
        box_bounds = compute_box_bounds(library.sketch, superblock, sketches, query_index)
    else:
        box_bounds = broadcast_lanes(-math.inf)
    block_mask = _mask_candidate_lanes(box_bounds, threshold, count_blocks(library) - superblock * LANE_COUNT)
    while block_mask:
        block = superblock * LANE_COUNT + count_trailing_zeros(block_mask)
        block_mask &= block_mask - 1
        if block == skipped_block:
            continue
        if has_one_row:  # `scan_block` repeats this test, but here it is compiled for a constant row count
            bounds = compute_entry_bounds(library.sketch, block, sketches, query_index, 1, threshold)
            if not mask_lanes_at_most(bounds, threshold):
                continue
        best = scan_block(library, store, desired, constraints, best, block, sketches, query_index)
        threshold = compute_pruning_threshold(sketches, query_index, best.distance, group_count)
    return best


@inline
def _scan_in_morton_order(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    constraints: SubtreeConstraints,
    best: Match,
    sort_key: float,
) -> Match:
    """Scan the block of `sort_key` for a first bound, and then every superblock."""
    sketches = library.query_sketches
    start_block = find_start_block(library, sort_key)
    best = scan_block(library, store, desired, constraints, best, start_block, sketches, 0)
    for superblock in range(count_superblocks(library)):
        best = scan_superblock(library, store, desired, constraints, best, superblock, start_block, sketches, 0)
    return best


@inline
def _scan_in_fingerprint_order(
    library: SubtreeLibrary,
    store: NodeStore,
    desired: Floats2,
    constraints: SubtreeConstraints,
    best: Match,
    fingerprint: float,
) -> Match:
    """Scan the blocks outwards from `fingerprint`, until the difference of fingerprints alone prunes the rest."""
    sketches = library.query_sketches
    query = sketches.records[0]
    is_fingerprint_exact = query.in_range_count == store.domain.cases and len(desired) == 1
    block_count = count_blocks(library)
    upper_block = find_start_block(library, fingerprint)
    lower_block = upper_block - 1
    threshold = math.inf  # the first block nearly always has a candidate, so it is scanned without a test
    while lower_block >= 0 or upper_block < block_count:
        upper_side_bound = math.inf
        lower_side_bound = math.inf
        if upper_block < block_count:
            upper_side_bound = compute_fingerprint_bound(library, upper_block, fingerprint)
        if lower_block >= 0:
            lower_side_bound = compute_fingerprint_bound(library, lower_block, fingerprint)
        if is_fingerprint_exact and min(upper_side_bound, lower_side_bound) > best.distance:
            break
        if upper_side_bound <= lower_side_bound:
            block = upper_block
            upper_block += 1
        else:
            block = lower_block
            lower_block -= 1

        if threshold != math.inf:
            bounds = compute_entry_bounds(library.sketch, block, sketches, 0, len(desired), threshold)
            if not mask_lanes_at_most(bounds, threshold):
                continue
        best = scan_block(library, store, desired, constraints, best, block, sketches, 0)
        threshold = compute_pruning_threshold(sketches, 0, best.distance, query.group_count)
    return best


@kernel
def _search_real(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, constraints: SubtreeConstraints, best: Match
) -> Match:
    """Return the eligible entry nearest to `desired`, or the empty match `best` if none is within its distance."""
    sketches = library.query_sketches
    sketch_query(library.sketch, desired, sketches, 0)
    if is_trivial_query(library, store, constraints, sketches, 0):
        return update_best_match(library, store, desired, library.lowest_rank_entry, best, True)
    sort_key = estimate_sort_key(library, store, desired, constraints, sketches.records[0].in_range_count)
    if store.domain.cases < MIN_FINGERPRINT_ORDER_CASES:
        return _scan_in_morton_order(library, store, desired, constraints, best, sort_key)
    return _scan_in_fingerprint_order(library, store, desired, constraints, best, sort_key)


@inline
def search_exact(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, constraints: SubtreeConstraints, limit: float
) -> Match:
    """Return the entry nearest to `desired` that satisfies `constraints` and is within the distance `limit`."""
    empty_match = create_empty_match(limit)
    if library.entry_count == 0:
        return empty_match
    if store.domain.is_boolean:
        return search_boolean(library, store, desired, constraints, empty_match)
    return _search_real(library, store, desired, constraints, empty_match)
