"""SIMP, which reduces a program's size without changing its outputs."""

from semdeap.engine.context import get_subtree, replace_subtree
from semdeap.engine.inversion.desired_semantics import count_inconsistent_cases
from semdeap.engine.node_store import NOTHING, get_output_pair, get_outputs
from semdeap.engine.prefix import MAX_PREFIX_LENGTH
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.operators.backpropagation.context_traversal import (
    advance_traversal,
    get_current_desired,
    save_context,
    start_traversal,
)
from semdeap.operators.backpropagation.library_search import find_replacement
from semdeap.operators.base import Operator
from semdeap.operators.shared_settings import LIBRARY_KEYS, Rules
from semdeap.semantic_vector import are_semantics_equal


@inline
def _find_largest_reduction(workspace: Workspace, rules: Rules, parent: int) -> int:
    """Find the exact library match that removes the most nodes from `parent` while preserving its outputs.

    Returns:
        The replacement, whose context is saved in `workspace.second`, or NOTHING if there is none.
    """
    store = workspace.store
    start_traversal(workspace, parent, get_outputs(store, parent))
    best_replacement = NOTHING
    best_reduction = 0.0
    has_context = True
    while has_context:
        subtree_size = store.nodes[get_subtree(workspace.first)].size
        desired = get_current_desired(workspace)
        can_improve = best_reduction + 1 < subtree_size <= MAX_PREFIX_LENGTH  # a replacement has at least one node
        is_eligible = can_improve and count_inconsistent_cases(store.domain, desired) == 0
        if is_eligible:
            replacement, _ = find_replacement(workspace, rules, workspace.first, desired, 0.0)
            reduction = subtree_size - store.nodes[replacement].size
            if replacement != NOTHING and reduction > best_reduction:
                best_replacement = replacement
                best_reduction = reduction
                save_context(workspace)
        has_context = advance_traversal(workspace, descend=is_eligible)
    return best_replacement


@kernel
def apply_simplification(workspace: Workspace, rules: Rules, parents: Ints, children: Ints) -> int:
    """Replace one subtree of each of `parents` with a smaller one that preserves the program's outputs.

    Returns:
        The number of candidates that were evaluated and discarded because their outputs differed.
    """
    store = workspace.store
    discarded_count = 0
    for index, parent in enumerate(parents):
        replacement = _find_largest_reduction(workspace, rules, parent)
        candidate = replace_subtree(store, workspace.second, replacement, rules.max_depth)
        parent_outputs, candidate_outputs = get_output_pair(store, parent, candidate)
        # A real-valued inverse is subject to rounding, so an exact match does not guarantee equal outputs.
        if are_semantics_equal(store.domain, parent_outputs, candidate_outputs):
            children[index] = candidate
        else:
            children[index] = parent
            discarded_count += candidate != parent
    return discarded_count


SIMP = Operator(
    kernel=apply_simplification,
    parent_count=1,
    summary="replaces a subtree with a smaller one that changes no output",
    rule_keys=LIBRARY_KEYS,
    required_roles=("inverse",),
    uses_library=True,
)
