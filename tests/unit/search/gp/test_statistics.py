import numpy as np
import pytest
from deap import gp

import semdeap

recorded_populations = []


def record_population(population, toolbox):
    """Record each tree with its outputs, as a statistics plugin."""
    recorded_populations.append([(tree, toolbox.semantics(tree)) for tree in population])
    return 0


def test_logbook_matches_statistics_computed_from_population():
    recorded_populations.clear()
    statistics = [f"{__name__}:record_population", "quartiles"]
    _, logbook = semdeap.run("NMAJ5", "X", population=80, generations=4, statistics=statistics)
    for record, population in zip(logbook, recorded_populations, strict=True):
        trees, semantics = zip(*population, strict=True)
        errors = [tree.fitness.values[0] for tree in trees]
        assert record["best_error"] == min(errors)
        assert record["error_median"] == np.median(errors)
        assert record["mean_size"] == pytest.approx(np.mean([len(tree) for tree in trees]))
        assert record["mean_depth"] == pytest.approx(np.mean([gp.PrimitiveTree(tree).height + 1 for tree in trees]))
        assert record["semantic_diversity"] == len({outputs.tobytes() for outputs in semantics})
        assert record["fitness_diversity"] == len(set(errors))


@pytest.mark.parametrize("seed", range(5))
def test_mean_size_counts_shared_nodes_once(seed):
    x = np.linspace(-1.1, 2, 21)
    best, logbook = semdeap.run(semdeap.Problem(x, np.column_stack([x, x])), "X", seed, population=1, generations=1)
    assert logbook[0]["mean_size"] == best.size
