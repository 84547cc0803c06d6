"""A DEAP script that uses the custom primitive and operator from `extensions.py`."""

import operator

import numpy as np
from common import create_toolbox, run_evolution
from deap import gp
from extensions import CUBE, mutate_best_of_three

pset = gp.PrimitiveSet("MAIN", 1)
for function in (operator.add, operator.sub, operator.mul):
    pset.addPrimitive(function, 2)
pset.addPrimitive(CUBE, 1)
pset.addTerminal(1.0)

x = np.linspace(-1, 1, 20)
toolbox = create_toolbox(pset, x, (x * x + x + 1) ** 3 - x)
toolbox.register("mutate", mutate_best_of_three, toolbox=toolbox)
run_evolution(toolbox, generations=10)
