"""`semdeap.to_sympy`, which converts a DEAP tree or a `Program` to a SymPy expression."""

import functools
import inspect
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from deap import gp

from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES, BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Primitive
from semdeap.primitives.recognition import compute_truth_table, find_equivalent_built_in
from semdeap.programs.program import Program, Step
from semdeap.programs.symbolic import to_readable_sympy
from semdeap.toolbox.session import list_active_symbol_tables
from semdeap.trees.codec import MalformedTreeError

_CONDITIONAL_SYMPY_SOURCE = "Piecewise((b, a if a.is_Boolean or a.is_Relational else Ne(a, 0)), (c, True))"


def to_sympy(individual: Any, pset: gp.PrimitiveSetTyped | None = None) -> Any:
    """Convert a DEAP tree or a `Program` to a SymPy expression.

    A user-defined function is expanded if it equals a built-in primitive or consists of plain arithmetic. Any other
    function stays a named call, which `sympy.lambdify` can evaluate. The special value of a protected function at
    exactly 0 is omitted.

    Args:
        individual: The tree or program.
        pset: The tree's primitive set. The default is the one that was passed to `register`.
    """
    if isinstance(individual, Program):
        input_names = {name: name for name, arguments in individual.steps if not arguments and name.isidentifier()}
        return to_readable_sympy(individual, input_names, BUILT_IN_PRIMITIVES)
    _validate_arities(individual)
    pset = pset or _find_registered_pset(individual)
    context = pset.context if pset else {}
    is_boolean = any(table.is_boolean for table in list_active_symbol_tables() if table.pset is pset)
    input_names = {}
    primitives: dict[str, Primitive] = {}
    steps: list[Step] = []
    operand_stack: list[int] = []  # indices in `steps`
    for node in reversed(individual):
        name = node.name
        if node.arity:
            if name not in primitives:
                primitives[name] = _resolve_primitive(node, context.get(name), is_boolean)
        else:
            value = _get_terminal_value(node, context)
            if isinstance(value, int | float):
                name = repr(float(value))
            else:
                name = str(getattr(node, "value", name))
                input_names[name] = name
        steps.append(Step(name, tuple(operand_stack.pop() for _ in range(node.arity))))
        operand_stack.append(len(steps) - 1)
    return to_readable_sympy(Program.of(steps), input_names, primitives)


def _validate_arities(tree: Sequence[Any]) -> None:
    """Raise `MalformedTreeError` unless the nodes of `tree` form exactly one tree in prefix order."""
    pending_counts = list(itertools.accumulate((node.arity - 1 for node in tree), initial=1))
    if pending_counts[-1] != 0 or 0 in pending_counts[:-1]:
        raise MalformedTreeError


def _find_registered_pset(tree: Sequence[Any]) -> gp.PrimitiveSetTyped | None:
    """Return the registered primitive set that `tree` belongs to, or None.

    Function nodes are matched by identity. If that fails, as for an unpickled tree, the names of the functions that
    are not built in are matched instead.
    """
    psets = [symbol_table.pset for symbol_table in list_active_symbol_tables()]
    function_nodes = [node for node in tree if node.arity]
    if not function_nodes:
        return None
    for pset in psets:
        if all(pset.mapping.get(node.name) is node for node in function_nodes):
            return pset
    user_function_names = {node.name for node in function_nodes} - BUILT_IN_PRIMITIVES.keys()
    if not user_function_names:
        return None
    return next((pset for pset in psets if user_function_names <= pset.context.keys()), None)


def _get_terminal_value(node: Any, context: Mapping[str, Any]) -> Any:
    """Return the value of the leaf `node`, with names looked up in a primitive set's `context`.

    For an input, which has no value, the result is its name.
    """
    value = context.get(node.name, node.name) if isinstance(node, gp.Primitive) else node.value
    if isinstance(value, str):
        value = context.get(value, value)
    return value() if inspect.isroutine(value) else value


def _resolve_primitive(node: Any, function: Any, is_boolean: bool) -> Primitive:
    """Return a `Primitive` for the function `node`, preferring an equivalent built-in one.

    Args:
        node: A DEAP node with arguments.
        function: Its implementation, or None if the primitive set is unknown.
        is_boolean: Whether the tree belongs to a Boolean problem, so that `function` may be a logic gate.
    """
    if function is None:
        built_in = BUILT_IN_PRIMITIVES.get(node.name)
        if built_in and built_in.arity == node.arity:
            return built_in
        return Primitive(functools.partial(_raise_unknown_function, node.name), node.arity, name=node.name)
    if isinstance(function, Primitive):
        return function
    if is_boolean:
        gates = (gate for gate in BOOLEAN_PRIMITIVES.values() if gate.arity == node.arity)
        for gate in gates:
            if compute_truth_table(gate, node.arity) == compute_truth_table(function, node.arity):
                return gate
    if node.arity == 3 and _is_conditional(function):
        return Primitive(function, 3, name=node.name, sympy=_CONDITIONAL_SYMPY_SOURCE)
    return find_equivalent_built_in(function, node.arity) or Primitive(function, node.arity, name=node.name)


def _raise_unknown_function(name: str, *arguments: Any) -> None:
    """Raise `LookupError`. This is the implementation of the function `name` if its primitive set is unknown."""
    raise LookupError(f"the function '{name}' is unknown; pass the primitive set: to_sympy(individual, pset)")


def _is_conditional(function: Any) -> bool:
    """Return whether `function(a, b, c)` behaves as `b if a else c`. A negative `a` rules out a test of its sign."""
    try:
        return [function(condition, 2.5, -3.5) for condition in (True, False, -0.25)] == [2.5, -3.5, 2.5]
    except Exception:  # a user's function may raise anything on these arguments
        return False
