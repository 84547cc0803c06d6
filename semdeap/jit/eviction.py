"""Eviction of the least recently used kernels from the cache.

Other processes and installations share the directory, so only an entry's last use shows that it is stale. No lock is
needed: a loaded kernel does not read its files again, and a process that misses a file recompiles the kernel.
"""

import collections
import contextlib
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from semdeap.jit.source_hash import DIGEST_LENGTH

MAX_UNUSED_SECONDS = 30 * 24 * 3600
MAX_CACHE_BYTES = 256 * 2**20  # all kernels of one version for one processor take about 20 MB

_DIGEST_PATTERN = "[0-9a-f]" * DIGEST_LENGTH  # valid as a glob and as a regular expression
_FILE_NAME_PATTERN = re.compile(rf"(?P<entry>.+-{_DIGEST_PATTERN})\.(nbi|\d+\.nbc|lock|lease|pulse)(\.tmp\.\w+)?")


@dataclass
class _CacheEntry:
    """The files of one compiled kernel.

    Attributes:
        paths: Its index, data and lock files.
        byte_count: Their total size.
        last_use_time: Their latest access or modification time, in seconds since the epoch.
    """

    paths: list[Path] = field(default_factory=list)
    byte_count: int = 0
    last_use_time: float = 0.0


def _list_entries(cache_root: Path) -> list[_CacheEntry]:
    """Return the entries in every subdirectory of `cache_root`. Files that the cache did not write are ignored."""
    entries = collections.defaultdict[tuple[Path, str], _CacheEntry](_CacheEntry)
    for path in cache_root.glob(f"{_DIGEST_PATTERN}/*"):
        match = _FILE_NAME_PATTERN.fullmatch(path.name)
        if not match:
            continue
        with contextlib.suppress(OSError):  # another process may have evicted it
            status = path.stat()
            entry = entries[path.parent, match["entry"]]
            entry.paths.append(path)
            entry.byte_count += status.st_size
            # The access time records a read by a process that could not update the modification time.
            entry.last_use_time = max(entry.last_use_time, status.st_mtime, status.st_atime)
    return list(entries.values())


def _delete_entry(entry: _CacheEntry) -> None:
    """Delete the files of `entry`, and their directory if that leaves it empty."""
    for path in entry.paths:
        with contextlib.suppress(OSError):
            path.unlink()
    with contextlib.suppress(OSError):
        entry.paths[0].parent.rmdir()


def evict_stale_entries(cache_root: Path) -> None:
    """Delete the entries under `cache_root` unused for `MAX_UNUSED_SECONDS`, and the oldest past `MAX_CACHE_BYTES`."""
    expiry_time = time.time() - MAX_UNUSED_SECONDS
    byte_count = 0
    for entry in sorted(_list_entries(cache_root), key=lambda entry: entry.last_use_time, reverse=True):
        byte_count += entry.byte_count
        if entry.last_use_time < expiry_time or byte_count > MAX_CACHE_BYTES:
            _delete_entry(entry)
