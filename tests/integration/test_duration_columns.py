import numpy as np
import pandas as pd
import pytest

from semdeap import SemanticRegressor


@pytest.mark.parametrize(("unit", "other_columns"), [("us", {}), ("s", {"x": np.linspace(0, 1, 12) ** 2})])
def test_regressor_reads_durations_as_seconds(unit, other_columns):
    seconds = np.array([5, 1, 8, 2, 13, 3, 21, 4, 34, 6, 55, 7])
    X = pd.DataFrame({"t": pd.to_timedelta(seconds, "s").as_unit(unit), **other_columns})
    regressor = SemanticRegressor(max_generations=1, random_state=0).fit(X, 3 * seconds)
    assert regressor.formula_ == "3*t"
    np.testing.assert_allclose(regressor.predict(X.assign(t=X["t"].dt.as_unit("ns"))), 3 * seconds)
