"""Training and test splits of a table. A split depends only on the run number, so all setups get the same splits."""

from dataclasses import dataclass, replace

import numpy as np

from semdeap.problems.arrays import Array
from semdeap.problems.problem import Problem

_MAX_STRATA = 20  # a target with more distinct values is treated as continuous, and is not stratified


def _shuffle_stratified(y: Array, seed: int) -> Array:
    """Return a random permutation of the row indices of `y`, grouped by target value if there are few values.

    Evenly spaced elements of the result form a stratified sample.
    """
    permutation = np.random.default_rng(seed).permutation(len(y))
    distinct_values, value_indices = np.unique(y, axis=0, return_inverse=True)
    if len(distinct_values) > min(_MAX_STRATA, len(y) / 2):
        return permutation
    return permutation[value_indices.ravel()[permutation].argsort(kind="stable")]


def split_problem(problem: Problem, is_test: Array) -> Problem:
    """Return `problem` with the rows that the Boolean mask `is_test` selects moved to the test set."""
    weights = problem.weights
    return replace(
        problem,
        X=problem.X[~is_test],
        y=problem.y[~is_test],
        test=(problem.X[is_test], problem.y[is_test]),
        weights=None if weights is None else weights[~is_test],
        test_weights=None if weights is None else weights[is_test],
    )


@dataclass(frozen=True)
class Folds:
    """Repeated k-fold cross-validation: run `r` tests on fold `r % count` of shuffle `r // count`.

    Attributes:
        count: The number of folds.
    """

    count: int

    def create_run_problem(self, problem: Problem, run: int, *, each_run: bool) -> Problem:
        """Return the split of run number `run`, regardless of `each_run`. `problem` holds all rows."""
        shuffle_index, fold_index = divmod(run, self.count)
        permutation = _shuffle_stratified(problem.y, seed=shuffle_index)
        is_test = np.zeros(len(problem.y), bool)
        is_test[permutation[fold_index :: self.count]] = True
        return replace(split_problem(problem, is_test), source=None)

    def get_digest_text(self) -> str:
        """Return the text for `Problem.digest`. It is a stored format, independent of the names in this class."""
        return f"Folds(count={self.count})"


class Holdout:
    """Holdout validation: the test set is a random sample of the rows."""

    def create_run_problem(self, problem: Problem, run: int, *, each_run: bool) -> Problem:
        """Return `problem` with a new test set of the same size for run number `run`; unchanged unless `each_run`."""
        if not each_run or not problem.test:
            return problem
        test_inputs, test_targets = problem.test
        X = np.concatenate([problem.X, test_inputs])
        y = np.concatenate([problem.y, test_targets])
        weights = None if problem.weights is None else np.append(problem.weights, np.array(problem.test_weights))

        # Systematic sampling: take the midpoint of each of `test_count` equal intervals of the permutation.
        test_count = len(test_targets)
        midpoints = (2 * np.arange(test_count) + 1) * len(y) // (2 * test_count)
        is_test = np.zeros(len(y), bool)
        is_test[_shuffle_stratified(y, seed=run + 1)[midpoints]] = True
        return split_problem(replace(problem, X=X, y=y, weights=weights, source=None), is_test)

    def get_digest_text(self) -> str:
        """Return an empty text, since `Problem.digest` already covers the size of the test set."""
        return ""
