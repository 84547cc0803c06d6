"""The inter-process lock that lets only one of the processes that share a cache compile each kernel."""

import contextlib
import errno
import threading
import time
from collections.abc import Iterator
from pathlib import Path

lazy import filelock  # importing it takes longer than loading a kernel

HEARTBEAT_INTERVAL = 1.0  # seconds between the lock holder's updates of the heartbeat file
HEARTBEAT_TIMEOUT = 60.0  # seconds without a heartbeat, after which the holder is assumed to be suspended
_MAX_MISSED_LEASE_HEARTBEATS = 3  # without `flock`, the lease expires after this many intervals
FLOCK_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # raised on file systems without `flock`


def _send_heartbeats(heartbeat_path: Path, stop_event: threading.Event) -> None:
    """Touch `heartbeat_path` every `HEARTBEAT_INTERVAL` seconds until `stop_event` is set."""
    while not stop_event.wait(HEARTBEAT_INTERVAL):
        with contextlib.suppress(OSError):
            heartbeat_path.touch()


def _read_heartbeat(heartbeat_path: Path) -> float:
    """Return the modification time of `heartbeat_path`, or 0 if it cannot be read."""
    try:
        return heartbeat_path.stat().st_mtime
    except OSError:
        return 0.0


def _acquire_lease(path: Path) -> filelock.BaseFileLock:
    """Return the lease at `path`, held unless it cannot be written. An early expiry costs only a compilation."""
    duration = _MAX_MISSED_LEASE_HEARTBEATS * HEARTBEAT_INTERVAL
    lease = filelock.SoftFileLease(path, lease_duration=duration, heartbeat_interval=HEARTBEAT_INTERVAL)
    with contextlib.suppress(OSError):
        lease.acquire()
    return lease


def _wait_for_lock(path: Path, heartbeat_path: Path) -> filelock.BaseFileLock:
    """Return the lock at `path`, held unless locking fails or the holder stops updating `heartbeat_path`."""
    # filelock's soft fallback never expires, so a killed holder would delay every later start by the timeout.
    lock = filelock.FileLock(path, fallback_to_soft=False)
    last_heartbeat = _read_heartbeat(heartbeat_path)
    deadline = time.monotonic() + HEARTBEAT_TIMEOUT
    while not lock.is_locked and time.monotonic() < deadline:
        try:
            lock.acquire(timeout=HEARTBEAT_INTERVAL)
        except filelock.Timeout:
            heartbeat = _read_heartbeat(heartbeat_path)
            if heartbeat != last_heartbeat:
                last_heartbeat = heartbeat
                deadline = time.monotonic() + HEARTBEAT_TIMEOUT
        except OSError as error:
            if error.errno in FLOCK_UNSUPPORTED:
                return _acquire_lease(path.with_suffix(".lease"))
            break
        except NotImplementedError:
            break
    return lock


@contextlib.contextmanager
def acquire_compile_lock(path: Path) -> Iterator[None]:
    """Hold the lock at `path` during the block, after waiting for as long as its current holder sends heartbeats.

    The block runs without the lock if it cannot be acquired, which at worst compiles a kernel twice.
    """
    heartbeat_path = path.with_suffix(".pulse")
    lock = _wait_for_lock(path, heartbeat_path)
    stop_event = threading.Event()
    heartbeat_thread = threading.Thread(target=_send_heartbeats, args=(heartbeat_path, stop_event), daemon=True)
    heartbeat_thread.start()
    try:
        yield
    finally:
        stop_event.set()
        heartbeat_thread.join()
        lock.release()
