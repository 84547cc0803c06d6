"""Runs that solve a circuit and then minimize it."""

import pytest

import semdeap
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.sweep.run_group import RunGroup

COMMON_KEYS = {"survival": "plus", "max_evaluations": 15_000, "max_depth": 200, "success.shrink": 2000}


@pytest.mark.parametrize(
    ("name", "setup", "keys"),
    [
        ("circuit/ADD3", "GDO", {"population": 1}),
        ("circuit/MUL3", "GDO", {"population": 1, "primitives.boolean": ["nand"], "memory": 0.01}),
        ("circuit/ADD2", "M+RDO 0.7", {"population": 100}),
        ("IMAJ5", "GDO", {"population": 1}),
    ],
)
def test_circuit_is_solved_and_then_minimized(name, setup, keys):
    problem = load_benchmark(name)
    experiment = create_experiment({"problems": name, "setups": setup} | keys | COMMON_KEYS)
    result = RunGroup(name, None, experiment.setups[0], 1, experiment.memory_mb).run_search(0)
    program = semdeap.Program.parse(result.best.text())
    inputs = dict(zip(problem.inputs, problem.X.T, strict=True))
    assert (semdeap.evaluate(program, inputs) == problem.y).all()
    assert program.size == result.size < result.unshrunk_size
    used_gates = {gate for gate, arguments in program.steps if arguments}
    assert used_gates <= set(keys.get("primitives.boolean", problem.functions))
