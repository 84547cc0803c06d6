"""Sparse linear regression by forward selection and backward elimination.

A matrix of regressors has the shape (regressors, samples), which is the transpose of a design matrix.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from semdeap.jit.arrays import Array

# Sums of squares, as fractions of that of the target.
_EXACT_FIT_TOLERANCE = 1e-21  # ends forward selection
_REDUNDANCY_TOLERANCE = 100 * _EXACT_FIT_TOLERANCE  # a fit that stays below it without some term is not minimal
_NEAR_EXACT_TOLERANCE = 1e-12  # a fit below it that needs every term is yielded whatever its size

_COLLINEARITY_TOLERANCE = 1e-13  # squared norm of a unit regressor's component outside the selected ones
_DEPENDENCY_TOLERANCE = 1e-11  # norm of that component, below which a linear dependency is exact
_MIN_UNEXPLAINED_FRACTION = 1e-9  # all better fits score alike, so that the cost decides between them
_DIAGONAL_OFFSET = 1e-300  # keeps a triangular factor invertible

_GREEDY_YIELD_COUNT = 3  # the first selections are good initial formulas even if later ones replace them
_COST_SCALE = 6.0  # nats; a regressor's score is doubled at cost 0, and multiplied by 1.5 at this cost


class SparseFit(NamedTuple):
    """A linear combination of the regressors with these `indices`."""

    indices: list[int]
    coefficients: Array


class _LeastSquaresFit(NamedTuple):
    """An ordinary least-squares fit.

    Attributes:
        coefficients: One per regressor.
        removal_costs: For each regressor, the increase of `squared_error` if it were removed.
        squared_error: The residual sum of squares.
    """

    coefficients: Array
    removal_costs: Array
    squared_error: float


class IncrementalLeastSquares:
    """A least-squares fit of `target` to which regressors are added one at a time, by Gram-Schmidt.

    Attributes:
        basis: Orthonormal basis of the regressors so far, of shape (regressors, samples).
        residuals: The component of `target` that is orthogonal to `basis`.
    """

    def __init__(self, target: Array) -> None:
        self.basis = np.empty((0, len(target)))
        self.residuals = target

    def add_regressor(self, regressor: Array) -> tuple[Array, float]:
        """Add `regressor`, and return its new basis vector and the projection of the old residuals onto that."""
        direction = regressor
        for _ in range(2):  # a single pass loses orthogonality to rounding error
            direction = direction - self.basis @ direction @ self.basis
        direction /= np.linalg.norm(direction)
        projection = float(direction @ self.residuals)
        self.basis = np.vstack([self.basis, direction])
        self.residuals = self.residuals - projection * direction
        return direction, projection


def _fit_least_squares(regressors: Array, target: Array) -> _LeastSquaresFit:
    """Fit `target` with all `regressors` by QR decomposition."""
    q, r = np.linalg.qr(regressors.T)
    identity = np.eye(len(r))
    r_inverse = linalg.solve_triangular(r + _DIAGONAL_OFFSET * identity, identity, check_finite=False)
    projections = q.T @ target
    coefficients = r_inverse @ projections
    removal_costs = coefficients**2 / np.square(r_inverse).sum(axis=1)
    return _LeastSquaresFit(coefficients, removal_costs, np.square(target - q @ projections).sum())


def eliminate_backward(regressors: Array, target: Array, sizes: Array, max_yielded_terms: int) -> Iterator[SparseFit]:
    """Starting from all `regressors`, repeatedly remove the one that explains the least of `target` per unit of size.

    `sizes` holds the size of each regressor. Yield the fits with at most `max_yielded_terms` terms, and a longer one if
    it is exact. An exact fit with a redundant term is skipped.
    """
    # The triangular factor has the same inner products as the data, in fewer dimensions.
    compressed = np.linalg.qr(np.vstack([regressors, target]).T, mode="r").T
    regressors = compressed[:-1]
    target = compressed[-1]
    total_squares = target @ target
    selected = list(range(len(regressors)))
    while selected:
        fit = _fit_least_squares(regressors[selected], target)
        min_removal_cost = fit.removal_costs.min()
        has_redundant_term = fit.squared_error + min_removal_cost < _REDUNDANCY_TOLERANCE * total_squares
        is_minimal_exact_fit = fit.squared_error < _NEAR_EXACT_TOLERANCE * total_squares < min_removal_cost
        if not has_redundant_term and (len(selected) <= max_yielded_terms or is_minimal_exact_fit):
            yield SparseFit(list(selected), fit.coefficients)
        del selected[np.nan_to_num(fit.removal_costs / sizes[selected]).argmin()]


def _iter_greedy_selections(regressors: Array, target: Array, costs: Array, max_terms: int) -> Iterator[int]:
    """Yield the indices of up to `max_terms` unit `regressors`, each the best addition to the earlier ones."""
    fit = IncrementalLeastSquares(target)
    exact_fit_error = _EXACT_FIT_TOLERANCE * (target @ target)
    cost_weights = 1 + _COST_SCALE / (_COST_SCALE + costs)
    orthogonal_squares = np.ones(len(regressors))  # squared norms of the components outside `fit.basis`
    correlations = regressors @ target
    for _ in range(max_terms):
        squared_error = fit.residuals @ fit.residuals
        if not exact_fit_error < squared_error < np.inf:
            return
        error_reductions = correlations**2 / np.maximum(orthogonal_squares, _COLLINEARITY_TOLERANCE)
        error_reductions = np.where(orthogonal_squares > _COLLINEARITY_TOLERANCE, error_reductions, 0)
        scores = -np.log(np.maximum(1 - error_reductions / squared_error, _MIN_UNEXPLAINED_FRACTION)) * cost_weights
        best = int(scores.argmax())
        if not scores[best] > 0:
            return
        direction, _ = fit.add_regressor(regressors[best])
        overlaps, correlations = np.array([direction, fit.residuals]) @ regressors.T
        orthogonal_squares -= overlaps**2
        orthogonal_squares[best] = 0
        yield best


def select_forward(
    regressors: Array, target: Array, costs: Array, max_terms: int, max_yielded_terms: int
) -> Iterator[SparseFit]:
    """Yield sparse fits of `target` by orthogonal least squares (Chen, Billings and Luo, 1989).

    Forward selection is followed by `eliminate_backward`, which finds exact fits that greedy selection alone misses.

    Args:
        regressors: Of shape (regressors, samples). Those that are zero or not finite are ignored.
        target: Of shape (samples,).
        costs: Cost of each regressor, in nats. Of two that fit alike, the cheaper one is selected.
        max_terms: Number of regressors at which forward selection stops.
        max_yielded_terms: Passed to `eliminate_backward`.
    """
    target_scale = np.abs(target).max() or 1.0
    target = target / target_scale
    norms = np.sqrt(np.einsum("ij,ij->i", regressors, regressors))
    norms[~((norms > 0) & (norms < np.inf))] = np.inf
    regressors = np.nan_to_num(regressors / norms[:, np.newaxis])
    selected: list[int] = []
    for index in _iter_greedy_selections(regressors, target, costs, max_terms):
        selected.append(index)
        if len(selected) <= _GREEDY_YIELD_COUNT:
            coefficients = _fit_least_squares(regressors[selected], target).coefficients
            yield SparseFit(list(selected), coefficients * target_scale / norms[selected])
    for fit in eliminate_backward(regressors[selected], target, np.ones(len(selected)), max_yielded_terms):
        indices = [selected[position] for position in fit.indices]
        yield SparseFit(indices, fit.coefficients * target_scale / norms[indices])


def find_linear_dependency(vectors: Array) -> SparseFit | None:
    """Find the first row of `vectors` that is an exact linear combination of earlier rows.

    Return a combination that equals 0 and has that row as its last index. Return None if there is no such row, or if
    any row is zero or not finite.
    """
    norms = np.linalg.norm(vectors, axis=1)
    if not (np.isfinite(norms) & (norms > 0)).all():
        return None
    vectors = vectors / norms[:, np.newaxis]
    is_dependent = np.abs(np.diag(np.linalg.qr(vectors.T, mode="r"))) < _DEPENDENCY_TOLERANCE
    if not is_dependent.any():
        return None
    dependent_row = int(is_dependent.argmax())  # at least 1, since the first row has norm 1
    fits = eliminate_backward(vectors[:dependent_row], vectors[dependent_row], np.ones(dependent_row), dependent_row)
    fit = next(fits, SparseFit([], np.empty(0)))
    indices = [*fit.indices, dependent_row]
    return SparseFit(indices, np.append(fit.coefficients, -1.0) / norms[indices])
