import pandas as pd
import pytest
from scipy import stats

from semdeap.analysis.summary import compute_wilson_interval


@pytest.mark.parametrize(("success_count", "run_count"), [(0, 10), (3, 20), (200, 200)])
def test_wilson_interval_matches_scipy(success_count, run_count):
    expected = stats.binomtest(success_count, run_count).proportion_ci(method="wilson")
    low, high = compute_wilson_interval(pd.Series([success_count]), pd.Series([run_count]))
    assert (low[0], high[0]) == pytest.approx(expected)
