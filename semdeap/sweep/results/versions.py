"""The changes between releases that altered the run of a seed, so that a directory never mixes two algorithms.

A results directory records the results version of every setup and problem. A run group is not resumed if a later change
affects it.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from semdeap.config.seeds import get_run_problem
from semdeap.config.selection_inputs import FitnessFormat
from semdeap.config.setup import Setup, SetupOperator
from semdeap.plugins import Plugin
from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem
from semdeap.problems.published_sets import get_published_set
from semdeap.search.gp.migration import get_island_slices
from semdeap.search.gp.primitive_set import create_engine
from semdeap.sweep.results.plugin_features import may_call_entry, may_depend_on_unchecked_calls, may_set_attributes

type Scope = Literal["setups", "problems"]


class NamedProblem(NamedTuple):
    """An item of `Experiment.problems`.

    Attributes:
        name: The name of the problem.
        data: The user's problem, or None for a benchmark.
    """

    name: str
    data: Problem | None


class ResultsChange(NamedTuple):
    """A change that alters the run of a seed.

    Attributes:
        version: The first results version that includes the change.
        description: The reason that the error message gives.
        affects: Returns whether the change alters the runs of a setup on a problem.
        scope: Whether the recorded version of the setup or of the problem is compared. A changed setup is not resumed
            on any problem. A changed problem does not accept even a new setup, whose results would not be comparable.
    """

    version: int
    description: str
    affects: Callable[[Setup, NamedProblem], bool]
    scope: Scope = "setups"


def _uses_operator(setup: Setup, *names: str) -> bool:
    """Return whether `setup` has an operator with one of `names`."""
    return any(operator.name in names for operator in setup.mix)


def _calls_entry(setup: Setup, *entry_names: str) -> bool:
    """Return whether a plugin of the genetic programming `setup` may call one of the toolbox entries `entry_names`."""
    plugins = setup.list_plugins() if setup.mix else []
    return any(may_call_entry(plugin, entry_name) for plugin in plugins for entry_name in entry_names)


def _uses_adapted_selection(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether `setup` has a selection plugin that needs a fitness other than the error."""
    return bool(setup.mix) and setup.settings.selection_format is not FitnessFormat.ERROR


def _uses_scaled_lgx(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether `setup` has LGX with `library.scaled`."""
    return any(operator.name == "LGX" and operator.rules.library_scaled for operator in setup.mix)


def _may_discard_evaluated_child(setup: Setup) -> bool:
    """Return whether KLX or SDC can produce one child more than a generation of `setup` needs."""
    if not _uses_operator(setup, "KLX", "SDC"):
        return False
    settings = setup.settings
    elite_count = settings.elite_count if settings.survival == "generational" else 0
    islands = get_island_slices(settings.population_size, settings.island_count)
    has_odd_count = any((island.stop - island.start - elite_count) % 2 for island in islands)
    return has_odd_count or any(operator.parent_count == 1 for operator in setup.mix)


def _depends_on_evaluation_count(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether the corrected count of evaluations changes a run of `setup`."""
    settings = setup.settings
    was_miscounted = _uses_operator(setup, "SSC", "SIMP") or _may_discard_evaluated_child(setup)
    # Minimization continues from the random state of the last generation.
    minimizes_after_budget = settings.shrink_attempts and not settings.stop_on_success
    return bool(settings.max_evaluations and (was_miscounted or minimizes_after_budget))


def _may_use_attributes(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether a plugin of `setup` may set custom attributes on individuals."""
    return bool(setup.mix) and any(may_set_attributes(plugin) for plugin in setup.list_plugins())


def _depends_on_rescoring(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether `setup` has both a function operator and a fitness plugin, which may be noisy or stateful."""
    return isinstance(setup.settings.fitness, Plugin) and any(operator.function_plugin for operator in setup.mix)


def _has_zero_weights(_setup: Setup, problem: NamedProblem) -> bool:
    """Return whether `problem` has a case of weight 0, which changes the recorded RMSE and R² of every search."""
    all_weights = (problem.data.weights, problem.data.test_weights) if problem.data else ()
    return any(weights is not None and not weights.all() for weights in all_weights)


def _find_search_weights(setup: Setup, problem: NamedProblem) -> Array | None:
    """Return the case weights, explicit or probed, that the operators of `setup` use; or None if they are equal."""
    settings = setup.settings
    if not isinstance(settings.fitness, Plugin):
        weights = problem.data.weights if problem.data else None
        return weights if weights is not None and np.ptp(weights) else None
    has_required_roles = any(setup_operator.operator.required_roles for setup_operator in setup.mix)
    if not has_required_roles and not _calls_entry(setup, "desiredSemantics", "searchLibrary"):
        return None  # the engine never probes the fitness
    engine = create_engine(get_run_problem(problem.name, problem.data, settings, seed=0, run=0), settings, 0)
    engine.probe_loss()
    return engine.objective.case_weights if engine.objective.is_weighted else None


def _had_unweighted_search(setup_operator: SetupOperator) -> bool:
    """Return whether `setup_operator` has a library search that ignored the case weights before version 2."""
    operator = setup_operator.operator
    values = operator.get_values(setup_operator.configuration)
    searches_neighbours = setup_operator.name == "LGX" and (values["novel"] or values["neighbours"] > 1)
    fits_constant = operator.uses_library and values.get("library.constants")
    return bool(searches_neighbours or (fits_constant and not setup_operator.rules.library_scaled))


def _depends_on_unequal_weights(setup: Setup, problem: NamedProblem) -> bool:
    """Return whether the case weights are unequal, and a library search of `setup` used to ignore them."""
    ignored_weights = any(map(_had_unweighted_search, setup.mix)) or _calls_entry(setup, "searchLibrary")
    return ignored_weights and _find_search_weights(setup, problem) is not None


def _depends_on_ignored_cases(setup: Setup, problem: NamedProblem) -> bool:
    """Return whether an operator of `setup` sees a case of weight 0, such as one that a fitness plugin ignores."""
    uses_library = any(setup_operator.operator.uses_library for setup_operator in setup.mix)
    if not (uses_library or _calls_entry(setup, "desiredSemantics") or _uses_operator(setup, "TUNE")):
        return False
    weights = _find_search_weights(setup, problem)
    return weights is not None and not weights.all()


def _uses_changed_kernel(setup: Setup, _problem: NamedProblem) -> bool:
    """Return whether `setup` has a user's kernel that may depend on the unchecked calls of version 1."""
    kernels = [operator.plugin for operator in setup.mix if operator.plugin and not operator.function_plugin]
    return any(map(may_depend_on_unchecked_calls, kernels))


def _uses_published_set(setup: Setup, problem: NamedProblem) -> bool:
    """Return whether `setup` runs genetic programming with the published primitive set of `problem`."""
    return bool(setup.mix) and not setup.settings.real_primitives and get_published_set(problem.name) is not None


# Version 0 is that of format 1. Append new changes; one with a higher version increases `RESULTS_VERSION`.
CHANGES = (
    ResultsChange(1, "LDO rounds differently", lambda setup, _: _uses_operator(setup, "LDO")),
    ResultsChange(1, "primitives without an inverse are inverted", lambda setup, _: setup.uses_numerical_inverse()),
    ResultsChange(1, "DEAP's selection gets the fitness that it needs", _uses_adapted_selection),
    ResultsChange(2, "the solver has changed", lambda setup, _: not setup.mix and not setup.estimator),
    ResultsChange(2, "LGX searches the scaled library differently", _uses_scaled_lgx),
    ResultsChange(2, "cases of weight 0 no longer count", _has_zero_weights),
    ResultsChange(2, "cases that the fitness ignores no longer count", _depends_on_ignored_cases),
    ResultsChange(2, "every library search uses the case weights", _depends_on_unequal_weights),
    ResultsChange(2, "a kernel gets copies of arrays, and its calls are checked", _uses_changed_kernel),
    ResultsChange(2, "INFLATE builds different blocks", lambda setup, _: _uses_operator(setup, "INFLATE")),
    ResultsChange(2, "max_evaluations is counted differently", _depends_on_evaluation_count),
    ResultsChange(2, "attributes that plugins set on individuals persist", _may_use_attributes),
    ResultsChange(2, "the parents of a plugin operator are not scored again", _depends_on_rescoring),
    ResultsChange(2, "the problem has its suite's published primitives", _uses_published_set, "problems"),
)
RESULTS_VERSION = max(change.version for change in CHANGES)


def find_change(setup: Setup, problem: NamedProblem, versions: dict[Scope, int]) -> ResultsChange | None:
    """Return a change that affects `setup` on `problem` and is later than their recorded `versions`, or None."""
    for change in CHANGES:
        if change.version > versions[change.scope] and change.affects(setup, problem):
            return change
    return None
