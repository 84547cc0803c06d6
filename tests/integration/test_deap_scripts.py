"""The toolbox in complete DEAP scripts: with DEAP's algorithms, in threads and processes, and in the examples."""

import copy
import functools
import math
import multiprocessing
import operator
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import plain_deap
import pytest
from deap import algorithms, base, creator, gp, tools
from helpers import ROOT, create_arithmetic_pset, create_toolbox, evaluate_with_deap, mark_slow, run_process
from toolbox_helpers import (
    X_MATRIX,
    X,
    create_boolean_problem,
    create_callback_problem,
    create_numpy_problem,
    create_standard_problem,
    create_typed_problem,
    generate_population,
    get_session,
)

import semdeap
from semdeap import SemanticTree
from semdeap.operators.registry import OPERATORS

POPULATION_SIZE = 40


def is_well_typed(tree, pset):
    required_types = [pset.ret]
    for node in tree:
        if not issubclass(node.ret, required_types.pop()):
            return False
        required_types += reversed(getattr(node, "args", ()))
    return not required_types


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:the children of")
@pytest.mark.parametrize(
    "create_problem",
    [
        create_standard_problem,
        create_callback_problem,
        create_numpy_problem,
        create_boolean_problem,
        create_typed_problem,
        functools.partial(create_typed_problem, bool),
    ],
    ids=["standard", "callbacks", "numpy", "boolean", "typed float", "typed bool"],
)
def test_every_operator_works_in_place_and_agrees_with_compile(create_problem):
    pset, inputs, target = create_problem()
    toolbox = create_toolbox(pset, inputs, target)
    population = generate_population(pset, 12)
    toolbox.setLibrary(population)
    for name, record in OPERATORS.items():
        arity = record.parent_count
        entry = getattr(toolbox, ("mut" if arity == 1 else "cx") + name)
        for start in range(0, len(population), arity):
            parents = copy.deepcopy(population[start : start + arity])
            children = entry(*parents, max_height=7)
            assert isinstance(children, tuple)
            assert list(map(id, children)) == list(map(id, parents))
            for child in children:
                assert is_well_typed(child, pset)
                assert child.height == gp.PrimitiveTree(child).height <= 7
                expected = evaluate_with_deap(child, pset, inputs.tolist())
                np.testing.assert_array_equal(toolbox.semantics(child), expected)
                assert str(SemanticTree.from_string(str(child), pset)) == str(child)


def build_script(algorithm, register_first):
    """Return a function that runs `algorithm` from a fixed seed and returns the final population as text.

    `register_first` is whether `semdeap.register` precedes the script's other registrations.
    """
    pset = create_arithmetic_pset((plain_deap.div, 2))
    toolbox = base.Toolbox()
    history = tools.History()

    def evaluate(tree):
        return (np.abs(evaluate_with_deap(tree, pset, X_MATRIX.tolist()) - X**5 - X).sum(),)

    if register_first:
        semdeap.register(toolbox, pset, X, X**5 + X)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("evaluate", evaluate)
    if not register_first:
        semdeap.register(toolbox, pset, X, X**5 + X)
    toolbox.register("mate", toolbox.cxSASES)
    toolbox.register("mutate", toolbox.mutRDO)
    toolbox.decorate("mutate", gp.staticLimit(operator.attrgetter("height"), 8), history.decorator)

    def run_script():
        population = generate_population(pset, POPULATION_SIZE, seed=2)
        history.update(population)
        initial_fitness = min(map(evaluate, population))
        hall_of_fame = tools.HallOfFame(1)
        algorithm(population, toolbox, halloffame=hall_of_fame)
        assert hall_of_fame[0].fitness.values < initial_fitness
        return list(map(str, population))

    return run_script


def run_custom_loop(population, toolbox, halloffame, vary):
    """Evolve `population` with the function `vary`, without calling `toolbox.select`."""
    for _ in range(6):
        for tree in population:
            tree.fitness.values = toolbox.evaluate(tree)
        halloffame.update(population)
        population[:] = vary(tools.selTournament(population, POPULATION_SIZE, 3), toolbox)


EVOLUTION_STRATEGY_OPTIONS = {"mu": POPULATION_SIZE, "cxpb": 0.4, "mutpb": 0.5, "ngen": 5, "verbose": False}
HARM_OPTIONS = {"alpha": 0.05, "beta": 10, "gamma": 0.25, "rho": 0.9, "nbrindsmodel": 100, "verbose": False}
ALGORITHMS = {
    "eaSimple": functools.partial(algorithms.eaSimple, cxpb=0.5, mutpb=0.5, ngen=5, verbose=False),
    "eaMuPlusLambda": functools.partial(algorithms.eaMuPlusLambda, lambda_=40, **EVOLUTION_STRATEGY_OPTIONS),
    "eaMuCommaLambda": functools.partial(algorithms.eaMuCommaLambda, lambda_=60, **EVOLUTION_STRATEGY_OPTIONS),
    "harm": functools.partial(gp.harm, cxpb=0.5, mutpb=0.5, ngen=4, **HARM_OPTIONS),
    "varAnd": functools.partial(run_custom_loop, vary=functools.partial(algorithms.varAnd, cxpb=0.5, mutpb=0.5)),
    "varOr": functools.partial(
        run_custom_loop, vary=functools.partial(algorithms.varOr, lambda_=POPULATION_SIZE, cxpb=0.4, mutpb=0.5)
    ),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)
def test_deap_algorithm_improves_fitness_and_is_reproducible(algorithm):
    run_script = build_script(algorithm, register_first=True)
    expected = run_script()
    assert run_script() == expected
    assert build_script(algorithm, register_first=False)() == expected


def test_case_errors_drive_deap_lexicase_selection():
    random.seed(0)
    creator.create("CaseFitness", base.Fitness, weights=(-1.0,) * len(X))
    creator.create("CaseIndividual", SemanticTree, fitness=creator.CaseFitness)
    toolbox = create_toolbox(create_arithmetic_pset(), pd.DataFrame({"x": X}), pd.Series(X**3 + X))
    toolbox.register("evaluate", toolbox.caseErrors)
    toolbox.register("select", tools.selLexicase)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", toolbox.mutSDO)
    population = toolbox.initSemantic(creator.CaseIndividual, POPULATION_SIZE)
    algorithms.eaSimple(population, toolbox, 0.3, 0.7, 5, verbose=False)
    assert min(sum(individual.fitness.values) for individual in population) == 0


def test_node_store_stays_bounded_while_two_toolboxes_share_trees():
    pset = create_arithmetic_pset()
    pset.addEphemeralConstant("flat", random.random)
    toolbox = create_toolbox(pset, X, X**7)
    other_toolbox = create_toolbox(pset, 2 * X, X)
    population = generate_population(pset, 20)
    toolbox.register("evaluate", toolbox.semanticError)
    toolbox.register("select", tools.selRandom)
    toolbox.register("mate", toolbox.cxAGX, max_height=5)
    toolbox.register("mutate", toolbox.mutM, max_height=5)
    store = get_session(toolbox).engine.store
    capacities = []
    for _ in range(4):
        algorithms.eaSimple(population, toolbox, 0.3, 0.7, 250, verbose=False)
        capacities.append(len(store.nodes))
        expected = evaluate_with_deap(population[0], pset, 2 * X_MATRIX)
        np.testing.assert_array_equal(other_toolbox.semantics(population[0]), expected)
    assert capacities[1] == capacities[-1]


@pytest.mark.parametrize(("case_count", "depth"), [(9, 150), (100_000, 22)])
def test_sdo_replaces_the_deepest_node(case_count, depth):
    pset = create_arithmetic_pset((math.tanh, 1))
    x = np.linspace(0.1, 1, case_count)
    target = x * x
    for _ in range(depth):
        target = np.tanh(target)
    toolbox = create_toolbox(pset, x, target)
    toolbox.setLibrary([SemanticTree.from_string("mul(x, x)", pset)])
    parent = SemanticTree.from_string("tanh(" * depth + "x" + ")" * depth, pset)
    (child,) = toolbox.mutSDO(parent, max_height=None)
    assert str(child) == "tanh(" * depth + "mul(x, x)" + ")" * depth


def test_entry_works_in_a_spawned_process():
    pset, inputs, target = create_callback_problem()
    toolbox = create_toolbox(pset, inputs, target)
    population = generate_population(pset)
    expected = list(map(toolbox.semanticError, population))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(toolbox.semanticError, population) == expected


def test_entry_is_thread_safe():
    pset = create_arithmetic_pset((math.erfc, 1), (math.sin, 1))
    toolbox = create_toolbox(pset, X, X**3)
    population = generate_population(pset, 500)
    expected = [np.abs(evaluate_with_deap(tree, pset, X_MATRIX) - X**3).sum() for tree in population]
    with ThreadPoolExecutor(4) as executor:
        errors = [error for (error,) in executor.map(toolbox.semanticError, population)]
    assert errors == pytest.approx(expected)


def test_concurrent_runs_equal_sequential_runs():
    def find_best_program(seed):
        best, _ = semdeap.run("R1", "M+RDO 0.3", seed, population=100, generations=10)
        return str(best)

    seeds = range(6)
    with ThreadPoolExecutor(2) as executor:
        assert list(executor.map(find_best_program, seeds)) == list(map(find_best_program, seeds))


@pytest.mark.parametrize("name", ["parity", "typed", "extended", *mark_slow("regression", "multiplexer")])
def test_example_script_solves_its_problem(name):
    stdout = run_process(sys.executable, ROOT / "examples" / f"{name}.py").stdout
    error = stdout.removeprefix("error ").partition(":")[0]
    assert float(error) < 1e-9
