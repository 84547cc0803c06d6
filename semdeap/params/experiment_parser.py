"""Creates a validated `Experiment` from a parameter file or from Python keywords."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from semdeap.config.experiment import EXPERIMENT_FIELDS, MAX_RUN_GROUPS, MAX_RUNS, Experiment, get_default_parameters
from semdeap.errors import InputError
from semdeap.objectives.losses import LOSSES
from semdeap.operators.shared_settings import RULE_FIELDS
from semdeap.params.ecj import translate_ecj_file
from semdeap.params.files import Entries, flatten_mapping, merge_parents, parse_overrides, read_entries
from semdeap.params.problems import parse_problems
from semdeap.params.setups import SetupParser, create_settings
from semdeap.params.unused_keys import check_unused_keys
from semdeap.params.validation import prefix_errors


def read_experiment(path: Path, overrides: Sequence[str] = ()) -> Experiment:
    """Return the experiment of the YAML or ECJ parameter file `path`, with the `KEY=VALUE` `overrides` applied."""
    if path.suffix.casefold() == ".params":
        entries = flatten_mapping(translate_ecj_file(path, overrides), str(path), path.parent)
    else:
        entries = read_entries(path) | parse_overrides(overrides)
    if not entries:
        raise InputError(f"{path}: the file is empty; expected keys such as problems and setups")
    return parse_experiment(merge_parents(entries, path), str(path))


def create_experiment(keys: Mapping[str, Any], source: str = "settings") -> Experiment:
    """Return the experiment that `keys` define, in which `__` stands for a dot. `source` names them in errors."""
    dotted_keys = {key.replace("__", "."): value for key, value in keys.items()}
    return parse_experiment(merge_parents(flatten_mapping(dotted_keys, source, Path())), source)


def parse_experiment(entries: Entries, source: str) -> Experiment:
    """Return the experiment that `entries` define, including the inherited ones. `source` names them in errors."""
    remaining = dict(entries)
    setup_parser = SetupParser(_pop_section(remaining, "operators"), entries)
    vary_entries = _pop_section(remaining, "vary")
    experiment_fields = _pop_experiment_fields(remaining)
    problems_entry = remaining.pop("problems")
    setups_entry = remaining.pop("setups")
    common = setup_parser.parse_common_parameters(remaining)

    with prefix_errors(setups_entry.source):
        specs = setup_parser.parse_specs(setups_entry)
    with prefix_errors(f"{problems_entry.source}: problems"):
        problems, input_columns = parse_problems(problems_entry)
    groups_per_variant = len(specs) * len(problems)
    variants = setup_parser.parse_variants(vary_entries, MAX_RUN_GROUPS // groups_per_variant, source)

    with prefix_errors(source):
        total_run_count = groups_per_variant * len(variants) * experiment_fields["run_count"]
        if total_run_count > MAX_RUNS:
            raise InputError(f"the sweep has {total_run_count:,} runs, and may have at most {MAX_RUNS:,}")
        setups = tuple(setup_parser.create_setup(spec, common, varied) for spec in specs for varied in variants)

    common_parameters = get_default_parameters() | create_settings(common).to_parameters()
    common_parameters |= {key: value for key, value in common.items() if key in RULE_FIELDS}
    experiment = Experiment(problems, setups, common_parameters, input_columns=input_columns, **experiment_fields)
    _check_multiclass_losses(experiment, source)
    check_unused_keys(experiment, common, entries)
    return experiment


def _pop_section(entries: Entries, name: str) -> Entries:
    """Remove and return the `entries` under the key `name`. An empty value of `name` itself is discarded."""
    section = {key: entries.pop(key) for key in list(entries) if key.partition(".")[0] == name}
    return {key: entry for key, entry in section.items() if key != name or entry.value}


def _pop_experiment_fields(entries: Entries) -> dict[str, Any]:
    """Remove the keys of `EXPERIMENT_FIELDS` from `entries`, and return their validated values by field name."""
    values = {}
    for key, field in EXPERIMENT_FIELDS.items():
        if key not in entries:
            continue
        entry = entries.pop(key)
        with prefix_errors(entry.source):
            value = field.convert_value(entry.value, key)
        is_path = field.value_type is str and value
        values[field.name] = str(entry.directory / value) if is_path else value
    return values


def _check_multiclass_losses(experiment: Experiment, source: str) -> None:
    """Raise `InputError` if a problem has more than two classes and a setup has a built-in regression loss."""
    fitnesses = [setup.settings.fitness for setup in experiment.setups]
    if all(LOSSES[fitness].is_classification for fitness in fitnesses if isinstance(fitness, str)):
        return
    for name, problem in experiment.problems.items():
        if problem and len(problem.labels) > 2:
            raise InputError(
                f"{source}: the target of '{name}' has {len(problem.labels)} class labels, "
                "so fitness must be log-loss or error-rate"
            )
