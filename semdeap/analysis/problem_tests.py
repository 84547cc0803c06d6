"""Selection of the best setup on one problem by one measure, and its tests against the other setups."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from semdeap.analysis import statistics
from semdeap.analysis.statistics import ALPHA
from semdeap.jit.arrays import Array


class RunSample(NamedTuple):
    """One setup's runs on one problem.

    Attributes:
        values: Each run's error; or, for success, 1 if it failed and 0 if it succeeded.
        run_numbers: Each run's number.
        split_key: Two samples with the same key, other than None, are paired by run number.
    """

    values: Array
    run_numbers: Array
    split_key: Hashable


class PairTest(NamedTuple):
    """The result of a test between two setups.

    Attributes:
        name: The name of the test.
        advantage: Positive if the test favors the first setup, and negative if it favors the second.
        p: The two-sided p-value.
    """

    name: str
    advantage: float
    p: float


class ProblemTests(NamedTuple):
    """The comparison of the setups on one problem by one measure.

    Attributes:
        best_setup: The setup that `run_problem_tests` selected.
        tied_setups: The best setup, and those with the same location and mean rank.
        tests: For each other setup, the best setup's test against it.
        adjusted_p: For each other setup, the p-value of that test under Holm's procedure.
    """

    best_setup: str
    tied_setups: set[str]
    tests: dict[str, PairTest]
    adjusted_p: dict[str, float]


def _compare_proportions(first: Array, second: Array) -> PairTest:
    """Test whether the independent binary samples `first` and `second` have the same mean."""
    advantage = float(second.mean() - first.mean())
    failure_counts = np.array([first.sum(), second.sum()])
    run_counts = np.array([len(first), len(second)])
    if len(first) == len(second):
        p = statistics.run_equal_proportions_test(failure_counts, run_counts)
        return PairTest("equal proportions", advantage, p)
    # On samples of unequal sizes, as in an unfinished sweep, χ² can understate p by orders of magnitude.
    p = float(stats.fisher_exact([failure_counts, run_counts - failure_counts]).pvalue)
    return PairTest("Fisher", advantage, p)


def _compare_samples(first: RunSample, second: RunSample, *, is_binary: bool) -> PairTest:
    """Run the test that suits `first` and `second`. A paired test drops the runs that only one of them has."""
    if first.split_key is not None and first.split_key == second.split_key:
        _, first_indices, second_indices = np.intersect1d(first.run_numbers, second.run_numbers, return_indices=True)
        # On binary values, the exact signed-rank test is McNemar's.
        result = statistics.run_wilcoxon_test(first.values[first_indices], second.values[second_indices])
        return PairTest("McNemar" if is_binary else "Wilcoxon", *result)
    if is_binary:
        return _compare_proportions(first.values, second.values)
    return PairTest("Mann-Whitney", *statistics.run_mann_whitney_test(first.values, second.values))


def _compute_sort_keys(samples: Mapping[str, RunSample], *, is_binary: bool) -> dict[str, tuple[float, float]]:
    """Return each setup's location (the mean of binary values, the median of others) and its runs' mean rank."""
    values = [sample.values for sample in samples.values()]
    ends = np.cumsum([len(setup_values) for setup_values in values])
    ranks = np.split(stats.rankdata(np.concatenate(values)), ends[:-1])
    compute_location = np.mean if is_binary else np.median
    return {
        setup: (float(compute_location(setup_values)), float(setup_ranks.mean()))
        for setup, setup_values, setup_ranks in zip(samples, values, ranks, strict=True)
    }


def run_problem_tests(samples: Mapping[str, RunSample], *, is_binary: bool) -> ProblemTests:
    """Select the best setup among `samples`, and test it against each of the others.

    The best setup has the lowest location, unless a test favors another setup over it with p < `ALPHA`. Since it is
    selected from the data, any pair could have been tested, and Holm's procedure counts all the pairs.

    Args:
        samples: Each setup's runs.
        is_binary: Whether their values are failure indicators and not errors.
    """
    sort_keys = _compute_sort_keys(samples, is_binary=is_binary)
    best_setup, *candidates = sorted(samples, key=sort_keys.__getitem__)
    while True:
        tests = {
            setup: _compare_samples(samples[best_setup], sample, is_binary=is_binary)
            for setup, sample in samples.items()
            if setup != best_setup
        }
        better_setups = [setup for setup in candidates if tests[setup].advantage < 0 and tests[setup].p < ALPHA]
        if not better_setups:
            break
        best_setup = better_setups[0]
        candidates.remove(best_setup)  # the tests need not be transitive, so each setup is tried only once
    adjusted_p = statistics.adjust_holm([test.p for test in tests.values()], math.comb(len(samples), 2))
    tied_setups = {setup for setup in samples if sort_keys[setup] == sort_keys[best_setup]}
    return ProblemTests(best_setup, tied_setups, tests, dict(zip(tests, adjusted_p.tolist(), strict=True)))
