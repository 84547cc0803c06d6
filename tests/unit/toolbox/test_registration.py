import gc
import math
import operator
import weakref

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, base, gp, tools
from helpers import create_arithmetic_pset, create_toolbox
from toolbox_helpers import (
    X,
    create_boolean_problem,
    create_evolution_toolbox,
    create_typed_problem,
    generate_population,
    get_session,
)

import semdeap
from semdeap import InputError, SemanticTree

FRAME = pd.DataFrame({"id": [0, 0], "B": [1, 2], "a": [5, 9]})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": None}, "y is None; pass the target"),
        ({"X": None}, "X is None"),
        ({"toolbox": create_arithmetic_pset()}, "toolbox must be a deap.base.Toolbox"),
        ({"operators": [len]}, "operators must map names to kernels"),
        ({"operators": {"RDO": len}}, "has the name of a built-in operator"),
        ({"operators": {"LEN": len}}, "decorator semdeap.kernels.operator"),
        ({"memory": math.nan}, "memory must be"),
        ({"y": X[1:]}, "9 rows and y has 8"),
        ({"X": np.ones((9, 2))}, "2 columns"),
        ({"y": X * np.nan}, "missing"),
        ({"X": list("abcdefghi")}, "numbers"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    valid_arguments = {"toolbox": base.Toolbox(), "pset": create_arithmetic_pset(), "X": X, "y": X}
    with pytest.raises(InputError, match=message):
        semdeap.register(**valid_arguments | arguments)


def test_adfs_are_rejected():
    pset = create_arithmetic_pset()
    pset.addADF(gp.PrimitiveSet("ADF0", 1))
    for argument in (pset, [pset]):
        with pytest.raises(InputError, match="ADF"):
            create_toolbox(argument, X, X)


def test_pset_without_arguments_is_rejected():
    with pytest.raises(InputError, match="side effects"):
        create_toolbox(gp.PrimitiveSet("MAIN", 0), X, X)


def test_primitive_without_return_value_is_rejected():
    pset = create_arithmetic_pset()
    pset.addPrimitive(lambda x: None, 1, name="emit")
    with pytest.raises(InputError, match="side effects"):
        create_toolbox(pset, X, X)


def test_procedure_as_terminal_is_rejected():
    pset = create_arithmetic_pset()
    pset.addTerminal(print)
    with pytest.raises(InputError, match="side effects"):
        create_toolbox(pset, X, X)


def test_real_target_is_rejected_for_boolean_return_type():
    pset, _, _ = create_typed_problem(bool)
    with pytest.raises(InputError, match="type bool"):
        create_toolbox(pset, X, X)


def test_real_target_is_rejected_for_boolean_primitives():
    pset, _, _ = create_boolean_problem()
    with pytest.raises(InputError, match="other than 0 and 1"):
        create_toolbox(pset, np.ones((9, 3)), X)


@pytest.fixture
def subtraction_pset():
    pset = gp.PrimitiveSet("MAIN", 2)
    pset.renameArguments(ARG0="a", ARG1="b")
    pset.addPrimitive(operator.sub, 2)
    return pset


def test_dataframe_columns_are_matched_by_name(subtraction_pset):
    tree = SemanticTree.from_string("sub(a, b)", subtraction_pset)
    assert create_toolbox(subtraction_pset, FRAME, [0, 0]).semantics(tree).tolist() == [4, 7]


def test_missing_dataframe_column_is_reported(subtraction_pset):
    with pytest.raises(InputError, match="none named 'b'"):
        create_toolbox(subtraction_pset, FRAME[["id", "a"]], [0, 0])


def test_test_set_columns_are_matched_by_name():
    problem = semdeap.Problem(FRAME[["a", "B"]], [0, 2], test=(FRAME[["B", "a"]], [0, 2]))
    np.testing.assert_array_equal(problem.test[0], problem.X)


def test_register_before_evolution_leaves_aliases_on_their_problem():
    pset = create_arithmetic_pset()
    toolbox = create_evolution_toolbox(pset)
    semdeap.register(toolbox, pset, X, X)
    tree = SemanticTree.from_string("x", pset)
    assert toolbox.evaluate(tree) == ((X**4).sum(),)
    assert toolbox.semanticError(tree) == (0,)


def test_register_during_evolution_switches_aliases_and_frees_the_old_engine():
    pset = create_arithmetic_pset()
    toolbox = create_evolution_toolbox(pset)
    population = generate_population(pset, 20)
    algorithms.eaSimple(population, toolbox, 0.5, 0.5, 1, verbose=False)
    store_references = []
    gc.disable()  # reference counting alone must free the engines
    try:
        for generation in range(30):
            semdeap.register(toolbox, pset, X + generation, X)
            store_references.append(weakref.ref(get_session(toolbox).engine.store))
            algorithms.varAnd(toolbox.select(population, 4), toolbox, 0.5, 0.5)
            toolbox.evaluate(population[generation % 20])
        assert sum(reference() is not None for reference in store_references) == 1
    finally:
        gc.enable()
    assert toolbox.evaluate(SemanticTree.from_string("x", pset)) == (len(X) * generation,)
    assert toolbox.select.func.args == (tools.selTournament,)  # wrapped only once
