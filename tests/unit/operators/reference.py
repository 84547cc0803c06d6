"""Comparison of an operator's kernel with a reference implementation of its pseudocode on DEAP trees."""

from helpers import configure_operator, list_subtrees, splice_subtree

from semdeap.operators.node_selection import select_crossover_points
from semdeap.operators.registry import OPERATORS
from semdeap.operators.standard import propose_subtree


def assert_matches_reference(fixture, name, reference, **settings):
    """Assert that the operator `name` gives the same children as `reference` from the same random state.

    Args:
        reference: Takes the `Rules` and the roots of one or two parents, and returns their children as trees.
        settings: The operator's settings, as for `configure_operator`.
    """
    random_state = fixture.workspace.random.state
    children = fixture.decode_trees(fixture.apply_operator(name, **settings))

    fixture.workspace.random.state = random_state
    rules = configure_operator(name, **settings).rules
    parent_groups = fixture.population.reshape(-1, OPERATORS[name].parent_count)
    expected = [child for parents in parent_groups for child in reference(rules, *parents)]

    assert list(map(str, children)) == list(map(str, expected))
    assert children != fixture.decode_trees()


def attempt_crossover(fixture, rules, parent1, parent2):
    """Return the subtrees at two random crossover points, and the two children of swapping them."""
    select_crossover_points(fixture.workspace, rules, parent1, parent2)
    tree1, tree2 = fixture.decode_trees([parent1, parent2])
    index1 = fixture.get_hole_index(fixture.workspace.first)
    index2 = fixture.get_hole_index(fixture.workspace.second)
    subtree1 = list_subtrees(tree1)[index1]
    subtree2 = list_subtrees(tree2)[index2]
    child1 = splice_subtree(tree1, index1, subtree2, rules.max_depth)
    child2 = splice_subtree(tree2, index2, subtree1, rules.max_depth)
    return (subtree1, subtree2), [child1, child2]


def attempt_mutation(fixture, rules, parent):
    """Return the subtree at a random node and its random replacement, and a list of the one resulting child."""
    tree, replacement = fixture.decode_trees([parent, propose_subtree(fixture.workspace, rules, parent)])
    index = fixture.get_hole_index(fixture.workspace.first)
    return (list_subtrees(tree)[index], replacement), [splice_subtree(tree, index, replacement, rules.max_depth)]
