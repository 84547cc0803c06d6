"""A long run of SGX, whose programs exist only as DAGs."""

import pytest
from helpers import compute_semantic_distance

import semdeap
from semdeap.problems.benchmarks import load_benchmark


@pytest.fixture(scope="module")
def long_sgx_run():
    return semdeap.run("R1", "SGX+SGM 0.1", population=100, generations=90, statistics=["test_error"])


def test_sgx_program_has_exponential_size_but_linear_step_count(long_sgx_run):
    best, logbook = long_sgx_run
    assert logbook[-1]["mean_size"] > 2**80
    assert len(best.steps) < 100 * 90 * 12


def test_saved_sgx_program_reproduces_test_error(long_sgx_run):
    best, logbook = long_sgx_run
    X, y = load_benchmark("R1").test
    parsed = semdeap.Program.parse(best.text())
    assert parsed == best
    test_error = compute_semantic_distance(semdeap.evaluate(parsed, {"x": X[:, 0]}), y)
    assert test_error == pytest.approx(logbook[-1]["test_error"])
