"""Sampling of random programs, each decomposed into a part and a context (thesis §7.6).

The part is the leftmost child of the program's root, and the context is the rest of the program.
"""

import math

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.engine.garbage_collection import compact_store
from semdeap.engine.node_store import get_outputs
from semdeap.engine.prefix import MAX_PREFIX_LENGTH, insert_prefix
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Array, Floats, Floats2, Ints, Longs, allocate_ints
from semdeap.jit.intrinsics import float_to_bits, view_as_int64, wrapping_add
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.hashing import mix_hash
from semdeap.operators.initialization import InitializationConfig, generate_ramped_half_and_half
from semdeap.semantic_vector import MAX_CASE_ERROR, TOLERANCE, Domain, compute_manhattan_distance, copy_row

_TREE_CONFIG = InitializationConfig(min_depth=2, max_depth=15)
_DRAWS_PER_KERNEL_CALL = 2000  # Python handles Ctrl-C only between kernel calls
_ROUNDED_BITS = 10  # low mantissa bits that are rounded off before hashing, to ignore floating-point error
_ROUNDING_OFFSET = 1 << (_ROUNDED_BITS - 1)
_NO_HASH = 0  # marks an empty hash table slot, and a semantics that is excluded; every real hash is odd

# Sampling stops after this many duplicates per requested sample, since a problem may have few distinct semantics.
_MAX_REJECTIONS_PER_PART = 100
_MAX_REJECTIONS_PER_PROGRAM = 3


class ProgramSample(Struct):
    """Distinct random programs, each reduced to its error and the semantics of its part.

    Attributes:
        errors: The error of each program.
        part_indices: The index in `parts` of each program's part.
        parts: The distinct packed semantics of the parts, with shape (parts, row width).
        count: The number of programs sampled.
        part_count: The number of rows of `parts` in use.
        rejected_count: The number of programs rejected as duplicates.
        program_hashes: An open-addressing hash set of the programs' (semantics, part semantics) pairs.
        part_hashes: The keys of an open-addressing hash table of the parts' semantics.
        part_index_by_slot: The values of that table, which are indices in `parts`.
    """

    errors: Floats
    part_indices: Longs
    parts: Floats2
    count: int
    part_count: int
    rejected_count: int
    program_hashes: Longs
    part_hashes: Longs
    part_index_by_slot: Longs

    @classmethod
    def draw(cls, engine: Engine, count: int, by_part: bool) -> ProgramSample:
        """Sample up to `count` distinct programs (thesis Algorithm 7.2). All programs in `engine` are freed.

        If `by_part`, programs are distinct only if their parts are, as in the loop of Algorithm 7.1.
        """
        slot_count = 1 << (2 * count).bit_length()  # a power of two, for a load factor below 0.5
        sample = cls(
            errors=np.empty(count),
            part_indices=np.empty(count, np.int64),
            parts=np.empty((count, engine.domain.row_width)),
            program_hashes=np.zeros(slot_count, np.int64),
            part_hashes=np.zeros(slot_count, np.int64),
            part_index_by_slot=np.zeros(slot_count, np.int64),
        )
        engine.clear_programs()
        engine.reserve_nodes(MAX_PREFIX_LENGTH // 2)
        max_rejections = count * (_MAX_REJECTIONS_PER_PART if by_part else _MAX_REJECTIONS_PER_PROGRAM)
        while sample.count < count and sample.rejected_count < max_rejections:
            engine.call_kernel(_extend_sample, engine.workspace, sample, by_part, max_rejections, allocate_ints(0))
        sample.errors = sample.errors[: sample.count]
        sample.part_indices = sample.part_indices[: sample.count]
        sample.parts = sample.parts[: sample.part_count]
        return sample


@inline
def symmetrize_distance(domain: Domain, distance: float) -> float:
    """Return `distance`, or for Boolean semantics the distance to the negation if smaller (thesis Equation 7.6.1)."""
    return min(distance, domain.cases - distance) if domain.is_boolean else distance


@kernel
def _hash_semantics(domain: Domain, row: Floats) -> int:
    """Return an odd hash of the packed `row`, or `_NO_HASH` unless its L1 norm is below `MAX_CASE_ERROR`.

    Real outputs are rounded first, and cases of weight 0 are ignored.
    """
    hash_value = 0
    if domain.is_boolean:
        for index in range(domain.row_width):
            hash_value = mix_hash(wrapping_add(hash_value, view_as_int64(row)[index]) ^ 1)
        return hash_value | 1
    norm = 0.0
    for case in domain.included_cases:
        magnitude = abs(row[case])
        norm += magnitude
        word = 0 if magnitude < TOLERANCE else (float_to_bits(row[case]) + _ROUNDING_OFFSET) >> _ROUNDED_BITS
        hash_value = mix_hash(wrapping_add(hash_value, word) ^ 1)
    if math.isnan(norm) or norm >= MAX_CASE_ERROR:
        return _NO_HASH
    return hash_value | 1


@inline
def _find_slot(table: Longs, hash_value: int) -> int:
    """Return the slot of `hash_value` in `table`, or the empty slot where it belongs, by linear probing."""
    mask = len(table) - 1
    slot = (hash_value >> 1) & mask  # the lowest bit is always set
    while table[slot] != _NO_HASH and table[slot] != hash_value:
        slot = (slot + 1) & mask
    return slot


@kernel
def _extend_sample(
    workspace: Workspace, sample: ProgramSample, by_part: bool, max_rejections: int, no_roots: Ints
) -> None:
    """Generate up to `_DRAWS_PER_KERNEL_CALL` random programs, and add the distinct ones to `sample`.

    It returns early when `sample` is full or has rejected `max_rejections` duplicates. `by_part` is as in
    `ProgramSample.draw`. `no_roots` is an empty array, so that garbage collection frees every program.
    """
    store = workspace.store
    domain = store.domain
    for _ in range(_DRAWS_PER_KERNEL_CALL):
        compact_store(store, no_roots)
        generate_ramped_half_and_half(workspace, _TREE_CONFIG)
        if sample.count == len(sample.errors) or sample.rejected_count == max_rejections:
            return
        if workspace.prefix.length == 1:  # a leaf has no part
            continue
        root = insert_prefix(store, workspace.prefix, False)
        part = store.children[root, 0]
        part_hash = _hash_semantics(domain, get_outputs(store, part))
        root_hash = 1 if by_part else _hash_semantics(domain, get_outputs(store, root))
        if part_hash == _NO_HASH or root_hash == _NO_HASH:
            continue

        program_hash = mix_hash(wrapping_add(mix_hash(root_hash), part_hash)) | 1
        program_slot = _find_slot(sample.program_hashes, program_hash)
        if sample.program_hashes[program_slot] != _NO_HASH:
            sample.rejected_count += 1
            continue
        sample.program_hashes[program_slot] = program_hash

        part_slot = _find_slot(sample.part_hashes, part_hash)
        if sample.part_hashes[part_slot] == _NO_HASH:
            sample.part_hashes[part_slot] = part_hash
            sample.part_index_by_slot[part_slot] = sample.part_count
            copy_row(get_outputs(store, part), sample.parts[sample.part_count])
            sample.part_count += 1

        distance = compute_manhattan_distance(domain, get_outputs(store, root), workspace.objective.targets[0])
        sample.errors[sample.count] = symmetrize_distance(domain, distance)
        sample.part_indices[sample.count] = sample.part_index_by_slot[part_slot]
        sample.count += 1


@kernel
def _hash_random_programs(workspace: Workspace, hashes: Longs, no_roots: Ints) -> None:
    """Fill `hashes` with the semantic hashes of new random programs. `no_roots` is an empty array."""
    store = workspace.store
    for index in range(len(hashes)):
        compact_store(store, no_roots)
        generate_ramped_half_and_half(workspace, _TREE_CONFIG)
        root = insert_prefix(store, workspace.prefix, False)
        hashes[index] = _hash_semantics(store.domain, get_outputs(store, root))


def count_semantics_frequencies(engine: Engine, count: int) -> Array:
    """Return the frequency of each semantics among `count` random programs, descending (thesis Figure 5.2.1)."""
    hashes = np.empty(count, np.int64)
    for start in range(0, count, _DRAWS_PER_KERNEL_CALL):
        batch = hashes[start : start + _DRAWS_PER_KERNEL_CALL]
        engine.call_kernel(_hash_random_programs, engine.workspace, batch, allocate_ints(0))
    _, frequencies = np.unique(hashes[hashes != _NO_HASH], return_counts=True)
    return np.sort(frequencies)[::-1]
