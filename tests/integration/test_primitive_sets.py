"""For any primitive set, `toolbox.semantics` equals the outputs of `gp.compile`, called as the script would call it."""

import functools
import itertools
import math
import operator
import random

import numpy as np
import pandas as pd
import pytest
from deap import base, gp
from helpers import create_arithmetic_pset, create_toolbox, evaluate_with_deap
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import semdeap
from semdeap import InputError, SemanticTree

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def subtract_previous(a):
    return a - np.roll(a, 1)


def divide_or_one(a, b):
    try:
        return a / b
    except ZeroDivisionError:
        return 1


def compute_protected_log(a):
    try:
        return math.log(a)
    except Exception:
        return 0.0


def compute_rolling_mean(a, window=3):
    return pd.Series(np.atleast_1d(a)).rolling(window, min_periods=1).mean().to_numpy()


def divide_unless_any_zero(a, b):
    return a if np.any(b == 0) else a / b


# Functions with their arities, by calling convention.
GENERIC_FUNCTIONS = [
    (operator.add, 2),
    (operator.mul, 2),
    (operator.neg, 1),
    (lambda: 2.0, 0),
    (lambda a, b, c, d, e: a * b - c + d * e, 5),
    (lambda a, b, c, d, e, f, g: a - b + c - d + e * f - g, 7),
]
SCALAR_FUNCTIONS = [
    (math.sin, 1),
    (math.sqrt, 1),
    (max, 2),
    (divide_or_one, 2),
    (compute_protected_log, 1),
    (operator.lt, 2),
    (lambda c, a, b: a if c > 0 else b, 3),
    (lambda *arguments: sorted(arguments)[2], 6),
]
ARRAY_FUNCTIONS = [
    (np.cos, 1),
    (np.maximum, 2),
    (np.divide, 2),
    (lambda a, b, c, d: np.where(a > b, c, d), 4),
    (lambda a, b: np.where(np.abs(b) > 1e-3, np.divide(a, b), 1.0), 2),
    (np.greater, 2),
]
CROSS_CASE_FUNCTIONS = [
    (subtract_previous, 1),
    (np.cumsum, 1),
    (np.mean, 1),
    (compute_rolling_mean, 1),
    (divide_unless_any_zero, 2),
    (lambda a: np.argsort(np.argsort(np.atleast_1d(a))), 1),
    (lambda a: np.maximum.accumulate(np.atleast_1d(a)), 1),
    (lambda a, b: np.roll(a, 2) * b, 2),
    (lambda a: a * np.linspace(0, 1, np.size(a)), 1),
]
X = np.column_stack([np.arange(-3.0, 8), np.cos(np.arange(11))])


def create_pset(functions, is_typed):
    """Return a primitive set of two inputs, with `functions` named f0, f1, …, a constant and an ephemeral constant."""
    pset = gp.PrimitiveSetTyped("MAIN", [float, float], float) if is_typed else gp.PrimitiveSet("MAIN", 2)
    value_type = pset.ret
    for index, (function, arity) in enumerate(functions):
        gp.PrimitiveSetTyped.addPrimitive(pset, function, [value_type] * arity, value_type, name=f"f{index}")
    gp.PrimitiveSetTyped.addTerminal(pset, 1.5, value_type)
    gp.PrimitiveSetTyped.addEphemeralConstant(pset, "drawn", functools.partial(random.uniform, -2, 2), value_type)
    return pset


def evaluate_on_arrays(tree, pset, inputs):
    """Return the outputs of `gp.compile(tree, pset)`, called once with the columns of `inputs`."""
    return np.broadcast_to(gp.compile(tree, pset)(*inputs.T), len(inputs)).astype(float)


def generate_trees(pset, toolbox):
    """Return random trees, and an RDO mutant of each."""
    trees = [SemanticTree(gp.genHalfAndHalf(pset, 1, 3)) for _ in range(8)]
    toolbox.setLibrary(trees)
    return trees + [toolbox.mutRDO(SemanticTree(tree))[0] for tree in trees]


def sample_subsets(functions, min_size=0):
    """Return a Hypothesis strategy for subsets of `functions`."""
    return st.lists(st.sampled_from(functions), min_size=min_size, max_size=4, unique=True)


@settings(max_examples=40)
@given(
    generic_functions=sample_subsets(GENERIC_FUNCTIONS),
    scalar_functions=sample_subsets(SCALAR_FUNCTIONS, min_size=1),
    is_typed=st.booleans(),
    seed=st.integers(0, 99),
)
def test_scalar_set_agrees_with_deap_case_by_case(generic_functions, scalar_functions, is_typed, seed):
    random.seed(seed)
    pset = create_pset(generic_functions + scalar_functions, is_typed)
    toolbox = create_toolbox(pset, X, X[:, 0] ** 2)
    for tree in generate_trees(pset, toolbox):
        np.testing.assert_array_equal(toolbox.semantics(tree), evaluate_with_deap(tree, pset, X.tolist()), str(tree))


@settings(max_examples=80)
@given(
    generic_functions=sample_subsets(GENERIC_FUNCTIONS),
    array_functions=sample_subsets(ARRAY_FUNCTIONS + CROSS_CASE_FUNCTIONS, min_size=1),
    is_typed=st.booleans(),
    seed=st.integers(0, 99),
    memory=st.sampled_from([0, 9]),
)
def test_vectorized_set_agrees_with_deap_on_arrays(generic_functions, array_functions, is_typed, seed, memory):
    random.seed(seed)
    pset = create_pset(generic_functions + array_functions, is_typed)
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, X[:, 0], memory)
    try:
        trees = generate_trees(pset, toolbox)
    except TypeError as error:  # raised by a primitive, as it would be under `gp.compile`
        assert "numpy boolean" in str(error)
        reject()
    for tree in trees:
        try:
            expected = evaluate_on_arrays(tree, pset, X)
        except TypeError, ZeroDivisionError:  # negation of a NumPy Boolean, or division of constants by zero
            continue
        np.testing.assert_allclose(toolbox.semantics(tree), expected, rtol=1e-12, err_msg=str(tree))


@pytest.fixture(scope="module")
def cross_case_script():
    """A primitive set with cross-case primitives, and its toolbox for the inputs 1, 2, 4 and 8."""
    pset = create_arithmetic_pset((subtract_previous, 1), (np.cumsum, 1), (math.sin, 1))
    pset.addTerminal(1.0)
    return pset, create_toolbox(pset, [1, 2, 4, 8], [0, 0, 0, 1])


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("subtract_previous(x)", [-7, 1, 2, 4]),
        ("cumsum(1.0)", [1, 1, 1, 1]),
        ("cumsum(add(1.0, sub(x, x)))", [1, 2, 3, 4]),
        ("sin(subtract_previous(x))", list(map(math.sin, [-7, 1, 2, 4]))),
    ],
)
def test_cross_case_primitive_receives_all_cases(cross_case_script, program, expected):
    pset, toolbox = cross_case_script
    assert toolbox.semantics(SemanticTree.from_string(program, pset)).tolist() == expected


def test_argument_of_cross_case_primitive_is_not_invertible(cross_case_script):
    pset, toolbox = cross_case_script
    assert toolbox.invertibleNodes(SemanticTree.from_string("add(x, subtract_previous(x))", pset)) == [0, 1, 2]


def test_typed_set_of_series_and_window_lengths_agrees_with_deap():
    class Window:
        pass

    random.seed(0)
    pset = gp.PrimitiveSetTyped("MAIN", [np.ndarray] * 2, np.ndarray)
    pset.addPrimitive(compute_rolling_mean, [np.ndarray, Window], np.ndarray)
    pset.addPrimitive(np.roll, [np.ndarray, Window], np.ndarray)
    pset.addPrimitive(np.subtract, [np.ndarray] * 2, np.ndarray)
    pset.addPrimitive(max, [Window] * 2, Window)
    pset.addEphemeralConstant("window", functools.partial(random.randint, 1, 5), Window)
    toolbox = create_toolbox(pset, X, X[:, 1])
    for tree in generate_trees(pset, toolbox):
        np.testing.assert_array_equal(toolbox.semantics(tree), evaluate_on_arrays(tree, pset, X))


def test_set_with_argument_reduction_and_scalar_protection_is_called_with_scalars():
    pset = create_arithmetic_pset((divide_or_one, 2), (np.cos, 1))
    pset.addPrimitive(lambda a, b: np.mean([a, b]), 2, name="average")
    tree = SemanticTree.from_string("average(x, divide_or_one(x, x))", pset)
    assert create_toolbox(pset, [0, 3], [0, 0]).semantics(tree).tolist() == [0.5, 2]


def test_division_by_zero_is_infinite_in_vectorized_set():
    pset = create_arithmetic_pset((operator.truediv, 2), (np.tanh, 1))
    tree = SemanticTree.from_string("tanh(truediv(x, sub(x, x)))", pset)
    assert create_toolbox(pset, [-1, 2], [0, 0]).semantics(tree).tolist() == [-1, 1]


def test_nullary_primitive_is_constant_in_script():
    pset = create_pset([(operator.add, 2), (lambda: 2, 0)], is_typed=True)
    tree = SemanticTree.from_string("f0(ARG0, f1())", pset)
    assert str(tree) == "f0(ARG0, f1())"
    np.testing.assert_array_equal(create_toolbox(pset, X, X[:, 0]).semantics(tree), X[:, 0] + 2)


def test_nullary_plugin_primitive_is_constant_in_run(tmp_path, monkeypatch):
    (tmp_path / "nullary.py").write_text("def two():\n    return 2.0\n")
    monkeypatch.chdir(tmp_path)
    best, logbook = semdeap.run(semdeap.Problem([3, 4, 5], [5, 6, 7]), "X", primitives__real=["add", "nullary:two"])
    assert "two()" in str(best)
    assert logbook[-1]["best_error"] == 0


def test_lookup_table_is_called_with_its_declared_type():
    pset = gp.PrimitiveSetTyped("MAIN", [int], float)
    pset.addPrimitive({10: 0.5, 20: 1.5}.__getitem__, [int], float, name="price")
    tree = SemanticTree.from_string("price(ARG0)", pset)
    assert create_toolbox(pset, [20, 10], [0, 0]).semantics(tree).tolist() == [1.5, 0.5]


@pytest.mark.parametrize("arity", [7, 12])
def test_boolean_primitive_above_truth_table_arity_is_evaluated_and_inverted(arity):
    random.seed(0)
    pset = gp.PrimitiveSet("MAIN", 7)
    pset.addPrimitive(lambda *votes: 2 * sum(votes) > arity, arity, name="majority")
    pset.addPrimitive(operator.not_, 1)
    bits = (np.arange(128)[:, None] >> np.arange(7)) & 1
    toolbox = create_toolbox(pset, bits, bits[:, 0] ^ bits[:, 1])
    trees = [gp.genFull(pset, 2, 2) for _ in range(6)]
    toolbox.setLibrary(trees)
    for tree, mutate in itertools.product(trees, (toolbox.mutLDO, toolbox.mutRDO, toolbox.mutSDO)):
        (child,) = mutate(SemanticTree(tree))
        assert toolbox.semantics(child).dtype == bool
        assert toolbox.invertibleNodes(child) == list(range(len(child)))
        np.testing.assert_array_equal(toolbox.semantics(child), evaluate_with_deap(child, pset, bits.tolist()))


@pytest.mark.parametrize("is_boolean", [False, True])
def test_children_of_geometric_operators_evaluate_on_arrays(is_boolean):
    random.seed(0)
    inputs = X > 0 if is_boolean else X
    pset = gp.PrimitiveSet("MAIN", 2)
    pset.addPrimitive(operator.xor if is_boolean else np.add, 2)
    pset.addPrimitive(operator.invert if is_boolean else np.sin, 1)
    toolbox = create_toolbox(pset, inputs, inputs[:, 0])
    parent1 = gp.genFull(pset, 2, 2)
    parent2 = gp.genFull(pset, 2, 2)
    children = [*toolbox.cxSGX(SemanticTree(parent1), SemanticTree(parent2)), *toolbox.mutSGM(SemanticTree(parent1))]
    for child in children:
        np.testing.assert_array_equal(toolbox.semantics(child), evaluate_on_arrays(child, pset, inputs))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (str, "returns a str"),
        (lambda a: [a, a], "returns a list"),
        (lambda a: a.shift(1), "pandas Series"),
        (lambda a: a.upper(), "neither numbers nor NumPy arrays"),
        (lambda a: a + random.random(), "different outputs"),
    ],
)
def test_unsupported_primitive_is_rejected_with_its_cause(function, message):
    with pytest.raises(InputError, match=message) as error_info:
        create_toolbox(create_arithmetic_pset((function, 1)), [1, 2], [1, 2])
    assert "side effects" not in str(error_info.value)


def test_string_terminal_is_rejected():
    pset = create_arithmetic_pset()
    pset.addTerminal("hello")
    with pytest.raises(InputError, match="is a str, not a number"):
        create_toolbox(pset, [1, 2], [1, 2])
