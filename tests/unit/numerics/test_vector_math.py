"""The vectorizable functions, called through the built-in primitives, against 200-bit arithmetic."""

import math

import mpmath
import numpy as np
import pytest

from semdeap.primitives.built_in import REAL_PRIMITIVES

GENERATOR = np.random.default_rng(0)
WIDE_RANGE_VALUES = GENERATOR.normal(size=1500) * 10.0 ** GENERATOR.uniform(-8, 13, 1500)
ARGUMENTS = {
    "sin": np.concatenate([WIDE_RANGE_VALUES, np.arange(1, 200) * math.pi]),
    "cos": np.concatenate([WIDE_RANGE_VALUES, np.arange(1, 200) * math.pi / 2]),
    "exp": GENERATOR.uniform(-700, 709, 1500),
    "log": np.concatenate([np.abs(WIDE_RANGE_VALUES), 1 + WIDE_RANGE_VALUES[:300] * 1e-14, [5e-324, 1e-310, 1.7e308]]),
}
MAX_ERROR_ULPS = 0.6


@pytest.mark.parametrize("name", ARGUMENTS)
def test_error_is_within_ulp_bound(name):
    with mpmath.workprec(200):
        for argument in ARGUMENTS[name].tolist():
            expected = getattr(mpmath, name)(argument)
            error = abs(REAL_PRIMITIVES[name](argument) - expected)
            assert error <= MAX_ERROR_ULPS * math.ulp(float(expected)), argument
