"""The desired semantics of a node that several outputs share."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import semdeap
from semdeap import Program
from semdeap.engine.inversion.multi_output import compute_joint_desired_semantics
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.search.gp.primitive_set import create_engine

SETTINGS = create_experiment({}).setups[0].settings


def extend_formulas(operands):
    binary_gates = st.builds("{}({}, {})".format, st.sampled_from(["and_", "or_"]), operands, operands)
    return binary_gates | operands.map("not_({})".format)


BOOLEAN_FORMULAS = st.recursive(st.sampled_from(["t", "t", "b0", "b1", "b2", "b3"]), extend_formulas, max_leaves=5)


def compute_desired_rows(problem, outputs_text, shared_text):
    """Return the rows of the desired semantics of `shared_text`, which `outputs_text` refers to as `t`."""
    engine = create_engine(problem, SETTINGS, 10)
    *roots, shared_node = engine.load_program(Program.parse(f"t = {shared_text}\n{outputs_text}, t"))
    rows = engine.call_kernel(compute_joint_desired_semantics, engine.workspace, np.array(roots, np.int32), shared_node)
    return [engine.domain.unpack_row(row) for row in rows]


@given(st.lists(BOOLEAN_FORMULAS, min_size=4, max_size=4))
def test_desired_value_of_shared_gate_minimizes_wrong_outputs(formulas):
    problem = load_benchmark("circuit/MUL2")
    outputs_text = ", ".join(f"or_({formula}, and_(t, b3))" for formula in formulas)
    values, is_defined, _ = compute_desired_rows(problem, outputs_text, "or_(b0, b2)")
    inputs = dict(zip(problem.inputs, problem.X.T, strict=True))
    program = Program.parse(outputs_text)
    errors_if_false, errors_if_true = (
        (semdeap.evaluate(program, inputs | {"t": np.full(len(problem.X), value)}) != problem.y).sum(axis=1)
        for value in (0, 1)
    )
    assert (is_defined == (errors_if_false != errors_if_true)).all()
    assert (values == (errors_if_true < errors_if_false))[is_defined].all()


def test_desired_value_of_shared_real_node_minimizes_squared_error():
    x = np.linspace(0.2, 2, 12)
    y = np.column_stack([np.exp(x), np.cos(x)])
    (values,) = compute_desired_rows(semdeap.Problem(x, y), "mul(t, x0), sub(x0, t)", "sin(x0)")
    np.testing.assert_allclose(values, (x * y[:, 0] + x - y[:, 1]) / (x * x + 1), rtol=1e-6)
