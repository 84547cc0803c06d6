"""Evaluation of DEAP trees on new inputs, and their conversion to SymPy."""

import math
import operator
import random

import numpy as np
import pytest
import sympy
from deap import gp
from helpers import create_arithmetic_pset, create_toolbox
from scipy import special

import semdeap
from semdeap import SemanticTree

X = np.linspace(0.2, 2, 12)
NEW_INPUTS = np.array([-0.7, 0.45, 1.3])


def protected_div(a, b):
    return a / b if b else 1


def softplus(a):
    return math.log1p(math.exp(a))


@pytest.fixture(scope="module")
def pset():
    pset = create_arithmetic_pset((protected_div, 2), (math.cos, 1), (special.erf, 1), (softplus, 1), (operator.neg, 1))
    pset.addTerminal(math.pi, "pi")
    pset.addEphemeralConstant("export_constant", random.random)
    return pset


@pytest.fixture(scope="module")
def toolbox(pset):
    return create_toolbox(pset, X, X)


@pytest.fixture(scope="module")
def trees_and_outputs(pset, toolbox):
    """Random trees, each with the outputs of `gp.compile` on `NEW_INPUTS`."""
    random.seed(1)
    trees = [SemanticTree(gp.genFull(pset, 1, 3)) for _ in range(25)]
    return [(tree, list(map(gp.compile(tree, pset), NEW_INPUTS.tolist()))) for tree in trees]


def test_semantics_on_new_inputs_equals_gp_compile(toolbox, trees_and_outputs):
    for tree, expected in trees_and_outputs:
        np.testing.assert_allclose(toolbox.semantics(tree, NEW_INPUTS), expected, rtol=1e-13)


def test_sympy_expression_equals_gp_compile(pset, trees_and_outputs):
    for tree, expected in trees_and_outputs:
        if "sub(x, x)" not in str(tree):  # SymPy's division is not protected
            function = sympy.lambdify(sympy.Symbol("x"), semdeap.to_sympy(tree), "scipy")
            np.testing.assert_allclose(function(NEW_INPUTS), expected, rtol=1e-9)


@pytest.mark.usefixtures("toolbox")
def test_protected_division_and_named_constant_are_recognized(pset):
    assert str(semdeap.to_sympy(SemanticTree.from_string("protected_div(cos(x), pi)", pset))) == "cos(x)/pi"


def test_best_tree_of_run_has_real_input_symbol():
    best, _ = semdeap.run("F01", "M+RDO 0.3")
    assert semdeap.to_sympy(best).free_symbols == {sympy.Symbol("x", real=True)}


def test_typed_conditional_becomes_piecewise():
    pset = gp.PrimitiveSetTyped("MAIN", [float, float], float, "x")
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(lambda condition, a, b: a if condition else b, [bool, float, float], float, "choose")
    x0, x1 = sympy.symbols("x0 x1", real=True)
    tree = SemanticTree.from_string("choose(lt(x0, x1), x1, x0)", pset)
    assert semdeap.to_sympy(tree, pset) == sympy.Piecewise((x1, x0 < x1), (x0, True))
