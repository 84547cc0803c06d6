"""Detection of keys that have no effect, so that a user does not rely on a setting that is never applied.

An unused key is tolerated if it has its default value, or if a layer of higher precedence made it unused: a preset's
key under the user's setups, or a file's key under `-p`.
"""

import math
from typing import Any, NamedTuple

from semdeap.config.experiment import Experiment
from semdeap.config.settings import COMPONENT_KEYS, SETTINGS_FIELDS, TOURNAMENT_SELECTIONS, Settings
from semdeap.config.setup import Setup, SetupOperator
from semdeap.errors import InputError
from semdeap.operators.registry import OPERATORS, PLUGIN_OPERATOR
from semdeap.operators.shared_settings import GROW_KEYS, KOZA_SELECTION_KEYS, RULE_FIELDS
from semdeap.params.files import Entries
from semdeap.plugins import Plugin
from semdeap.problems.benchmarks import BENCHMARKS
from semdeap.problems.problem import Problem
from semdeap.problems.splits import Folds

_CASE_KEYS = ("cases.count", "cases.set", "cases.each_run")
_REAL_ONLY_KEYS = (
    "constants.ephemeral",
    "constants.low",
    "constants.high",
    "primitives.real",
    "library.constants",
    "library.scaled",
    "scaling",
)
_BOOLEAN_ONLY_KEYS = ("primitives.boolean", "success.shrink")
_ESTIMATOR_KEYS = (*_CASE_KEYS, "fitness", "success.threshold")
_SOLVER_KEYS = (*_ESTIMATOR_KEYS, "generations", "cpu.max_seconds", "max_size", "primitives.real", "primitives.boolean")
_PTC2_KEYS = ("init.min_size", "init.max_size")
_INITIALIZER_PARAMETERS = {"init.min_depth": "min_", "init.max_depth": "max_"}  # of DEAP's tree generators, by key


class UnusedKeyReason(NamedTuple):
    """The reason why a key has no effect.

    Attributes:
        message: A clause that completes "the key would change nothing, since".
        cause_key: The key whose value makes it unused.
    """

    message: str
    cause_key: str


_REAL_ONLY = UnusedKeyReason("it is only for real problems", "problems")
_BOOLEAN_ONLY = UnusedKeyReason("it is only for Boolean problems", "problems")


class _ProblemTraits(NamedTuple):
    """The properties of a problem that determine which keys apply to it.

    Attributes:
        is_boolean: Whether its outputs are Boolean.
        case_keys: The keys of `_CASE_KEYS` that affect its cases.
        has_test_set: Whether a test error can be computed.
    """

    is_boolean: bool
    case_keys: tuple[str, ...]
    has_test_set: bool

    @classmethod
    def from_problem(cls, name: str, user_problem: Problem | None) -> _ProblemTraits:
        """Return the traits of `user_problem` or, if that is None, of the benchmark `name`."""
        if user_problem is None:
            benchmark = BENCHMARKS[name]
            case_keys = _CASE_KEYS if benchmark.is_resamplable else ()
            return cls(benchmark.is_boolean, case_keys, has_test_set=not benchmark.is_boolean)
        has_test_set = user_problem.test is not None or isinstance(user_problem.source, Folds)
        return cls(user_problem.boolean, ("cases.each_run",) if user_problem.source else (), has_test_set)


def _has_parameter(component: str | Plugin, parameter: str) -> bool:
    """Return whether `component` is a plugin that takes `parameter`."""
    return isinstance(component, Plugin) and parameter in component.get_parameters()


def _split_operator_key(key: str) -> tuple[str, str]:
    """Return the operator name in `key`, which is empty if the key applies to all operators, and the setting's key."""
    if key in RULE_FIELDS:
        return "", key
    operator_name, _, setting_key = key.partition(".")
    return operator_name, setting_key


def _explain_by_problem(key: str, traits: _ProblemTraits) -> UnusedKeyReason | None:
    """Return why `key` does not apply to a problem with `traits`, or None if it does."""
    if key in _CASE_KEYS and key not in traits.case_keys:
        return UnusedKeyReason("the problem's cases are not drawn at random", "problems")
    if key in _REAL_ONLY_KEYS and traits.is_boolean:
        return _REAL_ONLY
    if key in _BOOLEAN_ONLY_KEYS and not traits.is_boolean:
        return _BOOLEAN_ONLY
    return None


def _explain_by_initialization(key: str, initialization: str | Plugin) -> UnusedKeyReason | None:
    """Return why the method `initialization` does not read `key`, which starts with "init.", or None if it does."""
    is_ptc2 = initialization == "ptc2"
    if key in _PTC2_KEYS and not is_ptc2:
        return UnusedKeyReason("it applies only to PTC2", "initialization")
    if key not in (*_PTC2_KEYS, "init.retries") and is_ptc2:
        return UnusedKeyReason("it applies only to ramped half-and-half", "initialization")
    if isinstance(initialization, Plugin) and not _has_parameter(initialization, _INITIALIZER_PARAMETERS.get(key, "")):
        return UnusedKeyReason("the initialization plugin does not take it", "initialization")
    return None


def _explain_by_setup(key: str, setup: Setup) -> UnusedKeyReason | None:
    """Return why the other settings of `setup` make `key` unused, or None if they do not."""
    settings = setup.settings
    if not setup.mix:
        used_keys = _ESTIMATOR_KEYS if setup.estimator else _SOLVER_KEYS
        return None if key in used_keys else UnusedKeyReason(f"{setup.name} is not genetic programming", "setups")
    if key.startswith("init."):
        return _explain_by_initialization(key, settings.initialization)
    match key:
        case "tournament.size" if not _uses_tournament_size(settings.selection):
            return UnusedKeyReason("the selection does not use tournaments", "selection")
        case "tournament.parsimony" if settings.selection != "double-tournament":
            return UnusedKeyReason("the selection is not double-tournament", "selection")
        case "islands.interval" | "islands.migrants" if settings.island_count == 1:
            return UnusedKeyReason("islands.count is 1", "islands.count")
        case "constants.low" | "constants.high" if not settings.use_ephemeral_constants:
            return UnusedKeyReason("constants.ephemeral is false", "constants.ephemeral")
        case "elitism" if settings.survival != "generational":
            return UnusedKeyReason("it applies only to generational survival", "survival")
        case "cases.set" if settings.resample_each_run:
            return UnusedKeyReason("cases.each_run resamples the cases in every run", "cases.each_run")
        case "library.smallest" if not any(setup_operator.needs_library for setup_operator in setup.mix):
            return UnusedKeyReason("no operator uses the library", "setups")
    return None


def _uses_tournament_size(selection: str | Plugin) -> bool:
    """Return whether `selection` takes a tournament size."""
    return selection in TOURNAMENT_SELECTIONS or _has_parameter(selection, "tournsize")


def _explain_by_operator(key: str, setup_operator: SetupOperator, traits: _ProblemTraits) -> UnusedKeyReason | None:
    """Return why `setup_operator` does not use its setting `key` on a problem with `traits`, or None if it does."""
    name = setup_operator.name
    operator = setup_operator.operator
    plugin = setup_operator.function_plugin
    if plugin and key in dict(plugin.options):
        return None
    if key not in operator.fields or (plugin and key in GROW_KEYS and not _has_parameter(plugin, "expr")):
        return UnusedKeyReason(f"{name} does not read it", "setups")
    if key in KOZA_SELECTION_KEYS and setup_operator.rules.equal_depth:
        return UnusedKeyReason(f"{name} selects a level first, by nodes.equal_depth", "nodes.equal_depth")
    if key in operator.real_only_keys and traits.is_boolean:
        return _REAL_ONLY
    if key in operator.boolean_only_keys and not traits.is_boolean:
        return _BOOLEAN_ONLY
    return _explain_by_problem(key, traits)


def _explain_operator_key(key: str, setup: Setup, traits: _ProblemTraits) -> list[UnusedKeyReason | None]:
    """Return, for each operator of `setup` that `key` addresses, why it does not use the key, or None if it does."""
    operator_name, setting_key = _split_operator_key(key)
    if operator_name:
        addressed = [setup_operator for setup_operator in setup.mix if setup_operator.name == operator_name]
        if not addressed:
            return [UnusedKeyReason(f"{operator_name} is not among the operators", "setups")]
        return [_explain_by_operator(setting_key, setup_operator, traits) for setup_operator in addressed]
    if not setup.mix:
        return [_explain_by_setup(key, setup)]
    reasons: list[UnusedKeyReason | None] = []
    for setup_operator in setup.mix:
        if key in setup_operator.operator.rule_overrides:
            name = setup_operator.name
            reasons.append(UnusedKeyReason(f"{name} reads {name}.{key} instead", "setups"))
        else:
            reasons.append(_explain_by_operator(key, setup_operator, traits))
    return reasons


def _explain_key(key: str, setup: Setup, traits: _ProblemTraits) -> list[UnusedKeyReason | None]:
    """Return, for each potential reader of `key` in `setup`, why it does not use the key, or None if it does."""
    if key == "statistics":
        if "test_error" in setup.settings.statistics and not traits.has_test_set:
            return [UnusedKeyReason("test_error needs a problem with a test set", "problems")]
        return [_explain_by_setup(key, setup)]
    if key == "fitness":
        if setup.settings.fitness == "euclidean" and traits.is_boolean:
            return [UnusedKeyReason("on Boolean problems it equals manhattan, the Hamming distance", "problems")]
        return [None]
    if key in SETTINGS_FIELDS or key in COMPONENT_KEYS:
        return [_explain_by_problem(key, traits) or _explain_by_setup(key, setup)]
    return _explain_operator_key(key, setup, traits)


def explain_unused_key(
    key: str, setups: tuple[Setup, ...], problems: dict[str, Problem | None]
) -> list[UnusedKeyReason]:
    """Return the reasons why `key` affects none of `setups` on any of `problems`, or an empty list if it affects one.

    Args:
        problems: The problems by name. A benchmark has the value None.
    """
    distinct_traits = dict.fromkeys(_ProblemTraits.from_problem(name, problem) for name, problem in problems.items())
    reasons = []
    for traits in distinct_traits:
        for setup in setups:
            for reason in _explain_key(key, setup, traits):
                if reason is None:
                    return []
                reasons.append(reason)
    return reasons


def _is_default_value(key: str, value: Any) -> bool:
    """Return whether `value` is the default of `key`."""
    if key in SETTINGS_FIELDS:
        return value == getattr(Settings, SETTINGS_FIELDS[key].name)
    if key in COMPONENT_KEYS:
        return value == getattr(Settings, COMPONENT_KEYS[key].field_name)
    operator_name, setting_key = _split_operator_key(key)
    operator = OPERATORS.get(operator_name, PLUGIN_OPERATOR)
    default_config = operator.create_config()
    if setting_key in RULE_FIELDS:
        return value == getattr(default_config.rules, RULE_FIELDS[setting_key].name)
    default_values = operator.get_values(default_config)
    return setting_key in default_values and value == default_values[setting_key]


def _get_layer(key: str, entries: Entries) -> float:
    """Return the layer of highest precedence, which is the lowest number, that sets or varies `key`."""
    return min((entries[name].layer for name in (key, f"vary.{key}") if name in entries), default=math.inf)


def _check_key(
    key: str, value: Any, reasons: list[UnusedKeyReason], location: str, layer: int, entries: Entries
) -> None:
    """Raise `InputError` if `reasons` make `key` unused, unless that is tolerated.

    Args:
        location: Where the key is set, for the message.
        layer: The layer that sets the key.
    """
    is_overridden = any(_get_layer(reason.cause_key, entries) < layer for reason in reasons)
    if not reasons or is_overridden or _is_default_value(key, value):
        return
    # A reason that concerns one problem may not hold for the others, so any other reason is preferred.
    reason = next((reason for reason in reasons if reason.cause_key != "problems"), reasons[0])
    raise InputError(f"{location}: {key} would change nothing, since {reason.message}; remove it")


def _check_case_keys(setup: Setup, problems: dict[str, Problem | None], location: str) -> None:
    """Raise `InputError` if `setup` sets a key of `_CASE_KEYS` that one of the user's `problems` does not support."""
    for key in _CASE_KEYS:
        if not getattr(setup.settings, SETTINGS_FIELDS[key].name):
            continue
        for name, problem in problems.items():
            if problem is not None and key not in _ProblemTraits.from_problem(name, problem).case_keys:
                detail = ", which has no holdout" if key == "cases.each_run" else ""
                raise InputError(f"{location}: {key} does not apply to the problem '{name}'{detail}")


def check_unused_keys(experiment: Experiment, common: dict[str, Any], entries: Entries) -> None:
    """Raise `InputError` for the first key of `experiment` that has no effect.

    Args:
        common: The validated values of the keys that apply to all setups.
        entries: The entries of the parameter files, which give each key's source and layer.
    """
    setups = experiment.setups
    problems = experiment.problems
    for key, value in common.items():
        entry = entries[key.casefold()]
        _check_key(key, value, explain_unused_key(key, setups, problems), entry.source, entry.layer, entries)
    for key in setups[0].varied_parameters:
        entry = entries[f"vary.{key.casefold()}"]
        _check_key(key, None, explain_unused_key(key, setups, problems), f"{entry.source}: vary", entry.layer, entries)
    setups_entry = entries["setups"]
    for setup in setups:
        location = f"{setups_entry.source}: setup '{setup.name}'"
        for key, value in setup.explicit_parameters.items():
            _check_key(key, value, explain_unused_key(key, (setup,), problems), location, setups_entry.layer, entries)
        _check_case_keys(setup, problems, location)
    if experiment.subgoal_file and not any(setup.settings.subgoal_weight for setup in setups):
        entry = entries["subgoal.file"]
        if setups_entry.layer >= entry.layer:
            raise InputError(f"{entry.source}: subgoal.file would change nothing, since no setup has the prefix B")
