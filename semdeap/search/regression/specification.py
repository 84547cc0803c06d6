"""The user's constraints on a formula: its primitives, its size, and a form or initial formulas."""

import math
import numbers
from collections.abc import Sequence

import numpy as np

from semdeap.errors import InputError
from semdeap.jit.arrays import Array
from semdeap.primitives.built_in import FORMULA_FUNCTIONS
from semdeap.primitives.primitive import Primitive
from semdeap.search.regression.expression.function_set import FunctionSet, list_callable_functions, resolve_primitives
from semdeap.search.regression.expression.parser import FormNames, FormulaParser
from semdeap.search.regression.expression.to_program import convert_to_program

_PLACEHOLDER_SIZE = 2  # printed nodes of a form's part that the search may remove


class FormulaSpecification:
    """The parsed and validated constraints. See `FormulaSearch` for the arguments.

    Attributes:
        function_set: The functions that the search may use, followed by those that only `form` or `start` uses.
        max_size: The maximum number of printed nodes, or None.
        form: The parsed form, or None.
        form_size: The number of printed nodes of the form, or 0.
        initial_formulas: The parsed formulas of `start`.

    Raises:
        InputError: If an argument is invalid, or contradicts another.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        primitives: Sequence[str | Primitive] | str | None,
        max_size: int | None,
        form: str | None,
        start: Sequence[str] | str | None,
    ) -> None:
        if max_size is not None and not (isinstance(max_size, numbers.Integral) and max_size > 0):
            raise InputError(f"max_size must be a positive integer, not {max_size!r}")
        if form is not None and start:
            raise InputError(
                f"form={form!r} fixes the formula's structure, so it cannot be combined with start={start!r}"
            )
        search_primitives = resolve_primitives(primitives)
        known_primitives = FORMULA_FUNCTIONS | {primitive.name: primitive for primitive in search_primitives}
        self._parser = FormulaParser(inputs, known_primitives, list_callable_functions(search_primitives))

        self.max_size = max_size
        self.form = None if form is None else self._parser.parse_form(form)
        start_texts = [start] if isinstance(start, str) else start or []
        self.initial_formulas = [self._parser.parse_initial_formula(text) for text in start_texts]
        self.function_set = FunctionSet(search_primitives, len(inputs), self._parser.functions)
        self.form_size = 0 if self.form is None else convert_to_program(self.form, self.function_set).size
        if self.form_size > self.size_limit + _PLACEHOLDER_SIZE * len(self._parser.part_input_masks):
            raise InputError(f"the form has {self.form_size} nodes, and the size limit is {max_size}")

    @property
    def size_limit(self) -> float:
        """`max_size`, or infinity if there is none."""
        return self.max_size or math.inf

    @property
    def constant_names(self) -> Sequence[str]:
        """The names of the form's constants, by their index in a formula."""
        return self._parser.constant_names

    @property
    def part_input_masks(self) -> Array:
        """For each part of the form, a bit mask of the inputs that it may use. A final 0 keeps the array nonempty."""
        return np.array([*self._parser.part_input_masks.values(), 0], np.int64)

    @property
    def form_names(self) -> FormNames | None:
        """How the names in the form were interpreted, or None without a form."""
        if self.form is None:
            return None
        parser = self._parser
        return FormNames(parser.form_input_names, parser.constant_names, list(parser.part_input_masks))
