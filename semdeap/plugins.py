"""Loading and calling users' code, named as `module:attribute` in a parameter file or by a package's entry point."""

import annotationlib
import contextlib
import copy
import functools
import hashlib
import importlib.metadata
import importlib.util
import inspect
import linecache
import numbers
import pkgutil
import re
import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from semdeap.errors import MAX_QUOTED_LENGTH, InputError

PLUGIN_CATEGORIES = (
    "operators",
    "fitnesses",
    "selections",
    "survivals",
    "initializations",
    "primitives",
    "problems",
    "statistics",
)

_DIGEST_LENGTH = 12  # hexadecimal digits of the source's digest in a plugin's description
_TARGET_PATTERN = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
# A longer or more deeply nested container is assumed to be constant data, and is not reset between runs.
_MAX_RESET_LENGTH = 1000
_MAX_RESET_DEPTH = 3


class PluginError(RuntimeError):
    """Raised when a plugin raises an exception. The message contains the plugin's name and traceback."""


@functools.cache
def find_installed_plugins(category: str) -> dict[str, str]:
    """Return the `module:attribute` of every entry point in the group `semdeap.<category>`, by name."""
    entry_points = importlib.metadata.entry_points(group=f"semdeap.{category}")
    return {entry_point.name: entry_point.value for entry_point in entry_points}


@dataclass(frozen=True)
class Plugin:
    """A picklable reference to an object in a user's module.

    Attributes:
        name: The plugin's name in setups and error messages.
        target: The object's location, as `module:attribute`.
        options: Keyword arguments for every call, as (name, value) pairs.
        source: The module's source code, if its file is in `directory`. It is sent to workers with their tasks.
        directory: The directory of the parameter file.
    """

    name: str
    target: str
    options: tuple[tuple[str, Any], ...] = ()
    source: str | None = field(default=None, repr=False)
    directory: str = field(default="", repr=False, compare=False)

    @classmethod
    def from_target(cls, name: str, target: object, directory: Path, options: dict[str, Any] | None = None) -> Plugin:
        """Create a plugin and import it, so that an invalid `target` raises `InputError` before any run starts."""
        if isinstance(target, str):
            target = target.strip()
        if not isinstance(target, str) or not _TARGET_PATTERN.fullmatch(target):
            raise InputError(
                f"plugin {name} must be named as module:attribute, not {str(target)[:MAX_QUOTED_LENGTH]!r}"
            )
        module_path = directory / f"{target.partition(':')[0]}.py"
        source = importlib.util.decode_source(module_path.read_bytes()) if module_path.is_file() else None
        plugin = cls(name, target, tuple((options or {}).items()), source, str(directory.resolve()))
        try:
            plugin.load_object()
        except PluginError as error:
            raise InputError(str(error)) from None
        return plugin

    def get_description(self) -> str:
        """Return the target, the options and a digest of the source. Results directories store this text."""
        description = self.target + "".join(f" {name}={value}" for name, value in self.options)
        if self.source:
            description += f" (source {hashlib.sha256(self.source.encode()).hexdigest()[:_DIGEST_LENGTH]})"
        return description

    def attribute_errors(self) -> contextlib.AbstractContextManager[None]:
        """Return a context manager that converts any exception in its block to this plugin's `PluginError`."""
        return _ErrorAttribution(self)

    def load_object(self) -> Any:
        """Import and return the object that `target` names."""
        with self.attribute_errors():
            if self.directory not in sys.path:
                sys.path.append(self.directory)  # for packages in that directory, and for the plugin's imports
            if self.source is None:
                return pkgutil.resolve_name(self.target)
            module_name, _, attribute_path = self.target.partition(":")
            module, _ = _execute_module(module_name, self.source)
            return functools.reduce(getattr, attribute_path.split("."), module)

    @property
    def has_state(self) -> bool:
        """Whether the plugin is a class that defines `__call__`, or an instance of one."""
        plugin_object = self.load_object()
        plugin_class = plugin_object if inspect.isclass(plugin_object) else type(plugin_object)
        return inspect.isfunction(inspect.getattr_static(plugin_class, "__call__", None))

    def get_parameters(self) -> dict[str, inspect.Parameter]:
        """Return the plugin's parameters by name. For a class, those of `__call__` precede the constructor's."""
        plugin_object = self.load_object()
        with self.attribute_errors():
            parameters = get_signature_parameters(plugin_object)
            if inspect.isclass(plugin_object) and self.has_state:
                call_parameters = list(get_signature_parameters(plugin_object.__call__).items())[1:]  # without `self`
                return dict(call_parameters) | parameters
            return parameters

    def bind_keywords(self, **available_arguments: Any) -> BoundPlugin:
        """Return the plugin with fresh state, bound to `options` and to the `available_arguments` that it accepts.

        A class is instantiated with the options that its `__call__` does not accept. A callable instance is copied.
        """
        function = self.load_object()
        options = copy.deepcopy(dict(self.options))
        with self.attribute_errors():
            if inspect.isclass(function) and self.has_state:
                call_parameters = get_signature_parameters(function.__call__)
                constructor_arguments = _filter_arguments(function, available_arguments | options)
                constructor_arguments |= {name: value for name, value in options.items() if name not in call_parameters}
                function = function(**constructor_arguments)
                options = {name: value for name, value in options.items() if name in call_parameters}
            elif self.has_state:
                function = copy.deepcopy(function)
            return BoundPlugin(self, function, _filter_arguments(function, available_arguments) | options)

    def reset_module_state(self) -> None:
        """Restore the resettable globals of the plugin's module to their initial values, if it has a `source`."""
        if self.source is not None:
            module, initial_globals = _execute_module(self.target.partition(":")[0], self.source)
            vars(module).update(copy.deepcopy(initial_globals))


class BoundPlugin:
    """A plugin's callable with its keyword arguments and its state, for one run."""

    def __init__(self, plugin: Plugin, function: Any, keywords: dict[str, Any]) -> None:
        self._plugin = plugin
        self._function = function
        self._keywords = keywords
        self._parameters = list(get_signature_parameters(function).values())

    def __call__(self, *arguments: Any) -> Any:
        """Call the plugin with `arguments` and the bound keywords, and return its result."""
        leading_parameters = self._parameters[: len(arguments)]
        with self._plugin.attribute_errors():
            if any(parameter.kind is not parameter.POSITIONAL_OR_KEYWORD for parameter in leading_parameters):
                return self._function(*arguments, **self._keywords)
            # Pass `arguments` by name, since a bound parameter such as `pset` may precede them.
            unbound_names = (parameter.name for parameter in self._parameters if parameter.name not in self._keywords)
            return self._function(**dict(zip(unbound_names, arguments, strict=False)), **self._keywords)

    def notify_next_generation(self, **argument_getters: Callable[[], Any]) -> None:
        """Call the plugin's `next_generation` method, if any. Only the `argument_getters` it accepts are called."""
        method = getattr(self._function, "next_generation", None)
        if not method:
            return
        arguments = {name: getter() for name, getter in _filter_arguments(method, argument_getters).items()}
        with self._plugin.attribute_errors():
            method(**arguments)


class _ErrorAttribution(contextlib.AbstractContextManager[None]):
    """Re-raises an exception as a `PluginError` that names `plugin` and has the traceback of the user's code.

    It is a class because `contextlib.contextmanager` discards a `RuntimeError` that a `StopIteration` has caused.
    """

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin

    def __exit__(self, error_type: object, error: BaseException | None, trace: types.TracebackType | None) -> None:
        if not isinstance(error, Exception) or isinstance(error, PluginError):
            return
        internal_paths = (str(Path(__file__).parent), "<frozen", pkgutil.__file__, importlib.__path__[0])
        frames = [frame for frame in traceback.extract_tb(trace) if not frame.filename.startswith(internal_paths)]
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        if frames:
            cause += "\nTraceback (most recent call last):\n" + "".join(traceback.format_list(frames))
        raise PluginError(f"plugin {self._plugin.name} ({self._plugin.target}) raised {cause.rstrip()}") from error


def get_signature_parameters(function: Any) -> dict[str, inspect.Parameter]:
    """Return the parameters of `function` by name. Annotations stay strings: they may use type-checking imports."""
    return dict(inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters)


def _filter_arguments(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the items of `arguments` for which `function` has a parameter of the same name."""
    parameters = get_signature_parameters(function)
    return {name: value for name, value in arguments.items() if name in parameters}


def _is_resettable(value: object, depth: int = 0) -> bool:
    """Return whether `value`, at the nesting level `depth`, is a number, string, None, or small container of these."""
    if not isinstance(value, list | set | dict | tuple):
        return isinstance(value, numbers.Number | str | None)
    if depth >= _MAX_RESET_DEPTH or len(value) > _MAX_RESET_LENGTH:
        return False
    items = value.values() if isinstance(value, dict) else value
    return all(_is_resettable(item, depth + 1) for item in items)


@functools.cache
def _execute_module(name: str, source: str) -> tuple[types.ModuleType, dict[str, Any]]:
    """Import `source` as the module `name`. Return the module and a copy of its resettable globals."""
    module = types.ModuleType(name)
    filename = f"{name}.py"
    # A remote worker has no such file, so tracebacks need the source from the line cache.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    sys.modules.setdefault(name, module)
    exec(compile(source, filename, "exec"), vars(module))
    initial_globals = {key: value for key, value in vars(module).items() if _is_resettable(value)}
    return module, copy.deepcopy(initial_globals)
