"""Synthesis of the 16 Boolean functions of two signals from the gates of a primitive set.

A function is identified by its truth table, an integer whose bit `a + 2·b` is its value for the arguments `a` and `b`.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from semdeap.engine.engine import Engine
from semdeap.engine.node_store import NOTHING, NodeStore, add_node, reserve_child_slots
from semdeap.jit.arrays import Floats, Ints, Ints2
from semdeap.jit.kernel import kernel
from semdeap.jit.struct import Struct

TABLE_ROW_COUNT = 4
FUNCTION_COUNT = 16
FIRST_ARGUMENT = 0b1010  # the function f(a, b) = a
SECOND_ARGUMENT = 0b1100  # the function f(a, b) = b
NEGATION_MASK = 0b1111  # xor with this negates a function

_MAX_GATE_ARITY = 3  # gates with more arguments are not used
_SEARCH_PASS_COUNT = 5  # each pass adds a level of gates; five suffice even for nand alone


class _Gate(NamedTuple):
    """A Boolean primitive.

    Attributes:
        symbol: Its index in the symbol table.
        arity: Its number of arguments.
        truth_table: Bit r is its value for the arguments that are the binary digits of r, least significant first.
    """

    symbol: int
    arity: int
    truth_table: int


class GateSynthesisTable(Struct):
    """The smallest circuit found for each function. All arrays but `topological_order` are indexed by function.

    Attributes:
        gate_counts: The number of gates in the circuit, or infinity if the primitive set cannot express the function.
        symbols: The symbol of the circuit's output gate.
        operands: Shape (functions, `_MAX_GATE_ARITY`). The functions that are the arguments of that gate.
        topological_order: All functions, each after its operands.
    """

    gate_counts: Floats
    symbols: Ints
    operands: Ints2
    topological_order: Ints

    @classmethod
    def from_engine(cls, engine: Engine) -> GateSynthesisTable:
        """Return the table for the gates in the primitive set of `engine`."""
        records = engine.store.grammar.symbols[["arity", "truth_table"]].tolist()
        gates = [_Gate(symbol, *records[symbol]) for symbol in engine.symbol_table.pset_symbols]
        return _synthesize_functions(tuple(gate for gate in gates if 0 < gate.arity <= _MAX_GATE_ARITY))


def _compose_gate(gate: _Gate, operands: tuple[int, ...]) -> int:
    """Return the function that `gate` computes when its arguments are the functions `operands`."""
    function = 0
    for row in range(TABLE_ROW_COUNT):
        gate_row = sum((operand >> row & 1) << position for position, operand in enumerate(operands))
        function |= (gate.truth_table >> gate_row & 1) << row
    return function


@functools.cache
def _synthesize_functions(gates: tuple[_Gate, ...]) -> GateSynthesisTable:
    """Build the table for `gates` by applying each gate repeatedly to all functions found so far."""
    symbols = np.zeros(FUNCTION_COUNT, np.int32)
    operand_table = np.full((FUNCTION_COUNT, _MAX_GATE_ARITY), FIRST_ARGUMENT, np.int32)
    # For each function, the functions that the gates of its circuit compute.
    circuits: dict[int, frozenset[int]] = {FIRST_ARGUMENT: frozenset(), SECOND_ARGUMENT: frozenset()}
    for _ in range(_SEARCH_PASS_COUNT):
        for gate in gates:
            for operands in itertools.product(list(circuits), repeat=gate.arity):
                function = _compose_gate(gate, operands)
                subcircuit = frozenset().union(*(circuits[operand] for operand in operands))
                if function not in circuits or len(subcircuit) + 1 < len(circuits[function]):
                    circuits[function] = subcircuit | {function}
                    symbols[function] = gate.symbol
                    operand_table[function, : gate.arity] = operands
    gate_counts = np.full(FUNCTION_COUNT, math.inf)
    for function, circuit in circuits.items():
        gate_counts[function] = len(circuit)
    return GateSynthesisTable(
        gate_counts=gate_counts,
        symbols=symbols,
        operands=operand_table,
        topological_order=gate_counts.argsort().astype(np.int32),
    )


@kernel
def _find_required_functions(store: NodeStore, table: GateSynthesisTable, function: int) -> int:
    """Return a bit set of `function` and all functions in its circuit."""
    required = 1 << function
    for order_index in range(FUNCTION_COUNT - 1, -1, -1):
        candidate = table.topological_order[order_index]
        if required >> candidate & 1:
            arity = store.grammar.symbols[table.symbols[candidate]].arity
            for operand in table.operands[candidate, :arity]:
                required |= 1 << operand
    return required


@kernel
def build_function(store: NodeStore, table: GateSynthesisTable, function: int, first: int, second: int) -> int:
    """Add the circuit of `function` over the nodes `first` and `second` to `store`, and return its output node.

    Return NOTHING if the primitive set cannot express `function`, or if `first` is NOTHING.
    """
    if table.gate_counts[function] == math.inf or first == NOTHING:
        return NOTHING
    required = _find_required_functions(store, table, function)
    node_by_function = np.empty(FUNCTION_COUNT, np.int32)
    node_by_function[FIRST_ARGUMENT] = first
    node_by_function[SECOND_ARGUMENT] = second
    for gate_function in table.topological_order:
        if required >> gate_function & 1 and table.gate_counts[gate_function] > 0:
            symbol = table.symbols[gate_function]
            child_slots = reserve_child_slots(store)
            child_slots[:] = NOTHING
            for position in range(store.grammar.symbols[symbol].arity):
                child_slots[position] = node_by_function[table.operands[gate_function, position]]
            node_by_function[gate_function] = add_node(store, symbol, 0.0)
    return node_by_function[function]
