"""Serialization of compiled functions, and the adapter that attaches a custom cache to Numba."""

from pathlib import Path
from typing import Any, Protocol

from numba.core import caching, config
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

# The attributes of `numba.config` that change the generated code, apart from those that select the target CPU.
_CODE_GENERATION_SETTINGS = (
    "BOUNDSCHECK",
    "DEBUGINFO_DEFAULT",
    "DEBUG_JIT",
    "DEBUG_NRT",
    "DEBUG_NRT_STACK_LIMIT",
    "EXTEND_VARIABLE_LIFETIMES",
    "FULL_TRACEBACKS",
    "LLVM_REFPRUNE_FLAGS",
    "LLVM_REFPRUNE_PASS",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
    "USING_SVML",
)
_OVERLOAD_KEY = "kernel"  # a kernel has one signature, so its index file has one entry


def get_code_generation_key() -> tuple[Any, ...]:
    """Return the target (LLVM triple, CPU name, CPU features) and the values of Numba's code generation settings."""
    config.reload_config()  # as Numba does before each compilation, since the environment may have changed
    target = cpu_target.target_context.codegen().magic_tuple()
    settings = [getattr(config, name) for name in _CODE_GENERATION_SETTINGS]
    return target, settings


class CompileResultFile:
    """The index file `<name>.nbi` and the data file that store one compiled function in `directory`."""

    def __init__(self, directory: Path, name: str, source_digest: str) -> None:
        self.index_path = directory / f"{name}.nbi"
        self._file = caching.IndexDataCacheFile(str(directory), name, source_digest)

    def load_result(self, target_context: Any) -> Any:
        """Return the stored `CompileResult`, linked into `target_context`, or None if there is none."""
        serialized = self._file.load(_OVERLOAD_KEY)
        if not serialized:
            return None
        return CompileResult._rebuild(target_context, *serialized)

    def save_result(self, result: Any) -> None:
        """Replace the stored `CompileResult` with `result`."""
        self._file.flush()
        self._file.save(_OVERLOAD_KEY, result._reduce())


class ResultCache(Protocol):
    """Storage for the compilation result of one function."""

    def load_result(self, target_context: Any) -> Any:
        """Return the cached `CompileResult`, or None if the function must be compiled."""

    def save_result(self, result: Any) -> None:
        """Store the newly compiled `result`."""


class _CacheAdapter(caching.NullCache):
    """Implements Numba's cache interface with a `ResultCache`."""

    def __init__(self, cache: ResultCache) -> None:
        self._cache = cache

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        return self._cache.load_result(target_context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # such addresses are valid only in this process
            self._cache.save_result(result)


def attach_cache(compilable: Any, cache: ResultCache) -> None:
    """Make `compilable`, a Numba dispatcher or `CFunc`, load from and save to `cache` when it is compiled."""
    compilable._cache = _CacheAdapter(cache)
