"""Runs with the published primitive sets of the benchmark suites."""

import pickle

import numpy as np
import pytest
from deap import gp
from scipy import stats

import semdeap
from semdeap.engine.symbols.distributions import DistributionFamily, draw_variate
from semdeap.numerics.rng import RandomState
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.sweep.run_group import RunGroup

PARAMETER_BOUNDS = {"pow": (0, 5), "add_constant": (-5, 5), "mul_constant": (-5, 5)}


def collect_programs(problem, setup, **keys):
    """Return the last generation of a run as DEAP trees, captured by a statistic."""
    statistics = f"{__name__}:store_population"
    semdeap.run(problem, setup, **{"population": 300, "generations": 1, "statistics": statistics} | keys)
    return store_population.latest


def store_population(individuals):
    store_population.latest = individuals
    return 0


def list_constants(trees):
    return [node.value for tree in trees for node in tree if node.arity == 0 and isinstance(node.value, float)]


def test_keijzer_7_is_not_solved_by_initial_population():
    _, logbook = semdeap.run("keijzer/7", "X", generations=1)
    assert logbook[0]["best_error"] > 1


def test_nguyen_has_no_constants():
    assert list_constants(collect_programs("nguyen/7", "X", population=50)) == []


def test_keijzer_constants_are_normal_with_standard_deviation_5():
    constants = list_constants(collect_programs("keijzer/7", "X"))
    assert len(constants) > 300
    assert stats.kstest(constants, stats.norm(0, 5).cdf).pvalue > 0.01


def test_korns_constants_have_uniform_finite_bit_patterns():
    generator = RandomState(state=0)
    constants = np.array([draw_variate(generator, int(DistributionFamily.FINITE_DOUBLE)) for _ in range(4000)])
    bits = (constants.view(np.uint64)[:, np.newaxis] >> np.arange(64, dtype=np.uint64)) & np.uint64(1)
    assert np.isfinite(constants).all()
    assert np.abs(bits.mean(axis=0) - 0.5).max() < 0.04
    assert max(list_constants(collect_programs("korns/1", "X", population=20))) > 1e100


def mutate_with_deap(individual, pset):
    return gp.mutUniform(individual, lambda pset, type_: gp.genGrow(pset, 1, 3, type_), pset)


@pytest.mark.parametrize(
    ("setup", "keys"),
    [
        *((setup, {}) for setup in ("X+M 0.5", "X+RDO 0.5", "HOIST+POINT 0.5", "AGX+LGX 0.5")),
        ("X", {"initialization": "deap.gp:genFull"}),
        ("MINE", {"operators.MINE": f"{__name__}:mutate_with_deap"}),
    ],
)
def test_vladislavleva_constants_stay_inside_their_functions(setup, keys):
    trees = collect_programs("vladislavleva/8", setup, population=60, generations=4, **keys)
    parameter_count = 0
    for tree in trees:
        for index, node in enumerate(tree):
            if node.name in PARAMETER_BOUNDS:
                low, high = PARAMETER_BOUNDS[node.name]
                assert low <= tree[tree.searchSubtree(index + 1).stop].value <= high
                parameter_count += 1
    assert len(list_constants(trees)) == parameter_count > 0


def test_vladislavleva_program_can_be_pickled_and_evaluated():
    best, logbook = semdeap.run("vladislavleva/2", "M+RDO 0.5", population=60, generations=5)
    problem = load_benchmark("vladislavleva/2")
    outputs = semdeap.evaluate(semdeap.Program.parse(str(pickle.loads(pickle.dumps(best)))), {"x": problem.X[:, 0]})
    assert np.abs(outputs - problem.y).sum() == pytest.approx(min(logbook.select("best_error")))


def test_run_with_random_constants_is_independent_of_store_capacity():
    """The first run of a group enlarges the store, and the second finds it enlarged."""
    keys = {"problems": "keijzer/1", "setups": "M", "population": 4000, "generations": 3, "init.min_depth": 6}
    group = RunGroup("keijzer/1", None, create_experiment(keys).setups[0], 1, 100)
    first, second = (group.run_search(0).history.rows[:, 1:] for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_named_primitives_replace_published_set_and_its_constants():
    trees = collect_programs("keijzer/7", "X", population=50, primitives__real=["add", "reciprocal"])
    assert {node.name for tree in trees for node in tree if node.arity} == {"add", "reciprocal"}
    assert set(list_constants(trees)) == {1.0}
