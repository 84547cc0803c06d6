import numpy as np
from deap import gp
from helpers import EngineFixture
from hypothesis import given
from hypothesis import strategies as st

from semdeap.operators.registry import OPERATORS

OPERATOR_NAMES = [name for name in OPERATORS if name not in ("SGX", "SGM")]  # their trees are too large to decode


@given(
    problem=st.sampled_from(["R1", "F09", "NPAR4", "IMAJ7"]),
    seed=st.integers(0, 2**40),
    operator_names=st.lists(st.sampled_from(OPERATOR_NAMES), min_size=1, max_size=5),
    memory_mb=st.sampled_from([0.001, 100]),
)
def test_cached_outputs_match_deap_after_variation_and_garbage_collection(problem, seed, operator_names, memory_mb):
    fixture = EngineFixture(problem, seed, 16, memory_mb=memory_mb)
    engine = fixture.engine
    for name in operator_names:
        engine.build_library(fixture.population)
        fixture.population = fixture.apply_operator(name, max_depth=7)
        texts = list(map(str, fixture.decode_trees()))
        node_count = engine.store.node_count
        engine.collect_garbage(fixture.population)
        assert list(map(str, fixture.decode_trees())) == texts
        assert engine.store.node_count <= node_count
    for root, tree in zip(fixture.population, fixture.decode_trees(), strict=True):
        if "INFLATE" not in operator_names:  # it has no depth limit
            assert gp.PrimitiveTree(tree).height < 7
        np.testing.assert_array_equal(engine.get_semantics(root), fixture.evaluate_with_deap(tree))
