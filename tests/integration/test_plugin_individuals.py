"""Individuals keep the attributes that plugins set, as in DEAP, and exceptions are attributed to their plugin."""

import pytest
from deap import gp, tools

import semdeap
from semdeap.plugins import PluginError


def get_plugin_path(function):
    return f"{__name__}:{function.__name__}"


def increment_age(individual):
    individual.age = getattr(individual, "age", 0) + 1
    return (individual,)


def append_to_history(individual):
    vars(individual).setdefault("history", []).append(0)
    individual.age = len(individual.history)
    return (individual,)


def grow_and_increment_age(individual, pset):
    increment_age(individual)
    individual[:] = [pset.mapping["sin"]] * 20 + individual[:]
    return (individual,)


def replace_with_new_tree(individual):
    increment_age(individual)
    return (gp.PrimitiveTree(individual),)


def select_and_increment_age(individuals, k):
    individuals.reverse()
    for individual in individuals:
        increment_age(individual)
    return tools.selRandom(individuals, k)


def create_aged_tree(pset):
    tree = semdeap.SemanticTree(gp.genFull(pset, 1, 2))
    tree.age = 3
    return tree


class AgingStatistic:
    def next_generation(self, population):
        for individual in population:
            increment_age(individual)

    def __call__(self, individuals):
        return 0


def summarize_ages(individuals):
    ages = [getattr(individual, "age", 0) for individual in individuals]
    return {"min": min(ages), "max": max(ages)}


def get_final_ages(problem="R1", setup="PLUGIN", operator=None, statistics=(), **keys):
    """Return the minimum and maximum age after three generations of breeding."""
    if operator:
        keys["operators"] = {"PLUGIN": get_plugin_path(operator)}
    statistics = [*statistics, get_plugin_path(summarize_ages)]
    _, logbook = semdeap.run(problem, setup, population=21, generations=4, statistics=statistics, **keys)
    return logbook[3]["summarize_ages.min"], logbook[3]["summarize_ages.max"]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"problem": "circuit/ADD2"},
        {"cases.sample": 0.5},
        {"islands.count": 3, "islands.interval": 1},
        {"selection": "deap.tools:selRoulette"},
        {"operator": append_to_history},
    ],
)
def test_attribute_set_by_operator_persists(keys):
    assert get_final_ages(**{"operator": increment_age} | keys) == (3, 3)


@pytest.mark.parametrize(
    "keys",
    [
        {"selection": get_plugin_path(select_and_increment_age)},
        {"selection": get_plugin_path(select_and_increment_age), "elitism": 2},
        {"survival": get_plugin_path(select_and_increment_age)},
        {"initialization": get_plugin_path(create_aged_tree)},
        {"initialization": get_plugin_path(create_aged_tree), "survival": "nsga2"},
        {"statistics": [get_plugin_path(AgingStatistic)]},
    ],
)
def test_attribute_is_inherited_through_built_in_operators(keys):
    assert get_final_ages(setup="X+M 0.5", **keys) == (3, 3)


@pytest.mark.parametrize("keys", [{"max_depth": 15}, {"max_depth": 100, "max_size": 20}])
def test_rejected_child_leaves_attributes_of_parent_unchanged(keys):
    assert get_final_ages(operator=grow_and_increment_age, **keys) == (0, 0)


def test_new_tree_has_no_attributes_of_its_parent():
    assert get_final_ages(operator=replace_with_new_tree) == (0, 0)


def exhaust_unary(individual):
    return next(iter(()))


def exhaust_binary(first, second):
    return next(iter(()))


@pytest.mark.parametrize("island_count", [1, 2])
@pytest.mark.parametrize(
    "keys",
    [
        {"setup": "PLUGIN", "operators.PLUGIN": get_plugin_path(exhaust_unary)},
        {"selection": get_plugin_path(exhaust_binary)},
        {"survival": get_plugin_path(exhaust_binary)},
        {"fitness": get_plugin_path(exhaust_binary)},
        {"statistics": get_plugin_path(exhaust_unary)},
    ],
)
def test_stop_iteration_is_attributed_to_plugin(keys, island_count):
    with pytest.raises(PluginError, match=r"(?s)exhaust_\w+\) raised StopIteration.*next\(iter"):
        semdeap.run("R1", **{"setup": "X"} | keys, population=10, generations=2, islands__count=island_count)
