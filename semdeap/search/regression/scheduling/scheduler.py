"""`SearchScheduler`: alternates between restarts and a main population that lasts for the entire search."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import GaussianNoise, NoiseModel
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.evolution.subpopulation import SearchSpace, Subpopulation
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.expression.nodes import to_nodes
from semdeap.search.regression.expression.simplification import simplify_copy
from semdeap.search.regression.initialization.symmetry import VariableReduction
from semdeap.search.regression.scheduling.incumbent import IncumbentTracker
from semdeap.search.regression.scheduling.restarts import Restart, RestartFactory, draw_seed
from semdeap.search.regression.selection.description_length import (
    ORDINARY_LEAST_SQUARES,
    DescriptionLengthScorer,
    ScoredFormula,
)

type Slices = Iterator[None]  # a step of the search, which yields after each slice so that its caller can stop it


class SearchScheduler:
    """The state of one thread's search.

    Args:
        scorer: A scorer on all rows of the search.
        initial_formulas: The formulas from which every restart starts.
        allows_direct_fits: Whether restarts may use sparse regression and symmetries, which need a real target and
            no form.

    Attributes:
        config: The solver's settings.
        evaluation_count: The number of offspring whose constants have been optimized.
    """

    def __init__(
        self,
        space: SearchSpace,
        scorer: DescriptionLengthScorer,
        initial_formulas: Sequence[Array],
        generator: np.random.Generator,
        *,
        allows_direct_fits: bool,
    ) -> None:
        self.config = scorer.config
        self.evaluation_count = 0
        self._space = space
        self._scorer = scorer
        self._initial_formulas = initial_formulas
        self._generator = generator
        self._allows_direct_fits = allows_direct_fits
        self._tracker = IncumbentTracker(scorer, initial_formulas)
        self._restarts = RestartFactory(space, scorer.data, self._tracker, initial_formulas, generator, self.config)
        self._imported_formulas: list[Array] = []
        self._active_restart: Restart | None = None
        self._main_population: Subpopulation | None = None
        self._weight_source = self.incumbent  # the formula whose noise fit weights the main population's rows
        self._uses_all_rows = False
        self._leverage_checked_formula: ScoredFormula | None = None

    @property
    def incumbent(self) -> ScoredFormula:
        """The best formula so far."""
        return self._tracker.incumbent

    @property
    def is_solved(self) -> bool:
        """Whether the incumbent is exact on every row."""
        return self._tracker.is_solved

    @property
    def has_callback_error(self) -> bool:
        """Whether a custom primitive has raised an exception inside a kernel."""
        return bool(self._space.function_set.callback_errors)

    def import_formulas(self, formulas: Sequence[Array]) -> None:
        """Add the best of `formulas` to the main population. Restarts do not receive them, to stay independent."""
        ranked = self._scorer.rank_formulas(formulas)
        self._imported_formulas += [scored.formula for scored in ranked[: self.config.scheduler.imported_formula_count]]
        self._tracker.score_candidates(self._imported_formulas)

    def _get_weighted_data(self) -> Dataset:
        """Return all rows, with the weights of the incumbent's noise fit."""
        return self._scorer.data._replace(weights=self.incumbent.noise_fit.weights)

    def _create_subpopulation(self, data: Dataset, formulas: Sequence[Array]) -> Subpopulation:
        """Return a subpopulation of `formulas` on `data`, under the incumbent's noise model."""
        residual_loss = self.incumbent.noise.create_loss(data.y, data.weights)
        subpopulation = Subpopulation(self._space, data, residual_loss, draw_seed(self._generator))
        subpopulation.insert_formulas(formulas)
        return subpopulation

    def _get_main_population(self) -> Subpopulation:
        """Return the main population, which is rebuilt when it needs more rows or the incumbent's weights change."""
        config = self.config.main_population
        incumbent = self.incumbent
        data = self._get_weighted_data()
        if incumbent.noise_fit.is_exact:
            data = data.take_sample(config.exact_row_count)
        elif not self._uses_all_rows:
            data = data.take_sample(config.row_count)

        current = self._main_population
        if current is None:
            inherited_formulas = self._imported_formulas
        elif (
            current.data.row_count >= data.row_count
            and self._weight_source.noise == incumbent.noise
            and self._weight_source.noise_fit.has_similar_weights(incumbent.noise_fit)
        ):
            return current
        else:
            inherited_formulas = current.get_pareto_front()
        formulas = [*self._initial_formulas, *self._tracker.best_formulas, *inherited_formulas]
        self._main_population = self._create_subpopulation(data, formulas)
        self._weight_source = incumbent
        return self._main_population

    def _merge_restart(self) -> None:
        """End the active restart, if there is one, and insert its front into the main population."""
        if self._active_restart is None:
            return
        front = self._active_restart.get_pareto_front(self._space)
        self._active_restart = None
        self._tracker.score_front(front)
        self._get_main_population().insert_formulas([*front, self.incumbent.formula])

    def _run_restart(self, noise: NoiseModel, reduction: VariableReduction | None, *, uses_sparse_fits: bool) -> Slices:
        """Run one restart under `noise`, in the variables of `reduction`, and merge it."""
        self._active_restart = self._restarts.create_restart(noise, reduction, uses_sparse_fits=uses_sparse_fits)
        if self._active_restart is None:
            return
        for evaluation_count in self._active_restart.run_slices():
            self.evaluation_count += evaluation_count
            yield
        self._merge_restart()

    def _refit_without_high_leverage_rows(self) -> Slices:
        """Evolve a new incumbent for one slice without the rows that it fits exactly, which may be outliers."""
        config = self.config.main_population
        incumbent = self.incumbent
        allows_outliers = any(
            isinstance(noise, GaussianNoise) and noise.max_outlier_fraction for noise in self._scorer.noise_models
        )
        if not allows_outliers or incumbent is self._leverage_checked_formula:
            return
        if not 0 < incumbent.high_leverage_rows.mean() < config.max_high_leverage_fraction:
            return
        self._leverage_checked_formula = incumbent
        data = self._get_weighted_data().select_rows(~incumbent.high_leverage_rows).take_sample(config.row_count)
        subpopulation = self._create_subpopulation(data, [incumbent.formula])
        self.evaluation_count += subpopulation.run_evolution(self.config.scheduler.slice_work)
        self._tracker.score_front(subpopulation.get_pareto_front())
        yield

    def _evolve_main_population(self, slice_count: int) -> Slices:
        """Evolve the main population for `slice_count` slices, and score its front."""
        yield from self._refit_without_high_leverage_rows()
        if 2 * slice_count >= self.config.main_population.max_slices:
            self._uses_all_rows = True
        for _ in range(slice_count):
            self.evaluation_count += self._get_main_population().run_evolution(self.config.scheduler.slice_work)
            yield
        self._tracker.score_front(self._get_main_population().get_pareto_front())

    def _count_main_slices(self, round_index: int) -> int:
        """Return the main population's slices in a round. They increase if no short formula seems to exist."""
        config = self.config.main_population
        if self.is_solved or count_printed_nodes(self.incumbent.formula) <= config.approximation_size:
            return config.min_slices
        return min(config.min_slices + round_index // config.rounds_per_added_slice, config.max_slices)

    def _list_restart_noise_models(self) -> list[NoiseModel]:
        """Return the noise models for restarts, by increasing description length of their best formulas."""
        best_by_noise = self._tracker.best_by_noise
        noise_models = sorted(best_by_noise, key=lambda noise: best_by_noise[noise].description_length)
        if len(noise_models) > 1 and ORDINARY_LEAST_SQUARES in noise_models:
            noise_models.remove(ORDINARY_LEAST_SQUARES)  # absolute noise with outliers gives the same restart
        return noise_models

    def _generate_steps(self, *, starts_with_sparse_fits: bool) -> Iterator[Slices]:
        """Yield a restart under each noise model, and then endless rounds of a restart and the main population."""
        noise_models = self._list_restart_noise_models()
        for rank, noise in enumerate(noise_models):
            uses_sparse_fits = (
                self._allows_direct_fits
                and starts_with_sparse_fits
                and rank < self.config.sparse_fits.noise_model_count
            )
            yield self._run_restart(noise, None, uses_sparse_fits=uses_sparse_fits)
        for round_index in itertools.count():
            noise = self.incumbent.noise
            if self._generator.random() < self.config.restarts.random_noise_probability:
                noise = noise_models[self._generator.integers(len(noise_models))]
            reduction = self._restarts.draw_reduction() if self._allows_direct_fits else None
            yield self._run_restart(noise, reduction, uses_sparse_fits=self._restarts.is_new_reduction(reduction))
            yield self._evolve_main_population(self._count_main_slices(round_index))

    def run_slices(self, *, starts_with_sparse_fits: bool) -> Slices:
        """Search, and yield after each slice. After an exact fit, a few more slices shorten it, and then it ends.

        Args:
            starts_with_sparse_fits: Whether the first restarts are initialized by sparse regression.
        """
        config = self.config.scheduler
        min_slices = self.config.main_population.min_slices
        slices_after_exact_fit = 0
        for step in self._generate_steps(starts_with_sparse_fits=starts_with_sparse_fits):
            for _ in step:
                if self.is_solved:
                    slices_after_exact_fit += 1
                yield
            if self.is_solved:
                yield from self._evolve_main_population(min_slices)
                excess_size = count_printed_nodes(self.incumbent.formula) - config.minimal_exact_size
                if slices_after_exact_fit + min_slices >= excess_size * config.shrink_slices_per_node:
                    return

    @np.errstate(all="ignore")
    def get_final_candidates(self) -> list[Array]:
        """End the search, and return the formulas for model selection.

        They are the best under each noise model, the first initial and imported formulas, and the main front.
        """
        self._merge_restart()
        formulas = [
            *self._tracker.best_formulas,
            self._initial_formulas[0],
            *self._imported_formulas[: self.config.scheduler.final_imported_count],
            *self._get_main_population().get_pareto_front(),
        ]
        candidates = []
        for formula in formulas:
            # Optimization moves phases, which simplification reduces again.
            simplified = simplify_copy(self._space.function_set.grammar, self._space.is_nonnegative, to_nodes(formula))
            candidates.append(formula if simplified is None else simplified)
        return candidates
