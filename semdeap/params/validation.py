"""Validation helpers that the parsers of problems, operators and setups share."""

import contextlib
import inspect
from collections.abc import Collection, Iterator

from semdeap.errors import InputError
from semdeap.plugins import Plugin

_MAX_NAME_LENGTH = 200


@contextlib.contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Prefix the message of any `InputError` in the block with `location`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def validate_name(name: object, owner: str) -> str:
    """Return `name` as one line of printable text with normalized whitespace. `owner` is for the error message."""
    text = " ".join(str(name).split()) if isinstance(name, str | int | float) else ""
    if not text or len(text) > _MAX_NAME_LENGTH or not text.isprintable():
        raise InputError(f"{owner} needs a name, of at most {_MAX_NAME_LENGTH} printable characters")
    return text


def is_variadic(parameter: inspect.Parameter) -> bool:
    """Return whether `parameter` is `*args` or `**kwargs`."""
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def list_unbound_parameters(plugin: Plugin, supplied_names: Collection[str]) -> list[str]:
    """Return the required parameters of `plugin` that are neither among its options nor in `supplied_names`.

    Raises:
        InputError: If `plugin` is not callable.
    """
    if not callable(plugin.load_object()):
        raise InputError(f"{plugin.target} is not a function")
    bound_names = {*supplied_names, *dict(plugin.options)}
    return [
        name
        for name, parameter in plugin.get_parameters().items()
        if parameter.default is parameter.empty and not is_variadic(parameter) and name not in bound_names
    ]
