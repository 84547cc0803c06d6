"""Desired semantics and replacement of a node that several outputs of a program share.

The node is perturbed in a temporary copy of the program, and the changes in the outputs determine its desired value on
each case (Hodan, Mrazek and Vasicek, 2020).
"""

import math

import numpy as np

from semdeap.engine.garbage_collection import mark_reachable, truncate_store
from semdeap.engine.inversion.desired_semantics import (
    BOOLEAN_ROW_COUNT,
    DEFINED_ROW,
    INCONSISTENT_ROW,
    VALUE_ROW,
    mask_zero_weight_cases,
)
from semdeap.engine.node_store import (
    NOTHING,
    NodeStore,
    add_function_node,
    add_literal_node,
    add_node,
    get_output_pair,
    get_outputs,
    reserve_child_slots,
)
from semdeap.engine.scoring import get_effective_target
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats2, Ints
from semdeap.jit.intrinsics import view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.primitives.call_frame import INCONSISTENT, INSIGNIFICANT
from semdeap.semantic_vector import MAX_CASE_ERROR, copy_row

_FINITE_DIFFERENCE_STEP = 1e-6  # relative to the typical magnitude of the node's outputs


@inline
def _find_last_root(roots: Ints) -> int:
    """Return the highest node index in `roots`."""
    last_root = 0
    for root in roots:
        last_root = max(last_root, root)
    return last_root


@kernel
def substitute_node(store: NodeStore, roots: Ints, old_node: int, new_node: int, new_roots: Ints) -> None:
    """Fill `new_roots` with a copy of the program `roots` in which `new_node` replaces every use of `old_node`."""
    mark_reachable(store, roots)
    substitutes = store.substitutes  # set only from `old_node` on, because earlier nodes cannot depend on it
    substitutes[old_node] = new_node
    for node in range(old_node + 1, _find_last_root(roots) + 1):
        substitutes[node] = node
        needs_copy = False
        for child in store.children[node]:
            needs_copy |= store.is_reachable[node] != 0 and child >= old_node and substitutes[child] != child
        if needs_copy:
            children = reserve_child_slots(store)
            for position, child in enumerate(store.children[node]):
                children[position] = substitutes[child] if child >= old_node else child
            substitutes[node] = add_node(store, store.nodes[node].symbol, 0.0)
    for output, root in enumerate(roots):
        new_roots[output] = substitutes[root] if root >= old_node else root


@kernel
def replace_shared_node(
    store: NodeStore, roots: Ints, old_node: int, new_node: int, max_depth: int, new_roots: Ints
) -> None:
    """Apply `substitute_node`, but copy `roots` unchanged if `new_node` is `NOTHING` or `max_depth` is exceeded."""
    is_valid = new_node != NOTHING and new_node != old_node
    if is_valid:
        substitute_node(store, roots, old_node, new_node, new_roots)
        for root in new_roots:
            is_valid &= store.nodes[root].depth <= max_depth
    if not is_valid:
        for output, root in enumerate(roots):
            new_roots[output] = root


@kernel
def count_dependent_outputs(store: NodeStore, roots: Ints, shared_node: int) -> int:
    """Return how many of `roots` depend on `shared_node`."""
    is_dependent = store.is_dependent  # set only from `shared_node` on
    is_dependent[shared_node] = 1
    for node in range(shared_node + 1, _find_last_root(roots) + 1):
        is_dependent[node] = 0
        for child in store.children[node]:
            is_dependent[node] |= child >= shared_node and is_dependent[child] != 0
    count = 0
    for root in roots:
        count += root >= shared_node and is_dependent[root] != 0
    return count


@kernel
def _invert_by_bit_flip(workspace: Workspace, roots: Ints, node: int, trial_roots: Ints) -> Floats2:
    """Return the value of `node` that makes fewer outputs wrong on each case. Ties are insignificant."""
    store = workspace.store
    negation = add_function_node(store, store.grammar.arithmetic.negate, node, NOTHING)
    substitute_node(store, roots, node, negation, trial_roots)

    # For each case, the outputs that the flip corrects minus those that it breaks, in bit-sliced two's complement.
    balance = view_as_int64(workspace.multi_output_balance)
    balance[:] = 0
    targets = view_as_int64(workspace.objective.targets)
    for output, root in enumerate(roots):
        if trial_roots[output] == root:
            continue
        outputs, trial_outputs = get_output_pair(store, root, trial_roots[output])
        for word in range(store.domain.row_width):
            carry = view_as_int64(outputs)[word] ^ view_as_int64(trial_outputs)[word]
            decrement_mask = view_as_int64(trial_outputs)[word] ^ targets[output, word]
            for bit in range(len(balance)):
                previous_bits = balance[bit, word]
                balance[bit, word] = previous_bits ^ carry
                carry &= previous_bits ^ decrement_mask
                if carry == 0:
                    break

    desired = view_as_int64(workspace.multi_output_desired)
    current_values = view_as_int64(get_outputs(store, node))
    for word in range(store.domain.row_width):
        nonzero_mask = 0
        for bit in range(len(balance)):
            nonzero_mask |= balance[bit, word]
        positive_mask = nonzero_mask & ~balance[-1, word]  # the last row holds the sign bits
        desired[VALUE_ROW, word] = current_values[word] ^ positive_mask
        desired[DEFINED_ROW, word] = nonzero_mask & store.domain.case_mask[word]
        desired[INCONSISTENT_ROW, word] = 0
    return workspace.multi_output_desired[:BOOLEAN_ROW_COUNT]


@inline
def _compute_typical_magnitude(store: NodeStore, node: int) -> float:
    """Return the geometric mean of the magnitudes of the outputs of `node`, rounded to a power of two."""
    log_sum = 0.0
    count = 0.0
    outputs = get_outputs(store, node)
    for case in store.domain.included_cases:
        magnitude = abs(outputs[case])
        if 0 < magnitude < MAX_CASE_ERROR:
            log_sum += math.log2(magnitude)
            count += 1
    return 2.0 ** round(log_sum / count) if count else 1.0


@kernel
def _invert_by_finite_difference(workspace: Workspace, roots: Ints, node: int, trial_roots: Ints) -> Floats2:
    """Return the value of `node` after one Gauss-Newton step on each case, for the squared error of all outputs."""
    store = workspace.store
    objective = workspace.objective
    case_count = store.domain.cases
    step = _FINITE_DIFFERENCE_STEP * _compute_typical_magnitude(store, node)
    perturbed_node = add_function_node(store, store.grammar.arithmetic.add, node, add_literal_node(store, step))
    substitute_node(store, roots, node, perturbed_node, trial_roots)

    numerator = workspace.multi_output_numerator
    denominator = workspace.multi_output_denominator
    numerator[:] = 0.0
    denominator[:] = 0.0
    saved_output = objective.active_output
    for output, root in enumerate(roots):
        if trial_roots[output] == root:
            continue
        objective.active_output = output
        target = get_effective_target(workspace, root)
        outputs, trial_outputs = get_output_pair(store, root, trial_roots[output])
        for case in range(case_count):
            derivative = (trial_outputs[case] - outputs[case]) / step
            numerator[case] += derivative * (target[case] - outputs[case]) / objective.divisors[output]
            denominator[case] += derivative * derivative / objective.divisors[output]
    objective.active_output = saved_output

    values = workspace.multi_output_desired[VALUE_ROW]
    copy_row(get_outputs(store, node), values)
    for case in range(case_count):
        value = values[case] + numerator[case] / denominator[case]
        if denominator[case] == 0:
            values[case] = INSIGNIFICANT
        else:
            values[case] = value if abs(value) < math.inf else INCONSISTENT
    mask_zero_weight_cases(store.domain, values)
    return workspace.multi_output_desired[:1]


@kernel
def compute_joint_desired_semantics(workspace: Workspace, roots: Ints, node: int) -> Floats2:
    """Return the desired semantics of `node` for all outputs `roots`, as a view of `workspace.multi_output_desired`."""
    original_node_count = workspace.store.node_count
    trial_roots = np.empty(len(roots), np.int32)
    if workspace.store.domain.is_boolean:
        desired = _invert_by_bit_flip(workspace, roots, node, trial_roots)
    else:
        desired = _invert_by_finite_difference(workspace, roots, node, trial_roots)
    truncate_store(workspace.store, original_node_count)
    return desired
