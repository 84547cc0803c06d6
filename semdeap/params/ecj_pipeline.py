"""Translates ECJ's breeding pipeline to a setup and the keys of its operators.

ECJ looks up a component's setting under the component's base, such as `pop.subpop.0.species.pipe.source.0`, and then
under its default base, such as `gp.koza.xover`. A `bases` parameter here lists both, in that order.
"""

import math
from typing import Any, NamedTuple

from semdeap.operators.registry import OPERATORS
from semdeap.operators.shared_settings import KOZA_SELECTION_KEYS
from semdeap.params.ecj_database import ParameterDatabase
from semdeap.params.ecj_keys import PIPELINE_BASE, has_multi_breeding_pipeline

GROW_BUILDER = "ec.gp.koza.GrowBuilder"
_TOURNAMENT_SELECTION = "ec.select.TournamentSelection"
_KOZA_NODE_SELECTOR = "ec.gp.koza.KozaNodeSelector"

_OPERATORS_BY_CLASS = {
    "ec.gp.koza.CrossoverPipeline": "X",
    "ec.gp.koza.MutationPipeline": "M",
    "ec.breed.ReproductionPipeline": "REP",
    **{name: name for name in OPERATORS},
    **{f"semdeap.{name}": name for name in OPERATORS},
}
_MAX_SOURCES = 100
_PROBABILITY_SUM_TOLERANCE = 1e-9


class _Source(NamedTuple):
    """A source of the breeding pipeline.

    Attributes:
        operator_name: The name of the equivalent operator.
        parameters: The operator's settings, by unprefixed key.
        tournament_sizes: The tournament size of every parent.
    """

    operator_name: str
    parameters: dict[str, Any]
    tournament_sizes: list[int]


def _append_suffix(bases: list[str], suffix: str) -> list[str]:
    """Return the key `suffix` under each of `bases`."""
    return [f"{base}.{suffix}" for base in bases]


def _get_common_value(database: ParameterDatabase, key: str, values: list[Any], description: str) -> Any:
    """Return the value that all `values` have. Otherwise raise an error for `key` that calls them `description`."""
    if any(value != values[0] for value in values):
        raise database.create_error(key, f"different {description} within one pipeline are not supported")
    return values[0]


def _get_default_base(operator_name: str) -> str:
    """Return the default base of an operator. One that ECJ lacks has that of crossover or mutation, by its arity."""
    if operator_name == "REP":
        return "breed.reproduce"
    return "gp.koza.xover" if OPERATORS[operator_name].parent_count == 2 else "gp.koza.mutate"


def _read_tournament_sizes(database: ParameterDatabase, bases: list[str], parent_count: int) -> list[int]:
    """Return the tournament size of each of the `parent_count` parents of the operator at `bases`."""
    sizes: list[int] = []
    for index in range(parent_count):
        selection_bases = _append_suffix(bases, f"source.{index}")
        database.get_class_name([_TOURNAMENT_SELECTION], *selection_bases)  # rejects any other class
        if sizes and database.is_same_as_previous(*selection_bases):
            sizes.append(sizes[0])
        else:
            sizes.append(database.get_int(*_append_suffix([*selection_bases, "select.tournament"], "size")))
    return sizes


def _read_node_selector(database: ParameterDatabase, selector_bases: list[str]) -> dict[str, float]:
    """Return the `nodes.*` keys for the Koza node selector at `selector_bases`."""
    terminals, nonterminals, root = (
        database.get_float(*_append_suffix([*selector_bases, "gp.koza.ns"], node_class))
        for node_class in ("terminals", "nonterminals", "root")
    )
    total = sum([terminals, nonterminals, root])
    if min(terminals, nonterminals, root) < 0 or total > 1 + _PROBABILITY_SUM_TOLERANCE:
        raise database.create_error(
            "gp.koza.ns.terminals", "terminals, nonterminals and root must be non-negative and add up to at most 1"
        )
    return {"nodes.terminals": terminals, "nodes.root": root, "nodes.any": abs(round(1 - total, 9))}


def _read_node_selection(database: ParameterDatabase, bases: list[str], parent_count: int) -> dict[str, float]:
    """Return the `nodes.*` keys of the operator at `bases`, whose `parent_count` node selectors must be equal."""
    selectors: list[dict[str, float]] = []
    for index in range(parent_count):
        selector_bases = _append_suffix(bases, f"ns.{index}")
        database.get_class_name([_KOZA_NODE_SELECTOR], *selector_bases)  # rejects any other class
        if not (selectors and database.is_same_as_previous(*selector_bases)):
            selectors.append(_read_node_selector(database, selector_bases))
    return _get_common_value(database, f"{bases[0]}.ns.1", selectors, "node selectors")


def _read_subtree_builder(database: ParameterDatabase, bases: list[str]) -> dict[str, int]:
    """Return the `grow.*` keys of the mutation at `bases`."""
    builder_bases = _append_suffix(bases, "build.0")
    database.get_class_name([GROW_BUILDER], *builder_bases)  # rejects any other class
    builder_bases.append("gp.koza.grow")
    return {
        "grow.min_depth": database.get_int(*_append_suffix(builder_bases, "min-depth")),
        "grow.max_depth": database.get_int(*_append_suffix(builder_bases, "max-depth")),
    }


def _read_operator_parameters(database: ParameterDatabase, bases: list[str], name: str) -> dict[str, Any]:
    """Return the settings of the operator `name` at `bases`, by unprefixed key."""
    operator = OPERATORS[name]
    base = bases[0]
    parameters: dict[str, Any] = {"max_depth": database.get_int(*_append_suffix(bases, "maxdepth"))}
    parameters |= _read_node_selection(database, bases, operator.parent_count)
    if name in ("X", "M"):
        parameters["tries"] = database.get_int(*_append_suffix(bases, "tries"), default=1)
    if operator.parent_count == 1 and not operator.uses_library and not operator.rule_overrides:
        parameters |= _read_subtree_builder(database, bases)

    # The options that ECJ lacks are set under the same base, with the keys of a YAML file.
    for key, field in operator.fields.items():
        if key not in parameters and (value := database.get_optional_string(f"{base}.{key}")):
            parameters[key] = field.convert_value(value, f"{base}.{key}")

    if "max_depth" not in operator.fields and database.get_optional_string(f"{base}.maxdepth"):
        raise database.create_error(f"{base}.maxdepth", f"{name} has no depth limit")
    parameters = {key: value for key, value in parameters.items() if key in operator.fields}
    if "nodes.equal_depth" in operator.rule_overrides or parameters.get("nodes.equal_depth"):
        return {key: value for key, value in parameters.items() if key not in KOZA_SELECTION_KEYS}
    return parameters


def _read_source(database: ParameterDatabase, base: str) -> _Source:
    """Return the pipeline source at `base`."""
    database.get_string(base)  # a source has no default class
    name = _OPERATORS_BY_CLASS[database.get_class_name(list(_OPERATORS_BY_CLASS), base)]
    bases = [base, _get_default_base(name)]
    tournament_sizes = _read_tournament_sizes(database, bases, OPERATORS[name].parent_count)
    parameters = {} if name == "REP" else _read_operator_parameters(database, bases, name)
    return _Source(name, parameters, tournament_sizes)


def _read_source_weights(database: ParameterDatabase) -> dict[str, float]:
    """Return the unnormalized probability of every source of the pipeline, by base."""
    if not has_multi_breeding_pipeline(database):
        return {PIPELINE_BASE: 1.0}
    count_key = f"{PIPELINE_BASE}.num-sources"
    source_count = min(database.get_int(count_key), _MAX_SOURCES)
    bases = [f"{PIPELINE_BASE}.source.{index}" for index in range(source_count)]
    weights = {base: database.get_float(f"{base}.prob") for base in bases}
    if not weights or min(weights.values()) < 0 or not 0 < sum(weights.values()) < math.inf:
        raise database.create_error(count_key, "the sources need non-negative probabilities, at least one above 0")
    return weights


def _format_setup(mix: dict[str, float]) -> str | dict[str, Any]:
    """Return the element of `setups` for `mix`: the thesis's notation for up to two operators, otherwise a mapping."""
    match list(mix):
        case [only]:
            return f"{only} 1.0"
        case [first, second]:
            return f"{first}+{second} {mix[second]:.12f}".rstrip("0")
        case _:
            return {"name": "+".join(mix), "mix": mix}


def translate_pipeline(database: ParameterDatabase) -> dict[str, Any]:
    """Return the keys `setups`, `tournament.size` and `max_depth`, and those of the operators, for `database`."""
    weights = _read_source_weights(database)
    sources = {base: _read_source(database, base) for base in weights}
    if database.get_bool(f"{PIPELINE_BASE}.generate-max", "breed.multibreed.generate-max", default=True):
        # Every source then produces equally many children, which is equivalent to halving the weight of a crossover.
        for base, source in sources.items():
            weights[base] /= OPERATORS[source.operator_name].parent_count
    total_weight = sum(weights.values())

    mix: dict[str, float] = {}
    parameters_by_operator: dict[str, dict[str, Any]] = {}
    tournament_sizes = []
    for base, source in sources.items():
        if not weights[base]:
            continue
        name = source.operator_name
        mix[name] = round(mix.get(name, 0) + weights[base] / total_weight, 12)
        first_parameters = parameters_by_operator.setdefault(name, source.parameters)
        _get_common_value(database, base, [first_parameters, source.parameters], f"settings of {name}")
        tournament_sizes += source.tournament_sizes

    tournament_size = _get_common_value(database, "select.tournament.size", tournament_sizes, "tournament sizes")
    keys: dict[str, Any] = {"tournament.size": tournament_size}
    depth_limits = [values["max_depth"] for values in parameters_by_operator.values() if "max_depth" in values]
    if depth_limits:
        keys["max_depth"] = max(depth_limits)
    for name, parameters in parameters_by_operator.items():
        keys |= {f"{name}.{key}": value for key, value in parameters.items()}
    keys["setups"] = [_format_setup(mix)]
    return keys
