"""`semdeap modularity`: running the functional modularity analysis of thesis §7.7, and writing its report."""

import sys
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from semdeap.analysis.plots.modularity import plot_monotonicity, plot_nearest_subgoals, plot_part_quality
from semdeap.analysis.plots.style import use_plot_style
from semdeap.analysis.report.writer import INDEX_FILE, ReportWriter
from semdeap.config.experiment import Experiment
from semdeap.errors import InputError
from semdeap.modularity.monotonicity import Modularity
from semdeap.sweep.executors.dispatch import Executor
from semdeap.sweep.progress import create_progress_bar
from semdeap.sweep.results.directory import lock_directory
from semdeap.sweep.results.subgoal_file import SUBGOALS_FILE, write_subgoals
from semdeap.sweep.subgoals import ModularityTask, run_modularity_tasks

_OUTPUT_FILES = (
    INDEX_FILE,
    SUBGOALS_FILE,
    "monotonicity.csv",
    "monotonicity.tex",
    "distribution.pdf",
    "quality.pdf",
    "nearest.pdf",
)


def _check_no_output_files(directory: Path) -> None:
    """Raise an `InputError` if `directory` has a file that the analysis would overwrite."""
    for file_name in _OUTPUT_FILES:
        if (directory / file_name).exists():
            raise InputError(f"{directory} already holds {file_name}; choose another directory with -o")


def _tabulate_monotonicity(analyses: Mapping[str, Modularity]) -> pd.DataFrame:
    """Return the statistics of the subgoals' monotonicity for each problem in `analyses` (thesis Table 7.2)."""
    rows = []
    for problem, analysis in analyses.items():
        monotonicity = analysis.monotonicity
        best_index = monotonicity.argmax()
        # The special subgoals precede the random ones, and the first of them is the target.
        row = {
            "problem": problem,
            "min": monotonicity.min(),
            "max": monotonicity.max(),
            "stdev": monotonicity.std(ddof=1),
            "mean": monotonicity.mean(),
            "target": monotonicity[0],
            "best": analysis.special[best_index] if best_index < len(analysis.special) else "random",
            "subgoals": len(monotonicity),
            "programs": analysis.programs,
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _write_report(directory: Path, analyses: Mapping[str, Modularity], table: pd.DataFrame, seed: int) -> Path:
    """Write `table` and the figures of `analyses` into `directory`, and return the path of the HTML page."""
    writer = ReportWriter(directory, "Functional modularity")
    writer.add_paragraph(
        f"Seed {seed}. A subgoal's monotonicity is the rank correlation between "
        "a program's fitness and its part's proximity to the subgoal."
    )
    writer.add_table("monotonicity", table, "Monotonicity over all subgoals (Table 7.2).")
    with use_plot_style():
        caption = "Monotonicity of all subgoals (Figures 7.7.1 and 7.7.2)."
        writer.add_figure("distribution", plot_monotonicity(analyses), caption)
        caption = "Part quality for the best subgoal against fitness (Figures 7.7.3 and 7.7.4)."
        writer.add_figure("quality", plot_part_quality(analyses), caption)
        caption = "Monotonicity of a part's nearest subgoal against fitness, with its mean (Figures 7.7.6 and 7.7.7)."
        writer.add_figure("nearest", plot_nearest_subgoals(analyses), caption)
    return writer.write()


def run_modularity_analysis(experiment: Experiment, output_directory: Path, executor: Executor) -> None:
    """Analyze each problem of `experiment` on `executor`, and write its best subgoal and a report.

    Raises:
        InputError: If `output_directory` already has one of the output files.
    """
    tasks = [ModularityTask.from_experiment(experiment, problem) for problem in experiment.problems]
    completed_analyses: dict[str, Modularity] = {}
    with lock_directory(output_directory):
        _check_no_output_files(output_directory)
        with create_progress_bar(len(tasks), "problem") as progress_bar:

            def record_analysis(task: ModularityTask, analysis: Modularity) -> None:
                completed_analyses[task.problem_name] = analysis
                progress_bar.update()

            worker_description = run_modularity_tasks(tasks, executor, record_analysis)

        analyses = {problem: completed_analyses[problem] for problem in experiment.problems}
        best_subgoals = {problem: analysis.best_subgoal for problem, analysis in analyses.items()}
        write_subgoals(output_directory / SUBGOALS_FILE, best_subgoals)
        table = _tabulate_monotonicity(analyses)
        print(table.to_string(index=False, float_format="{:.4f}".format))
        page_path = _write_report(output_directory, analyses, table, experiment.seed)
        print(f"semdeap: analysed by {worker_description}; see {page_path}", file=sys.stderr)
