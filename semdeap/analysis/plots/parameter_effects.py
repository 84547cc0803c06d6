"""Figures of a performance measure against β, or against a parameter that the sweep varied."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from semdeap.analysis.comparison import Comparison
from semdeap.analysis.measures import MEASURES, SUCCESS_RATE
from semdeap.analysis.plots.curves import MAX_PLOTTED_VALUE
from semdeap.analysis.plots.style import COLORS, CaptionedFigure, assign_colors, create_panel_grid, set_error_scale
from semdeap.analysis.setup_names import parse_mix_label

_MIN_BETA_VALUES = 3  # a family with fewer has no line
_MIN_KEY_VALUES = 2
_BETA_MEASURE_COUNT = 2  # of the primary measures
_COST_MEASURES = ("best_size", "cpu_seconds")  # plotted against a varied key, after the primary measures

type _Family = dict[Any, str]  # setups that differ only in one parameter, by its value


def _group_by_beta(setups: Sequence[str]) -> dict[str, _Family]:
    """Return the families among `setups` that differ only in β, by name. Single operators are their endpoints."""
    families: dict[str, _Family] = {}
    for setup in setups:
        label = parse_mix_label(setup)
        if label is None:
            continue
        if label.family not in families:
            families[label.family] = {beta: name for beta, name in label.endpoints.items() if name in setups}
        families[label.family][label.beta] = setup
    return {name: family for name, family in families.items() if len(family) >= _MIN_BETA_VALUES}


def _group_by_key(
    key: str, setups: Sequence[str], varied_parameters: Mapping[str, dict[str, Any]]
) -> dict[str, _Family]:
    """Return the families among `setups` that differ only in the varied `key`, by name."""
    families: dict[str, _Family] = {}
    for setup in setups:
        parameters = varied_parameters[setup]
        if key not in parameters:
            continue
        name, _, _ = setup.rpartition(" [")
        other_assignments = [f"{other_key}={value}" for other_key, value in parameters.items() if other_key != key]
        if other_assignments:
            name += f" [{', '.join(other_assignments)}]"
        families.setdefault(name, {})[parameters[key]] = setup
    return {name: family for name, family in families.items() if len(family) >= _MIN_KEY_VALUES}


def _draw_family(panel: Axes, family: _Family, scores: pd.Series, color: str) -> list[float]:
    """Draw the line of `family` from `scores`, which are indexed by setup, and return the plotted scores."""
    is_numeric = all(isinstance(value, int | float) for value in family)
    values = sorted(family) if is_numeric else sorted(family, key=str)
    y = [min(scores[family[value]], MAX_PLOTTED_VALUE) for value in values]
    if is_numeric:
        panel.plot(values, y, ".-", color=color)
    else:
        panel.plot(range(len(y)), y, ".-", color=color)
        panel.set_xticks(range(len(y)), list(map(str, values)), fontsize=7)
    return y


def _plot_effect(
    comparison: Comparison, measure: str, parameter: str, families: dict[str, _Family], name_suffix: str
) -> CaptionedFigure:
    """Plot `measure` against `parameter`, with a panel for each problem and a line for each of `families`."""
    table = comparison.pivot_summary(measure)
    if measure == SUCCESS_RATE and len(table) > 1:
        mean_row = table.mean().to_frame("mean of all problems").T
        table = pd.concat([mean_row, table.set_axis(list(table.index))])
    label = MEASURES[measure].label
    colors = assign_colors(list(families))
    figure, panels = create_panel_grid(list(table.index), parameter, label, colors)
    for problem, panel in panels.items():
        scores = []
        for name, color in colors.items():
            scores += _draw_family(panel, families[name], table.loc[problem], color)
        if measure == SUCCESS_RATE:
            panel.set_ylim(-0.04, 1.04)
        else:
            set_error_scale(panel, np.array(scores)[~np.isnan(scores)])

    caption = f"{label[0].upper()}{label[1:]} against {parameter}"
    if len(families) > len(COLORS):
        caption += f", for the best {len(COLORS)} of {len(families)} families"
    name_prefix = measure.removesuffix("_rate").replace("_", "-")
    return CaptionedFigure(f"{name_prefix}-by-{name_suffix}", figure, f"{caption}.")


def plot_parameter_effects(comparison: Comparison) -> Iterator[CaptionedFigure]:
    """Yield figures of the leading measures against β, and of the primary and cost measures against each varied key."""
    setups = comparison.rank_setups()
    beta_families = _group_by_beta(setups)
    if beta_families:
        for measure in comparison.primary_measures[:_BETA_MEASURE_COUNT]:
            yield _plot_effect(comparison, measure, "β", beta_families, "beta")

    varied_parameters = comparison.results.catalog.varied_parameters
    keys = dict.fromkeys(key for setup in setups for key in varied_parameters[setup])
    cost_measures = [measure for measure in _COST_MEASURES if measure in comparison.measures]
    for key_number, key in enumerate(keys, start=1):
        families = _group_by_key(key, setups, varied_parameters)
        if families:
            for measure in (*comparison.primary_measures, *cost_measures):
                yield _plot_effect(comparison, measure, key, families, f"key-{key_number}")
