"""The progress bar of long commands."""

import sys
import threading

from tqdm import tqdm

# Minimum intervals between updates, in seconds.
_TERMINAL_INTERVAL = 0.2
_LOG_FILE_INTERVAL = 30


def create_progress_bar(total: int, unit: str, completed_count: int = 0) -> tqdm:
    """Return a progress bar on stderr for `total` items called `unit`, of which `completed_count` are already done."""
    tqdm.monitor_interval = 0  # disables the monitor thread, since workers are forked
    tqdm.set_lock(threading.RLock())  # the default multiprocessing lock would start a resource tracker process
    interval = _TERMINAL_INTERVAL if sys.stderr.isatty() else _LOG_FILE_INTERVAL
    return tqdm(total=total, initial=completed_count, unit=unit, mininterval=interval, miniters=1, smoothing=0.05)
