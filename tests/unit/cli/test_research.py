import os

from semdeap.cli import research


def test_default_worker_count_follows_cpu_affinity(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process_id: {3})
    with research._open_executor(None) as executor:
        assert executor.worker_count == 1
