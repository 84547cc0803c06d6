import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from semdeap.analysis import statistics
from semdeap.analysis.rank_tests import run_rank_tests


def run_with_mean_ranks(ranks, problem_count, monkeypatch):
    """Run the tests as if the setups had the mean `ranks`, since the papers publish no scores."""
    monkeypatch.setattr(statistics, "compute_mean_ranks", lambda _: pd.Series(ranks).sort_values())
    return run_rank_tests(pd.DataFrame(np.tile(np.arange(len(ranks)), (problem_count, 1)), columns=list(ranks)))


def draw_tied_scores(problem_count):
    return pd.DataFrame(np.random.default_rng(0).integers(0, 3, (problem_count, 3)) + np.array([0, 0, 1]))


def test_shaffer_matches_the_example_of_garcia_and_herrera_2008(monkeypatch):
    ranks = {"C4.5": 2.1, "1-NN": 3.25, "NaiveBayes": 2.2, "Kernel": 13 / 3, "CN2": 187 / 60}
    shaffer = run_with_mean_ranks(ranks, 30, monkeypatch).pairs["p (Shaffer)"].sort_values()
    published = [4.487e-7, 1.042e-6, 0.0173, 0.0291, 0.0478, 0.0478, 0.0511, 0.0742, 1, 1]
    assert shaffer.tolist() == pytest.approx(published, rel=0.005)


def test_critical_difference_without_ties_matches_demsar_2006(monkeypatch):
    tests = run_with_mean_ranks({"C4.5": 3.143, "m": 2.0, "cf": 2.893, "m+cf": 1.964}, 14, monkeypatch)
    assert tests.critical_difference == pytest.approx(1.25, abs=0.04)  # mean ranks move in steps of 1/14
    assert tests.against_best["p (Holm)"]["C4.5"] == pytest.approx(6 * 0.016, abs=0.002)  # six pairs


def test_symmetry_test_matches_all_permutations():
    scores = draw_tied_scores(6)
    permutations = [list(itertools.permutations(row)) for row in scores.rank(axis=1).to_numpy()]
    ranges = np.ptp(np.mean(list(itertools.product(*permutations)), axis=1), axis=1)
    pairs = run_rank_tests(scores).pairs
    expected = [np.mean(ranges >= difference - 1e-9) for difference in pairs["rank difference"]]
    assert pairs["p (symmetry test)"].tolist() == pytest.approx(expected, abs=0.015)


def test_tied_problems_change_no_p_value():
    scores = draw_tied_scores(12)
    tests = run_rank_tests(scores)
    tests_with_ties = run_rank_tests(pd.concat([scores, pd.DataFrame(np.zeros((16, 3)))]))
    assert tests_with_ties.friedman_p == pytest.approx(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    assert tests_with_ties.against_best.to_numpy() == pytest.approx(tests.against_best.to_numpy())
    assert tests_with_ties.pairs["p (Shaffer)"].tolist() == pytest.approx(tests.pairs["p (Shaffer)"].tolist())


def test_sole_success_on_two_problems_among_twelve_setups_is_not_significant():
    scores = pd.DataFrame(np.tile([0] + [1] * 11, (2, 1)))
    assert run_rank_tests(scores).p == pytest.approx(1 / 12, abs=0.01)


@pytest.mark.parametrize("problem_count", range(4, 20, 3))
def test_critical_difference_separates_the_significant_pairs(problem_count):
    tests = run_rank_tests(draw_tied_scores(problem_count))
    is_significant = tests.pairs["p (symmetry test)"] < 0.05
    assert is_significant.tolist() == (tests.pairs["rank difference"] > tests.critical_difference).tolist()
