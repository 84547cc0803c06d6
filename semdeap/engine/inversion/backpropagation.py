"""Semantic backpropagation: inverting each primitive on the path from the root to a hole (thesis, Algorithm 6.1)."""

import math

from semdeap.engine.context import Context
from semdeap.engine.inversion.desired_semantics import (
    BOOLEAN_ROW_COUNT,
    DEFINED_ROW,
    INCONSISTENT_ROW,
    VALUE_ROW,
    init_desired_semantics,
    is_defined,
    is_in_range,
)
from semdeap.engine.inversion.secant_inverse import invert_by_secant
from semdeap.engine.node_store import FALSE_ROW, INVERSION_ROW, TRUE_ROW, NodeStore, load_arguments
from semdeap.jit.arrays import Floats, Floats2, Floats3
from semdeap.jit.intrinsics import call_function_pointer, view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.primitives.call_frame import INCONSISTENT, INSIGNIFICANT, apply_truth_table
from semdeap.semantic_vector import copy_row


@inline
def _invert_boolean(store: NodeStore, symbol: int, position: int, desired: Floats2, out: Floats2) -> None:
    """Invert the Boolean `symbol` by evaluating it with both truth values as its argument `position`."""
    frame = store.frame
    frame.truth_table = store.grammar.symbols[symbol].truth_table
    frame.arity = store.grammar.symbols[symbol].arity
    frame.result_row = INVERSION_ROW
    result = view_as_int64(frame.rows[INVERSION_ROW])
    desired_words = view_as_int64(desired)
    out_words = view_as_int64(out)

    # `DEFINED_ROW` temporarily holds the cases that False solves. Those that True solves are the desired values.
    for argument_row in (FALSE_ROW, TRUE_ROW):
        frame.argument_rows[position] = argument_row
        apply_truth_table(frame)
        out_row = DEFINED_ROW if argument_row == FALSE_ROW else VALUE_ROW
        for word in range(len(result)):
            out_words[out_row, word] = ~(result[word] ^ desired_words[VALUE_ROW, word])

    for word in range(len(result)):
        solved_by_false = out_words[DEFINED_ROW, word]
        solved_by_true = out_words[VALUE_ROW, word]
        defined_bits = desired_words[DEFINED_ROW, word]
        unsolved_bits = defined_bits & ~(solved_by_false | solved_by_true)
        out_words[DEFINED_ROW, word] = defined_bits & (solved_by_false ^ solved_by_true)
        out_words[INCONSISTENT_ROW, word] = desired_words[INCONSISTENT_ROW, word] | unsolved_bits


@inline
def _apply_inverse(store: NodeStore, node: int, inverse_address: int, values: Floats, out: Floats) -> None:
    """Invert `node` on one row of desired `values`, numerically if `inverse_address` is 0.

    Undefined cases are copied to `out` unchanged, and non-finite solutions are inconsistent.
    """
    copy_row(values, store.frame.inversion_buffer[0])
    if inverse_address:
        call_function_pointer(inverse_address, store.frame)
    else:
        invert_by_secant(store, store.nodes[node].symbol)
    solutions = store.frame.inversion_buffer[1]
    for case in range(len(out)):
        solution = solutions[case] if abs(solutions[case]) < math.inf else INCONSISTENT
        out[case] = solution if is_defined(values[case]) else values[case]


@kernel
def _merge_values(out: Floats2, row_count: int, new_values: Floats, case_count: int) -> int:
    """Add `new_values` to the sets of values in the first `row_count` rows of `out`, and return the new row count.

    A set with fewer values than rows is padded with its first value. A value is discarded if `out` is full.
    """
    for case in range(case_count):
        value = new_values[case]
        first_value = out[VALUE_ROW, case]
        restores_range = is_in_range(value) and is_defined(first_value) and not is_in_range(first_value)
        if value == INSIGNIFICANT or math.isnan(first_value) or restores_range:
            out[:row_count, case] = value
        elif is_defined(first_value) and is_defined(value) and value != first_value:
            free_row = 1
            while free_row < row_count and out[free_row, case] != first_value:
                free_row += 1
            if free_row == row_count and row_count < len(out):
                copy_row(out[VALUE_ROW], out[row_count])
                row_count += 1
            if free_row < row_count:
                out[free_row, case] = value
    return row_count


@kernel
def invert_node(
    store: NodeStore, node: int, position: int, desired: Floats2, out: Floats2, max_value_count: int
) -> Floats2:
    """Return the desired semantics of one argument of `node` (line 6 of Algorithm 6.1), as a view of `out`.

    Args:
        store: The node store.
        node: The function node to invert.
        position: The index of the unknown argument.
        desired: The desired semantics of `node`.
        out: A buffer that does not overlap `desired`.
        max_value_count: The maximum number of real values per case. Above 1, second branches of inverses are used too.
    """
    load_arguments(store, node)
    if store.domain.is_boolean:
        _invert_boolean(store, store.nodes[node].symbol, position, desired, out)
        return out[:BOOLEAN_ROW_COUNT]

    symbol = store.grammar.symbols[store.nodes[node].symbol]
    branch_count = 2 if max_value_count > 1 and symbol.other_inverse else 1
    extra_values = store.frame.rows[INVERSION_ROW]
    store.frame.position = position
    row_count = 1
    for row in range(len(desired)):
        for branch in range(branch_count):
            is_first_solution = row + branch == 0
            inverse_address = symbol.other_inverse if branch else symbol.inverse
            destination = out[VALUE_ROW] if is_first_solution else extra_values
            _apply_inverse(store, node, inverse_address, desired[row], destination)
            if not is_first_solution:
                row_count = _merge_values(out[:max_value_count], row_count, extra_values, store.domain.cases)
    return out[:row_count]


@kernel
def compute_desired_semantics(
    store: NodeStore, context: Context, target: Floats, buffers: Floats3, max_value_count: int
) -> Floats2:
    """Return the desired semantics of the hole of `context`, for its program to output `target`.

    The result is a view of `buffers[0]` or `buffers[1]`, which alternate. See `invert_node` for `max_value_count`.
    """
    desired = init_desired_semantics(store.domain, target, buffers[0])
    for level in range(context.hole_depth):
        out = buffers[(level + 1) & 1]
        position = context.argument_positions[level]
        desired = invert_node(store, context.nodes[level], position, desired, out, max_value_count)
    return desired
