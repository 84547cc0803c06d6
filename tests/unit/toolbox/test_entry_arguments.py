"""Validation of the arguments of toolbox entries."""

import random

import numpy as np
import pytest
from deap import base, gp
from helpers import create_arithmetic_pset, create_toolbox

import semdeap
from semdeap import DesiredSemantics, InputError, SemanticTree

X = np.linspace(1, 2, 9)
EMPTY_MASK = np.zeros(9, bool)
PSET = create_arithmetic_pset()
ADD = PSET.mapping["add"]
LEAF = PSET.mapping["x"]


def parse_tree(text="add(x, mul(x, x))"):
    return SemanticTree.from_string(text, PSET)


@pytest.fixture
def toolbox():
    return create_toolbox(PSET, X, X**2)


@pytest.mark.parametrize(
    "tree",
    [None, 3, "x", [], [ADD, LEAF], [LEAF, LEAF], [ADD, LEAF, gp.Terminal([], False, object)]],
    ids=["None", "number", "text", "empty", "incomplete", "two trees", "list as constant"],
)
def test_entries_reject_invalid_tree(toolbox, tree):
    for call in (
        lambda: toolbox.semantics(tree),
        lambda: toolbox.semantics(tree, [1.0]),
        lambda: toolbox.semanticError(tree),
        lambda: toolbox.caseErrors(tree),
        lambda: toolbox.desiredSemantics(tree, 0),
        lambda: toolbox.selLexicase([tree], 1),
        lambda: toolbox.cxX(parse_tree(), tree),
    ):
        with pytest.raises(InputError, match="tree"):
            call()


@pytest.mark.parametrize("nodes", [[ADD, LEAF], [LEAF, LEAF]])
def test_entries_without_evaluation_reject_malformed_tree(toolbox, nodes):
    for entry in (toolbox.invertibleNodes, semdeap.to_sympy, lambda tree: toolbox.setLibrary([tree])):
        with pytest.raises(InputError, match="one complete tree"):
            entry(SemanticTree(nodes))


def test_library_stays_usable_after_rejected_tree(toolbox):
    with pytest.raises(InputError, match="one complete tree"):
        toolbox.mutRDO(SemanticTree([ADD, LEAF]))
    assert str(toolbox.mutRDO(parse_tree(), root=1, terminals=0)[0]) == "mul(x, x)"


@pytest.mark.parametrize("index", [5, -6, 1.5, None, slice(2, 5)])
def test_invalid_index_is_rejected(toolbox, index):
    with pytest.raises(InputError, match="index must be an integer from 0 to 4"):
        toolbox.desiredSemantics(parse_tree(), index)


def test_negative_index_counts_from_the_end(toolbox):
    assert toolbox.desiredSemantics(parse_tree("add(mul(x, x), x)"), -1).values.tolist() == [0] * 9


@pytest.mark.parametrize(
    ("desired", "max_height", "message"),
    [
        (X, 3, "must be a semdeap.DesiredSemantics"),
        (DesiredSemantics(X, EMPTY_MASK[1:], EMPTY_MASK), 3, "each of the 9 fitness cases"),
        (DesiredSemantics(X[1:], EMPTY_MASK[1:], EMPTY_MASK[1:]), 3, "desired.values must have one number for each"),
        (DesiredSemantics(X, EMPTY_MASK, EMPTY_MASK, str), 3, "desired.type"),
        (DesiredSemantics(X, EMPTY_MASK, EMPTY_MASK), np.nan, "max_height must be"),
    ],
)
def test_search_library_names_the_invalid_argument(toolbox, desired, max_height, message):
    with pytest.raises(InputError, match=message):
        toolbox.searchLibrary(desired, max_height)


def test_search_library_reads_integer_masks_as_truth_values(toolbox):
    toolbox.setLibrary([parse_tree()])
    desired = DesiredSemantics([*(X * X)[:8], X[8]], insignificant=[1] * 8 + [0], inconsistent=[0] * 9)
    assert toolbox.searchLibrary(desired, max_height=None) == (parse_tree("x"), 0)


def test_set_library_takes_a_single_tree(toolbox):
    toolbox.setLibrary(parse_tree())
    assert list(map(str, toolbox.library())) == ["x", "mul(x, x)", "add(x, mul(x, x))"]


@pytest.mark.parametrize("max_height", [2**31, None])
def test_ptc2_reaches_its_size_under_any_height_limit(toolbox, max_height):
    assert len(toolbox.genPTC2(15, 15, max_height)) == 15


def test_init_semantic_container_may_use_the_toolbox():
    def evaluate_new_trees(tree):
        for _ in range(20):
            toolbox.semanticError(gp.genFull(PSET, 3, 3))
        return tree

    populations = []
    for container in (SemanticTree, evaluate_new_trees):
        toolbox = base.Toolbox()
        semdeap.register(toolbox, PSET, X, X, memory=0)  # forces frequent garbage collection
        random.seed(0)
        populations.append(toolbox.initSemantic(container, 20))
    assert populations[0] == populations[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda toolbox: toolbox.mutM(tuple(parse_tree())), "needs a list, not a tuple"),
        (lambda toolbox: toolbox.semantics(parse_tree(), 3), "X must have one or more rows"),
        (lambda toolbox: toolbox.setLibrary(3), "a list of trees or None"),
        (lambda toolbox: toolbox.setLibrary([1, 2]), "expected one tree"),
        (lambda toolbox: toolbox.initSemantic(list, 2.5), "n must be an integer"),
        (lambda toolbox: toolbox.selLexicase([parse_tree()], 1, epsilon=0.1), "epsilon must be true or false"),
    ],
)
def test_other_entries_name_the_invalid_argument(toolbox, call, message):
    with pytest.raises(InputError, match=message):
        call(toolbox)
