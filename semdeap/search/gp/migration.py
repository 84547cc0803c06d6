"""The island model: subpopulations that evolve separately and exchange programs in a ring topology."""

import itertools
from collections.abc import Sequence

from semdeap.search.gp.population import Population


def get_island_slices(population_size: int, island_count: int) -> list[slice]:
    """Return the index range of each island in the population. The islands' sizes differ by at most 1."""
    boundaries = [index * population_size // island_count for index in range(island_count + 1)]
    return [slice(start, stop) for start, stop in itertools.pairwise(boundaries)]


def migrate_ring(islands: Sequence[Population], migrant_count: int) -> list[Population]:
    """Return `islands` with the `migrant_count` worst programs of each replaced by the best of its predecessor."""
    sorted_islands = [island.take_best(len(island.errors)) for island in islands]
    new_islands = []
    for index, island in enumerate(sorted_islands):
        retained = island.take(slice(len(island.errors) - migrant_count))
        migrants = sorted_islands[index - 1].clone(slice(migrant_count))
        new_islands.append(Population.concatenate([retained, migrants]))
    return new_islands
