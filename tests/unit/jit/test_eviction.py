import os
import time

import pytest

from semdeap.jit import cache, eviction
from semdeap.jit.eviction import evict_stale_entries
from semdeap.jit.kernel import kernel

SECONDS_PER_DAY = 24 * 3600


def set_age(paths, days):
    """Set the access and modification times of `paths` to `days` days ago."""
    for path in paths:
        os.utime(path, (time.time() - days * SECONDS_PER_DAY,) * 2)


def create_entry(directory, name, days):
    """Return the files of an entry of 400 bytes, last used `days` days ago."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = {directory / f"{name}-{'0' * 16}.{suffix}" for suffix in ("nbi", "1.nbc", "lock", "1.nbc.tmp.5f")}
    for path in paths:
        path.write_bytes(bytes(100))
    set_age(paths, days)
    return paths


def list_files(root):
    return {path for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_get_cache_root", lambda: tmp_path)
    cache._evict_once.cache_clear()
    return tmp_path


def increment(value: int) -> int:
    return value + 1


def test_entries_unused_for_a_month_are_evicted_in_every_directory(tmp_path):
    recent_paths = create_entry(tmp_path / ("a" * 16), "recent", 29)
    create_entry(tmp_path / ("a" * 16), "stale", 31)
    create_entry(tmp_path / ("b" * 16), "stale", 31)
    evict_stale_entries(tmp_path)
    assert list_files(tmp_path) == recent_paths
    assert not (tmp_path / ("b" * 16)).exists()


def test_least_recently_used_entries_are_evicted_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(eviction, "MAX_CACHE_BYTES", 1000)
    entries = [create_entry(tmp_path / ("a" * 16), f"entry{days}", days) for days in (3, 1, 4, 2)]
    evict_stale_entries(tmp_path)
    assert list_files(tmp_path) == entries[1] | entries[3]


def test_unrelated_files_are_kept(tmp_path):
    unrelated_paths = create_entry(tmp_path / "backup", "stale", 99) | {tmp_path / ("a" * 16) / "notes.txt"}
    create_entry(tmp_path / ("a" * 16), "stale", 99)
    (tmp_path / ("a" * 16) / "notes.txt").touch()
    set_age(unrelated_paths, 99)
    evict_stale_entries(tmp_path)
    assert list_files(tmp_path) == unrelated_paths


def test_compiling_evicts_stale_entries(cache_root):
    stale_paths = create_entry(cache_root / ("a" * 16), "stale", 31)
    assert kernel(increment)(1) == 2
    assert list_files(cache_root)
    assert not list_files(cache_root) & stale_paths


def test_loading_keeps_an_old_entry(cache_root):
    kernel(increment).load()
    files = list_files(cache_root)
    set_age(files, 31)
    assert kernel(increment).load().stats.cache_hits
    for path in files:  # as on a file system that records no access times
        os.utime(path, (0, path.stat().st_mtime))
    evict_stale_entries(cache_root)
    assert list_files(cache_root) == files


def test_evicted_kernel_keeps_running_and_is_recompiled(cache_root):
    loaded_kernel = kernel(increment)
    loaded_kernel.load()
    set_age(list_files(cache_root), 31)
    evict_stale_entries(cache_root)
    assert not list(cache_root.iterdir())
    assert loaded_kernel(1) == kernel(increment)(1) == 2
    assert list(cache_root.rglob("*.nbc"))
