"""The compressed format of a run's history."""

import numpy as np

from semdeap.sweep.results.history import pack_history, unpack_history


def test_round_trip_keeps_six_digits_at_any_magnitude():
    history = np.random.default_rng(0).random((100, 3)) * [1e-200, 1, 1e300]
    column_names, restored = unpack_history(pack_history(["a", "b", "c"], history))
    assert column_names == ["a", "b", "c"]
    np.testing.assert_allclose(restored, history, rtol=1e-6, atol=0)
