"""Exact search of a real library for a batch of queries, which reads each block once for the whole batch.

If the sketch groups cases, the entries that it cannot prune are next compared case by case in single precision. That is
a lower bound too, so the results equal those of `search_exact`.
"""

import math
from typing import Annotated

import numba
import numpy as np

from semdeap.engine.inversion.desired_semantics import VALUE_ROW
from semdeap.engine.library.exact_search import (
    compute_fingerprint_bound,
    count_blocks,
    count_superblocks,
    estimate_sort_key,
    find_start_block,
    is_trivial_query,
    mask_candidate_entries,
    scan_block,
    scan_superblock,
)
from semdeap.engine.library.lower_bounds import (
    QuerySketches,
    compute_entry_bounds,
    compute_pruning_threshold,
    pad_to_lanes,
    sketch_query,
)
from semdeap.engine.library.matching import (
    Match,
    SubtreeConstraints,
    create_empty_match,
    is_eligible,
    update_best_match,
)
from semdeap.engine.library.sketch import MAX_GROUP_COUNT, MIN_FINGERPRINT_ORDER_CASES, clip_outputs
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import NodeStore, get_outputs
from semdeap.jit.arrays import Array, Floats2, Singles, allocate_aligned
from semdeap.jit.intrinsics import LANE_COUNT, count_trailing_zeros, mask_lanes_at_most, reduce_min_lanes
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.jit.struct import Struct
from semdeap.semantic_vector import Domain, copy_row

_BATCH_BYTES = 1_000_000  # of clipped query values, so that a batch stays in the CPU cache
_MIN_BATCH_SIZE = 16
_MAX_BATCH_SIZE = 256
_CASES_PER_EXIT_TEST = 8 * LANE_COUNT  # cases summed between tests for an early exit
_MIN_DIFFERENCE = np.float32(1e-30)  # replaces NaN; far below the tolerance, and one instruction cheaper than 0
_GOLDEN_FRACTION = 0.618  # of the block count: a stride that spreads consecutive visits evenly
_NO_BLOCK = -1

_STATE_DTYPE = np.dtype(
    [
        ("type", np.int64),  # the fields of the query's `SubtreeConstraints`
        ("max_depth", np.int64),
        ("current_subtree", np.int64),
        ("node", np.int64),  # the fields of its best `Match` so far
        ("distance", np.float64),
        ("rank", np.int64),
        ("threshold", np.float64),  # the pruning threshold for that distance; -inf once the query is finished
        ("sort_key", np.float64),  # the result of `estimate_sort_key`
        ("scanned_block", np.int64),  # the block that was scanned first, or `_NO_BLOCK`
        ("candidate_mask", np.int64),  # the entries of the current block that may be nearer
    ]
)


class QueryBatch(Struct):
    """Queries with one desired value per case, and the state of their searches.

    Attributes:
        desired: The desired values, of shape (batch size, row width).
        states: Each query's constraints and best match so far.
        sketches: Each query's sketch.
        clipped_outputs: Scratch of `_compare_candidates`: one entry's outputs in single precision.
    """

    desired: Floats2
    states: Annotated[Array, numba.from_dtype(_STATE_DTYPE)[::1]]
    sketches: QuerySketches
    clipped_outputs: Singles

    @classmethod
    def create(cls, domain: Domain) -> QueryBatch:
        """Allocate a batch for as many queries in `domain` as fit the CPU cache."""
        query_bytes = pad_to_lanes(domain.cases) * np.dtype(np.float32).itemsize
        batch_size = min(max(_BATCH_BYTES // query_bytes, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE)
        return cls(
            desired=allocate_aligned((batch_size, domain.row_width)),
            states=np.empty(batch_size, _STATE_DTYPE),
            sketches=QuerySketches.create(domain.cases, batch_size, max_row_count=1),
            clipped_outputs=allocate_aligned((pad_to_lanes(domain.row_width),), np.float32),
        )


@inline
def add_query(
    library: SubtreeLibrary,
    store: NodeStore,
    batch: QueryBatch,
    query_index: int,
    desired: Floats2,
    constraints: SubtreeConstraints,
) -> None:
    """Store the first row of `desired` and the `constraints` in `batch` at `query_index`."""
    copy_row(desired[VALUE_ROW], batch.desired[query_index])
    state = batch.states[query_index]
    state.type, state.max_depth, state.current_subtree = constraints
    state.sort_key = estimate_sort_key(library, store, desired, constraints, 0)


@inline
def get_query_constraints(batch: QueryBatch, query_index: int) -> SubtreeConstraints:
    """Return the constraints that `add_query` stored at `query_index`."""
    state = batch.states[query_index]
    return SubtreeConstraints(state.type, state.max_depth, state.current_subtree)


@inline
def get_query_result(batch: QueryBatch, query_index: int) -> Match:
    """Return the best match of the query at `query_index`, without its `entry`. It is final after `run_queries`."""
    state = batch.states[query_index]
    return Match(state.node, state.distance, state.rank, 0)


@inline
def _get_query_values(batch: QueryBatch, query_index: int) -> Floats2:
    """Return the desired semantics of the query at `query_index`, of shape (1, row width)."""
    return batch.desired[query_index : query_index + 1]


@inline
def _set_query_result(batch: QueryBatch, query_index: int, match: Match) -> None:
    """Store `match` as the best match of the query at `query_index`, and update its pruning threshold."""
    state = batch.states[query_index]
    state.node = match.node
    state.distance = match.distance
    state.rank = match.rank
    group_count = batch.sketches.records[query_index].group_count
    state.threshold = compute_pruning_threshold(batch.sketches, query_index, match.distance, group_count)


@kernel
def _try_entry(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_index: int, entry: int) -> None:
    """Make `entry` the result of the query at `query_index`, if it is eligible and a better match."""
    if is_eligible(library, store, entry, get_query_constraints(batch, query_index)):
        desired = _get_query_values(batch, query_index)
        best = get_query_result(batch, query_index)
        allow_early_exit = not batch.sketches.records[query_index].out_of_range_count
        _set_query_result(batch, query_index, update_best_match(library, store, desired, entry, best, allow_early_exit))


@inline
def _try_block(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_index: int, block: int) -> None:
    """Update the result of the query at `query_index` by `scan_block`."""
    desired = _get_query_values(batch, query_index)
    constraints = get_query_constraints(batch, query_index)
    best = get_query_result(batch, query_index)
    best = scan_block(library, store, desired, constraints, best, block, batch.sketches, query_index)
    _set_query_result(batch, query_index, best)


@kernel
def _start_query(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_index: int) -> None:
    """Sketch the query at `query_index`, and find a first match to bound its search."""
    state = batch.states[query_index]
    sketch_query(library.sketch, _get_query_values(batch, query_index), batch.sketches, query_index)
    _set_query_result(batch, query_index, create_empty_match(math.inf))
    if library.entry_count == 0:
        return
    block = find_start_block(library, state.sort_key)
    state.scanned_block = block
    if is_trivial_query(library, store, get_query_constraints(batch, query_index), batch.sketches, query_index):
        _try_entry(library, store, batch, query_index, library.lowest_rank_entry)
        state.threshold = -math.inf
    elif store.domain.cases <= MAX_GROUP_COUNT:
        _try_block(library, store, batch, query_index, block)
    else:  # bounds on groups are loose, so only the entry with the lowest is tried
        state.scanned_block = _NO_BLOCK
        bounds = compute_entry_bounds(library.sketch, block, batch.sketches, query_index, 1, math.inf)
        lane = count_trailing_zeros(mask_lanes_at_most(bounds, reduce_min_lanes(bounds)))
        _try_entry(library, store, batch, query_index, block * LANE_COUNT + lane)


@inline
def _find_candidates(library: SubtreeLibrary, batch: QueryBatch, query_index: int, block: int, case_count: int) -> int:
    """Return a bit mask of the entries of `block` that neither the fingerprints nor the sketch can prune."""
    state = batch.states[query_index]
    if block == state.scanned_block:
        return 0
    is_fingerprint_exact = batch.sketches.records[query_index].in_range_count == case_count
    if is_fingerprint_exact and compute_fingerprint_bound(library, block, state.sort_key) > state.distance:
        return 0
    bounds = compute_entry_bounds(library.sketch, block, batch.sketches, query_index, 1, state.threshold)
    return mask_candidate_entries(library, block, bounds, state.threshold)


@inline_fastmath
def _sum_absolute_differences(values: Singles, outputs: Singles, start: int, stop: int) -> float:
    """Return the Manhattan distance on the cases in `range(start, stop)` where `values` is not NaN."""
    total = np.float32(0)
    for case in range(start, stop):
        difference = abs(values[case] - outputs[case])
        total += difference if difference > _MIN_DIFFERENCE else _MIN_DIFFERENCE
    return float(total)


@inline
def _can_match_best(batch: QueryBatch, query_index: int, excess: float) -> bool:
    """Return whether the entry in `batch.clipped_outputs`, with this `excess`, may tie or beat the best match."""
    sketches = batch.sketches
    values = sketches.clipped_values[query_index]
    best_distance = batch.states[query_index].distance
    threshold = compute_pruning_threshold(sketches, query_index, best_distance, _CASES_PER_EXIT_TEST)
    threshold += min(excess, sketches.records[query_index].max_credit)
    distance = 0.0
    start = 0
    while start < len(values) and distance <= threshold:
        stop = min(start + _CASES_PER_EXIT_TEST, len(values))
        distance += _sum_absolute_differences(values, batch.clipped_outputs, start, stop)
        start += _CASES_PER_EXIT_TEST
    return distance <= threshold


@kernel
def _compare_candidates(
    library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_count: int, block: int, entry_mask: int
) -> None:
    """Compare each entry of `block` in `entry_mask` with the queries whose `candidate_mask` includes it."""
    while entry_mask:
        lane = count_trailing_zeros(entry_mask)
        entry_mask &= entry_mask - 1
        entry = block * LANE_COUNT + lane
        outputs = get_outputs(store, library.nodes[entry])
        excess = clip_outputs(outputs, library.sketch.clip_limit, batch.clipped_outputs)
        for query_index in range(query_count):
            is_candidate = batch.states[query_index].candidate_mask >> lane & 1
            if is_candidate and _can_match_best(batch, query_index, excess):
                _try_entry(library, store, batch, query_index, entry)


@inline
def _find_coprime_stride(count: int) -> int:
    """Return a stride that visits each of `count` indices once, in a scattered order.

    In sorted order each block would be slightly nearer than the last, and few would be pruned.
    """
    stride = int(count * _GOLDEN_FRACTION) + 1
    while math.gcd(stride, count) > 1:
        stride += 1
    return stride


@kernel
def _run_by_superblocks(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_count: int) -> None:
    """Finish the queries on a library in Morton order, where a whole superblock fits the CPU cache."""
    superblock_count = count_superblocks(library)
    stride = _find_coprime_stride(superblock_count)
    for step in range(superblock_count):
        superblock = step * stride % superblock_count
        for query_index in range(query_count):
            state = batch.states[query_index]
            if state.threshold > -math.inf:
                best = scan_superblock(
                    library,
                    store,
                    _get_query_values(batch, query_index),
                    get_query_constraints(batch, query_index),
                    get_query_result(batch, query_index),
                    superblock,
                    state.scanned_block,
                    batch.sketches,
                    query_index,
                )
                _set_query_result(batch, query_index, best)


@kernel
def _run_by_blocks(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_count: int) -> None:
    """Finish the queries on a library in fingerprint order."""
    case_count = store.domain.cases
    is_ungrouped = case_count <= MAX_GROUP_COUNT
    block_count = count_blocks(library)
    stride = _find_coprime_stride(block_count)
    for step in range(block_count):
        block = step * stride % block_count
        entry_mask = 0
        for query_index in range(query_count):
            candidate_mask = _find_candidates(library, batch, query_index, block, case_count)
            if candidate_mask and (is_ungrouped or not batch.sketches.records[query_index].in_range_count):
                _try_block(library, store, batch, query_index, block)  # a case-by-case bound would prune no more
                candidate_mask = 0
            batch.states[query_index].candidate_mask = candidate_mask
            entry_mask |= candidate_mask
        _compare_candidates(library, store, batch, query_count, block, entry_mask)


@kernel
def run_queries(library: SubtreeLibrary, store: NodeStore, batch: QueryBatch, query_count: int) -> None:
    """Search for the first `query_count` queries of `batch`. Separate batches can run in parallel."""
    for query_index in range(query_count):
        _start_query(library, store, batch, query_index)
    if store.domain.cases < MIN_FINGERPRINT_ORDER_CASES:
        _run_by_superblocks(library, store, batch, query_count)
    else:
        _run_by_blocks(library, store, batch, query_count)
