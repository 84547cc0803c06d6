"""Even parity of five bits, with Booleans as 0 and 1."""

import itertools
import operator

from common import create_toolbox, run_evolution
from deap import gp

pset = gp.PrimitiveSet("MAIN", 5, "b")
for function in (operator.and_, operator.or_, operator.xor):
    pset.addPrimitive(function, 2)
pset.addPrimitive(operator.not_, 1)
pset.addTerminal(1)

X = list(itertools.product((0, 1), repeat=5))
y = [1 - sum(row) % 2 for row in X]
run_evolution(create_toolbox(pset, X, y))
