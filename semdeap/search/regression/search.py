"""`FormulaSearch`: symbolic regression for one real target, or for labels of 0 and 1."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import LabelNoise, NoiseModel, list_noise_models
from semdeap.primitives.primitive import Primitive
from semdeap.search.interface import Budget, BudgetTracker
from semdeap.search.regression.config.solver import DEFAULT_CONFIG, SolverConfig
from semdeap.search.regression.dataset import Dataset, PreparedData, TrainingData, prepare_data
from semdeap.search.regression.evolution.subpopulation import SearchSpace
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.expression.function_set import FunctionSet
from semdeap.search.regression.expression.nodes import make_sum, make_trainable_term, to_formula
from semdeap.search.regression.expression.parser import FormNames
from semdeap.search.regression.initialization.basis_library import BasisLibrary
from semdeap.search.regression.initialization.form_constants import sample_initial_constants
from semdeap.search.regression.initialization.input_ranking import rank_inputs
from semdeap.search.regression.initialization.mars import fit_additive_models
from semdeap.search.regression.initialization.stepwise_linear import fit_stepwise_linear
from semdeap.search.regression.result import TargetResult
from semdeap.search.regression.scheduling.scheduler import SearchScheduler
from semdeap.search.regression.scheduling.threads import configure_numerics, run_schedulers
from semdeap.search.regression.selection.description_length import (
    DescriptionLengthScorer,
    ScoredFormula,
    get_description_length,
)
from semdeap.search.regression.selection.model_selection import select_model
from semdeap.search.regression.specification import FormulaSpecification
from semdeap.search.regression.time_budget import WorkLimits, estimate_selection_seconds


class FormulaSearch:
    """Finds the formula with the minimum description length for one target.

    Args:
        inputs: The names of the inputs, as `form` and `start` use them.
        primitives: Names, which replace the default set, and custom primitives, which are added to it.
        noise: One of `NOISE_NAMES`; or "labels" for a target of 0 and 1, whose log-odds the formula then gives.
        max_size: The maximum number of nodes, as the formula is printed.
        form: A formula with constants to fit and parts to search for.
        start: Initial formulas.
        jobs: The number of searches that run in parallel threads, and whose fronts are merged.
        config: The solver's settings.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        primitives: Sequence[str | Primitive] | str | None = None,
        noise: str = "auto",
        max_size: int | None = None,
        form: str | None = None,
        start: Sequence[str] | str | None = None,
        jobs: int = 1,
        config: SolverConfig = DEFAULT_CONFIG,
    ) -> None:
        self.specification = FormulaSpecification(inputs, primitives, max_size, form, start)
        self.config = config
        self._noise_name = noise
        self._thread_count = jobs

    @property
    def function_set(self) -> FunctionSet:
        """The functions that the formulas refer to."""
        return self.specification.function_set

    @property
    def form_names(self) -> FormNames | None:
        """How the names in the form were interpreted, or None without a form."""
        return self.specification.form_names

    @property
    def has_form(self) -> bool:
        """Whether the user has fixed the formula's structure."""
        return self.specification.form is not None

    @property
    def has_labels(self) -> bool:
        """Whether the target is 0 or 1, and the formula gives its log-odds."""
        return self._noise_name == LabelNoise.name

    @property
    def max_evolved_size(self) -> int:
        """The maximum number of printed nodes of a formula that the search creates."""
        return self.specification.max_size or self.config.size.max_evolved_size + self.specification.form_size

    def _prepare_data(self, training_data: TrainingData, seed: int) -> PreparedData:
        return prepare_data(training_data, seed, class_count=2 if self.has_labels else 0)

    def _list_noise_models(self, prepared: PreparedData) -> Sequence[NoiseModel]:
        """Return the noise models among which to select for `prepared`."""
        config = self.config.noise
        if self.has_labels:
            negative_offset, positive_offset = prepared.class_offsets
            return [LabelNoise(positive_offset - negative_offset, config)]
        return list_noise_models(
            self._noise_name, prepared.data.y, has_form=self.has_form, stated_std=prepared.stated_std, config=config
        )

    def create_search_space(self, X: Array, sample: Dataset) -> SearchSpace:
        """Return the search space for the inputs `X`. The ranking and the basis library are computed on `sample`."""
        ranked_inputs = rank_inputs(sample, self.config.initialization)
        return SearchSpace(
            function_set=self.function_set,
            basis_library=BasisLibrary(self.function_set, sample.X, ranked_inputs, self.config.basis_library),
            is_nonnegative=X.min(axis=0) >= 0,
            ranked_inputs=ranked_inputs,
            part_input_masks=self.specification.part_input_masks,
            max_size=self.max_evolved_size,
            evolution_config=self.config.evolution,
            optimizer_config=self.config.optimizer,
        )

    def _linearize_target(self, sample: Dataset) -> Dataset:
        """Return `sample` with a real target: labels become the tangent of the logit at a probability of 1/2."""
        return sample._replace(y=4 * sample.y - 2) if self.has_labels else sample

    def _list_initial_formulas(self, sample: Dataset) -> list[Array]:
        """Return a constant that is fitted to `sample`, followed by the user's initial formulas."""
        y = self._linearize_target(sample).y
        constant = to_formula(make_sum(make_trainable_term(np.median(y) or y.mean())))
        return [constant, *self.specification.initial_formulas]

    def _fit_linear_formulas(self, sample: Dataset) -> list[Array]:
        """Return the formulas of stepwise linear regression on `sample` that are within the size limit."""
        formulas = map(to_formula, fit_stepwise_linear(self._linearize_target(sample), self.config.initialization))
        return [formula for formula in formulas if count_printed_nodes(formula) <= self.specification.size_limit]

    def _create_scheduler(
        self,
        space: SearchSpace,
        prepared_sample: PreparedData,
        previous_formulas: Sequence[Array],
        generator: np.random.Generator,
    ) -> SearchScheduler:
        """Return the scheduler of one thread, which draws its random numbers from `generator`."""
        sample = prepared_sample.data
        form = self.specification.form
        scorer = DescriptionLengthScorer(
            self.function_set, sample, self._list_noise_models(prepared_sample), self.config
        )
        if form is None:
            initial_formulas = self._list_initial_formulas(sample)
        else:
            initial_formulas = sample_initial_constants(form, sample, generator, self.config.initialization)
        is_unconstrained = not (self.has_form or self.has_labels)
        scheduler = SearchScheduler(space, scorer, initial_formulas, generator, allows_direct_fits=is_unconstrained)
        scheduler.import_formulas(previous_formulas)
        if form is None:
            scheduler.import_formulas(self._fit_linear_formulas(sample))
        return scheduler

    def _count_additive_model_rows(self, data: Dataset, limits: WorkLimits) -> int:
        """Return the number of rows of `data` to which an additive model is fitted, or 0 if there is to be none."""
        config = self.config.additive_model
        if not config.is_enabled or self.has_form or self.has_labels or data.row_count <= config.min_rows:
            return 0
        return min(data.row_count, config.max_rows, limits.row_count)

    def _compute_search_fraction(self, data: Dataset, budget: Budget, limits: WorkLimits) -> float:
        """Return the fraction of `budget` that remains after reserving time for the steps that follow the search."""
        if not budget.seconds:
            return 1.0
        # Rows beyond the limit cost time too, in the final fit of the constants.
        row_count = min(data.row_count, 2 * limits.row_count) + self._count_additive_model_rows(data, limits)
        return 1 - estimate_selection_seconds(row_count, budget.seconds, self.config.budget) / budget.seconds

    def _fit_additive_models(
        self, space: SearchSpace, data: Dataset, incumbent: ScoredFormula, formulas: Sequence[Array]
    ) -> list[Array]:
        """Return the best additive models under the noise model of `incumbent`, which may reuse parts of `formulas`."""
        scorer = DescriptionLengthScorer(self.function_set, data, [incumbent.noise], self.config)
        weights = scorer.score_without_fitting(incumbent.formula).noise_fit.weights
        models = fit_additive_models(space, data._replace(weights=weights), formulas, self.config)
        return [scored.formula for scored in scorer.rank_formulas(models)[: self.config.additive_model.candidate_count]]

    def _collect_candidates(
        self, schedulers: Sequence[SearchScheduler], space: SearchSpace, data: Dataset, limits: WorkLimits
    ) -> list[Array]:
        """Return the distinct final formulas of `schedulers`, and additive models unless one of those is exact."""
        formulas_by_bytes = {
            formula.tobytes(): formula for scheduler in schedulers for formula in scheduler.get_final_candidates()
        }
        formulas = list(formulas_by_bytes.values())
        row_count = self._count_additive_model_rows(data, limits)
        if row_count and not any(scheduler.is_solved for scheduler in schedulers):
            incumbent = min((scheduler.incumbent for scheduler in schedulers), key=get_description_length)
            formulas += self._fit_additive_models(space, data.take_sample(row_count), incumbent, formulas)
        return formulas

    def _select_model(self, formulas: Sequence[Array], prepared: PreparedData, limits: WorkLimits) -> TargetResult:
        """Run model selection, and then raise the first exception that a custom primitive has raised in a kernel."""
        noise_models = self._list_noise_models(prepared)
        try:
            with configure_numerics():
                return select_model(formulas, prepared, noise_models, self.specification, limits, self.config)
        finally:
            if self.function_set.callback_errors:
                raise self.function_set.callback_errors[0]

    def fit_target(
        self, training_data: TrainingData, budget: Budget, seed: int, previous_formulas: Sequence[Array] = ()
    ) -> TargetResult:
        """Search for formulas within `budget`, and select one.

        Args:
            previous_formulas: For a warm start, the `formulas` of an earlier result.
        """
        limits = WorkLimits.from_seconds(budget.seconds, self.config.budget)
        with configure_numerics():
            preparation = BudgetTracker(budget)
            prepared = self._prepare_data(training_data, seed)
            sample = prepared.data.take_sample(min(self.config.budget.max_search_rows, limits.row_count))
            if not limits.allows_evolution and not self.has_form:
                formulas = [
                    *self._list_initial_formulas(sample),
                    *previous_formulas,
                    *self._fit_linear_formulas(sample),
                ]
                return self._select_model(formulas, prepared, limits)

            space = self.create_search_space(training_data.X, sample)
            create_scheduler = partial(self._create_scheduler, space, prepared._replace(data=sample), previous_formulas)
            search_fraction = self._compute_search_fraction(prepared.data, budget, limits) - preparation.spent_fraction
            schedulers = run_schedulers(create_scheduler, self._thread_count, budget, search_fraction, seed)
            formulas = self._collect_candidates(schedulers, space, prepared.data, limits)
        result = self._select_model(formulas, prepared, limits)
        return dataclasses.replace(result, evaluation_count=sum(scheduler.evaluation_count for scheduler in schedulers))

    def select_formula(
        self, formulas: Sequence[Array], training_data: TrainingData, seed: int, limits: WorkLimits
    ) -> TargetResult:
        """Fit `formulas`, those of an earlier result, to `training_data`, and select one without searching."""
        return self._select_model(formulas, self._prepare_data(training_data, seed), limits)
