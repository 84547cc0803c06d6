"""The mapping from DEAP's node objects to the integer symbols of a `SymbolTable`."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import gp

from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.errors import InputError
from semdeap.jit.arrays import Array, PackedBytes
from semdeap.jit.kernel import kernel

SYMBOL_BYTES = 4  # a packed symbol is an int32
MALFORMED_TREE = -1  # returned by a kernel for a symbol sequence that is not exactly one tree


@kernel
def compute_height(packed_arities: PackedBytes, packed_symbols: PackedBytes) -> int:
    """Return the height of a tree, where a leaf has height 0, or `MALFORMED_TREE`.

    Args:
        packed_arities: The arity of every symbol, as int32.
        packed_symbols: The tree's symbols in prefix order, as int32.
    """
    arities = np.frombuffer(packed_arities, np.int32)
    symbols = np.frombuffer(packed_symbols, np.int32)
    pending_depths = np.zeros(len(symbols) + 1, np.int32)  # a stack with the depth of each unfilled argument
    pending_count = 1
    height = 0
    for symbol in symbols:
        arity = arities[symbol]
        if pending_count == 0 or pending_count + arity > len(pending_depths):
            return MALFORMED_TREE
        pending_count -= 1
        depth = pending_depths[pending_count]
        height = max(height, depth)
        for index in range(pending_count, pending_count + arity):
            pending_depths[index] = depth + 1
        pending_count += arity
    return MALFORMED_TREE if pending_count else height


def _pack_integers(values: list[int]) -> bytes:
    """Return `values` as the bytes of an int32 array."""
    return array.array("i", values).tobytes()


def _is_equivalent(pset_node: Any, node: Any) -> bool:
    """Return whether `node` has the class, name and argument types of `pset_node`, and accepts its return type."""
    if not (hasattr(pset_node, "name") and hasattr(node, "name")):
        return False
    return (
        type(pset_node) is type(node)
        and pset_node.name == node.name
        and getattr(pset_node, "args", None) == getattr(node, "args", None)
        and issubclass(pset_node.ret, node.ret)
    )


class SymbolMapping:
    """Maps DEAP nodes to symbols. Trees keep a reference to it, so it must not reference an engine's buffers.

    A tree's symbols are packed into `bytes`, which Python slices, concatenates and hashes faster than NumPy arrays.

    Attributes:
        arities: The arity of every symbol, packed as int32.
        is_constant: For every symbol, whether each of its nodes stores a value: an ephemeral constant or a literal.
        has_constants: Whether such a node has been seen. Until then, trees need not be scanned for constants.
    """

    def __init__(self, symbol_table: SymbolTable) -> None:
        self._symbol_table = symbol_table
        nodes = symbol_table.nodes
        # Symbols are ordered as fixed terminals, ephemeral constants, the literal, and functions.
        literal_symbol = symbol_table.literal_symbol
        self._constant_symbols = range(symbol_table.terminal_count, literal_symbol + 1)
        self.arities = _pack_integers(
            [node.arity if symbol > literal_symbol else 0 for symbol, node in enumerate(nodes)]
        )
        self.is_constant = np.array([symbol in self._constant_symbols for symbol in range(len(nodes))])
        self.has_constants = False
        self._symbol_by_id = {id(node): symbol for symbol, node in enumerate(nodes)}
        self._packed_symbol_by_id = {
            id(node): _pack_integers([symbol]) for symbol, node in enumerate(nodes) if not self.is_constant[symbol]
        }

    def pack_symbols(self, nodes: Sequence[Any]) -> bytes:
        """Return the symbols of `nodes`, packed as int32.

        Raises:
            InputError: If a node does not belong to the primitive set.
        """
        packed_by_id = self._packed_symbol_by_id
        try:  # the fast path, for trees that hold only the primitive set's node objects
            return b"".join(map(packed_by_id.__getitem__, map(id, nodes)))
        except KeyError:
            return b"".join([packed_by_id.get(id(node)) or _pack_integers([self._find_symbol(node)]) for node in nodes])

    def find_constant_indices(self, symbols: bytes) -> Array:
        """Return the indices in the packed `symbols` of the nodes that store a value."""
        return self.is_constant.take(np.frombuffer(symbols, np.int32)).nonzero()[0]

    def _find_symbol(self, node: Any) -> int:
        """Return the symbol of `node`, which is an ephemeral constant, or was unpickled or parsed."""
        if isinstance(node, type):
            raise InputError(f"the tree holds the class {node.__name__}; call it to create a constant")
        symbol = self._symbol_by_id.get(id(node), self._symbol_by_id.get(id(type(node))))
        if symbol is None:
            symbol = self._find_equivalent_symbol(node)
        if symbol is None and isinstance(node, gp.Terminal) and not isinstance(node.value, str):
            symbol = self._find_constant_symbol(node)
        if symbol is None:
            if not isinstance(node, gp.Terminal | gp.Primitive):
                raise InputError(f"expected one tree, a list of DEAP nodes, but it holds a {type(node).__name__}")
            raise InputError(f"'{node.name}' is not in the primitive set passed to semdeap.register")
        self.has_constants |= bool(self.is_constant[symbol])
        return symbol

    def _find_equivalent_symbol(self, node: Any) -> int | None:
        """Return the symbol of the function or fixed terminal of which `node` is a copy, or None."""
        for symbol, pset_node in enumerate(self._symbol_table.nodes):
            if not self.is_constant[symbol] and _is_equivalent(pset_node, node):
                return symbol
        return None

    def _find_constant_symbol(self, node: gp.Terminal) -> int | None:
        """Return a constant symbol with the type of `node`, or None. One that also has its name is preferred."""
        nodes = self._symbol_table.nodes
        is_untyped = len(self._symbol_table.types) == 1
        candidates = [
            symbol for symbol in reversed(self._constant_symbols) if is_untyped or nodes[symbol].ret is node.ret
        ]
        for symbol in candidates:
            if nodes[symbol].name == node.name:
                return symbol
        return candidates[0] if candidates else None
