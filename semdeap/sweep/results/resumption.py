"""Decides whether an experiment may add runs to an existing results directory, and merges their manifests.

Only completed runs are binding. A setup or problem without any may be redefined, for example after a plugin is fixed.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from semdeap.config.experiment import Experiment
from semdeap.config.settings import FIELD_NAMES
from semdeap.config.setup import Setup
from semdeap.errors import InputError
from semdeap.params.unused_keys import explain_unused_key
from semdeap.sweep.results.manifest import GroupKey, Manifest, get_common_settings, get_results_version
from semdeap.sweep.results.versions import RESULTS_VERSION, NamedProblem, ResultsChange, Scope, find_change

type _Versions = dict[Scope, dict[str, int]]  # the results version of every problem and setup, by name

_SCOPES: tuple[Scope, ...] = ("problems", "setups")
_DEFINITION_SECTIONS = ("problems", "setups", "sources")  # the keys of a manifest that map names to definitions

# Limits of error messages.
_MAX_LISTED_LINES = 10
_MAX_LISTED_PROBLEMS = 3


class Resumption(NamedTuple):
    """The outcome of checking an experiment against a directory.

    Attributes:
        manifest: Describes the directory's sweeps and the experiment together.
        outdated: The experiment's groups that cannot be resumed, with the change that prevents it.
    """

    manifest: Manifest
    outdated: dict[GroupKey, ResultsChange]


def merge_manifests(old: Manifest, new: Manifest) -> Manifest:
    """Return `new` with the problems, setups and sweeps of `old` added. A definition in `old` has priority."""
    merged = new | {section: new[section] | old.get(section, {}) for section in _DEFINITION_SECTIONS}
    merged["sweeps"] = old["sweeps"] + [sweep for sweep in new["sweeps"] if sweep not in old["sweeps"]]
    return merged


def _list_differences(prefix: str, old: Manifest, new: Manifest) -> list[str]:
    """Return a line that starts with `prefix` for each key whose value differs between `old` and `new`."""
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    return [f"{prefix}{key} was {old.get(key, 'not set')} and is now {new.get(key, 'not set')}" for key in keys]


def _is_operator_key(key: str) -> bool:
    """Return whether `key` is prefixed with an operator's name."""
    return key not in FIELD_NAMES and key.partition(".")[0] not in ("mix", "operators", "modularity", "varied")


def _get_recorded_parameters(setup: Setup, overrides: Manifest, common: Manifest) -> Manifest:
    """Return the parameters of the recorded runs of `setup`, from its recorded `overrides` and the `common` settings.

    An operator's key that this release no longer has is omitted.
    """
    parameters = {key: common[key] for key in FIELD_NAMES}
    for setup_operator in setup.mix:
        operator = setup_operator.operator
        for key, default in operator.get_values(operator.create_config()).items():
            parameters[f"{setup_operator.name}.{key}"] = common.get(key, default)
    for key, value in overrides.items():
        if key in parameters or not _is_operator_key(key):
            parameters[key] = value
    return parameters


def _is_inherited(key: str, used_setups: Manifest, experiment: Experiment) -> bool:
    """Return whether the common value of `key` may have affected a run of any of the recorded `used_setups`."""
    setups = {setup.name: setup for setup in experiment.setups}
    for name, overrides in used_setups.items():
        if key in overrides:
            continue
        if key == "seed" or name not in setups:
            return True
        reasons = explain_unused_key(key, (setups[name],), experiment.problems)
        # A key that only the current problems leave unused may have affected runs on other problems.
        if not reasons or any(reason.cause_key == "problems" for reason in reasons):
            return True
    return False


def _compare_common_settings(used: Manifest, new: Manifest, experiment: Experiment) -> tuple[list[str], Manifest]:
    """Return the conflicts between the common settings of `used` and `new`, and the settings to record."""
    recorded = get_common_settings(used)
    settings = dict(new["settings"])
    conflicts = []
    for key, value in new["settings"].items():
        if recorded.get(key) == value or not _is_inherited(key, used["setups"], experiment):
            continue
        if key != "seed" and explain_unused_key(key, experiment.setups, experiment.problems):
            settings[key] = recorded[key]
        else:
            conflicts += _list_differences("", {key: recorded.get(key)}, {key: value})
    return conflicts, settings


def _compare_setup(setup: Setup, used: Manifest, new: Manifest, experiment: Experiment) -> list[str]:
    """Return the conflicts between the definitions of `setup` in `used` and in `new`."""
    prefix = f"setup '{setup.name}': "
    recorded = _get_recorded_parameters(setup, used["setups"][setup.name], new["settings"])
    current = setup.to_parameters() | new["setups"][setup.name]
    for key, value in current.items():
        is_setting = _is_operator_key(key) or key in new["settings"]
        if is_setting and recorded.get(key) != value and explain_unused_key(key, (setup,), experiment.problems):
            recorded[key] = value
    recorded_sources = used["sources"].get(setup.name, {})
    current_sources = new["sources"].get(setup.name, {})
    edited_modules = [name for name, digest in recorded_sources.items() if current_sources.get(name) != digest]
    source_conflicts = [f"{prefix}the source of the module {name} has changed" for name in edited_modules]
    return _list_differences(prefix, recorded, current) + source_conflicts


def _filter_used_definitions(old: Manifest, completed: Collection[GroupKey]) -> Manifest:
    """Return `old` with only the problems and setups that have a group among `completed`."""
    problems = {problem for problem, _ in completed}
    setups = {setup for _, setup in completed}
    used = dict(old)
    for section, names in (("problems", problems), ("setups", setups), ("sources", setups)):
        used[section] = {name: entry for name, entry in old.get(section, {}).items() if name in names}
    return used


def _find_outdated_groups(experiment: Experiment, versions: _Versions) -> dict[GroupKey, ResultsChange]:
    """Return the groups of `experiment` that a change after their recorded `versions` affects, with that change."""
    outdated = {}
    for setup in experiment.setups:
        for problem_name, problem in experiment.problems.items():
            group_versions: dict[Scope, int] = {
                "problems": versions["problems"].get(problem_name, RESULTS_VERSION),
                "setups": versions["setups"].get(setup.name, RESULTS_VERSION),
            }
            change = find_change(setup, NamedProblem(problem_name, problem), group_versions)
            if change:
                outdated[problem_name, setup.name] = change
    return outdated


def check_resumption(
    directory: Path, old: Manifest, new: Manifest, experiment: Experiment, completed: Collection[GroupKey]
) -> Resumption:
    """Check `experiment`, whose manifest is `new`, against `directory`, whose manifest is `old`.

    Args:
        completed: The groups in which `directory` has a run that did not fail.

    Raises:
        InputError: If a setting, setup or problem differs from that of the completed runs.
    """
    if old["results"] > RESULTS_VERSION:
        raise InputError(f"{directory} was written by a later semdeap, whose results differ; upgrade to resume it")
    used = _filter_used_definitions(old, completed)
    versions = {scope: {name: get_results_version(old, scope, name) for name in used[scope]} for scope in _SCOPES}
    outdated = _find_outdated_groups(experiment, versions)

    conflicts, settings = _compare_common_settings(used, new, experiment)
    new = new | {"settings": settings}
    if not conflicts:  # otherwise every setup would repeat them
        for setup in experiment.setups:
            # An outdated setup is not compared, since the change itself may have altered its parameters.
            is_outdated = all((problem_name, setup.name) in outdated for problem_name in experiment.problems)
            if setup.name in used["setups"] and not is_outdated:
                conflicts += _compare_setup(setup, used, new, experiment)
    for name, description in new["problems"].items():
        if name in used["problems"]:
            conflicts += _list_differences(f"problem '{name}': ", used["problems"][name], description)
    if conflicts:
        listed = "".join(f"\n  {conflict}" for conflict in conflicts[:_MAX_LISTED_LINES])
        raise InputError(f"{directory} holds a different sweep, so choose another directory with -o:{listed}")

    manifest = merge_manifests(old, new)
    for section in _DEFINITION_SECTIONS:
        manifest[section] |= new[section] | used[section]
    manifest["earlier_results"] = {
        scope: {name: version for name, version in versions[scope].items() if version < RESULTS_VERSION}
        for scope in _SCOPES
    }
    return Resumption(manifest, outdated)


def describe_refusal(directory: Path, refused_groups: dict[GroupKey, ResultsChange]) -> str:
    """Return the message that explains why the `refused_groups` of `directory` are not resumed."""
    problems_by_cause: dict[tuple[str, str], list[str]] = {}
    for (problem, setup), change in refused_groups.items():
        problems_by_cause.setdefault((setup, change.description), []).append(problem)
    lines = [f"{directory} has runs of an earlier semdeap, whose results differ, so these setups are not resumed:"]
    for (setup, description), problems in list(problems_by_cause.items())[:_MAX_LISTED_LINES]:
        listed_problems = ", ".join(problems[:_MAX_LISTED_PROBLEMS])
        if len(problems) > _MAX_LISTED_PROBLEMS:
            listed_problems += f" and {len(problems) - _MAX_LISTED_PROBLEMS} more"
        lines.append(f"  '{setup}' on {listed_problems}: {description}")
    if len(problems_by_cause) > _MAX_LISTED_LINES:
        lines.append(f"  and {len(problems_by_cause) - _MAX_LISTED_LINES} more")
    lines.append("Run them into another directory with -o; `semdeap report` takes several. Other setups resume here.")
    return "\n".join(lines)
