"""The table that a sweep prints when it ends."""

import numpy as np

from semdeap.config.seeds import get_run_problem
from semdeap.objectives.losses import LOSSES
from semdeap.problems.arrays import Array
from semdeap.sweep.run_group import RunGroup

_MISSING = "-"
_TEXT_COLUMNS = ("problem", "setup")
_TEST_SET_COLUMNS = ("median test error", "cases summed (train/test)")
_COLUMNS = (*_TEXT_COLUMNS, "runs", "success rate", "median error", *_TEST_SET_COLUMNS, "successes/hour")


def _format_case_counts(group: RunGroup) -> str:
    """Return the numbers of training and test cases of `group`, if it has a test set and its errors are sums."""
    settings = group.setup.settings
    if not isinstance(settings.fitness, str) or LOSSES[settings.fitness].is_mean:
        return _MISSING
    problem = get_run_problem(group.problem_name, group.problem_data, settings, group.get_run_seed(0), run=0)
    if problem.test is None:
        return _MISSING
    _, training_targets = group.training_cases or (problem.X, problem.y)
    _, test_targets = problem.test
    return f"{len(training_targets):,}/{len(test_targets):,}"


def _format_median(errors: Array) -> str:
    """Return the median of `errors`, or `_MISSING` if it is NaN."""
    median = np.median(errors)
    return _MISSING if np.isnan(median) else f"{median:.4g}"


def _format_row(group: RunGroup, entries: Array) -> list[str]:
    """Return the text of each of `_COLUMNS` for `group`, whose `entries` come from its `RunTable`."""
    runs = entries[~entries["failed"]]
    row = [group.problem_name, group.setup.name, str(len(runs))]
    if not len(runs):
        return row + [_MISSING] * (len(_COLUMNS) - len(row))
    cpu_hours = max(runs["cpu_seconds"].sum(), 1e-9) / 3600
    return [
        *row,
        f"{runs['success'].mean():.3f}",
        _format_median(runs["train_error"]),
        _format_median(runs["test_error"]),
        _format_case_counts(group),
        f"{runs['success'].sum() / cpu_hours:,.0f}",
    ]


def print_summary(entries_by_group: dict[RunGroup, Array]) -> None:
    """Print a row for every group of `entries_by_group`. A column about the test set is omitted if it is empty."""
    rows = [_format_row(group, entries) for group, entries in entries_by_group.items()]
    columns = []
    for heading, *texts in zip(_COLUMNS, *rows, strict=True):
        if heading in _TEST_SET_COLUMNS and set(texts) == {_MISSING}:
            continue
        width = max(map(len, [heading, *texts]))
        justify = str.ljust if heading in _TEXT_COLUMNS else str.rjust
        columns.append([justify(text, width) for text in (heading, *texts)])
    for line in zip(*columns, strict=True):
        print("  ".join(line))
