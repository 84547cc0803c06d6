import numpy as np
from helpers import EngineFixture, compute_semantic_distance, list_subtrees

from semdeap.search.gp.population import Population
from semdeap.search.gp.selection import blend_subgoal_errors


def test_subgoal_error_is_the_distance_of_the_leftmost_child():
    fixture = EngineFixture("R1")
    population = Population(fixture.population[:, np.newaxis], np.zeros(len(fixture.population)))
    subgoal = fixture.engine.domain.pack_outputs(fixture.target)
    parts = [list_subtrees(tree)[1] if len(tree) > 1 else tree for tree in fixture.decode_trees()]
    expected = [compute_semantic_distance(fixture.evaluate_with_deap(part), fixture.target) for part in parts]
    assert blend_subgoal_errors(fixture.engine, population, subgoal, weight=1.0).errors.tolist() == expected
