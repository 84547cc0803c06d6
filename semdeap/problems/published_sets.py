"""The primitive sets of the symbolic regression suites, as McDermott et al. (2012) list them."""

from typing import NamedTuple

from semdeap.engine.symbols.distributions import DistributionFamily, ScaledDistribution
from semdeap.primitives.arithmetic import ADD, DIV, MUL, NEG, POW, SQRT, SQUARE, SUB
from semdeap.primitives.primitive import Primitive
from semdeap.primitives.specialized import ADD_CONSTANT, EXP_NEG, MUL_CONSTANT, POW3, RECIPROCAL
from semdeap.primitives.transcendental import COS, EXP, LOG, SIN, TAN, TANH


class Exponent:
    """The type of the constant in x^c, which is uniform within `bounds`."""

    bounds = (0.0, 5.0)


class Coefficient:
    """The type of the constant in x + c and in x·c, which is uniform within `bounds`."""

    bounds = (-5.0, 5.0)


class PublishedSet(NamedTuple):
    """The primitive set of a benchmark suite.

    Attributes:
        functions: The functions that accept any subtree as an argument.
        constants: The distribution of the ephemeral constants, or None if there are none.
        parametric_functions: The functions of a subtree and a random constant, with the type of that constant. No
            other argument accepts the type.
    """

    functions: tuple[Primitive, ...]
    constants: ScaledDistribution | None = None
    parametric_functions: tuple[tuple[Primitive, type[Exponent | Coefficient]], ...] = ()


_KOZA = PublishedSet((ADD, SUB, MUL, DIV, SIN, COS, EXP, LOG))
_KEIJZER = PublishedSet((ADD, MUL, RECIPROCAL, NEG, SQRT), ScaledDistribution(DistributionFamily.NORMAL, scale=5.0))
_KORNS = PublishedSet(
    (*_KOZA.functions, SQUARE, POW3, SQRT, TAN, TANH), ScaledDistribution(DistributionFamily.FINITE_DOUBLE)
)
_VLADISLAVLEVA_A = PublishedSet(
    (ADD, SUB, MUL, DIV, SQUARE),
    parametric_functions=((POW, Exponent), (ADD_CONSTANT, Coefficient), (MUL_CONSTANT, Coefficient)),
)
_VLADISLAVLEVA_B = _VLADISLAVLEVA_A._replace(functions=(*_VLADISLAVLEVA_A.functions, EXP, EXP_NEG))
_VLADISLAVLEVA_C = _VLADISLAVLEVA_B._replace(functions=(*_VLADISLAVLEVA_B.functions, SIN, COS))

# By suite name or problem name. The Feynman equations have no published set for genetic programming.
PUBLISHED_SETS = {
    "nguyen": _KOZA,
    "pagie": _KOZA,
    "keijzer": _KEIJZER,
    "korns": _KORNS,
    **{f"vladislavleva/{number}": _VLADISLAVLEVA_A for number in (4, 5, 8)},
    **{f"vladislavleva/{number}": _VLADISLAVLEVA_B for number in (1, 6)},
    **{f"vladislavleva/{number}": _VLADISLAVLEVA_C for number in (2, 3, 7)},
}


def get_published_set(problem_name: str) -> PublishedSet | None:
    """Return the published set of the benchmark `problem_name`, or None if it has none."""
    suite_name = problem_name.partition("/")[0]
    return PUBLISHED_SETS.get(problem_name, PUBLISHED_SETS.get(suite_name))
