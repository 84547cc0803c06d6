import collections
import functools

import pytest
from helpers import EngineFixture, list_subtrees, search_library_linearly, splice_subtree

from unit.operators.reference import assert_matches_reference

ScoredContext = collections.namedtuple("ScoredContext", "score index desired")


def score_by_best_match(fixture, library, subtree, desired):
    penalty_per_case = 1 if fixture.engine.domain.is_boolean else 1e15
    distance, _ = search_library_linearly(library, desired)
    return distance + penalty_per_case * desired.inconsistent.sum()


def score_by_subtree_error(fixture, library, subtree, desired):
    distance, _ = search_library_linearly([(subtree, fixture.evaluate_with_deap(subtree))], desired)
    return -distance


@pytest.mark.parametrize(
    ("name", "constrained_name", "score_context"),
    [("SDO", "CSDO", score_by_best_match), ("EDO", "CEDO", score_by_subtree_error)],
)
def test_operator_matches_algorithms_6_3_to_6_6(fixture, name, constrained_name, score_context):
    library = fixture.build_reference_library()

    @functools.cache  # both variants use the same scores
    def score_contexts(parent):
        (tree,) = fixture.decode_trees([parent])
        contexts = []
        for index, subtree in enumerate(list_subtrees(tree)):
            desired = fixture.desiredSemantics(tree, index)
            contexts.append(ScoredContext(score_context(fixture, library, subtree, desired), index, desired))
        return contexts

    def mutate_best_context(parent, contexts):
        (tree,) = fixture.decode_trees([parent])
        best = min(contexts)
        _, replacement = search_library_linearly(library, best.desired)
        return [splice_subtree(tree, best.index, replacement)]

    def breed_children(rules, parent):
        return mutate_best_context(parent, score_contexts(parent))

    def breed_constrained_children(rules, parent):
        consistent = [context for context in score_contexts(parent) if not context.desired.inconsistent.any()]
        return mutate_best_context(parent, consistent)

    assert_matches_reference(fixture, name, breed_children)
    assert_matches_reference(fixture, constrained_name, breed_constrained_children)


def test_random_ties_select_different_nodes_with_equal_error():
    fixture = EngineFixture("NPAR4")
    default_children = fixture.decode_trees(fixture.apply_operator("SDO"))
    random_children = fixture.decode_trees(fixture.apply_operator("SDO", random_ties=True))
    assert default_children != random_children
    assert list(map(fixture.semanticError, default_children)) == list(map(fixture.semanticError, random_children))
