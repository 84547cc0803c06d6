"""Further functions for formula strings and the solver. Users' functions are not matched against them."""

import math

from semdeap.jit.kernel import inline
from semdeap.primitives.call_frame import INCONSISTENT
from semdeap.primitives.primitive import Protection, create_compiled_primitive

_LN_10 = math.log(10)
_LN_2 = math.log(2)


@inline
def _reject_underflow(power: float) -> float:
    """Return `power`, the inverse of a logarithm, or `INCONSISTENT` if it has underflowed to 0."""
    return power if power > 0 else INCONSISTENT


LOG10 = create_compiled_primitive(
    "log10",
    1,
    summary="the base-10 logarithm of |a|, and 0 where a is 0",
    function=lambda a: math.log10(abs(a)) if a != 0 else 0.0,
    inverse=lambda desired, position, a: _reject_underflow(10.0**desired),
    slope=lambda output, position, a: 1 / (a * _LN_10),
    numpy="np.where(a == 0, 0.0, np.log10(np.abs(a)))",
    sympy="log(a, 10)",
    protection=Protection(low=0, sympy="log(Abs(a), 10)", at_zero=0, unprotected_numpy="np.log10(a)"),
)

LOG2 = create_compiled_primitive(
    "log2",
    1,
    summary="the base-2 logarithm of |a|, and 0 where a is 0",
    function=lambda a: math.log2(abs(a)) if a != 0 else 0.0,
    inverse=lambda desired, position, a: _reject_underflow(2.0**desired),
    slope=lambda output, position, a: 1 / (a * _LN_2),
    numpy="np.where(a == 0, 0.0, np.log2(np.abs(a)))",
    sympy="log(a, 2)",
    protection=Protection(low=0, sympy="log(Abs(a), 2)", at_zero=0, unprotected_numpy="np.log2(a)"),
)

SINH = create_compiled_primitive(
    "sinh",
    1,
    summary="the hyperbolic sine",
    function=lambda a: math.sinh(a),
    inverse=lambda desired, position, a: math.asinh(desired),
    slope=lambda output, position, a: math.cosh(a),
    numpy="np.sinh(a)",
    sympy="sinh(a)",
    parity=-1,
)

COSH = create_compiled_primitive(
    "cosh",
    1,
    summary="the hyperbolic cosine",
    function=lambda a: math.cosh(a),
    inverse=lambda desired, position, a: math.acosh(desired) if desired >= 1 else INCONSISTENT,
    slope=lambda output, position, a: math.sinh(a),
    numpy="np.cosh(a)",
    sympy="cosh(a)",
    parity=1,
)
