"""Simple values near a fitted constant: integers, halves, and small fractions times a power of π."""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.jit.kernel import inline

_PI_EXPONENT_COSTS = {0: 0.0, 1: 2.0, -1: 2.0, 2: 4.5, -2: 4.5}  # in nats, from the most to the least probable
_MAX_FRACTION_COMPONENT = 36  # largest numerator or denominator of a listed fraction
_MAX_COMPONENT_PRODUCT = 200  # largest product of the two
_ODD_FACTOR_WEIGHT = 1.5  # extra cost of odd prime factors, since formulas contain mostly powers of 2

_MAX_DECIMAL_DIGITS = 6  # a constant with at most this many significant digits is not decomposed
# Limits of `decompose_constant`. Beyond them, a decimal number is easier to read than a fraction.
_MIN_DECOMPOSED_VALUE = 1e-4
_MAX_DECOMPOSED_VALUE = 1e4
_MAX_DENOMINATOR = 200
_EQUALITY_TOLERANCE = 1e-15  # relative; a few units in the last place, for the rounding error of the product


class PiFraction(NamedTuple):
    """The number `numerator / denominator * π**pi_exponent`."""

    numerator: float
    denominator: float
    pi_exponent: int


@inline
def round_exponent(value: float, allow_halves: bool) -> float:
    """Round `value` to the nearest integer, or to the nearest multiple of 0.5 if `allow_halves`."""
    return np.rint(2 * value) / 2 if allow_halves else np.rint(value)


@inline
def is_multiple_of_half(value: float) -> bool:
    """Return whether `value` is an integer or a half-integer."""
    return 2 * value % 1 == 0


@functools.cache
def list_simple_constants() -> tuple[Array, Array]:
    """Return the small positive fractions times a power of π, and the cost in nats of each."""
    components = range(1, _MAX_FRACTION_COMPONENT + 1)
    fractions = {
        Fraction(numerator, denominator)
        for numerator in components
        for denominator in components
        if numerator * denominator <= _MAX_COMPONENT_PRODUCT
    }
    costs = {}
    for pi_exponent, pi_cost in _PI_EXPONENT_COSTS.items():
        for fraction in fractions:
            product = fraction.numerator * fraction.denominator
            odd_factor = product // (product & -product)
            cost = pi_cost + math.log(product) + _ODD_FACTOR_WEIGHT * math.log(odd_factor)
            costs[fraction * math.pi**pi_exponent] = cost
    return np.array(list(costs)), np.array(list(costs.values()))


def decompose_constant(value: float) -> PiFraction:
    """Express the positive `value` exactly as a fraction times a power of π.

    Return `value / 1` if there is no such fraction, or if `value` has a short decimal representation.
    """
    is_short_decimal = float(f"{value:.{_MAX_DECIMAL_DIGITS}g}") == value
    if not is_short_decimal and _MIN_DECOMPOSED_VALUE < value < _MAX_DECOMPOSED_VALUE:
        for pi_exponent in _PI_EXPONENT_COSTS:
            fraction = Fraction(value / math.pi**pi_exponent).limit_denominator(_MAX_DENOMINATOR)
            if math.isclose(fraction * math.pi**pi_exponent, value, rel_tol=_EQUALITY_TOLERANCE):
                return PiFraction(fraction.numerator, fraction.denominator, pi_exponent)
    return PiFraction(value, 1, 0)
