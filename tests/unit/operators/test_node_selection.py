import numpy as np
import pytest
from helpers import EngineFixture
from scipy import stats

from semdeap.operators.node_selection import select_node
from semdeap.operators.shared_settings import Rules

DRAW_COUNT = 5000


def list_node_levels(tree):
    levels = []
    pending_levels = [0]
    for node in tree:
        levels.append(pending_levels.pop())
        pending_levels += [levels[-1] + 1] * node.arity
    return levels


def compute_equal_depth_probabilities(tree):
    levels = list_node_levels(tree)
    return [1 / (tree.height + 1) / levels.count(level) for level in levels]


def compute_koza_probabilities(tree):
    leaf_count = sum(node.arity == 0 for node in tree)
    return [0.1 / leaf_count if node.arity == 0 else 0.9 / (len(tree) - leaf_count) for node in tree]


@pytest.mark.parametrize(
    ("equal_depth", "compute_probabilities"),
    [(False, compute_koza_probabilities), (True, compute_equal_depth_probabilities)],
)
def test_selected_nodes_follow_expected_distribution(equal_depth, compute_probabilities):
    fixture = EngineFixture("IMUX6")
    candidates = zip(fixture.population, fixture.decode_trees(), strict=True)
    root, tree = max(candidates, key=lambda candidate: (candidate[1].height, -len(candidate[1])))
    rules = Rules(equal_depth=equal_depth)
    counts = np.zeros(len(tree))
    for _ in range(DRAW_COUNT):
        select_node(fixture.workspace, rules, root, fixture.workspace.first)
        counts[fixture.get_hole_index(fixture.workspace.first)] += 1
    assert stats.chisquare(counts, DRAW_COUNT * np.array(compute_probabilities(tree))).pvalue > 0.001
