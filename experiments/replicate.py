"""Compare semdeap's results with the papers' claims and figures, and print them as Markdown.

python experiments/replicate.py [--run] [--figures] [--picture FILE] [-o results] [EXPERIMENT]...

With --run, it first runs each experiment at a reduced size. Otherwise it evaluates the existing results
directories, which may also come from full-size sweeps of params/*.yaml.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from paper_claims import CLAIM_CHECKS, Claim, compare_success_rates, read_published_table

import semdeap
from semdeap.analysis.plots.style import COLORS, use_plot_style

SCRIPT_DIRECTORY = Path(__file__).parent
PARAMETER_DIRECTORY = SCRIPT_DIRECTORY.parent / "params"
ANALYSES = ("frequency", "modularity")  # the experiments that have their own script, and cannot resume
OPERATOR_FAMILY_SETUPS = "X, M+RDO 0.3, X+RDO 0.5, M+SDO 0.3, X+CSDO 0.2, X+EDO 0.1, X+CEDO 0.3"

# The parameter overrides of each invocation of an experiment. A second invocation adds runs for some setups.
REDUCED_OVERRIDES: dict[str, list[list[str]]] = {
    "assortment": [["runs=100", f"vary.cases.set={list(range(1, 26))}"]],
    "frequency": [[]],
    "initialization": [["runs=8"], ["runs=40", "setups=[X, SEM|X]"]],
    "sases": [["runs=6"], ["setups=[SASES, SASES+M 0.2]"]],
    "ssm": [["runs=5"]],
    "rdo": [[]],
    "desired": [["runs=1"], ["runs=15", f"setups=[{OPERATOR_FAMILY_SETUPS}]"]],
    "combined": [["runs=1"]],
    "modularity": [["modularity.programs=200000"]],
    "subgoals": [["runs=3", "subgoal.file={results}/modularity/subgoals.json"]],
    "review": [["runs=15"]],
}


def run_experiment(name: str, results_directory: Path) -> None:
    """Run the missing part of the experiment `name` at its reduced size, in a subdirectory of `results_directory`."""
    output_directory = results_directory / name
    if name in ANALYSES and output_directory.exists():
        return
    script = SCRIPT_DIRECTORY / (f"{name}.py" if name in ANALYSES else "sweep.py")
    for overrides in REDUCED_OVERRIDES[name]:
        command = [sys.executable, str(script), str(PARAMETER_DIRECTORY / f"{name}.yaml")]
        for override in overrides:
            command += ["-p", override.format(results=results_directory)]
        subprocess.run([*command, "-o", str(output_directory)], check=True, stdout=subprocess.DEVNULL)


def plot_rdo_success_rates(directory: Path, path: Path) -> None:
    """Save to `path` a bar chart of the success rates in `directory`, with the thesis's as markers."""
    table = compare_success_rates(semdeap.load(directory), read_published_table("thesis-rdo"))
    problems = list(table["problem"].unique())
    with use_plot_style():
        figure = Figure(figsize=(10, 3.4), layout="constrained", dpi=110)
        axes = figure.subplots()
        for (setup, rows), offset, color in zip(table.groupby("setup"), (-0.2, 0.2), COLORS, strict=False):
            positions = rows["problem"].map(problems.index) + offset
            axes.bar(positions, rows["rate"], 0.4, color=color, label=f"{setup}, here")
            axes.plot(positions, rows["success_rate"], "k_", markersize=7, label="in the thesis" if offset > 0 else "")
        axes.set_xticks(range(len(problems)), problems, rotation=90)
        axes.set(ylabel="success rate", xlim=(-0.7, len(problems) - 0.3))
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
        figure.savefig(path)


def format_cell(value: object) -> str:
    """Return `value` as the text of a Markdown table cell."""
    if isinstance(value, bool):
        return "yes" if value else "**no**"
    if isinstance(value, float) and abs(value) < 1000:
        return f"{value:.3g}"
    return str(value).replace("|", "\\|")


def format_markdown_table(table: pd.DataFrame) -> str:
    """Return `table` in Markdown, without its index."""
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(object).to_numpy().tolist()]
    return "".join(f"| {' | '.join(map(format_cell, row))} |\n" for row in rows)


def main() -> None:
    """Check the claims of the experiments that the command line names, or of all."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="EXPERIMENT", help=", ".join(CLAIM_CHECKS))
    parser.add_argument("--run", action="store_true", help="first run the experiments at a reduced size")
    parser.add_argument("--figures", action="store_true", help="also list every published figure beside semdeap's")
    parser.add_argument("--picture", type=Path, help="plot the success rates of the RDO experiment to this file")
    parser.add_argument("-o", dest="results_directory", metavar="DIR", type=Path, default=Path("results"))
    arguments = parser.parse_args()

    claims = []
    for name in arguments.names or CLAIM_CHECKS:
        directory = arguments.results_directory / name
        if arguments.run:
            run_experiment(name, arguments.results_directory)
        if not directory.exists():
            print(f"{directory} is missing", file=sys.stderr)
            continue
        for result in CLAIM_CHECKS[name](directory):
            if isinstance(result, Claim):
                claims.append(result._replace(holds=bool(result.holds)))
            elif arguments.figures:
                print(format_markdown_table(result))
    print(format_markdown_table(pd.DataFrame(claims, columns=Claim._fields)))
    if arguments.picture:
        plot_rdo_success_rates(arguments.results_directory / "rdo", arguments.picture)


if __name__ == "__main__":
    main()
