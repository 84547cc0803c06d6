"""The functions of `semdeap.kernels`: wrappers that validate a user's arguments and then call the engine.

Their names, and the parameter names that docs/plugins.md shows, are public API. The built-in operators call the wrapped
functions directly.
"""

import numpy as np

from semdeap.engine.context import Context, get_hole_type, get_subtree, replace_subtree, truncate_at_noninvertible
from semdeap.engine.inversion.backpropagation import compute_desired_semantics
from semdeap.engine.inversion.desired_semantics import BOOLEAN_ROW_COUNT, MAX_DESIRED_VALUES
from semdeap.engine.node_store import (
    NOTHING,
    NodeStore,
    add_function_node,
    add_literal_node,
    get_node_type,
    get_outputs,
)
from semdeap.engine.scoring import compute_tree_error, get_effective_target
from semdeap.engine.symbols.grammar import is_invertible
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Floats2, Floats3
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import RandomState, draw_index
from semdeap.operators.backpropagation.library_search import find_replacement
from semdeap.operators.initialization import grow_subtree
from semdeap.operators.node_selection import select_crossover_points, select_node
from semdeap.operators.shared_settings import Rules
from semdeap.operators.user_kernels.array_conversion import pack_row, unpack_row
from semdeap.semantic_vector import copy_row

NO_HOLE = -1  # the `hole_depth` of a context in which no node has been selected

_MIN_LEVEL_COUNT = 2  # backpropagation alternates between two levels of its buffer

# Format strings for `ArgumentError`.
_INVALID_NODE = "{} = {} is not a program; expected a node index from 1 to {} (0 is NOTHING)"
_MISSING_HOLE = "{}: the context has no hole; call pick or pick_pair first"
_MISSING_LIBRARY = "{} needs the decorator @kernels.operator(library=True)"
_BOOLEAN_ARITHMETIC = "combine: the problem is Boolean, so the only arithmetic symbols are add (or) and mul (and)"
_BELOW_OPAQUE = "desired_semantics: the hole is below a primitive that operates across cases; call stop_at_opaque first"
_INVALID_VALUE_COUNT = "desired_semantics: the last argument is {}; expected 1 to {}"
_INVALID_DESIRED = "search_library: desired has the shape ({}, {}); pass the result of desired_semantics"
_INVALID_CANDIDATES = "search_library: rules.library_candidates = {}; expected at least 0"


class ArgumentError(ValueError):
    """A user's kernel passed an invalid argument.

    `args` holds a format string followed by its values, because compiled code cannot format the message itself.
    """

    def __str__(self) -> str:
        return self.args[0].format(*self.args[1:])


@inline
def _is_node(store: NodeStore, node: int) -> bool:
    """Return whether `node` is the index of a node in `store`."""
    return NOTHING < node < store.node_count


@kernel
def below(random: RandomState, count: int) -> int:
    """Return a random integer from 0 to `count` - 1."""
    if count < 1:
        raise ArgumentError("below: n = {}; expected at least 1", count)
    return draw_index(random, count)


@kernel
def pick(space: Workspace, rules: Rules, root: int, context: Context) -> None:
    """Set the hole of `context` to a random node of the program `root`."""
    if not _is_node(space.store, root):
        raise ArgumentError(_INVALID_NODE, "pick: program", root, space.store.node_count - 1)
    select_node(space, rules, root, context)


@kernel
def pick_pair(space: Workspace, rules: Rules, mother: int, father: int) -> None:
    """Set `space.first` to a random node of `mother`, and `space.second` to a type-compatible node of `father`."""
    for parent in (mother, father):
        if not _is_node(space.store, parent):
            raise ArgumentError(_INVALID_NODE, "pick_pair: parent", parent, space.store.node_count - 1)
    select_crossover_points(space, rules, mother, father)


@kernel
def subtree(context: Context) -> int:
    """Return the subtree in the hole of `context`."""
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "subtree")
    return get_subtree(context)


@kernel
def hole_type(store: NodeStore, context: Context) -> int:
    """Return the index of the type that the hole of `context` requires."""
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "hole_type")
    return get_hole_type(store, context)


@kernel
def stop_at_opaque(store: NodeStore, context: Context) -> bool:
    """Move the hole of `context` up to the highest primitive that operates across cases; return whether one exists."""
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "stop_at_opaque")
    return truncate_at_noninvertible(store, context)


@kernel
def replace(store: NodeStore, context: Context, part: int, max_depth: int) -> int:
    """Return the program with the subtree `part` in the hole, or the parent if it is NOTHING, ill typed or too deep."""
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "replace")
    if part != NOTHING and not _is_node(store, part):
        raise ArgumentError(_INVALID_NODE, "replace: part", part, store.node_count - 1)
    return replace_subtree(store, context, part, max_depth)


@kernel
def grow(space: Workspace, rules: Rules, root_type: int) -> int:
    """Return a random subtree of the type with the index `root_type`."""
    type_count = len(space.store.grammar.accepts_type)
    if not 0 <= root_type < type_count:
        raise ArgumentError("grow: type = {}; expected 0 to {}, as hole_type returns", root_type, type_count - 1)
    return grow_subtree(space, rules, root_type)


@kernel
def literal(store: NodeStore, value: float) -> int:
    """Return a new node for the constant `value`."""
    if store.grammar.arithmetic.is_logical and value != 0 and value != 1:
        raise ArgumentError("literal: value = {}, but the problem is Boolean; expected 0 or 1", value)
    return add_literal_node(store, value)


@kernel
def combine(store: NodeStore, symbol: int, a: int, b: int) -> int:
    """Return a new node that applies `symbol` to `a` and `b`, or NOTHING if an argument is NOTHING or ill typed.

    For a function of one argument, `b` must be NOTHING.
    """
    grammar = store.grammar
    if not grammar.literal_symbol < symbol < len(grammar.symbols):
        if grammar.arithmetic.is_logical:
            raise ArgumentError(_BOOLEAN_ARITHMETIC)
        raise ArgumentError("combine: symbol = {} is not a function; take it from store.grammar.arithmetic", symbol)
    arity = grammar.symbols[symbol].arity
    if arity > 2 or (arity == 1 and b != NOTHING):
        raise ArgumentError("combine: symbol = {} has the arity {}; expected 2, or 1 with b = NOTHING", symbol, arity)
    arguments = (a, b)
    for node in arguments:
        if node != NOTHING and not _is_node(store, node):
            raise ArgumentError(_INVALID_NODE, "combine: argument", node, store.node_count - 1)
    for position in range(arity):
        node = arguments[position]
        required_type = grammar.argument_types[symbol, position]
        if node == NOTHING or not grammar.accepts_type[required_type, get_node_type(store, node)]:
            return NOTHING
    return add_function_node(store, symbol, a, b)


@kernel
def outputs(store: NodeStore, node: int) -> Floats:
    """Return a new array with the output of the program `node` on each case."""
    if not _is_node(store, node):
        raise ArgumentError(_INVALID_NODE, "outputs: program", node, store.node_count - 1)
    return unpack_row(store.domain, get_outputs(store, node))


@kernel
def both_outputs(store: NodeStore, a: int, b: int) -> tuple[Floats, Floats]:
    """Return the `outputs` of the programs `a` and `b`."""
    return outputs(store, a), outputs(store, b)


@kernel
def error_of(space: Workspace, root: int) -> float:
    """Return the error of the program `root`."""
    if not _is_node(space.store, root):
        raise ArgumentError(_INVALID_NODE, "error_of: program", root, space.store.node_count - 1)
    return compute_tree_error(space, root)


@kernel
def target_for(space: Workspace, root: int) -> Floats:
    """Return a new array with the output on each case that the fitness requires of the program `root`."""
    if not _is_node(space.store, root):
        raise ArgumentError(_INVALID_NODE, "target_for: program", root, space.store.node_count - 1)
    return unpack_row(space.store.domain, get_effective_target(space, root))


@kernel
def desired_semantics(
    store: NodeStore, context: Context, target: Floats, levels: Floats3, max_value_count: int
) -> Floats2:
    """Return a new array with the desired semantics of the hole of `context`, for `search_library`.

    Args:
        target: The output on each case that the whole program should have.
        levels: The scratch buffer `space.desired`.
        max_value_count: The maximum number of desired values to keep for each real case.
    """
    domain = store.domain
    if not store.has_library_access:
        raise ArgumentError(_MISSING_LIBRARY, "desired_semantics")
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "desired_semantics")
    for node in context.nodes[: context.hole_depth]:
        if not is_invertible(store.grammar, store.nodes[node].symbol):
            raise ArgumentError(_BELOW_OPAQUE)
    if len(levels) < _MIN_LEVEL_COUNT or levels.shape[1] != MAX_DESIRED_VALUES or levels.shape[2] != domain.row_width:
        raise ArgumentError("desired_semantics: the fourth argument must be space.desired")
    if not 1 <= max_value_count <= MAX_DESIRED_VALUES:
        raise ArgumentError(_INVALID_VALUE_COUNT, max_value_count, MAX_DESIRED_VALUES)
    if not domain.cases <= len(target) <= max(domain.cases, domain.row_width):
        raise ArgumentError("desired_semantics: target has {} values; expected {}", len(target), domain.cases)
    target_row = np.empty(domain.row_width)
    if not pack_row(domain, target, target_row):
        raise ArgumentError("desired_semantics: the problem is Boolean, so target must hold only 0 and 1")
    rows = compute_desired_semantics(store, context, target_row, levels, max_value_count)
    desired = np.empty((len(rows), domain.row_width if domain.is_boolean else domain.cases))
    for index in range(len(rows)):
        copy_row(rows[index, : desired.shape[1]], desired[index])
    return desired


@kernel
def search_library(
    space: Workspace, rules: Rules, context: Context, desired: Floats2, limit: float
) -> tuple[int, float]:
    """Find the library's subtree nearest to `desired` that can fill the hole of `context`.

    Returns:
        The subtree, or NOTHING if none is within the distance `limit`, and its distance.
    """
    domain = space.store.domain
    row_count, column_count = desired.shape
    if not space.store.has_library_access:
        raise ArgumentError(_MISSING_LIBRARY, "search_library")
    if context.hole_depth == NO_HOLE:
        raise ArgumentError(_MISSING_HOLE, "search_library")
    if rules.library_candidates < 0:
        raise ArgumentError(_INVALID_CANDIDATES, rules.library_candidates)
    if domain.is_boolean:
        if row_count != BOOLEAN_ROW_COUNT or column_count != domain.row_width:
            raise ArgumentError(_INVALID_DESIRED, row_count, column_count)
        return find_replacement(space, rules, context, desired, limit)
    if not (1 <= row_count <= MAX_DESIRED_VALUES and domain.cases <= column_count <= domain.row_width):
        raise ArgumentError(_INVALID_DESIRED, row_count, column_count)
    rows = space.user_query[:row_count]
    for index in range(row_count):
        pack_row(domain, desired[index], rows[index])
    return find_replacement(space, rules, context, rows, limit)
