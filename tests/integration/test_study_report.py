"""The report on a real sweep with shared splits, an estimator and names outside ASCII."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import run_cli, run_process
from scipy import stats

import semdeap
from semdeap.analysis.comparison import Comparison
from semdeap.analysis.report.sweep_report import write_report
from semdeap.analysis.results import Results
from semdeap.analysis.summary import summarize_results
from semdeap.config.seeds import derive_seed, get_run_problem
from semdeap.params.experiment_parser import read_experiment

SWEEP = """
problems:
  - {name: θ, data: table.csv, target: y, folds: 4}
  - {name: holdout, data: table.csv, target: y, holdout: 0.25}
  - {name: line, formula: "a + a", inputs: {a: [1, 2]}, rows: 10}
  - nguyen/1
  - keijzer/6
  - R1
setups:
  - {name: ε-lexicase, mix: X, selection: epsilon-lexicase, population: 20, generations: 2, cases.each_run: true}
  - {name: fixed, mix: X, population: 20, generations: 2}
  - {name: ridge, estimator: sklearn.linear_model:Ridge, arguments: {alpha: 1.0e-9}, cases.each_run: true}
success.threshold: 1.0e-3
runs: 8
"""


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("study_report")
    x = np.linspace(1, 3, 16)
    pd.DataFrame({"θ": x, "y": np.sqrt(x) + x**3 / 7}).to_csv(directory / "table.csv", index=False)
    (directory / "sweep.yaml").write_text(SWEEP)
    run_cli("sweep", "sweep.yaml", "-j", 1, "-o", "results", cwd=directory)
    return directory


@pytest.fixture(scope="module")
def comparison(directory):
    results = Results.read([directory / "results"])
    return Comparison(results, summarize_results(results).measures)


def test_runs_are_paired_exactly_where_their_cases_vary_together(directory, comparison):
    experiment = read_experiment(directory / "sweep.yaml")
    for name, problem in experiment.problems.items():
        cases = []
        split_keys = []
        for setup in experiment.setups:
            seeds = [derive_seed(experiment.seed, name, setup.name, number) for number in range(2)]
            problems = [get_run_problem(name, problem, setup.settings, seeds[number], number) for number in range(2)]
            cases.append([run_problem.X.tobytes() for run_problem in problems])
            split_keys.append(comparison.results.catalog.get_split_key(name, setup.name))
        for other in (1, 2):
            expected = cases[0] == cases[other] and cases[0][0] != cases[0][1]
            assert (split_keys[0] is not None and split_keys[0] == split_keys[other]) == expected, (name, other)


def test_p_values_on_folds_equal_scipys_paired_test(directory, comparison):
    errors = semdeap.load(directory / "results").query("problem == 'θ'").pivot_table("test_error", "run", "setup")
    tests = comparison.tabulate_problem_tests().query("problem == 'θ' and measure == 'median_test_error'")
    expected = [stats.wilcoxon(errors[row.best], errors[row.against]).pvalue for row in tests.itertuples()]
    assert len(expected) == 2
    assert tests["p"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("measure", ["best_size", "success_generation"])
def test_estimator_is_not_ranked_by_a_measure_that_it_lacks(comparison, measure):
    ranks = comparison.tabulate_ranks().set_index(["measure", "setup"])["rank"]
    assert comparison.summary.loc[("line", "ridge"), "successes"] > 0
    assert set(ranks[measure].index) == {"ε-lexicase", "fixed"}
    assert ranks[measure].sum() == 3
    assert "ridge" in ranks["median_test_error"]


def test_report_explains_summed_errors_and_its_latex_compiles(directory, stub_savefig):
    report = directory / "report"
    page = write_report([directory / "results"], report).read_text()
    assert "Under manhattan an error is a sum over the cases" in page
    assert (report / "median-test-rmse.csv").exists()
    assert all(path.read_bytes().isascii() for path in report.glob("*.tex"))
    assert r"$\varepsilon$-lexicase" in (report / "median-test-error.tex").read_text()
    if shutil.which("pdflatex"):
        source = r"\PassOptionsToPackage{demo}{graphicx}\input{article}"  # the figures are not rendered
        run_process("pdflatex", "-interaction=nonstopmode", "-halt-on-error", source, cwd=report, errors="replace")
