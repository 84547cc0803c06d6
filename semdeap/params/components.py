"""Parses the keys that name components of a run, such as `selection` and `primitives.real`."""

from pathlib import Path
from typing import NamedTuple

from semdeap.config.settings import COMPONENT_KEYS
from semdeap.errors import InputError, resolve_name
from semdeap.params.files import Entry, to_list
from semdeap.params.validation import list_unbound_parameters
from semdeap.plugins import Plugin, find_installed_plugins


class _CallSignature(NamedTuple):
    """The arguments with which a component plugin is called.

    Attributes:
        positional_count: The number of positional arguments.
        injected_names: The keyword arguments that are passed if the plugin declares them.
    """

    positional_count: int
    injected_names: tuple[str, ...] = ()


_CALL_SIGNATURES = {
    "fitness": _CallSignature(2),
    "survival": _CallSignature(2, ("pset", "toolbox")),
    "selection": _CallSignature(2, ("pset", "toolbox", "tournsize")),
    "initialization": _CallSignature(0, ("pset", "toolbox", "min_", "max_")),
    "statistics": _CallSignature(1, ("pset", "toolbox")),
}


def load_target(target: object, directory: Path) -> Plugin:
    """Return the plugin `module:attribute` that `target` names in a file in `directory`. Its name is the attribute."""
    return Plugin.from_target(str(target).rpartition(":")[2].strip(), target, directory)


def _resolve_component(key: str, name: object, directory: Path) -> str | Plugin:
    """Return the canonical built-in name or the plugin that `name` denotes as a value of `key`."""
    if ":" in str(name):
        return load_target(name, directory)
    component_key = COMPONENT_KEYS[key]
    escaped_keyword = f"{str(name).strip().casefold()}_"  # `and` is accepted for the primitive `and_`
    if escaped_keyword in component_key.built_in_names:
        return escaped_keyword
    installed_plugins = find_installed_plugins(component_key.plugin_type)
    canonical_name = resolve_name(name, [*component_key.built_in_names, *installed_plugins], key)
    if canonical_name in component_key.built_in_names:
        return canonical_name
    return Plugin.from_target(canonical_name, installed_plugins[canonical_name], directory)


def _check_signature(plugin: Plugin, signature: _CallSignature) -> None:
    """Raise `InputError` if `plugin` has a required parameter that a call with `signature` does not supply."""
    missing_names = list_unbound_parameters(plugin, signature.injected_names)[signature.positional_count :]
    if missing_names:
        raise InputError(f"{plugin.target} needs {', '.join(missing_names)}; wrap it in a function that supplies that")


def parse_components(key: str, entry: Entry) -> str | Plugin | tuple[str | Plugin, ...]:
    """Return the component that `entry` assigns to `key`, or the distinct components if `key` takes a list."""
    is_list = COMPONENT_KEYS[key].is_list
    names = to_list(entry.value) if is_list else [entry.value]
    components = [_resolve_component(key, name, entry.directory) for name in names]
    for component in components:
        if isinstance(component, Plugin) and key in _CALL_SIGNATURES:
            _check_signature(component, _CALL_SIGNATURES[key])
    return tuple(dict.fromkeys(components)) if is_list else components[0]
