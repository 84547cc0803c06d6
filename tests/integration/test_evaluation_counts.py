"""Each operator's recorded evaluation count equals the number of programs that it evaluates.

A fitness function counts the programs that a run scores. A primitive at the root of each parent counts those that an
operator evaluates itself.
"""

import random

import numpy as np
import pytest
from deap import gp
from helpers import configure_operator

import semdeap
from semdeap.engine.engine import Engine
from semdeap.engine.symbols.distributions import UniformDistribution
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.operators.base import BoundOperator
from semdeap.operators.registry import OPERATORS
from semdeap.params.experiment_parser import create_experiment
from semdeap.primitives.arithmetic import ADD, MUL
from semdeap.primitives.transcendental import SIN
from semdeap.sweep.run_group import RunGroup
from semdeap.trees.codec import Codec

DISCARDING_OPERATORS = {"KLX", "SDC", "SDM", "TUNE", "LDO", "SIMP"}
scored_programs = []


def count_fitness_calls(outputs, y):
    scored_programs.append(None)
    return np.abs(outputs - y).sum()


def select_better_of_two(individual, toolbox, expr, pset):
    candidates = [gp.mutUniform(toolbox.clone(individual), expr, pset)[0] for _ in range(2)]
    return (min(candidates, key=toolbox.semanticError),)


def run_setup(setup, **keys):
    experiment = create_experiment({"problems": "R1", "setups": setup, "success.stop": False} | keys)
    (problem,) = experiment.problems
    return RunGroup(problem, None, experiment.setups[0], 1, 100).run_search(0)


def measure_count_increase(setup, keys, short_budget, long_budget):
    """Return the increase in the recorded count and in the fitness calls, which cancels calls outside the search."""
    counts = []
    for budget in (short_budget, long_budget):
        scored_programs.clear()
        result = run_setup(setup, fitness=f"{__name__}:count_fitness_calls", **keys, **budget)
        counts.append((result.evaluations, len(scored_programs)))
    return np.subtract(counts[1], counts[0])


@pytest.mark.parametrize("name", [*sorted(OPERATORS.keys() - DISCARDING_OPERATORS), "PLUGIN"])
def test_recorded_evaluations_equal_fitness_calls(name):
    rng = random.Random(name)
    keys = {
        "problems": rng.choice(["R1", "F10", "NPAR4"]),
        "population": rng.randrange(10, 30),
        "elitism": rng.randrange(3),
        "islands.count": rng.randrange(1, 3),
        "operators.PLUGIN": f"{__name__}:select_better_of_two",
    }
    recorded, scored = measure_count_increase(name, keys, {"generations": 1}, {"generations": 5})
    assert recorded == scored > 0


def test_generation_past_budget_is_not_scored():
    budgets = {"max_evaluations": 20}, {"max_evaluations": 110}
    assert measure_count_increase("X", {"population": 20}, *budgets).tolist() == [80, 80]


@pytest.mark.parametrize("name", ["X", "SSC", "SASES", "SAC"])
def test_subtree_crossovers_get_equal_generations_from_budget(name):
    result = run_setup(name, population=100, max_evaluations=5000)
    assert (len(result.history.rows), result.evaluations) == (50, 5000)


@pytest.mark.parametrize("population", [10, 11])
def test_klx_counts_every_candidate(population):
    crossover_count = (population + 1) // 2 * 3
    assert run_setup("KLX", population=population, generations=2, KLX__tries=3).evaluations == (
        population + 2 * crossover_count
    )


@pytest.mark.parametrize(("lower", "expected"), [(0.0, 1), (1e16, 0)])
def test_sdc_counts_dropped_child_unless_it_is_a_copy(lower, expected, monkeypatch):
    kernel_counts = []
    run_kernel = BoundOperator.run_kernel

    def record_count(*arguments):
        kernel_counts.append(run_kernel(*arguments))
        return kernel_counts[-1]

    monkeypatch.setattr(BoundOperator, "run_kernel", record_count)
    result = run_setup("SDC", population=11, generations=2, SDC__lower=lower, SDC__tries=100)
    assert result.evaluations - 2 * 11 - sum(kernel_counts) == expected


class RootProbe:
    """An engine whose parents have an identity function at the root, which no operator can add elsewhere.

    All leaves are distinct constants, so that each candidate is a new program.
    """

    def __init__(self, seed, invert=lambda desired, position, value: desired):
        calls = []
        self.calls = calls

        def probe(value):
            calls.append(value)
            return value

        primitive = semdeap.Primitive(probe, 1, invert, slope=lambda output, position, value: 1.0)
        self.pset = gp.PrimitiveSet("MAIN", 0)
        for function in (ADD, MUL, SIN, primitive):
            self.pset.addPrimitive(function, function.arity, function.name)
        self.pset.addEphemeralConstant("constant", UniformDistribution(-1, 1))
        symbol_table = SymbolTable(self.pset, None, 1)
        symbol_table.pset_symbols = [
            symbol for symbol in symbol_table.pset_symbols if symbol_table.nodes[symbol].name != "probe"
        ]
        self.pset.primitives[object].pop()
        self.engine = Engine(symbol_table, np.empty((1, 0)), np.array([2.5]))
        self.engine.workspace.random.state = seed
        self.codec = Codec(self.engine)
        random.seed(seed)

    def create_parents(self, count):
        trees = [[self.pset.mapping["probe"], *gp.genFull(self.pset, 2, 3)] for _ in range(count)]
        parents = np.array([self.codec.encode(tree) for tree in trees], np.int32)
        self.engine.build_library(parents)
        return parents


@pytest.mark.parametrize("name", OPERATORS)
def test_discarded_count_equals_evaluated_programs_other_than_children(name):
    probe = RootProbe(seed=3)
    operator = OPERATORS[name]
    leaves_only = {"terminal_probability": 1.0, "equal_depth": False}
    bound_operator = operator.bind_to_engine(probe.engine, configure_operator(name, **leaves_only, lower=0.1))
    expected = 0
    for parents in probe.create_parents(30).reshape(-1, operator.parent_count):
        first_new_node = probe.engine.store.node_count
        probe.calls.clear()
        children = bound_operator(parents)
        evaluated_count = len(probe.calls)
        if name in ("TUNE", "LDO") and probe.calls[-1] in probe.calls[:-1]:
            evaluated_count -= 1  # after a failed step, the tuner restores constants that it has already scored
        if name == "LDO":
            evaluated_count += 1  # it also scores the parent, whose outputs are cached
        has_probe = np.array([probe.codec.decode(child)[0].name == "probe" for child in children])
        expected += evaluated_count - np.count_nonzero(has_probe & (children >= first_new_node))
    assert bound_operator.discarded_count == expected
    assert (expected > 0) == (name in DISCARDING_OPERATORS - {"SIMP"})


def test_simplification_counts_candidates_that_change_outputs():
    probe = RootProbe(seed=3, invert=lambda desired, position, value: semdeap.INSIGNIFICANT)  # a wrong inverse
    bound_operator = OPERATORS["SIMP"].bind_to_engine(probe.engine, configure_operator("SIMP"))
    parents = probe.create_parents(30)
    probe.calls.clear()
    assert (bound_operator(parents) == parents).all()
    assert bound_operator.discarded_count == len(probe.calls) == 30
