"""LGX, Locally Geometric Crossover (review §4.3)."""

import math
from typing import Annotated, NamedTuple

from semdeap.engine.context import get_subtree, replace_subtree
from semdeap.engine.inversion.desired_semantics import init_desired_semantics
from semdeap.engine.library.linear_scan import find_nearest_entry
from semdeap.engine.library.matching import UNLIMITED_DEPTH, SubtreeConstraints, exclude_entry, restore_entries
from semdeap.engine.node_store import NOTHING, get_node_type, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats2, Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index
from semdeap.operators.backpropagation.library_search import find_replacement, get_constraints
from semdeap.operators.base import Operator
from semdeap.operators.geometric.midpoint import compute_midpoint
from semdeap.operators.node_selection import select_homologous_points
from semdeap.operators.shared_settings import LIBRARY_KEYS, Rules
from semdeap.settings_schema import Key


class LGXOptions(NamedTuple):
    """The options of LGX."""

    require_novel: Annotated[bool, Key("novel", "exclude subtrees equivalent to either parent's subtree")] = False
    neighbour_count: Annotated[int, Key("neighbours", "draw among this many nearest subtrees", 1, 1000)] = 1


@inline
def _exclude_equivalent_entry(workspace: Workspace, node: int) -> None:
    """Exclude from library searches the entry whose semantics equals that of `node`, if there is one."""
    store = workspace.store
    query = init_desired_semantics(store.domain, get_outputs(store, node), workspace.lgx_excluded_query)
    constraints = SubtreeConstraints(get_node_type(store, node), UNLIMITED_DEPTH, NOTHING)
    exclude_entry(workspace.library, find_nearest_entry(workspace.library, store, query, constraints, 0.0))


@kernel
def _draw_neighbour(workspace: Workspace, rules: Rules, options: LGXOptions, desired: Floats2) -> int:
    """Return a random one of the `options.neighbour_count` subtrees nearest to `desired`, or NOTHING.

    With `options.require_novel`, its semantics differs from those of the subtrees in both contexts of `workspace`.
    """
    store = workspace.store
    library = workspace.library
    restore_entries(library, store)  # a call that `NodeStoreFull` interrupted has left its entries excluded
    if options.require_novel:
        for context in (workspace.first, workspace.second):
            _exclude_equivalent_entry(workspace, get_subtree(context))
    constraints = get_constraints(store, rules, workspace.first)
    neighbour_rank = draw_index(workspace.random, options.neighbour_count)
    for _ in range(neighbour_rank):
        exclude_entry(library, find_nearest_entry(library, store, desired, constraints, math.inf))
    neighbour, _ = find_replacement(workspace, rules, workspace.first, desired, math.inf)
    restore_entries(library, store)
    return neighbour


@kernel
def apply_lgx(workspace: Workspace, rules: Rules, options: LGXOptions, parents: Ints, children: Ints) -> None:
    """Replace two homologous subtrees in each pair of `parents` with the library's match for their midpoint."""
    store = workspace.store
    for index in range(0, len(parents), 2):
        select_homologous_points(workspace, rules, parents[index], parents[index + 1])
        midpoint = compute_midpoint(workspace, get_subtree(workspace.first), get_subtree(workspace.second))
        desired = init_desired_semantics(store.domain, midpoint, workspace.lgx_query)
        replacement = _draw_neighbour(workspace, rules, options, desired)
        children[index] = replace_subtree(store, workspace.first, replacement, rules.max_depth)
        children[index + 1] = replace_subtree(store, workspace.second, replacement, rules.max_depth)


LGX = Operator(
    kernel=apply_lgx,
    parent_count=2,
    summary="replaces two homologous subtrees with a match for their midpoint",
    rule_keys=(*LIBRARY_KEYS, "nodes.equal_depth"),
    default_options=LGXOptions(),
    uses_library=True,
)
