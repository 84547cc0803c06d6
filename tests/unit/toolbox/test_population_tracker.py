import functools
import math

import pytest
from deap import algorithms, creator, gp, tools
from helpers import create_arithmetic_pset, create_toolbox, list_subtrees
from toolbox_helpers import Fitness, X, create_evolution_toolbox, generate_population

from semdeap import InputError, SemanticTree

creator.create("TreeList", list, fitness=Fitness)


@pytest.mark.parametrize("loop", ["select", "select as attribute", "varAnd", "varOr"])
def test_library_holds_subtrees_of_the_current_population(loop):
    pset = create_arithmetic_pset()
    toolbox = create_toolbox(pset, X, X**4 - 1)
    population = generate_population(pset)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", toolbox.mutRDO)
    toolbox.register("select", tools.selTournament, tournsize=2)
    if loop == "select as attribute":  # bypasses the tracker's wrapper
        toolbox.select = functools.partial(tools.selRandom)
    for _ in range(5):
        for tree in population:
            tree.fitness.values = toolbox.semanticError(tree)
        subtrees = {str(subtree) for tree in population for subtree in list_subtrees(tree)}
        parents = toolbox.select(population, 30) if loop.startswith("select") else population
        if loop == "varOr":
            offspring = algorithms.varOr(parents, toolbox, 30, 0.5, 0.5)
        else:
            offspring = algorithms.varAnd(parents, toolbox, 0.5, 0.5)
        library = toolbox.library()
        assert len(library) > 5
        assert set(map(str, library)) <= subtrees
        if loop == "select":
            library_outputs = {toolbox.semantics(tree).tobytes() for tree in library}
            # Outputs that contain zeros are skipped, because 0.0 and -0.0 have different bytes.
            expected = {outputs.tobytes() for outputs in map(toolbox.semantics, population) if outputs.all()}
            assert library_outputs >= expected
        population = offspring


def test_library_includes_every_tree_of_a_multi_tree_individual():
    pset = create_arithmetic_pset()
    toolbox = create_evolution_toolbox(pset)
    tree_of_other_pset = SemanticTree.from_string("erfc(x)", create_arithmetic_pset((math.erfc, 1)))
    texts = ["add(x, x)", "mul(x, x)", "mul(x, mul(x, x))", "sub(x, x)"]
    trees = [SemanticTree.from_string(text, pset) for text in texts]
    population = [creator.TreeList([*trees[:2], tree_of_other_pset]), creator.TreeList(trees[2:])]
    for individual in population:
        individual.fitness.values = (1.0,)
    parent = toolbox.clone(toolbox.select(population, 2)[0])
    toolbox.mutate(parent[1])
    assert set(map(str, toolbox.library())) == {"x", *texts}


def test_operator_rejects_a_multi_tree_individual():
    pset = create_arithmetic_pset()
    individual = creator.TreeList(generate_population(pset, 2))
    with pytest.raises(InputError, match="expected one tree"):
        create_evolution_toolbox(pset).mutate(individual)
