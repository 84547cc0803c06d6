"""DEAP primitive sets and populations for tests of the toolbox.

Each `create_*_problem` function returns a primitive set, its input matrix and a target.
"""

import functools
import math
import operator
import random

import numpy as np
import plain_deap
from deap import base, creator, gp, tools
from helpers import create_arithmetic_pset, create_toolbox

from semdeap import SemanticTree

creator.create("ToolboxFitness", base.Fitness, weights=(-1.0,))
creator.create("ToolboxIndividual", SemanticTree, fitness=creator.ToolboxFitness)
Fitness = creator.ToolboxFitness
Individual = creator.ToolboxIndividual

X = np.linspace(-2, 2, 9)
X_MATRIX = X[:, np.newaxis]


def if_then_else(condition, then, otherwise):
    return then if condition else otherwise


def if_less(a, b, c, d):
    return c if a < b else d


def divide_or_zero(a, b):
    try:
        return a / b
    except ZeroDivisionError:
        return 0


def divide_arrays(a, b):
    with np.errstate(all="ignore"):
        return np.where(np.abs(b) > 1e-3, np.divide(a, b), 1.0)


def create_standard_problem():
    """Use functions from the standard library, which the engine recognizes and compiles."""
    unary_functions = math.sin, math.cos, math.exp, math.log, math.sqrt, math.tanh, abs, operator.neg
    pset = create_arithmetic_pset(
        (operator.truediv, 2), (min, 2), (max, 2), *((function, 1) for function in unary_functions)
    )
    pset.addTerminal(math.pi, name="pi")
    pset.addEphemeralConstant("digit", functools.partial(random.randint, -1, 1))
    return pset, X_MATRIX, X**3


def create_callback_problem():
    """Use user-defined functions, which the engine calls in Python."""
    pset = create_arithmetic_pset(
        (divide_or_zero, 2), (plain_deap.log, 1), (math.sqrt, 1), (if_then_else, 3), (if_less, 4), (math.pow, 2)
    )
    pset.addEphemeralConstant("real", functools.partial(random.uniform, -1, 1))
    return pset, X_MATRIX, X**3


def create_numpy_problem():
    pset = gp.PrimitiveSet("MAIN", 2)
    functions = (np.add, 2), (np.multiply, 2), (divide_arrays, 2), (np.cos, 1), (np.log, 1), (np.maximum, 2)
    for function, arity in functions:
        pset.addPrimitive(function, arity)
    return pset, np.column_stack([X, X**2]), X**3


def create_boolean_problem():
    pset = gp.PrimitiveSet("MAIN", 3)
    for function, arity in ((operator.and_, 2), (operator.xor, 2), (operator.not_, 1), (if_then_else, 3), (if_less, 4)):
        pset.addPrimitive(function, arity)
    pset.addTerminal(1)
    bits = (np.arange(8)[:, np.newaxis] >> np.arange(3)) & 1
    return pset, bits, bits.sum(axis=1) > 1


def create_typed_problem(result_type=float):
    pset = gp.PrimitiveSetTyped("MAIN", [float], result_type)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.and_, [bool, bool], bool)
    pset.addPrimitive(operator.not_, [bool], bool)
    pset.addPrimitive(if_then_else, [bool, float, float], float)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("typed", functools.partial(random.uniform, -1, 1), float)
    target = np.abs(X) if result_type is float else np.abs(X) > 1
    return pset, X_MATRIX, target


def generate_population(pset, size=30, seed=0):
    """Seed the `random` module with `seed`, and return `size` random individuals of `pset`."""
    random.seed(seed)
    return [Individual(gp.genHalfAndHalf(pset, 1, 3)) for _ in range(size)]


def create_evolution_toolbox(pset, crossover="cxX"):
    """Return a toolbox for x**4 + x with the aliases that DEAP's algorithms need."""
    toolbox = create_toolbox(pset, X, X**4 + X)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("mate", getattr(toolbox, crossover))
    toolbox.register("mutate", toolbox.mutRDO)
    return toolbox


def get_session(toolbox):
    """Return the `Session` to which the entries of `toolbox` are bound."""
    return toolbox.semantics.func.__self__
