import math

import pytest
from helpers import EngineFixture, compute_semantic_distance, configure_operator

from semdeap.operators.registry import OPERATORS
from unit.operators.reference import assert_matches_reference, attempt_crossover, attempt_mutation

# The thesis's defaults.
MAX_ATTEMPTS = 12
LOWER = 0.004
UPPER = 0.4


def compute_mean_difference(fixture, tree1, tree2):
    distance = compute_semantic_distance(fixture.evaluate_with_deap(tree1), fixture.evaluate_with_deap(tree2))
    return distance / len(fixture.cases)


@pytest.mark.parametrize(
    ("name", "attempt", "upper"),
    [
        ("SSC", attempt_crossover, UPPER),
        ("SASES", attempt_crossover, UPPER),
        ("SAC", attempt_crossover, math.inf),
        ("SSM", attempt_mutation, UPPER),
    ],
)
def test_similarity_operator_matches_algorithms_5_2_and_5_3(fixture, name, attempt, upper):
    def breed_children(rules, *parents):
        for _ in range(MAX_ATTEMPTS):
            subtrees, children = attempt(fixture, rules, *parents)
            if LOWER < compute_mean_difference(fixture, *subtrees) < upper:
                break
        return children

    assert_matches_reference(fixture, name, breed_children)


def test_sam_falls_back_on_standard_mutation(fixture):
    lower = 0.45

    def breed_children(rules, parent):
        subtrees, children = attempt_mutation(fixture, rules, parent)
        if compute_mean_difference(fixture, *subtrees) <= lower:
            _, children = attempt_mutation(fixture, rules, parent)
        return children

    assert_matches_reference(fixture, "SAM", breed_children, lower=lower)


@pytest.mark.parametrize(("name", "attempt"), [("SDC", attempt_crossover), ("SDM", attempt_mutation)])
def test_semantically_driven_operator_accepts_first_child_that_differs_from_parents(fixture, name, attempt):
    def breed_children(rules, *parents):
        parent_trees = fixture.decode_trees(parents)
        accepted = {}
        for _ in range(MAX_ATTEMPTS):
            _, children = attempt(fixture, rules, *parents)
            for index, child in enumerate(children):
                if all(
                    compute_mean_difference(fixture, child, tree) > LOWER and child != tree for tree in parent_trees
                ):
                    accepted.setdefault(index, child)
            if len(accepted) == len(parents):
                break
        return [accepted.get(index, tree) for index, tree in enumerate(parent_trees)]

    assert_matches_reference(fixture, name, breed_children)


@pytest.mark.parametrize(
    ("success_count", "progress", "factor"), [(65, 0, 0.9), (64, 0, 1 / 0.9), (84, 1, 1 / 0.9), (76, 0.5, 0.9)]
)
def test_sases_scales_both_bounds_by_success_rate(success_count, progress, factor):
    sases = OPERATORS["SASES"].bind_to_engine(EngineFixture("R1").engine, configure_operator("SASES"))
    sases.success_count = success_count
    sases.crossover_count = 100
    sases.next_generation(progress)
    assert (sases.options.lower, sases.options.upper) == pytest.approx((LOWER * factor, UPPER * factor))
