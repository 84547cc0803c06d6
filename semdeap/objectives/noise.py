"""Noise models. Each defines the loss to minimize under it, and the description length of the residuals."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.cross_entropy import compute_cross_entropies
from semdeap.objectives.noise_config import DEFAULT_NOISE_CONFIG, NoiseConfig
from semdeap.objectives.outliers import ClusterTest, OutlierCandidate, list_outlier_candidates
from semdeap.objectives.residuals import ResidualLoss

# The standard deviation of each Gaussian noise model is proportional to this power of the prediction.
_EXPONENTS = {"absolute": 0.0, "relative": 1.0, "counts": 0.5}
NOISE_NAMES = ("auto", *_EXPONENTS, "robust")

EXACT_FIT_TOLERANCE = 1e-9  # relative to the target's scale; a smaller error is no reason to prefer a formula
_FLOAT_TOLERANCE = 2e-15  # the same relative to the target's magnitude, which may be far above its scale
_MAX_SCALE = 10.0  # standard deviations of the target; the rest of its magnitude is an offset
_MIN_VARIANCE = 1e-300  # keeps its logarithm finite
_MIN_DEGREES_OF_FREEDOM = 0.5  # for a formula with as many constants as there are rows
_MIN_INLIER_DEGREES_OF_FREEDOM = 4  # to estimate the variance that outliers are measured against
_SIMILAR_WEIGHT_RATIO = 1.5
_SIMILAR_WEIGHT_FRACTION = 0.9  # of the rows, which must be within that ratio


class NoiseFit(NamedTuple):
    """A noise model fitted to the residuals of some predictions.

    Attributes:
        description_length: Nats to describe the targets, given the predictions.
        std: The standard deviation of the weighted residuals.
        weights: The weights for the next fit, of shape (rows,). They are 0 for outliers.
        is_exact: Whether the residuals are only rounding error.
    """

    description_length: float
    std: float
    weights: Array
    is_exact: bool = False

    def has_similar_weights(self, other: NoiseFit) -> bool:
        """Return whether `other` has the same outliers, and nearly the same weights on most rows."""
        is_similar = self.weights <= _SIMILAR_WEIGHT_RATIO * other.weights
        is_similar &= other.weights <= _SIMILAR_WEIGHT_RATIO * self.weights
        has_same_outliers = np.array_equal(self.weights == 0, other.weights == 0)
        return has_same_outliers and bool(is_similar.mean() > _SIMILAR_WEIGHT_FRACTION)


class NoiseModel(Protocol):
    """A distribution of the targets `y` around a formula's predictions. All arrays have the shape (rows,)."""

    @property
    def name(self) -> str:
        """The name that users see."""

    @property
    def exponent(self) -> float:
        """The power of the prediction to which the standard deviation is proportional."""

    def compute_scales(self, y: Array, predictions: Array) -> Array:
        """Return each row's standard deviation under `predictions`, up to a common factor."""

    def compute_unit(self, y: Array) -> float:
        """Return that common factor: the size of a weighted residual of 1, in the noise model's units."""

    def fit_residuals(
        self, y: Array, weights: Array, predictions: Array, constant_count: int, cluster_test: ClusterTest | None = None
    ) -> NoiseFit:
        """Fit the noise model to the residuals of `predictions`.

        Args:
            weights: The inverse of each row's standard deviation as the user gives it, up to a factor.
            constant_count: The number of constants that were fitted to `y`.
            cluster_test: A test on the same rows. Without it, outliers are detected from the residuals alone.
        """

    def create_loss(self, y: Array, weights: Array) -> ResidualLoss:
        """Return the loss to minimize, under the `weights` of a `NoiseFit`."""


def compute_floored_magnitudes(values: Array, y: Array) -> Array:
    """Return `abs(values)`, but at least half the smallest nonzero `abs(y)`, so that no weight becomes infinite."""
    smallest_magnitude = np.min(np.abs(y), where=y != 0, initial=np.abs(y).max() or 1.0)
    return np.maximum(np.abs(values), smallest_magnitude / 2)


def _compute_squared_scale(y: Array, weights: Array) -> float:
    """Return the mean square of the weighted target, without any offset that is far larger than its variation."""
    relative_weights = np.square(weights / weights.max())
    centered = y - relative_weights @ y / relative_weights.sum()
    return min(np.mean(np.square(weights * y)), _MAX_SCALE**2 * np.mean(np.square(weights * centered)))


def compute_rounding_variance(y: Array, weights: Array) -> float:
    """Return the variance of weighted residuals below which a fit to `y` is exact."""
    float_variance = _FLOAT_TOLERANCE**2 * np.mean(np.square(weights * y))
    return float(max(EXACT_FIT_TOLERANCE**2 * _compute_squared_scale(y, weights), float_variance, _MIN_VARIANCE))


def replace_nonfinite_length(description_length: float) -> float:
    """Return `description_length` if it is finite, and otherwise infinity, which sorts last."""
    return description_length if math.isfinite(description_length) else math.inf


@dataclass(frozen=True)
class GaussianNoise:
    """Gaussian noise whose standard deviation is proportional to a power of the prediction; a `NoiseModel`.

    Attributes:
        exponent: That power.
        max_outlier_fraction: The maximum fraction of rows that may be outliers, which get a weight of 0.
        prior_cost: Nats that are added to the description length.
        stated_std: The standard deviation of a weighted residual if the user has stated it, and otherwise 0.
        config: The prior costs and the outlier tests. It does not take part in comparisons.
    """

    exponent: float = 0.0
    max_outlier_fraction: float = 0.0
    prior_cost: float = 0.0
    stated_std: float = 0.0
    config: NoiseConfig = field(default=DEFAULT_NOISE_CONFIG, compare=False, repr=False)

    @property
    def name(self) -> str:
        """The name of the noise model, regardless of outliers."""
        return next(name for name, exponent in _EXPONENTS.items() if exponent == self.exponent)

    def compute_scales(self, y: Array, predictions: Array) -> Array:
        """Return each row's standard deviation under `predictions`, up to a common factor."""
        if not self.exponent:
            return np.full(len(y), self.compute_unit(y))
        return compute_floored_magnitudes(predictions, y) ** self.exponent * self.compute_unit(y)

    def compute_unit(self, y: Array) -> float:
        """Return that common factor, which keeps the squares of a tiny target `y` from underflowing."""
        return float(np.abs(y).max() or 1.0) ** (1 - self.exponent)

    def _get_exponent_cost(self) -> float:
        """Return the nats to name `exponent`."""
        costs = {"absolute": 0.0, "relative": self.config.relative_noise_cost, "counts": self.config.count_noise_cost}
        return costs[self.name]

    def _are_outliers(self, rows: Array, y: Array, residuals: Array, cluster_test: ClusterTest | None) -> bool:
        """Return whether `rows`, whose `residuals` are extreme, are not part of the measured process.

        Equal targets count once: a code such as -999 is one error, and many zeros are no evidence of an exact law.
        """
        config = self.config.outliers
        if np.abs(residuals[rows]).min() < config.min_stated_distance * self.stated_std / self.compute_unit(y):
            return False
        _, first_indices = np.unique(y[rows], return_index=True)
        distinct_rows = rows[np.sort(first_indices)]
        distinct_inlier_count = len(np.unique(np.delete(y, rows)))
        if len(distinct_rows) > 2 * self.max_outlier_fraction * distinct_inlier_count:
            return False
        expects_outliers = self.max_outlier_fraction >= config.robust_fraction
        return expects_outliers or cluster_test is None or not cluster_test.is_clustered(distinct_rows)

    def _find_outliers(
        self,
        y: Array,
        residuals: Array,
        degrees_of_freedom: float,
        rounding_variance: float,
        cluster_test: ClusterTest | None,
    ) -> OutlierCandidate | None:
        """Return the set of outliers with the minimum description length, or None if no set qualifies."""
        config = self.config.outliers
        max_count = max(1, int(self.max_outlier_fraction * len(y)))
        max_count = min(max_count, int(degrees_of_freedom) - _MIN_INLIER_DEGREES_OF_FREEDOM)
        if not self.max_outlier_fraction or len(y) < config.min_row_count or max_count < 1:
            return None
        magnitudes = np.abs(residuals)
        # This compares the maximum with the median, without sorting.
        if 2 * np.count_nonzero(config.min_median_ratio * magnitudes < magnitudes.max()) < len(y):
            return None
        for candidate in list_outlier_candidates(residuals, max_count, degrees_of_freedom, rounding_variance, config):
            if self._are_outliers(candidate.rows, y, residuals, cluster_test):
                return candidate
        return None

    def fit_residuals(
        self, y: Array, weights: Array, predictions: Array, constant_count: int, cluster_test: ClusterTest | None = None
    ) -> NoiseFit:
        """Select the variance and the outliers with the minimum description length. See `NoiseModel`."""
        weights = weights / self.compute_scales(y, predictions)
        residuals = weights * (y - predictions)
        rounding_variance = compute_rounding_variance(y, weights)
        min_plausible_variance = self.config.min_plausible_std**2 * _compute_squared_scale(y, weights)
        log_weight_sum = np.log(weights[weights > 0]).sum()

        degrees_of_freedom = max(len(y) - constant_count, _MIN_DEGREES_OF_FREEDOM)
        variance = max(residuals @ residuals / degrees_of_freedom, rounding_variance)
        description_length = len(y) / 2 * math.log(variance) + degrees_of_freedom / 2
        if variance > rounding_variance:
            outliers = self._find_outliers(y, residuals, degrees_of_freedom, rounding_variance, cluster_test)
            if outliers and outliers.description_length < description_length:
                description_length = outliers.description_length
                variance = outliers.variance
                weights[outliers.rows] = 0

        if rounding_variance < variance < min_plausible_variance:
            description_length += self.config.implausible_std_cost * math.log(min_plausible_variance / variance) / 2
        description_length += self._get_exponent_cost() + self.prior_cost - log_weight_sum
        is_exact = variance <= rounding_variance
        return NoiseFit(replace_nonfinite_length(description_length), variance**0.5, weights, is_exact)

    def create_loss(self, y: Array, weights: Array) -> ResidualLoss:
        """Return the weighted sum of squared errors."""
        return ResidualLoss.create_squared(y, weights)


@dataclass(frozen=True)
class LabelNoise:
    """Bernoulli noise: each target is 0 or 1, and the prediction is the log-odds of 1; a `NoiseModel`.

    Attributes:
        offset: The amount by which a prediction exceeds the log-odds in the rows, because of the class weights.
        config: The label smoothing. It does not take part in comparisons.
    """

    name: ClassVar[str] = "labels"
    exponent: ClassVar[float] = 0.0
    offset: float = 0.0
    config: NoiseConfig = field(default=DEFAULT_NOISE_CONFIG, compare=False, repr=False)

    def compute_scales(self, y: Array, predictions: Array) -> Array:
        """Return ones, since the deviance already accounts for each row's variance."""
        return np.ones(len(y))

    def compute_unit(self, y: Array) -> float:
        """Return 1, since labels have no unit."""
        return 1.0

    def fit_residuals(
        self, y: Array, weights: Array, predictions: Array, constant_count: int, cluster_test: ClusterTest | None = None
    ) -> NoiseFit:
        """Return a fit whose description length is the weighted cross-entropy. See `NoiseModel`."""
        description_length = float(weights**2 @ compute_cross_entropies(predictions - self.offset, y))
        return NoiseFit(replace_nonfinite_length(description_length), 1.0, weights)

    def create_loss(self, y: Array, weights: Array) -> ResidualLoss:
        """Return the deviance on the smoothed labels `y`."""
        smoothing = self.config.label_smoothing
        probabilities = y + (1 - 2 * y) * smoothing / (len(y) + 2 * smoothing)
        return ResidualLoss.create_logistic(probabilities, weights, self.offset)


def has_dominant_value(y: Array) -> bool:
    """Return whether over half of `y` is one value, as in insurance claims that are mostly 0."""
    return bool(2 * np.count_nonzero(y == np.median(y)) > len(y))


def _list_heteroscedastic_exponents(y: Array, config: NoiseConfig) -> list[float]:
    """Return the nonzero noise exponents that are plausible for the target `y`."""
    exponents = []
    if np.ptp(np.abs(y)) > 0 and np.mean(y == 0) <= config.max_zero_fraction and not has_dominant_value(y):
        exponents.append(_EXPONENTS["relative"])
    if np.ptp(y) > 0 and y.min() >= 0:
        exponents.append(_EXPONENTS["counts"])
    return exponents


def list_noise_models(
    noise_name: str,
    y: Array,
    *,
    has_form: bool = False,
    stated_std: float = 0.0,
    config: NoiseConfig = DEFAULT_NOISE_CONFIG,
) -> list[GaussianNoise]:
    """Return the noise models among which to select.

    Args:
        noise_name: One of `NOISE_NAMES`.
        y: The target, of shape (rows,).
        has_form: Whether the user has fixed the formula's structure.
        stated_std: See `GaussianNoise`. Stated noise is absolute, unless `noise_name` is "relative" or "counts".
    """
    if noise_name in ("relative", "counts"):
        return [GaussianNoise(_EXPONENTS[noise_name], config=config)]
    outlier_fractions = {
        "absolute": 0.0,
        "auto": config.outliers.default_fraction,
        "robust": config.outliers.robust_fraction,
    }
    outlier_fraction = outlier_fractions[noise_name]
    models = [GaussianNoise(0.0, outlier_fraction, stated_std=stated_std, config=config)]
    if stated_std or noise_name == "absolute":
        return models
    if config.allows_heteroscedastic:
        prior_cost = config.form_heteroscedastic_cost if has_form else 0.0
        for exponent in _list_heteroscedastic_exponents(y, config):
            models.append(GaussianNoise(exponent, outlier_fraction, prior_cost, config=config))
    if noise_name == "auto":
        models.insert(0, GaussianNoise(config=config))
    return models
