"""The 11-bit multiplexer, with a user-defined `if_then_else`."""

import itertools
import operator

from common import create_toolbox, run_evolution
from deap import gp


def if_then_else(condition: int, then: int, otherwise: int) -> int:
    return then if condition else otherwise


pset = gp.PrimitiveSet("MAIN", 11, "b")
for function, arity in ((operator.and_, 2), (operator.or_, 2), (operator.not_, 1), (if_then_else, 3)):
    pset.addPrimitive(function, arity)

X = list(itertools.product((0, 1), repeat=11))
y = [data[a0 + 2 * a1 + 4 * a2] for a0, a1, a2, *data in X]  # three address bits select one of eight data bits
run_evolution(create_toolbox(pset, X, y))
