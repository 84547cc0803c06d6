"""Contexts: programs with a hole in place of one subtree (thesis §6.1)."""

from semdeap.engine.node_store import NOTHING, NodeStore, add_node, get_node_type, reserve_child_slots
from semdeap.engine.symbols.grammar import is_invertible
from semdeap.jit.arrays import Ints, allocate_ints
from semdeap.jit.kernel import inline
from semdeap.jit.struct import Struct


class Context(Struct):
    """The path from a program's root to a hole.

    Attributes:
        nodes: The path. `nodes[0]` is the root, and `nodes[hole_depth]` is the subtree that occupies the hole.
        argument_positions: The argument that the path follows at each of those nodes.
        hole_depth: The number of edges from the root to the hole.
    """

    nodes: Ints
    argument_positions: Ints
    hole_depth: int

    def allocate_path(self, capacity: int) -> None:
        """Replace the arrays with uninitialized ones for a path of up to `capacity` nodes."""
        self.nodes = allocate_ints(capacity)
        self.argument_positions = allocate_ints(capacity)


@inline
def get_subtree(context: Context) -> int:
    """Return the subtree that occupies the hole of `context`."""
    return context.nodes[context.hole_depth]


@inline
def get_hole_type(store: NodeStore, context: Context) -> int:
    """Return the index of the type that the hole of `context` requires."""
    if context.hole_depth == 0:
        return store.grammar.root_type
    parent_level = context.hole_depth - 1
    parent_symbol = store.nodes[context.nodes[parent_level]].symbol
    return store.grammar.argument_types[parent_symbol, context.argument_positions[parent_level]]


@inline
def is_well_typed(store: NodeStore, context: Context, subtree: int) -> bool:
    """Return whether the hole of `context` accepts the type of `subtree`."""
    accepts_type = store.grammar.accepts_type
    return len(accepts_type) == 1 or accepts_type[get_hole_type(store, context), get_node_type(store, subtree)] != 0


@inline
def can_fill_hole(store: NodeStore, context: Context, subtree: int, max_depth: int) -> bool:
    """Return whether `subtree` is well typed in the hole of `context`, and stays within `max_depth` there."""
    return context.hole_depth + store.nodes[subtree].depth <= max_depth and is_well_typed(store, context, subtree)


@inline
def replace_subtree(store: NodeStore, context: Context, replacement: int, max_depth: int) -> int:
    """Copy the path of `context` with `replacement` in the hole, and return the new root.

    The original root is returned if `replacement` is `NOTHING` or ill typed, or if the result exceeds `max_depth`.
    """
    original_root = context.nodes[0]
    if replacement == NOTHING or replacement == get_subtree(context):
        return original_root
    if not can_fill_hole(store, context, replacement, max_depth):
        return original_root
    node = replacement
    for level in range(context.hole_depth - 1, -1, -1):
        ancestor = context.nodes[level]
        path_position = context.argument_positions[level]
        old_children = store.children[ancestor]
        new_children = reserve_child_slots(store)
        for position in range(len(new_children)):
            new_children[position] = node if position == path_position else old_children[position]
        node = add_node(store, store.nodes[ancestor].symbol, 0.0)
    return node if store.nodes[node].depth <= max_depth else original_root


@inline
def locate_node(
    store: NodeStore, context: Context, root: int, index: float, function_weight: float, leaf_weight: float
) -> None:
    """Set `context` to the path to the node with the prefix-order `index`, in one descent from `root`.

    Args:
        store: The node store.
        context: Receives the path.
        root: The program.
        index: The index among the counted nodes, which is rounded down. It is a float, as subtree sizes are.
        function_weight: 1 if function nodes are counted, otherwise 0.
        leaf_weight: 1 if leaves are counted, otherwise 0.
    """
    nodes = store.nodes
    children = store.children
    node = root
    depth = 0
    while nodes[node].depth > 1 and index >= function_weight:
        index -= function_weight
        child_position = 0
        child = children[node, 0]
        for position in range(1, children.shape[1]):  # branch-free, because the direction is unpredictable
            sibling = children[node, position]
            count = function_weight * nodes[child].size + (leaf_weight - function_weight) * nodes[child].leaf_count
            skips_child = (child_position == position - 1) & (index >= count) & (sibling != NOTHING)
            index -= count * skips_child
            child_position += skips_child
            child = sibling if skips_child else child
        context.nodes[depth] = node
        context.argument_positions[depth] = child_position
        node = child
        depth += 1
    context.nodes[depth] = node
    context.hole_depth = depth


@inline
def truncate_at_noninvertible(store: NodeStore, context: Context) -> bool:
    """Move the hole of `context` up to the first non-invertible node on its path, and return whether there is one."""
    for level in range(context.hole_depth):
        if not is_invertible(store.grammar, store.nodes[context.nodes[level]].symbol):
            context.hole_depth = level
            return True
    return False
