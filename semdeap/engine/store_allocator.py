"""Memory management of the node store: its initial contents, its growth, and when to collect garbage."""

import math

import numpy as np

from semdeap.engine.garbage_collection import compact_store
from semdeap.engine.node_store import EVICTED, FALSE_ROW, FIRST_TERMINAL_ROW, NODE_DTYPE, TRUE_ROW, NodeStore
from semdeap.jit.arrays import Array, allocate_aligned, allocate_ints

_BYTES_PER_MB = 2**20
_MAX_CACHE_BYTES = 2**60  # replaces an infinite memory limit
_MIN_EVICTABLE_ROW_COUNT = 32  # granted even if they exceed the memory limit
_FULL_CACHE_RATIO = 4  # the cache is allocated in full once the node capacity reaches 1/4 of its row limit

_MIN_GARBAGE_NODE_COUNT = 8192  # fewer new nodes do not repay a collection
_INITIAL_SPARE_NODE_COUNT = 3 * _MIN_GARBAGE_NODE_COUNT  # capacity beyond the first collection's threshold
_NARROW_ROW_WIDTH = 4  # words; rows up to this width take little of the CPU cache
_NARROW_ROW_GARBAGE_FACTOR = 4  # how many times more garbage is tolerated with such rows
_WIDE_ROW_WIDTH = 96  # words; from this width, reusing rows saves more time than collecting costs
_LOW_FREE_ROW_COUNT = 4096  # with fewer free rows, eviction is imminent
_EAGER_GARBAGE_FRACTION = 1 / 8  # new nodes per live node that start a collection if rows are wide or scarce


class StoreAllocator:
    """Allocates and enlarges the arrays of a `NodeStore`, and decides when to collect its garbage.

    Args:
        store: A store with its `grammar`, `domain` and `frame`. The other arrays are allocated here.
        terminal_outputs: The outputs of each input and named constant, in symbol order, each of shape (case count,).
        memory_mb: The limit on the cache of outputs, in megabytes.

    Attributes:
        permanent_node_count: The number of nodes that are never collected: `NOTHING` and the terminals.
        initial_capacity: The node capacity for the first call of `resize_store`.
    """

    def __init__(self, store: NodeStore, terminal_outputs: list[Array], memory_mb: float) -> None:
        row_width = store.domain.row_width
        self._store = store
        self.permanent_node_count = len(terminal_outputs) + 1
        self._live_node_count = self.permanent_node_count
        self._fixed_row_count = FIRST_TERMINAL_ROW + len(terminal_outputs)

        cache_bytes = int(min(memory_mb * _BYTES_PER_MB, _MAX_CACHE_BYTES))
        row_bytes = row_width * np.dtype(np.float64).itemsize
        self._max_row_count = max(self._fixed_row_count + _MIN_EVICTABLE_ROW_COUNT, cache_bytes // row_bytes)

        self._has_wide_rows = row_width >= _WIDE_ROW_WIDTH
        self._min_garbage_count = _MIN_GARBAGE_NODE_COUNT
        if row_width <= _NARROW_ROW_WIDTH:
            self._min_garbage_count *= _NARROW_ROW_GARBAGE_FACTOR
        self.initial_capacity = self.permanent_node_count + self._min_garbage_count + _INITIAL_SPARE_NODE_COUNT

        self._create_fixed_rows(terminal_outputs)
        self._create_permanent_nodes()

    def _create_fixed_rows(self, terminal_outputs: list[Array]) -> None:
        """Create a cache with only the reserved rows and the rows of `terminal_outputs`, which are never evicted."""
        domain = self._store.domain
        rows = allocate_aligned((self._fixed_row_count, domain.row_width))
        rows[FALSE_ROW] = domain.pack_outputs(np.zeros(domain.cases))
        rows[TRUE_ROW] = domain.pack_outputs(np.ones(domain.cases))
        for row, outputs in enumerate(terminal_outputs, FIRST_TERMINAL_ROW):
            rows[row] = domain.pack_outputs(outputs)
        self._store.frame.rows = rows
        self._store.free_rows = allocate_ints(0)

    def _create_permanent_nodes(self) -> None:
        """Create `NOTHING`, whose fields are all zero, and a leaf for each terminal."""
        store = self._store
        max_arity = len(store.frame.argument_rows)
        store.node_count = self.permanent_node_count
        store.nodes = np.zeros(store.node_count, NODE_DTYPE)
        store.children = np.zeros((store.node_count, max_arity), np.int32)
        terminals = store.nodes[1:]
        terminals[["size", "leaf_count", "depth"]] = 1
        terminals["symbol"] = np.arange(len(terminals))
        terminals["fingerprint"] = math.nan
        terminals["row"] = FIRST_TERMINAL_ROW + terminals["symbol"]

    @property
    def terminal_rows(self) -> Array:
        """A view of the terminals' outputs, of shape (terminal count, row width)."""
        return self._store.frame.rows[FIRST_TERMINAL_ROW : self._fixed_row_count]

    def double_row_limit(self) -> None:
        """Let the next `resize_store` exceed the memory limit, because a kernel has pinned every row."""
        self._max_row_count *= 2

    def resize_store(self, capacity: int) -> None:
        """Reallocate the store for `capacity` nodes, keeping its nodes and cached outputs. All pins are released."""
        store = self._store
        max_arity = store.children.shape[1]
        nodes = np.empty(capacity, NODE_DTYPE)
        nodes[: store.node_count] = store.nodes[: store.node_count]
        store.nodes = nodes
        children = np.empty((capacity, max_arity), np.int32)
        children[: store.node_count] = store.children[: store.node_count]
        store.children = children

        store.recompute_stack = np.empty((capacity, 2), np.int32)
        store.is_reachable = allocate_ints(capacity + 1)
        store.traversal_stack = allocate_ints(capacity * max_arity)
        store.substitutes = allocate_ints(capacity)
        store.is_dependent = allocate_ints(capacity)

        # Unwritten pages use no memory, and a late copy would hold the old and new caches at once, exceeding the limit.
        is_near_limit = _FULL_CACHE_RATIO * capacity >= self._max_row_count
        row_count = self._max_row_count if is_near_limit else capacity + FIRST_TERMINAL_ROW
        if row_count > len(store.frame.rows):
            self._enlarge_cache(row_count)
        self._rebuild_free_list()

    def _enlarge_cache(self, row_count: int) -> None:
        """Reallocate the cache with `row_count` rows. The evictable rows move to its end."""
        store = self._store
        fixed_count = self._fixed_row_count
        old_rows = store.frame.rows
        shift = row_count - len(old_rows)
        rows = allocate_aligned((row_count, store.domain.row_width))
        rows[:fixed_count] = old_rows[:fixed_count]
        rows[fixed_count + shift :] = old_rows[fixed_count:]
        store.frame.rows = rows
        store.free_rows = allocate_ints(row_count)
        node_rows = store.nodes["row"][self.permanent_node_count : store.node_count]
        node_rows[node_rows != EVICTED] += shift

    def _rebuild_free_list(self) -> None:
        """Release all pins, and list the unused rows so that the highest is allocated first.

        A result then lies below its arguments. LLVM's alias check selects the scalar loop if it lies just above one.
        """
        store = self._store
        nodes = store.nodes[: store.node_count]
        nodes["pin_count"] = 0
        is_free = np.ones(len(store.frame.rows), bool)
        is_free[: self._fixed_row_count] = False
        is_free[nodes["row"][nodes["row"] != EVICTED]] = False
        free_rows = np.flatnonzero(is_free)
        store.free_row_count = len(free_rows)
        store.free_rows[: len(free_rows)] = free_rows

    def clear_store(self) -> None:
        """Free every node except the permanent ones."""
        self._store.node_count = self.permanent_node_count
        self._live_node_count = self.permanent_node_count
        self._rebuild_free_list()

    def invalidate_outputs(self) -> None:
        """Evict the outputs and reset the fingerprints of every node except the permanent ones."""
        nodes = self._store.nodes[self.permanent_node_count : self._store.node_count]
        nodes["row"] = EVICTED
        nodes["fingerprint"] = math.nan
        self._rebuild_free_list()

    def should_collect_garbage(self) -> bool:
        """Return whether enough nodes were added since the last collection to repay another."""
        new_count = self._store.node_count - self._live_node_count
        if new_count > self._live_node_count and new_count > self._min_garbage_count:
            return True
        is_eager = self._has_wide_rows or self._store.free_row_count < _LOW_FREE_ROW_COUNT
        return is_eager and new_count > _EAGER_GARBAGE_FRACTION * self._live_node_count

    def collect_garbage(self, roots: Array) -> None:
        """Free the nodes that are unreachable from `roots`, and renumber `roots` in place."""
        compact_store(self._store, roots)
        self._live_node_count = self._store.node_count
