"""An operator gives the same children wherever the store fills up."""

import numpy as np
import pytest
from helpers import configure_operator

import semdeap
from semdeap.operators.initialization import InitializationConfig, initialize_population
from semdeap.operators.registry import OPERATORS
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.search.gp.primitive_set import create_engine

X = np.linspace(-1, 2, 12)
PROBLEMS = {
    "real": semdeap.Problem(X, np.exp(X) * X),
    "boolean": load_benchmark("IPAR4"),
    "real outputs": semdeap.Problem(X, np.column_stack([np.exp(X), X**3])),
    "boolean outputs": load_benchmark("circuit/MUL2"),
}
SETTINGS = create_experiment({"constants.ephemeral": True}).setups[0].settings
VARIANTS = [
    *((name, {}) for name in OPERATORS),
    *(
        (name, {option: True})
        for name in ("RDO", "SDO", "AGX", "SIMP")
        for option in ("library_scaled", "library_constants")
    ),
    ("LGX", {"library_scaled": True, "novel": True, "neighbours": 4}),
    ("LGX", {"library_constants": True, "novel": True, "neighbours": 4}),
]


@pytest.fixture(scope="module")
def engines():
    return {name: create_engine(problem, SETTINGS, 1) for name, problem in PROBLEMS.items()}


def breed_children(engine, name, options, free_node_count):
    """Return the children, the discarded count and the random state, in a store with `free_node_count` free nodes."""
    store = engine.store
    workspace = engine.workspace
    output_count = len(engine.objective.targets)
    engine.clear_programs()
    workspace.random.state = 1
    parents = np.empty(12 * output_count, np.int32)
    engine.call_kernel(initialize_population, workspace, InitializationConfig(2, 4), 100, False, parents)
    engine.build_library(parents)
    bound_operator = OPERATORS[name].bind_to_engine(engine, configure_operator(name, **options))
    store.nodes = store.nodes[: store.node_count + free_node_count]
    if output_count == 1:
        children = bound_operator(parents)
    else:
        children = parents.reshape(-1, output_count).copy()
        bound_operator.run_kernel(OPERATORS[name].multi_output_kernel, parents.reshape(-1, output_count), children)
    engine.reserve_nodes(1000)
    return engine.export_program(*children.ravel().tolist()), bound_operator.discarded_count, workspace.random.state


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_children_do_not_depend_on_store_capacity(engines, name, options):
    for problem, engine in engines.items():
        if "outputs" not in problem or OPERATORS[name].multi_output_kernel:
            expected = breed_children(engine, name, options, 10**6)
            for free_node_count in (0, 1, 2, 3, 5, 8, 13, 21):
                assert breed_children(engine, name, options, free_node_count) == expected, (problem, free_node_count)
