"""The figure of `semdeap fit --plot`: for each formula, its fit, its residuals, and the Pareto front."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import special

from semdeap.analysis.plots.style import COLORS, use_log_scale_if_wide, use_plot_style
from semdeap.files import open_atomic
from semdeap.fitting.metrics import ResidualUnit, compute_scaled_residuals, get_residual_unit
from semdeap.fitting.pipeline import FitReport
from semdeap.jit.arrays import Array
from semdeap.search.regression.result import TargetResult

_MAX_POINTS = 3000  # per panel; more rows are subsampled
_MAX_FORMULAS = 10
_CURVE_POINT_COUNT = 400
_MIN_LOG_RATIO = 300  # of an axis's maximum to its minimum, above which its scale is logarithmic
_TITLE_WIDTH = 150  # characters

_SIGNATURE = "drawn by semdeap fit"  # stored in the image's metadata
_MAX_PLOT_BYTES = 20_000_000  # a larger file is not searched for the signature

_MARKERS = (".", ".", "x")  # of the training rows, the holdout rows and the outliers
_OUTPUT_LABEL = "the formula's value"
_RESIDUAL_LABELS = {
    ResidualUnit.ABSOLUTE: "residual",
    ResidualUnit.SIGMA: "residual, in stated uncertainties",
    ResidualUnit.RELATIVE: "residual / prediction",
    ResidualUnit.POISSON: "residual / square root of the prediction",
}


class _PlotData(NamedTuple):
    """The content of the fit and residual panels of one formula.

    Attributes:
        x: Each row's horizontal coordinate.
        x_label: The name of `x`.
        y: Each row's target value.
        y_label: The name of `y`.
        curve: The horizontal and vertical coordinates of the formula's curve, if it has one.
        residuals: Each row's residual.
        residual_label: The name of `residuals`.
    """

    x: Array
    x_label: str
    y: Array
    y_label: str
    curve: tuple[Array, Array] | None
    residuals: Array
    residual_label: str


def is_fit_plot(path: Path) -> bool:
    """Return whether `plot_fit` wrote the file at `path`."""
    return path.stat().st_size < _MAX_PLOT_BYTES and _SIGNATURE.encode() in path.read_bytes()


def _create_grid(x: Array) -> Array:
    """Return points that span `x`, evenly spaced on the scale that its axis will have."""
    low = x.min()
    high = x.max()
    if 0 < _MIN_LOG_RATIO * low < high:
        return np.geomspace(low, high, _CURVE_POINT_COUNT)
    return np.linspace(low, high, _CURVE_POINT_COUNT)


def _prepare_classification_data(report: FitReport, output_index: int, scores: Array) -> _PlotData:
    """Return the 0/1 indicator of the class of output `output_index` against `scores`, that output's values."""
    model = report.fit.model
    is_binary = len(model.classes) == 2
    class_index = 1 if is_binary else output_index
    label = model.classes[class_index]
    indicator = (report.data.y[:, 0] == label).astype(float)
    curve = None
    if is_binary and not model.boolean:
        grid = _create_grid(scores)
        curve = (grid, special.expit(grid))
    residuals = indicator - model.predict_proba(report.data.inputs)[:, class_index]
    y_label = f"{model.target} = {label}"
    return _PlotData(scores, _OUTPUT_LABEL, indicator, y_label, curve, residuals, "label minus its probability")


def _prepare_regression_data(report: FitReport, output_index: int, predictions: Array) -> _PlotData:
    """Return the target `output_index` against the model's only numeric input, or else against its `predictions`."""
    model = report.fit.model
    data = report.data
    columns = model.used or model.columns
    if len(columns) == 1 and data.inputs[columns[0]].dtype == float:
        x_label = columns[0]
        x = data.inputs[x_label].to_numpy()
        grid = _create_grid(x)
        curve_y = model.outputs(pd.DataFrame({x_label: grid})).reshape(len(grid), -1)[:, output_index]
    else:
        x_label = _OUTPUT_LABEL
        x = predictions
        grid = _create_grid(x)
        curve_y = grid
    result = report.fit.target_results[output_index]
    y = data.y[:, output_index].astype(float)
    residuals = compute_scaled_residuals(result, y, predictions, data.sigma)
    residual_label = _RESIDUAL_LABELS[get_residual_unit(result, data.sigma)]
    return _PlotData(x, x_label, y, model.targets[output_index], (grid, curve_y), residuals, residual_label)


def _draw_points(axes: Axes, x: Array, y: Array, row_masks: dict[str, Array]) -> None:
    """Draw a scatter plot of `y` against `x`, with a series for each of `row_masks`, by label."""
    stride = 1 + len(y) // _MAX_POINTS
    for (label, mask), color, marker in zip(row_masks.items(), COLORS, _MARKERS, strict=False):
        indices = np.flatnonzero(mask)[::stride]
        if len(indices):
            axes.plot(x[indices], y[indices], marker, color=color, alpha=0.7, label=label)
    use_log_scale_if_wide(axes, "x", _MIN_LOG_RATIO)


def _draw_fit(axes: Axes, data: _PlotData, row_masks: dict[str, Array]) -> None:
    """Draw the formula's curve, and the target on the rows of `row_masks`."""
    if data.curve:
        axes.plot(*data.curve, color="black", label="formula")
    _draw_points(axes, data.x, data.y, row_masks)
    axes.set(xlabel=data.x_label, ylabel=data.y_label, title="The fit")
    use_log_scale_if_wide(axes, "y", _MIN_LOG_RATIO)
    axes.legend(frameon=False)


def _draw_residuals(axes: Axes, data: _PlotData, row_masks: dict[str, Array]) -> None:
    """Draw the residuals on the rows of `row_masks`."""
    _draw_points(axes, data.x, data.residuals, row_masks)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel=data.x_label, ylabel=data.residual_label, title="Residuals")


def _draw_pareto_front(axes: Axes, result: TargetResult, error_label: str) -> None:
    """Draw the error against the size of each formula on the front of `result`, and mark the selected one."""
    errors = dict(result.front)
    axes.step([program.size for program in errors], list(errors.values()), ".-", where="post", color="grey")
    axes.plot(result.program.size, errors[result.program], "o", color=COLORS[1], label="selected")
    axes.set(xlabel="nodes", ylabel=error_label, title="Pareto front")
    use_log_scale_if_wide(axes)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)


def _draw_output(panels: Sequence[Axes], report: FitReport, output_index: int) -> None:
    """Draw the formula of the output `output_index` on the three `panels`."""
    fit_panel, residual_panel, front_panel = panels
    model = report.fit.model
    outputs = model.outputs(report.data.inputs).reshape(len(report.data.y), -1)[:, output_index]
    if model.classes:
        data = _prepare_classification_data(report, output_index, outputs)
        error_label = "cross-entropy"
    else:
        data = _prepare_regression_data(report, output_index, outputs)
        error_label = f"RMS {data.residual_label}"
    is_inlier = report.get_inlier_mask(output_index)
    if not is_inlier.all():
        error_label += ", without outliers"
    inlier_masks = {"training rows": is_inlier & ~report.is_holdout, "held-out rows": is_inlier & report.is_holdout}
    _draw_fit(fit_panel, data, inlier_masks | {"outliers": ~is_inlier})
    _draw_residuals(residual_panel, data, inlier_masks)
    _draw_pareto_front(front_panel, report.fit.target_results[output_index], error_label)


def plot_fit(report: FitReport, path: Path) -> None:
    """Save a figure with a row of panels for each formula of `report`. The suffix of `path` selects the format."""
    model = report.fit.model
    equations = zip(model.output_names, model.formula.splitlines(), strict=False)
    titles = [f"{name} = {formula}" for name, formula in equations][:_MAX_FORMULAS]
    file_format = path.suffix.lower().removeprefix(".")
    metadata_key = "Software" if file_format == "png" else "Creator"
    with use_plot_style():
        figure = Figure(figsize=(12, 4 * len(titles)), layout="constrained", dpi=110)
        for output_index, subfigure in enumerate(figure.subfigures(len(titles), squeeze=False)[:, 0]):
            subfigure.suptitle(textwrap.fill(titles[output_index], _TITLE_WIDTH, max_lines=3), fontsize=10)
            _draw_output(subfigure.subplots(1, 3), report, output_index)
        with open_atomic(path) as file:
            figure.savefig(file, format=file_format, metadata={metadata_key: _SIGNATURE})
