"""Reads and writes the manifest of a results directory, `parameters.yaml`, which records how its runs were produced.

A manifest is a mapping with these keys:

    format: The version of this file format.
    results: The results version of the release that last wrote the file.
    settings: The sweep's seed and the common parameters.
    problems: By name, the digest, input columns, folds and labels of a user's problem. A benchmark's entry is empty.
    setups: By name, the parameters that differ from `settings`.
    sources: By setup name, the digests of the user's modules that its plugins import.
    earlier_results: The results versions of the problems and setups whose runs predate `results`.
    sweeps: For every sweep into the directory, its problems, setups, run count and software versions.
"""

import importlib.metadata
import platform
from pathlib import Path
from typing import Any

import yaml

import semdeap
from semdeap.config.experiment import Experiment, get_default_parameters
from semdeap.config.setup import Setup
from semdeap.errors import InputError
from semdeap.files import open_atomic
from semdeap.problems.problem import Problem
from semdeap.problems.splits import Folds
from semdeap.sweep.results.plugin_sources import compute_source_digests
from semdeap.sweep.results.versions import RESULTS_VERSION, Scope

MANIFEST_FILE = "parameters.yaml"
FORMAT_VERSION = 2

_REQUIRED_KEYS = {"results", "settings", "problems", "setups", "sweeps"}
_RECORDED_PACKAGES = ("numpy", "numba", "deap", "scoop")

type Manifest = dict[str, Any]
type GroupKey = tuple[str, str]  # the names of a problem and a setup


def _get_inherited_value(key: str, common_parameters: dict[str, Any]) -> Any:
    """Return the common value of `key`, which for `X.max_depth` is that of `max_depth`; or None if it has none."""
    if key in common_parameters:
        return common_parameters[key]
    prefix, _, shared_key = key.partition(".")
    return None if prefix == "mix" else common_parameters.get(shared_key)


def _describe_setup(setup: Setup, experiment: Experiment) -> dict[str, Any]:
    """Return the manifest's entry for `setup`: its parameters that differ from the common ones of `experiment`."""
    description = {
        key: value
        for key, value in setup.to_parameters().items()
        if value != _get_inherited_value(key, experiment.common_parameters)
    }
    if setup.settings.subgoal_weight and not experiment.subgoal_file:
        description["modularity.programs"] = experiment.modularity_program_count
        description["modularity.subgoals"] = experiment.modularity_subgoal_count
    if setup.varied_parameters:
        description["varied"] = setup.varied_parameters
    return description


def _describe_problem(problem: Problem | None, input_columns: dict[str, str]) -> dict[str, Any]:
    """Return the manifest's entry for `problem`, which is None for a benchmark."""
    if problem is None:
        return {}
    description: dict[str, Any] = {"data": problem.digest, "columns": input_columns}
    if isinstance(problem.source, Folds):
        description["folds"] = problem.source.count
    if problem.labels:
        description["labels"] = list(problem.labels)
    return description


def _describe_sources(experiment: Experiment) -> dict[str, dict[str, str]]:
    """Return, for every setup whose plugins import modules of the user's, the digests of those modules by name."""
    digests_by_target: dict[str, dict[str, str]] = {}
    sources = {}
    for setup in experiment.setups:
        digests: dict[str, str] = {}
        for plugin in setup.list_plugins():
            if plugin.target not in digests_by_target:
                digests_by_target[plugin.target] = compute_source_digests(plugin)
            digests |= digests_by_target[plugin.target]
        if digests:
            sources[setup.name] = dict(sorted(digests.items()))
    return sources


def _describe_sweep(experiment: Experiment) -> dict[str, Any]:
    """Return the element of the manifest's `sweeps` for a sweep of `experiment` with the installed software."""
    software = {"semdeap": semdeap.__version__, "python": platform.python_version()}
    software |= {package: importlib.metadata.version(package) for package in _RECORDED_PACKAGES}
    return {
        "problems": list(experiment.problems),
        "setups": [setup.name for setup in experiment.setups],
        "runs": experiment.run_count,
        "software": software,
    }


def create_manifest(experiment: Experiment) -> Manifest:
    """Return the manifest of a new results directory for `experiment`."""
    return {
        "format": FORMAT_VERSION,
        "results": RESULTS_VERSION,
        "settings": {"seed": experiment.seed} | experiment.common_parameters,
        "problems": {
            name: _describe_problem(problem, experiment.input_columns.get(name, {}))
            for name, problem in experiment.problems.items()
        },
        "setups": {setup.name: _describe_setup(setup, experiment) for setup in experiment.setups},
        "sources": _describe_sources(experiment),
        "earlier_results": {"problems": {}, "setups": {}},
        "sweeps": [_describe_sweep(experiment)],
    }


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest of `directory`. Raise `InputError` if it is missing, corrupt or of a later format."""
    path = directory / MANIFEST_FILE
    try:
        manifest = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except OSError as error:
        raise InputError(f"{directory} is not a sweep's results directory: {MANIFEST_FILE}: {error.strerror}") from None
    except yaml.YAMLError:
        manifest = None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise InputError(f"{path} was not written by a sweep, or is damaged")
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(f"{path} has format {manifest['format']}, which needs a later semdeap")
    missing_keys = _REQUIRED_KEYS - manifest.keys()
    if missing_keys:
        raise InputError(f"{path} is damaged: it lacks {', '.join(sorted(missing_keys))}")
    return manifest


def write_manifest(directory: Path, manifest: Manifest) -> None:
    """Atomically replace the manifest of `directory` with `manifest`."""
    with open_atomic(directory / MANIFEST_FILE) as file:
        yaml.safe_dump(manifest, file, encoding="utf-8", allow_unicode=True, sort_keys=False)


def get_common_settings(manifest: Manifest) -> dict[str, Any]:
    """Return the common settings of `manifest`. A key that it lacks was added later, so it had its default."""
    return get_default_parameters() | manifest["settings"]


def get_setup_parameters(manifest: Manifest, setup: str) -> dict[str, Any]:
    """Return the common settings of `manifest`, overridden by the parameters of the setup named `setup`."""
    return get_common_settings(manifest) | manifest["setups"][setup]


def get_results_version(manifest: Manifest, scope: Scope, name: str) -> int:
    """Return the results version of the runs of the setup or problem `name` in `manifest`."""
    if manifest["format"] == 1:
        return 0
    if manifest["results"] == 1:
        # Version 1 resumed directories of format 1 and relabelled them. It was the first to support Python 3.15.
        python_version = manifest["sweeps"][0]["software"]["python"]
        minor_version = int(python_version.split(".")[1])
        return 1 if minor_version >= 15 else 0
    return manifest.get("earlier_results", {}).get(scope, {}).get(name, manifest["results"])


def get_planned_run_counts(manifest: Manifest) -> dict[GroupKey, int]:
    """Return, for every run group in `manifest`, the largest run count that a sweep has requested."""
    run_counts: dict[GroupKey, int] = {}
    for sweep in sorted(manifest["sweeps"], key=lambda sweep: sweep["runs"]):
        run_counts |= {(problem, setup): sweep["runs"] for problem in sweep["problems"] for setup in sweep["setups"]}
    return run_counts


def list_varied_keys(manifest: Manifest) -> list[str]:
    """Return the keys that any setup in `manifest` varies. Each has a column in `runs.csv`."""
    return list(dict.fromkeys(key for setup in manifest["setups"].values() for key in setup.get("varied", ())))
