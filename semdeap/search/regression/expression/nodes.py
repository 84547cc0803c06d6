"""The representation of a formula: a flat array of nodes in prefix order.

    sum    = term + term + ...
    term   = coefficient * factor * factor * ...
    factor = base ** exponent
    base   = input | named constant | (sum) | function(sum, ...)

Node 0 is the root sum. A term stores its coefficient and a factor its exponent, so most constants need no node.
Python code assembles a `NodeList` with the `make_*` functions, and `to_formula` converts it for the kernels.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numba
import numpy as np

from semdeap.jit.arrays import Array
from semdeap.jit.kernel import inline, kernel

# Values of `Node.node_type`.
SUM = 0
TERM = 1
FACTOR = 2

# Values of a factor's `Node.symbol`. A symbol of 0 or more is an index into `FunctionSet.functions`.
INPUT = -1
GROUP = -2  # a sum in parentheses
NAMED_CONSTANT = -3  # a constant of the user's form; all its occurrences share one parameter
FORM_PART = -4  # a sum that the user's form leaves to the search, such as `f(x)` in `a*f(x)`

NODE_CAPACITY = 512  # nodes in a formula buffer, which also holds offspring before they are simplified
MAX_FORMULA_NODES = 128  # nodes in a formula that the search can store and mutate
MAX_EXPONENT = 15  # largest magnitude of a factor's exponent
NEARLY_ZERO = 1e-300  # replaces a trainable coefficient of 0, which relative updates could never change

# An input mask has bit `i` set if it includes input `i`.
MAX_MASK_BIT = 62  # all inputs from this index on share the last bit
ALL_INPUTS = -1


class Node(NamedTuple):
    """One node of a formula, with the fields of `NODE_DTYPE`.

    Attributes:
        value: The coefficient of a term, the exponent of a factor, or the value of a named constant.
        subtree_size: Number of nodes in the subtree, including this one.
        symbol_index: Index of the input, named constant or form part that `symbol` refers to.
        symbol: The base of a factor. It is 0 for sums and terms.
        node_type: `SUM`, `TERM` or `FACTOR`.
        is_trainable: Whether `value` is a parameter of the constant optimizer.
        is_fixed_by_form: Whether the node belongs to the user's form, which the search must not change.
    """

    value: float
    subtree_size: int
    symbol_index: int
    symbol: int
    node_type: int
    is_trainable: bool
    is_fixed_by_form: bool = False


NODE_DTYPE = np.dtype(
    [
        ("value", np.float64),
        ("subtree_size", np.int16),
        ("symbol_index", np.int16),
        ("symbol", np.int8),
        ("node_type", np.int8),
        ("is_trainable", np.int8),
        ("is_fixed_by_form", np.int8),
    ]
)

Formula = Annotated[Array, numba.from_dtype(NODE_DTYPE)[::1]]  # may have unused capacity after its last node
FormulaTable = Annotated[Array, numba.from_dtype(NODE_DTYPE)[:, ::1]]  # one formula per row
NodeList = list[Node]  # one or more complete subtrees, in prefix order


def _make_subtree(
    node_type: int, symbol: int, value: float, is_trainable: bool, children: Sequence[NodeList]
) -> NodeList:
    descendants = [node for child in children for node in child]
    return [Node(value, len(descendants) + 1, 0, symbol, node_type, is_trainable), *descendants]


def make_sum(*terms: NodeList) -> NodeList:
    """Return the sum of `terms`."""
    return _make_subtree(SUM, 0, 0.0, False, terms)


def make_term(*factors: NodeList, coefficient: float = 1.0) -> NodeList:
    """Return the product of `factors` and a fixed `coefficient`."""
    return _make_subtree(TERM, 0, coefficient, False, factors)


def make_trainable_term(coefficient: float, *factors: NodeList) -> NodeList:
    """Return the product of `factors` and a trainable `coefficient`."""
    return _make_subtree(TERM, 0, coefficient or NEARLY_ZERO, True, factors)


def make_factor(symbol: int, *arguments: NodeList, exponent: float = 1.0, is_trainable: bool = False) -> NodeList:
    """Return the function `symbol` of the sums `arguments`, raised to `exponent`. `GROUP` takes one argument."""
    return _make_subtree(FACTOR, symbol, exponent, is_trainable, arguments)


def make_input_factor(index: int, exponent: float = 1.0, is_trainable: bool = False) -> NodeList:
    """Return input number `index`, raised to `exponent`."""
    return [Node(exponent, 1, index, INPUT, FACTOR, is_trainable)]


def to_formula(nodes: NodeList) -> Array:
    """Convert `nodes` to an array of `NODE_DTYPE`."""
    return np.array(nodes, NODE_DTYPE)


def to_nodes(formula: Array) -> NodeList:
    """Convert a formula, or a slice of one, to a list of nodes."""
    return list(map(Node._make, formula.tolist()))


def get_subtree_nodes(formula: Array, node: int) -> NodeList:
    """Return the subtree of `formula` that is rooted at index `node`."""
    return to_nodes(formula[node : node + formula[node]["subtree_size"]])


def is_input(nodes: Array) -> Array:
    """Return the Boolean mask of the `nodes` that are inputs."""
    return nodes["symbol"] == INPUT


def is_named_constant(nodes: Array) -> Array:
    """Return the Boolean mask of the `nodes` that are named constants."""
    return nodes["symbol"] == NAMED_CONSTANT


def is_exponent(nodes: Array) -> Array:
    """Return the Boolean mask of the `nodes` whose value is an exponent. Kernels use `holds_exponent`."""
    return (nodes["node_type"] == FACTOR) & ~is_named_constant(nodes)


def iter_children(formula: Array, node: int) -> Iterator[int]:
    """Yield the indices of the children of `node`."""
    subtree_sizes = formula["subtree_size"]
    child = node + 1
    while child < node + subtree_sizes[node]:
        yield child
        child += int(subtree_sizes[child])


def replace_subtree(formula: Array, node: int, replacement: NodeList) -> NodeList:
    """Return the nodes of `formula`, with `replacement` substituted for the subtree at index `node`."""
    replaced_size = int(formula[node]["subtree_size"])
    prefix = formula[:node].copy()
    is_ancestor = np.arange(node) + prefix["subtree_size"] > node
    prefix["subtree_size"][is_ancestor] += len(replacement) - replaced_size
    return [*to_nodes(prefix), *replacement, *to_nodes(formula[node + replaced_size :])]


def set_constant(formula: Array, node: int, value: float) -> None:
    """Set the value of `node`, and of every other occurrence if it is a named constant."""
    if formula[node]["symbol"] == NAMED_CONSTANT:
        is_occurrence = is_named_constant(formula) & (formula["symbol_index"] == formula[node]["symbol_index"])
        formula["value"][is_occurrence] = value
    else:
        formula["value"][node] = value


def trim_formula(formula: Array) -> Array:
    """Return a copy of `formula` without its unused capacity."""
    return formula[: formula[0]["subtree_size"]].copy()


@inline
def get_subtree_end(formula: Formula, node: int) -> int:
    """Return the index after the subtree of `node`, which is that of its next sibling if it has one."""
    return node + formula[node].subtree_size


@inline
def has_one_child(formula: Formula, node: int) -> bool:
    """Return whether `node` has exactly one child."""
    descendant_count = formula[node].subtree_size - 1
    return descendant_count > 0 and formula[node + 1].subtree_size == descendant_count


@inline
def holds_exponent(formula: Formula, node: int) -> bool:
    """Return whether the value of `node` is an exponent, rather than a coefficient or a named constant."""
    return formula[node].node_type == FACTOR and formula[node].symbol != NAMED_CONSTANT


@inline
def get_exponent(formula: Formula, factor: int) -> float:
    """Return the exponent of `factor`, which is 1 for a named constant."""
    return 1.0 if formula[factor].symbol == NAMED_CONSTANT else formula[factor].value


@inline
def is_same_named_constant(formula: Formula, node: int, other: int) -> bool:
    """Return whether `node` and `other` are occurrences of one named constant."""
    return (
        formula[node].symbol == NAMED_CONSTANT
        and formula[other].symbol == NAMED_CONSTANT
        and formula[node].symbol_index == formula[other].symbol_index
    )


@inline
def get_input_bit(index: int) -> int:
    """Return the bit that represents input number `index` in an input mask."""
    return 1 << min(index, MAX_MASK_BIT)


@kernel
def find_parent(formula: Formula, node: int) -> int:
    """Return the index of the parent of `node`, or -1 for the root."""
    parent = node - 1
    while parent >= 0 and get_subtree_end(formula, parent) <= node:
        parent -= 1
    return parent


@kernel
def copy_formula(source: Formula, destination: Formula) -> None:
    """Copy all nodes of `source` to the start of `destination`."""
    for node in range(source[0].subtree_size):
        destination[node] = source[node]
