"""Selection of the basis functions that best explain a parent's residuals, by orthogonal least squares.

Adding c·φ to a sum decreases the residuals by about c·w·φ, where w is the adjoint of that sum. One matrix product
therefore gives, for each basis function φ, the error that it would remove once c and the parent's parameters were
fitted. The directions that those parameters can already fit are projected out.
"""

import math

import numpy as np

from semdeap.jit.arrays import Floats, Floats2, Longs, allocate_aligned
from semdeap.jit.kernel import inline, kernel
from semdeap.jit.struct import Struct
from semdeap.numerics.linalg import compute_dot_product, compute_rms, orthogonalize_vector
from semdeap.numerics.rng import RandomState, uniform
from semdeap.search.regression.config.mutation import BasisSearchConfig
from semdeap.search.regression.initialization.basis_library import BasisMatrix
from semdeap.search.regression.optimization.tape import MAX_PARAMETERS, Tape
from semdeap.semantic_vector import copy_row

NO_NODE = -1

_RESULT_COUNT = 2  # basis functions that one scan selects: the best and the second best
_MAX_DIRECTIONS = MAX_PARAMETERS + 3  # the target twice, the parameters and an intercept
_DIRECTION_TOLERANCE = 1e-14  # fraction of a vector's squared norm below which it adds no direction
_COLLINEARITY_TOLERANCE = 1e-11  # the same for a basis function, whose norm is computed less accurately
_MIN_UNEXPLAINED_FRACTION = 1e-9  # all better fits score alike, so that the cost decides between them
_RANGE_START_SKEW = 1.5  # exponent that biases the start of a random range toward cheap functions

# A scan's cost in work units is (directions + overhead) * functions * samples / products per unit.
_SCAN_OVERHEAD_DIRECTIONS = 6
_PRODUCTS_PER_WORK_UNIT = 16


class BasisSearch(Struct):
    """The query, the result and the scratch buffers of `select_basis_functions`.

    Attributes:
        config: Size of the scanned range.
        basis_matrix: The basis functions, evaluated on the samples of `tape`.
        tape: Holds the parent's Jacobian.
        random: The random generator of the mutations.
        input_count: Number of inputs that the search uses.
        weights: The query's multiplier of every basis function, of shape (samples,).
        target: The vector to explain, of shape (samples,).
        directions: Rows 1 to `rank` are an orthonormal basis of what is projected out. The search uses row 0 and the
            following row for the target.
        rank: Number of directions that are projected out.
        selected_functions: The result: indices into `basis_matrix`, best first.
        selected_coefficients: The least-squares coefficient of each.
        squared_weights: Scratch buffer, of shape (samples,).
        projections: Scratch buffer for the product of the scanned functions and `directions`.
    """

    config: BasisSearchConfig
    basis_matrix: BasisMatrix
    tape: Tape
    random: RandomState
    input_count: int
    weights: Floats
    target: Floats
    directions: Floats2
    rank: int
    selected_functions: Longs
    selected_coefficients: Floats
    squared_weights: Floats
    projections: Floats

    @classmethod
    def create(
        cls, basis_matrix: BasisMatrix, tape: Tape, random: RandomState, input_count: int, config: BasisSearchConfig
    ) -> BasisSearch:
        """Return a search with buffers for the samples of `tape`."""
        max_range_size = max(config.min_scanned_functions, config.max_scanned_functions)
        return cls(
            config=config.to_struct(),
            basis_matrix=basis_matrix,
            tape=tape,
            random=random,
            input_count=input_count,
            weights=allocate_aligned((tape.sample_count,)),
            target=allocate_aligned((tape.sample_count,)),
            directions=allocate_aligned((_MAX_DIRECTIONS, tape.sample_count)),
            selected_functions=np.zeros(_RESULT_COUNT, np.int64),
            selected_coefficients=np.zeros(_RESULT_COUNT),
            squared_weights=allocate_aligned((tape.sample_count,)),
            projections=allocate_aligned((_MAX_DIRECTIONS * max_range_size,)),
        )


@inline
def set_residual_query(search: BasisSearch, weights: Floats) -> None:
    """Set the target to the parent's residuals, and the multiplier of the basis functions to `weights`."""
    copy_row(weights, search.weights)
    copy_row(search.tape.residuals, search.target)


@kernel
def _append_direction(search: BasisSearch, vector: Floats) -> bool:
    """Store the unit component of `vector` that is not yet projected out in the next row. Return False if it is 0."""
    directions = search.directions[1:]
    squared_norm = orthogonalize_vector(directions, search.rank, vector, _DIRECTION_TOLERANCE)
    if squared_norm == 0:
        return False
    direction = directions[search.rank]
    scale = squared_norm**-0.5
    for i in range(len(direction)):
        direction[i] *= scale
    return True


@inline
def project_out_vector(search: BasisSearch, vector: Floats) -> None:
    """Add `vector` to the directions that are projected out."""
    if _append_direction(search, vector):
        search.rank += 1


@kernel
def project_out_parameters(search: BasisSearch, removed_start: int, removed_stop: int, removed_node: int) -> None:
    """Reset the projected-out directions to the Jacobian rows of the parameters that the mutation retains.

    It removes those of the nodes from `removed_start` to `removed_stop`, and that of `removed_node` or `NO_NODE`.
    """
    tape = search.tape
    search.rank = 0
    for parameter in range(tape.parameter_count):
        node = tape.parameter_nodes[parameter]
        if not (removed_start <= node < removed_stop or node == removed_node):
            project_out_vector(search, tape.jacobian[parameter])


@inline
def _draw_range(search: BasisSearch) -> tuple[int, int]:
    """Draw the start and stop of the range of basis functions to scan, which are sorted by cost."""
    config = search.config
    function_count = search.basis_matrix.count
    max_size = min(config.max_scanned_functions, config.scanned_values // search.tape.sample_count)
    max_size = max(config.min_scanned_functions, max_size)
    if uniform(search.random) < config.cheapest_range_probability:
        min_size = min(max_size, 2 * search.input_count + 2)  # about the constant, the inputs and their reciprocals
        size = int(min_size * (max_size / min_size) ** uniform(search.random))  # log-uniform
        return 0, min(function_count, size)
    start = int(uniform(search.random) ** _RANGE_START_SKEW * max(function_count - max_size // 2, 0))
    return start, min(function_count, start + max_size)


@inline
def _apply_weights(search: BasisSearch, weight_scale: float) -> None:
    """Multiply the directions by the weights, which is cheaper than multiplying all basis functions."""
    weights = search.weights
    for row in range(search.rank + 1):
        direction = search.directions[row]
        for i in range(len(direction)):
            direction[i] *= weights[i] / weight_scale
    squared_weights = search.squared_weights
    for i in range(len(squared_weights)):
        squared_weights[i] = (weights[i] / weight_scale) ** 2


@kernel
def select_basis_functions(search: BasisSearch, input_mask: int) -> int:
    """Select the two basis functions in a random range that, times `search.weights`, best explain `search.target`.

    Only functions of the inputs in `input_mask` are eligible, and a random penalty favors cheap ones. The directions
    are overwritten. Return the number of results, from 0 to 2.
    """
    matrix = search.basis_matrix
    if not _append_direction(search, search.target):
        return 0
    direction_count = search.rank + 1
    target_norm = compute_dot_product(search.directions[direction_count], search.target)
    copy_row(search.directions[direction_count], search.directions[0])
    weight_scale = compute_rms(search.weights)
    _apply_weights(search, weight_scale)

    start, stop = _draw_range(search)
    size = stop - start
    projections = search.projections[: size * direction_count].reshape(size, direction_count)
    np.dot(matrix.values[start:stop], search.directions[:direction_count].T, projections)
    product_count = size * (direction_count + _SCAN_OVERHEAD_DIRECTIONS) * search.tape.sample_count
    search.tape.work_units += product_count // _PRODUCTS_PER_WORK_UNIT

    complexity_weight = uniform(search.random)
    best_score = second_score = 0.0
    result_count = 0
    for function in range(start, stop):
        correlation = projections[function - start, 0]
        overlaps = projections[function - start][1:]
        squared_norm = compute_dot_product(matrix.squared_values[function], search.squared_weights)
        orthogonal_squared_norm = squared_norm - compute_dot_product(overlaps, overlaps)
        is_independent = orthogonal_squared_norm > _COLLINEARITY_TOLERANCE * squared_norm
        if not is_independent or matrix.input_masks[function] & ~input_mask:
            continue
        unexplained_fraction = max(1 - correlation**2 / orthogonal_squared_norm, _MIN_UNEXPLAINED_FRACTION)
        score = -math.log(unexplained_fraction) / (1 + complexity_weight * matrix.costs[function])
        coefficient = correlation / orthogonal_squared_norm * target_norm / weight_scale / matrix.norms[function]
        if not (score > second_score and 0 < abs(coefficient) < math.inf):
            continue
        search.selected_functions[1] = search.selected_functions[0]
        search.selected_coefficients[1] = search.selected_coefficients[0]
        position = 0 if score > best_score else 1
        search.selected_functions[position] = function
        search.selected_coefficients[position] = coefficient
        second_score = min(best_score, score)
        best_score = max(best_score, score)
        result_count = min(result_count + 1, _RESULT_COUNT)
    return result_count
