"""The data that a formula is fitted to: as the user gives it, and shuffled, deduplicated and normalized."""

from typing import NamedTuple

import numpy as np

from semdeap.jit.arrays import Array

_WEIGHT_MANTISSA_BITS = 24  # lower bits would differ between multiples of the same weights
_MAX_LABEL_VALUES = 2  # a target with so few values is discrete, however few rows there are


class TrainingData(NamedTuple):
    """Inputs and targets as the user gives them.

    Attributes:
        X: Shape (rows, inputs).
        y: Shape (rows,), or (rows, targets) before the targets are split.
        sample_weight: The inverse of each row's variance, of shape (rows,). Rows of weight 0 are excluded.
        has_absolute_weights: Whether the weights are absolute. Otherwise only their ratios matter.
    """

    X: Array
    y: Array
    sample_weight: Array | None = None
    has_absolute_weights: bool = False

    def select_rows(self, rows: Array) -> TrainingData:
        """Return the subset that `rows`, a mask or an array of indices, selects."""
        sample_weight = None if self.sample_weight is None else self.sample_weight[rows]
        return TrainingData(self.X[rows], self.y[rows], sample_weight, self.has_absolute_weights)


class Dataset(NamedTuple):
    """Inputs and one target in a random order, so that the first rows are a random sample.

    Attributes:
        X: Shape (rows, inputs).
        y: Shape (rows,).
        weights: The inverse of each row's standard deviation, up to a factor, of shape (rows,).
        source_indices: For each row, the index of a row of the `TrainingData` that it came from.
    """

    X: Array
    y: Array
    weights: Array
    source_indices: Array

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.y)

    def select_rows(self, rows: Array | slice) -> Dataset:
        """Return the subset that `rows`, a mask, an array of indices or a slice, selects."""
        return Dataset(self.X[rows], self.y[rows], self.weights[rows], self.source_indices[rows])

    def take_sample(self, max_row_count: int | None) -> Dataset:
        """Return the first `max_row_count` rows, or all rows if it is None."""
        return self.select_rows(slice(max_row_count))


class PreparedData(NamedTuple):
    """`TrainingData` that is ready for a search.

    Attributes:
        data: The rows, with duplicates merged. It is independent of their order and of the scale of their weights.
        representatives: For each of the user's rows, the entry of `data.source_indices` that represents it, or -1 if
            its weight is 0.
        stated_std: The standard deviation of a weighted residual if the weights are absolute, and otherwise 0.
        class_offsets: For labels, the logarithm of each class's mean weight, which `data.weights` omits.
    """

    data: Dataset
    representatives: Array
    stated_std: float
    class_offsets: Array


def _compute_row_ids(table: Array) -> Array:
    """Return for each row of `table` its index among the sorted distinct rows."""
    table = np.ascontiguousarray(table + 0.0)  # -0.0 becomes 0.0
    row_bytes = table.view(f"V{table.strides[0]}").ravel()
    return np.unique(row_bytes, return_inverse=True)[1]


def _has_duplicates(X: Array, y: Array, row_ids: Array) -> bool:
    """Return whether rows with equal `row_ids` are duplicates of one measurement.

    They are replicates that agree by chance if `y` takes few values, or if any other rows with equal `X` disagree.
    """
    distinct_count = row_ids.max() + 1
    is_discrete = len(np.unique(y)) <= max(distinct_count / 2, _MAX_LABEL_VALUES)
    if distinct_count == len(y) or is_discrete:
        return False
    return bool(_compute_row_ids(X).max() + 1 == distinct_count)


def group_duplicates(X: Array, y: Array) -> Array:
    """Return a group index for each row, in order of first occurrence. Only duplicates are in the same group."""
    row_ids = _compute_row_ids(np.column_stack([X, y]))
    if not _has_duplicates(X, y, row_ids):
        return np.arange(len(y))
    _, first_rows = np.unique(row_ids, return_index=True)
    return first_rows.argsort().argsort()[row_ids]


def _normalize_weights(weights: Array) -> Array:
    """Return `weights` divided by their maximum, and rounded so that any multiple of them gives the same result."""
    mantissas, exponents = np.frexp(weights / weights.max())
    return np.ldexp(np.round(np.ldexp(mantissas, _WEIGHT_MANTISSA_BITS)), exponents - _WEIGHT_MANTISSA_BITS)


def _split_class_weights(labels: Array, weights: Array, class_count: int) -> tuple[Array, Array]:
    """Return the `weights` relative to their class's mean, and the logarithm of each class's mean weight.

    Weighting a class only shifts its log-odds, and is no further evidence. For the same reason, the relative weights
    add up to the effective sample size (Kish, 1965).
    """
    counts = np.bincount(labels, minlength=class_count)
    means = np.divide(np.bincount(labels, weights, class_count), counts, out=np.ones(class_count), where=counts > 0)
    relative_weights = weights / means[labels]
    return relative_weights / np.mean(np.square(relative_weights)), np.log(means)


def prepare_data(training_data: TrainingData, seed: int, *, class_count: int = 0) -> PreparedData:
    """Merge the duplicates in `training_data`, normalize its weights, and shuffle its rows by `seed`.

    Args:
        class_count: If it is not 0, `training_data.y` holds the indices of that many classes.
    """
    row_count = len(training_data.y)
    sample_weight = np.ones(row_count) if training_data.sample_weight is None else training_data.sample_weight
    source_indices = np.flatnonzero(sample_weight > 0)
    X = training_data.X[source_indices]
    y = training_data.y[source_indices]
    weights = _normalize_weights(sample_weight[source_indices])
    representatives = np.full(row_count, -1)
    representatives[source_indices] = source_indices

    # Sorting the rows before the shuffle makes the result independent of their order.
    row_ids = _compute_row_ids(np.column_stack([X, y]))
    if not class_count and _has_duplicates(X, y, row_ids):
        _, order = np.unique(row_ids, return_index=True)
        representatives[source_indices] = source_indices[order][row_ids]
        weights = np.bincount(row_ids, weights)
    else:
        order = np.lexsort((weights, row_ids)) if np.ptp(weights) else row_ids.argsort(kind="stable")
        weights = weights[order]

    stated_std = (weights.mean() * sample_weight.max()) ** -0.5 if training_data.has_absolute_weights else 0.0
    if class_count:
        weights, class_offsets = _split_class_weights(y[order].astype(int), weights, class_count)
    else:
        weights = weights / weights.mean()
        class_offsets = np.zeros(0)
    data = Dataset(X[order], y[order], np.sqrt(weights), source_indices[order])
    permutation = np.random.default_rng([seed, 0]).permutation(len(order))
    return PreparedData(data.select_rows(permutation), representatives, stated_std, class_offsets)
