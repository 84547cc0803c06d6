"""`semdeap report` on real sweeps: its numbers, its files, and its escaping of users' names."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import run_cli
from scipy import stats

import semdeap
from semdeap.analysis.report.sweep_report import write_report

MARKUP_NAME = r"=<script>x</script> $\frac 50% & _a"  # is special in CSV, HTML, LaTeX and Matplotlib
RUN_COUNT = 8
SWEEP = f"""
problems: [F01, F09, IMAJ5, NPAR4, {{name: "<b>t", data: t.csv, target: y}}]
setups: [M+RDO 0.0..0.2, {{name: '{MARKUP_NAME}', mix: {{X: 1}}}}]
statistics: [outcomes, test_error]
runs: {RUN_COUNT}
population: 80
generations: 10
"""


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory):
    """The results of `SWEEP`, with their report in the default directory."""
    directory = tmp_path_factory.mktemp("report")
    (directory / "t.csv").write_text("<i>a,y\n1,2\n2,6\n3,12\n4,20\n")
    (directory / "sweep.yaml").write_text(SWEEP)
    run_cli("sweep", directory / "sweep.yaml", "-o", directory)
    assert run_cli("report", directory).stdout.strip() == str(directory / "report/index.html")
    return directory


@pytest.fixture(scope="module")
def report_directory(results_directory):
    return results_directory / "report"


@pytest.fixture(scope="module")
def summary(report_directory):
    return pd.read_csv(report_directory / "summary.csv").set_index(["problem", "setup"])


@pytest.fixture(scope="module")
def single_setup_directory(tmp_path_factory):
    """A directory with a parameter file of one setup, `sweep.yaml`, and its results in `a`."""
    directory = tmp_path_factory.mktemp("single_setup")
    (directory / "sweep.yaml").write_text("problems: IMAJ5\nsetups: X\nruns: 12\ngenerations: 8")
    run_cli("sweep", "sweep.yaml", "-o", "a", cwd=directory)
    return directory


def test_summary_matches_a_direct_calculation(results_directory, summary):
    runs = semdeap.load(results_directory)
    for key, group in runs[runs["setup"] != MARKUP_NAME].groupby(["problem", "setup"]):
        successes = group[group["success"] == 1]
        expected = {
            "runs": RUN_COUNT,
            "success_rate": len(successes) / RUN_COUNT,
            "success_generation": successes["last_generation"].mean(),
            "median_train_error": group["train_error"].median(),
            "median_train_error_high": group["train_error"].max(),
            "successes_per_hour": 3600 * len(successes) / group["cpu_seconds"].sum(),
            "best_size_failures": group["best_size"].drop(successes.index).mean(),
            "mean_size_low": stats.ttest_1samp(group["mean_size"], 0).confidence_interval().low,
        }
        assert summary.loc[key][list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_mean_ranks_match_scipy(report_directory, summary):
    rates = summary["success_rate"].unstack()
    ranks = pd.read_csv(report_directory / "ranks.csv").set_index(["measure", "setup"])["rank"]
    assert ranks["success_rate"][rates.columns].tolist() == pytest.approx(stats.rankdata(-rates, axis=1).mean(axis=0))


def test_friedman_p_value_matches_scipy(report_directory, summary):
    expected = stats.friedmanchisquare(*summary["success_rate"].unstack().to_numpy().T).pvalue
    tests = pd.read_csv(report_directory / "tests.csv").set_index(["problems", "measure"])
    assert tests.loc[("all", "success_rate"), "p"] == pytest.approx(expected)


def test_page_of_a_finished_sweep_starts_with_the_conclusion(report_directory):
    page = (report_directory / "index.html").read_text()
    assert "is best" in page[: page.index("<h2")]
    assert "unfinished" not in page


def test_page_escapes_names_and_has_no_external_links(report_directory):
    page = (report_directory / "index.html").read_text()
    assert not any(markup in page for markup in ("<script", "<b>", "<i>", "http"))
    assert "&lt;script&gt;" in page


def test_figures_are_saved_as_pdf(report_directory):
    expected = {
        "critical-difference-success-rate",
        "outranking",
        "success-by-beta",
        "error-by-time",
        "geometricity",
        "fits",
    }
    assert expected <= {path.stem for path in report_directory.glob("*.pdf")}


def test_every_table_is_saved_as_both_csv_and_latex(report_directory):
    csv_names = {path.stem for path in report_directory.glob("*.csv")}
    assert {path.stem for path in report_directory.glob("*.tex")} == csv_names | {"article"}


def test_latex_tables_escape_names(report_directory):
    assert r"\$\textbackslash{}frac 50\% \& \_a" in (report_directory / "summary.tex").read_text()


def test_csv_tables_have_no_spreadsheet_formulas(report_directory):
    for path in report_directory.glob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).to_numpy(str)
        assert not np.char.startswith(cells, "=").any(), path


def test_unfinished_sweep_gets_a_warning(results_directory, tmp_path, stub_savefig):
    copy = shutil.copytree(results_directory, tmp_path / "copy")
    text = (copy / "runs.csv").read_text()
    (copy / "runs.csv").write_text(text[: text.index("F09,M+RDO 0.2,1,") + 70])
    assert "unfinished: 49 of 160 runs" in write_report([copy], copy / "report").read_text()


def test_single_setup_has_no_tests_section(single_setup_directory, tmp_path, stub_savefig):
    assert "Tests</h2>" not in write_report([single_setup_directory / "a"], tmp_path).read_text()


def test_several_directories_are_compared_in_one_report(single_setup_directory, tmp_path, stub_savefig):
    overrides = ("-p", "setups=[X, RDO]", "-p", "vary.population=[50, 100]")
    run_cli("sweep", single_setup_directory / "sweep.yaml", *overrides, "-o", tmp_path / "b")
    shutil.copytree(single_setup_directory / "a", tmp_path / "c")
    page = write_report([single_setup_directory / "a", tmp_path / "b", tmp_path / "c"], tmp_path / "all").read_text()
    assert "equal proportions test" in page
    assert "Friedman&#x27;s test" not in page
    assert "against population" in page
    setups = set(pd.read_csv(tmp_path / "all/summary.csv")["setup"])
    assert {"a: X 1.0", "c: X 1.0", "RDO 1.0 [population=50]"} <= setups


def test_directory_without_results_is_rejected(tmp_path):
    assert "not a sweep's results" in run_cli("report", tmp_path, status=2).stderr
