import numpy as np
import pytest
from scipy import stats
from synthetic_studies import build_comparison, list_claims

from semdeap.analysis.report.conclusions import describe_best_setup
from semdeap.analysis.report.problem_table import build_marked_table


@pytest.mark.parametrize("repeat_count", [1, 20])
def test_table_tests_and_conclusion_name_the_same_best_setup(repeat_count):
    errors = {"A": [1, 1, 1, 9, 9], "B": [0.5, 0.5, 2, 2, 2], "C": [3, 4, 5, 6, 7]}  # by median A, by mean rank B
    comparison = build_comparison({("P", setup): np.repeat(row, repeat_count) for setup, row in errors.items()})
    table, _ = build_marked_table(comparison, "median_train_error", list(errors))
    (best_setup,) = [setup for setup in errors if table[setup][0].is_bold]
    assert set(comparison.tabulate_problem_tests()["best"]) == {best_setup}
    assert f"{best_setup} is best" in describe_best_setup(comparison, "median_train_error")


def test_ten_wins_among_sixteen_ties_are_significant_by_every_test():
    errors = {(f"P{index}", setup): [1, 1] for index in range(26) for setup in "ABCD"}
    errors |= {(f"P{index}", "A"): [0, 1] for index in range(10)}
    comparison = build_comparison(errors)
    assert list_claims(describe_best_setup(comparison, "success_rate")) == [("A", "B"), ("A", "C"), ("A", "D")]
    tests = comparison.get_rank_tests("success_rate")
    pairs = comparison.mark_significant(tests.pairs, tests).query("better == 'A'")
    assert pairs["significant"].all()
    assert (pairs[["p (Shaffer)", "p (symmetry test)"]] < 0.001).all(axis=None)
    assert (tests.against_best["p (Holm)"] < 0.001).all()
    assert (pairs["rank difference"] > tests.critical_difference).all()


@pytest.mark.parametrize(("shift", "is_marked"), [(6, False), (20, True)])
def test_one_problem_among_twenty_is_marked_only_on_strong_evidence(shift, is_marked):
    errors = {(f"P{index}", setup): np.arange(1, 21) for index in range(20) for setup in "AB"}
    errors["P0", "B"] = np.arange(1, 21) + shift
    assert stats.mannwhitneyu(errors["P0", "A"], errors["P0", "B"]).pvalue < 0.01
    table, caption = build_marked_table(build_comparison(errors), "median_train_error", ["A", "B"])
    assert table["B"][0].has_dagger == is_marked
    assert ("no difference is significant" in caption) != is_marked


def test_paired_success_rates_use_cochran_q_test():
    failures = np.random.default_rng(0).random((3, 20)) < [[0.2], [0.5], [0.7]]
    comparison = build_comparison({("P", setup): row for setup, row in zip("ABC", failures, strict=True)}, paired=True)
    setup_totals = failures.sum(axis=1)
    run_totals = failures.sum(axis=0)
    q = 2 * (3 * setup_totals @ setup_totals - failures.sum() ** 2) / (3 * failures.sum() - run_totals @ run_totals)
    assert comparison.tabulate_success_rates()["p"].tolist() == pytest.approx([stats.chi2.sf(q, 2)])
