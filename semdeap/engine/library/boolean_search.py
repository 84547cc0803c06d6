"""Exact nearest-neighbour search of a Boolean library, by vectorized population counts on the sketch."""

from semdeap.engine.inversion.desired_semantics import DEFINED_ROW, VALUE_ROW
from semdeap.engine.library.matching import Match, SubtreeConstraints, create_match, update_best_match
from semdeap.engine.library.subtree_library import BOOLEAN_BLOCK_SIZE, SubtreeLibrary
from semdeap.engine.node_store import NOTHING, NodeStore
from semdeap.jit.arrays import Floats2, Longs
from semdeap.jit.intrinsics import popcount, view_as_int64
from semdeap.jit.kernel import inline, kernel

_INFINITE_DISTANCE = 2**62


@inline
def _compute_block_distances(
    library: SubtreeLibrary, desired: Floats2, start: int, distances: Longs, limit: float
) -> int:
    """Fill `distances` for the entries from `start` on, over the sketched words, and return the minimum.

    The counts are left incomplete once all exceed `limit`.
    """
    desired_words = view_as_int64(desired)
    sketch_words = library.sketch.boolean_words

    value_bits = desired_words[VALUE_ROW, 0]
    defined_bits = desired_words[DEFINED_ROW, 0]
    entry_words = sketch_words[0, start:]
    min_distance = _INFINITE_DISTANCE
    for offset in range(len(distances)):
        distances[offset] = popcount((entry_words[offset] ^ value_bits) & defined_bits)
        min_distance = min(min_distance, distances[offset])

    for word in range(1, len(sketch_words)):
        value_bits = desired_words[VALUE_ROW, word]
        defined_bits = desired_words[DEFINED_ROW, word]
        entry_words = sketch_words[word, start:]
        if defined_bits and min_distance <= limit:
            min_distance = _INFINITE_DISTANCE
            for offset in range(len(distances)):
                distances[offset] += popcount((entry_words[offset] ^ value_bits) & defined_bits)
                min_distance = min(min_distance, distances[offset])
    return min_distance


@kernel
def search_boolean(
    library: SubtreeLibrary, store: NodeStore, desired: Floats2, constraints: SubtreeConstraints, best: Match
) -> Match:
    """Return the eligible entry nearest to `desired`, or the empty match `best` if none is within its distance."""
    is_sketch_complete = len(library.sketch.boolean_words) == store.domain.row_width
    for start in range(0, library.entry_count, BOOLEAN_BLOCK_SIZE):
        # Entries are sorted by rank, so a later one must be strictly nearer.
        limit = best.distance if best.node == NOTHING else best.distance - 1
        if limit < 0:
            break
        keys = library.block_distances[: min(BOOLEAN_BLOCK_SIZE, library.entry_count - start)]
        if _compute_block_distances(library, desired, start, keys, limit) > limit:
            continue

        # Packing the offset below the distance turns the argmin into a minimum, which is vectorized.
        depths = library.depths[start:]
        min_key = _INFINITE_DISTANCE
        for offset in range(len(keys)):
            is_too_deep = depths[offset] > constraints.max_depth
            keys[offset] = _INFINITE_DISTANCE if is_too_deep else keys[offset] * BOOLEAN_BLOCK_SIZE + offset
            min_key = min(min_key, keys[offset])
        entry = start + min_key % BOOLEAN_BLOCK_SIZE
        distance = float(min_key // BOOLEAN_BLOCK_SIZE)
        if min_key == _INFINITE_DISTANCE or distance > limit:
            continue
        if is_sketch_complete:
            best = create_match(library, entry, distance)
            continue

        best = update_best_match(library, store, desired, entry, best, True)
        for offset in range(len(keys)):
            if keys[offset] < _INFINITE_DISTANCE and keys[offset] // BOOLEAN_BLOCK_SIZE <= best.distance:
                best = update_best_match(library, store, desired, start + offset, best, True)
    return best
