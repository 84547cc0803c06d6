"""Random numbers: SplitMix64 (Steele, Lea and Flood, 2014) for kernels, and seeding of the global generators."""

import contextlib
import random as python_random
import threading
from collections.abc import Iterator

import numpy as np

from semdeap.jit.intrinsics import shift_right_logical, wrapping_add
from semdeap.jit.kernel import inline
from semdeap.jit.struct import Struct
from semdeap.numerics.hashing import mix_hash

_GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64  # SplitMix64's increment, as a signed 64-bit integer
_SIGNIFICAND_BITS = 53  # of a float64
_UNIFORM_SPACING = 2.0**-_SIGNIFICAND_BITS  # between consecutive values of `uniform`
_GLOBAL_GENERATORS_LOCK = threading.RLock()


class RandomState(Struct):
    """A SplitMix64 generator.

    Attributes:
        state: The seed, advanced by a constant at every draw.
    """

    state: int


@inline
def uniform(random: RandomState) -> float:
    """Draw a float uniformly from [0, 1) with the generator `random`."""
    random.state = wrapping_add(random.state, _GOLDEN_GAMMA)
    return shift_right_logical(mix_hash(random.state), 64 - _SIGNIFICAND_BITS) * _UNIFORM_SPACING


@inline
def draw_index(random: RandomState, count: int) -> int:
    """Draw an integer uniformly from 0 to `count - 1`."""
    return int(uniform(random) * count)


@inline
def draw_integer(random: RandomState, low: int, high: int) -> int:
    """Draw an integer uniformly from `low` to `high`, inclusive."""
    return low + draw_index(random, high - low + 1)


@contextlib.contextmanager
def seed_global_generators(seed: int) -> Iterator[None]:
    """Seed Python's and NumPy's global generators, which users' code draws from, and restore their states on exit.

    All threads share those generators, so the block holds a lock.
    """
    with _GLOBAL_GENERATORS_LOCK:
        python_state = python_random.getstate()
        numpy_state = np.random.get_state()
        python_random.seed(seed)
        np.random.seed(seed % 2**32)
        try:
            yield
        finally:
            python_random.setstate(python_state)
            np.random.set_state(numpy_state)
