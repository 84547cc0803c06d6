import numpy as np

from semdeap.primitives.built_in import REAL_PRIMITIVES
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    GROUP,
    make_factor,
    make_input_factor,
    make_sum,
    make_term,
    make_trainable_term,
)
from semdeap.search.regression.expression.simplification import simplify_copy
from unit.search.regression.formula_helpers import FUNCTION_SET, format_formula


def test_coefficient_that_cancels_to_zero_is_not_trainable():
    function_set = FunctionSet([REAL_PRIMITIVES["max"]], 3)
    symbol = function_set.get_symbol(REAL_PRIMITIVES["max"])
    cancelling_sum = make_sum(make_trainable_term(2.0), make_trainable_term(-2.0))
    nodes = make_sum(make_term(make_factor(symbol, make_sum(make_term(make_input_factor(0))), cancelling_sum)))
    assert not simplify_copy(function_set.grammar, np.zeros(3, bool), nodes)["is_trainable"].any()


def test_term_with_zero_coefficient_is_removed():
    base = make_sum(make_term(make_input_factor(0)), make_trainable_term(0))
    nodes = make_sum(make_trainable_term(2, make_factor(GROUP, base, exponent=2)))
    assert format_formula(simplify_copy(FUNCTION_SET.grammar, np.ones(3, bool), nodes)) == "2*a**2"
