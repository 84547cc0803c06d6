"""Access to the state behind Numba's decorators."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numba
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock

COMPILER_LOCK: AbstractContextManager[None] = global_compiler_lock  # reentrant; Numba holds it while it compiles


def get_entry_point(dispatcher: Any) -> Callable[..., Any]:
    """Return the Python wrapper of `dispatcher`'s only overload. It does not check the types of its arguments."""
    (result,) = dispatcher.overloads.values()
    return result.entry_point


def create_c_function(function: Callable[..., None], argument_types: tuple[Any, ...], **options: Any) -> Any:
    """Return what `numba.cfunc` would for a void `function`, but not yet compiled, so that a cache can be attached."""
    return CFunc(function, (argument_types, numba.void), locals={}, options=options)
