"""Restarts: short, independent searches on samples of the rows, possibly in fewer variables."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import GaussianNoise, NoiseModel
from semdeap.objectives.residuals import ResidualLoss
from semdeap.search.regression.config.solver import SolverConfig
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.evolution.subpopulation import SearchSpace, Subpopulation
from semdeap.search.regression.expression.complexity import count_printed_nodes
from semdeap.search.regression.expression.nodes import make_sum, make_trainable_term, to_formula
from semdeap.search.regression.expression.simplification import simplify_copy
from semdeap.search.regression.initialization.basis_library import MAX_COMBINED_INPUTS, BasisLibrary
from semdeap.search.regression.initialization.sparse_fits import generate_initial_formulas
from semdeap.search.regression.initialization.symmetry import VariableReduction, detect_symmetry
from semdeap.search.regression.optimization.evaluator import predict_formula
from semdeap.search.regression.scheduling.incumbent import IncumbentTracker

_MAX_REDUCED_MAGNITUDE = 1e150  # keeps the squares of reduced variables finite
_SEED_LIMIT = 2**62  # exclusive; the state of the generator is a signed 64-bit integer


def draw_seed(generator: np.random.Generator) -> int:
    """Return a seed for a subpopulation's random number generator."""
    return int(generator.integers(_SEED_LIMIT))


@dataclasses.dataclass(frozen=True)
class Restart:
    """One restart.

    Attributes:
        subpopulation: Its formulas and its rows.
        space: The search space of `subpopulation`, which is in the variables of `reduction` if there is one.
        reduction: The change of variables, or None.
        uses_sparse_fits: Whether it is initialized by sparse regression.
        config: The solver's settings.
    """

    subpopulation: Subpopulation
    space: SearchSpace
    reduction: VariableReduction | None
    uses_sparse_fits: bool
    config: SolverConfig

    def _insert_sparse_fits(self) -> Iterator[int]:
        """Insert the formulas of sparse regression in batches, and yield 0 evaluations after each batch."""
        subpopulation = self.subpopulation
        config = self.config.sparse_fits
        formulas = generate_initial_formulas(
            subpopulation.data, subpopulation.basis_matrix, self.space.function_set, self.space.ranked_inputs, config
        )
        while not subpopulation.has_short_exact_formula:
            batch = list(itertools.islice(formulas, config.formulas_per_slice))
            if not batch:
                return
            subpopulation.insert_formulas(map(to_formula, batch))
            yield 0

    def run_slices(self) -> Iterator[int]:
        """Search until the restart stagnates or is exact, and yield the number of evaluations in each slice."""
        config = self.config.restarts
        subpopulation = self.subpopulation
        if self.uses_sparse_fits and self.config.sparse_fits.is_enabled:
            yield from self._insert_sparse_fits()
        min_improvement = max(config.min_improvement, config.min_improvement_per_row * subpopulation.data.row_count)
        best_length = math.inf
        stagnation_count = 0
        for _ in range(config.max_slices):
            if subpopulation.has_short_exact_formula or stagnation_count >= config.max_stagnant_slices:
                return
            evaluation_count = subpopulation.run_evolution(self.config.scheduler.slice_work)
            has_improved = subpopulation.best_description_length < best_length - min_improvement
            stagnation_count = 0 if has_improved else stagnation_count + 1
            best_length = min(best_length, subpopulation.best_description_length)
            yield evaluation_count

    def get_pareto_front(self, original_space: SearchSpace) -> list[Array]:
        """Return the restart's front, as formulas of `original_space`."""
        front = self.subpopulation.get_pareto_front()
        if self.reduction is None:
            return front
        expanded_front = []
        for formula in front:
            nodes = self.reduction.expand_formula(formula)
            expanded = simplify_copy(original_space.function_set.grammar, original_space.is_nonnegative, nodes)
            if expanded is not None and count_printed_nodes(expanded) <= original_space.max_size:
                expanded_front.append(expanded)
        return expanded_front


class RestartFactory:
    """Draws the rows, the variables and the loss of each restart.

    Args:
        data: All rows of the search.
        tracker: The search's best formulas, which indicate the noise level and the symmetries.
        initial_formulas: The formulas from which a restart in the original variables starts.
    """

    def __init__(
        self,
        space: SearchSpace,
        data: Dataset,
        tracker: IncumbentTracker,
        initial_formulas: Sequence[Array],
        generator: np.random.Generator,
        config: SolverConfig,
    ) -> None:
        self._space = space
        self._data = data
        self._tracker = tracker
        self._initial_formulas = initial_formulas
        self._generator = generator
        self._config = config
        self._combined_inputs = space.ranked_inputs[:MAX_COMBINED_INPUTS]
        self._detection_counts: Counter[str] = Counter()

    def draw_reduction(self) -> VariableReduction | None:
        """Return a reduction by a symmetry of the incumbent, or None. Repeats have a decreasing probability."""
        config = self._config.symmetry
        if not self._generator.random() < config.probability:
            return None
        predict = partial(predict_formula, self._space.function_set, self._tracker.incumbent.formula)
        tolerance = config.min_tolerance * config.tolerance_range ** self._generator.random()
        reduction = detect_symmetry(predict, self._data.X[: config.row_count], self._combined_inputs, tolerance, config)
        key = repr(reduction)
        self._detection_counts[key] += 1
        is_accepted = self._generator.random() * self._detection_counts[key] < config.guaranteed_attempts
        return reduction if is_accepted else None

    def is_new_reduction(self, reduction: VariableReduction | None) -> bool:
        """Return whether `reduction` has been detected exactly once."""
        return reduction is not None and self._detection_counts[repr(reduction)] == 1

    def _sample_rows(self, max_count: int) -> Array:
        """Return the indices of at most `max_count` random rows. Noisier data needs more to distinguish formulas."""
        config = self._config.restarts
        noise_fit = self._tracker.incumbent.noise_fit
        y = self._data.y
        target_std = np.std(noise_fit.weights * (y - np.median(y)))
        noise_ratio = min(1.0, noise_fit.std / target_std) if target_std else 1.0
        count: float = config.base_rows + config.rows_per_input * len(self._combined_inputs)
        count += config.rows_per_noise_ratio * noise_ratio
        count *= 2 ** self._generator.uniform(*config.log2_row_factor_range)
        return np.sort(self._generator.permutation(len(y))[: min(max_count, int(count))])

    def _reduce_data(self, data: Dataset, scales: Array, reduction: VariableReduction) -> Dataset | None:
        """Return `data` in the variables of `reduction`, weighted for the noise `scales`; or None if that overflows."""
        divisor, *columns = (
            predict_formula(self._space.function_set, to_formula(nodes), data.X)
            for nodes in (reduction.scale, *reduction.variables)
        )
        y = data.y / divisor
        scales = scales / np.abs(divisor)
        if not (np.abs([*columns, y, scales, 1 / scales]) < _MAX_REDUCED_MAGNITUDE).all():
            return None
        return data._replace(X=np.column_stack(columns), y=y, weights=data.weights / scales)

    def _create_reduced_space(self, X: Array) -> SearchSpace:
        """Return the search space for the reduced variables `X`."""
        ranked_inputs = range(X.shape[1])
        return dataclasses.replace(
            self._space,
            basis_library=BasisLibrary(self._space.function_set, X, ranked_inputs, self._config.basis_library),
            is_nonnegative=X.min(axis=0) > 0,
            ranked_inputs=ranked_inputs,
        )

    def _draw_loss(self, data: Dataset, noise: NoiseModel) -> ResidualLoss:
        """Return the loss of `noise` on `data`, or at random a robust loss if there is evidence of outliers."""
        config = self._config.restarts
        if isinstance(noise, GaussianNoise):
            best = self._tracker.best_by_noise[noise]
            is_robust = self._generator.random() < config.robust_loss_probability
            if is_robust and noise.max_outlier_fraction and best.has_outlier_evidence:
                return ResidualLoss.create_robust(data.y, data.weights, config.robust_loss_scale * best.noise_fit.std)
        return noise.create_loss(data.y, data.weights)

    def create_restart(
        self, noise: NoiseModel, reduction: VariableReduction | None, *, uses_sparse_fits: bool
    ) -> Restart | None:
        """Return a new restart under `noise`, or None if `reduction` is not finite on its rows."""
        rows = self._sample_rows(self._config.sparse_fits.max_rows if uses_sparse_fits else self._data.row_count)
        sample = self._data.select_rows(rows)
        # The weights depend on the target alone, so that a poor incumbent cannot mislead the restart.
        scales = noise.compute_scales(self._data.y, self._data.y)[rows]
        if reduction is None:
            data = sample._replace(weights=sample.weights / scales)
            space = self._space
            initial_formulas = self._initial_formulas
        else:
            reduced_data = self._reduce_data(sample, scales, reduction)
            if reduced_data is None:
                return None
            data = reduced_data
            space = self._create_reduced_space(data.X)
            initial_formulas = [to_formula(make_sum(make_trainable_term(np.median(data.y))))]
        subpopulation = Subpopulation(space, data, self._draw_loss(data, noise), draw_seed(self._generator))
        subpopulation.insert_formulas(initial_formulas)
        return Restart(subpopulation, space, reduction, uses_sparse_fits, self._config)
