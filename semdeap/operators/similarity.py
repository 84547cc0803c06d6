"""Operators that accept or reject a change by the distance between two semantics (thesis §5.3 and §5.4)."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from semdeap.engine.context import get_subtree, replace_subtree
from semdeap.engine.node_store import NodeStore, get_output_pair
from semdeap.engine.workspace import Workspace
from semdeap.errors import InputError
from semdeap.jit.arrays import Array, Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.node_selection import select_crossover_points
from semdeap.operators.shared_settings import GROW_KEYS, NODE_SELECTION_KEYS, Rules
from semdeap.operators.standard import propose_subtree, swap_subtrees
from semdeap.semantic_vector import compute_manhattan_distance, count_included_cases
from semdeap.settings_schema import Key

_BOUND_SHRINK_FACTOR = 0.9  # SASES multiplies or divides its bounds by this in each generation (thesis §5.3.2)

_TRIES = Key("tries", "attempts at an acceptable child", 1, 10**4)
_LOWER = Key("lower", "exclusive lower bound of the mean absolute difference", 0)
_UPPER = Key("upper", "exclusive upper bound of the mean absolute difference", 0)
_INITIAL_SUCCESS_RATE = Key("first_share", "target success rate in the first generation", 0, 1)
_FINAL_SUCCESS_RATE = Key("last_share", "target success rate in the last generation; equal rates give SASE", 0, 1)


class DifferenceOptions(NamedTuple):
    """The options of SAC, SAM, SDC and SDM, which require a minimum semantic distance."""

    tries: Annotated[int, _TRIES] = 12
    lower: Annotated[float, _LOWER] = 0.004


class SimilarityOptions(NamedTuple):
    """The options of SSC and SSM, which require a semantic distance within two bounds."""

    tries: Annotated[int, _TRIES] = 12
    lower: Annotated[float, _LOWER] = 0.004
    upper: Annotated[float, _UPPER] = 0.4

    def validate(self) -> None:
        """Raise `InputError` if the interval between the bounds is empty."""
        if self.lower >= self.upper:
            raise InputError(f"lower ({self.lower}) must be below upper ({self.upper})")


class SASESOptions(NamedTuple):
    """The options of SASES. `lower` and `upper` are the bounds of the first generation."""

    tries: Annotated[int, _TRIES] = 12
    lower: Annotated[float, _LOWER] = 0.004
    upper: Annotated[float, _UPPER] = 0.4
    initial_success_rate: Annotated[float, _INITIAL_SUCCESS_RATE] = 0.65
    final_success_rate: Annotated[float, _FINAL_SUCCESS_RATE] = 0.85

    def to_similarity_options(self) -> SimilarityOptions:
        """Return the options of SSC with the same bounds."""
        return SimilarityOptions(self.tries, self.lower, self.upper)

    def validate(self) -> None:
        """Raise `InputError` if the interval between the bounds is empty."""
        self.to_similarity_options().validate()


@inline
def _is_distance_within(store: NodeStore, node1: int, node2: int, lower: float, upper: float) -> bool:
    """Return whether the mean absolute difference of two subtrees (thesis Equation 5.3.1) is in (`lower`, `upper`)."""
    outputs1, outputs2 = get_output_pair(store, node1, node2)
    if node1 == node2:
        return False
    distance = compute_manhattan_distance(store.domain, outputs1, outputs2) / count_included_cases(store.domain)
    return lower < distance < upper


@inline
def _is_distance_above(store: NodeStore, node1: int, node2: int, lower: float) -> bool:
    """Return whether the mean absolute difference of two subtrees exceeds `lower`."""
    return _is_distance_within(store, node1, node2, lower, math.inf)


@kernel
def _swap_similar_subtrees(
    workspace: Workspace, rules: Rules, options: SimilarityOptions, parents: Ints, children: Ints
) -> int:
    """Fill `children` by thesis Algorithm 5.2, and return the number of crossovers that met the bounds."""
    success_count = 0
    for index in range(0, len(parents), 2):
        for _ in range(options.tries):
            select_crossover_points(workspace, rules, parents[index], parents[index + 1])
            subtree1 = get_subtree(workspace.first)
            subtree2 = get_subtree(workspace.second)
            if _is_distance_within(workspace.store, subtree1, subtree2, options.lower, options.upper):
                success_count += 1
                break
        children[index], children[index + 1] = swap_subtrees(workspace, rules)
    return success_count


@kernel
def apply_ssc(workspace: Workspace, rules: Rules, options: SimilarityOptions, parents: Ints, children: Ints) -> None:
    """Apply Semantic Similarity based Crossover. It compares only subtrees, so it discards no evaluated program."""
    _swap_similar_subtrees(workspace, rules, options, parents, children)


@kernel
def apply_sac(workspace: Workspace, rules: Rules, options: DifferenceOptions, parents: Ints, children: Ints) -> None:
    """Apply Semantics Aware Crossover, which is SSC without an upper bound."""
    ssc_options = SimilarityOptions(options.tries, options.lower, math.inf)
    _swap_similar_subtrees(workspace, rules, ssc_options, parents, children)


class SASESOperator(BoundOperator):
    """SSC with bounds that adapt to its success rate (thesis §5.3.2).

    Attributes:
        crossover_count: The number of crossovers in the current generation.
        success_count: The number of those whose subtrees met the bounds.
    """

    crossover_count = 0
    success_count = 0

    def __call__(self, parents: Array) -> Array:
        """Return the children of SSC under the current bounds."""
        children = np.empty_like(parents)
        ssc_options = self.options.to_similarity_options()
        self.success_count += self.engine.call_kernel(
            _swap_similar_subtrees, self.engine.workspace, self.rules, ssc_options, parents, children
        )
        self.crossover_count += len(parents) // 2
        return children

    def next_generation(self, progress: float) -> None:
        """Shrink both bounds if the last generation reached the target success rate, and otherwise enlarge them."""
        if self.crossover_count > 0:
            options = self.options
            rate_increase = options.final_success_rate - options.initial_success_rate
            target_rate = options.initial_success_rate + rate_increase * progress
            has_reached_target = self.success_count >= target_rate * self.crossover_count
            factor = _BOUND_SHRINK_FACTOR if has_reached_target else 1 / _BOUND_SHRINK_FACTOR
            self.options = options._replace(lower=options.lower * factor, upper=options.upper * factor)
        self.crossover_count = 0
        self.success_count = 0


@kernel
def apply_sdc(workspace: Workspace, rules: Rules, options: DifferenceOptions, parents: Ints, children: Ints) -> int:
    """Apply Semantically Driven Crossover: retry until each child differs from both parents, or else copy its parent.

    Returns:
        The number of candidates that were evaluated and discarded.
    """
    store = workspace.store
    discarded_count = 0
    for index in range(0, len(parents), 2):
        parent1 = parents[index]
        parent2 = parents[index + 1]
        children[index] = parent1
        children[index + 1] = parent2
        for _ in range(options.tries):
            select_crossover_points(workspace, rules, parent1, parent2)
            for child_index, recipient, donor in (
                (index, workspace.first, workspace.second),
                (index + 1, workspace.second, workspace.first),
            ):
                if children[child_index] != parents[child_index]:  # accepted in an earlier attempt
                    continue
                candidate = replace_subtree(store, recipient, get_subtree(donor), rules.max_depth)
                differs_from_parent1 = _is_distance_above(store, candidate, parent1, options.lower)
                if differs_from_parent1 and _is_distance_above(store, candidate, parent2, options.lower):
                    children[child_index] = candidate
                elif candidate != parents[child_index]:
                    discarded_count += 1
            if children[index] != parent1 and children[index + 1] != parent2:
                break
    return discarded_count


class _SDCOperator(BoundOperator):
    """SDC, whose kernel evaluates the children that it returns."""

    def count_dropped_child(self, *, is_parent: bool) -> None:
        """Count the child as discarded, unless all attempts failed and it is a copy of its parent."""
        if not is_parent:
            self.discarded_count += 1


@kernel
def apply_ssm(workspace: Workspace, rules: Rules, options: SimilarityOptions, parents: Ints, children: Ints) -> None:
    """Apply Semantic Similarity based Mutation (thesis Algorithm 5.3). The last attempt is always accepted."""
    store = workspace.store
    for index, parent in enumerate(parents):
        for _ in range(options.tries):
            replacement = propose_subtree(workspace, rules, parent)
            if _is_distance_within(store, get_subtree(workspace.first), replacement, options.lower, options.upper):
                break
        children[index] = replace_subtree(store, workspace.first, replacement, rules.max_depth)


@kernel
def apply_sam(workspace: Workspace, rules: Rules, options: DifferenceOptions, parents: Ints, children: Ints) -> None:
    """Apply Semantics Aware Mutation, which is SSM without an upper bound."""
    attempt_count = options.tries + 1  # the additional attempt is the fallback to standard mutation
    apply_ssm(workspace, rules, SimilarityOptions(attempt_count, options.lower, math.inf), parents, children)


@kernel
def apply_sdm(workspace: Workspace, rules: Rules, options: DifferenceOptions, parents: Ints, children: Ints) -> int:
    """Apply Semantically Driven Mutation: retry until the child differs from its parent, or else copy the parent.

    Returns:
        The number of candidates that were evaluated and discarded.
    """
    store = workspace.store
    discarded_count = 0
    for index, parent in enumerate(parents):
        children[index] = parent
        for _ in range(options.tries):
            replacement = propose_subtree(workspace, rules, parent)
            candidate = replace_subtree(store, workspace.first, replacement, rules.max_depth)
            if _is_distance_above(store, candidate, parent, options.lower):
                children[index] = candidate
                break
            if candidate != parent:
                discarded_count += 1
    return discarded_count


SSC = Operator(
    kernel=apply_ssc,
    parent_count=2,
    summary="crossover of semantically similar but unequal subtrees",
    rule_keys=NODE_SELECTION_KEYS,
    default_options=SimilarityOptions(),
)
SASES = Operator(
    kernel=_swap_similar_subtrees,
    parent_count=2,
    summary="SSC with adaptive bounds",
    rule_keys=NODE_SELECTION_KEYS,
    default_options=SASESOptions(),
    bound_class=SASESOperator,
)
SAC = Operator(
    kernel=apply_sac,
    parent_count=2,
    summary="crossover of semantically unequal subtrees",
    rule_keys=NODE_SELECTION_KEYS,
    default_options=DifferenceOptions(),
)
SDC = Operator(
    kernel=apply_sdc,
    parent_count=2,
    summary="crossover whose children differ from both parents",
    rule_keys=NODE_SELECTION_KEYS,
    default_options=DifferenceOptions(),
    bound_class=_SDCOperator,
)
SSM = Operator(
    kernel=apply_ssm,
    parent_count=1,
    summary="mutation to a semantically similar but unequal subtree",
    rule_keys=NODE_SELECTION_KEYS + GROW_KEYS,
    default_options=SimilarityOptions(),
)
SAM = Operator(
    kernel=apply_sam,
    parent_count=1,
    summary="mutation to a semantically unequal subtree",
    rule_keys=NODE_SELECTION_KEYS + GROW_KEYS,
    default_options=DifferenceOptions(tries=1),
)
SDM = Operator(
    kernel=apply_sdm,
    parent_count=1,
    summary="mutation whose child differs from its parent",
    rule_keys=NODE_SELECTION_KEYS + GROW_KEYS,
    default_options=DifferenceOptions(),
)
