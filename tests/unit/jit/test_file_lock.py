import errno
import os
import socket
import threading
import time

import filelock
import pytest

from semdeap.jit import file_lock
from semdeap.jit.file_lock import acquire_compile_lock


@pytest.fixture
def lock_path(tmp_path):
    return tmp_path / "kernel.lock"


@pytest.fixture
def disable_flock(monkeypatch):
    """Simulate a file system without `flock`, on which the lock is a lease."""

    def raise_unsupported(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr("fcntl.flock", raise_unsupported)
    monkeypatch.setattr(file_lock, "HEARTBEAT_INTERVAL", 0.1)


def record_lock_order(lock_path, hold_seconds):
    """Hold the lock for `hold_seconds` while another thread waits for it, and return the order in which they finish."""
    events = []

    def wait_for_lock():
        with acquire_compile_lock(lock_path):
            events.append("waiter")

    waiter = threading.Thread(target=wait_for_lock)
    with acquire_compile_lock(lock_path):
        waiter.start()
        time.sleep(hold_seconds)
        events.append("holder")
    waiter.join()
    return events


def test_heartbeats_extend_wait_beyond_timeout(lock_path, monkeypatch):
    monkeypatch.setattr(file_lock, "HEARTBEAT_INTERVAL", 0.02)
    monkeypatch.setattr(file_lock, "HEARTBEAT_TIMEOUT", 0.7)
    assert record_lock_order(lock_path, hold_seconds=1.4) == ["holder", "waiter"]


def test_wait_times_out_without_heartbeats(lock_path, monkeypatch):
    monkeypatch.setattr(file_lock, "HEARTBEAT_INTERVAL", 0.02)
    monkeypatch.setattr(file_lock, "HEARTBEAT_TIMEOUT", 0.1)
    with filelock.FileLock(lock_path) as suspended_holder, acquire_compile_lock(lock_path):
        assert suspended_holder.is_locked


@pytest.mark.usefixtures("disable_flock")
def test_lease_blocks_waiter_while_holder_runs(lock_path):
    assert record_lock_order(lock_path, hold_seconds=0.15) == ["holder", "waiter"]


@pytest.mark.usefixtures("disable_flock")
def test_lease_of_process_killed_on_another_host_expires(lock_path):
    hostname = socket.gethostname()
    with acquire_compile_lock(lock_path):
        lease_files = {path: path.read_text() for path in lock_path.parent.iterdir()}
    assert any(hostname in text for text in lease_files.values())
    for path, text in lease_files.items():
        path.write_text(text.replace(hostname, "another-node"))

    start_time = time.monotonic()
    with acquire_compile_lock(lock_path):
        assert time.monotonic() - start_time < file_lock.HEARTBEAT_TIMEOUT / 4
        assert "another-node" not in lock_path.with_suffix(".lease").read_text()
