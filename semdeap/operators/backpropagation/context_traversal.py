"""Prefix-order traversal of all contexts of a program, with the desired semantics of each.

`workspace.first` is the current context, and `workspace.desired[n]` holds the desired semantics at level n of its path,
so that each step inverts only one node. `workspace.second` holds a saved context.
"""

from semdeap.engine.context import get_subtree
from semdeap.engine.inversion.backpropagation import invert_node
from semdeap.engine.inversion.desired_semantics import BOOLEAN_ROW_COUNT, init_desired_semantics
from semdeap.engine.node_store import NOTHING
from semdeap.engine.prefix import MAX_PREFIX_LENGTH
from semdeap.engine.symbols.grammar import is_invertible
from semdeap.engine.workspace import DepthBufferFull, Workspace
from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.kernel import inline, kernel

SINGLE_VALUE = 1  # desired values per case in the thesis's operators; only AGX keeps several


@inline
def save_context(workspace: Workspace) -> None:
    """Copy the current context into `workspace.second`."""
    current = workspace.first
    saved = workspace.second
    saved.hole_depth = current.hole_depth
    for level in range(current.hole_depth + 1):
        saved.nodes[level] = current.nodes[level]
        saved.argument_positions[level] = current.argument_positions[level]


@inline
def start_traversal(workspace: Workspace, root: int, target: Floats) -> None:
    """Set the current and the saved context to `root`, whose desired semantics is `target`."""
    workspace.first.nodes[0] = root
    workspace.first.hole_depth = 0
    init_desired_semantics(workspace.store.domain, target, workspace.desired[0])
    save_context(workspace)


@inline
def get_current_desired(workspace: Workspace) -> Floats2:
    """Return the desired semantics of the current context."""
    row_count = BOOLEAN_ROW_COUNT if workspace.store.domain.is_boolean else SINGLE_VALUE
    return workspace.desired[workspace.first.hole_depth][:row_count]


@kernel
def advance_traversal(workspace: Workspace, descend: bool) -> bool:
    """Move to the next node in prefix order, and return False if there is none.

    The current subtree is skipped unless `descend` is true and its root is invertible. Of a program with more than
    `MAX_PREFIX_LENGTH` nodes, only the root is visited.
    """
    store = workspace.store
    context = workspace.first
    max_arity = store.children.shape[1]
    node = get_subtree(context)
    level = context.hole_depth
    is_traversable = store.nodes[context.nodes[0]].size <= MAX_PREFIX_LENGTH
    if descend and is_traversable and is_invertible(store.grammar, store.nodes[node].symbol):
        if level + 1 == len(workspace.desired):
            raise DepthBufferFull
        position = 0
    else:
        position = max_arity
    while position == max_arity or store.children[node, position] == NOTHING:  # ascend to an unvisited argument
        if level == 0:
            return False
        level -= 1
        node = context.nodes[level]
        position = context.argument_positions[level] + 1
    context.hole_depth = level
    invert_node(store, node, position, get_current_desired(workspace), workspace.desired[level + 1], SINGLE_VALUE)
    context.argument_positions[level] = position
    context.nodes[level + 1] = store.children[node, position]
    context.hole_depth = level + 1
    return True
