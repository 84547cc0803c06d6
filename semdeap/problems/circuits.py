"""Adders and multipliers, with the gates of the General Boolean Function Benchmark Suite (Kalkreuth et al., 2023)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem

_REDUCED_GATES = ("and_", "or_", "not_")
_EXTENDED_GATES = (*_REDUCED_GATES, "xor", "nand", "nor", "xnor")
_MAX_REDUCED_MULTIPLIER_BITS = 3  # the suite gives larger multipliers the extended gates
_MAX_OPERAND_BITS = 8


def _unpack_bits(numbers: Array, bit_count: int) -> Array:
    """Return the bits of `numbers`, of shape (len(numbers), bit_count), least significant first."""
    return (numbers[:, np.newaxis] >> np.arange(bit_count)) & 1


@dataclass(frozen=True)
class CircuitBenchmark:
    """An adder or a multiplier. Its inputs are two unsigned operands and, for an adder, a carry bit.

    Attributes:
        is_adder: True for an adder, False for a multiplier.
        operand_bits: The number of bits of each operand.
    """

    is_adder: bool
    operand_bits: int
    is_boolean: ClassVar[bool] = True
    is_resamplable: ClassVar[bool] = False

    @property
    def gates(self) -> tuple[str, ...]:
        """The names of the primitives."""
        if self.is_adder or self.operand_bits <= _MAX_REDUCED_MULTIPLIER_BITS:
            return _REDUCED_GATES
        return _EXTENDED_GATES

    @property
    def summary(self) -> str:
        """The description that `semdeap list` prints."""
        operation = "sum, with a carry," if self.is_adder else "product"
        return f"the {operation} of two {self.operand_bits}-bit numbers, from {' '.join(self.gates)}"

    def build_problem(self, name: str, case_count: int, case_seed: int) -> Problem:
        """Return the complete truth table. The arguments are ignored."""
        bits = self.operand_bits
        input_count = 2 * bits + 1 if self.is_adder else 2 * bits
        cases = np.arange(1 << input_count)
        operand_mask = (1 << bits) - 1
        first_operand = cases & operand_mask
        second_operand = (cases >> bits) & operand_mask
        if self.is_adder:
            carry = cases >> (2 * bits)
            y = _unpack_bits(first_operand + second_operand + carry, bits + 1)
        else:
            y = _unpack_bits(first_operand * second_operand, 2 * bits)
        return Problem(_unpack_bits(cases, input_count), y, functions=self.gates)


CIRCUITS = {
    **{f"circuit/ADD{bits}": CircuitBenchmark(True, bits) for bits in range(1, _MAX_OPERAND_BITS + 1)},
    **{f"circuit/MUL{bits}": CircuitBenchmark(False, bits) for bits in range(2, _MAX_OPERAND_BITS + 1)},
}
