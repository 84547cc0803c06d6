"""The pipeline of `semdeap fit`: a search on the training rows, a holdout evaluation, and a refit on all rows."""

from typing import NamedTuple

import numpy as np

from semdeap.fitting.loading import FitInput, LabelledRows
from semdeap.fitting.solver import FitOptions, FitResult, Solver
from semdeap.jit.arrays import Array
from semdeap.search.boolean.search import is_dense_table, is_truth_table
from semdeap.search.interface import Budget
from semdeap.search.regression.dataset import TrainingData, group_duplicates
from semdeap.search.regression.expression.parser import FormNames

_HOLDOUT_DIVISOR = 5  # one distinct row in five is held out
_MIN_ROWS_FOR_HOLDOUT = 20  # distinct rows; with fewer, the search needs all, and the holdout would be too noisy


class FitReport(NamedTuple):
    """Everything that `semdeap fit` prints and plots.

    Attributes:
        fit: The fit to all rows of `data`.
        data: The rows of the training file.
        is_holdout: For each row of `data`, whether it was hidden from the search.
        train_only_fit: The fit without the holdout rows. It is `fit` if there are none.
        test: The rows of the test file, if there is one.
        form_names: The role of each name in the user's form, if there is one.
    """

    fit: FitResult
    data: LabelledRows
    is_holdout: Array
    train_only_fit: FitResult
    test: LabelledRows | None
    form_names: FormNames | None

    def get_inlier_mask(self, output_index: int) -> Array:
        """Return for each row of `data` whether the formula of the output `output_index` was fitted to it."""
        outliers = self.fit.target_results[output_index].outliers
        return ~np.isin(np.arange(len(self.data.y)), outliers)


class FitPipeline:
    """Fits a model to the rows of `fit_input` under `options`."""

    def __init__(self, fit_input: FitInput, options: FitOptions) -> None:
        self._input = fit_input
        self._solver = Solver(fit_input.model_template, options)

    def _build_training_data(self) -> TrainingData:
        """Return the input's rows for the solver, with class indices for labels and 1/σ² as any weights."""
        data = self._input.data
        classes = self._input.model_template.classes
        y = np.array([classes.index(label) for label in data.y[:, 0]], float) if classes else data.y.astype(float)
        if data.sigma is None:
            return TrainingData(self._input.X, y)
        return TrainingData(self._input.X, y, data.sigma**-2.0, has_absolute_weights=True)

    def _select_holdout(self, data: TrainingData, seed: int) -> Array:
        """Return a mask of the held-out rows of `data`. With a test file or a dense truth table, there are none."""
        row_count = len(data.y)
        if self._input.test or (is_truth_table(data.X, data.y) and is_dense_table(data.X)):
            return np.zeros(row_count, bool)
        # Duplicate rows stay together, or the holdout would leak into the training rows.
        groups = np.arange(row_count) if self._input.model_template.classes else group_duplicates(data.X, data.y)
        group_count = groups.max() + 1
        holdout_count = group_count // _HOLDOUT_DIVISOR if group_count >= _MIN_ROWS_FOR_HOLDOUT else 0
        return np.random.default_rng(seed).permutation(group_count)[groups] < holdout_count

    def run(self, budget: Budget, seed: int) -> FitReport:
        """Search without the holdout rows within `budget`, then refit the candidates and select one on all rows."""
        data = self._build_training_data()
        is_holdout = self._select_holdout(data, seed)
        if is_holdout.any():
            train_only_fit, fit = self._solver.fit_with_holdout(data, is_holdout, budget, seed)
        else:
            fit = self._solver.fit(data, budget, seed)
            train_only_fit = fit
        return FitReport(fit, self._input.data, is_holdout, train_only_fit, self._input.test, self._solver.form_names)
