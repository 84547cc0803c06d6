"""The measures of thesis §4.5.1 for each problem and setup, with 95% confidence intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from semdeap.analysis.catalog import GroupHistories, GroupKey
from semdeap.analysis.results import Results

_GROUP_COLUMNS = ["problem", "setup"]
_DIVERSITY_COLUMNS = ("semantic_diversity", "fitness_diversity")
_FITNESS_OUTCOMES = ("better", "between", "worse")  # of an offspring, relative to its parents

_LOWER_QUANTILE = 0.025
_UPPER_QUANTILE = 0.975
_SECONDS_PER_HOUR = 3600
_MIN_CPU_SECONDS = 1e-9  # avoids a division by zero when runs are faster than the clock's resolution

# Limits on the number of histories that are decoded, which dominates the time of a large report.
_TOTAL_HISTORY_BUDGET = 100_000
_MIN_HISTORIES_PER_GROUP = 10
_MAX_HISTORIES_PER_GROUP = 200


class Summary(NamedTuple):
    """The aggregated results of an experiment.

    Attributes:
        measures: A row for each problem and setup, which are the index. The columns `<measure>_low` and
            `<measure>_high` bound the confidence interval of the column `<measure>`.
        operator_outcomes: The number of `children` by problem, setup, operator, geometry and fitness outcome. It is
            empty unless the sweep recorded them.
    """

    measures: pd.DataFrame
    operator_outcomes: pd.DataFrame


def compute_wilson_interval(success_counts: pd.Series, run_counts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the lower and upper bounds of Wilson's 95% score interval for each of several proportions.

    Unlike `scipy.stats.binomtest`, this is vectorized.
    """
    z = stats.norm.ppf(_UPPER_QUANTILE)
    center = success_counts + z * z / 2
    half_width = z * np.sqrt(success_counts * (run_counts - success_counts) / run_counts + z * z / 4)
    denominator = run_counts + z * z
    return ((center - half_width) / denominator).clip(0, 1), ((center + half_width) / denominator).clip(0, 1)


def _tabulate_interval(name: str, estimate: pd.Series, low: ArrayLike, high: ArrayLike) -> pd.DataFrame:
    """Return the three columns of the measure `name`."""
    return pd.DataFrame({name: estimate, f"{name}_low": low, f"{name}_high": high})


def _summarize_mean(runs: pd.DataFrame, values: pd.Series, name: str) -> pd.DataFrame:
    """Return the measure `name`: the mean of `values` in each group of `runs`, with Student's t interval."""
    groups = values.groupby([runs[column] for column in _GROUP_COLUMNS], observed=True)
    mean = groups.mean()
    half_width = groups.sem() * stats.t.ppf(_UPPER_QUANTILE, groups.count() - 1)
    return _tabulate_interval(name, mean, mean - half_width, mean + half_width)


def _summarize_median(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the median of `column` in each group of `runs`, with the distribution-free interval.

    Its bounds are two order statistics, and are NaN for a group of fewer than six runs.
    """
    sorted_runs = runs[[*_GROUP_COLUMNS, column]].dropna().sort_values([*_GROUP_COLUMNS, column])
    groups = sorted_runs.groupby(_GROUP_COLUMNS, observed=True)[column]
    values = sorted_runs[column].to_numpy()
    counts = groups.size().to_numpy()
    ends = counts.cumsum()
    starts = ends - counts
    ranks = stats.binom.ppf(_LOWER_QUANTILE, counts, 0.5).astype(int)  # from 1, at either end of a group
    low = np.where(ranks > 0, values.take(starts + ranks - 1, mode="clip"), np.nan)
    high = np.where(ranks > 0, values.take(ends - ranks, mode="clip"), np.nan)
    return _tabulate_interval(f"median_{column}", groups.median(), low, high)


def _summarize_size(runs: pd.DataFrame, column: str) -> list[pd.DataFrame]:
    """Return the mean of the size `column` over all `runs`, over the successful ones, and over the others."""
    is_success = runs["success"] == 1
    return [
        _summarize_mean(runs, runs[column], column),
        _summarize_mean(runs, runs[column].where(is_success), f"{column}_successes"),
        _summarize_mean(runs, runs[column].where(~is_success), f"{column}_failures"),
    ]


def get_history_limit(results: Results) -> int:
    """Return the number of runs of each problem and setup whose histories enter the summary of `results`."""
    limit = _TOTAL_HISTORY_BUDGET // len(results.catalog.locations)
    return max(_MIN_HISTORIES_PER_GROUP, min(_MAX_HISTORIES_PER_GROUP, limit))


def _count_operator_outcomes(histories: GroupHistories) -> list[tuple[object, ...]]:
    """Return a row of `Summary.operator_outcomes` for each `<operator>.<geometry>.<fitness>` column of `histories`."""
    totals = np.concatenate(histories.runs).sum(axis=0)
    rows: list[tuple[object, ...]] = []
    for column, total in zip(histories.columns, totals, strict=True):
        match column.split("."):
            case [operator, geometry, fitness] if fitness in _FITNESS_OUTCOMES:
                rows.append((*histories.key, operator, geometry, fitness, total))
    return rows


def _aggregate_histories(results: Results, keys: list[GroupKey]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each run's mean diversities over its generations, and the operator outcomes, for the groups `keys`."""
    diversity_rows = []
    outcome_rows = []
    for histories in results.catalog.read_histories(keys, get_history_limit(results)):
        column_indices = [histories.columns.index(column) for column in _DIVERSITY_COLUMNS]
        diversity_rows += [(*histories.key, *rows.mean(axis=0)[column_indices]) for rows in histories.runs]
        outcome_rows += _count_operator_outcomes(histories)
    diversities = pd.DataFrame(diversity_rows, columns=[*_GROUP_COLUMNS, *_DIVERSITY_COLUMNS])
    outcomes = pd.DataFrame(outcome_rows, columns=[*_GROUP_COLUMNS, "operator", "geometry", "fitness", "children"])
    return diversities.astype(dict.fromkeys(_DIVERSITY_COLUMNS, float)), outcomes


def summarize_results(results: Results) -> Summary:
    """Aggregate the runs of `results` by problem and setup."""
    runs = results.runs
    groups = runs.groupby(_GROUP_COLUMNS, observed=True)
    run_counts = groups.size()
    success_counts = groups["success"].sum()
    cpu_hours = groups["cpu_seconds"].sum().clip(lower=_MIN_CPU_SECONDS) / _SECONDS_PER_HOUR
    success_rates = (success_counts / run_counts, *compute_wilson_interval(success_counts, run_counts))
    diversities, operator_outcomes = _aggregate_histories(results, list(run_counts.index))

    # In the order of the columns of summary.csv.
    tables = [
        pd.DataFrame({"runs": run_counts, "successes": success_counts.astype(int)}),
        _tabulate_interval("success_rate", *success_rates),
        _summarize_mean(runs, runs["success_generation"], "success_generation"),
        _summarize_median(runs, "train_error"),
        _summarize_median(runs, "test_error"),
        _tabulate_interval("successes_per_hour", *(rates * run_counts / cpu_hours for rates in success_rates)),
        _summarize_mean(runs, runs["train_error"], "mean_train_error"),
        *(_summarize_mean(runs, runs[column], column) for column in ("train_hits", "test_hits", "cpu_seconds")),
        *_summarize_size(runs, "mean_size"),
        *_summarize_size(runs, "best_size"),
        *(_summarize_median(runs, column) for column in ("train_rmse", "test_rmse", "train_r2", "test_r2")),
        *(_summarize_median(runs, column) for column in ("evaluations", "best_size", "unshrunk_size")),
        *(_summarize_mean(diversities, diversities[column], column) for column in _DIVERSITY_COLUMNS),
    ]
    measures = pd.concat([table.reindex(run_counts.index) for table in tables], axis=1)
    return Summary(measures, operator_outcomes)
