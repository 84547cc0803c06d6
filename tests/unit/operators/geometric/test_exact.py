import numpy as np
from helpers import compute_case_errors

LEAVES_ONLY = {"grow_min": 1, "grow_max": 1}


def apply_sgx(fixture):
    """Return each child of SGX with its two parents, as trees."""
    parents = fixture.decode_trees()
    children = fixture.decode_trees(fixture.apply_operator("SGX", **LEAVES_ONLY))
    return [(child, (parents[index], parents[index ^ 1])) for index, child in enumerate(children)]


def test_sgx_child_lies_between_parents(fixture):
    for child, parents in apply_sgx(fixture):
        outputs = fixture.evaluate_with_deap(child)
        parent_outputs = np.array([fixture.evaluate_with_deap(parent) for parent in parents])
        tolerance = 1e-12 * np.abs(parent_outputs).max(axis=0)
        assert not (outputs < parent_outputs.min(axis=0) - tolerance).any()
        assert not (outputs > parent_outputs.max(axis=0) + tolerance).any()


def test_sgx_child_size_matches_review(fixture):
    weight_size, overhead = (1, 4) if fixture.engine.domain.is_boolean else (6, 5)
    for child, parents in apply_sgx(fixture):
        assert len(child) == sum(map(len, parents)) + 2 * weight_size + overhead


def test_sgm_changes_one_boolean_case_or_at_most_step(fixture):
    children = fixture.decode_trees(fixture.apply_operator("SGM"))
    changes = []
    for parent, child in zip(fixture.decode_trees(), children, strict=True):
        case_changes = compute_case_errors(fixture.evaluate_with_deap(parent), fixture.evaluate_with_deap(child))
        changes.append(case_changes[case_changes < 1e15])
    if fixture.engine.domain.is_boolean:
        assert max(map(np.sum, changes)) == 1
    else:
        assert 0 < max(map(np.max, changes)) <= 0.1 + 1e-9
