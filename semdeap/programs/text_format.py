"""The text format of a program, in DEAP's call notation.

A program is either one expression, or a list of assignments to shared subexpressions followed by the outputs:

    t0 = add(x, 1.0)
    mul(t0, t0), sin(t0)
"""

import re
from collections.abc import Sequence

from semdeap.errors import MAX_QUOTED_LENGTH, InputError

type StepTuple = tuple[str, tuple[int, ...]]  # a name and the indices of its arguments, as in `Step`
type _Expression = tuple[str, int]  # the text of a subexpression, and its depth of nested parentheses

# Python's parser, and therefore `gp.compile`, rejects more than 200 nested parentheses.
_MAX_EXPRESSION_NESTING = 190  # of a program that is written as one expression
_MAX_LINE_NESTING = 100  # of one line of a program that is written as assignments

_TOKEN_PATTERN = re.compile(r"[(),=\n]|[^(),=\s]+(?:\(\))?")  # a call without arguments is a single token
_END_TOKEN = "end of line"  # contains spaces, so that it differs from every real token
_NON_NAME_TOKENS = ("(", ")", ",", "=", _END_TOKEN)

# An error message quotes this much of the text before the error.
_CONTEXT_TOKEN_COUNT = 5
_MAX_CONTEXT_LENGTH = 60  # characters


def _format_call(name: str, arguments: Sequence[_Expression]) -> _Expression:
    """Return the call of `name` on `arguments`, or `name` alone if there are none."""
    if not arguments:
        return name, 0
    texts, nestings = zip(*arguments, strict=True)
    return f"{name}({', '.join(texts)})", 1 + max(nestings)


def format_expression(steps: Sequence[StepTuple], max_length: int) -> str | None:
    """Return the last of `steps` as one expression, or None if that exceeds `max_length` or nests too deeply."""
    expressions: list[_Expression] = []
    for name, arguments in steps:
        text, nesting = _format_call(name, [expressions[index] for index in arguments])
        if len(text) > max_length or nesting > _MAX_EXPRESSION_NESTING:
            return None
        expressions.append((text, nesting))
    return text


def format_assignments(steps: Sequence[StepTuple], outputs: Sequence[int]) -> str:
    """Return an assignment for each shared or deeply nested call in `steps`, and a last line that lists `outputs`."""
    use_counts = [0] * len(steps)
    for _, arguments in steps:
        for index in arguments:
            use_counts[index] += 1
    if len(outputs) > 1:
        for index in outputs:
            use_counts[index] += 1
    variable_prefix = "t"
    while any(re.fullmatch(rf"{variable_prefix}\d+", name) for name, _ in steps):  # an input may be named t0
        variable_prefix += "t"

    lines: list[str] = []
    expressions: list[_Expression] = []
    for (name, arguments), use_count in zip(steps, use_counts, strict=True):
        text, nesting = _format_call(name, [expressions[index] for index in arguments])
        if arguments and use_count and (use_count > 1 or nesting >= _MAX_LINE_NESTING):
            variable = f"{variable_prefix}{len(lines)}"
            lines.append(f"{variable} = {text}")
            text = variable
            nesting = 0
        expressions.append((text, nesting))
    lines.append(", ".join(expressions[index][0] for index in outputs))
    return "\n".join(lines) + "\n"


def parse_steps(text: str) -> tuple[list[StepTuple], list[int]]:
    """Parse `text` in either form, and return its steps, which may contain duplicates, and its outputs' indices.

    Raises:
        InputError: If `text` has a syntax error.
    """
    lines = [line for line in text.splitlines() if line.strip()]
    if not any("=" in line for line in lines):  # a single expression may span several lines
        lines = [" ".join(lines)]
    steps: list[StepTuple] = []
    variables: dict[str, int] = {}
    for line_number, line in enumerate(lines, 1):
        variable, _, expression = line.rpartition("=")
        outputs = _parse_expressions(expression, steps, variables)
        if len(outputs) > 1 and (variable or line_number < len(lines)):
            raise InputError("not a program: only its last line may list several outputs")
        variables[variable.strip()] = outputs[0]
    return steps, outputs


def _parse_expressions(text: str, steps: list[StepTuple], variables: dict[str, int]) -> list[int]:
    """Parse the comma-separated expressions in `text`, append their nodes to `steps`, and return their indices.

    `variables` holds the step index of each assigned name. An explicit stack replaces recursion, so that the nesting
    is unlimited.
    """
    tokens = [*_TOKEN_PATTERN.findall(text), _END_TOKEN]
    position = 0
    outputs: list[int] = []
    open_calls: list[tuple[str, list[int]]] = []  # the name and the arguments so far of each unclosed call
    while tokens[position] not in _NON_NAME_TOKENS:
        name = tokens[position]
        position += 1
        if tokens[position] == "(":
            open_calls.append((name, []))
            position += 1
            continue
        steps.append((name, ()))
        operand = variables.get(name, len(steps) - 1)
        while open_calls and tokens[position] == ")":
            name, arguments = open_calls.pop()
            steps.append((name, (*arguments, operand)))
            operand = len(steps) - 1
            position += 1
        if not open_calls and tokens[position] == _END_TOKEN:
            return [*outputs, operand]
        if tokens[position] != ",":
            break
        if open_calls:
            _, arguments = open_calls[-1]
            arguments.append(operand)
        else:
            outputs.append(operand)
        position += 1
    preceding_text = "".join(tokens[max(0, position - _CONTEXT_TOKEN_COUNT) : position])[-_MAX_CONTEXT_LENGTH:]
    raise InputError(f"not a program: unexpected {tokens[position][:MAX_QUOTED_LENGTH]!r} after {preceding_text!r}")
