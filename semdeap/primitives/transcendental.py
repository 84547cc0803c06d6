"""The exponential, the logarithm, the trigonometric functions, tanh and erf.

An `other_inverse` returns a second solution, for the set-valued inversion of AGX.
"""

import math

from semdeap.jit.kernel import inline
from semdeap.numerics.vector_math import MAX_REDUCIBLE_ANGLE, compute_exp, compute_log, compute_shifted_sin
from semdeap.primitives.call_frame import INCONSISTENT
from semdeap.primitives.primitive import Protection, create_compiled_primitive

_WINITZKI_CONSTANT = 0.147  # gives the inverse error function to a relative error of 0.002
_NEWTON_STEPS = 3  # enough to refine that approximation to full precision

SIN = create_compiled_primitive(
    "sin",
    1,
    summary="the sine",
    function=lambda a: math.sin(a) if abs(a) > MAX_REDUCIBLE_ANGLE else compute_shifted_sin(a, 0),
    for_small_angles=lambda a: compute_shifted_sin(a, 0),
    inverse=lambda desired, position, a: math.asin(desired) if abs(desired) <= 1 else INCONSISTENT,
    other_inverse=lambda desired, position, a: math.asin(desired) - math.tau if abs(desired) <= 1 else INCONSISTENT,
    slope=lambda output, position, a: compute_shifted_sin(a, 1),
    numpy="np.sin(a)",
    sympy="sin(a)",
    period=math.tau,
    parity=-1,
    python=(math.sin,),
)

COS = create_compiled_primitive(
    "cos",
    1,
    summary="the cosine",
    function=lambda a: math.cos(a) if abs(a) > MAX_REDUCIBLE_ANGLE else compute_shifted_sin(a, 1),
    for_small_angles=lambda a: compute_shifted_sin(a, 1),
    inverse=lambda desired, position, a: math.acos(desired) if abs(desired) <= 1 else INCONSISTENT,
    other_inverse=lambda desired, position, a: math.acos(desired) - math.tau if abs(desired) <= 1 else INCONSISTENT,
    slope=lambda output, position, a: compute_shifted_sin(a, 2),
    numpy="np.cos(a)",
    sympy="cos(a)",
    period=math.tau,
    parity=1,
    python=(math.cos,),
)

TAN = create_compiled_primitive(
    "tan",
    1,
    summary="the tangent",
    function=lambda a: (
        math.tan(a) if abs(a) > MAX_REDUCIBLE_ANGLE else compute_shifted_sin(a, 0) / compute_shifted_sin(a, 1)
    ),
    for_small_angles=lambda a: compute_shifted_sin(a, 0) / compute_shifted_sin(a, 1),
    inverse=lambda desired, position, a: math.atan(desired),
    slope=lambda output, position, a: 1 + output * output,
    numpy="np.tan(a)",
    sympy="tan(a)",
    period=math.pi,
    parity=-1,
    python=(math.tan,),
)


@inline
def _invert_exp(desired: float, position: int, a: float) -> float:
    """Solve `exp(a) == desired`."""
    value = compute_log(desired)  # computed unconditionally, so that the loop is vectorized
    return value if desired > 0 else INCONSISTENT


EXP = create_compiled_primitive(
    "exp",
    1,
    summary="e to the power a",
    function=lambda a: compute_exp(a),
    inverse=_invert_exp,
    slope=lambda output, position, a: output,
    numpy="np.exp(a)",
    sympy="exp(a)",
    python=(math.exp,),
)


@inline
def _compute_protected_log(a: float) -> float:
    """Return `log(abs(a))`, or 0 if `a` is 0."""
    value = compute_log(abs(a))
    return value if a != 0 else 0.0


@inline
def _invert_log(desired: float, position: int, a: float) -> float:
    """Return the positive solution of `log(abs(a)) == desired`, or `INCONSISTENT` if it underflows."""
    value = compute_exp(desired)
    return value if value > 0 else INCONSISTENT


LOG = create_compiled_primitive(
    "log",
    1,
    summary="the natural logarithm of |a|, and 0 where a is 0",
    function=_compute_protected_log,
    inverse=_invert_log,
    other_inverse=lambda desired, position, a: -_invert_log(desired, position, a),
    slope=lambda output, position, a: 1 / a,
    numpy="np.where(a == 0, 0.0, np.log(np.abs(a)))",
    sympy="log(a)",
    protection=Protection(low=0, sympy="log(Abs(a))", at_zero=0, unprotected_numpy="np.log(a)"),
    python=(math.log,),
)

TANH = create_compiled_primitive(
    "tanh",
    1,
    summary="the hyperbolic tangent",
    function=lambda a: math.tanh(a),
    inverse=lambda desired, position, a: math.atanh(desired),
    slope=lambda output, position, a: 1 - output * output,
    numpy="np.tanh(a)",
    sympy="tanh(a)",
    parity=-1,
    equals=(math.tanh,),
)


@inline
def _clip_to_unit_range(a: float) -> float:
    """Clip `a` to [-1, 1], preserving NaN."""
    if a > 1:
        return 1.0
    return -1.0 if a < -1 else a


ASIN = create_compiled_primitive(
    "asin",
    1,
    summary="the arcsine, with a clipped to [−1, 1]",
    function=lambda a: math.asin(_clip_to_unit_range(a)),
    inverse=lambda desired, position, a: (
        compute_shifted_sin(desired, 0) if abs(desired) <= math.pi / 2 else INCONSISTENT
    ),
    slope=lambda output, position, a: 1 / math.sqrt(1 - a * a) if abs(a) < 1 else 0.0,
    numpy="np.arcsin(np.clip(a, -1, 1))",
    sympy="asin(a)",
    protection=Protection(low=-1, high=1, sympy="asin(Max(-1, Min(1, a)))", unprotected_numpy="np.arcsin(a)"),
    parity=-1,
    python=(math.asin,),
)

ACOS = create_compiled_primitive(
    "acos",
    1,
    summary="the arccosine, with a clipped to [−1, 1]",
    function=lambda a: math.acos(_clip_to_unit_range(a)),
    inverse=lambda desired, position, a: compute_shifted_sin(desired, 1) if 0 <= desired <= math.pi else INCONSISTENT,
    slope=lambda output, position, a: -1 / math.sqrt(1 - a * a) if abs(a) < 1 else 0.0,
    numpy="np.arccos(np.clip(a, -1, 1))",
    sympy="acos(a)",
    protection=Protection(low=-1, high=1, sympy="acos(Max(-1, Min(1, a)))", unprotected_numpy="np.arccos(a)"),
    python=(math.acos,),
)

ATAN = create_compiled_primitive(
    "atan",
    1,
    summary="the arctangent",
    function=lambda a: math.atan(a),
    inverse=lambda desired, position, a: math.tan(desired) if abs(desired) < math.pi / 2 else INCONSISTENT,
    slope=lambda output, position, a: 1 / (1 + a * a),
    numpy="np.arctan(a)",
    sympy="atan(a)",
    parity=-1,
    equals=(math.atan,),
)


@inline
def _differentiate_erf(output: float, position: int, a: float) -> float:
    """Return the derivative of `erf` at `a`."""
    return 2 / math.sqrt(math.pi) * compute_exp(-a * a)


@inline
def _invert_erf(desired: float, position: int, a: float) -> float:
    """Solve `erf(a) == desired` by Winitzki's approximation (2008), refined by Newton's method."""
    log_term = math.log(1 - desired * desired)
    offset = 2 / (math.pi * _WINITZKI_CONSTANT) + log_term / 2
    squared_solution = abs(math.sqrt(offset * offset - log_term / _WINITZKI_CONSTANT) - offset)
    solution = math.copysign(math.sqrt(squared_solution), desired)
    for _ in range(_NEWTON_STEPS):
        solution -= (math.erf(solution) - desired) / _differentiate_erf(0.0, 0, solution)
    return solution


ERF = create_compiled_primitive(
    "erf",
    1,
    summary="the error function",
    function=lambda a: math.erf(a),
    inverse=_invert_erf,
    slope=_differentiate_erf,
    numpy="np.vectorize(math.erf, otypes=[float])(a)",
    sympy="erf(a)",
    parity=-1,
    equals=(math.erf,),
)
