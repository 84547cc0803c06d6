"""Tests between three or more setups over several problems (thesis §4.5.3, review §5.3), corrected for ties.

`scores` is a table with a row for each problem and a column for each setup, in which lower is better.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from semdeap.analysis import statistics
from semdeap.analysis.statistics import ALPHA
from semdeap.jit.arrays import Array

_PERMUTATION_COUNT = 9999
_RANK_SUM_MARGIN = 0.25  # rank sums are multiples of 1/2, so this makes comparisons safe from rounding


class RankTests(NamedTuple):
    """The tests on one table of scores.

    Attributes:
        ranks: Each setup's mean rank, best first.
        friedman_p: The p-value of Friedman's test.
        pairs: Every pair, the better setup first, with its `rank difference`, `p (Shaffer)` and `p (symmetry test)`.
        against_best: For each setup but the best, its `p (Holm)` and `p (symmetry test)` against the best.
        critical_difference: The difference of mean ranks above which the symmetry test is significant.
    """

    ranks: pd.Series
    friedman_p: float
    pairs: pd.DataFrame
    against_best: pd.DataFrame
    critical_difference: float

    @property
    def p(self) -> float:
        """The lowest significance level at which both Friedman's test and the symmetry test find a difference."""
        return max(self.friedman_p, self.pairs["p (symmetry test)"].min())


@functools.lru_cache(maxsize=8)
def _sample_rank_sum_ranges(rank_rows: tuple[tuple[float, ...], ...]) -> Array:
    """Return, in ascending order, the range of the setups' rank sums under random permutations of each row."""
    generator = np.random.default_rng(0)  # a report is reproducible
    rank_sums = np.zeros((_PERMUTATION_COUNT, len(rank_rows[0])))
    for row in rank_rows:
        if min(row) < max(row):
            rank_sums += generator.permuted(np.broadcast_to(row, rank_sums.shape), axis=1)
    return np.sort(np.ptp(rank_sums, axis=1))


def _run_symmetry_test(ranks: Array, rank_differences: Array) -> tuple[Array, float]:
    """Return the p-values of `rank_differences` and the critical difference, from each problem's `ranks`.

    Each difference of mean ranks is referred to the permutation distribution of the greatest one. Without ties, its
    limit is Nemenyi's test. With many ties, as in success rates, that limit gives far too many false positives.
    """
    problem_count = len(ranks)
    # Sorted, so that the result does not depend on the order of the setups or the problems.
    rank_rows = sorted(map(tuple, np.sort(ranks, axis=1).tolist()))
    ranges = _sample_rank_sum_ranges(tuple(rank_rows))
    exceeding_counts = len(ranges) - ranges.searchsorted(rank_differences * problem_count - _RANK_SUM_MARGIN)
    p = (exceeding_counts + 1) / (len(ranges) + 1)
    greatest_insignificant_range = ranges[1 - round(ALPHA * (len(ranges) + 1))]
    return p, float(greatest_insignificant_range + _RANK_SUM_MARGIN) / problem_count


def run_rank_tests(scores: pd.DataFrame) -> RankTests:
    """Run Friedman's test and the post-hoc tests on `scores`, which must have no missing value."""
    ranks = stats.rankdata(scores.to_numpy(), axis=1)
    mean_ranks = statistics.compute_mean_ranks(scores)
    problem_count, setup_count = scores.shape
    better, worse = np.triu_indices(setup_count, 1)
    differences = mean_ranks.to_numpy()[worse] - mean_ranks.to_numpy()[better]

    # Computed from the ranks' variance, which ties reduce. Without ties it is sqrt(k (k + 1) / 6N).
    standard_error = math.sqrt(2 * ranks.var(axis=1, ddof=1).sum()) / problem_count
    normal_p = 2 * stats.norm.sf(differences / (standard_error or 1))
    symmetry_p, critical_difference = _run_symmetry_test(ranks, differences)

    pairs = {
        "better": mean_ranks.index[better],
        "worse": mean_ranks.index[worse],
        "rank difference": differences,
        "p (Shaffer)": statistics.adjust_shaffer(normal_p, setup_count),
        "p (symmetry test)": symmetry_p,
    }
    against_best = {
        "p (Holm)": statistics.adjust_holm(normal_p, len(normal_p))[better == 0],
        "p (symmetry test)": symmetry_p[better == 0],
    }
    return RankTests(
        mean_ranks,
        statistics.run_friedman_test(scores),
        pd.DataFrame(pairs),
        pd.DataFrame(against_best, mean_ranks.index[1:]),
        critical_difference,
    )
