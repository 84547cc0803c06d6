"""Distributions of ephemeral constants that kernels sample with the run's own random number generator.

An arbitrary Python function samples from a global generator, which `Engine.call_kernel` cannot rewind when it repeats a
call. The classes here are callable too, for DEAP's operators.
"""

import enum
import math
import random
from dataclasses import dataclass

from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import RandomState, draw_index, uniform
from semdeap.numerics.vector_math import compute_log, compute_shifted_sin

_EXPONENT_COUNT = 2047  # biased exponents of finite doubles; 0 is that of the subnormal numbers
_EXPONENT_BIAS = 1023
_FRACTION_COUNT = 2.0**52  # distinct fractions of a double


@dataclass(frozen=True)
class UniformDistribution:
    """The generator of an ephemeral constant that is uniform between `low` and `high`."""

    low: float
    high: float

    def __call__(self) -> float:
        """Return a constant drawn with Python's generator."""
        return random.uniform(self.low, self.high)


class DistributionFamily(enum.IntEnum):
    """The values of a symbol's `family` field, which is 0 for a `UniformDistribution`."""

    NORMAL = 1  # with mean 0 and standard deviation 1
    FINITE_DOUBLE = 2  # every finite bit pattern is equally likely


@kernel
def draw_variate(generator: RandomState, family: int) -> float:
    """Return a variate of the `DistributionFamily` with the value `family`."""
    if family == DistributionFamily.NORMAL:  # the Box-Muller transform
        radius = math.sqrt(-2 * compute_log(1 - uniform(generator)))
        return radius * compute_shifted_sin(2 * math.pi * uniform(generator), 0)
    exponent = draw_index(generator, _EXPONENT_COUNT)
    fraction = math.floor(uniform(generator) * _FRACTION_COUNT) / _FRACTION_COUNT
    significand = fraction + (exponent > 0)
    magnitude = math.ldexp(significand, max(exponent, 1) - _EXPONENT_BIAS)
    return -magnitude if draw_index(generator, 2) else magnitude


@dataclass(frozen=True)
class ScaledDistribution:
    """The generator of an ephemeral constant that is `scale` times a variate of `family`."""

    family: DistributionFamily
    scale: float = 1.0

    def __call__(self) -> float:
        """Return a constant drawn with Python's generator."""
        return self.scale * draw_variate(RandomState(state=random.getrandbits(63)), int(self.family))
