"""The thesis's notation for setups."""

import pytest

from semdeap.params.experiment_parser import create_experiment


@pytest.mark.parametrize(
    ("notation", "expected_names"),
    [
        ("x", ["X 1.0"]),
        (" m + rdo  .30", ["M+RDO 0.3"]),
        ("X+M 0.0..0.2", ["X 1.0", "X+M 0.1", "X+M 0.2"]),
        (["X+M 1.0", "M", "M+M 0.4", "M+X 0"], ["M 1.0"]),
        ("sem|SSM+RDO 0.5", ["SEM|SSM+RDO 0.5"]),
        ("b0.1|X+M 0.25", ["B0.10|X+M 0.25"]),
        ("GPX90", ["GPX+M 0.1"]),
    ],
)
def test_notation_expands_to_canonical_names(notation, expected_names):
    assert [setup.name for setup in create_experiment({"setups": notation}).setups] == expected_names


def test_probability_belongs_to_second_operator():
    (setup,) = create_experiment({"setups": "SEM|B0.05|M+RDO 0.3"}).setups
    assert {operator.name: operator.probability for operator in setup.mix} == {"M": 0.7, "RDO": 0.3}


def test_prefixes_set_initialization_and_subgoal_weight():
    (setup,) = create_experiment({"setups": "SEM|B0.05|M+RDO 0.3"}).setups
    assert setup.settings.initialization == "semantic"
    assert setup.settings.subgoal_weight == 0.05
