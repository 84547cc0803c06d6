"""The printed constants: no more digits, and no larger magnitudes, than the data supports."""

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.search.regression.expression.nodes import SUM, iter_children
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer, ScoredFormula
from semdeap.search.regression.selection.posterior import ConstantPosterior

_FLOAT_TOLERANCE = 4e-15  # relative to the norm of the target; smaller residuals are floating-point error
_MIN_RESIDUAL_STD = 1e-300  # keeps a divisor positive if the target and the residuals are all 0
_MAX_PRECISION_SCALE = 1e7  # from the tolerance of an exact fit down to the precision of a float
_MAX_SIGNIFICANT_DIGITS = 17  # identify any float
_MAX_HALVINGS = 1000  # span the range of floats; an argument that never affects the predictions has no scale to find


def _shrink_sum(
    formula: Array, sum_node: int, scored: ScoredFormula, scorer: DescriptionLengthScorer, max_change: float
) -> Array:
    """Halve the coefficients under `sum_node` of `formula` while the predictions stay those of `scored`.

    Args:
        max_change: The allowed sum of the squared weighted changes of the predictions.

    Returns:
        A copy, or `formula` itself if nothing changes.
    """
    terms = list(iter_children(formula, sum_node))
    if not formula["is_trainable"][terms].all():
        return formula
    shrunk = formula
    for _ in range(_MAX_HALVINGS):
        halved = shrunk.copy()
        halved["value"][terms] /= 2
        change = np.sum(np.square(scored.noise_fit.weights * (scorer.predict(halved) - scored.predictions)))
        if not change <= max_change:
            return shrunk
        shrunk = halved
    return formula


def shrink_saturated_scales(scored: ScoredFormula, scorer: DescriptionLengthScorer) -> ScoredFormula:
    """Return `scored` with each saturated function no steeper than the rows require.

    For an integer x, the optimizer may leave `exp(-4e29*x)` where `exp(-8*x)` gives the same predictions.
    """
    config = scorer.config.rounding
    if not config.shrinks_saturated_scales:
        return scored
    residuals = scored.noise_fit.weights * (scorer.data.y - scored.predictions)
    max_change = config.max_shrink_change * np.mean(np.square(residuals))
    formula = scored.formula
    inner_sums = np.flatnonzero(formula["node_type"] == SUM)[1:]
    for sum_node in inner_sums:
        formula = _shrink_sum(formula, sum_node, scored, scorer, max_change)
    return scored if formula is scored.formula else scorer.score_without_fitting(formula, scored.noise)


def _compute_exact_fit_precision_scale(scored: ScoredFormula, y: Array) -> float:
    """Return the factor by which the constants of `scored` are more precise than its noise fit says.

    The standard deviation of an exact fit has a floor for model selection, but smaller residuals add digits.
    """
    if not scored.noise_fit.is_exact:
        return 1.0
    weights = scored.noise_fit.weights
    float_error = _FLOAT_TOLERANCE * np.sqrt(np.sum(np.square(weights * y)))
    residual_std = max(np.std(weights * (y - scored.predictions)), float_error, _MIN_RESIDUAL_STD)
    return min(max(scored.noise_fit.std / residual_std, 1.0), _MAX_PRECISION_SCALE)


def _round_to_uncertainty(value: float, uncertainty: float) -> float:
    """Return `value` with the fewest significant digits that change it by at most half of `uncertainty`."""
    for digit_count in range(1, _MAX_SIGNIFICANT_DIGITS + 1):
        rounded = float(f"{value:.{digit_count}g}")
        if abs(rounded - value) <= uncertainty / 2:
            return rounded
    return value


def round_constants(scored: ScoredFormula, scorer: DescriptionLengthScorer) -> Array:
    """Return the formula of `scored` with its constants rounded jointly, so that its fit stays the same.

    The least certain constant is rounded first, and the others move to compensate. If the result fits worse, the
    rounding is repeated with more digits.
    """
    config = scorer.config.rounding
    precision_scale = _compute_exact_fit_precision_scale(scored, scorer.data.y)
    max_residual_length = scored.noise_fit.description_length + config.max_fit_loss
    for precision_factor in config.precision_factors:
        posterior = ConstantPosterior(scored, precision_scale)
        while posterior.free_indices:
            index = max(posterior.free_indices, key=posterior.compute_std)
            uncertainty = posterior.compute_standard_error(index) / (2 * precision_factor)
            posterior.fix_constant(index, _round_to_uncertainty(posterior.values[index], uncertainty))
        formula = posterior.build_formula()
        rounded = scorer.score_without_fitting(formula, scored.noise)
        if rounded.is_valid and rounded.noise_fit.description_length <= max_residual_length:
            return formula
    return scored.formula
