"""Identifiable combinations of constants that are not identifiable singly, such as E/R in exp(-E/(R*T))."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from scipy import linalg
from scipy.sparse import csgraph

from semdeap.jit.arrays import Array
from semdeap.search.regression.result import FittedConstant
from semdeap.search.regression.selection.covariance import Covariance

_MAX_DENOMINATOR = 4  # of a weight or an exponent in a combination; larger ones would match by coincidence
_ZERO_TOLERANCE = 1e-5  # entries of a unit vector below it are 0
_VERIFICATION_STEP = 0.3  # relative change of the constants; large, to reject an invariance that is only local


def _reduce_rows(matrix: Array) -> Array:
    """Return the reduced row echelon form of `matrix`, whose rows are independent."""
    matrix = linalg.orth(matrix.T).T
    pivots: list[int] = []
    for column in range(matrix.shape[1]):
        if np.linalg.matrix_rank(matrix[:, [*pivots, column]], tol=_ZERO_TOLERANCE) > len(pivots):
            pivots.append(column)
    reduced = np.linalg.solve(matrix[:, pivots], matrix)
    return np.where(np.abs(reduced) < _ZERO_TOLERANCE, 0.0, reduced)


def _find_rational_complement(directions: Array) -> list[list[Fraction]]:
    """Return a basis of small fractions for the vectors orthogonal to the rows of `directions`, if there is one."""
    if not np.isfinite(directions).all():
        return []
    complement = linalg.null_space(directions / np.abs(directions).max(axis=1, keepdims=True)).T
    if not len(complement):
        return []
    reduced = _reduce_rows(complement)
    basis = [[Fraction(weight).limit_denominator(_MAX_DENOMINATOR) for weight in row] for row in reduced.tolist()]
    return basis if np.allclose(np.array(basis, float), reduced, rtol=0, atol=_ZERO_TOLERANCE) else []


def _format_product(names: Sequence[str], exponents: Sequence[Fraction]) -> str:
    """Return the product of `names` to their `exponents`, such as "a*b/c**2"."""
    text = ""
    for name, exponent in zip(names, exponents, strict=True):
        if exponent:
            power = "" if abs(exponent) == 1 else f"**{float(abs(exponent)):g}"
            text += ("*" if exponent > 0 else "/") + name + power
    return text.removeprefix("*")


def _format_sum(names: Sequence[str], weights: Sequence[Fraction]) -> str:
    """Return the sum of `names` times their `weights`, such as "a - 2*b"."""
    text = ""
    for name, weight in zip(names, weights, strict=True):
        if weight:
            coefficient = "" if abs(weight) == 1 else f"{float(abs(weight)):g}*"
            text += (" + " if weight > 0 else " - ") + coefficient + name
    return text.removeprefix(" + ")


def _group_null_directions(null_space: Array, values: Array) -> Iterator[Array]:
    """Yield the rows of `null_space` in groups that have no constant in common. `values` are the constants."""
    scales = np.where(values == 0, 1.0, np.abs(values))
    relative_directions = null_space / scales
    relative_directions /= np.abs(relative_directions).max(axis=1, keepdims=True)
    if not np.isfinite(relative_directions).all():  # a constant has diverged to the limits of floating point
        return
    reduced = _reduce_rows(relative_directions)
    group_count, groups = csgraph.connected_components(np.abs(reduced) @ np.abs(reduced).T > 0)
    for group in range(group_count):
        yield reduced[groups == group] * scales


def _list_invariants(
    directions: Array,
    constants: Sequence[FittedConstant],
    covariance: Covariance,
    is_equivalent: Callable[[Array], bool],
) -> Iterator[FittedConstant]:
    """Yield the products, or else the sums, of `constants` that are invariant along the rows of `directions`."""
    members = np.flatnonzero(directions.any(axis=0)).tolist()
    names = [constants[member].name for member in members]
    values = np.array([constant.value for constant in constants])
    relative_directions = np.where(directions != 0, directions / values, 0.0)
    step_sizes = _VERIFICATION_STEP / np.abs(relative_directions).max(axis=1, keepdims=True)
    gradient = np.zeros(len(values))

    if all(is_equivalent(values * np.exp(step)) for step in step_sizes * relative_directions):
        for fractions in _find_rational_complement(relative_directions[:, members]):
            exponents = np.array(fractions, float)
            product = np.prod(values[members] ** exponents)
            gradient[members] = product * exponents / values[members]
            yield FittedConstant(
                _format_product(names, fractions), float(product), covariance.propagate_error(gradient)
            )
    elif all(is_equivalent(values + step) for step in step_sizes * directions):
        for fractions in _find_rational_complement(directions[:, members]):
            weights = np.array(fractions, float)
            weighted_sum = values[members] @ weights
            gradient[members] = weights
            yield FittedConstant(
                _format_sum(names, fractions), float(weighted_sum), covariance.propagate_error(gradient)
            )


def find_identifiable_combinations(
    constants: Sequence[FittedConstant], covariance: Covariance, is_equivalent: Callable[[Array], bool]
) -> list[FittedConstant]:
    """Return the identifiable products and sums of those `constants` that are not identifiable singly.

    Args:
        constants: The constants, in the order of `covariance`.
        is_equivalent: Returns whether other values of `constants` give the same predictions.
    """
    if covariance.is_identifiable.all():
        return []
    values = np.array([constant.value for constant in constants])
    combinations: list[FittedConstant] = []
    for directions in _group_null_directions(covariance.null_space, values):
        combinations += _list_invariants(directions, constants, covariance, is_equivalent)
    return [combination for combination in combinations if np.isfinite(combination.value)]
