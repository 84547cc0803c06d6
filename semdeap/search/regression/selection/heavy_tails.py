"""Model selection where the residuals are far from Gaussian.

Under a Gaussian likelihood, a formula that fits a few large rows by chance seems to gain as much as one that improves
every row. So a gain must also show in a Wald statistic whose variance is that of the rows in which two formulas differ,
as in a sandwich estimator (White, 1980).
"""

import math
from collections.abc import Iterable

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import has_dominant_value
from semdeap.search.regression.config.selection import HeavyTailConfig
from semdeap.search.regression.expression.complexity import PARAMETER_COST
from semdeap.search.regression.selection.description_length import ScoredFormula

_GAUSSIAN_KURTOSIS = 3
_KURTOSIS_VARIANCE = 24  # of the sample kurtosis of Gaussian noise, times the row count


def has_heavy_tails(scored: ScoredFormula, y: Array, config: HeavyTailConfig) -> bool:
    """Return whether the residuals of `scored` on `y` are heavy-tailed, or its formula may have absorbed a tail."""
    weights = scored.noise_fit.weights
    absorbed_count = np.count_nonzero(scored.leverages > config.high_leverage)
    if absorbed_count > 1:
        absorbed_count += np.count_nonzero(weights == 0)
    if has_dominant_value(y) or config.min_absorbed_rows <= absorbed_count <= config.max_absorbed_fraction * len(y):
        return True
    if scored.noise_fit.is_exact:
        return False
    squares = np.square(weights * (y - scored.predictions) / scored.noise_fit.std)[weights > 0]
    excess_kurtosis = np.mean(np.square(squares)) / np.mean(squares) ** 2 - _GAUSSIAN_KURTOSIS
    standard_error = math.sqrt(_KURTOSIS_VARIANCE / len(squares))
    return bool(excess_kurtosis > max(config.min_excess_kurtosis, config.min_kurtosis_z_score * standard_error))


def _get_model_cost(scored: ScoredFormula) -> float:
    """Return the nats for the structure and the constants of `scored`."""
    return scored.description_length - scored.noise_fit.description_length


def _compute_robust_gain(simpler: ScoredFormula, longer: ScoredFormula, y: Array, config: HeavyTailConfig) -> float:
    """Return the nats that `longer` saves on the residuals, given the noise in the rows where the two differ."""
    # Common weights exclude what a formula gains only by inflating the variance of a few rows.
    weights = (simpler.noise_fit.weights > 0) * longer.noise_fit.weights / longer.noise_fit.std
    simpler_squares = np.square(weights * (y - simpler.predictions))
    longer_squares = np.square(weights * (y - longer.predictions))
    differences = np.square(weights * (longer.predictions - simpler.predictions))

    # A row that `longer` interpolates is no evidence. The others' variances are leave-one-out.
    is_evidence = longer.leverages < config.max_evidence_leverage
    variances = longer_squares[is_evidence] / np.square(1 - longer.leverages[is_evidence])
    local_variance = differences[is_evidence] @ variances / differences[is_evidence].sum()
    local_variance = max(local_variance, 1.0)  # the weighted variance of all rows is 1
    if has_dominant_value(y):  # the other rows may then all be equal, and show no noise
        local_variance += simpler_squares[~is_evidence].sum() / len(y)
    # The excluded rows also bias `simpler` on the others, by at most this sum of squares.
    max_bias = np.sum(np.sqrt(simpler.leverages * simpler_squares), where=~is_evidence) ** 2
    wald_gain = (np.sum(simpler_squares - longer_squares, where=is_evidence) - max_bias) / local_variance / 2
    # The local variance is itself estimated, so each row's evidence grows only logarithmically.
    effects = differences[is_evidence] / local_variance
    return float(wald_gain * np.log1p(effects).sum() / effects.sum())


def _is_justified(simpler: ScoredFormula, longer: ScoredFormula, y: Array, config: HeavyTailConfig) -> bool:
    """Return whether `longer` has a shorter description than `simpler`, by more than a search gains by chance."""
    if not longer.description_length < simpler.description_length:
        return False
    min_gain = _get_model_cost(longer) - _get_model_cost(simpler)
    differences = np.square(longer.noise_fit.weights * (longer.predictions - simpler.predictions))
    if differences @ longer.leverages < config.max_supported_leverage * differences.sum():
        # Many rows support each constant, so the gain need only exceed that of trying many structures.
        added_count = max(len(longer.parameter_nodes) - len(simpler.parameter_nodes), 0)
        min_gain = min(min_gain, config.search_gain + PARAMETER_COST * added_count)
    return _compute_robust_gain(simpler, longer, y, config) > min_gain


def select_robust_model(candidates: Iterable[ScoredFormula], y: Array, config: HeavyTailConfig) -> ScoredFormula:
    """Test `candidates` from the simplest up, and return the last that is justified against the incumbent."""
    incumbent, *challengers = sorted(candidates, key=_get_model_cost)
    for challenger in challengers:
        if _is_justified(incumbent, challenger, y, config):
            incumbent = challenger
    return incumbent
