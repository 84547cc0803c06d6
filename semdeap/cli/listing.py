"""`semdeap list`: every name that a parameter file can use, with its description."""

from argparse import Namespace

from semdeap.config.experiment import EXPERIMENT_FIELDS, STRUCTURAL_KEYS, Experiment
from semdeap.config.settings import COMPONENT_KEYS, SETTINGS_FIELDS, Settings
from semdeap.config.setup import FIT
from semdeap.objectives.losses import LOSSES
from semdeap.operators.registry import OPERATORS
from semdeap.operators.shared_settings import RULE_FIELDS, Rules
from semdeap.params.files import PRESETS
from semdeap.params.notation import NAMED_MIXES
from semdeap.params.setups import format_value
from semdeap.plugins import PLUGIN_CATEGORIES, find_installed_plugins
from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.problems.benchmarks import BENCHMARK_GROUPS, BENCHMARKS

type Descriptions = dict[str, str]  # by name


def _describe_problems() -> Descriptions:
    """Describe the benchmarks. One example stands for the whole parametric family `boolean/`."""
    descriptions = {
        name: benchmark.summary for name, benchmark in BENCHMARKS.items() if not name.startswith("boolean/")
    }
    descriptions["boolean/NPAR7"] = "and so on: I or N; PAR, ODD, MUX, MAJ or CMP; up to 16 bits"
    return descriptions


def _describe_problem_groups() -> Descriptions:
    """Describe each group of benchmarks by its size and its first and last member."""
    return {name: f"{len(group)}, from {group[0]} to {group[-1]}" for name, group in BENCHMARK_GROUPS.items()}


def _describe_operators() -> Descriptions:
    """Describe the operators with the shared settings that they override, then the named mixes and the solver."""
    descriptions = {}
    for name, operator in OPERATORS.items():
        overrides = [f"[{key} {format_value(value)}]" for key, value in operator.rule_overrides.items()]
        descriptions[name] = " ".join([operator.summary, *overrides])
    for name, (first_operator, second_operator, beta) in NAMED_MIXES.items():
        descriptions[name] = f"the setup {first_operator}+{second_operator} {beta}"
    descriptions[FIT] = "the solver, as a standalone setup"
    return descriptions


def _describe_presets() -> Descriptions:
    """Describe each preset by the first sentence of the comment at the top of its file."""
    return {name: path.read_text("utf-8").removeprefix("# ").partition(". ")[0] for name, path in PRESETS.items()}


def _describe_keys() -> Descriptions:
    """Describe the keys of a parameter file, with their default values in brackets."""
    descriptions = dict(STRUCTURAL_KEYS)
    for fields, defaults in ((EXPERIMENT_FIELDS, Experiment), (SETTINGS_FIELDS, Settings), (RULE_FIELDS, Rules())):
        for key, field in fields.items():
            default = format_value(getattr(defaults, field.name))
            descriptions[key] = field.key.help if default == "" else f"{field.key.help} [{default}]"
    for name, operator in OPERATORS.items():
        for key, field in operator.option_fields.items():
            default = format_value(getattr(operator.default_options, field.name))
            descriptions[f"{name}.{key}"] = f"{field.key.help} [{default}]"
    for key, component in COMPONENT_KEYS.items():
        descriptions[key] = f"{component.help}: {', '.join(component.built_in_names)}, or a plugin"
    return descriptions


def _describe_plugins() -> Descriptions:
    """Describe each installed plugin by its category and its `module:attribute`."""
    return {
        name: f"{category}: {target}"
        for category in PLUGIN_CATEGORIES
        for name, target in find_installed_plugins(category).items()
    }


def build_sections() -> dict[str, Descriptions]:
    """Return the sections of the listing, by heading."""
    return {
        "Problems": _describe_problems(),
        "Groups of problems": _describe_problem_groups(),
        "Operators": _describe_operators(),
        "Primitives": {name: primitive.summary for name, primitive in BUILT_IN_PRIMITIVES.items()},
        "Fitnesses": {name: loss.summary for name, loss in LOSSES.items()},
        "Presets": _describe_presets(),
        "Keys [and their defaults]": _describe_keys(),
        "Installed plugins": _describe_plugins(),
    }


def run_list_command(_arguments: Namespace) -> None:
    """Print each non-empty section as two aligned columns."""
    for heading, descriptions in build_sections().items():
        if not descriptions:
            continue
        name_width = max(map(len, descriptions))
        print(heading)
        for name, description in descriptions.items():
            print(f"  {name:{name_width}}  {description}")
        print()
