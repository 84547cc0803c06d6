"""Logic gates. The engine evaluates them by their truth tables, and inverts them by trying both values."""

import operator
from typing import Any

import numpy as np

from semdeap.primitives.primitive import Notation, Precedence, Primitive


def _create_gate(name: str, arity: int, numpy: str, **fields: Any) -> Primitive:
    """Return a Boolean `Primitive` with `fields`, whose function evaluates the NumPy expression `numpy`."""

    def evaluate_gate(*arguments: Any) -> Any:
        # Return NumPy values for NumPy arguments, since `~` is a logical negation only for those.
        output = gate.on_arrays(*arguments)
        if any(isinstance(argument, np.generic) or np.ndim(argument) for argument in arguments):
            return output
        return bool(output)

    gate = Primitive(evaluate_gate, arity, name=name, numpy=numpy, **fields)
    return gate


AND = _create_gate(
    "and_",
    2,
    "np.logical_and(a, b)",
    summary="a and b",
    sympy="And(a, b)",
    notation=Notation("{} and {}", Precedence.AND, (Precedence.AND, Precedence.AND)),
    equals=(operator.and_, np.logical_and),
)
OR = _create_gate(
    "or_",
    2,
    "np.logical_or(a, b)",
    summary="a or b",
    sympy="Or(a, b)",
    notation=Notation("{} or {}", Precedence.OR, (Precedence.NOT, Precedence.NOT), is_associative=True),
    equals=(operator.or_, np.logical_or),
)
NOT = _create_gate(
    "not_",
    1,
    "np.logical_not(a)",
    summary="not a",
    sympy="Not(a)",
    notation=Notation("not {}", Precedence.NOT, (Precedence.NOT,)),
    equals=(operator.not_, np.logical_not),
)
NAND = _create_gate("nand", 2, "np.logical_not(np.logical_and(a, b))", summary="not (a and b)", sympy="Nand(a, b)")
NOR = _create_gate("nor", 2, "np.logical_not(np.logical_or(a, b))", summary="not (a or b)", sympy="Nor(a, b)")
XOR = _create_gate(
    "xor",
    2,
    "np.logical_xor(a, b)",
    summary="a or b, but not both",
    sympy="Xor(a, b)",
    notation=Notation("{} xor {}", Precedence.XOR, (Precedence.NOT, Precedence.NOT), is_associative=True),
    equals=(operator.xor,),
)
XNOR = _create_gate(
    "xnor", 2, "np.logical_not(np.logical_xor(a, b))", summary="both or neither", sympy="Not(Xor(a, b))"
)
IF = _create_gate(
    "if_",
    3,
    "np.where(a, b, c) != 0",
    summary="b if a, and otherwise c",
    sympy="ITE(a, b, c)",
    notation=Notation("{1} if {0} else {2}", Precedence.CONDITIONAL, (Precedence.NOT, Precedence.NOT, Precedence.NOT)),
)
