"""The primitive set as kernels read it: a table of symbols, and their type constraints."""

import math
from typing import Annotated

import numba
import numpy as np

from semdeap.jit.arrays import Array, Ints2
from semdeap.jit.kernel import inline
from semdeap.jit.struct import Struct

# An address points to a C function that takes a `CallFrame`. It is 0 if there is no such function, or it is not bound.
SYMBOL_DTYPE = np.dtype(
    [
        ("forward", np.int64),  # address of a real function, or of an ephemeral constant's Python generator
        ("inverse", np.int64),  # address of the principal inverse
        ("other_inverse", np.int64),  # address of a second branch of the inverse
        ("slope", np.int64),  # address of the partial derivative, `Primitive.slope`
        ("trial_forward", np.int64),  # address of the function on arbitrary rows, for numerical inversion
        ("real_argument_mask", np.int64),  # bit n is set if argument n accepts any real number
        ("truth_table", np.int64),  # of a Boolean function; the function's address if the table exceeds one word
        ("low", np.float64),  # the bounds of a `UniformDistribution`
        ("high", np.float64),
        ("family", np.int64),  # the fields of a `ScaledDistribution`
        ("scale", np.float64),
        ("arity", np.int64),
        ("type", np.int64),  # index of the return type
        ("is_invertible", np.int64),  # 0 if an output depends on the arguments on other cases
    ]
)


class ArithmeticSymbols(Struct):
    """The symbols from which operators build expressions, each named after its built-in primitive.

    If `is_logical`, only `add` (or), `mul` (and) and `negate` (not) are set. Otherwise all but `negate` are.
    """

    is_logical: bool
    add: int
    sub: int
    mul: int
    div: int
    exp: int
    abs: int
    expit: int
    sub_expit: int
    negate: int


class Grammar(Struct):
    """The symbols of a primitive set, numbered as in `SymbolTable`, and the types that they accept.

    Attributes:
        symbols: The `SYMBOL_DTYPE` record of each symbol.
        input_count: The number of inputs, which are the first symbols.
        terminal_count: The number of inputs and named constants. The terminal symbol s is always node s + 1.
        literal_symbol: The symbol of a constant that an operator creates.
        root_type: The type of a program.
        argument_types: The required type, by symbol and argument position.
        accepts_type: Nonzero at [required type, actual type] if the two are compatible.
        candidate_symbols: By type, the symbols for random trees, sorted by the minimum depth of a tree that they root.
        candidate_counts: At [type, depth], how many of those symbols can root a tree of at most that depth.
        arithmetic: The symbols from which operators build expressions.
    """

    symbols: Annotated[Array, numba.from_dtype(SYMBOL_DTYPE)[::1]]
    input_count: int
    terminal_count: int
    literal_symbol: int
    root_type: int
    argument_types: Ints2
    accepts_type: Ints2
    candidate_symbols: Ints2
    candidate_counts: Ints2
    arithmetic: ArithmeticSymbols


@inline
def is_invertible(grammar: Grammar, symbol: int) -> bool:
    """Return whether semantic backpropagation can pass through `symbol`."""
    return grammar.symbols[symbol].is_invertible != 0


def _compute_min_depths(grammar: Grammar, symbols: list[int], symbols_by_type: list[list[int]]) -> dict[int, float]:
    """Return the minimum depth of a tree rooted at each of `symbols`, or infinity, by fixed-point iteration."""
    min_depths = dict.fromkeys(symbols, math.inf)
    for _ in range(len(symbols_by_type) + 1):
        type_depths = [min(map(min_depths.__getitem__, candidates), default=math.inf) for candidates in symbols_by_type]
        for symbol in symbols:
            argument_types = grammar.argument_types[symbol, : grammar.symbols[symbol]["arity"]]
            min_depths[symbol] = 1 + max((type_depths[type_index] for type_index in argument_types), default=0)
    return min_depths


def tabulate_candidates(grammar: Grammar, symbols: list[int]) -> None:
    """Set the candidate tables of `grammar` from `symbols`, so that a random tree can always be completed."""
    type_count = len(grammar.accepts_type)
    symbols_by_type = [
        [symbol for symbol in symbols if accepted_types[grammar.symbols[symbol]["type"]]]
        for accepted_types in grammar.accepts_type
    ]
    min_depths = _compute_min_depths(grammar, symbols, symbols_by_type)
    depths = range(type_count + 2)  # no finite minimum depth exceeds the type count + 1
    grammar.candidate_symbols = np.zeros((type_count, len(symbols) + 1), np.int32)
    grammar.candidate_counts = np.zeros((type_count, len(depths)), np.int32)
    for type_index, candidates in enumerate(symbols_by_type):
        grammar.candidate_symbols[type_index, : len(candidates)] = sorted(candidates, key=min_depths.__getitem__)
        for depth in depths:
            grammar.candidate_counts[type_index, depth] = sum(min_depths[symbol] <= depth for symbol in candidates)
