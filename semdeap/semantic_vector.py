"""The representation of real and Boolean semantics, and distances between them (thesis §3.4).

A semantics is stored as a *row*, a float64 array. In the real domain a row holds one output per fitness case. In the
Boolean domain the same memory holds one bit per case, 64 to a word. Rows are padded by repeating cases.
"""

import math

import numpy as np

from semdeap.jit.arrays import Array, Floats, Ints, Longs
from semdeap.jit.intrinsics import popcount, shift_right_logical, view_as_int64
from semdeap.jit.kernel import inline, inline_fastmath, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.hashing import mix_hash

TOLERANCE = 1.11e-15  # outputs that differ by less are equal (thesis Definition 3)
MAX_CASE_ERROR = 1e15  # the error of a case whose output is NaN or differs by more
FLOAT64_EPSILON = 2.0**-52

WORD_BITS = 64  # Boolean cases in one word of a row
_WORD_INDEX_SHIFT = 6  # log2 of `WORD_BITS`
_ROW_ALIGNMENT = 8  # float64 values in a cache line
_MAX_FINGERPRINT_TERM = 1e3  # outputs are clamped to this magnitude, so that a huge one does not absorb the others
_BOOLEAN_FINGERPRINT_BITS = 51  # few enough for a float64 to represent exactly
_GRID_CELL_TOLERANCES = 64  # the width of a grid cell, in fingerprint tolerances: equal semantics rarely straddle two


def _draw_fingerprint_weights(case_count: int) -> Array:
    """Return `case_count` reproducible random weights in (0.75, 1]."""
    return 1 - 0.25 * np.random.default_rng(0).random(case_count)


class Domain(Struct):
    """The layout of one problem's semantics.

    Attributes:
        is_boolean: Whether outputs are bits rather than real numbers.
        cases: The number of fitness cases.
        row_width: The number of float64 elements in a row, including padding.
        case_mask: For Boolean rows, the bits of each word that are not padding.
        fingerprint_weights: For real rows, the weight of each case in a fingerprint.
        fingerprint_tolerance: The maximum difference between the fingerprints of equal semantics.
        max_fingerprint: An upper bound on the magnitude of a fingerprint.
        fingerprint_grid_scale: The number of grid cells per unit of fingerprint, for hashing fingerprints.
        case_weights: The objective's case weights, used in library searches. Empty if they are all equal.
        included_cases: For real rows, the indices of the cases on which semantics are compared.
    """

    is_boolean: bool
    cases: int
    row_width: int
    case_mask: Longs
    fingerprint_weights: Floats
    fingerprint_tolerance: float
    max_fingerprint: float
    fingerprint_grid_scale: float
    case_weights: Floats
    included_cases: Ints

    @classmethod
    def create(cls, case_count: int, is_boolean: bool, min_padding: int = 0, slice_count: int = 1) -> Domain:
        """Return the domain of a problem with `case_count` fitness cases.

        Args:
            case_count: The number of fitness cases.
            is_boolean: Whether outputs are bits.
            min_padding: The minimum number of elements after the cases in a real row.
            slice_count: The number of equal, aligned slices into which a real row must be divisible.
        """
        word_count = math.ceil(case_count / WORD_BITS)
        case_mask = np.packbits(np.arange(word_count * WORD_BITS) < case_count, bitorder="little").view(np.int64)
        if is_boolean:
            real_case_count = 0
            row_width = word_count
            tolerance = 0.0
            max_fingerprint = 2.0**_BOOLEAN_FINGERPRINT_BITS
        else:
            real_case_count = case_count
            alignment = _ROW_ALIGNMENT * slice_count
            row_width = math.ceil((case_count + min_padding) / alignment) * alignment
            max_fingerprint = case_count * _MAX_FINGERPRINT_TERM
            # Each case may differ by the tolerance, and each addition rounds.
            tolerance = case_count * (TOLERANCE + max_fingerprint * FLOAT64_EPSILON)
        return cls(
            is_boolean=is_boolean,
            cases=case_count,
            row_width=row_width,
            case_mask=case_mask,
            fingerprint_weights=_draw_fingerprint_weights(real_case_count),
            fingerprint_tolerance=tolerance,
            max_fingerprint=max_fingerprint,
            fingerprint_grid_scale=1 / (_GRID_CELL_TOLERANCES * tolerance) if tolerance else 1.0,
            case_weights=np.empty(0),
            included_cases=np.arange(real_case_count, dtype=np.int32),
        )

    def include_cases(self, is_included: Array) -> None:
        """Restrict distances, equality, NaN checks and fingerprints to the real cases where `is_included` is true."""
        self.included_cases = np.flatnonzero(is_included).astype(np.int32)
        self.fingerprint_weights = _draw_fingerprint_weights(self.cases) * is_included

    def list_included_cases(self) -> Array:
        """Return the indices of the cases on which semantics are compared, in either domain."""
        return np.arange(self.cases) if self.is_boolean else self.included_cases

    def pack_outputs(self, outputs: Array) -> Array:
        """Convert `outputs`, of shape (cases,), to a row of shape (row_width,)."""
        if self.is_boolean:
            bits = np.resize(outputs != 0, self.row_width * WORD_BITS)
            return np.packbits(bits, bitorder="little").view(np.float64)
        return np.resize(np.asarray(outputs, np.float64), self.row_width)

    def unpack_row(self, row: Array) -> Array:
        """Return the outputs in `row` as a new float64 or bool array of shape (cases,)."""
        if self.is_boolean:
            return np.unpackbits(row.view(np.uint8), count=self.cases, bitorder="little").view(np.bool_)
        return row[: self.cases].copy()


@inline
def compute_case_error(a: float, b: float) -> float:
    """Return `abs(a - b)`, or 0 if that is below `TOLERANCE`, or `MAX_CASE_ERROR` if it is larger or NaN."""
    error = abs(a - b)
    error = error if error < MAX_CASE_ERROR else MAX_CASE_ERROR
    return error if error >= TOLERANCE else 0.0


@inline
def get_case_bit(words: Longs, case: int) -> int:
    """Return the output on `case`, 0 or 1, of the Boolean row `words`."""
    return words[case >> _WORD_INDEX_SHIFT] >> (case & (WORD_BITS - 1)) & 1


@inline
def has_excluded_cases(domain: Domain) -> bool:
    """Return whether some real cases are excluded from comparisons between semantics."""
    return not domain.is_boolean and len(domain.included_cases) < domain.cases


@inline
def count_included_cases(domain: Domain) -> int:
    """Return the number of cases on which semantics are compared."""
    return domain.cases if domain.is_boolean else len(domain.included_cases)


@inline
def has_nan(domain: Domain, row: Floats) -> bool:
    """Return whether the real `row` is NaN on any of `domain.included_cases`."""
    is_nan = False
    if has_excluded_cases(domain):
        for case in domain.included_cases:
            is_nan |= math.isnan(row[case])
    else:  # a loop without indirection is vectorized
        for case in range(domain.cases):
            is_nan |= math.isnan(row[case])
    return is_nan


@kernel
def sum_included_errors(domain: Domain, a: Floats, b: Floats, is_squared: bool) -> float:
    """Return the sum of the case errors, or of their squares, between rows `a` and `b` on `domain.included_cases`."""
    total = 0.0
    for case in domain.included_cases:
        error = compute_case_error(a[case], b[case])
        total += error * error if is_squared else error
    return total


@inline
def compute_manhattan_distance(domain: Domain, a: Floats, b: Floats) -> float:
    """Return the Manhattan distance between rows `a` and `b` (thesis Equation 3.4.1), or Hamming for bits."""
    if domain.is_boolean:
        mask = domain.case_mask
        a_words = view_as_int64(a)
        b_words = view_as_int64(b)
        mismatch_count = 0
        for index in range(len(mask)):
            mismatch_count += popcount((a_words[index] ^ b_words[index]) & mask[index])
        return float(mismatch_count)
    if has_excluded_cases(domain):
        return sum_included_errors(domain, a, b, False)
    total = 0.0
    for case in range(domain.cases):
        total += compute_case_error(a[case], b[case])
    return total


@kernel
def compute_euclidean_distance(domain: Domain, a: Floats, b: Floats) -> float:
    """Return the Euclidean distance between the real rows `a` and `b`."""
    if has_excluded_cases(domain):
        return math.sqrt(sum_included_errors(domain, a, b, True))
    total = 0.0
    for case in range(domain.cases):
        total += compute_case_error(a[case], b[case]) ** 2
    return math.sqrt(total)


@inline
def are_semantics_equal(domain: Domain, a: Floats, b: Floats) -> bool:
    """Return whether rows `a` and `b` are equal within `TOLERANCE` (thesis Definition 3). NaN is equal to NaN."""
    a_words = view_as_int64(a)
    b_words = view_as_int64(b)
    differing_bits = 0
    for index in range(domain.row_width if domain.is_boolean else domain.cases):
        differing_bits |= a_words[index] ^ b_words[index]
    if differing_bits == 0 or domain.is_boolean:
        return differing_bits == 0
    for case in domain.included_cases:
        x = a[case]
        y = b[case]
        if not (abs(x - y) < TOLERANCE or x == y or (math.isnan(x) and math.isnan(y))):
            return False
    return True


@inline
def clamp_magnitude(x: float, limit: float) -> float:
    """Clamp `x` to [-limit, limit], mapping NaN to `limit`. This never increases the distance between two numbers."""
    x = x if x < limit else limit
    return x if x > -limit else -limit


@inline_fastmath
def _sum_clamped_outputs(weights: Floats, row: Floats) -> float:
    """Return the weighted sum of the clamped outputs in `row`. `fingerprint_tolerance` covers any summation order."""
    total = 0.0
    for case in range(len(weights)):
        total += weights[case] * clamp_magnitude(row[case], _MAX_FINGERPRINT_TERM)
    return total


@inline
def compute_fingerprint(domain: Domain, row: Floats) -> float:
    """Return a scalar summary of `row`: a hash of Boolean outputs, or a random projection of real ones.

    The fingerprints of two real rows differ by at most their Manhattan distance.
    """
    if domain.is_boolean:
        words = view_as_int64(row)
        digest = 0
        for index in range(domain.row_width):
            digest = mix_hash(digest ^ words[index])
        return float(shift_right_logical(digest, WORD_BITS - _BOOLEAN_FINGERPRINT_BITS))
    return _sum_clamped_outputs(domain.fingerprint_weights, row)


@inline
def copy_row(source: Floats, destination: Floats) -> None:
    """Copy `source` to `destination` as integers, which preserves Boolean rows and NaN payloads."""
    source_words = view_as_int64(source)
    destination_words = view_as_int64(destination)
    for index in range(len(source_words)):
        destination_words[index] = source_words[index]
