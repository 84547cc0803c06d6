"""The defining properties of hoist mutation, point mutation and SLIM's two mutations."""

import numpy as np
import pytest
from helpers import EngineFixture, list_subtrees

SLIM_STEP = 0.5


def list_parents_and_children(problem, operator_name):
    fixture = EngineFixture(problem, size=100)
    children = fixture.decode_trees(fixture.apply_operator(operator_name))
    return list(zip(fixture.decode_trees(), children, strict=True))


@pytest.mark.parametrize("problem", ["R1", "IMUX6"])
def test_hoist_returns_a_proper_subtree(problem):
    for parent, child in list_parents_and_children(problem, "HOIST"):
        if child == parent:
            assert parent.height < 2
        else:
            assert child in list_subtrees(parent)[1:]


@pytest.mark.parametrize("problem", ["R1", "IMUX6"])
def test_point_mutation_changes_one_node(problem):
    for parent, child in list_parents_and_children(problem, "POINT"):
        assert [node.arity for node in child] == [node.arity for node in parent]
        change_count = sum(old.name != new.name for old, new in zip(parent, child, strict=True))
        assert change_count == 1 or "if_" in str(parent)  # no other function has the arity of `if_`


@pytest.fixture(params=[{}, {"trees": 1}, {"trees": 1, "absolute": True}], ids=["SIG2", "SIG1", "ABS"])
def variant(request):
    """The options of INFLATE that select a variant of SLIM."""
    return request.param


def compute_slim_outputs(variant, product):
    """Return the outputs of well-conditioned programs: initially, after one and two INFLATEs, and after a DEFLATE."""
    fixture = EngineFixture("F10", size=40)
    options = {"step": SLIM_STEP, "product": product, **variant}
    one_block_roots = fixture.apply_operator("INFLATE", fixture.population, **options)
    two_block_roots = fixture.apply_operator("INFLATE", one_block_roots, **options)
    deflated_roots = fixture.apply_operator("DEFLATE", two_block_roots)
    stages = fixture.population, one_block_roots, two_block_roots, deflated_roots
    outputs = np.array([[fixture.engine.get_semantics(root) for root in roots] for roots in stages])
    initial, _, two_blocks, _ = outputs
    is_well_conditioned = (np.abs([initial, two_blocks]) < 1e6).all(axis=(0, 2)) & initial.all(axis=1)
    return outputs[:, is_well_conditioned]


@pytest.mark.parametrize("product", [False, True])
def test_inflate_changes_outputs_by_at_most_step(variant, product):
    initial, one_block, _, _ = compute_slim_outputs(variant, product)
    changes = one_block / initial - 1 if product else one_block - initial
    assert 0.2 < np.abs(changes).max() <= SLIM_STEP
    assert changes.min() < 0 < changes.max()


@pytest.mark.parametrize("product", [False, True])
def test_deflate_removes_either_of_two_blocks(variant, product):
    initial, one_block, two_blocks, deflated = compute_slim_outputs(variant, product)
    second_block_only = initial * two_blocks / one_block if product else initial + two_blocks - one_block
    is_first_removed = np.isclose(deflated, second_block_only).all(axis=1)
    is_second_removed = np.isclose(deflated, one_block).all(axis=1)
    assert (is_first_removed | is_second_removed).all()
    assert min(is_first_removed.sum(), is_second_removed.sum()) > 5


@pytest.mark.parametrize("product", [False, True])
def test_deflate_restores_parent_of_inflate(variant, product):
    fixture = EngineFixture("F10", size=40)
    one_block_roots = fixture.apply_operator("INFLATE", fixture.population, step=SLIM_STEP, product=product, **variant)
    np.testing.assert_array_equal(fixture.apply_operator("DEFLATE", one_block_roots), fixture.population)


def test_deflate_copies_parent_without_blocks():
    fixture = EngineFixture("F10", size=40)
    np.testing.assert_array_equal(fixture.apply_operator("DEFLATE"), fixture.population)
