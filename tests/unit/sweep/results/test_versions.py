"""The setups whose runs differ from those of results version 1 are refused, and no others."""

import pytest
from helpers import ROOT

from semdeap import Problem
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.results.versions import NamedProblem, find_change

X = [1, 2, 3]
Y = [3, 4, 6]
RIDGE = {"name": "ridge", "estimator": "sklearn.linear_model:Ridge"}
ZERO_WEIGHT = {"problems": Problem(X, Y, weights=[0, 1, 1])}
ZERO_TEST_WEIGHT = {"problems": Problem(X, Y, test=(X, Y), test_weights=[0, 1, 1])}
UNEQUAL_WEIGHTS = {"problems": Problem(X, Y, weights=[2, 1, 1])}
EQUAL_WEIGHTS = {"problems": Problem(X, Y, weights=[2, 2, 2])}
PROBED_ZERO_WEIGHT = {"fitness": "versioned_losses:skip_first"}
PROBED_UNEQUAL_WEIGHTS = {"fitness": "versioned_losses:double_first"}
PROBED_EQUAL_WEIGHTS = {"fitness": "versioned_losses:sum_errors"}
LIBRARY_CONSTANTS = {"library.constants": True}
EVALUATION_BUDGET = {"max_evaluations": 5000}
LOSSES_SOURCE = """
def sum_errors(outputs, y):
    return abs(outputs - y).sum()

def skip_first(outputs, y):
    return abs(outputs - y)[1:].sum()

def double_first(outputs, y):
    return abs(outputs - y).sum() + abs(outputs - y)[0]
"""
PLUGIN_TEMPLATE = "def mutate(individual, toolbox):\n    toolbox.{}(individual)\n    return (individual,)"
KERNEL_TEMPLATE = """
from semdeap import kernels
from semdeap.kernels import *

@kernels.operator(library=True)
def mutate(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    {}
"""


@pytest.fixture
def is_refused(write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file(LOSSES_SOURCE, "versioned_losses.py")

    def is_refused(setup, keys, plugin_source=None):
        if plugin_source:
            write_file(plugin_source, "versioned_plugin.py")
            keys = keys | {"operators.CUSTOM": "versioned_plugin:mutate"}
        experiment = create_experiment({"problems": "R1", "setups": [setup]} | keys)
        (problem,) = experiment.problems.items()
        return find_change(experiment.setups[0], NamedProblem(*problem), {"setups": 1, "problems": 1}) is not None

    return is_refused


@pytest.mark.parametrize(
    ("setup", "keys", "expected"),
    [
        ("X", ZERO_WEIGHT, True),
        ("X", ZERO_TEST_WEIGHT, True),
        (RIDGE, ZERO_WEIGHT, True),
        (RIDGE, UNEQUAL_WEIGHTS, False),
        ("SDO", PROBED_ZERO_WEIGHT, True),
        ("TUNE", PROBED_ZERO_WEIGHT, True),
        ("X", PROBED_ZERO_WEIGHT, False),
        ("SDO", PROBED_UNEQUAL_WEIGHTS, False),
        ("RDO", UNEQUAL_WEIGHTS | LIBRARY_CONSTANTS, True),
        ("RDO", PROBED_UNEQUAL_WEIGHTS | LIBRARY_CONSTANTS, True),
        ("RDO", EQUAL_WEIGHTS | LIBRARY_CONSTANTS, False),
        ("RDO", PROBED_EQUAL_WEIGHTS | LIBRARY_CONSTANTS, False),
        ("LGX", UNEQUAL_WEIGHTS, False),
        ("LGX", UNEQUAL_WEIGHTS | {"LGX.novel": True}, True),
        ("LGX", UNEQUAL_WEIGHTS | {"LGX.neighbours": 2}, True),
        ("LGX", {"LGX.novel": True, "LGX.neighbours": 2}, False),
        ("LGX+RDO 0.5", PROBED_UNEQUAL_WEIGHTS | {"LGX.novel": True}, True),
        ("LGX", PROBED_UNEQUAL_WEIGHTS | {"LGX.novel": True}, False),  # LGX alone does not probe the fitness
        ("KLX", EVALUATION_BUDGET, False),
        ("KLX", EVALUATION_BUDGET | {"elitism": 1}, True),
        ("KLX", {"elitism": 1}, False),
        ("SDC+M 0.1", EVALUATION_BUDGET, True),
        ("SDC", EVALUATION_BUDGET | {"islands.count": 4}, True),
    ],
)
def test_built_in_setup_is_refused_only_if_changed(is_refused, setup, keys, expected):
    assert is_refused(setup, keys) == expected


@pytest.mark.parametrize(
    ("entry_name", "keys", "expected"),
    [
        ("searchLibrary", UNEQUAL_WEIGHTS, True),
        ("searchLibrary", PROBED_UNEQUAL_WEIGHTS, True),
        ("searchLibrary", {}, False),
        ("desiredSemantics", PROBED_ZERO_WEIGHT, True),
        ("desiredSemantics", UNEQUAL_WEIGHTS, False),
        ("semantics", UNEQUAL_WEIGHTS, False),
    ],
)
def test_plugin_is_refused_only_if_its_entry_changed(is_refused, entry_name, keys, expected):
    assert is_refused("CUSTOM", keys, PLUGIN_TEMPLATE.format(entry_name)) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("children[0] = kernels.combine(workspace.store, 5, parents[0], parents[1])", False),
        ("total = kernels.outputs(workspace.store, parents[0]).sum()", True),
        ("first, second = both_outputs(workspace.store, parents[0], parents[1])", True),
        ("target = target_for(workspace, parents[0]); target[0] = 1", True),
        (
            "desired = desired_semantics(workspace.store, workspace.first, None, workspace.desired, 1); desired.sum()",
            True,
        ),
        ("children[0] = combine(workspace.store, 5, children[0], parents[0])", True),
        ("parents[0] = parents[1]", True),
    ],
)
def test_kernel_is_refused_only_if_checked_calls_may_change_it(is_refused, statement, expected):
    assert is_refused("CUSTOM", {}, KERNEL_TEMPLATE.format(statement)) == expected


def test_kernel_of_example_study_resumes(is_refused):
    source = (ROOT / "params/study.py").read_text().replace("best_of_rdo", "mutate")
    assert not is_refused("CUSTOM", {}, source)
