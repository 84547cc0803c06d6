"""Expands an experiment into run groups, and checks in advance that they can run."""

import dataclasses
import functools
import itertools
from pathlib import Path
from typing import Any

from semdeap.config.experiment import Experiment
from semdeap.config.seeds import get_run_problem
from semdeap.config.settings import Settings
from semdeap.params.validation import prefix_errors
from semdeap.problems.arrays import Array
from semdeap.problems.benchmarks import BENCHMARKS
from semdeap.search.gp.primitive_set import create_engine
from semdeap.sweep.results.dataset_store import pin_benchmark, pin_training_cases
from semdeap.sweep.run_group import RunGroup


def _get_engine_key(settings: Settings) -> tuple[Any, ...]:
    """Return the fields of `settings` that can make the creation of an engine fail."""
    return (
        settings.real_primitives,
        settings.boolean_primitives,
        settings.scaling,
        settings.max_size,
        settings.case_sample_fraction,
        settings.fitness,
    )


# The settings of the papers, which suit every benchmark.
_PUBLISHED_ENGINE_KEYS = {_get_engine_key(Settings(fitness=fitness)) for fitness in ("manhattan", "euclidean")}


def check_engines(experiment: Experiment) -> None:
    """Raise `InputError` if a setup's primitives or loss do not suit a problem, so that every run would fail."""
    settings_by_key = {}
    for setup in experiment.setups:
        settings = setup.settings
        if not setup.mix:  # the solver and estimators do not apply these two settings to an engine
            settings = dataclasses.replace(settings, scaling=False, max_size=0)
        settings_by_key[_get_engine_key(settings)] = settings
    for name, user_problem in experiment.problems.items():
        for key, settings in settings_by_key.items():
            if user_problem or key not in _PUBLISHED_ENGINE_KEYS:
                with prefix_errors(f"problem {name}"):
                    create_engine(get_run_problem(name, user_problem, settings, seed=0, run=0), settings, 0)


def create_run_groups(
    experiment: Experiment, subgoals: dict[str, Array], directory: Path | None = None
) -> list[RunGroup]:
    """Return a group for every problem and setup of `experiment`.

    Args:
        subgoals: The subgoal of every problem that has one, by name.
        directory: The results directory. If it is given, the groups of real-valued benchmarks carry the cases that it
            stores, so that their runs do not depend on the worker's processor.
    """
    # The groups of one problem share its arrays.
    load_problem = functools.cache(pin_benchmark)
    load_training_cases = functools.cache(pin_training_cases)

    groups = []
    for (name, problem), setup in itertools.product(experiment.problems.items(), experiment.setups):
        settings = setup.settings
        training_cases = None
        if directory and name in BENCHMARKS and not BENCHMARKS[name].is_boolean:
            problem = load_problem(directory, name)
            has_custom_cases = BENCHMARKS[name].is_resamplable and (settings.case_count or settings.case_set)
            if has_custom_cases and not settings.resample_each_run:
                training_cases = load_training_cases(directory, name, settings.case_count, settings.case_set)
        groups.append(
            RunGroup(name, problem, setup, experiment.seed, experiment.memory_mb, subgoals.get(name), training_cases)
        )
    return groups
