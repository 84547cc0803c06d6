"""Integer hashing for kernels."""

from semdeap.jit.intrinsics import shift_right_logical, wrapping_mul
from semdeap.jit.kernel import inline

# SplitMix64's multipliers, as signed 64-bit integers.
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MULTIPLIER = 0x94D049BB133111EB - 2**64


@inline
def mix_hash(word: int) -> int:
    """Return a hash of the int64 `word` in which every bit depends on all its bits: the finalizer of SplitMix64."""
    word = wrapping_mul(word ^ shift_right_logical(word, 30), _FIRST_MULTIPLIER)
    word = wrapping_mul(word ^ shift_right_logical(word, 27), _SECOND_MULTIPLIER)
    return word ^ shift_right_logical(word, 31)
