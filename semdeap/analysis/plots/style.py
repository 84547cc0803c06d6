"""The style, panel layout and axis scales that all figures share."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from semdeap.jit.arrays import Array

# The palette of Okabe and Ito, which readers with color blindness can distinguish.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
MAX_FIGURE_WIDTH = 11.0  # inches
MAX_PANELS = 60
QUARTILES = (0.25, 0.5, 0.75)

_MIN_LOG_RATIO = 30  # of an axis's maximum to its minimum, above which its scale is logarithmic
_MIN_DENSE_PANELS = 10  # from this number of panels, the grid has more and smaller columns
_MAX_TITLE_LENGTH = 26  # characters

# The size of a legend, in inches.
_LEGEND_HANDLE_WIDTH = 0.7
_LEGEND_CHARACTER_WIDTH = 0.075
_LEGEND_ROW_HEIGHT = 0.22

_RC_PARAMETERS = {
    "text.parse_math": False,  # a dollar sign in a user's name is text
    "pdf.fonttype": 42,  # TrueType, which publishers require
    "svg.fonttype": "none",
    "svg.hashsalt": "semdeap",  # makes the element IDs reproducible
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
}


class CaptionedFigure(NamedTuple):
    """A figure that is ready for a report.

    Attributes:
        name: The stem of its file name.
        figure: The drawing.
        caption: The text above it.
    """

    name: str
    figure: Figure
    caption: str


def use_plot_style() -> AbstractContextManager[None]:
    """Return a context manager that applies the common style. Figures must be both drawn and saved inside it."""
    return matplotlib.rc_context(_RC_PARAMETERS)


def truncate_label(label: str, max_length: int = 40) -> str:
    """Return `label`, with an ellipsis in place of its middle if it has over `max_length` characters."""
    if len(label) <= max_length:
        return label
    half_length = max_length // 2
    return f"{label[:half_length]}…{label[1 - half_length :]}"


def assign_colors(names: Sequence[str]) -> dict[str, str]:
    """Return a distinct color for each of `names`, omitting the names beyond the size of the palette."""
    return dict(zip(names, COLORS, strict=False))


def _create_tick_formatter() -> FuncFormatter:
    """Return a formatter that writes each tick in full, without a shared offset or math text."""
    return FuncFormatter(lambda value, _: f"{value:g}")


def _count_legend_columns(labels: Sequence[str], figure_width: float) -> int:
    """Return how many of the legend's `labels` fit side by side in `figure_width` inches."""
    max_length = max((len(truncate_label(label)) for label in labels), default=1)
    entry_width = _LEGEND_HANDLE_WIDTH + _LEGEND_CHARACTER_WIDTH * max_length
    return max(1, min(len(labels), int(figure_width // entry_width)))


def _add_legend(figure: Figure, colors: Mapping[str, str], column_count: int) -> None:
    """Add a legend above the panels of `figure`, with an entry for each label in `colors`."""
    handles = [Line2D([], [], color=color, linewidth=2.5) for color in colors.values()]
    # The labels are set afterwards, since `legend` hides those with a leading underscore.
    legend = figure.legend(handles, ["name"] * len(colors), loc="upper center", ncols=column_count, frameon=False)
    for text, label in zip(legend.get_texts(), colors, strict=True):
        text.set_text(truncate_label(label))


def create_panel_grid(
    titles: Sequence[str], x_label: str, y_label: str, legend_colors: Mapping[str, str]
) -> tuple[Figure, dict[str, Axes]]:
    """Create a figure with a grid of panels.

    The margins are computed here, since Matplotlib's layout engines take seconds on forty panels.

    Args:
        titles: The title of each panel. Those after the first `MAX_PANELS` are ignored.
        x_label: The common label of the horizontal axes.
        y_label: The common label of the vertical axes.
        legend_colors: The color of each legend entry, by label. If it is empty, there is no legend.

    Returns:
        The figure, and its panels by title.
    """
    titles = titles[:MAX_PANELS]
    is_dense = len(titles) >= _MIN_DENSE_PANELS
    column_count = 5 if is_dense else min(len(titles), 3)
    row_count = math.ceil(len(titles) / column_count)

    # Lengths are in inches.
    width = min(MAX_FIGURE_WIDTH, 3.5 + 3 * column_count)
    legend_column_count = _count_legend_columns(list(legend_colors), width)
    top_margin = 0.35 + _LEGEND_ROW_HEIGHT * math.ceil(len(legend_colors) / legend_column_count)
    row_height = 1.75 if is_dense else 2.6
    height = row_count * row_height + top_margin + 0.4
    figure = Figure(figsize=(width, height))
    grid = figure.add_gridspec(
        row_count,
        column_count,
        wspace=0.35,
        hspace=0.5 if is_dense else 0.32,
        left=0.9 / width,
        right=0.98,
        top=1 - top_margin / height,
        bottom=0.6 / height,
    )

    panels = {title: figure.add_subplot(grid[index]) for index, title in enumerate(titles)}
    for title, panel in panels.items():
        panel.set_title(truncate_label(title, _MAX_TITLE_LENGTH), fontsize=10, y=1.0, pad=3)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(_create_tick_formatter())
    figure.supxlabel(x_label, y=0.08 / height, fontsize=10)
    figure.supylabel(y_label, x=0.08 / width, fontsize=10)
    if legend_colors:
        _add_legend(figure, legend_colors, legend_column_count)
    return figure, panels


def use_log_scale_if_wide(axes: Axes, axis_name: Literal["x", "y"] = "y", min_ratio: float = _MIN_LOG_RATIO) -> None:
    """Make an axis of `axes` logarithmic if its data is positive and finite, and spans more than `min_ratio`."""
    low, high = axes.dataLim.intervalx if axis_name == "x" else axes.dataLim.intervaly
    if not (low > 0 and min_ratio * low < high < math.inf):
        return
    if axis_name == "x":
        axes.set_xscale("log")
        axis = axes.xaxis
    else:
        axes.set_yscale("log")
        axis = axes.yaxis
    axis.set_major_locator(LogLocator(numticks=5))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_create_tick_formatter())


def set_error_scale(axes: Axes, errors: Array) -> None:
    """Choose the vertical scale of `axes` for the plotted `errors`.

    It is linear if they span a narrow range. Otherwise it is logarithmic, with a linear part near 0 if an error is 0.
    """
    positive_errors = errors[errors > 0]
    has_zero_and_positive = 0 < len(positive_errors) < len(errors)
    if not (has_zero_and_positive and positive_errors.max() > _MIN_LOG_RATIO * positive_errors.min()):
        use_log_scale_if_wide(axes)
        return
    min_exponent = math.floor(math.log10(positive_errors.min()))
    max_exponent = math.ceil(math.log10(positive_errors.max()))
    decades_per_tick = math.ceil((max_exponent - min_exponent) / 3)
    linear_limit = 10.0**min_exponent
    axes.set_yscale("symlog", linthresh=linear_limit, linscale=decades_per_tick * 0.7)
    axes.set_ylim(-0.2 * linear_limit, positive_errors.max() * 10 ** (decades_per_tick / 5))
    ticks = [10.0**exponent for exponent in range(min_exponent, max_exponent + 1, decades_per_tick)]
    axes.yaxis.set_major_locator(FixedLocator([0, *ticks]))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(_create_tick_formatter())
