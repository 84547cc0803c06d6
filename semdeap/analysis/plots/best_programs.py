"""The figure of each problem's best program against its target."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semdeap.analysis.plots.style import assign_colors, create_panel_grid
from semdeap.jit.arrays import Array
from semdeap.problems.problem import Problem
from semdeap.programs.numeric import evaluate
from semdeap.programs.program import Program

_MAX_POINTS = 500  # per panel; regression cases are subsampled, and Boolean ones rasterized
_CURVE_POINT_COUNT = 300
_VERTICAL_MARGIN = 0.2  # as a fraction of the target's range
_COLORS = assign_colors(["program", "target"])


def _evaluate_program(program: Program, problem: Problem, X: Array) -> Array:
    """Return the outputs of `program` on `X`, which has a column for each input of `problem`."""
    return evaluate(program, dict(zip(problem.inputs, X.T, strict=True)))


def _sort_and_subsample(sort_keys: Array, problem: Problem) -> Array:
    """Return the indices of the cases of `problem` to plot, in ascending order of `sort_keys`."""
    stride = 1 if problem.boolean else 1 + len(sort_keys) // _MAX_POINTS
    return np.argsort(sort_keys, kind="stable")[::stride]


def _draw_against_input(panel: Axes, problem: Problem, program: Program, target: Array) -> None:
    """Draw `program` as a curve over the only input of `problem`, and `target` as points."""
    x = problem.X[:, 0]
    indices = _sort_and_subsample(x, problem)
    grid = np.linspace(x.min(), x.max(), _CURVE_POINT_COUNT)[:, np.newaxis]
    panel.plot(grid, _evaluate_program(program, problem, grid), color=_COLORS["program"])
    panel.plot(x[indices], target[indices], ".", color=_COLORS["target"])


def _draw_against_cases(panel: Axes, problem: Problem, program: Program, target: Array) -> None:
    """Draw the sorted `target` as steps, and the outputs of `program` on the same cases as points."""
    indices = _sort_and_subsample(target, problem)
    x = np.arange(len(indices))
    outputs = _evaluate_program(program, problem, problem.X[indices])
    panel.plot(x, outputs, ".", color=_COLORS["program"], rasterized=len(x) > _MAX_POINTS)
    panel.plot(x, target[indices], color=_COLORS["target"], drawstyle="steps-mid")


def plot_best_programs(programs: Mapping[str, tuple[Problem, Program]]) -> Figure:
    """Draw a panel for each problem and program in `programs`, by name. Of several outputs, the last is drawn."""
    x_label = "input, or cases sorted by target"
    figure, panels = create_panel_grid(list(programs), x_label, "output", _COLORS)
    for name, panel in panels.items():
        problem, program = programs[name]
        target = problem.y.reshape(len(problem.y), -1)[:, -1]
        last_output = program.split()[-1]
        if problem.X.shape[1] == 1 and not problem.boolean:
            _draw_against_input(panel, problem, last_output, target)
        else:
            _draw_against_cases(panel, problem, last_output, target)
        margin = _VERTICAL_MARGIN * (np.ptp(target) or 1)
        panel.set_ylim(target.min() - margin, target.max() + margin)
    return figure
