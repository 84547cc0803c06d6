"""Hoist mutation and point mutation, which never increase a program's size."""

from semdeap.engine.context import get_hole_type, get_subtree, locate_node, replace_subtree
from semdeap.engine.library.matching import UNLIMITED_DEPTH
from semdeap.engine.node_store import (
    NOTHING,
    NodeStore,
    add_node,
    get_node_type,
    get_terminal_node,
    reserve_child_slots,
)
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index, uniform
from semdeap.operators.base import Operator
from semdeap.operators.initialization import draw_constant, is_ephemeral
from semdeap.operators.node_selection import select_node
from semdeap.operators.shared_settings import KOZA_SELECTION_KEYS, Rules

_MAX_HOIST_ATTEMPTS = 20  # draws in search of a proper subtree that has the root's type
_NO_SYMBOL = -1


@kernel
def apply_hoist_mutation(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Replace each of `parents` with one of its proper subtrees, selected at random (Kinnear, 1993)."""
    store = workspace.store
    for index, parent in enumerate(parents):
        children[index] = parent
        for _ in range(_MAX_HOIST_ATTEMPTS):
            select_node(workspace, rules, parent, workspace.first)
            subtree = get_subtree(workspace.first)
            if subtree != parent and store.grammar.accepts_type[store.grammar.root_type, get_node_type(store, subtree)]:
                children[index] = subtree
                break


@inline
def _can_replace_symbol(store: NodeStore, node: int, symbol: int) -> bool:
    """Return whether `symbol` accepts the children of `node`, and would change the node."""
    grammar = store.grammar
    current_symbol = store.nodes[node].symbol
    arity = grammar.symbols[symbol].arity
    if arity != grammar.symbols[current_symbol].arity:
        return False
    for position in range(arity):
        child_type = get_node_type(store, store.children[node, position])
        if not grammar.accepts_type[grammar.argument_types[symbol, position], child_type]:
            return False
    return symbol != current_symbol or is_ephemeral(grammar, symbol)


@inline
def _draw_replacement_symbol(workspace: Workspace, node: int, required_type: int) -> int:
    """Draw uniformly a symbol of `required_type` that can replace the symbol of `node`, or return `_NO_SYMBOL`."""
    grammar = workspace.store.grammar
    candidate_count = grammar.candidate_counts[required_type, -1]
    selected_symbol = _NO_SYMBOL
    eligible_count = 0
    for symbol in grammar.candidate_symbols[required_type, :candidate_count]:
        if _can_replace_symbol(workspace.store, node, symbol):
            eligible_count += 1
            if draw_index(workspace.random, eligible_count) == 0:  # reservoir sampling
                selected_symbol = symbol
    return selected_symbol


@inline
def _copy_node_with_symbol(workspace: Workspace, node: int, symbol: int) -> int:
    """Return a node that has `symbol` and the children of `node`."""
    store = workspace.store
    if symbol < store.grammar.terminal_count:
        return get_terminal_node(symbol)
    child_slots = reserve_child_slots(store)
    for position in range(len(child_slots)):
        child_slots[position] = store.children[node, position]
    constant = draw_constant(workspace, symbol) if is_ephemeral(store.grammar, symbol) else 0.0
    return add_node(store, symbol, constant)


@kernel
def apply_point_mutation(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> None:
    """Give a uniformly selected node of each of `parents` another symbol of the same arity.

    An ephemeral constant may also be replaced by a newly drawn value.
    """
    store = workspace.store
    context = workspace.first
    for index, parent in enumerate(parents):
        prefix_index = uniform(workspace.random) * store.nodes[parent].size
        locate_node(store, context, parent, prefix_index, 1.0, 1.0)  # functions and leaves have equal weight
        node = get_subtree(context)
        symbol = _draw_replacement_symbol(workspace, node, get_hole_type(store, context))
        replacement = NOTHING if symbol == _NO_SYMBOL else _copy_node_with_symbol(workspace, node, symbol)
        children[index] = replace_subtree(store, context, replacement, UNLIMITED_DEPTH)


HOIST = Operator(
    kernel=apply_hoist_mutation,
    parent_count=1,
    summary="hoist mutation: a subtree replaces the program",
    rule_keys=("nodes.equal_depth", *KOZA_SELECTION_KEYS),
)
POINT = Operator(
    kernel=apply_point_mutation,
    parent_count=1,
    summary="point mutation: one node gets another symbol of the same arity",
)
