"""RDO's batched library search on a full population."""

import numpy as np
import pytest
from helpers import configure_operator

import semdeap
from semdeap.operators.backpropagation.rdo import RDO
from semdeap.operators.initialization import InitializationConfig, initialize_population
from semdeap.params.experiment_parser import create_experiment
from semdeap.search.gp.primitive_set import create_engine


@pytest.mark.parametrize("settings", [{}, {"library_fit": True, "library_constants": True, "max_depth": 8}])
@pytest.mark.parametrize("scale", [1, 1e9, 1e15])
@pytest.mark.parametrize("case_count", [3, 40, 300])
def test_batched_searches_equal_sequential_searches(case_count, scale, settings):
    X = np.random.default_rng(0).normal(size=(case_count, 2)).round(1)
    problem = semdeap.Problem(X, scale * np.exp(X[:, 0]) * X[:, 1], constants=(1.0,))
    engine = create_engine(problem, create_experiment({}).setups[0].settings, 100)
    parents = np.empty(400, np.int32)
    engine.call_kernel(initialize_population, engine.workspace, InitializationConfig(2, 7), 100, False, parents)
    engine.build_library(parents)
    rdo = RDO.bind_to_engine(engine, configure_operator("RDO", **settings))
    random_state = engine.workspace.random.state
    batched_children = rdo(parents)

    engine.workspace.random.state = random_state
    sequential_children = np.empty_like(parents)
    rdo.run_kernel(RDO.kernel, parents, sequential_children)

    expected = list(map(engine.export_program, sequential_children.tolist()))
    assert list(map(engine.export_program, batched_children.tolist())) == expected
