"""LDO: the linearized desired operator, which matches the desired semantics to first order and up to scale.

Adding c·φ at a node changes the program's output by about c·g·φ, where g is the adjoint of that node. One matrix
product therefore gives, for each library entry φ, the error that it would remove once c and the program's other
constants were fitted. Unlike inversion, this weights each case by its effect on the output, and is never inconsistent.
See Virgolin, Alderliesten and Bosman (2019) for matching up to scale alone.
"""

import math

import numpy as np

from semdeap.engine.context import get_subtree, locate_node, replace_subtree
from semdeap.engine.node_store import NOTHING, add_function_node, add_literal_node, get_node_type, get_outputs
from semdeap.engine.workspace import Workspace
from semdeap.jit.arrays import Floats, Floats2, Ints
from semdeap.jit.kernel import inline, kernel
from semdeap.numerics.linalg import orthogonalize_vector
from semdeap.numerics.quickselect import select_kth_smallest
from semdeap.numerics.rng import draw_index
from semdeap.objectives.linear_scaling import mask_zero_weight
from semdeap.operators.base import Operator
from semdeap.operators.shared_settings import DEPTH_KEYS, Rules
from semdeap.operators.tuning import (
    MAX_TUNED_CONSTANTS,
    ProgramTuner,
    TuningOperator,
    TuningOptions,
    linearize_program,
    load_program,
    optimize_program_constants,
)
from semdeap.semantic_vector import MAX_CASE_ERROR

_MAX_CANDIDATES = 500  # library entries that LDO considers, the shallowest first
_DIRECTION_TOLERANCE = 1e-13  # fraction of a vector's squared norm below which it adds no direction to a basis
_MIN_ORTHOGONAL_FRACTION = 1e-6  # the same for a candidate; the bound keeps its coefficient moderate
_NO_CANDIDATE = -1


@kernel
def _list_candidates(workspace: Workspace, candidates: Ints, candidate_outputs: Floats2) -> int:
    """List the shallowest library entries that have the root's type and bounded outputs, and return their number.

    `candidates` receives their nodes, and `candidate_outputs`, of shape (cases, candidates), their outputs.
    """
    store = workspace.store
    library = workspace.library
    weights = workspace.objective.case_weights
    entry_count = library.entry_count
    if entry_count == 0:
        return 0
    ranks = library.ranks[:entry_count]
    max_rank = select_kth_smallest(ranks.astype(np.float64), min(len(candidates), entry_count) - 1)
    count = 0
    for entry, node in enumerate(library.nodes[:entry_count]):
        if ranks[entry] > max_rank or get_node_type(store, node) != store.grammar.root_type:
            continue
        outputs = get_outputs(store, node)
        is_bounded = True
        for case in range(len(candidate_outputs)):
            is_bounded &= abs(mask_zero_weight(outputs[case], weights[case])) < MAX_CASE_ERROR
        if is_bounded:
            for case in range(len(candidate_outputs)):
                candidate_outputs[case, count] = mask_zero_weight(outputs[case], weights[case])
            candidates[count] = node
            count += 1
    return count


@kernel
def _extend_basis(basis: Floats2, rank: int, vector: Floats) -> float:
    """Set `basis[rank]` to the direction of `vector` outside `basis[:rank]`. Return that component's norm, or 0."""
    norm = math.sqrt(orthogonalize_vector(basis, rank, vector, _DIRECTION_TOLERANCE))
    if norm > 0:
        for case in range(len(vector)):
            basis[rank, case] /= norm
    return norm


@kernel
def _select_candidate(
    tuner: ProgramTuner, adjoint: Floats, candidate_outputs: Floats2, basis: Floats2
) -> tuple[int, float]:
    """Select the candidate φ for which c·`adjoint`·φ removes the most error that the constants cannot remove.

    This is one step of orthogonal least squares, with `basis` as its scratch buffer. Return the column of φ in
    `candidate_outputs`, or `_NO_CANDIDATE`, and c.
    """
    case_count, column_count = candidate_outputs.shape
    rank = 0
    for constant in range(tuner.constant_count):
        if rank < case_count and _extend_basis(basis, rank, tuner.jacobian[constant]) > 0:
            rank += 1
    residual_norm = _extend_basis(basis, rank, tuner.jacobian[tuner.constant_count])
    if residual_norm == 0:
        return _NO_CANDIDATE, 0.0

    squared_norms = np.zeros(column_count)
    for case, derivative in enumerate(adjoint):
        for row in range(rank + 1):
            basis[row, case] *= derivative  # cheaper than multiplying all candidates
        for column in range(column_count):
            squared_norms[column] += (derivative * candidate_outputs[case, column]) ** 2
    projections = np.dot(basis[: rank + 1], candidate_outputs)
    spanned_squares = np.zeros(column_count)
    for row in range(rank):
        for column in range(column_count):
            spanned_squares[column] += projections[row, column] ** 2

    best_column = _NO_CANDIDATE
    best_error_reduction = 0.0
    best_coefficient = 0.0
    for column in range(column_count):
        correlation = projections[rank, column]
        orthogonal_square = squared_norms[column] - spanned_squares[column]
        coefficient = correlation / max(orthogonal_square, _MIN_ORTHOGONAL_FRACTION * squared_norms[column])
        if coefficient * correlation > best_error_reduction:
            best_column = column
            best_error_reduction = coefficient * correlation
            best_coefficient = coefficient * residual_norm
    return best_column, best_coefficient


@inline
def _add_scaled_candidate(workspace: Workspace, subtree: int, coefficient: float, candidate: int) -> int:
    """Return a new node for `subtree + coefficient * candidate`, or `NOTHING` if that is not valid."""
    store = workspace.store
    arithmetic = store.grammar.arithmetic
    if not abs(coefficient) < math.inf or get_node_type(store, subtree) != store.grammar.root_type:
        return NOTHING
    product = add_function_node(store, arithmetic.mul, add_literal_node(store, coefficient), candidate)
    return add_function_node(store, arithmetic.add, subtree, product)


@kernel
def apply_ldo(
    workspace: Workspace, rules: Rules, options: TuningOptions, tuner: ProgramTuner, parents: Ints, children: Ints
) -> int:
    """Add the best scaled library entry at a random node of each parent, and optimize all constants.

    Return the number of extra evaluations.
    """
    store = workspace.store
    context = workspace.first
    for index, parent in enumerate(parents):
        children[index] = parent
    if store.grammar.arithmetic.is_logical:
        return 0
    case_count = store.domain.cases
    candidates = np.zeros(_MAX_CANDIDATES, np.int32)
    candidate_outputs = np.zeros((case_count, _MAX_CANDIDATES))
    if _list_candidates(workspace, candidates, candidate_outputs) == 0:
        return 0
    basis = np.empty((min(case_count, MAX_TUNED_CONSTANTS) + 1, case_count))
    tuner.evaluation_count = 0
    tuner.allows_dual_form = True  # each application adds a constant, so they soon outnumber the cases
    for index, parent in enumerate(parents):
        if not load_program(workspace, tuner, parent):
            continue
        position = draw_index(workspace.random, workspace.prefix.length)
        linearize_program(workspace, tuner, parent)
        column, coefficient = _select_candidate(tuner, tuner.adjoints[position], candidate_outputs, basis)
        locate_node(store, context, parent, float(position), 1.0, 1.0)
        replacement = NOTHING
        if column != _NO_CANDIDATE:
            replacement = _add_scaled_candidate(workspace, get_subtree(context), coefficient, candidates[column])
        child = replace_subtree(store, context, replacement, rules.max_depth)
        children[index] = optimize_program_constants(workspace, tuner, options.steps, child)
    return tuner.evaluation_count


LDO = Operator(
    kernel=apply_ldo,
    parent_count=1,
    summary="adds the best scaled subtree at a node, and tunes",
    rule_keys=DEPTH_KEYS,
    default_options=TuningOptions(),
    required_roles=("slope",),
    uses_library=True,
    library_limit=_MAX_CANDIDATES,
    uses_target=True,
    bound_class=TuningOperator,
)
