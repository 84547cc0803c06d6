"""Convergence curves: errors, sizes and diversities against the generation or the CPU time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from semdeap.analysis.catalog import GroupHistories, GroupKey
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
from semdeap.jit.arrays import Array

MAX_PLOTTED_RUNS = 100  # per problem and setup
MAX_PLOTTED_VALUE = 1e300  # the sizes of SGX's programs overflow a double

_MAX_GENERATION_POINTS = 200
_TIME_POINT_COUNT = 100
_MIN_SECONDS = 1e-6  # keeps the logarithmic time axis positive
_MIN_SIZE_LOG_RATIO = 1000  # only exponential growth gets a logarithmic size axis
_GENERATION_LABEL = "generation"

type _Statistics = dict[str, list[Array]]  # for each history column, each run's values by generation


class _Curve(NamedTuple):
    """A line with a shaded band.

    Attributes:
        x: The horizontal coordinates, of shape (points,).
        y: The band's lower bound, the line, and the band's upper bound, of shape (3, points).
    """

    x: Array
    y: Array


def _sample_generations(runs: list[Array]) -> tuple[Array, Array]:
    """Return evenly spaced generations, and the values of `runs` at them, of shape (runs, generations).

    A run that has ended keeps its last value.
    """
    last_generation = max(map(len, runs)) - 1
    generations = np.unique(np.linspace(0, last_generation, _MAX_GENERATION_POINTS).astype(int))
    values = np.array([run.take(generations, mode="clip") for run in runs])
    return generations, values.clip(max=MAX_PLOTTED_VALUE)


def _compute_median_curve(statistics: _Statistics, column: str) -> _Curve:
    """Return the quartiles of `column` over all runs, by generation."""
    generations, values = _sample_generations(statistics[column])
    return _Curve(generations, np.quantile(values, QUARTILES, axis=0))


def _compute_active_mean_curve(statistics: _Statistics, column: str) -> _Curve:
    """Return the mean and the outer quartiles of `column` over the runs that have not ended, by generation."""
    generations, values = _sample_generations(statistics[column])
    run_lengths = np.array([len(run) for run in statistics[column]])
    is_active = generations < run_lengths[:, np.newaxis]
    active_counts = is_active.sum(axis=0)
    sorted_values = np.sort(np.where(is_active, values, np.inf), axis=0)
    quartile_indices = np.outer((0.25, 0.75), active_counts - 1).round().astype(int)
    low, high = np.take_along_axis(sorted_values, quartile_indices, axis=0)
    mean = np.where(is_active, values / active_counts, 0).sum(axis=0)  # dividing first avoids overflow
    return _Curve(generations, np.array([low, mean, high]))


def _compute_time_curve(statistics: _Statistics, column: str) -> _Curve:
    """Return the quartiles of `column` over all runs, at logarithmically spaced CPU times."""
    run_times = statistics["cpu_seconds"]
    start_time = max(_MIN_SECONDS, np.median([seconds[0] for seconds in run_times]))
    end_time = max(_MIN_SECONDS, *(seconds[-1] for seconds in run_times))
    times = np.geomspace(start_time, end_time, _TIME_POINT_COUNT)
    values = []
    for seconds, run in zip(run_times, statistics[column], strict=True):
        completed_generations = np.maximum(0, seconds.searchsorted(times, "right") - 1)
        values.append(run[completed_generations])
    return _Curve(times, np.quantile(values, QUARTILES, axis=0))


class _CurvePlot(NamedTuple):
    """The definition of one figure.

    Attributes:
        name: The stem of its file name.
        column: The history column that it shows.
        y_label: The label of its vertical axes.
        compute_curve: Aggregates the runs of one problem and setup.
        x_label: The label of its horizontal axes.
    """

    name: str
    column: str
    y_label: str
    compute_curve: Callable[[_Statistics, str], _Curve]
    x_label: str = _GENERATION_LABEL

    @property
    def shows_error(self) -> bool:
        """Whether `column` is an error in the units of the setup's loss."""
        return self.column.endswith("_error")


_PLOTS = (
    _CurvePlot("error", "best_error", "median training error", _compute_median_curve),
    _CurvePlot("test-error", "test_error", "median test error", _compute_median_curve),
    _CurvePlot("error-by-time", "best_error", "median training error", _compute_time_curve, x_label="CPU seconds"),
    _CurvePlot("size", "mean_size", "mean size", _compute_active_mean_curve),
    _CurvePlot("semantic-diversity", "semantic_diversity", "distinct semantics", _compute_active_mean_curve),
    _CurvePlot("fitness-diversity", "fitness_diversity", "distinct errors", _compute_active_mean_curve),
)


def _split_columns(histories: GroupHistories) -> _Statistics:
    """Return `histories` by column, with `best_error` as the best error so far."""
    statistics = {column: [run[:, index] for run in histories.runs] for index, column in enumerate(histories.columns)}
    statistics["best_error"] = [np.minimum.accumulate(errors) for errors in statistics["best_error"]]
    return statistics


def _draw_curves(plot: _CurvePlot, curves: Mapping[GroupKey, _Curve], colors: Mapping[str, str]) -> Figure:
    """Draw `curves` with a panel for each problem. `colors` has the color of each setup."""
    problems = list(dict.fromkeys(problem for problem, _ in curves))
    plotted_setups = {setup for _, setup in curves}
    legend_colors = {setup: color for setup, color in colors.items() if setup in plotted_setups}
    figure, panels = create_panel_grid(problems, plot.x_label, plot.y_label, legend_colors)
    plotted_values: dict[str, list[Array]] = {problem: [] for problem in problems}
    for (problem, setup), curve in curves.items():
        low, center, high = curve.y
        panels[problem].plot(curve.x, center, color=colors[setup], marker="o" if len(curve.x) == 1 else "")
        panels[problem].fill_between(curve.x, low, high, color=colors[setup], alpha=0.15, linewidth=0)
        plotted_values[problem].append(curve.y.ravel())
    for problem, panel in panels.items():
        if plot.shows_error:
            set_error_scale(panel, np.concatenate(plotted_values[problem]))
        elif plot.column == "mean_size":
            use_log_scale_if_wide(panel, min_ratio=_MIN_SIZE_LOG_RATIO)
        if plot.x_label != _GENERATION_LABEL:
            use_log_scale_if_wide(panel, "x")
    return figure


def plot_histories(results: Results, setups: Sequence[str]) -> Iterator[CaptionedFigure]:
    """Yield a figure for each statistic that the histories of `setups` in `results` recorded."""
    keys = [
        (problem, setup)
        for problem in results.problems[:MAX_PANELS]
        for setup in setups
        if (problem, setup) in results.catalog.locations
    ]
    curves: dict[_CurvePlot, dict[GroupKey, _Curve]] = {plot: {} for plot in _PLOTS}
    for histories in results.catalog.read_histories(keys, MAX_PLOTTED_RUNS):
        problem, _ = histories.key
        statistics = _split_columns(histories)
        for plot in _PLOTS:
            if plot.shows_error and problem in results.rescorer.common_metrics:
                continue  # histories are not rescored, so their errors are not comparable
            if plot.column in statistics and not np.isnan(statistics[plot.column][0]).all():
                curves[plot][histories.key] = plot.compute_curve(statistics, plot.column)
    for plot in _PLOTS:
        if curves[plot]:
            caption = f"{plot.y_label.capitalize()}, by {plot.x_label}. Bands lie between the runs' quartiles."
            yield CaptionedFigure(plot.name, _draw_curves(plot, curves[plot], assign_colors(setups)), caption)
