"""Boolean expressions as nested tuples, with constructors that simplify them.

An expression is an input's index, a `bool` constant, or a tuple of a primitive's name and its argument expressions.
"""

from collections.abc import Sequence
from typing import Any

type Expression = Any


def count_nodes(expression: Expression) -> int:
    """Return the number of nodes in `expression`."""
    if not isinstance(expression, tuple):
        return 1
    return 1 + sum(map(count_nodes, expression[1:]))


def is_call(expression: Expression, name: str) -> bool:
    """Return whether the root of `expression` is the primitive `name`."""
    return isinstance(expression, tuple) and expression[0] == name


def build_not(operand: Expression) -> Expression:
    """Return the negation of `operand`, folding a constant or a double negation."""
    if isinstance(operand, bool):
        return not operand
    if is_call(operand, "not_"):
        return operand[1]
    return "not_", operand


def build_xor(left: Expression, right: Expression) -> Expression:
    """Return `left` xor `right`, folding a constant `right` and moving negations above the xor."""
    if isinstance(right, bool):
        return build_not(left) if right else left
    if is_call(left, "not_"):
        return build_not(build_xor(left[1], right))
    if is_call(right, "not_"):
        return build_not(build_xor(left, right[1]))
    return "xor", left, right


def build_and(left: Expression, right: Expression) -> Expression:
    """Return `left` and `right`, folding a constant `right` and applying De Morgan's law to two negations."""
    if isinstance(right, bool):
        return left if right else False
    if is_call(left, "not_") and is_call(right, "not_"):
        return "not_", ("or_", left[1], right[1])
    return "and_", left, right


def build_or(left: Expression, right: Expression) -> Expression:
    """Return `left` or `right`, folding a constant `right` and applying De Morgan's law to two negations."""
    if isinstance(right, bool):
        return True if right else left
    if is_call(left, "not_") and is_call(right, "not_"):
        return "not_", ("and_", left[1], right[1])
    return "or_", left, right


def build_if(condition: Expression, if_true: Expression, if_false: Expression) -> Expression:
    """Return a conditional, removing a negation of `condition` and folding a constant branch."""
    if is_call(condition, "not_"):
        return build_if(condition[1], if_false, if_true)
    if if_true is True:
        return build_or(condition, if_false)
    if if_true is False:
        return build_and(build_not(condition), if_false)
    if if_false is True:
        return build_or(build_not(condition), if_true)
    if if_false is False:
        return build_and(condition, if_true)
    return "if_", condition, if_true, if_false


_BUILDERS: dict[str, Any] = {"not_": build_not, "xor": build_xor, "and_": build_and, "or_": build_or, "if_": build_if}


def substitute_inputs(expression: Expression, replacements: Sequence[Expression]) -> Expression:
    """Return `expression`, simplified, with each input `i` replaced by `replacements[i]`."""
    if isinstance(expression, bool):
        return expression
    if not isinstance(expression, tuple):
        return replacements[expression]
    arguments = [substitute_inputs(argument, replacements) for argument in expression[1:]]
    return _BUILDERS[expression[0]](*arguments)
