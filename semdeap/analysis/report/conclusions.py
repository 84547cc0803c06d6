"""The sentences in which a report states which setup is best, and whether the difference is significant."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from semdeap.analysis import statistics
from semdeap.analysis.comparison import Comparison
from semdeap.analysis.measures import MEASURES, SUCCESS_RATE
from semdeap.analysis.report.text_table import MIN_PRINTED_P
from semdeap.analysis.statistics import ALPHA


def format_p_value(p: float) -> str:
    """Return `p` as an equation or an inequality, such as "p = 0.03"."""
    return f"p < {MIN_PRINTED_P}" if p < MIN_PRINTED_P else f"p = {p:.2g}"


def join_names(names: Sequence[str], max_count: int = 5) -> str:
    """Return the first `max_count` of `names` as an English list, with a count of the rest."""
    items = list(names[:max_count])
    if len(names) > max_count:
        items.append(f"{len(names) - max_count} more")
    *leading_items, last_item = items
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item


def describe_study_test(comparison: Comparison) -> str:
    """Return a sentence on whether the setups of `comparison` differ anywhere in the study."""
    p_text = format_p_value(comparison.study_p)
    if comparison.study_p < ALPHA:
        return f"Over all problems and measures together, the setups differ ({p_text})."
    return f"Over all problems and measures together, no difference is significant ({p_text})."


def _describe_differences(
    comparison: Comparison, p_values: Mapping[str, float], method: str, favored_setups: Collection[str] = ()
) -> str:
    """Return a sentence on which setups the best one differs from significantly.

    Args:
        comparison: Decides what is significant.
        p_values: Each other setup's adjusted p-value against the best.
        method: The name of the test.
        favored_setups: The setups that the test favors over the best.
    """
    significant = [setup for setup, p in p_values.items() if comparison.is_significant(p)]
    if not significant and min(p_values.values()) < ALPHA:
        return describe_study_test(comparison)
    relations = {
        "significantly better than": [setup for setup in significant if setup not in favored_setups],
        "significantly worse than": [setup for setup in significant if setup in favored_setups],
        "not significantly better than": [setup for setup in p_values if setup not in significant],
    }
    clauses = [f"{relation} {join_names(setups)}" for relation, setups in relations.items() if setups]
    level = f", {format_p_value(*p_values.values())}" if len(p_values) == 1 else f" at {ALPHA}"
    return f"It is {', but '.join(clauses)} ({method}{level})."


def _describe_one_problem(comparison: Comparison, measure: str, scores: pd.Series) -> str:
    """Return the conclusion by `measure` on a single problem. `scores` is its row of scores, and has its name."""
    result = comparison.problem_tests[str(scores.name), measure]
    label = MEASURES[measure].label
    if result.tied_setups == set(scores.index) and all(test.p == 1 for test in result.tests.values()):
        return f"By {label}, the setups tie."
    score = scores[result.best_setup]
    if measure == SUCCESS_RATE:
        statement = f"By success rate, {result.best_setup} is best ({-score:.3g})."
    elif score == scores.min():
        statement = f"By {label}, {result.best_setup} is best ({score:.3g})."
    else:
        error_name = label.removeprefix("median ")
        statement = f"By the ranks of the runs' {error_name}s, {result.best_setup} is best (median {score:.3g})."
    method = f"{join_names(sorted({test.name for test in result.tests.values()}))} test"
    if len(result.tests) > 1:
        method += ", Holm's procedure over all pairs"
    favored_setups = [setup for setup, test in result.tests.items() if test.advantage < 0]
    return f"{statement} {_describe_differences(comparison, result.adjusted_p, method, favored_setups)}"


def _describe_two_setups(comparison: Comparison, measure: str, scores: pd.DataFrame) -> str:
    """Return the conclusion by `measure` on the two columns of `scores`."""
    label = MEASURES[measure].label
    result = statistics.run_wilcoxon_test(*scores.to_numpy().T)
    if result.advantage == 0:
        return f"By {label}, the setups tie."
    best, other = scores.columns if result.advantage > 0 else scores.columns[::-1]
    win_count = np.sum(scores[best] < scores[other])
    loss_count = np.sum(scores[best] > scores[other])
    statement = f"By {label}, {best} is best, weighing each problem by the rank of its difference"
    counts = f"it wins {win_count} and loses {loss_count} of {len(scores)}"
    differences = _describe_differences(comparison, {other: result.p}, "Wilcoxon's test")
    return f"{statement}: {counts}. {differences}"


def _describe_many_setups(comparison: Comparison, measure: str, problem_count: int) -> str:
    """Return the conclusion by `measure` on three or more setups, over `problem_count` problems."""
    label = MEASURES[measure].label
    tests = comparison.get_rank_tests(measure)
    if tests.ranks.nunique() == 1:
        return f"By {label}, the setups tie."
    best = tests.ranks.index[0]
    statement = (
        f"By {label}, {best} is best, with a mean rank of {tests.ranks[best]:.2f} over {problem_count} problems."
    )
    friedman_text = f"Friedman's test, {format_p_value(tests.friedman_p)}"
    if tests.friedman_p >= ALPHA:
        return f"{statement} The differences are not significant ({friedman_text})."
    p_values = tests.against_best["p (symmetry test)"].to_dict()
    return f"{statement} {_describe_differences(comparison, p_values, f'{friedman_text}; the symmetry test')}"


def describe_best_setup(comparison: Comparison, measure: str) -> str:
    """Return sentences on which setup of `comparison` is best by `measure`, and whether significantly so."""
    scores = comparison.get_scores(measure)
    problem_count, setup_count = scores.shape
    if problem_count == 0 or setup_count < 2:
        return f"No problem has a {MEASURES[measure].label} for every setup yet, so they cannot be ranked by it."
    if problem_count == 1:
        return _describe_one_problem(comparison, measure, scores.iloc[0])
    if setup_count == 2:
        return _describe_two_setups(comparison, measure, scores)
    return _describe_many_setups(comparison, measure, problem_count)
