"""A compact copy of the library's outputs, from which lower bounds on distances are computed a block at a time.

A block is `LANE_COUNT` consecutive entries, stored transposed and in single precision. Huge values would dominate a
single-precision sum, so outputs are clipped, and the clipped amount (the *excess*) is summed separately. With many
cases, a sketch stores sums over groups of nearby cases. With few, each block also has a bounding box, and `LANE_COUNT`
consecutive blocks form a *superblock*.
"""

import numpy as np

from semdeap.engine.node_store import PREFETCH_DISTANCE, NodeStore, get_outputs, prefetch_outputs
from semdeap.jit.arrays import Array, Floats, Ints, Longs2, Singles, Singles3, allocate_aligned
from semdeap.jit.intrinsics import (
    LANE_COUNT,
    broadcast_lanes,
    load_lanes,
    reduce_min_lanes,
    subtract_lanes,
    view_as_int64,
)
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.jit.struct import Struct
from semdeap.semantic_vector import MAX_CASE_ERROR, Domain, clamp_magnitude

MAX_GROUP_COUNT = 128  # with more cases, they are grouped; a power of two
MIN_FINGERPRINT_ORDER_CASES = 32  # from this many cases, fingerprints prune faster than bounding boxes
MAX_SKETCH_WORDS = 64  # leading words of a Boolean semantics that are sketched
ROUNDING_MARGIN = 1.001  # factor that covers the rounding error of an excess

_MAX_FLOAT = float(np.finfo(float).max)
_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2
_CLIP_FACTOR = 1e3  # clip limit relative to the data's magnitude; with many cases, queries often have a huge value
_FEW_CASES_CLIP_FACTOR = 1e5  # higher, because clipping hides the distances between large outputs
_MAX_CLIP_LIMIT = MAX_CASE_ERROR / 4  # differences of clipped values must stay below the cap on a case's error
_SPLIT_SAMPLE_SIZE = 256  # cases sampled to choose the axis on which a group is split
_MIN_INPUT_RANGE = 1e-300  # avoids dividing by the range of a constant input
_WORD_ROW_PADDING = 8  # words; keeps the rows of `boolean_words` from mapping to the same CPU cache sets


def _group_nearby_cases(inputs: Array) -> list[Array]:
    """Return the case indices of at most `MAX_GROUP_COUNT` groups, by the median splits of a k-d tree on `inputs`.

    The errors on nearby cases mostly have the same sign, so their sum loses little of the distance.
    """
    all_cases = np.arange(len(inputs))
    if len(inputs) <= MAX_GROUP_COUNT:
        return list(all_cases[:, np.newaxis])
    input_ranges = np.ptp(inputs, axis=0) + _MIN_INPUT_RANGE
    groups = [all_cases]
    while len(groups) < MAX_GROUP_COUNT:
        halves = []
        for group in groups:
            sample = group[:: 1 + len(group) // _SPLIT_SAMPLE_SIZE]
            widest_axis = (np.ptp(inputs[sample], axis=0) / input_ranges).argmax()
            sorted_cases = group[inputs[group, widest_axis].argsort()]
            halves += [np.sort(half) for half in np.array_split(sorted_cases, 2)]
        groups = halves
    return groups


class LibrarySketch(Struct):
    """The sketch of all entries of a library.

    Attributes:
        blocks: Real domain, of shape (block count, group count + 1, `LANE_COUNT`). Each entry's sum of clipped outputs
            on each group. The last row of a block holds the excesses.
        box_minima: The minimum over each block's entries, of shape (superblock count, group count + 1, `LANE_COUNT`).
        box_maxima: The corresponding maximum.
        boolean_words: Boolean domain: the entries' leading words, of shape (word count, entry capacity).
        grouped_cases: The case indices, ordered by group.
        group_starts: The offset of each group in `grouped_cases`, followed by the case count.
        clip_limit: The magnitude at which outputs are clipped.
        data_magnitude: The greatest median magnitude of any input or target column.
    """

    blocks: Singles3
    box_minima: Singles3
    box_maxima: Singles3
    boolean_words: Longs2
    grouped_cases: Ints
    group_starts: Ints
    clip_limit: float
    data_magnitude: float

    @property
    def is_fitted(self) -> bool:
        """Whether `fit_to_data` has been called."""
        return len(self.group_starts) > 0

    def fit_to_data(self, inputs: Array, target: Array) -> None:
        """Group the cases by their `inputs`, and set the clip limit well above the magnitude of the data."""
        groups = _group_nearby_cases(inputs)
        # In golden-ratio order, the first groups span the whole input range, so that partial sums prune early.
        order = np.argsort(np.arange(len(groups)) * _INVERSE_GOLDEN_RATIO % 1)
        groups = [groups[index] for index in order]
        self.grouped_cases = np.concatenate(groups, dtype=np.int32)
        self.group_starts = np.cumsum([0, *map(len, groups)], dtype=np.int32)

        magnitude = np.median(np.abs(np.column_stack([inputs, target])), axis=0).max()
        clip_factor = _CLIP_FACTOR if len(inputs) >= MIN_FINGERPRINT_ORDER_CASES else _FEW_CASES_CLIP_FACTOR
        self.data_magnitude = magnitude or 1.0
        self.clip_limit = min(clip_factor * max(magnitude, 1.0), _MAX_CLIP_LIMIT)

    def allocate_blocks(self, domain: Domain, block_count: int) -> None:
        """Replace the arrays with uninitialized ones for `block_count` blocks of entries."""
        real_block_count = 0 if domain.is_boolean else block_count
        block_shape = (len(self.group_starts), LANE_COUNT)
        self.blocks = allocate_aligned((real_block_count, *block_shape), np.float32)
        superblock_count = real_block_count // LANE_COUNT + 1
        self.box_minima, self.box_maxima = allocate_aligned((2, superblock_count, *block_shape), np.float32)
        word_count = min(domain.row_width, MAX_SKETCH_WORDS) if domain.is_boolean else 0
        self.boolean_words = allocate_aligned((word_count, block_count * LANE_COUNT + _WORD_ROW_PADDING), np.int64)


@inline
def count_groups(sketch: LibrarySketch) -> int:
    """Return the number of groups of cases in `sketch`."""
    return len(sketch.group_starts) - 1


@inline_fastmath
def clip_outputs(outputs: Floats, clip_limit: float, clipped: Singles) -> float:
    """Write `outputs`, clipped to ±`clip_limit`, into `clipped`, and return an upper bound on the excess.

    A non-finite output is far from every value, so it has no excess.
    """
    excess = 0.0
    for case in range(len(outputs)):
        magnitude = abs(outputs[case])
        clipped[case] = clamp_magnitude(outputs[case], clip_limit)
        excess += magnitude - clip_limit if (magnitude > clip_limit) & (magnitude <= _MAX_FLOAT) else 0.0
    return excess * ROUNDING_MARGIN


@inline
def sum_group(sketch: LibrarySketch, clipped: Singles, group: int) -> float:
    """Return the sum of `clipped` over the cases of `group`."""
    total = 0.0
    for case in sketch.grouped_cases[sketch.group_starts[group] : sketch.group_starts[group + 1]]:
        total += clipped[case]
    return total


@kernel
def _update_bounding_box(sketch: LibrarySketch, block: int) -> None:
    """Store the minimum and the maximum of each row of `block` in its lane of the superblock's boxes."""
    superblock = block // LANE_COUNT
    lane = block % LANE_COUNT
    for row in range(len(sketch.group_starts)):
        sums = load_lanes(sketch.blocks[block, row])
        sketch.box_minima[superblock, row, lane] = reduce_min_lanes(sums)
        sketch.box_maxima[superblock, row, lane] = -reduce_min_lanes(subtract_lanes(broadcast_lanes(0.0), sums))


@kernel
def sketch_entries(sketch: LibrarySketch, store: NodeStore, nodes: Ints, thread_count: int, thread_index: int) -> None:
    """Sketch the outputs of the library's `nodes`, for the range of blocks that belongs to `thread_index`."""
    grouped_cases = sketch.grouped_cases
    group_count = count_groups(sketch)
    clipped = np.empty(store.domain.row_width, np.float32)
    last_entry = len(nodes) - 1
    block_count = (len(nodes) + LANE_COUNT - 1) // LANE_COUNT
    start_block = block_count * thread_index // thread_count
    stop_block = block_count * (thread_index + 1) // thread_count
    for entry in range(start_block * LANE_COUNT, stop_block * LANE_COUNT):
        prefetch_outputs(store, nodes[min(entry + PREFETCH_DISTANCE, last_entry)])
        outputs = get_outputs(store, nodes[min(entry, last_entry)])  # the last entry pads the last block
        if store.domain.is_boolean:
            for word in range(len(sketch.boolean_words)):
                sketch.boolean_words[word, entry] = view_as_int64(outputs)[word]
            continue

        block = sketch.blocks[entry // LANE_COUNT]
        lane = entry % LANE_COUNT
        block[group_count, lane] = clip_outputs(outputs, sketch.clip_limit, clipped)
        if group_count == len(grouped_cases):
            for group in range(group_count):
                block[group, lane] = clipped[grouped_cases[group]]
        else:
            for group in range(group_count):
                block[group, lane] = sum_group(sketch, clipped, group)
        if lane == LANE_COUNT - 1 and store.domain.cases < MIN_FINGERPRINT_ORDER_CASES:
            _update_bounding_box(sketch, entry // LANE_COUNT)
