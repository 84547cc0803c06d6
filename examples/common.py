"""The DEAP boilerplate that the other examples share."""

import random
from typing import Any

from deap import algorithms, base, creator, gp, tools

import semdeap

creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", semdeap.SemanticTree, fitness=creator.FitnessMin)


def create_toolbox(pset: gp.PrimitiveSetTyped, X: Any, y: Any) -> base.Toolbox:
    """Return a toolbox that fits trees of `pset` to the cases `X` and `y`, with subtree crossover and RDO."""
    toolbox = base.Toolbox()
    semdeap.register(toolbox, pset, X, y)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", toolbox.cxX)
    toolbox.register("mutate", toolbox.mutRDO)
    return toolbox


def run_evolution(toolbox: base.Toolbox, generations: int = 20) -> None:
    """Evolve a population for `generations` with the operators in `toolbox`, and print the best individual."""
    random.seed(1)
    population = toolbox.initSemantic(creator.Individual, 300)
    hall_of_fame = tools.HallOfFame(1)
    algorithms.eaSimple(
        population, toolbox, cxpb=0.4, mutpb=0.6, ngen=generations, halloffame=hall_of_fame, verbose=False
    )
    best = hall_of_fame[0]
    print(f"error {best.fitness.values[0]:.3g}: {best}")
