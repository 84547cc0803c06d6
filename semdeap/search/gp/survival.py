"""Survivor selection: the rules that form the next generation from the parents and their children."""

from collections.abc import Callable

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array, Floats, Longs
from semdeap.jit.kernel import kernel
from semdeap.search.gp.population import Population, compute_program_sizes

# Takes the engine, the parents and the children, and returns as many survivors as there are parents.
type SurvivalRule = Callable[[Engine, Population, Population], Population]


def select_generational(engine: Engine, parents: Population, children: Population) -> Population:
    """Return `children`, preceded by as many of the best `parents` (the elite) as keep the population size."""
    elite_count = len(parents.errors) - len(children.errors)
    if not elite_count:
        return children
    return Population.concatenate([parents.take_best(elite_count), children])


def select_mu_plus_lambda(engine: Engine, parents: Population, children: Population) -> Population:
    """Return the best of `parents` and `children`: (μ + λ) selection. Children win ties, to allow neutral drift."""
    return Population.concatenate([children, parents]).take_best(len(parents.errors))


@kernel
def _assign_fronts(errors: Floats, sizes: Floats, order: Longs, fronts: Longs) -> None:
    """Fill `fronts` with the Pareto rank of each program, by two-objective non-dominated sorting in O(n log n).

    `order` lists the programs by ascending error, with ties by ascending size. In that order the last member of a
    front is its smallest, so the front dominates a program if and only if that member does.
    """
    last_members = np.empty(len(order), np.int64)
    front_count = 0
    for program in order:
        # Binary search for the first front that does not dominate `program`.
        low = 0
        high = front_count
        while low < high:
            middle = (low + high) // 2
            member = last_members[middle]
            if sizes[member] < sizes[program] or (sizes[member] == sizes[program] and errors[member] < errors[program]):
                low = middle + 1
            else:
                high = middle
        fronts[program] = low
        last_members[low] = program
        front_count = max(front_count, low + 1)


def _compute_crowding_distances(errors: Array, sizes: Array) -> Array:
    """Return the NSGA-II crowding distance of each member of one front, which is sorted by `errors`."""
    distances = np.full(len(errors), np.inf)
    with np.errstate(all="ignore"):
        distances[1:-1] = sum(
            np.nan_to_num((values[2:] - values[:-2]) / (values[-1] - values[0])) for values in (errors, sizes)
        )
    return distances


def select_nsga2_indices(errors: Array, sizes: Array, count: int) -> Array:
    """Return the indices of the `count` programs that NSGA-II (Deb et al., 2002) keeps, minimizing both objectives.

    Fronts are taken in order of rank. From the first that does not fit, the least crowded members are taken.
    """
    order = np.lexsort((sizes, errors))
    fronts = np.empty(len(errors), np.int64)
    _assign_fronts(errors, sizes, order, fronts)
    last_front = np.partition(fronts, count - 1)[count - 1]
    accepted = order[fronts[order] < last_front]
    candidates = order[fronts[order] == last_front]
    distances = _compute_crowding_distances(errors[candidates], sizes[candidates])
    least_crowded = np.argsort(-distances, kind="stable")[: count - len(accepted)]
    return np.concatenate([accepted, candidates[least_crowded]])


def select_nsga2(engine: Engine, parents: Population, children: Population) -> Population:
    """Return the survivors of `parents` and `children` under NSGA-II, with error and size as objectives.

    A program that duplicates another's objective values is ranked last. Otherwise, copies of small programs would
    take over the population.
    """
    count = len(parents.errors)
    candidates = Population.concatenate([children, parents])
    errors = candidates.errors
    sizes = compute_program_sizes(engine, candidates.programs)
    # Each (error, size) pair is a complex number. Sizes are clipped because `1j * inf` has a NaN real part.
    objective_pairs = errors + 1j * np.minimum(sizes, np.finfo(float).max)
    _, distinct = np.unique(objective_pairs, return_index=True)
    selected = distinct[select_nsga2_indices(errors[distinct], sizes[distinct], min(count, len(distinct)))]
    duplicates = np.delete(np.arange(len(errors)), distinct)
    duplicates = duplicates[errors[duplicates].argsort(kind="stable")]
    return candidates.take(np.concatenate([selected, duplicates])[:count])


SURVIVAL_RULES: dict[str, SurvivalRule] = {
    "generational": select_generational,
    "plus": select_mu_plus_lambda,
    "nsga2": select_nsga2,
}
