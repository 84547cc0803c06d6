"""Regression of a piecewise function, with a typed primitive set that mixes floats and Booleans."""

import operator

import numpy as np
from common import create_toolbox, run_evolution
from deap import gp


def if_then_else(condition: bool, then: float, otherwise: float) -> float:
    return then if condition else otherwise


pset = gp.PrimitiveSetTyped("MAIN", [float, float], float)
for function in (operator.add, operator.sub, operator.mul):
    pset.addPrimitive(function, [float, float], float)
pset.addPrimitive(operator.lt, [float, float], bool)
pset.addPrimitive(operator.not_, [bool], bool)
pset.addPrimitive(if_then_else, [bool, float, float], float)
pset.addTerminal(1.0, float)

X = np.random.default_rng(0).uniform(-2, 2, (40, 2))
y = np.where(X[:, 0] < X[:, 1], X[:, 0] * X[:, 1], X[:, 1] + 1)
run_evolution(create_toolbox(pset, X, y))
