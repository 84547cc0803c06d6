"""The sections of a sweep report that compare two or more setups: their ranks, and the statistical tests."""

import pandas as pd

from semdeap.analysis.comparison import ALL_PROBLEMS, Comparison
from semdeap.analysis.measures import MEAN_TRAIN_ERROR, MEASURES, SUCCESS_RATE
from semdeap.analysis.plots.rank_diagrams import plot_critical_differences, plot_outranking
from semdeap.analysis.rank_tests import RankTests
from semdeap.analysis.report.conclusions import describe_study_test
from semdeap.analysis.report.writer import ReportWriter

_MAX_DIAGRAM_SETUPS = 25
_MIN_POST_HOC_SETUPS = 3  # for two setups, the omnibus test already compares the only pair


def _pivot_ranks(ranks: pd.DataFrame, primary_measures: list[str]) -> pd.DataFrame:
    """Return `ranks` with a row for each setup, best first, and a column for each measure, `primary_measures` first."""
    table = ranks.pivot(index="setup", columns="measure", values="rank")
    measures = [measure for measure in dict.fromkeys([*primary_measures, *MEASURES]) if measure in table]
    table = table[measures].sort_values(measures)
    return table.rename(columns=lambda measure: MEASURES[measure].label).reset_index()


def add_ranks_section(writer: ReportWriter, comparison: Comparison) -> None:
    """Add the setups' mean ranks over each group of problems."""
    writer.add_section("Ranks")
    all_ranks = comparison.tabulate_ranks()
    for group in comparison.problem_groups:
        ranks = all_ranks[all_ranks["problems"] == group].drop(columns="problems")
        table = _pivot_ranks(ranks, comparison.primary_measures)
        if group == ALL_PROBLEMS:
            caption = (
                "Friedman's mean ranks over the problems that every setup has run. "
                "The lowest is best. A setup that lacks a measure has no rank by it."
            )
            writer.add_table("ranks", ranks, caption, display_frame=table)
        else:
            writer.add_table(f"ranks-{group.lower()}", table, f"The same over the {group} problems.")


def _label_measures(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with short labels in place of the keys in its column `measure`."""
    return table.assign(measure=[MEASURES[measure].label.removeprefix("median ") for measure in table["measure"]])


def _add_pairwise_tests(writer: ReportWriter, measure: str, tests: RankTests, pairs: pd.DataFrame) -> None:
    """Add the critical-difference diagram of `tests` by `measure`, and `pairs`, which has their decisions."""
    label = MEASURES[measure].label
    file_suffix = measure.replace("_", "-")
    figure = plot_critical_differences(
        tests.ranks.head(_MAX_DIAGRAM_SETUPS), tests.critical_difference, has_difference=pairs["significant"].any()
    )
    subject = f"The best {_MAX_DIAGRAM_SETUPS} setups" if len(tests.ranks) > _MAX_DIAGRAM_SETUPS else "Setups"
    caption = f"{subject} by {label}. Those that a bar joins do not differ significantly."
    writer.add_figure(f"critical-difference-{file_suffix}", figure, caption)
    with writer.collapse(f"Every pair of setups, by {label}"):
        caption = f"Pairs by {label}. The review's symmetry test decides; Shaffer's procedure is the thesis's."
        writer.add_table(f"pairs-{file_suffix}", pairs, caption)


def _tabulate_against_best(comparison: Comparison, group: str, measure: str) -> pd.DataFrame:
    """Return the tests of the best setup by `measure` against each other one, over the problems of `group`."""
    tests = comparison.get_rank_tests(measure, group)
    other_ranks = tests.ranks.iloc[1:]
    columns = {
        "problems": group,
        "measure": measure,
        "best": tests.ranks.index[0],
        "against": other_ranks.index,
        "its rank": other_ranks,
    }
    return pd.DataFrame(columns).join(comparison.mark_significant(tests.against_best, tests))


def _add_post_hoc_tests(writer: ReportWriter, comparison: Comparison, featured_setups: list[str]) -> None:
    """Add the tests between pairs of setups over the problems. The outranking graph shows only `featured_setups`."""
    against_best_tables = []
    graphs = {}
    for group, measure, scores in comparison.iterate_testable_scores():
        if len(scores.columns) < _MIN_POST_HOC_SETUPS:
            continue
        tests = comparison.get_rank_tests(measure, group)
        pairs = comparison.mark_significant(tests.pairs, tests)
        against_best_tables.append(_tabulate_against_best(comparison, group, measure))
        if measure == MEAN_TRAIN_ERROR:
            graphs[group] = (tests.ranks[tests.ranks.index.isin(featured_setups)], pairs)
        if group == ALL_PROBLEMS and measure in comparison.primary_measures:
            _add_pairwise_tests(writer, measure, tests, pairs)
    if not graphs:
        return

    caption = (
        "Outranking by mean training error, with mean ranks. A path of arrows leads to a significantly worse setup."
    )
    writer.add_figure("outranking", plot_outranking(graphs), caption)
    with writer.collapse("The symmetry tests behind the graph"):
        for group, (_, pairs) in graphs.items():
            caption = f"Pairs by mean training error, over {group} problems."
            writer.add_table(f"pairs-mean-train-error-{group.lower()}", pairs, caption)
    with writer.collapse("Each setup against the best"):
        caption = "Each setup against the best. The symmetry test decides; Holm's procedure is over all pairs."
        writer.add_table("against-best", pd.concat(against_best_tables, ignore_index=True), caption)


def add_tests_section(writer: ReportWriter, comparison: Comparison, featured_setups: list[str]) -> None:
    """Add the tests over the whole study, over the problems, and on each problem. Graphs show `featured_setups`."""
    writer.add_section("Tests")
    writer.add_paragraph(describe_study_test(comparison))
    omnibus_tests = comparison.tabulate_omnibus_tests()
    caption = "Do the setups differ over the problems?"
    writer.add_table("tests", omnibus_tests, caption, display_frame=_label_measures(omnibus_tests))

    if len(comparison.results.setups) >= _MIN_POST_HOC_SETUPS:
        _add_post_hoc_tests(writer, comparison, featured_setups)
        if SUCCESS_RATE in comparison.primary_measures:
            caption = "On each problem that any setup solved, are all setups' success rates equal?"
            writer.add_table("equal-success-rates", comparison.tabulate_success_rates().query("greatest > 0"), caption)

    problem_tests = comparison.tabulate_problem_tests()
    caption = (
        "On each problem, the best setup against each other one. A is the probability that its run is better. "
        "The tests are those of the first tables."
    )
    display_frame = _label_measures(problem_tests.drop(columns=["test", "p"]))
    writer.add_table("tests-by-problem", problem_tests, caption, display_frame)
