"""The representation of desired semantics, and distances from it (thesis §6.1).

A desired semantics is an array of shape (row count, row width).

- In the real domain, each row holds one acceptable value for each case. The thesis uses one row, the review several.
  The first row marks a case as `INSIGNIFICANT` (every value is a solution) or `INCONSISTENT` (none is).
- In the Boolean domain, the rows are bit vectors: the values, and the masks of the defined and inconsistent cases.
"""

import math

from semdeap.jit.arrays import Floats, Floats2
from semdeap.jit.intrinsics import popcount, view_as_int64
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.primitives.call_frame import INCONSISTENT, INSIGNIFICANT
from semdeap.semantic_vector import FLOAT64_EPSILON, MAX_CASE_ERROR, TOLERANCE, Domain, compute_case_error, copy_row

VALUE_ROW = 0
DEFINED_ROW = 1  # Boolean only
INCONSISTENT_ROW = 2  # Boolean only
BOOLEAN_ROW_COUNT = 3
MAX_DESIRED_VALUES = 8  # rows of a real desired semantics
_EARLY_EXIT_MASK = 31  # a partial distance is compared with the limit once in 32 cases


@inline
def is_defined(value: float) -> bool:
    """Return whether the desired `value` is neither insignificant nor inconsistent."""
    return abs(value) < INSIGNIFICANT


@inline
def is_in_range(value: float) -> bool:
    """Return whether the desired `value` is defined, and near enough for an ordinary output to approach it.

    Out of range, every output below `MAX_CASE_ERROR` in magnitude has the maximal error.
    """
    return abs(value) < 2 * MAX_CASE_ERROR


@inline
def mask_zero_weight_cases(domain: Domain, values: Floats) -> None:
    """Set the real desired `values` to `INSIGNIFICANT` on the cases of weight 0."""
    for case in range(len(domain.case_weights)):
        if domain.case_weights[case] == 0:
            values[case] = INSIGNIFICANT


@kernel
def init_desired_semantics(domain: Domain, target: Floats, out: Floats2) -> Floats2:
    """Return the desired semantics of a root that must equal `target`, as a view of `out`.

    A case of weight 0 is insignificant, and a non-finite target value is inconsistent.
    """
    copy_row(target, out[VALUE_ROW])
    if not domain.is_boolean:
        for case in range(domain.row_width):
            out[VALUE_ROW, case] = target[case] if abs(target[case]) <= INSIGNIFICANT else INCONSISTENT
        mask_zero_weight_cases(domain, out[VALUE_ROW])
        return out[:1]
    out_words = view_as_int64(out)
    for word in range(domain.row_width):
        out_words[DEFINED_ROW, word] = domain.case_mask[word]
        out_words[INCONSISTENT_ROW, word] = 0
    return out[:BOOLEAN_ROW_COUNT]


@inline
def compute_distance(domain: Domain, desired: Floats2, outputs: Floats, limit: float) -> float:
    """Return the Manhattan distance from `outputs` to the nearest `desired` value of each defined case.

    The result omits `compute_unreachable_penalty`, which would round away the differences between subtrees. A sum that
    exceeds `limit` may be returned incomplete.
    """
    if domain.is_boolean:
        desired_words = view_as_int64(desired)
        output_words = view_as_int64(outputs)
        error_count = 0
        for word in range(domain.row_width):
            wrong_bits = desired_words[VALUE_ROW, word] ^ output_words[word]
            error_count += popcount(wrong_bits & desired_words[DEFINED_ROW, word])
        return float(error_count)

    distance = 0.0
    for case in range(domain.cases):
        value = desired[VALUE_ROW, case]
        error = compute_case_error(value, outputs[case])
        for row in range(1, len(desired)):
            error = min(error, compute_case_error(desired[row, case], outputs[case]))
        out_of_range_error = error - MAX_CASE_ERROR if is_defined(value) else 0.0
        distance += error if is_in_range(value) else out_of_range_error
        if case & _EARLY_EXIT_MASK == _EARLY_EXIT_MASK and distance > limit:
            break
    return distance


@inline_fastmath
def compute_distance_bound(values: Floats, outputs: Floats) -> float:
    """Return a tight lower bound on `compute_distance` for one row of real desired `values`.

    The sums are vectorized, so the bound subtracts the rounding error of any order of summation.
    """
    error_sum = 0.0
    penalty_reduction = 0.0  # from huge outputs that approach out-of-range values
    for case in range(len(outputs)):
        error = abs(values[case] - outputs[case])
        error = error if error < MAX_CASE_ERROR else MAX_CASE_ERROR  # unlike `min`, this also replaces NaN
        error_sum += error if is_in_range(values[case]) else 0.0
        has_no_penalty = is_in_range(values[case]) | (not is_defined(values[case]))
        penalty_reduction += 0.0 if has_no_penalty else max(MAX_CASE_ERROR - error, 0.0)
    rounding_error = len(outputs) * (FLOAT64_EPSILON * (error_sum + penalty_reduction) + TOLERANCE)
    return error_sum - penalty_reduction - rounding_error


@inline
def count_inconsistent_cases(domain: Domain, desired: Floats2) -> int:
    """Return the number of cases on which `desired` has no solution."""
    count = 0
    if domain.is_boolean:
        for word in range(domain.row_width):
            count += popcount(view_as_int64(desired)[INCONSISTENT_ROW, word])
    else:
        for case in range(domain.cases):
            count += math.isnan(desired[VALUE_ROW, case])
    return count


@inline
def compute_unreachable_penalty(domain: Domain, desired: Floats2) -> float:
    """Return the term that `compute_distance` omits: `MAX_CASE_ERROR` for each out-of-range case of `desired`."""
    if domain.is_boolean:
        return 0.0
    count = 0
    for case in range(domain.cases):
        value = desired[VALUE_ROW, case]
        count += is_defined(value) & (not is_in_range(value))
    return count * MAX_CASE_ERROR
