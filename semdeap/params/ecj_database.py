"""ECJ's parameter database: Java properties files that inherit from their parents."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import javaproperties

from semdeap.errors import MAX_QUOTED_LENGTH, InputError, resolve_name
from semdeap.params.files import MAX_PARENT_FILES, read_file_bytes, split_assignment

_BUILT_IN_FILES = ("koza.params", "simple.params", "ec.params")  # ECJ ships them; their values are the defaults here
_PARENT_KEY_PATTERN = re.compile(r"parent\.\d+")


@dataclass(frozen=True)
class Property:
    """The value of a key in an ECJ file.

    Attributes:
        value: The text, without surrounding whitespace.
        source: The file's path or `-p`, for error messages.
    """

    value: str
    source: str


def _parse_properties(path: Path) -> dict[str, Property]:
    """Return the properties of the file `path` by lowercase key, without those of its parents."""
    text = read_file_bytes(path).decode("utf-8-sig", "replace")
    try:
        values = javaproperties.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return {key.strip().lower(): Property(value.strip(), str(path)) for key, value in values.items()}


def _find_parent(key: str, reference: str, child_path: Path) -> Path | None:
    """Return the path that `reference`, the value of `key` in `child_path`, names; or None for a built-in file."""
    if reference.startswith("@"):
        # ECJ resolves `@Class file` relative to a Java class, and the child's directory is the closest equivalent.
        path = child_path.parent / reference.split()[-1]
        if path.name in _BUILT_IN_FILES:
            return None
    elif reference.startswith("$"):  # relative to the working directory
        path = Path(reference.removeprefix("$"))
    else:
        path = child_path.parent / reference
    if path.is_file():
        return path
    if path.name in _BUILT_IN_FILES:
        return None
    raise InputError(f"{child_path}: {key} = {reference}: {path} is not found")


def _read_with_parents(path: Path, descendants: tuple[Path, ...], opened_paths: list[Path]) -> dict[str, Property]:
    """Return the properties of the file `path`, merged depth first with those of `parent.0`, `parent.1`, ….

    Args:
        descendants: The resolved paths of the files that inherit from `path`, to detect a cycle.
        opened_paths: All files read so far, to limit their number. `path` is appended.
    """
    if path.resolve() in descendants:
        raise InputError(f"{descendants[-1]}: parent {path.name} is circular: it inherits from this file")
    if len(opened_paths) > MAX_PARENT_FILES:
        raise InputError(f"{opened_paths[0]}: more than {MAX_PARENT_FILES} parent files")
    opened_paths.append(path)

    properties = _parse_properties(path)
    merged = {key: properties[key] for key in properties if not _PARENT_KEY_PATTERN.fullmatch(key)}
    for index in itertools.count():
        key = f"parent.{index}"
        if key not in properties or not properties[key].value:  # like ECJ, stop at the first missing index
            break
        parent_path = _find_parent(key, properties[key].value, path)
        if parent_path:
            merged = _read_with_parents(parent_path, (*descendants, path.resolve()), opened_paths) | merged
    return merged


class ParameterDatabase:
    """The properties of an ECJ file, with typed access.

    Like ECJ's, the accessors take alternative keys, from the most specific to the default base, and use the first that
    has a value.

    Attributes:
        properties: The properties of the file, its parents and the overrides, by lowercase key.
        accessed_keys: The keys that were looked up, so that the caller can reject the others.
    """

    def __init__(self, path: Path, overrides: Sequence[str], defaults: dict[str, str]) -> None:
        """Read the file `path`, and apply the `KEY=VALUE` `overrides`. `defaults` apply to keys that neither has."""
        self._path = path
        self._defaults = defaults
        self.accessed_keys: set[str] = set()
        self.properties = _read_with_parents(path, descendants=(), opened_paths=[])
        for key, value in map(split_assignment, overrides):
            self.properties[key.strip().lower()] = Property(value.strip(), "-p")

    def create_error(self, key: str, message: str) -> InputError:
        """Return an error that prefixes `message` with the source, name and value of `key`."""
        entry = self.properties.get(key, Property("", str(self._path)))
        assignment = f"{key} = {entry.value[:MAX_QUOTED_LENGTH]}" if entry.value else key
        return InputError(f"{entry.source}: {assignment}: {message}")

    def find_value(self, *keys: str) -> tuple[str, str]:
        """Return the first of `keys` that has a value, and that value; or the first key and an empty string.

        An empty value in a file hides the inherited value and the default.
        """
        self.accessed_keys.update(keys)
        for key in keys:
            value = self.properties[key].value if key in self.properties else self._defaults.get(key)
            if value:
                return key, value
        return keys[0], ""

    def get_optional_string(self, *keys: str) -> str:
        """Return the value of `keys`, or an empty string."""
        return self.find_value(*keys)[1]

    def get_string(self, *keys: str) -> str:
        """Return the value of `keys`, which is required."""
        key, value = self.find_value(*keys)
        if not value:
            raise self.create_error(key, "a value is required")
        return value

    def get_float(self, *keys: str, default: float | None = None) -> float:
        """Return the value of `keys` as a float. It is required if `default` is None."""
        key, value = self.find_value(*keys)
        if not value and default is not None:
            return float(default)
        try:
            return float(value)
        except ValueError:
            raise self.create_error(key, "expected a number (ECJ has no end-of-line comments)") from None

    def get_int(self, *keys: str, default: int | None = None) -> int:
        """Return the value of `keys` as an integer. It is required if `default` is None."""
        number = self.get_float(*keys, default=default)
        if not number.is_integer():
            key, _ = self.find_value(*keys)
            raise self.create_error(key, "expected an integer")
        return int(number)

    def get_bool(self, *keys: str, default: bool | None = None) -> bool:
        """Return the value of `keys` as a Boolean. It is required if `default` is None."""
        key, value = self.find_value(*keys)
        if not value and default is not None:
            return default
        if value.lower() not in ("true", "false"):
            raise self.create_error(key, "expected true or false")
        return value.lower() == "true"

    def is_same_as_previous(self, *keys: str) -> bool:
        """Return whether `keys` have no value or the value `same`, which repeats the preceding component."""
        return self.get_optional_string(*keys).lower() in ("", "same")

    def get_class_name(self, supported_names: Sequence[str], *keys: str) -> str:
        """Return the one of `supported_names` that `keys` name, or the first if their value is empty or `same`."""
        if self.is_same_as_previous(*keys):
            return supported_names[0]
        key, value = self.find_value(*keys)
        try:
            return resolve_name(value, supported_names, "or unsupported class")
        except InputError as error:
            raise self.create_error(key, str(error)) from None
