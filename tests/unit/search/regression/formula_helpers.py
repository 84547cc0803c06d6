"""Formulas over the inputs a, b and c, with Python's own evaluation as the oracle."""

import ast

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from semdeap.primitives.built_in import REAL_PRIMITIVES
from semdeap.programs.notation import format_infix
from semdeap.search.regression.expression.function_set import DEFAULT_PRIMITIVES, FunctionSet
from semdeap.search.regression.expression.nodes import to_nodes
from semdeap.search.regression.expression.parser import FormulaParser
from semdeap.search.regression.expression.simplification import simplify_copy
from semdeap.search.regression.expression.to_program import convert_formula

FUNCTION_SET = FunctionSet(DEFAULT_PRIMITIVES, 3)
X = np.random.default_rng(0).uniform(0.5, 2, (40, 3))
_NUMPY_FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "exp", "log", "sqrt", "tanh", "abs")}

FORMULA_TEXTS = st.recursive(
    st.sampled_from(["a", "b", "c", "(a + 1.7)", "a**1.3", "b**2", "0.4*c"]),
    lambda operands: (
        st.builds("({} {} {})".format, operands, st.sampled_from("+-*/"), operands)
        | st.builds("{}({})".format, st.sampled_from(list(_NUMPY_FUNCTIONS)), operands)
    ),
    max_leaves=7,
)


def create_parser():
    return FormulaParser("abc", REAL_PRIMITIVES, list(FUNCTION_SET.functions))


def parse_text(text):
    return create_parser().parse_initial_formula(text)


def simplify_text(text):
    """Parse and simplify `text`, for nonnegative inputs."""
    return simplify_copy(FUNCTION_SET.grammar, np.ones(3, bool), to_nodes(parse_text(text)))


def format_formula(formula):
    program = convert_formula(formula, FUNCTION_SET).program
    return format_infix(program, {"x0": "a", "x1": "b", "x2": "c"}, REAL_PRIMITIVES)[0]


def evaluate_with_python(text, X=X):
    with np.errstate(all="ignore"):
        return eval(text, _NUMPY_FUNCTIONS | dict(zip("abc", X.T, strict=False))) + np.zeros(len(X))


def assume_well_conditioned(text):
    """Return the values of `text` on `X`. Reject the example if it is near a pole or has a constant subexpression.

    Simplification leaves the value of a constant subexpression to the optimizer.
    """
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.BinOp | ast.Call):
            assume(np.ptp(evaluate_with_python(ast.unparse(node))) > 1e-6)
    values = evaluate_with_python(text)
    assume(((np.abs(values) > 1e-3) & (np.abs(values) < 1e3)).all())
    return values
