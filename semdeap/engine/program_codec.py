"""Conversion between nodes in the store and `Program`, the form of a program outside an engine."""

from typing import NamedTuple

import numpy as np

from semdeap.engine.garbage_collection import mark_reachable
from semdeap.engine.node_store import NOTHING, NodeStore, add_node, get_terminal_node, reserve_child_slots
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.errors import InputError, resolve_name
from semdeap.jit.arrays import Floats, Ints, Ints2
from semdeap.jit.kernel import kernel
from semdeap.programs.program import Program


class EncodedProgram(NamedTuple):
    """The steps of a `Program` as arrays, children first.

    Attributes:
        symbols: The symbol of each step.
        constants: The value of each step that is a literal, and 0 for the others.
        children: The arguments of each step as step numbers from 1, padded with 0, of shape (step count, max arity).
    """

    symbols: Ints
    constants: Floats
    children: Ints2


@kernel
def insert_dag(store: NodeStore, symbols: Ints, constants: Floats, children: Ints2, step_nodes: Ints) -> None:
    """Add the fields of an `EncodedProgram` to `store`, and set `step_nodes[n]` to the node of step number n."""
    step_nodes[0] = NOTHING
    for index in range(len(symbols)):
        if symbols[index] < store.grammar.terminal_count:
            node = get_terminal_node(symbols[index])
        else:
            child_slots = reserve_child_slots(store)
            for position in range(len(child_slots)):
                child_slots[position] = step_nodes[children[index, position]]
            node = add_node(store, symbols[index], constants[index])
        step_nodes[index + 1] = node


class ProgramCodec:
    """Translates between the names in a `Program` and the symbols of `symbol_table`."""

    def __init__(self, symbol_table: SymbolTable) -> None:
        self._symbol_table = symbol_table
        self._names = symbol_table.list_names()
        # Ephemeral constants and literals are written as their values, not by name.
        self._numeric_symbols = range(symbol_table.terminal_count, symbol_table.literal_symbol + 1)
        self._symbols_by_name = {
            name: symbol for symbol, name in enumerate(self._names) if symbol not in self._numeric_symbols
        }

    def decode_nodes(self, store: NodeStore, roots: tuple[int, ...]) -> Program:
        """Return the program whose outputs are the nodes `roots` of `store`."""
        mark_reachable(store, np.array(roots, np.int32))
        store.is_reachable[NOTHING] = 1  # it takes number 0, so that steps are numbered from 1
        node_indices = np.flatnonzero(store.is_reachable[: max(roots) + 1])
        records = store.nodes[node_indices]
        argument_columns = node_indices.searchsorted(store.children[node_indices]).T.tolist()
        symbols = records["symbol"].tolist()
        constants = records["constant"].tolist()

        steps = []  # plain tuples, which Python's garbage collector stops tracking; SGX's programs have thousands
        for symbol, constant, *arguments in zip(symbols, constants, *argument_columns, strict=True):
            name = repr(constant) if symbol in self._numeric_symbols else self._names[symbol]
            steps.append((name, tuple(filter(None, arguments))))
        return Program.of(steps, node_indices.searchsorted(roots).tolist())

    def encode_program(self, program: Program) -> EncodedProgram:
        """Return `program` as arrays for `insert_dag`.

        Raises:
            InputError: If a step has an unknown name or the wrong number of arguments.
        """
        step_count = len(program.steps)
        symbols = np.empty(step_count, np.int32)
        constants = np.zeros(step_count)
        children = np.zeros((step_count, self._symbol_table.max_arity), np.int32)
        for index, (name, arguments) in enumerate(program.steps):
            symbols[index], constants[index] = self._parse_name(name)
            arity = self._symbol_table.nodes[symbols[index]].arity
            if len(arguments) != arity:
                raise InputError(f"'{name}' takes {arity} arguments, not {len(arguments)}")
            children[index, :arity] = [argument + 1 for argument in arguments]
        return EncodedProgram(symbols, constants, children)

    def _parse_name(self, name: str) -> tuple[int, float]:
        """Return the symbol and the constant of a step called `name`."""
        if name in self._symbols_by_name:
            return self._symbols_by_name[name], 0.0
        try:
            return self._symbol_table.literal_symbol, float(name)
        except ValueError:
            return self._symbols_by_name[resolve_name(name, self._symbols_by_name, "name in a program")], 0.0
