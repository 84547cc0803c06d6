"""The figures of a functional modularity analysis (thesis §7.7). Each takes the analyses by problem name."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semdeap.analysis.plots.style import COLORS, assign_colors, create_panel_grid
from semdeap.jit.arrays import Array
from semdeap.modularity.monotonicity import Modularity

_HIGHLIGHTED_SUBGOALS = ("target", "zeros", "+100", "-100")
_FITNESS_LABEL = "rank of fitness"


def plot_monotonicity(analyses: Mapping[str, Modularity]) -> Figure:
    """Draw the sorted monotonicities of all subgoals, with a marker for each special subgoal."""
    colors = assign_colors(["all subgoals", *_HIGHLIGHTED_SUBGOALS])
    figure, panels = create_panel_grid(list(analyses), "subgoals, in order", "monotonicity", colors)
    for problem, panel in panels.items():
        analysis = analyses[problem]
        sorted_values = np.sort(analysis.monotonicity)
        panel.plot(sorted_values, color=colors["all subgoals"])
        for name in _HIGHLIGHTED_SUBGOALS:
            if name in analysis.special:
                value = analysis.monotonicity[analysis.special.index(name)]
                panel.plot(sorted_values.searchsorted(value), value, "o", color=colors[name], markersize=5)
    return figure


def _draw_histogram(panel: Axes, counts: Array) -> None:
    """Draw `counts`, of shape (x bins, y bins), in grayscale, with each x bin normalized to its maximum."""
    intensities = (counts / counts.max(axis=1, keepdims=True)).T
    panel.imshow(intensities, cmap="Greys", origin="lower", extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")


def plot_part_quality(analyses: Mapping[str, Modularity]) -> Figure:
    """Draw the joint histogram of a program's fitness and its part's quality for the best subgoal."""
    figure, panels = create_panel_grid(list(analyses), _FITNESS_LABEL, "rank of the part's quality", {})
    for problem, panel in panels.items():
        _draw_histogram(panel, analyses[problem].quality_by_fitness)
    return figure


def plot_nearest_subgoals(analyses: Mapping[str, Modularity]) -> Figure:
    """Draw the joint histogram of a program's fitness and the monotonicity of its nearest subgoal, with the mean."""
    y_label = "rank of the nearest subgoal's monotonicity"
    figure, panels = create_panel_grid(list(analyses), _FITNESS_LABEL, y_label, {})
    for problem, panel in panels.items():
        counts = analyses[problem].nearest_by_fitness
        _draw_histogram(panel, counts)
        bin_centers = (np.arange(len(counts)) + 0.5) / len(counts)
        panel.plot(bin_centers, analyses[problem].mean_nearest, color=COLORS[1])
    return figure
