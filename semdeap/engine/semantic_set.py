"""A hash set of nodes keyed by their semantics, for semantic initialization and diversity statistics.

Semantics are equal within a tolerance, so they cannot be hashed directly. The key is the cell of the fingerprint on a
coarse grid, and a lookup probes every cell within the fingerprint tolerance.
"""

import math

import numpy as np

from semdeap.engine.node_store import NodeStore, get_fingerprint, get_node_type, get_output_pair
from semdeap.jit.arrays import Floats, Ints, allocate_ints
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.hash_table import (
    EMPTY_SLOT,
    allocate_table,
    compute_slot_count,
    get_first_slot,
    get_next_slot,
    insert_value,
)
from semdeap.semantic_vector import are_semantics_equal


class SemanticSet(Struct):
    """Nodes that differ pairwise in type or in semantics.

    Attributes:
        members: The nodes, in insertion order.
        fingerprints: The fingerprint of each member.
        member_count: The number of members.
        table: Indices into `members`, hashed by grid cell.
        slot_count: The length of the prefix of `table` that is in use.
    """

    members: Ints
    fingerprints: Floats
    member_count: int
    table: Ints
    slot_count: int

    def allocate_members(self, capacity: int) -> None:
        """Replace the arrays with ones for `capacity` members. Call `clear_semantic_set` before the next use."""
        self.members = allocate_ints(capacity)
        self.fingerprints = np.empty(capacity)
        self.table = allocate_table(capacity)


@kernel
def clear_semantic_set(semantic_set: SemanticSet, expected_count: int) -> None:
    """Empty `semantic_set`, and size its hash table for `expected_count` members."""
    semantic_set.slot_count = min(compute_slot_count(expected_count), len(semantic_set.table))
    semantic_set.table[: semantic_set.slot_count] = EMPTY_SLOT
    semantic_set.member_count = 0


@inline
def are_nodes_equivalent(store: NodeStore, first: int, second: int) -> bool:
    """Return whether the nodes `first` and `second` have equal semantics and the same type."""
    first_outputs, second_outputs = get_output_pair(store, first, second)
    if not are_semantics_equal(store.domain, first_outputs, second_outputs):
        return False
    return get_node_type(store, first) == get_node_type(store, second)


@inline
def _get_grid_cell(store: NodeStore, fingerprint: float) -> int:
    """Return the index of the grid cell that contains `fingerprint`."""
    return math.floor(fingerprint * store.domain.fingerprint_grid_scale + 0.5)


@inline
def find_or_add_member(semantic_set: SemanticSet, store: NodeStore, node: int) -> int:
    """Return the index of the member that is equivalent to `node`. If there is none, add `node` first."""
    fingerprint = get_fingerprint(store, node)
    tolerance = store.domain.fingerprint_tolerance
    table = semantic_set.table[: semantic_set.slot_count]
    first_cell = _get_grid_cell(store, fingerprint - tolerance)
    last_cell = _get_grid_cell(store, fingerprint + tolerance)
    for cell in range(first_cell, last_cell + 1):
        slot = get_first_slot(table, cell)
        while table[slot] != EMPTY_SLOT:
            index = table[slot]
            if abs(semantic_set.fingerprints[index] - fingerprint) <= tolerance:
                member = semantic_set.members[index]
                if member == node or are_nodes_equivalent(store, member, node):
                    return index
            slot = get_next_slot(table, slot)

    new_index = semantic_set.member_count
    insert_value(table, _get_grid_cell(store, fingerprint), new_index)
    semantic_set.members[new_index] = node
    semantic_set.fingerprints[new_index] = fingerprint
    semantic_set.member_count += 1
    return new_index
