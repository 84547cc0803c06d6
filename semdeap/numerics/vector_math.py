"""Implementations of sin, cos, exp and log without branches or lookup tables, so that LLVM vectorizes loops over them.

The C library's scalar functions would take most of a regression run. Each function here reduces its argument (Cody and
Waite's method), evaluates a Taylor polynomial, and keeps the leading terms in double-double arithmetic, where `x_low`
is the rounding error of `x`. Results are within 0.6 ulp, and identical on every machine.
"""

import math
from fractions import Fraction

from numba.extending import register_jitable

from semdeap.jit.intrinsics import bits_to_float, float_to_bits, fma
from semdeap.jit.kernel import inline

MAX_REDUCIBLE_ANGLE = 2.0**36  # radians; reducing a larger angle needs more than three float64 terms of pi/2

# The float64 format.
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_SIGN_BIT = 63
_MIN_NORMAL = 2.0**-1022
_SUBNORMAL_SHIFT = 54  # scaling by 2 to this power makes every subnormal number normal
_SUBNORMAL_SCALE = 2.0**_SUBNORMAL_SHIFT
_ROUNDING_SHIFT = 1.5 * 2.0**_MANTISSA_BITS  # adding it rounds to an integer, which the low mantissa bits then hold
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD

_MAX_EXP_ARGUMENT = 710.0  # exp overflows to infinity from here
_MIN_EXP_ARGUMENT = -750.0  # exp underflows to zero from here


def _split_into_floats(value: Fraction, count: int) -> tuple[float, ...]:
    """Return `count` floats of decreasing magnitude whose exact sum approximates `value`."""
    terms = []
    for _ in range(count):
        terms.append(float(value))
        value -= Fraction(terms[-1])
    return tuple(terms)


_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494459")
_LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068001")
_HALF_PI_HIGH, _HALF_PI_MIDDLE, _HALF_PI_LOW = _split_into_floats(_PI / 2, 3)
_SIN_CUBIC_HIGH, _SIN_CUBIC_LOW = _split_into_floats(Fraction(-1, 6), 2)  # the coefficient of x**3 in sin(x)
_LN2_HIGH = round(_LN2 * 2**40) / 2**40  # 40 bits, so that its product with any float64 exponent is exact
_LN2_LOW = float(_LN2 - Fraction(_LN2_HIGH))

# Taylor coefficients after the leading terms, as polynomials in x**2, highest degree first.
_SIN_COEFFICIENTS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(2, 9)))
_COS_COEFFICIENTS = tuple((-1) ** n / math.factorial(2 * n) for n in reversed(range(2, 10)))
_EXP_ODD_COEFFICIENTS = tuple(1 / math.factorial(n) for n in reversed(range(3, 15, 2)))
_EXP_EVEN_COEFFICIENTS = tuple(1 / math.factorial(n) for n in reversed(range(4, 15, 2)))
_ATANH_COEFFICIENTS = tuple(2 / n for n in reversed(range(3, 25, 2)))  # of 2 * atanh(x)


@register_jitable(forceinline=True)
def _evaluate_polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    """Evaluate the polynomial with `coefficients`, highest degree first, at `x` by Horner's method."""
    result = coefficients[0]
    for coefficient in coefficients[1:]:
        result = fma(result, x, coefficient)
    return result


@inline
def compute_shifted_sin(x: float, quarter_turns: int) -> float:
    """Return `sin(x + quarter_turns * pi/2)` for `abs(x) <= MAX_REDUCIBLE_ANGLE`. One quarter turn gives `cos(x)`."""
    # Reduce: x = multiple * pi/2 + r, with |r| <= pi/4.
    shifted_multiple = fma(x, 2 / math.pi, _ROUNDING_SHIFT)
    quadrant = float_to_bits(shifted_multiple) + quarter_turns
    multiple = shifted_multiple - _ROUNDING_SHIFT
    remainder = fma(-multiple, _HALF_PI_HIGH, x)
    correction = multiple * _HALF_PI_MIDDLE
    correction_low = fma(multiple, _HALF_PI_LOW, fma(multiple, _HALF_PI_MIDDLE, -correction))
    r = remainder - correction
    r_low = (remainder - r) - correction - correction_low

    square = r * r
    square_low = fma(r, r, -square)
    cube = square * r
    cube_low = fma(square_low, r, fma(square, r, -cube))
    sin_head = fma(cube, _SIN_CUBIC_HIGH, r)  # r - r**3 / 6
    cos_head = fma(square, -0.5, 1.0)  # 1 - r**2 / 2

    sin_head_low = fma(cube_low, _SIN_CUBIC_HIGH, fma(cube, _SIN_CUBIC_HIGH, r - sin_head))
    sin_tail = fma(square, _evaluate_polynomial(square, _SIN_COEFFICIENTS), _SIN_CUBIC_LOW)
    sine = sin_head + fma(cube, sin_tail, fma(r_low, cos_head, sin_head_low))

    cos_head_low = fma(square_low, -0.5, fma(square, -0.5, 1.0 - cos_head))
    cos_tail = _evaluate_polynomial(square, _COS_COEFFICIENTS)
    cosine = cos_head + fma(square * square, cos_tail, fma(-r_low, sin_head, cos_head_low))

    # Bit 0 of the quadrant selects the function, and bit 1 the sign.
    result = cosine if quadrant & 1 else sine
    return bits_to_float(float_to_bits(result) ^ (quadrant >> 1 << _SIGN_BIT))


@inline
def _compute_power_of_two(exponent: int) -> float:
    """Return `2.0**exponent` for an `exponent` from -1022 to 1023."""
    return bits_to_float((exponent + _EXPONENT_BIAS) << _MANTISSA_BITS)


@inline
def compute_exp(x: float) -> float:
    """Return `exp(x)`."""
    # These comparisons preserve NaN.
    if x > _MAX_EXP_ARGUMENT:
        x = _MAX_EXP_ARGUMENT
    elif x < _MIN_EXP_ARGUMENT:
        x = _MIN_EXP_ARGUMENT

    # Reduce: x = exponent * ln(2) + r, with |r| <= ln(2)/2.
    shifted_exponent = fma(x, 1 / math.log(2), _ROUNDING_SHIFT)
    exponent = float_to_bits(shifted_exponent) - float_to_bits(_ROUNDING_SHIFT)
    float_exponent = shifted_exponent - _ROUNDING_SHIFT
    r = fma(-float_exponent, _LN2_HIGH, x)
    r_low = -float_exponent * _LN2_LOW

    square = r * r
    linear_head = 1.0 + r
    head = fma(0.5 * r, r, linear_head)  # 1 + r + r**2 / 2
    head_low = (1.0 - linear_head + r) + fma(0.5 * r, r, linear_head - head)
    even_terms = _evaluate_polynomial(square, _EXP_EVEN_COEFFICIENTS)
    odd_terms = _evaluate_polynomial(square, _EXP_ODD_COEFFICIENTS)
    tail = square * r * fma(r, even_terms, odd_terms)
    expm1_r_low = fma(0.5 * r_low, r_low, r_low)
    exp_r = head + (tail + fma(expm1_r_low, head + tail, head_low))

    # Scale in two steps, since 2**exponent itself may overflow or be subnormal.
    half_exponent = exponent >> 1
    return exp_r * _compute_power_of_two(half_exponent) * _compute_power_of_two(exponent - half_exponent)


@inline
def compute_log(x: float) -> float:
    """Return `log(x)` for `x > 0`."""
    # Reduce: x = 2**exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
    is_subnormal = x < _MIN_NORMAL
    bits = float_to_bits(x * _SUBNORMAL_SCALE if is_subnormal else x)
    exponent = (bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    f = bits_to_float(bits - (exponent << _MANTISSA_BITS)) - 1.0
    exponent_offset = _ROUNDING_SHIFT + _SUBNORMAL_SHIFT if is_subnormal else _ROUNDING_SHIFT
    float_exponent = bits_to_float(exponent + float_to_bits(_ROUNDING_SHIFT)) - exponent_offset

    # log(1 + f) = 2 * atanh(s), where s = f / (2 + f).
    reciprocal = 1.0 / (2.0 + f)
    s = f * reciprocal
    s_low = fma(-s, f, fma(-2.0, s, f)) * reciprocal
    square = s * s
    exponent_term = float_exponent * _LN2_HIGH
    head = fma(2.0, s, exponent_term)
    head_low = fma(2.0, s, exponent_term - head) + fma(float_exponent, _LN2_LOW, s_low * fma(2.0, square, 2.0))
    result = head + fma(square * s, _evaluate_polynomial(square, _ATANH_COEFFICIENTS), head_low)
    return result if x < math.inf else x
