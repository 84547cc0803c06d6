"""On every type of problem, every parameter key either changes the run or is rejected."""

import math

import numpy as np
import pytest
from helpers import run_cli

import semdeap
from semdeap import InputError
from semdeap.cli.listing import build_sections
from semdeap.operators.registry import OPERATORS
from semdeap.operators.shared_settings import RULE_FIELDS

X = np.linspace(0.1, 2, 12)
SEED_COUNT = 5

# For each key: a non-default value, and the other keys that it requires in order to have an effect.
NON_DEFAULT_VALUES = {
    "population": (31, {}),
    "generations": (3, {}),
    "max_evaluations": (200, {}),
    "max_size": (9, {}),
    "tournament.parsimony": (2, {"selection": "double-tournament"}),
    "init.min_size": (20, {"initialization": "ptc2"}),
    "init.max_size": (9, {"initialization": "ptc2"}),
    "cases.sample": (0.5, {}),
    "islands.count": (3, {}),
    "islands.interval": (2, {"islands.count": 3}),
    "islands.migrants": (9, {"islands.count": 3, "islands.interval": 2}),
    "library.scaled": (True, {}),
    "tournament.size": (9, {}),
    "elitism": (5, {}),
    "init.min_depth": (5, {}),
    "init.max_depth": (3, {}),
    "init.grow": (1, {}),
    "init.retries": (0, {"init.max_depth": 2}),
    "constants.ephemeral": (True, {}),
    "constants.low": (-9, {"constants.ephemeral": True}),
    "constants.high": (9, {"constants.ephemeral": True}),
    "fitness": ("euclidean", {}),
    "scaling": (True, {}),
    "survival": ("plus", {}),
    "library.smallest": (True, {"setups": "RDO"}),
    "cases.count": (7, {}),
    "cases.set": (2, {}),
    "cases.each_run": (True, {}),
    "subgoal.weight": (0.9, {"modularity.programs": 100, "modularity.subgoals": 3}),
    "max_depth": (6, {}),
    "nodes.equal_depth": (True, {}),
    "nodes.terminals": (0.9, {}),
    "nodes.root": (0.8, {}),
    "nodes.any": (0.8, {}),
    "grow.min_depth": (1, {}),
    "grow.max_depth": (8, {}),
    "library.fit": (True, {"max_depth": 6}),
    "library.constants": (True, {}),
    "library.candidates": (1, {}),
    "selection": ("lexicase", {}),
    "initialization": ("semantic", {}),
    "statistics": ("test_error", {}),
    "primitives.real": (["add", "mul"], {}),
    "primitives.boolean": (["nand"], {}),
    "cpu.max_seconds": (1e-9, {}),
    "cpu.min_seconds": (0.05, {}),
}
# A non-default value for each operator-specific option.
NON_DEFAULT_OPTIONS = {
    "tries": 3,
    "lower": 0.3,
    "upper": 0.01,
    "first_share": 0,
    "last_share": 0,
    "random_ties": True,
    "novel": True,
    "neighbours": 9,
    "values": 1,
    "step": 5,
    "product": True,
    "trees": 1,
    "absolute": True,
    "mending": 1,
}
# These keys define the experiment or its execution. The tests of sweeps and of modularity cover them.
KEYS_TESTED_ELSEWHERE = {
    *("parent", "problems", "setups", "vary", "operators", "runs", "seed", "memory", "subgoal.file"),
    *("modularity.programs", "modularity.subgoals", "success.threshold", "success.stop", "success.shrink"),
}


@pytest.fixture(scope="module", params=["formula", "truth table", "table", "Problem", "Boolean Problem"])
def problem(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_text("x,y\n" + "".join(f"{x},{x**x}\n" for x in X))
    bits = (np.arange(64)[:, np.newaxis] >> np.arange(6)) & 1
    return {
        "formula": "R1",
        "truth table": "NPAR6",
        "table": {"data": str(path), "target": "y"},
        "Problem": semdeap.Problem(X, X**X),
        "Boolean Problem": semdeap.Problem(bits, bits.sum(axis=1) % 3 == 0),
    }[request.param]


def compute_history(problem, keys):
    """Return the logbook of a short run with `keys`, without times and NaNs, which never compare equal."""
    keys = {"population": 60, "generations": 8} | keys
    setup = keys.pop("setups", "X+M 0.5")
    _, logbook = semdeap.run(problem, setup, **keys)
    return [
        {name: value for name, value in row.items() if name != "cpu_seconds" and not math.isnan(value)}
        for row in logbook
    ]


def is_effective_or_rejected(problem, key, value, required_keys):
    """Return whether setting `key` to `value` changes a run with `required_keys`, or raises an error that names it."""
    try:
        for seed in range(SEED_COUNT):
            keys = required_keys | {"seed": seed}
            if compute_history(problem, keys | {key: value}) != compute_history(problem, keys):
                return True
    except InputError as error:
        return key.rpartition(".")[2] in str(error) or "constants.ephemeral" in str(error)
    return False


def get_operator_key_change(operator_name, key):
    """Return a non-default value of the operator's `key`, and the other keys that it requires."""
    if key in NON_DEFAULT_VALUES:
        value, required_keys = NON_DEFAULT_VALUES[key]
    else:
        value = NON_DEFAULT_OPTIONS[key]
        required_keys = {"max_depth": 6} if key == "tries" else {}
    if (operator_name, key) == ("SAM", "tries"):
        required_keys = required_keys | {"SAM.lower": 0.3}
    if value == OPERATORS[operator_name].rule_overrides.get(key):  # the operator has a different default
        value = not value
    other_operator = "X" if operator_name == "M" else "M"
    return value, required_keys | {"setups": f"{other_operator}+{operator_name} 0.8"}


def test_every_listed_key_is_covered():
    option_keys = {f"{name}.{key}" for name, operator in OPERATORS.items() for key in operator.option_fields}
    listed_keys = set(build_sections()["Keys [and their defaults]"])
    assert listed_keys == {*NON_DEFAULT_VALUES, *KEYS_TESTED_ELSEWHERE, *option_keys}


def test_every_key_is_effective_or_rejected(problem):
    ignored_keys = [
        key
        for key, (value, required_keys) in NON_DEFAULT_VALUES.items()
        if not is_effective_or_rejected(problem, key, value, required_keys)
    ]
    assert ignored_keys == []


@pytest.mark.parametrize("problem", ["formula", "truth table"], indirect=True)
@pytest.mark.parametrize("name", [name for name in OPERATORS if name not in ("LDO", "TUNE", "SIMP")])
def test_every_operator_key_is_effective_or_rejected(problem, name):
    ignored_keys = [
        key
        for key in RULE_FIELDS | OPERATORS[name].fields
        if not is_effective_or_rejected(problem, f"{name}.{key}", *get_operator_key_change(name, key))
    ]
    # On parity, the node with the largest error is the root, where every library entry is within the depth limit.
    always_selects_root = "EDO" in name and problem == "NPAR6"
    assert ignored_keys == (["library.fit"] if always_selects_root else [])


@pytest.mark.parametrize("name", ["selLexicase", "selAutomaticEpsilonLexicase", "selRoulette", "selBest"])
def test_deap_selection_reduces_error_and_keeps_diversity(name):
    keys = {"selection": f"deap.tools:{name}", "population": 200, "generations": 2, "statistics": "quartiles"}
    _, (first_generation, second_generation) = semdeap.run("F03", "REP", **keys)
    assert second_generation["error_q3"] < first_generation["error_q3"]
    assert second_generation["semantic_diversity"] > 5


def test_repeated_command_line_option_is_rejected():
    assert "given twice" in run_cli("fit", "t.csv", "--target", "a", "--seed", 1, "--seed", 2, status=2).stderr
