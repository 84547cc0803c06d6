"""Hashes of a formula's subtrees, which are invariant to the order of terms and of factors."""

from semdeap.jit.arrays import Longs
from semdeap.jit.intrinsics import float_to_bits, wrapping_add
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.hashing import mix_hash
from semdeap.search.regression.expression.nodes import FACTOR, GROUP, Formula, get_subtree_end

# Multipliers that pack a node's type, symbol and symbol index into one nonzero integer.
_SYMBOL_STRIDE = 8
_SYMBOL_INDEX_STRIDE = 4096
_LABEL_OFFSET = 2**40

_TRAINABLE_MARKER = 1  # is hashed instead of a trainable value


@inline
def _hash_with_value(formula: Formula, node: int, subtree_hash: int, include_parameters: bool) -> int:
    """Combine `subtree_hash` with the coefficient or exponent of `node`."""
    value_bits = float_to_bits(formula[node].value)
    combined = mix_hash(subtree_hash ^ (_TRAINABLE_MARKER if formula[node].is_trainable else value_bits))
    return mix_hash(combined ^ value_bits) if include_parameters else combined


@kernel
def hash_subtrees(formula: Formula, hashes: Longs, include_parameters: bool) -> int:
    """Store the hash of each node's subtree in `hashes`, and return that of the root.

    A node's hash excludes its coefficient or exponent, so like terms and like factors have equal hashes. Unless
    `include_parameters` is true, it also excludes the trainable values of the descendants.
    """
    for node in range(formula[0].subtree_size - 1, -1, -1):
        record = formula[node]
        label = record.node_type + _SYMBOL_STRIDE * record.symbol + _SYMBOL_INDEX_STRIDE * record.symbol_index
        node_hash = mix_hash(label + _LABEL_OFFSET)
        has_ordered_children = record.node_type == FACTOR and record.symbol != GROUP
        child = node + 1
        while child < get_subtree_end(formula, node):
            if has_ordered_children:
                node_hash = mix_hash(node_hash)
            node_hash = wrapping_add(node_hash, _hash_with_value(formula, child, hashes[child], include_parameters))
            child = get_subtree_end(formula, child)
        hashes[node] = mix_hash(node_hash)
    return hashes[0]
