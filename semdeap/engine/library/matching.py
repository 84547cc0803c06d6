"""What all library searches share: constraints, results, and the exact comparison with one entry."""

import math
from typing import Any, NamedTuple

import numpy as np

from semdeap.engine.inversion.desired_semantics import VALUE_ROW, compute_distance, compute_distance_bound
from semdeap.engine.library.sketch import MIN_FINGERPRINT_ORDER_CASES
from semdeap.engine.library.subtree_library import SubtreeLibrary
from semdeap.engine.node_store import NOTHING, NodeStore, get_node_type, get_outputs
from semdeap.jit.arrays import Floats2
from semdeap.jit.kernel import inline, kernel

MAX_RANK = 2**62  # above the rank of any entry
UNLIMITED_DEPTH = 2**30  # above the depth of any entry
_MIN_SCREENING_CASES = MIN_FINGERPRINT_ORDER_CASES  # from this many cases, a vectorized bound saves time


class SubtreeConstraints(NamedTuple):
    """The requirements on the result of a search.

    Attributes:
        type: The index of the required type.
        max_depth: The maximum depth of the subtree.
        current_subtree: The subtree to be replaced, or `NOTHING`. It is a hint, since the result often resembles it.
    """

    type: int
    max_depth: int
    current_subtree: int


class Match(NamedTuple):
    """The result of a search.

    Attributes:
        node: The root of the subtree, or `NOTHING` if no eligible entry is within the distance limit.
        distance: Its distance from the desired semantics, or that limit.
        rank: Its rank in the library, which breaks ties.
        entry: Its index in the library.
    """

    node: int
    distance: float
    rank: int
    entry: int


@inline
def create_empty_match(limit: float) -> Match:
    """Return the initial result of a search, which any entry within the distance `limit` replaces."""
    return Match(NOTHING, limit, MAX_RANK, 0)


@inline
def create_match(library: SubtreeLibrary, entry: int, distance: float) -> Match:
    """Return the `Match` of `entry` at `distance`."""
    node: Any = np.int64(library.nodes[entry])  # Numba unifies tuples only if their field types are identical
    return Match(node, distance, library.ranks[entry], entry)


@inline
def is_better_match(library: SubtreeLibrary, entry: int, distance: float, best: Match) -> bool:
    """Return whether `entry` at `distance` is nearer than `best`, or equally near with a lower rank."""
    return distance < best.distance or (distance == best.distance and library.ranks[entry] < best.rank)


@inline
def is_eligible(library: SubtreeLibrary, store: NodeStore, entry: int, constraints: SubtreeConstraints) -> bool:
    """Return whether the type and depth of `entry` satisfy `constraints`."""
    accepts_type = store.grammar.accepts_type
    is_untyped = len(accepts_type) == 1
    has_valid_type = is_untyped or accepts_type[constraints.type, get_node_type(store, library.nodes[entry])] != 0
    return has_valid_type and library.depths[entry] <= constraints.max_depth


@kernel
def update_best_match(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, entry: int, best: Match, allow_early_exit: bool
) -> Match:
    """Return the match of `entry` if it is a better match for `desired` than `best`, and otherwise `best`.

    `allow_early_exit` stops the sum once it exceeds `best.distance`. It must be False if `desired` has out-of-range
    cases, whose terms can be negative.
    """
    domain = store.domain
    outputs = get_outputs(store, library.nodes[entry])
    can_screen = domain.cases >= _MIN_SCREENING_CASES and best.distance < math.inf and len(desired) == 1
    if can_screen and compute_distance_bound(desired[VALUE_ROW], outputs[: domain.cases]) > best.distance:
        return best
    distance = compute_distance(domain, desired, outputs, best.distance if allow_early_exit else math.inf)
    return create_match(library, entry, distance) if is_better_match(library, entry, distance, best) else best


@inline
def exclude_entry(library: SubtreeLibrary, match: Match) -> None:
    """Make the entry of `match`, if there is one, ineligible until `restore_entries`."""
    if match.node != NOTHING:
        library.depths[match.entry] = UNLIMITED_DEPTH + 1
        library.excluded_entries[library.excluded_count] = match.entry
        library.excluded_count += 1


@inline
def restore_entries(library: SubtreeLibrary, store: NodeStore) -> None:
    """Make all excluded entries eligible again."""
    for entry in library.excluded_entries[: library.excluded_count]:
        library.depths[entry] = store.nodes[library.nodes[entry]].depth
    library.excluded_count = 0
