"""A custom primitive and a custom operator, used by both `extended.py` and `extended.yaml`."""

import math
import random
from typing import Any

import semdeap


def cube(x: float) -> float:
    return x * x * x


def invert_cube(desired: float, position: int, x: float) -> float:
    """Return the argument for which `cube` returns `desired`."""
    return math.cbrt(desired)


CUBE = semdeap.Primitive(cube, 1, inverse=invert_cube)


def mutate_best_of_three(individual: Any, toolbox: Any) -> tuple[Any]:
    """Apply RDO to `individual` at the one of three random nodes that has the nearest library match."""
    candidates = []
    for index in random.choices(toolbox.invertibleNodes(individual), k=3):
        desired = toolbox.desiredSemantics(individual, index)
        if not desired.inconsistent.any():
            subtree, distance = toolbox.searchLibrary(desired, max_height=4)
            candidates.append((distance, index, subtree))
    if candidates:
        _, index, subtree = min(candidates, key=lambda candidate: candidate[0])
        individual[individual.searchSubtree(index)] = subtree
    return (individual,)
