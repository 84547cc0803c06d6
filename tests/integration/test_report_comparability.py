"""A report neither compares different measures nor confuses a plugin with a built-in primitive."""

import numpy as np
import pytest
from helpers import run_cli
from synthetic_studies import list_claims

import semdeap
from semdeap.analysis.report.sweep_report import write_report
from semdeap.analysis.results import Results

SETUPS_WITH_DIFFERENT_MEASURES = """
problems: R1
setups:
  - {name: A, mix: {X: 1}, fitness: manhattan}
  - {name: B, mix: {X: 1}, fitness: euclidean}
  - {name: C, mix: {X: 1}, cases.count: 80}
  - {name: D, mix: {X: 1}, success.threshold: 1000}
runs: 20
generations: 1
population: 50
"""


def test_setups_with_different_losses_are_compared_by_rmse(write_file, tmp_path, stub_savefig):
    output_directory = tmp_path / "out"
    run_cli("sweep", write_file(SETUPS_WITH_DIFFERENT_MEASURES), "-o", output_directory)
    report = write_report([output_directory], tmp_path / "report").read_text()
    assert "RMSE" in report
    assert not list_claims(report)

    x = np.linspace(-1, 1, 20)
    program = semdeap.Program.parse(semdeap.load(output_directory).iloc[0]["program"])
    residuals = semdeap.evaluate(program, {"x": x}) - (x + 1) ** 3 / (x**2 - x + 1)
    assert Results.read([output_directory]).runs["train_error"][0] == pytest.approx(np.sqrt(np.mean(residuals**2)))


@pytest.mark.parametrize("name", ["pow", "log"])
def test_plugin_with_built_in_name_is_not_plotted_as_built_in(write_file, tmp_path, stub_savefig, name):
    write_file(f"def {name}(x):\n    return x * x * x\n", f"named_{name}.py")
    write_file("x,y\n1,1\n2,8\n3,27\n", "table.csv")
    parameters = "problems: {data: table.csv, target: y}\n"
    parameters += f"primitives.real: [add, named_{name}:{name}]\nruns: 1\ngenerations: 9\npopulation: 200"
    run_cli("sweep", write_file(parameters), "-o", tmp_path / "out")
    report = write_report([tmp_path / "out"], tmp_path / "report").read_text()
    assert f"{name}(x)" in report
    assert not (tmp_path / "report/fits.pdf").exists()
