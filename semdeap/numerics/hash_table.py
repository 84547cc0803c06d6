"""A hash table with open addressing and linear probing, for use in kernels.

A table is an int32 array whose length is a power of two. A slot holds `EMPTY_SLOT` or a non-negative value, usually an
index into the caller's records. Keys are not stored, so a lookup compares the records itself:

    slot = get_first_slot(table, key)
    while table[slot] != EMPTY_SLOT and not is_match(table[slot]):
        slot = get_next_slot(table, slot)

The caller must leave at least one slot empty.
"""

import numpy as np

from semdeap.jit.arrays import Array, Ints, Longs, allocate_ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.hashing import mix_hash

EMPTY_SLOT = -1
_MIN_SLOT_COUNT = 64
_SLOTS_PER_VALUE = 3  # a load factor of at most 1/3 keeps probe sequences short


def allocate_table(capacity: int) -> Array:
    """Return an uninitialized table that is at most half full with `capacity` values."""
    return allocate_ints(max(1 << (2 * capacity - 1).bit_length(), _MIN_SLOT_COUNT))


@inline
def compute_slot_count(value_count: int) -> int:
    """Return the preferred length of a table for `value_count` values."""
    slot_count = _MIN_SLOT_COUNT
    while slot_count < _SLOTS_PER_VALUE * value_count:
        slot_count *= 2
    return slot_count


@inline
def get_first_slot(table: Ints, key: int) -> int:
    """Return the first slot in the probe sequence of `key`."""
    return mix_hash(key) & (len(table) - 1)


@inline
def get_next_slot(table: Ints, slot: int) -> int:
    """Return the slot that follows `slot` in a probe sequence."""
    return (slot + 1) & (len(table) - 1)


@inline
def insert_value(table: Ints, key: int, value: int) -> None:
    """Store `value` in the first empty slot of the probe sequence of `key`."""
    slot = get_first_slot(table, key)
    while table[slot] != EMPTY_SLOT:
        slot = get_next_slot(table, slot)
    table[slot] = value


@kernel
def count_distinct_keys(keys: Longs) -> int:
    """Return the number of distinct elements of `keys`."""
    table = np.empty(compute_slot_count(len(keys)), np.int32)
    table[:] = EMPTY_SLOT
    distinct_count = 0
    for index, key in enumerate(keys):
        slot = get_first_slot(table, key)
        while table[slot] != EMPTY_SLOT and keys[table[slot]] != key:
            slot = get_next_slot(table, slot)
        distinct_count += table[slot] == EMPTY_SLOT
        table[slot] = index
    return distinct_count
