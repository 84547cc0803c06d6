"""Settings of the description length by which formulas are compared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScoringConfig:
    """Fitting by iteratively reweighted least squares, and the comparison of noise models.

    Attributes:
        max_reweightings: Rounds of fitting the constants and updating the weights.
        weight_tolerance: Relative change of every weight below which those rounds end.
        max_iterations: Levenberg–Marquardt iterations in a round.
        high_leverage: Leverage above which one row alone determines a constant, as under a spike.
        high_leverage_cost: Further nats for each such row, since the constant generalizes to no other row.
        min_comparison_rows: Rows that are needed to compare two noise models by their prediction errors.
        min_error_reduction: Fraction of the target's variance by which ordinary least squares must predict better to
            override the description length.
    """

    max_reweightings: int = 4
    weight_tolerance: float = 0.03
    max_iterations: int = 20
    high_leverage: float = 0.99
    high_leverage_cost: float = 2.0
    min_comparison_rows: int = 60
    min_error_reduction: float = 0.002


@dataclass(frozen=True)
class ExtrapolationConfig:
    """The penalty for a formula's behaviour between the rows and just beyond them.

    Each cost is in nats, and is about the negative logarithm of how often a true physical law behaves so.

    Attributes:
        is_enabled: Whether the penalty is added to the description length.
        point_count: Synthetic points between the rows, and as many beyond them.
        range_factor: Factor by which each input's range is stretched for the points beyond the rows.
        log_scale_median_fraction: A positive input is treated on a logarithmic scale if its median lies within this
            fraction of its range from its minimum.
        overshoot_margin: Fraction of the target's range by which a formula may leave that range at no cost.
        interpolation_singularity_cost: For a pole or a domain violation between the rows.
        extrapolation_singularity_cost: For one beyond the rows. It also bounds the cost of divergence.
        interpolation_sign_cost: For a sign that the target never has, on or between the rows.
        extrapolation_sign_cost: For such a sign beyond the rows.
        weak_effect_ratio: Median absolute residuals below which a change of the prediction may only fit noise.
        max_growth_ratio: Ratio of a weak effect's change outside the last row to its change inside, above which it
            counts as divergence.
        max_cost_per_row: Bound on the costs that scale with the rows, so that a much better fit is always preferred.
        singularity_row_cost_fraction: Fraction of that bound that a singularity between the rows costs.
    """

    is_enabled: bool = True
    point_count: int = 400
    range_factor: float = 1.3
    log_scale_median_fraction: float = 0.3
    overshoot_margin: float = 0.3
    interpolation_singularity_cost: float = 6.0
    extrapolation_singularity_cost: float = 2.0
    interpolation_sign_cost: float = 4.0
    extrapolation_sign_cost: float = 1.5
    weak_effect_ratio: float = 6.0
    max_growth_ratio: float = 2.0
    max_cost_per_row: float = 0.1
    singularity_row_cost_fraction: float = 0.2
