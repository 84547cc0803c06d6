"""Finite predictions on rows where a formula is undefined, for callers such as scikit-learn's scorers."""

import warnings
from typing import NamedTuple

import numpy as np

from semdeap.errors import pluralize
from semdeap.jit.arrays import Array
from semdeap.programs.model import Model
from semdeap.programs.numeric import evaluate_unprotected, name_inputs

_MAX_REFERENCE_ROWS = 256
_STEP_FRACTIONS = (0.0, 1 / 64, 1 / 16, 1 / 4, 1 / 2, 1.0)  # of the way to the nearest reference row


class TrainingRange(NamedTuple):
    """The bounding box of the training inputs, and a sample of them.

    Attributes:
        low: The minimum of each input.
        high: The maximum of each input.
        reference_rows: Some training rows, on which the formula is known to be defined.
    """

    low: Array
    high: Array
    reference_rows: Array

    @classmethod
    def from_inputs(cls, X: Array) -> TrainingRange:
        """Return the range of `X`, of shape (rows, inputs)."""
        return cls(X.min(axis=0), X.max(axis=0), X[:: 1 + len(X) // _MAX_REFERENCE_ROWS].copy())

    def _find_nearest_rows(self, X: Array) -> Array:
        """Return the nearest reference row to each row of `X`, with each input scaled to its range."""
        scales = np.where(self.high > self.low, self.high - self.low, 1.0)
        references = (self.reference_rows - self.low) / scales
        distances = np.square(references).sum(axis=1) - 2 * ((X - self.low) / scales) @ references.T
        return self.reference_rows[distances.argmin(axis=1)]

    def compute_outputs(self, model: Model, X: Array) -> Array:
        """Return the outputs of `model` on the inputs `X`, with a column for each.

        Where one is undefined, it is taken at the nearest point of the range, with a warning. If it is undefined
        there too, the point moves in steps toward the nearest reference row.
        """

        def evaluate_rows(rows: Array) -> Array:
            return evaluate_unprotected(model.program, name_inputs(rows), model.primitives).reshape(len(rows), -1)

        outputs = evaluate_rows(X)
        row_indices = np.flatnonzero(np.isnan(outputs).any(axis=1))
        if not len(row_indices):
            return outputs
        warnings.warn(
            f"the formula is undefined on {pluralize(len(row_indices), 'row')} of X, such as row {row_indices[0]}; "
            "the nearest point in the training range is used instead",
            RuntimeWarning,
            stacklevel=3,
        )
        clipped = np.clip(X[row_indices], self.low, self.high)
        nearest = self._find_nearest_rows(clipped)
        for fraction in _STEP_FRACTIONS:
            replacements = evaluate_rows((1 - fraction) * clipped + fraction * nearest)
            outputs[row_indices] = np.where(np.isnan(outputs[row_indices]), replacements, outputs[row_indices])
        return outputs
