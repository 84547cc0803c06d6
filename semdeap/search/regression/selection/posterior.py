"""The Laplace approximation of the posterior of a formula's constants."""

import math

import numpy as np
from scipy import linalg

from semdeap.jit.arrays import Array
from semdeap.search.regression.expression.nodes import is_exponent, set_constant
from semdeap.search.regression.selection.description_length import ScoredFormula, get_prior_stds

_MIN_STD = 1e-17  # below the precision of a float, and safe to divide by
_MAX_LOG_CHANGE = 9  # of a coefficient; the Gaussian approximation does not hold further away


def _get_log_scale_mask(scored: ScoredFormula) -> Array:
    """Return for each constant of `scored` whether it varies on a logarithmic scale: a nonzero coefficient does."""
    nodes = scored.formula[scored.parameter_nodes]
    return ~is_exponent(nodes) & (nodes["value"] != 0)


def replace_precision(scored: ScoredFormula, jacobian: Array) -> ScoredFormula:
    """Return `scored` with the precision of its constants computed from `jacobian`, of residuals with variance 1."""
    scales = np.where(_get_log_scale_mask(scored), scored.formula["value"][scored.parameter_nodes], 1.0)
    prior_factor = np.diag(1 / get_prior_stds(scored.formula, scored.parameter_nodes))
    return scored._replace(precision_factor=np.linalg.qr(np.vstack([jacobian * scales, prior_factor]), mode="r"))


class ConstantPosterior:
    """A Gaussian over the exponents and the logarithms of the coefficients of `scored`, conditioned step by step.

    Args:
        precision_scale: A factor by which all standard deviations are divided.

    Attributes:
        values: The conditional mean of each constant, of shape (parameters,).
        has_log_scale: For each constant, whether the Gaussian is over its logarithm.
        free_indices: The indices of the constants that are not fixed yet.
    """

    def __init__(self, scored: ScoredFormula, precision_scale: float = 1.0) -> None:
        parameter_count = len(scored.parameter_nodes)
        self.values = scored.formula["value"][scored.parameter_nodes]
        self.has_log_scale = _get_log_scale_mask(scored)
        self.free_indices = list(range(parameter_count))
        self._scored = scored
        inverse = linalg.solve_triangular(scored.precision_factor, np.eye(parameter_count), check_finite=False)
        self._covariance_factor = inverse / precision_scale

    def compute_std(self, index: int) -> float:
        """Return the standard deviation of constant `index`, which is relative if it has a logarithmic scale."""
        return max(float(np.linalg.norm(self._covariance_factor[index])), _MIN_STD)

    def compute_standard_error(self, index: int) -> float:
        """Return the absolute standard deviation of constant `index`."""
        scale = abs(self.values[index]) if self.has_log_scale[index] else 1.0
        return self.compute_std(index) * scale

    def fix_constant(self, index: int, value: float) -> None:
        """Condition on constant `index` having `value`. The free constants move to compensate."""
        step = math.log(value / self.values[index]) if self.has_log_scale[index] else value - self.values[index]
        self.free_indices.remove(index)
        std = self.compute_std(index)
        direction = self._covariance_factor[index] / std
        responses = self._covariance_factor @ direction
        changes = np.zeros(len(self.values))
        changes[self.free_indices] = responses[self.free_indices] * step / std
        factors = np.exp(changes.clip(-_MAX_LOG_CHANGE, _MAX_LOG_CHANGE))
        self.values = np.where(self.has_log_scale, self.values * factors, self.values + changes)
        self.values[index] = value
        self._covariance_factor = self._covariance_factor - np.outer(responses, direction)

    def build_formula(self) -> Array:
        """Return a copy of the scored formula whose constants have the current `values`."""
        formula = self._scored.formula.copy()
        for node, value in zip(self._scored.parameter_nodes, self.values, strict=True):
            set_constant(formula, node, value)
        return formula
