"""Mark-and-compact garbage collection of the node store.

Children have lower indices than their parents, so marking and compaction are one linear pass each.
"""

import numpy as np

from semdeap.engine.node_store import EVICTED, NodeStore
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import kernel


@kernel
def truncate_store(store: NodeStore, node_count: int) -> None:
    """Free the nodes from index `node_count` on. No references to them may remain."""
    while store.node_count > node_count:
        store.node_count -= 1
        row = store.nodes[store.node_count].row
        if row != EVICTED:
            store.free_rows[store.free_row_count] = row
            store.free_row_count += 1


@kernel
def mark_reachable(store: NodeStore, roots: Ints) -> None:
    """Set `store.is_reachable` to 1 for `roots` and their descendants, and to 0 for the other nodes."""
    is_reachable = store.is_reachable
    children = store.children
    is_reachable[: store.node_count] = 0
    for root in roots:
        is_reachable[root] = 1
    for node in range(store.node_count - 1, 0, -1):
        if is_reachable[node]:
            for position in range(children.shape[1]):
                is_reachable[children[node, position]] = 1


@kernel
def compact_store(store: NodeStore, roots: Ints) -> None:
    """Free the nodes that are unreachable from `roots`, move the others down, and renumber `roots` in place."""
    mark_reachable(store, roots)
    nodes = store.nodes
    children = store.children
    free_rows = store.free_rows
    free_row_count = store.free_row_count
    new_indices = np.empty(store.node_count, np.int32)

    live_count = store.grammar.terminal_count + 1  # `NOTHING` and the terminals are permanent
    for node in range(live_count):
        new_indices[node] = node
    for node in range(live_count, store.node_count):
        if store.is_reachable[node]:
            new_indices[node] = live_count
            nodes[live_count] = nodes[node]
            for position in range(children.shape[1]):
                children[live_count, position] = new_indices[children[node, position]]
            live_count += 1
        elif nodes[node].row != EVICTED:
            free_rows[free_row_count] = nodes[node].row
            free_row_count += 1

    store.node_count = live_count
    store.free_row_count = free_row_count
    for index in range(len(roots)):
        roots[index] = new_indices[roots[index]]
