"""Conversion of a formula to a `Program` in conventional mathematical notation.

A term gets one fraction bar and one square root, minus signs are placed where they read best, and a constant that is
exactly a fraction or a multiple of π is written as one.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from semdeap.jit.arrays import Array
from semdeap.primitives import arithmetic
from semdeap.primitives.primitive import Primitive
from semdeap.programs.program import Program, Step
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import (
    FORM_PART,
    GROUP,
    INPUT,
    NAMED_CONSTANT,
    NEARLY_ZERO,
    is_input,
    iter_children,
)
from semdeap.search.regression.expression.simple_constants import decompose_constant

# Values of `Primitive.parity`.
_EVEN = 1
_ODD = -1


class ConvertedFormula(NamedTuple):
    """A formula as it is printed.

    Attributes:
        program: The program.
        signed_constants: Each node's coefficient, exponent or named constant with its printed sign, in printed order.
    """

    program: Program
    signed_constants: dict[int, float]


class _SignedStep(NamedTuple):
    """The index of a step, and whether its value still has to be negated."""

    step: int
    is_negative: bool = False


class _SignedFraction(NamedTuple):
    """The steps of a term's numerator and denominator, and whether their quotient still has to be negated."""

    numerator: list[int]
    denominator: list[int]
    is_negative: bool


class _ProgramBuilder:
    """Appends the steps of one formula. A method that emits steps returns the index of the last."""

    def __init__(self, formula: Array, function_set: FunctionSet) -> None:
        self.steps: list[Step] = []
        self.signed_constants: dict[int, float] = {}
        self._formula = formula
        self._function_set = function_set
        self._values = [0.0 if abs(value) <= NEARLY_ZERO else value for value in formula["value"].tolist()]

    def _emit_step(self, name: str, *arguments: int) -> int:
        self.steps.append(Step(name, arguments))
        return len(self.steps) - 1

    def _emit_call(self, primitive: Primitive, *arguments: int) -> int:
        return self._emit_step(primitive.name, *arguments)

    def _emit_number(self, value: float) -> int:
        return self._emit_step(repr(float(value) + 0.0))  # -0.0 becomes 0.0

    def _emit_product(self, factors: Sequence[int]) -> int:
        return functools.reduce(functools.partial(self._emit_call, arithmetic.MUL), factors)

    def _emit_quotient(self, numerator: Sequence[int], denominator: Sequence[int]) -> int:
        """Emit the product of the steps in `numerator` over that of `denominator`. Either may be empty."""
        dividend = self._emit_product(numerator) if numerator else self._emit_number(1)
        if not denominator:
            return dividend
        return self._emit_call(arithmetic.DIV, dividend, self._emit_product(denominator))

    def _emit_power(self, base: int, exponent: float) -> int:
        """Emit the step `base` raised to `exponent`."""
        if exponent == 1:
            return base
        if exponent == 0.5:
            return self._emit_call(arithmetic.SQRT, base)
        if exponent > 0 and exponent % 1 == 0.5 and not self._function_set.grammar.allows_real_exponents:
            return self._emit_call(arithmetic.SQRT, self._emit_power(base, 2 * exponent))
        fraction = decompose_constant(abs(exponent))
        if fraction.denominator == 1 or fraction.pi_exponent:
            return self._emit_call(arithmetic.POW, base, self._emit_number(exponent))
        numerator = self._emit_number(math.copysign(fraction.numerator, exponent))
        denominator = self._emit_number(fraction.denominator)
        return self._emit_call(arithmetic.POW, base, self._emit_call(arithmetic.DIV, numerator, denominator))

    def _should_negate_argument(self, factor: int, function: Primitive | None, *, can_absorb_sign: bool) -> bool:
        """Return whether the argument of `factor` reads better negated, and the symmetry of `function` allows that.

        Args:
            function: The factor's function, or None for the identity.
            can_absorb_sign: Whether the term is negative, so that negating an odd factor removes a minus sign.
        """
        exponent = self._values[factor]
        parity = function.parity if function else _ODD
        is_symmetric = parity == _EVEN or (parity == _ODD and exponent % 1 == 0)
        if self._formula[factor]["is_fixed_by_form"] or not is_symmetric:
            return False
        terms = list(iter_children(self._formula, next(iter_children(self._formula, factor))))
        if parity == _EVEN or exponent % 2 == 0 or (function and function.period):
            largest_term = max(terms, key=lambda term: self._formula[term]["subtree_size"])
            return self._values[largest_term] < 0
        is_negative = [self._values[term] < 0 for term in terms]
        return any(is_negative) and (all(is_negative) or can_absorb_sign)

    def _emit_base(self, factor: int, *, can_absorb_sign: bool) -> _SignedStep:
        """Emit `factor` without its exponent. See `_should_negate_argument` for `can_absorb_sign`."""
        symbol = int(self._formula[factor]["symbol"])
        if symbol == INPUT:
            return _SignedStep(self._emit_step(f"x{self._formula[factor]['symbol_index']}"))
        if symbol == NAMED_CONSTANT:
            value = self._values[factor]
            self.signed_constants[factor] = value
            return _SignedStep(self._emit_number(abs(value)), value < 0)
        function = None if symbol in (GROUP, FORM_PART) else self._function_set.functions[symbol]
        is_negated = self._should_negate_argument(factor, function, can_absorb_sign=can_absorb_sign)
        arguments = [self.emit_sum(node, is_negated=is_negated) for node in iter_children(self._formula, factor)]
        if function is None:
            return _SignedStep(arguments[0], is_negated)
        return _SignedStep(self._emit_call(function, *arguments), is_negated and function.parity == _ODD)

    def _get_factor_sort_key(self, factor: int) -> tuple[bool, int, int]:
        """Return a key that puts named constants and inputs before groups and functions."""
        record = self._formula[factor]
        return record["subtree_size"] > 1, record["symbol"], record["symbol_index"]

    def _emit_factors(self, term: int, *, is_negative: bool) -> _SignedFraction:
        """Emit the factors of `term`, whose coefficient `is_negative` or not, with all square roots merged into one."""
        factors = list(iter_children(self._formula, term))
        if not self._formula[term]["is_fixed_by_form"]:
            factors.sort(key=self._get_factor_sort_key)
        numerator: list[int] = []
        denominator: list[int] = []
        root_numerator: list[int] = []
        root_denominator: list[int] = []
        for factor in factors:
            exponent = 1.0 if self._formula[factor]["symbol"] == NAMED_CONSTANT else self._values[factor]
            base = self._emit_base(factor, can_absorb_sign=is_negative)
            self.signed_constants.setdefault(factor, exponent)
            if base.is_negative and exponent % 2 == 1:
                is_negative = not is_negative
            if exponent == 0.5:
                root_numerator.append(base.step)
            elif exponent == -0.5:
                root_denominator.append(base.step)
            elif exponent < 0 and 2 * exponent % 1 == 0:
                denominator.append(self._emit_power(base.step, -exponent))
            else:  # a negative real exponent keeps its sign
                numerator.append(self._emit_power(base.step, exponent))

        if root_numerator:
            numerator.append(self._emit_call(arithmetic.SQRT, self._emit_quotient(root_numerator, root_denominator)))
        elif root_denominator:
            denominator.append(self._emit_call(arithmetic.SQRT, self._emit_product(root_denominator)))
        return _SignedFraction(numerator, denominator, is_negative)

    def _emit_term(self, term: int, *, is_negated: bool, is_first: bool) -> _SignedStep:
        """Emit `term`, or its negative if `is_negated`. The first term of a sum includes its own minus sign."""
        coefficient = self._values[term]
        self.signed_constants[term] = 0.0  # reserves its position before the constants of its factors
        numerator, denominator, is_negative = self._emit_factors(term, is_negative=(coefficient < 0) != is_negated)
        self.signed_constants[term] = math.copysign(coefficient, -1 if is_negative else 1)

        fraction = decompose_constant(abs(coefficient))
        if fraction.pi_exponent:
            side = numerator if fraction.pi_exponent > 0 else denominator
            side.insert(0, self._emit_power(self._emit_number(math.pi), abs(fraction.pi_exponent)))
        if fraction.denominator != 1:
            denominator.insert(0, self._emit_number(fraction.denominator))
        has_minus_sign = is_negative and is_first
        if fraction.numerator != 1 or not numerator:
            numerator.insert(0, self._emit_number(-fraction.numerator if has_minus_sign else fraction.numerator))
        elif has_minus_sign:
            numerator[0] = self._emit_call(arithmetic.NEG, numerator[0])
        return _SignedStep(self._emit_quotient(numerator, denominator), is_negative and not is_first)

    def _get_term_sort_key(self, term: int) -> tuple[bool, float, list[int]]:
        """Return a key that orders terms by decreasing degree and then by their inputs, with the constant last."""
        nodes = self._formula[term : term + self._formula[term]["subtree_size"]]
        inputs = nodes[is_input(nodes)]
        degree = abs(inputs["value"]).sum().round(1)
        return len(nodes) == 1, -degree, inputs["symbol_index"].tolist()

    def emit_sum(self, sum_node: int, *, is_negated: bool) -> int:
        """Emit `sum_node`, or its negative if `is_negated`. It starts with a positive term if it has one."""
        terms = list(iter_children(self._formula, sum_node))
        if not self._formula[sum_node]["is_fixed_by_form"]:
            terms.sort(key=self._get_term_sort_key)
        first_term = next((term for term in terms if (self._values[term] < 0) == is_negated), terms[0])
        terms.remove(first_term)
        total = self._emit_term(first_term, is_negated=is_negated, is_first=True).step
        for term in terms:
            step, is_negative = self._emit_term(term, is_negated=is_negated, is_first=False)
            total = self._emit_call(arithmetic.SUB if is_negative else arithmetic.ADD, total, step)
        return total


def convert_formula(formula: Array, function_set: FunctionSet) -> ConvertedFormula:
    """Return the program for `formula`, in the inputs `x0`, `x1`, …, and its constants as they are printed."""
    builder = _ProgramBuilder(formula, function_set)
    output = builder.emit_sum(0, is_negated=False)
    return ConvertedFormula(Program.of(builder.steps, [output]), builder.signed_constants)


def convert_to_program(formula: Array, function_set: FunctionSet) -> Program:
    """Return the program for `formula`, in the inputs `x0`, `x1`, …"""
    return convert_formula(formula, function_set).program
