"""The search for a subtree that matches the desired semantics of a context, under an operator's settings."""

import math

from semdeap.engine.context import Context, get_hole_type, get_subtree, replace_subtree
from semdeap.engine.inversion.backpropagation import compute_desired_semantics
from semdeap.engine.library.approximate import find_nearest_constant, search_approximate
from semdeap.engine.library.exact_search import search_exact
from semdeap.engine.library.linear_scan import search_scaled, search_weighted
from semdeap.engine.library.matching import UNLIMITED_DEPTH, Match, SubtreeConstraints
from semdeap.engine.node_store import NOTHING, NodeStore, add_literal_node
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.kernel import inline, kernel
from semdeap.operators.shared_settings import Rules


@inline
def get_constraints(store: NodeStore, rules: Rules, context: Context) -> SubtreeConstraints:
    """Return the type and depth constraints on a subtree for the hole of `context`."""
    max_depth = rules.max_depth - context.hole_depth if rules.library_fit else UNLIMITED_DEPTH
    return SubtreeConstraints(get_hole_type(store, context), max_depth, get_subtree(context))


@inline
def _accepts_real_constant(store: NodeStore, constraints: SubtreeConstraints) -> bool:
    """Return whether a real constant has the type that `constraints` require."""
    grammar = store.grammar
    return not grammar.arithmetic.is_logical and grammar.accepts_type[constraints.type, grammar.root_type] != 0


@inline
def select_match_or_constant(
    workspace: Workspace,
    rules: Rules,
    constraints: SubtreeConstraints,
    desired: Floats2,
    match: Match,
    max_distance: float,
) -> tuple[int, float]:
    """Return the node of `match`, or NOTHING if it is beyond `max_distance`, and its distance from `desired`.

    With `rules.library_constants`, the nearest constant is returned instead if it is nearer than `match`, or equally
    near and `match` is not a leaf.
    """
    store = workspace.store
    if rules.library_constants and _accepts_real_constant(store, constraints):
        value, distance = find_nearest_constant(workspace.library, store, desired)
        if distance < match.distance or (distance == match.distance and store.nodes[match.node].depth != 1):
            constant = add_literal_node(store, value) if distance < math.inf else NOTHING
            return constant, distance
    node = match.node if match.distance <= max_distance else NOTHING
    return node, match.distance


@kernel
def find_replacement(
    workspace: Workspace, rules: Rules, context: Context, desired: Floats2, max_distance: float
) -> tuple[int, float]:
    """Find the subtree nearest to `desired` that can fill the hole of `context` (the thesis's SearchLibrary).

    Returns:
        The subtree, or NOTHING if none is within `max_distance`, and its distance.
    """
    store = workspace.store
    library = workspace.library
    case_weights = workspace.objective.case_weights
    constraints = get_constraints(store, rules, context)
    if rules.library_scaled and _accepts_real_constant(store, constraints):
        node, distance = search_scaled(library, store, desired, case_weights, constraints)
        return (node if distance <= max_distance else NOTHING), distance
    if workspace.objective.is_weighted:
        node, distance = search_weighted(library, store, desired, case_weights, constraints)
        match = Match(node, distance, 0, 0)  # the rank and the entry are not read
    elif rules.library_candidates > 0:
        match = search_approximate(library, store, desired, constraints, workspace.random, rules.library_candidates)
    else:
        match = search_exact(library, store, desired, constraints, max_distance)
    return select_match_or_constant(workspace, rules, constraints, desired, match, max_distance)


@inline
def fill_hole(workspace: Workspace, rules: Rules, context: Context, target: Floats, max_value_count: int) -> int:
    """Return the program of `context` with its hole filled by the best match for its desired semantics.

    Args:
        target: The outputs that the program should have.
        max_value_count: The maximum number of desired values per case.
    """
    desired = compute_desired_semantics(workspace.store, context, target, workspace.desired, max_value_count)
    replacement, _ = find_replacement(workspace, rules, context, desired, math.inf)
    return replace_subtree(workspace.store, context, replacement, rules.max_depth)
