import itertools

import numpy as np
import pytest

import semdeap
from semdeap.search.boolean.minimization import fit_truth_table
from semdeap.search.boolean.search import DEFAULT_GATES
from semdeap.search.interface import Budget, BudgetTracker

ALL_ROWS = np.array(list(itertools.product([0.0, 1.0], repeat=4)))


def fit_one_generation(X, y, gates):
    return fit_truth_table(X, y, gates, BudgetTracker(Budget(generations=1)), seed=0)


@pytest.mark.parametrize("gates", [DEFAULT_GATES, ("nand",), ("nor",), ("if_", "not_")])
def test_formula_reproduces_random_table_with_requested_gates(gates):
    y = np.random.default_rng(0).integers(0, 2, len(ALL_ROWS)).astype(float)
    program = fit_one_generation(ALL_ROWS, y, gates)
    inputs = {f"x{index}": column for index, column in enumerate(ALL_ROWS.T)}
    np.testing.assert_array_equal(semdeap.evaluate(program, inputs), y)
    assert {name for name, arguments in program.steps if arguments} <= set(gates)


def test_parity_is_recovered_from_sparse_sample():
    X = np.unique(np.random.default_rng(0).integers(0, 2, (40, 12)), axis=0).astype(float)
    program = fit_one_generation(X, X[:, :5].sum(axis=1) % 2, DEFAULT_GATES)
    assert {name for name, _ in program.steps} == {"xor", "x0", "x1", "x2", "x3", "x4"}


def test_incomplete_gate_set_is_rejected():
    with pytest.raises(semdeap.InputError, match="and_, or_ cannot express 'if'"):
        fit_one_generation(ALL_ROWS, ALL_ROWS[:, 0], ("and_", "or_"))
