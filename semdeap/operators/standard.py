"""Koza's operators (thesis §2.2)."""

from typing import Annotated, NamedTuple

from semdeap.engine.context import can_fill_hole, get_hole_type, get_subtree, replace_subtree
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.operators.base import Operator
from semdeap.operators.initialization import grow_subtree
from semdeap.operators.node_selection import select_crossover_points, select_node
from semdeap.operators.shared_settings import GROW_KEYS, NODE_SELECTION_KEYS, Rules
from semdeap.settings_schema import Key

EQUAL_DEPTH = {"nodes.equal_depth": True}  # how the review's operators pick their nodes


class Retries(NamedTuple):
    """The options of subtree crossover and mutation."""

    tries: Annotated[int, Key("tries", "attempts at a child within the depth limit", 1, 10**4)] = 1


@inline
def swap(space: Workspace, rules: Rules) -> tuple[int, int]:
    """The two children of exchanging the subtrees in the open holes."""
    store, first, second, limit = space.store, space.first, space.second, rules.max_depth
    return replace_subtree(store, first, get_subtree(second), limit), replace_subtree(
        store, second, get_subtree(first), limit
    )


@inline
def propose_subtree(space: Workspace, rules: Rules, parent: int) -> int:
    """Open a hole, and return a random subtree for it."""
    select_node(space, rules, parent, space.first)
    return grow_subtree(space, rules, get_hole_type(space.store, space.first))


@kernel
def crossover(space: Workspace, rules: Rules, retries: Retries, parents: Ints, children: Ints) -> None:
    """Swap a random subtree of each parent. A child that is too deep gives way to its parent."""
    store, first, second, limit = space.store, space.first, space.second, rules.max_depth
    for i in range(0, len(parents), 2):
        for _ in range(retries.tries):
            select_crossover_points(space, rules, parents[i], parents[i + 1])
            if can_fill_hole(store, first, get_subtree(second), limit) and can_fill_hole(
                store, second, get_subtree(first), limit
            ):
                break
        children[i], children[i + 1] = swap(space, rules)


@kernel
def mutation(space: Workspace, rules: Rules, retries: Retries, parents: Ints, children: Ints) -> None:
    """Replace a random subtree with one from Grow."""
    for i in range(len(parents)):
        for _ in range(retries.tries):
            part = propose_subtree(space, rules, parents[i])
            if can_fill_hole(space.store, space.first, part, rules.max_depth):
                break
        children[i] = replace_subtree(space.store, space.first, part, rules.max_depth)


@kernel
def reproduction(space: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Copy each parent."""
    for i in range(len(parents)):
        children[i] = parents[i]


X = Operator(crossover, 2, "subtree crossover", NODE_SELECTION_KEYS, Retries())
M = Operator(mutation, 1, "subtree mutation", NODE_SELECTION_KEYS + GROW_KEYS, Retries())
REP = Operator(reproduction, 1, "reproduction")
GPX = Operator(
    crossover, 2, "subtree crossover with equal-depth node selection", NODE_SELECTION_KEYS, Retries(), EQUAL_DEPTH
)
