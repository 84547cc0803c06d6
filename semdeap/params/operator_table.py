"""The built-in and plugin operators that a parameter file can use, and the keys that are prefixed with their names."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from semdeap.config.setup import FIT, SetupOperator
from semdeap.errors import InputError, resolve_name
from semdeap.operators.base import Operator
from semdeap.operators.registry import OPERATORS, PLUGIN_OPERATOR
from semdeap.operators.shared_settings import RULE_FIELDS
from semdeap.params.files import Entries, Entry, flatten_mapping, to_list
from semdeap.params.notation import NAMED_MIXES
from semdeap.params.validation import is_variadic, list_unbound_parameters, prefix_errors
from semdeap.params.yaml_scalars import resolve_scalars
from semdeap.plugins import Plugin, find_installed_plugins

_INJECTED_PARAMETERS = ("pset", "toolbox", "expr")  # passed to every function plugin that declares them
_DEAP_OPTION_NAMES = ("mode", "termpb")  # required options of DEAP's operators, which are not individuals


def _parse_declarations(declarations: Entries) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Yield every plugin of the `operators.*` entries `declarations`: an entry of its name and target, and its options.

    A plugin is declared as `NAME: target`, or as `NAME: {function: target, option: value, …}`.
    """
    entries_by_operator: dict[str, dict[str, Entry]] = {}
    for entry in declarations.values():
        name, _, option = entry.key.partition(".")[2].partition(".")
        entries_by_operator.setdefault(name.casefold(), {})[option or "function"] = replace(entry, key=name)
    for entries in entries_by_operator.values():
        missing_target = replace(next(iter(entries.values())), value=None)  # `Plugin.from_target` reports it
        target = entries.pop("function", missing_target)
        yield target, {option: resolve_scalars(entry.value) for option, entry in entries.items()}


def _list_assigned_keys(entries: Entries) -> set[str]:
    """Return the case-folded keys that `entries` assign: at the top level, under `vary`, or in a setup's mapping."""
    keys = {key.removeprefix("vary.") for key in entries}
    setups_entry = entries["setups"]
    for definition in to_list(setups_entry.value):
        if isinstance(definition, dict):
            keys.update(flatten_mapping(definition, setups_entry.source, Path()))
    return keys


def _make_hashable(value: Any) -> Any:
    """Return `value` with its lists converted to tuples."""
    return tuple(map(_make_hashable, value)) if isinstance(value, list) else value


class OperatorTable:
    """The operators of one parameter file. An operator from an installed package is loaded when it is first used."""

    def __init__(self, declarations: Entries, all_entries: Entries) -> None:
        """Load the plugins of the `operators.*` entries `declarations`. `all_entries` are those of the whole file."""
        self._operators = dict(OPERATORS)
        self._plugins: dict[str, Plugin] = {}
        self._keywords: dict[str, list[str]] = {}  # by function plugin, the keyword arguments that a file can set
        self._assigned_keys = _list_assigned_keys(all_entries)
        for entry, options in _parse_declarations(declarations):
            with prefix_errors(f"{entry.source}: operators.{entry.key}"):
                if not entry.key.isidentifier() or entry.key.upper() in (*OPERATORS, *NAMED_MIXES, FIT):
                    raise InputError("an operator's name must be an identifier, and not that of a built-in operator")
                self._add_plugin(Plugin.from_target(entry.key, entry.value, entry.directory, options))

    def list_names(self) -> list[str]:
        """Return the names of all built-in, declared and installed operators."""
        return list(dict.fromkeys([*self._operators, *find_installed_plugins("operators")]))

    def list_keys(self) -> list[str]:
        """Return the prefixed keys, such as `X.max_depth`, of the operators that are loaded."""
        return [
            f"{name}.{key}"
            for name, operator in self._operators.items()
            for key in (*RULE_FIELDS, *operator.fields, *self._keywords.get(name, ()))
        ]

    def parse_entry(self, entry: Entry) -> tuple[str, Any] | None:
        """Return the canonical key and the validated value of `entry`, or None if it is not an operator's key."""
        prefix, _, suffix = entry.key.casefold().partition(".")
        for name in self.list_names():
            if name.casefold() != prefix:
                continue
            fields = RULE_FIELDS | self._get_operator(name).fields
            for keyword in reversed(self._keywords.get(name, [])):
                if keyword.casefold() == suffix:
                    return f"{name}.{keyword}", _make_hashable(resolve_scalars(entry.value))
            for key, field in reversed(fields.items()):
                if key.casefold() == suffix:
                    return f"{name}.{key}", field.convert_value(entry.value, f"{name}.{key}")
        return None

    def configure_operator(self, name: str, probability: float, parameters: dict[str, Any]) -> SetupOperator:
        """Return the operator `name`, configured by the validated `parameters` of a setup.

        The order of precedence is the prefixed key, the operator's default, then the shared key.
        """
        operator = self._get_operator(name)
        prefix = f"{name}."
        prefixed = {key.removeprefix(prefix): value for key, value in parameters.items() if key.startswith(prefix)}
        shared = {
            key: parameters[key] for key in RULE_FIELDS if key in parameters and key not in operator.rule_overrides
        }

        plugin = self._plugins.get(name)
        keywords = self._keywords.get(name)
        if plugin and keywords:
            arguments = {key: prefixed.pop(key) for key in list(prefixed) if key in keywords}
            plugin = replace(plugin, options=tuple((dict(plugin.options) | arguments).items()))
            for parameter_name in list_unbound_parameters(plugin, _INJECTED_PARAMETERS):
                if parameter_name in keywords:
                    raise InputError(f"{name} needs a value for {name}.{parameter_name}")
        configuration = operator.create_config(shared | prefixed)
        return SetupOperator(name, probability, operator.parent_count, configuration, plugin)

    def _get_operator(self, name: str) -> Operator:
        """Return the record of the operator `name`, and load it first if it comes from an installed package."""
        if name not in self._operators:
            self._add_plugin(Plugin.from_target(name, find_installed_plugins("operators")[name], Path()))
        return self._operators[name]

    def _add_plugin(self, plugin: Plugin) -> None:
        """Register `plugin`, which is a kernel or a DEAP-style function or class."""
        self._plugins[plugin.name] = plugin
        plugin_object = plugin.load_object()
        if isinstance(plugin_object, Operator):
            self._add_kernel(plugin, plugin_object)
        else:
            self._add_function(plugin)

    def _add_kernel(self, plugin: Plugin, operator: Operator) -> None:
        """Register the kernel `operator`, with the options of its declaration `plugin` as defaults."""
        options = {}
        for option, value in plugin.options:
            key = resolve_name(option, operator.option_fields, f"keyword of {plugin.name}")
            options[key] = operator.option_fields[key].convert_value(value, key)
        self._operators[plugin.name] = replace(operator, default_options=operator.create_config(options).options)

    def _add_function(self, plugin: Plugin) -> None:
        """Register the function or class `plugin`. Its required parameters that nothing assigns are the parents."""
        prefix = f"{plugin.name}.".casefold()
        assigned_names = {key.removeprefix(prefix) for key in self._assigned_keys if key.startswith(prefix)}
        unbound_names = list_unbound_parameters(plugin, _INJECTED_PARAMETERS)
        parent_names = [name for name in unbound_names if name.casefold() not in assigned_names]

        parameters = plugin.get_parameters()
        accepts_any_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        for option, _ in plugin.options:
            if option not in parameters and not accepts_any_keyword:
                raise InputError(f"{plugin.target} has no parameter '{option}'")
        if len(parent_names) not in (1, 2) or parent_names[-1] in _DEAP_OPTION_NAMES:
            raise InputError(
                f"{plugin.target} needs {', '.join(parent_names) or 'nothing'}; an operator takes one or two "
                "individuals, and other arguments are given as in {function: deap.gp:mutEphemeral, mode: one}"
            )

        # `parse_entry` takes the last match, so the signature's letter case overrides the case-folded names.
        keywords = sorted(assigned_names - RULE_FIELDS.keys()) if accepts_any_keyword else []
        keywords += [option for option, _ in plugin.options]
        keywords += [name for name in parameters if not is_variadic(parameters[name]) and name not in parent_names]
        self._keywords[plugin.name] = [keyword for keyword in keywords if keyword not in _INJECTED_PARAMETERS]
        self._operators[plugin.name] = replace(PLUGIN_OPERATOR, parent_count=len(parent_names))
