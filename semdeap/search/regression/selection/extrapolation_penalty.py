"""A prior on a formula's behaviour between the rows and just beyond them, where no measurement constrains it."""

import math
from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.config.scoring import ExtrapolationConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator

_TINY = 1e-300  # added to a divisor that is 0 for an exact fit
_MAX_VARIANCE_RATIO = 1e9  # far beyond the ratio at which the cost of overshoot reaches its bound


class _SyntheticPoints(NamedTuple):
    """Inputs at which a formula is examined, each of shape (points, inputs).

    Attributes:
        interpolation: Random points between pairs of rows.
        extrapolation: Rows that are moved away from the center, starting with the boundary rows: those on which some
            input has its minimum or maximum.
        boundary: The boundary rows moved as far towards the center, followed by the boundary rows themselves.
    """

    interpolation: Array
    extrapolation: Array
    boundary: Array


def _has_log_scale(column: Array, config: ExtrapolationConfig) -> bool:
    """Return whether `column` is positive and so skewed that its logarithm is the natural scale."""
    return column.min() > 0 and np.median(column) - column.min() < config.log_scale_median_fraction * np.ptp(column)


def _sample_points(X: Array, config: ExtrapolationConfig) -> _SyntheticPoints:
    """Return the synthetic points for the inputs `X`. They are the same on every call."""
    generator = np.random.default_rng(0)
    is_logarithmic = np.array([_has_log_scale(column, config) for column in X.T])
    scaled = np.where(is_logarithmic, np.log(np.where(is_logarithmic, X, 1)), X)
    minima = scaled.min(axis=0)
    maxima = scaled.max(axis=0)
    center = (minima + maxima) / 2

    origins, destinations = scaled[generator.integers(len(X), size=(2, config.point_count))]
    boundary_rows = np.concatenate([scaled.argmin(axis=0), scaled.argmax(axis=0)])[: config.point_count]
    origins[: len(boundary_rows)] = scaled[boundary_rows]
    interpolation = origins + generator.random((config.point_count, 1)) * (destinations - origins)
    extrapolation = center + config.range_factor * (origins - center)

    # An input of one sign keeps that sign, and a binary input keeps its two values.
    extrapolation = np.where(~is_logarithmic & (minima >= 0), np.maximum(extrapolation, minima / 2), extrapolation)
    extrapolation = np.where(~is_logarithmic & (maxima <= 0), np.minimum(extrapolation, maxima / 2), extrapolation)
    is_binary = ((minima == scaled) | (maxima == scaled)).all(axis=0) & (len(X) > 2)
    interpolation = np.where(is_binary, origins, interpolation)
    extrapolation = np.where(is_binary, origins, extrapolation)

    reflections = (2 * origins - extrapolation)[: len(boundary_rows)]
    boundary = np.vstack([reflections, scaled[boundary_rows]])
    return _SyntheticPoints(
        *(np.where(is_logarithmic, np.exp(points), points) for points in (interpolation, extrapolation, boundary))
    )


def compute_overshoot(values: Array, y: Array, config: ExtrapolationConfig) -> Array:
    """Return how far each of `values` lies outside the range of the target `y`, widened by the allowed margin."""
    margin = config.overshoot_margin * np.ptp(y)
    return values - np.clip(values, y.min() - margin, y.max() + margin)


class ExtrapolationPenalty:
    """Penalizes singularities, sign changes, overshoot and divergence at synthetic points around the rows of `data`.

    Args:
        has_labels: Whether formulas give log-odds, for which only singularities are penalized.
    """

    def __init__(
        self, function_set: FunctionSet, data: Dataset, config: ExtrapolationConfig, *, has_labels: bool = False
    ) -> None:
        points = _sample_points(data.X, config)
        self._interpolation = FormulaEvaluator.create_for_predictions(function_set, points.interpolation)
        self._extrapolation = FormulaEvaluator.create_for_predictions(function_set, points.extrapolation)
        self._boundary = FormulaEvaluator.create_for_predictions(function_set, points.boundary)
        self._y = data.y
        self._config = config
        self._has_labels = has_labels
        has_both_signs = data.y.min() * data.y.max() < 0
        has_one_sign = not has_labels and not has_both_signs and data.y.all()
        self._target_sign = np.sign(data.y[0]) if has_one_sign else 0

    def _has_wrong_sign(self, values: Array) -> bool:
        return bool((self._target_sign * values < 0).any())

    def _compute_divergence_cost(self, formula: Array, extrapolated: Array, predictions: Array) -> float:
        """Return the nats for a term that changes far faster outside the boundary rows than inside them.

        Such a term usually fits only the noise of the last few rows.
        """
        config = self._config
        values, _ = self._boundary.evaluate_formula(formula)
        inner_values, boundary_values = values.reshape(2, -1)
        inward_changes = np.abs(boundary_values - inner_values)
        outward_changes = np.abs(extrapolated[: len(boundary_values)] - boundary_values)
        noise_level = np.median(np.abs(self._y - predictions)) + _TINY
        is_weak = inward_changes < config.weak_effect_ratio * noise_level
        growth_ratio = np.max(outward_changes / (inward_changes + noise_level), where=is_weak, initial=0.0)
        if growth_ratio > config.max_growth_ratio:
            return min(math.log(growth_ratio / config.max_growth_ratio), config.extrapolation_singularity_cost)
        return 0.0

    def _compute_overshoot_cost(self, interpolated: Array, predictions: Array) -> float:
        """Return the nats for each row that the overshoot of `interpolated` would cost as residuals."""
        overshoot = compute_overshoot(interpolated, self._y, self._config)
        variance = np.mean(np.square(self._y - predictions)) + _TINY
        return math.log1p(min(np.mean(np.square(overshoot)) / variance, _MAX_VARIANCE_RATIO)) / 2

    def has_no_singularity(self, formula: Array) -> bool:
        """Return whether `formula` has no pole or domain violation between the rows or just beyond them."""
        evaluators = (self._interpolation, self._extrapolation)
        return not any(evaluator.evaluate_formula(formula)[1] for evaluator in evaluators)

    def compute_penalty(self, formula: Array, predictions: Array) -> float:
        """Return the penalty of `formula` in nats, given its `predictions` for the rows."""
        config = self._config
        if not config.is_enabled:
            return 0.0
        row_count = len(self._y)
        interpolated, is_singular_between = self._interpolation.evaluate_formula(formula)
        if not np.isfinite(interpolated).all():
            return config.interpolation_singularity_cost + config.max_cost_per_row * row_count
        extrapolated, is_singular_beyond = self._extrapolation.evaluate_formula(formula)

        penalty = 0.0
        if is_singular_between:
            penalty += config.interpolation_singularity_cost
        elif is_singular_beyond:
            penalty += config.extrapolation_singularity_cost
        if self._has_labels:
            return penalty

        if self._has_wrong_sign(interpolated) or self._has_wrong_sign(predictions):
            penalty += config.interpolation_sign_cost
        elif self._has_wrong_sign(extrapolated) and not is_singular_beyond:
            penalty += config.extrapolation_sign_cost
        if not is_singular_beyond:
            penalty += self._compute_divergence_cost(formula, extrapolated, predictions)
        cost_per_row = self._compute_overshoot_cost(interpolated, predictions)
        if is_singular_between:
            cost_per_row += config.singularity_row_cost_fraction * config.max_cost_per_row
        return penalty + row_count * min(cost_per_row, config.max_cost_per_row)
