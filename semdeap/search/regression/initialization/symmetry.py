"""Reducing the number of variables by the symmetries in an approximation's gradient (Udrescu and Tegmark, 2020).

If f depends on a and b only through a − b, its partial derivatives with respect to them cancel. If f is a power of a
times a function of a·b, its elasticities with respect to them differ by a constant.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.config.initialization import SymmetryConfig
from semdeap.search.regression.expression.nodes import (
    FACTOR,
    GROUP,
    INPUT,
    NodeList,
    iter_children,
    make_factor,
    make_input_factor,
    make_sum,
    make_term,
    make_trainable_term,
    to_nodes,
)
from semdeap.search.regression.expression.simple_constants import round_exponent

_DIFFERENCE_STEP = 1e-5  # of a finite difference, relative to the input; far below the tolerance of a symmetry
_TINY = 1e-300  # added to a divisor that may be 0


class VariableReduction(NamedTuple):
    """The target as `scale` times an unknown function of `variables`.

    Attributes:
        scale: A formula in the inputs, which is a product of powers.
        variables: A formula in the inputs for each new variable.
    """

    scale: NodeList
    variables: list[NodeList]

    def expand_formula(self, formula: Array) -> NodeList:
        """Return the formula for the target, given a `formula` in `variables` for the unknown function."""
        nodes = to_nodes(formula)

        def substitute_variables(index: int) -> NodeList:
            node = nodes[index]
            if node.node_type == FACTOR and node.symbol == INPUT:
                variable = self.variables[node.symbol_index]
                return make_factor(GROUP, variable, exponent=node.value, is_trainable=node.is_trainable)
            descendants = [new for child in iter_children(formula, index) for new in substitute_variables(child)]
            return [node._replace(subtree_size=len(descendants) + 1), *descendants]

        factors = make_factor(GROUP, self.scale), make_factor(GROUP, substitute_variables(0))
        return make_sum(make_trainable_term(1.0, *factors))


class _Variable(NamedTuple):
    """An input, or a combination of inputs.

    Attributes:
        nodes: Its formula in the inputs.
        values: Its value on each row.
        log_derivatives: The derivative of log|f| with respect to it on each row.
    """

    nodes: NodeList
    values: Array
    log_derivatives: Array

    @property
    def elasticities(self) -> Array:
        """The derivative of log|f| with respect to the variable's logarithm on each row."""
        return self.values * self.log_derivatives

    def make_power(self, exponent: float) -> NodeList:
        """Return the factor for the variable raised to `exponent`."""
        return make_factor(GROUP, self.nodes, exponent=exponent)

    def estimate_exponent(self, elasticities: Array) -> float:
        """Return the median of `elasticities`, rounded to an integer, or to a half if the variable is positive."""
        return round_exponent(_compute_quantile(elasticities, 0.5), bool(self.values.min() > 0))


class _Merge(NamedTuple):
    """A candidate symmetry, under which one variable replaces two.

    Attributes:
        violation: How far f is from having the symmetry, relative to the size of its derivatives.
        first: One replaced variable.
        second: The other.
        merged: The new variable.
        scale_exponent: The power of `first` that remains as a factor of f.
    """

    violation: float
    first: _Variable
    second: _Variable
    merged: _Variable
    scale_exponent: float = 0.0


def _compute_quantile(values: Array, fraction: float) -> float:
    """Return the lower quantile of `values`. On short arrays, `np.quantile` takes thirty times as long."""
    return float(np.sort(values)[int(fraction * (len(values) - 1))])


def _compute_elasticity_spread(variable: _Variable, row_quantile: float) -> float:
    """Return the `row_quantile` of the absolute deviations of the elasticities of `variable` from their median."""
    elasticities = variable.elasticities
    return _compute_quantile(np.abs(elasticities - _compute_quantile(elasticities, 0.5)), row_quantile)


def _merge_by_sum(first: _Variable, second: _Variable, sign: float, row_quantile: float) -> _Merge:
    """Return the merge into `first + sign * second`."""
    differences = np.abs(first.log_derivatives - sign * second.log_derivatives)
    magnitudes = np.abs(first.log_derivatives) + np.abs(second.log_derivatives) + _TINY
    merged = _Variable(
        nodes=make_sum(make_term(first.make_power(1)), make_term(second.make_power(1), coefficient=sign)),
        values=first.values + sign * second.values,
        log_derivatives=(first.log_derivatives + sign * second.log_derivatives) / 2,
    )
    return _Merge(_compute_quantile(differences / magnitudes, row_quantile), first, second, merged)


def _merge_by_product(first: _Variable, second: _Variable, exponent: float, row_quantile: float) -> _Merge:
    """Return the merge into `first**exponent * second`."""
    remainders = first.elasticities - exponent * second.elasticities
    scale_exponent = first.estimate_exponent(remainders)
    spread = _compute_elasticity_spread(first, row_quantile)
    spread += abs(exponent) * _compute_elasticity_spread(second, row_quantile)
    violation = _compute_quantile(np.abs(remainders - scale_exponent), row_quantile) / (spread + _TINY)
    values = first.values**exponent * second.values
    nodes = make_sum(make_term(first.make_power(exponent), second.make_power(1)))
    return _Merge(violation, first, second, _Variable(nodes, values, second.elasticities / values), scale_exponent)


def _list_merges(variables: Sequence[_Variable], config: SymmetryConfig) -> Iterator[_Merge]:
    """Yield every candidate symmetry of a pair of `variables`."""
    for first, second in itertools.combinations(variables, 2):
        for sign in (1, -1):
            yield _merge_by_sum(first, second, sign, config.row_quantile)
    for first, second in itertools.permutations(variables, 2):
        for exponent in config.exponents:
            yield _merge_by_product(first, second, exponent, config.row_quantile)


def _differentiate_inputs(predict: Callable[[Array], Array], X: Array, inputs: Sequence[int]) -> list[_Variable]:
    """Return a variable for each of `inputs`, on the rows of `X` where the gradient of log|`predict`| is finite.

    The result is empty if under half of the rows remain.
    """
    steps = _DIFFERENCE_STEP * np.where(X == 0, np.abs(X).mean(axis=0), np.abs(X))
    perturbed = [X + steps * (np.arange(X.shape[1]) == index) for index in inputs]
    predictions = predict(np.vstack([X, *perturbed])).reshape(len(inputs) + 1, len(X))
    gradient = (predictions[1:] / predictions[0] - 1) / steps.T[inputs]
    is_finite = np.isfinite(gradient).all(axis=0)
    if is_finite.sum() < len(X) / 2:
        return []
    return [
        _Variable(make_sum(make_term(make_input_factor(index))), X[is_finite, index], derivatives[is_finite])
        for index, derivatives in zip(inputs, gradient, strict=True)
    ]


def detect_symmetry(
    predict: Callable[[Array], Array], X: Array, inputs: Sequence[int], tolerance: float, config: SymmetryConfig
) -> VariableReduction | None:
    """Factor out the `inputs` that act as powers, and merge the others in pairs while a symmetry holds.

    Args:
        predict: An approximation of the target, as a function of an array of shape (rows, inputs).
        X: The rows on which its gradient is examined.
        tolerance: The maximum violation of a symmetry.

    Returns:
        The reduction, or None if it would leave all variables or none.
    """
    input_variables = _differentiate_inputs(predict, X, inputs)
    if not input_variables:
        return None
    spreads = [_compute_elasticity_spread(variable, config.row_quantile) for variable in input_variables]
    spread_scale = min(1.0, config.power_law_spread_factor * max(spreads))
    max_power_law_spread = config.power_law_tolerance_ratio * tolerance * spread_scale
    variables = []
    scale_powers = []
    for variable, spread in zip(input_variables, spreads, strict=True):
        if spread < max_power_law_spread:
            scale_powers.append((variable, variable.estimate_exponent(variable.elasticities)))
        else:
            variables.append(variable)

    while len(variables) > 1:
        merges = _list_merges(variables, config)
        best = min(merges, key=lambda merge: math.inf if math.isnan(merge.violation) else merge.violation)
        if not best.violation < tolerance:
            break
        unmerged = [variable for variable in variables if variable is not best.first and variable is not best.second]
        variables = [best.merged, *unmerged]
        scale_powers.append((best.first, best.scale_exponent))

    if not 0 < len(variables) < len(inputs):
        return None
    scale_factors = [variable.make_power(exponent) for variable, exponent in scale_powers if exponent]
    return VariableReduction(make_sum(make_term(*scale_factors)), [variable.nodes for variable in variables])
