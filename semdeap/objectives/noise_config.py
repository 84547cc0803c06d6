"""Settings of the noise models and of outlier detection. They are a section of the solver's `SolverConfig`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutlierConfig:
    """When rows count as outliers.

    Attributes:
        default_fraction: Maximum fraction of rows that may be outliers under the noise setting "auto".
        robust_fraction: The same under "robust", where the user expects outliers.
        min_row_count: Rows below which a table has no outliers, since its noise cannot be estimated.
        min_median_ratio: Ratio of the largest residual to the median residual below which detection is skipped.
        min_stated_distance: Stated standard deviations within which a row is never an outlier.
        presence_cost: Nats to state that the table has outliers at all.
        cost_per_outlier: Nats for an outlier's sign and its magnitude among some eight decades, less the cost of a
            Gaussian residual.
        min_gaussian_distance: Standard deviations by which an outlier lies outside Gaussian inliers.
        gaussian_test_level: Probability that the largest of Gaussian inliers is rejected as too large.
        min_separation_ratio: Ratio of the smallest outlier's residual to the largest inlier's, for inliers that are
            not Gaussian.
        min_tail_spacings: The same separation, in mean spacings of a power-law tail fitted to the inliers.
        max_tail_rows: Largest inliers to which that tail is fitted; more would reach into the distribution's body.
        max_scanned_rows: Outliers that the cluster test examines, whose cost is quadratic in them.
        min_cluster_evidence: Log-likelihood ratio of a cluster, less the logarithm of the number of scanned
            intervals. Randomly scattered rows reach it in under 1% of tables.
    """

    default_fraction: float = 1 / 8
    robust_fraction: float = 1 / 3
    min_row_count: int = 7
    min_median_ratio: float = 5.0
    min_stated_distance: float = 4.0
    presence_cost: float = 2.0
    cost_per_outlier: float = 2.7
    min_gaussian_distance: float = 6.0
    gaussian_test_level: float = 0.01
    min_separation_ratio: float = 1.6
    min_tail_spacings: float = 5.0
    max_tail_rows: int = 20
    max_scanned_rows: int = 48
    min_cluster_evidence: float = 6.5


@dataclass(frozen=True)
class NoiseConfig:
    """Which noise models are compared, and their prior costs.

    Attributes:
        allows_heteroscedastic: Whether "auto" and "robust" consider relative noise and count noise.
        relative_noise_cost: Nats to name relative noise, which is almost as common as absolute noise.
        count_noise_cost: Nats to name count noise, which is rarer.
        form_heteroscedastic_cost: Further nats for either if a form is given, so that its constants are those of
            ordinary least squares unless the residuals reject constant variance.
        max_zero_fraction: Fraction of zero targets above which relative noise is implausible.
        min_plausible_std: Standard deviation of the residuals, relative to the target's scale, that few measurements
            reach. Smaller residuals are often a systematic error.
        implausible_std_cost: Nats for each factor of e below `min_plausible_std`. It matters only on very few rows.
        label_smoothing: Pseudo-rows added to each class, so that separable labels give finite constants.
        outliers: Outlier detection.
    """

    allows_heteroscedastic: bool = True
    relative_noise_cost: float = 0.3
    count_noise_cost: float = 1.5
    form_heteroscedastic_cost: float = 7.0
    max_zero_fraction: float = 0.1
    min_plausible_std: float = 0.003
    implausible_std_cost: float = 4.0
    label_smoothing: float = 0.15
    outliers: OutlierConfig = OutlierConfig()


DEFAULT_NOISE_CONFIG = NoiseConfig()
