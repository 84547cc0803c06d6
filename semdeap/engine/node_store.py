"""A store of immutable nodes that caches each node's outputs on all fitness cases (thesis §4.5.2).

A program is the index of its root, and shares every unchanged subtree with its parents. A node's children always have
lower indices than the node. Its outputs occupy one row of `store.frame.rows`. When no row is free, one is evicted, and
`get_outputs` recomputes it on demand.
"""

import math
from typing import Annotated

import numba
import numpy as np

from semdeap.engine.symbols.grammar import Grammar
from semdeap.jit.arrays import Array, Floats, Ints, Ints2
from semdeap.jit.intrinsics import call_function_pointer, prefetch, view_as_int64
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.primitives.call_frame import CallFrame, apply_truth_table
from semdeap.semantic_vector import Domain, compute_fingerprint

NOTHING = 0  # the null node; it pads each node's children to the maximum arity, so that loops need no arity
EVICTED = -1  # the `row` of a node whose outputs are not cached
PREFETCH_DISTANCE = 8  # loop iterations between the prefetch of a node and its use

# The reserved rows of the cache. The terminals' rows follow them.
FALSE_ROW = 0  # all zeros; also the outputs of `NOTHING`
TRUE_ROW = 1  # all ones
INVERSION_ROW = 2  # scratch of `inversion.backpropagation`
SECANT_ARGUMENT_ROW = 3  # scratch of `inversion.secant_inverse`
SECANT_OUTPUT_ROW = 4  # scratch of `inversion.secant_inverse`
FIRST_TERMINAL_ROW = 5

_MAX_REFERENCE_COUNT = 3  # sweeps of the clock hand that a row survives after a read
_MAX_CLOCK_SWEEPS = _MAX_REFERENCE_COUNT + 2  # enough to reach any unpinned row
_PREFETCH_OFFSETS = (0, 8, 16)  # in doubles: the first three cache lines of a row

# The columns of `NodeStore.recompute_stack`.
_NODE = 0
_PINNED_CHILD_COUNT = 1

NODE_DTYPE = np.dtype(
    [
        ("size", np.float64),  # nodes in the subtree; SGX's programs overflow any integer type
        ("leaf_count", np.float64),  # leaves in the subtree
        ("constant", np.float64),  # the value of an ephemeral constant or a literal
        ("fingerprint", np.float64),  # NaN until `get_fingerprint` computes it
        ("depth", np.int32),  # 1 for a leaf
        ("symbol", np.int32),  # an index into `Grammar.symbols`
        ("row", np.int32),  # an index into `frame.rows`, or `EVICTED`
        ("pin_count", np.int16),  # the row cannot be evicted while this is positive
        ("reference_count", np.int16),  # the CLOCK counter: set on a read, decremented by each sweep
    ]
)


class NodeStoreFull(MemoryError):
    """The store has no free node, or every row is pinned. `Engine.call_kernel` enlarges it and repeats the call."""


class NodeStore(Struct):
    """The nodes of all programs, and the cache of their outputs.

    Attributes:
        grammar: The symbols that nodes refer to.
        domain: The layout of a row of outputs.
        frame: The arguments of the current primitive call. `frame.rows` is the cache.
        nodes: The `NODE_DTYPE` records, of shape (capacity,).
        children: Each node's children, padded with `NOTHING`, of shape (capacity, max arity).
        node_count: The number of nodes in use.
        is_lazy: Whether new nodes are evaluated only when their outputs are requested.
        free_rows: A stack of the unused rows.
        free_row_count: The height of that stack.
        clock_hand: The node that eviction examined last.
        has_library_access: Whether the running user kernel was declared with `library=True`.
        recompute_stack: Scratch of `_recompute_outputs`, of shape (capacity, 2).
        is_reachable: The marks of the latest graph traversal, such as `mark_reachable`, by node.
        traversal_stack: The stack of a depth-first traversal. Functions in this module do not modify it.
        substitutes: Scratch of `inversion.multi_output`: the copy that replaces each node.
        is_dependent: Scratch of `inversion.multi_output`: whether each node depends on the shared node.
    """

    grammar: Grammar
    domain: Domain
    frame: CallFrame
    nodes: Annotated[Array, numba.from_dtype(NODE_DTYPE)[::1]]
    children: Ints2
    node_count: int
    is_lazy: bool
    free_rows: Ints
    free_row_count: int
    clock_hand: int
    has_library_access: bool
    recompute_stack: Ints2
    is_reachable: Ints
    traversal_stack: Ints
    substitutes: Ints
    is_dependent: Ints


@kernel
def _evict_row(store: NodeStore) -> int:
    """Evict the outputs of an unpinned node by the CLOCK algorithm, and return their row."""
    first_evictable = store.grammar.terminal_count + 1
    for _ in range(_MAX_CLOCK_SWEEPS * store.node_count):
        store.clock_hand += 1
        if not first_evictable <= store.clock_hand < store.node_count:
            store.clock_hand = first_evictable
        record = store.nodes[store.clock_hand]
        if record.row != EVICTED and record.pin_count == 0:
            if record.reference_count == 0:
                row = record.row
                record.row = EVICTED
                return row
            record.reference_count -= 1
    raise NodeStoreFull


@inline
def allocate_row(store: NodeStore) -> int:
    """Return a free row, evicting one if necessary."""
    if store.free_row_count == 0:
        return _evict_row(store)
    store.free_row_count -= 1
    return store.free_rows[store.free_row_count]


@inline
def _evaluate_function(store: NodeStore, node: int, row: int) -> None:
    """Compute the outputs of the function `node` into `row`. `frame.argument_rows` must hold its children's rows."""
    record = store.nodes[node]
    frame = store.frame
    symbol = store.grammar.symbols[record.symbol]
    record.row = row
    frame.result_row = row
    if store.domain.is_boolean:
        frame.truth_table = symbol.truth_table
        frame.arity = symbol.arity
        apply_truth_table(frame)
    else:
        frame.node = node
        call_function_pointer(symbol.forward, frame)


@inline
def _evaluate_constant(store: NodeStore, node: int, row: int) -> None:
    """Fill `row` with the constant of the leaf `node`."""
    record = store.nodes[node]
    record.row = row
    if store.domain.is_boolean:
        view_as_int64(store.frame.rows[row])[:] = -int(record.constant != 0)  # -1 sets every bit
    else:
        store.frame.rows[row] = record.constant


@kernel
def _recompute_outputs(store: NodeStore, root: int) -> None:
    """Evaluate `root` and its evicted descendants in postorder. A child stays pinned until its parent is evaluated."""
    nodes = store.nodes
    children = store.children
    stack = store.recompute_stack
    top = 0
    stack[top, _NODE] = root
    stack[top, _PINNED_CHILD_COUNT] = 0
    while top >= 0:
        node = stack[top, _NODE]
        pinned_count = stack[top, _PINNED_CHILD_COUNT]
        if pinned_count == children.shape[1]:
            row = allocate_row(store)
            for position in range(pinned_count):
                store.frame.argument_rows[position] = nodes[children[node, position]].row
                nodes[children[node, position]].pin_count -= 1
            if nodes[node].depth > 1:
                _evaluate_function(store, node, row)
            else:
                _evaluate_constant(store, node, row)
            top -= 1
        elif nodes[children[node, pinned_count]].row == EVICTED:
            top += 1
            stack[top, _NODE] = children[node, pinned_count]
            stack[top, _PINNED_CHILD_COUNT] = 0
        else:
            nodes[children[node, pinned_count]].pin_count += 1
            stack[top, _PINNED_CHILD_COUNT] += 1


@inline
def get_outputs(store: NodeStore, node: int) -> Floats:
    """Return the semantics of `node` as a view of the cache. Unless it is pinned, the next store call may evict it."""
    record = store.nodes[node]
    if record.row == EVICTED:
        _recompute_outputs(store, node)
    record.reference_count = _MAX_REFERENCE_COUNT
    return store.frame.rows[record.row]


@inline
def get_output_pair(store: NodeStore, first: int, second: int) -> tuple[Floats, Floats]:
    """Return the semantics of two nodes. `first` is pinned meanwhile, so that both views are valid."""
    first_outputs = get_outputs(store, first)
    store.nodes[first].pin_count += 1
    second_outputs = get_outputs(store, second)
    store.nodes[first].pin_count -= 1
    return first_outputs, second_outputs


@inline
def prefetch_outputs(store: NodeStore, node: int) -> None:
    """Prefetch the start of the row of `node` into the CPU cache."""
    for offset in _PREFETCH_OFFSETS:
        prefetch(store.frame.rows, store.nodes[node].row * store.domain.row_width + offset)


@inline
def load_arguments(store: NodeStore, node: int) -> None:
    """Set `frame.argument_rows` to the rows of the children of `node`, recomputing any that were evicted."""
    nodes = store.nodes
    children = store.children[node]
    for child in children:
        get_outputs(store, child)
        nodes[child].pin_count += 1
    for position in range(len(children)):
        store.frame.argument_rows[position] = nodes[children[position]].row
        nodes[children[position]].pin_count -= 1


@inline
def get_fingerprint(store: NodeStore, node: int) -> float:
    """Return the fingerprint of the semantics of `node`, which is cached on first use."""
    record = store.nodes[node]
    if math.isnan(record.fingerprint):
        record.fingerprint = compute_fingerprint(store.domain, get_outputs(store, node))
    return record.fingerprint


@inline
def get_node_type(store: NodeStore, node: int) -> int:
    """Return the index of the type that `node` returns."""
    return store.grammar.symbols[store.nodes[node].symbol].type


@inline
def get_terminal_node(symbol: int) -> int:
    """Return the permanent node of the input or named constant `symbol`. These nodes directly follow `NOTHING`."""
    return symbol + 1


@inline
def reserve_child_slots(store: NodeStore) -> Ints:
    """Return the children array of the next node. The caller fills every slot and then calls `add_node`."""
    if store.node_count == len(store.nodes):
        raise NodeStoreFull
    return store.children[store.node_count]


@inline
def add_node(store: NodeStore, symbol: int, constant: float) -> int:
    """Append a node with the children written to `reserve_child_slots`, and return its index.

    The node is evaluated at once unless the store is lazy. `constant` is ignored for a function `symbol`.
    """
    nodes = store.nodes
    node = store.node_count
    argument_rows = store.frame.argument_rows
    children = store.children[node]
    size = 1.0
    leaf_count = 0.0
    max_child_depth = 0
    row_bits = 0  # the bitwise OR of the children's rows: negative if any is `EVICTED`
    for position in range(len(children)):
        child = nodes[children[position]]
        size += child.size
        leaf_count += child.leaf_count
        max_child_depth = max(max_child_depth, child.depth)
        argument_rows[position] = child.row
        row_bits |= child.row

    record = nodes[node]
    record.size = size
    record.leaf_count = max(leaf_count, 1.0)
    record.depth = max_child_depth + 1
    record.symbol = symbol
    record.constant = constant
    record.fingerprint = math.nan
    record.row = EVICTED
    record.pin_count = 0
    record.reference_count = 0
    store.node_count += 1

    if store.is_lazy:
        return node
    if max_child_depth > 0 and row_bits >= 0 and store.free_row_count > 0:  # fast path: nothing needs to be pinned
        _evaluate_function(store, node, allocate_row(store))
    else:
        _recompute_outputs(store, node)
    return node


@inline
def add_function_node(store: NodeStore, symbol: int, first: int, second: int) -> int:
    """Append the node `symbol(first, second)` and return its index. `second` is `NOTHING` for a unary `symbol`."""
    children = reserve_child_slots(store)
    children[:] = NOTHING
    children[0] = first
    children[1] = second
    return add_node(store, symbol, 0.0)


@inline
def add_literal_node(store: NodeStore, value: float) -> int:
    """Append a leaf with the constant `value`, and return its index."""
    reserve_child_slots(store)[:] = NOTHING
    return add_node(store, store.grammar.literal_symbol, value)


@kernel
def reevaluate_nodes(store: NodeStore, first_node: int) -> None:
    """Update the cached outputs of the nodes from `first_node` on, after their real constants were changed.

    This is the one exception to immutability, so only the caller may hold references to those nodes.
    """
    for node in range(first_node, store.node_count):
        record = store.nodes[node]
        if record.row == EVICTED:
            continue
        if record.depth == 1:
            store.frame.rows[record.row] = record.constant
        else:
            record.pin_count += 1
            load_arguments(store, node)
            record.pin_count -= 1
            _evaluate_function(store, node, record.row)
