"""With identical setups, the report finds a difference in at most 5% of studies, and marks at most 5% of rows."""

import string

import numpy as np
import pytest
from synthetic_studies import build_comparison, list_claims

from semdeap.analysis.problem_tests import RunSample, run_problem_tests
from semdeap.analysis.report.conclusions import describe_best_setup
from semdeap.analysis.report.problem_table import build_marked_table


def draw_errors(generator, shape, *, paired, success_rate, decimals):
    """Return errors of `shape`, whose last two axes are setups and runs. Few `decimals` give many ties."""
    errors = generator.lognormal(size=shape)
    if paired:  # each split has a different difficulty
        errors *= generator.lognormal(size=(*shape[:-2], 1, shape[-1]))
    threshold = np.quantile(errors, success_rate) if success_rate else 0
    return np.where(errors <= threshold, 0, errors.round(decimals) + 1)


def draw_study(generator, shape, *, paired, success_rate=0.0, decimals=9, error_offset=0):
    """Return the comparison of a study of `shape` (problems, setups, runs). Setup B's errors grow by `error_offset`."""
    errors = draw_errors(generator, shape, paired=paired, success_rate=success_rate, decimals=decimals)
    errors[:, 1] += error_offset
    test_errors = (errors * generator.lognormal(size=shape)).round(decimals)
    indices = {(f"P{i}", string.ascii_uppercase[j]): (i, j) for i, j in np.ndindex(shape[:2])}
    return build_comparison(
        {key: errors[index] for key, index in indices.items()},
        test_errors={key: test_errors[index] for key, index in indices.items()},
        paired=paired,
    )


def reports_difference(comparison):
    """Return whether a conclusion claims a difference, or a table marks one."""
    if any(list_claims(describe_best_setup(comparison, measure)) for measure in comparison.primary_measures):
        return True
    return comparison.tabulate_problem_tests()["significant"].any()


DESIGNS = {
    "one problem": ((1, 2, 30), {"paired": False, "success_rate": 0.3}),
    "two setups, paired": ((8, 2, 12), {"paired": True, "success_rate": 0.4}),
    "four setups, ties": ((4, 4, 12), {"paired": False, "success_rate": 0.2, "decimals": 0}),
    "twelve setups, paired, rare successes": ((2, 12, 15), {"paired": True, "success_rate": 0.02, "decimals": 0}),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_identical_setups_differ_in_at_most_5_percent_of_studies(design):
    shape, options = DESIGNS[design]
    generator = np.random.default_rng(0)
    assert np.mean([reports_difference(draw_study(generator, shape, **options)) for _ in range(60)]) <= 0.05


@pytest.mark.parametrize("design", DESIGNS)
def test_worse_setup_is_detected_in_the_same_designs(design):
    shape, options = DESIGNS[design]
    comparison = draw_study(np.random.default_rng(0), shape, error_offset=30, **options)
    table, _ = build_marked_table(comparison, "median_train_error", ["B"])
    assert all(cell.has_dagger for cell in table["B"])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("is_binary", "decimals"), [(False, 9), (False, 0), (True, 0)])
def test_twelve_identical_setups_differ_in_at_most_5_percent_of_rows(paired, is_binary, decimals):
    generator = np.random.default_rng(1)
    rows = draw_errors(generator, (120, 12, 20), paired=paired, success_rate=0.4 * is_binary, decimals=decimals)
    min_p_values = []
    for row in (rows > 0).astype(float) if is_binary else rows:
        samples = {index: RunSample(values, np.arange(20), paired or None) for index, values in enumerate(row)}
        min_p_values.append(min(run_problem_tests(samples, is_binary=is_binary).adjusted_p.values()))
    assert np.mean(np.array(min_p_values) < 0.05) <= 0.05
