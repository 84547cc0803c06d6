"""Backpropagation through a primitive that declares no inverse."""

import math

import numpy as np
import pytest
from helpers import create_arithmetic_pset, create_toolbox

from semdeap import SemanticTree

X = np.linspace(0.2, 2, 12)
Y = 3 * X - 1


def softplus(a):
    return math.log1p(math.exp(a))


def multiply_add_sinh(a, b, c):
    return a * b + math.sinh(c)


def compute_desired(function, arity, y, node_index):
    """Return the desired semantics at `node_index` of the program that applies `function` to `arity` copies of x."""
    pset = create_arithmetic_pset((function, arity))
    tree = SemanticTree.from_string(f"{function.__name__}({', '.join(['x'] * arity)})", pset)
    return create_toolbox(pset, X, y).desiredSemantics(tree, node_index)


def test_unary_primitive_is_inverted_within_its_range():
    desired = compute_desired(softplus, 1, Y, 1)
    assert (desired.inconsistent == (Y <= 0)).all()
    np.testing.assert_allclose(desired.values[Y > 0], np.log(np.expm1(Y[Y > 0])), rtol=1e-12)


@pytest.mark.parametrize(("node_index", "expected"), [(1, (Y - np.sinh(X)) / X), (3, np.arcsinh(Y - X * X))])
def test_ternary_primitive_is_inverted_in_each_argument(node_index, expected):
    np.testing.assert_allclose(compute_desired(multiply_add_sinh, 3, Y, node_index).values, expected, rtol=1e-10)


def test_exception_on_trial_value_makes_case_inconsistent():
    def raise_above_50(a):
        if a > 50:
            raise KeyError(a)
        return math.atan(a) + a / 1000

    assert compute_desired(raise_above_50, 1, np.full(len(X), 3.0), 1).inconsistent.all()
