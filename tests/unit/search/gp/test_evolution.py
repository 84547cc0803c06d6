"""Each option of the GP loop has its defining property in a short run."""

import numpy as np
import pytest

import semdeap
from semdeap.params.experiment_parser import create_experiment
from semdeap.problems.benchmarks import load_benchmark
from semdeap.sweep.run_group import RunGroup

POPULATION_SIZE = 60


def run_search(problem, setup, **keys):
    """Return the `Result` of the first run of a sweep of `setup` on `problem`, with the parameter `keys`."""
    experiment = create_experiment({"problems": [problem], "setups": [setup], "population": POPULATION_SIZE} | keys)
    ((name, definition),) = experiment.problems.items()
    return RunGroup(name, definition, experiment.setups[0], 1, 100).run_search(0)


def get_history_column(result, name):
    return result.history.rows[:, result.history.columns.index(name)]


def test_ptc2_initialization_has_the_requested_mean_size():
    keys = {"initialization": "ptc2", "init.min_size": 10, "init.max_size": 50, "generations": 1, "population": 500}
    result = run_search("R1", "X", **keys)
    assert get_history_column(result, "mean_size")[0] == pytest.approx(30.3, abs=1.5)


def test_double_tournament_reduces_bloat():
    def get_final_mean_size(selection):
        return get_history_column(run_search("R1", "X", selection=selection, generations=30), "mean_size")[-1]

    assert get_final_mean_size("double-tournament") < get_final_mean_size("tournament") / 2


@pytest.mark.parametrize(
    ("problem", "setup", "keys"),
    [("R1", "M+RDO 0.5", {"scaling": True}), ("R1", "SLIM", {}), ("circuit/ADD2", "X+RDO 0.5", {})],
)
def test_programs_stay_within_max_size(problem, setup, keys):
    result = run_search(problem, setup, max_size=25, generations=20, **keys)
    assert 10 < result.size <= 25
    assert get_history_column(result, "mean_size").max() <= 25


@pytest.mark.parametrize(("survival", "min_generations"), [("generational", 40), ("plus", 20)])
@pytest.mark.parametrize("problem_name", ["F12", "NMUX11"])
def test_down_sampled_run_has_more_generations_and_reports_the_full_error(problem_name, survival, min_generations):
    keys = {"selection": "lexicase", "cases.sample": 0.1, "max_evaluations": 300, "survival": survival}
    result = run_search(problem_name, "M+RDO 0.3", **keys)
    problem = load_benchmark(problem_name)
    outputs = semdeap.evaluate(result.best, dict(zip(problem.inputs, problem.X.T, strict=True)))
    best_errors = get_history_column(result, "best_error")
    assert np.abs(outputs - problem.y).sum() == pytest.approx(result.train.error) == best_errors.min()
    assert result.train.error < best_errors[0]
    assert 280 < result.evaluations <= 300
    assert len(result.history.rows) > min_generations


@pytest.mark.parametrize(("migrant_count", "expected_diversity"), [(0, 4), (3, 1)])
def test_islands_mix_only_by_migration(migrant_count, expected_diversity):
    island_keys = {"islands.count": 4, "islands.migrants": migrant_count, "islands.interval": 3}
    keys = {"generations": 40, "tournament.size": 9, "initialization": "semantic"}
    result = run_search("R1", "REP", **keys, **island_keys)
    assert get_history_column(result, "semantic_diversity")[-1] == expected_diversity


def test_evaluation_count_excludes_the_elite():
    assert run_search("R1", "X", generations=7, elitism=5).evaluations == POPULATION_SIZE + 6 * (POPULATION_SIZE - 5)


def test_evaluation_count_includes_discarded_candidates():
    assert run_search("R1", "KLX", generations=3).evaluations == POPULATION_SIZE + 2 * 600


@pytest.mark.parametrize("setup", ["X", "KLX", "SDC"])
def test_run_stops_at_max_evaluations(setup):
    assert 8000 < run_search("R1", setup, max_evaluations=9000).evaluations <= 9000


def test_generation_limit_applies_together_with_max_evaluations():
    assert run_search("R1", "X", max_evaluations=9000, generations=5).evaluations == 5 * POPULATION_SIZE
