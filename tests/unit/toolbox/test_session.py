import copy
import functools
import math
import operator
import pickle
import random
import signal

import numpy as np
import pytest
from deap import base, gp, tools
from helpers import create_arithmetic_pset, create_toolbox, evaluate_with_deap
from toolbox_helpers import X_MATRIX, Individual, X, create_boolean_problem, generate_population

import semdeap
from semdeap import SemanticTree


def raise_key_error():
    raise KeyError("missing")


@pytest.mark.parametrize(
    ("raise_error", "error_class"),
    [(raise_key_error, KeyError), (functools.partial(signal.raise_signal, signal.SIGINT), KeyboardInterrupt)],
)
def test_exception_in_primitive_propagates_and_leaves_the_engine_usable(raise_error, error_class):
    should_fail = False

    def increment(x):
        if should_fail:
            raise_error()
        return x + 1

    pset = create_arithmetic_pset((increment, 1))
    toolbox = create_toolbox(pset, X, X)
    tree = SemanticTree.from_string("mul(x, increment(increment(x)))", pset)
    should_fail = True
    with pytest.raises(error_class):
        toolbox.semantics(tree)
    should_fail = False
    np.testing.assert_array_equal(toolbox.semantics(tree), X * (X + 2))


def test_errors_stay_correct_across_garbage_collections():
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, X**2, memory=0)
    trees = generate_population(pset, 300)
    expected = [np.abs(evaluate_with_deap(tree, pset, X_MATRIX.tolist()) - X**2).sum() for tree in trees]
    toolbox.register("select", tools.selRandom)
    toolbox.select(trees[:2], 2)  # with a population of two, garbage collection frees most programs
    assert [toolbox.semanticError(tree)[0] for tree in 2 * trees] == pytest.approx(2 * expected)


def test_primitive_can_be_added_after_register():
    random.seed(0)
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, X, X)
    (child,) = toolbox.mutSGM(SemanticTree.from_string("x", pset))  # uses the helper function `semdeap_div`
    expected = toolbox.semantics(child)
    pset.addPrimitive(lambda a, b: a * b + 7, 2, name="div")
    np.testing.assert_array_equal(toolbox.semantics(SemanticTree.from_string("div(x, x)", pset)), X * X + 7)
    np.testing.assert_array_equal(toolbox.semantics(child), expected)
    np.testing.assert_array_equal(evaluate_with_deap(child, pset, X_MATRIX), expected)
    mutants = (toolbox.mutM(SemanticTree(child[-1:]))[0] for _ in range(100))
    assert any(node.name == "div" for mutant in mutants for node in mutant)


def test_target_keyword_applies_to_one_call():
    pset = create_arithmetic_pset()
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, X, memory=math.inf)
    toolbox.setLibrary([SemanticTree.from_string("mul(x, x)", pset)])
    tree = SemanticTree.from_string("x", pset)
    (child,) = toolbox.mutRDO(SemanticTree(tree), target=X**2, max_size=math.inf)
    assert str(child) == "mul(x, x)"
    assert toolbox.semanticError(tree) == (0,)


def test_rdo_does_not_modify_nodes_below_a_cross_case_primitive():
    random.seed(0)
    pset = create_arithmetic_pset((np.cumsum, 1))
    toolbox = create_toolbox(pset, X, X**2)
    toolbox.setLibrary([SemanticTree.from_string("sub(x, x)", pset)])
    parent = SemanticTree.from_string("add(x, cumsum(mul(x, add(x, x))))", pset)
    for _ in range(50):
        (child,) = toolbox.mutRDO(copy.deepcopy(parent))
        assert "cumsum(mul(x, add(x, x)))" in str(child) or "cumsum" not in str(child)


@pytest.mark.parametrize(
    ("dtype", "functions"), [(int, [np.add, np.multiply]), (bool, [np.add, np.multiply, operator.invert])]
)
def test_primitives_receive_bits_in_the_dtype_of_the_inputs(dtype, functions):
    pset = gp.PrimitiveSet("MAIN", 3)
    for function in functions:
        pset.addPrimitive(function, getattr(function, "nin", 1))
    bits = create_boolean_problem()[1].astype(dtype)
    toolbox = create_toolbox(pset, bits, bits[:, 0])
    for tree in generate_population(pset):
        np.testing.assert_array_equal(toolbox.semantics(tree), evaluate_with_deap(tree, pset, bits))


def test_ephemeral_bits_are_boolean_constants():
    pset, bits, target = create_boolean_problem()
    pset.addEphemeralConstant("bit", functools.partial(random.randint, 0, 1))
    toolbox = create_toolbox(pset, bits, target)
    for tree in toolbox.initSemantic(Individual, 30):
        assert toolbox.semantics(tree).dtype == bool
        assert toolbox.invertibleNodes(tree) == list(range(len(tree)))
        np.testing.assert_array_equal(toolbox.semantics(tree), evaluate_with_deap(tree, pset, bits.tolist()))


def test_ptc2_reaches_the_requested_size():
    random.seed(0)
    toolbox = create_toolbox(create_arithmetic_pset((operator.neg, 1)), X, X)
    assert {len(toolbox.genPTC2(30, 30)) for _ in range(100)} == {30, 31}  # a final binary function adds one node


def test_ptc2_respects_max_height():
    random.seed(0)
    toolbox = create_toolbox(create_arithmetic_pset((operator.neg, 1)), X, X)
    assert max(toolbox.genPTC2(30, 30, max_height=3).height for _ in range(50)) == 3


def test_unpickled_toolbox_shares_the_session_of_the_original():
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, X, X**2)
    toolbox.register("select", tools.selRandom)
    restored_toolbox = pickle.loads(pickle.dumps(toolbox))
    assert len(restored_toolbox.select(generate_population(pset), 3)) == 3
    assert restored_toolbox.library() == toolbox.library() != []
