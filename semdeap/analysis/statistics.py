"""The statistical tests and p-value adjustments of thesis §4.5.3 and the review's §5.3.

`scores` is a table with a row for each problem and a column for each setup. In scores and samples, lower is better.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from semdeap.jit.arrays import Array

ALPHA = 0.05  # the significance level

# Limits of the exact tests, whose cost is polynomial in the number of runs. Beyond them, the tests are asymptotic.
_MAX_EXACT_PAIRS = 200  # non-zero differences in the signed-rank test
_MAX_EXACT_SAMPLE = 8  # values in the smaller sample of the rank-sum test
_MAX_EXACT_TOTAL = 250  # values in both its samples


class TwoSampleResult(NamedTuple):
    """The result of a test between two samples.

    Attributes:
        advantage: Positive if the test statistic favors the first sample, and negative if it favors the second.
        p: The two-sided p-value.
    """

    advantage: float
    p: float


def compute_mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Return each setup's mean rank over the rows of `scores`, best first. Tied setups get their average rank."""
    return scores.rank(axis=1).mean().sort_values(kind="stable")


def run_friedman_test(scores: pd.DataFrame) -> float:
    """Return the p-value of Friedman's test on `scores`, or 1 if all setups tie on every problem."""
    if (scores.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def _compute_doubled_ranks(values: Array) -> Array:
    """Return twice the rank of each of `values`, which is an integer even for the average rank of a tie."""
    return (2 * stats.rankdata(values)).astype(int)


def _compute_exact_signed_rank_p(doubled_ranks: Array, smaller_sum: int) -> float:
    """Return the two-sided p-value of `smaller_sum`, the smaller of the positive and negative `doubled_ranks` sums."""
    sign_pattern_counts = np.zeros(smaller_sum + 1)  # by rank sum, in the lower tail
    sign_pattern_counts[0] = 1
    for rank in doubled_ranks:
        sign_pattern_counts[rank:] += sign_pattern_counts[:-rank]
    return min(1.0, 2 * float(sign_pattern_counts.sum()) / 2 ** len(doubled_ranks))


def run_wilcoxon_test(first: ArrayLike, second: ArrayLike) -> TwoSampleResult:
    """Run Wilcoxon's signed-rank test on the paired samples `first` and `second`, dropping zero differences.

    It is exact up to `_MAX_EXACT_PAIRS` differences, even with ties, which SciPy's exact method does not support.
    """
    first = np.asarray(first, float)
    second = np.asarray(second, float)
    is_different = first != second
    # Rounding to 12 digits makes 0.3 - 0.2 tie with 0.1.
    differences = np.array([float(f"{difference:.12g}") for difference in second[is_different] - first[is_different]])
    doubled_ranks = _compute_doubled_ranks(np.abs(differences))
    positive_sum = int(doubled_ranks[differences > 0].sum())
    negative_sum = int(doubled_ranks[differences < 0].sum())
    if len(differences) > _MAX_EXACT_PAIRS:
        p = float(stats.wilcoxon(differences, method="asymptotic", correction=True).pvalue)
    else:
        p = _compute_exact_signed_rank_p(doubled_ranks, min(positive_sum, negative_sum))
    return TwoSampleResult(float(positive_sum - negative_sum), p)


def _compute_exact_rank_sum_p(doubled_ranks: Array, sample_size: int) -> float:
    """Return the two-sided permutation p-value of the sum of the first `sample_size` of `doubled_ranks`."""
    subset_counts = np.zeros((sample_size + 1, sample_size * doubled_ranks.max() + 1))  # by size and sum
    subset_counts[0, 0] = 1
    for rank in doubled_ranks:
        subset_counts[1:, rank:] += subset_counts[:-1, :-rank]
    observed_sum = doubled_ranks[:sample_size].sum()
    counts = subset_counts[sample_size]
    tail_count = min(counts[: observed_sum + 1].sum(), counts[observed_sum:].sum())
    return min(1.0, float(2 * tail_count / counts.sum()))


def run_mann_whitney_test(first: Array, second: Array) -> TwoSampleResult:
    """Run the Mann–Whitney rank-sum test on the independent samples `first` and `second`.

    It is exact if either has at most `_MAX_EXACT_SAMPLE` values, even with ties, which SciPy's exact method does not
    support.
    """
    smaller, larger = sorted((first, second), key=len)
    values = np.concatenate([smaller, larger])
    if values.min() == values.max():
        return TwoSampleResult(0.0, 1.0)
    if len(smaller) > _MAX_EXACT_SAMPLE or len(values) > _MAX_EXACT_TOTAL:
        p = float(stats.mannwhitneyu(first, second, method="asymptotic").pvalue)
    else:
        p = _compute_exact_rank_sum_p(_compute_doubled_ranks(values), len(smaller))
    return TwoSampleResult(compute_vargha_delaney_a(first, second) - 0.5, p)


def compute_vargha_delaney_a(first: Array, second: Array) -> float:
    """Return the probability that a value of `first` is below one of `second`, with ties counted as half."""
    sorted_first = np.sort(first)
    less_count = sorted_first.searchsorted(second, "left").sum()
    less_or_equal_count = sorted_first.searchsorted(second, "right").sum()
    return float((less_count + less_or_equal_count) / (2 * len(first) * len(second)))


def run_equal_proportions_test(success_counts: ArrayLike, run_counts: ArrayLike) -> float:
    """Return the p-value of the χ² test that the proportions `success_counts / run_counts` are all equal.

    Like R's `prop.test`, it applies Yates's correction to two groups. It returns 1 if all runs have the same outcome.
    """
    table = np.array([success_counts, np.subtract(run_counts, success_counts)])
    return float(stats.chi2_contingency(table).pvalue) if table.sum(axis=1).all() else 1.0


def run_association_test(counts: Array) -> tuple[float, float, float]:
    """Return χ², its p-value and Cramér's V for the contingency table `counts`.

    Empty rows and columns are dropped. All three are NaN if fewer than two rows or columns remain.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)].round().astype(int)
    if min(counts.shape) < 2:
        return math.nan, math.nan, math.nan
    result = stats.chi2_contingency(counts, correction=False)
    return result.statistic, result.pvalue, stats.contingency.association(counts)


def compute_rank_correlation(ranks: ArrayLike, other_ranks: ArrayLike) -> tuple[float, float]:
    """Return Pearson's correlation of `ranks` and `other_ranks`, and the one-sided p-value of a positive one.

    This is the test of the review's Table 9. Both are NaN if either argument is constant.
    """
    if np.ptp(np.asarray(ranks)) == 0 or np.ptp(np.asarray(other_ranks)) == 0:
        return math.nan, math.nan
    result = stats.pearsonr(ranks, other_ranks, alternative="greater")
    return result.statistic, result.pvalue


def _adjust_step_down(p: Array, factors: Array) -> Array:
    """Return `p` adjusted by a step-down procedure, which multiplies the i-th smallest value by `factors[i]`."""
    order = np.argsort(p, kind="stable")
    adjusted_p = np.empty(len(p))
    adjusted_p[order] = np.minimum(1, np.maximum.accumulate(p[order] * factors))
    return adjusted_p


def adjust_holm(p: ArrayLike, family_size: int) -> Array:
    """Return `p` adjusted by Holm's procedure among `family_size` hypotheses. Those not in `p` count as retained."""
    return _adjust_step_down(np.asarray(p, float), family_size - np.arange(np.size(p)))


@functools.cache
def count_shaffer_hypotheses(setup_count: int) -> tuple[int, ...]:
    """Return, in ascending order, each number of pairwise equalities that can hold among `setup_count` setups.

    This is the recursion of Shaffer (1986): a class of j equal setups adds C(j, 2) to a count for the other setups.
    """
    bit_sets = [1]  # bit n of bit_sets[k] is set if exactly n equalities can hold among k setups
    for count in range(1, setup_count + 1):
        bit_set = 0
        for class_size in range(1, count + 1):
            bit_set |= bit_sets[count - class_size] << math.comb(class_size, 2)
        bit_sets.append(bit_set)
    bits = reversed(f"{bit_sets[-1]:b}")
    return tuple(index for index, bit in enumerate(bits) if bit == "1")


def adjust_shaffer(p: Array, setup_count: int) -> Array:
    """Return `p`, which has a value for every pair of `setup_count` setups, adjusted by Shaffer's static procedure."""
    possible_counts = np.array(count_shaffer_hypotheses(setup_count))
    remaining_counts = np.arange(len(p), 0, -1)
    return _adjust_step_down(p, possible_counts[possible_counts.searchsorted(remaining_counts, side="right") - 1])


def combine_independent_p_values(p: Sequence[float]) -> list[float]:
    """Return two combinations of `p`: Bonferroni's, which detects one large effect, and Fisher's, for many small."""
    bonferroni_p = min(1.0, len(p) * min(p))
    fisher_statistic = -2 * np.log(np.maximum(p, np.finfo(float).tiny)).sum()
    return [bonferroni_p, float(stats.chi2.sf(fisher_statistic, 2 * len(p)))]


def run_simes_test(p: Sequence[float]) -> float:
    """Return the p-value of the hypothesis that all hypotheses behind `p` hold. They may be positively dependent."""
    return float(stats.false_discovery_control(p).min()) if p else 1.0
