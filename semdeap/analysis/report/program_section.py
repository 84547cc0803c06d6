"""The section of a sweep report that plots and prints the best program of each problem."""

import pandas as pd

from semdeap.analysis.catalog import SweepCatalog
from semdeap.analysis.plots.best_programs import plot_best_programs
from semdeap.analysis.plots.style import MAX_PANELS
from semdeap.analysis.report.text_table import format_number
from semdeap.analysis.report.writer import ReportWriter
from semdeap.analysis.results import Results
from semdeap.programs.notation import format_infix

_MAX_EXPANDED_NODES = 60  # a larger formula is collapsed
_MAX_PRINTED_NODES = 3000


def _add_figure(writer: ReportWriter, catalog: SweepCatalog, best_runs: list[pd.Series]) -> None:
    """Add the figure of the programs of `best_runs`, except classifiers and programs that cannot be executed."""
    programs = {}
    for run in best_runs[:MAX_PANELS]:
        if catalog.is_classification(run):
            continue
        program = catalog.read_executable_program(run)
        if program is not None:
            programs[run["problem"]] = (catalog.load_problem(run["problem"]), program)
    if programs:
        caption = "On each problem, the program with the lowest training error, and its target."
        writer.add_figure("fits", plot_best_programs(programs), caption)


def _format_label(run: pd.Series) -> str:
    """Return a line that identifies `run`, with its errors and its program's size."""
    errors = f"error {run['train_error']:.3g}"
    if pd.notna(run["test_error"]):
        errors += f", and {run['test_error']:.3g} on the test set,"
    size = format_number(run["best_size"])
    return f"{run['problem']}: {errors} in {size} nodes, from run {run['run']} of {run['setup']}"


def _format_formula(run: pd.Series, catalog: SweepCatalog) -> str:
    """Return the program of `run` in infix notation, or the reason why it is not printed."""
    program = catalog.read_program(run)
    if program is None:
        return f"Its file, {run['program']}, is missing."
    if program.exceeds(_MAX_PRINTED_NODES):
        return "Too long to show; see runs.csv."
    column_names = catalog.get_problem_entry(run["problem"]).get("columns", {})
    return "; ".join(format_infix(program, column_names, catalog.get_built_in_primitives(run)))


def add_programs_section(writer: ReportWriter, results: Results) -> None:
    """Add, for each problem of `results`, the program with the lowest training error."""
    writer.add_section("Best programs")
    best_runs = [results.best_runs[problem] for problem in results.problems if problem in results.best_runs]
    _add_figure(writer, results.catalog, best_runs)
    writer.add_paragraph("Division by zero gives 1, and log takes the absolute value and gives 0 at zero.")
    for run in best_runs:
        label = _format_label(run)
        formula = _format_formula(run, results.catalog)
        if run["best_size"] <= _MAX_EXPANDED_NODES:
            writer.add_paragraph(label, "label")
            writer.add_paragraph(formula, "formula")
        else:
            with writer.collapse(label):
                writer.add_paragraph(formula, "formula")
