"""The ranking of setups and the significance of their differences. Every claim in a report is decided here."""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from semdeap.analysis import statistics
from semdeap.analysis.catalog import BOOLEAN, REGRESSION
from semdeap.analysis.measures import MEAN_TRAIN_ERROR, MEASURES, MEDIAN_TEST_ERROR, MEDIAN_TRAIN_ERROR, SUCCESS_RATE
from semdeap.analysis.problem_tests import ProblemTests, RunSample, run_problem_tests
from semdeap.analysis.rank_tests import RankTests, run_rank_tests
from semdeap.analysis.results import Results
from semdeap.analysis.statistics import ALPHA

ALL_PROBLEMS = "all"  # the name of the problem group that spans both domains

_SUCCESS_MEASURES = (SUCCESS_RATE, "successes_per_hour", "success_generation")
_RUN_COLUMNS = {SUCCESS_RATE: "success", MEDIAN_TEST_ERROR: "test_error", MEDIAN_TRAIN_ERROR: "train_error"}
_MIN_TESTABLE_RUNS = 4  # per setup; with fewer, no rank test can reach `ALPHA`


def _group_problems(results: Results, summary: pd.DataFrame) -> dict[str, list[str]]:
    """Return the problems on which every setup has runs: all of them, and those of each domain if there are two."""
    setup_counts = summary.groupby("problem", observed=True).size()
    problems = list(setup_counts.index[setup_counts == len(results.setups)])
    if not problems:
        return {}
    groups = {ALL_PROBLEMS: problems}
    domains = {problem: results.catalog.get_domain(problem) for problem in problems}
    if len(set(domains.values())) > 1:
        for domain in (REGRESSION, BOOLEAN):
            groups[domain] = [problem for problem in problems if domains[problem] == domain]
    return groups


def _list_available_measures(summary: pd.DataFrame) -> list[str]:
    """Return the measures that have values in `summary`, without those of success if no run succeeded."""
    excluded = () if summary["successes"].any() else _SUCCESS_MEASURES
    return [measure for measure in MEASURES if measure not in excluded and summary[measure].notna().any()]


def _collect_samples(
    results: Results, summary: pd.DataFrame, measures: list[str]
) -> dict[tuple[str, str], dict[str, RunSample]]:
    """Return, for each problem and each of `measures`, the sample of every setup that has values for it."""
    runs = results.runs
    run_numbers = runs["run"].to_numpy()
    columns = {measure: runs[_RUN_COLUMNS[measure]].to_numpy(float) for measure in measures}
    if SUCCESS_RATE in columns:
        columns[SUCCESS_RATE] = 1 - columns[SUCCESS_RATE]  # so that lower is better
    group_indices = runs.groupby(["problem", "setup"], observed=True).indices
    samples: dict[tuple[str, str], dict[str, RunSample]] = {}
    for problem, setup in summary.index:
        indices = group_indices[problem, setup]
        split_key = results.catalog.get_split_key(problem, setup)
        for measure, values in columns.items():
            valid_indices = indices[~np.isnan(values[indices])]
            if len(valid_indices):
                sample = RunSample(values[valid_indices], run_numbers[valid_indices], split_key)
                samples.setdefault((problem, measure), {})[setup] = sample
    return samples


def _can_show_difference(samples: dict[str, RunSample]) -> bool:
    """Return whether `samples` has enough runs, and two that differ. Other problems would only dilute the evidence."""
    values = np.concatenate([sample.values for sample in samples.values()])
    return len(values) >= _MIN_TESTABLE_RUNS * len(samples) and bool(values.min() < values.max())


class Comparison:
    """The ranks of the setups of an experiment, and the statistical tests between them.

    Attributes:
        results: The experiment's runs.
        summary: The table `Summary.measures` of `results`.
        problem_groups: The sets of problems over which setups are ranked, by name.
        measures: The keys of `MEASURES` that apply to this experiment.
        primary_measures: The measures that the report leads with, most important first.
        samples: For each problem and primary measure, the sample of each setup that has that measure.
        problem_tests: For each problem and primary measure, the best setup and its tests.
    """

    def __init__(self, results: Results, summary: pd.DataFrame) -> None:
        self.results = results
        self.summary = summary
        self.problem_groups = _group_problems(results, summary)
        self.measures = _list_available_measures(summary)
        if summary[MEDIAN_TEST_ERROR].notna().all():
            priorities = (MEDIAN_TEST_ERROR, SUCCESS_RATE, MEDIAN_TRAIN_ERROR)
        else:
            priorities = (SUCCESS_RATE, MEDIAN_TEST_ERROR, MEDIAN_TRAIN_ERROR)
        self.primary_measures = [measure for measure in priorities if measure in self.measures]
        self.samples = _collect_samples(results, summary, self.primary_measures)
        self.problem_tests: dict[tuple[str, str], ProblemTests] = {
            (problem, measure): run_problem_tests(samples, is_binary=measure == SUCCESS_RATE)
            for (problem, measure), samples in self.samples.items()
        }
        self._scores: dict[tuple[str, str], pd.DataFrame] = {}
        self._rank_tests: dict[tuple[str, str], RankTests] = {}

    def pivot_summary(self, column: str) -> pd.DataFrame:
        """Return `column` of the summary, with a column for each setup and a row for each problem that has values."""
        return self.summary[column].unstack("setup").dropna(how="all")

    def _compute_scores(self, measure: str, group: str) -> pd.DataFrame:
        """Compute the result of `get_scores`."""
        problems = self.problem_groups.get(group, [])
        table = self.summary[measure].unstack("setup").loc[problems].dropna(how="all")
        if measure == "success_generation":
            # A setup that has generations and never succeeded ranks last.
            has_generations = self.results.runs.groupby("setup", observed=True)["last_generation"].count() > 0
            never_succeeded = self.pivot_summary("successes").loc[table.index] == 0
            table = table.mask(never_succeeded & has_generations, np.inf)
        table = table.dropna(axis=1, how="all").dropna()
        return table.set_axis(list(table.columns), axis=1) * MEASURES[measure].sign

    def get_scores(self, measure: str, group: str = ALL_PROBLEMS) -> pd.DataFrame:
        """Return `measure` with a row for each problem of `group` and a column for each setup. Lower is better.

        No value is missing. Setups that lack the measure, as an estimator lacks a size, are dropped, and then the
        problems on which any other setup lacks it.
        """
        if (measure, group) not in self._scores:
            self._scores[measure, group] = self._compute_scores(measure, group)
        return self._scores[measure, group]

    def _compute_mean_ranks(self, measure: str, group: str = ALL_PROBLEMS) -> pd.Series:
        """Return the mean ranks by `measure` over the problems of `group`, best first."""
        return statistics.compute_mean_ranks(self.get_scores(measure, group)).dropna()

    def rank_setups(self) -> list[str]:
        """Return all setups, best first, in lexicographic order of their mean ranks by the primary measures."""
        rankings = [self._compute_mean_ranks(measure) for measure in self.primary_measures]
        return sorted(self.results.setups, key=lambda setup: [ranks.get(setup, np.inf) for ranks in rankings])

    def iterate_testable_scores(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Yield the problem group, measure and scores of each tested table with at least two problems and setups."""
        for group in self.problem_groups:
            for measure in (*self.primary_measures, MEAN_TRAIN_ERROR):
                scores = self.get_scores(measure, group)
                if min(scores.shape) > 1:
                    yield group, measure, scores

    def get_rank_tests(self, measure: str, group: str = ALL_PROBLEMS) -> RankTests:
        """Return the tests by `measure` over the problems of `group`. They need three setups and two problems."""
        if (measure, group) not in self._rank_tests:
            self._rank_tests[measure, group] = run_rank_tests(self.get_scores(measure, group))
        return self._rank_tests[measure, group]

    def _list_global_p_values(self, measure: str) -> list[float]:
        """Return p-values for the hypothesis that the setups are equal by `measure` on every problem."""
        problem_p_values = [
            min(result.adjusted_p.values())
            for (problem, tested_measure), result in self.problem_tests.items()
            if tested_measure == measure and result.tests and _can_show_difference(self.samples[problem, measure])
        ]
        p_values = statistics.combine_independent_p_values(problem_p_values) if problem_p_values else []
        scores = self.get_scores(measure)
        problem_count, setup_count = scores.shape
        if problem_count > 1 and setup_count == 2:
            p_values.append(statistics.run_wilcoxon_test(*scores.to_numpy().T).p)
        elif problem_count > 1 and setup_count > 2:
            p_values.append(self.get_rank_tests(measure).p)
        return p_values

    @functools.cached_property
    def study_p(self) -> float:
        """The p-value of the hypothesis that the setups are equal on every problem, by every primary measure.

        A report has a test for each problem and measure, so some would be false positives. It therefore claims no
        difference unless this test is significant.
        """
        p_values = [p for measure in self.primary_measures for p in self._list_global_p_values(measure)]
        return statistics.run_simes_test(p_values)

    def is_significant(self, p: float) -> bool:
        """Return whether the report claims a difference whose adjusted p-value is `p`."""
        return bool(p < ALPHA and self.study_p < ALPHA)

    def is_informative(self, problem: str, measure: str) -> bool:
        """Return whether `problem` has values of the primary `measure`, other than success rates that are all 0."""
        if (problem, measure) not in self.samples:
            return False
        return measure != SUCCESS_RATE or bool(self.summary.loc[problem, "successes"].any())

    def find_worse_setups(self, problem: str, measure: str) -> set[str]:
        """Return the setups that are significantly worse than the best on `problem`, by the primary `measure`."""
        result = self.problem_tests[problem, measure]
        return {
            setup
            for setup, test in result.tests.items()
            if test.advantage > 0 and self.is_significant(result.adjusted_p[setup])
        }

    def find_best_setups(self, problem: str, measure: str) -> set[str]:
        """Return the setups that tie for best on `problem` by the primary `measure`. It is empty for one setup."""
        result = self.problem_tests[problem, measure]
        if not result.tests:
            return set()
        return result.tied_setups - self.find_worse_setups(problem, measure)

    def mark_significant(self, table: pd.DataFrame, tests: RankTests) -> pd.DataFrame:
        """Return `table`, which is `tests.pairs` or `tests.against_best`, with the column `significant`."""
        has_difference = self.is_significant(tests.friedman_p)
        return table.assign(significant=(table["p (symmetry test)"] < ALPHA) & has_difference)

    def tabulate_ranks(self) -> pd.DataFrame:
        """Return each setup's mean rank, for each group of problems and each measure."""
        rows = [
            (group, measure, setup, rank)
            for group in self.problem_groups
            for measure in self.measures
            for setup, rank in self._compute_mean_ranks(measure, group).items()
        ]
        return pd.DataFrame(rows, columns=["problems", "measure", "setup", "rank"])

    def tabulate_problem_tests(self) -> pd.DataFrame:
        """Return the tests of each problem's best setup against each other setup, by each primary measure."""
        rows = []
        for (problem, measure), result in self.problem_tests.items():
            if not self.is_informative(problem, measure):
                continue
            samples = self.samples[problem, measure]
            for setup, test in result.tests.items():
                effect = statistics.compute_vargha_delaney_a(samples[result.best_setup].values, samples[setup].values)
                adjusted_p = result.adjusted_p[setup]
                labels = (problem, measure, result.best_setup, setup, test.name)
                rows.append((*labels, test.p, adjusted_p, effect, self.is_significant(adjusted_p)))
        columns = ["problem", "measure", "best", "against", "test", "p", "p (Holm)", "effect (A)", "significant"]
        return pd.DataFrame(rows, columns=columns)

    def tabulate_omnibus_tests(self) -> pd.DataFrame:
        """Return the tests of any difference over the problems: Wilcoxon's for two setups, Friedman's for more."""
        rows = []
        for group, measure, scores in self.iterate_testable_scores():
            if len(scores.columns) == 2:
                p = statistics.run_wilcoxon_test(*scores.to_numpy().T).p
                rows.append((group, measure, "Wilcoxon", len(scores), p))
            else:
                rows.append((group, measure, "Friedman", len(scores), statistics.run_friedman_test(scores)))
        return pd.DataFrame(rows, columns=["problems", "measure", "test", "count", "p"])

    def tabulate_success_rates(self) -> pd.DataFrame:
        """Return the spread of the success rates on each problem, and a test of their equality (thesis Table 4.4)."""
        rows = []
        for problem, summary in self.summary.groupby("problem", observed=True):
            minimum, q1, median, q3, maximum = summary[SUCCESS_RATE].quantile([0, 0.25, 0.5, 0.75, 1])
            samples = self.samples[problem, SUCCESS_RATE]
            split_keys = {sample.split_key for sample in samples.values()}
            if len(samples) > 2 and len(split_keys) == 1 and None not in split_keys:
                columns = {setup: pd.Series(sample.values, sample.run_numbers) for setup, sample in samples.items()}
                p = statistics.run_friedman_test(pd.DataFrame(columns).dropna())  # on binary values, Cochran's Q test
            else:
                p = statistics.run_equal_proportions_test(summary["successes"], summary["runs"])
            rows.append((problem, minimum, median, maximum, q3 - q1, p))
        return pd.DataFrame(rows, columns=["problem", "least", "median", "greatest", "interquartile range", "p"])
