import numpy as np

from semdeap.operators.geometric.midpoint import compute_midpoint


def test_midpoint_is_mean_or_alternates_on_differing_bits(fixture):
    engine = fixture.engine
    for node1, node2 in fixture.population.reshape(-1, 2):
        midpoint = engine.domain.unpack_row(compute_midpoint(fixture.workspace, node1, node2))
        semantics1 = engine.get_semantics(node1)
        semantics2 = engine.get_semantics(node2)
        if engine.domain.is_boolean:
            follows_first = midpoint == semantics1
            assert follows_first[semantics1 == semantics2].all()
            assert np.diff(follows_first[semantics1 != semantics2]).all()
        else:
            np.testing.assert_array_equal(midpoint, (semantics1 + semantics2) / 2)
