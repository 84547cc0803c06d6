"""Functions that one benchmark suite or operator prescribes.

Each abbreviates a short expression in the other primitives, and matters only because it counts as one node. The solver
therefore does not use them, and users' functions are not matched against them.
"""

import math
from dataclasses import replace

from semdeap.jit.kernel import create_scalar_kernel, inline
from semdeap.numerics.vector_math import compute_exp, compute_log
from semdeap.primitives.arithmetic import ADD, MUL, invert_division
from semdeap.primitives.call_frame import INCONSISTENT
from semdeap.primitives.primitive import Notation, Precedence, Protection, create_compiled_primitive

RECIPROCAL = create_compiled_primitive(
    "reciprocal",
    1,
    summary="1 / a, and 1 where a is 0",
    function=lambda a: 1 / a if a != 0 else 1.0,
    inverse=lambda desired, position, a: invert_division(desired, 1, 1.0, a, 1.0),
    slope=lambda output, position, a: -output / a,
    numpy="np.where(a == 0, 1.0, np.divide(1.0, a))",
    sympy="1 / a",
    notation=Notation("1/{}", Precedence.PRODUCT, (Precedence.POWER,)),
    protection=Protection(at_zero=1, unprotected_numpy="np.divide(1.0, a)"),
)

POW3 = create_compiled_primitive(
    "pow3",
    1,
    summary="a³",
    function=lambda a: a * a * a,
    inverse=lambda desired, position, a: math.copysign(abs(desired) ** (1 / 3), desired),
    slope=lambda output, position, a: 3 * a * a,
    numpy="a * a * a",
    sympy="a**3",
    notation=Notation("{}**3", Precedence.POWER, (Precedence.ATOM,)),
    parity=-1,
)


@inline
def _invert_exp_neg(desired: float, position: int, a: float) -> float:
    """Solve `exp(-a) == desired`."""
    value = -compute_log(desired)  # computed unconditionally, so that the loop is vectorized
    return value if desired > 0 else INCONSISTENT


EXP_NEG = create_compiled_primitive(
    "exp_neg",
    1,
    summary="e to the power −a",
    function=lambda a: compute_exp(-a),
    inverse=_invert_exp_neg,
    slope=lambda output, position, a: -output,
    numpy="np.exp(-a)",
    sympy="exp(-a)",
)


@inline
def _compute_expit(a: float) -> float:
    """Return the logistic function of `a`."""
    return 1 / (1 + compute_exp(-a))


@inline
def _compute_logit(probability: float) -> float:
    """Return the inverse of the logistic function, or `INCONSISTENT` unless `probability` is in (0, 1)."""
    value = compute_log(probability / (1 - probability))
    return value if 0 < probability < 1 else INCONSISTENT


EXPIT = create_compiled_primitive(
    "expit",
    1,
    summary="the logistic function, 1 / (1 + exp(−a))",
    function=lambda a: _compute_expit(a),
    inverse=lambda desired, position, a: _compute_logit(desired),
    slope=lambda output, position, a: output * (1 - output),
    numpy="1 / (1 + np.exp(-a))",
    sympy="1 / (1 + exp(-a))",
)

SUB_EXPIT = create_compiled_primitive(
    "sub_expit",
    2,
    summary="a − expit(b)",
    function=lambda a, b: a - _compute_expit(b),
    inverse=lambda desired, position, a, b: _compute_logit(a - desired) if position else desired + _compute_expit(b),
    slope=lambda output, position, a, b: -_compute_expit(b) * _compute_expit(-b) if position else 1.0,
    numpy="a - 1 / (1 + np.exp(-b))",
    sympy="a - 1 / (1 + exp(-b))",
)

# In a typed set these take a constant as their second argument, so they need names other than `add` and `mul`.
ADD_CONSTANT = replace(
    ADD,
    name="add_constant",
    summary="a + b, where b is a constant",
    function=create_scalar_kernel(lambda a, b: a + b, "add_constant_function"),
    equals=(),
)
MUL_CONSTANT = replace(
    MUL,
    name="mul_constant",
    summary="a × b, where b is a constant",
    function=create_scalar_kernel(lambda a, b: a * b, "mul_constant_function"),
    equals=(),
)
