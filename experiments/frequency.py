"""Count how often random programs share their semantics (thesis, Figure 5.2.1).

python experiments/frequency.py params/frequency.yaml [-p KEY=VALUE]... [-o DIR]
"""

import argparse
from pathlib import Path

import pandas as pd

from semdeap.analysis.plots.style import create_panel_grid, use_log_scale_if_wide, use_plot_style
from semdeap.analysis.report.writer import ReportWriter
from semdeap.modularity.sampling import count_semantics_frequencies
from semdeap.params.experiment_parser import read_experiment
from semdeap.search.gp.primitive_set import create_engine
from semdeap.sweep.subgoals import ModularityTask


def main() -> None:
    """Sample programs for each problem, write the report, and print its path."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("-p", dest="overrides", metavar="KEY=VALUE", action="append", default=[])
    parser.add_argument("-o", dest="output_directory", metavar="DIR", type=Path, default=Path("results/frequency"))
    arguments = parser.parse_args()
    experiment = read_experiment(arguments.file, arguments.overrides)

    rows = []
    with use_plot_style():
        figure, axes = create_panel_grid(list(experiment.problems), "semantics, most frequent first", "programs", {})
        for name, panel in axes.items():
            task = ModularityTask.from_experiment(experiment, name)
            engine = create_engine(task.problem, task.settings, task.memory_mb)
            engine.workspace.random.state = task.seed
            counts = count_semantics_frequencies(engine, task.program_count)
            rows.append((name, task.program_count, counts[:100].sum() / task.program_count, (counts == 1).mean()))
            panel.plot(counts[:1000])
            use_log_scale_if_wide(panel)
        report = ReportWriter(arguments.output_directory, "Frequencies of semantics")
        report.add_table(
            "frequency",
            pd.DataFrame(rows, columns=["problem", "programs", "top_100", "once"]),
            "The fraction of programs with the 100 most frequent semantics, and of semantics that occur once.",
        )
        report.add_figure("frequency", figure, "The 1,000 most frequent semantics.")
    print(report.write())


if __name__ == "__main__":
    main()
