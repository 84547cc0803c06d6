import math
import random

import numpy as np
import plain_deap
import pytest
from deap import gp
from helpers import EngineFixture, create_arithmetic_pset, create_toolbox, evaluate_with_deap, splice_subtree
from hypothesis import given
from hypothesis import strategies as st

from semdeap import SemanticTree

SEEDS = st.integers(0, 2**40)


def test_desired_semantics_matches_thesis_figure_6_1_2():
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, [-1, 0, 1], [2, 0, 0])
    desired = toolbox.desiredSemantics(SemanticTree.from_string("sub(mul(x, x), x)", pset), 2)
    assert desired.values[[0, 2]].tolist() == [-1, 1]
    assert desired.insignificant.tolist() == [False, True, False]
    assert not desired.inconsistent.any()


@pytest.mark.parametrize(
    ("program", "index", "target", "expected"),
    [
        ("mul(x, sub(x, x))", 1, 1, "inconsistent"),
        ("div(x, sub(x, x))", 1, 1, "insignificant"),
        ("div(x, sub(x, x))", 1, 0, "inconsistent"),
        ("div(sub(x, x), x)", 4, 0, "insignificant"),
        ("div(sub(x, x), x)", 4, 1, 0),
        ("div(x, x)", 2, 0, "inconsistent"),
        ("sin(x)", 1, 2, "inconsistent"),
        ("cos(x)", 1, -1, math.pi),
        ("exp(x)", 1, -1, "inconsistent"),
        ("log(x)", 1, 1, math.e),
        ("log(x)", 1, 800, "inconsistent"),
    ],
)
def test_inversion_handles_singular_and_out_of_range_targets(program, index, target, expected):
    pset = create_arithmetic_pset((plain_deap.div, 2), (math.sin, 1), (math.cos, 1), (math.exp, 1), (plain_deap.log, 1))
    desired = create_toolbox(pset, [3.0], [target]).desiredSemantics(SemanticTree.from_string(program, pset), index)
    if desired.insignificant[0]:
        assert expected == "insignificant"
    elif desired.inconsistent[0]:
        assert expected == "inconsistent"
    else:
        assert desired.values[0] == expected


def generate_contexts(fixture, seed):
    """Yield a context of each tree, with the extra input `hole` in its hole, and the hole's desired semantics."""
    fixture.pset.arguments = [*fixture.pset.arguments, "hole"]
    for tree in fixture.decode_trees():
        index = random.Random(seed).randrange(len(tree))
        yield splice_subtree(tree, index, [gp.Terminal("hole", True, object)]), fixture.desiredSemantics(tree, index)


def evaluate_context(fixture, context, hole_values):
    cases = [(*case, value) for case, value in zip(fixture.cases, hole_values.tolist(), strict=True)]
    return evaluate_with_deap(context, fixture.pset, cases)


@given(st.sampled_from(["NPAR4", "IMAJ7"]), SEEDS)
def test_boolean_desired_semantics_matches_exhaustive_substitution(problem, seed):
    fixture = EngineFixture(problem, seed, 6)
    for context, desired in generate_contexts(fixture, seed):
        solved_by_false = evaluate_context(fixture, context, np.zeros(len(fixture.cases), bool)) == fixture.target
        solved_by_true = evaluate_context(fixture, context, np.ones(len(fixture.cases), bool)) == fixture.target
        np.testing.assert_array_equal(desired.insignificant, solved_by_false & solved_by_true)
        np.testing.assert_array_equal(desired.inconsistent, ~solved_by_false & ~solved_by_true)
        np.testing.assert_array_equal(desired.values, solved_by_true & ~solved_by_false)


@given(st.sampled_from(["R1", "F09"]), SEEDS)
def test_real_desired_values_in_context_give_target(problem, seed):
    fixture = EngineFixture(problem, seed, 6)
    for context, desired in generate_contexts(fixture, seed):
        values = np.where(desired.insignificant, 0.37, desired.values)
        outputs = evaluate_context(fixture, context, values)
        perturbed_outputs = evaluate_context(fixture, context, values * (1 + 1e-13) + 1e-15)
        is_checked = np.isclose(outputs, perturbed_outputs, rtol=1e-7, atol=1e-7) & ~desired.inconsistent
        np.testing.assert_allclose(outputs[is_checked], fixture.target[is_checked], rtol=1e-6, atol=1e-6)
