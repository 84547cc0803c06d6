import functools
from types import SimpleNamespace

import pytest
from deap import tools

from semdeap.config.selection_inputs import KNOWN_SELECTIONS, FitnessFormat, get_fitness_format


def select_by_deap_lexicase(individuals, k):
    return tools.selLexicase(individuals, k)


def select_elite_and_random(individuals, k):
    return tools.selBest(individuals, 1) + tools.selRandom(individuals, k - 1)


def select_without_lexicase(individuals, k):
    return individuals[:k]


def test_known_selections_exist_in_deap():
    assert all(hasattr(tools, selection.name) for selection in KNOWN_SELECTIONS)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (tools.selTournament, FitnessFormat.ERROR),
        (tools.selAutomaticEpsilonLexicase, FitnessFormat.CASE_ERRORS),
        (tools.selRoulette, FitnessFormat.ADJUSTED),
        (tools.selBest, FitnessFormat.TRUNCATION),
        (tools.selNSGA3WithMemory(ref_points=tools.uniform_reference_points(2)), FitnessFormat.ERROR_AND_SIZE),
        (functools.partial(tools.selEpsilonLexicase, epsilon=0.1), FitnessFormat.CASE_ERRORS),
        (select_by_deap_lexicase, FitnessFormat.CASE_ERRORS),
        (select_elite_and_random, FitnessFormat.ERROR),
        (select_without_lexicase, FitnessFormat.ERROR),
    ],
)
def test_fitness_format_follows_known_selection(function, expected):
    plugin = SimpleNamespace(load_object=lambda: function)
    assert get_fitness_format(plugin) is expected
