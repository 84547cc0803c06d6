"""A formula for each of several targets or classes, within one budget."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from semdeap.search.interface import Budget
from semdeap.search.regression.dataset import TrainingData
from semdeap.search.regression.joint_refit import list_modelled_labels, refit_jointly
from semdeap.search.regression.result import TargetResult
from semdeap.search.regression.search import FormulaSearch
from semdeap.search.regression.selection.model_selection import find_undefined_rows
from semdeap.search.regression.time_budget import WorkLimits, estimate_selection_seconds, split_budget


def _sample_rows(training_data: TrainingData, row_count: int, seed: int) -> TrainingData:
    """Return at most `row_count` random rows of `training_data` whose weight is positive."""
    sample_weight = training_data.sample_weight
    indices = np.arange(len(training_data.y)) if sample_weight is None else np.flatnonzero(sample_weight)
    return training_data.select_rows(np.random.default_rng(seed).permutation(indices)[:row_count])


class MultiOutputSearch:
    """Runs `search` for each target in turn, or for each class against the rest followed by a joint refit.

    Args:
        class_count: If it is 0, the training data's `y` has a column for each target. Otherwise `y` holds the index of
            each row's class.
    """

    def __init__(self, search: FormulaSearch, class_count: int = 0) -> None:
        self._search = search
        self._class_count = class_count
        self._budget_config = search.config.budget
        self._fits_jointly = class_count > 0 and not search.has_form

    def _split_outputs(self, training_data: TrainingData) -> list[TrainingData]:
        """Return `training_data` with a single target, for each formula."""
        y = training_data.y
        if self._class_count:
            columns = [y == label for label in list_modelled_labels(self._class_count)]
        else:
            columns = list(y.reshape(len(y), -1).T)
        return [training_data._replace(y=np.array(column, float)) for column in columns]

    def _get_joint_seconds(self, seconds: float | None) -> float | None:
        """Return the part of `seconds` for the joint refit of more than two classes, or None for no time limit."""
        if seconds and self._fits_jointly and self._class_count > 2:
            return self._search.config.multinomial.budget_fraction * seconds
        return None

    def _search_outputs(
        self, training_data: TrainingData, budget: Budget, seed: int, previous_results: Sequence[TargetResult]
    ) -> list[TargetResult]:
        """Search for each output's formula in turn, dividing `budget` among them."""
        outputs = self._split_outputs(training_data)
        results = []
        for index, output_budget in enumerate(split_budget(budget, len(outputs), self._budget_config)):
            previous_formulas = previous_results[index].formulas if previous_results else ()
            results.append(self._search.fit_target(outputs[index], output_budget, seed, previous_formulas))
        return results

    def fit_outputs(
        self, training_data: TrainingData, budget: Budget, seed: int, previous_results: Sequence[TargetResult] = ()
    ) -> list[TargetResult]:
        """Return a result for each output. For a warm start, each continues from its entry of `previous_results`."""
        joint_seconds = self._get_joint_seconds(budget.seconds)
        if budget.seconds and joint_seconds:
            # The joint refit changes all constants, so each class's search needs only the rows that it compares on.
            search_seconds = budget.seconds - joint_seconds
            limits = WorkLimits.from_seconds(search_seconds / self._class_count, self._budget_config)
            sample = _sample_rows(training_data, limits.row_count, seed)
            search_budget = dataclasses.replace(budget, seconds=search_seconds)
            results = self._search_outputs(sample, search_budget, seed, previous_results)
            return self.refit_outputs(results, training_data, budget, seed)
        results = self._search_outputs(training_data, budget, seed, previous_results)
        if self._fits_jointly:
            return refit_jointly(results, training_data, self._search, seed, seconds=None)
        return results

    def estimate_refit_seconds(self, training_data: TrainingData, seconds: float) -> float:
        """Return how much of a budget of `seconds` to reserve for `refit_outputs` on `training_data`."""
        if joint_seconds := self._get_joint_seconds(seconds):
            return joint_seconds
        row_count = len(training_data.y)
        output_count = training_data.y.size // row_count
        output_seconds = seconds / output_count
        row_count = min(row_count, WorkLimits.from_seconds(output_seconds, self._budget_config).row_count)
        return output_count * estimate_selection_seconds(row_count, output_seconds, self._budget_config)

    def refit_outputs(
        self, results: list[TargetResult], training_data: TrainingData, budget: Budget, seed: int
    ) -> list[TargetResult]:
        """Return `results` fitted to other `training_data`, within the work limits of their search's `budget`."""
        joint_seconds = self._get_joint_seconds(budget.seconds)
        outputs = self._split_outputs(training_data)
        output_seconds = budget.seconds / len(outputs) if budget.seconds else None
        limits = WorkLimits.from_seconds(output_seconds, self._budget_config)
        refitted = []
        for result, output in zip(results, outputs, strict=True):
            # The joint refit changes all constants anyway, so under a time limit it is the only one.
            if joint_seconds and not find_undefined_rows(result.program, output.X, self._search.function_set).any():
                refitted.append(result)
            else:
                refitted.append(self._search.select_formula(result.formulas, output, seed, limits))
        if self._fits_jointly:
            return refit_jointly(refitted, training_data, self._search, seed, joint_seconds)
        return refitted
