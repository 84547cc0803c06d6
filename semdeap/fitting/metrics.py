"""Residuals and error metrics of a regression formula, in the units of its noise model."""

import enum

import numpy as np
from scipy import linalg  # unlike NumPy's, its norm neither overflows nor underflows

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.result import TargetResult

_MIN_R2_ROWS = 8  # with fewer rows, R² is too noisy to report


class ResidualUnit(enum.Enum):
    """What a residual is divided by. Each value is the text that follows a printed residual."""

    ABSOLUTE = ""  # nothing, so it has the target's unit
    SIGMA = "stated uncertainties"  # the row's standard deviation
    RELATIVE = "of the value"  # the prediction
    POISSON = "times the root of the value"  # the square root of the prediction


_NOISE_UNITS = {"relative": ResidualUnit.RELATIVE, "counts": ResidualUnit.POISSON}


def get_residual_unit(result: TargetResult, sigma: Array | None) -> ResidualUnit:
    """Return the unit of `compute_scaled_residuals` for the same `result` and `sigma`."""
    if sigma is not None:
        return ResidualUnit.SIGMA
    if result.is_exact:
        return ResidualUnit.ABSOLUTE
    return _NOISE_UNITS.get(result.noise_name, ResidualUnit.ABSOLUTE)


def compute_scaled_residuals(result: TargetResult, y: Array, predictions: Array, sigma: Array | None) -> Array:
    """Return `y - predictions`, divided by each row's scale under the noise model of `result`.

    Args:
        result: The solver's result for the target. If it is exact, its noise model is ignored.
        y: The target's values, of shape (rows,).
        predictions: The formula's values, of shape (rows,).
        sigma: Each row's stated standard deviation, by which the residuals are also divided, or None.
    """
    noise = result.noise if isinstance(result.noise, GaussianNoise) and not result.is_exact else GaussianNoise()
    residuals = (y - predictions) / (noise.compute_scales(y, predictions) / noise.compute_unit(y))
    return residuals if sigma is None else residuals / sigma


def format_residual(residual: float, unit: ResidualUnit) -> str:
    """Return `residual` followed by its `unit`. A relative residual is written as a percentage."""
    if unit is ResidualUnit.RELATIVE:
        return f"{100 * residual:.3g}% {unit.value}"
    return f"{residual:.4g} {unit.value}".strip()


def format_metrics(result: TargetResult, y: Array, predictions: Array, sigma: Array | None) -> str:
    """Return the RMSE of the scaled residuals, and R², as text. See `compute_scaled_residuals` for the arguments.

    R² is omitted unless all rows have the same noise, since otherwise the largest values would dominate it.
    """
    unit = get_residual_unit(result, sigma)
    residual_norm = linalg.norm(compute_scaled_residuals(result, y, predictions, sigma), check_finite=False)
    text = f"RMSE {format_residual(residual_norm / np.sqrt(len(y)), unit)}"
    centered_target_norm = linalg.norm(y - y.mean())
    if unit is not ResidualUnit.ABSOLUTE or len(y) < _MIN_R2_ROWS or centered_target_norm == 0:
        return text
    return f"{text}, R² {1 - (residual_norm / centered_target_norm) ** 2:.4f}"
