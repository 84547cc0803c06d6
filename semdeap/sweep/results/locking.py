"""The exclusive lock on a results directory. It is released when its holder dies, on any file system."""

import _thread
from pathlib import Path

import filelock

from semdeap.errors import print_notice
from semdeap.jit.file_lock import FLOCK_UNSUPPORTED

LOCK_FILE = ".lock"
LEASE_FILE = ".semdeap-lease"
LEASE_SECONDS = 15.0  # a lease that is not renewed for this long expires
_RENEWALS_PER_LEASE = 15
_FLOCK_TIMEOUT = 1.0  # seconds


def acquire_directory_lock(directory: Path) -> filelock.BaseFileLock:
    """Lock `directory` with `flock`, or with a lease if its file system has no `flock`. Return the held lock.

    Raises:
        filelock.Timeout: If a running process holds the lock.
    """
    # filelock's own fallback never expires, so a holder that was killed on another host would keep it.
    lock = filelock.FileLock(directory / LOCK_FILE, fallback_to_soft=False)
    try:
        lock.acquire(timeout=_FLOCK_TIMEOUT)
    except OSError as error:
        if error.errno not in FLOCK_UNSUPPORTED:
            raise
        return _acquire_lease(directory / LEASE_FILE)
    return lock


def _acquire_lease(path: Path) -> filelock.SoftFileLease:
    """Acquire the lease at `path`. Wait for an existing one to expire, unless its holder renews it."""
    renewal_interval = LEASE_SECONDS / _RENEWALS_PER_LEASE
    lease = filelock.SoftFileLease(
        path, lease_duration=LEASE_SECONDS, heartbeat_interval=renewal_interval, on_compromise=_interrupt_holder
    )
    first_renewal = _read_renewal_time(path)
    if first_renewal is not None:
        print_notice(f"{path} exists; waiting up to {LEASE_SECONDS:g} seconds to see whether its sweep still runs")

    def is_renewed() -> bool:
        return _read_renewal_time(path) not in (None, first_renewal)

    lease.acquire(timeout=2 * LEASE_SECONDS, cancel_check=is_renewed)
    return lease


def _read_renewal_time(path: Path) -> int | None:
    """Return the modification time of the lease at `path` in nanoseconds, or None if there is no lease."""
    try:
        path.open("rb").close()  # makes NFS discard its cached attributes
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def _interrupt_holder(compromise: filelock.LeaseCompromise) -> None:
    """Stop this process as Ctrl-C does, since it was suspended past its lease and may no longer be the only writer."""
    print_notice(f"the lock {compromise.lock_file} was lost ({compromise.reason}); stopping")
    _thread.interrupt_main()
