"""Reference implementations, and functions that run the product as a user does."""

import contextlib
import csv
import math
import operator
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import oracle
import plain_deap
import psutil
import pytest
import warm
from deap import base, gp

import semdeap
from semdeap.engine.engine import Engine
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.operators.initialization import InitializationConfig, initialize_population
from semdeap.operators.registry import OPERATORS
from semdeap.operators.shared_settings import RULE_FIELDS
from semdeap.trees.entries import ToolboxEntries

ROOT = Path(__file__).parent.parent
SEMDEAP = [sys.executable, "-m", "semdeap"]
TOLERANCE = 1.11e-15  # the thesis counts a smaller difference as none
MAX_CASE_ERROR = 1e15


def build_scoop_command(worker_count, *options):
    options = options or ("--hosts", "127.0.0.1")
    return [sys.executable, "-m", "scoop", "-n", str(worker_count), *options, "-q", str(ROOT / "experiments/sweep.py")]


def run_process(*command, status=0, **options):
    """Run `command` with the `options` of `subprocess.run`, and check its exit status unless `status` is None."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=400, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def run_cli(*arguments, status=0, cwd=None, **options):
    """Run `semdeap` in a preloaded process or, given `options` for `subprocess.run`, in a new interpreter."""
    if options:
        return run_process(*SEMDEAP, *arguments, status=status, cwd=cwd, **options)
    result = warm.run_command(list(map(str, arguments)), cwd)
    assert status is None or result.returncode == status, result.stderr
    return result


def mark_slow(*values):
    """Return each of `values` as a test parameter that only `make test-slow` runs."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def write_shell_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def read_run_rows(directory):
    """Return the rows of runs.csv without `cpu_seconds`, the one column that a seed does not determine."""
    with open(Path(directory, "runs.csv"), newline="") as file:
        rows = list(csv.DictReader(file))
    return [{column: value for column, value in row.items() if column != "cpu_seconds"} for row in rows]


def snapshot_directory(directory):
    """Return the contents of each file under `directory`, by path."""
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file() and path.name != ".lock"}


def evaluate_with_deap(tree, pset, cases):
    """Return the outputs of `gp.compile` on `cases`, with NaN where it raises."""
    program = gp.compile(tree, pset)
    outputs = []
    for case in cases:
        try:
            outputs.append(float(program(*case)))
        except ArithmeticError, ValueError:
            outputs.append(math.nan)
    return np.array(outputs)


def compute_case_errors(outputs, target):
    with np.errstate(all="ignore"):
        errors = np.abs(np.asarray(outputs, float) - target)
    return np.where(errors < MAX_CASE_ERROR, np.where(errors < TOLERANCE, 0, errors), MAX_CASE_ERROR)


def _sum_in_order(values):
    """Add `values` from first to last, as the engine does. NumPy's `sum` adds pairwise."""
    return np.append(0, values).cumsum()[-1]


def compute_semantic_distance(outputs, target, where=slice(None)):
    return _sum_in_order(compute_case_errors(outputs, target)[where])


def list_subtrees(tree):
    return [gp.PrimitiveTree(tree[tree.searchSubtree(index)]) for index in range(len(tree))]


def splice_subtree(tree, index, replacement, max_depth=15):
    """Return a copy of `tree` with `replacement` at `index`, or `tree` if the copy would exceed `max_depth`."""
    child = gp.PrimitiveTree(tree)
    child[child.searchSubtree(index)] = list(replacement)
    return child if child.height < max_depth else tree


def create_toolbox(pset, X, y):
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, y)
    return toolbox


def create_arithmetic_pset(*extra_primitives):
    """Return a primitive set of x, add, sub and mul, and of each `(function, arity)` in `extra_primitives`."""
    pset = gp.PrimitiveSet("MAIN", 1)
    pset.renameArguments(ARG0="x")
    for function, arity in ((operator.add, 2), (operator.sub, 2), (operator.mul, 2), *extra_primitives):
        pset.addPrimitive(function, arity)
    return pset


def configure_operator(name, **changes):
    """Return an operator's configuration. `changes` names shared settings by field, and its own options by key."""
    keys_by_field = {field.name: key for key, field in RULE_FIELDS.items()}
    values = {keys_by_field.get(field, field): value for field, value in changes.items()}
    known_keys = {*RULE_FIELDS, *(key for record in OPERATORS.values() for key in record.option_fields)}
    assert values.keys() <= known_keys  # `create_config` ignores other keys
    return OPERATORS[name].create_config(values)


class EngineFixture(ToolboxEntries):
    """An engine for a thesis problem with plain DEAP's primitive set, and a random population in it."""

    def __init__(self, problem, seed=0, size=30, **options):
        has_if_primitive = problem.startswith("I")
        script = plain_deap.build_script("N" + problem[1:] if has_if_primitive else problem)
        self.pset = script.pset
        self.cases = script.cases
        self.target = np.array(script.target, float)
        if has_if_primitive:
            self.pset.addPrimitive(lambda condition, a, b: a if condition else b, 3, name="if_")
        symbol_table = SymbolTable(self.pset, None if problem in oracle.REGRESSION else bool, len(self.target))
        super().__init__(Engine(symbol_table, np.array(self.cases, float), self.target, **options))
        self.workspace = self.engine.workspace
        self.workspace.random.state = seed
        self.population = np.empty(size, np.int32)
        self.engine.call_kernel(
            initialize_population, self.workspace, InitializationConfig(2, 5), 100, False, self.population
        )
        self.engine.build_library(self.population)

    def decode_trees(self, programs=None):
        return [self.codec.decode(root) for root in (self.population if programs is None else programs)]

    def evaluate_with_deap(self, tree):
        return evaluate_with_deap(tree, self.pset, self.cases)

    def apply_operator(self, name, parents=None, **changes):
        """Return the children of `parents`, by default the population, under the operator `name`."""
        bound_operator = OPERATORS[name].bind_to_engine(self.engine, configure_operator(name, **changes))
        return bound_operator(self.population if parents is None else np.array(parents, np.int32))

    def get_hole_index(self, context):
        """Return the prefix index of the subtree that `context` leaves open."""
        store = self.engine.store
        index = 0
        for node, position in zip(context.nodes[: context.hole_depth], context.argument_positions, strict=False):
            index += 1 + sum(int(store.nodes[child]["size"]) for child in store.children[node, :position])
        return index

    def build_reference_library(self):
        """Return the shallowest subtree of each semantics with its outputs, in order of preference (thesis §6.2)."""
        subtrees = [subtree for tree in self.decode_trees() for subtree in list_subtrees(tree)]
        outputs = np.array([self.semantics(subtree) for subtree in subtrees], float)
        kept_indices = []
        for index, subtree in enumerate(subtrees):
            with np.errstate(all="ignore"):
                is_close = np.isclose(outputs[kept_indices], outputs[index], rtol=0, atol=1.1099e-15, equal_nan=True)
            is_duplicate = is_close.all(axis=1)
            if not is_duplicate.any():
                kept_indices.append(index)
            elif subtree.height < subtrees[kept_indices[is_duplicate.argmax()]].height:
                kept_indices[is_duplicate.argmax()] = index
        kept_indices.sort(key=lambda index: (subtrees[index].height, index))
        return [(subtrees[index], outputs[index]) for index in kept_indices]


def search_library_linearly(library, desired):
    """Return the least distance from `desired` of any `(subtree, outputs)` in `library`, and that subtree."""
    is_defined = ~desired.insignificant & ~desired.inconsistent
    # Every entry has the maximal error on a huge desired value. It is added last, or it would round the rest away.
    is_unreachable = is_defined & (np.abs(desired.values * 1.0) >= 2 * MAX_CASE_ERROR)
    common_errors = np.where(is_unreachable, MAX_CASE_ERROR, 0)
    distances = [
        _sum_in_order((compute_case_errors(outputs, desired.values) - common_errors)[is_defined])
        for _, outputs in library
    ]
    return min(distances) + common_errors.sum(), library[np.argmin(distances)][0]
