"""Detection of parity functions by Gaussian elimination over GF(2).

Elimination identifies a parity function from few rows, which decomposition cannot distinguish from a random table.
"""

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.boolean.expression import Expression, build_xor

# An equation is an integer with the output in bit 0, the constant term in bit 1, and the inputs from bit 2.
_OUTPUT_BIT = 0b01
_CONSTANT_BIT = 0b10
_INPUT_SHIFT = 2

_MAX_EQUATIONS = 200  # used in the elimination; the solution is then verified on all rows
_SAMPLE_STRIDE = 7919  # a prime, so that the sampled rows spread over the table


def _eliminate_equations(equations: list[int]) -> dict[int, int] | None:
    """Return the row echelon form of `equations`, by leading bit index, or None if they are inconsistent."""
    pivots: dict[int, int] = {}
    for equation in equations:
        while equation.bit_length() - 1 in pivots:
            equation ^= pivots[equation.bit_length() - 1]
        if equation == _OUTPUT_BIT:  # 0 = 1
            return None
        if equation:
            pivots[equation.bit_length() - 1] = equation
    return pivots


def find_parity_formula(row_indices: Array, outputs: Array, input_count: int) -> Expression | None:
    """Return an xor of inputs, possibly negated, that has `outputs`, or None if none is found.

    Args:
        row_indices: For each case, the integer whose bit i is the value of input i.
        outputs: The Boolean output of each case.
    """
    equations = (row_indices << _INPUT_SHIFT) | _CONSTANT_BIT | outputs
    sample = np.arange(min(_MAX_EQUATIONS, len(equations))) * _SAMPLE_STRIDE % len(equations)
    pivots = _eliminate_equations(equations[sample].tolist())
    if pivots is None:
        return None
    solution = _OUTPUT_BIT  # an equation holds if it has an even number of bits in common with the solution
    for bit_index in sorted(pivots):
        coefficient = (pivots[bit_index] & solution).bit_count() & 1
        solution |= coefficient << bit_index
    if (np.bitwise_count(equations & solution) & 1).any():
        return None
    formula: Expression = bool(solution & _CONSTANT_BIT)
    for input_index in range(input_count):
        if solution >> (input_index + _INPUT_SHIFT) & 1:
            formula = build_xor(input_index, formula)
    return formula
