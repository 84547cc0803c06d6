"""Outlier detection: which rows are recording errors, and not part of the process that was measured."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from semdeap.jit.arrays import Array
from semdeap.objectives.noise_config import DEFAULT_NOISE_CONFIG, OutlierConfig

_GAUSSIAN_MEDIAN_MAGNITUDE = 0.67  # standard deviations; a heavy tail has a smaller median
_MEDIAN_MARGIN = 1.5  # allowed shortfall of that median, times the square root of the row count
_SUFFICIENT_MEDIAN_MAGNITUDE = 0.55  # always accepted, since real noise is never exactly Gaussian
_ACCEPTED_SKEWNESS = 0.5  # always accepted, likewise
_MIN_ENCODED_Z_SCORE = 3  # an outlier's magnitude is encoded as at least this many standard deviations
_MIN_CLUSTER_ROWS = 3


class OutlierCandidate(NamedTuple):
    """A set of rows that may be outliers.

    Attributes:
        description_length: Nats to describe all residuals if these rows are outliers.
        variance: The variance of the other rows' residuals.
        rows: The indices of the rows.
    """

    description_length: float
    variance: float
    rows: Array


def _are_gaussian(residuals: Array, std: float, config: OutlierConfig) -> bool:
    """Return whether `residuals` have the median magnitude, maximum and symmetry of Gaussian noise with `std`."""
    count = len(residuals)
    magnitudes = np.abs(residuals) / std
    centered = (residuals - residuals.mean()) / std
    min_median = min(_SUFFICIENT_MEDIAN_MAGNITUDE, _GAUSSIAN_MEDIAN_MAGNITUDE - _MEDIAN_MARGIN / math.sqrt(count))
    max_magnitude = special.ndtri(1 - config.gaussian_test_level / (2 * count))
    skewness_standard_error = math.sqrt(6 / (count + 6))
    max_skewness = max(_ACCEPTED_SKEWNESS, 2 * skewness_standard_error)
    is_symmetric = abs(np.mean(centered**3)) <= max_skewness * np.mean(centered**2) ** 1.5
    return bool(magnitudes.max() < max_magnitude and is_symmetric and np.median(magnitudes) > min_median)


def _are_beyond_tail(residuals: Array, outlier_counts: Array, min_variance: float, config: OutlierConfig) -> Array:
    """Return for each of `outlier_counts` whether that many largest `residuals` lie beyond the inliers' tail.

    Under a power-law tail, the spacings of the logarithms times their ranks are independent and exponentially
    distributed (Hill, 1975). The spacing between the outliers and the inliers must be far above their mean.
    """
    tail_count = min(config.max_tail_rows, len(residuals) // 3)
    descending_squares = np.sort(np.square(residuals - np.median(residuals)))[::-1]
    largest_squares = descending_squares[: outlier_counts[-1] + tail_count + 1]
    log_ratios = -np.diff(np.log(np.maximum(largest_squares, min_variance))) / 2
    spacings = log_ratios * np.arange(1, len(log_ratios) + 1)

    boundaries = outlier_counts - 1  # indices of the spacings between the smallest outlier and the largest inlier
    cumulative_spacings = np.cumsum(spacings)
    mean_spacings = (cumulative_spacings[boundaries + tail_count] - cumulative_spacings[boundaries]) / tail_count
    mean_spacings = np.minimum(mean_spacings, 1.0)  # a heavier tail would have no mean to estimate
    is_separated = log_ratios[boundaries] > math.log(config.min_separation_ratio)
    return is_separated & (spacings[boundaries] > config.min_tail_spacings * mean_spacings)


def list_outlier_candidates(
    residuals: Array, max_count: int, degrees_of_freedom: float, min_variance: float, config: OutlierConfig
) -> Iterator[OutlierCandidate]:
    """Yield each set of the largest residuals that is separated from the rest, by increasing description length.

    Args:
        residuals: The weighted residuals, of shape (rows,).
        max_count: The maximum number of rows in a set.
        degrees_of_freedom: The number of rows less the number of fitted constants.
        min_variance: The variance below which residuals are rounding error.
    """
    squares = np.square(residuals)
    ascending_squares = np.sort(squares)
    outlier_counts = np.arange(1, max_count + 1)
    inlier_counts = len(squares) - outlier_counts
    inlier_degrees_of_freedom = degrees_of_freedom - outlier_counts
    variances = np.maximum(np.cumsum(ascending_squares)[inlier_counts - 1] / inlier_degrees_of_freedom, min_variance)

    smallest_outlier_squares = ascending_squares[inlier_counts]
    largest_inlier_squares = ascending_squares[inlier_counts - 1]
    thresholds = config.min_gaussian_distance**2 * variances
    is_beyond_gaussian = (smallest_outlier_squares > thresholds) & (largest_inlier_squares < thresholds)
    is_beyond_tail = _are_beyond_tail(residuals, outlier_counts, min_variance, config)

    inlier_costs = inlier_counts / 2 * np.log(variances) + inlier_degrees_of_freedom / 2
    index_costs = -special.betaln(outlier_counts + 1, inlier_counts + 1) - math.log(len(squares) + 1)
    encoded_squares = np.maximum(smallest_outlier_squares, _MIN_ENCODED_Z_SCORE**2 * variances)
    magnitude_costs = np.cumsum(np.log(encoded_squares) / 2 + config.cost_per_outlier)
    description_lengths = inlier_costs + index_costs + magnitude_costs + config.presence_cost

    indices = np.flatnonzero(is_beyond_gaussian | is_beyond_tail)
    for index in indices[description_lengths[indices].argsort()]:
        is_outlier = squares >= smallest_outlier_squares[index]
        if is_beyond_tail[index] or _are_gaussian(residuals[~is_outlier], math.sqrt(variances[index]), config):
            yield OutlierCandidate(description_lengths[index], variances[index], np.flatnonzero(is_outlier))


class ClusterTest:
    """Tests whether some rows are concentrated in one category or range of an input, which recording errors are not.

    It is Kulldorff's scan statistic (1997) over the intervals of each input.

    Args:
        X: The inputs, of shape (rows, inputs).
    """

    def __init__(self, X: Array, config: OutlierConfig = DEFAULT_NOISE_CONFIG.outliers) -> None:
        self._X = X
        self._config = config
        self._cached_results: dict[bytes, bool] = {}

    @functools.cached_property
    def _sorted_columns(self) -> Array:
        return np.sort(self._X.T, axis=1)

    def _scan_input(self, input_index: int, rows: Array) -> float:
        """Return the largest log-likelihood ratio of an interval of one input that has an excess of `rows`."""
        column = self._sorted_columns[input_index]
        values = np.sort(self._X[rows, input_index])
        first, last = np.triu_indices(len(rows), 1)
        expected = (column.searchsorted(values, "right")[last] - column.searchsorted(values)[first]) / len(column)
        observed = (last - first + 1) / len(rows)
        divergences = special.rel_entr(observed, expected) + special.rel_entr(1 - observed, 1 - expected)
        return len(rows) * float(np.max(divergences, where=observed > expected, initial=0.0))

    def is_clustered(self, rows: Array) -> bool:
        """Return whether the inputs predict that a row's index is among `rows`."""
        rows = rows[: self._config.max_scanned_rows]
        if len(rows) < _MIN_CLUSTER_ROWS:
            return False
        key = rows.tobytes()
        if key not in self._cached_results:
            input_count = self._X.shape[1]
            interval_count = input_count * math.comb(len(rows), 2)
            threshold = self._config.min_cluster_evidence + math.log(interval_count)
            self._cached_results[key] = any(self._scan_input(index, rows) > threshold for index in range(input_count))
        return self._cached_results[key]
