"""Digests of everything that a kernel is compiled from. Numba's cache checks only the file that defines a function.

A digest of None means that the kernel depends on something that can change undetected, and must not be cached.
"""

import functools
import hashlib
import inspect
from pathlib import Path
from typing import Any

import numpy as np

from semdeap.jit.import_scanner import find_imported_files, find_module_file

DIGEST_LENGTH = 16  # hexadecimal digits

_INSTALLATION_ROOT = Path(__file__).parents[2]  # the directory that contains the package
_VERSIONED_MODULES = ("builtins", "math", "numpy", "numba")  # their versions determine the cache directory


def is_semdeap_module(module: str) -> bool:
    """Return whether the dotted name `module` is inside this package, rather than in a user's code."""
    return module.startswith("semdeap.")


@functools.cache
def _scan_file(path: Path) -> tuple[bytes, set[Path]]:
    """Return the SHA-256 digest of the source file at `path`, and the files of semdeap that it imports."""
    source = path.read_text("utf-8")
    return hashlib.sha256(source.encode()).digest(), find_imported_files(_INSTALLATION_ROOT, path, source)


@functools.cache
def hash_module_sources(*modules: str) -> str | None:
    """Return a digest of `modules` and their transitive imports, or None unless all are source files of semdeap."""
    pending_paths = []
    for module in modules:
        path = find_module_file(_INSTALLATION_ROOT, module) if is_semdeap_module(module) else None
        if path is None:
            return None
        pending_paths.append(path)

    file_digests: dict[Path, bytes] = {}
    while pending_paths:
        path = pending_paths.pop()
        if path not in file_digests:
            file_digest, imported_paths = _scan_file(path)
            file_digests[path] = file_digest
            pending_paths += imported_paths
    return hashlib.sha256(b"".join(sorted(file_digests.values()))).hexdigest()[:DIGEST_LENGTH]


def _combine_digests(digests: list[str | None]) -> str | None:
    """Return one digest of all `digests`, or None if any of them is None."""
    if None in digests:
        return None
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:DIGEST_LENGTH]


def _hash_value(value: Any) -> str | None:
    """Return a digest of `value`, which a user's kernel refers to and Numba compiles in as a constant."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(repr((value.shape, value.dtype)).encode() + value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return _combine_digests([_hash_value(item) for item in value])
    if isinstance(value, int | float | str | slice | np.generic | None):
        return repr(value)
    if inspect.iscode(value):
        return _hash_value((value.co_code.hex(), value.co_names, value.co_varnames, value.co_consts))

    # A Numba dispatcher keeps its Python function in `py_func`, and a `Kernel` in `function`.
    wrapped_function = getattr(value, "py_func", getattr(value, "function", None))
    if inspect.isfunction(wrapped_function):
        return hash_function(wrapped_function)

    name = getattr(value, "__name__", "")
    module = name if inspect.ismodule(value) else getattr(value, "__module__", None) or type(value).__module__
    if name and module.partition(".")[0] in _VERSIONED_MODULES:
        return name
    return _combine_digests([hash_module_sources(module), name])


def hash_function(function: Any) -> str | None:
    """Return a digest of everything that `function` is compiled from.

    For a function of semdeap that is the source of its module and of the module's imports. For a user's function it is
    the bytecode, the annotations, the values of the global and closure variables that it reads, and the compiler.
    """
    if is_semdeap_module(function.__module__):
        return hash_module_sources(function.__module__)
    signature = inspect.signature(function, eval_str=True)
    annotations = [signature.return_annotation is int]  # the only return annotation that affects compilation
    annotations += [parameter.annotation for parameter in signature.parameters.values()]
    types = tuple(annotation if inspect.isclass(annotation) else repr(annotation) for annotation in annotations)
    closure = inspect.getclosurevars(function)
    variables = sorted({**closure.globals, **closure.nonlocals}.items())  # their order depends on PYTHONHASHSEED
    compiler_digest = hash_module_sources("semdeap.jit.kernel")
    return _hash_value((compiler_digest, function.__code__, types, *variables))
