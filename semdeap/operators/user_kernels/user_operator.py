"""The decorator `semdeap.kernels.operator`, which turns a user's function into an `Operator`."""

import collections
import functools
import inspect
import math
import pkgutil
from collections.abc import Callable
from typing import Annotated, Any

from semdeap.engine.node_store import NOTHING, NodeStore, get_node_type
from semdeap.engine.workspace import Workspace
from semdeap.errors import InputError
from semdeap.jit.arrays import Array, Ints
from semdeap.jit.kernel import kernel
from semdeap.operators.base import BoundOperator, Operator
from semdeap.operators.shared_settings import RULE_FIELDS, Rules
from semdeap.operators.user_kernels.checked_calls import NO_HOLE, ArgumentError
from semdeap.settings_schema import Key

type _OptionFields = tuple[tuple[str, type], ...]  # the name and the type of each option

_REQUIRED_PARAMETER_TYPES = [Workspace, Rules, Ints, Ints]
_OPTION_TYPES = (int, float, bool)
_ALL_VALID = -1


@functools.cache
def _get_options_class(fields: _OptionFields) -> Any:
    """Return a named tuple class for `fields`, each annotated with a `Key` of the same name.

    Its instances are pickled by their fields, because a worker may not have imported the user's module yet.
    """
    annotations = {name: Annotated[value_type, Key(name, "")] for name, value_type in fields}
    namespace = {"__annotations__": annotations, "__reduce__": lambda options: (_create_options, (fields, *options))}
    return type("Options", (collections.namedtuple("Options", annotations),), namespace)


def _create_options(fields: _OptionFields, *values: Any) -> Any:
    """Return the named tuple that has `fields` and `values`."""
    return _get_options_class(fields)(*values)


@kernel
def _find_invalid_child(store: NodeStore, children: Ints) -> int:
    """Return the index of the first of `children` that is not a node of the root's type, or `_ALL_VALID`."""
    is_accepted = store.grammar.accepts_type[store.grammar.root_type]
    for index, child in enumerate(children):
        if not (NOTHING < child < store.node_count and is_accepted[get_node_type(store, child)]):
            return index
    return _ALL_VALID


class _BoundUserOperator(BoundOperator):
    """Runs a user's kernel, and validates its results."""

    has_library_access = False

    def run_kernel(self, kernel: Any, parents: Array, children: Array) -> Any:
        """Fill `children`, and return the number of programs that `kernel` discarded, or None."""
        discarded_count = self.engine.call_kernel(self._attempt_kernel, kernel, parents, children)
        self._validate_children(kernel.__name__, children)
        is_count = isinstance(discarded_count, int | float) and 0 <= discarded_count < math.inf
        if discarded_count is not None and not is_count:
            raise InputError(
                f"operator {kernel.__name__} returned {discarded_count!r}; expected nothing, or the number of programs "
                "that it has evaluated and discarded. It must write its results into `children`"
            )
        return discarded_count

    def _attempt_kernel(self, kernel: Any, parents: Array, children: Array) -> Any:
        """Reset the contexts and `children`, and call `kernel`. The engine repeats this if a buffer fills up."""
        workspace = self.engine.workspace
        workspace.store.has_library_access = self.has_library_access
        workspace.first.hole_depth = NO_HOLE
        workspace.second.hole_depth = NO_HOLE
        children[:] = parents
        try:
            return kernel(workspace, self.rules, parents.copy(), children, *self.options)
        except (ArgumentError, IndexError) as error:
            raise InputError(f"operator {kernel.__name__}: {error}") from None

    def _validate_children(self, operator_name: str, children: Array) -> None:
        """Raise `InputError` unless each of `children` is a node of the primitive set's return type."""
        store = self.engine.store
        index = _find_invalid_child(store, children)
        if index == _ALL_VALID:
            return
        if NOTHING < children[index] < store.node_count:
            expected = "the primitive set's return type"
        else:
            expected = f"a node index from 1 to {store.node_count - 1}"
        raise InputError(f"operator {operator_name} set children[{index}] = {children[index]}; expected {expected}")


class _BoundUserLibraryOperator(_BoundUserOperator):
    """Runs a user's kernel that was declared with `library=True`."""

    has_library_access = True


class _UserOperator(Operator):
    """The record of a user's kernel. It is pickled by reference, under the name of the decorated function."""

    def __reduce__(self) -> Any:
        assert self.kernel is not None
        return pkgutil.resolve_name, (f"{self.kernel.__module__}:{self.kernel.__qualname__}",)


def _read_default_options(function: Callable[..., Any]) -> Any:
    """Validate the signature of `function`, and return the defaults of its keywords as a named tuple."""
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    required_count = len(_REQUIRED_PARAMETER_TYPES)
    if [parameter.annotation for parameter in parameters[:required_count]] != _REQUIRED_PARAMETER_TYPES:
        raise InputError(f"{function.__name__} must take space: Workspace, rules: Rules, parents and children: Ints")
    keywords = parameters[required_count:]
    for keyword in keywords:
        if keyword.annotation not in _OPTION_TYPES or keyword.default is keyword.empty or keyword.name in RULE_FIELDS:
            raise InputError(
                f"{function.__name__}: the parameter '{keyword.name}' needs a default, the type int, float or bool, "
                "and a name that is not a shared operator key"
            )
    fields = tuple((keyword.name, keyword.annotation) for keyword in keywords)
    return _create_options(fields, *(keyword.annotation(keyword.default) for keyword in keywords))


def operator(parents: int = 1, library: bool = False) -> Callable[[Callable[..., Any]], Operator]:
    """Return a decorator for a function `(space: Workspace, rules: Rules, parents: Ints, children: Ints)`.

    The function writes one child for each parent into `children`, which is initialized to a copy of `parents`. Any
    further parameters are the operator's keywords, each with a default and the type `int`, `float` or `bool`. The
    function is compiled on first use, and cached.

    Args:
        parents: 1 for a mutation, or 2 for a crossover, whose parents come in consecutive pairs.
        library: Whether the function uses desired semantics or the library.
    """
    if parents not in (1, 2):
        raise InputError(
            "parents must be 1 or 2: write @operator() for a mutation, and @operator(parents=2) for a crossover"
        )

    def create_operator(function: Callable[..., Any]) -> Operator:
        default_options = _read_default_options(function)
        return _UserOperator(
            kernel=kernel(function),
            parent_count=parents,
            summary=inspect.getdoc(function) or "",
            rule_keys=tuple(RULE_FIELDS),
            default_options=default_options,
            required_roles=("inverse",) if library else (),
            uses_library=library,
            uses_target=True,
            bound_class=_BoundUserLibraryOperator if library else _BoundUserOperator,
        )

    return create_operator
