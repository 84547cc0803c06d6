"""Minimization of an exact Boolean program by a random walk of GDO steps, which preserve its semantics."""

from collections.abc import Callable

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.jit.arrays import Array
from semdeap.operators.resubstitution.gdo import GDO
from semdeap.search.gp.population import Population, compute_program_sizes

_STEPS_PER_COLLECTION = 16  # each step scans the entire node store, so garbage is collected often


def minimize_circuit(
    engine: Engine, roots: Array, step_count: int, max_depth: int, should_stop: Callable[[], bool]
) -> Array:
    """Return the roots of the smallest exact program that the walk visits. All other programs are freed.

    Args:
        engine: A Boolean engine that holds the program.
        roots: The root of each output of a program with zero error.
        step_count: The number of GDO applications.
        max_depth: The depth limit.
        should_stop: Polled between batches of steps. The walk ends when it returns True.
    """
    operator = GDO.bind_to_engine(engine, GDO.create_config({"max_depth": max_depth}))
    # Both programs are views of one array, which garbage collection renumbers in place.
    programs = np.array([roots, roots])
    best = programs[:1]
    current = programs[1:]
    best_size = compute_program_sizes(engine, best).item()
    for first_step in range(0, step_count, _STEPS_PER_COLLECTION):
        engine.collect_garbage(programs.ravel())
        for _ in range(min(_STEPS_PER_COLLECTION, step_count - first_step)):
            current[:] = operator(current)
        if Population.from_programs(engine, current).errors.item() == 0:
            size = compute_program_sizes(engine, current).item()
            if size <= best_size:
                best[:] = current
                best_size = size
        if should_stop():
            break
    return best[0]
