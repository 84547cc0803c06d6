from types import SimpleNamespace

import numpy as np
from deap import base, tools
from hypothesis import given
from hypothesis import strategies as st

from semdeap.search.gp.survival import select_nsga2_indices


class ErrorAndSize(base.Fitness):
    weights = (-1, -1)


@given(st.integers(0, 999), st.integers(1, 39))
def test_nsga2_selects_same_individuals_as_deap(seed, count):
    errors, sizes = np.random.default_rng(seed).random((2, 40))
    individuals = [SimpleNamespace(index=i, fitness=ErrorAndSize((errors[i], sizes[i]))) for i in range(40)]
    expected = {individual.index for individual in tools.selNSGA2(individuals, count)}
    selected = set(select_nsga2_indices(errors, sizes, count))
    assert len(selected) == len(expected) == count
    # The two ends of a front both have an infinite crowding distance, so either may be selected.
    assert len(expected - selected) <= 1
    assert all(np.isinf(individuals[index].fitness.crowding_dist) for index in expected - selected)
