"""Genetic programming on problems with several targets."""

import numpy as np
import pytest
from helpers import read_run_rows, run_cli

import semdeap
from semdeap.analysis.report.sweep_report import write_report

PARAMETERS = """
problems: {data: table.csv, target: [p, q], holdout: 0.3}
setups: [M+RDO 0.5, REP]
fitness: rmse
scaling: true
runs: 1
generations: 1
population: 1
"""


@pytest.mark.parametrize("keys", [{}, {"survival": "nsga2", "selection": "lexicase", "statistics": "outcomes"}])
def test_run_solves_full_adder(keys):
    bits = (np.arange(8)[:, np.newaxis] >> np.arange(3)) & 1
    expected = np.column_stack([bits.sum(axis=1) & 1, bits.sum(axis=1) >> 1])
    best, logbook = semdeap.run(semdeap.Problem(bits, expected), "X+RDO 0.5", population=100, **keys)
    assert logbook[-1]["best_error"] == 0
    inputs = {f"b{index}": column for index, column in enumerate(bits.T)}
    np.testing.assert_array_equal(semdeap.evaluate(best, inputs), expected)


def test_sweep_records_errors_over_all_targets(write_file, tmp_path):
    rows = "".join(f"{x},{np.exp(x)},{np.cos(x) + 9}\n" for x in np.linspace(-1.1, 2, 21))
    write_file("x,p,q\n" + rows, "table.csv")
    output_directory = tmp_path / "out"
    run_cli("sweep", write_file(PARAMETERS), "-o", output_directory)
    data = np.load(next((output_directory / "data").iterdir()))
    for row in read_run_rows(output_directory):
        program = semdeap.Program.parse((output_directory / row["program"]).read_text())
        for prefix, column in (("", "train_error"), ("test_", "test_error")):
            residuals = semdeap.evaluate(program, {"x0": data[f"{prefix}X"][:, 0]}) - data[f"{prefix}y"]
            assert float(row[column]) == pytest.approx(np.sqrt(np.mean(residuals**2)), abs=1e-9)
        assert int(row["best_size"]) == len(program.steps)
    assert write_report([output_directory], tmp_path / "report").exists()
