"""The effects of elitism and of the survival rules on a run."""

import numpy as np
import pytest
from deap import gp

import semdeap


@pytest.fixture(scope="module")
def logbooks():
    rules = ("generational", "plus", "nsga2")
    return {rule: semdeap.run("R1", "X+M 0.5", survival=rule, generations=30)[1] for rule in rules}


@pytest.fixture(scope="module")
def elitist_run():
    return semdeap.run("R2", "M", population=50, generations=30, elitism=1, constants__ephemeral=True)


def test_best_error_can_increase_under_generational_survival(logbooks):
    assert (np.diff(logbooks["generational"].select("best_error")) > 0).any()


@pytest.mark.parametrize("rule", ["plus", "nsga2"])
def test_best_error_never_increases_when_parents_compete(logbooks, rule):
    assert (np.diff(logbooks[rule].select("best_error")) <= 0).all()


def test_nsga2_keeps_programs_smaller_than_plus(logbooks):
    assert logbooks["nsga2"][-1]["mean_size"] < 0.6 * logbooks["plus"][-1]["mean_size"]


def test_best_error_never_increases_with_elitism(elitist_run):
    _, logbook = elitist_run
    assert logbook.select("best_error") == sorted(logbook.select("best_error"), reverse=True)


def test_ephemeral_constants_reach_best_program(elitist_run):
    best, _ = elitist_run
    assert any(isinstance(node, gp.Terminal) and node.value not in ("x", 1.0) for node in best)
