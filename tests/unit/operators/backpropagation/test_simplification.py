import numpy as np


def test_simp_reduces_size_and_preserves_outputs(fixture):
    fixture.engine.build_library(fixture.population, by_size=True)
    parents = fixture.decode_trees()
    children = fixture.decode_trees(fixture.apply_operator("SIMP"))
    for parent, child in zip(parents, children, strict=True):
        expected = fixture.evaluate_with_deap(parent)
        np.testing.assert_allclose(fixture.evaluate_with_deap(child), expected, rtol=0, atol=1.11e-15)
    assert sum(map(len, children)) < sum(map(len, parents))
