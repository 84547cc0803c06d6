"""Selection of mutation and crossover points. Each function sets the hole of a `Context` to the selected node."""

from semdeap.engine.context import Context, get_subtree, is_well_typed, locate_node
from semdeap.engine.node_store import NOTHING
from semdeap.engine.prefix import MAX_PREFIX_LENGTH
from semdeap.engine.workspace import Workspace
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index, uniform
from semdeap.operators.shared_settings import Rules

# Columns of `Workspace.node_queue`. Row 0 is the root.
_NODE = 0
_PARENT_ROW = 1  # the row of the node's parent
_ARGUMENT_POSITION = 2  # the node's position among its parent's arguments
_HOMOLOGOUS_NODE = 3  # the node at the same path in the second tree

_MAX_TYPE_ATTEMPTS = 20  # draws of two crossover points in search of compatible types


@inline
def _select_koza_node(workspace: Workspace, rules: Rules, root: int, context: Context) -> None:
    """Draw a category (leaf, root, any node or function), and then a node uniformly within it (Koza, 1992)."""
    record = workspace.store.nodes[root]
    category_draw = uniform(workspace.random)
    index_draw = uniform(workspace.random)
    function_weight = 1.0
    leaf_weight = 1.0
    if category_draw < rules.terminal_probability:
        function_weight = 0.0
        candidate_count = record.leaf_count
    elif category_draw < rules.terminal_probability + rules.root_probability:
        candidate_count = 0.0  # gives index 0, the root
    elif category_draw < rules.terminal_probability + rules.root_probability + rules.any_node_probability:
        candidate_count = record.size
    else:
        leaf_weight = 0.0
        candidate_count = record.size - record.leaf_count
    locate_node(workspace.store, context, root, index_draw * candidate_count, function_weight, leaf_weight)


@inline
def _trace_path(workspace: Workspace, row: int, node_column: int, context: Context) -> None:
    """Set `context` to the path from the root to `row` of the queue, reading the nodes from `node_column`."""
    queue = workspace.node_queue
    hole_depth = 0
    ancestor_row = row
    while ancestor_row != 0:
        ancestor_row = queue[ancestor_row, _PARENT_ROW]
        hole_depth += 1
    context.hole_depth = hole_depth
    context.nodes[hole_depth] = queue[row, node_column]
    for level in range(hole_depth - 1, -1, -1):
        context.argument_positions[level] = queue[row, _ARGUMENT_POSITION]
        row = queue[row, _PARENT_ROW]
        context.nodes[level] = queue[row, node_column]


@kernel
def _select_equal_depth_node(workspace: Workspace, root: int, context: Context) -> None:
    """Draw a level of the tree `root` uniformly, and then a node on that level uniformly."""
    nodes = workspace.store.nodes
    children = workspace.store.children
    queue = workspace.node_queue
    queue[0, _NODE] = root
    head = 0
    tail = 1
    selected_level = draw_index(workspace.random, nodes[root].depth)
    for remaining_levels in range(selected_level, 0, -1):
        level_end = tail
        for parent_row in range(head, level_end):
            for position in range(children.shape[1]):
                child = children[queue[parent_row, _NODE], position]
                queue[tail, _NODE] = child
                queue[tail, _PARENT_ROW] = parent_row
                queue[tail, _ARGUMENT_POSITION] = position
                tail += nodes[child].depth >= remaining_levels  # branchless: enqueue if it reaches the level
        head = level_end
    _trace_path(workspace, head + draw_index(workspace.random, tail - head), _NODE, context)


@inline
def select_node(workspace: Workspace, rules: Rules, root: int, context: Context) -> None:
    """Set the hole of `context` to a random node of the tree `root`, by the method that `rules` specify.

    A tree that is too large for the queue always uses Koza's method.
    """
    if rules.equal_depth and workspace.store.nodes[root].size <= MAX_PREFIX_LENGTH:
        _select_equal_depth_node(workspace, root, context)
    else:
        _select_koza_node(workspace, rules, root, context)


@inline
def _can_swap_subtrees(workspace: Workspace) -> bool:
    """Return whether the holes of `workspace.first` and `workspace.second` accept each other's subtree types."""
    store = workspace.store
    first = workspace.first
    second = workspace.second
    return is_well_typed(store, first, get_subtree(second)) and is_well_typed(store, second, get_subtree(first))


@inline
def select_crossover_points(workspace: Workspace, rules: Rules, parent1: int, parent2: int) -> None:
    """Set `workspace.first` to a node of `parent1`, and `workspace.second` to a type-compatible node of `parent2`.

    If `_MAX_TYPE_ATTEMPTS` draws find no compatible pair, the last pair remains selected.
    """
    for _ in range(_MAX_TYPE_ATTEMPTS):
        select_node(workspace, rules, parent1, workspace.first)
        select_node(workspace, rules, parent2, workspace.second)
        if _can_swap_subtrees(workspace):
            break


@kernel
def select_homologous_points(workspace: Workspace, rules: Rules, parent1: int, parent2: int) -> None:
    """Set `workspace.first` and `workspace.second` to the same path in `parent1` and `parent2`.

    The path is uniform over the common region of the two trees. Under `rules.equal_depth`, its level is uniform.
    """
    children = workspace.store.children
    max_arity = children.shape[1]
    queue = workspace.node_queue
    queue[0, _NODE] = parent1
    queue[0, _HOMOLOGOUS_NODE] = parent2
    max_queue_length = MAX_PREFIX_LENGTH // (max_arity + 1)  # one more level must fit in the queue
    head = 0
    tail = 1
    level_count = 0
    selected_row = 0
    while head < tail < max_queue_length:
        level_count += 1
        level_end = tail
        if draw_index(workspace.random, level_count) == 0:  # reservoir sampling of the level
            selected_row = head + draw_index(workspace.random, level_end - head)
        for parent_row in range(head, level_end):
            for position in range(max_arity):
                child1 = children[queue[parent_row, _NODE], position]
                child2 = children[queue[parent_row, _HOMOLOGOUS_NODE], position]
                queue[tail, _NODE] = child1
                queue[tail, _HOMOLOGOUS_NODE] = child2
                queue[tail, _PARENT_ROW] = parent_row
                queue[tail, _ARGUMENT_POSITION] = position
                tail += (child1 != NOTHING) & (child2 != NOTHING)  # branchless: enqueue if both trees have the node
        head = level_end
    if not rules.equal_depth:
        selected_row = draw_index(workspace.random, tail)
    _trace_path(workspace, selected_row, _NODE, workspace.first)
    _trace_path(workspace, selected_row, _HOMOLOGOUS_NODE, workspace.second)
