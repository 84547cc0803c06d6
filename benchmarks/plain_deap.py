"""Standard GP at the thesis's settings, written as DEAP's users write it: the baseline of every speedup."""

import math
import operator
import random
import time
from typing import Any, NamedTuple

import oracle
from deap import algorithms, base, creator, gp, tools

POPULATION_SIZE = 500
MAX_HEIGHT = 14
MAX_ERROR = 1e15


class Script(NamedTuple):
    """A DEAP script's setup. `cases` has a tuple of inputs for each value of `target`."""

    toolbox: Any
    pset: Any
    cases: list[Any]
    target: list[Any]


class ScriptResult(NamedTuple):
    """The outcome of one run of a script."""

    cpu_seconds: float
    best_error: float


def div(a: float, b: float) -> float:
    return a / b if b != 0 else 1.0


def log(a: float) -> float:
    return math.log(abs(a)) if a != 0 else 0.0


def nand(a: bool, b: bool) -> bool:
    return not (a and b)


def nor(a: bool, b: bool) -> bool:
    return not (a or b)


def _create_pset(input_count: int, is_regression: bool) -> gp.PrimitiveSet:
    pset = gp.PrimitiveSet("MAIN", input_count)
    arities: dict[Any, int] = dict.fromkeys((operator.and_, operator.or_, nand, nor), 2)
    if is_regression:
        arities = dict.fromkeys((operator.add, operator.sub, operator.mul, div), 2)
        arities |= dict.fromkeys((math.sin, math.cos, math.exp, log), 1)
        if input_count == 1:
            pset.addTerminal(1.0)
    for function, arity in arities.items():
        pset.addPrimitive(function, arity)
    return pset


def build_script(problem: str, tree_class: type = gp.PrimitiveTree) -> Script:
    """Set up the script for one of the thesis's regression problems, or a Boolean one whose name starts with N."""
    inputs, target_array = oracle.generate_cases(problem)
    cases = list(zip(*(column.tolist() for column in inputs.values()), strict=True))
    target = target_array.tolist()
    pset = _create_pset(len(inputs), problem in oracle.REGRESSION)

    def evaluate(individual: Any) -> tuple[float]:
        program = gp.compile(individual, pset)
        try:
            error = sum(abs(program(*case) - expected) for case, expected in zip(cases, target, strict=False))
        except OverflowError, ValueError:
            error = MAX_ERROR
        return (error if error < MAX_ERROR else MAX_ERROR,)

    for name in ("Minimum", "Program"):
        vars(creator).pop(name, None)  # `creator` warns when a class is defined again
    creator.create("Minimum", base.Fitness, weights=(-1.0,))
    creator.create("Program", tree_class, fitness=creator.Minimum)
    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Program(gp.genHalfAndHalf(pset, 1, 5)))
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", gp.mutUniform, expr=lambda pset, type_: gp.genGrow(pset, 0, 4), pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), MAX_HEIGHT))
    return Script(toolbox, pset, cases, target)


def run_script(toolbox: Any, seed: int, cxpb: float = 1.0, mutpb: float = 0.0, generations: int = 99) -> ScriptResult:
    """Run `eaSimple` from a new population, for `generations` after the initial one."""
    random.seed(seed)
    start = time.process_time()
    hall_of_fame = tools.HallOfFame(1)
    population = [toolbox.individual() for _ in range(POPULATION_SIZE)]
    algorithms.eaSimple(population, toolbox, cxpb, mutpb, generations, halloffame=hall_of_fame, verbose=False)
    return ScriptResult(time.process_time() - start, hall_of_fame[0].fitness.values[0])
