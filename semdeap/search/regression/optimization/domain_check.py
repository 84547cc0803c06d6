"""Detection of samples on which an evaluated formula is mathematically undefined, and of poles between samples."""

import math

import numpy as np

from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import inline, kernel
from semdeap.search.regression.expression.nodes import GROUP, Formula, get_subtree_end, holds_exponent
from semdeap.search.regression.optimization.tape import Tape, get_node_values

# Results of `check_domain`, in increasing severity.
VALID = 0
HAS_POLE = 1  # a divisor changes sign between samples
DOMAIN_VIOLATION = 2  # the value on some sample depends on a primitive's protection

_CANCELLATION_TOLERANCE = 1e-12  # a sum below this fraction of one of its terms is rounding error


@kernel
def find_min_max(values: Floats) -> tuple[float, float]:
    """Return the minimum and the maximum of `values`."""
    minimum = maximum = values[0]
    for value in values:
        minimum = min(minimum, value)
        maximum = max(maximum, value)
    return minimum, maximum


@kernel
def _has_cancellation(tape: Tape, formula: Formula, sum_node: int) -> bool:
    """Return whether the terms of `sum_node` cancel to within rounding error on some sample."""
    sum_values = get_node_values(tape, sum_node)
    count = 0  # counting, unlike an early return, is vectorized
    term = sum_node + 1
    while term < get_subtree_end(formula, sum_node):
        term_values = get_node_values(tape, term)
        for i in range(len(sum_values)):
            count += abs(sum_values[i]) < _CANCELLATION_TOLERANCE * abs(term_values[i])
        term = get_subtree_end(formula, term)
    return count > 0


@kernel
def _has_negative_base(tape: Tape, formula: Formula, factor: int) -> bool:
    """Return whether the call of `pow` at `factor` raises a negative number to a fractional power on some sample."""
    bases = get_node_values(tape, factor + 1)
    exponents = get_node_values(tape, get_subtree_end(formula, factor + 1))
    count = 0
    for i in range(len(bases)):
        count += (bases[i] < 0) & (exponents[i] != np.floor(exponents[i]))
    return count > 0


@inline
def _check_power(tape: Tape, formula: Formula, factor: int) -> int:
    """Return the domain status of raising the base of `factor` to its exponent."""
    record = formula[factor]
    is_integer = record.value == math.floor(record.value) and not record.is_trainable
    is_divisor = record.value < 0
    if is_integer and not is_divisor:
        return VALID
    minimum, maximum = find_min_max(get_node_values(tape, factor))
    if minimum < 0 and not is_integer:
        return DOMAIN_VIOLATION
    if is_divisor and record.symbol == GROUP and _has_cancellation(tape, formula, factor + 1):
        return DOMAIN_VIOLATION
    return HAS_POLE if is_divisor and minimum < 0 < maximum else VALID


@inline
def _has_invalid_argument(tape: Tape, formula: Formula, factor: int) -> bool:
    """Return whether the function at `factor` is called outside its domain on some sample."""
    symbol = formula[factor].symbol
    if symbol == tape.grammar.pow and _has_negative_base(tape, formula, factor):
        return True
    function = tape.functions[symbol]
    if function.domain_min == -math.inf:
        return False
    minimum, maximum = find_min_max(get_node_values(tape, factor + 1))
    return minimum <= function.domain_min or maximum > function.domain_max


@kernel
def check_domain(tape: Tape, formula: Formula) -> int:
    """Return `VALID`, `HAS_POLE` or `DOMAIN_VIOLATION` for `formula`, after `evaluate_nodes`."""
    status = VALID
    for node in range(formula[0].subtree_size):
        if holds_exponent(formula, node):
            status = max(status, _check_power(tape, formula, node))
            if status == DOMAIN_VIOLATION or (formula[node].symbol >= 0 and _has_invalid_argument(tape, formula, node)):
                return DOMAIN_VIOLATION
    return status
