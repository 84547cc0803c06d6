"""The basis library: small products of inputs and of functions of them, for mutations and sparse regression.

Each basis function is stored as a complete formula: a sum of one term with a trainable coefficient of 1.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array, Floats, Floats2, Longs, allocate_aligned
from semdeap.jit.kernel import kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.linalg import MAX_SAFE_NORM, MIN_SAFE_NORM, compute_dot_product
from semdeap.search.regression.config.basis_library import BasisLibraryConfig
from semdeap.search.regression.expression.complexity import PARAMETER_COST, compute_structure_cost
from semdeap.search.regression.expression.function_set import FormulaGrammar, FunctionSet
from semdeap.search.regression.expression.nodes import (
    INPUT,
    Formula,
    NodeList,
    get_input_bit,
    get_subtree_end,
    make_input_factor,
    make_sum,
    make_trainable_term,
    to_formula,
    to_nodes,
)
from semdeap.search.regression.initialization.basis_families import BasisFamilies
from semdeap.search.regression.optimization.domain_check import DOMAIN_VIOLATION, check_domain
from semdeap.search.regression.optimization.tape import Tape, evaluate_nodes, get_node_values

FIRST_FACTOR_OFFSET = 2  # a basis function's factors follow its sum node and its term node
MAX_COMBINED_INPUTS = 12  # highest ranked inputs that enter products and functions, which grow combinatorially
_FLUSH_TO_ZERO_RATIO = 1e-70  # smaller normalized values would produce subnormal products, which are slow


def generate_monomials(inputs: Sequence[int], degree: int, allows_division: bool) -> Iterator[NodeList]:
    """Yield the factors of each monomial in `inputs` whose exponents' magnitudes sum to `degree`."""
    signs = (1, -1) if allows_division else (1,)
    for combination in itertools.combinations_with_replacement(inputs, degree):
        exponents = Counter(combination)
        for exponent_signs in itertools.product(signs, repeat=len(exponents)):
            monomial: NodeList = []
            for (index, exponent), sign in zip(exponents.items(), exponent_signs, strict=True):
                monomial += make_input_factor(index, exponent * sign)
            yield monomial


def _list_basis_functions(
    function_set: FunctionSet, X: Array, ranked_inputs: Sequence[int], config: BasisLibraryConfig
) -> list[NodeList]:
    """Return the distinct basis functions, each as the factors of a term."""
    grammar = function_set.grammar
    families = BasisFamilies(function_set, X, config)
    top_inputs = list(ranked_inputs[:MAX_COMBINED_INPUTS])
    inputs = [make_input_factor(index) for index in top_inputs]
    paired_inputs = inputs[: config.max_paired_inputs]
    monomial_input_counts = {
        1: MAX_COMBINED_INPUTS,
        2: config.max_quadratic_inputs,
        3: config.max_cubic_inputs,
        4: config.max_quartic_inputs,
    }
    monomials = {
        degree: list(generate_monomials(top_inputs[:input_count], degree, grammar.allows_division))
        for degree, input_count in monomial_input_counts.items()
    }
    reciprocals = [monomial for monomial in monomials[1] if monomial[0].value < 0]
    products = [monomial for monomial in monomials[2] if any(factor.value > 0 for factor in monomial)]
    polynomial_terms = itertools.chain.from_iterable(
        generate_monomials(top_inputs[:input_count], degree, False)
        for degree, input_count in config.polynomial_input_counts
    )
    root_exponents = config.root_exponents if grammar.allows_roots and grammar.allows_division else ()
    input_functions = list(families.generate_unscaled_functions(inputs))
    frequency_count = min(len(X) // config.samples_per_frequency, config.total_frequencies) // len(inputs)
    frequency_count = max(config.min_input_frequencies, frequency_count)
    peak_center_count = max(config.min_input_peak_centers, config.total_peak_centers // len(inputs))
    truncated_families: list[Iterable[NodeList]] = [
        monomials[2],
        monomials[3],
        monomials[4],
        polynomial_terms,
        (make_input_factor(index, exponent) for index in top_inputs for exponent in root_exponents),
        families.generate_unscaled_functions(reciprocals + products),
        families.generate_pair_functions([[], *paired_inputs], paired_inputs),
        families.generate_pair_functions(paired_inputs, paired_inputs[::-1]),  # is truncated at the other end
        families.generate_scaled_functions(inputs, frequency_count),
        families.generate_scaled_functions(reciprocals + products, config.product_frequencies),
        families.generate_peaks(inputs, peak_center_count),
        (monomial + function for monomial in monomials[1] for function in input_functions),
    ]
    functions = [[], *map(make_input_factor, ranked_inputs), *reciprocals, *input_functions]
    for family in truncated_families:
        functions += itertools.islice(family, config.max_family_size)
    return [list(factors) for factors in dict.fromkeys(map(tuple, functions))]


def _subsample_indices(count: int, max_count: int) -> Array:
    """Return up to `max_count` indices below `count`: half are the first ones, and half evenly cover the rest."""
    if count <= max_count:
        return np.arange(count)
    half = max_count // 2
    return np.append(np.arange(half), np.linspace(half, count - 1, half).astype(int))


def get_basis_factors(nodes: Array, offset: int) -> NodeList:
    """Return the factors of the basis function that starts at index `offset` of `nodes`."""
    return to_nodes(nodes[offset + FIRST_FACTOR_OFFSET : offset + nodes[offset]["subtree_size"]])


class BasisMatrix(Struct):
    """Basis functions in order of increasing cost, evaluated on the samples of one tape.

    Attributes:
        nodes: The concatenated formulas of the whole library.
        offsets: For each function, the index of its root in `nodes`.
        costs: Its cost in nats, including its inner parameters.
        input_masks: The mask of its inputs.
        values: Its values divided by their norm, of shape (functions, samples).
        squared_values: The elementwise squares of `values`.
        norms: The Euclidean norm of its values.
        count: Number of functions. The arrays may have unused elements after them.
    """

    nodes: Formula
    offsets: Longs
    costs: Floats
    input_masks: Longs
    values: Floats2
    squared_values: Floats2
    norms: Floats
    count: int


@kernel
def _compute_costs_and_masks(
    grammar: FormulaGrammar, nodes: Formula, offsets: Longs, costs: Floats, input_masks: Longs
) -> None:
    """Fill `costs` and `input_masks` for the basis functions at `offsets` of `nodes`."""
    for function, offset in enumerate(offsets):
        costs[function] = compute_structure_cost(grammar, nodes[offset:], assume_rounded_exponents=False)
        input_masks[function] = 0
        for node in range(offset + FIRST_FACTOR_OFFSET, get_subtree_end(nodes, offset)):
            if nodes[node].is_trainable:
                costs[function] += PARAMETER_COST
            if nodes[node].symbol == INPUT:
                input_masks[function] |= get_input_bit(nodes[node].symbol_index)


@kernel
def _evaluate_basis_functions(matrix: BasisMatrix, tape: Tape) -> None:
    """Fill the values and norms of `matrix`, and remove the functions that are zero, huge or undefined on `tape`."""
    count = 0
    for function in range(len(matrix.offsets)):
        formula = matrix.nodes[matrix.offsets[function] :]
        evaluate_nodes(tape, formula)
        values = get_node_values(tape, 0)
        norm = compute_dot_product(values, values) ** 0.5
        if not MIN_SAFE_NORM < norm < MAX_SAFE_NORM or check_domain(tape, formula) == DOMAIN_VIOLATION:
            continue
        for i in range(len(values)):
            value = values[i] / norm if abs(values[i]) > _FLUSH_TO_ZERO_RATIO * norm else 0.0
            matrix.values[count, i] = value
            matrix.squared_values[count, i] = value * value
        matrix.offsets[count] = matrix.offsets[function]
        matrix.costs[count] = matrix.costs[function]
        matrix.input_masks[count] = matrix.input_masks[function]
        matrix.norms[count] = norm
        count += 1
    matrix.count = count


class BasisLibrary:
    """The basis functions of one search, in order of increasing cost.

    Args:
        function_set: The functions that they may call.
        X: Inputs, of shape (samples, inputs), whose ranges determine the initial constants.
        ranked_inputs: Indices of the inputs to use, the most relevant first.
        config: Sizes and grids; by default `BasisLibraryConfig()`.
    """

    def __init__(
        self,
        function_set: FunctionSet,
        X: Array,
        ranked_inputs: Sequence[int],
        config: BasisLibraryConfig | None = None,
    ) -> None:
        self._config = config or BasisLibraryConfig()
        with np.errstate(all="ignore"):
            functions = _list_basis_functions(function_set, X, ranked_inputs, self._config)
        formulas = [make_sum(make_trainable_term(1.0, factors)) for factors in functions]
        self._nodes = to_formula([node for formula in formulas for node in formula])
        offsets = np.cumsum([0, *map(len, formulas)])[:-1]
        costs = np.empty(len(formulas))
        input_masks = np.empty(len(formulas), np.int64)
        _compute_costs_and_masks(function_set.grammar, self._nodes, offsets, costs, input_masks)
        order = costs.argsort(kind="stable")
        self._offsets = offsets[order]
        self._costs = costs[order]
        self._input_masks = input_masks[order]

    def build_matrix(self, tape: Tape) -> BasisMatrix:
        """Evaluate the library on the samples of `tape`, or a subset of it if the matrix would be too large."""
        max_count = max(self._config.min_matrix_functions, self._config.max_matrix_values // tape.sample_count)
        indices = _subsample_indices(len(self._offsets), max_count)
        values, squared_values = allocate_aligned((2, len(indices), tape.sample_count))
        matrix = BasisMatrix(
            nodes=self._nodes,
            offsets=self._offsets[indices],
            costs=self._costs[indices],
            input_masks=self._input_masks[indices],
            values=values,
            squared_values=squared_values,
            norms=np.empty(len(indices)),
        )
        _evaluate_basis_functions(matrix, tape)
        return matrix

    def list_univariate_functions(self, max_count: int) -> list[NodeList]:
        """Return the factors of up to `max_count` basis functions that depend on exactly one input."""
        offsets = self._offsets[np.bitwise_count(self._input_masks) == 1]
        indices = _subsample_indices(len(offsets), max_count)
        return [get_basis_factors(self._nodes, offset) for offset in offsets[indices]]
