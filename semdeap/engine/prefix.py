"""Conversion between the node store and DEAP's representation of a tree, a flat list in prefix order."""

from semdeap.engine.node_store import NOTHING, NodeStore, add_node, get_terminal_node, reserve_child_slots
from semdeap.jit.arrays import Floats, Ints
from semdeap.jit.intrinsics import float_to_bits, wrapping_add, wrapping_mul
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.hash_table import EMPTY_SLOT, allocate_table, get_first_slot, get_next_slot

MAX_PREFIX_LENGTH = 1 << 20  # nodes in a tree that is flattened or traversed without sharing
_HASH_MULTIPLIER = 0x10000001B3  # any large odd number


class PrefixBuffer(Struct):
    """One tree in prefix order, and an index of the store for hash consing.

    Attributes:
        symbols: The symbol of each node.
        constants: The value of each ephemeral constant or literal, at the same index.
        length: The number of nodes.
        stack: Scratch of the function that is reading or writing the tree.
        node_table: A hash table of the store's nodes, keyed by symbol, constant and children.
        indexed_node_count: The nodes below this index are in `node_table`. Setting it to 0 invalidates the table.
    """

    symbols: Ints
    constants: Floats
    length: int
    stack: Ints
    node_table: Ints
    indexed_node_count: int

    def allocate_node_table(self, capacity: int) -> None:
        """Replace `node_table` with one for `capacity` nodes, which is filled on first use."""
        self.node_table = allocate_table(capacity)
        self.indexed_node_count = 0


@inline
def _find_slot(store: NodeStore, node_table: Ints, symbol: int, constant: float, children: Ints) -> int:
    """Return the slot of the node with this `symbol`, `constant` and `children`, or the empty slot where it belongs."""
    key = symbol ^ float_to_bits(constant)
    for child in children:
        key = wrapping_add(wrapping_mul(key, _HASH_MULTIPLIER), child)
    slot = get_first_slot(node_table, key)
    while node_table[slot] != EMPTY_SLOT:
        candidate = node_table[slot]
        record = store.nodes[candidate]
        is_match = record.symbol == symbol and float_to_bits(record.constant) == float_to_bits(constant)
        for position in range(len(children)):
            is_match &= store.children[candidate, position] == children[position]
        if is_match:
            break
        slot = get_next_slot(node_table, slot)
    return slot


@kernel
def _update_node_table(store: NodeStore, prefix: PrefixBuffer) -> None:
    """Index the nodes that were added since the last update. Of identical nodes, the first is kept."""
    if prefix.indexed_node_count == 0:
        prefix.node_table[:] = EMPTY_SLOT
    for node in range(max(prefix.indexed_node_count, store.grammar.terminal_count + 1), store.node_count):
        record = store.nodes[node]
        slot = _find_slot(store, prefix.node_table, record.symbol, record.constant, store.children[node])
        if prefix.node_table[slot] == EMPTY_SLOT:
            prefix.node_table[slot] = node
    prefix.indexed_node_count = store.node_count


@kernel
def insert_prefix(store: NodeStore, prefix: PrefixBuffer, deduplicate: bool) -> int:
    """Add the tree in `prefix` to `store`, and return its root.

    With `deduplicate`, a subtree that is already in the store is reused instead of being evaluated again.
    """
    if deduplicate:
        _update_node_table(store, prefix)
    grammar = store.grammar
    stack = prefix.stack
    stack_size = 0
    for index in range(prefix.length - 1, -1, -1):
        symbol = prefix.symbols[index]
        node = get_terminal_node(symbol)
        if symbol >= grammar.terminal_count:
            arity = grammar.symbols[symbol].arity
            constant = 0.0 if arity else prefix.constants[index]
            children = reserve_child_slots(store)
            for position in range(len(children)):
                children[position] = stack[stack_size - 1 - position] if position < arity else NOTHING
            stack_size -= arity

            slot = 0
            node = EMPTY_SLOT
            if deduplicate:
                slot = _find_slot(store, prefix.node_table, symbol, constant, children)
                node = prefix.node_table[slot]
            if node == EMPTY_SLOT:
                node = add_node(store, symbol, constant)
                if deduplicate:
                    prefix.node_table[slot] = node
                    prefix.indexed_node_count = store.node_count
        stack[stack_size] = node
        stack_size += 1
    return stack[0]


@kernel
def flatten_tree(store: NodeStore, prefix: PrefixBuffer, root: int) -> None:
    """Write the tree at `root`, of at most `MAX_PREFIX_LENGTH` nodes, into `prefix`."""
    stack = prefix.stack
    stack[0] = root
    stack_size = 1
    length = 0
    while stack_size:
        stack_size -= 1
        node = stack[stack_size]
        prefix.symbols[length] = store.nodes[node].symbol
        prefix.constants[length] = store.nodes[node].constant
        length += 1
        for position in range(store.children.shape[1] - 1, -1, -1):
            child = store.children[node, position]
            stack[stack_size] = child
            stack_size += child != NOTHING  # a branch-free push
    prefix.length = length
