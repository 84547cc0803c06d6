"""Checks of the estimators' arguments that scikit-learn does not make itself."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from semdeap.errors import InputError
from semdeap.jit.arrays import Array


def normalize_column_names(X: Any) -> Any:
    """Return `X` with plain `str` column names, since scikit-learn ignores a `StrEnum` or another subclass."""
    if not isinstance(X, pd.DataFrame) or all(type(name) is str or not isinstance(name, str) for name in X.columns):
        return X
    return X.set_axis([str.__str__(name) if isinstance(name, str) else name for name in X.columns], axis=1)


def check_sample_weight(sample_weight: Any, row_count: int) -> Array | None:
    """Return `sample_weight`, which is None, a number or one number for each row, as None or an array."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(row_count, sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != (row_count,):
        raise InputError(f"sample_weight has the shape {weights.shape}; expected ({row_count},)")
    if not weights.any():
        raise InputError("every sample weight is zero, and at least one must be positive")
    return weights
