"""Settings of the mutations."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from semdeap.search.regression.config.kernel_config import KernelConfig


@dataclass(frozen=True)
class MutationWeights(KernelConfig):
    """Relative frequency of each mutation. A weight of 0 disables it.

    The first three select a basis function by the residuals, and so succeed more often than the random two.

    Attributes:
        add_term: Add a basis function to a sum.
        replace_factors: Multiply a term by a basis function, which may replace one or all of its factors.
        multiply_by_correction: Multiply a term or a sum by a factor near 1, such as `(1 + c*x)**-1`.
        wrap_factors: Apply a random function to one or all factors of a term.
        add_saturation: Give one or all factors of a term a lower or an upper asymptote.
    """

    add_term: float = 14.0
    replace_factors: float = 14.0
    multiply_by_correction: float = 10.0
    wrap_factors: float = 12.0
    add_saturation: float = 4.0

    def __post_init__(self) -> None:
        weights = dataclasses.astuple(self)
        if min(weights) < 0 or not sum(weights) > 0:
            raise ValueError(f"mutation weights must be nonnegative with a positive sum, not {weights}")

    def compute_cdf(self) -> MutationWeights:
        """Return the cumulative probability of each mutation, in the order of the fields."""
        cumulative_weights = np.cumsum(dataclasses.astuple(self))
        return MutationWeights(*(cumulative_weights / cumulative_weights[-1]).tolist())


@dataclass(frozen=True)
class BasisSearchConfig(KernelConfig):
    """Size of the range of basis functions that one residual-guided mutation scans.

    Attributes:
        scanned_values: Basis functions times samples per scan, such that a scan costs about one optimization.
        min_scanned_functions: Lower bound on the range, so that large samples still offer a choice.
        max_scanned_functions: Upper bound on the range, which sets the size of a scratch buffer.
        cheapest_range_probability: Probability that the range starts at the cheapest function, rather than at a
            random one. Cheap functions are the most probable under the prior.
    """

    scanned_values: int = 60_000
    min_scanned_functions: int = 24
    max_scanned_functions: int = 512
    cheapest_range_probability: float = 0.5


@dataclass(frozen=True)
class ResidualMutationConfig(KernelConfig):
    """Probabilities of the variants of the residual-guided mutations.

    Attributes:
        root_sum_probability: `add_term` extends the root sum, and otherwise a uniformly drawn sum.
        intercept_probability: `add_term` also adds a constant, for an effect whose mean is not 0.
        no_multiplier_probability: `add_term` adds the basis function alone. Otherwise it multiplies it by a part of
            the parent, which yields products that the library lacks.
        factor_multiplier_probability: That part is one factor, and otherwise a whole term.
        replace_all_probability: `replace_factors` replaces all factors of the term.
        replace_any_probability: It replaces one or all factors, and otherwise only inserts the basis function.
        correct_sum_probability: `multiply_by_correction` applies to a whole sum, and otherwise to one term.
    """

    root_sum_probability: float = 0.3
    intercept_probability: float = 0.3
    no_multiplier_probability: float = 0.55
    factor_multiplier_probability: float = 0.6
    replace_all_probability: float = 0.25
    replace_any_probability: float = 0.65
    correct_sum_probability: float = 0.25


@dataclass(frozen=True)
class StructuralMutationConfig(KernelConfig):
    """Probabilities of the variants of the random mutations.

    Attributes:
        all_factors_probability: `wrap_factors` or `add_saturation` takes all factors of a term, and otherwise one.
        function_probability: `wrap_factors` applies a function, and otherwise a power of a sum.
        inner_exponent_probability: It moves the exponent of a single factor into the argument, as in `f(x**2)`.
        unit_scale_probability: The argument's coefficient is fixed at ±1, which suits dimensionless inputs.
        keep_original_probability: The original factors stay beside the function, as in `x*f(x)`.
        shift_probability: The function's argument includes a constant term.
        perturbation_probability: `perturb_constants` changes a given parameter.
        reinitialization_probability: It first resets a named constant to a power of an input's value, since the unit
            of the constant is unknown.
        sign_flip_probability: It negates the parameter, which the optimizer rarely does.
    """

    all_factors_probability: float = 0.35
    function_probability: float = 0.75
    inner_exponent_probability: float = 0.4
    unit_scale_probability: float = 0.3
    keep_original_probability: float = 0.2
    shift_probability: float = 0.3
    perturbation_probability: float = 0.5
    reinitialization_probability: float = 0.3
    sign_flip_probability: float = 0.1


@dataclass(frozen=True)
class MutationConfig(KernelConfig):
    """Settings of all mutations.

    After a mutation, at most one of three groups of fixed values is made trainable. Optimization and pruning can then
    reach structures that would take several mutations.

    Attributes:
        unfreeze_coefficients_probability: Probability that all coefficients become trainable.
        unfreeze_term_probability: Probability that the mutated term gets a trainable power of each positive input.
        unfreeze_all_terms_probability: Probability that every term does.
        unfreeze_all_terms_node_limit: Node count from which that is skipped, since it adds too many parameters.
        any_input_probability: Probability that an input is drawn from all inputs, rather than the highest ranked.
        basis_search: Settings of the scan of the basis library.
        residual: Settings of the residual-guided mutations.
        structural: Settings of the random mutations.
    """

    unfreeze_coefficients_probability: float = 0.15
    unfreeze_term_probability: float = 0.1
    unfreeze_all_terms_probability: float = 0.04
    unfreeze_all_terms_node_limit: int = 30
    any_input_probability: float = 0.3
    basis_search: BasisSearchConfig = field(default_factory=BasisSearchConfig)
    residual: ResidualMutationConfig = field(default_factory=ResidualMutationConfig)
    structural: StructuralMutationConfig = field(default_factory=StructuralMutationConfig)
