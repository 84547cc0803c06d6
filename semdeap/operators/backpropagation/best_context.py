"""SDO, CSDO, EDO and CEDO, which compare all contexts of a parent and mutate the best (thesis Algorithms 6.3 to 6.6).

The inconsistent cases of a node are also inconsistent for its descendants. A node that is excluded because of them
therefore excludes its whole subtree from the traversal.
"""

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from semdeap.engine.context import get_subtree, replace_subtree
from semdeap.engine.inversion.desired_semantics import (
    compute_distance,
    compute_unreachable_penalty,
    count_inconsistent_cases,
)
from semdeap.engine.node_store import NOTHING, NodeStore, get_outputs
from semdeap.engine.scoring import get_effective_target
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import draw_index
from semdeap.operators.backpropagation.context_traversal import (
    SINGLE_VALUE,
    advance_traversal,
    get_current_desired,
    save_context,
    start_traversal,
)
from semdeap.operators.backpropagation.library_search import fill_hole, find_replacement
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.shared_settings import LIBRARY_KEYS, Rules
from semdeap.semantic_vector import MAX_CASE_ERROR
from semdeap.settings_schema import Key

_UNSEEN = -1


class TieOptions(NamedTuple):
    """The options of SDO, CSDO, EDO and CEDO."""

    random_ties: Annotated[bool, Key("random_ties", "break ties between nodes at random, not by prefix order")] = False


class _BestContext(NamedTuple):
    """The result for the best context so far, whose path is saved in `Workspace.second`.

    Attributes:
        score: The value to minimize.
        tie_count: The number of visited contexts that have this score.
        replacement: The library's best match for the context, or NOTHING if the library was not searched.
    """

    score: float
    tie_count: int
    replacement: int


@inline
def _update_best_context(
    workspace: Workspace, options: TieOptions, best: _BestContext, score: float, replacement: int
) -> _BestContext:
    """Return the better of `best` and the current context, which has `score`. Save the current context if it wins."""
    if score < best.score:
        save_context(workspace)
        return _BestContext(score, 1, replacement)
    if score != best.score:
        return best
    tie_count = best.tie_count + 1
    if options.random_ties and draw_index(workspace.random, tie_count) == 0:  # reservoir sampling
        save_context(workspace)
        return _BestContext(score, tie_count, replacement)
    return _BestContext(best.score, tie_count, best.replacement)


@inline
def _count_current_inconsistencies(workspace: Workspace) -> int:
    """Return the number of inconsistent cases of the current context."""
    return count_inconsistent_cases(workspace.store.domain, get_current_desired(workspace))


@kernel
def _score_by_best_match(
    workspace: Workspace, rules: Rules, options: TieOptions, best: _BestContext, penalty: float
) -> _BestContext:
    """Score the current context by `penalty` plus the distance of its best match, and return the updated `best`."""
    desired = get_current_desired(workspace)
    unreachable_penalty = compute_unreachable_penalty(workspace.store.domain, desired)
    if penalty + unreachable_penalty > best.score:
        return best
    max_distance = best.score - penalty - unreachable_penalty
    replacement, distance = find_replacement(workspace, rules, workspace.first, desired, max_distance)
    if replacement == NOTHING:
        return best
    return _update_best_context(workspace, options, best, distance + penalty + unreachable_penalty, replacement)


@kernel
def _mutate_steepest_context(
    workspace: Workspace, rules: Rules, options: TieOptions, parent: int, require_consistency: bool
) -> int:
    """Return `parent` with the best match inserted at the context where that match is nearest.

    Each inconsistent case adds the maximum case error to a context's score or, with `require_consistency`, excludes it.
    """
    penalty_per_case = 1.0 if workspace.store.domain.is_boolean else MAX_CASE_ERROR
    start_traversal(workspace, parent, get_effective_target(workspace, parent))
    best = _BestContext(math.inf, 0, NOTHING)
    has_context = True
    while has_context:
        inconsistent_count = _count_current_inconsistencies(workspace)
        penalty = penalty_per_case * inconsistent_count
        can_win = penalty < best.score or (penalty == best.score and options.random_ties)
        is_eligible = can_win and (inconsistent_count == 0 or not require_consistency)
        if is_eligible:
            best = _score_by_best_match(workspace, rules, options, best, penalty)
        has_context = advance_traversal(workspace, descend=is_eligible)
    return replace_subtree(workspace.store, workspace.second, best.replacement, rules.max_depth)


@kernel
def apply_sdo(workspace: Workspace, rules: Rules, options: TieOptions, parents: Ints, children: Ints) -> None:
    """Apply the Steepest Desired Operator (Algorithm 6.3) to each of `parents`."""
    for index, parent in enumerate(parents):
        children[index] = _mutate_steepest_context(workspace, rules, options, parent, require_consistency=False)


@kernel
def apply_csdo(workspace: Workspace, rules: Rules, options: TieOptions, parents: Ints, children: Ints) -> None:
    """Apply the Constrained Steepest Desired Operator (Algorithm 6.4) to each of `parents`."""
    for index, parent in enumerate(parents):
        children[index] = _mutate_steepest_context(workspace, rules, options, parent, require_consistency=True)


@kernel
def _score_by_subtree_error(workspace: Workspace, options: TieOptions, best: _BestContext) -> _BestContext:
    """Score the current context by the negated distance of its subtree, and return the updated `best`."""
    store = workspace.store
    desired = get_current_desired(workspace)
    subtree_outputs = get_outputs(store, get_subtree(workspace.first))
    distance = compute_distance(store.domain, desired, subtree_outputs, math.inf)
    score = -compute_unreachable_penalty(store.domain, desired) - distance
    return _update_best_context(workspace, options, best, score, NOTHING)


@kernel
def _mutate_largest_error_context(
    workspace: Workspace, rules: Rules, options: TieOptions, parent: int, require_consistency: bool
) -> int:
    """Return `parent` with the best match inserted at the subtree that is furthest from its desired semantics.

    With `require_consistency`, contexts that have an inconsistent case are excluded.
    """
    target = get_effective_target(workspace, parent)
    start_traversal(workspace, parent, target)
    best = _BestContext(math.inf, 0, NOTHING)
    has_context = True
    while has_context:
        is_eligible = not require_consistency or _count_current_inconsistencies(workspace) == 0
        if is_eligible:
            best = _score_by_subtree_error(workspace, options, best)
        has_context = advance_traversal(workspace, descend=is_eligible)
    return fill_hole(workspace, rules, workspace.second, target, SINGLE_VALUE)


@kernel
def apply_edo(workspace: Workspace, rules: Rules, options: TieOptions, parents: Ints, children: Ints) -> None:
    """Apply the Error Desired Operator (Algorithm 6.5) to each of `parents`."""
    for index, parent in enumerate(parents):
        children[index] = _mutate_largest_error_context(workspace, rules, options, parent, require_consistency=False)


@kernel
def apply_cedo(workspace: Workspace, rules: Rules, options: TieOptions, parents: Ints, children: Ints) -> None:
    """Apply the Constrained Error Desired Operator (Algorithm 6.6) to each of `parents`."""
    for index, parent in enumerate(parents):
        children[index] = _mutate_largest_error_context(workspace, rules, options, parent, require_consistency=True)


@kernel
def _find_unique_parents(store: NodeStore, parents: Ints, unique_parents: Ints, inverse: Ints) -> int:
    """Fill `unique_parents` with the distinct `parents` in order of first occurrence, and return their number.

    Also fill `inverse`, so that `unique_parents[inverse]` equals `parents`.
    """
    unique_index_by_node = np.empty(store.node_count, np.int32)
    for parent in parents:
        unique_index_by_node[parent] = _UNSEEN
    unique_count = 0
    for index, parent in enumerate(parents):
        if unique_index_by_node[parent] == _UNSEEN:
            unique_index_by_node[parent] = unique_count
            unique_parents[unique_count] = parent
            unique_count += 1
        inverse[index] = unique_index_by_node[parent]
    return unique_count


class _DeduplicatingOperator(BoundOperator):
    """An operator that mutates each distinct parent only once, if its settings make it deterministic."""

    def __call__(self, parents: Array) -> Array:
        """Return the root of one child for each root in `parents`."""
        is_stochastic = self.options.random_ties or self.rules.library_candidates > 0
        if len(parents) == 1 or is_stochastic:
            return super().__call__(parents)
        unique_parents = np.empty_like(parents)
        inverse = np.empty_like(parents)
        unique_count = _find_unique_parents(self.engine.store, parents, unique_parents, inverse)
        return super().__call__(unique_parents[:unique_count]).take(inverse)


def _create_operator(operator_kernel: Callable[..., None], summary: str) -> Operator:
    """Return the record of the operator of this module that has `operator_kernel` and `summary`."""
    return Operator(
        kernel=operator_kernel,
        parent_count=1,
        summary=summary,
        rule_keys=LIBRARY_KEYS,
        default_options=TieOptions(),
        required_roles=("inverse",),
        uses_library=True,
        uses_target=True,
        bound_class=_DeduplicatingOperator,
    )


SDO = _create_operator(apply_sdo, "RDO at the node that has the nearest match")
CSDO = _create_operator(apply_csdo, "SDO among consistent contexts")
EDO = _create_operator(apply_edo, "RDO at the node furthest from its desired semantics")
CEDO = _create_operator(apply_cedo, "EDO among consistent contexts")
