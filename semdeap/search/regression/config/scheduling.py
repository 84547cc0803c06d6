"""Settings that allocate the search budget. A slice is the unit of work between two checks of the budget."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SchedulerConfig:
    """The size of a slice, how many formulas are scored on all search rows, and when an exact fit ends the search.

    Scoring is slow compared with evolution, so the counts of scored formulas are small.

    Attributes:
        slice_work: Node evaluations times rows in a slice. It takes about 25 ms, which keeps a search responsive.
        slices_per_generation: Slices that count as one generation of the user's budget.
        scored_front_count: Formulas of a subpopulation's front that are scored without fitting.
        fitted_candidate_count: The best of those, which are then fitted under every noise model.
        imported_formula_count: Formulas that are kept from a warm start, and from stepwise linear regression.
        final_imported_count: The first of those, which enter model selection even if the main population drops them.
        skip_margin: Excess nats over the incumbent beyond which fitting cannot make a candidate the best.
        skip_margin_per_row: Further nats of that margin for each row.
        minimal_exact_size: Printed nodes of an exact formula that is unlikely to have a shorter equivalent.
        shrink_slices_per_node: Slices that are spent on shortening an exact formula, for each node beyond that size.
    """

    slice_work: int = 25_000_000
    slices_per_generation: int = 4
    scored_front_count: int = 6
    fitted_candidate_count: int = 2
    imported_formula_count: int = 12
    final_imported_count: int = 2
    skip_margin: float = 20.0
    skip_margin_per_row: float = 0.1
    minimal_exact_size: int = 10
    shrink_slices_per_node: int = 3


@dataclass(frozen=True)
class RestartConfig:
    """Restarts: short independent searches on samples of the rows.

    Attributes:
        base_rows: Rows of a sample, which suffice to identify a short formula without noise.
        rows_per_input: Further rows for each input that the basis library combines.
        rows_per_noise_ratio: Further rows when the noise is as large as the target's standard deviation.
        log2_row_factor_range: Range of the base-2 logarithm of a random factor on those rows, for diversity.
        max_slices: Slices of evolution after which a restart ends.
        max_stagnant_slices: Consecutive slices without improvement that end a restart earlier.
        min_improvement_per_row: Decrease in description length, in nats, that counts as an improvement.
        min_improvement: Lower bound on the total decrease, in nats, however few rows a restart has.
        random_noise_probability: Probability of drawing a noise model at random, since the incumbent's may be wrong.
        robust_loss_probability: Probability of a loss that no row dominates, where there is evidence of outliers.
        robust_loss_scale: Standard deviations of the residuals beyond which that loss grows only logarithmically.
    """

    base_rows: int = 64
    rows_per_input: int = 4
    rows_per_noise_ratio: int = 800
    log2_row_factor_range: tuple[float, float] = (-0.5, 0.7)
    max_slices: int = 12
    max_stagnant_slices: int = 2
    min_improvement_per_row: float = 0.1
    min_improvement: float = 1.0
    random_noise_probability: float = 0.25
    robust_loss_probability: float = 0.6
    robust_loss_scale: float = 3.0


@dataclass(frozen=True)
class MainPopulationConfig:
    """The main population, which lasts for the entire search and receives the restarts' results.

    Attributes:
        min_slices: Slices that it evolves for after each restart.
        max_slices: Upper bound on those slices, which increase while the incumbent is only an approximation.
        rounds_per_added_slice: Rounds of a restart and the main population after which they increase by 1.
        approximation_size: Printed nodes above which an inexact incumbent counts as an approximation. Few physical
            laws are longer.
        row_count: Rows that it uses until it gets half of `max_slices`; from then on it uses all search rows.
        exact_row_count: Rows that it uses once the incumbent is exact, which suffice to shorten it.
        max_high_leverage_fraction: Fraction of rows with a leverage near 1 below which the incumbent is also evolved
            without them, since it may have fitted outliers. 0 turns that off.
    """

    min_slices: int = 2
    max_slices: int = 16
    rounds_per_added_slice: int = 2
    approximation_size: int = 24
    row_count: int = 2000
    exact_row_count: int = 200
    max_high_leverage_fraction: float = 0.2
