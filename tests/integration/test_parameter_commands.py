"""The commands that read or describe parameter files."""

import sys

from helpers import ROOT, read_run_rows, run_cli, run_process

import semdeap
from semdeap.config.experiment import EXPERIMENT_FIELDS
from semdeap.config.settings import COMPONENT_KEYS, SETTINGS_FIELDS
from semdeap.operators.registry import OPERATORS
from semdeap.problems.benchmarks import BENCHMARK_GROUPS


def test_invalid_key_fails_without_traceback_or_results_directory(write_file, tmp_path):
    stderr = run_cli("sweep", write_file("runs: 2"), "-p", "tournament.sise=3", cwd=tmp_path, status=2).stderr
    assert "did you mean 'tournament.size'" in stderr
    assert "Traceback" not in stderr
    assert not (tmp_path / "results").exists()


def test_ecj_file_and_its_conversion_give_same_runs(write_file, tmp_path):
    ecj_path = ROOT / "examples/quartic.params"
    yaml_path = write_file(run_cli("convert", ecj_path, "-p", "jobs=2").stdout)
    run_cli("sweep", ecj_path, "-p", "jobs=2", "-o", tmp_path / "ecj")
    run_cli("sweep", yaml_path, "-o", tmp_path / "yaml")
    rows = read_run_rows(tmp_path / "ecj")
    assert rows == read_run_rows(tmp_path / "yaml")
    assert [(row["problem"], row["setup"]) for row in rows] == [("koza/Quartic", "X+RDO 0.1")] * 2


def test_list_prints_all_operators_problems_and_keys():
    problems = [*BENCHMARK_GROUPS, *BENCHMARK_GROUPS["thesis"], *BENCHMARK_GROUPS["review"]]
    keys = [*SETTINGS_FIELDS, *EXPERIMENT_FIELDS, *COMPONENT_KEYS]
    assert {*OPERATORS, *problems, *keys} <= set(run_cli("list").stdout.split())


def test_help_imports_no_large_dependency():
    code = "import sys, semdeap.cli.entry_point; semdeap.cli.parser.build_parser().format_help(); print(*sys.modules)"
    imported_modules = set(run_process(sys.executable, "-c", code).stdout.split())
    assert imported_modules.isdisjoint({"numpy", "numba", "yaml", "deap"})


def test_version_option_prints_package_version():
    assert run_cli("--version").stdout == f"semdeap {semdeap.__version__}\n"
