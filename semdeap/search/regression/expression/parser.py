"""Conversion of a user's form or initial formula from text to the solver's nodes."""

import difflib
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.primitives import arithmetic
from semdeap.primitives.primitive import Primitive
from semdeap.programs.formula_parser import (
    BinaryOperation,
    Call,
    Expression,
    FreeName,
    Input,
    Number,
    ParsedFormula,
    UnaryOperation,
    UnknownCall,
    describe_unknown_call,
    format_input_names,
    parse_formula,
    report_formula_errors,
)
from semdeap.programs.notation import format_column_name
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    FORM_PART,
    GROUP,
    MAX_EXPONENT,
    MAX_FORMULA_NODES,
    MAX_MASK_BIT,
    NAMED_CONSTANT,
    Node,
    NodeList,
    make_factor,
    make_input_factor,
    make_sum,
    make_term,
    make_trainable_term,
    to_formula,
)

_PRIMITIVE_EXPONENTS = {arithmetic.SQRT: 0.5, arithmetic.SQUARE: 2.0}
_UNSUPPORTED_FUNCTIONS = {"sign", "floor", "ceil", "cbrt", "cot", "sigmoid"}  # a form does not mean these as parts
_FREE_NAME_VALUE = 1.0 + 1e-3  # initial value of a name in an initial formula; exactly 1 would not be trainable
_MIN_MISSPELLED_LENGTH = 4  # a shorter name must match a column exactly, apart from case, to count as a misspelling
_MISSPELLING_SIMILARITY = 0.8  # `difflib` ratio from which a name counts as a misspelled column


class FormNames(NamedTuple):
    """The names in a form, by the role that the parser assigned to them."""

    columns: list[str]
    constants: list[str]
    parts: list[str]


class _Product(NamedTuple):
    """The coefficient and the factors of a term."""

    coefficient: float
    factors: list[NodeList]


def _raise_number(value: float, exponent: float) -> float:
    """Return `value**exponent`, or infinity if that overflows or divides by zero."""
    try:
        return value**exponent
    except OverflowError, ZeroDivisionError:
        return math.inf


class FormulaParser:
    """Parses the form or the initial formulas of one search.

    Args:
        input_names: The names of the input columns.
        primitives: The primitives that a formula may call, by name.
        functions: The functions that already have a symbol, indexed by it.

    Attributes:
        functions: The same list, to which the parser appends every other function that a formula calls.
        constant_names: The form's named constants, in the order of their `symbol_index`.
        part_input_masks: For each part of the form, in the same order, the mask of the inputs that it may contain.
        form_input_names: The inputs that occur in the form.
    """

    def __init__(
        self, input_names: Sequence[str], primitives: Mapping[str, Primitive], functions: list[Primitive]
    ) -> None:
        self.input_names = input_names
        self.primitives = primitives
        self.functions = functions
        self.constant_names: list[str] = []
        self.part_input_masks: dict[str, int] = {}
        self.form_input_names: list[str] = []
        self._is_parsing_form = False

    def parse_initial_formula(self, text: str) -> Array:
        """Parse a formula to start the search from. Its numbers, and names other than inputs, become parameters."""
        self._is_parsing_form = False
        with report_formula_errors("start", str(text)):
            formula, _ = self._parse_text(str(text))
        return formula

    def parse_form(self, text: str) -> Array:
        """Parse a form. Its numbers are fixed, and the search may change only its named constants and its parts."""
        self._is_parsing_form = True
        with report_formula_errors("form", str(text)):
            formula, self.form_input_names = self._parse_text(str(text))
            if not self.form_input_names:
                raise ValueError(f"has none of the inputs, which are {format_input_names(self.input_names)}")
        formula["is_fixed_by_form"] = True
        for part in np.flatnonzero(formula["symbol"] == FORM_PART):
            formula["is_fixed_by_form"][part + 1 : part + formula[part]["subtree_size"]] = False
        return formula

    def _parse_text(self, text: str) -> tuple[Array, list[str]]:
        """Return the formula for `text`, and the names of the inputs that occur in it."""
        parsed = parse_formula(text, self.input_names, self.primitives)
        nodes = self._convert_sum(parsed.expression)
        if len(nodes) > MAX_FORMULA_NODES:
            raise ValueError("is too long")
        self._check_spelling(parsed)
        return to_formula(nodes), [self.input_names[index] for index in sorted(parsed.used_inputs)]

    def _check_spelling(self, parsed: ParsedFormula) -> None:
        """Raise `ValueError` if a free name resembles the name of an input that the formula does not use."""
        unused_inputs = {
            name.casefold(): name for index, name in enumerate(self.input_names) if index not in parsed.used_inputs
        }
        for name in sorted(parsed.free_names):
            cutoff = _MISSPELLING_SIMILARITY if len(name) >= _MIN_MISSPELLED_LENGTH else 1.0
            if matches := difflib.get_close_matches(name.casefold(), unused_inputs, n=1, cutoff=cutoff):
                column = format_column_name(unused_inputs[matches[0]])
                raise ValueError(
                    f"has '{name}', which is not a column; write '{column}' for the column, or give the constant "
                    "another name"
                )

    def _convert_sum(self, expression: Expression) -> NodeList:
        return make_sum(*self._convert_terms(expression, 1.0))

    def _convert_terms(self, expression: Expression, sign: float) -> list[NodeList]:
        """Return the terms of `sign * expression`."""
        if isinstance(expression, BinaryOperation) and expression.operator in ("+", "-"):
            right_sign = -sign if expression.operator == "-" else sign
            return self._convert_terms(expression.left, sign) + self._convert_terms(expression.right, right_sign)
        coefficient, factors = self._convert_product(expression, 1.0)
        if not math.isfinite(coefficient):
            raise ValueError("has a number that is not finite")
        if self._is_parsing_form or abs(coefficient) == 1:
            return [make_term(*factors, coefficient=sign * coefficient)]
        return [make_trainable_term(sign * coefficient, *factors)]

    def _convert_product(self, expression: Expression, exponent: float) -> _Product:
        """Return `expression**exponent` as a product, where `exponent` is 1 or -1."""
        match expression:
            case BinaryOperation("*" | "/" as operator, left, right):
                left_product = self._convert_product(left, exponent)
                right_product = self._convert_product(right, -exponent if operator == "/" else exponent)
                coefficient = left_product.coefficient * right_product.coefficient
                return _Product(coefficient, left_product.factors + right_product.factors)
            case UnaryOperation(sign, operand):
                coefficient, factors = self._convert_product(operand, exponent)
                return _Product(sign * coefficient, factors)
            case Number(value):
                return _Product(_raise_number(value, exponent), [])
            case FreeName() if not self._is_parsing_form:
                return _Product(_FREE_NAME_VALUE, [])
        return _Product(1.0, [self._convert_factor(expression, exponent)])

    def _convert_factor(self, expression: Expression, exponent: float) -> NodeList:
        """Return `expression**exponent` as one factor."""
        is_trainable = not self._is_parsing_form and 2 * exponent % 1 != 0
        match expression:
            case Input(index):
                return make_input_factor(index, exponent, is_trainable)
            case FreeName(name) if self._is_parsing_form and exponent == 1:
                return self._make_named_constant(name)
            case BinaryOperation("**", base, exponent_expression):
                inner_exponent, factors = self._convert_product(exponent_expression, 1.0)
                if not factors and abs(exponent * inner_exponent) <= MAX_EXPONENT:
                    return self._convert_nested_power(base, inner_exponent, exponent)
                return self._convert_call(arithmetic.POW, [base, exponent_expression], exponent)
            case Call(primitive, arguments):
                return self._convert_call(primitive, arguments, exponent)
            case UnknownCall(name, arguments):
                return self._make_form_part(name, arguments, exponent)
        return make_factor(GROUP, self._convert_sum(expression), exponent=exponent, is_trainable=is_trainable)

    def _convert_nested_power(self, base: Expression, inner_exponent: float, outer_exponent: float) -> NodeList:
        """Return `(base**inner_exponent)**outer_exponent` as one factor.

        The exponents multiply only if the outer one is an integer: the root of a square is an absolute value.
        """
        if outer_exponent % 1 == 0:
            return self._convert_factor(base, inner_exponent * outer_exponent)
        inner_power = self._convert_factor(base, inner_exponent)
        return make_factor(GROUP, make_sum(make_term(inner_power)), exponent=outer_exponent)

    def _convert_call(self, primitive: Primitive, arguments: Sequence[Expression], exponent: float) -> NodeList:
        """Return `primitive(*arguments)**exponent` as one factor."""
        if primitive in _PRIMITIVE_EXPONENTS:
            return self._convert_nested_power(arguments[0], _PRIMITIVE_EXPONENTS[primitive], exponent)
        if primitive not in self.functions:
            self.functions.append(primitive)
        return make_factor(self.functions.index(primitive), *map(self._convert_sum, arguments), exponent=exponent)

    def _make_named_constant(self, name: str) -> NodeList:
        """Return an occurrence of the form's constant `name`, with an initial value of 1."""
        if name not in self.constant_names:
            self.constant_names.append(name)
        constant = Node(
            value=1.0,
            subtree_size=1,
            symbol_index=self.constant_names.index(name),
            symbol=NAMED_CONSTANT,
            node_type=FACTOR,
            is_trainable=True,
        )
        return [constant]

    def _make_form_part(self, name: str, arguments: Sequence[Expression], exponent: float) -> NodeList:
        """Return the form's part `name(*arguments)**exponent`, which is initially a multiple of its first input."""
        if name in self.input_names:
            raise ValueError(f"calls the column '{name}'; write a product with *")
        if not self._is_parsing_form or name.lower() in _UNSUPPORTED_FUNCTIONS:
            raise ValueError(describe_unknown_call(name, self.primitives))
        inputs = [argument.index for argument in arguments if isinstance(argument, Input)]
        if not inputs or len(inputs) < len(arguments) or max(inputs) >= MAX_MASK_BIT:
            raise ValueError(
                f"has '{name}' as a part to search for, so its arguments must be among the first {MAX_MASK_BIT} "
                f"inputs: {format_input_names(self.input_names)}; write a product with *"
            )
        if name in self.part_input_masks:
            raise ValueError(f"has the part '{name}' twice; give each its own name")
        part_index = len(self.part_input_masks)
        self.part_input_masks[name] = sum(1 << index for index in set(inputs))
        initial_sum = make_sum(make_trainable_term(1.0, make_input_factor(inputs[0])))
        root, *descendants = make_factor(FORM_PART, initial_sum, exponent=exponent)
        return [root._replace(symbol_index=part_index), *descendants]
