"""Single-output Boolean benchmarks: parity, multiplexer, majority and comparator."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from semdeap.problems.arrays import Array
from semdeap.problems.problem import BOOLEAN_FUNCTIONS, Problem

MAX_INPUT_COUNT = 16


def _pack_bits(bits: Array) -> Array:
    """Return the integer that every row of `bits` encodes, least significant bit first."""
    return bits @ (1 << np.arange(bits.shape[1]))


def _evaluate_multiplexer(inputs: Array) -> Array:
    """Return the addressed data bit of every row of `inputs`. The address bits precede the data bits."""
    address_bit_count = inputs.shape[1].bit_length() - 1
    addresses = _pack_bits(inputs[:, :address_bit_count])
    return inputs[np.arange(len(inputs)), address_bit_count + addresses]


def _evaluate_comparator(inputs: Array) -> Array:
    """Return whether the first half of every row of `inputs` encodes a greater integer than the second half."""
    first_half, second_half = np.hsplit(inputs, 2)
    return _pack_bits(first_half) > _pack_bits(second_half)


class _Family(NamedTuple):
    """A Boolean function that is defined for several numbers of inputs.

    Attributes:
        description: The function's name in `semdeap list`.
        function: Maps inputs of shape (case_count, input_count) to outputs of shape (case_count,).
        input_counts: The supported numbers of inputs.
    """

    description: str
    function: Callable[[Array], Array]
    input_counts: Sequence[int]


_FAMILIES = {
    "PAR": _Family("even parity", lambda inputs: inputs.sum(axis=1) % 2 == 0, range(2, MAX_INPUT_COUNT + 1)),
    "ODD": _Family("odd parity", lambda inputs: inputs.sum(axis=1) % 2 == 1, range(2, MAX_INPUT_COUNT + 1)),
    "MUX": _Family("multiplexer", _evaluate_multiplexer, (3, 6, 11)),
    "MAJ": _Family("majority", lambda inputs: 2 * inputs.sum(axis=1) > inputs.shape[1], range(3, MAX_INPUT_COUNT + 1)),
    "CMP": _Family("comparator", _evaluate_comparator, range(2, MAX_INPUT_COUNT + 1, 2)),
}


@dataclass(frozen=True)
class BooleanBenchmark:
    """A Boolean function with a function set.

    Attributes:
        function_set: A key of `BOOLEAN_FUNCTIONS`.
        family: A key of `_FAMILIES`.
        input_count: The number of inputs.
    """

    function_set: str
    family: str
    input_count: int
    is_boolean: ClassVar[bool] = True
    is_resamplable: ClassVar[bool] = False

    @property
    def summary(self) -> str:
        """The description that `semdeap list` prints."""
        functions = " ".join(BOOLEAN_FUNCTIONS[self.function_set])
        return f"{_FAMILIES[self.family].description} of {self.input_count} bits, from {functions}"

    def build_problem(self, name: str, case_count: int, case_seed: int) -> Problem:
        """Return the complete truth table. The arguments are ignored."""
        inputs = np.array(list(itertools.product((0, 1), repeat=self.input_count)))
        targets = _FAMILIES[self.family].function(inputs)
        return Problem(inputs, targets, functions=BOOLEAN_FUNCTIONS[self.function_set])


# Every Boolean benchmark by its code, which concatenates its three fields, as in NPAR6.
BOOLEAN_BENCHMARKS = {
    f"{function_set}{family_name}{input_count}": BooleanBenchmark(function_set, family_name, input_count)
    for function_set in BOOLEAN_FUNCTIONS
    for family_name, family in _FAMILIES.items()
    for input_count in family.input_counts
}

_THESIS_FUNCTIONS = ("PAR4", "PAR5", "PAR6", "MUX6", "MUX11", "MAJ5", "MAJ6", "MAJ7", "CMP6", "CMP8")
_REVIEW_FUNCTIONS = ("PAR5", "PAR6", "PAR7", "MUX6", "MUX11", "MAJ7", "MAJ8", "CMP6", "CMP8")

THESIS_BOOLEAN = {
    function_set + function: BOOLEAN_BENCHMARKS[function_set + function]
    for function_set in BOOLEAN_FUNCTIONS
    for function in _THESIS_FUNCTIONS
}
REVIEW_BOOLEAN = {f"review/{function}": BOOLEAN_BENCHMARKS[f"N{function}"] for function in _REVIEW_FUNCTIONS}
