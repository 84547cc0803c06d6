"""Settings of the methods that compute formulas directly, without evolution."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InitialFormulaConfig:
    """The steps before the first restart.

    Attributes:
        greedy_input_count: Inputs that are ranked one at a time, each given the earlier ones. The rest are ranked in
            one step, which is cheaper on a wide table.
        ranking_degree: Degree of the polynomial in an input's ranks that measures its relevance. A degree above 1
            detects effects that are not monotonic.
        max_linear_terms: Terms of stepwise linear regression, which bounds its cost on a wide table.
        form_sample_count: Random initial values of a form's constants, since their magnitudes are unknown.
        std_scale_probability: Probability that such a value derives from a column's standard deviation, as a width
            does, and not from one of its values.
        form_scale_exponents: Powers of that scale, drawn uniformly, so that a repeated one is more probable.
        form_signs: Signs of such a value, drawn likewise.
        form_log_jitter_std: Standard deviation of the logarithm of a random factor on such a value, for diversity.
    """

    greedy_input_count: int = 12
    ranking_degree: int = 3
    max_linear_terms: int = 100
    form_sample_count: int = 200
    std_scale_probability: float = 0.3
    form_scale_exponents: tuple[int, ...] = (1, 1, -1, -1, 0, 0, 2, -2)
    form_signs: tuple[int, ...] = (1, 1, -1)
    form_log_jitter_std: float = 0.5


@dataclass(frozen=True)
class SparseFitConfig:
    """Sparse regression on the basis library, which initializes some restarts.

    Attributes:
        is_enabled: Whether any restart is initialized by sparse regression.
        noise_model_count: Best noise models whose first restart uses it. Others would repeat the same fits.
        max_rows: Rows of such a restart, which suffice to identify an exact formula.
        formulas_per_slice: Formulas that are optimized between two checks of the budget.
        max_forward_terms: Terms that forward selection adds before backward elimination. Overshooting finds exact
            sums that greedy selection misses.
        max_sum_terms: Terms of an inexact sum that is worth optimizing.
        max_product_factors: Factors of an inexact product that is worth optimizing.
        exponential_cost: Further nats for a basis function inside an exponential, which is rarer than a power.
        max_weight_quantile: Quantile at which the weights of a fit to log|y| are capped, or the largest targets alone
            would determine it.
        first_pass_divisor: Divisor of the library's size that gives the number of basis functions in the
            first pass, which uses only the cheapest.
        min_first_pass_functions: Lower bound on the basis functions of the first pass.
        rational_row_count: Rows on which exact rational functions are sought. It also bounds their monomials.
        rational_surplus_rows: Rows beyond the number of monomials, so that a linear dependency is not trivial.
        rational_input_count: Best-ranked inputs that those may use.
        max_rational_degree: Highest total degree of their monomials.
    """

    is_enabled: bool = True
    noise_model_count: int = 2
    max_rows: int = 200
    formulas_per_slice: int = 30
    max_forward_terms: int = 24
    max_sum_terms: int = 5
    max_product_factors: int = 10
    exponential_cost: float = 4.0
    max_weight_quantile: float = 0.7
    first_pass_divisor: int = 10
    min_first_pass_functions: int = 30
    rational_row_count: int = 130
    rational_surplus_rows: int = 4
    rational_input_count: int = 8
    max_rational_degree: int = 13


@dataclass(frozen=True)
class SymmetryConfig:
    """Detection of symmetries in the incumbent, which lets a restart search in fewer variables.

    Attributes:
        probability: Probability that a restart looks for a symmetry. 0 turns detection off.
        row_count: Rows on which the incumbent's gradient is evaluated.
        min_tolerance: Relative violation of a symmetry that is always accepted.
        tolerance_range: Ratio of the largest tolerance to `min_tolerance`. Each attempt draws one log-uniformly, since
            the incumbent only approximates the true formula.
        row_quantile: Fraction of rows on which a symmetry must hold; on the others the approximation may be poor.
        power_law_tolerance_ratio: Variation of an input's elasticity, relative to the tolerance, below which the
            input is factored out as a power.
        power_law_spread_factor: That limit is also multiplied by this factor times the largest variation of any
            input's elasticity, if the product is below 1. Otherwise a nearly flat function would lose all inputs.
        exponents: Exponents of one variable, relative to another, that are tried in a product.
        guaranteed_attempts: Detections of the same reduction that always lead to a restart. After that, the
            probability is inversely proportional to the number of detections.
    """

    probability: float = 0.6
    row_count: int = 100
    min_tolerance: float = 0.04
    tolerance_range: float = 10.0
    row_quantile: float = 0.7
    power_law_tolerance_ratio: float = 0.1
    power_law_spread_factor: float = 3.0
    exponents: tuple[int, ...] = (1, -1, 2, -2, 3, -3)
    guaranteed_attempts: int = 2


@dataclass(frozen=True)
class AdditiveModelConfig:
    """The additive model (MARS), which captures many weak effects after the search.

    Attributes:
        is_enabled: Whether it is fitted.
        min_rows: Row count up to which it is skipped, since a restart on noisy data already uses as many.
        max_rows: Rows that it is fitted to, which bounds its time and memory.
        max_library_functions: Univariate functions that it takes from the basis library.
        max_subexpressions: Subexpressions that it takes from the formulas of the search.
        max_terms: Terms of the forward pass: about twice as many as fit the size limit, since the weakest are dropped.
        max_parent_terms: First terms that later terms may multiply, which bounds the number of candidate products.
        max_discrete_values: Distinct values up to which an input is discrete. It then gets no function with an inner
            constant, which would be unconstrained between the values.
        candidate_count: Best additive models that enter model selection.
    """

    is_enabled: bool = True
    min_rows: int = 200
    max_rows: int = 10_000
    max_library_functions: int = 600
    max_subexpressions: int = 200
    max_terms: int = 30
    max_parent_terms: int = 12
    max_discrete_values: int = 8
    candidate_count: int = 4
