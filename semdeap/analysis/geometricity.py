"""How often operators produce geometric offspring, and whether that improves fitness (review §5.6 and §5.7)."""

import pandas as pd

from semdeap.analysis import statistics
from semdeap.analysis.catalog import SweepCatalog
from semdeap.analysis.comparison import ALL_PROBLEMS, Comparison
from semdeap.analysis.measures import MEAN_TRAIN_ERROR

OPERATOR_LEVELS = ["domain", "setup", "operator"]  # the index levels that identify one contingency table

_GEOMETRY_COLUMNS = ["not_geometric", "ineffective", "effective"]
_ASSOCIATION_COLUMNS = ["χ²", "p", "Cramér's V"]
_MIN_CORRELATED_SETUPS = 3


def count_offspring(operator_outcomes: pd.DataFrame, catalog: SweepCatalog) -> pd.DataFrame:
    """Sum `Summary.operator_outcomes` over the problems of each domain.

    Returns:
        Offspring counts with a column for each geometry, indexed by `OPERATOR_LEVELS` and the fitness outcome.
    """
    problems = operator_outcomes["problem"]
    domains = {problem: catalog.get_domain(problem) for problem in problems.unique()}
    counts = operator_outcomes.assign(domain=problems.map(domains)).pivot_table(
        values="children", index=[*OPERATOR_LEVELS, "fitness"], columns="geometry", aggfunc="sum", sort=False
    )
    return counts[_GEOMETRY_COLUMNS].rename_axis(columns=None)


def compute_fractions(counts: pd.DataFrame) -> pd.DataFrame:
    """Return `counts` as fractions of each operator's offspring (review Tables 8a to 8e)."""
    operator_totals = counts.sum(axis=1).groupby(level=OPERATOR_LEVELS).transform("sum")
    return counts.div(operator_totals, axis=0)


def tabulate_associations(counts: pd.DataFrame) -> pd.DataFrame:
    """Test each operator's `counts` for an association between geometry and fitness (review Table 8f).

    An ineffective offspring has the fitness of a parent by definition, so the test is repeated without those.
    """
    rows = []
    for key, table in counts.groupby(level=OPERATOR_LEVELS, sort=False):
        full_test = statistics.run_association_test(table.to_numpy())
        reduced_test = statistics.run_association_test(table.drop(columns="ineffective").to_numpy())
        rows.append((*key, *full_test, *reduced_test))
    reduced_columns = [f"{column} without ineffective" for column in _ASSOCIATION_COLUMNS]
    return pd.DataFrame(rows, columns=[*OPERATOR_LEVELS, *_ASSOCIATION_COLUMNS, *reduced_columns])


def tabulate_correlations(counts: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Correlate the setups' ranks by error with their ranks by fraction of geometric offspring (review Table 9)."""
    rows = []
    for domain, domain_counts in counts.groupby("domain", sort=False):
        group = domain if len(comparison.problem_groups) > 1 else ALL_PROBLEMS
        scores = comparison.get_scores(MEAN_TRAIN_ERROR, group)
        totals = domain_counts.groupby("setup").sum()
        totals = totals[totals.index.isin(scores.columns)]
        if len(totals) < _MIN_CORRELATED_SETUPS or scores.empty:
            continue
        error_ranks = statistics.compute_mean_ranks(scores[totals.index])[totals.index]
        for geometry in ("effective", "ineffective"):
            fraction_ranks = (totals[geometry] / totals.sum(axis=1)).rank(ascending=False)
            rows.append((domain, geometry, *statistics.compute_rank_correlation(error_ranks, fraction_ranks)))
    return pd.DataFrame(rows, columns=["domain", "geometric children", "correlation", "p (one-sided)"])
