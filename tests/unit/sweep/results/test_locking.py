"""The directory lock on a file system without `flock`, which is simulated by making that call fail."""

import errno
import os
import signal
import socket
import time

import pytest

from semdeap import InputError
from semdeap.sweep.results import locking
from semdeap.sweep.results.directory import lock_directory


@pytest.fixture(params=[errno.ENOSYS])
def without_flock(request, monkeypatch):
    def raise_os_error(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", raise_os_error)
    monkeypatch.setattr(locking, "LEASE_SECONDS", 0.5)


def kill_lock_holder(directory):
    """Fork a process that locks `directory` and then kills itself, and wait for it."""
    if (pid := os.fork()) == 0:
        try:
            with lock_directory(directory):
                os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("without_flock", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], indirect=True)
def test_lock_of_killed_process_is_reacquired(tmp_path, without_flock):
    kill_lock_holder(tmp_path)
    assert (tmp_path / locking.LEASE_FILE).exists()
    with lock_directory(tmp_path):
        assert str(os.getpid()) in (tmp_path / locking.LEASE_FILE).read_text()
    assert not (tmp_path / locking.LEASE_FILE).exists()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_lock_of_process_killed_on_another_host_expires(tmp_path, without_flock):
    kill_lock_holder(tmp_path)
    lease = tmp_path / locking.LEASE_FILE
    assert socket.gethostname() in lease.read_text()
    lease.write_text(lease.read_text().replace(socket.gethostname(), "another-node"))
    with lock_directory(tmp_path):
        assert "another-node" not in lease.read_text()


def test_marker_left_by_earlier_release_does_not_block(tmp_path, without_flock):
    (tmp_path / locking.LOCK_FILE).write_text("4242\nanother-node\n")
    with lock_directory(tmp_path):
        assert (tmp_path / locking.LEASE_FILE).exists()


def test_lock_of_running_process_blocks_second_sweep(tmp_path, without_flock, monkeypatch):
    monkeypatch.setattr(locking, "LEASE_SECONDS", 3.0)
    with lock_directory(tmp_path), pytest.raises(InputError, match="in use by another sweep"), lock_directory(tmp_path):
        pass


def test_holder_that_lost_its_lease_is_interrupted(tmp_path, without_flock, capsys):
    with pytest.raises(KeyboardInterrupt), lock_directory(tmp_path):
        (tmp_path / locking.LEASE_FILE).unlink()
        for _ in range(3000):
            time.sleep(0.01)
    assert "was lost" in capsys.readouterr().err
