"""Construction of a `Grammar` from a `SymbolTable`, with a function pointer or a truth table for each primitive."""

from typing import Any

import numpy as np

from semdeap.engine.node_store import NodeStore
from semdeap.engine.symbols.array_evaluation import ArrayEvaluator
from semdeap.engine.symbols.distributions import ScaledDistribution, UniformDistribution
from semdeap.engine.symbols.grammar import SYMBOL_DTYPE, ArithmeticSymbols, Grammar, tabulate_candidates
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.primitives.call_frame import MAX_TRUTH_TABLE_ARITY
from semdeap.primitives.callbacks import CallbackRegistry
from semdeap.primitives.function_pointers import get_forward_pointer, get_role_pointer, get_trial_pointer
from semdeap.primitives.recognition import compute_truth_table

_MAX_MASK_BITS = 62  # arguments described by `real_argument_mask`, which must fit a signed 64-bit integer


def bind_symbols(symbol_table: SymbolTable, store: NodeStore, callbacks: CallbackRegistry) -> Grammar:
    """Return the grammar of `symbol_table` for `store`. Python functions are registered with `callbacks`."""
    types = symbol_table.types
    records = np.zeros(len(symbol_table.nodes), SYMBOL_DTYPE)
    argument_types = np.zeros((len(records), symbol_table.max_arity), np.int32)
    array_evaluator = None
    if symbol_table.needs_array_evaluation:
        array_evaluator = ArrayEvaluator(store, symbol_table.list_leaf_formats())

    for symbol, node in enumerate(symbol_table.nodes):
        record = records[symbol]
        record["type"] = types.index(node.ret)
        if symbol <= symbol_table.literal_symbol:
            _bind_constant_generator(record, getattr(node, "func", None), callbacks)
            continue
        record["arity"] = node.arity
        argument_types[symbol, : node.arity] = [types.index(argument_type) for argument_type in node.args]
        if symbol_table.is_boolean:
            _bind_boolean_function(record, symbol_table, symbol, callbacks)
        else:
            _bind_real_function(record, symbol_table, symbol, callbacks, array_evaluator)

    grammar = Grammar(
        symbols=records,
        input_count=symbol_table.input_count,
        terminal_count=symbol_table.terminal_count,
        literal_symbol=symbol_table.literal_symbol,
        root_type=types.index(symbol_table.pset.ret),
        argument_types=argument_types,
        accepts_type=np.array([[issubclass(actual, required) for actual in types] for required in types], np.int32),
        arithmetic=ArithmeticSymbols(is_logical=symbol_table.is_logical, **symbol_table.arithmetic_symbols),
    )
    tabulate_candidates(grammar, symbol_table.pset_symbols)
    return grammar


def _bind_constant_generator(record: Any, generator: Any, callbacks: CallbackRegistry) -> None:
    """Describe an ephemeral constant's `generator` in `record`. Other leaves have None."""
    if isinstance(generator, UniformDistribution):
        record["low"] = generator.low
        record["high"] = generator.high
    elif isinstance(generator, ScaledDistribution):
        record["family"] = generator.family
        record["scale"] = generator.scale
    elif generator:
        record["forward"] = callbacks.register_constant_generator(generator)


def _bind_boolean_function(record: Any, symbol_table: SymbolTable, symbol: int, callbacks: CallbackRegistry) -> None:
    """Describe the Boolean function `symbol` in `record`, by a truth table or a callback."""
    function = symbol_table.get_function(symbol)
    arity = symbol_table.nodes[symbol].arity
    if arity > MAX_TRUTH_TABLE_ARITY:
        record["truth_table"] = callbacks.register_wide_gate(function, arity, symbol_table.bit_type)
    else:
        truth_table = compute_truth_table(function, arity, symbol_table.bit_type) or 0
        record["truth_table"] = np.uint64(truth_table).view(np.int64)
    record["is_invertible"] = True  # by trying both truth values


def _bind_real_function(
    record: Any,
    symbol_table: SymbolTable,
    symbol: int,
    callbacks: CallbackRegistry,
    array_evaluator: ArrayEvaluator | None,
) -> None:
    """Describe the real function `symbol` in `record`. It is called through `array_evaluator`, if there is one."""
    convention = symbol_table.conventions[symbol]
    if array_evaluator:
        name = symbol_table.nodes[symbol].name
        callback = array_evaluator.create_callback(name, symbol_table.get_function(symbol), convention)
        record["forward"] = callbacks.register_callback(callback)
    else:
        record["forward"] = get_forward_pointer(symbol_table.primitives[symbol], callbacks)
    record["is_invertible"] = not convention.has_cross_case_dependency
    for position, argument_type in enumerate(convention.argument_types[:_MAX_MASK_BITS]):
        if argument_type is float:
            record["real_argument_mask"] |= 1 << position


def bind_role(symbol_table: SymbolTable, grammar: Grammar, callbacks: CallbackRegistry, role: str) -> None:
    """Set the address field `role` of each invertible real symbol: "inverse", "other_inverse" or "slope"."""
    if symbol_table.is_boolean:
        return
    for symbol, primitive in symbol_table.primitives.items():
        if symbol_table.conventions[symbol].has_cross_case_dependency:
            continue
        grammar.symbols[role][symbol] = get_role_pointer(primitive, role, callbacks)
        if role == "inverse" and primitive.inverse is None:
            grammar.symbols["trial_forward"][symbol] = get_trial_pointer(primitive, callbacks)
