import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdeap.numerics.hash_table import allocate_table, count_distinct_keys


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3), max_size=200))
def test_count_distinct_keys_equals_set_size(keys):
    assert count_distinct_keys(np.array(keys, np.int64)) == len(set(keys))


def test_count_distinct_keys_resolves_collisions():
    keys = np.random.default_rng(0).integers(5000, size=10_000)
    assert count_distinct_keys(keys) == len(np.unique(keys))


@pytest.mark.parametrize("capacity", [0, 1, 32, 33, 1000])
def test_allocated_table_has_power_of_two_length_and_is_at_most_half_full(capacity):
    slot_count = len(allocate_table(capacity))
    assert slot_count.bit_count() == 1
    assert slot_count >= 2 * capacity
