import math
import operator

import numpy as np
import pytest
from helpers import create_arithmetic_pset, create_toolbox
from toolbox_helpers import X

from semdeap import InputError, SemanticTree


@pytest.mark.parametrize(
    "function",
    [operator.neg, np.square, math.sqrt, math.tanh, abs, lambda x: x**2, lambda x: math.sqrt(abs(x)), np.sin, np.tanh],
)
def test_desired_semantics_inverts_common_functions(function):
    pset = create_arithmetic_pset()
    pset.addPrimitive(function, 1, name="f")
    target = [0.2, 0.7]
    toolbox = create_toolbox(pset, [5, 6], target)
    desired = toolbox.desiredSemantics(SemanticTree.from_string("f(x)", pset), 1)
    assert list(map(function, desired.values)) == pytest.approx(target)


def test_nodes_below_a_cross_case_primitive_are_not_invertible():
    pset = create_arithmetic_pset((np.cumsum, 1))
    toolbox = create_toolbox(pset, X, X**2)
    tree = SemanticTree.from_string("add(x, cumsum(mul(x, add(x, x))))", pset)
    assert toolbox.invertibleNodes(tree) == [0, 1, 2]
    with pytest.raises(InputError, match="below 'cumsum'"):
        toolbox.desiredSemantics(tree, 3)
