"""The review's classification of crossover outcomes, by geometry and by progress."""

import numpy as np
from helpers import compute_semantic_distance

from semdeap.search.gp.population import Population
from semdeap.search.gp.statistics import count_outcomes

TOLERANCE = 1e-6
NOT_GEOMETRIC, EQUAL_TO_PARENT, BETWEEN_PARENTS = range(3)
BETTER, INTERMEDIATE, WORSE = range(3)


def classify_geometry(child, parents):
    is_between = (child >= parents.min(axis=0) - TOLERANCE) & (child <= parents.max(axis=0) + TOLERANCE)
    if not is_between.all():
        return NOT_GEOMETRIC
    if any(np.abs(child - parent).max() <= TOLERANCE for parent in parents):
        return EQUAL_TO_PARENT
    return BETWEEN_PARENTS


def classify_progress(child, parents, target):
    error = compute_semantic_distance(child, target)
    parent_errors = [compute_semantic_distance(parent, target) for parent in parents]
    if error < min(parent_errors):
        return BETTER
    return WORSE if error > max(parent_errors) else INTERMEDIATE


def test_outcome_counts_match_review_definitions(fixture):
    engine = fixture.engine
    child_roots = fixture.apply_operator("GPX")
    parents = Population.from_programs(engine, fixture.population[:, np.newaxis])
    children = Population.from_programs(engine, child_roots[:, np.newaxis])
    counts = np.zeros((3, 3), np.int64)
    count_outcomes(engine.store, parents.programs, parents.errors, children.programs, children.errors, 2, counts)

    expected = np.zeros((3, 3))
    for index, root in enumerate(child_roots):
        child_and_parents = (root, *fixture.population[[index, index ^ 1]])
        outputs = np.array([engine.get_semantics(node) for node in child_and_parents], float)
        if np.isfinite(outputs).all():
            geometry = classify_geometry(outputs[0], outputs[1:])
            progress = classify_progress(outputs[0], outputs[1:], fixture.target)
            expected[geometry, progress] += 1
    assert (counts == expected).all()
