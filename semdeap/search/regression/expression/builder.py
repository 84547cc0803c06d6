"""Construction of subtrees inside kernels, and their insertion into a formula."""

import numpy as np

from semdeap.jit.arrays import Longs
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    INPUT,
    NODE_CAPACITY,
    NODE_DTYPE,
    SUM,
    TERM,
    Formula,
    get_subtree_end,
)


class FormulaBuilder(Struct):
    """A buffer in which a kernel writes subtrees in prefix order, for `splice_nodes` to insert into a formula.

    A node stays open, and receives the following nodes as descendants, until `close_nodes` sets its subtree size.
    Writes past the capacity are dropped, and make `splice_nodes` fail.

    Attributes:
        nodes: The buffer, of `NODE_CAPACITY` nodes.
        node_count: Number of nodes written.
        open_nodes: Stack of the indices of the open nodes.
        depth: Number of open nodes.
    """

    nodes: Formula
    node_count: int
    open_nodes: Longs
    depth: int

    @classmethod
    def create(cls) -> FormulaBuilder:
        """Return an empty builder."""
        return cls(nodes=np.zeros(NODE_CAPACITY, NODE_DTYPE), open_nodes=np.zeros(NODE_CAPACITY, np.int64))


@inline
def reset_builder(builder: FormulaBuilder) -> None:
    """Discard all nodes of `builder`."""
    builder.node_count = 0
    builder.depth = 0


@kernel
def open_node(builder: FormulaBuilder, node_type: int, symbol: int, value: float, is_trainable: bool) -> None:
    """Append an open node with the specified fields."""
    index = min(builder.node_count, NODE_CAPACITY - 1)
    node = builder.nodes[index]
    node.node_type = node_type
    node.symbol = symbol
    node.symbol_index = 0
    node.value = value
    node.is_trainable = is_trainable
    node.is_fixed_by_form = False
    builder.open_nodes[builder.depth] = index
    builder.depth += 1
    builder.node_count = index + 1


@kernel
def close_nodes(builder: FormulaBuilder, count: int) -> None:
    """Close the `count` most recently opened nodes."""
    for _ in range(count):
        builder.depth -= 1
        index = builder.open_nodes[builder.depth]
        builder.nodes[index].subtree_size = builder.node_count - index


@inline
def open_sum(builder: FormulaBuilder) -> None:
    """Append an open sum."""
    open_node(builder, SUM, 0, 0.0, False)


@inline
def open_term(builder: FormulaBuilder, coefficient: float, is_trainable: bool) -> None:
    """Append an open term with this `coefficient`."""
    open_node(builder, TERM, 0, coefficient, is_trainable)


@kernel
def open_function(builder: FormulaBuilder, symbol: int, exponent: float, is_trainable: bool) -> None:
    """Append two open nodes: a factor with this `symbol` and `exponent`, and the sum that is its first argument."""
    open_node(builder, FACTOR, symbol, exponent, is_trainable)
    open_sum(builder)


@kernel
def append_input(builder: FormulaBuilder, index: int, exponent: float, is_trainable: bool) -> None:
    """Append input number `index`, raised to `exponent`."""
    open_node(builder, FACTOR, INPUT, exponent, is_trainable)
    builder.nodes[builder.node_count - 1].symbol_index = index
    close_nodes(builder, 1)


@kernel
def append_constant(builder: FormulaBuilder, value: float, is_trainable: bool) -> None:
    """Append a constant term, which has the coefficient `value` and no factors."""
    open_term(builder, value, is_trainable)
    close_nodes(builder, 1)


@kernel
def append_nodes(builder: FormulaBuilder, source: Formula, start: int, stop: int) -> None:
    """Append a copy of `source[start:stop]`, which must consist of complete subtrees."""
    count = builder.node_count
    for node in range(start, min(stop, start + NODE_CAPACITY - count)):
        builder.nodes[count] = source[node]
        count += 1
    builder.node_count = count


@kernel
def splice_nodes(formula: Formula, parent: int, start: int, stop: int, builder: FormulaBuilder) -> bool:
    """Replace `formula[start:stop]`, a range of children of `parent`, by the nodes of `builder`, and empty it.

    Return False, and leave `formula` unchanged, if the result would exceed its capacity.
    """
    inserted_count = builder.node_count
    builder.node_count = 0
    formula_size = formula[0].subtree_size
    size_change = inserted_count - (stop - start)
    if inserted_count >= NODE_CAPACITY or formula_size + size_change > len(formula):
        return False
    for node in range(parent + 1):
        if get_subtree_end(formula, node) > parent:
            formula[node].subtree_size += size_change
    if size_change > 0:
        for node in range(formula_size - 1, stop - 1, -1):
            formula[node + size_change] = formula[node]
    else:
        for node in range(stop, formula_size):
            formula[node + size_change] = formula[node]
    for node in range(inserted_count):
        formula[start + node] = builder.nodes[node]
    return True


@inline
def splice_subtree(formula: Formula, parent: int, node: int, builder: FormulaBuilder) -> bool:
    """Replace the subtree at `node`, a child of `parent`, as `splice_nodes` does. An empty `builder` deletes it."""
    return splice_nodes(formula, parent, node, get_subtree_end(formula, node), builder)
