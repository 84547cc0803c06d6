import copy

import pytest
from deap import gp

import semdeap
from semdeap.operators.registry import OPERATORS


@pytest.mark.parametrize("problem", ["review/Keijzer4", "review/CMP6"])
@pytest.mark.parametrize("name", OPERATORS)
def test_operator_name_is_valid_setup(problem, name):
    best, logbook = semdeap.run(
        problem, name, parent="review", population=21, generations=4, selection="epsilon-lexicase"
    )
    assert isinstance(copy.deepcopy(best), gp.PrimitiveTree)
    assert logbook.select("gen") == [0, 1, 2, 3]


def test_domain_specific_keys_are_settings_of_their_operator():
    for name, operator in OPERATORS.items():
        assert {*operator.real_only_keys, *operator.boolean_only_keys} <= operator.fields.keys(), name
