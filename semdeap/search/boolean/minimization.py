"""Local search for a short formula that matches a truth table exactly.

Any subtree can be replaced by a formula that satisfies its desired semantics, in which many cases are don't-cares. The
replacement comes from decomposing that semantics, or from the subtree library.
"""

import itertools
import random
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from deap import gp

from semdeap.engine.engine import Engine
from semdeap.engine.node_store import add_function_node
from semdeap.engine.symbols.symbol_table import SymbolTable
from semdeap.jit.arrays import Array
from semdeap.operators.backpropagation.simplification import SIMP
from semdeap.primitives.built_in import BOOLEAN_PRIMITIVES
from semdeap.programs.program import Program
from semdeap.search.boolean.decomposition import Decomposer
from semdeap.search.boolean.expression import Expression, count_nodes
from semdeap.search.boolean.parity import find_parity_formula
from semdeap.search.boolean.partial_table import PartialTable
from semdeap.search.boolean.technology_mapping import GateMapper
from semdeap.search.interface import BudgetTracker
from semdeap.trees.entries import ToolboxEntries

type _Tree = Any  # a `SemanticTree`, or a list of DEAP nodes in prefix order

_INPUT_PREFIX = "x"
_NO_DEPTH_LIMIT = 10**6

# Values of `max_searches` for `Decomposer.decompose_table`.
_INITIAL_SEARCH_COUNTS = (0, 200)  # the first attempt is fast, so that a formula exists even with a small budget
_MUTATION_SEARCH_COUNT = 60
_ASSUME_DENSE_PROBABILITY = 0.5

_MUTATIONS_PER_GENERATION = 20
_LARGE_TREE_SIZE = 1500  # nodes; above this, SIMP is too slow
_SUBTREE_TOURNAMENT_SIZES = (3, 12)  # the largest of this many random subtrees is mutated
_ROOT_MUTATION_PROBABILITY = 0.15
_LARGE_TREE_ROOT_MUTATION_PROBABILITY = 0.01

# A mutant is discarded before simplification if it has over `factor * current size + margin` nodes.
_MAX_GROWTH_FACTOR = 1.5
_MAX_GROWTH_MARGIN = 4

# To escape local minima, a slightly larger mutant is sometimes accepted.
_UPHILL_PROBABILITY = 0.1
_MAX_UPHILL_STEP = 2  # nodes
_UPHILL_SIZE_WINDOW = 4  # nodes; uphill steps start only from a size less than this far above the best


def _create_primitive_set(input_count: int, gates: Collection[str]) -> gp.PrimitiveSet:
    """Return a primitive set with `input_count` inputs, the primitives named in `gates`, and the constants 0 and 1."""
    pset = gp.PrimitiveSet("MAIN", input_count, prefix=_INPUT_PREFIX)
    for name in gates:
        primitive = BOOLEAN_PRIMITIVES[name]
        pset.addPrimitive(primitive, primitive.arity, name=name)
    pset.addTerminal(0)
    pset.addTerminal(1)
    return pset


def _generate_prefix_names(expression: Expression) -> Iterator[str]:
    """Yield the name in the primitive set of each node of `expression`, in prefix order."""
    if isinstance(expression, tuple):
        yield expression[0]
        for argument in expression[1:]:
            yield from _generate_prefix_names(argument)
    elif isinstance(expression, bool):
        yield str(int(expression))
    else:
        yield f"{_INPUT_PREFIX}{expression}"


class _FormulaMinimizer:
    """The state of the search for one output. The arguments are those of `fit_truth_table`."""

    def __init__(self, X: Array, y: Array, gates: Collection[str], tracker: BudgetTracker, seed: int) -> None:
        self._tracker = tracker
        self._target = y != 0
        self._input_count = X.shape[1]
        self._row_indices = X.astype(np.int64) @ (1 << np.arange(self._input_count))
        self._rng = random.Random(seed)
        self._decomposer = Decomposer(self._rng, self._is_budget_spent)
        self._gate_mapper = GateMapper(gates)
        self._pset = _create_primitive_set(self._input_count, gates)
        self._engine = Engine(SymbolTable(self._pset, bool, len(y)), X, y)
        self._toolbox = ToolboxEntries(self._engine)
        self._codec = self._toolbox.codec
        self._simplifier = SIMP.bind_to_engine(self._engine, SIMP.create_config({"max_depth": _NO_DEPTH_LIMIT}))
        self._base_library = self._build_base_library(gates)

    def minimize_formula(self) -> Program:
        """Search until the budget is spent or progress stops, and return the shortest formula found."""
        all_cases = np.ones(len(self._target), bool)
        initial_trees = [self._synthesize_tree(self._target, all_cases, count) for count in _INITIAL_SEARCH_COUNTS]
        current = self._simplify_tree(min(initial_trees, key=len))
        best = current
        stagnation_count = 0
        # A short formula has few subtrees to try, so the stagnation limit is its size.
        while not self._is_budget_spent() and stagnation_count < len(best):
            previous_best_size = len(best)
            for _ in range(_MUTATIONS_PER_GENERATION):
                if self._is_budget_spent():
                    break
                current = self._take_step(current, len(best))
                best = min(best, current, key=len)
            stagnation_count = stagnation_count + 1 if len(best) == previous_best_size else 0
            self._tracker.record_generation(len(best))
        return self._engine.export_program(self._codec.encode(best))

    def _is_budget_spent(self) -> bool:
        """Return whether the search must stop."""
        return self._tracker.spent_fraction >= 1

    def _take_step(self, current: _Tree, best_size: int) -> _Tree:
        """Return a simplified mutant of `current` if its size is acceptable, and otherwise `current`."""
        mutant = self._mutate_tree(current)
        if len(mutant) > _MAX_GROWTH_FACTOR * len(current) + _MAX_GROWTH_MARGIN:
            return current
        mutant = self._simplify_tree(mutant)
        max_size = len(current)
        if self._rng.random() < _UPHILL_PROBABILITY and len(current) < best_size + _UPHILL_SIZE_WINDOW:
            max_size += _MAX_UPHILL_STEP
        return mutant if len(mutant) <= max_size else current

    def _mutate_tree(self, tree: _Tree) -> _Tree:
        """Return `tree` with one subtree synthesized again from its desired semantics. Large subtrees are preferred."""
        tournament_size = self._rng.choice(_SUBTREE_TOURNAMENT_SIZES)
        spans = [tree.searchSubtree(self._rng.randrange(len(tree))) for _ in range(tournament_size)]
        span = max(spans, key=lambda span: span.stop - span.start)
        is_large = len(tree) >= _LARGE_TREE_SIZE
        if self._rng.random() < (_LARGE_TREE_ROOT_MUTATION_PROBABILITY if is_large else _ROOT_MUTATION_PROBABILITY):
            span = slice(0, len(tree))
        desired = self._toolbox.desiredSemantics(tree, span.start)
        replacement = self._synthesize_tree(desired.values, ~desired.insignificant, _MUTATION_SEARCH_COUNT)
        return [*tree[: span.start], *replacement, *tree[span.stop :]]

    def _simplify_tree(self, tree: _Tree) -> _Tree:
        """Apply SIMP to `tree` until it no longer changes, and return the result as a `SemanticTree`."""
        if self._engine.should_collect_garbage():
            self._engine.collect_garbage(self._base_library)
        roots = np.array([self._codec.encode(tree)], np.int32)
        while len(tree) <= _LARGE_TREE_SIZE and not self._is_budget_spent():
            self._engine.build_library(np.append(self._base_library, roots), by_size=True)
            simplified_roots = self._simplifier(roots)
            if simplified_roots[0] == roots[0]:
                break
            roots = simplified_roots
        return self._codec.decode(roots[0])

    def _synthesize_tree(self, values: Array, is_specified: Array, max_searches: int) -> _Tree:
        """Return a tree whose outputs equal the Boolean `values` on the cases where `is_specified` is true."""
        on_set = self._pack_rows(is_specified & values)
        off_set = self._pack_rows(is_specified & ~values)
        table = PartialTable(self._input_count, on_set, off_set)
        assume_dense = self._rng.random() < _ASSUME_DENSE_PROBABILITY
        formula = self._decomposer.decompose_table(table, max_searches, assume_dense)
        parity = find_parity_formula(self._row_indices[is_specified], values[is_specified], self._input_count)
        if parity is not None and count_nodes(parity) < count_nodes(formula):
            formula = parity
        return self._convert_to_tree(formula)

    def _pack_rows(self, case_mask: Array) -> int:
        """Return the bit set of the truth table rows of the cases in `case_mask`."""
        row_mask = np.zeros(1 << self._input_count, bool)
        row_mask[self._row_indices[case_mask]] = True
        return int.from_bytes(np.packbits(row_mask, bitorder="little").tobytes(), "little")

    def _convert_to_tree(self, expression: Expression) -> _Tree:
        """Return `expression` as a list of DEAP nodes in the user's gate set."""
        names = _generate_prefix_names(self._gate_mapper.map_expression(expression))
        return [self._pset.mapping[name] for name in names]

    def _build_base_library(self, gates: Collection[str]) -> Array:
        """Return the nodes that the library always contains: constants, literals, and each gate of two literals."""
        input_count = self._input_count
        input_nodes = range(1, input_count + 1)
        constant_nodes = range(input_count + 1, input_count + 3)  # 0 and 1 follow the inputs
        negated_inputs = [self._codec.encode(self._convert_to_tree(("not_", index))) for index in range(input_count)]
        literals = [*input_nodes, *negated_inputs]
        symbol_names = [node.name for node in self._engine.symbol_table.nodes]
        binary_symbols = [symbol_names.index(name) for name in gates if BOOLEAN_PRIMITIVES[name].arity == 2]
        gate_nodes = [
            add_function_node(self._engine.store, symbol, first, second)
            for symbol in binary_symbols
            for first, second in itertools.combinations(literals, 2)
        ]
        return np.array([*constant_nodes, *literals, *gate_nodes], np.int32)


def fit_truth_table(X: Array, y: Array, gates: Collection[str], tracker: BudgetTracker, seed: int) -> Program:
    """Return a short formula that reproduces `y` exactly.

    Args:
        X: Shape (cases, inputs), with values 0 and 1. Equal rows must have equal outputs.
        y: The output of each case, 0 or 1.
        gates: The names of the Boolean primitives that the formula may use.
        tracker: The budget of the search.
        seed: The seed of the search.
    """
    return _FormulaMinimizer(X, y, gates, tracker, seed).minimize_formula()
