"""The expected values are those of the reference implementation, DALabNOVA/slim."""

import numpy as np
import pytest
from helpers import EngineFixture
from scipy.special import expit

from semdeap.params.experiment_parser import create_experiment

LEAVES_ONLY = {"grow_min": 1, "grow_max": 1}


def create_slim_setup(**keys):
    return create_experiment({"problems": "R1", "setups": "SLIM"} | keys).setups[0]


@pytest.mark.parametrize(
    ("options", "block_size"),
    [
        ({}, 5),
        ({"product": True}, 7),
        ({"trees": 1}, 8),
        ({"trees": 1, "product": True}, 10),
        ({"trees": 1, "absolute": True}, 10),
        ({"trees": 1, "absolute": True, "product": True}, 12),
    ],
)
def test_block_has_reference_node_count(options, block_size):
    fixture = EngineFixture("R1")
    children = fixture.decode_trees(fixture.apply_operator("INFLATE", **LEAVES_ONLY, **options))
    growth = {len(child) - len(parent) for parent, child in zip(fixture.decode_trees(), children, strict=True)}
    assert growth == {block_size + options.get("trees", 2)}


def test_block_is_step_times_difference_of_logistic_functions():
    fixture = EngineFixture("F10")
    children = fixture.apply_operator("INFLATE", **LEAVES_ONLY)
    for parent, child, tree in zip(fixture.population, children, fixture.decode_trees(children), strict=True):
        step = tree[-5].value
        first, second = (fixture.evaluate_with_deap(type(tree)([leaf])) for leaf in tree[-2:])
        expected = fixture.engine.get_semantics(parent) + step * (expit(first) - expit(second))
        np.testing.assert_allclose(fixture.engine.get_semantics(child), expected, atol=1e-14)


@pytest.mark.parametrize("keys", [{}, {"parent": "thesis"}, {"setups": {"name": "SLIM", "mix": "SLIM"}}])
def test_setup_has_reference_defaults(keys):
    setup = create_slim_setup(**keys)
    expected = {"elitism": 1, "tournament.size": 2, "mix.INFLATE": 0.2, "mix.DEFLATE": 0.8, "INFLATE.grow.max_depth": 6}
    assert setup.name == "SLIM"
    assert {key: setup.to_parameters()[key] for key in expected} == expected


@pytest.mark.parametrize(
    "keys",
    [
        {"tournament.size": 3},
        {"vary": {"tournament.size": [3]}},
        {"setups": {"name": "SLIM", "mix": "SLIM", "tournament.size": 3}},
    ],
)
def test_user_key_overrides_setup_default(keys):
    settings = create_slim_setup(**keys).settings
    assert (settings.tournament_size, settings.elite_count) == (3, 1)
