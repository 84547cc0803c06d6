"""Symbolic regression with DEAP's `eaSimple`. The three marked lines are all that semdeap adds."""

import math
import operator
import random

from deap import algorithms, base, creator, gp, tools

import semdeap


def protected_div(a: float, b: float) -> float:
    return a / b if abs(b) > 1e-9 else 1.0


pset = gp.PrimitiveSet("MAIN", 1)
pset.renameArguments(ARG0="x")
for function in (operator.add, operator.sub, operator.mul, protected_div):
    pset.addPrimitive(function, 2)
pset.addPrimitive(math.sin, 1)
pset.addTerminal(1.0)

X = [i / 10 - 1 for i in range(21)]
y = [x**4 + x**3 + x**2 + x for x in X]


def evaluate(individual: gp.PrimitiveTree) -> tuple[float]:
    """Return the sum of absolute errors of `individual`."""
    program = gp.compile(individual, pset)
    return (sum(abs(program(x) - target) for x, target in zip(X, y, strict=True)),)


creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", semdeap.SemanticTree, fitness=creator.FitnessMin)  # 1

toolbox = base.Toolbox()
toolbox.register("evaluate", evaluate)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 17))
semdeap.register(toolbox, pset, X, y)  # 2
toolbox.register("mutate", toolbox.mutRDO)  # 3

random.seed(1)
population = [creator.Individual(gp.genHalfAndHalf(pset, 1, 4)) for _ in range(300)]
hall_of_fame = tools.HallOfFame(1)
algorithms.eaSimple(population, toolbox, cxpb=0.5, mutpb=0.4, ngen=15, halloffame=hall_of_fame, verbose=False)
best = hall_of_fame[0]
print(f"error {best.fitness.values[0]:.3g}: {best}")
