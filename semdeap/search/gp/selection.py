"""Parent selection in a run."""

import numpy as np

from semdeap.config.settings import Settings
from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array, allocate_ints
from semdeap.operators.selection import select_double_tournament, select_lexicase, select_tournament
from semdeap.search.gp.population import Population, compute_case_error_matrix, compute_program_sizes
from semdeap.search.gp.statistics import compute_subgoal_errors


def blend_subgoal_errors(engine: Engine, population: Population, subgoal: Array, weight: float) -> Population:
    """Return `population` with errors that also reward approaching a subgoal (thesis Equation 7.8.1).

    Args:
        engine: The engine that holds the programs.
        population: Programs with one output.
        subgoal: The packed semantics with which the leftmost child of each root is compared.
        weight: The weight of that distance, in [0, 1]. The program's error has the weight `1 - weight`.
    """
    subgoal_errors = np.empty_like(population.errors)
    engine.call_kernel(compute_subgoal_errors, engine.workspace, population.programs.ravel(), subgoal, subgoal_errors)
    return population._replace(errors=(1 - weight) * population.errors + weight * subgoal_errors)


def select_parents(engine: Engine, settings: Settings, population: Population, count: int) -> Array:
    """Return the indices of `count` parents in `population`, by the built-in method `settings.selection`."""
    rng = engine.workspace.random
    selected = allocate_ints(count)
    if settings.selection == "tournament":
        select_tournament(rng, population.errors, settings.tournament_size, selected)
    elif settings.selection == "double-tournament":
        sizes = compute_program_sizes(engine, population.programs)
        select_double_tournament(
            rng, population.errors, sizes, settings.tournament_size, settings.parsimony_size, selected
        )
    else:
        case_errors = compute_case_error_matrix(engine, population.programs)
        select_lexicase(rng, case_errors, selected, use_epsilon=settings.selection == "epsilon-lexicase")
    return selected
