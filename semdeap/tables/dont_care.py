"""Truth tables with don't-care marks, such as `-` or `X`."""

import numpy as np

from semdeap.jit.arrays import Array

DONT_CARE_MARKS = ("-", "–", "x", "X", "*")
MAX_TRUTH_TABLE_INPUTS = 16


def expand_dont_cares(bits: Array, is_dont_care: Array) -> tuple[Array, Array]:
    """Replace each don't-care mark by both 0 and 1.

    Args:
        bits: The inputs, of shape (rows, inputs).
        is_dont_care: A mask of the marks, of the same shape.

    Returns:
        The expanded rows, and for each the index of its source row in `bits`.
    """
    shifts = np.arange(bits.shape[1])
    codes = np.where(is_dont_care, 0, bits).astype(np.int64) @ (1 << shifts)
    source_rows = np.arange(len(bits))
    for column in np.flatnonzero(is_dont_care.any(axis=0)):
        is_marked = is_dont_care[source_rows, column]
        codes = np.append(codes, codes[is_marked] | 1 << column)
        source_rows = np.append(source_rows, source_rows[is_marked])
    order = np.lexsort((codes, source_rows))
    return (codes[order, np.newaxis] >> shifts & 1).astype(float), source_rows[order]


def find_contradiction(X: Array, y: Array) -> tuple[int, int] | None:
    """Return the indices of two rows with equal binary inputs `X` and different targets `y`, if there are any."""
    _, first_rows, groups = np.unique(np.packbits(X != 0, axis=1), axis=0, return_index=True, return_inverse=True)
    first_equal_row = first_rows[groups.ravel()]
    differs = (y != y[first_equal_row]).reshape(len(y), -1).any(axis=1)
    if not differs.any():
        return None
    row = int(differs.argmax())
    return int(first_equal_row[row]), row
