"""Settings of the evolution of one subpopulation."""

from dataclasses import dataclass, field

from semdeap.search.regression.config.kernel_config import KernelConfig
from semdeap.search.regression.config.mutation import MutationConfig, MutationWeights


@dataclass(frozen=True)
class ArchiveConfig(KernelConfig):
    """Settings of the Pareto archive and of parent selection.

    Attributes:
        loss_slack: Ratio to the best loss at equal or lower complexity, below which a formula is admitted. Dominated
            formulas within it preserve diversity.
        front_margin: Excess description length, in nats, within which a dominated formula is reported with the
            Pareto front. The archive's description lengths are only estimates.
        tournament_probability: Probability that the parent is the more complex of two draws from the front, since
            accurate formulas are the more likely to improve the best one.
        neighbor_probability: Probability of looking for a dominated parent near the drawn level.
        neighbor_levels: Number of complexity levels, from the drawn one up, in which to look.
        neighbor_draws: Number of slots to try there, since many are empty.
    """

    loss_slack: float = 1.5
    front_margin: float = 3.0
    tournament_probability: float = 0.5
    neighbor_probability: float = 0.4
    neighbor_levels: int = 5
    neighbor_draws: int = 4


@dataclass(frozen=True)
class OffspringConfig(KernelConfig):
    """Settings of the optimization, pruning and admission of an offspring.

    The loss threshold is the loss below which the offspring, or a pruned version of it, could enter the archive.

    Attributes:
        screening_iterations: Optimizer iterations for every offspring; enough to reject most of them.
        screening_slack: Ratio to the loss threshold below which an offspring is optimized further.
        refinement_iterations: Optimizer iterations for such an offspring, and after each pruning step.
        expected_pruning_saving: Decrease in complexity, in nats, that the loss threshold assumes from pruning.
        min_threshold_ratio: Lower bound on the loss threshold, as a multiple of the loss floor, so that an exact fit
            is always pruned.
        max_pruning_steps: Limit on the pruning steps for one offspring.
        pruning_slack: Ratio by which a pruning step may raise the loss, even beyond the loss threshold.
        prediction_slack: Factor by which pruning's predicted loss may be wrong, since it comes from a linear model.
        pole_cost: Additional cost, in nats, of a divisor that changes sign between samples.
    """

    screening_iterations: int = 10
    screening_slack: float = 1.1
    refinement_iterations: int = 40
    expected_pruning_saving: float = 5.0
    min_threshold_ratio: float = 4.0
    max_pruning_steps: int = 16
    pruning_slack: float = 1.02
    prediction_slack: float = 2.0
    pole_cost: float = 6.0


@dataclass(frozen=True)
class EvolutionConfig(KernelConfig):
    """Settings of the steady-state loop that mutates the formulas of an archive.

    Attributes:
        is_enabled: Whether to mutate at all. If not, only the initial formulas are optimized and pruned.
        mutations_per_parent: Mutations that share one evaluation of the parent and its Jacobian.
        chaining_probability: Probability that the last rejected offspring becomes the next parent, so that two
            mutations in a row can leave a local optimum.
        max_chaining_loss_ratio: Ratio to its parent's loss from which an offspring is not chained.
        max_excess_complexity: Complexity, in nats above that of the best formula, up to which parents are selected.
            More complex formulas mostly fit noise.
        max_short_formula_size: Printed size, in nodes, up to which an exact formula is unlikely to have a much
            shorter equivalent, so that its subpopulation can stop.
        mutation_weights: Relative frequency of each mutation.
        mutation: Settings of the mutations.
        archive: Settings of the archive.
        offspring: Settings of offspring evaluation.
    """

    is_enabled: bool = True
    mutations_per_parent: int = 5
    chaining_probability: float = 0.25
    max_chaining_loss_ratio: float = 3.0
    max_excess_complexity: int = 15
    max_short_formula_size: int = 16
    mutation_weights: MutationWeights = field(default_factory=MutationWeights)
    mutation: MutationConfig = field(default_factory=MutationConfig)
    archive: ArchiveConfig = field(default_factory=ArchiveConfig)
    offspring: OffspringConfig = field(default_factory=OffspringConfig)
