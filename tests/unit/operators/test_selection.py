import random
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base, tools
from scipy import stats

from semdeap.numerics.rng import RandomState
from semdeap.operators.selection import select_lexicase_with_epsilon, select_tournament

CASE_COUNT = 5


class CaseFitness(base.Fitness):
    weights = (-1,) * CASE_COUNT


def test_tournament_winners_follow_rank_distribution():
    population_size = 8
    tournament_size = 3
    selected = np.empty(20_000, np.int32)
    select_tournament(RandomState(state=1), np.arange(float(population_size)), tournament_size, selected)
    survival_function = (1 - np.arange(population_size + 1) / population_size) ** tournament_size
    assert stats.chisquare(np.bincount(selected), -len(selected) * np.diff(survival_function)).pvalue > 0.001


@pytest.mark.parametrize("epsilon", [0.0, 1.0])
def test_lexicase_distribution_matches_deap(epsilon):
    population_size = 12
    selection_count = 4000
    case_errors = np.random.default_rng(3).integers(0, 4, (CASE_COUNT, population_size)).astype(float)
    individuals = [
        SimpleNamespace(index=index, fitness=CaseFitness(tuple(errors))) for index, errors in enumerate(case_errors.T)
    ]
    random.seed(0)
    expected = [individual.index for individual in tools.selEpsilonLexicase(individuals, selection_count, epsilon)]

    selected = np.empty(selection_count, np.int32)
    select_lexicase_with_epsilon(RandomState(state=1), case_errors, np.full(CASE_COUNT, epsilon), selected)

    counts = np.array([np.bincount(indices, minlength=population_size) for indices in (expected, selected)])
    assert stats.chi2_contingency(counts[:, counts.any(axis=0)]).pvalue > 0.001
