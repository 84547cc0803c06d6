"""Seeded data and fits for the tests of `SemanticRegressor`."""

import numpy as np
import pandas as pd

from semdeap import SemanticRegressor


def fit_regressor(X, y, generations=8, sample_weight=None, **parameters):
    """Return a regressor fitted to `X`, which is anything that makes a DataFrame."""
    regressor = SemanticRegressor(max_generations=generations, **{"random_state": 0} | parameters)
    return regressor.fit(pd.DataFrame(X), y, sample_weight)


def draw_noise(row_count, seed=0):
    return np.random.default_rng(seed).normal(size=row_count)


def draw_columns(row_count, column_count, low=1, high=5):
    """Return uniform inputs of shape (columns, rows)."""
    return np.random.default_rng(1).uniform(low, high, (column_count, row_count))
