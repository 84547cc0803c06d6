"""Kernels for the statistics of a population (thesis §4.5.1) and of an operator's offspring (review §5.6).

A population is an array of roots, of shape (program count, output count).
"""

import math

import numpy as np

from semdeap.engine.node_store import NOTHING, NodeStore, get_output_pair, get_outputs
from semdeap.engine.semantic_set import clear_semantic_set, find_or_add_member
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Ints, Ints2, Longs, Longs2
from semdeap.jit.intrinsics import float_to_bits, view_as_int64, wrapping_add, wrapping_mul
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.hash_table import count_distinct_keys
from semdeap.numerics.hashing import mix_hash
from semdeap.objectives.program_error import compute_loss_distance

SUMMARY_COLUMNS = ("best_error", "mean_size", "mean_depth", "semantic_diversity", "fitness_diversity")
GEOMETRY_CLASSES = ("not_geometric", "ineffective", "effective")
PROGRESS_CLASSES = ("better", "between", "worse")  # a child's error, relative to those of both parents

_NOT_GEOMETRIC = GEOMETRY_CLASSES.index("not_geometric")  # outside the Manhattan segment between the parents
_INEFFECTIVE = GEOMETRY_CLASSES.index("ineffective")  # equal to a parent
_EFFECTIVE = GEOMETRY_CLASSES.index("effective")
_UNCLASSIFIED = -1  # an output is not finite
_BETWEEN = PROGRESS_CLASSES.index("between")

_GEOMETRIC_TOLERANCE = 1e-6  # the largest difference between outputs that counts as none
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # any large odd number


@inline
def _hash_subtrees(store: NodeStore, hashes: Longs) -> None:
    """Fill `hashes`, which is zeroed, with a structural hash of each node. Constants are compared by value only."""
    for node in range(1, store.node_count):
        record = store.nodes[node]
        symbol = min(record.symbol, store.grammar.terminal_count) if record.depth == 1 else record.symbol
        hashes[node] = mix_hash(wrapping_add(mix_hash(symbol + 1), float_to_bits(record.constant)))
        for child in store.children[node]:
            hashes[node] = mix_hash(wrapping_add(mix_hash(hashes[node]), hashes[child]))


@kernel
def count_distinct_subtrees(store: NodeStore, population: Ints2, sizes: Floats) -> None:
    """Fill `sizes` with each program's number of structurally distinct subtrees, over all its outputs."""
    hashes = np.zeros(store.node_count, np.int64)
    _hash_subtrees(store, hashes)
    visit_stamps = np.zeros(store.node_count, np.int32)  # 1 + the index of the last program that reached each node
    program_hashes = np.empty(store.node_count, np.int64)
    stack = store.traversal_stack
    for program in range(len(population)):
        stack_size = 0
        visited_count = 0
        for root in population[program]:
            stack[stack_size] = root
            stack_size += 1
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            if node != NOTHING and visit_stamps[node] <= program:
                visit_stamps[node] = program + 1
                program_hashes[visited_count] = hashes[node]
                visited_count += 1
                for child in store.children[node]:
                    stack[stack_size] = child
                    stack_size += 1
        sizes[program] = count_distinct_keys(program_hashes[:visited_count])


@kernel
def summarize_population(workspace: Workspace, population: Ints2, errors: Floats) -> tuple[float, ...]:
    """Return the values of `SUMMARY_COLUMNS` for `population`, whose programs have these `errors`."""
    store = workspace.store
    program_count, output_count = population.shape
    best_error = math.inf
    size_sum = 0.0
    depth_sum = 0.0
    semantic_hashes = np.empty(program_count, np.int64)
    clear_semantic_set(workspace.semantic_set, population.size)
    for program in range(program_count):
        depth = 0
        semantic_hash = 0
        for output in range(output_count):
            root = population[program, output]
            size_sum += store.nodes[root].size
            depth = max(depth, store.nodes[root].depth)
            member_index = find_or_add_member(workspace.semantic_set, store, root)
            semantic_hash = wrapping_add(wrapping_mul(semantic_hash, _HASH_MULTIPLIER), member_index)
        best_error = min(best_error, errors[program])
        depth_sum += depth
        semantic_hashes[program] = semantic_hash

    semantic_diversity = workspace.semantic_set.member_count
    if output_count > 1:  # a subtree that outputs share counts once, and a semantics comprises all outputs
        semantic_diversity = count_distinct_keys(semantic_hashes)
        sizes = np.empty(program_count)
        count_distinct_subtrees(store, population, sizes)
        size_sum = 0.0
        for size in sizes:
            size_sum += size
    fitness_diversity = count_distinct_keys(view_as_int64(errors))
    mean_size = size_sum / program_count
    mean_depth = depth_sum / program_count
    return best_error, mean_size, mean_depth, float(semantic_diversity), float(fitness_diversity)


@kernel
def compute_subgoal_errors(workspace: Workspace, roots: Ints, subgoal: Floats, errors: Floats) -> None:
    """Fill `errors` with the distance to `subgoal` from each root's first child, or from the root if it is a leaf."""
    for index, root in enumerate(roots):
        first_child = workspace.store.children[root, 0]
        outputs = get_outputs(workspace.store, root if first_child == NOTHING else first_child)
        errors[index] = compute_loss_distance(workspace.objective, outputs, subgoal)


@kernel
def _classify_geometry(store: NodeStore, parent1: int, parent2: int, child: int) -> int:
    """Return the index in `GEOMETRY_CLASSES` of `child` relative to its parents, or `_UNCLASSIFIED`."""
    child_outputs = get_outputs(store, child)
    store.nodes[child].pin_count += 1
    outputs1, outputs2 = get_output_pair(store, parent1, parent2)
    store.nodes[child].pin_count -= 1

    is_outside = False
    differs_from_parent1 = False
    differs_from_parent2 = False
    if store.domain.is_boolean:
        for word in range(store.domain.row_width):
            changed_bits1 = view_as_int64(child_outputs)[word] ^ view_as_int64(outputs1)[word]
            changed_bits2 = view_as_int64(child_outputs)[word] ^ view_as_int64(outputs2)[word]
            differs_from_parent1 |= changed_bits1 != 0
            differs_from_parent2 |= changed_bits2 != 0
            is_outside |= (changed_bits1 & changed_bits2) != 0
    else:
        for case in store.domain.included_cases:
            value = child_outputs[case]
            if not (math.isfinite(value) and math.isfinite(outputs1[case]) and math.isfinite(outputs2[case])):
                return _UNCLASSIFIED
            differs1 = abs(value - outputs1[case]) > _GEOMETRIC_TOLERANCE
            differs2 = abs(value - outputs2[case]) > _GEOMETRIC_TOLERANCE
            differs_from_parent1 |= differs1
            differs_from_parent2 |= differs2
            is_outside |= differs1 and differs2 and (value > outputs1[case]) == (value > outputs2[case])

    if is_outside:
        return _NOT_GEOMETRIC
    return _EFFECTIVE if differs_from_parent1 and differs_from_parent2 else _INEFFECTIVE


@kernel
def count_outcomes(
    store: NodeStore,
    parents: Ints2,
    parent_errors: Floats,
    children: Ints2,
    child_errors: Floats,
    arity: int,
    counts: Longs2,
) -> None:
    """Count `children` by their geometry and their progress relative to `parents`.

    Args:
        store: The node store.
        parents: One for each child. The parents of a crossover are consecutive.
        parent_errors: The error of each parent.
        children: The offspring. With several outputs, the geometry is that of the last output that changed.
        child_errors: The error of each child.
        arity: 2 for a crossover, or 1 for a mutation, whose parent counts as both.
        counts: Receives the counts, indexed by `GEOMETRY_CLASSES` and `PROGRESS_CLASSES`.
    """
    counts[:] = 0
    for index in range(len(children)):
        mate = index ^ (arity - 1)
        changed_output = 0
        for output in range(children.shape[1]):
            if children[index, output] != parents[index, output]:
                changed_output = output
        geometry = _classify_geometry(
            store, parents[index, changed_output], parents[mate, changed_output], children[index, changed_output]
        )
        if geometry != _UNCLASSIFIED:
            is_better = child_errors[index] < min(parent_errors[index], parent_errors[mate])
            is_worse = child_errors[index] > max(parent_errors[index], parent_errors[mate])
            counts[geometry, _BETWEEN - is_better + is_worse] += 1
