"""Synthesis of a short exact formula for a partial truth table, by recursive functional decomposition.

Disjoint decompositions, which use an input only once, are tried first. Shannon expansion is the fallback.
"""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from semdeap.search.boolean.expression import Expression, build_and, build_if, build_xor, count_nodes, substitute_inputs
from semdeap.search.boolean.partial_table import PartialTable

_MAX_CACHE_BITS = 2**30  # estimated size above which the cache is cleared
_CACHE_ENTRY_OVERHEAD_BITS = 4000  # estimated size of an entry without its two bit sets
_MIN_DENSE_FRACTION = 0.25  # of specified rows; below it, most inputs appear redundant by coincidence

# The size estimate for a dense table is `_SIZE_GROWTH ** essential inputs * (1 + _ENTROPY_WEIGHT * bits per row)`.
_SIZE_GROWTH = 1.5
_ENTROPY_WEIGHT = 0.2

# The standard deviation of the logarithm of the noise factor on an expansion's cost.
_COST_NOISE = 0.02
_RECOMPUTE_COST_NOISE = 0.15  # larger, so that solving a table again explores other expansions
_RECOMPUTE_BRANCH_PROBABILITY = 0.4  # that a branch of a recomputed table is recomputed too

# For each function of two inputs `a` and `b`, up to negation, the values of `2·a + b` for which it is true.
_XOR_MINTERMS = (1, 2)
_PAIR_FUNCTIONS = (_XOR_MINTERMS, (0,), (1,), (2,), (3,))

type _Cofactors = dict[int, tuple[PartialTable, PartialTable]]  # the negative and positive cofactor of each input


class _Subproblem(NamedTuple):
    """A table that a decomposition step leaves to be solved.

    Attributes:
        table: The table.
        inputs: For each input of `table`, its expression in the inputs of the original table.
    """

    table: PartialTable
    inputs: list[Expression]

    @classmethod
    def from_cofactor(
        cls, cofactor: PartialTable, input_index: int, substitutions: dict[int, Expression] | None = None
    ) -> _Subproblem:
        """Return `cofactor` without its input `input_index`. `substitutions` maps other inputs to expressions."""
        substitutions = substitutions or {}
        inputs = [substitutions.get(index, index) for index in range(cofactor.input_count)]
        inputs[input_index] = inputs[-1]
        return cls(cofactor.remove_input(input_index), inputs[:-1])


class _Expansion(NamedTuple):
    """A table written as a conditional.

    Attributes:
        condition: A function of one or two inputs.
        if_true: The rows that satisfy `condition`.
        if_false: The other rows.
    """

    condition: Expression
    if_true: _Subproblem
    if_false: _Subproblem


def _generate_expansions(table: PartialTable) -> Iterator[_Expansion]:
    """Yield the Shannon expansions of `table` on each input, and on the xor, and, and or of each pair of inputs."""
    all_inputs = list(range(table.input_count))
    from_cofactor = _Subproblem.from_cofactor
    for a in all_inputs:
        negative, positive = table.get_cofactors(a)
        yield _Expansion(a, from_cofactor(positive, a), from_cofactor(negative, a))
        for b in range(a):
            neither, only_b = negative.get_cofactors(b)
            only_a, both = positive.get_cofactors(b)

            unequal = only_a.merge_rows(only_b, 1 << b)
            equal = neither.merge_rows(both, 1 << b)
            yield _Expansion(("xor", a, b), from_cofactor(unequal, a), from_cofactor(equal, a))

            not_both = negative.merge_rows(only_a, 1 << a)
            yield _Expansion(("and_", a, b), from_cofactor(both, a), _Subproblem(not_both, all_inputs))

            either = PartialTable(table.input_count, table.on_set ^ neither.on_set, table.off_set ^ neither.off_set)
            yield _Expansion(("or_", a, b), _Subproblem(either, all_inputs), from_cofactor(neither, a))


def _estimate_formula_size(table: PartialTable, is_dense: bool) -> float:
    """Estimate the formula size of `table` from its entropy and, if `is_dense`, its number of essential inputs."""
    if table.is_constant:
        return 0.0
    value_counts = (table.on_set.bit_count(), table.off_set.bit_count())
    row_count = sum(value_counts)
    total_entropy = sum(count * math.log2(row_count / count) for count in value_counts)
    if not is_dense:
        return total_entropy
    essential_count = 0
    for input_index in range(table.input_count):
        negative, positive = table.get_cofactors(input_index)
        essential_count += not negative.is_compatible_with(positive)
    return _SIZE_GROWTH**essential_count * (1 + _ENTROPY_WEIGHT * total_entropy / row_count)


def _find_redundant_input(cofactors: _Cofactors, is_dense: bool) -> int | None:
    """Return an input that is constant in the specified rows or, if `is_dense`, does not affect the output; or None."""
    for input_index, (negative, positive) in cofactors.items():
        if negative.row_count == 0 or positive.row_count == 0:
            return input_index
    if is_dense:
        for input_index, (negative, positive) in cofactors.items():
            if negative.is_compatible_with(positive):
                return input_index
    return None


def _find_pair_decomposition(cofactors: _Cofactors) -> _Subproblem | None:
    """Return a table in which one input replaces a function of two, if the table depends on them only through it.

    This is a simple disjoint decomposition with a bound set of two inputs.
    """
    for a, b in itertools.combinations(cofactors, 2):
        negative, positive = cofactors[a]
        quadrants = [*negative.get_cofactors(b), *positive.get_cofactors(b)]  # indexed by 2·a + b
        for minterms in _PAIR_FUNCTIONS:
            false_quadrants = [quadrant for index, quadrant in enumerate(quadrants) if index not in minterms]
            true_quadrants = [quadrants[index] for index in minterms]
            if _are_compatible(false_quadrants) and _are_compatible(true_quadrants):
                if_false = functools.reduce(PartialTable.merge_rows, false_quadrants)
                if_true = functools.reduce(PartialTable.merge_rows, true_quadrants)
                pair_function = _build_pair_function(a, b, minterms)
                return _Subproblem.from_cofactor(if_false.merge_rows(if_true, 1 << b), a, {b: pair_function})
    return None


def _are_compatible(tables: list[PartialTable]) -> bool:
    """Return whether one function can satisfy all `tables`."""
    return all(first.is_compatible_with(second) for first, second in itertools.combinations(tables, 2))


def _build_pair_function(a: int, b: int, minterms: tuple[int, ...]) -> Expression:
    """Return the function of the inputs `a` and `b` that has `minterms`, an element of `_PAIR_FUNCTIONS`."""
    if minterms == _XOR_MINTERMS:
        return "xor", a, b
    a_value, b_value = divmod(minterms[0], 2)
    return build_and(a if a_value else ("not_", a), b if b_value else ("not_", b))


class Decomposer:
    """A randomized decomposer that caches the shortest formula of each table, so that attempts build on each other.

    Args:
        rng: The source of randomness.
        is_out_of_time: Once this returns true, only the cheapest steps are used.
    """

    def __init__(self, rng: random.Random, is_out_of_time: Callable[[], bool]) -> None:
        self._rng = rng
        self._is_out_of_time = is_out_of_time
        self._cache: dict[PartialTable, Expression] = {}
        self._cache_bits = 0
        self._remaining_searches = 0
        self._assume_dense = True

    def decompose_table(self, table: PartialTable, max_searches: int, assume_dense: bool) -> Expression:
        """Decompose `table` again, and return the shortest formula found for it so far.

        Args:
            max_searches: The number of Shannon expansions that are selected by comparing all candidates. Later ones
                expand on the first input.
            assume_dense: Whether to apply disjoint decompositions even to tables with few specified rows, where they
                often hold by coincidence.
        """
        if self._cache_bits > _MAX_CACHE_BITS:
            self._cache = {}
            self._cache_bits = 0
        self._remaining_searches = max_searches
        self._assume_dense = assume_dense
        return self._solve_table(table, recompute=True)

    def _can_search(self) -> bool:
        """Return whether the budget allows steps that examine all pairs of inputs."""
        return self._remaining_searches > 0 and not self._is_out_of_time()

    def _solve_table(self, table: PartialTable, recompute: bool) -> Expression:
        """Return the cached formula for `table`. Decompose it first if there is none, or if `recompute`."""
        if table.is_constant:
            return bool(table.on_set)
        cached = self._cache.get(table)
        if cached is not None and not recompute:
            return cached
        is_dense = self._assume_dense or table.row_count >= _MIN_DENSE_FRACTION * (1 << table.input_count)
        formula = self._decompose_disjointly(table, is_dense, recompute)
        if formula is None:
            formula = self._expand_table(table, is_dense, recompute)
        if cached is None:
            self._cache_bits += 2 * (1 << table.input_count) + _CACHE_ENTRY_OVERHEAD_BITS
        elif count_nodes(cached) < count_nodes(formula):
            formula = cached
        self._cache[table] = formula
        return formula

    def _solve_subproblem(self, subproblem: _Subproblem, recompute: bool) -> Expression:
        """Return a formula for `subproblem`, in the inputs of the table that it came from."""
        return substitute_inputs(self._solve_table(subproblem.table, recompute), subproblem.inputs)

    def _solve_cofactor(self, cofactor: PartialTable, input_index: int, recompute: bool) -> Expression:
        """Return a formula for `cofactor` that does not use the input `input_index`."""
        return self._solve_subproblem(_Subproblem.from_cofactor(cofactor, input_index), recompute)

    def _decompose_disjointly(self, table: PartialTable, is_dense: bool, recompute: bool) -> Expression | None:
        """Return a formula for `table` that uses some input at most once, or None if there is no such step."""
        input_order = self._rng.sample(range(table.input_count), table.input_count)
        cofactors = {input_index: table.get_cofactors(input_index) for input_index in input_order}
        redundant_input = _find_redundant_input(cofactors, is_dense)
        if redundant_input is not None:
            negative, positive = cofactors[redundant_input]
            return self._solve_cofactor(negative.merge_rows(positive), redundant_input, recompute)
        if not is_dense:
            return None
        formula = self._factor_out_input(cofactors, recompute)
        if formula is None and self._can_search():
            subproblem = _find_pair_decomposition(cofactors)
            if subproblem is not None:
                return self._solve_subproblem(subproblem, recompute)
        return formula

    def _factor_out_input(self, cofactors: _Cofactors, recompute: bool) -> Expression | None:
        """Return a formula whose root combines one input with a function of the others, or None if there is none."""
        for input_index, (negative, positive) in cofactors.items():
            if negative.is_constant or positive.is_constant:
                if_true = self._solve_cofactor(positive, input_index, recompute)
                if_false = self._solve_cofactor(negative, input_index, recompute)
                return build_if(input_index, if_true, if_false)  # simplifies to `and` or `or`
            complement = positive.negate_output()
            if negative.is_compatible_with(complement):
                remainder = self._solve_cofactor(negative.merge_rows(complement), input_index, recompute)
                return build_xor(input_index, remainder)
        return None

    def _expand_table(self, table: PartialTable, is_dense: bool, recompute: bool) -> Expression:
        """Return a formula for `table` whose root is a Shannon expansion."""
        expansions = _generate_expansions(table)
        if self._can_search():
            self._remaining_searches -= 1
            noise = _RECOMPUTE_COST_NOISE if recompute else _COST_NOISE
            expansion = self._select_expansion(expansions, is_dense, noise)
        else:
            expansion = next(expansions)
        recompute_if_true = recompute and self._rng.random() < _RECOMPUTE_BRANCH_PROBABILITY
        recompute_if_false = recompute and self._rng.random() < _RECOMPUTE_BRANCH_PROBABILITY
        if_true = self._solve_subproblem(expansion.if_true, recompute_if_true)
        if_false = self._solve_subproblem(expansion.if_false, recompute_if_false)
        return build_if(expansion.condition, if_true, if_false)

    def _select_expansion(self, expansions: Iterator[_Expansion], is_dense: bool, noise: float) -> _Expansion:
        """Return the one of `expansions` with the least estimated size, after log-normal noise of scale `noise`."""

        def estimate_cost(expansion: _Expansion) -> float:
            true_size = _estimate_formula_size(expansion.if_true.table, is_dense)
            false_size = _estimate_formula_size(expansion.if_false.table, is_dense)
            return (count_nodes(expansion.condition) + (true_size + false_size)) * self._rng.lognormvariate(0, noise)

        nontrivial = (
            expansion
            for expansion in expansions
            if expansion.if_true.table.row_count > 0 and expansion.if_false.table.row_count > 0
        )
        return min(nontrivial, key=estimate_cost)
