"""Parent selection. Each function fills `selected` with indices into the population, and prefers lower errors."""

import math

import numpy as np

from semdeap.jit.arrays import Floats, Floats2, Ints
from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import RandomState, draw_index, uniform


@kernel
def select_tournament(random: RandomState, errors: Floats, tournament_size: int, selected: Ints) -> None:
    """Select the best of `tournament_size` individuals drawn with replacement, for each element of `selected`."""
    for index in range(len(selected)):
        winner = draw_index(random, len(errors))
        for _ in range(tournament_size - 1):
            competitor = draw_index(random, len(errors))
            winner = competitor if errors[competitor] < errors[winner] else winner
        selected[index] = winner


@kernel
def select_double_tournament(
    random: RandomState, errors: Floats, sizes: Floats, tournament_size: int, parsimony_size: float, selected: Ints
) -> None:
    """Select by a size tournament between the winners of two fitness tournaments (Luke and Panait, 2002).

    Args:
        errors: The error of each individual.
        sizes: The node count of each individual.
        tournament_size: The number of individuals in a fitness tournament.
        parsimony_size: From 1 to 2. The smaller winner is selected with probability `parsimony_size / 2`.
    """
    winners = np.empty(2, np.int32)
    for index in range(len(selected)):
        select_tournament(random, errors, tournament_size, winners)
        smaller, larger = winners[0], winners[1]
        if sizes[larger] < sizes[smaller]:
            smaller, larger = larger, smaller
        selected[index] = smaller if uniform(random) < parsimony_size / 2 else larger


@kernel
def select_lexicase_with_epsilon(random: RandomState, case_errors: Floats2, epsilons: Floats, selected: Ints) -> None:
    """Select by ε-lexicase (Spector, 2012; La Cava, Spector and Danai, 2016).

    The cases are visited in random order. Each retains the candidates within its ε of the best remaining candidate.

    Args:
        case_errors: Shape (cases, individuals).
        epsilons: The tolerance of each case.
    """
    case_count, population_size = case_errors.shape
    case_order = np.empty(case_count, np.int32)
    for case in range(case_count):
        case_order[case] = case
    candidates = np.empty(population_size, np.int32)
    for index in range(len(selected)):
        for individual in range(population_size):
            candidates[individual] = individual
        candidate_count = population_size
        for step in range(case_count):
            swap_index = step + draw_index(random, case_count - step)  # one step of a Fisher–Yates shuffle
            case_order[step], case_order[swap_index] = case_order[swap_index], case_order[step]
            case = case_order[step]
            errors = case_errors[case]
            min_error = math.inf
            for individual in candidates[:candidate_count]:
                min_error = min(min_error, errors[individual])
            max_error = min_error + epsilons[case]
            retained_count = 0
            for individual in candidates[:candidate_count]:
                candidates[retained_count] = individual
                retained_count += errors[individual] <= max_error  # branchless in-place filter
            candidate_count = retained_count
            if candidate_count == 1:
                break
        selected[index] = candidates[draw_index(random, candidate_count)]


def select_lexicase(random: RandomState, errors: Floats2, selected: Ints, *, use_epsilon: bool) -> None:
    """Select by lexicase selection on `errors`, of shape (individuals, cases).

    With `use_epsilon`, the tolerance of each case is the median absolute deviation of its errors; otherwise it is 0.
    """
    case_errors = np.ascontiguousarray(errors.T)
    if use_epsilon:
        medians = np.median(case_errors, axis=1, keepdims=True)
        epsilons = np.median(np.abs(case_errors - medians), axis=1)
    else:
        epsilons = np.zeros(len(case_errors))
    select_lexicase_with_epsilon(random, case_errors, epsilons, selected)
