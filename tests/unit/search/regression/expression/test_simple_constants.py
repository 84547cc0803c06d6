import math

import pytest

from semdeap.search.regression.expression.simple_constants import decompose_constant, round_exponent


@pytest.mark.parametrize(
    ("value", "allow_halves", "expected"), [(1.4, False, 1.0), (1.4, True, 1.5), (-0.2, True, 0.0), (-1.8, True, -2.0)]
)
def test_round_exponent_returns_nearest_allowed_value(value, allow_halves, expected):
    assert round_exponent(value, allow_halves) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [(2 / 3, (2, 3, 0)), (4 / 3 * math.pi, (4, 3, 1)), (0.25, (0.25, 1, 0)), (math.e, (math.e, 1, 0))],
)
def test_decompose_constant_finds_fraction_only_for_long_decimals(value, expected):
    assert decompose_constant(value) == expected
