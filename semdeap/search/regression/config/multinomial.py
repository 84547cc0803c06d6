"""Settings of a classifier's joint refit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MultinomialConfig:
    """The refit of the one-versus-rest formulas as one multinomial logistic regression.

    A term's weight is in log-odds for each standard deviation of the term, and has a standard normal prior.

    Attributes:
        budget_fraction: Fraction of a time budget that is reserved for the refit of more than two classes.
        max_separable_error: Misclassified fraction below which the classes count as separable. Many formulas then fit
            equally well, so the margin decides.
        min_added_weight: Weight below which an added input does not widen the margin enough to be retained.
        intercept_prior_std: Prior standard deviation of an intercept, in log-odds, which leaves it nearly free.
        structure_cost_weight: Factor on the structure cost of the search's terms, since the prior already penalizes
            them.
        max_added_inputs: Inputs that may be added as linear terms, which bounds the time on a wide table.
        min_kept_size_fraction: Fraction of an oversized formula's nodes that a round of elimination keeps, so that the
            other weights can adapt.
        dropped_weak_fraction: Fraction of the added inputs below `min_added_weight` that a round drops, likewise.
        max_iterations: L-BFGS iterations in a round. Each round starts from the previous weights.
        min_rows: Rows that are used however short the budget.
        max_values: Bound on rows times inputs times formulas, which sets the rows that are used.
        values_per_second: The same bound for each second of a time budget.
    """

    budget_fraction: float = 0.25
    max_separable_error: float = 0.1
    min_added_weight: float = 0.55
    intercept_prior_std: float = 30.0
    structure_cost_weight: float = 0.4
    max_added_inputs: int = 100
    min_kept_size_fraction: float = 0.8
    dropped_weak_fraction: float = 0.25
    max_iterations: int = 40
    min_rows: int = 1000
    max_values: int = 4_000_000
    values_per_second: float = 450_000
