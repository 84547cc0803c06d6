"""Settings of the library of basis functions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BasisLibraryConfig:
    """Size of the basis library, and grids of initial values for the constants inside its functions.

    The grids need only be fine enough for the optimizer to converge from the nearest point. Their unit is the
    half-range of the function's argument over the samples.

    Attributes:
        max_family_size: Basis functions per family, such as the cubic monomials, so that none dominates.
        max_paired_inputs: Highest ranked inputs that occur in functions of `x ± y`. This and the next four limits
            exist because their families grow combinatorially.
        max_quadratic_inputs: Highest ranked inputs that occur in monomials of degree 2.
        max_cubic_inputs: The same for degree 3.
        max_quartic_inputs: The same for degree 4.
        polynomial_input_counts: Pairs of a degree and that number of inputs, for monomials without negative exponents.
        root_exponents: Fractional exponents that are applied to single inputs.
        max_statistics_samples: Samples from which the ranges and quantiles of arguments are estimated.
        distinct_value_samples: Samples among which an argument's distinct values are counted; few, to sort quickly.
        max_unscaled_argument: Magnitude from which a function of an unscaled argument is omitted, since it would
            oscillate or saturate. Logarithms are exempt.
        exponential_rates: Rates of `exp(c*x)`, per half-range.
        singularity_distances: Distances of the singularity of `log(x + c)` or `1/(x + c)` from the nearest sample, in
            half-ranges.
        center_quantiles: Quantiles of the argument at which sigmoids and thresholds are centered.
        sigmoid_steepness: Scale of a centered sigmoid's argument, per half-range.
        mean_sigmoid_argument: Mean magnitude of the argument of a sigmoid centered at 0, where it is nonlinear.
        domain_coverage: Fraction of a bounded domain, such as that of asin, which a scaled argument reaches.
        min_frequency: Lowest angular frequency of a periodic function, in radians per half-range.
        frequency_step: Spacing of its frequencies, in the same unit.
        total_frequencies: Frequencies that are divided among the inputs, which bounds the library's size.
        samples_per_frequency: Samples that each of those requires, since fewer cannot resolve another frequency.
        min_input_frequencies: Lower bound on the frequencies of each input.
        product_frequencies: Frequencies of each product or reciprocal of inputs.
        peak_widths: Widths of Gaussian and Lorentzian peaks, in half-ranges.
        total_peak_centers: Peak centers that are divided among the inputs, which bounds the library's size.
        min_input_peak_centers: Lower bound on the peak centers of each input.
        max_matrix_values: Basis functions times samples in a basis matrix, which bounds its memory and scan time.
        min_matrix_functions: Basis functions that a basis matrix may have, however many samples there are.
    """

    max_family_size: int = 400
    max_paired_inputs: int = 8
    max_quadratic_inputs: int = 10
    max_cubic_inputs: int = 6
    max_quartic_inputs: int = 5
    polynomial_input_counts: tuple[tuple[int, int], ...] = ((4, 2), (5, 2), (6, 2), (7, 1), (8, 1), (9, 1))
    root_exponents: tuple[float, ...] = (0.5, -0.5, 1.5, -1.5)
    max_statistics_samples: int = 2000
    distinct_value_samples: int = 50
    max_unscaled_argument: float = 60.0
    exponential_rates: tuple[float, ...] = (-6, -2, -0.7, 0.7, 2, 6)
    singularity_distances: tuple[float, ...] = (0.05, 0.4, 2.0)
    center_quantiles: tuple[float, ...] = (0.15, 0.32, 0.5, 0.68, 0.85)
    sigmoid_steepness: float = 3.0
    mean_sigmoid_argument: float = 1.5
    domain_coverage: float = 0.9
    min_frequency: float = 0.8
    frequency_step: float = 1.1
    total_frequencies: int = 60
    samples_per_frequency: int = 3
    min_input_frequencies: int = 6
    product_frequencies: int = 5
    peak_widths: tuple[float, ...] = (0.08, 0.3)
    total_peak_centers: int = 18
    min_input_peak_centers: int = 3
    max_matrix_values: int = 1_500_000
    min_matrix_functions: int = 600
