"""The parser of formulas in infix notation, and their evaluation with NumPy.

Python's `ast` module reads the text, which is never executed. The result is an `Expression`, which can contain only
arithmetic. The regression solver converts the same `Expression` to its node format.
"""

import ast
import contextlib
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semdeap.errors import MAX_QUOTED_LENGTH, InputError, pluralize
from semdeap.primitives import transcendental
from semdeap.primitives.built_in import FORMULA_FUNCTIONS
from semdeap.primitives.primitive import Primitive
from semdeap.programs.notation import format_column_name

_MAX_TEXT_LENGTH = 2000  # characters
_MAX_LISTED_INPUTS = 30  # names in an error message

_SYMBOL_TRANSLATION = str.maketrans(
    {"−": "-", "×": "*", "·": "*", "^": "**", "²": "**2", "³": "**3", "π": "pi", "\n": " "}
)
_NAME_END = r"(?![^\W²³])"  # unlike \b, it also matches before a superscript exponent
_FUNCTION_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_OPERATOR_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_OPERATOR_UFUNCS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": np.power}


@dataclass(frozen=True)
class Number:
    """A numeric literal, or π."""

    value: float


@dataclass(frozen=True)
class Input:
    """The input column with this index."""

    index: int


@dataclass(frozen=True)
class FreeName:
    """A name that is neither an input nor π."""

    name: str


@dataclass(frozen=True)
class UnaryOperation:
    """The product of `operand` and `sign`, which is 1 or -1."""

    sign: int
    operand: Expression


@dataclass(frozen=True)
class BinaryOperation:
    """An application of `operator`, which is one of `+ - * / **`."""

    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Call:
    """A call of a primitive, with as many arguments as its arity."""

    primitive: Primitive
    arguments: Sequence[Expression]


@dataclass(frozen=True)
class UnknownCall:
    """A call of a name that is not a primitive."""

    name: str
    arguments: Sequence[Expression]


type Expression = Number | Input | FreeName | UnaryOperation | BinaryOperation | Call | UnknownCall


class ParsedFormula(NamedTuple):
    """The result of `parse_formula`.

    Attributes:
        expression: The root of the expression tree.
        used_inputs: Indices of the inputs that occur in the text.
        free_names: The other names that occur in it, excluding π and the names of functions.
    """

    expression: Expression
    used_inputs: set[int]
    free_names: set[str]


@contextlib.contextmanager
def report_formula_errors(description: str, text: str) -> Iterator[None]:
    """Convert a `ValueError` in the `with` block to an `InputError` about the formula `text`.

    The message is "the <description> '<text>' ", followed by that of the `ValueError`, such as "is not a formula".
    """
    subject = f"the {description} '{text[:MAX_QUOTED_LENGTH]}'"
    try:
        yield
    except RecursionError:
        raise InputError(f"{subject} is too long") from None
    except ValueError as error:
        raise InputError(f"{subject} {error}") from None


def format_input_names(input_names: Sequence[str]) -> str:
    """Return the first `input_names` as a list for an error message."""
    return ", ".join(input_names[:_MAX_LISTED_INPUTS])


def describe_unknown_call(name: str, primitives: Mapping[str, Primitive]) -> str:
    """Return the `ValueError` message for a call of `name`, which is not among `primitives`."""
    return f"calls '{name}', which is not a primitive; they are {', '.join(primitives)}"


def _substitute_inputs(text: str, input_names: Sequence[str], identifiers: Sequence[str]) -> str:
    """Replace each input in `text` by its identifier. An input is written as `name`, `[name]` or in backticks."""
    longest_first = sorted(zip(input_names, identifiers, strict=True), key=lambda pair: -len(pair[0]))
    for name, identifier in longest_first:
        text = text.replace(f"[{name}]", f" {identifier} ").replace(f"`{name}`", f" {identifier} ")
        if format_column_name(name) == name:  # it needs no brackets, but may be a Python keyword
            text = re.sub(rf"(?<![\w.\[]){name}{_NAME_END}(?!\s*\()", identifier, text)
    if unknown := re.search(r"\[(.*?)\]", text):
        column = unknown[1][:MAX_QUOTED_LENGTH]
        raise ValueError(f"names the column '{column}', and the inputs are {format_input_names(input_names)}")
    return text


def _parse_python(text: str) -> ast.expr:
    """Return the Python syntax tree of the part of `text` after the last `=`."""
    right_side = text.translate(_SYMBOL_TRANSLATION).rpartition("=")[2].strip()
    source = re.sub(r"\blambda\b", "lambda_", right_side)
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.parse(source, mode="eval").body
    except SyntaxError, RecursionError, MemoryError:
        raise ValueError("is not a formula: check its brackets, and write each product with *") from None


class _SyntaxConverter:
    """Converts a Python syntax tree to an `Expression`, and records the names in it."""

    def __init__(self, input_identifiers: Sequence[str], primitives: Mapping[str, Primitive]) -> None:
        self._input_indices = {identifier: index for index, identifier in enumerate(input_identifiers)}
        self._primitives = primitives
        self.used_inputs: set[int] = set()
        self.free_names: set[str] = set()

    def convert_node(self, node: ast.expr) -> Expression:
        """Return `node` as an `Expression`, or raise `ValueError` if it is not arithmetic."""
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return Number(float(str(value)))  # float() of a huge integer would raise OverflowError
            case ast.Name(id="pi"):
                return Number(math.pi)
            case ast.Name(id=name) if name in self._input_indices:
                self.used_inputs.add(self._input_indices[name])
                return Input(self._input_indices[name])
            case ast.Name(id=name):
                self.free_names.add(name)
                return FreeName(name)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as operator, operand=operand):
                return UnaryOperation(-1 if isinstance(operator, ast.USub) else 1, self.convert_node(operand))
            case ast.BinOp(left=ast.Name(id="e"), op=ast.Pow(), right=exponent):
                self.free_names.add("e")  # it may be a misspelling of a column `E`
                return Call(transcendental.EXP, [self.convert_node(exponent)])
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATOR_SYMBOLS:
                symbol = _OPERATOR_SYMBOLS[type(operator)]
                return BinaryOperation(symbol, self.convert_node(left), self.convert_node(right))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._create_call(name, [self.convert_node(argument) for argument in arguments])
        raise ValueError("may have only numbers, names, + - * / ** and calls of functions")

    def _create_call(self, name: str, arguments: Sequence[Expression]) -> Call | UnknownCall:
        """Return the call of the function `name` on `arguments`. `name` may be an alias, in any letter case."""
        canonical_name = _FUNCTION_ALIASES.get(name.lower(), name.lower())
        primitive = self._primitives.get(name) or self._primitives.get(canonical_name)
        if primitive is None:
            return UnknownCall(name, arguments)
        if len(arguments) != primitive.arity:
            raise ValueError(f"must give {primitive.name} {pluralize(primitive.arity, 'argument')}")
        return Call(primitive, arguments)


def parse_formula(text: str, input_names: Sequence[str], primitives: Mapping[str, Primitive]) -> ParsedFormula:
    """Parse `text`, a formula over the columns `input_names` that may call `primitives` by name.

    Anything up to an `=` is ignored, and `e**x` is `exp(x)`. Invalid text raises a `ValueError` for
    `report_formula_errors`.
    """
    if len(text) > _MAX_TEXT_LENGTH:
        raise ValueError(f"has more than {_MAX_TEXT_LENGTH:,} characters")
    identifiers = [f"_input{index}" for index in range(len(input_names))]
    syntax_tree = _parse_python(_substitute_inputs(text, input_names, identifiers))
    converter = _SyntaxConverter(identifiers, primitives)
    expression = converter.convert_node(syntax_tree)
    return ParsedFormula(expression, converter.used_inputs, converter.free_names)


def _call_unprotected(primitive: Primitive, arguments: Sequence[Any]) -> Any:
    """Apply `primitive` to arrays, with NaN wherever its last argument is outside its domain."""
    protection = primitive.protection
    last_argument = arguments[-1]
    is_undefined = (last_argument < protection.low) | (last_argument > protection.high)
    if protection.at_zero is not None:
        is_undefined |= last_argument == 0
    return np.where(is_undefined, math.nan, primitive.on_arrays(*arguments))


def _evaluate_expression(expression: Expression, columns: Sequence[Any], primitives: Mapping[str, Primitive]) -> Any:
    """Return the values of `expression` on the input `columns`. `primitives` serves only the error message."""
    match expression:
        case Number(value):
            return np.float64(value)
        case Input(index):
            return columns[index]
        case UnaryOperation(sign, operand):
            return _evaluate_expression(operand, columns, primitives) * sign
        case BinaryOperation(operator, left, right):
            left_values = _evaluate_expression(left, columns, primitives)
            right_values = _evaluate_expression(right, columns, primitives)
            return _OPERATOR_UFUNCS[operator](left_values, right_values)
        case Call(primitive, arguments):
            values = [_evaluate_expression(argument, columns, primitives) for argument in arguments]
            return _call_unprotected(primitive, values)
        case FreeName(name):
            raise ValueError(f"has the name '{name}', which is not among its inputs")
        case UnknownCall(name):
            raise ValueError(describe_unknown_call(name, primitives))


def evaluate_formula_text(
    text: str, inputs: Mapping[str, ArrayLike], primitives: Mapping[str, Primitive] = FORMULA_FUNCTIONS
) -> NDArray[np.float64]:
    """Evaluate the formula `text` on `inputs`, which maps each name to a column.

    No function is protected: the result is NaN or infinite wherever the formula is undefined.
    """
    columns = np.broadcast_arrays(*(np.asarray(column, float) for column in inputs.values()))
    with report_formula_errors("formula", text), np.errstate(all="ignore"):
        expression = parse_formula(text, list(inputs), primitives).expression
        return _evaluate_expression(expression, columns, primitives) + np.zeros(columns[0].shape)
