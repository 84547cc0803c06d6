"""The search for the function of two signals that best matches a desired semantics."""

import math
from typing import Any, NamedTuple

import numpy as np

from semdeap.engine.inversion.desired_semantics import DEFINED_ROW, VALUE_ROW
from semdeap.engine.node_store import get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats2, Longs
from semdeap.jit.intrinsics import popcount, view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.rng import uniform
from semdeap.operators.resubstitution.gate_synthesis import (
    FIRST_ARGUMENT,
    FUNCTION_COUNT,
    SECOND_ARGUMENT,
    TABLE_ROW_COUNT,
    GateSynthesisTable,
)
from semdeap.operators.resubstitution.signals import Signals

# The defined cases fall into four groups, by the value of the first signal and then by the desired value. These are
# the rows of `Workspace.gdo_case_masks` and `Workspace.gdo_case_counts`.
_GROUP_00 = 0
_GROUP_01 = 1
_GROUP_10 = 2
_GROUP_11 = 3
_GROUP_COUNT = 4


class PairCandidate(NamedTuple):
    """A function of two signals, as a replacement for the site.

    Attributes:
        error_count: The number of defined cases on which it differs from the desired value.
        cost: The number of gates that only it needs, plus a random fraction that breaks ties.
        function: Its truth table.
        first: The node of its first argument.
        second: The node of its second argument.
    """

    error_count: float
    cost: float
    function: int
    first: int
    second: int


@inline
def _partition_cases(workspace: Workspace, desired: Floats2, first: int) -> None:
    """Fill the masks and the cumulative counts of the four groups of cases, for the signal `first`."""
    masks = workspace.gdo_case_masks
    first_values = view_as_int64(get_outputs(workspace.store, first))
    desired_values = view_as_int64(desired)[VALUE_ROW]
    defined = view_as_int64(desired)[DEFINED_ROW]
    for word in range(len(defined)):
        masks[_GROUP_00, word] = defined[word] & ~first_values[word] & ~desired_values[word]
        masks[_GROUP_01, word] = defined[word] & ~first_values[word] & desired_values[word]
        masks[_GROUP_10, word] = defined[word] & first_values[word] & ~desired_values[word]
        masks[_GROUP_11, word] = defined[word] & first_values[word] & desired_values[word]
    for group in range(_GROUP_COUNT):
        case_count = 0
        for word in range(len(defined)):
            case_count += popcount(masks[group, word])
            workspace.gdo_case_counts[group, word] = case_count


@inline
def _fill_contingency_table(workspace: Workspace, second_values: Longs, max_errors: float, counts: Floats2) -> bool:
    """Count the defined cases by the values of both signals and by the desired value.

    Args:
        second_values: The packed outputs of the second signal.
        max_errors: The count is abandoned once every function of the two signals has more errors than this.
        counts: Receives the result, indexed by [truth table row, desired value].

    Returns:
        False if the count was abandoned.
    """
    masks = workspace.gdo_case_masks
    totals = workspace.gdo_case_counts
    true00 = true01 = true10 = true11 = 0  # the cases of each group on which the second signal is true
    false00 = false01 = false10 = false11 = 0
    start = 0
    while start < len(second_values):
        stop = min(len(second_values), 2 * start + 2)  # blocks double in size, so that the bound is rarely computed
        for word in range(start, stop):
            true00 += popcount(second_values[word] & masks[_GROUP_00, word])
            true01 += popcount(second_values[word] & masks[_GROUP_01, word])
            true10 += popcount(second_values[word] & masks[_GROUP_10, word])
            true11 += popcount(second_values[word] & masks[_GROUP_11, word])
        false00 = totals[_GROUP_00, stop - 1] - true00
        false01 = totals[_GROUP_01, stop - 1] - true01
        false10 = totals[_GROUP_10, stop - 1] - true10
        false11 = totals[_GROUP_11, stop - 1] - true11
        min_errors = min(true00, true01) + min(true10, true11) + min(false00, false01) + min(false10, false11)
        if min_errors > max_errors:
            return False
        start = stop
    counts[0b00, 0], counts[0b00, 1] = false00, false01
    counts[0b01, 0], counts[0b01, 1] = false10, false11
    counts[0b10, 0], counts[0b10, 1] = true00, true01
    counts[0b11, 0], counts[0b11, 1] = true10, true11
    return True


@inline
def _count_function_errors(function: int, counts: Floats2) -> float:
    """Return the number of cases in the contingency table `counts` whose desired value differs from `function`."""
    error_count = 0.0
    for row in range(TABLE_ROW_COUNT):
        value = function >> row & 1
        error_count += counts[row, 1 - value]
    return error_count


@kernel
def find_best_pair(
    workspace: Workspace, table: GateSynthesisTable, desired: Floats2, signals: Signals, first: int, best: PairCandidate
) -> PairCandidate:
    """Return the best function of `first` and any of `signals`, or `best` if none improves on it.

    Candidates are compared by their error count against `desired`, and then by their cost.
    """
    _partition_cases(workspace, desired, first)
    counts = np.empty((TABLE_ROW_COUNT, 2))
    costs = signals.costs
    for signal in signals.nodes:
        second: Any = np.int64(signal)  # the field's type
        second_values = view_as_int64(get_outputs(workspace.store, second))
        if not _fill_contingency_table(workspace, second_values, best.error_count, counts):
            continue
        tie_breaker = uniform(workspace.random)
        for function in range(FUNCTION_COUNT):
            error_count = _count_function_errors(function, counts)
            first_cost = costs[first] * (function != SECOND_ARGUMENT)
            second_cost = costs[second] * (function != FIRST_ARGUMENT)
            cost = table.gate_counts[function] + first_cost + second_cost + tie_breaker
            is_better = error_count < best.error_count or (error_count == best.error_count and cost < best.cost)
            if is_better and cost < math.inf:
                best = PairCandidate(error_count, cost, function, first, second)
    return best
