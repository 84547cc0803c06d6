import numpy as np

from semdeap.search.gp.migration import migrate_ring
from semdeap.search.gp.population import Population


def test_best_program_replaces_the_worst_of_the_next_island():
    island_errors = np.array([[3, 1, 2], [9, 7, 8], [5, 6, 4]])
    islands = [Population(errors[:, np.newaxis], errors) for errors in island_errors]
    assert [sorted(island.errors) for island in migrate_ring(islands, 1)] == [[1, 2, 4], [1, 7, 8], [4, 5, 7]]
