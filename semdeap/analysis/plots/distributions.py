"""Figures of the runs' final errors: box plots, and error against program size."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from semdeap.analysis.plots.style import (
    MAX_PANELS,
    QUARTILES,
    CaptionedFigure,
    assign_colors,
    create_panel_grid,
    set_error_scale,
    use_log_scale_if_wide,
)
from semdeap.analysis.results import Results

_MAX_AXIS_VALUE = 1e100  # larger values overflow the limits of a logarithmic axis
_MIN_SIZE_LOG_RATIO = 20
_BOX_HALF_WIDTH = 0.35  # as a fraction of the distance between boxes


def _list_problems(runs: pd.DataFrame) -> list[str]:
    """Return the problems of `runs`, in the order of the parameter files."""
    return list(runs["problem"].cat.remove_unused_categories().cat.categories)


def _draw_box_plots(runs: pd.DataFrame, colors: dict[str, str], y_label: str) -> Figure:
    """Draw a box of the column `error` of `runs` for each problem and setup. Whiskers span the full range."""
    figure, panels = create_panel_grid(_list_problems(runs), "", y_label, colors)
    for (problem, setup), group in runs.groupby(["problem", "setup"], observed=True):
        panel = panels[problem]
        color = colors[setup]
        errors = group["error"].to_numpy()
        q1, median, q3 = np.quantile(errors, QUARTILES)
        x = list(colors).index(setup)
        box_edges = [x - _BOX_HALF_WIDTH, x + _BOX_HALF_WIDTH]
        panel.plot([x, x], [errors.min(), errors.max()], color=color, linewidth=0.8)
        panel.fill_between(box_edges, q1, q3, color=color, alpha=0.4, linewidth=0)
        panel.plot(box_edges, [median, median], color=color, linewidth=2)
    for problem, errors in runs.groupby("problem", observed=True)["error"]:
        panels[problem].set(xticks=[], xlim=(-0.6, len(colors) - 0.4))
        set_error_scale(panels[problem], errors.to_numpy())
    return figure


def _draw_error_by_size(runs: pd.DataFrame, colors: dict[str, str], y_label: str) -> Figure:
    """Draw a cross for each problem and setup, which spans the quartiles of `best_size` and `error` in `runs`."""
    plotted_setups = set(runs["setup"])
    legend_colors = {setup: color for setup, color in colors.items() if setup in plotted_setups}
    figure, panels = create_panel_grid(_list_problems(runs), "nodes", y_label, legend_colors)
    plotted_errors: dict[str, list[float]] = {problem: [] for problem in panels}
    for (problem, setup), group in runs.groupby(["problem", "setup"], observed=True):
        sizes, errors = np.quantile(group[["best_size", "error"]].clip(upper=_MAX_AXIS_VALUE), QUARTILES, axis=0).T
        _, median_size, _ = sizes
        _, median_error, _ = errors
        # One polyline holds both bars, separated by NaN. Its second vertex is the center.
        x = [*sizes, np.nan, median_size, median_size, median_size]
        y = [median_error, median_error, median_error, np.nan, *errors]
        panels[problem].plot(x, y, color=colors[setup], linewidth=0.8, marker="o", markevery=[1], markersize=5)
        plotted_errors[problem] += errors.tolist()
    for problem, panel in panels.items():
        use_log_scale_if_wide(panel, "x", _MIN_SIZE_LOG_RATIO)
        set_error_scale(panel, np.array(plotted_errors[problem]))
    return figure


def plot_final_errors(results: Results, setups: Sequence[str]) -> Iterator[CaptionedFigure]:
    """Yield figures of the final errors of `setups`: test errors where `results` has them, or else training errors."""
    colors = assign_colors(setups)
    runs = results.runs
    runs = runs[runs["problem"].isin(results.problems[:MAX_PANELS]) & runs["setup"].isin(colors)]
    has_test_error = runs["test_error"].notna()
    if has_test_error.all():
        label = "test error"
    elif has_test_error.any():
        label = "test error, or else training error"
    else:
        label = "training error"

    runs = runs.assign(error=runs["test_error"].where(has_test_error, runs["train_error"])).dropna(subset="error")
    if not runs.empty:
        caption = f"{label.capitalize()}: the median, the quartiles and the range of the runs."
        yield CaptionedFigure("boxes", _draw_box_plots(runs, colors, label), caption)
    runs = runs.dropna(subset="best_size")
    if not runs.empty:
        caption = f"{label.capitalize()} against size: medians, with lines between the quartiles."
        yield CaptionedFigure("error-by-size", _draw_error_by_size(runs, colors, label), caption)
