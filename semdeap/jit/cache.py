"""The on-disk cache of compiled kernels. If it is corrupt, full or read-only, kernels are recompiled."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import llvmlite
import numba
import numpy as np
import platformdirs

from semdeap.jit.eviction import evict_stale_entries
from semdeap.jit.file_lock import acquire_compile_lock
from semdeap.jit.numba_internals.caching import CompileResultFile, get_code_generation_key
from semdeap.jit.source_hash import DIGEST_LENGTH


@functools.cache
def _get_cache_root() -> Path:
    """Return the directory that holds one cache directory for each environment."""
    return platformdirs.user_cache_path("semdeap")


def get_cache_directory() -> Path:
    """Return the cache directory for the current library versions, target CPU and Numba settings."""
    versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
    environment = repr((versions, *get_code_generation_key()))
    return _get_cache_root() / hashlib.sha256(environment.encode()).hexdigest()[:DIGEST_LENGTH]


@functools.cache
def _evict_once() -> None:
    """Evict stale entries when this process first adds one, so that a process that only loads scans no directory."""
    evict_stale_entries(_get_cache_root())


@functools.cache
def print_compilation_notice() -> None:
    """Print to stderr, once per process, that kernels are being compiled."""
    print("semdeap: compiling kernels; later starts will reuse them", file=sys.stderr, flush=True)


class KernelCache:
    """The cache entry of one function. Use it as a context manager around the compilation.

    After a cache miss it holds an inter-process lock until the context exits, so that only one process compiles the
    function. Files are named by `source_digest` and not by path, so identical installations share them.
    """

    def __init__(self, function: Callable[..., Any], source_digest: str) -> None:
        name = f"{function.__module__}.{function.__qualname__}-{source_digest}".replace("<locals>.", "")
        directory = get_cache_directory()
        self._file = CompileResultFile(directory, name, source_digest)
        self._lock_path = directory / f"{name}.lock"
        self._exit_stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit_stack.close()

    def load_result(self, target_context: Any) -> Any:
        """Return the compiled function, or None if this process must compile it."""
        if result := self._read_file(target_context):
            return result
        self._exit_stack.enter_context(acquire_compile_lock(self._lock_path))
        result = self._read_file(target_context)  # the previous holder of the lock may have written it
        if not result:
            print_compilation_notice()
        return result

    def save_result(self, result: Any) -> None:
        """Store the compiled function `result`, unless the cache directory cannot be written."""
        with contextlib.suppress(OSError):
            self._file.save_result(result)
        _evict_once()

    def _read_file(self, target_context: Any) -> Any:
        """Return the stored function, or None if its files are missing or corrupt."""
        with contextlib.suppress(OSError):
            os.utime(self._file.index_path)  # records the use, for eviction
        try:
            return self._file.load_result(target_context)
        except Exception:  # a corrupt pickle can raise any exception
            return None
