"""Formatting of a program in infix notation."""

import decimal
import math
import re
from collections.abc import Mapping

from semdeap.primitives.built_in import BUILT_IN_PRIMITIVES
from semdeap.primitives.primitive import Notation, Precedence, Primitive
from semdeap.programs.program import Program

type _Operand = tuple[str, Precedence]  # a subexpression's text, and the precedence of its outermost operator

# An integer from this magnitude up is written in scientific notation if it ends in four zeros.
_MIN_SCIENTIFIC_MAGNITUDE = 1e6
_ROUND_INTEGER_PATTERN = re.compile(r"-?\d{2,}0{4}\.0")


def format_column_name(column: str) -> str:
    """Return `column` as it appears in a formula: in square brackets, unless it is an identifier."""
    return column if column.isidentifier() else f"[{column}]"


def _shorten_number(text: str) -> str:
    """Return the float `repr` in `text` without redundant characters, such as `2` for `2.0` and `1e-7` for `1e-07`."""
    if _ROUND_INTEGER_PATTERN.fullmatch(text) and abs(float(text)) >= _MIN_SCIENTIFIC_MAGNITUDE:
        text = f"{decimal.Decimal(text).normalize():e}"
    return text.removesuffix(".0").replace("e+", "e").replace("e-0", "e-")


def _format_leaf(name: str, column_names: Mapping[str, str]) -> _Operand:
    """Format the leaf `name`, which is an input if it is a key of `column_names`."""
    text = format_column_name(column_names[name]) if name in column_names else _shorten_number(name)
    if text == repr(math.pi) and "pi" not in column_names.values():
        text = "pi"
    return text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM


def _create_call_notation(name: str, arity: int) -> Notation:
    """Return the notation `name(a, b, …)` with `arity` arguments, which never need parentheses."""
    placeholders = ", ".join(["{}"] * arity)
    return Notation(f"{name}({placeholders})", Precedence.ATOM, (Precedence.CONDITIONAL,) * arity)


def _apply_notation(notation: Notation, operands: list[_Operand]) -> _Operand:
    """Substitute `operands` into the template of `notation`, with parentheses where their precedence requires them."""
    texts = []
    for (text, precedence), min_precedence in zip(operands, notation.operand_precedences, strict=True):
        is_associative_chain = notation.is_associative and precedence == notation.precedence
        needs_parentheses = precedence < min_precedence and not is_associative_chain
        texts.append(f"({text})" if needs_parentheses else text)
    return notation.template.format(*texts), notation.precedence


def format_infix(
    program: Program, names: Mapping[str, str] | None = None, primitives: Mapping[str, Primitive] = BUILT_IN_PRIMITIVES
) -> list[str]:
    """Return the formula of each output of `program` in infix notation.

    Args:
        program: The program to format.
        names: The column name of each input, by its name in `program`.
        primitives: The known functions by name. Any other function is written as a call.
    """

    def format_step(name: str, operands: list[_Operand]) -> _Operand:
        if not operands:
            return _format_leaf(name, names or {})
        notation = primitives[name].notation if name in primitives else None
        return _apply_notation(notation or _create_call_notation(name, len(operands)), operands)

    return [text for text, _ in program.fold(format_step)]
