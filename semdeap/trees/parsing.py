"""Conversion of a `Program`, which refers to primitives by name, to the node objects of a DEAP primitive set."""

from typing import Any

from deap import gp

from semdeap.errors import InputError, resolve_name
from semdeap.programs.program import Program


def create_constant_node(constant_class: Any, value: Any) -> gp.Terminal:
    """Return an instance of the ephemeral `constant_class` that has `value`, without drawing a random one."""
    node = constant_class.__new__(constant_class)
    node.value = value
    return node


def resolve_nodes(program: Program, pset: gp.PrimitiveSetTyped) -> list[Any]:
    """Return the nodes of `pset` that form the first output of `program`, in prefix order.

    Raises:
        InputError: If a name is unknown, or a node has the wrong arity or type for its position.
    """
    nodes = []
    required_types = [pset.ret]  # a stack with the type of each unfilled argument
    for name, arguments in program.prefix():
        node = _resolve_node(name.removesuffix("()"), len(arguments), required_types.pop(), pset)
        required_types += reversed(getattr(node, "args", ()))
        nodes.append(node)
    return nodes


def _resolve_node(name: str, arity: int, required_type: type, pset: gp.PrimitiveSetTyped) -> Any:
    """Return the node of `pset` with `name`, `arity` and `required_type`, or a new constant if `name` is a number."""
    candidates = [pset.mapping[name]] if name in pset.mapping else []
    # A typed set may overload one name for several types, of which `pset.mapping` keeps only the last.
    candidates += [primitive for primitive in pset.primitives.get(required_type, ()) if primitive.name == name]
    for node in candidates:
        if not isinstance(node, type) and node.arity == arity and issubclass(node.ret, required_type):
            return node
    if candidates:
        raise InputError(
            f"the primitive set has no '{name}' that takes {arity} arguments and returns {required_type.__name__}"
        )
    value = _parse_literal(name, pset)
    if arity:
        raise InputError(f"the number {name} takes no arguments")
    for terminal in pset.terminals.get(required_type, ()):
        if isinstance(terminal, type):
            return create_constant_node(terminal, value)
    return gp.Terminal(value, False, required_type)


def _parse_literal(text: str, pset: gp.PrimitiveSetTyped) -> float:
    """Return `text` as a bool, an int or a float, or raise an `InputError` that suggests a name from `pset`."""
    if text in ("True", "False"):
        return text == "True"
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            pass
    # `resolve_name` raises unless `text` differs from a primitive's name only in letter case.
    raise InputError(f"'{text}' is spelled '{resolve_name(text, pset.mapping, 'primitive')}'")
