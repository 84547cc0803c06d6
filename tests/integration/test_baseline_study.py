"""A study that compares a user's operator with the solver and a scikit-learn estimator, and its report."""

import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, run_cli, run_process
from sklearn import metrics
from sklearn.linear_model import Ridge

import semdeap
from semdeap import InputError
from semdeap.analysis.report.sweep_report import write_report
from semdeap.config.seeds import get_run_problem
from semdeap.params.experiment_parser import read_experiment
from semdeap.sweep.run_group import RunGroup

STUDY = """
problems: [{name: swing, data: pendulum.csv, target: period, folds: 4}, keijzer/6]
operators: {BEST: study:best_of_rdo}
setups:
  - {name: ours, mix: M+BEST 0.5, scaling: true}
  - {name: FIT, mix: FIT, generations: 1}
  - {name: ridge, estimator: sklearn.linear_model:Ridge, arguments: {alpha: 0.5}}
fitness: mae
runs: 8
population: 30
max_evaluations: 300
"""
METRICS = {"error": metrics.mean_absolute_error, "rmse": metrics.root_mean_squared_error, "r2": metrics.r2_score}
KERNEL_SWEEP_COMMAND = ("sweep", "study.yaml", "-j", 1, "-p", "runs=1", "-p", "setups=BEST", "-p", "problems=F01")

DEAP_SCRIPT = """
import pickle, sys
sys.path.append(sys.argv[1])
import numpy as np, plain_deap, semdeap, study

toolbox, pset, X, y = plain_deap.build_script("F01")
semdeap.register(toolbox, pset, X, y, operators={"BEST": study.best_of_rdo})
trees = toolbox.initSemantic(semdeap.SemanticTree, 100)
toolbox.setLibrary(trees)
mutate = pickle.loads(pickle.dumps(toolbox.mutBEST))

def compute_median_error(tries):
    return np.median([toolbox.semanticError(mutate(toolbox.clone(tree), tries=tries)[0]) for tree in trees])

assert compute_median_error(tries=1) > compute_median_error(tries=9)
"""

STATEFUL_PLUGINS = """
CALLS = []

class Aging:
    def __init__(self, step):
        self.step = step
        self.age = 0
        self.population_sizes = []

    def next_generation(self, generation, population):
        self.age += self.step
        self.population_sizes.append(len(population))

    def __call__(self, individual):
        CALLS.append(self.age)
        assert set(self.population_sizes) == {10}
        return (individual,)

def record_calls(individuals):
    return {"calls": len(CALLS), "age": CALLS[-1] if CALLS else 0}
"""
STATEFUL_SWEEP = """
problems: R1
setups: AGE
operators: {AGE: aging:Aging}
statistics: aging:record_calls
population: 10
generations: 4
"""


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    """A directory with the files of `STUDY`, and its results in `out`."""
    directory = tmp_path_factory.mktemp("study")
    for path in ("params/study.py", "examples/pendulum.csv"):
        shutil.copy(ROOT / path, directory)
    (directory / "study.yaml").write_text(STUDY)
    assert "median test error" in run_cli("sweep", "study.yaml", "-j", 1, "-o", "out", cwd=directory).stdout
    return directory


@pytest.fixture(scope="module")
def runs(study_directory):
    return semdeap.load(study_directory / "out")


@pytest.fixture(scope="module")
def report_directory(study_directory):
    return write_report([study_directory / "out"], study_directory / "report").parent


def recompute_predictions(run, problem, X):
    """Return the predictions on `X` of the model that `run` fitted to `problem`."""
    if run.setup == "ridge":
        return Ridge(alpha=0.5).fit(problem.X, problem.y).predict(X)
    return semdeap.evaluate(semdeap.Program.parse(run.program), dict(zip(problem.inputs, X.T, strict=True)))


def test_all_runs_finish_within_the_evaluation_budget(runs):
    assert len(runs) == 48
    assert runs.query("setup == 'ours'")["evaluations"].between(240, 300).all()


def test_scores_of_every_setup_match_scikit_learn_on_shared_splits(study_directory, runs):
    experiment = read_experiment(study_directory / "study.yaml")
    settings = experiment.setups[0].settings
    for run in runs.itertuples():
        problem = get_run_problem(run.problem, experiment.problems[run.problem], settings, 0, run.run)
        for split, (X, y) in {"train": (problem.X, problem.y), "test": problem.test}.items():
            predictions = recompute_predictions(run, problem, X)
            for name, compute_metric in METRICS.items():
                assert getattr(run, f"{split}_{name}") == pytest.approx(compute_metric(y, predictions), rel=1e-6)


def test_only_gp_setups_have_histories(study_directory):
    assert set(semdeap.load(study_directory / "out", generations=True)["setup"]) == {"ours"}


def test_unchanged_user_kernel_is_loaded_from_the_cache(study_directory, tmp_path):
    assert "compiling" not in run_cli(*KERNEL_SWEEP_COMMAND, "-o", tmp_path / "out", cwd=study_directory).stderr


def test_edited_user_kernel_is_recompiled(study_directory, tmp_path):
    copy = shutil.copytree(study_directory, tmp_path / "copy", ignore=shutil.ignore_patterns("out", "report"))
    source = (copy / "study.py").read_text()
    factor = np.random.default_rng().integers(2, 10**9)  # unseeded, so that no earlier test run has cached it
    (copy / "study.py").write_text(
        source.replace("(tries - 1) * len(parents)", f"len(parents) * EXTRA\nEXTRA = {factor}")
    )
    assert "compiling" in run_cli(*KERNEL_SWEEP_COMMAND, "-o", "out", cwd=copy).stderr


def test_user_kernel_works_in_a_deap_script(study_directory):
    run_process(sys.executable, "-c", DEAP_SCRIPT, ROOT / "benchmarks", cwd=study_directory)


def test_report_leads_with_test_error(report_directory):
    page = (report_directory / "index.html").read_text()
    assert re.search(r'class="answer">([^<]*)', page)[1].startswith("By median test error")


def test_report_omits_success_rates_if_no_run_succeeded(report_directory):
    assert "success rate" not in (report_directory / "index.html").read_text().lower()
    assert not (report_directory / "success-rate.csv").exists()


def test_latex_table_marks_the_best_and_the_significantly_worse(report_directory):
    lines = (report_directory / "median-test-error.tex").read_text().splitlines()
    row = next(line for line in lines if "swing" in line)
    cells = row.split("&")
    assert r"\textbf" in cells[1]
    assert r"\dagger" in cells[3]
    assert r"\scriptsize (" in row


def test_effect_sizes_match_a_direct_calculation(report_directory, runs):
    tests = pd.read_csv(report_directory / "tests-by-problem.csv")
    errors = runs.query("problem == 'swing'").pivot_table("test_error", "run", "setup")
    for _, test in tests.query("problem == 'swing' and measure == 'median_test_error'").iterrows():
        expected = np.less.outer(errors[test["best"]].to_numpy(), errors[test["against"]].to_numpy()).mean()
        assert test["effect (A)"] == pytest.approx(expected)


def test_report_has_the_figures_and_article_of_a_paper(report_directory):
    assert {"boxes.pdf", "error-by-size.pdf", "article.tex"} < {path.name for path in report_directory.iterdir()}


def test_figures_have_no_type_3_fonts(report_directory):
    assert not any(b"/Type3" in path.read_bytes() for path in report_directory.glob("*.pdf"))


def test_plugin_gets_varied_keywords_and_fresh_state_in_each_run(write_file):
    write_file(STATEFUL_PLUGINS, "aging.py")
    experiment = read_experiment(write_file(STATEFUL_SWEEP + "vary: {age.step: [1, 5]}"))
    assert [setup.name for setup in experiment.setups] == ["AGE 1.0 [AGE.step=1]", "AGE 1.0 [AGE.step=5]"]
    for setup, step in zip(experiment.setups, (1, 5), strict=True):
        for run_number in range(2):
            history = RunGroup("R1", None, setup, 1, 100).run_search(run_number).history
            assert history.rows[-1, -2:].tolist() == [30, 3 * step]


def test_misspelled_plugin_keyword_gets_a_suggestion(write_file):
    write_file(STATEFUL_PLUGINS, "aging.py")
    with pytest.raises(InputError, match=r"did you mean 'AGE\.step'"):
        read_experiment(write_file(STATEFUL_SWEEP + "AGE.step: 1\nAGE.stop: 1"))
