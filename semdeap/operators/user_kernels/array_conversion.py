"""Conversion between the engine's padded or bit-packed rows and the arrays of a user's kernel.

A user's array has one number per case. It is a copy, so the kernel can neither modify a row nor see it overwritten.
"""

import numpy as np

from semdeap.jit.arrays import Floats
from semdeap.jit.intrinsics import view_as_int64
from semdeap.jit.kernel import kernel
from semdeap.semantic_vector import WORD_BITS, Domain, copy_row


@kernel
def unpack_row(domain: Domain, row: Floats) -> Floats:
    """Return a new array with the value of `row` on each case. Truth values become 0.0 and 1.0."""
    values = np.empty(domain.cases)
    if not domain.is_boolean:
        copy_row(row[: domain.cases], values)
        return values
    for word_index, word in enumerate(view_as_int64(row)):
        word_values = values[word_index * WORD_BITS : (word_index + 1) * WORD_BITS]
        for bit in range(len(word_values)):
            word_values[bit] = 1.0 if word & (1 << bit) else 0.0
    return values


@kernel
def pack_row(domain: Domain, values: Floats, row: Floats) -> bool:
    """Write the first `domain.cases` of `values` into `row`. Return False if a Boolean value is neither 0 nor 1."""
    if not domain.is_boolean:
        copy_row(values[: domain.cases], row)
        row[domain.cases :] = 0.0
        return True
    invalid_count = 0
    for word_index in range(domain.row_width):
        word_values = values[word_index * WORD_BITS : min((word_index + 1) * WORD_BITS, domain.cases)]
        word = 0
        for bit in range(len(word_values)):
            word |= (word_values[bit] == 1) << bit
            invalid_count += (word_values[bit] != 0) & (word_values[bit] != 1)
        view_as_int64(row)[word_index] = word
    return invalid_count == 0
