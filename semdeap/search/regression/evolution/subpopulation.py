"""A subpopulation: one Pareto archive that evolves on one sample of the data under one loss."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.numerics.rng import RandomState
from semdeap.objectives.noise import compute_rounding_variance
from semdeap.objectives.residuals import ResidualLoss
from semdeap.search.regression.config.evolution import EvolutionConfig
from semdeap.search.regression.config.optimizer import OptimizerConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.evolution.archive import ParetoArchive
from semdeap.search.regression.evolution.main_loop import evolve_archive
from semdeap.search.regression.evolution.mutation_context import MutationContext
from semdeap.search.regression.evolution.offspring import OffspringEvaluator
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.simplification import Simplifier
from semdeap.search.regression.initialization.basis_library import BasisLibrary
from semdeap.search.regression.optimization.constants import ConstantOptimizer
from semdeap.search.regression.optimization.evaluator import FormulaEvaluator


@dataclass(frozen=True)
class SearchSpace:
    """The formulas that a search may generate, and the settings with which it generates them.

    Attributes:
        function_set: The functions that formulas may call.
        basis_library: The basis functions that mutations insert.
        is_nonnegative: For each input, whether it has no negative value.
        ranked_inputs: Indices of the inputs to use, the most relevant first.
        part_input_masks: For each part of a form, the mask of the inputs that it may contain.
        max_size: Limit on the printed size of a formula, in nodes.
        evolution_config: Settings of mutation, selection and the archive.
        optimizer_config: Settings of constant optimization and pruning.
    """

    function_set: FunctionSet
    basis_library: BasisLibrary
    is_nonnegative: Array
    ranked_inputs: Sequence[int]
    part_input_masks: Array
    max_size: int
    evolution_config: EvolutionConfig = field(default_factory=EvolutionConfig)
    optimizer_config: OptimizerConfig = field(default_factory=OptimizerConfig)


class Subpopulation:
    """An archive of formulas, and the kernels' state for evolving it.

    Args:
        space: The formulas to search.
        data: The samples. Their weights are the reciprocal standard deviations of the noise, up to a common factor.
        residual_loss: The loss to minimize on `data`.
        seed: Seed of the mutations' random generator.

    Attributes:
        data: The samples on which the formulas evolve.
        basis_matrix: The basis library, evaluated on `data`.
    """

    def __init__(self, space: SearchSpace, data: Dataset, residual_loss: ResidualLoss, seed: int) -> None:
        config = space.evolution_config
        self.data = data
        self._config = config.to_struct()
        self._mutation_cdf = config.mutation_weights.compute_cdf().to_struct()
        # Evaluating an offspring must not overwrite its parent's derivatives, so each has a tape.
        self._parent_evaluator = FormulaEvaluator(space.function_set, data.X, residual_loss)
        self._offspring_evaluator = FormulaEvaluator(space.function_set, data.X, residual_loss)
        loss_floor = len(data.y) * compute_rounding_variance(data.y, data.weights)
        self._optimizer = ConstantOptimizer.create(self._offspring_evaluator.tape, loss_floor, space.optimizer_config)
        self._archive = ParetoArchive.create(config.archive)
        simplifier = Simplifier.create(space.function_set.grammar, space.is_nonnegative)
        self.basis_matrix = space.basis_library.build_matrix(self._parent_evaluator.tape)
        self._context = MutationContext.create(
            tape=self._parent_evaluator.tape,
            evaluator=OffspringEvaluator.create(
                self._optimizer, simplifier, self._archive, space.max_size, config.offspring
            ),
            basis_matrix=self.basis_matrix,
            random=RandomState(state=seed),
            ranked_inputs=np.array(space.ranked_inputs, np.int64),
            part_input_masks=space.part_input_masks,
            config=config.mutation,
        )

    @property
    def has_short_exact_formula(self) -> bool:
        """Whether the most accurate formula is exact, and too short to have a much shorter equivalent."""
        archive = self._archive
        if not archive.best_loss <= self._optimizer.loss_floor:
            return False
        return count_printed_nodes(archive.formulas[archive.losses.argmin()]) <= self._config.max_short_formula_size

    @property
    def best_description_length(self) -> float:
        """The estimated description length of `data` under the best formula, in nats."""
        return float(self._archive.description_lengths.min())

    def insert_formulas(self, formulas: Iterable[Array]) -> None:
        """Optimize and prune a copy of each of `formulas`, and archive the results that are good enough."""
        for formula in formulas:
            self._context.evaluator.evaluate_copy(formula)

    def run_evolution(self, work_units: int) -> int:
        """Evolve the archive for about `work_units` nodes times samples. Return the number of formulas optimized."""
        previous_count = self._optimizer.optimization_count
        if self._config.is_enabled and self._archive.best_loss < np.inf:
            evolve_archive(self._context, self._config, self._mutation_cdf, work_units)
        return self._optimizer.optimization_count - previous_count

    def get_pareto_front(self) -> list[Array]:
        """Return the archive's nondominated and nearly best formulas, in order of increasing description length."""
        return self._archive.get_pareto_front()
