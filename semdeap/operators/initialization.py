"""Generation of random trees and initial populations (thesis §2.2 and §5.2).

The `generate_*` kernels write a tree into `workspace.prefix`, without adding it to the node store.
"""

from typing import NamedTuple

import numpy as np

from semdeap.engine.prefix import MAX_PREFIX_LENGTH, insert_prefix
from semdeap.engine.semantic_set import clear_semantic_set, find_or_add_member
from semdeap.engine.symbols.distributions import draw_variate
from semdeap.engine.symbols.grammar import Grammar
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index, draw_integer, uniform
from semdeap.operators.shared_settings import Rules

_MAX_SIZE_ATTEMPTS = 1000  # trees drawn in search of one within `InitializationConfig.size_limit`
_LEAF_DEPTH = 1

# Fields of an entry on the stack of `generate_tree`, which is a flat array.
_ENTRY_TYPE = 0
_ENTRY_MAX_DEPTH = 1
_ENTRY_SIZE = 2

# Columns of `Workspace.ptc2_nodes`. Row 0 is the root.
_SYMBOL = 0
_TYPE = 1  # the type that the node must return
_MAX_DEPTH = 2  # the depth limit of the node's subtree
_FIRST_CHILD = 3  # the row of the first child; its siblings follow


class InitializationConfig(NamedTuple):
    """The settings of population initialization: PTC2 if `max_size` is positive, otherwise ramped half-and-half.

    Attributes:
        min_depth: The minimum depth limit of ramped half-and-half. A leaf has depth 1.
        max_depth: The maximum depth limit.
        grow_probability: The probability of using Grow rather than Full.
        min_size: The minimum requested node count of PTC2.
        max_size: The maximum requested node count of PTC2.
        size_limit: The node count above which a tree is redrawn.
    """

    min_depth: int = 2
    max_depth: int = 6
    grow_probability: float = 0.5
    min_size: int = 0
    max_size: int = 0
    size_limit: int = MAX_PREFIX_LENGTH


class TreeGenerationError(ValueError):
    """The primitive set cannot produce the requested tree."""


@inline
def is_ephemeral(grammar: Grammar, symbol: int) -> bool:
    """Return whether `symbol` is an ephemeral random constant."""
    return grammar.terminal_count <= symbol < grammar.literal_symbol


@inline
def draw_constant(workspace: Workspace, symbol: int) -> float:
    """Draw a value for the ephemeral constant `symbol`."""
    record = workspace.store.grammar.symbols[symbol]
    if record.forward:  # a user's generator function
        frame = workspace.store.frame
        call_function_pointer(record.forward, frame)
        return frame.constant
    if record.family:
        return record.scale * draw_variate(workspace.random, record.family)
    return record.low + (record.high - record.low) * uniform(workspace.random)


@inline
def _draw_symbol(workspace: Workspace, required_type: int, max_depth: int, prefer_functions: bool) -> int:
    """Draw uniformly a symbol of `required_type` whose subtree can be completed within `max_depth`.

    With `prefer_functions`, a terminal is drawn only if no function qualifies.
    """
    grammar = workspace.store.grammar
    counts_by_depth = grammar.candidate_counts[required_type]
    max_tabulated_depth = len(counts_by_depth) - 1
    depth = max(_LEAF_DEPTH, min(max_depth, max_tabulated_depth))
    while counts_by_depth[depth] == 0 and depth < max_tabulated_depth:  # a type without terminals exceeds the limit
        depth += 1
    candidate_count = counts_by_depth[depth]
    if candidate_count == 0:
        raise TreeGenerationError("the primitive set has a type with no finite tree")
    terminal_count = counts_by_depth[_LEAF_DEPTH]  # terminals come first among the candidates
    start = terminal_count if prefer_functions and candidate_count > terminal_count else 0
    return grammar.candidate_symbols[required_type, start + draw_index(workspace.random, candidate_count - start)]


@inline
def _write_symbol(workspace: Workspace, index: int, symbol: int) -> None:
    """Write `symbol` at `index` of `workspace.prefix`, with a random value if it is an ephemeral constant."""
    workspace.prefix.symbols[index] = symbol
    if is_ephemeral(workspace.store.grammar, symbol):
        workspace.prefix.constants[index] = draw_constant(workspace, symbol)


@kernel
def generate_tree(workspace: Workspace, root_type: int, max_depth: int, use_full: bool) -> None:
    """Generate a tree of `root_type` by Full if `use_full`, otherwise by Grow (thesis Algorithms 2.1 and 2.2).

    Grow draws uniformly among functions and terminals, also at the root.
    """
    grammar = workspace.store.grammar
    stack = workspace.prefix.stack
    stack[_ENTRY_TYPE] = root_type
    stack[_ENTRY_MAX_DEPTH] = max_depth
    top = _ENTRY_SIZE
    length = 0
    while top > 0:
        top -= _ENTRY_SIZE
        if length + top >= MAX_PREFIX_LENGTH:
            raise TreeGenerationError("a random tree exceeded a million nodes")
        subtree_max_depth = stack[top + _ENTRY_MAX_DEPTH]
        symbol = _draw_symbol(workspace, stack[top + _ENTRY_TYPE], subtree_max_depth, use_full)
        _write_symbol(workspace, length, symbol)
        length += 1
        for position in range(grammar.symbols[symbol].arity - 1, -1, -1):
            stack[top + _ENTRY_TYPE] = grammar.argument_types[symbol, position]
            stack[top + _ENTRY_MAX_DEPTH] = subtree_max_depth - 1
            top += _ENTRY_SIZE
    workspace.prefix.length = length


@inline
def _flatten_ptc2_nodes(workspace: Workspace, node_count: int) -> None:
    """Copy the tree in the first `node_count` rows of `workspace.ptc2_nodes` into `workspace.prefix`."""
    grammar = workspace.store.grammar
    stack = workspace.prefix.stack
    stack[0] = 0
    top = 1
    for index in range(node_count):
        top -= 1
        node = workspace.ptc2_nodes[stack[top]]
        symbol = node[_SYMBOL]
        _write_symbol(workspace, index, symbol)
        for position in range(grammar.symbols[symbol].arity - 1, -1, -1):
            stack[top] = node[_FIRST_CHILD] + position
            top += 1
    workspace.prefix.length = node_count


@kernel
def generate_ptc2(workspace: Workspace, size: int, max_depth: int) -> None:
    """Generate a tree of about `size` nodes by PTC2 (Luke, 2000).

    Functions fill randomly selected open nodes until the tree has `size` nodes, and terminals fill the rest.
    """
    grammar = workspace.store.grammar
    nodes = workspace.ptc2_nodes
    nodes[0, _TYPE] = grammar.root_type
    nodes[0, _MAX_DEPTH] = max_depth
    node_count = 1
    open_rows = workspace.prefix.stack
    open_rows[0] = 0
    open_count = 1
    while open_count > 0:
        open_index = draw_index(workspace.random, open_count)
        node = nodes[open_rows[open_index]]
        open_count -= 1
        open_rows[open_index] = open_rows[open_count]
        subtree_max_depth = node[_MAX_DEPTH] if node_count < size else _LEAF_DEPTH
        symbol = _draw_symbol(workspace, node[_TYPE], subtree_max_depth, True)
        node[_SYMBOL] = symbol
        node[_FIRST_CHILD] = node_count
        for position in range(grammar.symbols[symbol].arity):
            nodes[node_count, _TYPE] = grammar.argument_types[symbol, position]
            nodes[node_count, _MAX_DEPTH] = node[_MAX_DEPTH] - 1
            open_rows[open_count] = node_count
            node_count += 1
            open_count += 1
    _flatten_ptc2_nodes(workspace, node_count)


@kernel
def generate_ramped_half_and_half(workspace: Workspace, config: InitializationConfig) -> None:
    """Generate a tree by Grow or Full, with a random depth limit (thesis Algorithm 2.3)."""
    use_full = uniform(workspace.random) >= config.grow_probability
    max_depth = draw_integer(workspace.random, config.min_depth, config.max_depth)
    generate_tree(workspace, workspace.store.grammar.root_type, max_depth, use_full)


@kernel
def _generate_initial_tree(workspace: Workspace, config: InitializationConfig) -> None:
    """Generate a tree within `config.size_limit`, or the shallowest possible tree if all attempts fail."""
    for _ in range(_MAX_SIZE_ATTEMPTS):
        if config.max_size > 0:
            size = draw_integer(workspace.random, config.min_size, config.max_size)
            generate_ptc2(workspace, size, config.max_depth)
        else:
            generate_ramped_half_and_half(workspace, config)
        if workspace.prefix.length <= config.size_limit:
            return
    generate_tree(workspace, workspace.store.grammar.root_type, _LEAF_DEPTH, False)


@kernel
def grow_subtree(workspace: Workspace, rules: Rules, root_type: int) -> int:
    """Add a random subtree of `root_type` to the store by Koza's Grow, and return its root."""
    max_depth = draw_integer(workspace.random, rules.grow_min, rules.grow_max)
    generate_tree(workspace, root_type, max_depth, False)
    return insert_prefix(workspace.store, workspace.prefix, False)


@kernel
def initialize_population(
    workspace: Workspace, config: InitializationConfig, max_attempts: int, compare_semantics: bool, population: Ints
) -> int:
    """Fill `population` with the roots of random trees, rejecting duplicates (thesis Algorithm 5.1).

    Args:
        max_attempts: The number of trees to draw for one individual. The last is accepted even if it is a duplicate.
        compare_semantics: Whether duplicates are trees with equal semantics, rather than identical trees.

    Returns:
        The number of trees drawn.
    """
    store = workspace.store
    semantic_set = workspace.semantic_set
    is_in_population = np.zeros(len(store.nodes), np.bool_)
    clear_semantic_set(semantic_set, len(population))
    generated_count = 0
    for index in range(len(population)):
        for _ in range(max_attempts):
            _generate_initial_tree(workspace, config)
            generated_count += 1
            root = insert_prefix(store, workspace.prefix, True)  # identical trees get the same root
            population[index] = root
            if compare_semantics:
                next_member_index = semantic_set.member_count
                is_new = find_or_add_member(semantic_set, store, root) == next_member_index
            else:
                is_new = not is_in_population[root]
            if is_new:
                break
        is_in_population[population[index]] = True
    return generated_count
