"""An experiment: the validated content of a parameter file."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from semdeap.config.settings import Settings
from semdeap.config.setup import Setup
from semdeap.operators.shared_settings import RULE_FIELDS, Rules
from semdeap.problems.problem import Problem
from semdeap.settings_schema import Key, get_key_fields

MAX_RUNS = 20_000_000  # in one sweep
MAX_RUN_GROUPS = 200_000  # combinations of problem and setup in one sweep


@dataclass(frozen=True)
class Experiment:
    """A set of problems and setups, every combination of which is run `run_count` times.

    A field that is not listed here is documented by its `Key`.

    Attributes:
        problems: The problems by name. The value is None for a benchmark, which is built on demand.
        setups: The setups, after `vary` is applied.
        common_parameters: The values that apply unless a setup or an operator overrides them, by parameter key.
        input_columns: For every problem that is read from a table, the column name of each input.
    """

    problems: dict[str, Problem | None]
    setups: tuple[Setup, ...]
    common_parameters: dict[str, Any]
    run_count: Annotated[int, Key("runs", "number of runs per problem and setup", 1, MAX_RUNS)] = 200
    seed: Annotated[int, Key("seed", "seed from which the seeds of all runs are derived", -(2**63), 2**64)] = 1
    memory_mb: Annotated[float, Key("memory", "size of a worker's output cache, in megabytes", 0.01, 10**6)] = 1024.0
    modularity_program_count: Annotated[
        int, Key("modularity.programs", "number of random programs to sample", 10, 10**8)
    ] = 1_000_000
    modularity_subgoal_count: Annotated[
        int, Key("modularity.subgoals", "number of random subgoals to evaluate", 1, 10**5)
    ] = 1000
    subgoal_file: Annotated[str, Key("subgoal.file", "path of a subgoals.json from `semdeap modularity`")] = ""
    input_columns: dict[str, dict[str, str]] = field(default_factory=dict)


# The scalar fields of `Experiment`, by parameter key.
EXPERIMENT_FIELDS = get_key_fields(Experiment)

# The help text of the keys that define the structure of an experiment rather than one value.
STRUCTURAL_KEYS = {
    "parent": "a preset, a file, or a list of them; the first has priority",
    "problems": "names, groups, tables as {name, data, target}, or formulas as {name, formula, inputs}",
    "setups": "the thesis's notation, FIT, {name, mix, any key} or {name, estimator, arguments}",
    "vary": "keys, each with a list of values to cross with every setup",
    "operators": "operator plugins, as NAME: module:attribute",
}


def get_default_parameters() -> dict[str, Any]:
    """Return the default of every run setting and every shared operator setting, by parameter key."""
    rule_defaults = {key: Rules._field_defaults[rule_field.name] for key, rule_field in RULE_FIELDS.items()}
    return Settings().to_parameters() | rule_defaults
