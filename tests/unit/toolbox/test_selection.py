import collections
import random

import numpy as np
import pytest
from deap import gp, tools
from helpers import create_arithmetic_pset, create_toolbox
from scipy import stats
from toolbox_helpers import Individual


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("selTournament", {"tournsize": 3}),
        ("selDoubleTournament", {"fitness_size": 2, "parsimony_size": 1.6, "fitness_first": True}),
        ("selDoubleTournament", {"fitness_size": 3, "parsimony_size": 1.9, "fitness_first": False}),
    ],
)
def test_compiled_tournament_has_the_distribution_of_deap(name, keywords):
    x = np.linspace(-1, 1, 20)
    toolbox = create_toolbox(create_arithmetic_pset(), x, x**3)
    random.seed(0)
    population = toolbox.initSemantic(Individual, 8)
    for individual in population:
        individual.fitness.values = toolbox.semanticError(individual)
    contingency_table = []
    for select in (getattr(toolbox, name), getattr(tools, name)):
        counts = collections.Counter(map(id, select(population, 4000, **keywords)))
        contingency_table.append([counts[id(individual)] + 1 for individual in population])  # no cell may be empty
    assert stats.chi2_contingency(contingency_table).pvalue > 0.01


def test_down_sampled_lexicase_evaluates_only_the_sampled_cases():
    calls = []

    def add_and_count(a, b):
        calls.append((a, b))
        return a + b

    x = np.linspace(0, 1, 200)
    pset = create_arithmetic_pset((add_and_count, 2))
    toolbox = create_toolbox(pset, x, x**3)
    population = [Individual(gp.genFull(pset, 3, 3)) for _ in range(30)]
    call_counts = {}
    for sample in (0.1, 1.0):
        calls.clear()
        assert len(toolbox.selLexicase(population, 30, sample=sample)) == 30
        call_counts[sample] = len(calls)
    assert call_counts[0.1] * 10 == call_counts[1.0] > 0
