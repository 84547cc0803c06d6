"""The table of a paper's results: a row for each problem and a column for each setup, with significance marks."""

import numpy as np
import pandas as pd
from scipy import stats

from semdeap.analysis.comparison import Comparison
from semdeap.analysis.measures import MEASURES, SUCCESS_RATE
from semdeap.analysis.report.conclusions import describe_study_test, join_names
from semdeap.analysis.report.text_table import TableCell, format_number
from semdeap.analysis.statistics import ALPHA


def _build_cells(comparison: Comparison, problem: str, measure: str) -> dict[str, TableCell]:
    """Return each setup's cell for `measure` on `problem`."""
    best_setups = comparison.find_best_setups(problem, measure)
    worse_setups = comparison.find_worse_setups(problem, measure)
    cells = {}
    for setup, sample in comparison.samples[problem, measure].items():
        spread = ""
        if measure == SUCCESS_RATE:
            value = np.mean(sample.values == 0)
        else:
            value = np.median(sample.values)
            if len(sample.values) > 1:
                spread = f"{stats.iqr(sample.values):.2g}"
        text = format_number(float(value))
        cells[setup] = TableCell(text, spread, is_bold=setup in best_setups, has_dagger=setup in worse_setups)
    return cells


def _format_caption(comparison: Comparison, measure: str, problems: list[str]) -> str:
    """Return the caption of the table of `measure` on `problems`."""
    if measure == SUCCESS_RATE:
        sentences = ["Success rate, on the problems that any setup solved."]
    else:
        sentences = [f"{MEASURES[measure].label.capitalize()}, with the interquartile range."]
        summed_losses = comparison.results.list_summed_losses()
        if summed_losses:
            sentences.append(
                f"Under {join_names(summed_losses)} an error is a sum over the cases, so training and test errors"
                " are not comparable; the RMSEs are."
            )
    test_names = {
        test.name for problem in problems for test in comparison.problem_tests[problem, measure].tests.values()
    }
    if test_names and comparison.study_p < ALPHA:
        method = f"{join_names(sorted(test_names))} test, Holm's procedure over all pairs at {ALPHA}"
        sentences.append(f"The best is bold, and † marks those significantly worse than it ({method}).")
    elif test_names:
        sentences.append(f"The best is bold. {describe_study_test(comparison)}")
    return " ".join(sentences)


def build_marked_table(comparison: Comparison, measure: str, setups: list[str]) -> tuple[pd.DataFrame, str]:
    """Return the table of the primary `measure` for `setups`, as `TableCell` objects, and its caption.

    Problems without a test set, or without any success, are left out of the table of that measure.
    """
    problems = [problem for problem in comparison.results.problems if comparison.is_informative(problem, measure)]
    rows = []
    for problem in problems:
        cells = _build_cells(comparison, problem, measure)
        rows.append([problem, *(cells.get(setup, TableCell("")) for setup in setups)])
    return pd.DataFrame(rows, columns=["problem", *setups]), _format_caption(comparison, measure, problems)
