import numpy as np
import pytest
from scipy import stats

from semdeap.analysis.problem_tests import RunSample, run_problem_tests


def compare_samples(*values, split_key=None, is_binary=False):
    samples = [RunSample(np.asarray(row, float), np.arange(len(row)), split_key) for row in values]
    return run_problem_tests(dict(zip("ABCD", samples, strict=False)), is_binary=is_binary)


def test_paired_errors_use_wilcoxon_test():
    generator = np.random.default_rng(0)
    first = generator.lognormal(size=12)
    second = first + generator.uniform(-0.01, 0.1, 12)
    name, _, p = compare_samples(first, second, split_key="folds").tests["B"]
    assert (name, p) == ("Wilcoxon", pytest.approx(stats.wilcoxon(first, second).pvalue))
    assert p < 0.01
    assert compare_samples(first, second).tests["B"].p > 0.5


def test_paired_successes_use_mcnemar_test():
    first, second = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [5, 9, 1, 5], axis=1)
    name, _, p = compare_samples(first, second, split_key="folds", is_binary=True).tests["B"]
    assert (name, p) == ("McNemar", pytest.approx(stats.binomtest(9, 10).pvalue))


def test_runs_pair_by_number_when_some_are_missing():
    errors = 10.0 ** np.arange(8)
    numbers = np.array([7, 5, 4, 3, 2, 1])
    samples = {"A": RunSample(errors, np.arange(8), "folds"), "B": RunSample(errors[numbers] + 1, numbers, "folds")}
    result = run_problem_tests(samples, is_binary=False)
    assert (result.best_setup, result.tests["B"].p) == ("A", 2 / 2**6)


def test_successes_with_unequal_run_counts_use_fisher_test():
    result = compare_samples([0, 1], [1] * 200, is_binary=True)
    assert result.tests["B"].p == pytest.approx(2 / 202)


def test_holm_counts_all_pairs():
    result = compare_samples(*np.arange(40).reshape(4, 10))
    expected = stats.mannwhitneyu(np.arange(10), np.arange(10, 20)).pvalue * 6
    assert result.adjusted_p == pytest.approx(dict.fromkeys("BCD", expected))


def test_lowest_median_is_best_unless_the_test_contradicts_it():
    first = np.array([1, 1, 1, 9, 9])
    second = np.array([0, 0, 2, 2, 2])
    assert compare_samples(first, second).best_setup == "A"
    assert compare_samples(first.repeat(20), second.repeat(20)).best_setup == "B"
