import numpy as np
import pytest
from helpers import EngineFixture

from semdeap.operators.initialization import InitializationConfig, initialize_population
from semdeap.params.experiment_parser import create_experiment
from semdeap.sweep.run_group import RunGroup


@pytest.mark.parametrize(
    ("problem", "syntactic_count", "semantic_count"), [("F01", 732, 977), ("IPAR4", 818, 1679), ("NPAR4", 797, 2624)]
)
def test_generated_tree_counts_match_thesis_table_5_4(problem, syntactic_count, semantic_count):
    setups = create_experiment({"setups": ["X", "SEM|X"], "generations": 1}).setups
    groups = [RunGroup(problem, None, setup, 1, 100) for setup in setups]
    syntactic_runs, semantic_runs = ([group.run_search(run) for run in range(20)] for group in groups)
    assert np.mean([run.initial_trees for run in syntactic_runs]) == pytest.approx(syntactic_count, rel=0.05)
    assert np.mean([run.initial_trees for run in semantic_runs]) == pytest.approx(semantic_count, rel=0.05)
    for run in semantic_runs:
        assert run.history.rows[0, run.history.columns.index("semantic_diversity")] == 500


def test_duplicates_are_accepted_after_max_attempts():
    fixture = EngineFixture("NPAR4")
    population = np.empty(10, np.int32)
    leaves_only = InitializationConfig(min_depth=1, max_depth=1)
    generated_count = initialize_population(fixture.workspace, leaves_only, 100, True, population)
    assert generated_count > 600
    assert len(set(population)) == 4


def test_full_method_generates_complete_trees():
    fixture = EngineFixture("NPAR4")
    population = np.empty(10, np.int32)
    config = InitializationConfig(min_depth=4, max_depth=4, grow_probability=0.0)
    initialize_population(fixture.workspace, config, 1, False, population)
    assert {len(tree) for tree in fixture.decode_trees(population)} == {15}
