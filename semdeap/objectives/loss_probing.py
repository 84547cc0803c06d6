"""Black-box probing of a user-defined loss near the target. The results guide operators, and never change an error."""

import math

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.rng import seed_global_generators
from semdeap.objectives.losses import LossFunction

_PILOT_CASE_COUNT = 64  # cases probed first, to detect whether the weights differ at all
_MAX_PROBED_CASE_COUNT = 3000  # each case costs two calls of the loss
_INVARIANCE_TOLERANCE = 1e-6  # relative change of the loss that counts as none
_MIN_WEIGHT_RANGE = 1e-3  # relative to the largest weight; a smaller range counts as uniform
_PROBE_NOISE = 0.3  # in standard deviations of the target
_PROBE_SCALE = 2.5  # an arbitrary factor other than 1
_PROBE_OFFSET = 3  # in standard deviations of the target
_PROBE_RESIDUAL = 0.01  # in standard deviations of the target


def _evaluate_loss(function: LossFunction, y: Array, *predictions: Array) -> Array:
    """Return the loss of each of `predictions`, from seeded global generators, or all NaN if `function` raises."""
    try:
        with seed_global_generators(0), np.errstate(all="ignore"):
            losses = [function(prediction.copy(), y.copy()) for prediction in predictions]
            return np.array(losses, float).reshape(len(predictions))
    except Exception:  # if it also raises on a program's outputs, that exception reaches the user
        return np.full(len(predictions), math.nan)


def is_scale_invariant(function: LossFunction, y: Array) -> bool:
    """Return whether the loss `function` penalizes noise on `y` but ignores scale and offset, as a correlation does."""
    noisy = y + y.std() * np.random.default_rng(0).normal(0, _PROBE_NOISE, y.shape)
    transformed = _PROBE_SCALE * noisy + _PROBE_OFFSET * y.std()
    exact_loss, noisy_loss, transformed_loss = _evaluate_loss(function, y, y, noisy, transformed)
    return bool(abs(transformed_loss - noisy_loss) < _INVARIANCE_TOLERANCE * (noisy_loss - exact_loss))


def _measure_sensitivities(function: LossFunction, y: Array, cases: Array) -> Array | None:
    """Return the increase of the loss when a small residual is doubled on each of `cases`.

    Returns:
        None if the increases are uniform, negative or not finite, or if the loss is not deterministic.
    """
    sensitivities = np.zeros(len(cases))
    for sign in (1, -1):
        baseline = y + sign * _PROBE_RESIDUAL * (y.std() or 1.0)
        perturbed = (np.where(np.arange(len(y)) == case, 2 * baseline - y, baseline) for case in cases)
        baseline_loss, repeated_loss, *perturbed_losses = _evaluate_loss(function, y, baseline, baseline, *perturbed)
        if baseline_loss == repeated_loss:
            sensitivities += np.array(perturbed_losses) - baseline_loss
        else:
            sensitivities[:] = math.nan
    is_valid = np.isfinite(sensitivities).all() and sensitivities.min() >= 0
    return sensitivities if is_valid and np.ptp(sensitivities) > _MIN_WEIGHT_RANGE * sensitivities.max() else None


def estimate_case_weights(function: LossFunction, y: Array) -> Array | None:
    """Return the unnormalized weight that the loss `function` gives each case of `y`.

    Returns:
        None if the weights are uniform on a sample of the cases, or if `y` has several columns or too many cases.
    """
    if y.ndim > 1 or len(y) > _MAX_PROBED_CASE_COUNT:
        return None
    pilot_cases = np.random.default_rng(0).permutation(len(y))[:_PILOT_CASE_COUNT]
    if _measure_sensitivities(function, y, pilot_cases) is None:
        return None
    return _measure_sensitivities(function, y, np.arange(len(y)))
