import copy
import functools
import pickle

import numpy as np
import pytest
from deap import base, gp
from helpers import create_arithmetic_pset, create_toolbox, evaluate_with_deap
from hypothesis import given
from hypothesis import strategies as st
from toolbox_helpers import Fitness, create_callback_problem, create_standard_problem, generate_population

from semdeap import InputError, SemanticTree

EDIT_COUNT = 16


def increment_constants(tree):
    for node in tree:
        if node.name == "digit":
            node.value += 1


def list_edits(pset, donor):
    """Return functions that modify a tree in place, with list methods or DEAP's operators. `donor` supplies nodes."""
    add = pset.mapping["add"]
    leaf = pset.mapping["x"]
    grow = functools.partial(gp.genGrow, min_=0, max_=2)
    return [
        lambda tree: (tree.insert(0, add), tree.append(leaf)),
        lambda tree: (tree.insert(0, add), tree.extend(donor)),
        lambda tree: (tree.insert(0, add), tree.__iadd__(donor)),
        lambda tree: (tree.pop(), tree.append(pset.mapping["pi"])),
        lambda tree: (tree.__delitem__(slice(None)), tree.extend(donor)),
        lambda tree: (tree.clear(), tree.append(leaf)),
        lambda tree: tree.__setitem__(-1, leaf),
        lambda tree: tree.__setitem__(slice(None), donor),
        increment_constants,
        lambda tree: gp.cxOnePoint(tree, copy.deepcopy(donor)),
        lambda tree: gp.cxOnePointLeafBiased(tree, copy.deepcopy(donor), 0.1),
        lambda tree: gp.mutUniform(tree, grow, pset),
        lambda tree: gp.mutNodeReplacement(tree, pset),
        lambda tree: gp.mutInsert(tree, pset),
        lambda tree: gp.mutEphemeral(tree, "all"),
        gp.mutShrink,
    ]


@given(st.integers(0, 999), st.lists(st.integers(0, EDIT_COUNT - 1), min_size=1, max_size=12))
def test_cached_symbols_stay_valid_after_any_edit(seed, edit_indices):
    pset, inputs, target = create_standard_problem()
    toolbox = create_toolbox(pset, inputs, target)
    tree, donor = generate_population(pset, 2, seed)
    edits = list_edits(pset, donor)
    assert len(edits) == EDIT_COUNT
    for index in edit_indices:
        toolbox.semantics(tree)  # fills the cache
        tree = copy.deepcopy(tree)
        edits[index](tree)
        assert tree.height == gp.PrimitiveTree(tree).height
        np.testing.assert_array_equal(toolbox.semantics(tree), evaluate_with_deap(tree, pset, inputs.tolist()))


class FitnessWithAges(base.Fitness):
    weights = (-1.0,)

    def __init__(self, values=()):
        super().__init__(values)
        self.ages = []


@pytest.mark.parametrize("fitness_class", [Fitness, FitnessWithAges])
def test_deepcopy_copies_fitness_as_deap_does(fitness_class):
    tree = SemanticTree.from_string("add(x, x)", create_arithmetic_pset())
    tree.fitness = fitness_class((2.0,))
    tree.fitness.crowding_dist = 1.0
    fitness_copy = copy.deepcopy(tree).fitness
    assert fitness_copy is not tree.fitness
    assert type(fitness_copy) is fitness_class
    assert vars(fitness_copy) == vars(copy.deepcopy(tree.fitness))


def test_pickle_omits_cached_symbols():
    pset, inputs, target = create_callback_problem()
    toolbox = create_toolbox(pset, inputs, target)
    population = generate_population(pset)
    pickle_before_evaluation = pickle.dumps(population)
    errors = list(map(toolbox.semanticError, population))
    assert pickle.dumps(population) == pickle_before_evaluation
    assert list(map(toolbox.semanticError, pickle.loads(pickle_before_evaluation))) == errors


@pytest.mark.parametrize(
    "text", ["__import__('os')", "add(x)", "add(x, x", "x x", "", "add(x, x))", "1(x)", "ad(x, x)"]
)
def test_from_string_rejects_invalid_text(text):
    with pytest.raises(InputError):
        SemanticTree.from_string(text, create_arithmetic_pset())
