"""A report calls a setup better only if a one-sided test agrees."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from synthetic_studies import build_comparison, list_claims

from semdeap.analysis.report.conclusions import describe_best_setup


def compute_one_sided_p_value(comparison, errors, measure, better, worse):
    """Return SciPy's p-value for the hypothesis that the setup `better` beats `worse` on `measure`."""
    scores = comparison.get_scores(measure)
    if len(scores) > 1 and len(scores.columns) == 2:
        return stats.wilcoxon((scores[better] - scores[worse]).round(12), alternative="less").pvalue
    if len(scores) > 1:
        ranks = scores.rank(axis=1)
        return stats.norm.cdf((ranks[better] - ranks[worse]).sum() / np.sqrt(2 * ranks.var(axis=1).sum()))
    samples = [errors["P0", better], errors["P0", worse]]
    if measure == "success_rate":
        contingency_table = [[sum(sample == 0), sum(sample > 0)] for sample in samples]
        return stats.fisher_exact(contingency_table, alternative="greater").pvalue
    return stats.mannwhitneyu(*samples, alternative="less").pvalue


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([1, 1, 9, 30]), st.sampled_from(["AB", "ABCD"]))
def test_every_claim_agrees_with_one_sided_test(seed, problem_count, setups):
    generator = np.random.default_rng(seed)
    probabilities = {setup: generator.dirichlet([2, 1, 1, 1]) for setup in setups}
    run_count = 80 // problem_count + 3
    errors = {
        (f"P{problem}", setup): generator.choice([0, 0.01, 0.5, 9], run_count, p=probabilities[setup])
        for problem in range(problem_count)
        for setup in setups
    }
    comparison = build_comparison(errors)
    for measure in ("success_rate", "median_train_error"):
        for better, worse in list_claims(describe_best_setup(comparison, measure)):
            assert compute_one_sided_p_value(comparison, errors, measure, better, worse) < 0.05
    for row in comparison.tabulate_problem_tests().query("test == 'Mann-Whitney' and p < 0.05").itertuples():
        best_errors = errors[row.problem, row.best]
        other_errors = errors[row.problem, row.against]
        assert stats.mannwhitneyu(best_errors, other_errors).statistic < len(best_errors) * len(other_errors) / 2


def test_rank_test_decides_direction_when_medians_are_equal():
    comparison = build_comparison({("P0", "A"): np.repeat([0, 1], [60, 40]), ("P0", "B"): np.repeat([0, 1], [95, 5])})
    assert list_claims(describe_best_setup(comparison, "median_train_error")) == [("B", "A")]


def test_fewer_large_wins_outweigh_many_small_wins():
    errors = {(f"P{index}", "A"): [0.99 if index < 21 else 1.8] for index in range(39)}
    errors |= {(f"P{index}", "B"): [1] for index in range(39)}
    assert list_claims(describe_best_setup(build_comparison(errors), "median_train_error")) == [("B", "A")]
