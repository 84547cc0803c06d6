"""The library: one subtree for each distinct semantics in the population (thesis §6.2).

It is rebuilt from scratch. One traversal lists the subtrees, a sort by fingerprint makes equal semantics adjacent, and
a scan keeps the subtree of lowest rank among each set of equals.
"""

import math

import numpy as np

from semdeap.engine.inversion.desired_semantics import MAX_DESIRED_VALUES
from semdeap.engine.library.lower_bounds import QuerySketches
from semdeap.engine.library.morton import compute_morton_code
from semdeap.engine.library.sketch import MIN_FINGERPRINT_ORDER_CASES, LibrarySketch
from semdeap.engine.node_store import EVICTED, NOTHING, PREFETCH_DISTANCE, NodeStore, get_fingerprint, prefetch_outputs
from semdeap.engine.semantic_set import are_nodes_equivalent
from semdeap.jit.arrays import Floats, Ints, Longs, allocate_aligned, allocate_ints
from semdeap.jit.intrinsics import LANE_COUNT, prefetch
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct

BOOLEAN_BLOCK_SIZE = 512  # entries that the Boolean search scores at a time

# A rank is a subtree's depth or size, followed by its visit index. Its 48 bits are exact in a double.
_VISIT_BITS = 28
_MAX_RANKED_SIZE = 2.0**20 - 1
_KEY_BITS = 62  # of a sort key, which must fit a signed 64-bit integer
_OVERSAMPLING_FACTOR = 3  # subtrees examined for each requested entry, since some are duplicates


class SubtreeLibrary(Struct):
    """Semantically distinct subtrees, in search order: by rank if Boolean, otherwise by `sort_keys`.

    Attributes:
        nodes: The root of each entry.
        depths: The depth of each entry. `matching.exclude_entry` overwrites it temporarily.
        ranks: The tie-breaker of each entry, lowest first: its depth or size, then its first occurrence.
        sort_keys: Each real entry's Morton code if there are few cases, and otherwise its fingerprint.
        sort_tolerance: How far a fingerprint can be out of order, or from that of an equal semantics.
        entry_count: The number of entries.
        lowest_rank_entry: The entry that wins every tie.
        sketch: The compact copy of the entries' outputs.
        visited_nodes: Scratch of `collect_entries`: every subtree, in order of first occurrence.
        packed_keys: Scratch of `collect_entries`: sort keys with an index in their low bits.
        query_sketches: Scratch of `exact_search`: the sketch of the current query.
        estimated_outputs: Scratch of `exact_search`: an estimate of the outputs of the nearest entry.
        block_distances: Scratch of `boolean_search`: the Hamming distances of one block.
        scores: Scratch with one value per entry, for a caller that selects entries by quickselect.
        median_candidates: Scratch of `find_nearest_constant`: the in-range desired values.
        constant_outputs: Scratch of `find_nearest_constant`: the outputs of a constant.
        excluded_entries: The entries that searches currently skip.
        excluded_count: The number of those.
    """

    nodes: Ints
    depths: Ints
    ranks: Longs
    sort_keys: Floats
    sort_tolerance: float
    entry_count: int
    lowest_rank_entry: int
    sketch: LibrarySketch
    visited_nodes: Ints
    packed_keys: Longs
    query_sketches: QuerySketches
    estimated_outputs: Floats
    block_distances: Longs
    scores: Floats
    median_candidates: Floats
    constant_outputs: Floats
    excluded_entries: Ints
    excluded_count: int

    @classmethod
    def create_empty(cls) -> SubtreeLibrary:
        """Return a library without entries. Its sketch must be fitted before `collect_entries` is called."""
        return cls(nodes=allocate_ints(0), sketch=LibrarySketch(group_starts=allocate_ints(0)))

    def collect_entries(self, store: NodeStore, programs: Ints, min_entry_count: int, by_size: bool) -> None:
        """Replace the entries with the distinct subtrees of `programs`. The caller then updates the sketch.

        Args:
            store: The node store.
            programs: The roots, in population order.
            min_entry_count: If positive, entries that rank below this many others may be omitted.
            by_size: Whether subtrees rank by size instead of depth.
        """
        self.excluded_count = 0
        if len(self.nodes) < store.node_count + LANE_COUNT:
            self._allocate_buffers(store, block_count=2 * store.node_count // LANE_COUNT + 2)
        subtree_count = _list_subtrees(store, programs, self.visited_nodes, self.packed_keys)
        index_bits = subtree_count.bit_length()

        candidate_count = _OVERSAMPLING_FACTOR * min_entry_count
        # Deduplicate only the lowest-ranked subtrees, and more of them until they give `min_entry_count` entries.
        while 0 < candidate_count < subtree_count:
            sizes = store.nodes["size" if by_size else "depth"].take(self.visited_nodes[:subtree_count])
            ranks = sizes + np.arange(subtree_count) / subtree_count  # the visit index breaks ties
            self.packed_keys[:candidate_count] = ranks.argpartition(candidate_count)[:candidate_count]
            if self._deduplicate_candidates(store, candidate_count, index_bits, by_size) >= min_entry_count:
                break
            self.packed_keys[:candidate_count] = np.arange(candidate_count)  # as `_list_subtrees` left them
            candidate_count *= _OVERSAMPLING_FACTOR
        else:
            self._deduplicate_candidates(store, subtree_count, index_bits, by_size)
        self._sort_entries(store)

    def _deduplicate_candidates(self, store: NodeStore, candidate_count: int, index_bits: int, by_size: bool) -> int:
        """Make entries of the subtrees whose visit indices start `packed_keys`, and return the entry count."""
        keys = self.packed_keys[:candidate_count]
        _pack_fingerprint_keys(self, store, keys, index_bits)
        keys.sort()
        return _keep_distinct_subtrees(self, store, keys, index_bits, by_size)

    def _sort_entries(self, store: NodeStore) -> None:
        """Put the entries, which are in fingerprint order, in search order."""
        domain = store.domain
        ranks = self.ranks[: self.entry_count]
        if domain.is_boolean:
            ranks.sort()
        elif len(domain.included_cases) == domain.cases < MIN_FINGERPRINT_ORDER_CASES:  # Morton codes read any case
            index_mask = (1 << self.entry_count.bit_length()) - 1
            _pack_morton_keys(self, store, index_mask)
            keys = self.packed_keys[: self.entry_count]
            keys.sort()
            ranks[:] = ranks.take(keys & index_mask)
            self.sort_keys[: self.entry_count] = keys
        _update_entries_from_ranks(self, store)

    def _allocate_buffers(self, store: NodeStore, block_count: int) -> None:
        """Replace all arrays with uninitialized ones for `block_count` blocks of entries."""
        capacity = block_count * LANE_COUNT
        domain = store.domain
        self.nodes = allocate_ints(capacity)
        self.depths = allocate_ints(capacity)
        self.ranks = np.empty(capacity, np.int64)
        self.sort_keys = np.empty(capacity)
        self.sketch.allocate_blocks(domain, block_count)
        self.visited_nodes = allocate_ints(capacity)
        self.packed_keys = np.empty(capacity, np.int64)
        self.query_sketches = QuerySketches.create(len(self.sketch.grouped_cases), 1, MAX_DESIRED_VALUES)
        self.estimated_outputs = allocate_aligned((domain.row_width,))
        self.block_distances = allocate_aligned((BOOLEAN_BLOCK_SIZE,), np.int64)
        self.scores = np.empty(capacity)
        self.median_candidates = np.empty(domain.cases)
        self.constant_outputs = allocate_aligned((domain.row_width,))
        self.excluded_entries = allocate_ints(capacity)


@kernel
def _list_subtrees(store: NodeStore, programs: Ints, visited_nodes: Ints, visit_indices: Longs) -> int:
    """List each node of `programs` once, in population and then prefix order, and return their count.

    `visit_indices` receives 0, 1, 2 and so on. The traversal is branch-free: it always writes, and advances if new.
    """
    is_visited = store.is_reachable
    stack = store.traversal_stack
    children = store.children
    is_visited[: store.node_count] = 0
    is_visited[NOTHING] = 1
    count = 0
    for root in programs:
        stack[0] = root
        stack_size = 1
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            visited_nodes[count] = node
            count += 1 - is_visited[node]
            is_visited[node] = 1
            for position in range(children.shape[1] - 1, -1, -1):
                child = children[node, position]
                stack[stack_size] = child
                stack_size += 1 - is_visited[child]
    for index in range(count):
        visit_indices[index] = index
    return count


@kernel
def _pack_fingerprint_keys(library: SubtreeLibrary, store: NodeStore, keys: Longs, index_bits: int) -> None:
    """Put each subtree's quantized fingerprint above its visit index, which is in the low `index_bits` of `keys`."""
    domain = store.domain
    visited_nodes = library.visited_nodes
    last_index = len(keys) - 1
    grid_scale = min(domain.fingerprint_grid_scale, 2.0 ** (_KEY_BITS - index_bits) / domain.max_fingerprint)
    library.sort_tolerance = 2 * (domain.fingerprint_tolerance + 1 / grid_scale)
    for index in range(len(keys)):
        prefetch(store.nodes, visited_nodes[keys[min(index + 2 * PREFETCH_DISTANCE, last_index)]])
        upcoming_node = visited_nodes[keys[min(index + PREFETCH_DISTANCE, last_index)]]
        prefetch_outputs(store, upcoming_node if math.isnan(store.nodes[upcoming_node].fingerprint) else NOTHING)
        cell = math.floor(get_fingerprint(store, visited_nodes[keys[index]]) * grid_scale + 0.5)
        keys[index] |= cell << index_bits


@inline
def _find_equivalent_entry(library: SubtreeLibrary, store: NodeStore, node: int, start: int, stop: int) -> int:
    """Return the first entry in `range(start, stop)` that is equivalent to `node`, or `stop` if there is none."""
    fingerprint = store.nodes[node].fingerprint
    for entry in range(start, stop):
        is_close = abs(library.sort_keys[entry] - fingerprint) <= store.domain.fingerprint_tolerance
        if is_close and are_nodes_equivalent(store, library.nodes[entry], node):
            return entry
    return stop


@kernel
def _keep_distinct_subtrees(
    library: SubtreeLibrary, store: NodeStore, keys: Longs, index_bits: int, by_size: bool
) -> int:
    """Make an entry of the lowest-ranked subtree of each semantics in the sorted `keys`, and return the entry count."""
    visited_nodes = library.visited_nodes
    ranks = library.ranks
    index_mask = (1 << index_bits) - 1
    last_index = len(keys) - 1
    window_start = 0  # the first entry whose fingerprint is near enough to be equal
    entry_count = 0
    for index in range(len(keys)):
        prefetch(store.nodes, visited_nodes[keys[min(index + 2 * PREFETCH_DISTANCE, last_index)] & index_mask])
        prefetch_outputs(store, visited_nodes[keys[min(index + PREFETCH_DISTANCE, last_index)] & index_mask])
        visit_index = keys[index] & index_mask
        node = visited_nodes[visit_index]
        record = store.nodes[node]
        min_fingerprint = record.fingerprint - library.sort_tolerance
        while window_start < entry_count and library.sort_keys[window_start] < min_fingerprint:
            window_start += 1
        entry = _find_equivalent_entry(library, store, node, window_start, entry_count)
        size = int(min(record.size if by_size else record.depth, _MAX_RANKED_SIZE))
        rank = size << _VISIT_BITS | visit_index
        is_new = entry == entry_count
        if is_new or rank < ranks[entry]:
            library.nodes[entry] = node
            library.sort_keys[entry] = record.fingerprint
            ranks[entry] = rank
            entry_count += is_new
    library.entry_count = entry_count
    return entry_count


@kernel
def _pack_morton_keys(library: SubtreeLibrary, store: NodeStore, index_mask: int) -> None:
    """Fill `packed_keys` with each entry's Morton code, with the entry's index in the bits of `index_mask`."""
    last_entry = library.entry_count - 1
    for entry in range(library.entry_count):
        prefetch(store.nodes, library.nodes[min(entry + 2 * PREFETCH_DISTANCE, last_entry)])
        prefetch_outputs(store, library.nodes[min(entry + PREFETCH_DISTANCE, last_entry)])
        row = store.nodes[library.nodes[entry]].row
        # The order affects only speed, so evicted outputs are not recomputed for it.
        code = 0 if row == EVICTED else compute_morton_code(library.sketch, store.frame.rows[row])
        library.packed_keys[entry] = code & ~index_mask | entry


@kernel
def _update_entries_from_ranks(library: SubtreeLibrary, store: NodeStore) -> None:
    """Set `nodes`, `depths` and `lowest_rank_entry` from the reordered `ranks`, which contain the visit indices."""
    library.lowest_rank_entry = 0
    for entry in range(library.entry_count):
        rank = library.ranks[entry]
        if rank < library.ranks[library.lowest_rank_entry]:
            library.lowest_rank_entry = entry
        node = library.visited_nodes[rank & ((1 << _VISIT_BITS) - 1)]
        library.nodes[entry] = node
        library.depths[entry] = store.nodes[node].depth
