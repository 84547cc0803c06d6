"""Per-thread clocks that exclude the time spent compiling or loading kernels, so that first runs are timed fairly."""

import contextlib
import threading
import time
from collections.abc import Iterator


class _PauseState(threading.local):
    """Whether this thread's clocks are paused, and the total duration of its finished pauses."""

    is_paused = False
    cpu_seconds = 0.0
    wall_seconds = 0.0


_pause_state = _PauseState()


def get_cpu_time() -> float:
    """Return this thread's CPU time in seconds, excluding pauses."""
    return time.thread_time() - _pause_state.cpu_seconds


def get_wall_time() -> float:
    """Return the monotonic wall-clock time in seconds, excluding this thread's pauses."""
    return time.monotonic() - _pause_state.wall_seconds


@contextlib.contextmanager
def pause_clocks() -> Iterator[None]:
    """Exclude the duration of the block from this thread's clocks. Pauses may be nested."""
    if _pause_state.is_paused:
        yield
        return
    cpu_start = time.thread_time()
    wall_start = time.monotonic()
    _pause_state.is_paused = True
    try:
        yield
    finally:
        _pause_state.is_paused = False
        _pause_state.cpu_seconds += time.thread_time() - cpu_start
        _pause_state.wall_seconds += time.monotonic() - wall_start
