"""The limits on memory, threads and CPU time of a run."""

import numpy as np
import pytest

import semdeap
from semdeap.engine.parallel import CaseThreadPool


@pytest.mark.parametrize("problem", ["F12", "IMUX11"])
@pytest.mark.parametrize("setup", ["M+RDO 0.3", "SEM|SASES+SDO 0.2", "AGX+KLX 0.5", "SGX"])
def test_memory_limit_does_not_change_results(problem, setup):
    def run_with_memory(memory_mb):
        best, logbook = semdeap.run(
            problem, setup, memory=memory_mb, population=30, generations=5, statistics=["outcomes"]
        )
        return str(best), [record | {"cpu_seconds": 0} for record in logbook]

    assert run_with_memory(0.01) == run_with_memory(100)


@pytest.mark.parametrize(
    ("setup", "keys"),
    [
        ("M+RDO 0.5", {"constants.ephemeral": True}),
        ("X+RDO 0.5", {"memory": 2, "scaling": True}),  # the cache holds only part of the outputs
        ("SSC+TUNE 0.3", {"constants.ephemeral": True, "cases.sample": 0.9, "memory": 2}),
    ],
)
def test_thread_count_does_not_change_results(setup, keys, monkeypatch):
    X = np.random.default_rng(0).normal(size=(1201, 2))
    problem = semdeap.Problem(X, np.exp(X[:, 0]) * X[:, 1])
    parallel_call_counts = []
    try_call_parallel = CaseThreadPool.try_call_parallel

    def record_parallel_call(pool, kernel, calls, input_nodes):
        has_run = try_call_parallel(pool, kernel, calls, input_nodes)
        if has_run:
            parallel_call_counts.append(len(calls))
        return has_run

    def run_with_threads(thread_count):
        best, logbook = semdeap.run(problem, setup, n_jobs=thread_count, population=60, generations=8, **keys)
        return str(best), logbook.select("best_error", "mean_size", "semantic_diversity")

    monkeypatch.setattr(CaseThreadPool, "try_call_parallel", record_parallel_call)
    assert run_with_threads(3) == run_with_threads(1)
    assert 3 in parallel_call_counts


def test_min_cpu_time_extends_run():
    _, logbook = semdeap.run("R2", "X", generations=2, cpu__min_seconds=0.05)
    assert logbook[-1]["cpu_seconds"] >= 0.05


def test_max_cpu_time_ends_run():
    _, logbook = semdeap.run("R2", "X", generations=10**6, cpu__max_seconds=0.05)
    assert len(logbook) < 10**6
