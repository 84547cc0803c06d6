"""Compiled selection operators for DEAP individuals. `random.seed` makes them reproducible."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array, allocate_ints
from semdeap.numerics.rng import RandomState
from semdeap.operators.selection import select_double_tournament, select_lexicase, select_tournament
from semdeap.settings_schema import validate_value

_MIN_SAMPLE_FRACTION = 1e-6


def _get_fitness_keys(individuals: Sequence[Any], fit_attr: str) -> Array:
    """Return a float per individual that orders `individuals` as DEAP orders their `fit_attr`, lowest for the best.

    Several objectives are compared lexicographically. NaN is the worst value.
    """
    try:
        weighted_values = np.array([getattr(individual, fit_attr).wvalues for individual in individuals], float)
    except ValueError:  # the lengths differ, because some fitnesses are invalid
        weighted_values = np.empty((0, 0))
    if not weighted_values.size:
        raise InputError("selection needs individuals, each with a valid fitness")
    costs = np.where(np.isnan(weighted_values), np.inf, -weighted_values)
    if costs.shape[1] == 1:
        return costs[:, 0]
    _, ranks = np.unique(costs, axis=0, return_inverse=True)
    return ranks.ravel().astype(float)


def _create_rng() -> RandomState:
    """Return a generator for a kernel, seeded from the `random` module."""
    return RandomState(state=random.getrandbits(63))


def _allocate_indices(k: Any) -> Array:
    """Validate the selection size `k`, and return a buffer for that many indices."""
    return allocate_ints(validate_value("k", k, int, 0))


def selTournament(individuals: Sequence[Any], k: int, tournsize: int, fit_attr: str = "fitness") -> list[Any]:
    """Select `k` of `individuals` by tournaments of `tournsize`, like `deap.tools.selTournament`."""
    fitness_keys = _get_fitness_keys(individuals, fit_attr)
    tournsize = validate_value("tournsize", tournsize, int, 1)
    selected = _allocate_indices(k)
    select_tournament(_create_rng(), fitness_keys, tournsize, selected)
    return [individuals[index] for index in selected.tolist()]


def selDoubleTournament(
    individuals: Sequence[Any],
    k: int,
    fitness_size: int,
    parsimony_size: float = 1.4,
    fitness_first: bool = True,
    fit_attr: str = "fitness",
) -> list[Any]:
    """Select `k` of `individuals` by fitness and size tournaments, like `deap.tools.selDoubleTournament`.

    Args:
        individuals: The individuals to select from.
        k: The number of individuals to select.
        fitness_size: The size of a fitness tournament.
        parsimony_size: From 1 to 2. The smaller individual wins a size tournament with probability half of this.
        fitness_first: Whether the winners of fitness tournaments enter the size tournament, or the reverse.
        fit_attr: The name of the individuals' fitness attribute.
    """
    fitness_keys = _get_fitness_keys(individuals, fit_attr)
    sizes = np.array(list(map(len, individuals)), float)
    fitness_size = validate_value("fitness_size", fitness_size, int, 1)
    parsimony_size = validate_value("parsimony_size", parsimony_size, float, 1, 2)
    selected = _allocate_indices(k)
    if fitness_first:
        select_double_tournament(_create_rng(), fitness_keys, sizes, fitness_size, parsimony_size, selected)
    else:
        # With fitness tournaments of size 1, the kernel runs only size tournaments.
        competitors = allocate_ints(len(selected) * fitness_size)
        select_double_tournament(_create_rng(), fitness_keys, sizes, 1, parsimony_size, competitors)
        tournaments = competitors.reshape(-1, fitness_size)
        selected[:] = tournaments[np.arange(len(selected)), fitness_keys[tournaments].argmin(axis=1)]
    return [individuals[index] for index in selected.tolist()]


def selLexicase(
    compute_case_errors: Callable[[Sequence[Any], float], Array],
    individuals: Sequence[Any],
    k: int,
    epsilon: bool = True,
    sample: float = 1.0,
) -> list[Any]:
    """Select `k` of `individuals` by lexicase selection. Their fitness attributes are not used.

    Args:
        compute_case_errors: Evaluates individuals on a fraction of the cases. `semdeap.register` binds it.
        individuals: The trees to select from.
        k: The number of individuals to select.
        epsilon: Whether to use ε-lexicase selection.
        sample: The fraction of the fitness cases to draw at random for this call.
    """
    if not len(individuals):
        raise InputError("selection needs individuals")
    epsilon = validate_value("epsilon", epsilon, bool)
    case_errors = compute_case_errors(individuals, validate_value("sample", sample, float, _MIN_SAMPLE_FRACTION, 1))
    selected = _allocate_indices(k)
    select_lexicase(_create_rng(), case_errors, selected, use_epsilon=epsilon)
    return [individuals[index] for index in selected.tolist()]
