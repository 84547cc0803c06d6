"""Removal of singularities at 0 that the data does not support.

On noisy data, `log(x)` or `x**-0.3` may only approximate some curvature. If x nearly reaches 0, a new row may have
x = 0 and get an unbounded prediction, so x is replaced by `x + c`. A true singularity shows in the nearest rows, and
is kept.
"""

from collections.abc import Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.config.selection import SingularityConfig
from semdeap.search.regression.expression.nodes import (
    GROUP,
    is_input,
    make_factor,
    make_input_factor,
    make_sum,
    make_term,
    make_trainable_term,
    replace_subtree,
    to_formula,
)
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer, ScoredFormula
from semdeap.search.regression.selection.extrapolation_penalty import compute_overshoot

_NEAR_ZERO_FACTOR = 1e-100  # used in place of 0, since x*log(x) has a finite limit there


def _approaches_zero(column: Array, config: SingularityConfig) -> bool:
    """Return whether `column` has one sign, and comes so near to 0 that a new row may reach it."""
    if column.min() <= 0 <= column.max() or len(column) <= config.nearest_row_count:
        return False
    magnitudes = np.sort(np.abs(column))
    dense_index = max(config.nearest_row_count - 1, int(config.max_dense_fraction * len(column)))
    return magnitudes[0] <= min(config.max_distance_fraction * np.ptp(column), magnitudes[dense_index] / 2)


class _InputShifter:
    """Shifts the input `input_index` away from 0 in formulas, based on the rows of `scorer` where it is smallest."""

    def __init__(self, input_index: int, scorer: DescriptionLengthScorer) -> None:
        self._input_index = input_index
        self._scorer = scorer
        column = scorer.data.X[:, input_index]
        self._nearest_rows = np.abs(column).argsort()[: scorer.config.singularities.nearest_row_count]
        self._shift = float(f"{column[self._nearest_rows[-1]]:.1g}")  # one significant digit

        X_at_zero = scorer.data.X[self._nearest_rows]
        X_at_median = X_at_zero.copy()
        X_at_zero[:, input_index] *= _NEAR_ZERO_FACTOR
        X_at_median[:, input_index] = np.median(column)
        self._evaluator = FormulaEvaluator.create_for_predictions(
            scorer.function_set, np.vstack([X_at_zero, X_at_median])
        )

    def _evaluate_nearest_rows(self, formula: Array) -> Array:
        """Return `formula` on the nearest rows with the input at 0, and at its median, in the shape (2, rows)."""
        values, _ = self._evaluator.evaluate_formula(formula)
        return values.reshape(2, -1)

    def _diverges_at_zero(self, formula: Array) -> bool:
        """Return whether `formula` leaves the target's range on most of the nearest rows when the input is 0."""
        values_at_zero, _ = self._evaluate_nearest_rows(formula)
        overshoot = compute_overshoot(values_at_zero, self._scorer.data.y, self._scorer.config.extrapolation)
        return bool(np.count_nonzero(overshoot) > len(overshoot) / 2)

    def _is_singularity_supported(self, scored: ScoredFormula) -> bool:
        """Return whether the input's small values change the predictions of `scored` by far more than the noise."""
        weights = scored.noise_fit.weights
        _, values_at_median = self._evaluate_nearest_rows(scored.formula)
        changes = scored.predictions[self._nearest_rows] - values_at_median
        effect = np.median(np.abs(weights[self._nearest_rows] * changes))
        noise_level = np.median(np.abs(weights * (self._scorer.data.y - scored.predictions)))
        return not effect < self._scorer.config.extrapolation.weak_effect_ratio * noise_level

    def _shift_nodes(self, formula: Array, nodes: Sequence[int], *, is_trainable: bool = False) -> Array:
        """Return `formula` with the input at each of the ascending `nodes` replaced by `input + shift`."""
        shift_term = make_trainable_term(self._shift) if is_trainable else make_term(coefficient=self._shift)
        shifted_input = make_sum(make_term(make_input_factor(self._input_index)), shift_term)
        for node in reversed(nodes):
            record = formula[node]
            group = make_factor(GROUP, shifted_input, exponent=record["value"], is_trainable=record["is_trainable"])
            formula = to_formula(replace_subtree(formula, node, group))
        return formula

    def _find_singular_nodes(self, formula: Array, nodes: list[int]) -> list[int]:
        """Return a minimal subset of `nodes` whose shift keeps `formula` bounded at 0."""
        required_nodes = nodes
        for node in nodes:
            other_nodes = [other for other in required_nodes if other != node]
            if not self._diverges_at_zero(self._shift_nodes(formula, other_nodes)):
                required_nodes = other_nodes
        return required_nodes

    def remove_singularity(self, formula: Array) -> Array:
        """Return `formula`, with the input shifted if it has an unsupported singularity at 0.

        The shift is fitted, unless fitting moves it back towards 0.
        """
        is_occurrence = is_input(formula) & (formula["symbol_index"] == self._input_index)
        nodes = np.flatnonzero(is_occurrence & (formula["is_fixed_by_form"] == 0)).tolist()
        if not self._diverges_at_zero(formula) or self._diverges_at_zero(self._shift_nodes(formula, nodes)):
            return formula
        scored = self._scorer.score_without_fitting(formula)
        if self._is_singularity_supported(scored):
            return formula

        nodes = self._find_singular_nodes(formula, nodes)
        with_fixed_shift = self._shift_nodes(formula, nodes)
        with_trainable_shift = self._shift_nodes(formula, nodes, is_trainable=True)
        fitted = self._scorer.fit_and_score(with_trainable_shift, scored.noise).formula
        fitted_shifts = fitted["value"][with_trainable_shift["is_trainable"] != with_fixed_shift["is_trainable"]]
        return fitted if (fitted_shifts / self._shift >= 1).all() else with_fixed_shift


def shift_unsupported_singularities(formulas: Sequence[Array], scorer: DescriptionLengthScorer) -> list[Array]:
    """Return `formulas`, with an input shifted wherever the rows of `scorer` do not support its singularity at 0."""
    config = scorer.config.singularities
    formulas = list(formulas)
    if not config.is_enabled:
        return formulas
    for input_index, column in enumerate(scorer.data.X.T):
        if _approaches_zero(column, config):
            shifter = _InputShifter(input_index, scorer)
            formulas = [shifter.remove_singularity(formula) for formula in formulas]
    return formulas
