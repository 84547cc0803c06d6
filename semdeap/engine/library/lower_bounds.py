"""Lower bounds on the distances from a query, a real desired semantics, to a block of library entries.

    distance >= (distance between the clipped values) + (query's excess) - min(entry's excess, query's maximum credit)

The last term, the *credit*, allows for a huge output that cancels a huge desired value. Each comparison has a margin
for rounding, so that pruning never discards the nearest entry.
"""

import math
from typing import Annotated

import numba
import numpy as np

from semdeap.engine.inversion.desired_semantics import is_defined, is_in_range
from semdeap.engine.library.sketch import MAX_GROUP_COUNT, ROUNDING_MARGIN, LibrarySketch, count_groups, sum_group
from semdeap.jit.arrays import Array, Floats, Floats2, Ints, Ints2, Singles, Singles2, allocate_aligned
from semdeap.jit.intrinsics import (
    LANE_COUNT,
    Lanes,
    abs_diff_lanes,
    add_lanes,
    broadcast_lanes,
    load_lanes,
    mask_lanes_at_most,
    min_lanes,
    subtract_lanes,
)
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.jit.struct import Struct
from semdeap.semantic_vector import FLOAT64_EPSILON, MAX_CASE_ERROR, TOLERANCE, clamp_magnitude

_FLOAT32_EPSILON = 2.0**-23
_VALUE_ROUNDING_COUNT = 3  # float32 roundings allowed for each of a query's values
_EXTRA_SUM_ROUNDING_COUNT = 8  # float32 roundings allowed for a sum, beyond one for each term
_GROUPS_PER_EXIT_TEST = 4  # groups summed between tests for an early exit

_QUERY_DTYPE = np.dtype(
    [
        ("in_range_count", np.int64),  # cases that count towards the distance
        ("out_of_range_count", np.int64),  # defined cases that only a huge output approaches
        ("group_count", np.int64),  # groups that contribute to the bound
        ("excess", np.float64),  # the total amount clipped from the in-range values
        ("max_credit", np.float64),  # the most by which an entry's excess can reduce the distance
        ("margin", np.float64),  # the rounding error of the clipped values
    ]
)


def pad_to_lanes(length: int) -> int:
    """Return `length` rounded up to a multiple of `LANE_COUNT`."""
    return math.ceil(length / LANE_COUNT) * LANE_COUNT


class QuerySketches(Struct):
    """Queries in the representation of a `LibrarySketch`. Each array is indexed by query first.

    Attributes:
        records: The scalar fields of each query.
        groups: The groups that contribute to its bound.
        group_sums: The sums of its clipped values on those groups, at `index * row_count + row` for each of its rows.
        clipped_values: Its first row of values, clipped. Undefined cases and padding are NaN.
    """

    records: Annotated[Array, numba.from_dtype(_QUERY_DTYPE)[::1]]
    groups: Ints2
    group_sums: Singles2
    clipped_values: Singles2

    @classmethod
    def create(cls, case_count: int, query_count: int, max_row_count: int) -> QuerySketches:
        """Allocate sketches for `query_count` queries, each with up to `max_row_count` rows of values."""
        group_count = min(case_count, MAX_GROUP_COUNT)
        clipped_values = allocate_aligned((query_count, pad_to_lanes(case_count)), np.float32)
        clipped_values[:, case_count:] = math.nan
        return cls(
            records=np.empty(query_count, _QUERY_DTYPE),
            groups=np.empty((query_count, group_count), np.int32),
            group_sums=np.empty((query_count, max_row_count * group_count), np.float32),
            clipped_values=clipped_values,
        )


@inline_fastmath
def _clip_desired_values(values: Floats, clip_limit: float, clipped: Singles) -> float:
    """Write the clipped `values` into `clipped`, and return the sum of their unclipped magnitudes, which may be NaN.

    A value near `MAX_CASE_ERROR` has the maximal error against most outputs, so it becomes NaN and counts as excess.
    """
    magnitude_sum = 0.0
    for case in range(len(values)):
        magnitude = abs(values[case])
        clipped[case] = (
            clamp_magnitude(values[case], clip_limit) if magnitude < MAX_CASE_ERROR - clip_limit else math.nan
        )
        magnitude_sum += magnitude
    return magnitude_sum


@inline_fastmath
def _measure_excess(sketches: QuerySketches, query_index: int, values: Floats, clip_limit: float) -> float:
    """Set the case counts and the excess of a query from `values`, and return the sum of the clipped magnitudes."""
    in_range_count = 0
    out_of_range_count = 0
    excess = 0.0
    magnitude_sum = 0.0
    for case in range(len(values)):
        magnitude = abs(values[case])
        in_range_count += is_in_range(magnitude)
        out_of_range_count += is_defined(magnitude) & (not is_in_range(magnitude))
        has_excess = (magnitude > clip_limit) & is_in_range(magnitude)
        excess += min(magnitude - clip_limit, MAX_CASE_ERROR) if has_excess else 0.0
        magnitude_sum += min(magnitude, clip_limit) if magnitude < MAX_CASE_ERROR else 0.0
    query = sketches.records[query_index]
    query.in_range_count = in_range_count
    query.out_of_range_count = out_of_range_count
    query.excess = excess
    return magnitude_sum


@kernel
def _compact_usable_groups(sketch: LibrarySketch, group_sums: Singles, row_count: int, groups: Ints) -> int:
    """List in `groups` those that bound the distance, move their `group_sums` to the front, and return their count.

    A group is unusable if it has an undefined case, or if it has several cases with several values each.
    """
    usable_count = 0
    for group in range(count_groups(sketch)):
        is_usable = row_count == 1 or sketch.group_starts[group + 1] - sketch.group_starts[group] == 1
        for row in range(row_count):
            group_sum = group_sums[group * row_count + row]
            group_sums[usable_count * row_count + row] = group_sum
            is_usable &= not math.isnan(group_sum)
        groups[usable_count] = group
        usable_count += is_usable
    return usable_count


@kernel
def sketch_query(sketch: LibrarySketch, desired: Floats2, sketches: QuerySketches, query_index: int) -> None:
    """Write the sketch of `desired` to `sketches` at `query_index`."""
    query = sketches.records[query_index]
    clipped = sketches.clipped_values[query_index]
    group_sums = sketches.group_sums[query_index]
    grouped_cases = sketch.grouped_cases
    case_count = len(grouped_cases)
    group_count = count_groups(sketch)
    row_count = len(desired)
    has_one_value_per_group = row_count == 1 and group_count == case_count

    magnitude_sum = 0.0
    for row in range(row_count - 1, -1, -1):  # the first row comes last, so that `query` and `clipped` describe it
        values = desired[row, :case_count]
        row_magnitude_sum = _clip_desired_values(values, sketch.clip_limit, clipped)
        if row_magnitude_sum < sketch.clip_limit:  # every case is defined, and none is clipped
            query.in_range_count = case_count
            query.out_of_range_count = 0
            query.excess = 0.0
            magnitude_sum += row_magnitude_sum
        else:
            magnitude_sum += _measure_excess(sketches, query_index, values, sketch.clip_limit)
        if not has_one_value_per_group:
            for group in range(group_count):
                group_sums[group * row_count + row] = sum_group(sketch, clipped, group)

    if has_one_value_per_group:  # the common case, without branches
        usable_count = 0
        for group in range(group_count):
            value = clipped[grouped_cases[group]]
            group_sums[usable_count] = value
            sketches.groups[query_index, usable_count] = group
            usable_count += not math.isnan(value)
        query.group_count = usable_count
    else:
        query.group_count = _compact_usable_groups(sketch, group_sums, row_count, sketches.groups[query_index])

    if row_count > 1:  # an entry may be near a value in another row, which has no excess
        query.excess = 0.0
    query.max_credit = (query.excess + query.out_of_range_count * MAX_CASE_ERROR) * ROUNDING_MARGIN
    query.margin = _VALUE_ROUNDING_COUNT * _FLOAT32_EPSILON * magnitude_sum + case_count * TOLERANCE


@inline
def compute_pruning_threshold(
    sketches: QuerySketches, query_index: int, best_distance: float, term_count: int
) -> float:
    """Return the largest sketch distance at which an unclipped entry can still match `best_distance`.

    The threshold includes the float32 rounding error of a sum of `term_count` absolute differences.
    """
    query = sketches.records[query_index]
    float64_error = sketches.clipped_values.shape[1] * FLOAT64_EPSILON * (abs(best_distance) + query.excess)
    clipped_distance = best_distance - query.excess + float64_error
    float32_error = abs(clipped_distance) * (term_count + _EXTRA_SUM_ROUNDING_COUNT) * _FLOAT32_EPSILON
    return clipped_distance + float32_error + query.margin


@inline
def _compute_group_distances(
    sketch: LibrarySketch, block: int, sketches: QuerySketches, query_index: int, row_count: int, index: int
) -> Lanes:
    """Return the distance of each entry of `block` from the nearest of the query's sums on its group number `index`."""
    entry_sums = sketch.blocks[block][sketches.groups[query_index, index]]
    query_sums = sketches.group_sums[query_index]
    distances = abs_diff_lanes(entry_sums, query_sums[index * row_count])
    for row in range(1, row_count):
        distances = min_lanes(distances, abs_diff_lanes(entry_sums, query_sums[index * row_count + row]))
    return distances


@inline
def compute_entry_bounds(
    sketch: LibrarySketch, block: int, sketches: QuerySketches, query_index: int, row_count: int, threshold: float
) -> Lanes:
    """Return the sketch distance of each entry of `block` from a query with `row_count` rows, less the entry's credit.

    The sums may be returned incomplete once all exceed `threshold`, a result of `compute_pruning_threshold`.
    """
    query = sketches.records[query_index]
    bounds = broadcast_lanes(0.0)
    if query.max_credit:
        excesses = abs_diff_lanes(sketch.blocks[block, -1], 0.0)
        bounds = subtract_lanes(bounds, min_lanes(excesses, broadcast_lanes(query.max_credit)))
    for chunk in range(query.group_count // _GROUPS_PER_EXIT_TEST):
        for offset in range(_GROUPS_PER_EXIT_TEST):  # of constant length, so that it is unrolled
            index = chunk * _GROUPS_PER_EXIT_TEST + offset
            bounds = add_lanes(bounds, _compute_group_distances(sketch, block, sketches, query_index, row_count, index))
        if not mask_lanes_at_most(bounds, threshold):
            return bounds
    for index in range(query.group_count - query.group_count % _GROUPS_PER_EXIT_TEST, query.group_count):
        bounds = add_lanes(bounds, _compute_group_distances(sketch, block, sketches, query_index, row_count, index))
    return bounds


@inline
def compute_box_bounds(sketch: LibrarySketch, superblock: int, sketches: QuerySketches, query_index: int) -> Lanes:
    """Return, for each block of `superblock`, a lower bound on its `compute_entry_bounds` for a query with one row."""
    query = sketches.records[query_index]
    zeros = broadcast_lanes(0.0)
    max_excesses = load_lanes(sketch.box_maxima[superblock, -1])
    bounds = subtract_lanes(zeros, min_lanes(max_excesses, broadcast_lanes(query.max_credit)))
    for index in range(query.group_count):
        group = sketches.groups[query_index, index]
        value = broadcast_lanes(sketches.group_sums[query_index, index])
        above_minimum = subtract_lanes(value, load_lanes(sketch.box_minima[superblock, group]))
        below_maximum = subtract_lanes(load_lanes(sketch.box_maxima[superblock, group]), value)
        negated_distances = min_lanes(min_lanes(above_minimum, below_maximum), zeros)  # 0 inside a box
        bounds = subtract_lanes(bounds, negated_distances)
    return bounds
