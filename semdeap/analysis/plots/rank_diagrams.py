"""Diagrams of post-hoc tests on mean ranks: the critical-difference diagram and the outranking graph."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.sparse import csgraph

from semdeap.analysis.plots.style import COLORS, MAX_FIGURE_WIDTH, truncate_label
from semdeap.jit.arrays import Array

_CLIQUE_SPACING = 0.025  # between the bars, as a fraction of the range of ranks
_MAX_NODE_LABEL_LENGTH = 20  # characters


def _find_cliques(sorted_ranks: Array, critical_difference: float) -> list[tuple[int, int]]:
    """Return the first and last index of each maximal run of `sorted_ranks` within `critical_difference`."""
    last_indices = sorted_ranks.searchsorted(sorted_ranks + critical_difference) - 1
    return [
        (first, last)
        for first, last in enumerate(last_indices)
        if last > first and (first == 0 or last > last_indices[first - 1])
    ]


def plot_critical_differences(mean_ranks: pd.Series, critical_difference: float, *, has_difference: bool) -> Figure:
    """Draw a critical-difference diagram (Demšar, 2006), with a row for each setup.

    Args:
        mean_ranks: Each setup's mean rank, in ascending order.
        critical_difference: A bar joins the setups whose mean ranks differ by less than this.
        has_difference: Whether any difference is significant. If not, one bar joins all setups.
    """
    ranks = mean_ranks.to_numpy()
    rows = np.arange(len(ranks))
    figure = Figure(figsize=(MAX_FIGURE_WIDTH * 0.8, 1.1 + 0.26 * len(ranks)), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(ranks[0], ranks[0] + critical_difference, color=COLORS[0], alpha=0.12, linewidth=0)
    axes.hlines(rows, 1, ranks, color="#cccccc", linewidth=0.7)
    axes.plot(ranks, rows, "o", color=COLORS[0])

    cliques = _find_cliques(ranks, critical_difference) if has_difference else [(0, len(ranks) - 1)]
    right_edge = max(ranks[-1], ranks[0] + critical_difference)
    for number, (first, last) in enumerate(cliques, start=1):
        x = right_edge + _CLIQUE_SPACING * (right_edge - 1) * number
        axes.plot([x, x], [first, last], color="black", linewidth=2.5)

    axes.set_yticks(rows, [truncate_label(setup) for setup in mean_ranks.index])
    axes.set_xlabel(f"mean rank (lower is better); the critical difference is {critical_difference:.2f}")
    axes.set_ylim(len(ranks) - 0.5, -0.5)
    return figure


def _find_outranking_edges(setups: list[str], pairs: pd.DataFrame) -> Array:
    """Return the transitive reduction of the significant `pairs`, as indices in `setups`, of shape (edges, 2)."""
    adjacency = np.zeros((len(setups), len(setups)))
    significant_pairs = pairs[pairs["significant"]]
    for better, worse in zip(significant_pairs["better"], significant_pairs["worse"], strict=True):
        if better in setups and worse in setups:
            adjacency[setups.index(better), setups.index(worse)] = 1
    longest_path_lengths = -csgraph.bellman_ford(-adjacency)
    return np.argwhere(longest_path_lengths == 1)


def _draw_outranking_graph(axes: Axes, mean_ranks: pd.Series, pairs: pd.DataFrame) -> None:
    """Draw the setups of `mean_ranks` clockwise on a circle, with arrows for the significant `pairs`."""
    setups = list(mean_ranks.index)
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(setups)) / len(setups)
    positions = np.column_stack([np.cos(angles), np.sin(angles)])
    box_style = {"boxstyle": "round", "fc": "#eef5fb", "ec": COLORS[0]}
    boxes = []
    for position, (setup, rank) in zip(positions, mean_ranks.items(), strict=True):
        label = f"{truncate_label(setup, _MAX_NODE_LABEL_LENGTH)}\n{rank:.2f}"
        text = axes.text(*position, label, ha="center", va="center", bbox=box_style, fontsize=8)
        boxes.append(text.get_bbox_patch())
    for better, worse in _find_outranking_edges(setups, pairs):
        arrow_style = {"arrowstyle": "-|>", "color": "black", "patchA": boxes[better], "patchB": boxes[worse]}
        axes.annotate("", positions[worse], positions[better], arrowprops=arrow_style, zorder=4)
    axes.set(xlim=(-1.55, 1.55), ylim=(-1.25, 1.25))
    axes.axis("off")


def plot_outranking(graphs: Mapping[str, tuple[pd.Series, pd.DataFrame]]) -> Figure:
    """Draw outranking graphs side by side (review Figure 6), without the arrows that follow by transitivity.

    Args:
        graphs: For each group of problems, the setups' mean ranks, and `RankTests.pairs` with the column `significant`.
    """
    figure = Figure(figsize=(min(MAX_FIGURE_WIDTH, 5.5 * len(graphs)), 4), layout="constrained")
    panels = figure.subplots(1, len(graphs), squeeze=False)[0]
    for panel, (group, (mean_ranks, pairs)) in zip(panels, graphs.items(), strict=True):
        _draw_outranking_graph(panel, mean_ranks, pairs)
        panel.set_title(f"{group} problems")
    return figure
