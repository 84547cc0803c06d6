"""Multithreaded evaluation for large tables, with results identical to those of one thread.

The store is lazy, so new nodes have no outputs. Before a parallel call, the nodes that it reads are pinned, and each
thread evaluates the missing ones on one slice of the cases. During the call the store is read-only.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from semdeap.engine.node_store import EVICTED, FIRST_TERMINAL_ROW, NodeStore, allocate_row
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.jit.arrays import Array, Ints, allocate_ints
from semdeap.jit.intrinsics import call_function_pointer
from semdeap.jit.kernel import kernel
from semdeap.primitives.call_frame import CallFrame
from semdeap.primitives.function_pointers import is_compiled

_MIN_PARALLEL_CASE_COUNT = 1000  # with fewer cases, waking a thread takes longer than its work


def should_use_threads(symbol_table: SymbolTable, case_count: int) -> bool:
    """Return whether threads speed up evaluation. Python primitives hold the GIL, so all must be compiled."""
    if symbol_table.is_boolean or symbol_table.needs_array_evaluation or case_count < _MIN_PARALLEL_CASE_COUNT:
        return False
    return all(is_compiled(primitive.function, primitive.arity) for primitive in symbol_table.primitives.values())


@kernel
def _list_required_nodes(store: NodeStore, input_nodes: Ints, required_nodes: Ints) -> int:
    """Fill `required_nodes` with `input_nodes` and the descendants needed to evaluate them, and return their count.

    Parents precede their children. Terminals are omitted.
    """
    is_required = store.is_reachable
    is_required[: store.node_count] = 0
    for node in input_nodes:
        is_required[node] = 1
    count = 0
    for node in range(store.node_count - 1, store.grammar.terminal_count, -1):
        if not is_required[node]:
            continue
        required_nodes[count] = node
        count += 1
        if store.nodes[node].row == EVICTED:
            for child in store.children[node]:
                is_required[child] = 1
    return count


@kernel
def _allocate_rows(store: NodeStore, nodes: Ints) -> None:
    for node in nodes:
        store.nodes[node].row = allocate_row(store)


@kernel
def _evaluate_slice(store: NodeStore, nodes: Ints, frame: CallFrame, slice_count: int, slice_index: int) -> None:
    """Evaluate `nodes` on one slice of the cases. `frame.rows` views each cache row as `slice_count` shorter rows."""
    for node in nodes:
        record = store.nodes[node]
        frame.result_row = record.row * slice_count + slice_index
        if record.depth == 1:
            frame.rows[frame.result_row] = record.constant
            continue
        for position, child in enumerate(store.children[node]):
            frame.argument_rows[position] = store.nodes[child].row * slice_count + slice_index
        call_function_pointer(store.grammar.symbols[record.symbol].forward, frame)


class CaseThreadPool:
    """A pool of `thread_count` threads, including the caller's, that evaluate `store`. It makes `store` lazy."""

    def __init__(self, store: NodeStore, thread_count: int) -> None:
        self._store = store
        self._thread_count = thread_count
        self._executor = ThreadPoolExecutor(thread_count - 1)
        store.is_lazy = True

    def try_call_parallel(
        self, kernel: Callable[..., Any], calls: Sequence[tuple[Any, ...]], input_nodes: Array
    ) -> bool:
        """Evaluate `input_nodes`, then call `kernel` concurrently with each argument tuple in `calls`.

        Returns:
            False, without calling `kernel`, if the cache cannot hold all the required outputs at once.
        """
        store = self._store
        buffer = allocate_ints(store.node_count)
        required_count = _list_required_nodes(store, input_nodes, buffer)
        if required_count >= len(store.frame.rows) - FIRST_TERMINAL_ROW - store.grammar.terminal_count:
            return False
        required_nodes = buffer[:required_count][::-1]  # children first
        evicted_nodes = required_nodes[store.nodes["row"][required_nodes] == EVICTED]
        store.nodes["pin_count"][required_nodes] += 1
        try:
            if len(evicted_nodes):
                self._evaluate_nodes(evicted_nodes)
            self._call_concurrently(kernel, calls)
        finally:
            store.nodes["pin_count"][required_nodes] -= 1
        return True

    def _evaluate_nodes(self, nodes: Array) -> None:
        """Allocate rows for `nodes`, and evaluate them in order with one slice of the cases per thread."""
        store = self._store
        _allocate_rows(store, nodes)
        sliced_rows = store.frame.rows.reshape(len(store.frame.rows) * self._thread_count, -1)
        calls = []
        for slice_index in range(self._thread_count):
            frame = CallFrame(rows=sliced_rows, argument_rows=np.empty_like(store.frame.argument_rows))
            calls.append((store, nodes, frame, self._thread_count, slice_index))
        self._call_concurrently(_evaluate_slice, calls)

    def _call_concurrently(self, kernel: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> None:
        """Call `kernel` with `calls[0]` on this thread and with the other `calls` on the pool, and wait for all."""
        futures = [self._executor.submit(kernel, *arguments) for arguments in calls[1:]]
        try:
            kernel(*calls[0])
        finally:
            for future in futures:
                future.result()
