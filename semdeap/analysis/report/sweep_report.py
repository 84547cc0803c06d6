"""`semdeap report`: the sections of the report on one or more sweeps, and their order."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from semdeap.analysis import geometricity
from semdeap.analysis.catalog import SweepCatalog
from semdeap.analysis.comparison import Comparison
from semdeap.analysis.measures import SUCCESS_RATE
from semdeap.analysis.plots.curves import MAX_PLOTTED_RUNS, plot_histories
from semdeap.analysis.plots.distributions import plot_final_errors
from semdeap.analysis.plots.offspring_geometry import plot_geometricity
from semdeap.analysis.plots.parameter_effects import plot_parameter_effects
from semdeap.analysis.plots.style import COLORS, MAX_PANELS, use_plot_style
from semdeap.analysis.report.comparison_sections import add_ranks_section, add_tests_section
from semdeap.analysis.report.conclusions import describe_best_setup, join_names
from semdeap.analysis.report.problem_table import build_marked_table
from semdeap.analysis.report.program_section import add_programs_section
from semdeap.analysis.report.text_table import format_number
from semdeap.analysis.report.writer import ReportWriter, list_previous_report_files
from semdeap.analysis.rescoring import INCOMPARABLE
from semdeap.analysis.results import Results
from semdeap.analysis.setup_names import select_representatives
from semdeap.analysis.summary import get_history_limit, summarize_results
from semdeap.sweep.results.history import HISTORY_FILE

_MAX_TABLE_SETUPS = 25  # in the HTML table of all measures on one problem
_SECONDARY_TABLE_TITLES = {
    "median_train_rmse": "Median RMSE on the training set",
    "median_test_rmse": "Median RMSE on the test set",
    "median_test_r2": "Median R² on the test set",
    "median_best_size": "Median size of the best program",
    "median_unshrunk_size": "Median size before shrinking",
    "median_evaluations": "Median evaluations",
    "cpu_seconds": "Mean CPU seconds of a run",
}


def _add_caveats(writer: ReportWriter, results: Results) -> None:
    """Add notes on missing runs, and on the problems whose errors or successes were rescored."""
    planned_count = results.catalog.planned_run_count
    if len(results.runs) < planned_count:
        text = f"This sweep is unfinished: {len(results.runs):,} of {planned_count:,} runs are done."
        if results.failed_run_count:
            text += f" {results.failed_run_count:,} failed, and count in no statistic."
        writer.add_paragraph(text, "warning")

    common_metrics = results.rescorer.common_metrics
    for metric in sorted(set(common_metrics.values())):
        problems = join_names([problem for problem in common_metrics if common_metrics[problem] == metric])
        if metric == INCOMPARABLE:
            consequence = "they cannot be compared"
        else:
            consequence = f"each run's errors are shown as {metric} of its program"
        writer.add_paragraph(f"On {problems} the setups measure error differently, so {consequence}.", "warning")

    if results.rescorer.exact_success_problems:
        problems = join_names(sorted(results.rescorer.exact_success_problems))
        writer.add_paragraph(
            f"On {problems} the setups define success differently, so only an error of 0 counts as one."
        )


def _add_conclusions(writer: ReportWriter, comparison: Comparison) -> None:
    """Add the best setup by each primary measure, and the size of the experiment."""
    results = comparison.results
    runs = results.runs
    if len(results.setups) > 1:
        for measure in comparison.primary_measures:
            writer.add_paragraph(describe_best_setup(comparison, measure), "answer")
    elif SUCCESS_RATE in comparison.primary_measures:
        text = f"{results.setups[0]} succeeded in {runs['success'].sum():,.0f} of {len(runs):,} runs."
        writer.add_paragraph(text, "answer")
    counts = f"Problems: {len(results.problems):,}. Setups: {len(results.setups):,}. Runs: {len(runs):,}"
    writer.add_paragraph(f"{counts}, in {runs['cpu_seconds'].sum() / 60:,.1f} CPU minutes.")


def _move_index_to_column(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` with its index as a first column, even if one of its setup columns has the same name."""
    return table.set_axis(list(table.columns), axis=1).reset_index(allow_duplicates=True)


def _add_results_section(writer: ReportWriter, comparison: Comparison, featured_setups: list[str]) -> None:
    """Add the tables of problems by setups. On the page, those of the primary measures show `featured_setups`."""
    writer.add_section("Results")
    setups = comparison.rank_setups()
    if len(featured_setups) < len(setups):
        writer.add_paragraph(
            f"These are {len(featured_setups)} of the {len(setups)} setups, the best of each family first. "
            "The files include every setup."
        )
    for measure in comparison.primary_measures:
        values = _move_index_to_column(comparison.pivot_summary(measure)[setups])
        marked_table, caption = build_marked_table(comparison, measure, setups)
        writer.add_table_files(measure.replace("_", "-"), values, caption, latex_frame=marked_table)
        featured_table, _ = build_marked_table(comparison, measure, featured_setups)
        writer.add_html_table(featured_table)
    for column, title in _SECONDARY_TABLE_TITLES.items():
        values = comparison.pivot_summary(column)[setups].dropna(how="all", axis=1)
        if len(values):
            with writer.collapse(title):
                writer.add_table(column.replace("_", "-"), _move_index_to_column(values), f"{title}.")


def _add_plots_section(writer: ReportWriter, comparison: Comparison, featured_setups: list[str]) -> None:
    """Add the figures of the final errors and the histories of `featured_setups`, and of the parameters' effects."""
    results = comparison.results
    writer.add_section("Plots")
    writer.add_paragraph(
        f"Curves use the first {MAX_PLOTTED_RUNS} runs. Sizes and diversities are means of the active runs."
    )
    for directory in results.catalog.manifests:
        if not (directory / HISTORY_FILE).exists():
            text = f"{directory.resolve().name} has no {HISTORY_FILE}, so its runs have no curves."
            writer.add_paragraph(text, "warning")
    if len(results.problems) > MAX_PANELS:
        writer.add_paragraph(f"Only the first {MAX_PANELS} problems are drawn.")
    for name, figure, caption in itertools.chain(
        plot_final_errors(results, featured_setups),
        plot_parameter_effects(comparison),
        plot_histories(results, featured_setups),
    ):
        writer.add_figure(name, figure, caption)


def _add_operators_section(writer: ReportWriter, comparison: Comparison, operator_outcomes: pd.DataFrame) -> None:
    """Add the analysis of the geometry and fitness of the offspring that `operator_outcomes` counts."""
    writer.add_section("Operators")
    counts = geometricity.count_offspring(operator_outcomes, comparison.results.catalog)
    fractions = geometricity.compute_fractions(counts)
    writer.add_figure("geometricity", plot_geometricity(fractions), "How often a child lies between its parents.")
    caption = "Fractions of children, by geometry and by fitness relative to their parents."
    writer.add_table("outcomes", fractions.reset_index(), caption)
    writer.add_table("associations", geometricity.tabulate_associations(counts), "Are geometry and fitness associated?")
    caption = "Do setups with more geometric children rank better?"
    writer.add_table("correlations", geometricity.tabulate_correlations(counts, comparison), caption)


def _format_intervals(summary: pd.DataFrame) -> pd.DataFrame:
    """Return the run counts of `summary`, and each measure that has a non-zero value as "estimate (low to high)"."""
    table = pd.DataFrame({"runs": summary["runs"]})
    for measure in summary.columns:
        if f"{measure}_low" not in summary or not summary[measure].fillna(0).any():
            continue
        estimate = summary[measure].map(format_number)
        low = summary[f"{measure}_low"].map(format_number)
        high = summary[f"{measure}_high"].map(format_number)
        table[measure.replace("_", " ")] = estimate.where(low == "", estimate + " (" + low + " to " + high + ")")
    return table


def _add_measures_section(writer: ReportWriter, comparison: Comparison) -> None:
    """Add the full summary as files, and a collapsed table of it for each problem."""
    summary = comparison.summary
    writer.add_section("All measures")
    history_limit = get_history_limit(comparison.results)
    caption = f"With 95% confidence intervals. Diversities come from the first {history_limit} runs."
    writer.add_table_files("summary", summary.reset_index(), caption, summary[comparison.measures].reset_index())
    ranked_setups = comparison.rank_setups()
    for problem, group in _format_intervals(summary).groupby("problem", observed=True):
        table = group.droplevel("problem")
        setups = [setup for setup in ranked_setups if setup in table.index]
        has_values = (table != "").any()
        with writer.collapse(str(problem)):
            writer.add_html_table(table.loc[setups[:_MAX_TABLE_SETUPS], has_values].reset_index())


def _add_settings_section(writer: ReportWriter, catalog: SweepCatalog) -> None:
    """Add each directory's common parameters, and the software versions of its last sweep."""
    writer.add_section("Settings")
    for directory, manifest in catalog.manifests.items():
        settings = manifest["settings"] | manifest["sweeps"][-1]["software"]
        table = pd.DataFrame({"key": list(settings), "value": list(map(str, settings.values()))})
        with writer.collapse(directory.resolve().name):
            writer.add_html_table(table, max_expanded_rows=len(table))


def write_report(results_directories: Sequence[Path], output_directory: Path) -> Path:
    """Write one report on `results_directories` into `output_directory`, and return the path of its HTML page.

    Raises:
        InputError: If the results cannot be read, or the report would overwrite a file other than an earlier report's.
    """
    previous_files = list_previous_report_files(output_directory)
    writer = ReportWriter(output_directory, ", ".join(directory.resolve().name for directory in results_directories))
    results = Results.read(results_directories)
    summary = summarize_results(results)
    comparison = Comparison(results, summary.measures)
    featured_setups = select_representatives(comparison.rank_setups(), max_count=len(COLORS))
    with use_plot_style():
        _add_caveats(writer, results)
        _add_conclusions(writer, comparison)
        _add_results_section(writer, comparison, featured_setups)
        if len(results.setups) > 1:
            add_ranks_section(writer, comparison)
            add_tests_section(writer, comparison, featured_setups)
        _add_plots_section(writer, comparison, featured_setups)
        if not summary.operator_outcomes.empty:
            _add_operators_section(writer, comparison, summary.operator_outcomes)
        add_programs_section(writer, results)
        writer.add_latex_article()
        _add_measures_section(writer, comparison)
        _add_settings_section(writer, results.catalog)
    return writer.write(previous_files)
