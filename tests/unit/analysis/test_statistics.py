import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from semdeap.analysis import statistics


def test_mean_ranks_match_the_thesis_example_with_ties():
    assert statistics.compute_mean_ranks(pd.DataFrame({"A": [1, 1], "B": [1, 2]})).to_dict() == {"A": 1.25, "B": 1.75}


def test_shaffer_hypothesis_counts_match_brute_force():
    for count in range(2, 7):
        labellings = itertools.product(range(count), repeat=count)
        expected = {sum(a == b for a, b in itertools.combinations(labels, 2)) for labels in labellings}
        assert statistics.count_shaffer_hypotheses(count) == tuple(sorted(expected))


def test_holm_matches_the_example_of_demsar_2006():
    assert statistics.adjust_holm([0.607, 0.016, 0.019], 3).tolist() == pytest.approx([0.607, 0.048, 0.048])


def test_holm_counts_untested_hypotheses_as_retained():
    p = [0.02, 0.001, 0.004]
    assert statistics.adjust_holm(p, 6).tolist() == statistics.adjust_holm([*p, 1, 1, 1], 6)[:3].tolist()


@pytest.mark.parametrize("sizes", [(4, 4), (6, 5), (2, 12), (12, 3)])
def test_mann_whitney_is_exact_with_ties(sizes):
    generator = np.random.default_rng(0)
    first = generator.integers(0, 3, sizes[0])
    second = generator.integers(1, 4, sizes[1])
    expected = stats.mannwhitneyu(first, second, method=stats.PermutationMethod(n_resamples=np.inf))
    assert statistics.run_mann_whitney_test(first, second).p == pytest.approx(expected.pvalue)
    assert statistics.compute_vargha_delaney_a(first, second) == pytest.approx(1 - expected.statistic / np.prod(sizes))


@pytest.mark.parametrize(("size", "tolerance"), [(40, 1e-9), (250, 0.05)])
def test_wilcoxon_matches_scipys_exact_test(size, tolerance):
    first, second = np.random.default_rng(0).normal([[0], [0.1]], size=(2, size))
    expected = stats.wilcoxon(first, second, method="exact").pvalue
    assert statistics.run_wilcoxon_test(first, second).p == pytest.approx(expected, rel=tolerance)


def test_wilcoxon_treats_equal_infinite_errors_as_a_tie():
    assert statistics.run_wilcoxon_test([np.inf, 1, 2], [np.inf, 2, np.inf]).p == 0.5


def test_fishers_combination_matches_scipy():
    p = [0.2, 0.01, 0.6]
    assert statistics.combine_independent_p_values(p) == pytest.approx([0.03, stats.combine_pvalues(p).pvalue])


def test_equal_proportions_matches_the_smokers_example_of_fleiss():
    assert statistics.run_equal_proportions_test([83, 90, 129, 70], [86, 93, 136, 82]) == pytest.approx(
        0.005585, rel=1e-3
    )


def test_equal_proportions_gives_p_of_1_without_any_success():
    assert statistics.run_equal_proportions_test([0, 0], [5, 5]) == 1


def test_cramers_v_matches_review_table_8():
    agx_counts = np.array([[185, 1, 5], [263, 129, 9], [405, 1, 2]]) * 1000.0
    _, _, cramers_v = statistics.run_association_test(agx_counts)
    assert cramers_v == pytest.approx(0.33, abs=0.01)


@pytest.mark.parametrize(
    ("error_ranks", "geometricity_ranks", "expected"),
    [
        ([4.44, 1, 2.11, 4.11, 3.33], [1, 2, 3, 4, 5], (0.10, 0.44)),
        ([1.28, 4.33, 2.56, 3.17, 3.67], [1, 3, 4, 2, 5], (0.57, 0.16)),
    ],
)
def test_rank_correlation_matches_review_table_9(error_ranks, geometricity_ranks, expected):
    assert statistics.compute_rank_correlation(error_ranks, geometricity_ranks) == pytest.approx(expected, abs=0.01)


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=9).filter(lambda values: np.count_nonzero(values) > 1))
def test_wilcoxon_p_value_is_exact_with_ties(differences):
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod(n_resamples=np.inf)).pvalue
    assert statistics.run_wilcoxon_test(np.zeros(len(differences)), differences).p == pytest.approx(expected)


def test_five_wins_with_tied_ranks_are_not_significant():
    assert statistics.run_wilcoxon_test([0] * 5, [1, 1, 2, 3, 4]).p == 0.0625


def test_rank_correlation_p_value_is_one_sided():
    assert statistics.compute_rank_correlation([1, 2, 3, 4, 5], [5, 4, 3, 1, 2])[1] > 0.95
