"""KLX, Krawiec and Lichocki's approximately geometric crossover by brood selection (review §4.1)."""

import math
from typing import Annotated, NamedTuple

from semdeap.engine.node_store import NOTHING, get_output_pair
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import kernel
from semdeap.objectives.program_error import compute_loss_distance
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.node_selection import select_crossover_points
from semdeap.operators.shared_settings import EQUAL_DEPTH_OVERRIDE, NODE_SELECTION_KEYS, Rules
from semdeap.operators.standard import swap_subtrees
from semdeap.settings_schema import Key


class KLXOptions(NamedTuple):
    """The options of KLX."""

    crossovers: Annotated[int, Key("tries", "crossovers whose children compete", 1, 10**4)] = 10


@kernel
def _compute_node_distance(workspace: Workspace, node1: int, node2: int) -> float:
    """Return the distance between the semantics of `node1` and `node2`, in the metric of the objective's loss."""
    outputs1, outputs2 = get_output_pair(workspace.store, node1, node2)
    return compute_loss_distance(workspace.objective, outputs1, outputs2)


@kernel
def apply_klx(workspace: Workspace, rules: Rules, options: KLXOptions, parents: Ints, children: Ints) -> int:
    """Cross each pair of `parents` several times, and keep the two most geometric candidates.

    A candidate at distances `d1` and `d2` from the parents has the score `d1 + d2 + |d1 − d2|`, which is minimal at
    their midpoint.

    Returns:
        The number of candidates that were evaluated and discarded.
    """
    for index in range(0, len(parents), 2):
        parent1 = parents[index]
        parent2 = parents[index + 1]
        best_score, best = math.inf, NOTHING
        second_score, second_best = math.inf, NOTHING
        for _ in range(options.crossovers):
            select_crossover_points(workspace, rules, parent1, parent2)
            for candidate in swap_subtrees(workspace, rules):
                distance1 = _compute_node_distance(workspace, candidate, parent1)
                distance2 = _compute_node_distance(workspace, candidate, parent2)
                score = distance1 + distance2 + abs(distance1 - distance2)
                if score < best_score:
                    second_score, second_best = best_score, best
                    best_score, best = score, candidate
                elif score < second_score:
                    second_score, second_best = score, candidate
        children[index] = best
        children[index + 1] = second_best
    return (options.crossovers - 1) * len(parents)


class _KLXOperator(BoundOperator):
    """KLX, whose kernel evaluates the children that it returns."""

    def count_dropped_child(self, *, is_parent: bool) -> None:
        """Count the child as discarded."""
        self.discarded_count += 1


KLX = Operator(
    kernel=apply_klx,
    parent_count=2,
    summary="the most geometric children of several crossovers",
    rule_keys=NODE_SELECTION_KEYS,
    default_options=KLXOptions(),
    rule_overrides=EQUAL_DEPTH_OVERRIDE,
    bound_class=_KLXOperator,
)
