"""Incompletely specified Boolean functions, stored as two bit sets."""

import functools
from typing import NamedTuple


@functools.cache
def _get_false_rows(input_count: int, input_index: int) -> int:
    """Return the bit set of the rows in which input `input_index` is false, of a table with `input_count` inputs."""
    all_rows = (1 << (1 << input_count)) - 1
    run_length = 1 << input_index
    return all_rows // ((1 << run_length) + 1)  # alternating runs of ones and zeros


class PartialTable(NamedTuple):
    """A truth table with don't-cares. In row r, input i has the value of bit i of r.

    Attributes:
        input_count: The number of inputs.
        on_set: Bit r is set if the function must be true in row r.
        off_set: Bit r is set if the function must be false in row r.
    """

    input_count: int
    on_set: int
    off_set: int

    @property
    def row_count(self) -> int:
        """The number of rows that are not don't-cares."""
        return self.on_set.bit_count() + self.off_set.bit_count()

    @property
    def is_constant(self) -> bool:
        """Whether a constant function satisfies the table."""
        return not (self.on_set and self.off_set)

    def get_cofactors(self, input_index: int) -> tuple[PartialTable, PartialTable]:
        """Return the tables for input `input_index` false and true. Both occupy the rows in which it is false."""
        input_count, on_set, off_set = self
        mask = _get_false_rows(input_count, input_index)
        shift = 1 << input_index
        negative = PartialTable(input_count, on_set & mask, off_set & mask)
        positive = PartialTable(input_count, (on_set >> shift) & mask, (off_set >> shift) & mask)
        return negative, positive

    def is_compatible_with(self, other: PartialTable) -> bool:
        """Return whether one function can satisfy both this table and `other`."""
        return not (self.on_set & other.off_set or self.off_set & other.on_set)

    def merge_rows(self, other: PartialTable, row_offset: int = 0) -> PartialTable:
        """Return the union of this table and `other`, whose rows are shifted by `row_offset`."""
        on_set = self.on_set | (other.on_set << row_offset)
        off_set = self.off_set | (other.off_set << row_offset)
        return PartialTable(self.input_count, on_set, off_set)

    def negate_output(self) -> PartialTable:
        """Return the table of the negated function."""
        return PartialTable(self.input_count, self.off_set, self.on_set)

    def remove_input(self, input_index: int) -> PartialTable:
        """Return a cofactor of input `input_index` as a table without that input. The last input takes its index."""
        half_size = 1 << (self.input_count - 1)
        lower_half = (1 << half_size) - 1
        shift = 1 << input_index
        on_set = (self.on_set & lower_half) | (self.on_set >> half_size << shift)
        off_set = (self.off_set & lower_half) | (self.off_set >> half_size << shift)
        return PartialTable(self.input_count - 1, on_set, off_set)
