"""The validation of a problem's arrays, and its digest."""

import numpy as np
import pandas as pd
import pytest

from semdeap import InputError, Problem
from semdeap.problems.formula_problems import FormulaProblem, Sampling
from semdeap.problems.splits import Folds, Holdout

REAL = np.array([1.0, 2.0])
COMPLEX = REAL + 1j
RANGES = ((1.0, 5.0),)
FORMULA = FormulaProblem("2*a", ("a",), Sampling(RANGES, 20), Sampling(RANGES, 1000), noise=0.01)


@pytest.mark.parametrize(
    "values", [COMPLEX, list(COMPLEX), pd.Series(COMPLEX), np.array([1, np.complex64(1j)], object)]
)
def test_complex_values_are_refused(values):
    with pytest.raises(InputError, match=r"^X .*complex values"):
        Problem(values, REAL)
    with pytest.raises(InputError, match=r"^y .*complex values"):
        Problem(REAL, values)
    with pytest.raises(InputError, match="the weights must be"):
        Problem(REAL, REAL, weights=values)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (None, "a208cadfdbdf1473"),
        (Holdout(), "a208cadfdbdf1473"),
        (Folds(3), "fcc5e75df45f68aa"),
        (FORMULA, "46d3ebd9942f65ca"),
    ],
)
def test_digest_matches_stored_results_directories(source, expected):
    assert Problem([1, 2, 3], [2, 4, 6], source=source).digest == expected
