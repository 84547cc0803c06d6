"""Finds the source files of semdeap that a module imports.

This runs at every start, so it uses regular expressions: parsing the modules would take far longer. The tests compare
the result with `ast` for every module of the package. A false match in a string only adds a dependency.
"""

import functools
import importlib.util
import re
from collections.abc import Iterator
from pathlib import Path

_FROM_IMPORT_PATTERN = re.compile(
    r"from (?P<module>(?:semdeap\b|\.)[\w.]*) import (?P<names>\((?:#.*+|[^)])*+\)|(?:\\\n|[^\n;])*)"
)
_PLAIN_IMPORT_PATTERN = re.compile(r"import (?P<module>semdeap\b[\w.]*)(?P<alias> as )?")
_STATEMENT_PREFIX_PATTERN = re.compile(r"(?:[^#]*[;:])?\s*(?:lazy )?")  # what may precede a statement on its line
_COMMENT_OR_ALIAS_PATTERN = re.compile(r"#.*|\bas\s+\w+")
_NAME_PATTERN = re.compile(r"\w+|\*")


@functools.cache
def find_module_file(root: Path, module: str) -> Path | None:
    """Return the source file of `module` under the directory `root`, or None if it is a package or does not exist."""
    path = root / f"{module.replace('.', '/')}.py"
    return path if path.is_file() else None


@functools.cache
def _list_module_files(root: Path, module: str) -> list[Path]:
    """Return the file of `module` or, for a package, all files below it, since attributes can reach any of them."""
    if path := find_module_file(root, module):
        return [path]
    return list(root.joinpath(*module.split(".")).rglob("*.py"))


def _find_statements(pattern: re.Pattern[str], source: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` that start a statement. Searching for its literal prefix first is faster."""
    for match in pattern.finditer(source):
        line_start = source.rfind("\n", 0, match.start()) + 1
        if _STATEMENT_PREFIX_PATTERN.fullmatch(source, line_start, match.start()):
            yield match


def _resolve_from_import(root: Path, module: str, names: str) -> list[Path]:
    """Return the files that `from module import names` depends on."""
    if path := find_module_file(root, module):
        return [path]
    paths = []
    for name in _NAME_PATTERN.findall(_COMMENT_OR_ALIAS_PATTERN.sub("", names)):
        # A name that is not a submodule is defined or re-exported by the package's `__init__.py`.
        paths += _list_module_files(root, f"{module}.{name}") or _list_module_files(root, f"{module}.__init__")
    return paths


def find_imported_files(root: Path, path: Path, source: str) -> set[Path]:
    """Return the files of semdeap that `source` imports directly, including lazy, relative and nested imports.

    Args:
        root: The directory that contains the `semdeap` package.
        path: The file that `source` was read from, for resolving relative imports.
        source: Python source code.
    """
    imported_paths = set()
    for match in _find_statements(_FROM_IMPORT_PATTERN, source):
        module = match["module"]
        if module.startswith("."):
            package = ".".join(path.parent.relative_to(root).parts)
            module = importlib.util.resolve_name(module, package)
        imported_paths.update(_resolve_from_import(root, module, match["names"]))
    for match in _find_statements(_PLAIN_IMPORT_PATTERN, source):
        module = match["module"] if match["alias"] else "semdeap"  # `import semdeap.a.b` binds the top-level package
        imported_paths.update(_list_module_files(root, module))
    return imported_paths
