"""Settings of constant optimization and parameter pruning."""

from dataclasses import dataclass, field

from semdeap.search.regression.config.kernel_config import KernelConfig


@dataclass(frozen=True)
class PruningConfig(KernelConfig):
    """Settings of the step that fixes parameters at simple values.

    The step selects the parameter with the smallest predicted loss increase divided by its benefit.

    Attributes:
        removal_benefit: Relative benefit of a coefficient or exponent of 0, which removes a term or a factor.
        integer_benefit: Relative benefit of a coefficient of ±1 or an integer exponent.
        half_integer_benefit: Relative benefit of a half-integer exponent, which still has a high structure cost.
        negligible_loss_increase: Loss increase, in residual variances, below which the same step fixes a further
            parameter. This saves one optimization for each such parameter.
        negligible_exponent_change: Change of an exponent below which the same step fixes it too, provided that the
            loss less than doubles.
    """

    removal_benefit: float = 2.0
    integer_benefit: float = 1.0
    half_integer_benefit: float = 0.4
    negligible_loss_increase: float = 2.0
    negligible_exponent_change: float = 0.02


@dataclass(frozen=True)
class OptimizerConfig(KernelConfig):
    """Stopping criteria of the Levenberg-Marquardt optimizer of a formula's constants.

    Attributes:
        relative_tolerance: Decrease of the loss, as a fraction of it, below which the optimizer abandons a formula
            that has not reached its loss threshold. Most offspring end here, after a few iterations.
        variance_tolerance: Decrease of the loss, in residual variances, below which any other formula has converged.
            A smaller one is statistically insignificant.
        predicted_decrease_ratio: Fraction of `variance_tolerance` that the linear model must predict for a step to be
            evaluated. It is below 1 because the model may underestimate the decrease.
        exact_fit_ratio: Fraction of the loss floor at which the optimizer stops. Continuing below the floor makes the
            constants of an exact fit accurate enough to be recognized as simple values.
        pruning: Settings of parameter pruning.
    """

    relative_tolerance: float = 0.03
    variance_tolerance: float = 0.02
    predicted_decrease_ratio: float = 0.1
    exact_fit_ratio: float = 1e-4
    pruning: PruningConfig = field(default_factory=PruningConfig)
