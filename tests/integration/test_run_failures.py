"""The record of a failed run names its root cause."""

import pytest

from semdeap import kernels
from semdeap.kernels import Ints, Rules, Workspace
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.sweep.run_group import RunGroup

exceptions = []  # empty while the engine probes a primitive


@kernels.operator()
def set_invalid_child(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    children[0] = kernels.NOTHING


def shift_large_values(x):
    if exceptions:
        raise exceptions[0]
    return x + 0.25 if x > 0.3 else x


def compute_majority(a, b, c, d, e, f, g):
    if exceptions:
        raise exceptions[0]
    return a + b + c + d + e + f + g > 3


def create_group(problem, setup, keys):
    experiment = create_experiment({"problems": problem, "setups": setup, "population": 10, "generations": 2} | keys)
    return RunGroup(problem, None, experiment.setups[0], 1, 100)


def test_input_error_is_recorded_without_traceback():
    record = create_group("R1", "BAD", {"operators.BAD": f"{__name__}:set_invalid_child"}).execute_run(0)
    assert record.failure_details.startswith("operator set_invalid_child set children[0] = 0; expected a node index")
    assert record.failure_details == record.row["failure"]


@pytest.mark.parametrize(
    ("problem", "keys"),
    [
        ("R1", {"primitives.real": ["add", f"{__name__}:shift_large_values"]}),
        ("NPAR4", {"primitives.boolean": ["and", f"{__name__}:compute_majority"], "init.max_depth": 2}),
    ],
)
def test_stop_iteration_of_primitive_is_recorded_by_name(problem, keys, monkeypatch):
    group = create_group(problem, "X", keys)
    group._get_search().get_evaluator(load_benchmark(problem))
    monkeypatch.setitem(globals(), "exceptions", [StopIteration("exhausted")])
    assert group.execute_run(0).row["failure"] == "StopIteration: exhausted"
