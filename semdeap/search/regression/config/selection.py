"""Settings of the steps after the search, from model selection to the printed constants."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SelectionConfig:
    """Model selection and the Pareto front.

    Attributes:
        final_candidate_count: Best formulas that are fitted under every noise model.
        least_squares_final_candidate_count: Further ones, the best under ordinary least squares, which may predict
            better than the noise model with the minimum description length.
        rewrites_for_display: Whether formulas are rewritten into equivalent forms that are easier to read.
        max_attempts: Limit on selection attempts. Each uses more rows on which an earlier choice is undefined.
        max_promoted_rows: Such rows that each attempt adds to the rows that are compared on.
        front_margin: Excess nats over the selected formula beyond which a longer one only fits noise, and is omitted
            from the front.
        front_margin_per_row: Further nats of that margin for each row.
        max_front_error_ratio: Ratio to the previous entry's error that a longer formula must stay below to join the
            front.
    """

    final_candidate_count: int = 5
    least_squares_final_candidate_count: int = 2
    rewrites_for_display: bool = True
    max_attempts: int = 10
    max_promoted_rows: int = 100
    front_margin: float = 15.0
    front_margin_per_row: float = 0.02
    max_front_error_ratio: float = 0.999


@dataclass(frozen=True)
class SingularityConfig:
    """Shifting an input x to x + c where the data does not support a singularity at 0.

    Attributes:
        is_enabled: Whether any input is shifted.
        nearest_row_count: Rows nearest to 0, which must show the singularity for it to be retained.
        max_distance_fraction: Fraction of its range within which an input must approach 0.
        max_dense_fraction: Fraction of rows that may lie between the input's smallest magnitude and twice that. More
            indicate a lower bound above 0, which new rows will not cross.
    """

    is_enabled: bool = True
    nearest_row_count: int = 5
    max_distance_fraction: float = 0.02
    max_dense_fraction: float = 0.05


@dataclass(frozen=True)
class HeavyTailConfig:
    """Model selection where the residuals are far from Gaussian.

    Attributes:
        min_excess_kurtosis: Excess kurtosis above which residuals are heavy-tailed; that of the Laplace distribution.
        min_kurtosis_z_score: Standard errors by which it must also exceed 0, which matters on few rows.
        search_gain: Nats that the best of a search's many structures gains by chance, apart from its constants.
        max_supported_leverage: Mean leverage of the rows in which two formulas differ, below which many rows support
            each constant.
        high_leverage: Leverage above which a formula may have absorbed a row of the tail.
        max_evidence_leverage: Leverage above which a row is no evidence for the formula that fits it.
        min_absorbed_rows: High-leverage rows and outliers that indicate an absorbed tail. A steep law or a narrow
            peak has fewer.
        max_absorbed_fraction: Fraction of such rows above which they indicate only that the table is small.
    """

    min_excess_kurtosis: float = 3.0
    min_kurtosis_z_score: float = 3.0
    search_gain: float = 10.0
    max_supported_leverage: float = 0.15
    high_leverage: float = 0.5
    max_evidence_leverage: float = 0.9
    min_absorbed_rows: int = 5
    max_absorbed_fraction: float = 1 / 8


@dataclass(frozen=True)
class CanonicalizationConfig:
    """The choice among values of the constants that give the same fit.

    Attributes:
        max_fit_loss: Nats of fit that an alias may lose, since the spacing of the rows may have been rounded.
        max_flipped_constants: Constants whose signs change together.
        max_flip_sets: Sets of such constants that are tried, which bounds the time for a form with many.
        max_rows: Rows on which a periodic function's argument is refitted.
        max_step_ratio: Ratio to an input's smallest step from which a step skips a missing value of its grid.
    """

    max_fit_loss: float = 2.0
    max_flipped_constants: int = 3
    max_flip_sets: int = 200
    max_rows: int = 500
    max_step_ratio: float = 1.5


@dataclass(frozen=True)
class SnappingConfig:
    """Snapping constants to simple values: small fractions, alone or with a power of π.

    Attributes:
        is_enabled: Whether any constant is snapped.
        max_z_score: Standard errors from its estimate within which a constant may be snapped.
        exponent_denominator: A snapped exponent is a multiple of its reciprocal. 12 allows thirds and quarters.
        min_saving: Nats that snapping a constant must be expected to save on its own.
        min_joint_saving: The same if all constants are then snapped, which is itself evidence.
        max_joint_constants: Remaining constants up to which snapping all of them is tried.
        tolerance: Nats by which one snap may lengthen the description, since it makes the next one cheaper.
        max_saving: Upper estimate of the nats that one snap saves on noisy data. A formula is skipped if its excess
            description length is more than this for each constant.
    """

    is_enabled: bool = True
    max_z_score: float = 3.5
    exponent_denominator: int = 12
    min_saving: float = 5.0
    min_joint_saving: float = 0.5
    max_joint_constants: int = 4
    tolerance: float = 2.0
    max_saving: float = 6.0


@dataclass(frozen=True)
class InferenceConfig:
    """Standard errors of the constants. The user guide states both values.

    Attributes:
        chi_squared_level: Probability below which a χ² test rejects the stated uncertainties.
        confirming_odds: Posterior odds at which a fixed constant counts as known, and no longer widens the others'
            standard errors.
    """

    chi_squared_level: float = 0.01
    confirming_odds: float = 20.0


@dataclass(frozen=True)
class RoundingConfig:
    """The digits and magnitudes of the printed constants.

    Attributes:
        max_fit_loss: Nats by which rounding may lengthen the description of the residuals.
        precision_factors: Factors by which the rounding error is reduced in successive attempts, until the loss is
            within that bound.
        shrinks_saturated_scales: Whether the coefficients inside a saturated function are reduced.
        max_shrink_change: Sum of squared changes of all predictions that this may cause, relative to one row's mean
            squared residual. No test could detect it.
    """

    max_fit_loss: float = 1.0
    precision_factors: tuple[float, ...] = (1, 10, 1e3, 1e6)
    shrinks_saturated_scales: bool = True
    max_shrink_change: float = 0.01
