"""The bar chart of each operator's fraction of geometric offspring (review §5.6)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from semdeap.analysis.geometricity import OPERATOR_LEVELS
from semdeap.analysis.plots.style import COLORS, MAX_FIGURE_WIDTH, truncate_label

_MAX_BARS = 40
# The segments of a bar from left to right: column, legend label and color.
_SEGMENTS = (
    ("effective", "geometric and effective", COLORS[0]),
    ("ineffective", "geometric, but equal to a parent", COLORS[5]),
    ("not_geometric", "not geometric", "#dddddd"),
)


def plot_geometricity(fractions: pd.DataFrame) -> Figure:
    """Draw a stacked bar for each domain, setup and operator of `fractions`, from `geometricity.compute_fractions`."""
    totals = fractions.groupby(level=OPERATOR_LEVELS, sort=False).sum()
    totals = totals.sort_index(level="domain", sort_remaining=False, kind="stable").head(_MAX_BARS)
    rows = range(len(totals))
    figure = Figure(figsize=(MAX_FIGURE_WIDTH * 0.8, 1.2 + 0.26 * len(totals)), layout="constrained")
    axes = figure.subplots()
    left_edges = np.zeros(len(totals))
    for column, label, color in _SEGMENTS:
        axes.barh(rows, totals[column], left=left_edges, color=color, label=label)
        left_edges += totals[column].to_numpy()
    labels = [f"{operator} in {truncate_label(setup)}, {domain}" for domain, setup, operator in totals.index]
    axes.set_yticks(rows, labels)
    axes.set(xlabel="fraction of children", xlim=(0, 1), ylim=(len(totals) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=len(_SEGMENTS), frameon=False)
    return figure
