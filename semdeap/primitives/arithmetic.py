"""Arithmetic primitives, powers and thresholds.

An inverse takes the desired output, the position of the unknown argument, and all the arguments (thesis §6.1). It
returns the principal solution, or `INSIGNIFICANT`. Any non-finite result means that the case is inconsistent.
"""

import math
import operator

import numpy as np

from semdeap.jit.kernel import inline
from semdeap.numerics.vector_math import compute_exp, compute_log
from semdeap.primitives.call_frame import INCONSISTENT, INSIGNIFICANT
from semdeap.primitives.primitive import Notation, Precedence, Protection, create_compiled_primitive
from semdeap.semantic_vector import TOLERANCE

_MAX_MULTIPLIED_EXPONENT = 15  # integer powers up to this one, of 4 bits, are computed by repeated squaring


@inline
def invert_constant_output(output: float, desired: float) -> float:
    """Return the desired value of an argument that has no effect, because the other arguments determine `output`."""
    return INSIGNIFICANT if abs(output - desired) < TOLERANCE else INCONSISTENT


ADD = create_compiled_primitive(
    "add",
    2,
    summary="a + b",
    function=lambda a, b: a + b,
    inverse=lambda desired, position, a, b: desired - (a if position else b),
    slope=lambda output, position, a, b: 1.0,
    numpy="a + b",
    sympy="a + b",
    notation=Notation("{} + {}", Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT)),
    equals=(operator.add, np.add),
)

SUB = create_compiled_primitive(
    "sub",
    2,
    summary="a − b",
    function=lambda a, b: a - b,
    inverse=lambda desired, position, a, b: a - desired if position else desired + b,
    slope=lambda output, position, a, b: -1.0 if position else 1.0,
    numpy="a - b",
    sympy="a - b",
    notation=Notation("{} - {}", Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT)),
    equals=(operator.sub, np.subtract),
)


@inline
def _invert_mul(desired: float, position: int, a: float, b: float) -> float:
    """Solve `a * b == desired` for the argument at `position`."""
    other_factor = a if position else b
    if other_factor == 0:
        return invert_constant_output(0.0, desired)
    return desired / other_factor if abs(other_factor) < math.inf else INCONSISTENT


MUL = create_compiled_primitive(
    "mul",
    2,
    summary="a × b",
    function=lambda a, b: a * b,
    inverse=_invert_mul,
    slope=lambda output, position, a, b: a if position else b,
    numpy="a * b",
    sympy="a * b",
    notation=Notation("{}*{}", Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER)),
    equals=(operator.mul, np.multiply),
)


@inline
def invert_division(desired: float, position: int, a: float, b: float, protected_output: float) -> float:
    """Solve `a / b == desired` for the argument at `position`, where division by zero gives `protected_output`."""
    if position == 0:
        return invert_constant_output(protected_output, desired) if b == 0 else desired * b
    divisor = a / desired
    if a == 0 and abs(desired) < TOLERANCE:
        return INSIGNIFICANT
    return divisor if divisor != 0 or abs(desired - protected_output) < TOLERANCE else INCONSISTENT


DIV = create_compiled_primitive(
    "div",
    2,
    summary="a / b, and 1 where b is 0",
    function=lambda a, b: a / b if b != 0 else 1.0,
    inverse=lambda desired, position, a, b: invert_division(desired, position, a, b, 1.0),
    slope=lambda output, position, a, b: (-output if position else 1.0) / b,
    numpy="np.where(b == 0, 1.0, np.divide(a, b))",
    sympy="a / b",
    notation=Notation("{}/{}", Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER)),
    protection=Protection(at_zero=1, unprotected_numpy="np.divide(a, b)"),
)


@inline
def _invert_analytic_quotient(desired: float, position: int, a: float, b: float) -> float:
    """Solve `a / sqrt(1 + b**2) == desired` for the argument at `position`."""
    if position == 0:
        return desired * math.sqrt(1 + b * b)
    if a == 0:
        return invert_constant_output(0.0, desired)
    return math.sqrt((a / desired) ** 2 - 1) if a / desired >= 1 else INCONSISTENT


AQ = create_compiled_primitive(
    "aq",
    2,
    summary="the analytic quotient, a / √(1 + b²)",
    function=lambda a, b: a / math.sqrt(1 + b * b),
    inverse=_invert_analytic_quotient,
    slope=lambda output, position, a, b: -output * b / (1 + b * b) if position else 1 / math.sqrt(1 + b * b),
    numpy="a / np.sqrt(1 + b * b)",
    sympy="a / sqrt(1 + b**2)",
)


NEG = create_compiled_primitive(
    "neg",
    1,
    summary="−a",
    function=lambda a: -a,
    inverse=lambda desired, position, a: -desired,
    slope=lambda output, position, a: -1.0,
    numpy="-a",
    sympy="-a",
    notation=Notation("-{}", Precedence.SIGN, (Precedence.POWER,)),
    parity=-1,
    equals=(operator.neg, np.negative),
)

SQUARE = create_compiled_primitive(
    "square",
    1,
    summary="a²",
    function=lambda a: a * a,
    inverse=lambda desired, position, a: math.sqrt(desired),
    slope=lambda output, position, a: 2 * a,
    numpy="a * a",
    sympy="a**2",
    notation=Notation("{}**2", Precedence.POWER, (Precedence.ATOM,)),
    parity=1,
    equals=(np.square,),
)

SQRT = create_compiled_primitive(
    "sqrt",
    1,
    summary="the square root of |a|",
    function=lambda a: math.sqrt(abs(a)),
    inverse=lambda desired, position, a: desired * desired if desired >= 0 else INCONSISTENT,
    slope=lambda output, position, a: output / (2 * a),
    numpy="np.sqrt(np.abs(a))",
    sympy="sqrt(a)",
    protection=Protection(low=0, sympy="sqrt(Abs(a))", unprotected_numpy="np.sqrt(a)"),
    python=(math.sqrt,),
)


@inline
def _is_odd_integer(x: float) -> bool:
    """Return whether `x` is an odd integer."""
    return x - 2 * np.floor(x / 2) == 1


@inline
def _compute_power(base: float, exponent: float) -> float:
    """Return `base**exponent` for an integer `exponent`, and `abs(base)**exponent` otherwise.

    Both repeated squaring and `exp(exponent * log(base))` are evaluated before one is selected, so that a loop over
    this function is vectorized.
    """
    magnitude = abs(exponent)
    is_small_integer = (magnitude <= _MAX_MULTIPLIED_EXPONENT) & (magnitude == np.floor(magnitude))
    bits = np.int32(magnitude if is_small_integer else 0.0)
    square = base * base
    fourth_power = square * square
    product = base if bits & 1 else 1.0
    product *= square if bits & 2 else 1.0
    product *= fourth_power if bits & 4 else 1.0
    product *= fourth_power * fourth_power if bits & 8 else 1.0

    log_base = compute_log(abs(base))
    real_power = 1.0 if abs(base) == 1 else compute_exp(exponent * (log_base if base != 0 else -math.inf))
    if is_small_integer:
        return product if exponent >= 0 else 1 / product
    return math.copysign(real_power, base) if _is_odd_integer(exponent) else real_power


@inline
def _invert_power(desired: float, position: int, base: float, exponent: float) -> float:
    """Solve `base**exponent == desired` for the argument at `position`."""
    if position == 0:
        if exponent == 0:
            return invert_constant_output(1.0, desired)
        if desired >= 0 or _is_odd_integer(exponent):
            return math.copysign(abs(desired) ** (1 / exponent), desired)
        return INCONSISTENT
    if abs(base) == 1 or base == 0:
        return invert_constant_output(_compute_power(base, exponent), desired)
    return math.log(desired) / math.log(abs(base))


@inline
def _differentiate_power(output: float, position: int, base: float, exponent: float) -> float:
    """Return the derivative of `output = base**exponent` with respect to the argument at `position`."""
    log_base = compute_log(abs(base))  # computed unconditionally, so that the loop is vectorized
    if base == 0:
        return 1.0 if exponent == 1 and position == 0 else 0.0
    return output * log_base if position else exponent * output / base


POW = create_compiled_primitive(
    "pow",
    2,
    summary="a to the power b; of |a|, unless b is an integer",
    function=_compute_power,
    inverse=_invert_power,
    slope=_differentiate_power,
    numpy="np.power(np.where(b == np.floor(b), a, np.abs(a)), b)",
    sympy="a**b",
    notation=Notation("{}**{}", Precedence.POWER, (Precedence.ATOM, Precedence.SIGN)),
    protection=Protection(
        sympy="a**b if b.is_integer else Abs(a)**b * (1 if b.is_number else sign(a)**floor(1 - Abs(Mod(b, 2) - 1)))",
        unprotected_numpy="np.power(a, b)",
    ),
    python=(math.pow, operator.pow, pow),
)

ABS = create_compiled_primitive(
    "abs",
    1,
    summary="|a|",
    function=lambda a: abs(a),
    inverse=lambda desired, position, a: desired if desired >= 0 else INCONSISTENT,
    slope=lambda output, position, a: math.copysign(1.0, a),
    numpy="np.abs(a)",
    sympy="Abs(a)",
    parity=1,
    degree=1,
    equals=(abs, operator.abs, math.fabs, np.abs, np.fabs),
)

MIN = create_compiled_primitive(
    "min",
    2,
    summary="the minimum of a and b",
    function=lambda a, b: a if a < b or a != a else b,  # `a != a` propagates NaN, as NumPy does
    inverse=lambda desired, position, a, b: desired if desired <= (a if position else b) else INCONSISTENT,
    slope=lambda output, position, a, b: 1.0 if (b < a) == (position == 1) else 0.0,
    numpy="np.minimum(a, b)",
    sympy="Min(a, b)",
    degree=1,
    equals=(np.minimum,),
)

MAX = create_compiled_primitive(
    "max",
    2,
    summary="the maximum of a and b",
    function=lambda a, b: a if a > b or a != a else b,
    inverse=lambda desired, position, a, b: desired if desired >= (a if position else b) else INCONSISTENT,
    slope=lambda output, position, a, b: 1.0 if (b > a) == (position == 1) else 0.0,
    numpy="np.maximum(a, b)",
    sympy="Max(a, b)",
    degree=1,
    equals=(np.maximum,),
)


@inline
def _compute_step(a: float) -> float:
    """Return the Heaviside step function of `a`, which is 0 at 0 and NaN at NaN."""
    if a > 0:
        return 1.0
    return 0.0 if a <= 0 else a


@inline
def _invert_step(desired: float, position: int, a: float) -> float:
    """Solve `step(a) == desired`, keeping `a` if it is a finite solution, and otherwise returning 1 or -1."""
    if abs(desired) >= TOLERANCE and abs(desired - 1) >= TOLERANCE:
        return INCONSISTENT
    must_be_positive = desired > 0.5
    if (a > 0) == must_be_positive and abs(a) < math.inf:
        return a
    return 1.0 if must_be_positive else -1.0


STEP = create_compiled_primitive(
    "step",
    1,
    summary="1 where a is above 0, and otherwise 0",
    function=_compute_step,
    inverse=_invert_step,
    slope=lambda output, position, a: 0.0,
    numpy="np.heaviside(a, 0.0)",
    sympy="Heaviside(a, 0)",
    degree=0,
)
