"""The pruned search returns the same subtree and distance as a linear scan."""

import math
import operator
import random

import numpy as np
import pytest
from deap import gp
from helpers import EngineFixture, compute_case_errors, create_arithmetic_pset, create_toolbox, search_library_linearly
from hypothesis import given
from hypothesis import strategies as st

from semdeap import DesiredSemantics, SemanticTree
from semdeap.jit.intrinsics import LANE_COUNT
from semdeap.problems.benchmarks import load_benchmark

SEEDS = st.integers(0, 2**40)


def create_real_library(seed, x, *initialization_arguments):
    """Return a toolbox on the inputs `x` whose library holds the subtrees of random trees with division and exp."""
    random.seed(seed)
    toolbox = create_toolbox(create_arithmetic_pset((operator.truediv, 2), (math.exp, 1)), x, np.arange(len(x)))
    toolbox.setLibrary(toolbox.initSemantic(SemanticTree, *initialization_arguments))
    return toolbox


def list_entries(toolbox):
    return [(subtree, toolbox.semantics(subtree)) for subtree in toolbox.library()]


def assert_search_matches_linear_scan(toolbox, entries, desired):
    subtree, distance = toolbox.searchLibrary(desired)
    assert (distance, subtree) == search_library_linearly(entries, desired)


@given(st.sampled_from(["R1", "F09", "NPAR4", "IMAJ7"]), SEEDS)
def test_library_and_depth_limited_search_match_brute_force(problem, seed):
    fixture = EngineFixture(problem, seed, 40)
    generator = np.random.default_rng(seed)
    entries = fixture.build_reference_library()
    assert list(map(str, fixture.library())) == [str(subtree) for subtree, _ in entries]
    for tree in fixture.decode_trees()[:10]:
        desired = fixture.desiredSemantics(tree, generator.integers(len(tree)))
        for max_height in (1, 99):
            eligible_entries = [(subtree, outputs) for subtree, outputs in entries if subtree.height <= max_height]
            expected_distance, expected_subtree = search_library_linearly(eligible_entries, desired)
            subtree, distance = fixture.searchLibrary(desired, max_height)
            assert (str(subtree), distance) == (str(expected_subtree), expected_distance)


@pytest.mark.parametrize("case_count", [1, 7, 129, 700])
@pytest.mark.parametrize("noise_scale", [1e-12, 1, 1e7, 1e16])
def test_search_is_exact_for_any_case_count_and_magnitude(case_count, noise_scale):
    generator = np.random.default_rng(case_count)
    toolbox = create_real_library(case_count, generator.normal(size=case_count) * 3, 100)
    entries = list_entries(toolbox)
    for _, outputs in random.sample(entries, 5):
        values = outputs + noise_scale * generator.normal(size=case_count)
        is_insignificant = generator.random(case_count) < generator.choice([0, 0.5])
        desired = DesiredSemantics(values, is_insignificant, ~np.isfinite(values))
        assert_search_matches_linear_scan(toolbox, entries, desired)


@given(SEEDS, st.sampled_from([2, 20, 40, 200]), st.sampled_from([1e3, 1e6, 1e12, 9.99e14, 1.5e15, 3e15]))
def test_search_is_exact_with_some_huge_desired_values(seed, case_count, magnitude):
    generator = np.random.default_rng(seed)
    toolbox = create_real_library(seed, generator.uniform(-36, 36, case_count), 40)
    entries = list_entries(toolbox)
    for _, outputs in random.sample(entries, 4):
        is_huge = generator.random(case_count) < 0.2
        values = np.where(is_huge, magnitude * generator.choice([-1, 1], case_count), outputs + 0.1)
        desired = DesiredSemantics(values, generator.random(case_count) < 0.2, ~np.isfinite(values))
        assert_search_matches_linear_scan(toolbox, entries, desired)


@pytest.mark.parametrize("case_count", [3, 20, 40, 200])
def test_search_is_exact_across_several_superblocks(case_count):
    generator = np.random.default_rng(case_count)
    toolbox = create_real_library(case_count, generator.uniform(-3, 3, case_count), 2000, 6, 7)
    library_outputs = np.array([toolbox.semantics(subtree) for subtree in toolbox.library()])
    assert len(library_outputs) > 2 * LANE_COUNT**2
    for outputs in generator.choice(library_outputs, 30):
        values = outputs + generator.normal(size=case_count) * generator.choice([0.01, 1])
        is_insignificant = (generator.random(case_count) < 0.3) | ~(np.abs(values) < 1e12)
        _, distance = toolbox.searchLibrary(DesiredSemantics(values, is_insignificant, np.zeros(case_count, bool)))
        expected = compute_case_errors(library_outputs, values)[:, ~is_insignificant].sum(axis=1).min()
        assert distance == pytest.approx(expected, rel=1e-12)


def test_boolean_search_is_exact_when_truth_table_exceeds_sketch():
    problem = load_benchmark("boolean/IMAJ13")
    pset = gp.PrimitiveSet("MAIN", 13)
    for function in (operator.and_, operator.or_, operator.xor):
        pset.addPrimitive(function, 2)
    random.seed(0)
    toolbox = create_toolbox(pset, problem.X, problem.y)
    trees = toolbox.initSemantic(SemanticTree, 20)
    toolbox.setLibrary(trees)
    entries = list_entries(toolbox)
    for tree in trees[:8]:
        assert_search_matches_linear_scan(toolbox, entries, toolbox.desiredSemantics(tree, len(tree) // 2))
